//! The form that rules and keys compile to: a graph of pure operations on one particle, and what to do with them.
//!
//! A value is *uniform* if it is the same for every particle. Uniform values are doubles, computed once a run; the
//! rest are 32-bit floats. Booleans are 0 and 1. Nothing here depends on the machine that will run it.

pub mod column;
mod graph;
mod number;
mod op;
mod particle;
mod pooled;
mod uniforms;

pub use self::{
    column::Column,
    graph::{Graph, Id, Node},
    number::{Number, Particles},
    op::{Binary, Ternary, Unary},
    particle::Particle,
    pooled::Share,
    uniforms::Uniforms,
};

/// A uniform value supplied when a program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Instance(Field),
    /// One number of the instance's params.
    Param(u32),
    /// One number of the emitter's `function(e)` keys.
    Key(u32),
    /// A value that the rule captured from Lua.
    Captured(u32),
}

/// The numbers that describe an instance during a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Time,
    X,
    Y,
    Rotation,
    Scale,
    Vx,
    Vy,
    Seed,
    Left,
    Top,
    Right,
    Bottom,
}

pub type Fields = [f64; 12];

impl Field {
    /// As fields of `e`.
    pub const OF_E: [(&str, Field); 8] = [
        ("time", Self::Time),
        ("x", Self::X),
        ("y", Self::Y),
        ("rotation", Self::Rotation),
        ("scale", Self::Scale),
        ("vx", Self::Vx),
        ("vy", Self::Vy),
        ("seed", Self::Seed),
    ];
    /// As fields of `e.bounds`.
    pub const OF_BOUNDS: [(&str, Field); 4] =
        [("left", Self::Left), ("top", Self::Top), ("right", Self::Right), ("bottom", Self::Bottom)];
}

/// The value of every [`Input`].
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub instance: &'a Fields,
    pub params: &'a [f64],
    pub keys: &'a [f64],
    pub captured: &'a [f64],
}

impl Inputs<'_> {
    #[inline]
    pub fn get(&self, input: Input) -> f64 {
        match input {
            Input::Instance(field) => self.instance[field as usize],
            Input::Param(index) => self.params[index as usize],
            Input::Key(index) => self.keys[index as usize],
            Input::Captured(index) => self.captured[index as usize],
        }
    }
}

/// Each part of a step has its own stream of draws, so none needs to know how many another made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Keys,
    Spawn,
    Update,
    Death,
    Point,
    /// Draws that Rust makes while placing births. It is the last.
    Placement,
}

impl Phase {
    /// This phase's key, given the key of an emitter's step.
    #[inline]
    pub fn key(self, step_key: u64) -> u64 {
        crate::random::combine(step_key, self as u64)
    }
}

/// Something a rule asks of the world, for each particle where `when` holds.
#[derive(Clone, Debug)]
pub struct Action {
    pub when: Id,
    pub operands: Vec<Id>,
}

/// What decides whether a particle goes on.
#[derive(Clone, Copy, Debug)]
pub struct Fate {
    /// It dies unless `age < lifetime`.
    pub age: Id,
    pub lifetime: Id,
    pub killed: Id,
    /// It is removed as broken unless this is finite.
    pub check: Id,
}

/// One pass over particles.
pub struct Program {
    pub graph: Graph,
    pub stores: Vec<(Column, Id)>,
    /// Where this holds, Lua would raise an error or do something that the graph can't. The particle is left
    /// untouched, for the VM.
    pub trap: Id,
    /// Uniform values that the program was specialised on. It is valid only while they keep these values.
    pub guards: Vec<(Id, f64)>,
    pub actions: Vec<Action>,
    pub fate: Option<Fate>,
    /// Values of each particle for the caller to read.
    pub exports: Vec<Id>,
    /// Uniform values for the caller to read.
    pub results: Vec<Id>,
}

impl Program {
    pub fn new() -> Self {
        Self {
            graph: Graph::new(),
            stores: Vec::new(),
            trap: Id::FALSE,
            guards: Vec::new(),
            actions: Vec::new(),
            fate: None,
            exports: Vec::new(),
            results: Vec::new(),
        }
    }
}
