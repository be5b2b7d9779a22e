//! Finds the edges and solids near a place.
//!
//! Space is cut into *cells*, which share the *buckets* of a grid that wraps round, so a level may be any size. A bucket
//! lists the edges within [`MARGIN`] of its cells. It also has the *clearance* of each of 8 × 8 finer squares, by which
//! most particles are found to be near nothing in one load. A tree would take many times as long as that.

use glam::{DVec2, IVec2, UVec2};
use slotmap::DefaultKey;
use smallvec::SmallVec;

use super::{edge::Edge, rect::Rect};
use crate::store::LANES;

pub const CELL: f64 = 32.0;
pub const MARGIN: f64 = 16.0;
/// The finer squares along a cell's side, and the steps in a pixel that their clearance is counted in.
const SQUARES: usize = 8;
const STEPS: f32 = 8.0;
const SQUARE: f32 = CELL as f32 / SQUARES as f32;
const CLEAR: [u8; SQUARES * SQUARES] = [(MARGIN as f32 * STEPS) as u8; SQUARES * SQUARES];
const BUCKETS: std::ops::RangeInclusive<usize> = 1 << 12..=1 << 18;
/// A solid that covers more cells than this is listed once, and not in each.
const MOST_COVERED: f64 = 256.0;

/// An edge of a collider, where it is in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    pub edge: Edge,
    pub collider: DefaultKey,
    /// How far its collider has moved in this step.
    pub drift: glam::Vec2,
    /// The bit of its group.
    pub group: u64,
    pub tag: f32,
    pub is_solid: bool,
}

#[derive(Clone, Default)]
pub struct Bucket {
    pub surfaces: Vec<(IVec2, Surface)>,
    pub solids: SmallVec<[DefaultKey; 2]>,
    is_stale: bool,
}

pub struct Grid {
    /// In buckets. Each is a power of two.
    size: UVec2,
    buckets: Vec<Bucket>,
    clearances: Vec<[u8; SQUARES * SQUARES]>,
    large_solids: Vec<DefaultKey>,
    /// The buckets whose clearances are out of date.
    stale: Vec<usize>,
    cells: Vec<IVec2>,
}

impl Default for Grid {
    fn default() -> Self {
        Self::new(UVec2::ONE)
    }
}

/// The cell of a point. Unlike `floor`, this is no call on the baseline instruction set.
#[inline(always)]
fn cell_of(point: DVec2) -> IVec2 {
    const BIAS: i32 = 1 << 30;
    (point / CELL + f64::from(BIAS)).as_ivec2().wrapping_sub(IVec2::splat(BIAS))
}

#[inline(always)]
fn cells_in(area: Rect) -> impl Iterator<Item = IVec2> {
    let [first, last] = [cell_of(area.min), cell_of(area.max)];
    (first.y..last.y + 1).flat_map(move |y| (first.x..last.x + 1).map(move |x| IVec2::new(x, y)))
}

/// About how many cells an area touches.
#[inline(always)]
pub fn count_cells(area: Rect) -> f64 {
    ((area.max - area.min) / CELL + 1.0).element_product()
}

impl Grid {
    pub fn new(size: UVec2) -> Self {
        let count = size.element_product() as usize;
        Self {
            size,
            buckets: vec![Bucket::default(); count],
            clearances: vec![CLEAR; count],
            large_solids: Vec::new(),
            stale: Vec::new(),
            cells: Vec::new(),
        }
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn buckets(&self) -> &[Bucket] {
        &self.buckets
    }

    pub fn large_solids(&self) -> &[DefaultKey] {
        &self.large_solids
    }

    /// The size that suits a level of some bounds and number of segments.
    pub fn size_for(bounds: Rect, segments: usize) -> UVec2 {
        let most = segments.saturating_mul(64).clamp(*BUCKETS.start(), *BUCKETS.end()) as u64;
        let mut size = ((bounds.max - bounds.min) / CELL + 3.0).as_uvec2().map(u32::next_power_of_two);
        while size.as_u64vec2().element_product() > most {
            let longer = usize::from(size.y > size.x);
            size[longer] /= 2;
        }
        size
    }

    #[inline(always)]
    fn bucket_of(&self, cell: IVec2) -> usize {
        let wrapped = cell.as_uvec2() & (self.size - 1);
        (wrapped.y * self.size.x + wrapped.x) as usize
    }

    /// Calls `change` with each cell that a surface is listed in.
    fn change_cells(&mut self, surface: &Surface, change: impl Fn(&mut Bucket, IVec2)) {
        let edge = &surface.edge;
        let margin = MARGIN + f64::from(surface.drift.length());
        let half = DVec2::splat(CELL / 2.0);
        let bounds = edge.bounds().grown(margin + half.x);
        let is_near = |cell: &IVec2| {
            let centre = cell.as_dvec2() * CELL + half;
            let offset = edge.offset_of(centre);
            let to_corner = if edge.radius > 0.0 { half.length() } else { offset.normalize_or_zero().abs().dot(half) };
            bounds.contains(centre) && (offset.length() - edge.radius).abs() <= margin + to_corner
        };
        let pieces = (edge.span() / CELL).ceil().max(1.0) as u32;
        let mut cells = std::mem::take(&mut self.cells);
        for piece in 0..pieces {
            let middle = edge.at((f64::from(piece) + 0.5) / f64::from(pieces));
            cells.extend(cells_in(Rect::at(middle).grown(margin + half.x)).filter(is_near));
        }
        cells.sort_unstable_by_key(|cell| [cell.y, cell.x]);
        cells.dedup();
        for cell in cells.drain(..) {
            let index = self.bucket_of(cell);
            change(&mut self.buckets[index], cell);
            if !std::mem::replace(&mut self.buckets[index].is_stale, true) {
                self.stale.push(index);
            }
        }
        self.cells = cells;
    }

    pub fn add(&mut self, surface: Surface) {
        self.change_cells(&surface, |bucket, cell| bucket.surfaces.push((cell, surface)));
    }

    pub fn remove(&mut self, surface: Surface) {
        self.change_cells(&surface, |bucket, cell| {
            let place = bucket.surfaces.iter().position(|listed| *listed == (cell, surface));
            place.into_iter().for_each(|place| _ = bucket.surfaces.swap_remove(place));
        });
    }

    /// Lists a solid as lying within `bounds`, or no longer.
    pub fn list_solid(&mut self, solid: DefaultKey, bounds: Rect, is_listed: bool) {
        if count_cells(bounds) > MOST_COVERED {
            self.large_solids.retain(|&other| other != solid);
            return self.large_solids.extend(is_listed.then_some(solid));
        }
        for cell in cells_in(bounds) {
            let index = self.bucket_of(cell);
            let solids = &mut self.buckets[index].solids;
            solids.retain(|other| *other != solid);
            solids.extend(is_listed.then_some(solid));
        }
    }

    /// Follows any changes.
    #[inline(always)]
    pub fn refresh_clearances(&mut self) {
        /// From a square's centre to its corner, with some to spare for rounding.
        const SLACK: f32 = 0.72 * SQUARE;
        for index in self.stale.drain(..) {
            let bucket = &mut self.buckets[index];
            bucket.is_stale = false;
            let mut least = [MARGIN as f32; SQUARES * SQUARES];
            for (cell, Surface { edge, drift, .. }) in &bucket.surfaces {
                let slack = SLACK + drift.length();
                for (square, least) in least.iter_mut().enumerate() {
                    let within = DVec2::new((square % SQUARES) as f64, (square / SQUARES) as f64) + 0.5;
                    let centre = cell.as_dvec2() * CELL + within * f64::from(SQUARE);
                    let clearance = (edge.offset_of(centre).length() - edge.radius).abs() as f32 - slack;
                    *least = if clearance < *least { clearance } else { *least };
                }
            }
            self.clearances[index] = least.map(|clearance| (clearance * STEPS) as u8);
        }
    }

    /// For each point, a distance within which there is no surface. It is at most [`MARGIN`].
    #[inline(always)]
    pub fn clearances(&self, xs: &[f32; LANES], ys: &[f32; LANES]) -> [f32; LANES] {
        /// Adding this leaves a whole number in a float's low bits.
        const TO_BITS: f32 = (3 << 22) as f32;
        let square_of = |at: f32| ((at * (1.0 / SQUARE) - 0.5) + TO_BITS).to_bits();
        let [across, down] = (self.size - 1).to_array();
        let row_shift = self.size.x.ilog2();
        let side = SQUARES as u32;
        let mut indices = [0; LANES];
        for lane in 0..LANES {
            let [x, y] = [square_of(xs[lane]), square_of(ys[lane])];
            let bucket = ((y / side) & down) << row_shift | (x / side) & across;
            indices[lane] = bucket * side * side + y % side * side + x % side;
        }
        let steps = self.clearances.as_flattened();
        let last = steps.len() - 1;
        let mut bytes = [0; LANES];
        for lane in 0..LANES {
            bytes[lane] = steps[indices[lane] as usize & last];
        }
        let mut clearances = [0.0; LANES];
        for lane in 0..LANES {
            clearances[lane] = f32::from(bytes[lane]) * (1.0 / STEPS);
        }
        clearances
    }

    /// Calls `visit` with each surface that is within [`MARGIN`] of an area, some more than once, and with others.
    #[inline(always)]
    pub fn near(&self, area: Rect, mut visit: impl FnMut(&Surface)) {
        if self.is_most_of_it(count_cells(area)) {
            return self.buckets.iter().flat_map(|bucket| &bucket.surfaces).for_each(|listed| visit(&listed.1));
        }
        let [first, last] = [cell_of(area.min), cell_of(area.max)];
        for y in first.y..last.y + 1 {
            for x in first.x..last.x + 1 {
                let cell = IVec2::new(x, y);
                for (listed_in, surface) in &self.buckets[self.bucket_of(cell)].surfaces {
                    if *listed_in == cell {
                        visit(surface);
                    }
                }
            }
        }
    }

    /// Reads a little of the first and last surfaces that are listed at a point.
    #[inline(always)]
    pub fn touch(&self, point: DVec2) -> u64 {
        let surfaces = &self.buckets[self.bucket_of(cell_of(point))].surfaces;
        let read =
            |listed: Option<&(IVec2, Surface)>| listed.map_or(0, |it| it.0.x as u64 ^ it.1.edge.from.x.to_bits());
        read(surfaces.first()) ^ read(surfaces.last())
    }

    /// Whether it is quicker to go through all buckets than through this many cells.
    #[inline(always)]
    pub fn is_most_of_it(&self, cells: f64) -> bool {
        cells > self.buckets.len() as f64
    }

    /// The solids that a point may be in.
    pub fn solids_at(&self, point: DVec2) -> impl Iterator<Item = DefaultKey> {
        self.buckets[self.bucket_of(cell_of(point))].solids.iter().chain(&self.large_solids).copied()
    }
}
