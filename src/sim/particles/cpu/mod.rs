//! Ordinary particles on the CPU.
//!
//! Recording an instance counts its [`births`]. Then all the emitter's instances go through the phases together:
//! [`spawn`], [`update`] (with [`neighbors`]), [`collision`] (with [`contacts`]), [`deaths`] and [`trails`].
//!
//! A file in `gpu/wgsl/` with the same name as a file here is its port to the GPU, so a change to one is made to both.

mod birth_side;
mod births;
mod collision;
mod contacts;
mod deaths;
mod neighbors;
mod particles;
mod reload;
mod simplify;
mod spawn;
mod trail_path;
mod trails;
mod update;

pub use self::{
    collision::groups_of,
    particles::{CpuParticles, SavedCpuParticles},
    reload::{Migration, take_over},
    trail_path::{TrailPath, TrailPoint, USUAL_POINTS, count_since, prefetch_paths},
    trails::Trails,
};
