//! The clock by which scripts are held to their time limits. Nothing else in the simulation reads it.
//!
//! It counts only the time in which the thread [runs](running), so a suspended process, a debugger or a busy machine
//! costs an effect nothing. A thread that helps with a task [takes over](Stopwatch::take_over) the caller's time, and
//! the caller is then charged for the slowest helper.
//!
//! Each effect has a [`Budget`], which runs down only while that effect is being loaded or stepped. Lua's interrupt,
//! compiled loops and collision each look at the budget now and then, and give up once it is spent. Work that is the
//! runtime's own, such as generating machine code, is [given back](Budget::uncharged).

mod running;

use std::time::Duration;

// The tests of time limits bring a simulated clock, so that the machine's speed decides nothing.
#[cfg(test)]
#[path = "../../tests/time_limits/mod.rs"]
mod tests;
#[cfg(not(test))]
use running::now;
#[cfg(test)]
use tests::now;

/// A moment in one thread's running time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stopwatch(Duration);

impl Stopwatch {
    #[inline]
    pub fn start() -> Self {
        Self(now())
    }

    #[inline]
    pub fn elapsed(self) -> Duration {
        now().saturating_sub(self.0)
    }

    /// Starts again, and gives the time since the last start.
    #[inline]
    pub fn lap(&mut self) -> Duration {
        let last = std::mem::replace(self, Self::start());
        self.0.saturating_sub(last.0)
    }

    /// Makes this thread's time go on from this moment of another thread's, so that the same budgets hold on both.
    pub fn take_over(self) {
        running::set(self.0);
    }
}

/// What a time limit is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Loading,
    Prewarming,
    Stepping,
}

/// A time limit. It is used up only between [`Budget::resume`] and [`Budget::pause`], which are on the same thread.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    activity: Activity,
    allowed: Duration,
    /// What was left when it last paused, and when that runs out since it last resumed.
    left: Duration,
    deadline: Duration,
}

impl Budget {
    /// It is running.
    pub fn new(allowed: Duration, activity: Activity) -> Self {
        let mut budget = Self { activity, allowed, left: Duration::ZERO, deadline: Duration::ZERO };
        budget.renew();
        budget.resume(Stopwatch::start());
        budget
    }

    /// The limit, with room for what a coarse clock may charge for one pause of the thread.
    #[inline]
    fn whole(&self) -> Duration {
        self.allowed.min(Duration::from_secs(1 << 30)) + 2 * running::RESOLUTION
    }

    /// Makes the whole of it available again.
    #[inline]
    pub fn renew(&mut self) {
        self.left = self.whole();
    }

    /// What had been charged since it was renewed, when it last paused.
    pub fn used(&self) -> Duration {
        self.whole().saturating_sub(self.left)
    }

    /// Takes away time that was used before it was renewed.
    pub fn deduct(&mut self, used: Duration) {
        self.left = self.left.saturating_sub(used);
    }

    /// Runs from when `since` started. One reading of the clock can so pause one budget and resume the next.
    #[inline]
    pub fn resume(&mut self, since: Stopwatch) {
        self.deadline = since.0 + self.left;
    }

    #[inline]
    pub fn pause(&mut self, at: Stopwatch) {
        self.left = self.deadline.saturating_sub(at.0);
    }

    /// Whether nothing was left when it last paused.
    pub fn ran_out(&self) -> bool {
        self.left.is_zero()
    }

    /// Whether nothing is left now. It must be running.
    pub fn is_spent(&self) -> bool {
        now() > self.deadline
    }

    /// Does work that a script is not to be charged for.
    pub fn uncharged<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let stopwatch = Stopwatch::start();
        let result = work();
        self.extend(stopwatch.elapsed());
        result
    }

    pub fn extend(&mut self, by: Duration) {
        self.deadline += by;
    }

    pub fn message(&self) -> String {
        let (what, limit) = match self.activity {
            Activity::Loading => ("loading the effect", "load_time"),
            Activity::Prewarming => ("the effect's prewarm", "load_time"),
            Activity::Stepping => ("one step of the effect", "step_time"),
        };
        format!("{what} took longer than the time limit of {:?} ({limit})", self.allowed)
    }
}
