//! Handles on the stage for the open emitter: its shape, direction and spread, a beam's ends, and its behaviors' points.

use std::f32::consts::{PI, TAU};

use egui::{Color32, Pos2, Rect, Response, Sense, Shape, Stroke, Ui, Vec2};
use glam::Affine2;

use super::{
    behaviors,
    camera::Camera,
    editing::{Editing, Emitter, Setting},
    theme,
};
use crate::{
    editor::{
        document::{Held, Literal},
        stage::Stage,
    },
    tools::{self, Owner},
};

pub const SHAPE: Color32 = Color32::from_rgb(70, 160, 255);
const AIM: Color32 = Color32::from_rgb(255, 200, 90);
const POINT: Color32 = Color32::from_rgb(210, 130, 255);
/// The side of the square that takes a drag, and the distances of the handles for the direction and for the spread.
const GRIP: f32 = 16.0;
const ARROW: f32 = 110.0;
const FAN: f32 = 75.0;

/// A dot that can be dragged. It does nothing while it is off the stage.
pub fn handle(ui: &Ui, name: &str, place: Pos2, color: Color32) -> Response {
    let area = Rect::from_center_size(place, Vec2::splat(GRIP)).intersect(ui.max_rect());
    let response = ui.interact(area, ui.scope_id().with(name), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, name));
    let is_held = response.hovered() || response.dragged();
    let painter = ui.painter_at(ui.max_rect());
    painter.circle(place, if is_held { 6.0 } else { 4.5 }, color, Stroke::new(1.5, theme::SUNKEN));
    response.on_hover_cursor(egui::CursorIcon::Grab).on_hover_text(name)
}

/// Where the pointer is, while it drags a handle.
pub fn dragged_to(handle: &Response) -> Option<Pos2> {
    handle.interact_pointer_pos().filter(|_| handle.dragged_by(egui::PointerButton::Primary))
}

pub fn whole(number: f32) -> Literal {
    Literal::Number(number.round().into())
}

struct Handles<'a> {
    ui: &'a Ui,
    editing: &'a Editing,
    /// From the emitter's space to the window.
    to_window: Affine2,
}

pub fn show(ui: &Ui, stage: &mut Stage, editing: &Editing, emitter: &Emitter, camera: Camera) {
    let facing = if stage.hosting().is_flipped { -1.0 } else { 1.0 };
    let Some(instance) = stage.instance().filter(|_| emitter.prefix().is_empty()) else { return };
    let (position, rotation) = tools::origin(&instance);
    let (origin, zoom) = (camera.to_window(position), camera.zoom());
    let pose =
        Affine2::from_scale_angle_translation([facing * zoom, zoom].into(), rotation, [origin.x, origin.y].into());
    let flat = Handles { ui, editing, to_window: pose };

    // The tilt of an emitter in local space turns with the instance. In world space it stays upright.
    let tilt = emitter.setting("tilt").number().filter(|tilt| tilt.abs() > 0.01).unwrap_or(1.0);
    let tilt = glam::Mat2::from_diagonal([1.0, tilt as f32].into());
    let is_local = emitter.setting("space").literal == Some(Literal::text("local"));
    let matrix2 = if is_local { pose.matrix2 * tilt } else { tilt * pose.matrix2 };
    let tilted = Handles { to_window: Affine2 { matrix2, ..pose }, ..flat };
    match emitter.owner() {
        Owner::Emitter => {
            let number = editing.emitters.iter().position(|other| std::ptr::eq(other, emitter));
            for line in tools::shape_outlines(&instance, |index| Some(index) == number) {
                let points = line.into_iter().map(|point| camera.to_window(point)).collect();
                ui.painter_at(camera.area).add(Shape::line(points, Stroke::new(1.0, SHAPE.gamma_multiply(0.7))));
            }
            tilted.aim(emitter);
            tilted.shape(&emitter.setting("shape"));
        }
        Owner::Beam if emitter.setting("space").literal != Some(Literal::text("world")) => {
            ["from", "to"].into_iter().for_each(|end| flat.pair(end, &emitter.setting(end), SHAPE));
        }
        _ => {}
    }
    for (number, listed) in behaviors::listed(editing, emitter).iter().enumerate().filter(|it| it.1.is_on()) {
        let Some(param) = listed.behavior.iter().flat_map(|it| &it.params).find(|param| param.name == "at") else {
            continue;
        };
        let key = listed.key.join("at");
        let literal = match emitter.script.outline.held(&key.address) {
            Held::Literal(literal) => Some(literal),
            held => param.default.clone().filter(|_| held == Held::Absent),
        };
        flat.pair(
            &format!("Point of behavior {}, {}", number + 1, listed.name()),
            &Setting { key: Some(key), literal },
            POINT,
        );
    }
}

impl Handles<'_> {
    fn in_window(&self, place: [f32; 2]) -> Pos2 {
        self.to_window.transform_point2(place.into()).to_array().into()
    }

    fn in_emitter(&self, pointer: Pos2) -> [f32; 2] {
        self.to_window.inverse().transform_point2([pointer.x, pointer.y].into()).into()
    }

    /// A handle at a place in the emitter's space. Gives the place that it is dragged to.
    fn point(&self, name: &str, place: [f32; 2], color: Color32) -> Option<[f32; 2]> {
        dragged_to(&handle(self.ui, name, self.in_window(place), color)).map(|pointer| self.in_emitter(pointer))
    }

    fn set(&self, setting: &Setting, new: Option<Literal>) {
        setting.key.iter().for_each(|key| self.editing.set(key, new.clone().filter(|_| new != setting.literal)));
    }

    fn pair(&self, name: &str, setting: &Setting, color: Color32) {
        if let Some([x, y]) =
            setting.literal.as_ref().filter(|_| setting.key.is_some()).and_then(Literal::numbers).as_deref()
        {
            self.set(setting, self.point(name, [*x as f32, *y as f32], color).map(|to| Literal::list(to.map(whole))));
        }
    }

    fn shape(&self, setting: &Setting) {
        let Some(Literal::Call { function, args }) = setting.literal.as_ref().filter(|_| setting.key.is_some()) else {
            return;
        };
        let is_polygon = function == "polygon";
        let mut parts = if let (true, [corners]) = (is_polygon, &args[..]) {
            corners.items().into_iter().flatten().cloned().collect()
        } else {
            args.clone()
        };
        let Some(numbers) = parts.iter().map(|part| Some(part.as_number()? as f32)).collect::<Option<Vec<f32>>>()
        else {
            return;
        };
        let radius =
            |name: &str, radius: f32, side: f32| self.point(name, [side * radius, 0.0], SHAPE).map(|[x, y]| x.hypot(y));
        match (function.as_str(), &numbers[..]) {
            ("circle", &[old]) => parts[0] = radius("Radius", old, 1.0).map_or(parts[0].clone(), whole),
            ("ring", &[inner, outer]) => {
                parts[0] =
                    radius("Inner radius", inner, -1.0).map_or(parts[0].clone(), |new| whole(new.min(outer.floor())));
                parts[1] =
                    radius("Outer radius", outer, 1.0).map_or(parts[1].clone(), |new| whole(new.max(inner.ceil())));
            }
            ("box" | "ellipse", &[width, height]) => {
                let corner = self.point("Corner", [width / 2.0, height / 2.0], SHAPE);
                parts = corner.map_or(parts, |corner| corner.map(|half| whole(2.0 * half.abs())).into());
            }
            ("line" | "polygon", _) => {
                for (number, &place) in numbers.as_chunks().0.iter().enumerate() {
                    let to = self.point(&format!("Point {}", number + 1), place, SHAPE);
                    to.into_iter().for_each(|to| parts[2 * number..][..2].clone_from_slice(&to.map(whole)));
                }
            }
            _ => {}
        }
        self.set(setting, Some(Literal::call(function, if is_polygon { vec![Literal::list(parts)] } else { parts })));
    }

    /// The arrow of the direction, and the two edges of the spread. They are the same size at any zoom.
    fn aim(&self, emitter: &Emitter) {
        let [direction, spread] = ["direction", "spread"].map(|name| emitter.setting(name));
        let has_direction = emitter.source.has_key("direction");
        if !emitter.source.has_key("speed") || has_direction && direction.number().is_none() {
            return;
        }
        let angle = direction.number().unwrap_or_default() as f32;
        let width =
            spread.number().map_or(if has_direction { 0.0 } else { TAU }, |width| (width as f32).clamp(-TAU, TAU));
        let origin = self.in_window([0.0; 2]);
        let at = |angle: f32, reach: f32| {
            origin + (self.in_window([angle.cos(), angle.sin()]) - origin).normalized() * reach
        };
        let angle_to = |pointer: Pos2| Vec2::from(self.in_emitter(pointer)).angle();
        let degrees = |radians: f32| Literal::angle(radians.to_degrees().round().into());

        let (painter, stroke) = (self.ui.painter_at(self.ui.max_rect()), Stroke::new(1.0, AIM.gamma_multiply(0.6)));
        let arc = (0..=48u8).map(|step| at(angle + width * (f32::from(step) / 48.0 - 0.5), FAN));
        let corner = (width.abs() < TAU).then_some(origin);
        painter.add(Shape::line(corner.into_iter().chain(arc).chain(corner).collect(), stroke));
        painter.line_segment([if has_direction { origin } else { at(angle, FAN) }, at(angle, ARROW)], stroke);
        for (name, side) in [("Spread", 0.5), ("Spread, other edge", -0.5)].into_iter().filter(|_| spread.key.is_some())
        {
            let pointer = dragged_to(&handle(self.ui, name, at(angle + side * width, FAN), AIM));
            let off_aim = pointer.map(|pointer| ((angle_to(pointer) - angle + PI).rem_euclid(TAU) - PI).abs());
            self.set(&spread, off_aim.map(|half| degrees(2.0 * half)));
        }
        if direction.key.is_some() {
            let pointer = dragged_to(&handle(self.ui, "Direction", at(angle, ARROW), AIM));
            self.set(&direction, pointer.map(|pointer| degrees(angle_to(pointer))));
        }
    }
}
