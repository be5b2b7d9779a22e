//! The controls round the stage, and the keyboard.

mod bars;
mod camera;
mod controls;
mod header;
mod inspector;
mod keys;
mod messages;
mod params;
mod picking;
mod rows;
mod saving;
pub mod theme;
mod viewport;

use egui::{Key, Modifiers, Panel, Pos2, ScrollArea, Ui};

use self::{camera::Camera, picking::Picked, rows::Editing, saving::Saving, viewport::Outlines};
use super::stage::Stage;
use crate::canvas::{BACKGROUND, Shot};

const PANEL_WIDTH: f32 = 350.0;
const LOG_HEIGHT: f32 = 116.0;

#[derive(Default)]
pub struct Interface {
    is_hidden: bool,
    pub saving: Saving,
    camera: Camera,
    outlines: Outlines,
    picked: Option<Picked>,
    /// The user's choices, in place of the script's.
    background: Option<[f64; 4]>,
    bloom: Option<f32>,
    /// The effect that those choices were made for.
    chosen_for: String,
}

impl Interface {
    /// It is of the whole window, with the panels then drawn over their parts.
    pub fn shot(&self, stage: &Stage) -> Shot {
        let preview = stage.current().map(|effect| effect.preview()).unwrap_or_default();
        let [r, g, b, _] = self.background.or(preview.background).unwrap_or(BACKGROUND);
        let corners = [Pos2::ZERO, stage.size.into()].map(|corner| self.camera.to_world(corner));
        Shot {
            corners,
            background: [r, g, b, 1.0],
            bloom: self.bloom.unwrap_or(preview.bloom),
            presentation: stage.presentation(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage) {
        if !self.saving.is_asking() {
            self.keyboard(ui, stage);
        }
        if self.chosen_for != stage.name {
            self.chosen_for.clone_from(&stage.name);
            self.background = None;
            self.bloom = None;
            self.picked = None;
        }
        if !self.is_hidden {
            self.panels(ui, stage);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| self.viewport(ui, stage));
        let failure = self.saving.failure.as_deref().filter(|_| !self.saving.is_asking());
        messages::errors(ui, self.camera.area, stage, failure);
        self.saving.ask(ui.ctx(), stage);
        if !ui.input(|input| input.pointer.any_down()) && !ui.ctx().text_edit_focused() {
            stage.workspace.end_gesture();
        }
    }

    fn panels(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let workspace = &stage.workspace.clone();
        let editing = &Editing { workspace, unsaved: workspace.unsaved() };
        let unseen = stage.unseen();
        let mut warnings = stage.current().map(|effect| effect.warnings()).unwrap_or_default();
        warnings.extend(unseen.iter().filter_map(|unseen| unseen.warning.clone()));
        self.saving.failure.take_if(|_| editing.unsaved.is_empty() && workspace.folder.is_some());

        let width = PANEL_WIDTH.min(0.45 * stage.size[0]);
        Panel::left("controls").frame(theme::panel()).resizable(false).exact_size(width).show(ui, |ui| {
            if header::header(ui, stage, editing) {
                self.saving.save(stage);
            }
            ui.separator();
            let body = ScrollArea::vertical().id_salt(&stage.name).auto_shrink(false);
            body.show(ui, |ui| inspector::inspector(ui, stage, editing, &unseen));
        });
        Panel::top("toolbar").frame(theme::panel()).show(ui, |ui| ui.horizontal_wrapped(|ui| self.toolbar(ui, stage)));
        let height = LOG_HEIGHT.min(0.17 * stage.size[1]);
        Panel::bottom("log").frame(theme::panel()).resizable(false).exact_size(height).show(ui, |ui| {
            ui.columns_const(|[left, right]| {
                messages::messages(left, &warnings);
                match self.picked.as_mut().map(|picked| picked.show(right)) {
                    Some(true) => {}
                    Some(false) => self.picked = None,
                    None => messages::signals(right, stage),
                }
            });
        });
        Panel::bottom("transport")
            .frame(theme::panel())
            .show(ui, |ui| ui.horizontal_wrapped(|ui| bars::transport(ui, stage)));
    }

    fn keyboard(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let pressed_with = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        if pressed_with(Modifiers::COMMAND, Key::S) {
            self.saving.save(stage);
        }
        if pressed_with(Modifiers::COMMAND, Key::Q) {
            self.saving.quit(stage);
        }
        if ui.ctx().text_edit_focused() {
            return;
        }
        if pressed_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) || pressed_with(Modifiers::COMMAND, Key::Y) {
            stage.workspace.redo();
        }
        if pressed_with(Modifiers::COMMAND, Key::Z) {
            stage.workspace.undo();
        }
        // No control keeps the focus, or the arrows and the space bar would go to it as well.
        ui.memory_mut(|memory| memory.focused().into_iter().for_each(|id| memory.surrender_focus(id)));
        let pressed = |key| pressed_with(Modifiers::NONE, key);
        self.is_hidden ^= pressed(Key::H);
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
            self.camera.fit();
        }
        if pressed(Key::Num1) {
            self.camera.zoom_at(self.camera.area.center(), 1.0);
        }
        if pressed(Key::Q) {
            self.saving.quit(stage);
        }
    }
}
