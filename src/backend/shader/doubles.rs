//! Writes in WGSL what a pass computes in doubles on the CPU. Not every device has those.

use super::{language::Type, writer::Writer};
use crate::ir::{Binary, Id, Node, Ternary, Unary};

impl Writer<'_> {
    /// Whether there is a double for a node that is no constant.
    pub(super) fn has_more_digits(&self, id: Id) -> bool {
        self.plan.is_double(id) || self.plan.tape.is_some_and(|tape| tape.wide_row.contains(&id))
    }

    pub(super) fn double(&self, id: Id) -> String {
        let graph = self.plan.graph;
        match graph.as_constant(id) {
            Some(number) if number.is_finite() => format!("({number:e}lf)"),
            None if self.has_more_digits(id) && graph.is_uniform(id) => format!("ms_double({}_parts)", self.value(id)),
            None if self.has_more_digits(id) => format!("d{}", id.index()),
            None if graph.node(id).is_bitwise() && !graph.is_uniform(id) => format!("f64(b{})", id.index()),
            _ => format!("f64({})", self.value(id)),
        }
    }

    /// Gives a node's value as a float, if doubles are needed to find it.
    pub(super) fn in_doubles(&mut self, id: Id, depth: usize) -> Option<String> {
        let graph = self.plan.graph;
        if let Node::Binary(op, ids) = *graph.node(id)
            && self.plan.tape?.compares_exactly(id)
        {
            let [a, b] = ids.map(|operand| self.double(operand));
            return Some(super::operations::binary(op, [&a, &b], &self.ordered(&ids)));
        }
        if !self.plan.is_double(id) {
            return None;
        }
        self.define(depth, Type::Float, format_args!("d{}", id.index()), &self.double_expression(id));
        Some(format!("f32(d{})", id.index()))
    }

    fn double_expression(&self, id: Id) -> String {
        match *self.plan.graph.node(id) {
            Node::Unary(op @ (Unary::Neg | Unary::Abs | Unary::Floor | Unary::Ceil | Unary::Trunc), [a]) => {
                super::operations::unary(op, &self.double(a))
            }
            Node::Binary(op, ids) => {
                let [a, b] = ids.map(|operand| self.double(operand));
                let ordered = self.ordered(&ids);
                match op {
                    Binary::Add => format!("ms_keep_double({a} + {b})"),
                    Binary::Sub => format!("ms_keep_double({a} - {b})"),
                    Binary::Mul => format!("ms_keep_double({a} * {b})"),
                    Binary::Div => format!("ms_double_divide({a}, {b})"),
                    Binary::Mod => format!("ms_double_mod({a}, {b})"),
                    Binary::Fmod => format!("ms_double_fmod({a}, {b})"),
                    Binary::Min => format!("select({a}, {b}, ({b} < {a}){ordered})"),
                    Binary::Max => format!("select({a}, {b}, ({b} > {a}){ordered})"),
                    _ => unreachable!("{op:?} is done in floats"),
                }
            }
            Node::Ternary(Ternary::Select, [when, yes, no]) => {
                format!("select({}, {}, {} != 0.0)", self.double(no), self.double(yes), self.value(when))
            }
            Node::Carried(..) | Node::After(_) => format!("kd{}", id.index()),
            ref other => unreachable!("{other:?} is done in floats"),
        }
    }
}
