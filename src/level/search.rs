//! Goes through the surfaces and solids that the grid lists near a place. Places and surfaces are in the world's space.

use glam::{DVec2, IVec2};
use slotmap::DefaultKey;

use super::{
    colliders::Groups,
    grid::{Bucket, CELL, FEW_SURFACES, Grid, MARGIN, Surface, cell_of, count_cells},
    occupancy::{QUARTERS, fold},
    outlines::{Capsule, Outlines},
    rect::Rect,
};
use crate::{
    meter::Meter,
    prefetch::{prefetch, prefetch_all},
    store::set_bits,
};

/// The most listings that are looked at without asking the meter.
const LISTINGS_AT_A_TIME: usize = 256;
/// A path passes over empty blocks of this level and above. Going through a smaller block is as quick.
pub const LEAST_SKIPPED_LEVEL: u32 = 2;
/// What is allowed for rounding when a block is found to be too far to matter, in pixels.
pub const DISTANCE_SLACK: f64 = 0.01;

/// A search outward from a point, for as far as it may still find a nearer surface.
struct Outward<'a, V> {
    grid: &'a Grid,
    meter: &'a Meter,
    /// In the grid's space.
    point: DVec2,
    /// The first and the last of the cells that are searched.
    cells: [IVec2; 2],
    groups: u32,
    /// The distance to the nearest surface so far.
    reach: f64,
    visit: &'a mut V,
}

impl<V: FnMut(&Surface) -> f64> Outward<'_, V> {
    /// Searches the quarters of the square of 2 × 2 blocks that starts at `corner`, the nearest first.
    fn search(&mut self, level: u32, corner: IVec2) {
        let side = CELL * f64::from(1u32 << level);
        let nearest = self.point.cmpge((corner + 1).as_dvec2() * side).bitmask() as usize;
        for turn in 0..QUARTERS.len() {
            let block = corner + QUARTERS[nearest ^ turn];
            let is_searched = block.cmpge(self.cells[0] >> level).all() && block.cmple(self.cells[1] >> level).all();
            if !is_searched || !self.grid.occupancy.has(level, block, self.groups) {
                continue;
            }
            // A surface is also listed in the cells that are up to a margin nearer than it is.
            let to_corner = block.as_dvec2() * side - self.point;
            let gap = to_corner.max(-to_corner - side).max(DVec2::ZERO);
            if gap.length_squared() > ((self.reach - MARGIN).max(0.0) + DISTANCE_SLACK).powi(2) || !self.meter.spend(1)
            {
                continue;
            }
            if level > 0 {
                self.search(level - 1, block << 1);
            } else {
                let bucket = self.grid.bucket_of(block);
                self.grid.visit_bucket(bucket, Some(block), self.meter, |surface| self.reach = (self.visit)(surface));
            }
        }
    }
}

impl Grid {
    /// Calls `visit` with the surfaces that a bucket lists for one `cell`, or for all of its cells.
    #[inline(always)]
    fn visit_bucket(&self, bucket: usize, cell: Option<IVec2>, meter: &Meter, mut visit: impl FnMut(&Surface)) {
        for listings in self.buckets()[bucket].surfaces.chunks(LISTINGS_AT_A_TIME) {
            if !meter.spend(listings.len()) {
                return;
            }
            for (listed_in, surface) in listings {
                if cell.is_none_or(|cell| cell == *listed_in) {
                    visit(&surface.moved(self.origin));
                }
            }
        }
        self.visit_movers(bucket, cell, meter, visit);
    }

    #[inline(always)]
    fn visit_movers(&self, bucket: usize, cell: Option<IVec2>, meter: &Meter, mut visit: impl FnMut(&Surface)) {
        for (listed_in, surfaces) in self.movers.parts_in(bucket) {
            if !meter.spend(surfaces.len()) {
                return;
            }
            for surface in if cell.is_none_or(|cell| cell == listed_in) { surfaces } else { &[] } {
                visit(&surface.moved(self.origin));
            }
        }
    }

    /// Calls `visit` with every surface of some groups, some more than once, and with others.
    #[inline(never)]
    fn visit_all(&self, groups: Groups, meter: &Meter, visit: &mut dyn FnMut(&Surface)) {
        if meter.spend(self.buckets().len() / 64) {
            let occupied = self.occupancy.buckets_with(fold(groups.0)).take_while(|_| !meter.has_run_out());
            occupied.for_each(|number| self.visit_bucket(number, None, meter, &mut *visit));
        }
    }

    /// Calls `visit` with each surface of some groups that is within [`MARGIN`] of an area, some more than once, and
    /// with others.
    #[inline(always)]
    pub fn near(&self, area: Rect, groups: Groups, meter: &Meter, mut visit: impl FnMut(&Surface)) {
        if self.is_most_of_it(count_cells(area)) {
            return self.visit_all(groups, meter, &mut visit);
        }
        let [first, last] = [cell_of(area.min - self.origin), cell_of(area.max - self.origin)];
        for y in first.y..last.y + 1 {
            if !meter.spend((last.x - first.x + 1).max(0) as usize) {
                return;
            }
            for x in first.x..last.x + 1 {
                let cell = IVec2::new(x, y);
                self.visit_bucket(self.bucket_of(cell), Some(cell), meter, &mut visit);
            }
        }
    }

    /// The same for the one cell that a point is in.
    #[inline(always)]
    pub fn at(&self, point: DVec2, meter: &Meter, visit: impl FnMut(&Surface)) {
        let cell = cell_of(point - self.origin);
        self.visit_bucket(self.bucket_of(cell), Some(cell), meter, visit);
    }

    /// The surfaces that are within `reach` of a path, and few others, in the grid's space. All of that area must be within
    /// [`MARGIN`] of the path's middle. `None` if the middle's cell has fixed surfaces that its outlines don't stand for.
    #[inline(always)]
    pub fn along(
        &self,
        (start, path): (DVec2, DVec2),
        reach: f64,
        meter: &Meter,
    ) -> Option<impl Iterator<Item = &Surface>> {
        let middle = start + 0.5 * path - self.origin;
        let cell = cell_of(middle);
        let number = self.bucket_of(cell);
        let Bucket { surfaces, is_stale, .. } = &self.buckets()[number];
        if *is_stale || surfaces.len() > Outlines::MOST {
            return None;
        }
        let mut chosen = (1 << surfaces.len()) - 1;
        if surfaces.len() > 2 {
            let middle = (middle - (cell.as_dvec2() + 0.5) * CELL).as_vec2();
            chosen =
                self.outlines[number].touched_by(Capsule { middle, half: 0.5 * path.as_vec2(), radius: reach as f32 });
        }
        chosen *= u16::from(meter.spend(chosen.count_ones() as usize));
        let fixed = set_bits(chosen).map(|at| &surfaces[at]).filter(move |listed| listed.0 == cell);
        let parts = self.movers.parts_in(number).take_while(|part| meter.spend(part.1.len()));
        Some(fixed.map(|listed| &listed.1).chain(parts.filter(move |part| part.0 == cell).flat_map(|part| part.1)))
    }

    /// Calls `visit` with the nearest surface of some groups within `reach` of a point, and with as few others as it
    /// can. `visit` gives the reach that is left. All surfaces lie within `bounds`.
    pub fn towards_nearest(
        &self,
        (point, mut reach): (DVec2, f64),
        (groups, bounds): (Groups, Rect),
        meter: &Meter,
        mut visit: impl FnMut(&Surface) -> f64,
    ) {
        if let Some(few) = self.few.as_ref().filter(|_| self.movers.surfaces.len() <= FEW_SURFACES) {
            return few.iter().chain(&self.movers.surfaces).for_each(|surface| _ = visit(&surface.moved(self.origin)));
        }
        let area_within = |reach: f64| {
            let square = Rect::at(point).grown((reach - MARGIN).max(0.0) + DISTANCE_SLACK);
            square.intersection(bounds.grown(MARGIN)).moved(-self.origin)
        };
        // In a level that is larger than the grid, a search of more cells than there are buckets would go round again.
        let is_wrapped = self.is_most_of_it(count_cells(area_within(reach)));
        let searched = if is_wrapped { reach.min((self.buckets().len() as f64).sqrt() * CELL / 2.0) } else { reach };
        let area = area_within(searched);
        if !area.is_empty() {
            let cells @ [first, last] = [cell_of(area.min), cell_of(area.max)];
            let level = ((last - first).max_element().max(1) as u32).next_power_of_two().ilog2();
            let (point, groups) = (point - self.origin, fold(groups.0));
            let mut outward = Outward { grid: self, meter, point, cells, groups, reach, visit: &mut visit };
            outward.search(level, first >> level);
            reach = outward.reach;
        }
        if reach > searched {
            self.visit_all(groups, meter, &mut |surface| _ = visit(surface));
        }
    }

    /// How many times a point can be moved by `stride` and stay in empty cells. It is 0 unless the empty space is large.
    #[inline]
    pub fn empty_strides(&self, point: DVec2, stride: DVec2, groups: Groups) -> u32 {
        let point = point - self.origin;
        let cell = cell_of(point);
        let is_empty = |&level: &u32| !self.occupancy.has(level, cell >> level, fold(groups.0));
        let Some(level) = (LEAST_SKIPPED_LEVEL..=self.occupancy.top()).take_while(is_empty).last() else { return 0 };
        let side = CELL * f64::from(1u32 << level);
        let within = point - (cell >> level).as_dvec2() * side;
        let to_border = DVec2::select(stride.cmplt(DVec2::ZERO), within, side - within) - DISTANCE_SLACK;
        (to_border / stride.abs()).min_element() as u32
    }

    /// Starts to fetch what searches in some buckets will read: first all the buckets, and then what they list.
    #[inline(always)]
    pub fn prefetch(&self, buckets: impl Iterator<Item = usize> + Clone) {
        /// With more surfaces than this, a search reads few of them.
        const MOST_SURFACES: usize = 2;
        buckets.clone().for_each(|number| prefetch(&self.buckets()[number]));
        for number in buckets {
            let surfaces = &self.buckets()[number].surfaces;
            prefetch_all(&surfaces[..surfaces.len().min(MOST_SURFACES)]);
        }
    }

    /// Whether it is quicker to go through all buckets than through this many cells.
    #[inline(always)]
    pub fn is_most_of_it(&self, cells: f64) -> bool {
        cells > self.buckets().len() as f64
    }

    /// The solids that a point may be in.
    pub fn solids_at(&self, point: DVec2) -> impl Iterator<Item = DefaultKey> {
        self.bucket(cell_of(point - self.origin)).solids.iter().chain(self.large_solids()).copied()
    }
}
