//! Range reduction: keeps a large uniform number from swamping the small varying number that is added to it.
//!
//! `math.sin(e.time * 10 + p.phase)` is built as `sin(fmod(e.time * 10, 2π) + p.phase)`. The remainder is uniform, so
//! it is taken once for an instance, in doubles, and costs a particle nothing. The same is done for remainders, floors,
//! maps, noise and hashes. What can't be written as such a sum is left to [widening](super::widening).

use std::f64::consts::TAU;

use super::{
    graph::{Graph, Id, Node},
    magnitude::Magnitude,
    op::{Binary, Ternary, Unary},
};

/// The most nodes that are looked at to take one sum apart.
const MOST_VISITS: usize = 64;
/// How many operations deep [`Graph::is_made_from`] looks.
const DEEPEST_SEARCH: usize = 4;

/// A value as `uniform + rest`.
#[derive(Clone, Copy)]
struct Sum {
    uniform: Id,
    rest: Id,
}

/// What a sum is taken apart for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// A continuous function, in which a last digit makes no difference.
    Smooth,
    /// A function with jumps. `(a + b) / 3` stays as it is, since `a / 3 + b / 3` can fall short of a whole number.
    Stepped,
}

impl Graph {
    /// A script's `op(a)`.
    pub fn reduced_unary(&mut self, op: Unary, a: Id) -> Id {
        match op {
            _ if self.is_uniform(a) => self.unary(op, a),
            Unary::Sin | Unary::Cos | Unary::Tan => {
                let angle = self.reduce(a, TAU);
                self.unary(op, angle)
            }
            Unary::Floor if let Some(sum) = self.separate(a, Purpose::Stepped) => {
                let [near, whole] = [self.within(sum, Id::ONE), self.unary(Unary::Trunc, sum.uniform)];
                let floor = self.unary(op, near);
                self.add(floor, whole)
            }
            _ => self.unary(op, a),
        }
    }

    /// A script's `a op b`.
    pub fn reduced_binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        // A larger divisor is a random number generator's, whose products must round as the VM's do.
        let is_period = self.sample(b).is_some_and(|period| period.abs() < f64::from(1 << f32::MANTISSA_DIGITS));
        match op {
            _ if self.is_uniform(a) => self.binary(op, a, b),
            Binary::Mod if is_period && let Some(sum) = self.separate(a, Purpose::Stepped) => {
                let near = self.within(sum, b);
                self.binary(op, near, b)
            }
            Binary::Sub
                if self.is_made_from(b, Node::is_rounding)
                    && let Some(sum) = self.separate(a, Purpose::Stepped)
                    && b == self.reduced_unary(Unary::Floor, a) =>
            {
                let near = self.within(sum, Id::ONE);
                let floor = self.unary(Unary::Floor, near);
                self.sub(near, floor)
            }
            _ => self.binary(op, a, b),
        }
    }

    /// A script's hash or noise. Neither repeats, so each coordinate's whole part goes on as a [`Node::Offset`].
    pub fn reduced_lattice(&mut self, op: Ternary, coordinates: [Id; 3]) -> Id {
        let is_uniform = coordinates.iter().all(|&id| self.is_uniform(id));
        let purpose = if op == Ternary::Noise { Purpose::Smooth } else { Purpose::Stepped };
        let coordinates = coordinates.map(|id| {
            let Some(sum) = self.separate(id, purpose).filter(|_| !is_uniform) else { return id };
            let near = self.within(sum, Id::ONE);
            let high = self.with(Binary::ShiftRight, sum.uniform, 16.0);
            let low = self.with(Binary::BitAnd, sum.uniform, u16::MAX.into());
            self.add_node(Node::Offset([near, high, low]))
        });
        self.add_node(Node::Ternary(op, coordinates))
    }

    /// `id` less a whole number of periods, as the operand of a continuous function.
    pub fn reduce(&mut self, id: Id, period: f64) -> Id {
        let Some(sum) = self.separate(id, Purpose::Smooth) else { return id };
        let period = self.constant(period);
        self.within(sum, period)
    }

    /// What a float leaves out of a value that grows with time. `None` if the value is no such sum.
    pub fn lost_to_rounding(&mut self, id: Id) -> Option<Id> {
        let sum = self.separate(id, Purpose::Smooth)?;
        if self.magnitude(sum.uniform) != Magnitude::Unbounded {
            return None;
        }
        let [high, rounded] = [sum.uniform, id].map(|value| self.unary(Unary::Single, value));
        let [low, excess] = [self.sub(sum.uniform, high), self.sub(high, rounded)];
        let lost = self.add(excess, sum.rest);
        Some(self.add(lost, low))
    }

    fn within(&mut self, sum: Sum, period: Id) -> Id {
        let remainder = self.binary(Binary::Fmod, sum.uniform, period);
        self.add(sum.rest, remainder)
    }

    /// `None` if no uniform part that may be large can be taken out of `id`.
    fn separate(&mut self, id: Id, purpose: Purpose) -> Option<Sum> {
        self.separate_within(id, purpose, &mut { MOST_VISITS })
    }

    fn separate_within(&mut self, id: Id, purpose: Purpose, visits: &mut usize) -> Option<Sum> {
        *visits = visits.checked_sub(1)?;
        let is_unbounded = |graph: &Self, sum: &Sum| graph.magnitude(sum.uniform) == Magnitude::Unbounded;
        if self.is_uniform(id) {
            return (self.magnitude(id) != Magnitude::Small).then_some(Sum { uniform: id, rest: Id::ZERO });
        }
        match *self.node(id) {
            Node::Unary(Unary::Neg, [a]) => {
                let Sum { uniform, rest } = self.separate_within(a, purpose, visits)?;
                Some(Sum { uniform: self.unary(Unary::Neg, uniform), rest: self.unary(Unary::Neg, rest) })
            }
            Node::Binary(op @ (Binary::Add | Binary::Sub), ids) => {
                // The sides of a difference can cancel, as `e.time - p.born` does, and must then stay together.
                let may_cancel = op == Binary::Sub && ids.iter().any(|&side| self.may_hold_a_time(side));
                let takes_any = op == Binary::Add && purpose == Purpose::Smooth;
                let sums = ids.map(|side| {
                    self.separate_within(side, purpose, visits).filter(|sum| takes_any || is_unbounded(self, sum))
                });
                if may_cancel || sums.iter().all(Option::is_none) {
                    return None;
                }
                let [a, b] = [0, 1].map(|side| sums[side].unwrap_or(Sum { uniform: Id::ZERO, rest: ids[side] }));
                Some(Sum { uniform: self.binary(op, a.uniform, b.uniform), rest: self.binary(op, a.rest, b.rest) })
            }
            Node::Binary(op @ (Binary::Mul | Binary::Div), [a, b]) if purpose == Purpose::Smooth => {
                let [varying, factor] = if op == Binary::Mul && self.is_uniform(a) { [b, a] } else { [a, b] };
                if !self.is_uniform(factor) {
                    return None;
                }
                let sum = self.separate_within(varying, purpose, visits).filter(|sum| is_unbounded(self, sum))?;
                Some(Sum { uniform: self.binary(op, sum.uniform, factor), rest: self.binary(op, sum.rest, factor) })
            }
            _ => None,
        }
    }

    /// Whether a value is made from an attribute or from a list's item, either of which may hold an earlier `e.time`.
    pub(super) fn may_hold_a_time(&self, id: Id) -> bool {
        self.is_made_from(id, |node| node.is_attribute() || matches!(node, Node::Item { .. }))
    }

    /// Whether a varying value is, or takes its size from, a nearby node of some kind.
    pub(super) fn is_made_from(&self, id: Id, is_wanted: fn(&Node) -> bool) -> bool {
        fn search(graph: &Graph, id: Id, is_wanted: fn(&Node) -> bool, depth: usize) -> bool {
            let node = graph.node(id);
            let sources = if depth == 0 { &[] } else { node.size_sources() };
            !graph.is_uniform(id)
                && (is_wanted(node) || sources.iter().any(|&source| search(graph, source, is_wanted, depth - 1)))
        }
        search(self, id, is_wanted, DEEPEST_SEARCH)
    }
}
