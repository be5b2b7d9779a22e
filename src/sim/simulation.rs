//! All effects and instances, and one step of them.

use slotmap::{DefaultKey, SlotMap};

use super::{
    deliver::{deliver, wind_down},
    drive::drive,
    flush::flush,
    instance::{Instance, Status},
    loaded::Loaded,
    record::record,
    step::{Notice, Step, Workspace},
    track::{Pose, Timing},
    world::{INSTANT, World},
};
use crate::{Diagnostic, clock::Stopwatch};

/// Emitters are timed in one step out of this many, since reading the clock costs as much as a small emitter.
const STEPS_PER_TIMING: u64 = 16;
/// Instances of an effect that are recorded between looks at its time limit.
const INSTANCES_PER_CHECK: usize = 64;

pub struct Simulation {
    pub world: World,
    pub effects: SlotMap<DefaultKey, Loaded>,
    /// In the order played. Those that have finished stay until they are [dropped](Self::retain).
    pub instances: Vec<Instance>,
    pub steps: u64,
    /// What the last step has for the host, in order.
    pub notices: Vec<Notice>,
    /// Roughly how many instances have stopped playing since some were last dropped.
    pub ended: usize,
    work: Workspace,
}

impl Simulation {
    pub fn new(world: World) -> Self {
        Self {
            world,
            effects: SlotMap::new(),
            instances: Vec::new(),
            steps: 0,
            notices: Vec::new(),
            ended: 0,
            work: Workspace::default(),
        }
    }

    /// `None` if there is no such effect.
    pub fn play(&mut self, effect: DefaultKey, pose: Pose, seed: u64) -> Option<&mut Instance> {
        let loaded = self.effects.get_mut(effect)?;
        self.instances.push(Instance::new(effect, loaded.add_span(seed), &loaded.effect.defaults, pose, seed));
        self.instances.last_mut()
    }

    /// Finishes an instance at once.
    pub fn finish(&mut self, number: usize) {
        let instance = &mut self.instances[number];
        self.effects[instance.effect].retire(instance, Status::Finished, &mut self.world);
        self.ended += 1;
    }

    /// Drops some of the instances that are not playing.
    pub fn retain(&mut self, mut keeps: impl FnMut(&Instance) -> bool) {
        self.instances.retain(|instance| {
            let is_kept = keeps(instance);
            if !is_kept {
                self.effects[instance.effect].free_span(instance.span);
            }
            is_kept
        });
        self.ended = 0;
    }

    pub fn step(&mut self, timing: Timing) {
        self.begin();
        let mut stopwatch = Stopwatch::start();
        self.record(timing, &mut stopwatch);
        self.run_queues(&mut stopwatch);
        self.deliver();
    }

    fn begin(&mut self) {
        self.work.is_timed = self.steps.is_multiple_of(STEPS_PER_TIMING);
        self.steps += 1;
        self.world.freed = 0;
        for loaded in self.effects.values_mut() {
            loaded.begin_step();
            for shared in &mut loaded.emitters {
                shared.made_endless = false;
                shared.counts.time *= u32::from(!self.work.is_timed);
            }
        }
    }

    /// Records every instance, in the order played. Each effect is charged from one lap of `stopwatch` to the next.
    fn record(&mut self, timing: Timing, stopwatch: &mut Stopwatch) {
        let mut next = 0;
        while let Some(effect) = self.instances.get(next).map(|instance| instance.effect) {
            let loaded = &mut self.effects[effect];
            loaded.budget.resume(*stopwatch);
            let mut step =
                Step { world: &mut self.world, work: &mut self.work, loaded, instances: &mut self.instances };
            let most = next + INSTANCES_PER_CHECK;
            while let Some(instance) =
                step.instances.get(next).filter(|instance| instance.effect == effect && next < most)
            {
                if instance.status == Status::Playing && instance.paused.is_none() && step.loaded.overrun.is_none() {
                    step.loaded.last_recorded = Some(next);
                    record_instance(&mut step, next, timing).unwrap_or_else(|error| step.fail(next, 0, error));
                }
                next += 1;
            }
            charge(loaded, stopwatch);
        }
    }

    fn run_queues(&mut self, stopwatch: &mut Stopwatch) {
        for loaded in self.effects.values_mut().filter(|loaded| loaded.last_recorded.is_some()) {
            loaded.budget.resume(*stopwatch);
            flush(&mut Step { world: &mut self.world, work: &mut self.work, loaded, instances: &mut self.instances });
            charge(loaded, stopwatch);
        }
    }

    fn deliver(&mut self) {
        self.work.listed.sort_unstable();
        for number in self.work.listed.drain(..) {
            let instance = &mut self.instances[number];
            instance.is_listed = false;
            deliver(instance, number, &mut self.effects[instance.effect], &mut self.world, &mut self.notices);
            self.ended += usize::from(instance.status != Status::Playing);
        }
        for (effect, loaded) in &mut self.effects {
            let Some((instance, error)) = loaded.last_recorded.take().zip(loaded.overrun.take()) else { continue };
            // The time is shared, so halting only the instance that ran out would let each of the others run out too.
            for instance in
                self.instances.iter_mut().filter(|each| each.effect == effect && each.status == Status::Playing)
            {
                loaded.retire(instance, Status::Halted, &mut self.world);
            }
            self.notices.push(Notice::Error { instance, error });
            self.ended += 1;
        }
    }
}

/// Charges an effect for the time since its budget resumed.
fn charge(loaded: &mut Loaded, stopwatch: &mut Stopwatch) {
    *stopwatch = Stopwatch::start();
    loaded.budget.pause(*stopwatch);
    if loaded.budget.ran_out()
        && loaded.last_recorded.is_some()
        && loaded.vm().has_functions()
        && loaded.overrun.is_none()
    {
        loaded.overrun = Some(loaded.vm().out_of_time(loaded.effect.place, &loaded.budget));
    }
}

#[inline(always)]
fn record_instance(step: &mut Step, number: usize, timing: Timing) -> Result<(), Diagnostic> {
    let preview = step.loaded.effect.drive.filter(|_| step.instances[number].driven);
    if step.instances[number].steps == 0 {
        std::hint::cold_path();
        if let Some(function) = preview {
            drive(step, number, function, 0.0)?;
            step.instances[number].track.jump();
        }
        prewarm(step, number);
        let instance = &step.instances[number];
        if instance.status != Status::Playing || instance.fault.is_some() || step.loaded.overrun.is_some() {
            super::step::list(&mut step.instances[number], number, &mut step.work.listed);
            return Ok(());
        }
    }
    if let Some(function) = preview {
        let instance = &step.instances[number];
        drive(step, number, function, (instance.steps - instance.prewarmed + 1) as f64 * step.world.step)?;
    }
    step.instances[number].track.advance(step.world.step, timing);
    record(step, number);
    Ok(())
}

/// Takes the steps that an instance starts with, by itself and under a time limit of their own.
#[inline(never)]
fn prewarm(step: &mut Step, number: usize) {
    let steps = (step.loaded.effect.prewarm / step.world.step + INSTANT).floor() as u64;
    step.instances[number].prewarmed = steps;
    if steps == 0 {
        return;
    }
    flush(step);
    step.loaded.other_budget.renew();
    switch_budgets(step.loaded);
    step.instances[number].script.outbox.muted = true;
    let freed = step.world.freed;
    for _ in 0..steps {
        record(step, number);
        flush(step);
        step.world.freed = freed;
        let instance = &mut step.instances[number];
        if step.loaded.overrun.is_none() && step.loaded.budget.is_spent() {
            step.loaded.overrun = Some(step.loaded.vm().out_of_time(step.loaded.effect.place, &step.loaded.budget));
        }
        if instance.fault.is_some() || step.loaded.overrun.is_some() {
            break;
        }
        wind_down(instance, step.loaded, step.world);
        if instance.status != Status::Playing {
            break;
        }
    }
    step.instances[number].script.outbox.muted = false;
    switch_budgets(step.loaded);
}

fn switch_budgets(loaded: &mut Loaded) {
    let now = Stopwatch::start();
    loaded.budget.pause(now);
    std::mem::swap(&mut loaded.budget, &mut loaded.other_budget);
    loaded.budget.resume(now);
}
