//! The controls round the stage, and the keyboard.

mod bars;
mod behaviors;
mod cache;
mod camera;
mod colliders;
mod controls;
mod dialog;
mod editing;
mod emitters;
mod forms;
mod handles;
mod header;
mod inspector;
mod keys;
mod messages;
mod page;
mod params;
mod picking;
mod rows;
mod saving;
mod sharing;
#[cfg(test)]
mod tests;
mod textures;
mod theme;
mod timeline;
mod viewport;

use egui::{Key, Modifiers, Panel, Pos2, Rect, ScrollArea, Ui, Vec2};

use self::{
    camera::Camera,
    colliders::Tool,
    editing::Editing,
    emitters::Selection,
    header::Command,
    messages::Notice,
    picking::Picked,
    saving::Saving,
    sharing::{Ending, Sharing},
    timeline::Timeline,
    viewport::Outlines,
};
pub use self::{
    page::Panels,
    sharing::Product,
    theme::{apply_theme, context},
};
use super::{document::Literal, reference::pictures, stage::Stage};
use crate::{
    Source,
    catalog::{self, Presentation},
};

const PANEL_WIDTH: f32 = 350.0;
/// The height of the panel under the stage, until the user drags its edge.
const TRACKS_HEIGHT: f32 = 150.0;
/// The background of a script that names none.
pub const BACKGROUND: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// How to show a frame.
#[derive(Clone, Copy)]
pub struct Shot {
    /// The top left and bottom right of what is seen.
    pub corners: [[f32; 2]; 2],
    /// The colour behind the effect.
    pub background: [f64; 4],
    /// The strength of the preview's bloom.
    pub bloom: f32,
    /// How much like a game to draw.
    pub presentation: Presentation,
}

impl Shot {
    /// The premultiplied colour that the scene is cleared to, in the encoding that it is blended in.
    pub fn clear_color(&self) -> [f64; 4] {
        let [r, g, b, a] = self.background;
        let encode = |srgb: f64| {
            if self.presentation.linear { egui::ecolor::linear_from_gamma(srgb as f32).into() } else { srgb }
        };
        [encode(r) * a, encode(g) * a, encode(b) * a, a]
    }

    /// The strength of the bloom that is drawn.
    pub fn drawn_bloom(&self) -> f32 {
        if self.presentation.no_preview { 0.0 } else { self.bloom }
    }
}

#[derive(Default)]
pub struct Interface {
    /// What is shown in a web page. `None` on the desktop.
    pub panels: Option<Panels>,
    /// The size of the canvas in a web page. On the desktop, the window has the size of the effect's bounds.
    canvas_size: Option<Vec2>,
    is_hidden: bool,
    pub saving: Saving,
    sharing: Option<Sharing>,
    /// It stays until the next click.
    notice: Option<Notice>,
    camera: Camera,
    outlines: Outlines,
    tool: Option<Tool>,
    timeline: Timeline,
    selection: Selection,
    picked: Option<Picked>,
    /// The user's choices, in place of the script's.
    background: Option<[f64; 4]>,
    bloom: Option<f32>,
    /// The effect that the choices and the selection were made for. `None` until that effect has loaded.
    chosen_for: Option<String>,
}

impl Interface {
    /// It is of the whole window, with the panels then drawn over their parts.
    pub fn shot(&self, stage: &Stage) -> Shot {
        let preview = stage.current().map(|effect| effect.preview()).unwrap_or_default();
        let [r, g, b, _] = self.background.or(preview.background).unwrap_or(BACKGROUND);
        let corners = [Pos2::ZERO, self.window_size(stage).to_pos2()].map(|corner| self.camera.to_world(corner));
        Shot {
            corners,
            background: [r, g, b, 1.0],
            bloom: self.bloom.unwrap_or(preview.bloom),
            presentation: stage.presentation(),
        }
    }

    fn window_size(&self, stage: &Stage) -> Vec2 {
        self.canvas_size.unwrap_or(stage.size.into())
    }

    pub fn stage_area(&self) -> Rect {
        self.camera.area
    }

    pub fn is_asking(&self) -> bool {
        self.saving.is_asking() || self.sharing.is_some()
    }

    pub fn ask_to_make(&mut self, product: Product, stage: &Stage) {
        self.sharing = Some(Sharing::new(product, stage, self.panels.is_some()));
    }

    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage) {
        self.canvas_size = self.panels.map(|_| ui.max_rect().size());
        if !self.is_asking() {
            self.keyboard(ui, stage);
        }
        if stage.workspace.has_edits_to_load() {
            // An undo is played first, so that the controls see the effect and the script alike.
            stage.take_edits();
        }
        let editing = &Editing::of(stage);
        if self.chosen_for.as_ref() != Some(&stage.name) {
            self.chosen_for = stage.effect.map(|_| stage.name.clone());
            (self.background, self.bloom, self.picked, self.timeline) = (None, None, None, Timeline::default());
            self.selection =
                Selection { name: editing.emitters.first().map(|it| it.stats.name.clone()), is_new: false };
        }
        self.notice.take_if(|_| ui.input(|input| input.pointer.any_pressed()));
        self.saving.follow(stage, &editing.unsaved);
        match self.panels {
            _ if self.is_hidden => {}
            Some(panels) => self.page_panels(ui, stage, editing, panels),
            None => {
                self.side_panel(ui, stage, editing);
                self.bars(ui, stage, editing, TRACKS_HEIGHT);
            }
        }
        egui::CentralPanel::no_frame().show(ui, |ui| self.viewport(ui, stage, editing));

        let outcome = editing.outcome.take();
        self.notice = outcome.failure.map(Notice::failure).or(self.notice.take());
        outcome.selection.into_iter().for_each(|name| self.selection = Selection { name, is_new: true });
        let failure = self.saving.failure.clone().filter(|_| !self.saving.is_asking()).map(Notice::failure);
        messages::errors(ui, self.camera.area, stage, self.notice.as_ref().or(failure.as_ref()));
        self.dialogs(ui, stage);
        if !ui.input(|input| input.pointer.any_down()) && !ui.ctx().text_edit_focused() {
            stage.workspace.end_gesture();
        }
        cache::sweep(ui.ctx());
    }

    fn dialogs(&mut self, ui: &Ui, stage: &mut Stage) {
        self.sharing.take_if(|_| self.saving.is_asking());
        self.saving.ask(ui.ctx(), stage);
        if let Some(ending) = self.sharing.as_mut().and_then(|sharing| sharing.show(ui.ctx(), stage)) {
            self.notice = if let Ending::Made(words) = ending { words.map(Notice::success) } else { None };
            self.sharing = None;
        }
    }

    fn side_panel(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing) {
        let width = PANEL_WIDTH.min(0.45 * stage.size[0]);
        Panel::left("controls").frame(theme::scrolling_panel()).resizable(false).exact_size(width).show(ui, |ui| {
            let open = stage.name.clone();
            let margin = egui::Frame::new().inner_margin(egui::Margin { right: 6, ..egui::Margin::ZERO });
            match margin.show(ui, |ui| header::header(ui, stage, editing)).inner {
                Some(Command::Save) => self.saving.save(stage),
                Some(Command::Make(product)) => self.ask_to_make(product, stage),
                None => {}
            }
            ui.separator();
            if stage.name == open {
                self.inspector(ui, stage, editing);
            }
        });
    }

    fn inspector(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing) {
        let unseen = stage.unseen();
        let body = ScrollArea::vertical().id_salt(&stage.name).auto_shrink(false);
        body.scroll_bar_visibility(egui::scroll_area::ScrollBarVisibility::AlwaysVisible)
            .show(ui, |ui| inspector::inspector(ui, stage, editing, &mut self.selection, &unseen));
    }

    fn bars(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing, tracks_height: f32) {
        Panel::top("toolbar").frame(theme::panel()).show(ui, |ui| ui.horizontal_wrapped(|ui| self.toolbar(ui, stage)));
        let tracks = Panel::bottom("tracks").frame(theme::panel()).resizable(true).default_size(tracks_height);
        let height = self.window_size(stage).y;
        tracks.size_range(0.05 * height..=0.5 * height).show(ui, |ui| {
            let (timeline, logs) = if self.panels == Some(Panels::Timeline) {
                let (upper, lower) = ui.max_rect().split_top_bottom_at_fraction(0.64);
                (upper, lower.with_min_y(lower.top() + 8.0))
            } else {
                let (left, right) = ui.max_rect().split_left_right_at_fraction(0.64);
                (left, right.with_min_x(right.left() + 8.0))
            };
            let part = |rect| egui::UiBuilder::new().max_rect(rect);
            ui.scope_builder(part(timeline), |ui| {
                self.timeline.show(ui, stage, editing, self.selection.name.as_deref())
            });
            ui.scope_builder(part(logs), |ui| self.logs(ui, stage));
        });
        Panel::bottom("transport").frame(theme::panel()).show(ui, |ui| {
            if self.panels.is_some() {
                // A narrow bar would otherwise break a label between its words.
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            }
            ui.horizontal_wrapped(|ui| bars::transport(ui, stage))
        });
    }

    /// The picked particle, or else the messages and any signals.
    fn logs(&mut self, ui: &mut Ui, stage: &Stage) {
        if let Some(picked) = &mut self.picked {
            let is_open = picked.show(ui);
            self.picked.take_if(|_| !is_open);
            return;
        }
        let warnings = stage.warnings();
        if stage.signals.is_empty() {
            return messages::messages(ui, &warnings);
        }
        let (upper, lower) = ui.max_rect().split_top_bottom_at_fraction(0.5);
        ui.scope_builder(egui::UiBuilder::new().max_rect(upper), |ui| messages::messages(ui, &warnings));
        ui.scope_builder(egui::UiBuilder::new().max_rect(lower), |ui| messages::signals(ui, stage));
    }

    /// Copies in a file that was dropped on the window. A picture becomes the open emitter's texture.
    pub fn drop_file(&mut self, stage: &mut Stage, folder: &dyn Source, name: &str) {
        let path = match stage.copy_in(folder, name) {
            Ok(path) => path,
            Err(error) => return self.notice = Some(Notice::failure(format!("Can't add {name}: {error:#}."))),
        };
        let editing = Editing::of(stage);
        let open = editing.emitters.iter().find(|emitter| Some(&emitter.stats.name) == self.selection.name.as_ref());
        let open = open.filter(|emitter| !emitter.source.is_canvas && !catalog::is_script(name));
        let texture = open.and_then(|emitter| emitter.key.as_ref()).map(|table| table.join("texture"));
        texture.iter().for_each(|key| editing.set(key, Some(Literal::Text(pictures::written(&editing.folder, &path)))));
        stage.workspace.end_gesture();
        let use_of_it = open.zip(texture).map(|(emitter, _)| format!(", as the texture of {}", emitter.stats.name));
        self.notice = Some(Notice::success(format!("Added {path}{}.", use_of_it.unwrap_or_default())));
    }

    fn keyboard(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let pressed_with = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let is_on_desktop = self.panels.is_none();
        if is_on_desktop && pressed_with(Modifiers::COMMAND, Key::S) {
            self.saving.save(stage);
        }
        if is_on_desktop && pressed_with(Modifiers::COMMAND, Key::Q) {
            self.saving.quit(stage);
        }
        if ui.ctx().text_edit_focused() {
            return;
        }
        // A slow frame may have several presses of one key.
        let presses = |modifiers, key| ui.input_mut(|input| input.count_and_consume_key(modifiers, key));
        let redoings = presses(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) + presses(Modifiers::COMMAND, Key::Y);
        (0..redoings).for_each(|_| stage.workspace.redo());
        (0..presses(Modifiers::COMMAND, Key::Z)).for_each(|_| stage.workspace.undo());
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
        if is_on_desktop && pressed(Key::Q) {
            self.saving.quit(stage);
        }
    }
}
