//! Writes a group's sprites from the interpreter's exports.

use std::hint::select_unpredictable;

use bytemuck::cast;
use fearless_simd::{f32x16, prelude::*};

use super::batch::HAS_SPECIAL_CASES;
use crate::{
    Sprite,
    store::{LANES, Lanes},
};

/// Writes the sprites of the `selected` lanes from `first` on, given each word of a sprite. Gives how many it has written.
///
/// # Safety
/// There is room for those sprites, and nothing else uses that room meanwhile.
#[inline(always)]
pub unsafe fn write_sprites<S: Simd>(simd: S, fields: [Lanes; 8], selected: u16, first: *mut Sprite) -> usize {
    let sprites = transpose(simd, fields);
    if HAS_SPECIAL_CASES && selected == u16::MAX {
        // SAFETY: by this function's contract.
        unsafe { first.cast::<[Sprite; LANES]>().write(sprites) };
        return LANES;
    }
    // A branch on each lane would often be mispredicted.
    let (mut discarded, mut count) = (Sprite::default(), 0);
    for (lane, &sprite) in sprites.iter().enumerate() {
        let is_selected = selected >> lane & 1 != 0;
        let to = select_unpredictable(is_selected, first.wrapping_add(count), &raw mut discarded);
        // SAFETY: by this function's contract.
        unsafe { to.write(sprite) };
        count += usize::from(is_selected);
    }
    count
}

/// Turns a register for each word of a sprite into a sprite for each lane.
#[inline(always)]
fn transpose<S: Simd>(simd: S, fields: [Lanes; 8]) -> [Sprite; LANES] {
    let mut rows = [f32x16::splat(simd, 0.0); 8];
    for at in 0..8 {
        rows[at] = f32x16::load_array(simd, cast(fields[at]));
    }
    for _ in 0..3 {
        let before = rows;
        for at in 0..4 {
            rows[2 * at] = before[at].zip_low(before[at + 4]);
            rows[2 * at + 1] = before[at].zip_high(before[at + 4]);
        }
    }
    let mut words = [[0.0; LANES]; 8];
    for at in 0..8 {
        words[at] = rows[at].to_array();
    }
    cast(words)
}
