//! The simulation: instances, their emitters, beams and trails, and one step of all of them.

mod beam;
mod births;
mod cruise;
mod draw;
mod drive;
mod emission;
mod inspect;
mod instance;
mod litter;
mod migrate;
mod moment;
mod programs;
mod schedule;
mod step;
mod strip;
mod track;
mod trails;

use std::time::{Duration, Instant};

pub use self::{
    cruise::CONVOY,
    draw::{Easel, Shown, View},
    inspect::{Particle, ParticleKind},
    instance::{Instance, Message, Status},
    moment::Units,
    programs::Programs,
    track::{Pose, Timing},
};
use crate::{
    Diagnostic, Limits,
    effect::{Effect, Keys, Outbox},
    script::Vm,
    simd::{Machine, Pool, Scratch},
    source::Files,
};

/// Times closer than this, in seconds, count as the same. A birth this near a step's end belongs to the next step.
pub const INSTANT: f64 = 1e-6;

/// How a rule runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// In the Lua VM.
    Lua,
    /// Compiled to vector code.
    Simd,
}

/// What all effects share.
pub struct World {
    pub machine: Machine,
    pub limits: Limits,
    /// Seconds in a step.
    pub step: f64,
    pub tier: Option<Tier>,
    /// Particles, beam points and trail points.
    pub live: usize,
    /// Whether this step is one in which emitters are timed.
    pub timed: bool,
}

/// Memory that each instance uses in its turn.
#[derive(Default)]
pub struct Workspace {
    pub outbox: Outbox,
    /// The number of the instance whose turn it is, by which [`Loaded::deliver`] finds it again.
    pub instance: usize,
    /// The births asked for before the emitters' turn in this step, and their values.
    asked: births::Asked,
    plan: births::Plan,
    /// Newborns spend their first step here, and the dead their last.
    nursery: Pool,
    morgue: emission::Morgue,
    /// The cruising instances and emitters that have a death in this step.
    mortal: Vec<(usize, usize)>,
    scratch: Scratch,
}

/// One version of an effect.
pub struct Loaded {
    pub effect: Effect,
    pub vm: Vm,
    /// By emitter.
    pub emitters: Vec<Running>,
    /// What is left of its time for compiling.
    compile_time: Duration,
    /// Whether its rules have been compiled against a running instance.
    warm: bool,
}

/// What one emitter's instances share.
pub struct Running {
    pub programs: Programs,
    /// The keys, with the results of their functions for the instance being stepped.
    keys: Keys,
    /// The VM's epoch and the params that `keys` hold for, if their functions go by nothing else.
    keyed_for: (Option<u64>, Vec<f64>),
    pub counts: Counts,
    litter: litter::Litter,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub dropped: u64,
    pub recycled: u64,
    pub broken: u64,
    /// Spent in the last timed step.
    pub time: Duration,
}

impl Loaded {
    pub fn new(
        files: &Files,
        path: &str,
        world: &World,
        seed: u64,
        previous: Option<&Loaded>,
    ) -> Result<Self, Diagnostic> {
        let (vm, effect) = Vm::load(files, path, &world.limits, seed, previous.map(|loaded| &loaded.vm))?;
        let running = |(emitter, names): (&crate::effect::Emitter, &crate::compile::Names)| {
            let counts = previous.and_then(|old| Some(old.emitters[old.position(&names.name)?].counts));
            Running {
                programs: Programs::default(),
                keys: emitter.keys.clone(),
                keyed_for: Default::default(),
                litter: Default::default(),
                counts: counts.unwrap_or_default(),
            }
        };
        let emitters = effect.emitters.iter().zip(&effect.schema.emitters).map(running).collect();
        let mut loaded = Self { effect, vm, emitters, compile_time: world.limits.load_time, warm: false };
        loaded.compile_ahead(world);
        Ok(loaded)
    }

    /// Makes the births that have been waiting for company, if there are enough or the step is over.
    #[inline]
    pub fn deliver<T: AsMut<Instance>>(
        &mut self,
        all: &mut [T],
        (world, work): (&World, &mut Workspace),
        step_is_over: bool,
    ) {
        for (index, running) in self.emitters.iter_mut().enumerate().filter(|each| each.1.litter.is_due(step_is_over)) {
            let timer = world.timed.then(Instant::now);
            running.litter.deliver(index, all, world, &mut work.scratch);
            running.counts.time += timer.map(|timer| timer.elapsed()).unwrap_or_default();
        }
    }

    fn position(&self, emitter: &str) -> Option<usize> {
        self.effect.schema.emitters.iter().position(|names| names.name == emitter)
    }
}
