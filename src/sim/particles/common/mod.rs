//! What every kind of particles is built from: the borrows of a [`step`], running a [`pass`] on the CPU and acting on
//! its [`reports`], counting what an emitter's keys ask for in [`emission`], and the [`spawn_buffer`].
//!
//! The enum of kinds is built on this folder, so here it is only the parameter `P`.

mod columns;
mod emission;
mod pass;
mod queries;
mod reports;
mod spawn_buffer;
mod step;
mod writes;

pub use self::{
    columns::{age_of, is_departing, pair, set_pair, shift_positions},
    emission::{Births, Emitting, Plan, changed_forces},
    pass::PassTarget,
    spawn_buffer::{ALL, Newborn, Overrides, Parent, SpawnBuffer, new_store, usual_words},
    step::{EffectStep, EmitterRun, EmitterStep, Recording, Workspace},
};
