//! The group of particles that all vector code works on.

use bytemuck::{Pod, Zeroable};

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
    pub fn floats(&self) -> &[f32; LANES] {
        bytemuck::cast_ref(&self.0)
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
