//! All effects and instances, and one step of them.

use std::time::Duration;

use slotmap::{DefaultKey, SlotMap};

use super::{
    deliver::Notice,
    effects::{drive_previews, step_effects},
    evict::{count_holdings, evict},
    update::{Allowance, Need, Pace},
};
use crate::{
    meter::Meter,
    script::Command,
    sim::{
        loaded::Loaded,
        particles::{
            Particles, Step, Workspace,
            device::{self, Effects},
        },
        state::{Family, Instance, ParticleBudget, Pose, Shares, World},
    },
    threads::OwnedItems,
    timing::Timing,
};

/// Who takes a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Cast {
    All,
    /// Only the instances that [await their first step](Instance::awaits_first_step), while the world stands still. They
    /// take the step that the others took last; or if it `is_early`, the step that the others will take next.
    New {
        is_early: bool,
    },
}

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
    pub pace: Pace,
    pub allowance: Allowance,
    /// What prewarming may still take in this update. `None` once it has taken more than it may.
    pub(super) prewarm_left: Option<Duration>,
    /// Whether some instance may be [new](Instance::is_new).
    pub(in crate::sim) has_new: bool,
    /// Whether some instance may have yet to begin, or to finish prewarming.
    pub(in crate::sim) has_prewarming: bool,
    /// Instances played so far.
    pub(in crate::sim) serials: u64,
    /// Children that have been started in this step, and memory for putting them in order.
    pub(super) newcomers: Vec<Instance>,
    pub(super) displaced: Vec<Instance>,
    /// One for each thread that has stepped an effect. The first is the host's thread's.
    pub(super) workspaces: Vec<Workspace>,
    /// Memory for sharing out the budget among effects, and for the place of each instance's effect in their order.
    pub(super) shares: Shares,
    pub(super) owners: Vec<u32>,
    /// Memory for what a preview's `drive` commands.
    pub(super) commands: Vec<Command>,
    /// Memory for choosing which effects to slow.
    pub(super) needs: Vec<Need>,
}

impl Simulation {
    pub fn new(world: World) -> Self {
        Self {
            budget: ParticleBudget::new(&world.limits),
            world,
            effects: SlotMap::new(),
            instances: Vec::new(),
            notices: Vec::new(),
            ended: 0,
            is_reordered: false,
            dropped_children: 0,
            pace: Pace::default(),
            allowance: Allowance::default(),
            prewarm_left: None,
            has_new: false,
            has_prewarming: false,
            serials: 0,
            newcomers: Vec::new(),
            displaced: Vec::new(),
            workspaces: vec![Workspace::default()],
            shares: Shares::default(),
            owners: Vec::new(),
            commands: Vec::new(),
            needs: Vec::new(),
        }
    }

    /// `None` if there is no such effect. A host plays only the [root](crate::compile::Schema::ROOT) `scope`.
    pub fn play(
        &mut self,
        effect: DefaultKey,
        scope: usize,
        pose: Pose,
        seed: u64,
        is_driven: bool,
    ) -> Option<&mut Instance> {
        let loaded = self.effects.get_mut(effect)?;
        let mut instance = Instance::new(effect, pose, seed, &self.world);
        if loaded.state.last_recorded.is_none() {
            loaded.state.usage.time_next_step();
        }
        loaded.add(&mut instance, scope);
        instance.is_new = true;
        self.serials += 1;
        instance.family = Family::of_root(self.serials);
        instance.driven = is_driven;
        instance.moves_by_steps = is_driven;
        if is_driven {
            loaded.scene.set(&mut self.world, &loaded.effect, &loaded.script.vm);
        }
        (self.has_prewarming, self.has_new) = (true, true);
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

    /// Takes instances through one step.
    pub(in crate::sim) fn step(&mut self, timing: Timing, cast: Cast) {
        device::prepare(self);
        self.begin(timing, cast);
        if self.has_prewarming {
            self.prewarm();
        }
        drive_previews(self, cast);
        step_effects(self, timing, cast);
        self.deliver();
        if self.budget.excess() > 0 {
            evict(self);
        }
        device::submit(self);
    }

    fn begin(&mut self, timing: Timing, cast: Cast) {
        self.world.steps += u64::from(cast == Cast::All);
        for loaded in self.effects.values_mut() {
            loaded.script.begin_step();
            loaded.state.time_budget.renew();
            loaded.state.last_recorded = None;
            let usage = &mut loaded.state.usage;
            usage.is_timed = false;
            if cast == Cast::All && !usage.is_slowed {
                usage.begin_step();
            }
            for run in &mut loaded.emitters {
                run.code.made_endless = false;
                run.counts.time *= u32::from(!usage.is_timed);
            }
        }
        self.budget.freed = 0;
        count_holdings(self);
        let colliders = &mut self.world.level.write().colliders;
        if !colliders.is_empty() {
            colliders.begin_step(Some(timing).filter(|_| cast == Cast::All));
            self.world.cpu.vectorize(
                #[inline(always)]
                || colliders.refresh_clearances(&Meter::new(None)),
            );
            if timing.lockstep && cast == Cast::All {
                colliders.end_update();
            }
        }
    }

    pub(in crate::sim) fn step_of(&mut self, effect: DefaultKey) -> Step<'_> {
        let instances = OwnedItems::all(&mut self.instances);
        self.effects[effect].step(effect, instances, &self.world, &mut self.budget, &mut self.workspaces[0])
    }
}

impl Effects for Simulation {
    type Particles = Particles;

    fn world(&mut self) -> &mut World {
        &mut self.world
    }

    fn each_effect(&mut self, mut work: impl FnMut(&mut Step)) {
        for (key, loaded) in &mut self.effects {
            let instances = OwnedItems::all(&mut self.instances);
            work(&mut loaded.step(key, instances, &self.world, &mut self.budget, &mut self.workspaces[0]));
        }
    }

    fn deliver(&mut self) {
        Self::deliver(self);
    }
}
