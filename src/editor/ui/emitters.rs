//! The list of emitters: a card for each, and the menus that add, copy, move and delete them.

use anyhow::bail;
use egui::{Align, Button, Frame, Label, Layout, Popup, RichText, Sense, Ui};

use super::{
    behaviors,
    controls::TextField,
    editing::{Editing, Emitter},
    keys::Keys,
    rows::{Row, heading, menu_item},
    theme::{self, Icon, note},
};
use crate::{
    EmitterStats,
    editor::{
        document::{Address, Outline, Root, Slot},
        reference::TEMPLATES,
        stage::Stage,
    },
    tools::{Unseen, tier_name},
};

/// How many of the templates are blank.
const BLANKS: usize = 3;
const MEMBER_INDENT: f32 = 12.0;

/// Which emitter's card is open. Its handles are on the stage too.
#[derive(Default)]
pub struct Selection {
    /// As the statistics name it.
    pub name: Option<String>,
    /// Whether the panel has yet to scroll to the card.
    pub is_new: bool,
}

pub fn section(ui: &mut Ui, stage: &mut Stage, editing: &Editing, selection: &mut Selection, unseen: &[Unseen]) {
    heading(ui, "Emitters", Some("Add an emitter"), |ui| templates(ui, editing, None));
    if editing.emitters.is_empty() {
        ui.label(note("This effect is empty. Add an emitter, blank or from a template."));
    }
    for (number, emitter) in editing.emitters.iter().enumerate() {
        let is_open = selection.name.as_ref() == Some(&emitter.stats.name);
        ui.push_id((&stage.name.clone(), &emitter.stats.name), |ui| {
            let header = header(ui, stage, editing, emitter, is_open);
            let upper_part = ui.clip_rect().split_top_bottom_at_fraction(0.6).0;
            if is_open && std::mem::take(&mut selection.is_new) && !upper_part.y_range().contains(header.top()) {
                ui.scroll_to_rect(header, Some(Align::Min));
            }
            if let Some(Unseen { reason, warning, .. }) = unseen.iter().find(|unseen| unseen.emitter == number) {
                let color = if warning.is_some() { theme::WARNING } else { theme::FAINT };
                ui.label(note(format!("Draws nothing: {reason}.")).color(color));
            }
            if is_open {
                body(ui, stage, editing, emitter);
            }
        });
    }
}

/// The menu of what can be added to the effect, or to a canvas.
fn templates(ui: &mut Ui, editing: &Editing, canvas: Option<&Emitter>) {
    let prefix = canvas.map_or("", Emitter::prefix);
    let holder = canvas.and_then(|canvas| canvas.key.as_ref());
    for (number, template) in TEMPLATES.iter().enumerate() {
        if number == BLANKS {
            ui.label(note("TEMPLATES").extra_letter_spacing(1.0));
        }
        if (canvas.is_none() || template.name != "canvas") && menu_item(ui, &template.name, &template.help) {
            let name = editing.edit("add an emitter", holder.map_or(&editing.file, |key| &key.file), |document| {
                let holder = holder.map_or_else(|| document.effect(), |key| Ok(key.address.clone()))?;
                document.add_emitter(&holder, &template.lua, &editing.names_in(prefix))
            });
            name.into_iter().for_each(|name| editing.select(Some(format!("{prefix}{name}"))));
        }
    }
}

fn slot_of(emitter: &Emitter) -> Option<Slot> {
    emitter.script.outline.slot_of(emitter.root()?)
}

/// Gives its rectangle.
fn header(ui: &mut Ui, stage: &mut Stage, editing: &Editing, emitter: &Emitter, is_open: bool) -> egui::Rect {
    let name = &emitter.stats.name;
    let is_in_canvas = slot_of(emitter).is_some_and(|slot| matches!(slot.table.root, Root::Emitter(..)));
    let is_within = |(address, _): &(Address, _)| Some(&address.root) == emitter.root();
    let is_edited = editing
        .unsaved
        .iter()
        .any(|edit| edit.file == emitter.source.location.file && edit.value.as_ref().is_some_and(is_within));
    let fill = if is_open { theme::SELECTED } else { theme::RAISED };
    let indent = egui::Margin { left: if is_in_canvas { MEMBER_INDENT as i8 } else { 0 }, ..egui::Margin::ZERO };
    let card = Frame::new().fill(fill).corner_radius(4).inner_margin(3).outer_margin(indent).show(ui, |ui| {
        ui.horizontal(|ui| {
            let toggle =
                theme::icon_button(ui, if is_open { Icon::Open } else { Icon::Closed }, &format!("Open {name}"));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let more = theme::icon_button(ui, Icon::More, &format!("Options of {name}"));
                Popup::menu(&more).show(|ui| menu(ui, editing, emitter));
                solo_and_mute(ui, stage, name);
                ui.label(note(if emitter.source.is_canvas { "canvas".into() } else { emitter.stats.live.to_string() }));
                let color = if is_edited { theme::UNSAVED } else { egui::Color32::WHITE };
                let text = RichText::new(name).color(if stage.mix.hides(name) { theme::FAINT } else { color });
                let filling = Layout::left_to_right(Align::Center).with_main_justify(true).with_main_align(Align::Min);
                let label = ui.with_layout(filling, |ui| ui.add(Label::new(text).truncate().sense(Sense::click())));
                if label.inner.clicked() || toggle.clicked() {
                    editing.select((!is_open).then(|| name.clone()));
                }
            });
        });
    });
    card.response.rect
}

/// The items of a menu that move an item of a list. `file` has the list.
pub fn reorder_items(ui: &mut Ui, editing: &Editing, (file, outline): (&str, &Outline), slot: &Slot, name: &str) {
    let is_behavior = editing.behavior_test(file);
    for (label, is_later) in [("Move up", false), ("Move down", true)] {
        if ui.add_enabled(outline.neighbour(slot, is_later, &is_behavior).is_some(), Button::new(label)).clicked() {
            editing.edit("move it", file, |document| document.reorder(slot, is_later, name, &is_behavior));
        }
    }
}

fn menu(ui: &mut Ui, editing: &Editing, emitter: &Emitter) {
    let (name, file, outline) = (&emitter.source.name, &emitter.source.location.file, &emitter.script.outline);
    let slot = slot_of(emitter);
    let is_lone =
        *file == editing.file && outline.returned.as_ref().and_then(|it| outline.root_of(it)) == emitter.root();
    let Some(root) = emitter.root().filter(|_| slot.is_some() || is_lone) else {
        ui.label(note(format!("A function makes it, at {file}:{}.", emitter.source.location.line)));
        return;
    };
    if ui.button("Duplicate").clicked() {
        let taken = editing.names_in(emitter.prefix());
        let copy = editing.edit("duplicate it", file, |document| document.duplicate(root, name, &taken));
        copy.into_iter().for_each(|copy| editing.select(Some(format!("{}{copy}", emitter.prefix()))));
    }
    if let Some(slot) = &slot {
        reorder_items(ui, editing, (file, outline), slot, name);
        let canvases =
            editing.emitters_of(emitter.prefix()).filter(|it| it.source.is_canvas && it.source.location.file == *file);
        let canvases = canvases.filter_map(|it| Some((format!("Move into {}", it.source.name), it.root()?.clone())));
        let effect = outline.effect_of(root).map(|effect| ("Move out of the canvas".to_owned(), effect));
        for (label, holder) in canvases.chain(effect).filter(|it| !emitter.source.is_canvas && it.1 != slot.table.root)
        {
            if ui.button(label).clicked() {
                editing.edit("move it", file, |document| document.move_into(root, &Address::of(&holder)));
            }
        }
    }
    ui.separator();
    if ui.button("Delete").clicked() {
        editing.edit("delete it", file, |document| document.delete_emitter(root));
    }
    if let Some((_, line)) = outline.mentions_of(name).next() {
        ui.label(note(format!("Line {line} emits into it.")).color(theme::WARNING));
    }
}

fn body(ui: &mut Ui, stage: &Stage, editing: &Editing, emitter: &Emitter) {
    super::inspector::name_module(ui, editing, &emitter.source.location.file);
    let keys = Keys { editing, emitter, owner: Some(emitter.owner()), prefix: "", table: emitter.key.as_ref() };
    keys.show_groups(ui, |ui| name_row(ui, stage, editing, emitter));
    behaviors::section(ui, editing, emitter);
    if !emitter.source.is_canvas {
        statistics(ui, &emitter.stats);
    } else if emitter.key.is_some() {
        heading(ui, "Drawn into it", Some("Add a member"), |ui| templates(ui, editing, Some(emitter)));
    }
    ui.add_space(4.0);
}

fn name_row(ui: &mut Ui, stage: &Stage, editing: &Editing, emitter: &Emitter) {
    let Some(key) = &emitter.key else { return };
    let old = &emitter.source.name;
    let tooltip = "Renaming it also changes the calls of emit that name it.".into();
    let field = TextField { id: ui.scope_id().with("name"), width: 150.0, is_live: false };
    let shown = Row { name: "name", is_marked: false, tooltip, menu: None }.show(ui, |ui| field.show(ui, old));
    let Some(new) = shown.inner.as_deref().map(str::trim).filter(|new| new != old) else { return };
    let elsewhere = stage.other_file_naming(old, &key.file);
    let renamed = editing.edit(&format!("rename {old}"), &key.file, |document| {
        if let Some((file, line)) = elsewhere {
            bail!("{file}:{line} emits into it, and other effects may share that file");
        }
        document.rename(&key.address.root, [old, new], &editing.names_in(emitter.prefix()))
    });
    renamed.into_iter().for_each(|()| editing.select(Some(format!("{}{new}", emitter.prefix()))));
}

fn solo_and_mute(ui: &mut Ui, stage: &mut Stage, name: &str) {
    let sets = [
        (&mut stage.mix.muted, "M", "Mute: don't draw it"),
        (&mut stage.mix.soloed, "S", "Solo: draw only the emitters that are soloed"),
    ];
    for (set, letter, tooltip) in sets {
        let button = ui.add(Button::new(letter).selected(set.contains(name)));
        if button.on_hover_text(tooltip).clicked() && !set.remove(name) {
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
