//! Makes a mask from a sprite, once for each frame of its animation.

use std::collections::HashMap;

use bevy::{asset::LoadState, ecs::system::SystemParam, prelude::*, sprite::Anchor};
use moonspark::Mask;

use crate::Effects;

/// The most pixels in one mask.
const MOST_PIXELS: f32 = 4096.0 * 4096.0;
/// The cache is emptied when its masks have this many pixels in all, as they come to if a sprite's size is animated.
const MOST_CACHED_PIXELS: usize = 1 << 25;
/// A small mask counts as this many pixels.
const LEAST_COUNTED_PIXELS: usize = 1 << 12;

/// All that a sprite's mask depends on. Floats are kept as their bits.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    image: AssetId<Image>,
    frame: Option<URect>,
    rect: Option<[[u32; 2]; 2]>,
    size: [u32; 2],
    anchor: [u32; 2],
    flips: [bool; 2],
}

#[derive(Default)]
pub struct Cached {
    masks: HashMap<Key, Result<Mask, String>>,
    pixels: usize,
}

#[derive(SystemParam)]
pub struct MaskCache<'w, 's> {
    cached: Local<'s, Cached>,
    effects: Res<'w, Effects>,
    server: Res<'w, AssetServer>,
    images: Res<'w, Assets<Image>>,
    atlases: Res<'w, Assets<TextureAtlasLayout>>,
    changes: MessageReader<'w, 's, AssetEvent<Image>>,
}

impl MaskCache<'_, '_> {
    pub fn forget_changed_images(&mut self) {
        for change in self.changes.read() {
            if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = *change {
                self.cached.masks.retain(|key, _| key.image != id);
            }
        }
    }

    /// `None` while the sprite's image or atlas is loading.
    pub fn get(&mut self, sprite: &Sprite, anchor: Anchor) -> Result<Option<Mask>, String> {
        let Some(image) = self.images.get(&sprite.image) else {
            return match self.server.load_state(&sprite.image) {
                LoadState::Failed(error) => Err(format!("a mask's image failed to load: {error}")),
                _ => Ok(None),
            };
        };
        if sprite.texture_atlas.as_ref().is_some_and(|atlas| !self.atlases.contains(&atlas.layout)) {
            return Ok(None);
        }
        let frame = sprite.texture_atlas.as_ref().and_then(|atlas| atlas.texture_rect(&self.atlases));
        let region = sprite.rect.or(frame.map(|frame| frame.as_rect()));
        let size = sprite.custom_size.or(region.map(|region| region.size())).unwrap_or(image.size_f32());
        let bits = |pair: Vec2| pair.to_array().map(f32::to_bits);
        let key = Key {
            image: sprite.image.id(),
            frame,
            rect: sprite.rect.map(|rect| [rect.min, rect.max].map(bits)),
            size: bits(size),
            anchor: bits(anchor.as_vec()),
            flips: [sprite.flip_x, sprite.flip_y],
        };
        if let Some(known) = self.cached.masks.get(&key) {
            return known.clone().map(Some);
        }

        // A mask is centred on its instance, so it needs room for the sprite on both sides of the anchor.
        let grid = (size.abs() * (1.0 + 2.0 * anchor.as_vec().abs()) * self.effects.pixels_per_unit).ceil();
        let mask = self.sample(sprite, anchor, image, grid);
        if self.cached.pixels >= MOST_CACHED_PIXELS {
            *self.cached = Cached::default();
        }
        self.cached.pixels += (grid.element_product().min(MOST_PIXELS) as usize).max(LEAST_COUNTED_PIXELS);
        self.cached.masks.insert(key, mask.clone());
        mask.map(Some)
    }

    /// Looks up the sprite's colour at the centre of each pixel of a `grid`, whose pixels are the size of a script's.
    fn sample(&self, sprite: &Sprite, anchor: Anchor, image: &Image, grid: Vec2) -> Result<Mask, String> {
        if !(0.0..=MOST_PIXELS).contains(&grid.max(Vec2::ONE).element_product()) {
            return Err(format!("a mask of {} × {} pixels is too large", grid.x, grid.y));
        }
        let [width, height] = grid.as_uvec2().to_array();
        let mut rgba = Vec::new();
        for pixel in (0..height).flat_map(|row| (0..width).map(move |column| UVec2::new(column, row))) {
            let point = (pixel.as_vec2() + 0.5 - 0.5 * grid) * Vec2::new(1.0, -1.0) / self.effects.pixels_per_unit;
            let color = match sprite.compute_pixel_space_point(point, anchor, &self.images, &self.atlases) {
                Ok(texel) => {
                    let texel = texel.as_uvec2().min(image.size().saturating_sub(UVec2::ONE));
                    let color = image.get_color_at(texel.x, texel.y);
                    color.map_err(|error| format!("a mask's image can't be read: {error}"))?
                }
                Err(_) => Color::NONE,
            };
            rgba.extend(color.to_srgba().to_u8_array());
        }
        Mask::from_rgba(width, height, &rgba).map_err(|error| error.to_string())
    }
}
