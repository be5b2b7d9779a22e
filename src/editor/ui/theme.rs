//! Colours, spacing and small marks. The marks are painted, since a font may lack them.

use std::sync::Arc;

use egui::{
    Color32, Context, FontId, Frame, Galley, Margin, Response, RichText, Role, Sense, Shape, Stroke, TextStyle, Ui,
    WidgetInfo, text, vec2,
};

const PANEL: Color32 = Color32::from_rgb(27, 29, 36);
pub const RAISED: Color32 = Color32::from_rgb(37, 40, 50);
pub const SUNKEN: Color32 = Color32::from_rgb(17, 18, 23);
pub const SELECTED: Color32 = Color32::from_rgb(42, 56, 84);
pub const LINE: Color32 = Color32::from_rgb(54, 58, 71);
pub const TEXT: Color32 = Color32::from_rgb(208, 212, 222);
pub const FAINT: Color32 = Color32::from_rgb(138, 144, 160);
pub const ACCENT: Color32 = Color32::from_rgb(110, 168, 255);
pub const UNSAVED: Color32 = Color32::from_rgb(255, 170, 70);
pub const WARNING: Color32 = Color32::from_rgb(240, 195, 90);
pub const ERROR: Color32 = Color32::from_rgb(255, 120, 110);

pub const ROW: f32 = 20.0;
/// The width of a button that has only an icon.
pub const ICON: f32 = 18.0;

pub fn context() -> Context {
    let context = Context::default();
    apply_theme(&context);
    context
}

/// Gives the editor's look to a context that a program has made for itself.
pub fn apply_theme(context: &Context) {
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.animation_time = 0.0;
        style.scroll_animation = egui::style::ScrollAnimation::none();
        // A scroll bar that floats would lie over the last key of a curve.
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.spacing.indent = 10.0;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(5.0, 4.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.interact_size.y = ROW;
        style.text_styles.entry(TextStyle::Small).and_modify(|font| font.size = 11.0);
        style.text_styles.entry(TextStyle::Monospace).and_modify(|font| font.size = 11.5);
        let visuals = &mut style.visuals;
        visuals.window_fill = RAISED;
        visuals.window_stroke = Stroke::new(1.0, LINE);
        visuals.extreme_bg_color = SUNKEN;
        visuals.weak_text_color = Some(FAINT);
        visuals.selection.bg_fill = Color32::from_rgb(52, 92, 156);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = LINE;
        widgets.noninteractive.fg_stroke.color = TEXT;
        widgets.inactive.fg_stroke.color = TEXT;
        let hovered = Color32::from_rgb(68, 74, 92);
        let fills = [(&mut widgets.inactive, Color32::from_rgb(48, 52, 65)), (&mut widgets.hovered, hovered)];
        for (widget, fill) in fills.into_iter().chain([(&mut widgets.active, hovered), (&mut widgets.open, hovered)]) {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.corner_radius = 3.into();
        }
    });
}

pub fn panel() -> Frame {
    Frame::new().fill(PANEL).inner_margin(Margin::symmetric(8, 6))
}

/// A panel with a scroll bar along its right edge.
pub fn scrolling_panel() -> Frame {
    panel().inner_margin(Margin { left: 8, right: 2, top: 6, bottom: 6 })
}

pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(FAINT)
}

/// The mark of something unsaved, which puts it back when it is clicked.
pub fn revert_button(ui: &mut Ui) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ICON, ROW), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Revert"));
    let color = if response.hovered() { Color32::WHITE } else { UNSAVED };
    let on_arc = |step: u8| rect.center() + 4.5 * egui::Vec2::angled(-2.5 + 0.4 * f32::from(step));
    ui.painter().line((0..13).map(on_arc).collect(), Stroke::new(1.5, color));
    let head = [vec2(-2.2, 2.4), vec2(-1.8, -3.0), vec2(3.0, 1.8)].map(|corner| on_arc(0) + corner);
    ui.painter().add(egui::Shape::convex_polygon(head.into(), color, Stroke::NONE));
    response.on_hover_text("Edited. Click to revert.")
}

/// Small text that is cut short to fit a width. It is painted in the colour that the painter is given.
pub fn one_line(ui: &Ui, words: &str, width: f32) -> Arc<Galley> {
    let mut job = text::LayoutJob::simple_singleline(words.into(), FontId::proportional(11.0), Color32::PLACEHOLDER);
    job.wrap = text::TextWrapping::truncate_at_width(width);
    ui.painter().layout_job(job)
}

#[derive(Clone, Copy)]
pub enum Icon {
    /// These four are the forms that a value can have.
    Value,
    Range,
    Curve,
    Param,
    More,
    Open,
    Closed,
}

/// `name` is its tooltip, and its name for a screen reader.
pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ICON, ROW), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let (painter, look) = (ui.painter(), ui.style().interact(&response));
    let (color, at) =
        (if response.hovered() { Color32::WHITE } else { TEXT }, |[x, y]: [f32; 2]| rect.center() + vec2(x, y));
    let line =
        |points: &[[f32; 2]]| _ = painter.line(points.iter().copied().map(at).collect(), Stroke::new(1.3, color));
    let triangle =
        |points: [[f32; 2]; 3]| _ = painter.add(Shape::convex_polygon(points.map(at).into(), color, Stroke::NONE));
    if response.hovered() || !matches!(icon, Icon::Open | Icon::Closed) {
        painter.rect_filled(rect, 3.0, look.weak_bg_fill);
    }
    match icon {
        Icon::Value => triangle([[-3.5, -2.0], [3.5, -2.0], [0.0, 2.5]]),
        Icon::Range => [[[-5.0, 0.0], [5.0, 0.0]], [[-5.0, -3.5], [-5.0, 3.5]], [[5.0, -3.5], [5.0, 3.5]]]
            .iter()
            .for_each(|it| line(it)),
        Icon::Curve => line(&[[-6.0, 4.0], [-3.5, 3.0], [-1.5, -3.0], [0.5, -4.0], [3.0, 1.0], [6.0, 2.5]]),
        Icon::Param => {
            line(&[[-6.0, 0.0], [6.0, 0.0]]);
            painter.circle_filled(at([1.5, 0.0]), 3.0, ACCENT);
        }
        Icon::More => [-4.0, 0.0, 4.0].into_iter().for_each(|x| _ = painter.circle_filled(at([x, 0.0]), 1.2, color)),
        Icon::Open => triangle([[-4.0, -2.5], [4.0, -2.5], [0.0, 3.5]]),
        Icon::Closed => triangle([[-2.5, -4.0], [3.5, 0.0], [-2.5, 4.0]]),
    }
    let is_form = matches!(icon, Icon::Value | Icon::Range | Icon::Curve | Icon::Param);
    response.on_hover_text(if is_form { "Change its form: a range, a curve, a param" } else { name })
}
