//! A graph, and what to do with its values.

use super::{
    column::Column,
    graph::{Graph, Id},
};

/// Something to report to the caller, for each particle where `when` holds.
#[derive(Clone, Debug)]
pub struct Action {
    pub when: Id,
    pub operands: Vec<Id>,
}

/// One pass over particles.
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
    /// Values of each particle for the caller to read.
    pub exports: Vec<Id>,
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
            exports: Vec::new(),
        }
    }
}
