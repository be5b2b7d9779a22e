//! Where a program gets an emitter's keys and its instance's fields from.

use super::{description::Emitter, keys::Key};
use crate::{
    compile::Names,
    ir::{Field, Graph, Id, Input, Inputs},
};

#[derive(Clone, Copy)]
pub struct KeySources<'a> {
    pub emitter: &'a Emitter,
    pub names: &'a Names,
    pub inputs: Inputs<'a>,
    /// Seconds in a step.
    pub step: f64,
    /// Whether any of the emitter's particles has been [far](super::Meaning::Far) from the origin.
    pub is_far: bool,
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

    /// What the instance's scale does to lengths in the emitter's space.
    pub(super) fn zoom(&self, graph: &mut Graph) -> Id {
        if self.emitter.local { Id::ONE } else { self.field(graph, Field::Scale) }
    }
}
