//! Writes an instance's emitters to a frame.

use glam::{DAffine2, DVec2};

use super::{
    Instance, Loaded, World,
    strip::{Knot, Strips},
};
use crate::{
    Frame,
    effect::Between,
    frame::Material,
    ir::column,
    simd::{Clock, Pool, SLACK, Scratch},
};

/// How the host's coordinates relate to a script's.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub pixels_per_unit: f64,
    /// −1 if the host's y grows upward, else 1.
    pub flip: f64,
}

impl Units {
    pub const PIXELS: Units = Units { pixels_per_unit: 1.0, flip: 1.0 };

    pub fn to_pixels(self, [x, y]: [f32; 2]) -> DVec2 {
        DVec2::new(x.into(), f64::from(y) * self.flip) * self.pixels_per_unit
    }
}

/// What drawing needs, besides the instance.
pub struct View<'a> {
    pub world: &'a World,
    pub units: Units,
    /// The share of the last step to go back by.
    pub lag: f32,
    pub easel: &'a mut Easel,
    /// The pool that is drawn next, if it is small.
    pub next: Option<&'a Pool>,
}

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Easel {
    knots: Vec<Knot>,
    scratch: Scratch,
}

impl Instance {
    /// The emitters that have something to draw, each with its layer.
    #[inline]
    pub fn layers(&self) -> impl Iterator<Item = (usize, i32)> {
        let shown = self.emissions.iter().enumerate().filter(|(_, emission)| emission.load() > 0);
        shown.map(|(index, emission)| (index, emission.layer.saturating_add(self.layer_offset)))
    }

    /// What an emitter draws, if that is too little to be streamed, and so is best asked for ahead.
    #[inline]
    pub fn small_pool(&self, emitter: usize) -> Option<&Pool> {
        Some(self.emissions[emitter].drawn()).filter(|pool| pool.is_small())
    }

    #[inline]
    pub(super) fn between(&self, loaded: &Loaded, index: usize, (world, units, lag): (&World, Units, f32)) -> Between {
        let (effect, track) = (&loaded.effect, &self.track);
        let emitter = &effect.emitters[index];
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        let pose =
            if self.driven && self.drive_moves { track.to.back_towards(track.from, lag.into()) } else { track.latest };
        let mut matrix = DAffine2::from_scale(DVec2::new(1.0, units.flip) / units.pixels_per_unit);
        if emitter.local {
            matrix *= DAffine2::from_scale_angle_translation(DVec2::splat(pose.scale), pose.rotation, pose.position);
        }
        let fade = self.life.stopped.zip(effect.fade_out).map_or(1.0, |(stopped, fade_out)| {
            1.0 - (self.time(world) - f64::from(lag) * world.step - stopped) / fade_out.max(f64::MIN_POSITIVE)
        });
        Between {
            clock: Clock { now: self.life.steps as u32, step: world.step },
            lag,
            matrix: matrix.as_affine2().to_cols_array_2d(),
            turn: if emitter.local { pose.rotation as f32 } else { 0.0 },
            zoom: (pose.scale / units.pixels_per_unit) as f32,
            flip: units.flip as f32,
            fade: fade.clamp(0.0, 1.0) as f32,
            intensity: self.emissions[index].intensity.min(1e4),
            coast: self.emissions[index].coast,
        }
    }

    pub fn draw(&self, loaded: &Loaded, (index, layer): (usize, i32), view: &mut View, frame: &mut Frame) {
        let (emitter, emission) = (&loaded.effect.emitters[index], &self.emissions[index]);
        let (at, pool, machine) =
            (self.between(loaded, index, (view.world, view.units, view.lag)), emission.drawn(), &view.world.machine);
        let material = Material { layer, image: &emitter.image, blend: emitter.blend, filter: emitter.filter };
        let Easel { knots, scratch } = view.easel;
        let mut strips = |material: Material, backwards: bool, add: &mut dyn FnMut(&mut Strips)| {
            let (start, grain) = (frame.indices.len(), 0.01 / view.units.pixels_per_unit as f32);
            add(&mut Strips {
                frame,
                knots,
                image: material.image,
                intensity: at.intensity,
                grain,
                flip: at.flip,
                backwards,
            });
            frame.close_strips(start, material);
        };
        if let Some((trail, trails)) = emitter.trail.as_ref().zip(emission.trails.as_ref()) {
            strips(Material { image: &trail.image, ..material }, false, &mut |strips| trails.draw(trail, &at, strips));
        }
        if emitter.ribbon {
            // An emitter's ribbon has its newest particle at its head; a beam's starts at `from`.
            strips(material, emitter.beam.is_none(), &mut |strips| {
                let mut last = None;
                emitter.look.each(pool, &at, machine, scratch, &mut |place, drawn| {
                    let piece = (pool.get(column::STRAND, place), pool.get(column::JUMPS, place));
                    let gap = |before: usize| emitter.beam.is_some() && before + 1 != place;
                    if last.replace((piece, place)).is_some_and(|(other, before)| other != piece || gap(before)) {
                        strips.end();
                    }
                    strips.add(Knot {
                        position: drawn.position.into(),
                        width: drawn.size[0],
                        color: drawn.color,
                        frame: drawn.frame as u32,
                    });
                });
                strips.end();
            });
        } else if pool.alive() > 0 {
            emitter.look.pack(
                (pool, view.next),
                &at,
                machine,
                scratch,
                frame.add_sprites(pool.alive(), SLACK, material),
            );
        }
    }
}
