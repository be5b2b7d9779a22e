//! Writes an instance's emitters to a frame.

use glam::{DAffine2, DVec2};

use super::{
    Instance, Loaded, Pose, Status, World,
    emission::Emission,
    strip::{Knot, Strips},
};
use crate::{
    Frame,
    effect::{Between, Coast, Drag, Effect, Emitter, SpritePress},
    frame::Material,
    ir::column,
    simd::{Clock, SLACK, Scratch, prefetch},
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
    pub fn layers(&self) -> impl ExactSizeIterator<Item = (usize, i32)> {
        let shown = if self.status == Status::Playing { &self.emissions[..] } else { &[] };
        shown.iter().enumerate().map(|(index, emission)| (index, emission.layer.saturating_add(self.layer_offset)))
    }

    /// Asks for what drawing reads first of it and of an emitter, which it gives.
    #[inline(always)]
    fn prefetch_to_draw(&self, index: usize) -> Option<&Emission> {
        let emission = self.emissions.get(index)?;
        prefetch(&self.track.latest);
        prefetch(&emission.pool);
        prefetch(&emission.layer);
        prefetch(&emission.coast);
        Some(emission)
    }

    #[inline(always)]
    pub(super) fn setting(
        &self,
        (effect, emitter): (&Effect, &Emitter),
        emission: &Emission,
        world: &World,
        lag: f32,
    ) -> Setting {
        let track = &self.track;
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        let pose = match self.driven && self.drive_moves && !self.cruise.still {
            true if lag == 0.0 => track.to,
            true => track.to.back_towards(track.from, lag.into()),
            false => track.latest,
        };
        let pose = if emitter.local { pose } else { Pose { position: DVec2::ZERO, rotation: 0.0, scale: pose.scale } };
        let fade = effect.fade_out.and_then(|fade_out| {
            let since = self.time(world) - f64::from(lag) * world.step - self.life.stopped?;
            Some((1.0 - since / fade_out.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32)
        });
        Setting { pose, lag, fade: fade.unwrap_or(1.0), coast: emission.coast, ordinary: emission.ordinary }
    }

    #[inline]
    pub(super) fn between(
        &self,
        setting: Setting,
        emitter: &Emitter,
        emission: &Emission,
        (world, units): (&World, Units),
    ) -> Between {
        let (Setting { pose, lag, fade, coast, ordinary }, per_pixel) = (setting, 1.0 / units.pixels_per_unit);
        let mut matrix = [[per_pixel as f32, 0.0], [0.0, (per_pixel * units.flip) as f32], [0.0; 2]];
        if emitter.local {
            let placed = DAffine2::from_scale_angle_translation(DVec2::splat(pose.scale), pose.rotation, pose.position);
            matrix = (DAffine2::from_scale(DVec2::new(1.0, units.flip) * per_pixel) * placed)
                .as_affine2()
                .to_cols_array_2d();
        }
        Between {
            clock: Clock { now: self.life.steps as u32, step: world.step },
            lag,
            matrix,
            placed: emitter.local,
            turn: pose.rotation as f32,
            zoom: (pose.scale * per_pixel) as f32,
            flip: units.flip as f32,
            fade,
            intensity: emission.brightness(),
            coast,
            ordinary,
        }
    }
}

impl Emission {
    /// The intensity that it is drawn with.
    #[inline(always)]
    fn brightness(&self) -> f32 {
        if self.intensity < 1e4 { self.intensity } else { 1e4 }
    }
}

/// All that a [`Between`] is made from, besides the emitter, the clock and the intensity.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Setting {
    /// In world space, only its scale counts.
    pose: Pose,
    lag: f32,
    fade: f32,
    coast: Option<Coast>,
    ordinary: Option<Drag>,
}

/// Instances whose memory is asked for ahead of their turn, each part of it being found through the last.
const AHEAD: usize = 4;

impl Loaded {
    /// Draws one emitter of each of `instances` in turn, going back by the share of the last step given with each.
    #[inline(never)]
    pub fn draw<'a>(
        &self,
        (index, layer): (usize, i32),
        instances: impl Iterator<Item = (&'a Instance, f32)> + Clone,
        view: &mut View,
        frame: &mut Frame,
    ) {
        let (emitter, mut start) = (&self.effect.emitters[index], frame.sprites().len());
        let material = Material { layer, image: &emitter.image, blend: emitter.blend, filter: emitter.filter };
        let (machine, is_plain) =
            (&view.world.machine, !emitter.ribbon && emitter.trail.is_none() && emitter.beam.is_none());
        let (mut press, mut set_for) = (SpritePress::default(), None);
        let (mut later, mut coming) = (instances.clone().skip(AHEAD), [None; AHEAD]);
        coming
            .iter_mut()
            .zip(instances.clone())
            .for_each(|(slot, (instance, _))| *slot = instance.emissions.get(index));
        for (instance, lag) in instances {
            let [Some(emission), next, near, middle] = coming else { break };
            let far = later.next().and_then(|(far, _)| far.prefetch_to_draw(index));
            coming = [next, near, middle, far];
            near.inspect(|near| near.pool.prefetch_look());

            let pool = if is_plain { &emission.pool } else { emission.drawn() };
            if pool.alive() == 0 && (is_plain || emission.trails.is_none()) {
                continue;
            }
            let setting = instance.setting((&self.effect, emitter), emission, view.world, lag);
            let (units, at) = (view.units, || instance.between(setting, emitter, emission, (view.world, view.units)));
            if emitter.ribbon || emitter.trail.is_some() {
                frame.close_sprites(start, material);
                draw_strips(emitter, emission, (&at(), material), (view.world, units, view.easel), frame);
                start = frame.sprites().len();
                if emitter.ribbon || pool.alive() == 0 {
                    continue;
                }
            }
            let (scratch, out) = (&mut view.easel.scratch, frame.add_sprites(pool.alive(), SLACK));
            if pool.is_small() && !(set_for == Some(setting) && press.suits(pool)) {
                set_for = emitter.look.set(&mut press, pool, &at(), machine).then_some(setting);
            }
            if pool.is_small() && set_for.is_some() {
                let pools = [pool, next.map_or(pool, |next| &next.pool)];
                press.pack(pools, instance.life.steps as u32, scratch, (emission.brightness(), out));
            } else {
                emitter.look.pack(pool, &at(), machine, scratch, out);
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
    (world, units, easel): (&World, Units, &mut Easel),
    frame: &mut Frame,
) {
    let (pool, machine) = (emission.drawn(), &world.machine);
    let Easel { knots, scratch } = easel;
    let mut strips = |material: Material, backwards: bool, add: &mut dyn FnMut(&mut Strips)| {
        let (start, grain) = (frame.indices.len(), 0.01 / units.pixels_per_unit as f32);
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
