//! Threads that join in with a task.
//!
//! The caller of [`ThreadPool::for_each`] always works on the task itself, and helpers take a share if they arrive in
//! time. So a small task never waits for a thread to wake. Helpers stay awake briefly between the tasks of a frame, and then
//! sleep. Rayon's pool would do, but it allocates for the work that is handed to it, and a steady step must not.

#![allow(unsafe_code)]

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread::{Builder, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::clock::Stopwatch;

/// Past this, memory is the limit and more threads only take cores from the game.
const MOST_BY_DEFAULT: usize = 8;
/// How long a thread stays awake for what it expects next. The tasks of a step and its frame come closer together than
/// this, and each is over in about the time that it takes to wake a thread.
const STAY_AWAKE: Duration = Duration::from_micros(200);

pub struct ThreadPool {
    count: usize,
    board: Arc<Board>,
    /// Started by the first task that is large enough to need them.
    helpers: OnceLock<Vec<JoinHandle<()>>>,
    /// Held for the whole of a task.
    in_use: Mutex<()>,
}

/// Where a task is offered.
#[derive(Default)]
struct Board {
    state: Mutex<State>,
    offered: Condvar,
    left: Condvar,
    /// How many tasks have been offered, and how many helpers are in one. They change only under the lock.
    offers: AtomicUsize,
    busy: AtomicUsize,
}

#[derive(Default)]
struct State {
    /// It is borrowed only until it is withdrawn and no helper is busy.
    task: Option<&'static (dyn Fn() + Sync)>,
    /// The caller's time as it offered the task, and the latest time at which a helper has left the task.
    offered_at: Stopwatch,
    left_at: Stopwatch,
    panic: Option<Box<dyn Any + Send>>,
    closing: bool,
}

impl ThreadPool {
    /// `count` includes the caller's thread. 0 means one for each core, up to a point.
    pub fn new(count: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = if count == 0 { cores().min(MOST_BY_DEFAULT) } else { count.min(256) };
        Self { count, board: Arc::default(), helpers: OnceLock::new(), in_use: Mutex::new(()) }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Calls `work` on each item, across the threads if `is_large`. The caller takes them from the front and the helpers
    /// from the back, so that from one task to the next each mostly keeps to the memory that is in its cache.
    pub fn for_each<T: Send>(
        &self,
        is_large: bool,
        items: impl DoubleEndedIterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) {
        if self.count == 1 || !is_large {
            return items.for_each(work);
        }
        let items = Mutex::new(items);
        let own = || std::iter::from_fn(|| items.lock().next()).for_each(&work);
        self.run(own, &|| std::iter::from_fn(|| items.lock().next_back()).for_each(&work));
    }

    /// Calls `own` here, and `task` on each helper that comes to it before that returns. Waits for them all.
    fn run(&self, own: impl FnOnce(), task: &(dyn Fn() + Sync)) {
        let _in_use = self.in_use.lock();
        let board = &*self.board;
        self.helpers.get_or_init(|| self.start_helpers());
        // SAFETY: the offer is withdrawn below, and everyone who took it waited for, even if the task panics.
        let lent = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(task) };
        let now = Stopwatch::start();
        board.offer(|state| (state.task, state.offered_at, state.left_at) = (Some(lent), now, now));
        let own = catch_unwind(AssertUnwindSafe(own));

        board.state.lock().task = None;
        stay_awake_until(|| board.busy.load(Relaxed) == 0);
        let mut state = board.state.lock();
        board.left.wait_while(&mut state, |_| board.busy.load(Relaxed) > 0);
        // The caller's own clock has stood still while it slept.
        if state.left_at > Stopwatch::start() {
            state.left_at.take_over();
        }
        if let Some(panic) = state.panic.take().or(own.err()) {
            drop(state);
            resume_unwind(panic);
        }
    }

    /// There are fewer if the system refuses some.
    fn start_helpers(&self) -> Vec<JoinHandle<()>> {
        let start = |number| {
            let board = self.board.clone();
            let (started, has_started) = mpsc::channel();
            let serve = move || {
                prepare_to_wait();
                _ = started.send(());
                board.serve();
            };
            let thread = Builder::new().name(format!("moonspark-{number}")).spawn(serve).ok();
            thread.filter(|_| has_started.recv().is_ok())
        };
        prepare_to_wait();
        (1..self.count).map_while(start).collect()
    }
}

/// A thread's first wait can allocate, which must not be left to some later step.
fn prepare_to_wait() {
    Condvar::new().wait_for(&mut Mutex::new(()).lock(), Duration::ZERO);
}

fn stay_awake_until(is_ready: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_ready() && start.elapsed() < STAY_AWAKE {
        std::hint::spin_loop();
    }
}

impl Board {
    fn offer(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        self.offers.fetch_add(1, Relaxed);
        drop(state);
        self.offered.notify_all();
    }

    fn serve(&self) {
        let mut seen = 0;
        loop {
            stay_awake_until(|| self.offers.load(Relaxed) != seen);
            let mut state = self.state.lock();
            self.offered.wait_while(&mut state, |_| self.offers.load(Relaxed) == seen);
            seen = self.offers.load(Relaxed);
            if state.closing {
                return;
            }
            let Some(task) = state.task else { continue };
            self.busy.fetch_add(1, Relaxed);
            let offered_at = state.offered_at;
            let (outcome, left_at) = MutexGuard::unlocked(&mut state, || {
                offered_at.take_over();
                (catch_unwind(AssertUnwindSafe(task)), Stopwatch::start())
            });
            state.left_at = state.left_at.max(left_at);
            state.panic = outcome.err().or(state.panic.take());
            self.busy.fetch_sub(1, Relaxed);
            self.left.notify_one();
        }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.board.offer(|state| state.closing = true);
        self.helpers.take().into_iter().flatten().for_each(|thread| _ = thread.join());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_thread_joins_in_and_is_waited_for() {
        let pool = ThreadPool::new(4);
        for _ in 0..200 {
            let all_in = Barrier::new(4);
            let sum = AtomicUsize::new(0);
            pool.for_each(true, 1..=4, |item| {
                all_in.wait();
                sum.fetch_add(item, Relaxed);
            });
            assert_eq!(sum.into_inner(), 10);
        }
    }

    #[test]
    fn the_caller_is_charged_for_what_a_helper_runs_and_not_for_what_it_sleeps() {
        const WORK: Duration = Duration::from_millis(20);
        let (pool, both_in, caller) = (ThreadPool::new(2), Barrier::new(2), std::thread::current().id());
        let charged_for = |work: fn()| {
            let stopwatch = Stopwatch::start();
            pool.for_each(true, 0..2, |_| {
                both_in.wait();
                (std::thread::current().id() != caller).then(work);
            });
            stopwatch.elapsed()
        };
        let run = || {
            let stopwatch = Stopwatch::start();
            while stopwatch.elapsed() < WORK {}
        };
        assert!(charged_for(run) >= WORK / 2);
        assert!(charged_for(|| std::thread::sleep(20 * WORK)) < 10 * WORK);
    }

    #[test]
    fn a_panic_on_another_thread_reaches_the_caller_and_the_pool_goes_on() {
        let pool = ThreadPool::new(2);
        let both_in = Barrier::new(2);
        let caller = std::thread::current().id();
        let task = |_| {
            both_in.wait();
            assert_eq!(std::thread::current().id(), caller);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pool.for_each(true, 0..2, task))).is_err());
        pool.for_each(true, 0..2, |_| _ = both_in.wait());
    }
}
