//! Draws and moves the colliders of an effect's preview.

use anyhow::ensure;
use egui::{Color32, Pos2, Rect, Response, Stroke, StrokeKind, Ui};

use super::{
    camera::Camera,
    editing::Editing,
    handles::{dragged_to, handle, whole},
};
use crate::editor::{
    document::{Form, Held, Key, Literal, Slot, Step},
    stage::Stage,
};

pub const COLLIDER: Color32 = Color32::from_rgb(60, 190, 140);
/// A shorter drag draws nothing, in the window's pixels.
const LEAST_DRAG: f32 = 6.0;

/// What a drag on the stage does to colliders.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Move,
    Line,
    Rect,
    Circle,
}

impl Tool {
    pub const ALL: [(Self, &str, &str); 4] = [
        (Self::Move, "Move", "Drag a collider by its middle or by a point. Right-click its middle to delete it"),
        (Self::Line, "Line", "Drag to draw a line for particles to hit"),
        (Self::Rect, "Box", "Drag to draw a box for particles to hit"),
        (Self::Circle, "Circle", "Drag from its middle to draw a circle for particles to hit"),
    ];

    /// The collider that a drag between two places of the world makes.
    fn collider(self, [from, to]: [[f32; 2]; 2]) -> Option<Literal> {
        let Rect { min, max } = Rect::from_two_pos(from.into(), to.into());
        let (form, numbers) = match self {
            Self::Move => return None,
            Self::Line => ("line", [from, to].concat()),
            Self::Rect => ("rect", vec![min.x, min.y, max.x.max(min.x + 1.0), max.y.max(min.y + 1.0)]),
            Self::Circle => ("circle", vec![from[0], from[1], min.distance(max).max(1.0)]),
        };
        Some(Literal::table([(form, Literal::list(numbers.into_iter().map(whole)))]))
    }

    /// Shows the collider that a drag on the stage is drawing, and adds it to the script when the drag ends.
    pub fn draw(self, ui: &Ui, stage_area: &Response, editing: &Editing, camera: Camera) {
        let id = stage_area.id.with("start of the collider");
        if let Some(start) = ui.input(|input| input.pointer.press_origin()).filter(|_| stage_area.drag_started()) {
            ui.data_mut(|data| data.insert_temp(id, start));
        }
        let Some((from, to)) = ui.data(|data| data.get_temp::<Pos2>(id)).zip(stage_area.interact_pointer_pos()) else {
            return;
        };
        let (painter, stroke) = (ui.painter_at(camera.area), Stroke::new(1.5, COLLIDER));
        if stage_area.dragged_by(egui::PointerButton::Primary) {
            match self {
                Self::Move => {}
                Self::Line => _ = painter.line_segment([from, to], stroke),
                Self::Rect => _ = painter.rect_stroke(Rect::from_two_pos(from, to), 0.0, stroke, StrokeKind::Middle),
                Self::Circle => _ = painter.circle_stroke(from, from.distance(to), stroke),
            }
        }
        let is_drawn = stage_area.drag_stopped_by(egui::PointerButton::Primary) && from.distance(to) >= LEAST_DRAG;
        let Some(collider) = self.collider([from, to].map(|end| camera.to_world(end))).filter(|_| is_drawn) else {
            return;
        };
        editing.edit("add a collider", &editing.file, |document| {
            let list = document.effect()?.join("preview").join("colliders");
            if document.script().outline.node(&list).is_none() {
                document.set(&list, Held::Literal(Literal::list([])));
            }
            let is_written = document.script().outline.node(&list).is_some_and(|it| matches!(it.form, Form::Table(_)));
            ensure!(is_written, "the script computes its colliders");
            document.add_item(&list, collider.to_string(), "a collider", &|_| false)
        });
    }
}

/// Handles for each collider that is written as a literal.
pub fn handles(ui: &Ui, stage: &Stage, editing: &Editing, camera: Camera) {
    let Some(list) = stage.effect_key().map(|effect| effect.join("preview").join("colliders")) else { return };
    let script = editing.workspace.script(&list.file);
    let is_written = script.outline.node(&list.address).is_some_and(|it| matches!(it.form, Form::Table(_)));
    let items = script.outline.fields(&list.address).iter().enumerate().filter(|it| is_written && it.1.name.is_none());
    for (number, (index, item)) in items.enumerate().filter(|it| matches!(it.1.1.value.form, Form::Table(_))) {
        let forms = ["line", "polygon", "rect", "circle", "tiles"];
        let Some(form) = forms.into_iter().find(|form| item.value.field(form).is_some()) else { continue };
        let key = list.join(Step::Item(number)).join(if form == "tiles" { "at" } else { form });
        let numbers = match script.outline.held(&key.address) {
            Held::Literal(literal) => literal.numbers(),
            held => (held == Held::Absent).then(|| vec![0.0; 2]),
        };
        let name = format!("Collider {}", number + 1);
        let is_deleted = numbers.is_some_and(|numbers| reshape(ui, (editing, &key), &name, &numbers, (form, camera)));
        if is_deleted {
            let slot = Slot { table: list.address.clone(), index };
            editing.edit("delete the collider", &list.file, |document| document.delete(&slot, "a collider"));
        }
    }
}

/// The handles of one collider, whose `numbers` are at `key`. True if it is to be deleted.
fn reshape(
    ui: &Ui,
    (editing, key): (&Editing, &Key),
    name: &str,
    numbers: &[f64],
    (form, camera): (&str, Camera),
) -> bool {
    let (pairs, radius) = numbers.as_chunks::<2>();
    let points: Vec<Pos2> = pairs.iter().map(|pair| pair.map(|part| part as f32).into()).collect();
    if points.is_empty() {
        return false;
    }
    let grip = |name: &str, place: Pos2| handle(ui, name, camera.to_window(place.into()), COLLIDER);
    let dragged = |handle: &Response| dragged_to(handle).map(|pointer| Pos2::from(camera.to_world(pointer)));
    let mut new = numbers.to_vec();
    for (number, &point) in points.iter().enumerate().filter(|_| points.len() > 1) {
        let to = dragged(&grip(&format!("{name}, point {}", number + 1), point));
        to.into_iter().for_each(|to| new[2 * number..][..2].copy_from_slice(&[to.x, to.y].map(|it| it.round().into())));
    }
    let middle = Rect::from_points(&points).center();
    if let ("circle", &[radius]) = (form, radius) {
        let to = dragged(&grip(&format!("{name}, radius"), middle + egui::vec2(radius as f32, 0.0)));
        new[2] = to.map_or(radius, |to| to.distance(middle).round().max(1.0).into());
    }
    let whole_grip = grip(name, middle);
    if let Some(by) = dragged(&whole_grip).map(|to| (to - middle).round()) {
        new.iter_mut().take(2 * points.len()).enumerate().for_each(|(index, part)| *part += f64::from(by[index % 2]));
    }
    editing.set(key, (new != numbers).then(|| Literal::list(new.into_iter().map(Literal::Number))));
    whole_grip.secondary_clicked()
}
