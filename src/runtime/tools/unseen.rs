//! Watches an effect play, to say why an emitter draws nothing.

use std::collections::HashMap;

use crate::{
    Diagnostic, Effect, EffectId, EmitterStats, InstanceId, Particle, ParticleKind, Runtime, Tier,
    tools::{self, EmitterSource},
};

/// How far any of an emitter's particles has got towards being seen.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Progress {
    #[default]
    Unborn,
    Born,
    Sized,
    Opaque,
    InView,
}

/// By emitter.
#[derive(Default)]
pub struct Sightings(HashMap<String, Progress>);

/// An emitter that has drawn nothing.
pub struct Unseen {
    /// Its number.
    pub emitter: usize,
    /// It follows "draws nothing: ".
    pub reason: String,
    /// Set unless that may well be meant.
    pub warning: Option<Diagnostic>,
}

/// `view` is its top left and its bottom right.
fn progress(particle: &Particle, is_shaded: bool, view: [[f32; 2]; 2]) -> Progress {
    let size = particle.drawn_size().map(f32::abs);
    let reach = size[0].hypot(size[1]) / 2.0;
    let position = particle.world_position();
    if particle.kind() == ParticleKind::Node || size.contains(&0.0) {
        Progress::Born
    } else if particle.drawn_color()[3] * 255.0 < 0.5 && !is_shaded {
        Progress::Sized
    } else if (0..2).all(|axis| (view[0][axis] - reach..=view[1][axis] + reach).contains(&position[axis])) {
        Progress::InView
    } else {
        Progress::Opaque
    }
}

impl Sightings {
    /// Comes after a step. It costs next to nothing for an emitter that has been seen.
    pub fn observe(&mut self, runtime: &mut Runtime, effect: EffectId, instance: InstanceId, view: [[f32; 2]; 2]) {
        let emitters = runtime.effect(effect).map(|effect| effect.emitters()).unwrap_or_default();
        let Some(instance) = runtime.instance(instance) else { return };
        for (number, emitter) in emitters.into_iter().enumerate().filter(|emitter| emitter.1.live > 0) {
            let is_shaded = emitter.rules.iter().any(|rule| rule.tier == Tier::Shader);
            let best = self.0.entry(emitter.name).or_default();
            if *best < Progress::InView {
                tools::for_each_particle_of(&instance, number, |particle| {
                    let own = progress(particle, is_shaded, view);
                    *best = if own > *best { own } else { *best };
                });
            }
        }
    }

    /// Starts again for the emitters that still have particles, whose look a reload may have changed.
    pub fn forget_the_living(&mut self, effect: Effect) {
        effect
            .emitters()
            .iter()
            .filter(|emitter| emitter.live > 0)
            .for_each(|emitter| _ = self.0.remove(&emitter.name));
    }

    /// `time` is how long the instance has played.
    pub fn unseen(&self, effect: Effect, time: f64) -> Vec<Unseen> {
        let emitters = effect.emitters().into_iter().zip(effect.emitter_sources()).enumerate();
        let unseen = emitters.filter(|(_, (_, source))| !source.is_canvas).filter_map(|(emitter, (stats, source))| {
            let has_stopped_for_good = stats.live == 0 && !source.has_birth_keys && !source.may_be_prompted;
            let progress = self.0.get(&stats.name).copied().filter(|_| !has_stopped_for_good).unwrap_or_default();
            let Cause { key, reason, is_mistake } = cause(progress, &stats, &source, time)?;
            let warning =
                is_mistake.then(|| effect.remark(emitter, key, &format!("'{}' draws nothing: {reason}", stats.name)));
            Some(Unseen { emitter, reason, warning })
        });
        unseen.collect()
    }
}

struct Cause {
    /// The likeliest to be at fault.
    key: &'static str,
    reason: String,
    is_mistake: bool,
}

fn cause(progress: Progress, stats: &EmitterStats, source: &EmitterSource, time: f64) -> Option<Cause> {
    let mut is_mistake = if progress == Progress::Unborn { !source.may_be_prompted } else { !source.may_act };
    let (key, reason) = match progress {
        Progress::InView => return None,
        Progress::Opaque => ("shape", "its particles are all out of view"),
        Progress::Sized => ("alpha", "its particles all have an alpha of 0"),
        Progress::Born => ("size", "its particles all have a size or a scale of 0"),
        Progress::Unborn if stats.invalid > 0 => {
            is_mistake = true;
            ("update", "its particles are removed at birth, for a position or size that is not finite")
        }
        Progress::Unborn if stats.limit == Some(0) => ("max_particles", "it has no births, as max_particles is 0"),
        Progress::Unborn if source.is_beam => ("from", "it has no strands, or their ends are hidden"),
        Progress::Unborn if source.has_birth_keys && source.starts_at >= time => {
            let reason = format!("it has no births until {} s", source.starts_at);
            return Some(Cause { key: "delay", reason, is_mistake: false });
        }
        Progress::Unborn if source.has_key("rate_over_distance") => {
            ("rate_over_distance", "it has no births until the instance moves")
        }
        Progress::Unborn if source.may_be_prompted => ("", "it has had no births yet"),
        Progress::Unborn if source.has_key("spawn") && source.has_birth_keys => {
            ("spawn", "it has no births, or spawn kills them all")
        }
        Progress::Unborn => ("rate", "it has no births; give it a rate, a burst or a population above 0"),
    };
    Some(Cause { key, reason: reason.into(), is_mistake })
}
