//! Makes new instances ready for their first step, and takes the steps that they start with: those of the script's
//! `prewarm`, or those up to the time that the host has asked for.

use std::{ops::Range, time::Duration};

use super::{effects::charge, preview::drive, record::record, simulation::Simulation};
use crate::{
    clock::Stopwatch,
    sim::{
        particles::{Step, device, flush},
        state::{EffectState, Instance, Status, family_of, follow_parent, for_family, root_of},
    },
};

impl Simulation {
    /// Goes through the families in order, for as long as the host's budget lasts.
    #[inline(never)]
    pub(super) fn prewarm(&mut self) {
        self.has_prewarming = false;
        let mut is_unfinished = false;
        let mut root = 0;
        // Most instances are past all this.
        let is_waiting = |it: &Instance| it.prewarm_left > 0 || !it.has_begun && it.status == Status::Playing;
        while let Some(offset) = self.instances[root..].iter().position(is_waiting) {
            root = root_of(&self.instances, root + offset);
            let instance = &self.instances[root];
            if instance.status == Status::Playing && instance.paused.is_none() {
                if !instance.has_begun {
                    self.begin_instance(root);
                }
                if self.prewarm_left(root) > 0 && self.prewarm_left.is_some() {
                    self.prewarm_family(root);
                }
            }
            let instance = &self.instances[root];
            is_unfinished |= instance.status == Status::Playing && !instance.has_begun || self.prewarm_left(root) > 0;
            root = family_of(&self.instances, root).end;
        }
        self.has_prewarming = is_unfinished;
        self.effects.values_mut().for_each(|loaded| loaded.state.last_recorded = None);
    }

    /// The most steps that any member of a family has to take.
    fn prewarm_left(&self, root: usize) -> u64 {
        self.instances[family_of(&self.instances, root)].iter().map(|member| member.prewarm_left).max().unwrap_or(0)
    }

    fn begin_instance(&mut self, number: usize) {
        let instance = &mut self.instances[number];
        let effect = instance.effect;
        let loaded = &mut self.effects[effect];
        instance.has_begun = true;
        instance.prewarm_left = instance.prewarm_steps(&loaded.effect, &self.world);
        if let Some(time) = instance.late_start {
            let most = self.world.limits.prewarm.as_secs_f64().max(self.world.step);
            let steps = (time.min(most) / self.world.step).round() as u64;
            instance.prewarm_left = instance.prewarm_left.max(steps);
        }
        if instance.driven && loaded.effect.drive.is_some() {
            let mut stopwatch = Stopwatch::start();
            loaded.state.time_budget.resume(stopwatch);
            drive(self, number);
            self.instances[number].track.jump();
            charge(&mut self.step_of(effect), &mut stopwatch);
            self.deliver();
        }
    }

    /// Takes a family's steps, until the host's budget is spent. Prewarming has a time limit of its own.
    fn prewarm_family(&mut self, root: usize) {
        let effect = self.instances[root].effect;
        let stopwatch = Stopwatch::start();
        let freed = self.budget.freed;
        let instance = &mut self.instances[root];
        if instance.steps > 0 && instance.prewarm_left > 0 {
            // The host may have moved the instance since the last update's share of prewarming.
            instance.track.jump();
        }
        let state = &mut self.effects[effect].state;
        std::mem::swap(&mut state.time_budget, &mut state.other_time_budget);
        state.time_budget.renew();
        state.time_budget.deduct(instance.prewarm_time);
        state.time_budget.resume(stopwatch);

        let mut left = self.prewarm_left(root);
        while left > 0 {
            let family = family_of(&self.instances, root);
            prewarm_once(&mut self.step_of(effect), family, left);
            self.budget.freed = freed;
            self.budget.forget_births();
            self.deliver();
            device::submit(self);
            device::collect(self, false);
            self.skip_ahead(root, stopwatch);
            left = self.prewarm_left(root);
            if self.prewarm_left < Some(stopwatch.elapsed()) {
                break;
            }
        }
        let state = &mut self.effects[effect].state;
        let spent = stopwatch.elapsed();
        state.time_budget.pause(Stopwatch::start());
        // This leaves out what is not charged, such as compiling kernels for a GPU.
        let charged = state.time_budget.used();
        std::mem::swap(&mut state.time_budget, &mut state.other_time_budget);
        state.usage.total += spent;
        self.prewarm_left = self.prewarm_left.and_then(|left| left.checked_sub(spent));
        let instance = &mut self.instances[root];
        instance.prewarm_time = if left > 0 { charged } else { Duration::ZERO };
    }

    /// Sets a late starter's clocks forward over the time that it won't simulate. That is all but the last steps that
    /// the limit on prewarming allows; or all that are left, once half of the time limit has gone since `stopwatch`
    /// started. The script didn't ask for those steps, and must not be halted for them.
    fn skip_ahead(&mut self, root: usize, stopwatch: Stopwatch) {
        let (instance, step) = (&mut self.instances[root], self.world.step);
        let Some(time) = instance.late_start else { return };
        let has_prewarmed =
            instance.steps >= instance.prewarm_steps(&self.effects[instance.effect].effect, &self.world);
        let gives_up = has_prewarmed && instance.prewarm_time + stopwatch.elapsed() > self.world.limits.load_time / 2;
        let dropped = if gives_up { instance.prewarm_left } else { 0 };
        let left = instance.prewarm_left - dropped;
        let skipped = (((time - instance.time()) / step).round() - left as f64).max(0.0) * step;
        instance.late_start.take_if(|_| left == 0);
        for_family(&mut self.instances, root, |member| {
            member.prewarm_left = member.prewarm_left.saturating_sub(dropped);
            member.timeline.time_before += if member.steps > 0 { skipped } else { 0.0 };
        });
    }
}

/// Steps the members of a family that have `left` steps to take. A child that prewarms so catches up with its parent.
fn prewarm_once(step: &mut Step, family: Range<usize>, left: u64) {
    for number in family.clone() {
        if step.instances[number].prewarm_left == left && step.effect_state.overrun.is_none() {
            step.effect_state.last_recorded = Some(number);
            step.instances.get_mut(number).script.outbox.muted = true;
            if number != family.start {
                follow_parent(&mut step.instances, number, &step.world.limits);
            }
            record(step, number);
        }
    }
    flush(step);
    for number in family {
        let member = step.instances.get_mut(number);
        member.prewarm_left -= u64::from(member.prewarm_left == left);
        member.script.outbox.muted = false;
    }
    let EffectState { overrun, time_budget, .. } = step.effect_state;
    if overrun.is_none() && time_budget.is_spent() {
        *overrun = Some(step.script.vm.out_of_time(step.effect.place, time_budget));
    }
}
