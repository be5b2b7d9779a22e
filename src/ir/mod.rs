//! The form that rules and keys compile to: a graph of pure operations on one particle, and what to do with them.
//!
//! A value is *uniform* if it is the same for every particle of an instance. Uniform values are doubles, computed once
//! for each instance and step; the rest have 32 bits, unless they are [wide](widening). Nothing
//! here depends on the machine that will run it.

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
