//! Packs the frames of a list or sheet into one image.

use ::image::imageops;
use guillotiere::{Rectangle, SimpleAtlasAllocator, size2};

use super::{Allowance, Image, Pixels};

/// Most frames in one texture: what a 16 KiB uniform buffer of regions holds.
pub const MAX_REGIONS: usize = 1024;
/// Cells are aligned to 2³ pixels with half that of gutter, so three halvings keep the frames apart.
const HALVINGS: u32 = 3;
const BIN_GROWTH: f64 = 1.04;
/// The packer keeps areas in 31 bits.
const LONGEST_SIDE: u32 = 1 << 15;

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
        // A sheet near the size limit has no room for gutters. Its regions are drawn in by half a pixel.
        let fits = |layout: &Layout| allowance.admit(layout.width, layout.height).is_ok();
        let layout = Layout::new(&frames, HALVINGS, allowance.side).filter(fits);
        let layout = layout.or_else(|| Layout::new(&frames, 0, allowance.side)).ok_or_else(|| {
            format!(
                "{} frames don't fit together within the limit of {1} × {1} (image_side)",
                frames.len(),
                allowance.side
            )
        })?;
        let Layout { width, height, halvings, cells } = layout;
        allowance.take(width, height)?;

        let gutter = gutter(halvings);
        let mut pixels = Pixels::new(width, height);
        let mut regions = Vec::new();
        for (cell, frame) in cells.iter().zip(&frames) {
            let [left, top] = cell.min.to_u32().to_array();
            let [across, down] = cell.size().to_u32().to_array();
            for (y, x) in (0..down).flat_map(|y| (0..across).map(move |x| (y, x))) {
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

fn gutter(halvings: u32) -> u32 {
    (1 << halvings) / 2
}

/// Where each frame goes, with its gutter.
struct Layout {
    width: u32,
    height: u32,
    halvings: u32,
    cells: Vec<Rectangle>,
}

impl Layout {
    /// Tries ever larger bins, from one with just the frames' area. `None` if the largest is too small.
    fn new(frames: &[Pixels], halvings: u32, longest_side: u32) -> Option<Self> {
        let padded = |side: u32| (side + 2 * gutter(halvings)).next_multiple_of(1 << halvings) as i32;
        let sizes: Vec<_> = frames.iter().map(|frame| size2(padded(frame.width()), padded(frame.height()))).collect();
        let mut largest_first: Vec<usize> = (0..sizes.len()).collect();
        largest_first.sort_by_key(|&frame| (-sizes[frame].height, -sizes[frame].width));

        let area: f64 = sizes.iter().map(|size| size.to_f64().area()).sum();
        let least = sizes.iter().copied().reduce(|a, b| a.max(b))?.to_f64();
        let width = area.sqrt().min(area / least.height).max(least.width);
        let mut bin = [width, least.height.max(area / width)];
        let longest_side = f64::from(longest_side.min(LONGEST_SIDE));
        loop {
            let [width, height] = bin.map(|side| side.min(longest_side) as i32);
            let mut allocator = SimpleAtlasAllocator::new(size2(width, height));
            let mut cells = vec![Rectangle::zero(); sizes.len()];
            let mut place = |&frame: &usize| allocator.allocate(sizes[frame]).map(|cell| cells[frame] = cell);
            if largest_first.iter().try_for_each(&mut place).is_some() {
                let [width, height] = cells.iter().map(|cell| cell.max).reduce(|a, b| a.max(b))?.to_u32().to_array();
                return Some(Self { width, height, halvings, cells });
            }
            if bin.iter().all(|&side| side >= longest_side) {
                return None;
            }
            bin = bin.map(|side| side * BIN_GROWTH + 1.0);
        }
    }
}
