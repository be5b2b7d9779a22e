//! Turns a tape into one x86-64 loop, so that values stay in registers and memory streams while it computes.
//!
//! The results are the interpreter's, bit for bit, so anything that stands in the way simply leaves the tape to it.
//! A script decides only which of a fixed set of instructions are used, and in what order: its numbers stay in
//! memory that is not executable, and the one address that depends on them, a table's index, is clamped.

mod body;
mod calls;
mod emit;
mod order;
mod press;
mod registers;
mod sprites;
#[cfg(test)]
mod tests;
mod translate;

use std::{
    mem::MaybeUninit,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use fearless_simd::Level;
use memmap2::{Mmap, MmapMut};

pub use self::press::Press;
use super::{
    Lanes, Machine,
    pass::{Ending, Job, Losses, Pass},
    pool::{Raw, Slot, bit},
    stream::{STREAMED, Stream},
    tape::{REGISTER, Tape},
};
use crate::{Sprite, ir::Phase};

/// A longer loop would not fit the processor's cache of instructions, and gains nothing on the interpreter.
const LONGEST_TAPE: usize = 1024;
/// Layouts of a pool that one tape gets code for.
const MOST_VARIANTS: usize = 12;
/// Bytes of code in the whole process. Each piece is a mapping, and a system allows only so many.
const MOST_MAPPED: usize = 32 << 20;
const PHASES: usize = Phase::Placement as usize + 1;
const PAGE: usize = 4096;
/// How many groups ahead memory is asked for.
const AHEAD: isize = 12;

static MAPPED: AtomicUsize = AtomicUsize::new(0);

/// The instruction set that code is written in.
#[derive(Clone, Copy, PartialEq)]
enum Set {
    Avx2,
    Avx512,
}

impl Set {
    /// The size of a register.
    fn bytes(self) -> usize {
        if self == Self::Avx512 { 64 } else { 32 }
    }

    fn registers(self) -> usize {
        if self == Self::Avx512 { 32 } else { 16 }
    }
}

/// Whether the processor has the parts of AVX-512 that machine code needs.
pub fn can_be_wide() -> bool {
    is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512bw")
}

/// The one argument of generated code.
#[repr(C, align(64))]
struct Context {
    /// Room for the operands of a call.
    operands: MaybeUninit<[Lanes; 3]>,
    step: f64,
    slots: *const Slot,
    /// The block's first group, in the first stored column.
    first: *mut Lanes,
    /// The exports, then room for values that don't fit in registers.
    memory: *mut Lanes,
    splats: *const Lanes,
    tables: *const f32,
    given: *const f32,
    live: *mut u16,
    dying: *mut u16,
    /// The loop's range and stride, in bytes of a column from the block's start.
    from: isize,
    until: isize,
    stride: isize,
    /// The memory to ask for meanwhile, as `slots` and `first` describe the memory in use.
    slots_ahead: *const Slot,
    first_ahead: *const Lanes,
    /// Where the next sprite goes.
    sprites: *mut Sprite,
    stream: *mut Stream,
    intensity: f32,
    now: u32,
    /// By phase.
    keys: [u64; PHASES],
    losses: Losses,
    trapped: u32,
}

impl Context {
    // SAFETY: it holds only numbers and raw pointers.
    const BLANK: Self = Self { operands: MaybeUninit::uninit(), ..unsafe { std::mem::zeroed() } };
}

/// A function in some code.
#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    /// Bytes of a column that it does each time round.
    stride: usize,
}

type Function = unsafe extern "sysv64" fn(&mut Context);

/// A tape's code for each layout of a pool that it has met: which of its columns are stored.
pub struct Variants {
    /// The bits of the tape's columns. `None` if it can have no code.
    columns: Option<u64>,
    known: [OnceLock<(Purpose, Option<Native>)>; MOST_VARIANTS],
}

#[derive(Clone, Copy, PartialEq)]
struct Purpose {
    layout: u64,
    set: Set,
    /// Whether the processor has [`body::SHIFT_IN`], which the first ones with AVX-512 lack.
    shifts_in: bool,
    ending: Ending,
    streams: bool,
}

pub struct Native {
    code: Mmap,
    /// The tape, and as much of it as finds whether it would trap.
    main: Entry,
    check: Option<Entry>,
    /// The groups of memory that it needs.
    pub memory: usize,
    /// Whether it writes past the cache: its sprites, and the columns that it does not read.
    pub streams: bool,
}

impl Variants {
    pub fn new(tape: &Tape) -> Self {
        let fits = tape.instructions.len() <= LONGEST_TAPE && tape.columns.iter().all(|&column| bit(column) != 0);
        let columns = fits.then(|| tape.columns.iter().fold(0, |bits, &column| bits | bit(column)));
        Self { columns, known: Default::default() }
    }

    /// The code for a pool, which is made the first time that its layout is seen.
    #[inline(always)]
    pub fn find(&self, tape: &Tape, pool: Raw, machine: &Machine, ending: Ending) -> Option<&Native> {
        let (set, shifts_in) = match machine.level {
            _ if !machine.native => return None,
            Level::Avx512(_) => (Set::Avx512, true),
            Level::Avx2(_) => (if machine.wide { Set::Avx512 } else { Set::Avx2 }, false),
            _ => return None,
        };
        let (columns, layout) = self.columns.map(|columns| (columns, columns & pool.layout))?;
        assert!(pool.slots.len() >= (u64::BITS - columns.leading_zeros()) as usize);
        let purpose = Purpose { layout, set, shifts_in, ending, streams: pool.places >= STREAMED };
        let mut known = self
            .known
            .iter()
            .map(|known| known.get_or_init(|| (purpose, machine.set_up(|| Native::new(tape, purpose)))));
        known.find(|known| known.0 == purpose)?.1.as_ref()
    }
}

impl Native {
    #[cold]
    fn new(tape: &Tape, purpose: Purpose) -> Option<Self> {
        if MAPPED.load(Ordering::Relaxed) >= MOST_MAPPED {
            return None;
        }
        let (mut bytes, mut memory) = (Vec::new(), tape.exports * REGISTER);
        let mut assemble = |body| emit::function(body, purpose.set, &mut memory, &mut bytes);
        let main = assemble(translate::main(tape, purpose));
        let check = translate::check(tape, purpose).map(assemble);

        let size = bytes.len().next_multiple_of(PAGE);
        let mut code = MmapMut::map_anon(size).ok()?;
        code[..bytes.len()].copy_from_slice(&bytes);
        let code = code.make_exec().ok()?;
        MAPPED.fetch_add(size, Ordering::Relaxed);
        Some(Self { code, main, check, memory, streams: purpose.streams })
    }

    /// # Safety
    /// One of its entries starts there.
    #[inline(always)]
    unsafe fn function(&self, start: usize) -> Function {
        // SAFETY: by this function's contract.
        unsafe { std::mem::transmute::<*const u8, Function>(self.code.as_ptr().add(start)) }
    }

    /// Runs one block. `None` if it trapped, in which case nothing has changed.
    ///
    /// # Safety
    /// This is `pass.native`, `memory` is as long as it needs, and `job` is as its type requires.
    #[inline(always)]
    pub unsafe fn run(&self, pass: &Pass, job: Job, memory: *mut Lanes) -> Option<Losses> {
        let first = pass.pool.first.cast::<Lanes>().wrapping_add(job.first_group);
        let mut context = Context {
            step: pass.clock.step,
            slots: pass.pool.slots.as_ptr(),
            first,
            memory,
            splats: pass.splats.as_ptr(),
            tables: pass.tables.as_ptr(),
            given: pass.given.as_ptr(),
            live: job.live,
            dying: job.dying,
            slots_ahead: pass.pool.slots.as_ptr(),
            first_ahead: first.wrapping_offset(if job.backwards { -AHEAD } else { AHEAD }),
            sprites: job.sprites,
            stream: job.stream,
            intensity: job.intensity,
            now: pass.clock.now,
            ..Context::BLANK
        };
        for &phase in &pass.tape.phases {
            context.keys[phase as usize] = phase.key(pass.key);
        }
        let call = |Entry { start, stride }, context: &mut Context| {
            let (stride, end) = (stride as isize, (job.groups * size_of::<Lanes>()) as isize);
            (context.from, context.until, context.stride) =
                if job.backwards { (end - stride, -stride, -stride) } else { (0, end, stride) };
            // SAFETY: a function of this type starts there, in an instruction set that the level is proof of. It
            // touches what the interpreter would, which this function's contract makes valid.
            unsafe { self.function(start)(context) }
        };
        if let Some(check) = self.check {
            call(check, &mut context);
            if context.trapped != 0 {
                return None;
            }
        }
        call(self.main, &mut context);
        Some(context.losses)
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        MAPPED.fetch_sub(self.code.len(), Ordering::Relaxed);
    }
}
