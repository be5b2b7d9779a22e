//! What the controls for curves and gradients share.

use egui::{Button, ComboBox, Id, Pos2, Rect, Response, Sense, Ui, Vec2};

use super::{Hints, choice, note, number, rounded};
use crate::{
    editor::document::{Keyframe, Keyframes, Literal},
    tools::Ease,
};

const HANDLE: f32 = 16.0;
/// A key keeps its time until it has been dragged this far across, so that evenly spaced keys stay so.
const STICKINESS: f32 = 6.0;
pub const HELP: &str = "Drag a key to move it. Double-click to add one, and right-click one to remove it.";

/// The ease of the whole curve, and a button that spaces its keys evenly.
pub fn ease(ui: &mut Ui, mut keys: Keyframes) -> Option<Literal> {
    ui.label(note("ease"));
    let names = Ease::CHOICES.map(|choice| choice.0);
    let chosen = choice(ui, keys.ease.as_deref().unwrap_or(names[0]), &names);
    let mut even = keys.clone();
    even.space_evenly();
    if even.to_literal() != keys.to_literal() && ui.button("Even").on_hover_text("Spaces the keys evenly").clicked() {
        return Some(even.to_literal());
    }
    keys.ease = Some(chosen?).filter(|name| name != names[0]);
    Some(keys.to_literal())
}

/// One control's keys, laid out across `rect` by their times.
pub struct Track<'a> {
    pub keys: &'a mut Keyframes,
    pub rect: Rect,
    id: Id,
    pub selected: usize,
}

impl<'a> Track<'a> {
    pub fn new(ui: &Ui, keys: &'a mut Keyframes, rect: Rect) -> Self {
        let id = ui.scope_id().with("keys");
        let selected = ui.data(|data| data.get_temp(id)).unwrap_or(0).min(keys.keys.len() - 1);
        Self { keys, rect, id, selected }
    }

    pub fn x_of(&self, number: usize) -> f32 {
        self.rect.left() + self.keys.keys[number].time.clamp(0.0, 1.0) as f32 * self.rect.width()
    }

    pub fn time_at(&self, x: f32) -> f64 {
        rounded(((x - self.rect.left()) / self.rect.width()).clamp(0.0, 1.0).into(), 1.0)
    }

    /// Lets a key be selected, and dragged in time.
    pub fn handle(&mut self, ui: &Ui, number: usize, centre: Pos2) -> Response {
        let id = self.id.with(number);
        let response = ui.interact(Rect::from_center_size(centre, Vec2::splat(HANDLE)), id, Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Key {}", number + 1)));
        if response.is_pointer_button_down_on() || response.clicked() {
            self.selected = number;
        }
        if response.drag_started() {
            ui.data_mut(|data| data.insert_temp(id, self.keys.keys[number].time));
        }
        if let Some((pointer, moved)) = response.interact_pointer_pos().zip(response.total_drag_delta()) {
            let first_time = ui.data(|data| data.get_temp(id)).filter(|_| moved.x.abs() < STICKINESS);
            self.keys.move_key(number, first_time.unwrap_or(self.time_at(pointer.x)));
        }
        response.on_hover_cursor(egui::CursorIcon::Grab)
    }

    pub fn remove(&mut self, number: usize) {
        if self.keys.keys.len() > 1 {
            self.keys.keys.remove(number);
            self.selected = self.selected.min(self.keys.keys.len() - 1);
        }
    }

    /// The new key is halfway to the next key, or to the end. For the last key at the end, it is halfway back.
    fn add_after_selected(&mut self) {
        let (keys, own) = (&self.keys.keys, &self.keys.keys[self.selected]);
        let before = self.selected.checked_sub(1).map_or(0.0, |before| keys[before].time);
        let other = keys.get(self.selected + 1).map_or(if own.time < 1.0 { 1.0 } else { before }, |next| next.time);
        let key = Keyframe { time: rounded((own.time + other) / 2.0, 0.1), value: own.value.clone(), ease: None };
        self.selected = self.keys.insert(key);
    }

    /// The ease from the selected key to the next.
    fn own_ease(&mut self, ui: &mut Ui) {
        let has_next = self.selected + 1 < self.keys.keys.len();
        let ease = &mut self.keys.keys[self.selected].ease;
        let shown = ease.clone().map_or(note("ease"), Into::into);
        ui.add_enabled_ui(has_next, |ui| {
            let menu = ComboBox::from_id_salt("own ease").width(64.0).selected_text(shown).show_ui(ui, |ui| {
                ui.selectable_value(ease, None, "as the curve");
                Ease::CHOICES.iter().for_each(|(name, _)| _ = ui.selectable_value(ease, Some((*name).into()), *name));
            });
            menu.response.accessible_name("Ease of the key").on_hover_text("The ease from this key to the next");
        });
    }

    /// The row for the selected key. `value` is the control for the key's value.
    pub fn finish(mut self, ui: &mut Ui, value: impl FnOnce(&mut Ui, &Literal) -> Option<Literal>) {
        ui.horizontal(|ui| {
            let key = &mut self.keys.keys[self.selected];
            value(ui, &key.value).into_iter().for_each(|new| key.value = new);
            ui.label(note("at"));
            if let Some(time) = number(ui, (key.time * 1e3).round() / 1e3, Hints { least: 0.0, ..Hints::NONE }) {
                self.keys.move_key(self.selected, time.min(1.0));
            }
            self.own_ease(ui);
            if ui.button("+").accessible_name("Add a curve key").on_hover_text("Add a key after this key").clicked() {
                self.add_after_selected();
            }
            let remove = ui.add_enabled(self.keys.keys.len() > 1, Button::new("−"));
            if remove.accessible_name("Remove the curve key").on_hover_text("Remove this key").clicked() {
                self.remove(self.selected);
            }
        });
        ui.data_mut(|data| data.insert_temp(self.id, self.selected));
    }
}
