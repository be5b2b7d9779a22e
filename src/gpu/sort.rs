//! Sorts entries on a device, which alone knows how many there are.

use super::{
    context::{Bound, Gpu},
    device::Buffer,
    shared::{ENTRY_WORDS, Launch},
};

/// The words of a buffer for `room` entries: their count, and two lists to merge between.
pub fn words_for(room: usize) -> usize {
    1 + 2 * room * ENTRY_WORDS as usize
}

impl Gpu {
    pub(super) fn forget_entries(&mut self, entries: &Buffer) {
        self.clear(entries, 0..1);
    }

    /// A merge sort, with a dispatch for each round.
    pub(super) fn sort(&mut self, entries: &Buffer, room: usize) -> Option<()> {
        let bound = Bound { entries: Some(entries.clone()), ..Bound::default() };
        (0..room.next_power_of_two().ilog2()).try_for_each(|round| {
            self.run_over("merge", room, Launch { entry_room: room as u32, round, ..Launch::default() }, &bound)
        })
    }
}
