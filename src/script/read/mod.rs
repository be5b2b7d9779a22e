//! Reads what a script returned into an [`Effect`], and checks each key against [the table of keys](keys).
//!
//! Each error names the line where the key was written, which [`KeyTable`] finds in the script's syntax.

mod children;
mod emitter;
mod look;
mod param_keys;
mod params;
mod scenery;
mod table;
mod written;

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use mlua::{Table, Value};

#[cfg(feature = "cli")]
pub use self::children::is_module;
use self::{children::Member, table::KeyTable};
use super::{
    callbacks::declaration,
    data::{describe, kind, values},
    vm::{Probed, Vm},
};
use crate::{
    Diagnostic, Param, ParamKind,
    compile::{Place, Schema, Scope},
    diagnostic,
    effect::{
        Definition, Effect, FunctionId, Preview,
        keys::{self, Bound},
    },
};

type Read<T> = Result<T, Diagnostic>;

/// The kind and the keys of what `fx.effect`, `fx.emitter` or `fx.beam` made.
fn declared(value: &Value) -> Option<(&'static str, KeyTable)> {
    let table = value.as_table()?;
    declaration(table).map(|(kind, place)| (kind, KeyTable::new(table.clone(), place)))
}

/// Runs the script in a file, and reads its effect and every child effect that can be played from it.
pub fn effect(vm: &mut Vm, file: usize) -> Read<Effect> {
    let mut reading = Reading { effect: Effect::default(), schema: Schema::default(), bytes: 0 };
    let mut family = vec![Member::from_file(vm, file, String::new())?];
    while let Some(member) = family.get(reading.schema.scopes.len()).cloned() {
        vm.state.lock().images.folder.clone_from(&member.folder);
        let mut scope = Scope { prefix: member.prefix.clone(), ..Scope::default() };
        let mut definition = Definition { duration: f64::INFINITY, ..Definition::default() };
        let (kind, keys) = declared(&member.value).expect("each member has been checked");
        let is_root = reading.schema.scopes.is_empty();
        let mut parts = vec![member.value.clone()];
        if kind == "effect" {
            parts.clear();
            flatten(vm, &keys, keys.items(vm, keys::OF_EFFECT)?, &mut parts, &mut 0)?;
            definition = own_keys(vm, &keys)?;
            if is_root {
                preview(vm, &keys, &mut reading.effect)?;
            }
            (scope.params, definition.defaults) = params::read(vm, &keys)?;
            scope.children = children::read(vm, &mut family, &keys, &member)?;
            reading.count_bytes(vm, &scope, &definition, keys.place)?;
        }
        if is_root {
            reading.effect.place = keys.place;
        }
        vm.state.lock().images.folder.clone_from(&member.folder);
        scope.emitters = reading.emitters(vm, &parts, keys.place, &scope.params)?;
        reading.schema.scopes.push(scope);
        reading.effect.definitions.push(definition);
    }
    vm.state.lock().images.folder.clone_from(&family[0].folder);
    Ok(Effect { schema: Arc::new(reading.schema), ..reading.effect })
}

/// Adds the items of an effect's list to `parts`. An item that is itself a list is replaced by its own items.
fn flatten(vm: &Vm, effect: &KeyTable, items: Vec<Value>, parts: &mut Vec<Value>, lists: &mut usize) -> Read<()> {
    /// This limit ends the reading of a list that holds itself.
    const MOST_LISTS: usize = 256;
    for item in items {
        let is_list = |table: &&Table| table.raw_len() > 0 || table.is_empty();
        let Some(list) = item.as_table().filter(is_list).filter(|_| declared(&item).is_none() && kind(&item).is_none())
        else {
            parts.push(item);
            continue;
        };
        *lists += 1;
        if *lists > MOST_LISTS {
            let message = format!("the list in fx.effect has more than the limit of {MOST_LISTS} lists within it");
            return Err(vm.diagnostic(effect.place, message));
        }
        flatten(vm, effect, KeyTable::new(list.clone(), effect.place).list(vm)?, parts, lists)?;
    }
    Ok(())
}

struct Reading {
    effect: Effect,
    schema: Schema,
    /// About how much memory the params, events and children so far take.
    bytes: usize,
}

impl Reading {
    /// Holds the description to the limit on memory. Many effects may share one table in Lua, but each gets a copy here.
    fn count_bytes(&mut self, vm: &Vm, scope: &Scope, definition: &Definition, place: Place) -> Read<()> {
        let choices = scope.params.iter().flat_map(|param| match &param.kind {
            ParamKind::Choice(choices) => &choices[..],
            _ => &[],
        });
        let texts = choices.map(|choice| choice.as_text().unwrap_or_default());
        let texts = texts.chain(scope.params.iter().map(|param| &*param.name));
        let texts = texts.chain(definition.events.iter().map(|event| &*event.0));
        let texts = texts.chain(scope.children.iter().map(|child| &*child.name));
        self.bytes += texts.map(|text| crate::Value::COST + text.len()).sum::<usize>();
        self.bytes += definition.defaults.len() * crate::Value::COST;
        let limit = vm.state.lock().limits.lua_memory;
        if self.bytes > limit {
            let limit = diagnostic::bytes(limit);
            let message = format!("the params, events and children take more than the limit of {limit} (lua_memory)");
            return Err(vm.diagnostic(place, message));
        }
        Ok(())
    }

    /// Reads the emitters and beams of the `fx.effect` at `place`, and returns their numbers.
    fn emitters(&mut self, vm: &mut Vm, parts: &[Value], place: Place, params: &[Param]) -> Read<Range<usize>> {
        let first = self.schema.emitters.len();
        let limit = vm.state.lock().limits.emitters;
        if first + parts.len() > limit {
            let whole =
                if self.schema.scopes.is_empty() { "the effect has" } else { "the effect and its children have" };
            return Err(vm.diagnostic(place, format!("{whole} more than the limit of {limit} emitters (emitters)")));
        }
        for part in parts {
            let Some((kind @ ("emitter" | "beam"), keys)) = declared(part) else {
                let message = format!(
                    "the list in fx.effect holds fx.emitter {{ ... }} and fx.beam {{ ... }}, not {}",
                    describe(part)
                );
                return Err(vm.diagnostic(place, message));
            };
            let (names, emitter) = emitter::read(vm, &keys, kind == "beam", &self.schema, params)?;
            if self.schema.emitters[first..].iter().any(|other| other.name == names.name) {
                let problem = format!("must be unique, but two emitters are called \"{}\"", names.name);
                return Err(keys.error(vm, "name", problem));
            }
            vm.check_time(keys.place)?;
            self.schema.emitters.push(names);
            self.effect.emitters.push(emitter);
        }
        Ok(first..self.schema.emitters.len())
    }
}

fn own_keys(vm: &mut Vm, keys: &KeyTable) -> Read<Definition> {
    let mut definition = Definition {
        start: keys.function(vm, "start")?,
        tick: keys.function(vm, "tick")?,
        duration: keys.number(vm, "duration", Bound::Count)?.unwrap_or(f64::INFINITY),
        fade_out: keys.number(vm, "fade_out", Bound::NotNegative)?,
        prewarm: keys.number(vm, "prewarm", Bound::Count)?.unwrap_or_default(),
        ..Definition::default()
    };
    let limit = vm.state.lock().limits.prewarm;
    if definition.prewarm > limit.as_secs_f64() {
        return Err(keys.error(vm, "prewarm", format!("is longer than the limit of {limit:?} (prewarm)")));
    }
    if let Some(events) = keys.table(vm, "events", "{ name = function(e, args) end }")? {
        for name in events.names_as_written(vm, "event")? {
            definition.events.extend(events.function(vm, &name)?.map(|function| (name, function)));
        }
    }
    definition.tick.into_iter().for_each(|tick| warn_of_shared_writes(vm, tick));
    Ok(definition)
}

fn preview(vm: &mut Vm, keys: &KeyTable, effect: &mut Effect) -> Read<()> {
    let Some(preview) = keys.table(vm, "preview", "{ background =, bloom =, drive = }")? else { return Ok(()) };
    preview.only(vm, keys::OF_PREVIEW)?;
    let bloom = preview.number(vm, "bloom", Bound::NotNegative)?.unwrap_or_default() as f32;
    effect.preview = Preview { background: preview.with(vm, "background", values::color)?, bloom };
    effect.drive = preview.function(vm, "drive")?;
    effect.scenery = scenery::read(vm, &preview)?;
    Ok(())
}

/// Warns where `tick`, or a function of its file that it calls, writes a variable that all instances share.
fn warn_of_shared_writes(vm: &mut Vm, tick: FunctionId) {
    const MOST_FOLLOWED: usize = 256;
    const MOST_WARNINGS: usize = 100;
    let tick = vm.functions[tick.0].slot.get(&vm.lua).ok();
    let Some(Probed { file, number, .. }) = tick.and_then(|tick| vm.probe(&tick)) else { return };
    let (syntax, tick) = {
        let sources = &vm.state.lock().sources;
        (sources.loaded[file].syntax.clone(), sources.function(file, number))
    };
    let (mut open, mut called, mut warned) = (Vec::from_iter(tick), BTreeSet::new(), BTreeSet::new());
    while let Some(function) = open.pop().filter(|_| called.len() < MOST_FOLLOWED && vm.warnings.len() < MOST_WARNINGS)
    {
        for name in function.calls.iter().filter(|&name| called.len() < MOST_FOLLOWED && called.insert(name.clone())) {
            open.extend(syntax.functions.iter().filter(|other| other.name.as_ref() == Some(name)).cloned());
        }
        for (name, line) in
            function.shared_writes.iter().take(MOST_WARNINGS).filter(|write| warned.insert((*write).clone()))
        {
            let message =
                format!("tick writes '{name}', which every instance of the effect shares; keep it in e.state");
            vm.warnings.push(vm.diagnostic(Place { file, line: *line }, message));
        }
    }
}
