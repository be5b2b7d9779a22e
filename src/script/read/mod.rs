//! Reads what a script returned into an [`Effect`], and checks each key against [the table of keys](keys).
//!
//! Each error names the line where the key was written, which [`KeyTable`] finds in the script's syntax.

mod behavior_params;
mod behaviors;
mod canvas;
mod children;
mod emitter;
mod look;
mod param_keys;
mod params;
mod scenery;
mod schedule;
mod table;
mod written;

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use mlua::Value;

#[cfg(feature = "editor")]
pub use self::children::is_module;
use self::{children::Member, table::KeyTable};
use super::{
    callbacks::declaration,
    data::{describe, values},
    vm::{Probed, Vm},
};
use crate::{
    Diagnostic, Param, ParamKind,
    compile::{Names, Place, Schema, Scope},
    diagnostic,
    effect::{
        Definition, Effect, Emitter, FunctionId, Preview,
        keys::{self, Bound, Owner},
    },
};

type Read<T> = Result<T, Diagnostic>;

/// The kind and the keys of what `fx.effect`, `fx.emitter`, `fx.beam` or `fx.canvas` made.
fn declared(value: &Value) -> Option<(&'static str, KeyTable)> {
    declared_as(value, &["effect", "emitter", "beam", "canvas"])
}

/// The same, if the value was made by one of some functions of `fx`.
fn declared_as(value: &Value, kinds: &[&str]) -> Option<(&'static str, KeyTable)> {
    let table = value.as_table()?;
    let (kind, place) = declaration(table).filter(|declared| kinds.contains(&declared.0))?;
    Some((kind, KeyTable::new(table.clone(), place)))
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
            parts = keys.flattened_items(vm, keys::OF_EFFECT)?;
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
        let own = &reading.effect.emitters[scope.emitters.clone()];
        definition.has_varying_delays = own.iter().any(|emitter| !emitter.schedule.delay.is_fixed());
        reading.effect.has_frame_rate |= definition.frame_rate.is_some();
        reading.schema.scopes.push(scope);
        reading.effect.definitions.push(definition);
    }
    vm.state.lock().images.folder.clone_from(&family[0].folder);
    Ok(Effect { schema: Arc::new(reading.schema), ..reading.effect })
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

    /// Reads the emitters, beams and canvases of the `fx.effect` at `place`, and returns their numbers.
    fn emitters(&mut self, vm: &mut Vm, parts: &[Value], place: Place, params: &[Param]) -> Read<Range<usize>> {
        let first = self.schema.emitters.len();
        for part in parts {
            match declared_as(part, &["canvas"]) {
                Some((_, keys)) => canvas::read(vm, self, &keys, first, params)?,
                None => self.add_emitter(vm, part, place, first, params)?,
            }
        }
        Ok(first..self.schema.emitters.len())
    }

    /// Reads an item of the list at `place`, which must be an emitter or a beam. `first` is the effect's first emitter.
    fn add_emitter(&mut self, vm: &mut Vm, item: &Value, place: Place, first: usize, params: &[Param]) -> Read<()> {
        let Some((kind, keys)) = declared_as(item, &["emitter", "beam"]) else {
            let message = match declared_as(item, &["canvas"]) {
                Some(_) => "a canvas can't hold another canvas".into(),
                None if behaviors::is_behavior(item) => "a behavior goes in an emitter, a beam or a canvas".into(),
                None => {
                    format!("the list here holds fx.emitter {{ ... }} and fx.beam {{ ... }}, not {}", describe(item))
                }
            };
            return Err(vm.diagnostic(place, message));
        };
        self.check_room(vm, place)?;
        let owner = if kind == "beam" { Owner::Beam } else { Owner::Emitter };
        let listed = keys.flattened_items(vm, &owner.names())?;
        let read = emitter::read(vm, &keys, (owner, &listed), &self.schema, params)?;
        self.add(vm, &keys, read, first)
    }

    /// Fails unless there is room for one more emitter.
    fn check_room(&self, vm: &Vm, place: Place) -> Read<()> {
        let limit = vm.state.lock().limits.emitters;
        if self.schema.emitters.len() >= limit {
            let whole =
                if self.schema.scopes.is_empty() { "the effect has" } else { "the effect and its children have" };
            return Err(vm.diagnostic(place, format!("{whole} more than the limit of {limit} emitters (emitters)")));
        }
        Ok(())
    }

    fn add(&mut self, vm: &Vm, keys: &KeyTable, (names, emitter): (Names, Emitter), first: usize) -> Read<()> {
        if self.schema.emitters[first..].iter().any(|other| other.name == names.name) {
            let problem = format!("must be unique, but two emitters are called \"{}\"", names.name);
            return Err(keys.error(vm, "name", problem));
        }
        vm.check_time(keys.place)?;
        self.schema.emitters.push(names);
        self.effect.emitters.push(emitter);
        Ok(())
    }
}

fn own_keys(vm: &mut Vm, keys: &KeyTable) -> Read<Definition> {
    let mut definition = Definition {
        start: keys.function(vm, "start")?,
        tick: keys.function(vm, "tick")?,
        duration: keys.number(vm, "duration", Bound::Count)?.unwrap_or(f64::INFINITY),
        fade_out: keys.number(vm, "fade_out", Bound::NotNegative)?,
        prewarm: keys.number(vm, "prewarm", Bound::Count)?.unwrap_or_default(),
        frame_rate: keys.number(vm, "frame_rate", Bound::Span)?.filter(|rate| rate.is_finite()),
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
