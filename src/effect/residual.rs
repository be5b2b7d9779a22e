//! Far from the origin, a step's travel is small beside a float's spacing. What each sum loses to rounding is then kept,
//! and added to the next, as in Kahan's summation. The same is done for a rotation of many turns.

use crate::ir::{Binary, Column, Graph, Id, Node, Particle, Ternary, Unary, column};

/// Nearer than this, a float's spacing is under a thousandth of a pixel.
pub const FAR: f64 = 8192.0;

/// Up to this angle, rounding changes a spin by less than a thousandth of a radian a second.
pub const MANY_RADIANS: f64 = 128.0;

/// A coordinate or a rotation, and what it lacks.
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

    /// What `later` lacks, where a rule has made it by adding to this or to a multiple of `e.time`. Otherwise it
    /// lacks nothing.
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
                    let [yes, no] =
                        [yes, no].map(|arm| known(arm).or_else(|| graph.lost_to_rounding(arm)).unwrap_or(Id::ZERO));
                    Some(graph.select(when, yes, no))
                }
                _ => None,
            };
        }
        residuals[later.index()].or_else(|| graph.lost_to_rounding(later)).unwrap_or(Id::ZERO)
    }
}

/// A column that can keep a residual.
#[derive(Clone, Copy)]
pub struct Accumulator {
    pub value: Column,
    pub residual: Column,
}

impl Accumulator {
    /// In the order of [`column::MOVED_X`], [`column::MOVED_Y`] and [`column::TURNED`].
    pub const ALL: [Self; 3] = [
        Self { value: column::X, residual: column::RESIDUAL_X },
        Self { value: column::Y, residual: column::RESIDUAL_Y },
        Self { value: column::ROTATION, residual: column::RESIDUAL_ROTATION },
    ];

    pub fn of(self, p: &Particle) -> Compensated {
        Compensated { value: p.values[self.value], residual: p.values[self.residual] }
    }

    /// Whether a particle needs this residual.
    pub fn is_needed(self, graph: &mut Graph, p: &Particle) -> Id {
        let (size, bound) = match self.value {
            column::ROTATION => (graph.unary(Unary::Abs, p.values[self.value]), MANY_RADIANS),
            _ => (distance(graph, p), FAR),
        };
        let bound = graph.constant(bound);
        graph.binary(Binary::Less, bound, size)
    }
}

/// Keeps the residual of a large rotation from being exactly 0, since any other value has it drawn with all its digits.
pub fn flag_many_turns(graph: &mut Graph, p: &mut Particle) {
    let [.., rotation] = Accumulator::ALL;
    let [is_needed, negligible] = [rotation.is_needed(graph, p), graph.constant(1e-30)];
    let flag = graph.select(is_needed, negligible, Id::ZERO);
    p.values[rotation.residual] = graph.add(p.values[rotation.residual], flag);
}

fn distance(graph: &mut Graph, p: &Particle) -> Id {
    let [x, y] = [column::X, column::Y].map(|axis| graph.unary(Unary::Abs, p.values[axis]));
    graph.add(x, y)
}

/// Whether a particle needs any residual, or nearly does. Its rotation counts only where it `is_turning`, so that an emitter whose
/// particles never turn doesn't read that column.
pub fn needs_residuals(graph: &mut Graph, p: &Particle, is_turning: Id) -> Id {
    let angle = graph.unary(Unary::Abs, p.values[column::ROTATION]);
    let [far, pixels_per_radian] = [FAR, FAR / MANY_RADIANS].map(|number| graph.constant(number));
    let [weight, distance] = [graph.select(is_turning, pixels_per_radian, Id::ZERO), distance(graph, p)];
    let size = graph.scale_add(angle, weight, distance);
    graph.binary(Binary::Less, far, size)
}
