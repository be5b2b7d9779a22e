//! The simulation: instances, their emitters, and one step of all of them.
//!
//! The emitter is the unit of work. A step [records](record) what each instance needs, and then each emitter deals
//! with all its instances at once: [`spawn`], [`update`], [`collision`], [`deaths`]. Last, it [delivers](deliver) what
//! was reported. An emitter that is [on a GPU](on_gpu) is recorded into the same queues, which then run there.

mod beam;
mod birth_side;
mod births;
mod collision;
mod contacts;
mod deaths;
mod deliver;
mod departures;
mod draw;
mod draw_order;
mod drive;
mod emitter;
mod fallbacks;
mod family;
mod flush;
mod host_texture;
mod inspect;
mod instance;
mod keys;
mod loaded;
mod looks;
mod migrate;
mod moment;
mod neighborhood;
mod on_gpu;
#[cfg(feature = "cli")]
mod outlines;
mod pass;
mod pixels;
mod points;
mod prewarm;
mod priorities;
mod programs;
mod queries;
mod record;
mod record_beam;
mod reports;
mod resident;
mod ribbon;
mod scene;
pub mod schedule;
mod selection;
mod shaded;
mod shift;
mod simulation;
mod spawn;
mod spawn_buffer;
mod spline;
mod sprite_order;
mod step;
mod strip;
mod timeline;
mod track;
mod trails;
mod update;
mod variants;
mod world;
mod writes;

pub use self::{
    draw::{Drawing, Framing},
    draw_order::DrawOrder,
    emitter::EmitterShared,
    fallbacks::warning as tier_warning,
    family::{carry_attached, family_of, for_family, prefix_of},
    inspect::{Particle, ParticleKind},
    instance::{Instance, Message, RestingExtent, Status},
    loaded::Loaded,
    on_gpu::Placement,
    simulation::Simulation,
    step::{News, Notice},
    track::{Pose, Timing},
    world::{INSTANT, Setup, Tier, Units, World},
};
