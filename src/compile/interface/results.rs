//! What compiling a function gives, besides its program.

use std::collections::BTreeMap;

use super::{Place, Request};
use crate::ir::{Id, LoopId, Particle, surface::Reading};

/// Why a function is not compiled.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub place: Place,
    pub reason: String,
}

/// What a rule adds to a program, besides its nodes and its actions.
pub struct CompiledRule {
    /// The particle as the rule leaves it.
    pub particle: Particle,
    /// What each of the rule's actions asks for.
    pub requests: Vec<Request>,
    /// The conditions on which the rule traps for something that is no error, each with the reason.
    pub fallbacks: Vec<(Id, Refusal)>,
    /// The line of each loop of the IR.
    pub loop_places: BTreeMap<LoopId, Place>,
}

impl CompiledRule {
    /// A rule that does nothing.
    pub fn new(particle: Particle) -> Self {
        Self { particle, requests: Vec::new(), fallbacks: Vec::new(), loop_places: BTreeMap::new() }
    }
}

/// What a key's function returns. All of it is uniform.
pub struct Returned {
    /// How many numbers there are before the first nil.
    pub count: Id,
    pub numbers: Vec<Id>,
}

impl Returned {
    /// One more than any key takes, so that a surplus shows.
    pub const MOST: usize = 6;
}

/// How a key's function is called, and what it gives.
#[derive(Clone, Copy, Default)]
pub struct Signature<'a> {
    pub takes_strand: bool,
    /// If not empty, the function returns one of these names, and the result is the index of the name.
    pub choices: &'a [&'a str],
    /// If not empty, the function returns a table of one of these kinds. The result is its kind's index and its items.
    pub kinds: &'a [&'a str],
}

/// What compiling a pixel rule finds, besides its program.
#[derive(Default)]
pub struct PixelNotes {
    /// The numbers of its particle that the rule reads.
    pub readings: Vec<Reading>,
    /// The error that Lua would raise for every pixel, with the values that the rule can read now.
    pub error: Option<Refusal>,
    /// Warnings: lines at which Lua would raise an error for any pixel that came there.
    pub warnings: Vec<Refusal>,
    /// The line of each loop of the IR.
    pub loop_places: BTreeMap<LoopId, Place>,
}
