//! Which [series](crate::compile::Step) of a table the rules read, and which words of each.

use mlua::Lua;

use super::{CapturedValues, node::Source, snapshots::Holders};
use crate::{
    compile::{Key, Kinds, Part, Path, Step, Word},
    script::{data::SEALED, stack::Slot},
};

/// Most distinct functions that one series can have had.
const MOST_FUNCTIONS: usize = 8;

/// For whatever table is at one path.
pub struct Layout {
    /// The first is the table itself.
    pub series: Vec<Series>,
    pub levels: Vec<Level>,
    /// Rises whenever it grows. It starts at 1.
    pub revision: u64,
    pub holders: Holders,
    /// The key `__metatable`, and the string that marks the runtime's own tables, with its address.
    pub metatable_key: Slot,
    _sealed: Slot,
    pub sealed_address: usize,
    /// For the functions that are yet to be found.
    pub spare_slots: Vec<Slot>,
}

/// The series that share rows.
pub struct Level {
    /// Its number among all of the effect's arrays.
    pub array: usize,
    pub width: u32,
}

#[derive(Default)]
pub struct Series {
    /// From its parent, with the key if that is a field.
    pub step: Option<Step>,
    pub key: Option<Slot>,
    pub level: usize,
    pub parent_level: usize,
    pub children: Vec<usize>,
    /// By part.
    pub words: [Option<u32>; Part::COUNT],
    /// All that it has ever held. Each function has its address.
    pub kinds: Kinds,
    pub functions: Vec<(usize, Slot)>,
    pub texts: Vec<u32>,
}

impl Series {
    pub fn has_room_for_a_function(&self) -> bool {
        self.functions.len() < MOST_FUNCTIONS
    }
}

impl CapturedValues {
    fn place_of(&self, series: Path) -> (usize, usize) {
        match self.nodes[series as usize].source {
            Source::Series { layout, number } => (layout, number),
            _ => unreachable!("the path is of a series"),
        }
    }

    pub(super) fn layout_of(&self, series: Path) -> usize {
        self.place_of(series).0
    }

    pub(super) fn series(&self, series: Path) -> &Series {
        let (layout, number) = self.place_of(series);
        &self.layouts[layout].series[number]
    }

    fn add_level(&mut self, layout: usize) -> usize {
        self.layouts[layout].levels.push(Level { array: self.arrays.len(), width: 0 });
        self.arrays.push(Default::default());
        self.layouts[layout].levels.len() - 1
    }

    pub(super) fn add_layout(&mut self, lua: &Lua) -> mlua::Result<Source> {
        let sealed = lua.create_string(SEALED)?;
        self.layouts.push(Layout {
            series: vec![Series::default()],
            levels: Vec::new(),
            revision: 1,
            holders: Holders::default(),
            metatable_key: Slot::new(lua, "__metatable")?,
            sealed_address: sealed.to_pointer().addr(),
            _sealed: Slot::new(lua, sealed)?,
            spare_slots: Vec::new(),
        });
        self.add_level(self.layouts.len() - 1);
        Ok(Source::Series { layout: self.layouts.len() - 1, number: 0 })
    }

    pub(super) fn add_series(&mut self, parent: Path, step: &Step, lua: &Lua) -> mlua::Result<Source> {
        let (place, parent) = self.place_of(parent);
        let key = if let Step::Field(key) = step { Some(key_slot(key, lua)?) } else { None };
        let spares = (0..MOST_FUNCTIONS).map(|_| Slot::new(lua, false)).collect::<mlua::Result<Vec<_>>>()?;
        let parent_level = self.layouts[place].series[parent].level;
        let level = if matches!(step, Step::Items | Step::Entries) { self.add_level(place) } else { parent_level };
        let layout = &mut self.layouts[place];
        let number = layout.series.len();
        layout.series.push(Series { step: Some(step.clone()), key, level, parent_level, ..Series::default() });
        layout.series[parent].children.push(number);
        layout.spare_slots.extend(spares);
        layout.revision += 1;
        Ok(Source::Series { layout: place, number })
    }

    pub(super) fn word(&mut self, series: Path, part: Part) -> Word {
        let (layout, number) = self.place_of(series);
        let layout = &mut self.layouts[layout];
        let series = &mut layout.series[number];
        let level = &mut layout.levels[if part.describes_rows() { series.parent_level } else { series.level }];
        let word = *series.words[part as usize].get_or_insert_with(|| {
            layout.revision += 1;
            level.width += 1;
            level.width - 1
        });
        Word { array: level.array as u32, word }
    }
}

pub fn key_slot(key: &Key, lua: &Lua) -> mlua::Result<Slot> {
    match key {
        Key::Item(number) => Slot::new(lua, *number as f64),
        Key::Name(name) => Slot::new(lua, &**name),
    }
}
