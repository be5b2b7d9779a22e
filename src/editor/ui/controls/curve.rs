//! A curve, with keys to drag.

use egui::{Pos2, Rangef, Sense, Stroke, Ui, pos2, remap, vec2};

use super::{
    Hints, beside,
    keyframes::{HELP, Track},
    rounded, theme,
};
use crate::editor::document::{Keyframe, Keyframes, Literal};

const HEIGHT: f32 = 68.0;
const SAMPLES: usize = 97;

fn value_of(key: &Keyframe) -> f32 {
    key.value.as_number().unwrap_or_default() as f32
}

/// The values from the bottom to the top. They hold still during a drag, or the key would run from the pointer.
fn values_shown(ui: &Ui, keys: &Keyframes) -> Rangef {
    let id = ui.scope_id().with("values");
    let kept = ui.data(|data| data.get_temp(id)).filter(|_| ui.input(|input| input.pointer.any_down()));
    let [low, high] = [f32::min, f32::max].map(|pick| keys.keys.iter().map(value_of).fold(0.0, pick));
    let values = kept.unwrap_or(Rangef::new(low, if high > low { high } else { 1.0 }));
    ui.data_mut(|data| data.insert_temp(id, values));
    values
}

pub fn curve(ui: &mut Ui, keys: &mut Keyframes, hints: Hints) {
    let (outer, background) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::click());
    let rect = outer.shrink(9.0);
    let values = values_shown(ui, keys);
    let y_of = |value: f32| remap(value, values, rect.bottom()..=rect.top());
    let value_at = |pointer: Pos2| {
        let value = remap(pointer.y, rect.bottom()..=rect.top(), values);
        match hints.is_angle {
            true => Literal::angle(f64::from(value).max(hints.least).to_degrees().round()),
            false => Literal::Number(rounded(value.into(), values.span().into()).max(hints.least)),
        }
    };
    let mut track = Track::new(ui, keys, rect);
    let mut removed = None;
    for number in 0..track.keys.keys.len() {
        let handle = track.handle(ui, number, pos2(track.x_of(number), y_of(value_of(&track.keys.keys[number]))));
        if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) {
            track.keys.keys[number].value = value_at(pointer);
        }
        removed = removed.or(handle.secondary_clicked().then_some(number));
    }
    removed.into_iter().for_each(|number| track.remove(number));
    if let Some(pointer) = background.interact_pointer_pos().filter(|_| background.double_clicked()) {
        track.selected =
            track.keys.insert(Keyframe { time: track.time_at(pointer.x), value: value_at(pointer), ease: None });
    }
    background.on_hover_text(HELP);

    let painter = ui.painter_at(outer);
    painter.rect_filled(outer, 3.0, theme::SUNKEN);
    let grid = Stroke::new(1.0, theme::RAISED);
    (0..=4u8).for_each(|quarter| {
        _ = painter.vline(rect.left() + rect.width() * f32::from(quarter) / 4.0, rect.y_range(), grid)
    });
    painter.hline(rect.x_range(), y_of(0.0), Stroke::new(1.0, theme::LINE));
    let [curve, ..] = track.keys.curves();
    let points = (0..SAMPLES).map(|sample| sample as f32 / (SAMPLES - 1) as f32).map(|t| (t, curve.at(t)));
    painter.line(
        points.map(|(t, value)| pos2(rect.left() + t * rect.width(), y_of(value))).collect(),
        Stroke::new(1.5, theme::ACCENT),
    );
    for (number, key) in track.keys.keys.iter().enumerate() {
        let fill = if number == track.selected { egui::Color32::WHITE } else { theme::SUNKEN };
        painter.circle(pos2(track.x_of(number), y_of(value_of(key))), 4.0, fill, Stroke::new(1.5, theme::ACCENT));
    }
    track.finish(ui, |ui, value| beside(ui, value, Hints { words: &[], ..hints }));
}
