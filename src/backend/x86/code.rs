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
        tape::{Shape, Tape},
    },
    interner::{Interned, Interner},
    prefetch::prefetch_all,
    store::Lanes,
};

/// Bytes of code in the whole process. Each piece is a mapping, and a system allows only so many.
const MOST_MAPPED: usize = 32 << 20;
const PAGE: usize = 4096;

static MAPPED: AtomicUsize = AtomicUsize::new(0);
static CODE: Interner<(Set, Shape), Code> = Interner::new();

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
}

impl Backend for X86 {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        if tape.instructions.len() > LONGEST_TAPE {
            return None;
        }
        let code = CODE.get_or_make((self.0, tape.shape()), || Code::new(tape, self.0).ok_or(())).ok()?;
        let constants = [&tape.constants[..], &code.constants].concat();
        let data = CodeData::new(tape, constants, code.spills + Set::Avx512.registers());
        Some(Box::new(MachineCode { code, data }))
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
    fn new(tape: &Tape, set: Set) -> Option<Self> {
        if MAPPED.load(Relaxed) >= MOST_MAPPED {
            return None;
        }
        let mut body = translate(tape, set);
        let function = emit::function(tape, &mut body, set);
        let mut mapping = MmapMut::map_anon(function.bytes.len().next_multiple_of(PAGE)).ok()?;
        mapping[..function.bytes.len()].copy_from_slice(&function.bytes);
        let mapping = mapping.make_exec().ok()?;
        MAPPED.fetch_add(mapping.len(), Relaxed);
        Some(Self { mapping, length: function.bytes.len(), spills: function.spills, constants: body.constants })
    }
}

struct MachineCode {
    code: Arc<Interned<(Set, Shape), Code>>,
    data: CodeData,
}

impl Routine for MachineCode {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        // A game runs each kernel once in a frame, by when the kernel has left the cache.
        prefetch_all(&self.code.mapping[..self.code.length]);
        let mut context: Context = self.data.context(memory, blocks, buffers, supervisor);
        context.own.saved = context.scratch.wrapping_add(self.code.spills);
        // SAFETY: the mapping starts with a function of this type, in an instruction set that the processor has. It
        // touches the context's own memory and what this function's contract covers, and restores the float mode.
        unsafe {
            std::mem::transmute::<*const u8, unsafe extern "sysv64" fn(&mut Context)>(self.code.mapping.as_ptr())(
                &mut context,
            )
        };
        context.filled()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        MAPPED.fetch_sub(self.mapping.len(), Relaxed);
    }
}
