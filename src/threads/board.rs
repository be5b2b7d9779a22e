//! Where threads offer tasks to each other, and wait for them.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use parking_lot::{Condvar, Mutex, MutexGuard};
use web_time::Instant;

use crate::clock::Stopwatch;

/// How long a thread stays awake for what it expects next. It is about the time that waking a thread takes.
const STAY_AWAKE: Duration = Duration::from_micros(60);

#[derive(Default)]
pub struct Board {
    state: Mutex<State>,
    changed: Condvar,
    /// How many times the state has changed. A thread that stays awake watches this count without the lock.
    changes: AtomicUsize,
}

#[derive(Default)]
struct State {
    tasks: Vec<Option<Task>>,
    /// Which of the current jobs are finished, and the number of the first job that is not.
    finished: Vec<bool>,
    turn: usize,
    is_closing: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TaskKind {
    /// Parts of one loop. Their owner may be in the middle of a job, so it takes on nothing else while it waits.
    Parts,
    /// Jobs. Their owner is the host's thread, which helps with any other task while it waits.
    Jobs,
    /// A call that only the host's thread may make.
    ForHost,
}

struct Task {
    /// It is borrowed only until the task is closed and no thread is busy with it.
    work: &'static (dyn Fn() + Sync),
    kind: TaskKind,
    is_open: bool,
    busy: usize,
    /// The owner's time as it offered the task, and the latest time at which another thread has left the task.
    offered_at: Stopwatch,
    left_at: Stopwatch,
    panic: Option<Box<dyn Any + Send>>,
}

impl State {
    fn task(&mut self, slot: usize) -> &mut Task {
        self.tasks[slot].as_mut().expect("only its owner takes a task away")
    }
}

impl Board {
    /// Offers `work` to the other threads, calls `own` here, and then waits for each thread that has come to the work.
    pub fn run(&self, kind: TaskKind, own: impl FnOnce(), work: &(dyn Fn() + Sync)) {
        // SAFETY: the task is closed below, and every thread that took it is waited for, even after a panic.
        let work = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
        let now = Stopwatch::start();
        let mut state = self.state.lock();
        let slot = state.tasks.iter().position(Option::is_none).unwrap_or_else(|| {
            state.tasks.push(None);
            state.tasks.len() - 1
        });
        state.tasks[slot] =
            Some(Task { work, kind, is_open: true, busy: 0, offered_at: now, left_at: now, panic: None });
        self.announce();
        let own = MutexGuard::unlocked(&mut state, || catch_unwind(AssertUnwindSafe(own)));

        state.task(slot).is_open &= kind == TaskKind::ForHost;
        while state.task(slot).is_open || state.task(slot).busy > 0 {
            if kind == TaskKind::ForHost {
                self.changed.wait(&mut state);
            } else if !(kind == TaskKind::Jobs && self.join(&mut state, true)) {
                self.wait(&mut state);
            }
        }
        let Some(Task { left_at, panic, .. }) = state.tasks[slot].take() else { return };
        drop(state);
        // The owner's clock has stood still while it slept.
        if left_at > Stopwatch::start() {
            left_at.take_over();
        }
        if let Some(panic) = panic.or(own.err()) {
            resume_unwind(panic);
        }
    }

    /// Works on an open task until none of that task is left to start. False if there is no such task.
    fn join(&self, state: &mut MutexGuard<State>, is_host: bool) -> bool {
        let can_join = |task: &Task| task.is_open && (is_host || task.kind != TaskKind::ForHost);
        let Some(slot) = state.tasks.iter().position(|task| task.as_ref().is_some_and(can_join)) else { return false };
        state.task(slot).busy += 1;
        let Task { work, offered_at, .. } = *state.task(slot);
        let (outcome, left_at) = MutexGuard::unlocked(state, || {
            offered_at.take_over();
            (catch_unwind(AssertUnwindSafe(work)), Stopwatch::start())
        });
        let task = state.task(slot);
        (task.is_open, task.busy, task.left_at) = (false, task.busy - 1, task.left_at.max(left_at));
        task.panic = outcome.err().or(task.panic.take());
        self.announce();
        true
    }

    /// Follows a change of the state, under the lock.
    fn announce(&self) {
        self.changes.fetch_add(1, Relaxed);
        self.changed.notify_all();
    }

    /// Waits for the state to change.
    fn wait(&self, state: &mut MutexGuard<State>) {
        let seen = self.changes.load(Relaxed);
        MutexGuard::unlocked(state, || {
            let start = Instant::now();
            while self.changes.load(Relaxed) == seen && start.elapsed() < STAY_AWAKE {
                std::hint::spin_loop();
            }
        });
        self.changed.wait_while(state, |_| self.changes.load(Relaxed) == seen);
    }

    /// Helps with tasks until the board is [closed](Self::close).
    pub fn serve(&self) {
        let mut state = self.state.lock();
        while !state.is_closing {
            if !self.join(&mut state, false) {
                self.wait(&mut state);
            }
        }
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closing = true;
        self.announce();
    }

    pub fn begin_jobs(&self, count: usize) {
        let State { finished, turn, .. } = &mut *self.state.lock();
        finished.clear();
        finished.resize(count, false);
        *turn = 0;
    }

    /// After a job that `has_panicked`, other jobs may never run, so nothing waits for its turn any more.
    pub fn finish_job(&self, number: usize, has_panicked: bool) {
        let State { finished, turn, .. } = &mut *self.state.lock();
        finished[number] = true;
        if number == *turn || has_panicked {
            *turn = (number..finished.len()).find(|&next| !finished[next] && !has_panicked).unwrap_or(usize::MAX);
            self.changed.notify_all();
        }
    }

    /// Waits until every job before the job of some number is finished.
    pub fn wait_for_turn(&self, number: usize) {
        self.changed.wait_while(&mut self.state.lock(), |state| state.turn < number);
    }
}
