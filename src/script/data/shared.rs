//! A VM's `e.shared`, into which the level's shared values are copied one at a time, as the script reads them.
//!
//! The table starts empty, and its metatable in `host.lua` [fetches](SharedTable::fetch) a name that the table lacks.
//! When the host changes a shared table, the stale copy is only dropped. An effect therefore pays for a value only in
//! the steps in which it reads the value.
//!
//! Whatever reads a table without its metatable, such as `pairs`, must first [complete](SharedTable::complete) it. From
//! then on `e.shared` is a plain table, which holds every value and is kept up to date.

use std::sync::{Arc, OnceLock};

use mlua::{Function, Lua, Table, Value as LuaValue};
use parking_lot::Mutex;

use super::{edit_frozen, to_frozen_lua};
use crate::{
    Value,
    level::{Shared, SharedLevel, SharedValue},
};

/// Most names that are remembered as not being set.
const MOST_ABSENT: usize = 256;

pub struct SharedTable {
    pub table: Table,
    pub address: usize,
    /// Holds true for names that are known not to be set, so that Lua needn't call Rust to ask for them again.
    pub absent: Table,
    /// Makes the function that stands for a field, from its number and how many numbers its cells have.
    pub make_field: OnceLock<Function>,
    level: SharedLevel,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// What the table holds of each of the level's entries.
    copies: Vec<Option<Copied>>,
    is_complete: bool,
    /// How often a name has been asked for that is not set, since the level last gained a name.
    misses: usize,
    /// The level's [`additions`](Shared::additions) at the last update.
    additions: u64,
}

struct Copied {
    name: String,
    version: u64,
}

impl SharedTable {
    /// Makes the `e.shared` of a VM. The caller gives the table its metatable, and freezes it.
    pub fn install(lua: &Lua, level: SharedLevel) -> mlua::Result<Arc<Self>> {
        let table = lua.create_table()?;
        let shared = Arc::new(Self {
            address: table.to_pointer().addr(),
            table,
            absent: lua.create_table()?,
            make_field: OnceLock::new(),
            level,
            contents: Mutex::default(),
        });
        lua.set_app_data(shared.clone());
        Ok(shared)
    }

    pub fn is_complete(&self) -> bool {
        self.contents.lock().is_complete
    }

    /// Copies in the value of a name that the table lacks, if the name is set.
    pub fn fetch(&self, lua: &Lua, name: &mlua::LuaString) -> mlua::Result<()> {
        let (shared, contents) = (&self.level.read_recursive().shared, &mut *self.contents.lock());
        if let Some(place) = name.to_str().ok().and_then(|name| shared.find(&name)) {
            return edit_frozen(&self.table, |_| self.copy(lua, shared, place, contents));
        }
        contents.misses = contents.misses.saturating_add(1);
        if contents.misses <= MOST_ABSENT { self.absent.raw_set(name, true) } else { Ok(()) }
    }

    /// Copies in every value, and takes the metatable away.
    pub fn complete(&self, lua: &Lua) -> mlua::Result<()> {
        let (shared, contents) = (&self.level.read_recursive().shared, &mut *self.contents.lock());
        if contents.is_complete {
            return Ok(());
        }
        edit_frozen(&self.table, |table| {
            self.copy_the_rest(lua, shared, contents)?;
            contents.is_complete = true;
            table.set_metatable(None)
        })
    }

    /// Completes a table if it is the `e.shared` of its VM.
    pub fn complete_if_shared(table: &Table) -> mlua::Result<()> {
        if !table.is_readonly() {
            return Ok(());
        }
        let lua = table.weak_lua().upgrade();
        let shared = lua.app_data_ref::<Arc<Self>>().map(|shared| shared.clone());
        shared.filter(|shared| shared.table == *table).map_or(Ok(()), |shared| shared.complete(&lua))
    }

    /// Follows the level's changes. True if anything that the script has read may have changed.
    pub fn update(&self, lua: &Lua) -> mlua::Result<bool> {
        let (shared, contents) = (&self.level.read_recursive().shared, &mut *self.contents.lock());
        let has_gained = contents.additions != shared.additions && (contents.is_complete || contents.misses > 0);
        let is_stale = |contents: &Contents, place: usize| {
            contents.copies[place].as_ref().is_some_and(|copied| copied.version != shared.entries[place].version)
        };
        let has_changed = has_gained || (0..contents.copies.len()).any(|place| is_stale(contents, place));
        if has_changed {
            edit_frozen(&self.table, |table| {
                for place in 0..contents.copies.len() {
                    if !is_stale(contents, place) {
                        continue;
                    }
                    let entry = &shared.entries[place];
                    // A number is copied at once, since that costs less than a call of the metatable would.
                    let is_kept = contents.is_complete || matches!(*entry.value, SharedValue::Data(Value::Number(_)));
                    let stays = |copied: &Copied| is_kept && entry.is_set() && copied.name == entry.name;
                    match contents.copies[place].take_if(|copied| !stays(copied)) {
                        Some(dropped) => table.raw_set(dropped.name, LuaValue::Nil)?,
                        None => self.copy(lua, shared, place, contents)?,
                    }
                }
                if contents.is_complete { self.copy_the_rest(lua, shared, contents) } else { Ok(()) }
            })?;
        }
        if has_gained {
            contents.misses = 0;
            self.absent.clear()?;
        }
        contents.additions = shared.additions;
        Ok(has_changed)
    }

    fn copy_the_rest(&self, lua: &Lua, shared: &Shared, contents: &mut Contents) -> mlua::Result<()> {
        for (place, entry) in shared.entries.iter().enumerate() {
            if entry.is_set() && contents.copies.get(place).is_none_or(Option::is_none) {
                self.copy(lua, shared, place, contents)?;
            }
        }
        Ok(())
    }

    /// Copies one of the level's entries into the table, which must not be frozen meanwhile.
    fn copy(&self, lua: &Lua, shared: &Shared, place: usize, contents: &mut Contents) -> mlua::Result<()> {
        let entry = &shared.entries[place];
        let value = match &*entry.value {
            SharedValue::Data(value) => to_frozen_lua(lua, value)?,
            SharedValue::Field(field) => {
                self.make_field.get().expect("the VM has been built").call((place, field.channels()))?
            }
        };
        contents.copies.resize_with(contents.copies.len().max(place + 1), || None);
        let copied = &mut contents.copies[place];
        if let Some(replaced) = copied.take_if(|copied| copied.name != entry.name) {
            self.table.raw_set(replaced.name, LuaValue::Nil)?;
        }
        self.table.raw_set(&*entry.name, value)?;
        copied.get_or_insert_with(|| Copied { name: entry.name.clone(), version: 0 }).version = entry.version;
        Ok(())
    }
}
