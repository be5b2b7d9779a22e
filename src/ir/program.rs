//! A graph, and what to do with its values.

use std::hash::{Hash, Hasher};

use super::{
    column::Column,
    graph::{Graph, Id},
    loops::Scope,
};

/// Something to report to the caller, for each particle where `when` holds.
#[derive(Clone, Debug, Hash)]
pub struct Action {
    pub when: Id,
    pub operands: Vec<Id>,
    pub reporting: Reporting,
    /// In a loop, it is reported for each pass in which it holds, unless the particle then traps.
    pub scope: Scope,
    /// How many nodes there were when it was added, which places it among the loops.
    pub position: usize,
}

/// Which of the times that an action happens are reported.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Reporting {
    Each,
    /// Each, until there are too many.
    Limited,
    /// At least the last of a segment's.
    Last,
    /// Each, but one report may hold the operands of several particles. It isn't ordered with other actions.
    Together,
}

/// One pass over particles.
#[derive(Clone)]
pub struct Program {
    pub graph: Graph,
    pub stores: Vec<(Column, Id)>,
    /// Where this holds, the particle's life is over.
    pub ends: Id,
    /// Where this holds, Lua would raise an error or do something that the graph can't, so the rule is left to the VM.
    pub trap: Id,
    /// Uniform values that the program was specialised on. It is valid only while they keep these values.
    pub guards: Vec<(Id, f64)>,
    pub actions: Vec<Action>,
    /// The [`Node::Loop`](super::Node::Loop)s that run. One with no results does too, since it may never end.
    pub loops: Vec<Id>,
    /// Varying values that are known to have more bits than a float, such as the items of a list of `0xRRGGBBAA`.
    pub long: Vec<Id>,
    /// Varying values that are known to be large and to have a fraction, such as the items of a list of times.
    pub large: Vec<Id>,
    /// Values of each particle for the caller to read.
    pub exports: Vec<Id>,
}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { graph, stores, ends, trap, guards, actions, loops, long, large, exports } = self;
        (graph, stores, ends, trap, actions, loops, long, large, exports, guards.len()).hash(state);
        guards.iter().for_each(|(id, value)| (id, value.to_bits()).hash(state));
    }
}

impl Program {
    pub fn new() -> Self {
        Self {
            graph: Graph::new(),
            stores: Vec::new(),
            ends: Id::FALSE,
            trap: Id::FALSE,
            guards: Vec::new(),
            actions: Vec::new(),
            loops: Vec::new(),
            long: Vec::new(),
            large: Vec::new(),
            exports: Vec::new(),
        }
    }

    pub fn add_action(&mut self, when: Id, operands: Vec<Id>, reporting: Reporting, scope: Scope) {
        self.actions.push(Action { when, operands, reporting, scope, position: self.graph.size() });
    }
}
