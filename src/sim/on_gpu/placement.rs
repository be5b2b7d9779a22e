//! Decides which emitters are on the GPU.

use std::fmt;

use parking_lot::Mutex;

use super::moves::{abandon, bring_back, send};
use crate::{
    Diagnostic, Tier,
    compile::Refusal,
    effect::Key,
    sim::{loaded::Loaded, resident::Hindrance, simulation::Simulation, world::World},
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

impl World {
    /// The fewest particles with which an emitter goes to the GPU. `None` if none does.
    fn least_for_gpu(&self) -> Option<usize> {
        match self.tier {
            Some(Tier::Gpu) => Some(0),
            Some(_) => None,
            None => self.gpu.as_ref()?.lock().abilities.least_particles,
        }
    }

    /// Brings its [abilities](Self::abilities) up to date. Gives why there is no GPU that works, if there is none.
    fn check_gpu(&mut self) -> Option<String> {
        let is_wanted = self.least_for_gpu().is_some();
        let Some(gpu) = self.gpu.as_mut().map(Mutex::get_mut) else {
            self.abilities = None;
            return Some("the runtime has been given no simulator".into());
        };
        let failure = gpu.failure();
        self.abilities = (is_wanted && failure.is_none()).then_some(gpu.abilities);
        failure
    }
}

impl Loaded {
    pub fn placement(&self, index: usize, world: &World) -> Placement {
        match self.hindrance(index, world) {
            _ if self.emitters[index].resident.is_some() => Placement::Gpu,
            Some(Refusal { place, reason }) => Placement::Hindered(self.vm().diagnostic(place, reason)),
            None if world.abilities.is_some() => Placement::TooSmall,
            None => Placement::NoGpu,
        }
    }

    /// For each emitter that would be on the GPU but for something unforeseen.
    pub fn placement_warnings(&self) -> impl Iterator<Item = Diagnostic> {
        (0..self.emitters.len()).filter_map(|index| self.placement_warning(index))
    }

    fn placement_warning(&self, index: usize) -> Option<Diagnostic> {
        let Refusal { place, reason } = &self.emitters[index].hindrance.as_ref().filter(|it| it.is_warning)?.refusal;
        let name = self.effect.schema.label(index);
        Some(self.vm().diagnostic(*place, format!("'{name}' runs on the CPU, not the GPU: {reason}")))
    }

    /// Keeps an emitter on the CPU until the next reload.
    pub(super) fn hinder(&mut self, index: usize, hindrance: Hindrance) {
        self.emitters[index].hindrance = Some(hindrance);
        self.placement_warning(index)
            .iter()
            .for_each(|warning| log::warn!(target: "moonspark::tier", "warning: {warning}"));
    }

    /// One that is the device's doing.
    pub(super) fn shortage(&self, index: usize, reason: impl Into<String>) -> Hindrance {
        Hindrance {
            refusal: Refusal { place: self.effect.emitters[index].place, reason: reason.into() },
            is_warning: true,
        }
    }

    /// Its own, or that of one of its companions. Under [`Tier::Gpu`], an obstacle is an error once it is recorded.
    fn hindrance(&self, index: usize, world: &World) -> Option<Refusal> {
        self.companions(index).into_iter().find_map(|member| {
            let known = self.emitters[member].hindrance.as_ref().map(|hindrance| hindrance.refusal.clone());
            let obstacle = || self.obstacle(member, world).filter(|_| world.tier != Some(Tier::Gpu));
            let Refusal { place, reason } = known.or_else(obstacle)?;
            let name = self.effect.schema.label(member);
            let reason =
                if member == index { reason } else { format!("it is tied by emit to '{name}', where {reason}") };
            Some(Refusal { place, reason })
        })
    }

    /// The particles that an emitter has, or that its keys will soon give it.
    fn expected_particles(&self, index: usize) -> usize {
        let shared = &self.emitters[index];
        let emitter = &self.effect.emitters[index];
        let keys = &shared.keys.keys;
        let lifetime = 0.5 * (keys[Key::Lifetime][0] + keys[Key::Lifetime][1]);
        let flowing = (keys.one(Key::Rate) * lifetime.min(emitter.schedule.duration)).max(0.0);
        let each =
            ((flowing + keys.one(Key::Burst)).max(keys.one(Key::Population)) as usize).min(emitter.max_particles);
        shared.load().max(each.saturating_mul(shared.instances))
    }

    fn place_emitters(&mut self, least: usize, failure: Option<&str>, world: &mut World) {
        for index in 0..self.emitters.len() {
            let shared = &self.emitters[index];
            if shared.resident.is_some()
                || shared.hindrance.is_some()
                || self.expected_particles(index) < least
                || self.hindrance(index, world).is_some()
            {
                continue;
            }
            match failure {
                Some(failure) => self.hinder(index, self.shortage(index, failure)),
                None => send(self, &self.companions(index), world),
            }
        }
    }
}

impl Simulation {
    /// The particles on the old one come back to the CPU, unless it has failed.
    #[cfg(feature = "wgpu30")]
    pub fn set_gpu(&mut self, gpu: Option<crate::gpu::Gpu>) {
        for (effect, loaded) in &mut self.effects {
            bring_back(loaded, effect, &mut self.instances, &mut self.world);
            loaded.emitters.iter_mut().for_each(|shared| shared.hindrance = None);
        }
        self.world.gpu = gpu.map(Into::into);
        self.world.check_gpu();
    }

    /// Comes before each step, if there is a GPU or is meant to be.
    #[inline(never)]
    pub(in crate::sim) fn place_emitters(&mut self) {
        let failure = self.world.check_gpu();
        self.take_gpu_reports(false);
        let Some(least) = self.world.least_for_gpu() else { return };
        let is_drawn_elsewhere = self.world.gpu.as_ref().is_some_and(|gpu| gpu.lock().is_drawn_elsewhere());
        let refusal = failure.as_deref().or(is_drawn_elsewhere.then_some(DRAWN_ELSEWHERE));
        for (effect, loaded) in &mut self.effects {
            if failure.is_some() {
                abandon(loaded, &mut self.world);
            } else if loaded.residency.mishap.is_some() || is_drawn_elsewhere {
                bring_back(loaded, effect, &mut self.instances, &mut self.world);
            }
            loaded.place_emitters(least, refusal, &mut self.world);
        }
    }
}
