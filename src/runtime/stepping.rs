//! Advancing time.

use std::time::Duration;

use super::{Event, Runtime, enter};
use crate::sim::{Instance, News, Notice, Status};

/// Halted instances that wait for a reload. Beyond this the oldest finish, or a faulty one-shot would pile up.
const MOST_HALTED: usize = 1024;
/// After a step, there are at least this many instances for each that has ended and is yet to be swept.
const INSTANCES_PER_ENDED: usize = 8;

impl Runtime {
    /// Reloads what has changed, then runs the fixed steps that bring the effects up to `dt` seconds later. The last
    /// step may end after that moment, and frames are drawn back at the moment itself.
    ///
    /// At most 0.25 s (or one step, if that is longer) is simulated, and more is dropped. A `dt` of 0, below 0 or NaN
    /// moves nothing on, so in a paused game it only reloads, prewarms, and makes new instances show.
    pub fn update(&mut self, dt: impl Into<f64>) {
        enter(|| self.advance(Some(dt.into())));
    }

    /// Reloads what has changed, then runs exactly one step of every effect, for a host with a fixed step of its own.
    /// Give [`Config::step_rate`](crate::Config) the same rate, and draw with [`Runtime::write_frame_at`].
    pub fn step(&mut self) {
        enter(|| self.advance(None));
    }

    /// Bounds the time that one update spends on catching up, which is all its steps after the first. The default is
    /// 16 ms, and `None` is no bound.
    ///
    /// Past the budget, the effects that cost most sit out the rest of the update and so run slow, while the others keep
    /// exact time. [`Event::Slowed`] names each such effect.
    pub fn set_update_budget(&mut self, budget: Option<Duration>) {
        self.sim.allowance.catching_up = budget.unwrap_or(Duration::MAX);
    }

    /// Bounds the time that one update or step spends on `prewarm` and on [late starts](crate::Play::time). Each such
    /// instance appears once it has had its turn, in the order played, so the update in which it does depends on the
    /// machine. An update takes at least one prewarming step. With `None`, every instance appears in its first update.
    ///
    /// Until this is called, an update has 4 ms, and [`Runtime::step`] has no bound.
    pub fn set_prewarm_budget(&mut self, budget: Option<Duration>) {
        self.sim.allowance.prewarming = Some(budget.unwrap_or(Duration::MAX));
    }

    /// Takes an update of `dt` seconds; or with `None`, one step.
    fn advance(&mut self, dt: Option<f64>) {
        self.revision += 1;
        self.begin();
        let mut update = self.sim.begin_update(dt);
        while update.has_steps_left() {
            self.watch_the_view();
            self.sim.take_step(&mut update);
            self.drawing.get_mut().hold_pictures(&self.sim);
            self.take_notices();
        }
        self.sim.end_update(update);
        self.take_notices();
    }

    fn begin(&mut self) {
        // A host that never takes its events loses the oldest, but never those of the update it has just made.
        let kept = self.sim.world.limits.queued_events.saturating_mul(8);
        if self.events.len() > kept.saturating_mul(2) {
            self.dropped_events += self.events.drain(..self.events.len() - kept).len() as u64;
        }
        self.reload_changed();
    }

    pub(super) fn take_notices(&mut self) {
        let sim = &mut self.sim;
        self.events.extend(sim.notices.drain(..).map(|Notice { id, effect, news }| {
            let (instance, effect) = (self.ids.id(id), self.ids.id(effect));
            match news {
                News::Signal { name, args } => Event::Signal { instance, effect, name, args, step: sim.world.steps },
                News::Error(error) => Event::Error { effect, instance: Some(instance), error },
                News::Slowed => Event::Slowed { effect },
            }
        }));
        // A sweep moves nearly every instance, so among many instances it waits until several have ended.
        if sim.is_reordered || sim.ended > sim.instances.len() / INSTANCES_PER_ENDED {
            self.sweep();
        } else if sim.ended > 0 {
            self.report_finished();
        }
    }

    /// Reports the instances that have finished by themselves. They keep their places in the order until the next sweep.
    fn report_finished(&mut self) {
        let Self { sim, events, places, ids, .. } = self;
        let ended = sim.instances.iter().filter(|it| it.status != Status::Playing && it.family.is_root());
        // A sweep also bounds the halted instances, and takes away a preview's scenery.
        if ended.clone().any(|instance| instance.status == Status::Halted || instance.driven) {
            return self.sweep();
        }
        let unreported = ended.filter(|instance| places.remove(instance.id).is_some());
        events.extend(unreported.map(|it| Event::Finished { instance: ids.id(it.id), effect: ids.id(it.effect) }));
    }

    /// Takes an instance away without a report. It keeps its place in the order until the next sweep.
    pub(super) fn remove(&mut self, number: usize) {
        self.revision += 1;
        self.sim.retire_family(number, Status::Finished);
        self.places.remove(self.sim.instances[number].id);
    }

    /// Takes away the host's instances that are chosen, without a report.
    pub(super) fn remove_where(&mut self, is_chosen: impl Fn(&Instance) -> bool) {
        for number in 0..self.sim.instances.len() {
            if self.sim.instances[number].family.is_root() && is_chosen(&self.sim.instances[number]) {
                self.remove(number);
            }
        }
        self.sweep();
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
