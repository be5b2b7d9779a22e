//! The opaque pixels of an image, as places to be born.

use std::{fmt, sync::Arc};

use super::Pixels;
use crate::Error;

/// The pixels of an image that particles may be born on. Cheap to clone: make one for each frame of an animation
/// and pass it to [`Instance::set_mask`](crate::Instance::set_mask) as the frame changes.
#[derive(Clone)]
pub struct Mask {
    bits: Arc<Bits>,
    gives_colors: bool,
}

struct Bits {
    width: u32,
    height: u32,
    /// A bit for each pixel, in rows.
    words: Vec<u64>,
    /// How many bits are set up to and including each word.
    totals: Vec<u32>,
    /// Of each pixel whose bit is set.
    colors: Vec<[u8; 4]>,
}

impl Mask {
    /// A mask of the pixels whose alpha is above 0. `rgba` is four bytes a pixel, in rows from the top.
    ///
    /// # Errors
    /// If `rgba` is not `width × height × 4` bytes long.
    pub fn from_rgba(width: u32, height: u32, rgba: &[u8]) -> Result<Self, Error> {
        if width.checked_mul(height).map(|area| u64::from(area) * 4) != Some(rgba.len() as u64) {
            let length = rgba.len();
            return Err(Error::Invalid(format!("{length} bytes are not a {width} × {height} RGBA image")));
        }
        Ok(Self::new(width, height, rgba))
    }

    /// The same, but each birth takes its pixel's colour, multiplied by the emitter's `color`. Any mask does that in
    /// place of a script's `fx.mask(path, { color = true })`.
    #[must_use]
    pub fn with_colors(self) -> Self {
        Self { gives_colors: true, ..self }
    }

    pub(crate) fn gives_colors(&self) -> bool {
        self.gives_colors
    }

    pub(crate) fn from_pixels(pixels: &Pixels) -> Self {
        Self::new(pixels.width(), pixels.height(), pixels)
    }

    fn new(width: u32, height: u32, rgba: &[u8]) -> Self {
        let word = |pixels: &[u8]| pixels.chunks(4).rev().fold(0, |word, pixel| word << 1 | u64::from(pixel[3] > 0));
        let words: Vec<u64> = rgba.chunks(64 * 4).map(word).collect();
        let totals = words.iter().scan(0, |total, word| {
            *total += word.count_ones();
            Some(*total)
        });
        let colors = rgba.as_chunks().0.iter().filter(|pixel: &&[u8; 4]| pixel[3] > 0).copied().collect();
        Self { bits: Arc::new(Bits { width, height, totals: totals.collect(), words, colors }), gives_colors: false }
    }

    #[cfg(feature = "editor")]
    pub(crate) fn size(&self) -> glam::DVec2 {
        glam::UVec2::new(self.bits.width, self.bits.height).into()
    }

    pub(crate) fn count(&self) -> u32 {
        self.bits.colors.len() as u32
    }

    /// Its clones have the same.
    pub(crate) fn identity(&self) -> &Arc<impl Send + Sync + 'static> {
        &self.bits
    }

    /// For a device: 0, its count, its width and its height; and then the place and colour of each opaque pixel.
    pub(crate) fn pack(&self) -> Vec<u32> {
        let Bits { width, height, words, colors, .. } = &*self.bits;
        let places = (0..width * height).filter(|&pixel| words[pixel as usize / 64] >> (pixel % 64) & 1 != 0);
        let pixels = places.zip(colors).flat_map(|(place, &color)| [place, u32::from_le_bytes(color)]);
        [0, self.count(), *width, *height].into_iter().chain(pixels).collect()
    }

    /// The number of the opaque pixel that 32 random bits choose.
    fn choose(&self, random: u32) -> u32 {
        ((u64::from(random) * u64::from(self.count())) >> 32) as u32
    }

    /// Its colour, with parts from 0 to 1.
    pub(crate) fn color(&self, random: u32) -> [f32; 4] {
        self.bits
            .colors
            .get(self.choose(random) as usize)
            .map_or([1.0; 4], |color| color.map(|it| f32::from(it) / 255.0))
    }

    /// Its centre, relative to the image's centre.
    pub(crate) fn pick(&self, random: u32) -> [f32; 2] {
        let Bits { width, height, words, totals, .. } = &*self.bits;
        let nth = self.choose(random);
        let index = totals.partition_point(|&total| total <= nth);
        let Some(&word) = words.get(index) else { return [0.0; 2] };
        let word = (totals[index] - word.count_ones()..nth).fold(word, |word, _| word & (word - 1));
        let pixel = index as u32 * 64 + word.trailing_zeros();
        [(pixel % width) as f32 + 0.5 - *width as f32 / 2.0, (pixel / width) as f32 + 0.5 - *height as f32 / 2.0]
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mask({}x{}, {} opaque)", self.bits.width, self.bits.height, self.count())
    }
}
