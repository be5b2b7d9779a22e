//! Threads that join in with a task.
//!
//! The caller always works on its task itself, and helpers take a share if they arrive in time. So a small task never
//! waits for a thread to wake. There are two levels of task:
//!
//! - *Jobs*, such as the step of each effect, come from the host's thread and have an order. A job can
//!   [wait for its turn](wait_for_turn), and so do something as if all jobs ran one after the other.
//! - *Parts* of one loop, such as a pass over many particles, may come from within a job. A thread that has run out of jobs
//!   helps with them, so one large effect among small ones still uses every thread.
//!
//! A thread never starts a job while it is in the middle of another, as a work-stealing pool's threads do when they wait.
//! That would charge one effect for another's time, and a job that waited for its turn could wait for itself.

#![allow(unsafe_code)]

mod board;
mod partition;

use std::{
    cell::{Cell, OnceCell},
    sync::{Arc, OnceLock, mpsc},
    thread::{Builder, JoinHandle},
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

use self::board::{Board, TaskKind};
pub use self::partition::OwnedItems;
use crate::call_stack;

/// Past this, memory is the limit and more threads only take cores from the game.
const MOST_BY_DEFAULT: usize = 8;
/// A WebAssembly module can't start a thread.
const MOST: usize = if cfg!(target_family = "wasm") { 1 } else { 256 };

thread_local! {
    /// On a helper: its pool's board, and the number of the job that it is doing.
    static BOARD: OnceCell<Arc<Board>> = const { OnceCell::new() };
    static JOB: Cell<Option<usize>> = const { Cell::new(None) };
}

pub struct ThreadPool {
    count: usize,
    board: Arc<Board>,
    /// Started by the first task that is large enough to need them.
    helpers: OnceLock<Vec<JoinHandle<()>>>,
}

impl ThreadPool {
    /// `count` includes the caller's thread. 0 means one for each core, up to a point.
    pub fn new(count: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = if count == 0 { cores().min(MOST_BY_DEFAULT) } else { count.min(MOST) };
        Self { count, board: Arc::default(), helpers: OnceLock::new() }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Calls `work` on each part, across the threads if `is_large`. The caller takes them from the front and the helpers
    /// from the back, so that from one task to the next each mostly keeps to the memory that is in its cache.
    pub fn for_each<T: Send>(
        &self,
        is_large: bool,
        parts: impl DoubleEndedIterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) {
        if self.count == 1 || !is_large {
            return parts.for_each(work);
        }
        let parts = Mutex::new(parts);
        let own = || std::iter::from_fn(|| parts.lock().next()).for_each(&work);
        let helped = || std::iter::from_fn(|| parts.lock().next_back()).for_each(&work);
        self.started().run(TaskKind::Parts, own, &helped);
    }

    /// The same for jobs. `work` is also given its thread's own memory, and the job's number. The caller has the first
    /// of `memories`, and only one thread at a time may call this.
    pub fn run_jobs<T: Send, M: Default + Send>(
        &self,
        is_large: bool,
        jobs: impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Send,
        memories: &mut Vec<M>,
        work: impl Fn(&mut M, usize, T) + Sync,
    ) {
        let threads = if is_large && jobs.len() > 1 { self.count } else { 1 };
        memories.resize_with(memories.len().max(threads), M::default);
        let (own_memory, memories) = memories.split_first_mut().expect("it was just made");
        if threads == 1 {
            return jobs.enumerate().for_each(|(number, job)| work(own_memory, number, job));
        }
        let board = self.started();
        board.begin_jobs(jobs.len());
        let (jobs, memories) = (Mutex::new(jobs.enumerate()), Mutex::new(memories.iter_mut()));
        let own = || {
            for (number, job) in std::iter::from_fn(|| jobs.lock().next()) {
                let _running = RunningJob { board, number };
                work(own_memory, number, job);
            }
        };
        let helped = || {
            let Some(memory) = memories.lock().next() else { return };
            for (number, job) in std::iter::from_fn(|| jobs.lock().next_back()) {
                let _running = RunningJob { board, number };
                JOB.set(Some(number));
                call_stack::with_room_for_lua(|| work(memory, number, job));
            }
        };
        board.run(TaskKind::Jobs, own, &helped);
    }

    fn started(&self) -> &Board {
        self.helpers.get_or_init(|| self.start_helpers());
        &self.board
    }

    /// There are fewer if the system refuses some.
    fn start_helpers(&self) -> Vec<JoinHandle<()>> {
        let start = |number| {
            let board = self.board.clone();
            let (started, has_started) = mpsc::channel();
            let serve = move || {
                prepare_to_wait();
                BOARD.with(|own| _ = own.set(board.clone()));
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

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.board.close();
        self.helpers.take().into_iter().flatten().for_each(|thread| _ = thread.join());
    }
}

/// A thread's first wait can allocate, which must not be left to some later step.
fn prepare_to_wait() {
    Condvar::new().wait_for(&mut Mutex::new(()).lock(), Duration::ZERO);
}

/// Finishes its job as it is dropped, even by a panic.
struct RunningJob<'a> {
    board: &'a Board,
    number: usize,
}

impl Drop for RunningJob<'_> {
    fn drop(&mut self) {
        JOB.set(None);
        self.board.finish_job(self.number, std::thread::panicking());
    }
}

/// Within a job, waits until all earlier jobs are finished. On the host's thread they always are, since that thread takes
/// its jobs from the front. Gives the board if this is a helper's thread.
fn take_turn() -> Option<Arc<Board>> {
    let number = JOB.get()?;
    BOARD.with(|board| board.get().cloned()).inspect(|board| board.wait_for_turn(number))
}

/// Within a job, waits until all earlier jobs are finished.
pub fn wait_for_turn() {
    take_turn();
}

/// Does something that the host can see, such as logging or reading a file, on the host's thread and in its job's turn. A
/// host's callbacks may belong to that thread.
pub fn on_host_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let Some(board) = take_turn() else { return work() };
    let (work, result) = (Mutex::new(Some(work)), Mutex::new(None));
    board.run(TaskKind::ForHost, || (), &|| *result.lock() = work.lock().take().map(|work| work()));
    result.into_inner().expect("the host's thread has done the work")
}

#[cfg(test)]
mod tests {
    use std::{
        panic::{AssertUnwindSafe, catch_unwind},
        sync::{
            Barrier,
            atomic::{AtomicUsize, Ordering::Relaxed},
        },
    };

    use super::*;
    use crate::clock::Stopwatch;

    #[test]
    fn jobs_reach_the_host_on_its_own_thread_and_in_their_order() {
        let (pool, host) = (ThreadPool::new(4), std::thread::current().id());
        for _ in 0..100 {
            let (all_in, calls) = (Barrier::new(4), Mutex::new(Vec::new()));
            pool.run_jobs(true, 0..4, &mut Vec::<()>::new(), |_, number, _| {
                all_in.wait();
                on_host_thread(|| calls.lock().push((number, std::thread::current().id())));
            });
            assert_eq!(calls.into_inner(), [0, 1, 2, 3].map(|number| (number, host)));
        }
    }

    #[test]
    fn a_thread_that_has_run_out_of_jobs_helps_with_the_parts_of_another_job() {
        let pool = ThreadPool::new(2);
        for large_job in [0, 1] {
            let (both_in, parts_done) = (Barrier::new(2), AtomicUsize::new(0));
            pool.run_jobs(true, 0..2, &mut Vec::<()>::new(), |_, number, _| {
                both_in.wait();
                pool.for_each(true, 0..if number == large_job { 2 } else { 0 }, |_| {
                    both_in.wait();
                    parts_done.fetch_add(1, Relaxed);
                });
            });
            assert_eq!(parts_done.into_inner(), 2);
        }
    }

    #[test]
    fn no_job_waits_for_a_turn_that_a_panic_has_taken_away() {
        let (pool, both_in) = (ThreadPool::new(2), Barrier::new(2));
        let job = |_: &mut (), number, _| {
            (number == 0 || number == 2).then(|| both_in.wait());
            assert_ne!(number, 0);
            wait_for_turn();
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pool.run_jobs(true, 0..3, &mut Vec::new(), job))).is_err());
    }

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
