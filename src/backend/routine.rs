//! What a back end is, and what it is handed.

use super::tape::Tape;
use crate::{Sprite, store::Lanes};

/// A way to run tapes.
pub trait Backend: Send + Sync {
    /// `None` if this tape is beyond it, in which case the next back end is asked.
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>>;
}

/// A tape that is ready to run.
pub trait Routine: Send + Sync {
    /// Runs on each group of each block, in order. Gives how many groups of `records` it filled.
    ///
    /// For a tape that [ends](super::tape::Mask::Ends) lives, it moves their bits from `selected` to `ended`, and
    /// counts them in their block. For one that makes records, it adds a [`Header`] and the exports for each group
    /// with a particle to record. For one that makes sprites, it writes those of the selected, and no others.
    ///
    /// # Safety
    /// - No block is empty, and all its groups are within the masks and each of the tape's columns.
    /// - If the tape writes, nothing else uses those groups meanwhile, and otherwise nothing writes them.
    /// - The rows and tables are as long as the tape's plan says, and each block's row is one of them.
    /// - `records` has room for a record of every group.
    /// - A block has room for the sprites of its selected particles, which nothing else uses meanwhile.
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        records: &mut [Lanes],
        scratch: &mut Vec<Lanes>,
    ) -> usize;
}

/// Some groups of one segment.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub start: u32,
    pub end: u32,
    /// The segment's place in its queue, which is also the number of its row.
    pub segment: u32,
    /// Where its first sprite goes.
    pub sprite: u32,
    pub ended: u32,
}

/// Where the words that start a record are in its first group.
pub struct Header;

impl Header {
    pub const SEGMENT: usize = 0;
    pub const GROUP: usize = 1;
    pub const MASK: usize = 2;
}

/// What all of a launch's threads share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Memory {
    /// The start of each of the tape's columns.
    pub columns: *const *mut Lanes,
    /// The masks of those to run on, and of those whose lives end.
    pub selected: *mut u16,
    pub ended: *mut u16,
    pub rows: *const u32,
    pub row_width: u32,
    pub last_row: u32,
    pub tables: *const u32,
    pub sprites: *mut Sprite,
}

// SAFETY: it stands for borrows that outlast the launch, and each thread keeps to the groups and sprites of its blocks.
unsafe impl Sync for Memory {}
