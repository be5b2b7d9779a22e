//! The bars over and under the stage.

use egui::{Button, DragValue, Popup, PopupCloseBehavior, Slider, Ui};

use super::{Interface, camera::Camera, colliders::Tool, controls, theme::note, viewport::Outlines};
use crate::editor::stage::Stage;

/// With less, it gets a row of its own.
const LEAST_ROOM_FOR_TIMELINE: f32 = 160.0;

const BACKDROPS: [(&str, Option<[f64; 4]>); 4] = [
    ("Script's", None),
    ("Dark", Some([0.06, 0.065, 0.08, 1.0])),
    ("Grey", Some([0.45, 0.46, 0.48, 1.0])),
    ("Light", Some([0.93, 0.93, 0.91, 1.0])),
];

const HELP: [[&str; 2]; 12] = [
    ["Space", "Pause or play"],
    [". and ,", "One step on, or back"],
    ["R", "Restart"],
    ["Arrows", "The next or previous effect"],
    ["H", "Hide or show the controls"],
    ["0 and 1", "Fit the stage, or show it at its own size"],
    ["Ctrl+S, Ctrl+Z", "Save, and undo"],
    ["Q", "Quit"],
    ["Click", "Send click; or while paused, pick a particle"],
    ["Drag", "Move the instance, or a handle"],
    ["Right-drag", "Pan"],
    ["Wheel", "Zoom"],
];

/// The rows of [`HELP`] that a page leaves out.
const DESKTOP_ONLY: [&str; 3] = ["Arrows", "Ctrl+S, Ctrl+Z", "Q"];

impl Interface {
    pub(super) fn toolbar(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let shot = self.shot(stage);
        let menu =
            |ui: &mut Ui, name| Popup::menu(&ui.button(name)).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        menu(ui, "Backdrop").show(|ui| {
            BACKDROPS.into_iter().for_each(|(name, color)| _ = ui.selectable_value(&mut self.background, color, name));
        });
        self.background = controls::swatch_button(ui, shot.background).or(self.background);
        let Outlines { origin, shapes, extent, colliders, handles } = &mut self.outlines;
        menu(ui, "Show").show(|ui| {
            let switches = [
                (handles, "Handles"),
                (origin, "Origin"),
                (shapes, "Shapes"),
                (extent, "Extent"),
                (colliders, "Colliders"),
            ];
            switches.into_iter().for_each(|(is_on, name)| _ = ui.checkbox(is_on, name));
        });
        ui.separator();

        let mut scene = stage.scene();
        ui.toggle_value(&mut scene.has_character, "Stand-in").on_hover_text("A character at the instance, in layer 0");
        ui.toggle_value(&mut scene.is_camera_moving, "Moving camera")
            .on_hover_text("Moves the instance and its bounds through the world, as a scrolling game does");
        stage.set_scene(scene);
        ui.separator();

        ui.label(note("Colliders"));
        for (tool, name, help) in Tool::ALL {
            let button =
                ui.add_enabled(!shot.presentation.no_preview, Button::selectable(self.tool == Some(tool), name));
            if button.accessible_name(format!("Colliders, {name}")).on_hover_text(help).clicked() {
                self.tool = Some(tool).filter(|_| self.tool != Some(tool));
            }
        }
        ui.separator();

        let mut bloom = shot.bloom;
        if ui
            .add_enabled(
                !shot.presentation.no_preview,
                DragValue::new(&mut bloom)
                    .prefix("Bloom ")
                    .range(0.0..=3.0)
                    .clamp_existing_to_range(false)
                    .speed(0.01)
                    .fixed_decimals(2),
            )
            .changed()
        {
            self.bloom = Some(bloom);
        }
        let mut percent = 100.0 * self.camera.zoom();
        let percents = 100.0 * Camera::ZOOMS.start()..=100.0 * Camera::ZOOMS.end();
        if ui
            .add(
                DragValue::new(&mut percent)
                    .prefix("Zoom ")
                    .range(percents)
                    .clamp_existing_to_range(false)
                    .fixed_decimals(0)
                    .suffix("%"),
            )
            .changed()
        {
            self.camera.zoom_at(self.camera.area.center(), percent / 100.0);
        }
        if ui.button("Fit").on_hover_text("0").clicked() {
            self.camera.fit();
        }
        Popup::menu(&ui.button("Help")).close_behavior(PopupCloseBehavior::CloseOnClick).show(|ui| {
            egui::Grid::new("help").show(ui, |ui| {
                for [input, meaning] in
                    HELP.into_iter().filter(|row| self.panels.is_none() || !DESKTOP_ONLY.contains(&row[0]))
                {
                    ui.strong(input);
                    ui.label(meaning);
                    ui.end_row();
                }
            });
        });
    }
}

pub fn transport(ui: &mut Ui, stage: &mut Stage) {
    let button = Button::new(if stage.paused { "Play" } else { "Pause" }).min_size([54.0, 0.0].into());
    stage.paused ^= ui.add(button).on_hover_text("Space").clicked();
    if ui.button("Step").on_hover_text("One step on: the . key. One step back: the , key").clicked() {
        stage.nudge(1.0);
    }
    if ui.button("Restart").on_hover_text("R").clicked() {
        stage.restart();
    }
    ui.separator();
    let mut hosting = stage.hosting();
    ui.toggle_value(&mut hosting.is_flipped, "Flip").on_hover_text("Mirrors the instance, as a game would");
    fn factor<T: egui::emath::Numeric>(value: &mut T) -> DragValue<'_> {
        DragValue::new(value).speed(0.01).fixed_decimals(2).suffix("×")
    }
    ui.label(note("Time scale"));
    ui.add(factor(&mut hosting.time_scale).range(0.0..=16.0))
        .on_hover_text("Makes each step longer or shorter, as a game would");
    stage.set_hosting(hosting);
    ui.label(note("Speed"));
    ui.add(factor(&mut stage.speed).range(0.05..=4.0)).on_hover_text("Plays the same steps faster or slower");
    let mut presentation = stage.presentation();
    ui.toggle_value(&mut presentation.no_preview, "No preview")
        .on_hover_text("Plays as a game would: no drive, bloom, backdrop, colliders or shared values");
    ui.toggle_value(&mut presentation.linear, "Linear").on_hover_text("Blends in linear light, as Bevy does");
    stage.set_presentation(presentation);
    ui.separator();

    if ui.available_size_before_wrap().x < LEAST_ROOM_FOR_TIMELINE {
        ui.end_row();
    }
    let (mut now, length) = stage.timeline();
    ui.spacing_mut().slider_width = (ui.available_size_before_wrap().x - 60.0).max(80.0);
    let timeline =
        Slider::new(&mut now, 0.0..=length).clamping(egui::SliderClamping::Never).show_value(false).smart_aim(false);
    if ui.add(timeline).changed() {
        stage.seek(now);
    }
    ui.monospace(format!("{now:5.2} s"));
}
