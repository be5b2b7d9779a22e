//! Copies a simulation between steps, and puts the copy back.
//!
//! Compiled code is no part of a copy. It follows from the particles and the variables, and is selected afresh.

use std::sync::{Arc, Weak};

use slotmap::{DefaultKey, SecondaryMap};

use super::{
    code::BoundPixels,
    loaded::Loaded,
    particles::{SavedParticles, bring_back, device::Effects, leave_gpu},
    state::{Counts, EmitterState, Instance, Scene, Spans},
    step::{Pace, Simulation},
};
use crate::{level::SavedLevel, script::SavedVariables};

pub struct SavedSimulation {
    effects: SecondaryMap<DefaultKey, SavedEffect>,
    instances: Vec<Instance>,
    level: SavedLevel,
    pace: Pace,
    steps: u64,
    quality: (f64, bool),
    serials: u64,
    dropped_children: u64,
}

struct SavedEffect {
    /// It is the [`Loaded::version`] of the effect that was saved.
    version: Weak<()>,
    /// `None` if the script has no functions, or its variables are too large.
    variables: Option<SavedVariables>,
    spans: Spans,
    scene: Scene,
    emitters: Vec<SavedEmitter>,
}

struct SavedEmitter {
    particles: SavedParticles,
    states: Vec<EmitterState>,
    bound_pixels: Vec<[Option<BoundPixels>; 2]>,
    is_far: bool,
    counts: Counts,
    instances: usize,
}

impl SavedSimulation {
    pub fn steps(&self) -> u64 {
        self.steps
    }
}

pub fn save(simulation: &mut Simulation) -> SavedSimulation {
    simulation.each_effect(bring_back);
    let mut handles = SecondaryMap::<DefaultKey, Vec<_>>::new();
    for instance in &simulation.instances {
        handles.entry(instance.effect).into_iter().for_each(|own| own.or_default().push(instance));
    }
    let save = |(key, loaded)| (key, save_effect(loaded, handles.get(key).map_or(&[], |own| own)));
    SavedSimulation {
        effects: simulation.effects.iter_mut().map(save).collect(),
        instances: simulation.instances.clone(),
        level: simulation.world.level.read().save(),
        pace: simulation.pace,
        steps: simulation.world.steps,
        quality: (simulation.world.quality, simulation.world.quality_is_the_hosts),
        serials: simulation.serials,
        dropped_children: simulation.dropped_children,
    }
}

/// An effect that had instances in a save, and has since been reloaded or unloaded.
pub fn outdated_effect(simulation: &Simulation, saved: &SavedSimulation) -> Option<DefaultKey> {
    let is_outdated = |&key: &DefaultKey| simulation.effects.get(key).is_none_or(|it| !saved.effects[key].is_of(it));
    saved.instances.iter().map(|instance| instance.effect).find(is_outdated)
}

/// No effect may be [outdated](outdated_effect).
pub fn restore(simulation: &mut Simulation, saved: &SavedSimulation) {
    simulation.each_effect(|step| leave_gpu(step, false));
    let has_copy = |key, loaded: &Loaded| saved.effects.get(key).is_some_and(|effect| effect.is_of(loaded));
    for instance in std::mem::replace(&mut simulation.instances, saved.instances.clone()) {
        let loaded = &mut simulation.effects[instance.effect];
        loaded.script.captured.release(&instance.script.handle);
        if !has_copy(instance.effect, loaded) {
            loaded.clear(&instance, &mut simulation.budget);
            loaded.free_span(&instance);
        }
    }
    for (key, loaded) in &mut simulation.effects {
        match has_copy(key, loaded) {
            true => restore_effect(loaded, &saved.effects[key]),
            false => loaded.scene = Scene::default(),
        }
    }
    simulation.budget.recount(simulation.budget.live(), simulation.effects.values().map(Loaded::load).sum());
    simulation.world.restore_level(&saved.level);
    (simulation.world.quality, simulation.world.quality_is_the_hosts) = saved.quality;
    (simulation.pace, simulation.world.steps) = (saved.pace, saved.steps);
    (simulation.serials, simulation.dropped_children) = (saved.serials, saved.dropped_children);
    (simulation.has_prewarming, simulation.has_new, simulation.is_reordered) = (true, true, true);
}

impl SavedEffect {
    fn is_of(&self, loaded: &Loaded) -> bool {
        self.version.as_ptr() == Arc::as_ptr(&loaded.version)
    }
}

fn save_effect(loaded: &mut Loaded, instances: &[&Instance]) -> SavedEffect {
    let emitters = loaded.emitters.iter().map(|run| SavedEmitter {
        particles: run.particles.save(),
        states: run.states.clone(),
        bound_pixels: run.code.bound_pixels.clone(),
        is_far: run.code.wanted.far,
        counts: run.counts,
        instances: run.instances,
    });
    SavedEffect {
        version: Arc::downgrade(&loaded.version),
        variables: loaded.script.save_variables(&loaded.effect, instances.iter().map(|instance| &instance.script)),
        spans: loaded.spans.clone(),
        scene: loaded.scene.clone(),
        emitters: emitters.collect(),
    }
}

fn restore_effect(loaded: &mut Loaded, saved: &SavedEffect) {
    let script = &mut loaded.script;
    saved.variables.iter().for_each(|variables| script.variables.restore(&mut script.vm, variables));
    loaded.spans.clone_from(&saved.spans);
    loaded.scene.clone_from(&saved.scene);
    for (run, saved) in loaded.emitters.iter_mut().zip(&saved.emitters) {
        run.particles.restore(&saved.particles);
        run.states.clone_from(&saved.states);
        run.code.bound_pixels.clone_from(&saved.bound_pixels);
        run.code.upkeep.drain(|_| ());
        run.code.selection.forget();
        (run.counts, run.instances) = (saved.counts, saved.instances);
    }
    saved.emitters.iter().enumerate().for_each(|(index, saved)| loaded.set_far(index, saved.is_far));
}
