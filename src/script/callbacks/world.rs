//! What Lua sees of the host's world: colliders, shared values, and a particle's neighbours.

use glam::DVec2;
use mlua::{Function, Lua, Table, Value as LuaValue, Variadic};

use super::natives::Builder;
use crate::{
    level::{SharedLevel, SharedValue},
    neighbors::{Found, Neighborhood},
    script::data::{self, describe},
};

pub struct WorldView {
    level: SharedLevel,
    /// `None` only while the VM is being built.
    shared: Option<SharedTable>,
    /// The neighbour grid of the emitter whose `update` is running.
    pub neighborhood: Option<Box<Neighborhood>>,
    /// The rows of the current particle's neighbours, and how many there are.
    found: Box<Found>,
    count: usize,
}

/// `e.shared`. It is filled only once a script has asked for it.
struct SharedTable {
    table: Table,
    /// Makes the function that stands for a field, from its number and how many numbers its cells have.
    make_field: Function,
    /// The name under which the table holds each of the level's entries.
    names: Vec<Option<String>>,
    /// The version of the level's values that the table holds. `None` until a script asks for the table.
    version: Option<u64>,
}

impl WorldView {
    pub fn new(level: SharedLevel) -> Self {
        Self { level, shared: None, neighborhood: None, found: Box::default(), count: 0 }
    }

    /// Makes `table` the VM's `e.shared`. `make_field` is the prelude's function of that name.
    pub fn set_shared_table(&mut self, table: Table, make_field: Function) {
        table.set_readonly(true);
        self.shared = Some(SharedTable { table, make_field, names: Vec::new(), version: None });
    }

    /// Whether a script has asked for `e.shared`.
    pub fn is_shared_in_use(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.version.is_some())
    }

    /// Brings `e.shared` up to date, and returns it.
    pub fn shared(&mut self, lua: &Lua) -> mlua::Result<Table> {
        let SharedTable { table, make_field, names, version } = self.shared.as_mut().expect("the VM has been built");
        let shared = &self.level.read_recursive().shared;
        let changed = || shared.entries.iter().enumerate().filter(|(_, entry)| Some(entry.version) > *version);
        names.resize(shared.entries.len(), None);
        data::edit_frozen(table, |table| {
            // A name may have moved to another entry, so every old name is removed before any is added.
            for gone in changed().filter_map(|(place, entry)| names[place].take_if(|name| *name != entry.name)) {
                table.raw_set(gone, LuaValue::Nil)?;
            }
            for (place, entry) in changed() {
                let value = match &entry.value {
                    SharedValue::Data(value) => data::to_frozen_lua(lua, value)?,
                    SharedValue::Field(field) => make_field.call((place, field.channels()))?,
                };
                names[place].get_or_insert_with(|| entry.name.clone());
                table.raw_set(&*entry.name, value)?;
            }
            Ok(())
        })?;
        *version = Some(shared.version);
        Ok(table.clone())
    }
}

/// The first `N` arguments, which must be numbers.
fn numbers<const N: usize>(args: &[LuaValue], usage: &str) -> Result<[f64; N], String> {
    let mut numbers = [0.0; N];
    for (at, number) in numbers.iter_mut().enumerate() {
        let arg = args.get(at).unwrap_or(&LuaValue::Nil);
        *number =
            data::number(arg).ok_or_else(|| format!("{usage} needs {N} numbers, but one is {}", describe(arg)))?;
    }
    Ok(numbers)
}

fn group(arg: Option<&LuaValue>, usage: &str) -> Result<Option<String>, String> {
    arg.filter(|arg| !arg.is_nil()).map(|arg| data::name(arg, &format!("the group of {usage}"))).transpose()
}

pub(super) fn add_natives(natives: &mut Builder) -> mlua::Result<()> {
    natives.add("raycast", |_, state, args: Variadic<LuaValue>| {
        const USAGE: &str = "e:raycast(x1, y1, x2, y2, group)";
        let [x1, y1, x2, y2] = numbers(&args, USAGE)?;
        let colliders = &state.world.level.read_recursive().colliders;
        let groups = colliders.group(group(args.get(4), USAGE)?.as_deref());
        let hit = colliders.raycast(DVec2::new(x1, y1), DVec2::new(x2, y2), groups);
        Ok(hit.into_iter().flat_map(|hit| hit.numbers()).collect::<Variadic<f64>>())
    })?;
    natives.add("nearest", |_, state, args: Variadic<LuaValue>| {
        const USAGE: &str = "e:nearest(x, y, reach, group)";
        let [x, y, reach] = numbers(&args, USAGE)?;
        let colliders = &state.world.level.read_recursive().colliders;
        let nearest =
            colliders.nearest(DVec2::new(x, y), reach, colliders.group(group(args.get(3), USAGE)?.as_deref()));
        Ok(nearest.into_iter().flat_map(|nearest| nearest.numbers()).collect::<Variadic<f64>>())
    })?;
    natives.add("field", |_, state, (place, x, y): (usize, LuaValue, LuaValue)| {
        let point = numbers(&[x, y], "a field")?;
        let [a, b, c, d] = state.world.level.read_recursive().shared.sample(place, point.into()).map(f64::from);
        Ok((a, b, c, d))
    })?;
    natives.add_fallible("shared", |lua, state| state.world.shared(lua))?;

    natives.add("count_neighbors", |_, _, ()| -> Result<(), String> {
        Err("p:neighbors() is for the update of an emitter that has the key neighbors = { radius = ... }".into())
    })?;
    natives.add_direct("count_neighbors", |args, state| {
        let world = &mut state.lock().world;
        world.count = world.neighborhood.as_ref()?.find(args.get(1).number()? as u32, &mut world.found);
        Some(Some(world.count as f64))
    })?;
    natives.add("neighbor", |_, _, ()| -> Result<(), String> {
        Err("a neighbour can be read only in the call of update that found it".into())
    })?;
    natives.add_direct("neighbor", |args, state| {
        let world = &state.lock().world;
        let row = *world.found.0[..world.count].get(args.get(1).number()? as usize)?;
        Some(Some(world.neighborhood.as_ref()?.column(args.get(2).number()? as usize)(row).into()))
    })
}
