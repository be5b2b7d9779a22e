//! The intermediate representation that rules and keys compile to: a graph of pure operations on one particle.
//!
//! A [`Graph`] holds [`Node`]s, each named by an [`Id`], and operands always come before their users. Constants fold
//! and equal nodes merge while the graph is built. There are no branches: both sides are in the graph, and a select
//! picks one. Booleans are the numbers 0 and 1. The rule `p.vy += e.params.gravity * e.scale` comes to about this:
//!
//! ```text
//! a = Input(Param(0))          uniform
//! b = Input(Instance(Scale))   uniform
//! c = Mul(a, b)                uniform
//! d = Column(VY)               varying
//! e = Add(d, c)                varying, and stored to VY
//! ```
//!
//! A value is *uniform* if it is the same for every particle of an instance. [`Uniforms`] computes such values in
//! doubles, once for each instance and step. Every other value is *varying*, and has 32 bits unless it is marked as
//! [wide](widening).
//!
//! A graph does nothing by itself. A [`Program`] is a graph together with what to do with its values:
//!
//! - *stores* write values to a particle's [columns](mod@column), and *exports* hand values to the caller;
//! - an [`Action`] reports some values where a condition holds, such as the arguments of an `emit`;
//! - the *trap* is the condition on which a particle is left to the Lua VM;
//! - *guards* are uniform values that the program was specialised on, and is valid only for.
//!
//! [Loops](loops) keep the graph free of cycles, and a [`Query`] asks the world outside for an answer. Each operation
//! has its one meaning in [`op`]. Nothing here depends on the machine that will run the program: that is the business
//! of [`crate::backend`].

mod array;
pub mod column;
mod graph;
mod input;
mod loops;
mod magnitude;
mod op;
mod particle;
mod program;
mod query;
mod reduction;
mod rewrite;
pub mod surface;
mod term;
mod uniforms;
mod widening;

pub use self::{
    array::Array,
    column::Column,
    graph::{Graph, Id, Node, Type},
    input::{Field, Fields, Input, Inputs},
    loops::{LoopId, Scope, Variable},
    magnitude::LARGE,
    op::{Binary, Ternary, Unary},
    particle::{Clock, Particle, Phase, given},
    program::{Action, Program, Reporting},
    query::Query,
    term::{Term, Terms},
    uniforms::{Changes, Uniforms},
    widening::Lifespan,
};
