//! Asks for the memory that a loop will need some turns later. A core has only about ten lines on their way at once,
//! and stalls on a request for more, so the requests are spread evenly among the arithmetic.

use super::*;
use crate::Sprite;

/// How far ahead of the sprites being written memory is asked for.
const SPRITES_AHEAD: usize = 2048;

/// A cache line that each turn of a loop asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Column(Column),
    /// Bytes beyond the next sprite.
    Sprites(usize),
}

impl Emitter<'_> {
    /// Whether a column is written past the cache, and so is not to be brought into it.
    pub(super) fn is_streamed(&self, column: Column) -> bool {
        let loads = |other: &body::Instruction| matches!(other.kind, Kind::Load(read) if read == column);
        self.body.streams && !self.body.instructions.iter().any(loads)
    }

    /// What a loop asks for, if it moves on by `stride` bytes of a column.
    pub(super) fn fetches(&self, within: &[Value], stride: usize) -> Vec<Fetch> {
        let mut fetches = Vec::new();
        for &value in within {
            let wanted = match self.body.instructions[value].kind {
                Kind::Load(column) | Kind::Store(column) if !self.is_streamed(column) => vec![Fetch::Column(column)],
                Kind::Sprites(0) => {
                    let bytes = stride / size_of::<f32>() * size_of::<Sprite>();
                    (SPRITES_AHEAD..SPRITES_AHEAD + bytes).step_by(GROUP).map(Fetch::Sprites).collect()
                }
                _ => continue,
            };
            if !fetches.contains(&wanted[0]) {
                fetches.extend(wanted);
            }
        }
        fetches
    }

    /// It uses `RAX`.
    pub(super) fn fetch(&mut self, fetch: Fetch) {
        match fetch {
            Fetch::Column(column) => {
                emit!(self, Mov_r32_rm32, EAX, column_offset(SLOTS_AHEAD, column));
                emit!(self, Prefetcht0_m8, indexed(AHEAD, RAX, 8, 0));
            }
            Fetch::Sprites(beyond) => {
                emit!(self, Mov_r64_rm64, RAX, field!(sprites));
                emit!(self, Prefetcht0_m8, at(RAX, beyond));
            }
        }
    }
}
