//! What the controls for curves and gradients share.

use egui::{Id, Pos2, Rect, Response, Sense, Ui, Vec2};
use moonspark::tools::Ease;

use super::{Hints, choice, note, number, rounded};
use crate::editor::{Keyframes, Literal};

const HANDLE: f32 = 16.0;
/// A key keeps its time until it has been dragged this far across, so that evenly spaced keys stay so.
const STICKINESS: f32 = 6.0;
pub const HELP: &str = "Drag a key to move it. Double-click to add one, and right-click one to remove it.";

pub fn ease(ui: &mut Ui, mut keys: Keyframes) -> Option<Literal> {
    ui.label(note("ease"));
    let names = Ease::CHOICES.map(|choice| choice.0);
    keys.ease = Some(choice(ui, keys.ease.as_deref().unwrap_or(names[0]), &names)?).filter(|name| name != names[0]);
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
        if response.is_pointer_button_down_on() {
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

    /// The row for the selected key. `value` is the control for that.
    pub fn finish(mut self, ui: &mut Ui, value: impl FnOnce(&mut Ui, &Literal) -> Option<Literal>) {
        ui.horizontal(|ui| {
            let key = &mut self.keys.keys[self.selected];
            value(ui, &key.value).into_iter().for_each(|new| key.value = new);
            ui.label(note("at"));
            if let Some(time) = number(ui, (key.time * 1e3).round() / 1e3, Hints { least: 0.0, ..Hints::NONE }) {
                self.keys.move_key(self.selected, time.min(1.0));
            }
            if ui.add_enabled(self.keys.keys.len() > 1, egui::Button::new(note("Remove key")).frame(false)).clicked() {
                self.remove(self.selected);
            }
        });
        ui.data_mut(|data| data.insert_temp(self.id, self.selected));
    }
}
