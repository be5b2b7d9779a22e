//! Colours, spacing and small marks. The marks are painted, since a font may lack them.

use egui::{Color32, Context, Frame, Margin, Response, RichText, Sense, Stroke, TextStyle, Ui, vec2};

const PANEL: Color32 = Color32::from_rgb(27, 29, 36);
pub const RAISED: Color32 = Color32::from_rgb(37, 40, 50);
pub const SUNKEN: Color32 = Color32::from_rgb(17, 18, 23);
pub const LINE: Color32 = Color32::from_rgb(54, 58, 71);
pub const TEXT: Color32 = Color32::from_rgb(208, 212, 222);
pub const FAINT: Color32 = Color32::from_rgb(138, 144, 160);
pub const ACCENT: Color32 = Color32::from_rgb(110, 168, 255);
pub const UNSAVED: Color32 = Color32::from_rgb(255, 170, 70);
pub const WARNING: Color32 = Color32::from_rgb(240, 195, 90);
pub const ERROR: Color32 = Color32::from_rgb(255, 120, 110);

pub const ROW: f32 = 20.0;

pub fn apply(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.animation_time = 0.0;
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

pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(FAINT)
}

/// The mark of something unsaved, which puts it back when it is clicked.
pub fn revert_button(ui: &mut Ui) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(16.0, ROW), Sense::click());
    let color = if response.hovered() { Color32::WHITE } else { UNSAVED };
    let on_arc = |step: u8| rect.center() + 4.5 * egui::Vec2::angled(-2.5 + 0.4 * f32::from(step));
    ui.painter().line((0..13).map(on_arc).collect(), Stroke::new(1.5, color));
    let head = [vec2(-2.2, 2.4), vec2(-1.8, -3.0), vec2(3.0, 1.8)].map(|corner| on_arc(0) + corner);
    ui.painter().add(egui::Shape::convex_polygon(head.into(), color, Stroke::NONE));
    response
}
