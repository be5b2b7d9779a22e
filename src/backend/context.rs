//! The one argument of generated code, whichever back end made that code.

use super::{
    routine::{Block, Buffers, FUEL, Memory, RECORDS_PER_PAUSE, Supervisor},
    tape::Tape,
};
use crate::{Sprite, ir::LoopId, prefetch::prefetch_all, store::Lanes};

/// A longer loop would be far from fitting the processor's cache of instructions, and gains little on the interpreter.
pub const LONGEST_TAPE: usize = 8192;

/// Given to [`Context::pause`] in place of a loop's number, when the pause is for the records.
pub const NO_LOOP: u32 = QUESTION - 1;
/// Given to [`Context::pause`] with a question's number.
pub const QUESTION: u32 = 1 << 31;

/// `Own` is what only one back end's code needs.
#[repr(C)]
pub struct Context<'a, Own> {
    pub memory: Memory,
    pub blocks: *mut Block,
    pub blocks_end: *mut Block,
    pub constants: *const Lanes,
    /// Room for values that the code keeps in memory.
    pub scratch: *mut Lanes,
    /// Where the next record goes.
    pub records: *mut Lanes,
    /// The sprites of the dead may be written here.
    pub discarded: Sprite,

    /// The memory of a question, and the lanes that the question is for.
    pub exchange: *mut Lanes,
    pub exchange_size: usize,
    pub asking: u32,

    // The rest are for loops, and for any pause.
    pub fuel: i32,
    /// Where the records start, and where there are enough of them to pause for.
    pub first_record: *mut Lanes,
    pub records_due: *mut Lanes,
    pub own: Own,
    pub supervisor: &'a mut dyn Supervisor,
}

impl<Own> Context<'_, Own> {
    /// Groups of memory that the records fill.
    pub fn filled(&self) -> usize {
        (self.records.addr() - self.first_record.addr()) / size_of::<Lanes>()
    }

    /// Turns to the supervisor. False if the code is to give up.
    ///
    /// # Safety
    /// The context's records are within one buffer, and its exchange within another, which nothing else is using.
    pub unsafe fn pause(&mut self, reason: u32) -> bool {
        if reason & QUESTION != 0 {
            // SAFETY: by this function's contract.
            let exchange = unsafe { std::slice::from_raw_parts_mut(self.exchange, self.exchange_size) };
            return self.supervisor.ask((reason ^ QUESTION) as usize, self.asking as u16, exchange);
        }
        // SAFETY: by this function's contract.
        let records = unsafe { std::slice::from_raw_parts(self.first_record, self.filled()) };
        let fuel = self.supervisor.pause(records, (reason != NO_LOOP).then_some(LoopId(reason)));
        self.records = self.first_record;
        self.fuel = fuel.unwrap_or_default();
        fuel.is_some()
    }
}

/// The data that a piece of generated code reads, and the sizes of the buffers that the code writes.
pub struct CodeData {
    constants: Vec<Lanes>,
    scratch_size: usize,
    record_size: usize,
    exchange_size: usize,
}

impl CodeData {
    /// `scratch_size` is in groups.
    pub fn new(tape: &Tape, constants: Vec<Lanes>, scratch_size: usize) -> Self {
        Self { constants, scratch_size, record_size: tape.record_size(), exchange_size: tape.exchange_size() }
    }

    /// The context for one call, which must be made while the other arguments are still borrowed.
    #[inline]
    pub fn context<'a, Own: Default>(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &'a mut dyn Supervisor,
    ) -> Context<'a, Own> {
        assert!(!blocks.is_empty());
        prefetch_all(&self.constants);
        let Buffers { scratch, records, exchange, .. } = buffers;
        exchange.resize(self.exchange_size, Lanes::default());
        scratch.resize(scratch.len().max(self.scratch_size), Lanes::default());
        let (blocks, records) = (blocks.as_mut_ptr_range(), records.as_mut_ptr());
        Context {
            memory: *memory,
            blocks: blocks.start,
            blocks_end: blocks.end,
            constants: self.constants.as_ptr(),
            scratch: scratch.as_mut_ptr(),
            records,
            discarded: Sprite::default(),
            exchange: exchange.as_mut_ptr(),
            exchange_size: self.exchange_size,
            asking: 0,
            fuel: FUEL,
            first_record: records,
            records_due: records.wrapping_add(RECORDS_PER_PAUSE * self.record_size),
            own: Own::default(),
            supervisor,
        }
    }
}
