//! Vector code: column storage, the tape that programs become, and the packing of sprites.
//!
//! The instruction set is chosen when the program starts. Results never depend on how a pool is split over threads.

#![allow(unsafe_code)]

mod eval;
mod float_mode;
mod kernel;
mod math;
mod pack;
mod pool;
mod tape;
#[cfg(test)]
mod tests;
mod workers;

pub use self::{
    eval::Clock,
    kernel::{Kernel, Outcome, Run, Scratch},
    pack::{Between, Drawn, Look, SLACK},
    pool::Pool,
    workers::Machine,
};

/// Particles in a group: the unit that all vector code works in, whatever the hardware's width.
pub const LANES: usize = 16;

/// One value for each particle of a group.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug)]
struct Lanes([f32; LANES]);

impl Lanes {
    #[inline(always)]
    const fn splat(value: f32) -> Self {
        Self([value; LANES])
    }
}

/// The positions of the set bits, from the lowest.
#[inline]
pub fn set_bits(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
