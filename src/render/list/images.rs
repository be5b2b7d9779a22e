//! An image as the shaders read it: its texels, and the numbers that go with them.

use ::image::imageops;

use crate::{
    Filter, Image,
    image::{MAX_REGIONS, Pixels},
};

/// The contents of the shaders' `regions`, `means` and `material`.
pub struct ImageBlocks<'a> {
    pub regions: &'a [[f32; 4]],
    pub means: Vec<[f32; 4]>,
    /// By filter.
    pub materials: [[f32; 4]; 2],
}

impl<'a> ImageBlocks<'a> {
    /// The shaders take `regions` and `means` to be this many bytes long.
    pub const LIST_BYTES: usize = MAX_REGIONS * size_of::<[f32; 4]>();

    /// `levels` are the image's [`mipmaps`].
    pub fn new(image: &'a Image, levels: &[Pixels]) -> Self {
        let regions = image.regions();
        let [width, height] = [levels[0].width(), levels[0].height()].map(|side| side as f32);
        let material = |filter| [f32::from(filter == Filter::Linear), f32::from(regions.len() > 1), width, height];
        let means = regions.iter().map(|&region| mean(&levels[levels.len() - 1], region)).collect();
        Self { regions, means, materials: [Filter::Linear, Filter::Nearest].map(material) }
    }
}

/// The levels are premultiplied, so that filtering draws no colour out of transparent pixels. An image that is too large for
/// the device starts from a smaller level.
pub fn mipmaps(image: &Image, longest_side: u32) -> Vec<Pixels> {
    let mut first = image.to_pixels();
    for pixel in first.pixels_mut() {
        let alpha = u32::from(pixel[3]);
        pixel.0[..3].iter_mut().for_each(|channel| *channel = ((u32::from(*channel) * alpha + 127) / 255) as u8);
    }
    let halve = |level: &Pixels| imageops::thumbnail(level, (level.width() / 2).max(1), (level.height() / 2).max(1));
    let mut count = image.mip_levels();
    while first.width().max(first.height()) > longest_side {
        first = halve(&first);
        count = count.saturating_sub(1);
    }
    let mut levels = vec![first];
    (1..count).for_each(|_| levels.push(halve(&levels[levels.len() - 1])));
    levels
}

/// The light of a region over its area. Pixels that it covers in part count for as much.
fn mean(level: &Pixels, [left, top, right, bottom]: [f32; 4]) -> [f32; 4] {
    let covered = |from: f32, to: f32, side: u32| {
        let [from, to] = [from, to].map(|end| f64::from(end) * f64::from(side));
        (from as u32..side.min(to.ceil() as u32))
            .map(move |at| (at, (to.min(f64::from(at + 1)) - from.max(at.into())) / (to - from)))
    };
    let mut sum = glam::DVec4::ZERO;
    for (y, down) in covered(top, bottom, level.height()) {
        for (x, across) in covered(left, right, level.width()) {
            sum += glam::DVec4::from(level[(x, y)].0.map(f64::from)) * (across * down / 255.0);
        }
    }
    sum.as_vec4().into()
}
