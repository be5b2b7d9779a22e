//! Vector code: column storage, the tape that programs become, the two ways to run one, and the packing of sprites.
//!
//! The instruction set is chosen when the program starts. Results never depend on how a pool is split over threads,
//! nor on whether a tape is interpreted or made into machine code.

#![allow(unsafe_code)]
// Some of what a pass carries is only for machine code.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_mut))]

/// Runs `$body` with `$simd` bound to the token of an instruction set, compiled for that set. Unlike
/// `fearless_simd::dispatch!` it leaves out the sets between the baseline and AVX2: the evaluator is large, and each
/// copy of it costs a good part of the build.
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {{
        use fearless_simd::{Level, Simd};
        match $level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Level::Neon($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = fearless_simd::Fallback::new();
                $body
            }
        }
    }};
}

mod coasting;
mod crew;
mod direct;
mod eval;
mod float_mode;
mod kernel;
mod math;
#[cfg(target_arch = "x86_64")]
mod native;
#[cfg(not(target_arch = "x86_64"))]
#[path = "native/absent.rs"]
mod native;
mod needs;
mod pack;
mod pass;
mod pool;
mod stream;
mod tape;
#[cfg(test)]
mod tests;
mod workers;

pub use self::{
    coasting::{LONGEST_COAST, ORDINARY, TAME},
    float_mode::FlushDenormals,
    kernel::{Kernel, Outcome, Run, Scratch},
    native::Press,
    pack::{Drawn, Painter, SLACK},
    pass::Clock,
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

/// Asks for the cache line at `place`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(place.cast())
    };
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}

/// Asks for every cache line of a value.
#[inline(always)]
pub fn prefetch_all<T>(value: &T) {
    (0..size_of::<T>().div_ceil(64)).for_each(|line| prefetch(std::ptr::from_ref(value).wrapping_byte_add(64 * line)));
}

/// The positions of the set bits, from the lowest.
#[inline]
pub fn set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
