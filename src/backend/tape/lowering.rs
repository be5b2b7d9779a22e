//! A tape part-way through being made, and how it gets at the values that it has so far.

use std::cell::RefCell;

use foldhash::HashMap;

use super::{
    builder::{Builder, Condition},
    exact::Number,
    instruction::{Op, Value},
    math,
    plan::{Mode, Plan},
    vector::{Vector, Wide},
};
use crate::{
    ir::{Binary, Column, Graph, Id, Node, column},
    store::Columns,
};

pub struct Lowering<'a> {
    pub plan: &'a Plan,
    pub graph: &'a Graph,
    pub layout: &'a Columns,
    pub builder: &'a RefCell<Builder>,
    /// Of the nodes that are not uniform, columns or given.
    pub values: HashMap<Id, Number<'a>>,
    /// By id, whether all of a group's particles have the same value.
    pub shared: &'a [bool],
    pub columns: Vec<Column>,
}

/// Whether all of a group's particles have the same row. A spawn buffer's do if it has only ever had one at a time.
pub fn share_a_row(plan: &Plan, layout: &Columns) -> bool {
    plan.mode != Mode::Packed || layout.constant(column::ROW) == Some(0)
}

impl<'a> Lowering<'a> {
    pub fn build(&self, add: impl FnOnce(&mut Builder) -> Value) -> Vector<'a> {
        Vector { builder: self.builder, value: add(&mut self.builder.borrow_mut()) }
    }

    pub fn add(&self, op: Op, args: &[Value]) -> Vector<'a> {
        self.build(|builder| builder.add(op, args))
    }

    pub fn condition(&mut self, id: Id) -> Condition {
        self.operand(id).condition()
    }

    pub fn slot(&mut self, column: Column) -> u32 {
        if !self.columns.contains(&column) {
            self.columns.push(column);
        }
        self.columns.iter().position(|&known| known == column).expect("it was just added") as u32
    }

    pub fn load(&mut self, column: Column) -> Vector<'a> {
        if let Some(word) = self.layout.constant(column) {
            return self.build(|builder| builder.word(word));
        }
        let slot = self.slot(column);
        self.add(Op::Load(slot), &[])
    }

    pub fn row_word(&mut self, offset: u32) -> Vector<'a> {
        if share_a_row(self.plan, self.layout) {
            return self.add(Op::Row(offset), &[]);
        }
        let row = self.load(column::ROW);
        let start = self.add(Op::RowStart, &[row.value]);
        self.add(Op::RowGather(offset), &[start.value])
    }

    /// A node's value as a float, or an integer's word.
    pub fn operand(&mut self, id: Id) -> Vector<'a> {
        match *self.graph.node(id) {
            Node::Const(bits) => self.build(|builder| builder.float(f64::from_bits(bits) as f32)),
            Node::Column(column) => self.load(column),
            Node::Given(offset, _) => self.row_word(offset),
            _ if self.graph.is_uniform(id) => self.row_word(self.plan.offsets[&id]),
            Node::Binary(Binary::Mod, [_, divisor]) if let Number::Double(exact) = self.values[&id] => {
                math::narrow_remainder(exact, self.operand(divisor))
            }
            _ => self.values[&id].float(),
        }
    }

    pub fn operands<const N: usize>(&mut self, ids: [Id; N]) -> [Vector<'a>; N] {
        ids.map(|id| self.operand(id))
    }

    /// A varying value in the form that it was computed in, or a uniform value as a float.
    pub fn as_computed(&mut self, id: Id) -> Number<'a> {
        self.values.get(&id).copied().unwrap_or_else(|| Number::Float(self.operand(id)))
    }

    /// A node's value with all the digits that it has.
    pub fn exactly(&mut self, id: Id) -> Number<'a> {
        if let Some(number) = self.graph.as_constant(id) {
            return Number::Double(Wide([self.operand(Id::ZERO); 2]).of(number));
        }
        if !self.graph.is_uniform(id) {
            return self.as_computed(id);
        }
        let [high, middle, low] = [0, 1, 2].map(|part| self.row_word(self.plan.wide_offset(id) + part).widen());
        Number::Double(high + middle + low)
    }
}
