//! An instance's time, whose steps change in length with its time scale.

/// Times are worked out from the last change, so that they never drift.
#[derive(Clone, Copy, Default)]
pub struct Timeline {
    /// Seconds in a step since the change.
    pub step: f64,
    /// The steps and the seconds before the change.
    pub steps_before: u64,
    pub time_before: f64,
}

impl Timeline {
    pub fn new(step: f64) -> Self {
        Self { step, steps_before: 0, time_before: 0.0 }
    }

    /// `steps` is no fewer than were taken before the change.
    #[inline]
    pub fn time_after(&self, steps: u64) -> f64 {
        self.time_before + (steps - self.steps_before) as i64 as f64 * self.step
    }
}
