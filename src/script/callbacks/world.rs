//! What Lua sees of the host's world: colliders, shared values, and a particle's neighbours.

use std::sync::Arc;

use glam::DVec2;
use mlua::{LuaString, Value as LuaValue, Variadic};

use super::{Watchdog, natives::Builder};
use crate::{
    level::SharedLevel,
    neighbors::{Found, Neighborhood},
    script::data::{self, SharedTable, describe},
};

pub struct WorldView {
    pub level: SharedLevel,
    /// The neighbour grid of the emitter whose `update` is running.
    pub neighborhood: Option<Box<Neighborhood>>,
    /// The rows of the current particle's neighbours, and how many there are.
    found: Box<Found>,
    count: usize,
}

impl WorldView {
    pub fn new(level: SharedLevel) -> Self {
        Self { level, neighborhood: None, found: Box::default(), count: 0 }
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

pub(super) fn add_natives(
    natives: &mut Builder,
    shared: &Arc<SharedTable>,
    watchdog: &Arc<Watchdog>,
) -> mlua::Result<()> {
    let timer = watchdog.clone();
    natives.add("raycast", move |_, state, args: Variadic<LuaValue>| {
        const USAGE: &str = "e:raycast(x1, y1, x2, y2, group)";
        let [x1, y1, x2, y2] = numbers(&args, USAGE)?;
        let colliders = &state.world.level.read_recursive().colliders;
        let groups = colliders.group(group(args.get(4), USAGE)?.as_deref());
        let hit = timer.metered(|meter| colliders.raycast(DVec2::new(x1, y1), DVec2::new(x2, y2), groups, meter));
        Ok(hit.into_iter().flat_map(|hit| hit.numbers()).collect::<Variadic<f64>>())
    })?;
    let timer = watchdog.clone();
    natives.add("nearest", move |_, state, args: Variadic<LuaValue>| {
        const USAGE: &str = "e:nearest(x, y, reach, group)";
        let [x, y, reach] = numbers(&args, USAGE)?;
        let colliders = &state.world.level.read_recursive().colliders;
        let groups = colliders.group(group(args.get(3), USAGE)?.as_deref());
        let nearest = timer.metered(|meter| colliders.nearest(DVec2::new(x, y), reach, groups, meter));
        Ok(nearest.into_iter().flat_map(|nearest| nearest.numbers()).collect::<Variadic<f64>>())
    })?;
    natives.add("field", |_, state, (place, x, y): (usize, LuaValue, LuaValue)| {
        let point = numbers(&[x, y], "a field")?;
        let [a, b, c, d] = state.world.level.read_recursive().shared.sample(place, point.into()).map(f64::from);
        Ok((a, b, c, d))
    })?;
    // These two give false if there is no memory for the values.
    let table = shared.clone();
    natives.add("fetch_shared", move |lua, _, name: LuaString| Ok(table.fetch(lua, &name).is_ok()))?;
    let table = shared.clone();
    natives.add("complete_shared", move |lua, _, ()| Ok(table.complete(lua).is_ok()))?;

    natives.add("count_neighbors", |_, _, ()| -> Result<(), String> {
        Err("p:neighbors() is for the update of an emitter that has the key neighbors = { radius = ... }".into())
    })?;
    let timer = watchdog.clone();
    natives.add_direct("count_neighbors", move |args, state| {
        let world = &mut state.lock().world;
        let (neighborhood, row) = (world.neighborhood.as_ref()?, args.get(1).number()? as u32);
        world.count = timer.metered(|meter| neighborhood.find(row, &mut world.found, meter));
        Some([world.count as f64])
    })?;
    natives.add("neighbor", |_, _, ()| -> Result<(), String> {
        Err("a neighbour can be read only in the call of update that found it".into())
    })?;
    natives.add_direct("neighbor", |args, state| {
        let world = &state.lock().world;
        let row = *world.found.0[..world.count].get(args.get(1).number()? as usize)?;
        Some([world.neighborhood.as_ref()?.column(args.get(2).number()? as usize)(row).into()])
    })
}
