//! Lays pictures out as a flipbook, row by row.

use image::{RgbaImage, imageops};

/// A sheet that is being filled.
pub struct Sheet {
    /// The whole sheet. The frames that have not been added are clear.
    pub pixels: RgbaImage,
    columns: u32,
    added: u32,
}

impl Sheet {
    /// The most pixels along a side.
    pub const LONGEST_SIDE: u32 = 16384;
    /// The colour behind a sheet's frames, unless the user asks for another.
    pub const BACKGROUND: [f64; 4] = [0.0; 4];

    /// Whether so many columns and rows of frames of a size are within [`Self::LONGEST_SIDE`].
    pub fn fits(grid: [u32; 2], size: [u32; 2]) -> bool {
        (0..2).all(|axis| grid[axis].saturating_mul(size[axis]) <= Self::LONGEST_SIDE)
    }

    /// A clear sheet. Its frames must [fit](Self::fits).
    pub fn new([columns, rows]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        Self { pixels: RgbaImage::new(columns * width, rows * height), columns, added: 0 }
    }

    /// Puts a picture in the next place.
    pub fn add(&mut self, picture: &RgbaImage) {
        let (column, row) = (self.added % self.columns, self.added / self.columns);
        imageops::replace(
            &mut self.pixels,
            picture,
            (column * picture.width()).into(),
            (row * picture.height()).into(),
        );
        self.added += 1;
    }
}
