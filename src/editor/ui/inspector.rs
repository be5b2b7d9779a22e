//! The side panel's body: params, events, the values that a preset is passed, locals, emitters and the effect's own keys.

use egui::Ui;

use super::{
    controls::Hints,
    editing::Editing,
    emitters::{self, Selection},
    params,
    rows::{ValueRow, computed, heading, menu_item, plain_heading},
    theme::note,
};
use crate::{
    Value,
    editor::{
        document::{Address, Form, Held, Key, Literal, Node, Root, Step},
        reference::manual,
        stage::{Input, Stage},
    },
    tools::{Owner, Unseen, guides},
};

/// A local's table is left out if it has more entries than this, being more likely data than settings.
const MOST_ENTRIES: usize = 16;
/// The effect's keys that hold a literal: the names that lead to each, and Lua for the value that it is added with.
const EFFECT_KEYS: [(&[&str], &str); 6] = [
    (&["duration"], "2"),
    (&["fade_out"], "0.3"),
    (&["prewarm"], "2"),
    (&["frame_rate"], "12"),
    (&["preview", "background"], "'#101018'"),
    (&["preview", "bloom"], "0.5"),
];

/// Says so if the values that follow are written in a file other than the script that is open.
pub fn name_module(ui: &mut Ui, editing: &Editing, file: &str) {
    if file != editing.file {
        ui.label(note(format!("Written in {file}, which other effects may share.")));
    }
}

pub fn inspector(ui: &mut Ui, stage: &mut Stage, editing: &Editing, selection: &mut Selection, unseen: &[Unseen]) {
    let Some(effect) = stage.current() else { return };
    let events: Vec<String> = effect.events().map(str::to_owned).collect();
    let effect_file = effect.source().file;
    let mut files = vec![&editing.file];
    for file in editing.emitters.iter().map(|emitter| &emitter.source.location.file) {
        files.extend((!files.contains(&file)).then_some(file));
    }

    presets(ui, editing);
    if !editing.params.is_empty() {
        plain_heading(ui, "Params");
        name_module(ui, editing, &effect_file);
        editing
            .params
            .iter()
            .for_each(|param| drop(ui.push_id(&param.name, |ui| params::param(ui, stage, editing, param))));
    }
    if !events.is_empty() {
        plain_heading(ui, "Events");
        ui.horizontal_wrapped(|ui| events.into_iter().for_each(|event| event_button(ui, stage, event)));
    }
    files.into_iter().for_each(|file| locals(ui, editing, file));
    emitters::section(ui, stage, editing, selection, unseen);
    if effect_file == editing.file {
        effect_keys(ui, stage, editing);
    }
}

fn event_button(ui: &mut Ui, stage: &mut Stage, event: String) {
    if ui.button(&event).on_hover_text("Sends the event, with the middle of the bounds as x and y").clicked() {
        let [x, y] = egui::Rect::from_points(&stage.bounds().map(Into::into)).center().into();
        stage.input(Input::Send(event, Value::map([("x", x), ("y", y)])));
    }
}

fn effect_keys(ui: &mut Ui, stage: &Stage, editing: &Editing) {
    let (effect, script) = (stage.effect_key(), editing.workspace.script(&editing.file));
    let within =
        |table: &Address, names: &[&str]| names.iter().fold(table.clone(), |address, &name| address.join(name));
    let help = |names: &[&str]| {
        manual::help(if names.len() == 1 { "EffectKeys" } else { "PreviewKeys" }, names[names.len() - 1])
    };
    let written = |names| {
        let address = within(&effect.as_ref()?.address, names);
        Some((script.outline.node(&address)?, Key { file: editing.file.clone(), address }))
    };
    heading(ui, "Effect", Some("Add a key"), |ui| {
        for (names, lua) in EFFECT_KEYS.into_iter().filter(|key| written(key.0).is_none()) {
            if menu_item(ui, names[names.len() - 1], help(names)) {
                editing.edit("add a key", &editing.file, |document| {
                    let address = within(&document.effect()?, names);
                    Literal::parse(lua).into_iter().for_each(|value| document.set(&address, Held::Literal(value)));
                    Ok(())
                });
            }
        }
    });
    for (names, (node, key)) in EFFECT_KEYS.iter().filter_map(|key| Some((key.0, written(key.0)?))) {
        let (name, line) = (names[names.len() - 1], script.line_of(node.span.start));
        match &node.literal() {
            Some(literal) => {
                let row = ValueRow::new(name, &key, literal, Hints { least: 0.0, ..Hints::NONE });
                ValueRow { help: help(names), line: Some(line), removal: Some("Remove this key"), ..row }
                    .show(ui, editing)
            }
            None => computed(ui, name, "computed", &format!("line {line}")),
        }
    }
}

/// The values that the script passes to each function which makes its effect, or some of its emitters.
fn presets(ui: &mut Ui, editing: &Editing) {
    let script = editing.workspace.script(&editing.file);
    let guides = guides(Owner::Emitter);
    for rooted in &script.outline.roots {
        let (Root::Preset(callee, _), Some(call)) = (&rooted.root, rooted.node.invocation()) else { continue };
        let key = Key { file: editing.file.clone(), address: Address::of(&rooted.root) };
        let mut all = Vec::new();
        for (number, node) in call.args.iter().enumerate() {
            let name = if has_only_names(node) { String::new() } else { format!("argument {}", number + 1) };
            add_values(&mut all, NamedValue { name, key: key.join(Step::Item(number)), node }, usize::MAX);
        }
        if !all.is_empty() {
            plain_heading(ui, "Variant");
            ui.label(note(format!("What line {} passes to {callee}.", rooted.lines.start)));
        }
        for NamedValue { name, key, node } in &all {
            // A preset is likely to hand a value on to the emitter's key of the same name.
            let guide = guides.iter().find(|guide| guide.name == name);
            let hints = Hints { takes_param: false, ..guide.map_or(Hints::LOCAL, Hints::of) };
            let help = guide.map_or("", |_| manual::help(manual::class_of(Owner::Emitter), name));
            let literal = &node.literal().unwrap_or(Literal::Bool(false));
            let row = ValueRow::new(name, key, literal, hints);
            ValueRow { help, line: Some(script.line_of(node.span.start)), ..row }.show(ui, editing);
        }
    }
}

fn locals(ui: &mut Ui, editing: &Editing, file: &str) {
    let script = editing.workspace.script(file);
    let mut all = Vec::new();
    for rooted in &script.outline.roots {
        if let Root::Local(name, _) = &rooted.root
            && !name.contains(['.', '['])
        {
            let key = Key { file: file.into(), address: Address::of(&rooted.root) };
            add_values(&mut all, NamedValue { name: name.clone(), key, node: &rooted.node }, MOST_ENTRIES);
        }
    }
    if !all.is_empty() {
        plain_heading(ui, &if file == editing.file { "Locals".into() } else { format!("Locals of {file}") });
    }
    for NamedValue { name, key, node } in &all {
        let literal = &node.literal().unwrap_or(Literal::Bool(false));
        let row = ValueRow::new(name, key, literal, Hints::LOCAL);
        ValueRow { line: Some(script.line_of(node.span.start)), ..row }.show(ui, editing);
    }
}

/// A local or an argument, or a field of either, that holds a literal.
struct NamedValue<'a> {
    name: String,
    key: Key,
    node: &'a Node,
}

fn has_only_names(node: &Node) -> bool {
    matches!(&node.form, Form::Table(fields) if fields.iter().all(|field| field.name.is_some()))
}

/// A table with names gives a value for each name. A table with more than `most` entries gives none.
fn add_values<'a>(all: &mut Vec<NamedValue<'a>>, value: NamedValue<'a>, most: usize) {
    match &value.node.form {
        Form::Table(fields) if fields.is_empty() || fields.len() > most => {}
        Form::Table(fields)
            if fields.iter().any(|field| field.name.is_some()) && value.node.literal().is_none()
                || has_only_names(value.node) =>
        {
            for (name, field) in fields.iter().filter_map(|field| Some((field.name.as_deref()?, field))) {
                let path = format!("{}.{name}", value.name).trim_start_matches('.').into();
                add_values(all, NamedValue { name: path, key: value.key.join(name), node: &field.value }, most);
            }
        }
        _ => all.extend(value.node.literal().map(|_| value)),
    }
}
