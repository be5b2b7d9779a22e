//! One step of all instances. [`Simulation::step`] lists its phases.
//!
//! New instances [`prewarm`]. Each instance is [recorded](record), after its [`preview`]'s `drive` if it has one. Each
//! effect's queues then run, and last the step [delivers](deliver) signals and errors and starts [`children`].

mod children;
mod deliver;
mod preview;
mod prewarm;
mod record;
mod simulation;

pub use self::{
    deliver::{News, Notice},
    simulation::Simulation,
};
