//! Beams: splines from one end to another.
//!
//! A beam has some *strands*. Each strand runs through [`nodes`], which are particles that never die of age, and whose
//! places are offsets from the line between the ends. In each step, the [`points`] that are drawn are made anew along
//! a [`spline`] through the nodes.

mod nodes;
mod particles;
mod points;
mod spline;

pub use self::{
    nodes::{add_nodes, plan_beam},
    particles::{BeamParticles, SavedBeam},
};
