//! The instruction set and threads that vector code runs on.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use fearless_simd::Level;
use parking_lot::Mutex;

use super::{crew::Crew, native::can_be_wide};

/// Fewest groups worth handing to another thread.
const GROUPS_PER_THREAD: usize = 1024;
/// Past this, memory is the limit and more threads only take cores from the game.
const MOST_BY_DEFAULT: usize = 8;

pub struct Machine {
    pub(super) level: Level,
    /// Whether tapes may be made into machine code.
    pub(super) native: bool,
    /// Whether the processor has AVX-512. The level of that name asks for later additions to it as well, so the first
    /// such processors use it only where machine code is allowed: for that code, and to squeeze pools.
    pub(super) wide: bool,
    threads: usize,
    /// Started by the first pool large enough to need it.
    crew: OnceLock<Crew>,
    /// Nanoseconds spent in [`Machine::set_up`] that have not been taken.
    setting_up: AtomicU64,
}

impl Machine {
    /// `threads` of 0 means one for each core, up to a point.
    pub fn new(threads: usize, native: bool) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if threads == 0 { cores().min(MOST_BY_DEFAULT) } else { threads.min(256) };
        let (level, wide) = (Level::new(), can_be_wide());
        Self { level, native, wide, threads, crew: OnceLock::new(), setting_up: AtomicU64::new(0) }
    }

    /// One for each instruction set that this processor has, the portable path included: interpreting, and then
    /// with machine code.
    #[cfg(test)]
    pub fn at_every_level() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![(Level::fallback(), false), (best, can_be_wide())];
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = best.as_avx2() {
            levels.extend([false, can_be_wide()].map(|wide| (Level::Avx2(avx2), wide)));
        }
        levels
            .into_iter()
            .flat_map(|(level, wide)| [false, true].map(|native| Self { level, wide, ..Self::new(1, native) }))
            .collect()
    }

    /// Does work that is needed only once, such as making code, and that a script's time limit is not to be charged.
    #[cold]
    pub fn set_up<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.setting_up.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// The time spent setting up since it was last taken.
    #[inline]
    pub(super) fn set_up_time(&self) -> Duration {
        Duration::from_nanos(self.setting_up.load(Relaxed))
    }

    /// Moves a deadline on by that time, which is then taken.
    #[inline]
    pub fn excuse(&self, deadline: &mut Instant) {
        if self.setting_up.load(Relaxed) != 0 {
            *deadline += Duration::from_nanos(self.setting_up.swap(0, Relaxed));
        }
    }

    /// How many parts to split this many groups into.
    #[inline]
    pub(super) fn parts(&self, groups: usize) -> usize {
        (groups / GROUPS_PER_THREAD).clamp(1, self.threads)
    }

    /// Calls `work` on each of `parts`, across the threads.
    pub(super) fn each<T: Send>(&self, parts: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        let (helpers, parts) = (parts.len().clamp(1, self.threads) - 1, Mutex::new(parts));
        let crew = self.crew.get_or_init(|| Crew::new(self.threads - 1));
        crew.run(helpers, &|| std::iter::from_fn(|| parts.lock().next()).for_each(&work));
    }
}
