//! The instruction set, the back ends and the threads that kernels run on.

use fearless_simd::Level;

use super::{interp::Interpreter, routine::Backend};
use crate::threads::ThreadPool;

/// About the instructions that the interpreter runs on a group in a quarter of a millisecond. A shorter launch gains less from
/// another thread than it loses to waking that thread, and to moving particles between the cores' caches.
const WORTH_SHARING: usize = 200_000;
/// An unrolled routine takes about as long to make as it saves on this many groups.
#[cfg(target_arch = "x86_64")]
const WORTH_UNROLLING: usize = 1 << 14;

pub struct CpuBackend {
    pub level: Level,
    /// Whether to use AVX-512 where the level doesn't say so. That level asks for later additions to it as well, so the
    /// first processors with it use it only if machine code is allowed: for that code, and to compact spans.
    #[cfg(target_arch = "x86_64")]
    pub(super) wide: bool,
    /// The best first.
    pub(super) backends: Vec<Box<dyn Backend>>,
    /// While this is set, a kernel that has no routine is only interpreted. It is for passes whose store's layout has yet to
    /// settle, since their machine code would be thrown away.
    pub is_provisional: bool,
    pub threads: ThreadPool,
    /// The least work, in instructions on a group, for which another thread is woken.
    pub(super) worth_sharing: usize,
    /// The groups that a routine runs on, in long launches, before it is unrolled.
    pub(super) worth_unrolling: usize,
}

impl CpuBackend {
    /// `threads` is as for [`ThreadPool::new`].
    #[cfg(target_arch = "x86_64")]
    pub fn new(threads: usize, machine_code: bool) -> Self {
        // This is for measuring, on a processor with AVX-512, what one without would do.
        let may_be_wide = option_env!("MOONSPARK_NO_AVX512").is_none();
        let best = Level::new();
        let level = best.as_avx2().filter(|_| !may_be_wide).map_or(best, Level::Avx2);
        let mut cpu = Self::interpreting(level, threads);
        let is_allowed = |x86: &super::x86::X86| machine_code && (may_be_wide || !x86.is_wide());
        if let Some(x86) = super::x86::X86::supported().into_iter().rfind(is_allowed) {
            cpu.wide = x86.is_wide();
            cpu.worth_sharing *= if cpu.wide { 8 } else { 4 };
            cpu.worth_unrolling = if cpu.wide { WORTH_UNROLLING } else { usize::MAX };
            cpu.backends.insert(0, Box::new(x86));
        }
        cpu
    }

    /// `threads` is as for [`ThreadPool::new`].
    #[cfg(target_family = "wasm")]
    pub fn new(threads: usize, machine_code: bool) -> Self {
        let mut cpu = Self::interpreting(Level::new(), threads);
        if let Some(wasm) = machine_code.then(|| super::wasm::Wasm::supported().next_back()).flatten() {
            cpu.backends.insert(0, Box::new(wasm));
        }
        cpu
    }

    /// Other processors have only the interpreter.
    #[cfg(not(any(target_arch = "x86_64", target_family = "wasm")))]
    pub fn new(threads: usize, _machine_code: bool) -> Self {
        Self::interpreting(Level::new(), threads)
    }

    pub(super) fn interpreting(level: Level, threads: usize) -> Self {
        Self {
            level,
            #[cfg(target_arch = "x86_64")]
            wide: false,
            backends: vec![Box::new(Interpreter(level))],
            is_provisional: false,
            threads: ThreadPool::new(threads),
            worth_sharing: WORTH_SHARING,
            worth_unrolling: usize::MAX,
        }
    }

    /// Two `CpuBackend`s have the same name only if they make the same routines.
    pub(super) fn backends_name(&self) -> String {
        format!("{:?}", self.backends)
    }

    /// Runs `work` compiled for the best instruction set. It and all that it calls must be `inline(always)` to gain.
    #[inline(always)]
    pub fn vectorize<T>(&self, work: impl FnOnce() -> T) -> T {
        dispatch!(self.level, _simd => work())
    }
}
