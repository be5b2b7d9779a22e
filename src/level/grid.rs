//! Lists the edges and solids by where they are.
//!
//! Space is cut into *cells*, which share the *buckets* of a grid that wraps round, so a level may be any size. A bucket
//! lists the edges within [`MARGIN`] of its cells. It also has the *clearance* of each of 8 × 8 finer squares, by which
//! most particles are found to be near nothing in one load. A tree would take many times as long as that. The edges of moving
//! colliders are [listed apart](super::movers).
//!
//! The grid has a space of its own, in which surfaces are listed. Shifting the world's origin only moves that space.

use fearless_simd::{f32x16, prelude::*, u32x16};
use glam::{DVec2, IVec2, UVec2, Vec2};
use slotmap::DefaultKey;
use smallvec::SmallVec;

use super::{
    edge::Edge,
    movers::Movers,
    occupancy::{Occupancy, fold},
    outlines::Outlines,
    rect::Rect,
};
use crate::{meter::Meter, store::LANES};

pub const CELL: f64 = 32.0;
pub const MARGIN: f64 = 16.0;
/// The finer squares along a cell's side, and the steps in a pixel that their clearance is counted in.
pub const SQUARES: usize = 8;
pub const STEPS: f32 = 8.0;
pub const SQUARE: f32 = CELL as f32 / SQUARES as f32;
const CLEAR: Clearances = [(MARGIN as f32 * STEPS) as u8; SQUARES * SQUARES];
const BUCKETS: std::ops::RangeInclusive<usize> = 1 << 12..=1 << 18;
/// A solid that covers more cells than this is listed once, and not in each.
const MOST_COVERED: f64 = 256.0;
/// Up to this many surfaces, the nearest is found sooner by trying each than by searching the cells.
pub const FEW_SURFACES: usize = 8;
/// What listing a surface in a cell counts for on a meter, as does working out its clearances there.
const WORK_PER_LISTING: usize = 16;

/// For each square of a bucket, row by row, the steps within which there is no surface.
pub type Clearances = [u8; SQUARES * SQUARES];

/// An edge of a collider, where the collider is in this step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    pub edge: Edge,
    pub collider: DefaultKey,
    /// How far its collider has moved in this step.
    pub drift: Vec2,
    /// The bit of its group.
    pub group: u64,
    pub tag: f32,
    pub is_solid: bool,
    /// Whether it stops only what comes from its edge's outward side.
    pub is_one_way: bool,
}

impl Surface {
    /// Puts all surfaces in one order.
    fn rank(&self) -> (DefaultKey, [u64; 4]) {
        let Edge { from, direction, .. } = self.edge;
        (self.collider, [from.y, from.x, direction.y, direction.x].map(f64::to_bits))
    }

    #[inline(always)]
    pub fn moved(&self, by: DVec2) -> Self {
        Self { edge: self.edge.moved(by), ..*self }
    }
}

#[derive(Clone, Default)]
pub struct Bucket {
    pub surfaces: Vec<(IVec2, Surface)>,
    pub solids: SmallVec<[DefaultKey; 2]>,
    /// Whether its clearances and outlines are out of date.
    pub is_stale: bool,
}

pub struct Grid {
    /// In buckets. Each is a power of two.
    size: UVec2,
    /// Where the 0 of the grid's space is in the world.
    pub origin: DVec2,
    /// The same in squares, as a whole number that wraps round and a fraction.
    origin_square: UVec2,
    origin_fraction: Vec2,
    buckets: Vec<Bucket>,
    pub occupancy: Occupancy,
    pub movers: Movers,
    /// All the fixed surfaces, unless there have been more than [`FEW_SURFACES`].
    pub few: Option<Vec<Surface>>,
    pub(super) clearances: Vec<Clearances>,
    pub(super) outlines: Vec<Outlines>,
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
pub fn cell_of(point: DVec2) -> IVec2 {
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
            origin: DVec2::ZERO,
            origin_square: UVec2::ZERO,
            origin_fraction: Vec2::ZERO,
            occupancy: Occupancy::new(size),
            movers: Movers::default(),
            few: Some(Vec::new()),
            buckets: vec![Bucket::default(); count],
            clearances: vec![CLEAR; count],
            outlines: vec![Outlines::default(); count],
            large_solids: Vec::new(),
            stale: Vec::new(),
            cells: Vec::new(),
        }
    }

    pub fn set_origin(&mut self, origin: DVec2) {
        let squares = origin / f64::from(SQUARE);
        self.origin = origin;
        self.origin_square = squares.floor().as_i64vec2().as_uvec2();
        self.origin_fraction = (squares - squares.floor()).as_vec2();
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
    pub fn bucket_of(&self, cell: IVec2) -> usize {
        let wrapped = cell.as_uvec2() & (self.size - 1);
        (wrapped.y * self.size.x + wrapped.x) as usize
    }

    #[inline(always)]
    pub fn bucket(&self, cell: IVec2) -> &Bucket {
        &self.buckets[self.bucket_of(cell)]
    }

    /// Calls `change` with each cell that a surface is listed in, and the number of the cell's bucket.
    fn change_cells(&mut self, surface: &Surface, meter: &Meter, mut change: impl FnMut(&mut Self, usize, IVec2)) {
        let edge = &surface.edge;
        let half = DVec2::splat(CELL / 2.0);
        let bounds = edge.bounds().grown(MARGIN + half.x);
        let is_near = |cell: &IVec2| {
            let centre = cell.as_dvec2() * CELL + half;
            let offset = edge.offset_of(centre);
            let to_corner = if edge.radius > 0.0 { half.length() } else { offset.normalize_or_zero().abs().dot(half) };
            bounds.contains(centre) && (offset.length() - edge.radius).abs() <= MARGIN + to_corner
        };
        let pieces = (edge.span() / CELL).ceil().max(1.0) as u32;
        let mut cells = std::mem::take(&mut self.cells);
        for piece in (0..pieces).take_while(|_| meter.spend(WORK_PER_LISTING)) {
            let middle = edge.at((f64::from(piece) + 0.5) / f64::from(pieces));
            cells.extend(cells_in(Rect::at(middle).grown(MARGIN + half.x)).filter(is_near));
        }
        if !meter.has_run_out() {
            cells.sort_unstable_by_key(|cell| [cell.y, cell.x]);
            cells.dedup();
        }
        for cell in cells.drain(..).take_while(|_| meter.spend(WORK_PER_LISTING)) {
            let index = self.bucket_of(cell);
            change(self, index, cell);
            if !std::mem::replace(&mut self.buckets[index].is_stale, true) {
                self.stale.push(index);
            }
        }
        self.cells = cells;
    }

    /// Lists a surface that is not moving. If the meter runs out, the grid is left unusable.
    pub fn add(&mut self, surface: Surface, meter: &Meter) {
        self.few.take_if(|few| few.len() == FEW_SURFACES);
        if let Some(few) = &mut self.few {
            few.insert(few.partition_point(|listed| listed.rank() < surface.rank()), surface);
        }
        self.change_cells(&surface, meter, |grid, index, cell| {
            grid.buckets[index].surfaces.push((cell, surface));
            grid.occupancy.add(cell, fold(surface.group));
        });
    }

    pub fn remove(&mut self, surface: Surface) {
        if let Some(few) = &mut self.few {
            few.iter().position(|listed| *listed == surface).into_iter().for_each(|place| _ = few.remove(place));
        }
        self.change_cells(&surface, &Meter::new(None), |grid, index, cell| {
            let surfaces = &mut grid.buckets[index].surfaces;
            let place = surfaces.iter().position(|listed| *listed == (cell, surface));
            place.into_iter().for_each(|place| _ = surfaces.swap_remove(place));
        });
    }

    /// Adds the numbers of the buckets that list a surface to `buckets`.
    pub fn find_surface(&mut self, surface: Surface, buckets: &mut Vec<usize>) {
        self.change_cells(&surface, &Meter::new(None), |_, index, _| buckets.push(index));
    }

    /// Adds the numbers of the buckets that list a solid of some bounds to `buckets`.
    pub fn find_solid(&self, bounds: Rect, buckets: &mut Vec<usize>) {
        if count_cells(bounds) <= MOST_COVERED {
            buckets.extend(cells_in(bounds).map(|cell| self.bucket_of(cell)));
        }
    }

    /// Takes out all colliders but those that `stay`, given the `buckets` that they have been found in. Each bucket is
    /// gone through once, where [`Grid::remove`] would go through it for each surface.
    pub fn retain(&mut self, mut buckets: Vec<usize>, stays: impl Fn(DefaultKey) -> bool) {
        buckets.sort_unstable();
        buckets.dedup();
        for index in buckets {
            self.buckets[index].surfaces.retain(|listed| stays(listed.1.collider));
            self.buckets[index].solids.retain(|solid| stays(*solid));
        }
        self.large_solids.retain(|&solid| stays(solid));
        self.few.iter_mut().for_each(|few| few.retain(|surface| stays(surface.collider)));
    }

    /// Lists a solid as lying within `bounds`.
    pub fn add_solid(&mut self, solid: DefaultKey, bounds: Rect, meter: &Meter) {
        if count_cells(bounds) > MOST_COVERED {
            return self.large_solids.insert(self.large_solids.partition_point(|&other| other < solid), solid);
        }
        for cell in cells_in(bounds).take_while(|_| meter.spend(1)) {
            let index = self.bucket_of(cell);
            let solids = &mut self.buckets[index].solids;
            solids.binary_search(&solid).err().into_iter().for_each(|place| solids.insert(place, solid));
        }
    }

    pub fn remove_solid(&mut self, solid: DefaultKey, bounds: Rect) {
        if count_cells(bounds) > MOST_COVERED {
            return self.large_solids.retain(|&other| other != solid);
        }
        for cell in cells_in(bounds) {
            let index = self.bucket_of(cell);
            self.buckets[index].solids.retain(|other| *other != solid);
        }
    }

    /// Brings the clearances and the occupancy up to date. The movers must have been lifted. If the meter runs out, the grid
    /// is left unusable.
    #[inline(always)]
    pub fn refresh_clearances(&mut self, meter: &Meter) {
        /// From a square's centre to its corner, with some to spare for rounding.
        const SLACK: f32 = 0.72 * SQUARE;
        /// The x and the y of each square's centre, from its cell's corner.
        const CENTRES: [[f64; SQUARES * SQUARES]; 2] = {
            let (mut centres, mut square) = ([[0.0; SQUARES * SQUARES]; 2], 0);
            while square < SQUARES * SQUARES {
                centres[0][square] = ((square % SQUARES) as f64 + 0.5) * SQUARE as f64;
                centres[1][square] = ((square / SQUARES) as f64 + 0.5) * SQUARE as f64;
                square += 1;
            }
            centres
        };
        while let Some(index) = self.stale.pop() {
            let bucket = &mut self.buckets[index];
            bucket.is_stale = false;
            // Of two surfaces that a path meets at once, the first listed is hit. That must not depend on their history.
            bucket.surfaces.sort_unstable_by_key(|(cell, surface)| (surface.rank(), cell.to_array()));
            // The least squared distance from each square's centre to a surface.
            let mut least = [f64::INFINITY; SQUARES * SQUARES];
            for (cell, Surface { edge, .. }) in &bucket.surfaces {
                if !meter.spend(WORK_PER_LISTING) {
                    return;
                }
                let corner = cell.as_dvec2() * CELL;
                let mut squared = [0.0; SQUARES * SQUARES];
                for (square, squared) in squared.iter_mut().enumerate() {
                    let centre = corner + DVec2::new(CENTRES[0][square], CENTRES[1][square]);
                    *squared = edge.offset_of(centre).length_squared();
                }
                if edge.radius > 0.0 {
                    squared.iter_mut().for_each(|squared| *squared = (squared.sqrt() - edge.radius).powi(2));
                }
                for (least, squared) in least.iter_mut().zip(squared) {
                    *least = if squared < *least { squared } else { *least };
                }
            }
            self.outlines[index] = Outlines::new(&bucket.surfaces);
            for (steps, squared) in self.clearances[index].iter_mut().zip(least) {
                *steps = (((squared as f32).sqrt() - SLACK).min(MARGIN as f32) * STEPS) as u8;
            }
            self.recount_occupancy(index);
        }
    }

    /// Gives a bucket the occupancy of its fixed surfaces.
    pub(super) fn recount_occupancy(&mut self, index: usize) {
        let groups = self.buckets[index].surfaces.iter().fold(0, |groups, (_, surface)| groups | surface.group);
        let cell = UVec2::new(index as u32 % self.size.x, index as u32 / self.size.x);
        self.occupancy.set(cell.as_ivec2(), fold(groups));
    }

    /// The number of the square that each point of the world is in, and the way from that square's centre to the point.
    #[inline(always)]
    pub fn squares<S: Simd>(&self, simd: S, points: [f32x16<S>; 2]) -> (u32x16<S>, [f32x16<S>; 2]) {
        /// Adding this leaves a whole number in a float's low bits.
        const TO_BITS: f32 = (3 << 22) as f32;
        let (mut wrapped, mut offsets) = ([u32x16::splat(simd, 0); 2], points);
        for axis in 0..2 {
            let exact = points[axis] * SQUARE.recip() - (self.origin_fraction[axis] + 0.5);
            let rounded = exact + TO_BITS;
            offsets[axis] = (exact - (rounded - TO_BITS)) * SQUARE;
            wrapped[axis] = (rounded.to_bits() - self.origin_square[axis]) & (self.size[axis] * SQUARES as u32 - 1);
        }
        let ([x, y], bits, last) = (wrapped, SQUARES.ilog2(), SQUARES as u32 - 1);
        let bucket = (y >> bits) << self.size.x.ilog2() | x >> bits;
        ((bucket << bits | y & last) << bits | x & last, offsets)
    }

    /// Finds the clearance of each of some squares. Most of these loads miss the nearest cache, and in a loop of their own they
    /// wait together.
    #[inline(never)]
    pub fn look_up_clearances(&self, squares: &[[u32; LANES]], clearances: &mut [[u8; LANES]]) {
        let steps = self.clearances.as_flattened();
        let Some(last) = steps.len().checked_sub(1) else { return };
        for (squares, clearances) in squares.iter().zip(clearances) {
            squares.iter().zip(clearances).for_each(|(&square, clearance)| *clearance = steps[square as usize & last]);
        }
    }
}
