//! All effects and instances, and one step of them.

use std::time::Duration;

use slotmap::{DefaultKey, SlotMap};

use super::{
    drive::drive,
    family::{Family, follow_parent},
    flush::flush,
    instance::Instance,
    loaded::Loaded,
    record::record,
    step::{Notice, Step, Workspace},
    timeline::change_step,
    track::{Pose, Timing},
    world::World,
};
use crate::{Diagnostic, clock::Stopwatch, compile::Schema};

/// Emitters are timed in one step out of this many, since reading the clock costs as much as a small emitter.
const STEPS_PER_TIMING: u64 = 16;
/// Instances of an effect that are recorded between looks at its time limit.
const INSTANCES_PER_CHECK: usize = 64;

pub struct Simulation {
    pub world: World,
    pub effects: SlotMap<DefaultKey, Loaded>,
    /// In the order played, each [family](super::family) together. Those that have finished stay until they are
    /// [dropped](Self::retain).
    pub instances: Vec<Instance>,
    /// What the last step has for the host, in order.
    pub notices: Vec<Notice>,
    /// Roughly how many instances have stopped playing since some were last dropped, and whether any has moved since.
    pub ended: usize,
    pub is_reordered: bool,
    pub dropped_children: u64,
    /// What prewarming may take in an update, and what it has taken in this one.
    pub prewarm_budget: Duration,
    pub prewarm_spent: Duration,
    /// Whether some instance may have yet to begin, or to finish prewarming.
    pub(super) has_prewarming: bool,
    /// Instances played so far.
    pub(super) serials: u64,
    /// Children that have been started in this step, and memory for putting them in order.
    pub(super) newcomers: Vec<Instance>,
    pub(super) displaced: Vec<Instance>,
    pub(super) work: Workspace,
}

impl Simulation {
    pub fn new(world: World) -> Self {
        Self {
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
            loaded.set_the_scene(&mut self.world);
        }
        self.has_prewarming = true;
        self.instances.push(instance);
        self.instances.last_mut()
    }

    pub fn use_priorities(&mut self) {
        self.world.priorities.are_used = true;
    }

    /// Drops some of the instances that are not playing.
    pub fn retain(&mut self, mut keeps: impl FnMut(&Instance) -> bool) {
        let mut previews = Vec::new();
        self.instances.retain(|instance| {
            let is_kept = keeps(instance);
            if !is_kept {
                let loaded = &mut self.effects[instance.effect];
                loaded.free_span(instance);
                if instance.driven && loaded.scene.is_in_use() && !previews.contains(&instance.effect) {
                    previews.push(instance.effect);
                }
            }
            is_kept
        });
        for effect in previews {
            if !self.instances.iter().any(|instance| instance.driven && instance.effect == effect) {
                self.effects[effect].clear_the_scene(&mut self.world);
            }
        }
        self.ended = 0;
        self.is_reordered = false;
    }

    pub fn step(&mut self, timing: Timing) {
        if self.world.wants_gpu() {
            self.place_emitters();
        }
        self.begin(timing);
        if self.has_prewarming {
            self.prewarm();
        }
        let mut stopwatch = Stopwatch::start();
        self.record(timing, &mut stopwatch);
        self.run_queues(&mut stopwatch);
        self.deliver();
        self.evict();
        if self.world.wants_gpu() {
            self.submit_to_gpu();
        }
    }

    /// The host's next moves start from where it has everything now.
    pub fn end_update(&mut self) {
        self.instances.iter_mut().for_each(|instance| instance.track.anchor = instance.track.latest);
        self.world.level.write().colliders.end_update();
    }

    fn begin(&mut self, timing: Timing) {
        self.work.is_timed = self.world.steps.is_multiple_of(STEPS_PER_TIMING);
        self.world.steps += 1;
        self.world.freed = 0;
        for loaded in self.effects.values_mut() {
            loaded.begin_step();
            for shared in &mut loaded.emitters {
                shared.made_endless = false;
                shared.counts.time *= u32::from(!self.work.is_timed);
            }
        }
        self.rank_priorities();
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

    pub(super) fn step_of(&mut self, effect: DefaultKey) -> Step<'_> {
        let loaded = &mut self.effects[effect];
        Step { world: &mut self.world, work: &mut self.work, loaded, instances: &mut self.instances }
    }

    /// Records every instance, in the order played. Each effect is charged from one lap of `stopwatch` to the next.
    fn record(&mut self, timing: Timing, stopwatch: &mut Stopwatch) {
        let mut next = 0;
        while let Some(effect) = self.instances.get(next).map(|instance| instance.effect) {
            let mut step = self.step_of(effect);
            step.loaded.budget.resume(*stopwatch);
            let most = next + INSTANCES_PER_CHECK;
            while let Some(instance) =
                step.instances.get(next).filter(|instance| instance.effect == effect && next < most)
            {
                if instance.is_showing() && instance.paused.is_none() && step.loaded.overrun.is_none() {
                    step.loaded.last_recorded = Some(next);
                    record_instance(&mut step, next, timing).unwrap_or_else(|error| step.fail(next, 0, error));
                }
                next += 1;
            }
            charge(step.loaded, stopwatch);
        }
    }

    fn run_queues(&mut self, stopwatch: &mut Stopwatch) {
        for loaded in self.effects.values_mut().filter(|loaded| loaded.last_recorded.is_some()) {
            loaded.budget.resume(*stopwatch);
            flush(&mut Step { world: &mut self.world, work: &mut self.work, loaded, instances: &mut self.instances });
            charge(loaded, stopwatch);
        }
    }
}

/// Charges an effect for the time since its budget resumed.
pub(super) fn charge(loaded: &mut Loaded, stopwatch: &mut Stopwatch) {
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
    let instance = &mut step.instances[number];
    if let Some(function) = step.loaded.effect.drive.filter(|_| instance.driven) {
        instance.driven_steps += 1;
        let time = instance.driven_steps as f64 * step.world.step;
        drive(step, number, function, time)?;
    }
    let instance = &mut step.instances[number];
    let time_scale = instance.controls.time_scale;
    if time_scale == 0.0 || instance.is_out_of_view {
        // As when it is paused, a move is a teleport.
        if instance.track.latest != instance.track.to {
            instance.track.jump();
        }
        return Ok(());
    }
    let seconds = step.world.step * time_scale;
    if seconds != instance.step() {
        change_step(instance, step.loaded, seconds);
    }
    if instance.family.is_root() || !follow_parent(step, number) {
        step.instances[number].track.advance(seconds, time_scale, timing);
    }
    record(step, number);
    Ok(())
}
