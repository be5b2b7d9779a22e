//! The *natives*: the Rust functions that the runtime's own Lua calls. Scripts reach them only through that Lua.

use std::sync::Arc;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Table, Value as LuaValue, Variadic};
use parking_lot::Mutex;
use rand::RngExt;

use super::{
    CallbackState, Command, EmitNames, Watchdog,
    declare::{declare, declare_values},
    emit, preview, world,
};
use crate::{
    diagnostic,
    effect::{ChildPlay, Origin},
    ir::{Ternary, column},
    parse_color, random,
    script::{
        data::{self, SEALED, SharedTable, describe, name as text, number_argument as number},
        row,
        sources::{BUILT_INS, Fault, Hooks, messages},
        stack::{Args, RawValue, Stack},
    },
    source::{Files, folder_of},
};

type Fallible<T> = Result<T, String>;
type Shared = Arc<Mutex<CallbackState>>;

/// Fills the table of natives.
pub struct Builder<'a> {
    lua: &'a Lua,
    stack: &'a mut Stack,
    state: &'a Shared,
    table: Table,
}

impl Builder<'_> {
    /// Adds a native whose error is a message for the script's author.
    pub fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &mut CallbackState, A) -> Fallible<R> + Send + 'static,
    ) -> mlua::Result<()> {
        let state = self.state.clone();
        let function = move |lua: &Lua, args| body(lua, &mut state.lock(), args).map_err(mlua::Error::runtime);
        self.table.set(name, self.lua.create_function(function)?)
    }

    /// Adds a fast path for a native that is called too often to go through mlua. If `usual` returns `None`, the call
    /// goes on to the native of the same name that has been added already.
    pub fn add_direct<const N: usize>(
        &mut self,
        name: &str,
        usual: impl Fn(Args, &Mutex<CallbackState>) -> Option<[f64; N]> + Send + Sync + 'static,
    ) -> mlua::Result<()> {
        let state = self.state.clone();
        let otherwise =
            self.table.get::<Option<_>>(name)?.map_or_else(|| self.lua.create_function(|_, ()| Ok(())), Ok)?;
        self.table.set(name, self.stack.native(move |args| usual(args, &state), otherwise)?)
    }
}

/// The natives by name, with the constants that the runtime's own Lua needs.
pub fn table(
    lua: &Lua,
    stack: &mut Stack,
    state: &Shared,
    watchdog: Arc<Watchdog>,
    hooks: Hooks,
    shared: &Arc<SharedTable>,
) -> mlua::Result<Table> {
    let offsets = row::NAMED.map(|(name, slot)| (name, slot * row::SLOT_BYTES));
    let mut natives = Builder { lua, stack, state, table: lua.create_table_from(offsets)? };
    natives.table.set("SEALED", SEALED)?;
    natives.table.set("ID_COLUMN", column::ID)?;
    natives.table.set("HOST_METHODS", preview::METHODS)?;
    natives.table.set("SHARED", &shared.table)?;
    natives.table.set("ABSENT_SHARED", &shared.absent)?;
    world::add_natives(&mut natives, shared, &watchdog)?;
    for (name, op) in [("hash", Ternary::Hash), ("noise", Ternary::Noise)] {
        natives
            .add(name, move |_, _, (a, b, c)| Ok(op.apply(number(&a, name)?, number(&b, name)?, number(&c, name)?)))?;
        natives.add_direct(name, move |args, _| {
            Some([op.apply(args.get(1).number()?, args.get(2).number()?, args.get(3).number()?)])
        })?;
    }
    natives.add("parse_color", |_, _, color: LuaValue| -> Fallible<()> {
        Err(format!("{} is not a color; write \"#rrggbb\"", describe(&color)))
    })?;
    natives.add_direct("parse_color", |args, _| args.with_text(1, parse_color)?)?;
    natives.add_direct("instance_draw", |_, state| Some([state.lock().rng.random()]))?;
    natives.add_direct("particle_draw", |args, state| {
        let stream = random::stream(state.lock().rule_key, args.get(1).number()? as u32);
        Some([random::draw(stream, args.get(2).number()? as u32).into()])
    })?;
    for kind in ["effect", "emitter", "beam", "canvas", "behavior"] {
        natives.add(kind, move |lua, state, keys: LuaValue| declare(lua, state, kind, keys))?;
    }
    natives.add("use", |lua, state, (values, behavior)| declare_values(lua, state, values, behavior))?;
    natives.table.set("BUILT_INS", lua.create_sequence_from(BUILT_INS.iter().map(|built_in| built_in.0))?)?;
    natives.add("built_in", {
        let hooks = hooks.clone();
        move |lua, state, number| {
            state.sources.open_built_in(lua, &hooks, number, &state.limits).map_err(|fault| fault.message)
        }
    })?;
    natives.add("path", |lua, state, name: LuaValue| {
        let caller = state.sources.caller(lua).map_or("", |place| &state.sources.loaded[place.file].path);
        state.images.path_to(Files::resolve(folder_of(caller), &text(&name, "fx.path")?)?)
    })?;
    natives.add("emit", |_, state, (name, _, values): (_, LuaValue, _)| {
        emit::explain(&state.schema, state.scope, &name, &values)
    })?;
    natives.add_direct("emit", |args, state| EmitNames::emit(args, &mut state.lock()).map(|()| []))?;
    natives.add("play", |_, state, (name, values, row, at): (_, _, Option<u32>, Variadic<f64>)| {
        state.outbox.particle = row.unwrap_or(0) / row::CELL_BYTES as u32;
        let origin = if at.is_empty() { Origin::Instance } else { Origin::from_operands(true, &at) };
        let (values, _) = data::from_lua(&values, &state.limits)?;
        let play = ChildPlay::new(&state.schema, state.scope, &text(&name, "play")?, values, origin)?;
        state.outbox.play(ChildPlay { is_placed: row.is_none(), ..play });
        Ok(())
    })?;
    natives.add("signal", |_, state, (name, args)| {
        let name = text(&name, "signal")?;
        if state.outbox.admits_signal(&mut state.quota, &state.limits) {
            let (args, size) = data::from_lua(&args, &state.limits)?;
            state.outbox.signal(name, args, size, &mut state.quota);
        }
        Ok(())
    })?;
    natives.add("stop", |_, state, ()| {
        state.outbox.stop = true;
        Ok(())
    })?;
    for name in preview::METHODS {
        natives.add(&format!("host_{name}"), move |_, state, args: (_, _, _)| {
            Command::new(state, name, args.into()).and_then(|command| state.push_command(command))
        })?;
    }
    natives.add_direct("host_move_to", |args, state| {
        let rotation = if let RawValue::Nil = args.get(3) { None } else { Some(args.get(3).number()?) };
        state.lock().push_command(Command::MoveTo([args.get(1).number()?, args.get(2).number()?], rotation)).ok()?;
        Some([])
    })?;
    natives.add("unknown", |_, _, (what, name, known): (String, LuaValue, Table)| -> Fallible<()> {
        let mut known: Vec<String> = known.pairs::<String, LuaValue>().flatten().map(|pair| pair.0).collect();
        known.sort();
        let name = name.as_string().map_or_else(|| describe(&name), |name| name.to_string_lossy());
        let advice = match (&*what, &*name) {
            ("attribute", "color" | "colour") => " (for a color, write p.r, p.g, p.b = fx.rgb(color))",
            ("attribute", _) => " (your own are declared in attrs)",
            _ => "",
        };
        Err(diagnostic::unknown(&what, &name, known.iter().map(String::as_str)) + advice)
    })?;
    natives.add("held_text", |_, state, number: u32| Ok(state.schema.strings.text(number).to_string()))?;
    natives.add("hold_text", |_, state, (emitter, name, text): (usize, String, LuaValue)| {
        emit::hold_text(&state.schema, emitter, &name, &text)
    })?;
    natives.add("may_print", |_, state, ()| Ok(state.may_print()))?;
    natives.add("print", |lua, state, line: mlua::LuaString| {
        state.print(state.sources.caller(lua).unwrap_or_default(), &line.as_bytes());
        Ok(())
    })?;
    natives.add("out_of_memory", move |lua, state, ()| -> Fallible<()> {
        let message = messages::out_of_memory(&state.limits);
        watchdog.trip(Fault::at(state.sources.caller(lua), message.clone()));
        Err(message)
    })?;
    let state = state.clone();
    let module =
        move |lua: &Lua, name: LuaValue| module(lua, &mut state.lock(), &hooks, &name).map_err(mlua::Error::external);
    natives.table.set("module", lua.create_function(module)?)?;
    Ok(natives.table)
}

/// Finds and compiles a module. Gives its number and its body, or nothing for the built-in `bit`.
fn module(
    lua: &Lua,
    state: &mut CallbackState,
    hooks: &Hooks,
    name: &LuaValue,
) -> Result<(Option<usize>, Option<mlua::Function>), Fault> {
    let unplaced = Fault::unplaced;
    let CallbackState { sources, limits, child_folder, .. } = state;
    let name = text(name, "require").map_err(unplaced)?;
    let folder = sources.caller(lua).map_or("", |place| folder_of(&sources.loaded[place.file].path));
    let paths = Files::module_paths(&name, folder, child_folder.as_deref()).map_err(unplaced)?;
    if name == "bit" && !sources.has_any(&paths) {
        return Ok((None, None));
    }
    let (file, body) = sources.open(lua, hooks, &paths, limits)?;

    let loading: Vec<usize> = sources.stack(lua).filter(|frame| frame.1).map(|frame| frame.0.file).collect();
    if let Some(depth) = loading.iter().position(|&other| other == file) {
        let chain: Vec<&str> =
            loading[..=depth].iter().rev().chain([&file]).map(|&f| &*sources.loaded[f].path).collect();
        return Err(unplaced(format!("these files require each other in a cycle: {}", chain.join(" → "))));
    }
    Ok((Some(file), Some(body)))
}
