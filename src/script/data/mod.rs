//! Converts single Lua values, with no need for a `Vm`.
//!
//! This file copies plain data out of a Lua state, into a state, and from one state to another. [`values`] and [`shape`]
//! check the values that keys take. A [`SharedTable`] copies in the shared values that a script reads.

pub mod shape;
mod shared;
pub mod values;

use std::collections::{BTreeMap, HashMap};

use mlua::{Lua, Table, Value as LuaValue};

pub use self::shared::SharedTable;
use super::stack::spent_budget;
use crate::{Limits, Value, diagnostic};

/// The `__metatable` of the tables that belong to the runtime.
pub const SEALED: &str = "moonspark";

/// Whether a table belongs to the runtime, as `e`, `p` and `e.params` do.
pub fn is_sealed(table: &Table) -> bool {
    let mark = table.metatable().and_then(|metatable| metatable.raw_get::<mlua::LuaString>("__metatable").ok());
    mark.is_some_and(|mark| mark == SEALED)
}

/// Whether a table is a `p` or an `e`, which are the only tables of the runtime that a script may write to.
pub fn is_p_or_e(table: &Table) -> bool {
    is_sealed(table) && table.metatable().is_some_and(|metatable| metatable.contains_key("__newindex").unwrap_or(false))
}

/// Changes a table that scripts may only read.
pub fn edit_frozen(table: &Table, change: impl FnOnce(&Table) -> mlua::Result<()>) -> mlua::Result<()> {
    table.set_readonly(false);
    let result = change(table);
    table.set_readonly(true);
    result
}

/// An argument of `function` that names something.
pub fn name(value: &LuaValue, function: &str) -> Result<String, String> {
    match value.as_string().filter(|text| text.as_bytes().len() <= 1024) {
        Some(text) => Ok(text.to_string_lossy()),
        None => Err(format!("{function} needs a name, not {}", describe(value))),
    }
}

pub fn number(value: &LuaValue) -> Option<f64> {
    match value {
        LuaValue::Integer(whole) => Some(*whole as f64),
        LuaValue::Number(number) => Some(*number),
        _ => None,
    }
}

/// An argument of `function` that is a number, or a string that Lua would convert to a number.
pub fn number_argument(value: &LuaValue, function: &str) -> Result<f64, String> {
    let coerced = || value.as_string()?.to_str().ok()?.trim().parse().ok();
    number(value).or_else(coerced).ok_or_else(|| format!("{function} needs a number, not {}", describe(value)))
}

/// The `kind` of a table made by a function of `fx`.
pub fn kind(value: &LuaValue) -> Option<String> {
    value.as_table()?.raw_get::<LuaValue>("kind").ok()?.as_string().map(start_of)
}

/// The start of a string, which is enough for a message, or to tell the string from a word that the runtime knows.
pub fn start_of(text: &mlua::LuaString) -> String {
    let bytes = text.as_bytes();
    String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]).into_owned()
}

/// A value in a few words, for a message.
pub fn describe(value: &LuaValue) -> String {
    match value {
        LuaValue::Nil => "nil".into(),
        LuaValue::Boolean(holds) => holds.to_string(),
        LuaValue::String(text) => format!("\"{}\"", diagnostic::printable(&start_of(text), 60)),
        _ if let Some(number) = number(value) => number.to_string(),
        _ if let Some(kind) = kind(value) => format!("fx.{}", diagnostic::printable(&kind, 20)),
        other => format!("a {}", other.type_name()),
    }
}

/// A value as plain data, with its size by the measure of [`Limits::argument_bytes`].
pub fn from_lua(value: &LuaValue, limits: &Limits) -> Result<(Value, usize), String> {
    let mut copier = Copier { limits, size: 0, tables: 0, open: Vec::new() };
    Ok((copier.value(value)?, copier.size))
}

struct Copier<'a> {
    limits: &'a Limits,
    size: usize,
    tables: usize,
    /// The tables that enclose the value being copied, by which a cycle is found.
    open: Vec<Table>,
}

impl Copier<'_> {
    fn value(&mut self, value: &LuaValue) -> Result<Value, String> {
        self.size += Value::COST + value.as_string().map_or(0, |text| text.as_bytes().len());
        Value::within(self.limits, self.size, self.open.len() + usize::from(value.is_table()))?;
        match value {
            LuaValue::Nil => Ok(Value::Nil),
            LuaValue::Boolean(holds) => Ok(Value::Bool(*holds)),
            LuaValue::String(text) => Ok(Value::Text(text.to_string_lossy())),
            _ if let Some(number) = number(value) => Ok(Value::Number(number)),
            LuaValue::Table(table) if self.open.contains(table) => {
                Err("args must be plain data, but they hold a cycle".into())
            }
            LuaValue::Table(table) if is_p_or_e(table) => {
                Err("args must be plain data, not p or e; copy the fields, as in { x = p.x, y = p.y }".into())
            }
            LuaValue::Table(table) => crate::call_stack::with_room(64 << 10, || self.table(table)),
            other => {
                Err(format!("args must be plain data (numbers, strings, booleans and tables), not {}", describe(other)))
            }
        }
    }

    fn table(&mut self, table: &Table) -> Result<Value, String> {
        SharedTable::complete_if_shared(table).map_err(|_| "the shared values don't fit in lua_memory")?;
        // A table that is mostly empty takes time that its size doesn't count.
        self.tables += 1;
        if let Some(budget) = self.tables.is_multiple_of(8).then(spent_budget).flatten() {
            return Err(budget.message());
        }
        self.open.push(table.clone());
        let (mut items, mut fields) = (BTreeMap::new(), BTreeMap::new());
        for pair in table.pairs::<LuaValue, LuaValue>() {
            let (key, value) = pair.map_err(|error| error.to_string())?;
            self.size += key.as_string().map_or(0, |text| text.as_bytes().len());
            let value = self.value(&value)?;
            match (&key, number(&key)) {
                (LuaValue::String(name), _) => fields.insert(name.to_string_lossy(), value),
                (_, Some(n)) if n.fract() == 0.0 => items.insert(n as i64, value),
                (_, Some(n)) => fields.insert(n.to_string(), value),
                _ => return Err(format!("args must be plain data, with no {} for a key", key.type_name())),
            };
        }
        self.open.pop();
        if fields.is_empty() && !items.is_empty() && items.keys().copied().eq(1..=items.len() as i64) {
            return Ok(Value::List(items.into_values().collect()));
        }
        fields.extend(items.into_iter().map(|(key, value)| (key.to_string(), value)));
        Ok(Value::Map(fields))
    }
}

pub fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<LuaValue> {
    build(lua, value, false)
}

/// Like [`to_lua`], but its tables are read-only.
pub fn to_frozen_lua(lua: &Lua, value: &Value) -> mlua::Result<LuaValue> {
    build(lua, value, true)
}

fn build(lua: &Lua, value: &Value, is_frozen: bool) -> mlua::Result<LuaValue> {
    let nested = |value| crate::call_stack::with_room(64 << 10, || build(lua, value, is_frozen));
    let built = match value {
        Value::Nil => LuaValue::Nil,
        Value::Bool(holds) => LuaValue::Boolean(*holds),
        Value::Number(number) => LuaValue::Number(*number),
        Value::Text(text) => LuaValue::String(lua.create_string(text)?),
        Value::Color(color) => LuaValue::Table(lua.create_table_from(["r", "g", "b", "a"].into_iter().zip(*color))?),
        Value::List(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            items.iter().enumerate().try_for_each(|(at, item)| table.raw_seti(at + 1, nested(item)?))?;
            LuaValue::Table(table)
        }
        Value::Map(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            fields.iter().try_for_each(|(key, field)| table.raw_set(&**key, nested(field)?))?;
            LuaValue::Table(table)
        }
    };
    built.as_table().into_iter().for_each(|table| table.set_readonly(is_frozen));
    Ok(built)
}

/// A longer string than this is copied to another VM only once.
const LONGEST_RECOPIED: usize = 256;

/// Copies tables from one VM to another, keeping their sharing and cycles and leaving out what is not plain data.
pub struct Transfer<'a> {
    to: &'a Lua,
    /// The tables found so far, in order, in each VM. They are kept in Lua, where there is room for any number.
    lists: [Table; 2],
    /// The position in the lists of each table, by its address in the old VM.
    found: HashMap<usize, usize>,
    /// How many of the copies have been given their fields.
    filled: usize,
    /// The copies of long strings, by address in the old VM. A string may stand in any number of places.
    long_texts: Table,
}

impl<'a> Transfer<'a> {
    pub fn new(from: &Lua, to: &'a Lua) -> mlua::Result<Self> {
        Ok(Self {
            to,
            lists: [from.create_table()?, to.create_table()?],
            found: HashMap::new(),
            filled: 0,
            long_texts: to.create_table()?,
        })
    }

    pub fn table(&mut self, table: &Table) -> mlua::Result<Option<Table>> {
        let copy = self.value(&LuaValue::Table(table.clone()))?;
        while self.filled < self.found.len() {
            self.filled += 1;
            let (old, new): (Table, Table) = (self.lists[0].raw_get(self.filled)?, self.lists[1].raw_get(self.filled)?);
            SharedTable::complete_if_shared(&old)?;
            old.for_each(|key: LuaValue, value: LuaValue| match self.value(&key)? {
                LuaValue::Nil => Ok(()),
                key => new.raw_set(key, self.value(&value)?),
            })?;
        }
        Ok(copy.as_table().cloned())
    }

    fn value(&mut self, value: &LuaValue) -> mlua::Result<LuaValue> {
        Ok(match value {
            LuaValue::Boolean(_) | LuaValue::Integer(_) | LuaValue::Number(_) | LuaValue::Vector(_) => value.clone(),
            LuaValue::String(text) if text.as_bytes().len() > LONGEST_RECOPIED => {
                let address = mlua::LightUserData(text.to_pointer().cast_mut());
                if !self.long_texts.contains_key(address)? {
                    self.long_texts.raw_set(address, self.to.create_string(text.as_bytes())?)?;
                }
                self.long_texts.raw_get(address)?
            }
            LuaValue::String(text) => LuaValue::String(self.to.create_string(text.as_bytes())?),
            LuaValue::Buffer(buffer) => LuaValue::Buffer(self.to.create_buffer(buffer.to_vec())?),
            LuaValue::Table(table) if !is_sealed(table) => {
                let next = self.found.len() + 1;
                let index = *self.found.entry(table.to_pointer().addr()).or_insert(next);
                if index == next {
                    self.lists[0].raw_seti(index, table)?;
                    self.lists[1].raw_seti(index, self.to.create_table()?)?;
                }
                self.lists[1].raw_get(index)?
            }
            _ => LuaValue::Nil,
        })
    }
}
