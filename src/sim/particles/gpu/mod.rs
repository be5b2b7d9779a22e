//! Particles on a GPU. They are recorded into the same queues as on the CPU, with the same programs.
//!
//! [`placement`] decides which emitters are there, unless they have [`blockers`], and [`moves`] takes their particles
//! there and back. A step [records](record) and [flushes](flush) them. Some steps later their [`reports`] come, with
//! any [`faults`]. The kernels that do the work are in `crate::gpu`.

mod blockers;
mod draw;
mod faults;
mod flush;
mod moves;
mod particles;
mod placement;
mod record;
mod reports;

pub use self::{
    blockers::Placer,
    draw::{GpuDrawing, GpuSprites},
    flush::flush_on_gpu,
    moves::bring_back,
    particles::{GpuParticles, Movable},
    placement::{Placement, check_gpu, place_emitters},
    record::record_on_gpu,
    reports::{ask_for_reports, take_gpu_reports},
};
