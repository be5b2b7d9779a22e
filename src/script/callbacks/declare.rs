//! `fx.effect`, `fx.emitter`, `fx.beam`, `fx.canvas` and behaviors, which only mark a table of keys for the reader.

use mlua::{AnyUserData, Lua, Table, Value};

use super::CallbackState;
use crate::{
    compile::Place,
    script::{data::describe, sources::messages},
};

/// Marks a table as made by one of those functions, and holds the line of that call.
struct Declared(&'static str, Place);

/// Most entries in one table of keys.
pub const MOST_ENTRIES: usize = 4096;

const MARK: &str = "declared";
const BEHAVIOR: &str = "behavior";
/// The kind of a table of values that a behavior has been given.
const VALUES: &str = "values";

/// Returns a marked copy of `keys`. The copy is read when the script has returned, so the script may still change it.
pub fn declare(lua: &Lua, state: &mut CallbackState, kind: &'static str, keys: Value) -> Result<Table, String> {
    let Value::Table(keys) = keys else {
        return Err(format!("fx.{kind} takes a table of keys, as in fx.{kind} {{ ... }}, not {}", describe(&keys)));
    };
    state.has_declared |= ![BEHAVIOR, VALUES].contains(&kind);
    let copy = || {
        let copy = lua.create_table()?;
        // Keys inherited through `__index` tables count too, nearest last.
        let chain = std::iter::successors(Some(keys), |table| table.metatable()?.raw_get("__index").ok());
        for table in chain.take(16).collect::<Vec<_>>().iter().rev() {
            // One entry past the limit is enough for the reader to refuse the copy.
            let entries = table.pairs::<Value, Value>().flatten();
            let entries = entries.filter(|(key, _)| key.as_string().is_none_or(|name| name != "__index"));
            entries.take(MOST_ENTRIES + 1).try_for_each(|(key, value)| copy.raw_set(key, value))?;
        }
        let mark = lua.create_any_userdata(Declared(kind, state.sources.caller(lua).unwrap_or_default()))?;
        copy.set_metatable(Some(lua.create_table_from([(MARK, mark)])?))?;
        Ok(copy)
    };
    copy().map_err(|error| messages::plain(&error, &state.limits))
}

/// The name of the function of `fx` that made a table, and the line of that call.
pub fn declaration(table: &Table) -> Option<(&'static str, Place)> {
    let Declared(kind, place) = *table.metatable()?.raw_get::<AnyUserData>(MARK).ok()?.borrow().ok()?;
    Some((kind, place))
}

/// Returns a marked copy of the `values` that a behavior is given. `behavior` is what `fx.behavior` has marked.
pub fn declare_values(lua: &Lua, state: &mut CallbackState, values: Value, behavior: Table) -> Result<Table, String> {
    if !values.is_table() {
        return Err(format!(
            "a behavior takes a table of values, as in fx.wave {{ amplitude = 5 }}, not {}",
            describe(&values)
        ));
    }
    let copy = declare(lua, state, VALUES, values)?;
    let tied = copy.metatable().expect("it is marked").raw_set(BEHAVIOR, behavior);
    tied.map(|()| copy).map_err(|error| messages::plain(&error, &state.limits))
}

/// What `fx.behavior` has marked, if a table holds the values for a behavior.
pub fn behavior_of(values: &Table) -> Option<Table> {
    declaration(values).filter(|declared| declared.0 == VALUES)?;
    values.metatable()?.raw_get::<Table>(BEHAVIOR).ok().filter(|behavior| declaration(behavior).is_some())
}
