//! Where a program gets an emitter's keys and its instance's fields from.

use super::{description::Emitter, keys::Key};
use crate::{
    compile::Names,
    ir::{Binary, Field, Graph, Id, Input, Inputs},
};

#[derive(Clone, Copy)]
pub struct KeySources<'a> {
    pub emitter: &'a Emitter,
    pub names: &'a Names,
    pub inputs: Inputs<'a>,
    /// Seconds in a step, at a time scale of 1.
    pub step: f64,
    pub allowances: Allowances,
}

/// What an emitter's programs allow for. Each costs a little, and so is left out until some instance needs it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Allowances {
    /// Particles that are [far](super::Meaning::Far) from the origin, or have made many turns.
    pub far: bool,
    pub flip: bool,
    pub time_scale: bool,
}

impl Allowances {
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { far: self.far | other.far, flip: self.flip | other.flip, time_scale: self.time_scale | other.time_scale }
    }
}

impl KeySources<'_> {
    /// One number of a key: an input if it is a function, and otherwise a constant.
    pub(super) fn key(&self, graph: &mut Graph, key: Key, part: usize) -> Id {
        let slot = key.slots().start + part;
        match self.emitter.varies(key) {
            true => graph.input(Input::Key(slot as u32), self.inputs.keys[slot]),
            false => graph.constant(self.emitter.keys.0[slot]),
        }
    }

    pub(super) fn field(&self, graph: &mut Graph, field: Field) -> Id {
        graph.input(Input::Instance(field), self.inputs.instance[field as usize])
    }

    /// Seconds in the instance's step.
    pub(super) fn step(&self, graph: &mut Graph) -> Id {
        if self.allowances.time_scale { self.field(graph, Field::Step) } else { graph.constant(self.step) }
    }

    /// The longest that the `lifetime` key lets a particle live.
    pub(super) fn longest_lifetime(&self, graph: &mut Graph) -> Id {
        let [low, high] = [0, 1].map(|end| self.key(graph, Key::Lifetime, end));
        graph.binary(Binary::Max, low, high)
    }

    /// −1 if the instance is flipped, and otherwise 1.
    pub(super) fn facing(&self, graph: &mut Graph) -> Id {
        if self.allowances.flip { self.field(graph, Field::Facing) } else { Id::ONE }
    }

    /// What the instance's scale does to lengths in the emitter's space.
    pub(super) fn zoom(&self, graph: &mut Graph) -> Id {
        if self.emitter.local { Id::ONE } else { self.field(graph, Field::Scale) }
    }
}
