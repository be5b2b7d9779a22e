//! Finds the particles that were born before an edit, and would go on showing what it replaced.

use std::collections::{BTreeMap, BTreeSet};

use moonspark::{
    Instance, Particle,
    tools::{self, EmitterSource},
};

/// Most seconds that a user is left to wait for such a particle to die.
const LONGEST_WAIT: f32 = 10.0;

/// The emitters whose births edits may have changed, by number.
#[derive(Default)]
pub struct Outdated(BTreeSet<usize>);

impl Outdated {
    /// Takes the emitters as they were before an edit, and as they are after it.
    pub fn add(&mut self, before: &[EmitterSource], after: &[EmitterSource]) {
        let numbers = 0..after.len();
        let is_changed = |&number: &usize| before.get(number).map(keys) != Some(keys(&after[number]));
        if numbers.clone().any(|number| is_changed(&number)) {
            self.0.extend(numbers.filter(is_changed));
        } else {
            // Only functions read what was edited.
            self.0.extend(numbers.filter(|&number| keys(&after[number]).contains_key("spawn")));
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

fn keys(emitter: &EmitterSource) -> BTreeMap<&str, &str> {
    emitter.keys.iter().map(|key| (key.name.as_str(), key.given.as_str())).collect()
}

fn time_left(particle: &Particle) -> f32 {
    let attribute = |wanted| particle.attributes().find(|(name, _)| *name == wanted).map_or(0.0, |(_, value)| value);
    attribute("lifetime") - attribute("age")
}
