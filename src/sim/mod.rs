//! The simulation: instances, their emitters, and one step of all of them.
//!
//! The emitter is the unit of work. A step [records](record) what each instance needs, and then each emitter deals
//! with all its instances at once: [`spawn`], [`update`], [`deaths`]. Last, it [delivers](deliver) what was reported.

mod beam;
mod births;
mod deaths;
mod deliver;
mod departures;
mod draw;
mod drive;
mod emitter;
mod fallbacks;
mod flush;
mod inspect;
mod instance;
mod keys;
mod loaded;
mod looks;
mod migrate;
mod moment;
mod pass;
mod points;
mod programs;
mod record;
mod reports;
mod ribbon;
mod schedule;
mod selection;
mod simulation;
mod spawn;
mod spawn_buffer;
mod spline;
mod step;
mod strip;
mod track;
mod trails;
mod update;
mod variants;
mod world;
mod writes;

pub use self::{
    draw::Drawing,
    emitter::EmitterShared,
    fallbacks::warning as tier_warning,
    inspect::{Particle, ParticleKind},
    instance::{Instance, Message, Status},
    loaded::Loaded,
    simulation::Simulation,
    step::Notice,
    track::{Pose, Timing},
    world::{INSTANT, Tier, Units, World},
};
