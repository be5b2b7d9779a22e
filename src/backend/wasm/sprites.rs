//! Packs sprites at the end of a slice, straight from its registers.

use std::mem::offset_of;

use super::assembler::*;
use crate::Sprite;

impl Assembler<'_> {
    /// Writes the sprites of one part's selected lanes. The sprite of any other lane is discarded, with no branch.
    pub(super) fn write_sprites(&mut self) {
        // Each temporary gets two fields of two lanes: for each half of a sprite, lanes 0 and 1, and then lanes 2 and 3.
        let pair = |half: usize, lanes: usize, fields: usize| TEMPORARY + (half * 4 + lanes * 2 + fields) as u32;
        for (number, fields) in self.program.exports.chunks(2).enumerate() {
            for (lanes, picks) in [[0, 4, 1, 5], [2, 6, 3, 7]].into_iter().enumerate() {
                self.get(fields[0]);
                self.get(fields[1]).i8x16_shuffle(words(picks)).local_set(pair(number / 2, lanes, number % 2));
            }
        }
        for lane in 0..VECTOR_LANES {
            let bit = (self.part * VECTOR_LANES + lane) as i32;
            let mut code = self.code();
            code.local_get(SPRITE).local_get(CONTEXT).i32_const(offset_of!(Context, discarded) as i32).i32_add();
            code.local_get(SELECTED).local_get(LANE).i32_shr_u().i32_const(bit).i32_shr_u().i32_const(1).i32_and();
            code.local_tee(WORD).select().local_set(ADDRESS);
            for half in 0..2 {
                code.local_get(ADDRESS).local_get(pair(half, lane / 2, 0)).local_get(pair(half, lane / 2, 1));
                code.i8x16_shuffle(words([[0, 1, 4, 5], [2, 3, 6, 7]][lane % 2])).v128_store(at(half * VECTOR_BYTES));
            }
            code.local_get(SPRITE).local_get(WORD).i32_const(size_of::<Sprite>() as i32).i32_mul().i32_add();
            code.local_set(SPRITE);
        }
    }
}
