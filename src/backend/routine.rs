//! What a back end is, and what it is handed.

use super::tape::Tape;
use crate::{Sprite, ir::LoopId, store::Lanes};

/// A way to run tapes.
pub trait Backend: Send + Sync + std::fmt::Debug {
    /// `None` if this tape is beyond it, in which case the next back end is asked.
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>>;

    /// A routine with the same results that is faster on long blocks, and takes longer to make. `None` if there is no such routine.
    fn compile_unrolled(&self, _tape: &Tape) -> Option<Box<dyn Routine>> {
        None
    }
}

/// A tape that is ready to run.
pub trait Routine: Send + Sync {
    /// Runs on each group of each block, in order. Gives how many groups of `records` it filled.
    ///
    /// For a tape that [ends](super::tape::Mask::Ends) lives, it moves their bits from `selected` to `ended`, and
    /// counts them in a block of their segment. For one that makes records, it adds a [`Header`] and the exports for each group
    /// with a particle to record, and perhaps for others. For one that makes sprites, it writes those of the selected, and no others.
    ///
    /// A loop can take any time and make any number of records, so it [pauses](Supervisor) now and then.
    ///
    /// # Safety
    /// - No block is empty, and all its groups are within the masks and each of the tape's columns.
    /// - If the tape writes, nothing else uses those groups meanwhile, and otherwise nothing writes them.
    /// - The rows are as long as the tape's plan says, each block's row is one of them, and there is a table for the
    ///   lookups and for each array.
    /// - There is room for a record of every group, and if the tape has loops, for [`RECORDS_PER_PAUSE`] + 1 more.
    /// - A block has room for the sprites of its selected particles, which nothing else uses meanwhile.
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize;
}

/// A loop that adds a record pauses if there are then this many.
pub const RECORDS_PER_PAUSE: usize = 64;
/// The instructions that loops may run in a call before the first pause.
pub const FUEL: i32 = 1 << 20;

/// Memory that one thread's routines reuse.
#[derive(Default)]
pub struct Buffers {
    pub scratch: Vec<Lanes>,
    pub records: Vec<Lanes>,
    pub exchange: Vec<Lanes>,
}

/// What a routine turns to in the middle of a loop, or with a question.
pub trait Supervisor {
    /// Takes the records so far. `out_of_fuel` is the loop that was about to repeat, if that is the reason. Gives the
    /// instructions that loops may run before the next pause, or `None` if the routine is to give up.
    fn pause(&mut self, records: &[Lanes], out_of_fuel: Option<LoopId>) -> Option<i32>;

    /// Answers one of the tape's questions for some lanes, in its [exchange](Tape::exchange_size). False if the routine
    /// is to give up.
    fn ask(&mut self, question: usize, lanes: u16, exchange: &mut [Lanes]) -> bool;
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
    /// The number of an action in a loop, or [`Header::WHOLE`] for the tape's exports.
    pub const ACTION: usize = 3;
    pub const WHOLE: u32 = u32::MAX;
}

/// Words that a tape looks up. There is at least one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Table {
    pub words: *const u32,
    pub last: u32,
}

// SAFETY: each is set by a launch that has borrowed its words, and is not used after that launch.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    pub fn new(words: &[u32]) -> Self {
        let words = if words.is_empty() { &[0] } else { words };
        Self { words: words.as_ptr(), last: (words.len() - 1).min(i32::MAX as usize) as u32 }
    }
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
    pub tables: *const Table,
    pub sprites: *mut Sprite,
}

// SAFETY: it stands for borrows that outlast the launch, and each thread keeps to the groups and sprites of its blocks.
unsafe impl Sync for Memory {}
