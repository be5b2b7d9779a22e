//! The side panel: params, events, emitters, the view, and the list of effects.

use egui::{CollapsingHeader, RichText, Slider, SliderClamping, Ui};
use moonspark::{EmitterStats, Param, ParamKind, Value};

use super::{Camera, Input, Overlay, Stage, WARNING};
use crate::{catalog, check::tier_name};

const HELP: &str = "H hides the controls. Arrows change the effect. Click sends click; drag moves it. Right-drag pans, the wheel zooms.";

fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_unindented(ui, contents);
    ui.add_space(4.0);
}

impl Overlay {
    pub(super) fn panel(&mut self, ui: &mut Ui, stage: &mut Stage) {
        ui.spacing_mut().slider_width = 0.28 * ui.available_width();
        let title =
            RichText::new(if stage.name.is_empty() { "No effects here yet" } else { catalog::stem(&stage.name) })
                .heading();
        if stage.names.iter().any(|name| *name != stage.name) {
            let chooser =
                egui::ComboBox::from_id_salt("effects").width(ui.available_width()).height(stage.size[1]).truncate();
            chooser.selected_text(title).show_ui(ui, |ui| list(ui, stage));
        } else {
            ui.add(egui::Label::new(title).truncate());
        }
        if let Some(effect) = stage.effect.and_then(|id| stage.runtime.effect(id)) {
            let (params, emitters) = (effect.params().to_vec(), effect.emitters());
            let events: Vec<String> = effect.events().map(str::to_owned).collect();
            if !params.is_empty() {
                section(ui, "Params", |ui| {
                    params.iter().for_each(|param| drop(ui.horizontal(|ui| edit(ui, stage, param))))
                });
            }
            if !events.is_empty() {
                section(ui, "Events", |ui| drop(ui.horizontal_wrapped(|ui| buttons(ui, stage, events))));
            }
            section(ui, "Emitters", |ui| emitters.iter().for_each(|emitter| statistics(ui, emitter)));
        }
        section(ui, "View", |ui| self.view(ui, stage));
        ui.label(RichText::new(HELP).weak().small());
    }

    fn view(&mut self, ui: &mut Ui, stage: &Stage) {
        let (mut shot, mut zoom) = (self.shot(stage), self.camera.zoom);
        if ui.add(Slider::new(&mut zoom, Camera::ZOOMS).logarithmic(true).max_decimals(2).text("zoom")).changed() {
            self.camera.zoom_at(egui::Pos2::from(stage.size) / 2.0, zoom);
        }
        if ui.add(Slider::new(&mut shot.bloom, 0.0..=3.0).clamping(SliderClamping::Edits).text("bloom")).changed() {
            self.bloom = Some(shot.bloom);
        }
        ui.horizontal(|ui| {
            self.background = color(ui, shot.background, "background").or(self.background);
            if ui.button("Reset").clicked() {
                (self.camera, self.background, self.bloom) = Default::default();
            }
        });
    }
}

/// A name that is cut short, and shown whole under the pointer, if the panel is too narrow for it.
fn label(ui: &mut Ui, name: &str) {
    ui.add(egui::Label::new(name).truncate());
}

/// A colour picker. Gives the new colour if it was changed.
fn color(ui: &mut Ui, [r, g, b, a]: [f64; 4], name: &str) -> Option<[f64; 4]> {
    let mut bytes = [r, g, b].map(|channel| (channel * 255.0).round() as u8);
    let changed = ui.color_edit_button_srgb(&mut bytes).changed();
    label(ui, name);
    let [r, g, b] = bytes.map(|byte| f64::from(byte) / 255.0);
    changed.then_some([r, g, b, a])
}

fn words(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Bool(holds) => holds.to_string(),
        other => other.as_number().unwrap_or_default().to_string(),
    }
}

fn edit(ui: &mut Ui, stage: &mut Stage, param: &Param) {
    let edited = match (&param.kind, stage.get(&param.name).unwrap_or_else(|| param.default.clone())) {
        (ParamKind::Choice(choices), current) => {
            let mut chosen = current.clone();
            egui::ComboBox::from_id_salt(&param.name)
                .width(ui.spacing().slider_width)
                .selected_text(words(&current))
                .show_ui(ui, |ui| {
                    choices
                        .iter()
                        .for_each(|choice| drop(ui.selectable_value(&mut chosen, choice.clone(), words(choice))));
                });
            label(ui, &param.name);
            (chosen != current).then_some(chosen)
        }
        (&ParamKind::Number { min, max, .. }, Value::Number(mut number)) => {
            // With no ends given, the slider reaches a few times the default.
            let default = param.default.as_number().unwrap_or_default();
            let reach = if default == 0.0 { 100.0 } else { 3.0 * default.abs() };
            let low =
                min.unwrap_or(if default > 0.0 { 0.0 } else { -reach }.min(max.unwrap_or(f64::MAX) - reach.min(1.0)));
            let slider = Slider::new(&mut number, low..=max.unwrap_or(reach.max(low + reach)));
            let changed = ui.add(slider.clamping(SliderClamping::Never).max_decimals(3)).changed();
            label(ui, &param.name);
            changed.then_some(Value::Number(number))
        }
        (_, Value::Bool(mut holds)) => ui.checkbox(&mut holds, &param.name).changed().then_some(Value::Bool(holds)),
        (_, Value::Color(current)) => color(ui, current, &param.name).map(Value::Color),
        _ => None,
    };
    edited.into_iter().for_each(|value| stage.set(&param.name, value));
}

fn buttons(ui: &mut Ui, stage: &mut Stage, events: Vec<String>) {
    for event in events {
        if ui.button(&event).on_hover_text("Sends the event, with the window's centre as x and y").clicked() {
            stage.input(Input::Send(event, Value::map([("x", stage.centre[0]), ("y", stage.centre[1])])));
        }
    }
}

fn statistics(ui: &mut Ui, emitter: &EmitterStats) {
    let limit =
        emitter.limit.filter(|&limit| limit < usize::MAX).map(|limit| format!(" / {limit}")).unwrap_or_default();
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.monospace(format!("{}{limit} {:5.2} ms", emitter.live, emitter.time.as_secs_f64() * 1e3));
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| label(ui, &emitter.name));
        });
    });
    let losses = [(emitter.dropped, "dropped"), (emitter.recycled, "recycled"), (emitter.invalid, "not finite")];
    let losses = losses.iter().filter(|loss| loss.0 > 0).map(|(count, what)| format!("{count} {what}"));
    let tiers = emitter.rules.iter().filter(|rule| rule.reason.is_none()).map(|rule| match rule.fallbacks[..] {
        [] => format!("{}: {}", rule.name, tier_name(rule.tier)),
        _ => format!("{}: {}, but {} calls in the VM", rule.name, tier_name(rule.tier), rule.vm_calls),
    });
    let notes: Vec<String> = tiers.chain(losses).chain([emitter.placement.to_string()]).collect();
    ui.label(RichText::new(format!("   {}", notes.join(", "))).weak().size(11.0));
    for (rule, reason) in emitter.rules.iter().filter_map(|rule| Some((rule, rule.reason.as_ref()?))) {
        let text = format!(
            "   {}: lua, because at line {} {}",
            rule.name,
            reason.line().unwrap_or(rule.line),
            reason.message()
        );
        ui.label(RichText::new(text).color(WARNING).size(11.0));
    }
}

fn list(ui: &mut Ui, stage: &mut Stage) {
    let chosen = stage
        .names
        .iter()
        .filter(|name| ui.selectable_label(**name == stage.name, catalog::stem(name)).clicked())
        .last();
    if let Some(name) = chosen.cloned() {
        stage.open(name);
    }
}
