//! Writes an instance's emitters to a frame.

use glam::{DAffine2, DVec2};

use super::{
    Instance, Loaded, Status, World,
    emission::Emission,
    strip::{Knot, Strips},
};
use crate::{
    Frame,
    effect::{Between, Emitter},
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
    /// The pool that is drawn next.
    pub next: Option<&'a Pool>,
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

    /// The particles or points that an emitter draws.
    #[inline]
    pub fn drawn(&self, emitter: usize) -> &Pool {
        self.emissions[emitter].drawn()
    }

    #[inline(always)]
    pub(super) fn between(&self, loaded: &Loaded, index: usize, (world, units, lag): (&World, Units, f32)) -> Between {
        let (effect, track, per_pixel) = (&loaded.effect, &self.track, 1.0 / units.pixels_per_unit);
        let (emitter, emission) = (&effect.emitters[index], &self.emissions[index]);
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        let pose = if self.driven && self.drive_moves { track.at(1.0 - f64::from(lag)) } else { track.latest };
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

    #[inline]
    pub fn draw(&self, loaded: &Loaded, (index, layer): (usize, i32), view: &mut View, frame: &mut Frame) {
        let (emitter, emission) = (&loaded.effect.emitters[index], &self.emissions[index]);
        if emission.load() == 0 {
            return;
        }
        let (at, pool) = (self.between(loaded, index, (view.world, view.units, view.lag)), emission.drawn());
        let material = Material { layer, image: &emitter.image, blend: emitter.blend, filter: emitter.filter };
        if emitter.ribbon || emitter.trail.is_some() {
            draw_strips(emitter, emission, (&at, material), view, frame);
        }
        if !emitter.ribbon && pool.alive() > 0 {
            let out = frame.add_sprites(pool.alive(), SLACK, material);
            emitter.look.pack(
                (pool, view.next.filter(|_| pool.is_small())),
                &at,
                &view.world.machine,
                &mut view.easel.scratch,
                out,
            );
        }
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
