//! Turns a program's graph into a tape, for the columns that are constant in one store.

use std::{cell::RefCell, collections::HashMap};

use super::{
    builder::{Builder, Condition, WORTH_SKIPPING},
    instruction::{Mask, Op, Tape, Value},
    math,
    needs::ALWAYS,
    plan::{Mode, Plan},
    primitive::Primitive,
    vector::Vector,
};
use crate::{
    ir::{Binary, Column, Graph, Id, Node, column},
    store::{Columns, Lanes},
};

/// The tape; or else the constant columns that the program would change, which must first be stored.
pub fn lower(plan: &Plan, layout: &Columns) -> Result<Tape, Vec<Column>> {
    let builder = RefCell::default();
    let graph = &plan.program.graph;
    let mut lowering = Lowering {
        plan,
        graph,
        layout,
        builder: &builder,
        values: HashMap::new(),
        columns: Vec::new(),
        changed: Vec::new(),
    };
    lowering.nodes();
    lowering.outputs();
    if !lowering.changed.is_empty() {
        return Err(lowering.changed);
    }
    let columns = lowering.columns;
    let (instructions, constants) = builder.into_inner().finish();
    Ok(Tape { mode: plan.mode, instructions, constants, columns, exports: plan.exports.len() })
}

struct Lowering<'a> {
    plan: &'a Plan,
    graph: &'a Graph,
    layout: &'a Columns,
    builder: &'a RefCell<Builder>,
    /// Of the nodes that are neither leaves nor uniform.
    values: HashMap<Id, Value>,
    columns: Vec<Column>,
    changed: Vec<Column>,
}

/// A sum or difference with a product that nothing else uses.
struct Fused {
    primitive: Primitive,
    product: Id,
    addend: Id,
}

impl<'a> Lowering<'a> {
    fn build(&self, add: impl FnOnce(&mut Builder) -> Value) -> Vector<'a> {
        Vector { builder: self.builder, value: add(&mut self.builder.borrow_mut()) }
    }

    fn add(&self, op: Op, args: &[Value]) -> Vector<'a> {
        self.build(|builder| builder.add(op, args))
    }

    /// Lowers the nodes in order, with skips round the runs that only one arm of a select needs.
    fn nodes(&mut self) {
        let (graph, needs) = (self.graph, &self.plan.needs);
        let is_computed =
            |&id: &Id| needs.uses[id.index()] > 0 && !graph.is_uniform(id) && !graph.node(id).operands().is_empty();
        let mut order: Vec<Id> = graph.ids().filter(is_computed).collect();
        let mut is_fused = vec![false; graph.size()];
        order.iter().filter_map(|&id| self.fused(id)).for_each(|fused| is_fused[fused.product.index()] = true);
        order.retain(|id| !is_fused[id.index()]);

        let mut stores: Vec<_> = self.plan.program.stores.iter().collect();
        stores.sort_by_key(|store| std::cmp::Reverse(store.1));
        for run in order.chunk_by(|a, b| needs.arm[a.index()] == needs.arm[b.index()]) {
            let arm = needs.arm[run[0].index()];
            let when = needs.arms[arm].when;
            let work: usize = run.iter().map(|&id| graph.node(id).cost()).sum();
            if arm != ALWAYS && work >= WORTH_SKIPPING && when < run[0] {
                let condition = self.condition(when);
                let wanted = condition.wanted == needs.arms[arm].wanted;
                self.builder.borrow_mut().begin_skip(Condition { wanted, ..condition });
            }
            for &id in run {
                let value = self.operation(id).value;
                self.values.insert(id, value);
                // Storing a value as soon as it is known frees its register.
                while let Some(&(column, value)) = stores.pop_if(|store| arm == ALWAYS && store.1 <= id) {
                    self.store(column, value);
                }
            }
            self.builder.borrow_mut().end_skip();
        }
        stores.into_iter().for_each(|&(column, value)| self.store(column, value));
    }

    fn store(&mut self, column: Column, id: Id) {
        // The old value is read first, in case something later needs it.
        let old = self.load(column);
        let new = self.operand(id);
        match self.layout.constant(column) {
            _ if new.value == old.value => {}
            Some(_) => self.changed.push(column),
            None => {
                let slot = self.slot(column);
                self.add(Op::Store(slot), &[new.value]);
            }
        }
    }

    fn outputs(&mut self) {
        let plan = self.plan;
        for (number, &id) in (0..).zip(&plan.exports) {
            let value = self.operand(id).value;
            self.add(Op::Export(number), &[value]);
        }
        let ends = Some(plan.program.ends).filter(|&ends| ends != Id::FALSE).map(|ends| (Mask::Ends, ends));
        for (mask, id) in plan.program.actions.iter().map(|action| (Mask::Recorded, action.when)).chain(ends) {
            let Condition { test, a, b, wanted } = self.condition(id);
            self.add(Op::Mask { mask, test, wanted }, &[a, b]);
        }
    }

    fn condition(&mut self, id: Id) -> Condition {
        let boolean = self.operand(id).value;
        self.builder.borrow_mut().condition(boolean)
    }

    fn slot(&mut self, column: Column) -> u32 {
        if !self.columns.contains(&column) {
            self.columns.push(column);
        }
        self.columns.iter().position(|&known| known == column).expect("it was just added") as u32
    }

    fn load(&mut self, column: Column) -> Vector<'a> {
        if let Some(word) = self.layout.constant(column) {
            return self.build(|builder| builder.constant(Lanes::splat(word)));
        }
        let slot = self.slot(column);
        self.add(Op::Load(slot), &[])
    }

    fn row_word(&mut self, offset: u32) -> Vector<'a> {
        // A spawn buffer that has only ever had one row at a time needs no gathering.
        if self.plan.mode != Mode::Packed || self.layout.constant(column::ROW) == Some(0) {
            return self.add(Op::Row(offset), &[]);
        }
        let row = self.load(column::ROW);
        let start = self.add(Op::RowStart, &[row.value]);
        self.add(Op::RowGather(offset), &[start.value])
    }

    fn operand(&mut self, id: Id) -> Vector<'a> {
        match *self.graph.node(id) {
            Node::Const(bits) => self.build(|builder| builder.float(f64::from_bits(bits) as f32)),
            Node::Column(column) => self.load(column),
            Node::Given(offset, _) => self.row_word(offset),
            _ if self.graph.is_uniform(id) => self.row_word(self.plan.offsets[&id]),
            _ => Vector { builder: self.builder, value: self.values[&id] },
        }
    }

    fn operands<const N: usize>(&mut self, ids: [Id; N]) -> [Vector<'a>; N] {
        ids.map(|id| self.operand(id))
    }

    fn fused(&self, id: Id) -> Option<Fused> {
        let fuse = |primitive, product: Id, addend| {
            let is_product = matches!(self.graph.node(product), Node::Binary(Binary::Mul | Binary::Scale, _));
            (is_product && self.plan.needs.uses[product.index()] == 1 && !self.graph.is_uniform(product))
                .then_some(Fused { primitive, product, addend })
        };
        match *self.graph.node(id) {
            Node::Binary(Binary::Add, [a, b]) => fuse(Primitive::MulAdd, a, b).or(fuse(Primitive::MulAdd, b, a)),
            Node::Binary(Binary::Sub, [a, b]) => fuse(Primitive::MulSubFrom, b, a),
            _ => None,
        }
    }

    /// Whether a node is a [`Binary::Scale`] with a factor that this layout makes zero.
    fn vanishes(&mut self, id: Id) -> bool {
        let Node::Binary(Binary::Scale, factors) = *self.graph.node(id) else { return false };
        let is_zero = |factor: Vector| factor.builder.borrow().as_float(factor.value) == Some(0.0);
        !self.graph.is_uniform(id) && self.operands(factors).into_iter().any(is_zero)
    }

    fn operation(&mut self, id: Id) -> Vector<'a> {
        if let Some(Fused { primitive, product, addend }) = self.fused(id) {
            let &[a, b] = self.graph.node(product).operands() else { unreachable!("a product has two factors") };
            let [a, b, addend] = self.operands([a, b, addend]);
            return if self.vanishes(product) { addend } else { a.ternary(primitive, b, addend) };
        }
        match *self.graph.node(id) {
            _ if self.vanishes(id) => self.operand(Id::ZERO),
            Node::Binary(Binary::Add, [a, b]) if self.vanishes(a) => self.operand(b),
            Node::Binary(Binary::Add, [a, b]) if self.vanishes(b) => self.operand(a),
            Node::Unary(op, [a]) => math::unary(op, self.operand(a)),
            Node::Binary(op, [a, b]) => math::binary(op, self.operand(a), self.operand(b)),
            Node::Ternary(op, ids) => math::ternary(op, self.operands(ids)),
            Node::Lookup(ref ids) => {
                let index = math::small_integer(self.operand(ids[0]));
                self.add(Op::Lookup { start: self.plan.offsets[&id], len: ids.len() as u32 - 1 }, &[index.value])
            }
            Node::Age([steps, step, offset]) => {
                let step = self.graph.as_constant(step).expect("a step's length is fixed");
                math::age(self.operand(steps), step, self.operand(offset))
            }
            Node::StepsBetween([later, earlier]) => self.operand(later).wrapping_sub(self.operand(earlier)).to_float(),
            Node::StepAfter([first, count]) => self.operand(first).wrapping_add(self.operand(count).to_int()),
            Node::Serial([id]) => (self.operand(id) & 0xff_ffff).to_float(),
            Node::Stream(ids) => math::stream(self.operands(ids)),
            Node::Draw([stream, n]) => math::draw(self.operand(stream), self.operand(n)),
            Node::Integer([whole]) => self.operand(whole).to_int(),
            Node::Color(channels) => math::color(self.operands(channels)),
            Node::Const(_) | Node::Input(_) | Node::Column(_) | Node::Given(..) => unreachable!("it is a leaf"),
        }
    }
}
