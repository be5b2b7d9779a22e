//! Carries an emitter's particles over to a new version of the emitter.

use glam::DVec2;

use super::{deaths::remove_departing, particles::CpuParticles};
use crate::{
    effect::{Effect, Emitter, Key, look::detail},
    ir::column::*,
    sim::{
        code::Looks,
        particles::common::{age_of, pair, set_pair},
        state::{EmitterState, Instance, Pose, Shown, World},
    },
    store::{SpanId, Store},
};

/// One emitter's change from an old version to a new version.
pub struct Migration<'a> {
    /// The old version's effect, emitter and drawing kernels.
    pub old_effect: &'a Effect,
    pub old_emitter: &'a Emitter,
    pub old_looks: &'a Looks,
    pub emitter: &'a Emitter,
    /// The instances that go on, and the states of all spans.
    pub instances: &'a [&'a Instance],
    pub states: &'a mut [EmitterState],
    pub world: &'a World,
    /// Gives a store the new version's columns.
    pub remap: &'a dyn Fn(&mut Store),
}

/// Moves the particles of `old` to `new`.
pub fn take_over(new: &mut CpuParticles, old: &mut CpuParticles, migration: Migration) {
    let Migration { old_effect, old_emitter: was, old_looks, emitter, instances, states, world, remap } = migration;
    let changes_space = emitter.local != was.local;
    let gains_collision = emitter.collision.is_some() && was.collision.is_none();
    let changes_motion =
        emitter.is_analytic() != was.is_analytic() || was.is_analytic() && emitter.has_drag() != was.has_drag();
    for instance in instances {
        let state = &mut states[instance.span];
        remove_departing(old, instance.span, state);
        if changes_space || changes_motion {
            let shown = Shown { effect: old_effect, emitter: was, instance, state };
            store_motion(&mut old.store, shown, old_looks, emitter.is_analytic(), world);
            // The rebase dates the particles' deaths.
            state.needs_rebase = true;
        }
    }
    std::mem::swap(&mut new.store, &mut old.store);
    new.store_is_used = old.store_is_used;
    remap(&mut new.store);
    if emitter.trail.is_some() {
        new.trails = std::mem::take(&mut old.trails);
        new.trail_pool = std::mem::take(&mut old.trail_pool);
    }
    for instance in instances {
        // Particles that were born with no `collide` take the middle of each of its ranges.
        for (key, columns) in Key::OF_COLLIDE.into_iter().filter(|_| gains_collision) {
            let middle = ((emitter.keys[key][0] + emitter.keys[key][1]) / 2.0) as f32;
            new.store.columns.fill(columns[0], new.store.span(instance.span).places(), middle.to_bits());
        }
        if changes_space {
            change_space(new, instance.span, instance.track.to, emitter.local);
        }
    }
}

/// Stores where an instance's particles are now, so that they can go on under either kind of motion.
fn store_motion(store: &mut Store, shown: Shown, looks: &Looks, to_be_analytic: bool, world: &World) {
    let mut all = Vec::new();
    looks.each_detail(shown, store, world, |place, details| all.push((place, details)));
    let columns = &mut store.columns;
    let exports = [(X, detail::POSITION), (VX, detail::VELOCITY), (MOVED_X, detail::MOVED)];
    for (place, details) in all {
        for (column, export) in exports {
            (0..2).for_each(|axis| columns.set(column + axis, place, details[export + axis]));
        }
        columns.set(ROTATION, place, details[detail::ROTATION]);
        columns.set(TURNED, place, details[detail::TURNED]);
        if to_be_analytic {
            columns.set(START_AGE, place, age_of(columns, place, shown.instance.clock()));
            [GREW_X, GREW_Y].into_iter().for_each(|column| columns.set(column, place, 0.0));
        }
    }
}

/// Keeps the particles where they are on screen, as their emitter's `space` changes.
fn change_space(cpu: &mut CpuParticles, span: SpanId, pose: Pose, to_local: bool) {
    let change = if to_local { Pose::to_local } else { Pose::to_world };
    let turning = Pose { position: DVec2::ZERO, ..pose };
    let turn = (if to_local { -pose.rotation } else { pose.rotation }) as f32;
    for place in cpu.store.span(span).places() {
        let columns = &mut cpu.store.columns;
        for (pose, column) in [(pose, X), (turning, VX), (turning, MOVED_X), (turning, HEADING_X)] {
            let point = change(pose, pair(columns, column, place));
            set_pair(columns, column, place, point);
        }
        columns.set(ROTATION, place, columns.get(ROTATION, place) + turn);
    }
    cpu.transform_trails(span, |point| change(pose, point.into()).as_vec2());
}
