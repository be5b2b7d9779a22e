//! Finds the particles that were born before an edit, and would go on showing what it replaced.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Effect, Instance, Param, Particle, tools};

/// Most seconds that a user is left to wait for such a particle to die.
const LONGEST_WAIT: f32 = 10.0;

/// What one version of a script gives its effect.
#[derive(Default, PartialEq)]
pub struct Definition {
    params: Vec<Param>,
    /// The keys of each, with their values in words.
    emitters: Vec<BTreeMap<String, String>>,
}

impl Definition {
    pub fn of(effect: Effect) -> Self {
        let keys = |emitter: tools::EmitterSource| emitter.keys.into_iter().map(|key| (key.name, key.given)).collect();
        Self { params: effect.params().to_vec(), emitters: effect.emitter_sources().into_iter().map(keys).collect() }
    }
}

/// The emitters whose births edits may have changed, by number.
#[derive(Default)]
pub struct Outdated(BTreeSet<usize>);

impl Outdated {
    pub fn add(&mut self, before: &Definition, after: &Definition) {
        let is_read_only_by_functions = before == after;
        for (number, keys) in after.emitters.iter().enumerate() {
            let is_changed = before.emitters.get(number) != Some(keys);
            if is_changed || is_read_only_by_functions && keys.contains_key("spawn") {
                self.0.insert(number);
            }
        }
    }

    /// Whether any of their particles has long to live.
    pub fn lasts_in(&self, instance: &Instance) -> bool {
        self.0.iter().any(|&emitter| {
            let mut lasts = false;
            tools::for_each_particle_of(instance, emitter, |particle| {
                lasts = lasts || time_left(particle) > LONGEST_WAIT;
            });
            lasts
        })
    }
}

fn time_left(particle: &Particle) -> f32 {
    let attribute = |wanted| particle.attributes().find(|(name, _)| *name == wanted).map_or(0.0, |(_, value)| value);
    attribute("lifetime") - attribute("age")
}
