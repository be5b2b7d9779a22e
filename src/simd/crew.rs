//! Threads that join in with a task. Rayon's pool would do, but it allocates for the work that is handed to it, and
//! a steady step must not.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
    thread::{Builder, JoinHandle},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

pub struct Crew {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    /// Held for the whole of a task.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    offered: Condvar,
    left: Condvar,
}

#[derive(Default)]
struct State {
    /// On offer, with how many more threads may join in. It is borrowed only until `busy` falls to 0.
    task: Option<(&'static (dyn Fn() + Sync), usize)>,
    busy: usize,
    panic: Option<Box<dyn Any + Send>>,
    closing: bool,
}

impl Crew {
    /// It has fewer threads than `count` if the system refuses some.
    pub fn new(count: usize) -> Self {
        let shared = Arc::<Shared>::default();
        let start = |number| {
            let shared = shared.clone();
            Builder::new().name(format!("moonspark-{number}")).spawn(move || shared.serve()).ok()
        };
        Self { threads: (0..count).map_while(start).collect(), shared, turn: Mutex::new(()) }
    }

    /// Calls `task` here, and on up to `helpers` threads that wake before that returns. Waits for them all.
    pub fn run(&self, helpers: usize, task: &(dyn Fn() + Sync)) {
        let (_turn, shared) = (self.turn.lock(), &*self.shared);
        // SAFETY: the offer is withdrawn below, and everyone who took it waited for, even if the task panics.
        let lent = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(task) };
        shared.state.lock().task = Some((lent, helpers));
        (0..helpers).for_each(|_| _ = shared.offered.notify_one());
        let own = catch_unwind(AssertUnwindSafe(task));

        let mut state = shared.state.lock();
        state.task = None;
        shared.left.wait_while(&mut state, |state| state.busy > 0);
        if let Some(panic) = state.panic.take().or(own.err()) {
            drop(state);
            resume_unwind(panic);
        }
    }
}

impl Shared {
    fn serve(&self) {
        let mut state = self.state.lock();
        while !state.closing {
            let Some((task, places @ 1..)) = state.task else {
                self.offered.wait(&mut state);
                continue;
            };
            (state.task, state.busy) = (Some((task, places - 1)), state.busy + 1);
            if let Err(panic) = MutexGuard::unlocked(&mut state, || catch_unwind(AssertUnwindSafe(task))) {
                state.panic = Some(panic);
            }
            state.busy -= 1;
            self.left.notify_one();
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.shared.state.lock().closing = true;
        self.shared.offered.notify_all();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering},
    };

    use super::*;

    #[test]
    fn a_task_is_joined_by_as_many_as_it_asks_for_and_outlives_them() {
        let crew = Crew::new(3);
        for helpers in (0..=3).cycle().take(200) {
            let (all_in, finished) = (Barrier::new(helpers + 1), AtomicUsize::new(0));
            crew.run(helpers, &|| {
                all_in.wait();
                finished.fetch_add(1, Ordering::Relaxed);
            });
            assert_eq!(finished.into_inner(), helpers + 1);
        }
    }

    #[test]
    fn a_panic_on_another_thread_reaches_the_caller_and_the_crew_goes_on() {
        let (crew, both_in, caller) = (Crew::new(1), Barrier::new(2), std::thread::current().id());
        let task = || {
            both_in.wait();
            assert_eq!(std::thread::current().id(), caller);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| crew.run(1, &task))).is_err());
        crew.run(1, &|| _ = both_in.wait());
    }
}
