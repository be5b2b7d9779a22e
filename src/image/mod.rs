//! Images: decoded files, built-in shapes, atlases of frames, and masks.
//!
//! Whatever an emitter's `texture` is, it becomes one [`Image`] with a *region* for each frame, so that the emitter is one
//! draw call. An image's pixels never change: a save makes a new version, and a renderer keeps its textures by id and version.
//!
//! | file | job |
//! |---|---|
//! | `builtin` | Paints the textures that have names, such as `"dot"`. |
//! | `decode` | Reads a PNG or JPEG file, within the limits on size and time. |
//! | `atlas` | Packs the frames of a list or a sheet, with padding between them. |
//! | `atlas_file` | Takes the frames out of an atlas from Aseprite or TexturePacker. |
//! | `pool` | Lets effects share an image that they made from the same bytes. |
//! | `texture` | A host's own pixels, to draw in place of an emitter's. |
//! | `mask` | The opaque pixels of an image, as a shape for births. |
//!
//! Files come from mods, so a file's size is checked against the effect's allowance before its pixels are decoded.

mod atlas;
mod atlas_file;
mod builtin;
mod decode;
mod mask;
mod pool;
mod texture;

use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};

pub(crate) use ::image::RgbaImage as Pixels;

pub(crate) use self::{
    atlas::{MAX_REGIONS, split_sheet},
    atlas_file::AtlasFile,
    builtin::{BUILTIN_NAMES, band, builtin, builtin_height},
    decode::decode,
    pool::ImagePool,
    texture::Sheet,
};
pub use self::{mask::Mask, texture::Texture};
use crate::{Limits, diagnostic};

/// A texture. A list or sheet of frames is one image with several regions, padded so that they don't bleed.
///
/// The pixels of an `Image` never change. When its file is saved, frames carry a new `Image` with the same
/// [`id`](Image::id) and a higher [`version`](Image::version). Effects that make a texture from the same bytes share
/// one `Image`; a save then gives it a new id, since the others may not have changed.
pub struct Image {
    id: u64,
    version: u64,
    pixels: Pixels,
    regions: Vec<[f32; 4]>,
    /// How many times it can be halved before its regions mix.
    safe_halvings: u32,
}

impl Image {
    fn whole(pixels: Pixels) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, version: 1, pixels, regions: vec![[0.0, 0.0, 1.0, 1.0]], safe_halvings: u32::MAX }
    }

    /// Takes the place of `old`.
    pub(crate) fn succeeding(self, old: &Image) -> Self {
        Self { id: old.id, version: old.version + 1, ..self }
    }

    /// Replaces each pixel's colour with its brightness.
    pub(crate) fn monochrome(mut self) -> Self {
        for pixel in self.pixels.pixels_mut() {
            let [r, g, b, a] = pixel.0.map(u32::from);
            let grey = ((77 * r + 150 * g + 29 * b + 128) >> 8) as u8;
            pixel.0 = [grey, grey, grey, a as u8];
        }
        self
    }

    pub(crate) fn to_pixels(&self) -> Pixels {
        self.pixels.clone()
    }

    /// Width and height of a region, in pixels.
    pub(crate) fn region_size(&self, region: usize) -> [f32; 2] {
        let [left, top, right, bottom] = self.regions[region];
        let inset = f32::from(self.safe_halvings == 0);
        [(right - left) * self.width() as f32, (bottom - top) * self.height() as f32].map(|side| side.round() + inset)
    }

    /// Names this texture, uniquely within the process.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Rises each time the texture is reloaded with other pixels.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// In pixels.
    pub fn width(&self) -> u32 {
        self.pixels.width()
    }

    /// In pixels.
    pub fn height(&self) -> u32 {
        self.pixels.height()
    }

    /// sRGB red, green, blue and alpha bytes, not premultiplied, in rows from the top with no padding.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    /// Left, top, right and bottom of each frame, from 0 to 1. There are 1 to 1024 of them.
    pub fn regions(&self) -> &[[f32; 4]] {
        &self.regions
    }

    /// How many mipmap levels, the full size included, can be made before one region bleeds into another.
    pub fn mip_levels(&self) -> u32 {
        self.width().max(self.height()).ilog2().min(self.safe_halvings) + 1
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} v{}, {}x{})", self.id, self.version, self.width(), self.height())
    }
}

/// What is left of an effect's allowance of decoded image bytes.
#[derive(Clone)]
pub(crate) struct Allowance {
    side: u32,
    limit: usize,
    used: usize,
}

impl Allowance {
    pub fn new(limits: &Limits) -> Self {
        Self { side: limits.image_side, limit: limits.image_bytes, used: 0 }
    }

    /// Fails unless an image of this size would fit.
    fn admit(&self, width: u32, height: u32) -> Result<(), String> {
        if width.max(height) > self.side {
            return Err(format!("it is {width} × {height}, over the limit of {0} × {0} (image_side)", self.side));
        }
        if self.used.saturating_add((width as usize).saturating_mul(height as usize).saturating_mul(4)) > self.limit {
            let limit = diagnostic::bytes(self.limit);
            return Err(format!("the effect's images pass the limit of {limit} decoded (image_bytes)"));
        }
        Ok(())
    }

    /// Counts an image that is kept.
    pub fn take(&mut self, width: u32, height: u32) -> Result<(), String> {
        self.admit(width, height)?;
        self.used += width as usize * height as usize * 4;
        Ok(())
    }
}
