//! Finds the arithmetic that floats can't do as Lua does, which is then done in doubles.
//!
//! That is whatever leads to a bitwise operation or a large remainder, as in a hash, and whatever follows from their
//! results. It is also what a loop works out without regard to the particle, such as a counter that rises by 0.1.

use super::{
    needs::Needs,
    sharing::{shared_values, until_settled},
};
use crate::ir::{Binary, Graph, Id, Node, Ternary, Unary, Variable};

/// A float holds every whole number up to this.
const LARGEST_WHOLE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

pub struct Precision {
    /// These two are by id: whether something needs all its digits, and whether it may have more than a float's.
    wanted: Vec<bool>,
    long: Vec<bool>,
}

/// The operands whose digits pass into a node's result, if it is of a kind that can be computed in doubles.
fn sources(node: &Node) -> Option<&[Id]> {
    use {Binary::*, Unary::*};
    match node {
        Node::Unary(Neg | Abs | Floor | Ceil | Trunc, ids) => Some(ids),
        Node::Binary(Add | Sub | Mul | Div | Mod | Fmod | Min | Max, ids) => Some(ids),
        Node::Ternary(Ternary::Select, ids) => Some(&ids[1..]),
        Node::After(ids) => Some(&ids[1..]),
        Node::Carried(..) => Some(&[]),
        _ => None,
    }
}

fn raise(flag: &mut bool) -> bool {
    !std::mem::replace(flag, true)
}

impl Precision {
    pub fn new(graph: &Graph, needs: &Needs) -> Self {
        let mut precision = Self { wanted: vec![false; graph.size()], long: vec![false; graph.size()] };
        let shared = shared_values(graph, needs, true);
        precision.find_long(graph, needs);
        // Each round goes from results to operands, so that few are needed.
        let ids: Vec<Id> =
            graph.ids().rev().filter(|&id| needs.uses[id.index()] > 0 && !graph.is_uniform(id)).collect();
        while ids.iter().fold(false, |changed, &id| precision.want_operands(graph, &shared, id) | changed) {}
        for id in ids.into_iter().rev() {
            if precision.compares_exactly(graph, id) {
                let uniform = graph.node(id).operands().iter().filter(|&&operand| graph.is_uniform(operand));
                uniform.for_each(|operand| precision.wanted[operand.index()] = true);
            }
        }
        precision
    }

    fn find_long(&mut self, graph: &Graph, needs: &Needs) {
        let is_small = |id: Id| graph.as_constant(id).is_some_and(|number| (0.0..=LARGEST_WHOLE).contains(&number));
        until_settled(graph, needs, |id| {
            let node = graph.node(id);
            let any_long = |ids: &[Id]| ids.iter().any(|id| self.long[id.index()]);
            let is_long = match *node {
                _ if graph.is_uniform(id) => false,
                Node::Binary(Binary::BitAnd, ids) if ids.into_iter().any(is_small) => false,
                _ if node.is_bitwise() => true,
                Node::Binary(Binary::Mod | Binary::Fmod, [_, divisor]) if !is_small(divisor) => {
                    any_long(node.operands()) || graph.sample(divisor).is_some_and(|divisor| divisor > LARGEST_WHOLE)
                }
                Node::Binary(Binary::Mod | Binary::Fmod, _) => false,
                _ if let Some(the_loop) = node.as_loop() => {
                    let grown = the_loop.variables().filter(|each| any_long(&[each.initial, each.next]));
                    let grown: Vec<Id> = grown.map(|each| each.carried).collect();
                    return grown.into_iter().fold(false, |changed, id| raise(&mut self.long[id.index()]) | changed);
                }
                _ => sources(node).is_some_and(any_long),
            };
            is_long && raise(&mut self.long[id.index()])
        });
    }

    /// Marks what a node needs all the digits of. True if that is news.
    fn want_operands(&mut self, graph: &Graph, shared: &[bool], id: Id) -> bool {
        let node = graph.node(id);
        let mut changed = false;
        if let Some(the_loop) = node.as_loop() {
            for variable in the_loop.variables() {
                let is_fractional = shared[variable.carried.index()] && !counts_whole_steps(graph, variable);
                if is_fractional || self.is_double(graph, variable.carried) {
                    let ids = [variable.carried, variable.initial, variable.next];
                    ids.into_iter().for_each(|id| changed |= raise(&mut self.wanted[id.index()]));
                }
            }
            return changed;
        }
        let operands = match sources(node) {
            _ if node.is_bitwise() => node.operands(),
            _ if let Node::Age([_, step, _]) = node => std::slice::from_ref(step),
            Some(sources) if self.is_double(graph, id) => sources,
            _ => &[],
        };
        operands.iter().for_each(|id| changed |= raise(&mut self.wanted[id.index()]));
        changed
    }

    pub fn is_wanted_exactly(&self, id: Id) -> bool {
        self.wanted[id.index()]
    }

    /// Whether a node that is not uniform is computed in doubles.
    pub fn is_double(&self, graph: &Graph, id: Id) -> bool {
        let is_exact = |id: &Id| self.wanted[id.index()] || self.long[id.index()];
        let has_long = |sources: &[Id]| sources.iter().any(|id| self.long[id.index()]);
        !graph.is_uniform(id) && sources(graph.node(id)).is_some_and(|sources| is_exact(&id) || has_long(sources))
    }

    /// Whether a node is a comparison that must be made in doubles.
    pub fn compares_exactly(&self, graph: &Graph, id: Id) -> bool {
        let Node::Binary(Binary::Less | Binary::LessEqual | Binary::Equal, operands) = graph.node(id) else {
            return false;
        };
        operands.iter().any(|&id| self.long[id.index()] || self.is_double(graph, id))
    }
}

/// Whether a variable only ever changes by a whole constant, or is only ever replaced.
fn counts_whole_steps(graph: &Graph, Variable { carried, next, .. }: Variable) -> bool {
    let is_whole = |id: Id| graph.as_constant(id).is_some_and(|step| step.fract() == 0.0);
    match *graph.node(next) {
        Node::Binary(Binary::Add | Binary::Sub, [a, b]) if a == carried && is_whole(b) => true,
        Node::Binary(Binary::Add, [a, b]) if b == carried && is_whole(a) => true,
        ref other => sources(other).is_none(),
    }
}
