//! Reads what a script returned into an [`Effect`], checking every key.

mod emitter;
mod look;
mod params;
mod table;
mod values;

use std::{collections::BTreeSet, sync::Arc};

use mlua::{AnyUserData, Lua, Table, Value};

use self::table::Keyed;
pub use self::values::{color, returned};
use super::{
    data::describe,
    state::CallbackState,
    vm::{Probed, Vm},
};
use crate::{
    Diagnostic,
    clock::Budget,
    compile::{Place, Schema},
    effect::{
        Effect, FunctionId, Preview,
        keys::{self, Bound},
    },
};

type Read<T> = Result<T, Diagnostic>;

/// Marks a table as made by `fx.effect`, `fx.emitter` or `fx.beam`, and says where.
struct Declared(&'static str, Place);

const MARK: &str = "declared";

/// A copy of `keys`, marked. It is read when the script has returned, so the script may still change it.
pub fn declare(lua: &Lua, state: &CallbackState, kind: &'static str, keys: Value) -> Result<Table, String> {
    let Value::Table(keys) = keys else {
        return Err(format!("fx.{kind} takes a table of keys, as in fx.{kind} {{ ... }}, not {}", describe(&keys)));
    };
    let copy = || {
        let copy = lua.create_table()?;
        // Keys inherited through `__index` tables count too, nearest last.
        let chain = std::iter::successors(Some(keys), |table| table.metatable()?.raw_get("__index").ok());
        for table in chain.take(16).collect::<Vec<_>>().iter().rev() {
            table.for_each(|key: Value, value: Value| match key.as_string().is_some_and(|name| name == "__index") {
                true => Ok(()),
                false => copy.raw_set(key, value),
            })?;
        }
        let mark = lua.create_any_userdata(Declared(kind, state.sources.caller(lua).unwrap_or_default()))?;
        copy.set_metatable(Some(lua.create_table_from([(MARK, mark)])?))?;
        Ok(copy)
    };
    copy().map_err(|error| super::messages::plain(&error, &state.limits))
}

fn declared(value: &Value) -> Option<(&'static str, Keyed)> {
    let table = value.as_table()?;
    let mark = table.metatable()?.raw_get::<AnyUserData>(MARK).ok()?;
    let Declared(kind, place) = *mark.borrow().ok()?;
    Some((kind, Keyed::new(table.clone(), place)))
}

pub fn effect(vm: &mut Vm, returned: Value, file: usize, budget: &Budget) -> Read<Effect> {
    let (mut effect, mut schema) = (Effect::default(), Schema::default());
    let parts = match declared(&returned) {
        Some(("effect", keys)) => {
            let parts = keys.items(vm, keys::OF_EFFECT)?;
            own_keys(vm, &keys, &mut effect)?;
            (schema.params, effect.defaults) = params::read(vm, &keys)?;
            effect.place = keys.place;
            parts
        }
        Some((_, keys)) => {
            effect.place = keys.place;
            vec![returned]
        }
        None => {
            let line = vm.state.lock().sources.loaded[file].text.trim_end().lines().count() as u32;
            let got = if returned.is_nil() { "nothing; is 'return' missing?".into() } else { describe(&returned) };
            let message =
                format!("a script must return fx.effect {{ ... }} or fx.emitter {{ ... }}, but this returns {got}");
            return Err(vm.diagnostic(Place { file, line }, message));
        }
    };
    let limit = vm.state.lock().limits.emitters;
    if parts.len() > limit {
        return Err(
            vm.diagnostic(effect.place, format!("the effect has more than the limit of {limit} emitters (emitters)"))
        );
    }
    for part in &parts {
        let Some((kind @ ("emitter" | "beam"), keys)) = declared(part) else {
            let message = format!(
                "the list in fx.effect holds fx.emitter {{ ... }} and fx.beam {{ ... }}, not {}",
                describe(part)
            );
            return Err(vm.diagnostic(effect.place, message));
        };
        let (names, emitter) = emitter::read(vm, &keys, kind == "beam", &schema)?;
        if schema.emitters.iter().any(|other| other.name == names.name) {
            return Err(keys.error(
                vm,
                "name",
                format!("must be unique, but two emitters are called \"{}\"", names.name),
            ));
        }
        if budget.is_spent() {
            return Err(vm.out_of_time(keys.place, budget));
        }
        schema.emitters.push(names);
        effect.emitters.push(emitter);
    }
    effect.schema = Arc::new(schema);
    Ok(effect)
}

fn own_keys(vm: &mut Vm, keys: &Keyed, effect: &mut Effect) -> Read<()> {
    effect.start = keys.function(vm, "start")?;
    effect.tick = keys.function(vm, "tick")?;
    effect.duration = keys.number(vm, "duration", Bound::Count)?;
    effect.fade_out = keys.number(vm, "fade_out", Bound::NotNegative)?;
    effect.prewarm = keys.number(vm, "prewarm", Bound::Count)?.unwrap_or_default();
    let limit = vm.state.lock().limits.prewarm;
    if effect.prewarm > limit.as_secs_f64() {
        return Err(keys.error(vm, "prewarm", format!("is longer than the limit of {limit:?} (prewarm)")));
    }
    if let Some(events) = keys.table(vm, "events", "{ name = function(e, args) end }")? {
        for name in events.names_as_written(vm, "event")? {
            effect.events.extend(events.function(vm, &name)?.map(|function| (name, function)));
        }
    }
    if let Some(preview) = keys.table(vm, "preview", "{ background =, bloom =, drive = }")? {
        preview.only(vm, keys::OF_PREVIEW)?;
        let bloom = preview.number(vm, "bloom", Bound::NotNegative)?.unwrap_or_default() as f32;
        effect.preview = Preview { background: preview.with(vm, "background", color)?, bloom };
        effect.drive = preview.function(vm, "drive")?;
    }
    effect.tick.into_iter().for_each(|tick| warn_of_shared_writes(vm, tick));
    Ok(())
}

/// Warns where `tick`, or a function of its file that it calls, writes a variable that all instances share.
fn warn_of_shared_writes(vm: &mut Vm, tick: FunctionId) {
    let tick = vm.functions[tick.0].slot.get(&vm.lua).ok();
    let Some(Probed { file, number, .. }) = tick.and_then(|tick| vm.probe(&tick)) else { return };
    let (syntax, tick) = {
        let sources = &vm.state.lock().sources;
        (sources.loaded[file].syntax.clone(), sources.function(file, number))
    };
    let (mut open, mut called, mut warned) = (Vec::from_iter(tick), BTreeSet::new(), BTreeSet::new());
    while let Some(function) = open.pop().filter(|_| called.len() < 256) {
        for name in function.calls.iter().filter(|&name| called.insert(name.clone())) {
            open.extend(syntax.functions.iter().filter(|other| other.name.as_ref() == Some(name)).cloned());
        }
        for (name, line) in function.shared_writes.iter().take(100).filter(|write| warned.insert((*write).clone())) {
            let message =
                format!("tick writes '{name}', which every instance of the effect shares; keep it in e.state");
            vm.warnings.push(vm.diagnostic(Place { file, line: *line }, message));
        }
    }
}
