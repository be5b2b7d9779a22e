//! Advancing time.

use std::time::{Duration, Instant};

use super::{Event, Runtime};
use crate::{
    script::{Budget, Spending},
    sim::{CONVOY, INSTANT, Status, Timing},
    simd::prefetch_all,
};

/// Most seconds that one update simulates.
const LONGEST_UPDATE: f64 = 0.25;
/// Emitters are timed in one step out of this many, since reading the clock costs as much as a small emitter.
const STEPS_PER_TIMING: u64 = 16;
/// Halted instances that wait for a reload. Beyond this the oldest finish, or a faulty one-shot would pile up.
const MOST_HALTED: usize = 1024;

impl Runtime {
    /// Reloads what has changed, then runs the fixed steps that fit in `dt` seconds and carries the rest over.
    ///
    /// At most 0.25 s (or one step, if that is longer) is simulated, and more is dropped. A `dt` of 0, below 0 or
    /// NaN simulates nothing, so `update(0.0)` reloads a paused game's effects.
    pub fn update(&mut self, dt: impl Into<f64>) {
        self.begin();
        let (dt, step) = (dt.into(), self.world.step);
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
        self.entries.iter_mut().for_each(|entry| entry.instance.anchor());
    }

    /// Reloads what has changed, then runs exactly one step, for a host with a fixed step of its own. Give
    /// [`Config::step_rate`](crate::Config) the same rate, and draw with [`Runtime::write_frame_at`].
    pub fn step(&mut self) {
        self.begin();
        (self.lockstep, self.ahead) = (true, 0.0);
        self.step_all(Timing { early: 0.0, span: self.world.step, lockstep: true });
    }

    fn begin(&mut self) {
        // A host that never takes its events loses the oldest, but never those of the update it has just made.
        let kept = self.world.limits.queued_events.saturating_mul(8);
        if self.events.len() > kept.saturating_mul(2) {
            self.dropped_events += self.events.drain(..self.events.len() - kept).len() as u64;
        }
        self.reload_changed();
    }

    fn step_all(&mut self, timing: Timing) {
        self.world.timed = self.steps.is_multiple_of(STEPS_PER_TIMING);
        self.steps += 1;
        for slot in self.effects.values_mut() {
            slot.spent = [Duration::ZERO; 2];
            if self.world.timed {
                slot.loaded.emitters.iter_mut().for_each(|running| running.counts.time = Duration::ZERO);
            }
        }
        let (mut next, mut now) = (0, Instant::now());
        while let Some(effect) = self.entries.get(next).map(|entry| entry.effect) {
            let run = self.entries[next..].iter().take(CONVOY).take_while(|entry| entry.effect == effect).count();
            now = self.step_run(next..next + run, timing, now);
            next += run;
        }
        for slot in self.effects.values_mut() {
            slot.loaded.deliver(&mut self.entries, (&self.world, &mut self.work), true);
        }
        if self.clutter > 0 {
            self.sweep();
        }
    }

    /// Steps neighbouring instances of one effect, starting at `start`. Gives the time at which that ended.
    fn step_run(&mut self, run: std::ops::Range<usize>, timing: Timing, start: Instant) -> Instant {
        let (effect, limits) = (self.entries[run.start].effect, &self.world.limits);
        let Some(slot) = self.effects.get_mut(effect.0) else { return start };
        let budget = |allowed: Duration, spent: Duration, kind| Budget {
            allowed,
            ..Budget::new(start, allowed.saturating_sub(spent), kind)
        };
        let mut stepping = budget(limits.step_time, slot.spent[0], Spending::Stepping);
        let mut prewarming = budget(limits.load_time, slot.spent[1], Spending::Prewarming);
        let (deadline, quota) = (stepping.deadline, (limits.queued_events, limits.lua_memory / 4));
        let (mut overrun, mut last) = (None, None);
        let mut next = run.start;
        while next < run.end {
            if self.entries[next].instance.is_cruising() {
                let (from, finished);
                (from, (next, finished)) = (
                    next,
                    slot.loaded.cruise((&mut self.entries, next..run.end), (&mut self.world, &mut self.work), timing),
                );
                self.clutter += finished;
                last = if next > from { Some(next - 1) } else { last };
                if next == run.end {
                    break;
                }
            }
            let index = next;
            next += 1;
            // Small instances are otherwise held up by their memory, each part of which is found through the last.
            if let Some([_, _, near, _, middle, _, far, _, farthest]) = self.entries[index..].first_chunk() {
                prefetch_all(farthest);
                far.instance.prefetch();
                middle.instance.prefetch_pools();
                near.instance.prefetch_particles();
            }
            let entry = &mut self.entries[index];
            if entry.instance.status == Status::Playing && entry.paused.is_none() {
                self.work.instance = index;
                self.work.outbox.signal_room =
                    (quota.0.saturating_sub(slot.signals.0), quota.1.saturating_sub(slot.signals.1));
                let result = entry.instance.step(
                    &mut slot.loaded,
                    (&mut self.world, &mut self.work),
                    timing,
                    [&mut stepping, &mut prewarming],
                );
                let (outbox, instance, step) = (&mut self.work.outbox, entry.id, self.steps);
                if !outbox.signals.is_empty() {
                    slot.signals = (quota.0 - outbox.signal_room.0, quota.1 - outbox.signal_room.1);
                    self.events.extend(outbox.signals.drain(..).map(|(name, args)| Event::Signal {
                        instance,
                        effect,
                        name,
                        args,
                        step,
                    }));
                }
                last = Some(index);
                if let Err(error) = result {
                    if [stepping, prewarming].iter().any(|budget| error.message() == budget.message()) {
                        overrun = Some(error);
                        break;
                    }
                    entry.instance.retire(Status::Halted, &mut self.world);
                    self.events.push(Event::Error { effect, instance: Some(instance), error });
                }
            }
            self.clutter += usize::from(entry.instance.status != Status::Playing);
        }
        slot.loaded.deliver(&mut self.entries, (&self.world, &mut self.work), false);
        self.world.machine.excuse(&mut stepping.deadline);
        let end = Instant::now();
        // The deadline has been moved on by the time spent on prewarming, compiling and fresh memory.
        let excused = stepping.deadline - deadline;
        slot.spent = [slot.spent[0] + (end - start).saturating_sub(excused), slot.spent[1] + excused];
        if overrun.is_none() && last.is_some() && end > stepping.deadline && slot.loaded.vm.has_functions() {
            overrun = Some(slot.loaded.vm.diagnostic(slot.loaded.effect.place, stepping.message()));
        }
        if let Some(error) = overrun {
            // The time is shared, so halting only the instance that ran out would let each of the others run out too.
            for entry in self
                .entries
                .iter_mut()
                .filter(|entry| entry.effect == effect && entry.instance.status == Status::Playing)
            {
                entry.instance.retire(Status::Halted, &mut self.world);
            }
            self.clutter += 1;
            self.events.push(Event::Error { effect, instance: last.map(|last| self.entries[last].id), error });
        }
        end
    }

    /// Takes an instance away without a report. Its entry stays until the next sweep.
    pub(super) fn remove(&mut self, index: usize) {
        let entry = &mut self.entries[index];
        entry.instance.retire(Status::Finished, &mut self.world);
        self.places.remove(entry.id.0);
        self.clutter += 1;
    }

    pub(super) fn sweep_if_cluttered(&mut self) {
        if self.clutter > 64 + self.entries.len() / 2 {
            self.sweep();
        }
    }

    /// Drops the entries of instances that are over, and reports those that finished by themselves.
    pub(super) fn sweep(&mut self) {
        let halted = self.entries.iter().filter(|entry| entry.instance.status == Status::Halted).count();
        let (mut surplus, mut kept) = (halted.saturating_sub(MOST_HALTED), 0);
        self.entries.retain(|entry| {
            let evicted = surplus > 0 && entry.instance.status == Status::Halted;
            surplus -= usize::from(evicted);
            if evicted || entry.instance.status == Status::Finished {
                let finished = self
                    .places
                    .remove(entry.id.0)
                    .map(|_| Event::Finished { instance: entry.id, effect: entry.effect });
                self.events.extend(finished);
                return false;
            }
            self.places[entry.id.0] = kept;
            kept += 1;
            true
        });
        self.clutter = 0;
    }
}

#[cfg(test)]
mod tests {
    use crate::{Config, Play, Runtime};

    #[test]
    fn a_steady_instance_cruises_even_as_it_moves_until_the_host_changes_it() {
        let mut runtime = Runtime::new(Config::default());
        let script = "return fx.effect { params = { n = 9 }, fx.emitter { rate = function(e) return e.params.n end } }";
        let effect = runtime.load_str("steady.lua", script).unwrap();
        let id = runtime.play(effect, Play::at([0.0; 2])).unwrap();
        for step in 0..100 {
            runtime.instance(id).unwrap().move_to([step as f32, 0.0]);
            runtime.step();
            assert_eq!(runtime.entries[0].instance.is_cruising(), step > 0, "after step {step}");
        }
        runtime.instance(id).unwrap().set("n", 5).unwrap();
        assert!(!runtime.entries[0].instance.is_cruising());
    }
}
