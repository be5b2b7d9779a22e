//! The moment at which an instance is drawn, and how its emitters' spaces then map to the host's.

use glam::{DAffine2, DVec2};

use super::{Instance, Pose, World, emission::Emission};
use crate::{
    effect::{Between, Coast, Drag, Effect, Emitter},
    simd::Clock,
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

/// All that a [`Between`] is made from, besides the emitter, the clock and the intensity.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    /// In world space, only its scale counts.
    pose: Pose,
    local: bool,
    lag: f32,
    fade: f32,
    coast: Option<Coast>,
    ordinary: Option<Drag>,
}

impl Setting {
    /// Whether it is the same as another for its emitter, bit for bit.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        let (same, alike) = (|a: f64, b: f64| a.to_bits() == b.to_bits(), |a: f32, b: f32| a.to_bits() == b.to_bits());
        let (ours, theirs) = (&self.pose, &other.pose);
        let placed_alike = || {
            same(ours.position.x, theirs.position.x)
                && same(ours.position.y, theirs.position.y)
                && same(ours.rotation, theirs.rotation)
        };
        let forces = |coast: Coast| [coast.gravity[0], coast.gravity[1], coast.drag].map(f32::to_bits);
        same(ours.scale, theirs.scale)
            && alike(self.lag, other.lag)
            && alike(self.fade, other.fade)
            && self.ordinary == other.ordinary
            && self.coast.map(forces) == other.coast.map(forces)
            && (!self.local || placed_alike())
    }
}

impl Instance {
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
        let pose = match !self.cruise.still && self.driven && self.drive_moves {
            true if lag == 0.0 => track.to,
            true => track.to.back_towards(track.from, lag.into()),
            false => track.latest,
        };
        let fade = effect.fade_out.and_then(|fade_out| {
            let since = self.time(world) - f64::from(lag) * world.step - self.life.stopped?;
            Some((1.0 - since / fade_out.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32)
        });
        let (local, fade) = (emitter.local, fade.unwrap_or(1.0));
        Setting { pose, local, lag, fade, coast: emission.coast, ordinary: emission.ordinary }
    }

    #[inline]
    pub(super) fn between(&self, setting: Setting, emission: &Emission, (world, units): (&World, Units)) -> Between {
        let (Setting { pose, local, lag, fade, coast, ordinary }, per_pixel) = (setting, 1.0 / units.pixels_per_unit);
        let mut matrix = [[per_pixel as f32, 0.0], [0.0, (per_pixel * units.flip) as f32], [0.0; 2]];
        if local {
            let placed = DAffine2::from_scale_angle_translation(DVec2::splat(pose.scale), pose.rotation, pose.position);
            matrix = (DAffine2::from_scale(DVec2::new(1.0, units.flip) * per_pixel) * placed)
                .as_affine2()
                .to_cols_array_2d();
        }
        Between {
            clock: Clock { now: self.life.steps as u32, step: world.step },
            lag,
            matrix,
            placed: local,
            turn: if local { pose.rotation as f32 } else { 0.0 },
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
    pub(super) fn brightness(&self) -> f32 {
        if self.intensity < 1e4 { self.intensity } else { 1e4 }
    }
}
