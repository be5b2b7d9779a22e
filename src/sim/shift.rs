//! Moves everything that is in the world's space at once, as the host moves its origin.

use glam::{DVec2, Vec2};

use super::{instance::Instance, loaded::Loaded, on_gpu::bring_back, simulation::Simulation};
use crate::{
    effect::Origin,
    ir::column::{PREVIOUS_X, RESIDUAL_X, X},
    store::{SpanId, Store},
};

impl Simulation {
    pub fn shift(&mut self, by: DVec2) {
        for (effect, loaded) in &mut self.effects {
            bring_back(loaded, effect, &mut self.instances, &mut self.world);
        }
        let level = &mut *self.world.level.write();
        level.colliders.shift(by);
        level.shared.shift(by);
        for instance in &mut self.instances {
            instance.track.shift(by);
            instance.paused_at.position += by;
            instance.controls.bounds = instance.controls.bounds.moved(by);
            instance.resting_extent = None;
            shift_particles(instance, &mut self.effects[instance.effect], by);
        }
    }
}

fn shift_particles(instance: &mut Instance, loaded: &mut Loaded, by: DVec2) {
    let shifted = |point: Vec2| (point.as_dvec2() + by).as_vec2();
    for index in instance.emitters.clone().filter(|&index| !loaded.effect.emitters[index].local) {
        let shared = &mut loaded.emitters[index];
        let state = &mut shared.states[instance.span];
        state.trails.iter_mut().for_each(|trails| trails.transform(shifted));
        // A beam's nodes are offsets from its strands, whose ends the script gives in each step.
        let is_beam = loaded.effect.emitters[index].beam.is_some();
        shift_store(if is_beam { &mut shared.points } else { &mut shared.store }, instance.span, by, is_beam);

        let outbox = &mut instance.script.outbox;
        for emit in outbox.emits.iter_mut().filter(|emit| emit.emitter == index) {
            if let Origin::Particle { position, .. } = &mut emit.origin {
                *position = shifted(Vec2::from(*position)).into();
            }
            for value in outbox.values[emit.values.clone()].iter_mut().filter(|value| value.column < X + 2) {
                value.ends = value.ends.map(|end| (f64::from(end) + by[value.column - X]) as f32);
            }
        }
    }
}

fn shift_store(store: &mut Store, span: SpanId, by: DVec2, has_previous: bool) {
    for place in store.span(span).places() {
        let columns = &mut store.columns;
        for axis in 0..2 {
            let exact = f64::from(columns.get(X + axis, place)) + f64::from(columns.get(RESIDUAL_X + axis, place));
            columns.set(X + axis, place, (exact + by[axis]) as f32);
            columns.set(RESIDUAL_X + axis, place, 0.0);
            if has_previous {
                columns.set(
                    PREVIOUS_X + axis,
                    place,
                    (f64::from(columns.get(PREVIOUS_X + axis, place)) + by[axis]) as f32,
                );
            }
        }
    }
}
