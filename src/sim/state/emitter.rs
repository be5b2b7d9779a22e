//! What an emitter of any kind keeps for each of its instances, and its statistics.

use std::{sync::Arc, time::Duration};

use glam::{DVec2, Vec2};

use crate::{
    Image, Limits, Texture,
    effect::{Emitter, Forces, Key, Keys, Region},
    random,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub dropped: u64,
    pub recycled: u64,
    /// Particles that were removed because their place or size was not finite.
    pub broken: u64,
    /// The time spent in the last timed step.
    pub time: Duration,
    /// The time that the GPU spent on the last step that it has reported on.
    pub gpu_time: Duration,
}

/// The keys that drawing reads.
#[derive(Clone, Copy, Default)]
pub struct DrawnKeys {
    pub layer: i32,
    pub intensity: f32,
    pub glow: f32,
    pub tilt: f32,
}

impl DrawnKeys {
    pub fn new(keys: &Keys) -> Self {
        let [intensity, glow] = [Key::Intensity, Key::Glow].map(|key| keys.brightness(key));
        Self { layer: keys.one(Key::Layer) as i32, intensity, glow, tilt: keys.one(Key::Tilt) as f32 }
    }
}

/// One emitter of one instance.
#[derive(Clone, Default)]
pub struct EmitterState {
    /// As of the last step.
    pub keys: DrawnKeys,
    /// Under analytic motion: the forces since the particles set off, and whether the next step must rebase the
    /// particles even if the forces stay the same.
    pub forces: Forces,
    pub needs_rebase: bool,
    /// Under analytic motion on the CPU: the instance's step before which no particle dies of age. 0 if no such step is known.
    pub first_death: u64,
    /// Whether the keys pass has the same random draws in every step, so that a particle can be given its keys again.
    pub repeats_key_draws: bool,
    /// Whether the ribbon's next birth starts another piece, and the number of the current piece.
    pub torn: bool,
    pub piece: u32,
    /// Where the ribbon's newest particle was born, if the emitter is in world space.
    pub source: Option<Box<RibbonSource>>,
    /// How many particles are dead, but stay for one more frame because their `on_death` emitted.
    pub departing: u32,
    pub next_id: u64,
    /// The low bits of the first id to be given in the instance's last step.
    pub first_newborn: u32,
    /// How much the totals of `rate` and of `rate_over_distance` must grow before their next births.
    pub due: [f64; 2],
    /// The random key, which decides the draws together with the step's number.
    pub key: u64,
    /// If the emitter collides, its `gravity` key in this step.
    pub gravity: Vec2,
    /// What the host has given in place of the emitter's shape and texture.
    pub mask: Option<Region>,
    pub texture: Option<Box<HostTexture>>,
    /// What the `shape` function last returned, if that was a mask or a polygon.
    pub region: Option<Region>,
}

/// A birthplace in the world, and the same place from the instance as that was then.
#[derive(Clone, Copy, Default)]
pub struct RibbonSource {
    pub place: DVec2,
    pub offset: DVec2,
}

impl EmitterState {
    /// The random key for one of the instance's steps.
    #[inline]
    pub fn step_key(&self, steps: u64) -> u64 {
        random::combine(self.key, steps)
    }

    #[inline]
    pub fn set_forces(&mut self, forces: Forces) {
        (self.forces, self.first_death) = (forces, 0);
        self.needs_rebase = !forces.cannot_overflow();
    }

    /// Takes the low bits of the next id from a GPU.
    pub fn catch_up_id(&mut self, low: u32) {
        self.next_id = id_after(self.next_id, low);
    }
    /// The mask or polygon that births are picked from. `None` if the shape is a figure.
    #[inline]
    pub fn birth_region<'a>(&'a self, emitter: &'a Emitter) -> Option<&'a Region> {
        self.mask.as_ref().or(self.region.as_ref()).or(emitter.region.as_ref())
    }

    /// Makes the state as new, but for its keys, its random key and what the host has given.
    pub fn clear(&mut self) {
        let Self { keys, key, mask, texture, .. } = std::mem::take(self);
        *self = Self { keys, key, mask, texture, ..Self::default() };
    }
}

/// The id with these low bits that is nearest to `known`.
pub fn id_after(known: u64, low: u32) -> u64 {
    known.wrapping_add_signed(low.wrapping_sub(known as u32).cast_signed().into())
}

/// A texture that the host has given to one emitter of one instance.
#[derive(Clone)]
pub struct HostTexture {
    pub texture: Texture,
    /// It has as many regions as the emitter's own image.
    pub image: Arc<Image>,
    /// What the emitter's sizes, and its heights besides, are multiplied by.
    pub zoom: f32,
    pub stretch: f32,
}

impl HostTexture {
    pub fn new(texture: &Texture, emitter: &Emitter, limits: &Limits) -> Result<Self, String> {
        let image = texture.image(emitter.sheet, limits)?;
        let [width, height] = image.region_size(0);
        Ok(Self {
            texture: texture.clone(),
            image,
            zoom: emitter.natural_size.map_or(1.0, |size| width / size),
            stretch: height / width / emitter.look.frames[1][0],
        })
    }
}
