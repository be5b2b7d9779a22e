//! The one argument of generated code.

use crate::{
    Sprite,
    backend::routine::{Block, Memory, Supervisor},
    ir::LoopId,
    store::Lanes,
};

#[repr(C)]
pub struct Context<'a> {
    pub memory: Memory,
    pub blocks: *mut Block,
    pub blocks_end: *mut Block,
    pub constants: *const Lanes,
    /// Room for values that don't fit in registers.
    pub spills: *mut Lanes,
    /// Where the next record goes.
    pub records: *mut Lanes,
    /// The floating-point mode to run in, and room for the caller's.
    pub mode: u32,
    pub saved_mode: u32,
    /// With AVX2, the sprites of the dead are written here.
    pub discarded: Sprite,

    /// The memory of a question, and the lanes that it is for.
    pub exchange: *mut Lanes,
    pub exchange_size: usize,
    pub asking: u32,

    // The rest are for loops, and for any pause.
    pub fuel: i32,
    /// Where the records start, and where there are enough of them to pause for.
    pub first_record: *mut Lanes,
    pub records_due: *mut Lanes,
    /// Room for every vector register, during a pause.
    pub saved: *mut Lanes,
    pub pause: unsafe extern "sysv64" fn(&mut Context, u32) -> bool,
    pub supervisor: &'a mut dyn Supervisor,
}

/// Given to [`pause`] in place of a loop's number, when it is for the records.
pub const NO_LOOP: u32 = QUESTION - 1;
/// Given to it with a question's number.
pub const QUESTION: u32 = 1 << 31;

impl Context<'_> {
    /// Groups of memory that the records fill.
    pub fn filled(&self) -> usize {
        (self.records.addr() - self.first_record.addr()) / size_of::<Lanes>()
    }
}

/// False if the code is to give up.
///
/// # Safety
/// The context's records are within one buffer, and its exchange within another, which nothing else is using.
pub unsafe extern "sysv64" fn pause(context: &mut Context, reason: u32) -> bool {
    if reason & QUESTION != 0 {
        // SAFETY: by this function's contract.
        let exchange = unsafe { std::slice::from_raw_parts_mut(context.exchange, context.exchange_size) };
        return context.supervisor.ask((reason ^ QUESTION) as usize, context.asking as u16, exchange);
    }
    // SAFETY: by this function's contract.
    let records = unsafe { std::slice::from_raw_parts(context.first_record, context.filled()) };
    let fuel = context.supervisor.pause(records, (reason != NO_LOOP).then_some(LoopId(reason)));
    context.records = context.first_record;
    context.fuel = fuel.unwrap_or_default();
    fuel.is_some()
}
