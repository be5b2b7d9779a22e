//! Writes an instance's emitters to a frame.

use glam::{DAffine2, DVec2};

use super::{
    Instance, Loaded, Status, World,
    emission::Emission,
    strip::{Knot, Strips},
};
use crate::{
    Frame,
    effect::{Between, Effect, Emitter},
    frame::Material,
    ir::column,
    simd::{Clock, SLACK, Scratch},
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
    pub easel: &'a mut Easel,
}

/// Memory that drawing reuses.
#[derive(Default)]
pub struct Easel {
    knots: Vec<Knot>,
    scratch: Scratch,
}

impl Instance {
    /// Each emitter with its layer. One that is over has none, and may be of an earlier version of its effect.
    #[inline]
    pub fn layers(&self) -> impl Iterator<Item = (usize, i32)> {
        let shown = if self.status == Status::Playing { &self.emissions[..] } else { &[] };
        shown.iter().enumerate().map(|(index, emission)| (index, emission.layer.saturating_add(self.layer_offset)))
    }

    #[inline(always)]
    pub(super) fn between(
        &self,
        (effect, emitter): (&Effect, &Emitter),
        emission: &Emission,
        (world, units, lag): (&World, Units, f32),
    ) -> Between {
        let (track, per_pixel) = (&self.track, 1.0 / units.pixels_per_unit);
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        let pose = match self.driven && self.drive_moves {
            true if lag == 0.0 => track.to,
            true => track.to.back_towards(track.from, lag.into()),
            false => track.latest,
        };
        let mut matrix = [[per_pixel as f32, 0.0], [0.0, (per_pixel * units.flip) as f32], [0.0; 2]];
        if emitter.local {
            let placed = DAffine2::from_scale_angle_translation(DVec2::splat(pose.scale), pose.rotation, pose.position);
            matrix = (DAffine2::from_scale(DVec2::new(1.0, units.flip) * per_pixel) * placed)
                .as_affine2()
                .to_cols_array_2d();
        }
        let fade = self.life.stopped.zip(effect.fade_out).map_or(1.0, |(stopped, fade_out)| {
            let since = self.time(world) - f64::from(lag) * world.step - stopped;
            (1.0 - since / fade_out.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32
        });
        Between {
            clock: Clock { now: self.life.steps as u32, step: world.step },
            lag,
            matrix,
            placed: emitter.local,
            turn: if emitter.local { pose.rotation as f32 } else { 0.0 },
            zoom: (pose.scale * per_pixel) as f32,
            flip: units.flip as f32,
            fade,
            intensity: emission.intensity.min(1e4),
            coast: emission.coast,
        }
    }
}

impl Loaded {
    /// Draws one emitter of each of `instances` in turn, going back by the share of the last step given with each.
    #[inline]
    pub fn draw<'a>(
        &self,
        (index, layer): (usize, i32),
        mut instances: impl Iterator<Item = (&'a Instance, f32)>,
        view: &mut View,
        frame: &mut Frame,
    ) {
        let (emitter, mut start) = (&self.effect.emitters[index], frame.sprites().len());
        let material = Material { layer, image: &emitter.image, blend: emitter.blend, filter: emitter.filter };
        let mut next = instances.next();
        while let Some((instance, lag)) = std::mem::replace(&mut next, instances.next()) {
            let emission = &instance.emissions[index];
            let pool = emission.drawn();
            if pool.alive() == 0 && emission.trails.is_none() {
                continue;
            }
            let at = instance.between((&self.effect, emitter), emission, (view.world, view.units, lag));
            if emitter.ribbon || emitter.trail.is_some() {
                frame.close_sprites(start, material);
                draw_strips(emitter, emission, (&at, material), view, frame);
                start = frame.sprites().len();
            }
            if !emitter.ribbon && pool.alive() > 0 {
                let next = next.filter(|_| pool.is_small()).map(|next| next.0.emissions[index].drawn());
                let out = frame.add_sprites(pool.alive(), SLACK);
                emitter.look.pack((pool, next), &at, &view.world.machine, &mut view.easel.scratch, out);
            }
        }
        frame.close_sprites(start, material);
    }
}

/// An emitter's trails, and its ribbon.
#[inline(never)]
fn draw_strips(
    emitter: &Emitter,
    emission: &Emission,
    (at, material): (&Between, Material),
    view: &mut View,
    frame: &mut Frame,
) {
    let (pool, machine) = (emission.drawn(), &view.world.machine);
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
        strips(Material { image: &trail.image, ..material }, false, &mut |strips| trails.draw(trail, at, strips));
    }
    if emitter.ribbon {
        // An emitter's ribbon has its newest particle at its head; a beam's starts at `from`.
        strips(material, emitter.beam.is_none(), &mut |strips| {
            let mut last = None;
            emitter.look.each(pool, at, machine, scratch, &mut |place, drawn| {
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
    }
}
