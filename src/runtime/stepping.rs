//! Advancing time.

use std::time::Duration;

use super::{Event, Runtime};
use crate::{
    backend::float_mode,
    sim::{INSTANT, News, Notice, Status, Timing},
};

/// Most seconds that one update simulates.
const LONGEST_UPDATE: f64 = 0.25;
/// Halted instances that wait for a reload. Beyond this the oldest finish, or a faulty one-shot would pile up.
const MOST_HALTED: usize = 1024;

impl Runtime {
    /// Reloads what has changed, then runs the fixed steps that fit in `dt` seconds and carries the rest over.
    ///
    /// At most 0.25 s (or one step, if that is longer) is simulated, and more is dropped. A `dt` of 0, below 0 or
    /// NaN simulates nothing, so `update(0.0)` reloads a paused game's effects.
    pub fn update(&mut self, dt: impl Into<f64>) {
        float_mode::with_default(|| self.advance(dt.into()));
    }

    fn advance(&mut self, dt: f64) {
        self.begin();
        let step = self.sim.world.step;
        if dt.is_nan() || dt <= 0.0 {
            return;
        }
        let span = dt.min(LONGEST_UPDATE.max(step));
        self.lockstep = false;
        self.ahead += span;
        while self.ahead >= step - INSTANT {
            self.ahead -= step;
            self.step_all(Timing { early: self.ahead.clamp(0.0, span), span, lockstep: false });
        }
        self.sim.end_update();
    }

    /// Reloads what has changed, then runs exactly one step, for a host with a fixed step of its own. Give
    /// [`Config::step_rate`](crate::Config) the same rate, and draw with [`Runtime::write_frame_at`].
    pub fn step(&mut self) {
        float_mode::with_default(|| {
            self.begin();
            self.lockstep = true;
            self.ahead = 0.0;
            self.step_all(Timing { early: 0.0, span: self.sim.world.step, lockstep: true });
        });
    }

    /// Bounds the time that one update or step spends on `prewarm`, so that starting many instances stalls no frame.
    /// Each then appears once it has had its turn, in the order played. An update takes at least one prewarming step.
    ///
    /// With `None`, the default, every instance appears in its first step. With a budget, the step in which it does
    /// depends on the machine.
    pub fn set_prewarm_budget(&mut self, budget: Option<Duration>) {
        self.sim.prewarm_budget = budget.unwrap_or(Duration::MAX);
    }

    fn begin(&mut self) {
        self.sim.prewarm_spent = Duration::ZERO;
        // A host that never takes its events loses the oldest, but never those of the update it has just made.
        let kept = self.sim.world.limits.queued_events.saturating_mul(8);
        if self.events.len() > kept.saturating_mul(2) {
            self.dropped_events += self.events.drain(..self.events.len() - kept).len() as u64;
        }
        self.reload_changed();
    }

    fn step_all(&mut self, timing: Timing) {
        self.watch_the_view();
        self.sim.step(timing);
        self.take_notices();
    }

    pub(super) fn take_notices(&mut self) {
        let sim = &mut self.sim;
        self.events.extend(sim.notices.drain(..).map(|Notice { id, effect, news }| {
            let (instance, effect) = (self.ids.id(id), self.ids.id(effect));
            match news {
                News::Signal { name, args } => Event::Signal { instance, effect, name, args, step: sim.world.steps },
                News::Error(error) => Event::Error { effect, instance: Some(instance), error },
            }
        }));
        if sim.ended > 0 || sim.is_reordered {
            self.sweep();
        }
    }

    /// Takes an instance away without a report. It keeps its place in the order until the next sweep.
    pub(super) fn remove(&mut self, number: usize) {
        self.sim.retire_family(number, Status::Finished);
        self.places.remove(self.sim.instances[number].id);
    }

    pub(super) fn sweep_if_cluttered(&mut self) {
        if self.sim.ended > 64 + self.sim.instances.len() / 2 {
            self.sweep();
        }
    }

    /// Drops the instances that are over, and reports those that finished by themselves.
    pub(super) fn sweep(&mut self) {
        let halted = self.sim.instances.iter().filter(|instance| instance.status == Status::Halted).count();
        let mut surplus = halted.saturating_sub(MOST_HALTED);
        let mut kept = 0;
        self.sim.retain(|instance| {
            if !instance.family.is_root() {
                kept += usize::from(instance.status == Status::Playing);
                return instance.status == Status::Playing;
            }
            let evicted = surplus > 0 && instance.status == Status::Halted;
            surplus -= usize::from(evicted);
            if evicted || instance.status == Status::Finished {
                let finished =
                    Event::Finished { instance: self.ids.id(instance.id), effect: self.ids.id(instance.effect) };
                self.events.extend(self.places.remove(instance.id).map(|_| finished));
                return false;
            }
            self.places[instance.id] = kept;
            kept += 1;
            true
        });
    }
}
