//! The form that rules and keys compile to: a graph of pure operations on one particle, and what to do with them.
//!
//! A value is *uniform* if it is the same for every particle of an instance. Uniform values are doubles, computed once
//! for each instance and step; the rest have 32 bits. Nothing here depends on the machine that will run it.

pub mod column;
mod graph;
mod input;
mod op;
mod particle;
mod program;
mod term;
mod uniforms;

pub use self::{
    column::Column,
    graph::{Graph, Id, Node},
    input::{Field, Fields, Input, Inputs},
    op::{Binary, Ternary, Unary},
    particle::{Clock, Particle, Phase, given},
    program::{Action, Program},
    term::{Term, Terms},
    uniforms::{Changes, Uniforms},
};
