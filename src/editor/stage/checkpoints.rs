//! Snapshots along the timeline, so that scrubbing back needn't play the effect again from its start.

use std::ops::RangeInclusive;

use crate::{Runtime, Snapshot};

/// Steps between checkpoints, until there would be too many.
const LEAST_SPACING: u64 = 30;
/// The most checkpoints that are kept, and the most particles in all of them.
const MOST_KEPT: usize = 64;
const MOST_PARTICLES: usize = 4 << 20;

struct Checkpoint {
    /// The steps that the effect had taken.
    steps: u64,
    particles: usize,
    snapshot: Snapshot,
}

/// They hold only while the effect is as a replay would make it.
pub struct Checkpoints {
    /// In order of their steps.
    kept: Vec<Checkpoint>,
    spacing: u64,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self { kept: Vec::new(), spacing: LEAST_SPACING }
    }
}

impl Checkpoints {
    pub fn is_due(&self, steps: u64) -> bool {
        is_spaced(steps, self.spacing) && self.kept.last().is_none_or(|last| last.steps < steps)
    }

    /// Takes a snapshot after so many steps. When there are too many, every other one is dropped.
    pub fn take(&mut self, runtime: &mut Runtime, steps: u64) {
        self.kept.push(Checkpoint { steps, particles: runtime.stats().particles, snapshot: runtime.snapshot() });
        if self.kept.len() > MOST_KEPT || self.kept.iter().map(|kept| kept.particles).sum::<usize>() > MOST_PARTICLES {
            self.spacing *= 2;
            self.kept.retain(|kept| is_spaced(kept.steps, self.spacing));
        }
    }

    /// Goes to the last checkpoint whose steps are in a range, and gives its steps.
    pub fn restore(&self, runtime: &mut Runtime, steps: RangeInclusive<u64>) -> Option<u64> {
        let checkpoint = self.kept.iter().rfind(|kept| steps.contains(&kept.steps))?;
        runtime.restore(&checkpoint.snapshot).ok().map(|()| checkpoint.steps)
    }

    /// Drops the checkpoints that have taken more than `steps`.
    pub fn forget_after(&mut self, steps: u64) {
        self.kept.retain(|kept| kept.steps <= steps);
    }
}

/// The first step has a checkpoint too, so that a drag to the start loses none of the others, and repeats no prewarming.
fn is_spaced(steps: u64, spacing: u64) -> bool {
    steps == 1 || steps.is_multiple_of(spacing)
}
