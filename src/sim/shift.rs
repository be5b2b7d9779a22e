//! Moves everything that is in the world's space at once, as the host moves its origin.

use glam::{DVec2, Vec2};

use super::{
    loaded::Loaded,
    particles::{bring_back, device::Effects},
    state::Instance,
    step::Simulation,
};
use crate::{effect::Origin, ir::column::X};

pub fn shift(simulation: &mut Simulation, by: DVec2) {
    simulation.each_effect(bring_back);
    let level = &mut *simulation.world.level.write();
    level.colliders.shift(by);
    level.shared.shift(by);
    for instance in &mut simulation.instances {
        instance.track.shift(by);
        instance.paused_at.position += by;
        instance.controls.bounds = instance.controls.bounds.moved(by);
        instance.resting_extent = None;
        shift_particles(instance, &mut simulation.effects[instance.effect], by);
    }
}

fn shift_particles(instance: &mut Instance, loaded: &mut Loaded, by: DVec2) {
    for index in instance.emitters.clone().filter(|&index| !loaded.effect.emitters[index].local) {
        loaded.emitters[index].particles.shift(instance.span, by);
        loaded.emitters[index].states[instance.span].source.iter_mut().for_each(|source| source.place += by);
        let outbox = &mut instance.script.outbox;
        for emit in outbox.emits.iter_mut().filter(|emit| emit.emitter == index) {
            if let Origin::Particle { position, .. } = &mut emit.origin {
                *position = (Vec2::from(*position).as_dvec2() + by).as_vec2().into();
            }
            for value in outbox.values[emit.values.clone()].iter_mut().filter(|value| value.column < X + 2) {
                value.ends = value.ends.map(|end| (f64::from(end) + by[value.column - X]) as f32);
            }
        }
    }
}
