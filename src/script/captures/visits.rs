//! Reads a whole table into new arrays, and notes where each table within it went, so that a patch can find the place.

use smallvec::SmallVec;

use super::reading::{Block, LARGEST_WHOLE, Numbering, Sink, Spot};
use crate::{compile::Step, ir::Array};

/// The words of room that a visit counts as, which bounds the memory of all visits.
const WORDS_PER_VISIT: usize = 2;

/// One table in one spot of a snapshot. A table that stands in several spots has a visit for each.
#[derive(Clone, Copy, Default)]
pub struct Visit {
    pub spot: Spot,
    pub items: Block,
    pub numbering: Numbering,
    pub entries: Block,
    /// The words of room that the table took, with all that is within it.
    pub words: u32,
}

impl Visit {
    /// The block of the table's items, or of its entries.
    pub fn block(&self, step: &Step) -> Block {
        if *step == Step::Items { self.items } else { self.entries }
    }
}

/// The visits of one snapshot.
#[derive(Default)]
pub struct Visits {
    /// In the order read. The first is the outermost table's.
    pub all: Vec<Visit>,
    /// For each series, the numbers of its visits, in the order of their rows.
    by_series: Vec<Vec<u32>>,
}

impl Visits {
    pub fn reset(&mut self, series_count: usize) {
        self.all.clear();
        self.by_series.iter_mut().for_each(Vec::clear);
        self.by_series.resize_with(series_count, Vec::new);
    }

    /// The number of the visit to the table in a spot, if the spot held a table.
    #[inline]
    pub fn at(&self, spot: Spot) -> Option<u32> {
        let numbers = &self.by_series[spot.series as usize];
        let place = numbers.binary_search_by_key(&spot.row, |&number| self.all[number as usize].spot.row);
        place.ok().map(|place| numbers[place])
    }
}

/// The sink that fills empty arrays.
pub struct Filling<'a> {
    /// These two are by level.
    pub arrays: SmallVec<[&'a mut Array; 8]>,
    pub rows: SmallVec<[u32; 8]>,
    pub visits: &'a mut Visits,
    /// The address of each visit's table.
    pub addresses: &'a mut Vec<usize>,
    /// The words that the snapshot may still take. `None` once it has needed more, and so can't be used.
    pub room: Option<usize>,
}

impl Filling<'_> {
    fn take(&mut self, words: usize) -> bool {
        self.room = self.room.and_then(|room| room.checked_sub(words));
        self.room.is_some()
    }
}

impl Sink for Filling<'_> {
    const OVERWRITES: bool = false;

    fn has_stopped(&self) -> bool {
        self.room.is_none()
    }

    #[inline(always)]
    fn set(&mut self, level: usize, row: u32, word: u32, number: f32) {
        let array = &mut self.arrays[level];
        array.words[row as usize * array.width as usize + word as usize] = number.to_bits();
    }

    #[inline(always)]
    fn pass(&mut self, _: Spot) {}

    #[inline]
    fn enter(&mut self, spot: Spot, address: usize) -> Option<u32> {
        let (number, room_before) = (self.visits.all.len() as u32, self.room? as u32);
        self.take(WORDS_PER_VISIT).then(|| {
            self.visits.all.push(Visit { spot, words: room_before, ..Visit::default() });
            self.visits.by_series[spot.series as usize].push(number);
            self.addresses.push(address);
            number
        })
    }

    #[inline]
    fn leave(&mut self, visit: u32) {
        let words = &mut self.visits.all[visit as usize].words;
        *words = words.wrapping_sub(self.room.unwrap_or(0) as u32);
    }

    fn skip_keys(&mut self, count: usize) {
        self.take(count);
    }

    fn first_row(&self, level: usize, _: u32, _: &Step) -> u32 {
        self.rows[level]
    }

    #[inline]
    fn reserve(&mut self, level: usize, _: u32, _: &Step, block: Block) -> bool {
        let (end, width) = (block.first + block.count, self.arrays[level].width as usize);
        self.room.take_if(|_| f64::from(end) >= LARGEST_WHOLE);
        let has_room = self.take(((end - self.rows[level]) as usize).saturating_mul(width.max(1)));
        if has_room {
            self.rows[level] = end;
            self.arrays[level].words.resize(end as usize * width, 0);
        }
        has_room
    }

    fn close(&mut self, visit: u32, block: Block, numbering: Option<Numbering>) {
        let visit = &mut self.visits.all[visit as usize];
        match numbering {
            Some(numbering) => (visit.items, visit.numbering) = (block, numbering),
            None => visit.entries = block,
        }
    }
}
