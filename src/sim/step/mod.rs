//! A host's [`update`] is some steps of all instances. [`Simulation::step`] lists the phases of a step.
//!
//! New instances [`prewarm`], and each [`preview`]'s `drive` runs. The [`effects`] then step, each on any thread: an
//! effect's instances are [recorded](record), and its queues run. Last, the step [delivers](deliver) signals and errors
//! and starts [`children`]. At the limit on particles, it then has some to [`evict`].

mod children;
mod deliver;
mod effects;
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
