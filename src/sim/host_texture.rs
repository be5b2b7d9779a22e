//! A texture that the host has given to one emitter of one instance.

use std::sync::Arc;

use crate::{Image, Limits, Texture, effect::Emitter};

pub struct HostTexture {
    pub texture: Texture,
    /// It has as many regions as the emitter's own.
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
