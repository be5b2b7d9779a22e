//! The instruction set and threads that vector code runs on.

use std::sync::OnceLock;

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Fewest groups worth handing to another thread.
const GROUPS_PER_THREAD: usize = 1024;
/// Past this, memory is the limit and more threads only take cores from the game.
const MOST_BY_DEFAULT: usize = 8;

pub struct Machine {
    pub(super) level: Level,
    /// Whether tapes may be made into machine code.
    pub(super) native: bool,
    threads: usize,
    /// Started by the first pool large enough to need it.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Machine {
    /// `threads` of 0 means one for each core, up to a point.
    pub fn new(threads: usize, native: bool) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if threads == 0 { cores().min(MOST_BY_DEFAULT) } else { threads.min(256) };
        Self {
            level: if std::env::var_os("AVX2").is_some() {
                Level::Avx2(Level::new().as_avx2().unwrap())
            } else {
                Level::new()
            },
            native: native && std::env::var_os("TAPE").is_none(),
            threads,
            pool: OnceLock::new(),
        }
    }

    /// One for each instruction set that this processor has, the portable path included: interpreting, and then
    /// with machine code.
    #[cfg(test)]
    pub fn at_every_level() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![Level::fallback(), best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(best.as_avx2().map(Level::Avx2));
        levels
            .into_iter()
            .flat_map(|level| [false, true].map(|native| Self { level, ..Self::new(1, native) }))
            .collect()
    }

    /// How many parts to split this many groups into.
    #[inline]
    pub(super) fn parts(&self, groups: usize) -> usize {
        (groups / GROUPS_PER_THREAD).clamp(1, self.threads)
    }

    /// Calls `work` on each of `parts`, across the threads.
    pub(super) fn each<T: Send>(&self, parts: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        use rayon::iter::{ParallelBridge, ParallelIterator};
        let builder = || ThreadPoolBuilder::new().num_threads(self.threads).thread_name(|i| format!("moonspark-{i}"));
        match self.pool.get_or_init(|| builder().build().ok()) {
            Some(pool) => pool.install(|| parts.par_bridge().for_each(&work)),
            None => parts.for_each(work),
        }
    }
}
