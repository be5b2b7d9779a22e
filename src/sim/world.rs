//! What all effects share.

use glam::DVec2;

use crate::{Limits, backend::CpuBackend};

/// Times closer than this, in seconds, count as the same. A birth this near a step's end belongs to the next step.
pub const INSTANT: f64 = 1e-6;

/// How a rule runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// In the Lua VM.
    Lua,
    /// Compiled to vector code.
    Simd,
}

pub struct World {
    pub cpu: CpuBackend,
    pub limits: Limits,
    /// Seconds in a step.
    pub step: f64,
    pub tier: Option<Tier>,
    pub machine_code: bool,
    pub units: Units,
    /// Particles, beam points and trail points, with the births that have been claimed in this step.
    pub live: usize,
    /// Those that have died in this step. Their room is free from the next, however early their emitters ran.
    pub freed: usize,
}

impl World {
    /// How many more particles and points there may be.
    #[inline]
    pub fn room(&self) -> usize {
        self.limits.particles.saturating_sub(self.live + self.freed)
    }
}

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

    /// The host's units in a pixel, along each axis.
    #[inline]
    pub fn axes(self) -> DVec2 {
        DVec2::new(1.0, self.flip) / self.pixels_per_unit
    }
}
