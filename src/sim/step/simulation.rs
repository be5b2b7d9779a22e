//! All effects and instances, and one step of them.

use std::time::Duration;

use slotmap::{DefaultKey, SlotMap};

use super::{deliver::Notice, preview::drive, record::move_and_record};
use crate::{
    clock::Stopwatch,
    compile::Schema,
    script::Command,
    sim::{
        loaded::Loaded,
        particles::{
            Particles, Step, Workspace,
            device::{self, Effects},
            flush,
        },
        state::{EffectState, Family, Instance, ParticleBudget, Pose, Status, Timing, World},
    },
};

/// Emitters are timed in one step out of this many, since reading the clock costs as much as a small emitter.
const STEPS_PER_TIMING: u64 = 16;
/// Instances of an effect that are recorded between looks at its time limit.
const INSTANCES_PER_CHECK: usize = 64;

pub struct Simulation {
    pub world: World,
    pub budget: ParticleBudget,
    pub effects: SlotMap<DefaultKey, Loaded>,
    /// In the order played, each [family](crate::sim::family_of) together. Instances that have finished stay until they
    /// are [dropped](Self::retain).
    pub instances: Vec<Instance>,
    /// What the last step has for the host, in order.
    pub notices: Vec<Notice>,
    /// Roughly how many instances have stopped playing since some were last dropped, and whether any has changed its
    /// number since.
    pub ended: usize,
    pub is_reordered: bool,
    pub dropped_children: u64,
    /// What prewarming may take in an update, and what it has taken in this one.
    pub prewarm_budget: Duration,
    pub prewarm_spent: Duration,
    /// Whether some instance may have yet to begin, or to finish prewarming.
    pub(in crate::sim) has_prewarming: bool,
    /// Instances played so far.
    pub(super) serials: u64,
    /// Children that have been started in this step, and memory for putting them in order.
    pub(super) newcomers: Vec<Instance>,
    pub(super) displaced: Vec<Instance>,
    pub(super) work: Workspace,
    /// Memory for what a preview's `drive` commands.
    pub(super) commands: Vec<Command>,
}

impl Simulation {
    pub fn new(world: World) -> Self {
        Self {
            budget: ParticleBudget::new(world.limits.particles),
            world,
            effects: SlotMap::new(),
            instances: Vec::new(),
            notices: Vec::new(),
            ended: 0,
            is_reordered: false,
            dropped_children: 0,
            prewarm_budget: Duration::MAX,
            prewarm_spent: Duration::ZERO,
            has_prewarming: false,
            serials: 0,
            newcomers: Vec::new(),
            displaced: Vec::new(),
            work: Workspace::default(),
            commands: Vec::new(),
        }
    }

    /// `None` if there is no such effect.
    pub fn play(&mut self, effect: DefaultKey, pose: Pose, seed: u64, is_driven: bool) -> Option<&mut Instance> {
        let loaded = self.effects.get_mut(effect)?;
        let mut instance = Instance::new(effect, pose, seed, &self.world);
        loaded.add(&mut instance, Schema::ROOT);
        self.serials += 1;
        instance.family = Family::of_root(self.serials);
        instance.driven = is_driven;
        instance.moves_by_steps = is_driven;
        if is_driven {
            loaded.scene.set(&mut self.world, &loaded.effect, &loaded.script.vm);
        }
        self.has_prewarming = true;
        self.instances.push(instance);
        self.instances.last_mut()
    }

    pub fn use_priorities(&mut self) {
        self.budget.has_priorities = true;
    }

    /// Drops some of the instances that are not playing.
    pub fn retain(&mut self, mut keeps: impl FnMut(&Instance) -> bool) {
        for dropped in self.instances.extract_if(.., |instance| !keeps(instance)) {
            self.effects[dropped.effect].free_span(&dropped);
        }
        for (effect, loaded) in self.effects.iter_mut().filter(|(_, loaded)| loaded.scene.is_in_use()) {
            if !self.instances.iter().any(|instance| instance.driven && instance.effect == effect) {
                loaded.scene.clear(&mut self.world);
            }
        }
        self.ended = 0;
        self.is_reordered = false;
    }

    /// Takes every instance through one step.
    pub fn step(&mut self, timing: Timing) {
        device::prepare(self);
        self.begin(timing);
        if self.has_prewarming {
            self.prewarm();
        }
        let mut stopwatch = Stopwatch::start();
        self.record(timing, &mut stopwatch);
        self.each_effect(|step| {
            if step.effect_state.last_recorded.is_some() {
                step.effect_state.time_budget.resume(stopwatch);
                flush(step);
                charge(step, &mut stopwatch);
            }
        });
        self.deliver();
        self.evict();
        device::submit(self);
    }

    /// The host's next moves start from where it has everything now.
    pub fn end_update(&mut self) {
        self.instances.iter_mut().for_each(|instance| instance.track.anchor = instance.track.latest);
        self.world.level.write().colliders.end_update();
    }

    fn begin(&mut self, timing: Timing) {
        self.work.is_timed = self.world.steps.is_multiple_of(STEPS_PER_TIMING);
        self.world.steps += 1;
        for loaded in self.effects.values_mut() {
            loaded.script.begin_step();
            loaded.state.time_budget.renew();
            loaded.state.last_recorded = None;
            for run in &mut loaded.emitters {
                run.code.made_endless = false;
                run.counts.time *= u32::from(!self.work.is_timed);
            }
        }
        self.budget.begin_step(self.instances.iter().filter(|it| it.status == Status::Playing).map(|instance| {
            let own = self.effects[instance.effect].emitters[instance.emitters.clone()].iter();
            let evictable = own.map(|run| run.particles.evictable(instance.span, &run.states[instance.span]));
            (instance.controls.priority, evictable.sum())
        }));
        let colliders = &mut self.world.level.write().colliders;
        if !colliders.is_empty() {
            colliders.begin_step(timing.early / timing.span);
            self.world.cpu.vectorize(
                #[inline(always)]
                || colliders.refresh_clearances(),
            );
            if timing.lockstep {
                colliders.end_update();
            }
        }
    }

    pub(in crate::sim) fn step_of(&mut self, effect: DefaultKey) -> Step<'_> {
        self.effects[effect].step(effect, &mut self.instances, &self.world, &mut self.budget, &mut self.work)
    }

    /// Records every instance, in the order played. Each effect is charged from one lap of `stopwatch` to the next.
    fn record(&mut self, timing: Timing, stopwatch: &mut Stopwatch) {
        let takes_step =
            |it: &Instance, state: &EffectState| it.is_showing() && it.paused.is_none() && state.overrun.is_none();
        let mut next = 0;
        while let Some(instance) = self.instances.get(next) {
            let (effect, first) = (instance.effect, next);
            let loaded = &mut self.effects[effect];
            loaded.state.time_budget.resume(*stopwatch);
            // A preview's `drive` may change the world, so it runs outside the effect's step, and starts a new lap.
            let has_drive = loaded.effect.drive.is_some();
            if has_drive && instance.driven && takes_step(instance, &loaded.state) {
                self.instances[next].driven_steps += 1;
                next += usize::from(!drive(self, next));
            }
            let mut step = self.step_of(effect);
            while let Some(instance) = step.instances.get(next)
                && instance.effect == effect
                && next < first + INSTANCES_PER_CHECK
                && !(instance.driven && has_drive && next > first)
            {
                if takes_step(instance, step.effect_state) {
                    step.effect_state.last_recorded = Some(next);
                    move_and_record(&mut step, next, timing);
                }
                next += 1;
            }
            charge(&mut step, stopwatch);
        }
    }

    /// Takes back the room that has been borrowed from lower priorities, by removing their oldest particles.
    fn evict(&mut self) {
        let mut rank = 0;
        while let Some(priority) = self.budget.lender(rank) {
            for instance in &self.instances {
                if self.budget.excess() == 0 {
                    return;
                }
                let lends = instance.controls.priority == priority && instance.status == Status::Playing;
                for index in instance.emitters.clone().filter(|_| lends) {
                    let (run, span) = (&mut self.effects[instance.effect].emitters[index], instance.span);
                    let count = self.budget.excess().min(run.particles.evictable(span, &run.states[span]));
                    run.particles.evict(span, &mut run.states[span], count);
                    run.counts.recycled = run.counts.recycled.saturating_add(count as u64);
                    self.budget.release(count);
                }
            }
            rank += 1;
        }
    }
}

impl Effects for Simulation {
    type Particles = Particles;

    fn world(&mut self) -> &mut World {
        &mut self.world
    }

    fn each_effect(&mut self, mut work: impl FnMut(&mut Step)) {
        for (key, loaded) in &mut self.effects {
            work(&mut loaded.step(key, &mut self.instances, &self.world, &mut self.budget, &mut self.work));
        }
    }

    fn deliver(&mut self) {
        Self::deliver(self);
    }
}

/// Charges an effect for the time since its time budget resumed, and starts the next lap.
pub fn charge(Step { effect, script, effect_state: state, .. }: &mut Step, stopwatch: &mut Stopwatch) {
    *stopwatch = Stopwatch::start();
    state.time_budget.pause(*stopwatch);
    if state.time_budget.ran_out() && state.last_recorded.is_some() && script.vm.has_functions() {
        state.overrun.get_or_insert_with(|| script.vm.out_of_time(effect.place, &state.time_budget));
    }
}
