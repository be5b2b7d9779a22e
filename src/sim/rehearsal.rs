//! Compiles an effect as it loads, so that its first play is no hitch.
//!
//! What is compiled depends on the values that rules capture, and on the columns in which particles come to differ. Only
//! playing shows those. So the effect is *rehearsed*: a few small instances take a few steps in a world of their own, and
//! are drawn. All that they did is then undone, and only the code and the layout of the stores stay.

use std::{sync::Arc, time::Duration};

use glam::DVec2;
use slotmap::DefaultKey;

use super::{
    draw::{Drawing, Framing},
    loaded::Loaded,
    state::{EffectState, Pose, Setup, Status, Tier, World},
    step::Simulation,
};
use crate::{
    Frame,
    effect::{Emit, Key, Origin, Path},
};

const STEPS: usize = 3;
/// Each emitter is asked for this many births in a step, whatever its schedule. Its own births are cut to about one.
const BIRTHS: f64 = 4.0;
const QUALITY: f64 = 1e-9;
const MOST_PARTICLES: usize = 1 << 15;
/// A script with more in its variables than this is not rehearsed, since saving them would take longer than compiling.
const MOST_VARIABLE_BYTES: usize = 8 << 20;
/// The share of the time limit on loading that each step may take.
const STEPS_IN_LOAD_TIME: u32 = 16;

/// `None` if what the rehearsal did could not be undone. The effect must then be loaded again.
pub fn rehearse(mut loaded: Loaded, setup: &Setup) -> Option<Loaded> {
    let script = &mut loaded.script;
    let (memory, had_changed_libraries) = (script.vm.memory(), script.vm.has_changed_libraries());
    // The particles of the gpu tier need none of this code.
    let saved = script.variables.save(&mut script.vm, [].into_iter(), MOST_VARIABLE_BYTES);
    let Some(saved) = saved.filter(|saved| saved.is_whole && setup.tier != Some(Tier::Gpu)) else {
        std::mem::take(&mut script.variables).tidy(&mut script.vm);
        return Some(loaded);
    };

    let mut limits = setup.limits.clone();
    limits.particles = limits.particles.min(MOST_PARTICLES);
    limits.fill = usize::MAX;
    limits.step_time = limits.step_time.min(limits.load_time / STEPS_IN_LOAD_TIME);
    loaded.state = EffectState::new(&loaded.effect, &limits);
    loaded.script.vm.set_muted(true);
    let mut simulation = Simulation::new(World::new(Setup { limits, level: Arc::default(), ..setup.clone() }, 1));
    let effect = simulation.effects.insert(loaded);
    perform(&mut simulation, effect);

    let mut loaded = simulation.effects.remove(effect)?;
    let script = &mut loaded.script;
    script.variables.restore(&mut script.vm, &saved);
    drop(saved);
    std::mem::take(&mut script.variables).tidy(&mut script.vm);
    // Compiled code keeps the tables that it has read, which may be a rehearsed instance's.
    let is_undone = script.vm.memory() <= memory + setup.limits.lua_memory / 16
        && script.vm.has_changed_libraries() == had_changed_libraries;
    loaded.forget_rehearsal(setup);
    loaded.script.vm.set_muted(false);
    is_undone.then_some(loaded)
}

/// Plays two instances of the effect and of each of its children, and removes them again.
fn perform(simulation: &mut Simulation, effect: DefaultKey) {
    simulation.world.quality = QUALITY;
    simulation.allowance.prewarming = Some(Duration::ZERO);
    let roots = 2 * simulation.effects[effect].effect.definitions.len();
    for number in 0..roots {
        let pose = Pose { position: DVec2::splat(number as f64), ..Pose::default() };
        simulation.play(effect, number / 2, pose, number as u64, false).into_iter().for_each(|it| it.has_begun = true);
    }
    for step in 0..STEPS {
        // The first step settles the layouts of the stores.
        simulation.world.cpu.is_provisional = step == 0;
        direct(simulation, step);
        let mut update = simulation.begin_update(None);
        simulation.take_step(&mut update);
    }

    let (mut drawing, mut frame) = (Drawing::default(), Frame::new());
    for lag in [0.0, 0.5] {
        drawing.draw(simulation, Framing::default(), lag, &mut frame);
    }
    for number in 0..simulation.instances.len() {
        if simulation.instances[number].family.is_root() {
            simulation.retire_family(number, Status::Finished);
        }
    }
    simulation.retain(|_| false);
}

/// Moves the instances, and asks each of their emitters for births in the next step.
fn direct(simulation: &mut Simulation, step: usize) {
    for instance in simulation.instances.iter_mut().filter(|it| it.status == Status::Playing && it.family.is_root()) {
        instance.track.latest.position += 1.0;
        // A teleport starts another piece of each ribbon.
        if step + 1 == STEPS {
            instance.track.jump();
        }
        for index in instance.emitters.clone() {
            let emitter = &simulation.effects[instance.effect].effect.emitters[index];
            let flows = [Key::Rate, Key::RateOverDistance].iter().any(|&key| emitter.may_be_above_zero(key));
            // Births on a path are spread through the step, as those of a rate are.
            let (origin, path) = (Origin::Instance, flows.then(Path::default));
            let emit =
                Emit { emitter: index, count: BIRTHS, origin, values: 0..0, path, particle: 0, is_confined: false };
            if emitter.beam.is_none() {
                instance.script.outbox.put_emit(&emit, &[]);
            }
        }
    }
}
