//! The side panel's body: params, events, locals and emitters.

use egui::{Align, Button, Frame, Label, Layout, RichText, Ui, collapsing_header::CollapsingState};
use moonspark::{
    EmitterStats, Value,
    tools::{EmitterSource, Owner},
};

use super::{
    controls::Hints,
    keys::Keys,
    params,
    rows::{Editing, LiteralRow},
    theme::{self, note},
};
use crate::{
    check::tier_name,
    editor::{Address, Form, Key, Literal, Node, Root},
    player::stage::{Input, Stage},
    unseen::Unseen,
};

/// A local's table is left out if it has more entries than this, being more likely data than settings.
const MOST_ENTRIES: usize = 16;

fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(6.0);
    ui.label(note(title.to_uppercase()).extra_letter_spacing(1.0));
}

/// Says so if the values that follow are written in a file other than the script that is open.
fn name_module(ui: &mut Ui, stage: &Stage, file: &str) {
    if file != stage.file() {
        ui.label(note(format!("Written in {file}, which other effects may share.")));
    }
}

pub fn inspector(ui: &mut Ui, stage: &mut Stage, editing: &Editing, unseen: &[Unseen]) {
    let Some(effect) = stage.current() else { return };
    let params = effect.params().to_vec();
    let events: Vec<String> = effect.events().map(str::to_owned).collect();
    let emitters: Vec<_> = effect.emitters().into_iter().zip(effect.emitter_sources()).collect();
    let effect_file = effect.source().file;
    let mut files = vec![stage.file()];
    emitters
        .iter()
        .for_each(|(_, source)| files.extend(Some(source.location.file.clone()).filter(|it| !files.contains(it))));

    if !params.is_empty() {
        heading(ui, "Params");
        name_module(ui, stage, &effect_file);
        params.iter().for_each(|param| drop(ui.push_id(&param.name, |ui| params::param(ui, stage, editing, param))));
    }
    if !events.is_empty() {
        heading(ui, "Events");
        ui.horizontal_wrapped(|ui| events.into_iter().for_each(|event| event_button(ui, stage, event)));
    }
    files.iter().enumerate().for_each(|(number, file)| locals(ui, editing, file, number == 0));
    heading(ui, "Emitters");
    for (number, (stats, source)) in emitters.iter().enumerate() {
        let why_unseen = unseen.iter().find(|unseen| unseen.emitter == number);
        let id = egui::Id::unique((&stage.name, &stats.name));
        let state = CollapsingState::load_with_default_open(ui.ctx(), id, number == 0);
        ui.push_id(id, |ui| emitter(ui, stage, editing, EmitterCard { stats, source, why_unseen, state }));
    }
}

fn event_button(ui: &mut Ui, stage: &mut Stage, event: String) {
    if ui.button(&event).on_hover_text("Sends the event, with the middle of the bounds as x and y").clicked() {
        stage.input(Input::Send(event, Value::map([("x", stage.centre[0]), ("y", stage.centre[1])])));
    }
}

fn locals(ui: &mut Ui, editing: &Editing, file: &str, is_main: bool) {
    let outline = editing.workspace.outline(file);
    let mut all = Vec::new();
    for rooted in &outline.roots {
        if let Root::Local(name, _) = &rooted.root {
            let key = Key { file: file.into(), address: Address::of(&rooted.root) };
            add_settings(&mut all, Setting { name: name.clone(), key, line: rooted.lines.start, node: &rooted.node });
        }
    }
    if !all.is_empty() {
        heading(ui, &if is_main { "Locals".into() } else { format!("Locals of {file}") });
    }
    for Setting { name, key, line, node } in &all {
        let literal = &node.literal().unwrap_or(Literal::Bool(false));
        editing.literal(ui, LiteralRow { name, key, literal, line: *line, hints: Hints::LOCAL }, None);
    }
}

/// A local, or a field of one, that holds a literal.
struct Setting<'a> {
    name: String,
    key: Key,
    line: u32,
    node: &'a Node,
}

/// A table with names gives one for each.
fn add_settings<'a>(all: &mut Vec<Setting<'a>>, setting: Setting<'a>) {
    match &setting.node.form {
        Form::Table(fields) if fields.is_empty() || fields.len() > MOST_ENTRIES => {}
        Form::Table(fields) if fields.iter().all(|field| field.name.is_some()) => {
            for (name, field) in fields.iter().filter_map(|field| Some((field.name.as_ref()?, field))) {
                let key = setting.key.join(name);
                add_settings(
                    all,
                    Setting { name: format!("{}.{name}", setting.name), key, line: field.line, node: &field.value },
                );
            }
        }
        _ => all.extend(setting.node.literal().map(|_| setting)),
    }
}

struct EmitterCard<'a> {
    stats: &'a EmitterStats,
    source: &'a EmitterSource,
    why_unseen: Option<&'a Unseen>,
    state: CollapsingState,
}

fn emitter(ui: &mut Ui, stage: &mut Stage, editing: &Editing, card: EmitterCard) {
    let EmitterCard { stats, source, why_unseen, mut state } = card;
    let outline = editing.workspace.outline(&source.location.file);
    let rooted = outline.emitter(&source.name, source.location.line);
    let key = rooted.map(|rooted| Key { file: source.location.file.clone(), address: Address::of(&rooted.root) });
    let is_within = |edited: &Key| {
        key.as_ref().is_some_and(|key| key.file == edited.file && key.address.root == edited.address.root)
    };
    let is_edited = editing.unsaved.iter().any(|unsaved| is_within(&unsaved.0));

    Frame::new().fill(theme::RAISED).corner_radius(4).inner_margin(3).show(ui, |ui| {
        ui.horizontal(|ui| {
            state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                solo_and_mute(ui, stage, &stats.name);
                ui.label(note(stats.live.to_string()));
                let color = if is_edited { theme::UNSAVED } else { egui::Color32::WHITE };
                let name =
                    RichText::new(&stats.name).color(if stage.mix.hides(&stats.name) { theme::FAINT } else { color });
                ui.with_layout(
                    Layout::left_to_right(Align::Center).with_main_justify(true).with_main_align(Align::Min),
                    |ui| {
                        if ui.add(Label::new(name).truncate().sense(egui::Sense::click())).clicked() {
                            state.toggle(ui);
                        }
                    },
                );
            });
        });
    });
    if let Some(Unseen { reason, warning, .. }) = why_unseen {
        ui.label(note(format!("Draws nothing: {reason}.")).color(if warning.is_some() {
            theme::WARNING
        } else {
            theme::FAINT
        }));
    }
    state.show_body_unindented(ui, |ui| {
        name_module(ui, stage, &source.location.file);
        let written = key.as_ref().zip(rooted.and_then(|rooted| rooted.node.fields()));
        let table = Some(if source.is_canvas {
            Owner::Canvas
        } else if source.is_beam {
            Owner::Beam
        } else {
            Owner::Emitter
        });
        Keys { editing, source, table, prefix: "", written }.show(ui);
        statistics(ui, stats);
        ui.add_space(4.0);
    });
}

fn solo_and_mute(ui: &mut Ui, stage: &mut Stage, name: &str) {
    let sets = [
        (&mut stage.mix.muted, "M", "Mute: don't draw it"),
        (&mut stage.mix.soloed, "S", "Solo: draw only those that are soloed"),
    ];
    for (set, letter, tooltip) in sets {
        if ui.add(Button::new(letter).selected(set.contains(name))).on_hover_text(tooltip).clicked()
            && !set.remove(name)
        {
            set.insert(name.into());
        }
    }
}

fn statistics(ui: &mut Ui, emitter: &EmitterStats) {
    let limit =
        emitter.limit.filter(|&limit| limit < usize::MAX).map(|limit| format!(" of {limit}")).unwrap_or_default();
    let cost = format!("{}{limit} alive, {:.2} ms a step", emitter.live, emitter.time.as_secs_f64() * 1e3);
    let losses = [(emitter.dropped, "dropped"), (emitter.recycled, "recycled"), (emitter.invalid, "not finite")];
    let losses = losses.iter().filter(|loss| loss.0 > 0).map(|(count, what)| format!("{count} {what}"));
    ui.add(Label::new(note([cost].into_iter().chain(losses).collect::<Vec<_>>().join(", "))).truncate());
    ui.label(note(format!("It is {}.", emitter.placement)));
    for rule in &emitter.rules {
        let tier = format!("{}: {}", rule.name, tier_name(rule.tier));
        ui.label(match (&rule.reason, &rule.fallbacks[..]) {
            (Some(why), _) => {
                note(format!("{tier}, because at line {} {}", why.line().unwrap_or(rule.line), why.message()))
                    .color(theme::WARNING)
            }
            (None, []) => note(tier),
            (None, _) => note(format!("{tier}, but {} calls in the VM", rule.vm_calls)),
        });
    }
}
