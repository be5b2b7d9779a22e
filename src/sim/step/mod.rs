//! A host's [`update`] is some steps of all instances. [`Simulation::step`] lists the phases of a step.
//!
//! New instances [`prewarm`]. Each instance is [recorded](record), after its [`preview`]'s `drive` if it has one. Each
//! effect's queues then run, and last the step [delivers](deliver) signals and errors and starts [`children`]. At the
//! limit on particles, it then has some to [`evict`].

mod children;
mod deliver;
mod evict;
mod preview;
mod prewarm;
mod record;
mod simulation;
mod update;

pub use self::{
    deliver::{News, Notice},
    simulation::Simulation,
    update::Pace,
};
