//! How long a device spends on an emitter.
//!
//! A device that has timestamps measures its dispatches. For any other, the time is estimated from *work*, which is
//! counted in instructions for one particle. The estimate also stands in for a step that runs a kernel for the first time,
//! since a driver may compile the kernel only then, between the timestamps.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use super::device::{Abilities, PassTimer};

/// The work that a modest GPU does in a second, and that a CPU does when it stands in for a GPU.
const HARDWARE_SPEED: f64 = 5e11;
const SOFTWARE_SPEED: f64 = 4e9;

/// What a dispatch asks of a device.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// What it does whatever its particles are like; and the most that it can do, with all their loops and searches.
    pub certain: u64,
    pub worst: u64,
}

/// The dispatches that have been made for an emitter since it last asked for a report.
#[derive(Default)]
pub struct Account {
    pub timer: PassTimer,
    pub work: Work,
    pub has_new_kernel: bool,
}

impl Account {
    pub fn add(&mut self, work: Work) {
        self.work.certain = self.work.certain.saturating_add(work.certain);
        self.work.worst = self.work.worst.saturating_add(work.worst);
    }

    /// The time of the dispatches, once the device has done them. `in_loops` is the work that their kernels have counted.
    pub fn time(&self, in_loops: u64, abilities: &Abilities) -> Duration {
        let has_stopped = Arc::strong_count(&self.timer) == 1;
        match self.timer.load(Relaxed) {
            nanoseconds @ 1.. if has_stopped && !self.has_new_kernel => Duration::from_nanos(nanoseconds),
            _ => {
                let speed = if abilities.is_hardware { HARDWARE_SPEED } else { SOFTWARE_SPEED };
                Duration::from_secs_f64(self.work.certain.saturating_add(in_loops) as f64 / speed)
            }
        }
    }
}
