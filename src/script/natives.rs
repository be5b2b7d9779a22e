//! The Rust functions that the runtime's own Lua calls. Scripts reach them only through that.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Table, Value as LuaValue};
use parking_lot::Mutex;
use rand::RngExt;

use super::{
    Fault, SEALED, Shared,
    data::{self, describe},
    errors::{self, Placed},
    read, rows,
    sandbox::Watchdog,
};
use crate::{
    Mask, Value, diagnostic,
    effect::Origin,
    ir::Ternary,
    parse_color, random,
    source::{Files, folder_of},
};

/// What a preview's `drive` asks for, as a host would.
#[derive(Debug)]
pub enum Command {
    MoveTo([f64; 2], Option<f64>),
    Teleport([f64; 2]),
    Set(String, Value),
    Send(String, Value),
    SetMask(usize, Mask),
    Stop,
}

type Fallible<T> = Result<T, String>;

fn fail(message: String) -> mlua::Error {
    mlua::Error::runtime(message)
}

fn number(value: &LuaValue, function: &str) -> Fallible<f64> {
    let coerced = || value.as_string()?.to_str().ok()?.trim().parse().ok();
    data::number(value).or_else(coerced).ok_or_else(|| format!("{function} needs a number, not {}", describe(value)))
}

fn text(value: &LuaValue, function: &str) -> Fallible<String> {
    match value.as_string().filter(|text| text.as_bytes().len() <= 1024) {
        Some(text) => Ok(text.to_string_lossy()),
        None => Err(format!("{function} needs a name, not {}", describe(value))),
    }
}

struct Builder<'a> {
    lua: &'a Lua,
    table: Table,
    shared: &'a Arc<Mutex<Shared>>,
}

impl Builder<'_> {
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &mut Shared, A) -> Fallible<R> + Send + 'static,
    ) -> mlua::Result<()> {
        let shared = self.shared.clone();
        self.table
            .set(name, self.lua.create_function(move |lua, args| body(lua, &mut shared.lock(), args).map_err(fail))?)
    }
}

pub fn table(lua: &Lua, shared: &Arc<Mutex<Shared>>, watchdog: &Arc<Watchdog>, probe: &Table) -> mlua::Result<Table> {
    let natives = Builder { lua, table: lua.create_table_from(rows::OFFSETS)?, shared };
    natives.table.set("SEALED", SEALED)?;
    for (name, op) in [("hash", Ternary::Hash), ("noise", Ternary::Noise)] {
        natives
            .add(name, move |_, _, (a, b, c)| Ok(op.apply(number(&a, name)?, number(&b, name)?, number(&c, name)?)))?;
    }
    natives.add("parse_color", |_, _, color: LuaValue| {
        let parsed = color.as_string().and_then(|text| parse_color(&text.to_string_lossy()));
        let [r, g, b, a] = parsed.ok_or_else(|| format!("{} is not a color; write \"#rrggbb\"", describe(&color)))?;
        Ok((r, g, b, a))
    })?;
    natives.add("instance_draw", |_, shared, ()| Ok(shared.rng.random::<f64>()))?;
    natives.add("particle_draw", |_, shared, (id, n): (u32, u32)| {
        Ok(random::draw(random::stream(shared.rule_key, id), n))
    })?;
    for kind in ["effect", "emitter", "beam"] {
        natives.add(kind, move |lua, shared, keys: LuaValue| read::declare(lua, shared, kind, keys))?;
    }
    natives.add("emit", |_, shared, (name, count, values, place): (_, _, _, mlua::Variadic<f32>)| {
        let origin = place[..].try_into().map_or(Origin::Instance, Origin::Particle);
        emit(shared, &name, count, &values, origin)
    })?;
    natives.add("signal", |_, shared, (name, args)| {
        let name = text(&name, "signal")?;
        if shared.outbox.admits_signal() {
            let (args, size) = data::from_lua(&args, &shared.limits)?;
            shared.outbox.signal(name, args, size);
        }
        Ok(())
    })?;
    natives.add("stop", |_, shared, ()| {
        shared.outbox.stop = true;
        Ok(())
    })?;
    natives.add("command", |_, shared, (name, args): (String, (_, _, _))| {
        let command = command(shared, &name, args.into())?;
        if shared.commands.len() < shared.limits.queued_events {
            shared.commands.push(command);
        }
        Ok(())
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
    natives.add("may_print", |_, shared, ()| Ok(may_print(shared)))?;
    natives.add("print", |lua, shared, line: mlua::LuaString| {
        let place = shared.sources.caller(lua).unwrap_or_default();
        let bytes = line.as_bytes();
        log::info!(target: "moonspark::print", "{}", shared.sources.diagnostic(place, &String::from_utf8_lossy(&bytes[..bytes.len().min(8192)])));
        Ok(())
    })?;
    let watchdog = watchdog.clone();
    natives.add("out_of_memory", move |lua, shared, ()| -> Fallible<()> {
        let message = errors::out_of_memory(&shared.limits);
        watchdog.trip(Fault { place: shared.sources.caller(lua), message: message.clone() });
        Err(message)
    })?;
    let (shared, probe) = (shared.clone(), probe.clone());
    let module = move |lua: &Lua, name: LuaValue| {
        module(lua, &mut shared.lock(), &probe, &name).map_err(|fault| mlua::Error::external(Placed(fault)))
    };
    natives.table.set("module", lua.create_function(module)?)?;
    Ok(natives.table)
}

fn emit(shared: &mut Shared, name: &LuaValue, count: f64, given: &LuaValue, origin: Origin) -> Fallible<()> {
    let emitter = shared.schema.emitter(&text(name, "emit")?)?;
    let mut values = Vec::new();
    match given {
        LuaValue::Nil => {}
        LuaValue::Table(table) if super::is_sealed(table) && !table.is_readonly() => {
            return Err("the values of emit are a table of their own, as in { vx = p.vx }".into());
        }
        LuaValue::Table(table) => {
            for (key, value) in table.pairs::<LuaValue, LuaValue>().flatten() {
                let name = text(&key, "each of emit's values")?;
                let (column, is_bool) = shared.schema.emitters[emitter].birth_value(&name)?;
                let end = |range: &Table, end: i32| data::number(&range.raw_get(end).ok()?);
                let ends = match (&value, is_bool) {
                    (LuaValue::Boolean(holds), true) => Some([f64::from(*holds); 2]),
                    (LuaValue::Table(range), false) if data::kind(&value).as_deref() == Some("range") => {
                        end(range, 1).zip(end(range, 2)).map(Into::into)
                    }
                    (_, false) => data::number(&value).map(|number| [number; 2]),
                    (_, true) => None,
                };
                let wanted = if is_bool { "a boolean" } else { "a number or fx.range" };
                let ends = ends.ok_or_else(|| format!("'{name}' must be {wanted}, not {}", describe(&value)))?;
                values.push((column, ends.map(|end| end as f32)));
            }
        }
        other => return Err(format!("the values of emit are a table, not {}", describe(other))),
    }
    shared.outbox.emit(emitter, count, origin, values);
    Ok(())
}

fn command(shared: &mut Shared, name: &str, [a, b, c]: [LuaValue; 3]) -> Fallible<Command> {
    Ok(match name {
        "move_to" => Command::MoveTo(
            [number(&a, name)?, number(&b, name)?],
            (!c.is_nil()).then(|| number(&c, name)).transpose()?,
        ),
        "teleport" => Command::Teleport([number(&a, name)?, number(&b, name)?]),
        "send" => Command::Send(text(&a, name)?, data::from_lua(&b, &shared.limits)?.0),
        "set" => {
            let param = shared.schema.param(&text(&a, name)?)?;
            let value = match &b {
                LuaValue::Table(_) => {
                    Value::Color(read::color(&b).map_err(|problem| format!("'{}' {problem}", param.name))?)
                }
                plain => data::from_lua(plain, &shared.limits)?.0,
            };
            param.write(&value, &mut vec![0.0; param.slot + param.width()])?;
            Command::Set(param.name.clone(), value)
        }
        "set_mask" => {
            Command::SetMask(shared.schema.emitter(&text(&a, name)?)?, shared.library.mask(&text(&b, name)?)?)
        }
        _ => Command::Stop,
    })
}

fn may_print(shared: &mut Shared) -> bool {
    let (since, lines) = &mut shared.printed;
    if since.elapsed() >= Duration::from_secs(1) {
        (*since, *lines) = (Instant::now(), 0);
    }
    let limit = shared.limits.prints_per_second;
    *lines = lines.saturating_add(1);
    if *lines - 1 == limit {
        log::warn!(target: "moonspark::print", "print passed the limit of {limit} lines a second (prints_per_second); the rest are dropped");
    }
    *lines <= limit
}

/// Finds and compiles a module. Gives its number and its body.
fn module(lua: &Lua, shared: &mut Shared, probe: &Table, name: &LuaValue) -> Result<(usize, mlua::Function), Fault> {
    let unplaced = |message| Fault { place: None, message };
    let Shared { sources, limits, .. } = shared;
    let name = text(name, "require").map_err(unplaced)?.replace('\\', "/");
    let relative = name.starts_with("./") || name.starts_with("../");
    let caller = sources.caller(lua).filter(|_| relative);
    let folder = caller.map_or("", |place| folder_of(&sources.loaded[place.file].path));
    let stem = name.strip_suffix(".lua").or(name.strip_suffix(".luau")).unwrap_or(&name);
    let stem = if stem.contains('/') { stem.to_owned() } else { stem.replace('.', "/") };
    let stem = Files::resolve(folder, &stem).map_err(unplaced)?;
    let paths =
        [".lua", ".luau", "/init.lua"].map(|ending| format!("{stem}{ending}").trim_start_matches('/').to_owned());
    let (file, body) = sources.open(lua, probe, &paths, limits)?;

    let loading: Vec<usize> = sources.stack(lua).filter(|frame| frame.1).map(|frame| frame.0.file).collect();
    if let Some(depth) = loading.iter().position(|&other| other == file) {
        let chain: Vec<&str> =
            loading[..=depth].iter().rev().chain([&file]).map(|&f| &*sources.loaded[f].path).collect();
        return Err(unplaced(format!("these files require each other in a cycle: {}", chain.join(" → "))));
    }
    Ok((file, body))
}
