//! The group of particles that all vector code works on.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u32x16};

/// Particles in a group, whatever the hardware's width.
pub const LANES: usize = 16;

/// One word for each particle of a group.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Lanes(pub [u32; LANES]);

impl Lanes {
    #[inline(always)]
    pub const fn splat(word: u32) -> Self {
        Self([word; LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn floats(&self) -> &[f32; LANES] {
        bytemuck::cast_ref(&self.0)
    }
}

/// A value for each lane. Unlike `array::from_fn`, it is always inlined, and so vectorises.
#[inline(always)]
pub fn lanes<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; LANES] {
    let mut values = [T::default(); LANES];
    for (lane, out) in values.iter_mut().enumerate() {
        *out = value(lane);
    }
    values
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

/// The mask of the lanes in which something holds. A loop that shifts each bit into place doesn't vectorise.
#[inline(always)]
pub fn mask_where(holds: impl Fn(usize) -> bool) -> u16 {
    /// It gathers the low bits of a word's bytes in its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut bytes = [0u8; LANES];
    for (lane, byte) in bytes.iter_mut().enumerate() {
        *byte = holds(lane).into();
    }
    let halves: [[u8; 8]; 2] = bytemuck::cast(std::hint::black_box(bytes));
    let [low, high] = [halves[0], halves[1]].map(|half| (u64::from_le_bytes(half).wrapping_mul(GATHER) >> 56) as u16);
    low | high << 8
}
