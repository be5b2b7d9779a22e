//! What all effects share, and only read as they step.

use std::sync::Arc;

use glam::DVec2;
use parking_lot::{Mutex, MutexGuard};

use crate::{
    Error, Limits,
    backend::CpuBackend,
    gpu::{Abilities, Gpu},
    image::ImagePool,
    level::{Rect, SavedLevel, SharedLevel, SharedValue},
};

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
    /// Compiled to a shader, as every pixel rule is. In [`Config::tier`](crate::Config::tier), it means `Simd`.
    Shader,
    /// Compiled to a compute shader. In [`Config::tier`](crate::Config::tier), it puts every emitter on the GPU, and
    /// makes what can't run there an error.
    Gpu,
}

/// What is fixed for a runtime's life. It is all that loading an effect needs.
#[derive(Clone)]
pub struct Setup {
    pub limits: Limits,
    /// Seconds in a step, at a time scale of 1.
    pub step: f64,
    pub tier: Option<Tier>,
    pub machine_code: bool,
    pub units: Units,
    pub seed: u64,
    pub level: SharedLevel,
    pub images: Arc<ImagePool>,
}

pub struct World {
    setup: Setup,
    pub cpu: CpuBackend,
    /// It is locked because an effect's step and drawing have only a shared reference.
    pub(in crate::sim) gpu: Option<Mutex<Gpu>>,
    /// What the GPU can do. `None` if there is no GPU, its device is lost, or another tier is forced.
    pub(in crate::sim) abilities: Option<Abilities>,
    /// How many steps have begun.
    pub steps: u64,
    pub quality: f64,
    /// Whether the host has set the quality, which a preview then leaves alone.
    pub quality_is_the_hosts: bool,
    /// The version of the level's shared values, to be read with no lock.
    pub shared_version: u64,
}

impl std::ops::Deref for World {
    type Target = Setup;

    #[inline]
    fn deref(&self) -> &Setup {
        &self.setup
    }
}

impl World {
    pub fn new(setup: Setup, threads: usize) -> Self {
        Self {
            cpu: CpuBackend::new(threads, setup.machine_code),
            gpu: None,
            abilities: None,
            setup,
            steps: 0,
            quality: 1.0,
            quality_is_the_hosts: false,
            shared_version: 0,
        }
    }

    /// What scripts see as `e.gpu`.
    #[inline]
    pub(in crate::sim) fn has_real_gpu(&self) -> bool {
        self.abilities.is_some_and(|abilities| abilities.is_hardware)
    }

    /// # Panics
    /// If there is no GPU. Only code that has something on the GPU calls this.
    pub(in crate::sim) fn gpu(&self) -> MutexGuard<'_, Gpu> {
        self.gpu.as_ref().expect("something is on the GPU").lock()
    }

    pub(in crate::sim) fn restore_level(&mut self, saved: &SavedLevel) {
        let level = &mut *self.setup.level.write();
        level.restore(saved);
        self.shared_version = level.shared.version;
    }

    /// Sets a shared value, for the host or for a preview.
    pub fn share(&mut self, name: &str, value: SharedValue, by_host: bool) -> Result<(), Error> {
        let shared = &mut self.setup.level.write().shared;
        shared.set(name, value, by_host, &self.setup.limits)?;
        self.shared_version = shared.version;
        Ok(())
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

    pub fn rect_in_pixels(self, corners: [[f32; 2]; 2]) -> Rect {
        Rect::between(self.to_pixels(corners[0]), self.to_pixels(corners[1]))
    }

    /// The host's units in a pixel, along each axis.
    #[inline]
    pub fn axes(self) -> DVec2 {
        DVec2::new(1.0, self.flip) / self.pixels_per_unit
    }
}
