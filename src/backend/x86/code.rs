//! Makes a tape's machine code, keeps it in executable memory, and calls it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memmap2::{Mmap, MmapMut};

use super::{
    codes::Set,
    context::{Context, pause},
    emit,
    translate::translate,
};
use crate::{
    backend::{
        routine::{Backend, Block, Buffers, FUEL, Memory, RECORDS_PER_PAUSE, Routine, Supervisor},
        tape::Tape,
    },
    prefetch::prefetch_all,
    store::Lanes,
};

/// A longer loop would be far from fitting the processor's cache of instructions, and gains little on the interpreter.
const LONGEST_TAPE: usize = 8192;
/// Bytes of code in the whole process. Each piece is a mapping, and a system allows only so many.
const MOST_MAPPED: usize = 32 << 20;
const PAGE: usize = 4096;
/// Rounds to nearest with no exceptions, and takes denormals as zero. Each would otherwise cost a hundred cycles on
/// some processors, and a decaying velocity makes them on every particle.
const FLOAT_MODE: u32 = 0x9fc0;

static MAPPED: AtomicUsize = AtomicUsize::new(0);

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
        if tape.instructions.len() > LONGEST_TAPE || MAPPED.load(Relaxed) >= MOST_MAPPED {
            return None;
        }
        let mut body = translate(tape, self.0);
        let function = emit::function(tape, &mut body, self.0);
        let mut code = MmapMut::map_anon(function.bytes.len().next_multiple_of(PAGE)).ok()?;
        code[..function.bytes.len()].copy_from_slice(&function.bytes);
        let code = code.make_exec().ok()?;
        MAPPED.fetch_add(code.len(), Relaxed);
        Some(Box::new(MachineCode {
            code,
            length: function.bytes.len(),
            constants: body.constants,
            spills: function.spills,
            record_size: tape.record_size(),
            exchange_size: tape.exchange_size(),
        }))
    }
}

struct MachineCode {
    code: Mmap,
    /// The bytes of the mapping that are used.
    length: usize,
    constants: Vec<Lanes>,
    spills: usize,
    record_size: usize,
    exchange_size: usize,
}

impl Routine for MachineCode {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        assert!(!blocks.is_empty());
        // A game runs each kernel once in a frame, by when the kernel has left the cache.
        prefetch_all(&self.code[..self.length]);
        prefetch_all(&self.constants);
        let Buffers { scratch, records, exchange, .. } = buffers;
        exchange.resize(self.exchange_size, Lanes::default());
        scratch.resize(scratch.len().max(self.spills + Set::Avx512.registers()), Lanes::default());
        let [scratch, records] = [scratch, records].map(|buffer| buffer.as_mut_ptr());
        let blocks = blocks.as_mut_ptr_range();
        let mut context = Context {
            memory: *memory,
            blocks: blocks.start,
            blocks_end: blocks.end,
            constants: self.constants.as_ptr(),
            spills: scratch,
            records,
            mode: FLOAT_MODE,
            saved_mode: 0,
            discarded: Default::default(),
            exchange: exchange.as_mut_ptr(),
            exchange_size: self.exchange_size,
            asking: 0,
            fuel: FUEL,
            first_record: records,
            records_due: records.wrapping_add(RECORDS_PER_PAUSE * self.record_size),
            saved: scratch.wrapping_add(self.spills),
            pause,
            supervisor,
        };
        // SAFETY: the mapping starts with a function of this type, in an instruction set that the processor has. It
        // touches the context's own memory and what this function's contract covers, and restores the float mode.
        unsafe {
            std::mem::transmute::<*const u8, unsafe extern "sysv64" fn(&mut Context)>(self.code.as_ptr())(&mut context)
        };
        context.filled()
    }
}

impl Drop for MachineCode {
    fn drop(&mut self) {
        MAPPED.fetch_sub(self.code.len(), Relaxed);
    }
}
