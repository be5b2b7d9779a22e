//! Far from the origin, a step's travel is small beside a float's spacing. What each sum loses to rounding is then kept,
//! and added to the next, as in Kahan's summation.

use crate::ir::{Binary, Graph, Id, Node, Particle, Ternary, Unary, column};

/// Nearer than this, a float's spacing is under a thousandth of a pixel.
pub const FAR: f64 = 8192.0;

/// A coordinate, and what it lacks.
#[derive(Clone, Copy)]
pub struct Compensated {
    pub value: Id,
    pub residual: Id,
}

impl Compensated {
    pub fn add(self, graph: &mut Graph, amount: Id) -> Self {
        let wanted = graph.add(amount, self.residual);
        let value = graph.add(self.value, wanted);
        let taken = graph.sub(value, self.value);
        Self { value, residual: graph.sub(wanted, taken) }
    }

    /// What `later` lacks, where a rule has made it by adding to this. Otherwise it lacks nothing.
    pub fn residual_of(self, graph: &mut Graph, later: Id) -> Id {
        let mut residuals = vec![None; graph.size()];
        residuals[self.value.index()] = Some(self.residual);
        for id in graph.ids().take(later.index() + 1).skip(self.value.index() + 1) {
            let node = Some(graph.node(id).clone()).filter(|_| graph.scope(id).is_none());
            let known = |id: Id| residuals[id.index()];
            let mut sum = |from: Id, op: Binary, amount: Id| {
                let earlier = known(from)?;
                let excess = graph.sub(from, id);
                let lost = graph.binary(op, excess, amount);
                Some(graph.add(earlier, lost))
            };
            residuals[id.index()] = match node {
                Some(Node::Binary(Binary::Add, [a, b])) => sum(a, Binary::Add, b).or_else(|| sum(b, Binary::Add, a)),
                Some(Node::Binary(Binary::Sub, [a, b])) => sum(a, Binary::Sub, b),
                Some(Node::Ternary(Ternary::Select, [when, yes, no])) if known(yes).or(known(no)).is_some() => {
                    let [yes, no] = [yes, no].map(|arm| known(arm).unwrap_or(Id::ZERO));
                    Some(graph.select(when, yes, no))
                }
                _ => None,
            };
        }
        residuals[later.index()].unwrap_or(Id::ZERO)
    }
}

pub fn is_far(graph: &mut Graph, p: &Particle) -> Id {
    let [x, y] = [column::X, column::Y].map(|axis| graph.unary(Unary::Abs, p.values[axis]));
    let distance = graph.add(x, y);
    let far = graph.constant(FAR);
    graph.binary(Binary::Less, far, distance)
}
