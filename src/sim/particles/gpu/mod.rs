//! Particles on a GPU. They are recorded into the same queues as on the CPU, with the same programs.
//!
//! [`placement`] decides which emitters are there, unless they have [`blockers`], and [`moves`] takes their particles
//! there and back. A step [records](record) and [flushes](flush) them. Some steps later their [`reports`] come, with
//! any [`faults`] and the time that counts for their [`time_limit`].
//! [`device`] has what a step does for all effects at once, and [`draw`] packs the sprites. The kernels
//! that do the work are in `crate::gpu`.
//!
//! The rest of the simulation sees only what is exported here. It holds the tier's state, but can't look inside.

mod blockers;
pub mod device;
mod draw;
mod faults;
mod flush;
mod moves;
mod particles;
mod placement;
mod record;
mod reports;
mod time_limit;

pub use self::{
    draw::{GpuDrawing, GpuFill, GpuSprites},
    flush::flush_on_gpu,
    moves::{bring_back, forget_span, leave_gpu},
    particles::{GpuParticles, Movable},
    placement::{Placement, placement_of, placement_warnings},
    record::record_on_gpu,
};
pub use crate::gpu::Residency as TierState;
