//! The stage itself: its outlines, and what the pointer does there.

use egui::{Color32, Painter, PointerButton, Rect, Sense, Shape, Stroke, StrokeKind, Ui, Vec2};

use super::{
    Interface, Panels,
    colliders::{self, COLLIDER},
    editing::Editing,
    handles::{self, SHAPE},
    picking::Picked,
};
use crate::{
    Value,
    editor::stage::{Input, Stage},
    tools,
};

const EXTENT: Color32 = Color32::from_rgb(235, 90, 200);
const ORIGIN: Color32 = Color32::from_rgb(255, 150, 30);
const BOUNDS: Color32 = Color32::from_rgba_premultiplied(40, 42, 50, 70);
/// How far from a particle a click may be, in the window's pixels.
const SLACK: f32 = 8.0;
/// The distance between the lines that show the camera's motion, in the world.
const GRID: f32 = 160.0;

pub struct Outlines {
    pub origin: bool,
    pub shapes: bool,
    pub extent: bool,
    pub colliders: bool,
    pub handles: bool,
}

impl Default for Outlines {
    fn default() -> Self {
        Self { origin: false, shapes: false, extent: false, colliders: true, handles: true }
    }
}

impl Interface {
    pub(super) fn viewport(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing) {
        let [corner, opposite] = stage.bounds();
        self.camera.area = ui.max_rect();
        self.camera.bounds = Rect::from_min_max(corner.into(), opposite.into());
        self.tool.take_if(|_| stage.presentation().no_preview);
        self.pointer(ui, stage, editing);
        if let Some(picked) = self.picked.as_mut().filter(|_| stage.has_caught_up()) {
            picked.follow(stage);
            if picked.is_centred {
                self.camera.look_at(picked.position);
            }
        }
        if self.is_hidden || self.panels == Some(Panels::None) {
            return;
        }
        self.paint_outlines(&ui.painter_at(self.camera.area), stage);
        let open = editing.emitters.iter().find(|emitter| Some(&emitter.stats.name) == self.selection.name.as_ref());
        match (self.tool, open) {
            (Some(_), _) => colliders::handles(ui, stage, editing, self.camera),
            (None, Some(emitter)) if self.outlines.handles => handles::show(ui, stage, editing, emitter, self.camera),
            (None, _) => {}
        }
    }

    fn paint_outlines(&self, painter: &Painter, stage: &mut Stage) {
        let Self { camera, outlines, .. } = self;
        let in_window =
            |corners: [[f32; 2]; 2]| Rect::from_two_pos(camera.to_window(corners[0]), camera.to_window(corners[1]));
        painter.rect_stroke(in_window(stage.bounds()), 0.0, Stroke::new(1.0, BOUNDS), StrokeKind::Outside);
        if stage.scene().is_camera_moving {
            let [corner, opposite] = stage.bounds();
            for (axis, line) in (0..2).flat_map(|axis| {
                ((corner[axis] / GRID).ceil() as i32..=(opposite[axis] / GRID).floor() as i32)
                    .map(move |line| (axis, line))
            }) {
                let mut ends = [corner, opposite];
                ends.iter_mut().for_each(|end| end[axis] = line as f32 * GRID);
                painter.line_segment(ends.map(|end| camera.to_window(end)), Stroke::new(1.0, BOUNDS));
            }
        }
        if outlines.colliders || self.tool.is_some() {
            stage.runtime.outline_colliders(|ends| {
                if in_window(ends).expand(1.0).intersects(camera.area) {
                    painter.line_segment(
                        ends.map(|end| camera.to_window(end)),
                        Stroke::new(1.0, COLLIDER.gamma_multiply(0.7)),
                    );
                }
            });
        }
        let Some(instance) = stage.instance() else { return };
        for line in outlines.shapes.then(|| tools::shape_outlines(&instance, |_| true)).into_iter().flatten() {
            painter.add(Shape::line(
                line.into_iter().map(|point| camera.to_window(point)).collect(),
                Stroke::new(1.5, SHAPE),
            ));
        }
        if let Some(extent) = outlines.extent.then(|| instance.extent()).flatten() {
            painter.rect_stroke(in_window(extent), 0.0, Stroke::new(1.0, EXTENT), StrokeKind::Outside);
        }
        if outlines.origin {
            let (position, rotation) = tools::origin(&instance);
            let centre = camera.to_window(position);
            painter.circle_stroke(centre, 4.0, Stroke::new(1.5, ORIGIN));
            painter.arrow(centre, 28.0 * Vec2::angled(rotation), Stroke::new(1.5, ORIGIN));
        }
        if let Some(picked) = self.picked.as_ref().filter(|picked| picked.is_alive) {
            for stroke in [Stroke::new(3.5, Color32::BLACK), Stroke::new(1.5, super::theme::ACCENT)] {
                painter.circle_stroke(camera.to_window(picked.position), picked.radius * camera.zoom() + 5.0, stroke);
            }
        }
    }

    fn pointer(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing) {
        let area = ui.allocate_rect(ui.max_rect(), Sense::click_and_drag());
        area.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, "Stage"));
        let Some(pointer) = area.interact_pointer_pos().or(area.hover_pos()) else { return };
        let place = self.camera.to_world(pointer);
        if let Some(tool) = self.tool.filter(|_| area.dragged_by(PointerButton::Primary) || area.drag_stopped()) {
            tool.draw(ui, &area, editing, self.camera);
        } else if area.clicked() {
            self.picked = stage.paused.then(|| Picked::at(stage, place, SLACK / self.camera.zoom())).flatten();
            if self.picked.is_none() {
                stage.input(Input::Send("click".into(), Value::map([("x", place[0]), ("y", place[1])])));
            }
        } else if area.drag_started_by(PointerButton::Primary) {
            stage.input(Input::Teleport(place));
        } else if area.dragged_by(PointerButton::Primary) {
            stage.input(Input::MoveTo(place));
        } else if area.dragged() {
            self.camera.pan(area.drag_delta());
        }
        let zoom = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp());
        if zoom != 1.0 {
            self.camera.zoom_at(pointer, self.camera.zoom() * zoom);
        }
    }
}
