//! Lists the edges of the colliders that are moving.
//!
//! Listing an edge in the grid, with its exact clearances, takes microseconds, and a mover would need that in every step. So
//! movers are laid *over* the grid: each step lifts them all off, and lays them again. Edges are laid in *parts*, by the
//! bounds of each part. A part is a few short edges that follow each other, such as a whole crate, or a piece of a long edge.

use std::ops::Range;

use glam::{DVec2, IVec2};

use super::{
    grid::{CELL, Clearances, Grid, MARGIN, SQUARES, STEPS, Surface, cell_of},
    occupancy::fold,
    rect::Rect,
};

/// A part has at most this many edges, and is at most this many pixels wide and high.
const MOST_IN_PART: usize = 8;
const LARGEST_PART: f64 = 2.0 * CELL;
/// Stands for the link after a bucket's last.
const END: u32 = u32::MAX;

#[derive(Default)]
pub struct Movers {
    /// In the grid's space.
    pub surfaces: Vec<Surface>,
    /// By bucket, its first link. It is empty until something moves.
    first_links: Vec<u32>,
    links: Vec<Link>,
    /// The buckets that have links, and the clearances that those buckets have with no movers.
    covered: Vec<usize>,
    covered_clearances: Vec<Clearances>,
    /// The buckets that had links before the movers were last lifted.
    were_covered: Vec<usize>,
}

/// A part's listing in one cell.
struct Link {
    cell: IVec2,
    surfaces: Range<u32>,
    next: u32,
}

impl Movers {
    /// Whether a bucket lists any part.
    #[inline(always)]
    pub fn cover(&self, bucket: usize) -> bool {
        !self.links.is_empty() && self.first_links[bucket] != END
    }

    /// The surfaces of each part that a bucket lists, with the cell that the part is listed for.
    #[inline(always)]
    pub fn parts_in(&self, bucket: usize) -> impl Iterator<Item = (IVec2, &[Surface])> {
        let link = |number: u32| self.links.get(number as usize);
        let first = self.first_links.get(bucket).filter(|_| !self.links.is_empty()).and_then(|&number| link(number));
        std::iter::successors(first, move |last| link(last.next))
            .map(|link| (link.cell, &self.surfaces[link.surfaces.start as usize..link.surfaces.end as usize]))
    }
}

fn fits_in_part(bounds: Rect) -> bool {
    (bounds.max - bounds.min).max_element() <= LARGEST_PART
}

impl Grid {
    /// Takes all the movers off, and leaves the clearances of the fixed colliders.
    #[inline(always)]
    pub fn lift_movers(&mut self) {
        let Movers { surfaces, first_links, links, covered, covered_clearances, were_covered } = &mut self.movers;
        for (&bucket, clearances) in covered.iter().zip(covered_clearances.drain(..)) {
            self.clearances[bucket] = clearances;
            first_links[bucket] = END;
        }
        were_covered.append(covered);
        surfaces.clear();
        links.clear();
    }

    /// Lays [`Movers::surfaces`] over the grid, whose own clearances must be up to date.
    #[inline(always)]
    pub fn lay_movers(&mut self) {
        let mut first = 0;
        while let Some(&Surface { edge, collider, .. }) = self.movers.surfaces.get(first) {
            let (mut bounds, mut end) = (edge.bounds(), first + 1);
            while let Some(next) = self.movers.surfaces.get(end)
                && next.collider == collider
                && end - first < MOST_IN_PART
                && fits_in_part(bounds.union(next.edge.bounds()))
            {
                (bounds, end) = (bounds.union(next.edge.bounds()), end + 1);
            }
            let pieces = if fits_in_part(bounds) { 1 } else { (edge.span() / CELL).ceil() as u32 };
            for piece in 0..pieces {
                let at = |share: f64| edge.at((f64::from(piece) + share) / f64::from(pieces));
                let of_piece = match pieces {
                    1 => bounds,
                    _ if edge.radius > 0.0 => Rect::at(at(0.5)).grown(CELL / 2.0),
                    _ => Rect::between(at(0.0), at(1.0)),
                };
                self.lay_part(first as u32..end as u32, of_piece);
            }
            first = end;
        }
        while let Some(bucket) = self.movers.were_covered.pop() {
            if self.movers.first_links[bucket] == END {
                self.recount_occupancy(bucket);
            }
        }
    }

    #[inline(always)]
    fn lay_part(&mut self, surfaces: Range<u32>, bounds: Rect) {
        /// What is allowed for rounding, in pixels.
        const SLACK: f64 = 0.05;
        let Surface { drift, group, .. } = self.movers.surfaces[surfaces.start as usize];
        let swept = bounds.grown(f64::from(drift.length()) + SLACK);
        let [first, last] = [cell_of(swept.min - MARGIN), cell_of(swept.max + MARGIN)];
        // The part's sides are counted in steps of clearance from the corner of its first cell, and rounded outward.
        let in_steps = |point: DVec2| ((point - first.as_dvec2() * CELL) * f64::from(STEPS)).as_ivec2();
        let [low, high] = [in_steps(swept.min), in_steps(swept.max) + 1];
        self.movers.first_links.resize(self.clearances.len(), END);
        for y in first.y..last.y + 1 {
            let gaps_down = gaps(y - first.y, low.y, high.y);
            for x in first.x..last.x + 1 {
                let (cell, gaps_across) = (IVec2::new(x, y), gaps(x - first.x, low.x, high.x));
                let bucket = self.bucket_of(cell);
                let Movers { first_links, links, covered, covered_clearances, .. } = &mut self.movers;
                let (next, clearances) = (first_links[bucket], &mut self.clearances[bucket]);
                if next == END {
                    covered.push(bucket);
                    covered_clearances.push(*clearances);
                }
                // The pieces of a long edge share cells.
                if links.get(next as usize).is_none_or(|last| last.cell != cell || last.surfaces != surfaces) {
                    first_links[bucket] = links.len() as u32;
                    links.push(Link { cell, surfaces: surfaces.clone(), next });
                }
                let across: Clearances = bytemuck::cast([gaps_across; SQUARES]);
                let down: Clearances = bytemuck::cast(gaps_down.map(|gap| [gap; SQUARES]));
                for (square, clearance) in clearances.iter_mut().enumerate() {
                    *clearance = across[square].max(down[square]).min(*clearance);
                }
                self.occupancy.add(cell, fold(group));
            }
        }
    }
}

/// Along one axis, how far each square of a cell is from what lies between `low` and `high`. They are all in steps of
/// clearance, from the start of cell 0.
#[inline(always)]
fn gaps(cell: i32, low: i32, high: i32) -> [u8; SQUARES] {
    const SQUARE: i32 = (CELL as f32 * STEPS) as i32 / SQUARES as i32;
    let mut gaps = [0; SQUARES];
    for (square, gap) in (cell * SQUARES as i32..).zip(&mut gaps) {
        *gap = (low - (square + 1) * SQUARE).max(square * SQUARE - high).clamp(0, u8::MAX.into()) as u8;
    }
    gaps
}
