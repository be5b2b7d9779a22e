//! Finds the arithmetic that floats can't do as Lua does, which is then done in doubles.
//!
//! That is whatever leads to a bitwise operation or a large remainder, as in a hash, and whatever follows from their
//! results. It is also what a loop works out without regard to the particle, such as a counter that rises by 0.1.
//! Those are *exact*: they must give the VM's bits. What the IR marks as [wide](Graph::is_wide) is done in doubles too.

use super::{needs::Needs, sharing::until_settled};
use crate::ir::{Binary, Graph, Id, Node, Variable};

/// A float holds every whole number up to this.
const LARGEST_WHOLE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

pub struct Precision {
    /// These two are by id: whether something needs all its digits, and whether it may have more than a float's.
    wanted: Vec<bool>,
    long: Vec<bool>,
}

fn raise(flag: &mut bool) -> bool {
    !std::mem::replace(flag, true)
}

impl Precision {
    /// `results` are the values that the shader computes. No two pixels are taken to share a loop's variables.
    pub fn of_pixel_rule(graph: &Graph, results: impl Iterator<Item = Id>) -> Self {
        Self::new(graph, &Needs::new(graph, results), &vec![false; graph.size()])
    }

    /// `shared` has the values that all of an instance's particles share.
    pub(super) fn new(graph: &Graph, needs: &Needs, shared: &[bool]) -> Self {
        let mut precision = Self { wanted: vec![false; graph.size()], long: vec![false; graph.size()] };
        precision.find_long(graph, needs);
        // Each round goes from results to operands, so that few are needed.
        let ids: Vec<Id> =
            graph.ids().rev().filter(|&id| needs.uses[id.index()] > 0 && !graph.is_uniform(id)).collect();
        while ids.iter().fold(false, |changed, &id| precision.want_operands(graph, shared, id) | changed) {}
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
                _ => node.digit_sources().is_some_and(any_long),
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
                if is_fractional || self.is_exact(graph, variable.carried) {
                    let ids = [variable.carried, variable.initial, variable.next];
                    ids.into_iter().for_each(|id| changed |= raise(&mut self.wanted[id.index()]));
                }
            }
            return changed;
        }
        let operands = match node.digit_sources() {
            _ if node.is_bitwise() => node.operands(),
            _ if let Node::Age([_, step, _]) = node => std::slice::from_ref(step),
            Some(sources) if self.is_exact(graph, id) => sources,
            _ => &[],
        };
        operands.iter().for_each(|id| changed |= raise(&mut self.wanted[id.index()]));
        changed
    }

    /// Whether a uniform value is read with all its digits.
    pub fn is_wanted_exactly(&self, graph: &Graph, id: Id) -> bool {
        self.wanted[id.index()] || graph.is_wide(id)
    }

    /// Whether a node that is not uniform is computed in doubles.
    pub fn is_double(&self, graph: &Graph, id: Id) -> bool {
        let can_be = || graph.node(id).digit_sources().is_some() || matches!(graph.node(id), Node::Age(_));
        self.is_exact(graph, id) || graph.is_wide(id) && !graph.is_uniform(id) && can_be()
    }

    /// Whether a node that is not uniform must have the very bits that it has in the VM.
    fn is_exact(&self, graph: &Graph, id: Id) -> bool {
        let is_marked = self.wanted[id.index()] || self.long[id.index()];
        let has_long = |sources: &[Id]| sources.iter().any(|id| self.long[id.index()]);
        !graph.is_uniform(id) && graph.node(id).digit_sources().is_some_and(|sources| is_marked || has_long(sources))
    }

    /// Whether a node is a comparison that must be made in doubles.
    pub fn compares_exactly(&self, graph: &Graph, id: Id) -> bool {
        let node = graph.node(id);
        let is_exact = |&operand: &Id| self.long[operand.index()] || self.is_exact(graph, operand);
        node.is_comparison() && (graph.is_wide(id) || node.operands().iter().any(is_exact))
    }

    /// Whether a node that is not uniform needs all 53 bits of a double. For other doubles, a pair of floats will do.
    pub fn needs_true_doubles(&self, graph: &Graph, id: Id) -> bool {
        let node = graph.node(id);
        let is_input = |&operand: &Id| graph.is_uniform(operand) && graph.as_constant(operand).is_none();
        match node {
            Node::Lookup(_) => false,
            _ if node.is_bitwise() => node.operands().iter().any(is_input),
            _ => self.is_exact(graph, id),
        }
    }
}

/// One of the three floats whose sum is a uniform value. The first is the nearest float to that value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part {
    pub of: Id,
    pub number: usize,
}

impl Part {
    pub const COUNT: usize = 3;

    /// The first part of each of some values, then the second of each, and so on up to `count` parts.
    pub fn of_each(ids: &[Id], count: usize) -> impl Iterator<Item = Self> {
        (0..count).flat_map(move |number| ids.iter().map(move |&of| Self { of, number }))
    }

    /// This part, given the value that it is a part of.
    #[inline]
    pub fn take(self, whole: f64) -> f32 {
        if self.number == 0 { whole as f32 } else { Self::split(whole)[self.number] }
    }

    pub fn split(mut whole: f64) -> [f32; Self::COUNT] {
        [(); Self::COUNT].map(|()| {
            let part = whole as f32;
            // Adding −0 changes nothing, not even the sign of a zero.
            whole = Some(whole - f64::from(part)).filter(|rest| rest.is_normal()).unwrap_or(-0.0);
            part
        })
    }
}

/// Whether a variable only ever changes by a whole constant, or is only ever replaced.
fn counts_whole_steps(graph: &Graph, Variable { carried, next, .. }: Variable) -> bool {
    let is_whole = |id: Id| graph.as_constant(id).is_some_and(|step| step.fract() == 0.0);
    match *graph.node(next) {
        Node::Binary(Binary::Add | Binary::Sub, [a, b]) if a == carried && is_whole(b) => true,
        Node::Binary(Binary::Add, [a, b]) if b == carried && is_whole(a) => true,
        Node::Lookup(_) => true,
        ref other => other.digit_sources().is_none(),
    }
}
