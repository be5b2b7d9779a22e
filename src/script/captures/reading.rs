//! Goes through a table as its layout says, and hands the words of its arrays to a [`Sink`].

use super::layout::Layout;
use crate::{
    compile::{Kind, Kinds, Part, Step, Strings},
    script::stack::{Cursor, RawValue, spent_budget},
};

/// A float holds every whole number up to this, and so every row's number and every key.
pub const LARGEST_WHOLE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
/// Past this, a float can be off by half a thousandth.
const COARSE: f64 = 8192.0;
/// A series that has had more distinct strings than this stops keeping track of which.
pub const MOST_TEXTS: usize = 256;
/// Stores into a list are noted one by one for up to one item in this many. Past that, the whole list is read again.
const ITEMS_PER_NOTED_STORE: u32 = 32;
/// The time is checked after this many tables.
const TABLES_PER_CHECK: usize = 32;

#[cfg(test)]
thread_local! {
    /// How many values this thread has read, for the tests that count work.
    pub static VALUES_READ: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Where a value stands in a snapshot.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub series: u32,
    pub row: u32,
    /// The number of the [visit](super::visits::Visit) to the table that holds the value, and its key if it is an item.
    pub parent: u32,
    pub key: i32,
}

/// The rows that hold the items or the entries of one table.
#[derive(Clone, Copy, Default)]
pub struct Block {
    pub first: u32,
    pub count: u32,
}

/// How the keys of a table's items map to the rows of their block.
#[derive(Clone, Copy, Default)]
pub struct Numbering {
    /// The key of the first row.
    pub lowest: i32,
    /// Whether only the keys that are there have rows, so that a key's row must be searched for.
    pub is_sparse: bool,
    /// Whether any row may hold nil.
    pub has_gaps: bool,
}

/// Where a reading goes: to new arrays, or to a patch of old arrays. A `visit` is the number that `enter` gave a table.
pub trait Sink {
    /// Whether rows already hold words, which must all be replaced.
    const OVERWRITES: bool;

    /// Whether the sink has run out of room, and wants nothing more.
    fn has_stopped(&self) -> bool;

    fn set(&mut self, level: usize, row: u32, word: u32, number: f32);

    /// Notes that a spot holds no table.
    fn pass(&mut self, spot: Spot);

    /// Notes that a spot holds a table, which is about to be read. `None` if there is no room for the table.
    fn enter(&mut self, spot: Spot, address: usize) -> Option<u32>;

    fn leave(&mut self, visit: u32);

    /// Notes that a table has this many keys that take time to go through, though they have no rows.
    fn skip_keys(&mut self, count: usize);

    /// The row at which a table's items or entries start. `step` says which.
    fn first_row(&self, level: usize, visit: u32, step: &Step) -> u32;

    /// Makes sure that there are rows for as much of a block as is known so far. False if there is no room.
    fn reserve(&mut self, level: usize, visit: u32, step: &Step, block: Block) -> bool;

    /// Notes a table's whole block: of items if they have a `numbering`, or else of entries.
    fn close(&mut self, visit: u32, block: Block, numbering: Option<Numbering>);
}

pub struct Reading<'a, S> {
    pub layout: &'a mut Layout,
    pub strings: &'a Strings,
    /// The address of `e.shared` while it is incomplete. That table is entered, but not read.
    pub unreadable: Option<usize>,
    pub sink: S,
    /// How many tables the reading has come to.
    pub tables: usize,
}

/// The whole-number keys of a table.
struct Keys {
    count: usize,
    lowest: f64,
    highest: f64,
    /// How many of the table's keys are not numbers.
    others: usize,
}

/// Watches a table whose items have `block`, so that a few stores into it are noted by their keys.
pub fn watch_items(table: Cursor, block: Block) {
    if block.count >= ITEMS_PER_NOTED_STORE {
        table.watch_items(block.count / ITEMS_PER_NOTED_STORE);
    }
}

impl<S: Sink> Reading<'_, S> {
    #[inline(always)]
    fn set(&mut self, series: u32, part: Part, row: u32, number: f32) {
        let series = &self.layout.series[series as usize];
        if let Some(word) = series.words[part as usize] {
            self.sink.set(if part.describes_rows() { series.parent_level } else { series.level }, row, word, number);
        }
    }

    #[inline(always)]
    fn put(&mut self, Spot { series, row, .. }: Spot, kind: Kind, number: f64) {
        self.layout.series[series as usize].kinds.add(kind);
        self.set(series, Part::Kind, row, kind as u8 as f32);
        self.set(series, Part::First, row, number as f32);
        if number.abs() > COARSE && (number as f32).is_finite() {
            let lost = (number - f64::from(number as f32)) as f32;
            self.set(series, Part::Second, row, lost);
            let flags = if number.abs() > LARGEST_WHOLE { Kinds::LONG | Kinds::COARSE } else { Kinds::COARSE };
            self.layout.series[series as usize].kinds.mark(if kind == Kind::Number && lost != 0.0 { flags } else { 0 });
        } else if S::OVERWRITES {
            self.set(series, Part::Second, row, 0.0);
        }
    }

    /// Reads a value, and all that the layout wants from within it.
    pub fn value(&mut self, spot: Spot, cursor: Cursor) {
        #[cfg(test)]
        VALUES_READ.set(VALUES_READ.get() + 1);
        let series = spot.series as usize;
        match cursor.value {
            RawValue::Nil => self.put(spot, Kind::Nil, 0.0),
            RawValue::Bool(holds) => self.put(spot, Kind::Bool, holds.into()),
            RawValue::Number(number) => self.put(spot, Kind::Number, number),
            RawValue::Vector([x, y, z]) => {
                self.put(spot, Kind::Vector, x.into());
                self.set(spot.series, Part::Second, spot.row, y);
                self.set(spot.series, Part::Third, spot.row, z);
            }
            RawValue::Text(_) if let Some(number) = self.number_text(series, cursor) => {
                self.put(spot, Kind::Text, number.into());
            }
            RawValue::Other(address) if let Some(number) = self.number_function(series, address, cursor) => {
                self.put(spot, Kind::Function, number as f64);
            }
            RawValue::Table(address) if !self.is_sealed(cursor) => return self.table(spot, address, cursor),
            _ => self.put(spot, Kind::Other, 0.0),
        }
        self.sink.pass(spot);
    }

    /// Uses up the sink's room if the time is up. A table that is mostly empty takes time that no room counts.
    fn check_time(&mut self) {
        self.tables += 1;
        if self.tables.is_multiple_of(TABLES_PER_CHECK) && !self.sink.has_stopped() && spent_budget().is_some() {
            self.sink.skip_keys(usize::MAX);
        }
    }

    fn table(&mut self, spot: Spot, address: usize, table: Cursor) {
        self.check_time();
        self.put(spot, Kind::Table, address as f64);
        let Some(visit) = self.sink.enter(spot, address) else { return };
        table.watch();
        let series = spot.series as usize;
        for child in 0..if self.unreadable == Some(address) { 0 } else { self.layout.series[series].children.len() } {
            let child = self.layout.series[series].children[child] as u32;
            self.step(Spot { series: child, row: spot.row, parent: visit, key: 0 }, table);
        }
        self.sink.leave(visit);
    }

    fn number_text(&mut self, series: usize, cursor: Cursor) -> Option<u32> {
        let series = &mut self.layout.series[series];
        // The keys of `pairs` are often never looked at.
        if series.words[Part::First as usize].is_none() {
            return Some(0);
        }
        // No rule is compiled for such a series, and going through a huge string again for each row would be slow.
        if series.kinds.has(Kind::Other) {
            return None;
        }
        let number = cursor.with_text(|text| self.strings.number(text))??;
        if series.texts.len() <= MOST_TEXTS && !series.texts.contains(&number) {
            series.texts.push(number);
        }
        Some(number)
    }

    fn number_function(&mut self, series: usize, address: usize, cursor: Cursor) -> Option<usize> {
        let series = &mut self.layout.series[series];
        series.functions.iter().position(|known| known.0 == address).or_else(|| {
            let slot = self.layout.spare_slots.pop_if(|_| series.has_room_for_a_function() && cursor.is_function())?;
            cursor.keep(&slot);
            series.functions.push((address, slot));
            series.kinds.functions += 1;
            Some(series.functions.len() - 1)
        })
    }

    fn is_sealed(&self, table: Cursor) -> bool {
        let mut is_sealed = false;
        table.metatable(|metatable| {
            let sealed = RawValue::Text(self.layout.sealed_address);
            metatable.field(&self.layout.metatable_key, |mark| is_sealed = mark.value.is(sealed));
        });
        is_sealed
    }

    /// Reads what one table has for a series. The row of `spot` is the table's own.
    pub fn step(&mut self, spot: Spot, table: Cursor) {
        match self.layout.series[spot.series as usize].step {
            Some(Step::Field(_)) => self.with_field(spot.series, table, |this, field| this.value(spot, field)),
            Some(Step::Metatable) => {
                let has_one = table.metatable(|metatable| self.value(spot, metatable));
                if !has_one {
                    self.put(spot, Kind::Nil, 0.0);
                    self.sink.pass(spot);
                }
            }
            Some(Step::Length) => self.put(spot, Kind::Number, table.length() as f64),
            Some(Step::Items) => self.items(spot, table),
            Some(Step::Entries) => self.entries(spot, table),
            _ => {}
        }
    }

    /// Calls `visit` with the field of a table that a series stands for.
    #[inline(always)]
    pub fn with_field(&mut self, series: u32, table: Cursor, visit: impl FnOnce(&mut Self, Cursor)) {
        let key = self.layout.series[series as usize].key.take().expect("a field has a key");
        table.field(&key, |field| visit(self, field));
        self.layout.series[series as usize].key = Some(key);
    }

    fn keys_of(&self, series: u32) -> Option<u32> {
        let is_keys = |&child: &usize| self.layout.series[child].step == Some(Step::Key);
        self.layout.series[series as usize].children.iter().copied().find(is_keys).map(|keys| keys as u32)
    }

    fn entries(&mut self, spot @ Spot { series, parent, .. }: Spot, table: Cursor) {
        let level = self.layout.series[series as usize].level;
        let mut block = Block { first: self.sink.first_row(level, parent, &Step::Entries), count: 0 };
        let keys = self.keys_of(series);
        table.entries(|key, value| {
            let entry = Spot { row: block.first + block.count, ..spot };
            if !self.sink.reserve(level, parent, &Step::Entries, Block { count: block.count + 1, ..block }) {
                return false;
            }
            block.count += 1;
            keys.into_iter().for_each(|keys| self.value(Spot { series: keys, ..entry }, key));
            self.value(entry, value);
            true
        });
        self.sink.close(parent, block, None);
        self.set(series, Part::FirstRow, spot.row, block.first as f32);
        self.set(series, Part::RowCount, spot.row, block.count as f32);
    }

    fn items(&mut self, spot @ Spot { series, parent, .. }: Spot, table: Cursor) {
        if S::OVERWRITES && self.sink.has_stopped() {
            return;
        }
        let found = if self.sink.has_stopped() { None } else { whole_keys(table) };
        let Some(Keys { count, lowest, highest, others }) = found else {
            return self.layout.series[series as usize].kinds.add(Kind::Other);
        };
        self.sink.skip_keys(others);
        let span = if count == 0 { 0 } else { (highest - lowest) as usize + 1 };
        let mut sparse_keys = Vec::new();
        if span > 2 * count + 16 {
            self.layout.series[series as usize].kinds.mark(Kinds::SPARSE);
            table.entries(|key, _| {
                sparse_keys.extend(key.value.number().map(|key| key as i32));
                true
            });
            sparse_keys.sort_unstable();
        }
        let is_sparse = !sparse_keys.is_empty();
        let level = self.layout.series[series as usize].level;
        let first = self.sink.first_row(level, parent, &Step::Items);
        let block = Block { first, count: if is_sparse { count } else { span } as u32 };
        if !self.sink.reserve(level, parent, &Step::Items, block) {
            return;
        }
        let keys = self.keys_of(series);
        let (mut border, mut row_of_one) = (0, 0);
        for offset in 0..block.count {
            if self.sink.has_stopped() {
                return;
            }
            let key = sparse_keys.get(offset as usize).copied().unwrap_or(lowest as i32 + offset as i32);
            let item_spot = Spot { row: first + offset, key, ..spot };
            keys.into_iter().for_each(|keys| self.put(Spot { series: keys, ..item_spot }, Kind::Number, key.into()));
            table.item(key, |item| {
                border += i32::from(key == border + 1 && !matches!(item.value, RawValue::Nil));
                self.value(item_spot, item);
            });
            row_of_one = if key == 1 { item_spot.row } else { row_of_one };
        }
        self.sink.close(parent, block, Some(Numbering { lowest: lowest as i32, is_sparse, has_gaps: count < span }));
        watch_items(table, block);
        self.set(series, Part::RowOfOne, spot.row, row_of_one as f32);
        self.set(series, Part::FirstRow, spot.row, first as f32);
        self.set(series, Part::RowCount, spot.row, block.count as f32);
        self.set(series, Part::LowestKey, spot.row, if count == 0 { 1.0 } else { lowest as f32 });
        self.set(series, Part::Border, spot.row, border as f32);
    }
}

/// `None` if some key is a number that isn't whole, or is too large for a float.
fn whole_keys(table: Cursor) -> Option<Keys> {
    let mut keys = Keys { count: 0, lowest: f64::INFINITY, highest: f64::NEG_INFINITY, others: 0 };
    let mut are_whole = true;
    table.entries(|key, _| {
        if let RawValue::Number(key) = key.value {
            keys = Keys { count: keys.count + 1, lowest: keys.lowest.min(key), highest: keys.highest.max(key), ..keys };
            are_whole = key.abs() <= LARGEST_WHOLE && f64::from(key as i32) == key;
        } else {
            keys.others += 1;
        }
        are_whole
    });
    are_whole.then_some(keys)
}
