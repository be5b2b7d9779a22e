//! Copies a table into arrays, as its layout says.

use smallvec::SmallVec;

use super::layout::Layout;
use crate::{
    compile::{Kind, Kinds, Part, Step, Strings},
    ir::Array,
    script::stack::{Cursor, RawValue},
};

/// A float holds every whole number up to this, and so every row's number and every key.
const LARGEST_WHOLE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
/// Past this, a float can be off by half a thousandth.
const COARSE: f64 = 8192.0;
/// A series that has had more distinct strings than this stops keeping track of which.
pub const MOST_TEXTS: usize = 256;

pub struct Reading<'a> {
    pub layout: &'a mut Layout,
    pub strings: &'a Strings,
    /// These two are by level.
    pub arrays: SmallVec<[&'a mut Array; 8]>,
    pub rows: SmallVec<[usize; 8]>,
    /// The addresses of the tables that it has looked into.
    pub tables: &'a mut Vec<usize>,
    /// The words that it may still take.
    pub room: usize,
}

/// The whole-number keys of a table.
struct Keys {
    count: usize,
    lowest: f64,
    highest: f64,
}

impl Reading<'_> {
    pub fn read(&mut self, table: Cursor) {
        if self.add_rows(0, 1).is_some() {
            self.value(0, 0, table);
        }
    }

    /// Gives the first of some new rows of a series. If there is no room, the whole table can't be used.
    fn add_rows(&mut self, series: usize, count: usize) -> Option<usize> {
        let level = self.layout.series[series].level;
        let first = self.rows[level];
        let width = self.arrays[level].width as usize;
        let room = self.room.checked_sub(count * width.max(1)).filter(|_| ((first + count) as f64) < LARGEST_WHOLE);
        self.room = room.unwrap_or_else(|| {
            self.layout.series[0].kinds.add(Kind::Other);
            0
        });
        room?;
        self.rows[level] += count;
        self.arrays[level].words.resize(self.rows[level] * width, 0);
        Some(first)
    }

    #[inline(always)]
    fn set(&mut self, series: usize, part: Part, row: usize, number: f32) {
        let series = &self.layout.series[series];
        if let Some(word) = series.words[part as usize] {
            let array = &mut self.arrays[if part.describes_rows() { series.parent_level } else { series.level }];
            array.words[row * array.width as usize + word as usize] = number.to_bits();
        }
    }

    #[inline(always)]
    fn put(&mut self, series: usize, row: usize, kind: Kind, number: f64) {
        self.layout.series[series].kinds.add(kind);
        self.set(series, Part::Kind, row, kind as u8 as f32);
        self.set(series, Part::First, row, number as f32);
        if number.abs() > COARSE && (number as f32).is_finite() {
            let lost = (number - f64::from(number as f32)) as f32;
            self.set(series, Part::Second, row, lost);
            let flags = if number.abs() > LARGEST_WHOLE { Kinds::LONG | Kinds::COARSE } else { Kinds::COARSE };
            self.layout.series[series].kinds.mark(if kind == Kind::Number && lost != 0.0 { flags } else { 0 });
        }
    }

    fn value(&mut self, series: usize, row: usize, cursor: Cursor) {
        match cursor.value {
            RawValue::Nil => self.put(series, row, Kind::Nil, 0.0),
            RawValue::Bool(holds) => self.put(series, row, Kind::Bool, holds.into()),
            RawValue::Number(number) => self.put(series, row, Kind::Number, number),
            RawValue::Vector([x, y, z]) => {
                self.put(series, row, Kind::Vector, x.into());
                self.set(series, Part::Second, row, y);
                self.set(series, Part::Third, row, z);
            }
            RawValue::Text(_) if let Some(number) = self.number_text(series, cursor) => {
                self.put(series, row, Kind::Text, number.into());
            }
            RawValue::Other(address) if let Some(number) = self.number_function(series, address, cursor) => {
                self.put(series, row, Kind::Function, number as f64);
            }
            RawValue::Table(address) if !self.is_sealed(cursor) => {
                self.put(series, row, Kind::Table, address as f64);
                cursor.watch();
                self.tables.push(address);
                for child in 0..self.layout.series[series].children.len() {
                    self.step(self.layout.series[series].children[child], row, cursor);
                }
            }
            _ => self.put(series, row, Kind::Other, 0.0),
        }
    }

    fn number_text(&mut self, series: usize, cursor: Cursor) -> Option<u32> {
        let series = &mut self.layout.series[series];
        // The keys of `pairs` are often never looked at.
        if series.words[Part::First as usize].is_none() {
            return Some(0);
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

    /// Reads what one table has for a series.
    fn step(&mut self, series: usize, row: usize, table: Cursor) {
        match self.layout.series[series].step {
            Some(Step::Field(_)) => {
                let key = self.layout.series[series].key.take().expect("a field has a key");
                table.field(&key, |field| self.value(series, row, field));
                self.layout.series[series].key = Some(key);
            }
            Some(Step::Metatable) => {
                let has_one = table.metatable(|metatable| self.value(series, row, metatable));
                if !has_one {
                    self.put(series, row, Kind::Nil, 0.0);
                }
            }
            Some(Step::Length) => self.put(series, row, Kind::Number, table.length() as f64),
            Some(Step::Items) => self.items(series, row, table),
            Some(Step::Entries) => self.entries(series, row, table),
            _ => {}
        }
    }

    fn keys_of(&self, series: usize) -> Option<usize> {
        let is_keys = |&child: &usize| self.layout.series[child].step == Some(Step::Key);
        self.layout.series[series].children.iter().copied().find(is_keys)
    }

    fn entries(&mut self, series: usize, row: usize, table: Cursor) {
        let level = self.layout.series[series].level;
        let first = self.rows[level];
        let keys = self.keys_of(series);
        table.entries(|key, value| {
            let Some(row) = self.add_rows(series, 1) else { return false };
            keys.into_iter().for_each(|keys| self.value(keys, row, key));
            self.value(series, row, value);
            true
        });
        self.set(series, Part::FirstRow, row, first as f32);
        self.set(series, Part::RowCount, row, (self.rows[level] - first) as f32);
    }

    fn items(&mut self, series: usize, row: usize, table: Cursor) {
        let Some(Keys { count, lowest, highest }) = whole_keys(table).filter(|_| self.room > 0) else {
            return self.layout.series[series].kinds.add(Kind::Other);
        };
        let span = if count == 0 { 0 } else { (highest - lowest) as usize + 1 };
        let mut sparse_keys = Vec::new();
        if span > 2 * count + 16 {
            self.layout.series[series].kinds.mark(Kinds::SPARSE);
            table.entries(|key, _| {
                sparse_keys.extend(key.value.number().map(|key| key as i32));
                true
            });
            sparse_keys.sort_unstable();
        }
        let rows = if sparse_keys.is_empty() { span } else { count };
        let Some(first) = self.add_rows(series, rows) else { return };
        let keys = self.keys_of(series);
        let mut border = 0;
        for offset in 0..rows {
            let key = sparse_keys.get(offset).copied().unwrap_or(lowest as i32 + offset as i32);
            keys.into_iter().for_each(|keys| self.put(keys, first + offset, Kind::Number, key.into()));
            table.item(key, |item| {
                border += i32::from(key == border + 1 && !matches!(item.value, RawValue::Nil));
                self.value(series, first + offset, item);
            });
            if key == 1 {
                self.set(series, Part::RowOfOne, row, (first + offset) as f32);
            }
        }
        self.set(series, Part::FirstRow, row, first as f32);
        self.set(series, Part::RowCount, row, rows as f32);
        self.set(series, Part::LowestKey, row, if count == 0 { 1.0 } else { lowest as f32 });
        self.set(series, Part::Border, row, border as f32);
    }
}

/// `None` if some key is a number that isn't whole, or is too large for a float.
fn whole_keys(table: Cursor) -> Option<Keys> {
    let mut keys = Keys { count: 0, lowest: f64::INFINITY, highest: f64::NEG_INFINITY };
    let mut are_whole = true;
    table.entries(|key, _| {
        if let RawValue::Number(key) = key.value {
            keys = Keys { count: keys.count + 1, lowest: keys.lowest.min(key), highest: keys.highest.max(key) };
            are_whole = key.abs() <= LARGEST_WHOLE && f64::from(key as i32) == key;
        }
        are_whole
    });
    are_whole.then_some(keys)
}
