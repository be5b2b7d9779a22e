//! The controls drawn over the effect, and the keys and pointer.

mod panel;

use egui::{Color32, Key, PointerButton, RichText, Sense, Ui};
use moonspark::{Diagnostic, Value};

use super::{
    camera::Camera,
    stage::{Input, Stage},
};
use crate::{
    canvas::{BACKGROUND, Shot},
    logger,
};

const PANEL_WIDTH: f32 = 270.0;
const GLASS: Color32 = Color32::from_rgba_premultiplied(16, 17, 22, 232);
const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
const OUTLINE: Color32 = Color32::from_rgba_premultiplied(40, 110, 90, 130);
const WARNING: Color32 = Color32::from_rgb(240, 195, 90);

#[derive(Default)]
pub struct Overlay {
    hidden: bool,
    pub quit: bool,
    camera: Camera,
    /// The user's choices, in place of the script's.
    background: Option<[f64; 4]>,
    bloom: Option<f32>,
    /// The effect that those choices were made for.
    chosen_for: String,
}

fn glass() -> egui::Frame {
    egui::Frame::new().fill(GLASS).inner_margin(8)
}

impl Overlay {
    pub fn shot(&self, stage: &Stage) -> Shot {
        let preview =
            stage.effect.and_then(|id| stage.runtime.effect(id)).map(|effect| effect.preview()).unwrap_or_default();
        let [r, g, b, _] = self.background.or(preview.background).unwrap_or(BACKGROUND);
        let corners =
            [egui::Pos2::ZERO, stage.size.into()].map(|corner| self.camera.to_world(corner, stage.bounds()[0]));
        Shot { corners, background: [r, g, b, 1.0], bloom: self.bloom.unwrap_or(preview.bloom) }
    }

    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage) {
        self.keys(ui, stage);
        if self.chosen_for != stage.name {
            (self.background, self.bloom, self.chosen_for) = (None, None, stage.name.clone());
        }
        if !self.hidden {
            egui::Panel::bottom("transport").frame(glass()).show(ui, |ui| transport(ui, stage));
            let width = PANEL_WIDTH.min(0.45 * stage.size[0]);
            egui::Panel::left("controls").frame(glass()).resizable(false).exact_size(width).show(ui, |ui| {
                egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.panel(ui, stage));
            });
        }
        // An error shows even with the controls hidden: otherwise a save would seem to do nothing.
        messages(ui, stage, self.hidden);
        egui::CentralPanel::no_frame().show(ui, |ui| {
            if !self.hidden {
                self.outline_colliders(ui, stage);
            }
            self.pointer(ui, stage);
        });
    }

    fn outline_colliders(&self, ui: &Ui, stage: &Stage) {
        stage.runtime.outline_colliders(|ends| {
            let ends = ends.map(|end| self.camera.to_window(end, stage.bounds()[0]));
            if ui.is_rect_visible(egui::Rect::from_two_pos(ends[0], ends[1]).expand(1.0)) {
                ui.painter().line_segment(ends, (1.0, OUTLINE));
            }
        });
    }

    fn keys(&mut self, ui: &mut Ui, stage: &mut Stage) {
        if ui.ctx().text_edit_focused() {
            return;
        }
        // No control keeps the focus, or the arrows and the space bar would go to it as well.
        ui.memory_mut(|memory| memory.focused().into_iter().for_each(|id| memory.surrender_focus(id)));
        let pressed = |key| ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, key));
        self.hidden ^= pressed(Key::H);
        self.quit |= pressed(Key::Q);
        stage.paused ^= pressed(Key::Space);
        for (key, by) in [(Key::ArrowRight, 1), (Key::ArrowDown, 1), (Key::ArrowLeft, -1), (Key::ArrowUp, -1)] {
            if pressed(key) {
                stage.turn(by);
            }
        }
        for (key, by) in [(Key::Period, 1.0), (Key::Comma, -1.0)] {
            if pressed(key) {
                stage.nudge(by);
            }
        }
        if pressed(Key::R) {
            stage.restart();
        }
        if pressed(Key::Num0) {
            self.camera = Camera::default();
        }
    }

    fn pointer(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let area = ui.allocate_rect(ui.max_rect(), Sense::click_and_drag());
        let Some(pointer) = area.interact_pointer_pos().or(area.hover_pos()) else { return };
        let place = self.camera.to_world(pointer, stage.bounds()[0]);
        if area.clicked() {
            stage.input(Input::Send("click".into(), Value::map([("x", place[0]), ("y", place[1])])));
        } else if area.drag_started_by(PointerButton::Primary) {
            stage.input(Input::Teleport(place));
        } else if area.dragged_by(PointerButton::Primary) {
            stage.input(Input::MoveTo(place));
        } else if area.dragged() {
            self.camera.pan(area.drag_delta());
        }
        let zoom = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp());
        if zoom != 1.0 {
            self.camera.zoom_at(pointer, self.camera.zoom * zoom);
        }
    }
}

fn transport(ui: &mut Ui, stage: &mut Stage) {
    ui.horizontal(|ui| {
        let button = egui::Button::new(if stage.paused { "Play" } else { "Pause" }).min_size([50.0, 0.0].into());
        stage.paused ^= ui.add(button).on_hover_text("Space").clicked();
        if ui.button("Step").on_hover_text("One step on: the . key. One step back: the , key").clicked() {
            stage.nudge(1.0);
        }
        if ui.button("Restart").on_hover_text("R").clicked() {
            stage.restart();
        }
        ui.add(egui::DragValue::new(&mut stage.speed).range(0.05..=4.0).speed(0.01).fixed_decimals(2).suffix("×"))
            .on_hover_text("Speed");
        let (mut now, length) = stage.timeline();
        ui.spacing_mut().slider_width = (ui.available_width() - 66.0).max(20.0);
        let timeline = egui::Slider::new(&mut now, 0.0..=length)
            .clamping(egui::SliderClamping::Never)
            .show_value(false)
            .smart_aim(false);
        if ui.add(timeline.trailing_fill(true)).changed() {
            stage.seek(now);
        }
        ui.monospace(format!("{now:5.2} s"));
    });
}

fn messages(ui: &mut Ui, stage: &Stage, only_errors: bool) {
    let effect = stage.effect.and_then(|id| stage.runtime.effect(id)).filter(|_| !only_errors);
    let warnings = effect.map(|effect| effect.warnings()).unwrap_or_default();
    let printed: Vec<String> = logger::PRINTED.lock().iter().filter(|_| !only_errors).cloned().collect();
    let most = 0.4 * stage.size[1];
    if stage.error.is_some() || !warnings.is_empty() {
        egui::Panel::top("problems").frame(glass()).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink([false, true]).min_scrolled_height(most).max_height(most).show(
                ui,
                |ui| {
                    stage.error.iter().for_each(|error| problem(ui, error, ERROR));
                    warnings.iter().for_each(|warning| problem(ui, warning, WARNING));
                },
            );
        });
    }
    if !printed.is_empty() {
        egui::Panel::bottom("printed").frame(glass()).show(ui, |ui| {
            let area = egui::ScrollArea::vertical().auto_shrink([false, true]).stick_to_bottom(true);
            area.min_scrolled_height(0.4 * most).max_height(0.4 * most).show(ui, |ui| ui.monospace(printed.join("\n")));
        });
    }
}

fn problem(ui: &mut Ui, diagnostic: &Diagnostic, color: Color32) {
    ui.label(RichText::new(diagnostic.to_string()).color(color));
    if let Some(excerpt) = diagnostic.excerpt() {
        // Its first line is only a margin.
        let excerpt = excerpt.split_once('\n').map_or(&*excerpt, |(_, rest)| rest);
        ui.add(egui::Label::new(RichText::new(excerpt).monospace().color(Color32::LIGHT_GRAY)).extend());
    }
}
