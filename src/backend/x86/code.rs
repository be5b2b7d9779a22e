//! Makes a tape's machine code, keeps it in executable memory, and calls it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use memmap2::{Mmap, MmapMut};

use super::{codes::Set, context::Context, emit, translate::translate};
use crate::{
    backend::{
        context::{CodeData, LONGEST_TAPE},
        routine::{Backend, Block, Buffers, Memory, Routine, Supervisor},
        tape::{Instruction, Mode, Op, Tape},
    },
    interner::{Encoding, Interned, Interner},
    prefetch::prefetch_all,
    store::Lanes,
};

/// Bytes of code in the whole process. Each piece is a mapping, and a system allows only so many.
const MOST_MAPPED: usize = 32 << 20;
const PAGE: usize = 4096;
/// A longer tape has enough independent chains of its own, and two copies of it would run out of registers.
const LONGEST_UNROLLED: usize = 300;
/// A loop is a short chain however long the rest of its tape is, and two groups share its counting and fetching.
const LONGEST_UNROLLED_WITH_LOOPS: usize = 1000;

/// The instruction set, whether the code is unrolled, and the tape's shape.
type CodeKey = (Set, bool, Encoding);

static MAPPED: AtomicUsize = AtomicUsize::new(0);
static CODE: Interner<CodeKey, Code> = Interner::new();

/// There is one only for an instruction set that the processor has.
#[derive(Debug)]
pub struct X86(Set);

impl X86 {
    /// One for each such set, the best last.
    pub fn supported() -> Vec<Self> {
        let avx2 =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("popcnt");
        let avx512 = avx2
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw");
        [avx2.then_some(Self(Set::Avx2)), avx512.then_some(Self(Set::Avx512))].into_iter().flatten().collect()
    }

    pub fn is_wide(&self) -> bool {
        self.0 == Set::Avx512
    }

    fn routine(&self, tape: &Tape, is_unrolled: bool) -> Option<Box<dyn Routine>> {
        let make = || Code::new(tape, self.0, is_unrolled).ok_or(());
        let code = CODE.get_or_make((self.0, is_unrolled, tape.shape()), make).ok()?;
        // Each constant takes only a register's room, so that a cold kernel has fewer cache lines to fetch.
        let (size, all) = (self.0.bytes(), tape.constants.iter().chain(&code.constants));
        let mut constants = vec![Lanes::default(); (all.clone().count() * size).div_ceil(size_of::<Lanes>())];
        let places = bytemuck::cast_slice_mut::<_, u8>(&mut constants).chunks_mut(size);
        places.zip(all).for_each(|(place, constant)| place.copy_from_slice(&bytemuck::bytes_of(constant)[..size]));
        let data = CodeData::new(tape, constants, code.spills + Set::Avx512.registers());
        Some(Box::new(MachineCode {
            bytes: &raw const code.mapping[..code.length],
            spills: code.spills,
            _code: code,
            data,
        }))
    }
}

impl Backend for X86 {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        (tape.instructions.len() <= LONGEST_TAPE).then(|| self.routine(tape, false))?
    }

    /// In AVX2, a group is two independent registers already.
    fn compile_unrolled(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        let is_for_one_group = |each: &Instruction| matches!(each.op, Op::Ask(_) | Op::Report { .. });
        let longest = if tape.has_loops() { LONGEST_UNROLLED_WITH_LOOPS } else { LONGEST_UNROLLED };
        let gains = self.is_wide() && tape.mode != Mode::Ended && tape.instructions.len() <= longest;
        (gains && !tape.instructions.iter().any(is_for_one_group)).then(|| self.routine(tape, true))?
    }
}

/// The machine code of all tapes of one shape.
struct Code {
    mapping: Mmap,
    /// The bytes of the mapping that are used.
    length: usize,
    /// The groups of scratch memory that are for values. The room for saving registers comes after those groups.
    spills: usize,
    /// The constants that come after a tape's own.
    constants: Vec<Lanes>,
}

impl Code {
    fn new(tape: &Tape, set: Set, is_unrolled: bool) -> Option<Self> {
        if MAPPED.load(Relaxed) >= MOST_MAPPED {
            return None;
        }
        let mut body = translate(tape, set);
        let function = emit::function(tape, &mut body, set, is_unrolled);
        let mut mapping = MmapMut::map_anon(function.bytes.len().next_multiple_of(PAGE)).ok()?;
        mapping[..function.bytes.len()].copy_from_slice(&function.bytes);
        let mapping = mapping.make_exec().ok()?;
        MAPPED.fetch_add(mapping.len(), Relaxed);
        Some(Self { mapping, length: function.bytes.len(), spills: function.spills, constants: body.constants })
    }
}

struct MachineCode {
    /// The next two fields are copies of the code's. They are read here, since the code's own fields are seldom in the cache.
    bytes: *const [u8],
    spills: usize,
    data: CodeData,
    _code: Arc<Interned<CodeKey, Code>>,
}

// SAFETY: the bytes are in a mapping that it keeps alive, and that is never written.
unsafe impl Send for MachineCode {}
// SAFETY: as above.
unsafe impl Sync for MachineCode {}

impl Routine for MachineCode {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        // A game runs each kernel once in a frame, by when the kernel has left the cache.
        // SAFETY: the mapping is kept alive.
        prefetch_all(unsafe { &*self.bytes });
        let mut context: Context = self.data.context(memory, blocks, buffers, supervisor);
        context.own.saved = context.scratch.wrapping_add(self.spills);
        // SAFETY: the mapping starts with a function of this type, in an instruction set that the processor has. It
        // touches the context's own memory and what this function's contract covers, and restores the float mode.
        unsafe {
            std::mem::transmute::<*const u8, unsafe extern "sysv64" fn(&mut Context)>(self.bytes.cast())(&mut context)
        };
        context.filled()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        MAPPED.fetch_sub(self.mapping.len(), Relaxed);
    }
}
