//! An emitter's particles, and all that a step does to them.
//!
//! There are three kinds, each with a folder: [`cpu`], [`beam`] and [`gpu`]. What they share is in [`common`]. The rest
//! of the simulation sees only [`Particles`], the enum in [`kinds`], which has one `match` for each operation.

mod beam;
mod common;
mod cpu;
mod gpu;
mod kinds;

pub use self::{
    common::{EmitterRun, EmitterStep, Recording, Workspace, age_of, is_departing},
    cpu::{Migration, TrailPath, TrailPoint, Trails, USUAL_POINTS, count_since, prefetch_paths},
    gpu::{
        GpuDrawing, GpuFill, GpuSprites, Placement, TierState, bring_back, device, forget_span, leave_gpu,
        placement_of, placement_warnings,
    },
    kinds::{Drawn, ParticleKind, Particles, SavedParticles, Step, emits_until, flush, plan_off_cpu},
};
