//! Decides which emitters are on the GPU.

use std::fmt;

use parking_lot::Mutex;

use super::{
    blockers::Placer,
    moves::{block, bring_back, leave_gpu, send},
    particles::Movable,
};
use crate::{
    Diagnostic,
    effect::{Effect, Emitter, Key},
    gpu::{Blocker, Residency},
    script::Vm,
    sim::{
        particles::common::{EffectStep, EmitterRun},
        state::{Tier, World},
    },
};

const DRAWN_ELSEWHERE: &str = "the renderer is on another device than the simulator";

/// Where an emitter's particles are simulated, and why. `Display` says both.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Placement {
    /// On the GPU.
    Gpu,
    /// On the CPU, because the runtime has no real GPU, or has been told to use another tier.
    NoGpu,
    /// On the CPU, because it has too few particles to gain by the GPU.
    TooSmall,
    /// On the CPU, because of something at this place. The message is the reason.
    Hindered(Diagnostic),
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gpu => write!(f, "on the GPU"),
            Self::NoGpu => write!(f, "on the CPU, and could run on a GPU"),
            Self::TooSmall => write!(f, "on the CPU, with too few particles to gain by the GPU"),
            Self::Hindered(why) => match why.line() {
                Some(line) => write!(f, "on the CPU, because at line {line} {}", why.message()),
                None => write!(f, "on the CPU, because {}", why.message()),
            },
        }
    }
}

/// Where one of an effect's `emitters` is simulated.
pub fn placement_of(
    index: usize,
    emitters: &[EmitterRun<impl Movable>],
    (effect, vm, residency): (&Effect, &Vm, &Residency),
    world: &World,
) -> Placement {
    Placer { world, effect, vm, emitters, residency }.placement(index)
}

/// A warning for each emitter that would be on the GPU but for something unforeseen.
pub fn placement_warnings((effect, vm, residency): (&Effect, &Vm, &Residency)) -> Vec<Diagnostic> {
    residency.blockers.values().filter_map(|blocker| blocker.warning(effect, vm)).collect()
}

/// The fewest particles with which an emitter goes to the GPU. `None` if no emitter goes there.
fn least_particles(world: &World) -> Option<usize> {
    match world.tier {
        Some(Tier::Gpu) => Some(0),
        Some(_) => None,
        None => world.gpu.as_ref()?.lock().abilities.least_particles,
    }
}

/// Brings [`World::abilities`] up to date. If no GPU works, it gives the reason.
pub fn check_gpu(world: &mut World) -> Option<String> {
    let is_wanted = least_particles(world).is_some();
    let Some(gpu) = world.gpu.as_mut().map(Mutex::get_mut) else {
        world.abilities = None;
        return Some("the runtime has been given no simulator".into());
    };
    let failure = gpu.failure();
    world.abilities = (is_wanted && failure.is_none()).then_some(gpu.abilities);
    failure
}

/// The particles that an emitter on the CPU has, or that its keys will soon give it.
fn expected_particles(run: &EmitterRun<impl Movable>, emitter: &Emitter) -> Option<usize> {
    let keys = &run.code.keys.keys;
    let lifetime = 0.5 * (keys[Key::Lifetime][0] + keys[Key::Lifetime][1]);
    let flowing = (keys.one(Key::Rate) * lifetime.min(emitter.schedule.duration)).max(0.0);
    let each = ((flowing + keys.one(Key::Burst)).max(keys.one(Key::Population)) as usize).min(emitter.max_particles);
    Some(run.particles.on_cpu()?.load().max(each.saturating_mul(run.instances)))
}

/// Moves an effect's emitters to where they are to take the next step. `failure` is what [`check_gpu`] has given.
pub fn place_emitters(step: &mut EffectStep<impl Movable>, failure: Option<&str>) {
    let Some(least) = least_particles(step.world) else { return };
    let is_drawn_elsewhere = step.world.gpu.as_ref().is_some_and(|gpu| gpu.lock().is_drawn_elsewhere());
    if failure.is_some() && step.residency.is_in_use {
        leave_gpu(step, false);
    } else if step.residency.new_blocker.is_some() || is_drawn_elsewhere {
        bring_back(step);
    }
    for (index, emitter) in step.effect.emitters.iter().enumerate() {
        let expected = expected_particles(&step.emitters[index], emitter).filter(|_| emitter.canvas.is_none());
        let is_large = expected.is_some_and(|expected| expected >= least);
        if is_large && !step.residency.blockers.contains_key(&index) && Placer::of(step).blocker(index).is_none() {
            match failure.or(is_drawn_elsewhere.then_some(DRAWN_ELSEWHERE)) {
                Some(reason) => block(step, Blocker::of_device(step.effect, index, reason)),
                None if cfg!(not(feature = "wgpu30")) => unreachable!("with no device, there is a failure"),
                None => send(step, &Placer::of(step).linked_emitters(index)),
            }
        }
    }
}
