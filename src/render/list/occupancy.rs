//! Finds whether a rectangle overlaps anything that a later group draws.
//!
//! Rectangles are kept in a grid that wraps round, so that it needs no bounds. Any answer may err towards an overlap, which
//! costs a draw and never changes the picture.

use glam::DVec2;

use crate::level::Rect;

/// Cells along each side.
const SIDE: usize = 32;
/// A cell with more rectangles of later groups than this counts as covered.
const MOST_LOOKED_AT: usize = 64;
const NONE: u32 = u32::MAX;

/// A rectangle in one cell's list, which runs from the newest.
struct Entry {
    area: Rect,
    group: usize,
    /// The greatest group of this entry and the older ones.
    latest_group: usize,
    older: u32,
}

#[derive(Default)]
pub struct Occupancy {
    cell_size: DVec2,
    newest: Vec<u32>,
    entries: Vec<Entry>,
}

impl Occupancy {
    /// Empties it, and suits its cells to the areas that will be added.
    pub fn reset(&mut self, areas: impl Iterator<Item = Rect>) {
        let sizes = areas.map(|area| area.max - area.min).filter(|size| size.is_finite());
        let (count, sum) = sizes.fold((0.0, DVec2::ZERO), |(count, sum), size| (count + 1.0, sum + size));
        self.cell_size = (2.0 * sum / f64::max(count, 1.0)).max(DVec2::splat(f64::MIN_POSITIVE));
        self.entries.clear();
        self.newest.clear();
        self.newest.resize(SIDE * SIDE, NONE);
    }

    fn cells(&self, area: Rect) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = [0, 1].map(|axis| {
            let [first, last] = [area.min, area.max].map(|corner| (corner[axis] / self.cell_size[axis]).floor() as i64);
            let count = last.saturating_sub(first).clamp(0, SIDE as i64 - 1) as usize + 1;
            (0..count).map(move |step| (first as usize).wrapping_add(step) % SIDE)
        });
        rows.flat_map(move |row| columns.clone().map(move |column| row * SIDE + column))
    }

    pub fn add(&mut self, area: Rect, group: usize) {
        for cell in self.cells(area) {
            let older = std::mem::replace(&mut self.newest[cell], self.entries.len() as u32);
            let latest_group = self.entries.get(older as usize).map_or(group, |older| older.latest_group.max(group));
            self.entries.push(Entry { area, group, latest_group, older });
        }
    }

    /// Whether `area` may overlap a rectangle of the group `first` or a later group, where that group `matters`.
    pub fn is_covered_from(&self, area: Rect, first: usize, matters: impl Fn(usize) -> bool) -> bool {
        self.cells(area).any(|cell| {
            let newest = self.entries.get(self.newest[cell] as usize);
            let entries = std::iter::successors(newest, |entry| self.entries.get(entry.older as usize));
            entries.take_while(|entry| entry.latest_group >= first).enumerate().any(|(looked_at, entry)| {
                looked_at == MOST_LOOKED_AT || entry.group >= first && entry.area.overlaps(area) && matters(entry.group)
            })
        })
    }
}
