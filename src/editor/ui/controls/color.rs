//! A colour: a swatch that opens a picker, and its hex.

use egui::{Color32, Mesh, Popup, PopupCloseBehavior, Pos2, Rect, Response, Sense, Stroke, Ui, Vec2, ecolor, vec2};

use super::{TextField, theme};
use crate::{catalog::typed_color, editor::document::Literal};

const PICKER_WIDTH: f32 = 190.0;
const CHECK: f32 = 5.0;
/// The cells along each side of a mesh that shows a spread of colours.
const CELLS: u32 = 12;

pub fn to_color32(color: [f64; 4]) -> Color32 {
    let [r, g, b, a] = color.map(|part| (part.clamp(0.0, 1.0) * 255.0).round() as u8);
    Color32::from_rgba_unmultiplied(r, g, b, a)
}

/// What shows through a colour that is not opaque.
pub fn paint_checks(ui: &Ui, rect: Rect) {
    let painter = ui.painter().with_clip_rect(rect);
    painter.rect_filled(rect, 0.0, Color32::from_gray(70));
    let [columns, rows] = [rect.width(), rect.height()].map(|side| (side / CHECK).ceil() as u16);
    for (x, y) in (0..rows).flat_map(|y| (y % 2..columns).step_by(2).map(move |x| (x, y))) {
        let corner = rect.min + CHECK * vec2(x.into(), y.into());
        painter.rect_filled(Rect::from_min_size(corner, Vec2::splat(CHECK)), 0.0, Color32::from_gray(115));
    }
}

/// `color` is given how far across and down each corner of the cells is, from 0 to 1.
pub fn paint_spread(ui: &Ui, rect: Rect, [columns, rows]: [u32; 2], color: impl Fn(Vec2) -> [f64; 4]) {
    let mut mesh = Mesh::default();
    for (x, y) in (0..=rows).flat_map(|y| (0..=columns).map(move |x| (x, y))) {
        let share = vec2(x as f32 / columns as f32, y as f32 / rows as f32);
        mesh.colored_vertex(rect.lerp_inside(share), to_color32(color(share)));
        if x < columns && y < rows {
            let first = y * (columns + 1) + x;
            mesh.add_triangle(first, first + 1, first + columns + 1);
            mesh.add_triangle(first + 1, first + columns + 1, first + columns + 2);
        }
    }
    ui.painter().add(mesh);
}

fn swatch(ui: &mut Ui, color: [f64; 4]) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(26.0, theme::ROW), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::ColorWell, true, "Colour"));
    paint_checks(ui, rect.shrink(1.0));
    let edge = Stroke::new(1.0, if response.hovered() { theme::TEXT } else { theme::LINE });
    ui.painter().rect(rect, 2.0, to_color32(color), edge, egui::StrokeKind::Inside);
    response
}

/// A swatch alone. Its picker has the hex.
pub fn swatch_button(ui: &mut Ui, color: [f64; 4]) -> Option<[f64; 4]> {
    let popup =
        Popup::from_toggle_button_response(&swatch(ui, color)).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup.show(|ui| picker(ui, color).or(hex(ui, color)))?.inner
}

pub fn color(ui: &mut Ui, literal: &Literal) -> Option<Literal> {
    let color = literal.as_color()?;
    swatch_button(ui, color).or(hex(ui, color)).map(|new| literal.with_color(new)).filter(|new| new != literal)
}

/// A list of colours, with buttons that lengthen and shorten it.
pub fn palette(ui: &mut Ui, literal: &Literal) -> Option<Literal> {
    let mut colors: Vec<Literal> = literal.items()?.into_iter().cloned().collect();
    for item in &mut colors {
        item.as_color().and_then(|old| swatch_button(ui, old)).into_iter().for_each(|new| *item = item.with_color(new));
    }
    if ui.button("+").on_hover_text("Add a colour").clicked() {
        colors.push(colors.last().cloned().unwrap_or(Literal::text("#ffffff")));
    }
    if ui.add_enabled(colors.len() > 1, egui::Button::new("−")).on_hover_text("Remove the last colour").clicked() {
        colors.pop();
    }
    Some(Literal::list(colors)).filter(|new| new != literal)
}

fn hex(ui: &mut Ui, color: [f64; 4]) -> Option<[f64; 4]> {
    let Literal::Text(text) = Literal::Text(String::new()).with_color(color) else { return None };
    let field = TextField { id: ui.auto_id_with("hex"), width: 66.0, is_live: true };
    typed_color(field.show(ui, &text)?.trim())
}

/// `[hue, saturation, value, alpha]`, of the sRGB numbers.
type Hsva = [f32; 4];

fn to_rgba([hue, saturation, value, alpha]: Hsva) -> [f64; 4] {
    let [r, g, b] = ecolor::rgb_from_hsv((hue, saturation, value));
    [r, g, b, alpha].map(f64::from)
}

fn picker(ui: &mut Ui, color: [f64; 4]) -> Option<[f64; 4]> {
    // A grey has no hue of its own, and black no saturation, so the last that were picked are kept.
    let id = ui.scope_id().with("picked");
    let kept = ui.data(|data| data.get_temp::<Hsva>(id)).filter(|&kept| to_color32(to_rgba(kept)) == to_color32(color));
    let (hue, saturation, value) = ecolor::hsv_from_rgb([0, 1, 2].map(|channel| color[channel] as f32));
    let old = kept.unwrap_or([hue, saturation, value, color[3] as f32]);
    let [hue, saturation, value, alpha] = old;

    let shade = field(ui, 130.0, vec2(saturation, 1.0 - value), |at| [hue, at.x, 1.0 - at.y, 1.0]);
    let new_hue = field(ui, 14.0, vec2(hue, 0.5), |at| [at.x, 1.0, 1.0, 1.0]).x;
    let new_alpha = field(ui, 14.0, vec2(alpha, 0.5), |at| [hue, saturation, value, at.x]).x;
    let new = [new_hue, shade.x, 1.0 - shade.y, new_alpha];
    ui.data_mut(|data| data.insert_temp(id, new));
    (to_color32(to_rgba(new)) != to_color32(color) || new_alpha != alpha).then(|| to_rgba(new))
}

/// A spread of colours with a handle, whose place it gives.
fn field(ui: &mut Ui, height: f32, handle: Vec2, color: impl Fn(Vec2) -> Hsva) -> Vec2 {
    let (rect, response) = ui.allocate_exact_size(vec2(PICKER_WIDTH, height), Sense::click_and_drag());
    paint_checks(ui, rect);
    paint_spread(ui, rect, [CELLS; 2], |at| to_rgba(color(at)));
    for (width, ink) in [(3.0, Color32::BLACK), (1.5, Color32::WHITE)] {
        ui.painter().circle_stroke(rect.lerp_inside(handle), 5.0, Stroke::new(width, ink));
    }
    let share = |pointer: Pos2| (rect.clamp(pointer) - rect.min) / rect.size();
    response.interact_pointer_pos().map_or(handle, share)
}
