//! Encodes pictures as a GIF that repeats.

use anyhow::Result;
use gif::{DisposalMethod, Encoder, Frame, Repeat};
use image::RgbaImage;

/// How the choice of a frame's colours trades quality for time, from 1 for the best to 30.
const SPEED: i32 = 10;

/// A GIF that is being made.
pub struct Gif {
    encoder: Encoder<Vec<u8>>,
    size: [u16; 2],
    /// The length of the whole, in the hundredths of a second that a GIF counts in.
    length: usize,
    count: usize,
    added: usize,
}

impl Gif {
    /// The most frames a second. Viewers slow down a GIF whose frames are shorter than 20 ms.
    pub const FASTEST: f64 = 50.0;
    /// The frames a second, unless the user asks for another rate.
    pub const USUAL_RATE: f64 = 25.0;

    /// A GIF that lasts some seconds, with as many of the `wanted` frames as viewers can show in that time.
    ///
    /// # Errors
    /// If a side is too long for the format.
    pub fn new([width, height]: [u32; 2], seconds: f64, wanted: usize) -> Result<Self> {
        let size = [width.try_into()?, height.try_into()?];
        let mut encoder = Encoder::new(Vec::new(), size[0], size[1], &[])?;
        encoder.set_repeat(Repeat::Infinite)?;
        let shortest = (100.0 / Self::FASTEST) as usize;
        let length = ((seconds * 100.0).round() as usize).max(shortest);
        Ok(Self { encoder, size, length, count: wanted.clamp(1, length / shortest), added: 0 })
    }

    /// How many pictures it must be given.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Encodes the next frame.
    ///
    /// # Errors
    /// If the encoder refuses it.
    pub fn add(&mut self, mut picture: RgbaImage) -> Result<()> {
        picture.pixels_mut().for_each(|pixel| pixel[3] = if pixel[3] < 128 { 0 } else { 255 });
        // Rounding each frame's end keeps the whole in time.
        let end = |index: usize| (index * self.length + self.count / 2) / self.count;
        let mut frame = Frame::from_rgba_speed(self.size[0], self.size[1], &mut picture, SPEED);
        frame.delay = (end(self.added + 1) - end(self.added)).try_into().unwrap_or(u16::MAX);
        frame.dispose = DisposalMethod::Background;
        self.added += 1;
        Ok(self.encoder.write_frame(&frame)?)
    }

    /// The bytes of the file.
    ///
    /// # Errors
    /// If the encoder can't end it.
    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.encoder.into_inner()?)
    }
}
