//! Packs the frames of a list or sheet into one image.

use ::image::imageops;

use super::{Allowance, Image, Pixels};

/// Most frames in one texture: what a 16 KiB uniform buffer of regions holds.
pub const MAX_REGIONS: usize = 1024;
/// Cells are aligned to 2³ pixels with half that of gutter, so three halvings keep the frames apart.
const HALVINGS: u32 = 3;

/// The frames of a sheet, row by row.
pub fn split_sheet(sheet: &Pixels, columns: u32, rows: u32) -> Result<Vec<Pixels>, String> {
    let (width, height) = sheet.dimensions();
    if columns > width || rows > height {
        return Err(format!("a {width} × {height} image can't hold {columns} columns and {rows} rows"));
    }
    let frame = |i: u32| {
        let (x, y) = (i % columns * width / columns, i / columns * height / rows);
        imageops::crop_imm(sheet, x, y, width / columns, height / rows).to_image()
    };
    Ok((0..columns * rows).map(frame).collect())
}

impl Image {
    /// One image with a region for each of `frames`, charged to `allowance`.
    pub(crate) fn from_frames(mut frames: Vec<Pixels>, allowance: &mut Allowance) -> Result<Self, String> {
        if let [only] = &frames[..] {
            allowance.take(only.width(), only.height())?;
            return Ok(Self::whole(frames.remove(0)));
        }
        let widest = frames.iter().map(Pixels::width).max().unwrap_or(1);
        let tallest = frames.iter().map(Pixels::height).max().unwrap_or(1);
        let count = frames.len() as u32;
        let layout = |halvings: u32| {
            let gutter = (1 << halvings) / 2;
            let [w, h] = [widest, tallest].map(|side| (side + 2 * gutter).next_multiple_of(1 << halvings));
            let size = |columns: u32| [columns * w, count.div_ceil(columns) * h];
            let columns = (1..=count).min_by_key(|&n| size(n)[0].max(size(n)[1])).unwrap_or(1);
            (halvings, gutter, [w, h], columns, size(columns))
        };
        // A sheet near the size limit has no room for gutters. Its regions are drawn in by half a pixel.
        let fits = |[width, height]: [u32; 2]| allowance.admit(width, height).is_ok();
        let (halvings, gutter, cell, columns, [width, height]) =
            Some(layout(HALVINGS)).filter(|padded| fits(padded.4)).unwrap_or_else(|| layout(0));
        allowance.take(width, height)?;

        let mut pixels = Pixels::new(width, height);
        let mut regions = Vec::new();
        for (i, frame) in (0..).zip(&frames) {
            let (left, top) = (i % columns * cell[0], i / columns * cell[1]);
            for (y, x) in (0..cell[1]).flat_map(|y| (0..cell[0]).map(move |x| (y, x))) {
                let inside = |at: u32, side: u32| at.saturating_sub(gutter).min(side - 1);
                pixels[(left + x, top + y)] = frame[(inside(x, frame.width()), inside(y, frame.height()))];
            }
            let inset = if gutter == 0 { 0.5 } else { 0.0 };
            let u = |x: f32| ((left + gutter) as f32 + x) / width as f32;
            let v = |y: f32| ((top + gutter) as f32 + y) / height as f32;
            regions.push([u(inset), v(inset), u(frame.width() as f32 - inset), v(frame.height() as f32 - inset)]);
        }
        Ok(Self { regions, safe_halvings: halvings, ..Self::whole(pixels) })
    }
}
