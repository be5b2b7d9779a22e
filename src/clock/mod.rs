//! The wall clock, by which scripts are held to their time limits. Nothing else in the simulation reads it.
//!
//! Each effect has a [`Budget`], which runs down only while that effect is being loaded or stepped. Lua's interrupt,
//! compiled loops and collision each look at the budget now and then, and give up once it is spent. Work that is the
//! runtime's own, such as generating machine code, is [given back](Budget::uncharged).

use std::time::{Duration, Instant};

// The tests of time limits bring a simulated clock, so that the machine's speed decides nothing.
#[cfg(test)]
#[path = "../tests/time_limits/mod.rs"]
mod tests;
#[cfg(test)]
use tests::now;

#[cfg(not(test))]
#[inline]
fn now() -> Instant {
    Instant::now()
}

#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Instant);

impl Stopwatch {
    #[inline]
    pub fn start() -> Self {
        Self(now())
    }

    #[inline]
    pub fn elapsed(self) -> Duration {
        now() - self.0
    }
}

/// What a time limit is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Loading,
    Prewarming,
    Stepping,
}

/// A time limit. It is used up only between [`Budget::resume`] and [`Budget::pause`].
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    activity: Activity,
    allowed: Duration,
    /// What was left when it last paused, and when that runs out since it last resumed.
    left: Duration,
    deadline: Instant,
}

impl Budget {
    /// It is running.
    pub fn new(allowed: Duration, activity: Activity) -> Self {
        let left = allowed.min(Duration::from_secs(1 << 30));
        Self { activity, allowed, left, deadline: now() + left }
    }

    /// Makes the whole of it available again.
    #[inline]
    pub fn renew(&mut self) {
        self.left = self.allowed.min(Duration::from_secs(1 << 30));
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
        self.left = self.deadline.saturating_duration_since(at.0);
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
