//! Makes new instances ready for their first step, and takes the steps that they start with.

use std::time::Duration;

use super::{
    drive::drive,
    family::{family_of, follow_parent},
    flush::flush,
    instance::Status,
    record::record,
    simulation::{Simulation, charge},
    step::Step,
};
use crate::clock::Stopwatch;

impl Simulation {
    /// Goes through the families in order, for as long as the host's budget lasts.
    #[inline(never)]
    pub(super) fn prewarm(&mut self) {
        self.has_prewarming = false;
        let mut is_unfinished = false;
        let mut root = 0;
        while let Some(instance) = self.instances.get(root) {
            if instance.status == Status::Playing && instance.paused.is_none() {
                if !instance.has_begun {
                    self.begin_instance(root);
                }
                if self.prewarm_left(root) > 0 && self.prewarm_spent <= self.prewarm_budget {
                    self.prewarm_family(root);
                }
            }
            let instance = &self.instances[root];
            is_unfinished |= instance.status == Status::Playing && !instance.has_begun || self.prewarm_left(root) > 0;
            root = family_of(&self.instances, root).end;
        }
        self.has_prewarming = is_unfinished;
        self.effects.values_mut().for_each(|loaded| loaded.last_recorded = None);
    }

    /// The most steps that any of a family has to take.
    fn prewarm_left(&self, root: usize) -> u64 {
        self.instances[family_of(&self.instances, root)].iter().map(|member| member.prewarm_left).max().unwrap_or(0)
    }

    fn begin_instance(&mut self, number: usize) {
        let mut step = self.step_of(self.instances[number].effect);
        let instance = &mut step.instances[number];
        instance.has_begun = true;
        instance.prewarm_left = step.loaded.prewarm_steps(instance, step.world);
        let Some(function) = step.loaded.effect.drive.filter(|_| instance.driven) else { return };
        let mut stopwatch = Stopwatch::start();
        step.loaded.budget.resume(stopwatch);
        step.loaded.last_recorded = Some(number);
        drive(&mut step, number, function, 0.0).unwrap_or_else(|error| step.fail(number, 0, error));
        step.instances[number].track.jump();
        charge(step.loaded, &mut stopwatch);
        self.deliver();
    }

    /// It has a time limit of its own.
    fn prewarm_family(&mut self, root: usize) {
        let effect = self.instances[root].effect;
        let stopwatch = Stopwatch::start();
        let freed = self.world.freed;
        let instance = &mut self.instances[root];
        if instance.steps > 0 && instance.prewarm_left > 0 {
            // The host may have moved it since the last update's share of this.
            instance.track.jump();
        }
        let loaded = &mut self.effects[effect];
        std::mem::swap(&mut loaded.budget, &mut loaded.other_budget);
        loaded.budget.renew();
        loaded.budget.deduct(instance.prewarm_time);
        loaded.budget.resume(stopwatch);

        let mut left = self.prewarm_left(root);
        while left > 0 {
            prewarm_once(&mut self.step_of(effect), root, left);
            self.world.freed = freed;
            self.deliver();
            if self.world.wants_gpu() {
                self.submit_to_gpu();
                self.take_gpu_reports(false);
            }
            left = self.prewarm_left(root);
            if self.prewarm_spent + stopwatch.elapsed() > self.prewarm_budget {
                break;
            }
        }
        let loaded = &mut self.effects[effect];
        std::mem::swap(&mut loaded.budget, &mut loaded.other_budget);
        self.prewarm_spent += stopwatch.elapsed();
        let instance = &mut self.instances[root];
        instance.prewarm_time = if left > 0 { instance.prewarm_time + stopwatch.elapsed() } else { Duration::ZERO };
    }
}

/// Steps those of a family that have `left` steps to take. A child that prewarms so catches up with its parent.
fn prewarm_once(step: &mut Step, root: usize, left: u64) {
    let family = family_of(step.instances, root);
    for number in family.clone() {
        if step.instances[number].prewarm_left == left && step.loaded.overrun.is_none() {
            step.loaded.last_recorded = Some(number);
            step.instances[number].script.outbox.muted = true;
            if number != root {
                follow_parent(step, number);
            }
            record(step, number);
        }
    }
    flush(step);
    for member in step.instances[family].iter_mut().filter(|member| member.prewarm_left == left) {
        member.prewarm_left -= 1;
        member.script.outbox.muted = false;
    }
    if step.loaded.overrun.is_none() && step.loaded.budget.is_spent() {
        step.loaded.overrun = Some(step.loaded.vm().out_of_time(step.loaded.effect.place, &step.loaded.budget));
    }
}
