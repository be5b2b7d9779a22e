//! A gradient, with stops to drag.

use egui::{Color32, Rect, Sense, Stroke, Ui, pos2, vec2};

use super::{
    color::{color, paint_checks, paint_spread, to_color32},
    keyframes::{HELP, Track},
    theme,
};
use crate::editor::document::{Keyframe, Keyframes};

const BAR: f32 = 20.0;
const STOP: f32 = 6.0;

pub fn gradient(ui: &mut Ui, keys: &mut Keyframes) {
    let (outer, background) = ui.allocate_exact_size(vec2(ui.available_width(), BAR + STOP + 2.0), Sense::click());
    let bar = Rect::from_min_size(outer.min, vec2(outer.width(), BAR)).shrink2(vec2(STOP + 2.0, 0.0));
    let curves = keys.curves();
    let color_at = |t: f32| curves.each_ref().map(|curve| f64::from(curve.at(t)).clamp(0.0, 1.0));
    paint_checks(ui, bar);
    paint_spread(ui, bar, [128, 1], |at| color_at(at.x));

    let mut track = Track::new(ui, keys, bar);
    let mut removed = None;
    for number in 0..track.keys.keys.len() {
        let handle = track.handle(ui, number, pos2(track.x_of(number), bar.bottom()));
        removed = removed.or(handle.secondary_clicked().then_some(number));
        let [r, g, b, _] = track.keys.keys[number].value.as_color().unwrap_or_default();
        let centre = pos2(track.x_of(number), bar.bottom());
        let ring = Stroke::new(1.5, if number == track.selected { Color32::WHITE } else { theme::FAINT });
        ui.painter().circle_filled(centre, STOP + 1.5, theme::SUNKEN);
        ui.painter().circle(centre, STOP - 1.0, to_color32([r, g, b, 1.0]), ring);
    }
    removed.into_iter().for_each(|number| track.remove(number));
    if let Some(pointer) = background.interact_pointer_pos().filter(|_| background.double_clicked()) {
        let time = track.time_at(pointer.x);
        let value = track.keys.keys[0].value.with_color(color_at(time as f32));
        track.selected = track.keys.insert(Keyframe { time, value, ease: None });
    }
    background.on_hover_text(HELP);
    track.finish(ui, color);
}
