//! Reads again only the parts of a snapshot's table that have been written to.
//!
//! A store into a long list is followed by reading that one item, and any other write by reading the table that was
//! written to. Each value goes to the row that it had. If the shape has changed, as it does when a list grows or a
//! number becomes a table, the patch fails and the whole snapshot is made again.

use smallvec::SmallVec;

use super::{
    reading::{Block, Numbering, Reading, Sink, Spot, watch_items},
    visits::Visits,
};
use crate::{
    compile::{Key, Part, Step},
    script::stack::{Cursor, RawValue},
};

/// A write to the table of a visit: to one `item`, or to any part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub visit: u32,
    pub item: Option<i32>,
}

/// What a patch has read, in order. A later word or address replaces an earlier.
#[derive(Default)]
pub struct Patch {
    /// For each level: a word's index in the array, and its bits.
    pub words: Vec<Vec<(usize, u32)>>,
    /// The number of a visit, and the address of the table that is now in its spot.
    pub addresses: Vec<(u32, usize)>,
}

/// The sink that makes a [`Patch`].
pub struct Patching<'a> {
    pub patch: &'a mut Patch,
    pub visits: &'a mut Visits,
    /// By level.
    pub widths: SmallVec<[u32; 8]>,
    /// How many more words may be read before reading everything would be as quick. `None` once the patch has failed.
    pub room: Option<usize>,
}

impl Patching<'_> {
    /// Fails the patch unless something holds. Gives whether the patch is still good.
    fn require(&mut self, holds: bool) -> bool {
        self.room.take_if(|_| !holds);
        self.room.is_some()
    }
}

impl Sink for Patching<'_> {
    const OVERWRITES: bool = true;

    fn has_stopped(&self) -> bool {
        self.room.is_none()
    }

    #[inline(always)]
    fn set(&mut self, level: usize, row: u32, word: u32, number: f32) {
        self.patch.words[level].push((row as usize * self.widths[level] as usize + word as usize, number.to_bits()));
    }

    #[inline]
    fn pass(&mut self, spot: Spot) {
        self.require(self.visits.at(spot).is_none());
    }

    fn enter(&mut self, spot: Spot, address: usize) -> Option<u32> {
        let visit = self.visits.at(spot);
        let visit = self.require(visit.is_some()).then_some(visit)??;
        self.visits.all[visit as usize].spot = spot;
        self.patch.addresses.push((visit, address));
        Some(visit)
    }

    fn leave(&mut self, _: u32) {}

    fn skip_keys(&mut self, count: usize) {
        self.room = self.room.and_then(|room| room.checked_sub(count));
    }

    fn first_row(&self, _: usize, visit: u32, step: &Step) -> u32 {
        self.visits.all[visit as usize].block(step).first
    }

    fn reserve(&mut self, _: usize, visit: u32, step: &Step, block: Block) -> bool {
        self.require(block.count <= self.visits.all[visit as usize].block(step).count)
    }

    fn close(&mut self, visit: u32, block: Block, numbering: Option<Numbering>) {
        let visit = &mut self.visits.all[visit as usize];
        let old = if numbering.is_some() { visit.items } else { visit.entries };
        visit.numbering = numbering.unwrap_or(visit.numbering);
        self.require(block.count == old.count);
    }
}

impl Reading<'_, Patching<'_>> {
    /// Reads what has changed within `root`, the snapshot's table. False if the patch has failed.
    pub fn patch(&mut self, root: Cursor, changes: &mut Vec<Change>) -> bool {
        changes.iter_mut().for_each(|change| *change = self.reachable(*change));
        changes.sort_unstable();
        changes.dedup();
        for changes in changes.chunk_by(|a, b| a.visit == b.visit) {
            let mut path: SmallVec<[Spot; 8]> = self.ancestors(changes[0].visit).map(|(_, spot)| spot).collect();
            path.reverse();
            // A table that is no longer at the end of its path is not found. One of its ancestors has then changed too.
            self.follow(&path, root, &mut |this, table| this.patch_table(changes, table));
            if self.sink.has_stopped() {
                return false;
            }
        }
        true
    }

    /// A visit and those that it is within, each with its spot, from the innermost. The outermost table's is left out.
    fn ancestors(&self, visit: u32) -> impl Iterator<Item = (u32, Spot)> {
        let with_spot = |visit: u32| (visit > 0).then(|| (visit, self.sink.visits.all[visit as usize].spot));
        std::iter::successors(with_spot(visit), move |(_, spot)| with_spot(spot.parent))
    }

    /// The keys of entries are not kept, so a change within an entry counts as a change to the table that has the entry.
    fn reachable(&self, change: Change) -> Change {
        let is_entry =
            |spot: &Spot| matches!(self.layout.series[spot.series as usize].step, Some(Step::Entries | Step::Key));
        let outermost = self.ancestors(change.visit).map(|(_, spot)| spot).filter(is_entry).last();
        outermost.map_or(change, |entry| Change { visit: entry.parent, item: None })
    }

    /// Calls `visit` with the value at the end of a path that starts in `table`.
    fn follow(&mut self, path: &[Spot], table: Cursor, visit: &mut dyn FnMut(&mut Self, Cursor)) {
        let [spot, rest @ ..] = path else { return visit(self, table) };
        match self.layout.series[spot.series as usize].step {
            Some(Step::Items) => table.item(spot.key, |item| self.follow(rest, item, visit)),
            Some(Step::Metatable) => _ = table.metatable(|metatable| self.follow(rest, metatable, visit)),
            _ => self.with_field(spot.series, table, |this, field| this.follow(rest, field, visit)),
        }
    }

    /// Reads the changes to one visit's table: item by item if it can, or else the whole table.
    fn patch_table(&mut self, changes: &[Change], table: Cursor) {
        let number = changes[0].visit;
        let visit = self.sink.visits.all[number as usize];
        if changes.iter().all(|change| change.item.is_some_and(|key| self.patch_item(number, key, table))) {
            return watch_items(table, visit.items);
        }
        self.sink.room = self.sink.room.and_then(|room| room.checked_sub(visit.words as usize));
        if !self.sink.has_stopped() {
            self.value(visit.spot, table);
        }
    }

    /// Reads one item, and the table's length. False if the store may have changed anything else that rules read.
    fn patch_item(&mut self, number: u32, key: i32, table: Cursor) -> bool {
        let visit = self.sink.visits.all[number as usize];
        let Numbering { lowest, is_sparse, has_gaps } = visit.numbering;
        let offset = u32::try_from(i64::from(key) - i64::from(lowest)).ok();
        let Some(offset) = offset.filter(|&offset| offset < visit.items.count && !is_sparse) else { return false };
        let mut is_nil = true;
        table.item(key, |item| is_nil = matches!(item.value, RawValue::Nil));
        self.sink.visits.all[number as usize].numbering.has_gaps |= is_nil;

        let series = visit.spot.series as usize;
        for child in 0..self.layout.series[series].children.len() {
            let child = self.layout.series[series].children[child];
            let spot = Spot { series: child as u32, row: visit.spot.row, parent: number, key: 0 };
            let has_border = self.layout.series[child].words[Part::Border as usize].is_some();
            match self.layout.series[child].step {
                Some(Step::Entries) => return false,
                Some(Step::Items) if has_border && (has_gaps || is_nil) => return false,
                Some(Step::Items) => {
                    table.item(key, |item| self.value(Spot { row: visit.items.first + offset, key, ..spot }, item));
                }
                Some(Step::Length) => self.step(spot, table),
                Some(Step::Field(Key::Item(fixed))) if fixed == i64::from(key) => self.step(spot, table),
                _ => {}
            }
        }
        true
    }
}
