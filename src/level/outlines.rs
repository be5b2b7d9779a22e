//! The bounding boxes of the surfaces that a bucket lists, in one cache line.
//!
//! A cell among tiles lists about ten surfaces, and a particle's path comes near one or two of them. Comparing the path with
//! all the boxes at once takes less time than testing it against one surface.

use glam::{DVec2, IVec2};

use super::{
    grid::{CELL, MARGIN, Surface},
    rect::Rect,
    search::DISTANCE_SLACK,
};
use crate::store::{LANES, mask_where};

/// The least x and y, and the greatest, of a bucket's first surfaces. Each is a byte that spans its cell and the margins.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Outlines([[u8; LANES]; 4]);

/// Two areas of the grid's space that overlap still do as bytes.
#[inline(always)]
fn as_bytes(area: Rect, cell: IVec2) -> [u8; 4] {
    let scaled = |point: DVec2| (point - (cell.as_dvec2() * CELL - MARGIN)) * (256.0 / (CELL + 2.0 * MARGIN));
    let [least, greatest] = [scaled(area.min), scaled(area.max)];
    [least.x as u8, least.y as u8, greatest.x as u8, greatest.y as u8]
}

impl Outlines {
    /// How many surfaces have outlines.
    pub const MOST: usize = LANES;

    pub fn new(listings: &[(IVec2, Surface)]) -> Self {
        let mut sides = [[0; LANES]; 4];
        for (lane, (cell, surface)) in listings.iter().take(LANES).enumerate() {
            let bytes = as_bytes(surface.edge.bounds().grown(DISTANCE_SLACK), *cell);
            sides.iter_mut().zip(bytes).for_each(|(side, byte)| side[lane] = byte);
        }
        Self(sides)
    }

    /// A bit for each surface of a cell that may be in an area, and for others.
    #[inline(always)]
    pub fn overlapping(&self, area: Rect, cell: IVec2) -> u16 {
        let ([left, top, right, bottom], [lefts, tops, rights, bottoms]) = (as_bytes(area, cell), &self.0);
        mask_where(|i| (lefts[i] <= right) & (tops[i] <= bottom) & (rights[i] >= left) & (bottoms[i] >= top))
    }
}
