//! The behaviors that an emitter lists, each with a control for each of its params.

use std::sync::Arc;

use egui::{Align, Frame, Label, Layout, Popup, RichText, Ui};

use super::{
    cache,
    controls::{Hints, Kind},
    editing::{Editing, Emitter},
    emitters::reorder_items,
    rows::{ValueRow, computed, heading, menu_item},
    theme::{self, Icon, note},
};
use crate::{
    catalog,
    editor::{
        document::{Address, Field, Invocation, Key, Literal, Slot, Step},
        reference::behaviors::{Behavior, BehaviorParam, Finder, Offer},
    },
    tools::Owner,
};

/// One item of an emitter's list that calls a function.
pub struct Listed<'a> {
    /// The address of its table of values.
    pub key: Key,
    slot: Slot,
    field: &'a Field,
    pub call: &'a Invocation,
    /// `None` if its definition can't be found.
    pub behavior: Option<Behavior>,
}

impl Listed<'_> {
    pub fn name(&self) -> &str {
        self.call.callee.trim_start_matches("fx.")
    }

    pub fn is_on(&self) -> bool {
        self.call.condition.as_deref() != Some("false")
    }
}

pub fn listed<'a>(editing: &Editing, emitter: &'a Emitter) -> Vec<Listed<'a>> {
    let Some(table) = &emitter.key else { return Vec::new() };
    let finder = Finder { workspace: &editing.workspace, file: &table.file };
    let mut all: Vec<Listed> = Vec::new();
    for (index, field) in emitter.script.outline.fields(&table.address).iter().enumerate() {
        let Some(call) = field.value.invocation().filter(|call| field.name.is_none() && !call.is_emitter()) else {
            continue;
        };
        let earlier = all.iter().filter(|other| other.call.callee == call.callee).count();
        let (key, slot) =
            (table.join(Step::Call(call.callee.clone(), earlier)), Slot { table: table.address.clone(), index });
        all.push(Listed { key, slot, field, call, behavior: finder.called(&call.callee) });
    }
    all
}

pub fn section(ui: &mut Ui, editing: &Editing, emitter: &Emitter) {
    let Some(table) = &emitter.key else { return };
    heading(ui, "Behaviors", Some("Add a behavior"), |ui| offers(ui, editing, emitter, table));
    for listed in listed(editing, emitter) {
        ui.push_id(&listed.key, |ui| {
            header(ui, editing, emitter, &listed);
            if listed.is_on() {
                ui.indent("params", |ui| params(ui, editing, emitter, &listed));
            }
        });
    }
}

fn offers(ui: &mut Ui, editing: &Editing, emitter: &Emitter, table: &Key) {
    let find =
        || Finder { workspace: &editing.workspace, file: &table.file }.offers(&catalog::paths(&*editing.workspace));
    let offers: Arc<Vec<Offer>> = cache::while_shown(ui, "offers", find);
    let suits = |offer: &&Offer| match emitter.owner() {
        Owner::Canvas => offer.behavior.is_look(),
        Owner::Beam => offer.behavior.suits_beam(),
        _ => true,
    };
    let group_of = |offer: &Offer| match (offer.callee.starts_with("fx."), offer.behavior.is_look()) {
        (false, _) => "YOUR OWN",
        (true, false) => "MOTION",
        (true, true) => "LOOK",
    };
    let mut group = "";
    for offer in offers.iter().filter(suits) {
        if std::mem::replace(&mut group, group_of(offer)) != group {
            ui.label(note(group).extra_letter_spacing(1.0));
        }
        if menu_item(ui, &offer.name(), &offer.behavior.help) {
            // A canvas has no particle for a default that is a range or a curve, so it is given a number.
            let varying = offer.behavior.params.iter().filter(|_| emitter.source.is_canvas).filter_map(|param| {
                let numbers = param.default.as_ref().filter(|it| it.function().is_some())?.numbers()?;
                Some((&*param.name, Literal::Number(numbers.iter().sum::<f64>() / numbers.len() as f64)))
            });
            let values = Literal::table(varying);
            let is_behavior = editing.behavior_test(&table.file);
            editing.edit("add a behavior", &table.file, |document| {
                let local = offer.module.as_ref().map(|module| document.require(module, &table.address)).transpose()?;
                let lua = format!("{}{} {values}", local.unwrap_or_default(), offer.callee);
                document.add_item(&table.address, lua, &offer.name(), &is_behavior)
            });
        }
    }
}

fn header(ui: &mut Ui, editing: &Editing, emitter: &Emitter, listed: &Listed) {
    let (name, file, slot) = (listed.name(), &listed.key.file, &listed.slot);
    Frame::new().fill(theme::RAISED.gamma_multiply(0.7)).corner_radius(3).inner_margin([3, 1]).show(ui, |ui| {
        ui.horizontal(|ui| {
            let mut is_on = listed.is_on();
            match listed.call.condition.as_deref().filter(|&condition| condition != "false") {
                Some(condition) => _ = ui.label(note(format!("if {condition}"))),
                None if ui.checkbox(&mut is_on, "").accessible_name(format!("Switch {name}")).changed() => {
                    editing.edit("switch it", file, |document| document.switch(slot, is_on, name));
                }
                None => {}
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add_space(theme::ICON - 3.0);
                Popup::menu(&theme::icon_button(ui, Icon::More, &format!("Options of {name}"))).show(|ui| {
                    reorder_items(ui, editing, (file, &emitter.script.outline), slot, name);
                    if ui.button("Remove").clicked() {
                        editing.edit("remove it", file, |document| document.delete(slot, name));
                    }
                });
                let text = RichText::new(name).color(if is_on { egui::Color32::WHITE } else { theme::FAINT });
                let help = listed.behavior.as_ref().map_or("", |behavior| &behavior.help);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(text).truncate())
                        .on_hover_text(format!("{help}\nLine {}.", listed.field.line).trim());
                });
            });
        });
    });
}

fn hints<'a>(param: &'a BehaviorParam, emitter: &'a Emitter) -> Hints<'a> {
    let kind = match (&*param.kind, &*param.name) {
        _ if !param.choices.is_empty() => Kind::Choice(&param.choices),
        ("image", _) => Kind::Image,
        ("colors", _) => Kind::Colors,
        (_, "emit") => Kind::EmitterName(emitter.prefix()),
        _ => Kind::Plain,
    };
    let varies = |it: &Literal| it.as_number().is_some() || it.as_color().is_some() || it.function().is_some();
    let is_varying = kind == Kind::Plain && param.default.as_ref().is_some_and(varies);
    let has_particles = is_varying && !emitter.source.is_canvas;
    Hints {
        kind,
        is_angle: param.is_angle,
        takes_range: has_particles,
        takes_curve: has_particles,
        takes_param: is_varying || param.kind == "pair" || matches!(param.default, Some(Literal::Bool(_))),
        ..Hints::NONE
    }
}

fn params(ui: &mut Ui, editing: &Editing, emitter: &Emitter, listed: &Listed) {
    let outline = &emitter.script.outline;
    let Some(fields) = listed.field.value.fields() else {
        ui.label(note(format!("It is given no table of values, at line {}.", listed.field.line)));
        return;
    };
    let declared = listed.behavior.as_ref().map_or(&[][..], |behavior| &behavior.params);
    let others = fields.iter().filter_map(|field| field.name.as_deref());
    let others = others.filter(|&name| !name.is_empty() && declared.iter().all(|param| param.name != name));
    for (name, param) in declared.iter().map(|param| (&*param.name, Some(param))).chain(others.map(|name| (name, None)))
    {
        let (key, field) = (listed.key.join(name), listed.field.value.field(name));
        let is_text = param.is_some_and(|param| ["string", "image"].contains(&&*param.kind));
        let default = || param?.default.clone().or(is_text.then(|| Literal::text("")));
        let Some(literal) = &field.map_or_else(default, |field| outline.resolve(&field.value).literal()) else {
            let place = field.map_or("its definition".into(), |field| format!("line {}", field.line));
            computed(ui, name, "computed", &place);
            continue;
        };
        let local = field.and_then(|field| outline.local_named_by(&field.value));
        let local = local.map(|local| Key { file: key.file.clone(), address: Address::of(&local.root) });
        ValueRow {
            help: listed.behavior.as_ref().map_or("", |behavior| &behavior.help),
            line: field.map(|field| field.line),
            local: local.as_ref(),
            removal: field.map(|_| "Use the default"),
            ..ValueRow::new(name, &key, literal, param.map_or(Hints::NONE, |param| hints(param, emitter)))
        }
        .show(ui, editing);
    }
}
