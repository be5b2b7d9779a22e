//! The time that one effect takes, and whether it keeps up with the host.

use std::time::Duration;

/// Emitters are timed in one step out of this many, since reading the clock costs as much as a small emitter.
const STEPS_PER_TIMING: u64 = 16;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// All the time that the effect has taken, and that total as its last step began.
    pub total: Duration,
    total_before_step: Duration,
    /// What the step before its last took.
    pub step_before: Duration,
    /// The steps that the effect has taken, and the steps that it has sat out because it was slowed.
    steps: u64,
    pub skipped_steps: u64,
    /// Whether its emitters are timed in this step.
    pub is_timed: bool,
    /// The total as this update's first step ended. What has been added since went on catching up.
    pub total_after_first_step: Duration,
    /// Whether it sits out the rest of this update; or between updates, whether it sat out some of the last.
    pub is_slowed: bool,
    /// The runtime's step after which it was last slowed.
    pub slowed_at: Option<u64>,
}

impl Usage {
    pub fn begin_step(&mut self) {
        self.step_before = self.last_step();
        self.total_before_step = self.total;
        self.is_timed = self.steps.is_multiple_of(STEPS_PER_TIMING);
        self.steps += 1;
    }

    /// Makes the next step one that is timed, as the first step of an effect that has just been played should be.
    pub fn time_next_step(&mut self) {
        self.steps = 0;
    }

    pub fn last_step(&self) -> Duration {
        self.total - self.total_before_step
    }
}
