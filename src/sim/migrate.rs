//! Carries an instance over to a new version of its effect.

use glam::{DVec2, Vec2};

use super::{Instance, Loaded, Pose, Status, World, emission::Emission, instance::Life, track::Track};
use crate::{
    compile::Names,
    effect::Key,
    ir::{Column, column::*},
    script::Handle,
    simd::{Clock, Scratch},
};

/// The column that `old` has for each of `new`'s, or else its default.
fn columns(old: &Names, new: &Names) -> Vec<Result<Column, f32>> {
    let own = new.attrs.iter().map(|attr| match old.attribute(&attr.name) {
        Some((column, is_bool)) if is_bool == attr.is_bool => Ok(column),
        _ => Err(attr.default),
    });
    (0..FIRST_ATTR).map(Ok).chain(own).collect()
}

impl Instance {
    pub fn handle(&self) -> &Handle {
        &self.life.handle
    }

    /// `handle` is its `e` in the new version's VM.
    pub fn migrate(&mut self, old: &Loaded, new: &Loaded, handle: Handle, world: &World) {
        let (was, is) = (&old.effect.schema.emitters, &new.effect.schema.emitters);
        self.params.clone_from(&new.effect.defaults);
        for (name, value, _) in &self.settings {
            // A setting that the new version can't take is kept, for a later version that can.
            let _ = new.effect.schema.param(name).and_then(|param| param.write(value, &mut self.params));
        }
        let (mut before, mut emissions) = (std::mem::take(&mut self.emissions), Vec::with_capacity(is.len()));
        for (names, emitter) in is.iter().zip(&new.effect.emitters) {
            let Some(index) = old.position(&names.name).filter(|&index| was[index].is_beam == names.is_beam) else {
                emissions.push(Emission::new((names, emitter)));
                continue;
            };
            let (mut emission, columns) = (std::mem::take(&mut before[index]), columns(&was[index], names));
            if !columns.iter().copied().eq((0..was[index].columns()).map(Ok)) {
                emission.pool = emission.pool.with_columns(&columns);
                emission
                    .strands
                    .iter_mut()
                    .filter(|s| s.points.places() > 0)
                    .for_each(|s| s.points = s.points.with_columns(&columns));
            }
            emission.trails.take_if(|_| emitter.trail.is_none());
            if emitter.local != old.effect.emitters[index].local && !names.is_beam {
                let clock = Clock { now: self.life.steps as u32, step: world.step };
                emission.stop_coasting(clock, &world.machine, &mut Scratch::default());
                emission.change_space(self.track.to, emitter.local);
            }
            if !emitter.varies(Key::Layer) {
                emission.layer = emitter.keys.one(Key::Layer) as i32;
            }
            if !emitter.varies(Key::Intensity) {
                emission.intensity = emitter.keys.one(Key::Intensity) as f32;
            }
            emissions.push(emission);
        }
        self.emissions = emissions.into();
        self.wake();

        let (births, values) = &mut self.life.pending;
        let asked = std::mem::take(values);
        births.retain_mut(|births| {
            let Ok(emitter) = new.effect.schema.emitter(&was[births.emitter].name) else { return false };
            let (columns, start) = (columns(&was[births.emitter], &is[emitter]), values.len());
            let renamed =
                |&(column, ends): &(Column, [f32; 2])| Some((columns.iter().position(|&old| old == Ok(column))?, ends));
            values.extend(asked[births.values.clone()].iter().filter_map(renamed));
            (births.emitter, births.values) = (emitter, start..values.len());
            true
        });
        self.life.handle = handle;
        if self.status == Status::Halted {
            (self.status, self.life, self.track) =
                (Status::Playing, Life::new(self.seed), Track::new(self.track.latest));
        }
    }
}

impl Emission {
    /// Keeps the particles where they are on screen, as their emitter's `space` changes.
    fn change_space(&mut self, pose: Pose, to_local: bool) {
        let convert = |pose: Pose, point: Vec2| {
            (if to_local { pose.to_local(point.into()) } else { pose.to_world(point.into()) }).as_vec2()
        };
        let (pool, turning) = (&mut self.pool, Pose { position: DVec2::ZERO, ..pose });
        for at in 0..pool.places() {
            for (pose, column) in [(pose, X), (turning, VX), (turning, MOVED_X)] {
                let point = convert(pose, Vec2::new(pool.get(column, at), pool.get(column + 1, at)));
                pool.set(column, at, point.x);
                pool.set(column + 1, at, point.y);
            }
            pool.set(
                ROTATION,
                at,
                pool.get(ROTATION, at) + (if to_local { -pose.rotation } else { pose.rotation }) as f32,
            );
        }
        self.trails.iter_mut().for_each(|trails| trails.transform(|point| convert(pose, point)));
    }
}
