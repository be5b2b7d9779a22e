//! A track for each emitter, where its delay, duration and bursts are dragged, under a ruler that scrubs.

use egui::{
    Align2, Color32, CursorIcon, FontId, Rangef, Rect, Response, ScrollArea, Sense, Shape, Stroke, Ui, pos2, vec2,
};

use super::{
    editing::{Editing, Emitter, Setting},
    theme,
};
use crate::{
    editor::{
        document::{Held, Literal},
        stage::Stage,
    },
    tools::Owner,
};

const NAME_WIDTH: f32 = 92.0;
const TRACK: f32 = 17.0;
/// The room at each end of a track, for the handles there and for the scroll bar.
const MARGINS: [f32; 2] = [12.0, 24.0];
const GRIP: f32 = 10.0;
/// The least and the most seconds that are shown. The tracks fit themselves to no more than [`LONGEST_FIT`].
const SPANS: Rangef = Rangef { min: 0.25, max: 600.0 };
const LONGEST_FIT: f64 = 20.0;
/// The count of a burst that is added to an emitter which has none.
const NEW_BURST: f64 = 20.0;
const HELP: &str = "Drag the bar to set the delay, and its right end to set the duration. \
                    Double-click to add a burst, and right-click a burst to remove it.";

#[derive(Default)]
pub struct Timeline {
    /// The seconds that are shown. They hold still during a drag, or a handle would run from the pointer.
    span: f32,
    /// Whether the user has chosen the span, with Ctrl and the wheel.
    is_zoomed: bool,
}

/// One burst: its time after the delay, and its count.
type Burst = (f64, Literal);

/// When one emitter emits.
struct Schedule {
    delay: Setting,
    duration: Setting,
    burst: Setting,
    bursts: Vec<Burst>,
    /// The earliest start, and the longest life.
    start: f64,
    life: f64,
}

impl Schedule {
    fn of(emitter: &Emitter) -> Self {
        let [delay, duration, burst, lifetime] =
            ["delay", "duration", "burst", "lifetime"].map(|it| emitter.setting(it));
        let timed = |entry: &Literal| {
            Some((entry.get("time").map_or(Some(0.0), Literal::as_number)?, entry.get("count")?.clone()))
        };
        let bursts = match (&burst.literal, emitter.source.has_key("burst")) {
            (Some(list), _) if let Some(entries) = list.items() => entries.into_iter().filter_map(timed).collect(),
            (Some(count), _) => vec![(0.0, count.clone())],
            (None, has_key) => Vec::from_iter(has_key.then_some((0.0, Literal::Number(0.0)))),
        };
        let start = delay.ends().map_or(0.0, |ends| ends[0]);
        Self { start, life: lifetime.ends().map_or(1.0, |ends| ends[1]), delay, duration, burst, bursts }
    }

    fn length(&self) -> Option<f64> {
        self.duration.number().filter(|length| length.is_finite())
    }

    /// The latest time that is worth showing.
    fn extent(&self) -> f64 {
        let last_birth = self.bursts.iter().map(|burst| burst.0).chain(self.length()).fold(0.0, f64::max);
        self.start + last_birth + if self.life.is_finite() { self.life } else { 0.0 }
    }
}

/// Turns times into places across the window, and back.
#[derive(Clone, Copy)]
struct Scale {
    across: Rangef,
    span: f32,
}

impl Scale {
    fn x(self, seconds: f64) -> f32 {
        self.across.min + (seconds as f32 / self.span).min(1.0) * self.across.span()
    }

    fn seconds(self, x: f32) -> f64 {
        ((x - self.across.min) / self.across.span() * self.span).into()
    }
}

/// To a hundredth of a second, and not below 0.
fn snapped(seconds: f64) -> f64 {
    (seconds * 100.0).round().max(0.0) / 100.0
}

impl Timeline {
    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing, selected: Option<&str>) {
        let emitters: Vec<&Emitter> = editing.emitters.iter().filter(|it| it.owner() == Owner::Emitter).collect();
        let schedules: Vec<Schedule> = emitters.iter().map(|emitter| Schedule::of(emitter)).collect();
        let area = ui.max_rect();
        let zoom = if ui.rect_contains_pointer(area) { ui.input(|input| input.zoom_delta()) } else { 1.0 };
        self.is_zoomed |= zoom != 1.0;
        // The tracks are in the effect's own time, which has run for `prewarm` before the first frame.
        let prewarm = stage.current().map_or(0.0, |effect| effect.prewarm());
        let pace = f64::from(stage.hosting().time_scale).max(f64::EPSILON);
        if !self.is_zoomed && !ui.input(|input| input.pointer.any_down()) {
            let extent = schedules.iter().map(Schedule::extent).fold(prewarm + 1.5, f64::max);
            self.span = (1.2 * extent).ceil().min(prewarm + LONGEST_FIT) as f32;
        }
        self.span = SPANS.clamp(self.span / zoom);
        let left = area.left() + NAME_WIDTH + MARGINS[0];
        let scale = Scale { across: Rangef::new(left, (area.right() - MARGINS[1]).max(left + 1.0)), span: self.span };

        ui.spacing_mut().item_spacing.y = 2.0;
        if let Some(time) = ruler(ui, scale, prewarm).filter(|_| pace > f64::EPSILON) {
            stage.seek((time - prewarm) / pace);
        }
        let mut has_changed = false;
        ScrollArea::vertical().id_salt("tracks").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            for (emitter, schedule) in emitters.into_iter().zip(&schedules) {
                let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), TRACK), Sense::hover());
                let track = Track { ui, editing, emitter, schedule, scale, rect };
                has_changed |= track.show(selected == Some(&emitter.stats.name));
            }
        });
        let now = prewarm + pace * stage.timeline().0;
        if now as f32 <= self.span {
            ui.painter().vline(scale.x(now), area.y_range(), Stroke::new(1.0, Color32::WHITE));
        }
        // What is on the tracks would otherwise not come round again in an effect that plays on.
        if has_changed && !stage.paused {
            stage.restart();
        }
    }
}

/// Gives the time that it is dragged to.
fn ruler(ui: &mut Ui, scale: Scale, prewarm: f64) -> Option<f64> {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), TRACK), Sense::hover());
    let strip = Rect::from_x_y_ranges(scale.across, rect.y_range());
    let response = ui.interact(strip, ui.scope_id().with("ruler"), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Slider, true, "Ruler"));
    ui.painter().rect_filled(strip.with_max_x(scale.x(prewarm)), 0.0, theme::SUNKEN);
    let response = response.on_hover_text("Drag to scrub. Ctrl and the wheel zoom. A dark part is prewarmed.");
    let font = FontId::proportional(11.0);
    ui.painter().text(rect.left_center(), Align2::LEFT_CENTER, "TIMELINE", font.clone(), theme::FAINT);
    let has_room = |step: &f64| scale.across.span() * *step as f32 / scale.span >= 45.0;
    let step = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0].into_iter().find(has_room).unwrap_or(300.0);
    for seconds in (0..).map(|mark| f64::from(mark) * step).take_while(|&seconds| (seconds as f32) < scale.span) {
        ui.painter().vline(scale.x(seconds), rect.y_range(), Stroke::new(1.0, theme::LINE));
        let place = pos2(scale.x(seconds) + 3.0, rect.center().y);
        ui.painter().text(place, Align2::LEFT_CENTER, format!("{} s", snapped(seconds)), font.clone(), theme::FAINT);
    }
    response.interact_pointer_pos().map(|pointer| scale.seconds(scale.across.clamp(pointer.x)))
}

struct Track<'a> {
    ui: &'a Ui,
    editing: &'a Editing,
    emitter: &'a Emitter,
    schedule: &'a Schedule,
    scale: Scale,
    rect: Rect,
}

impl Track<'_> {
    /// A part of the track that takes the pointer, between two places across.
    fn part(&self, name: &str, across: impl Into<Rangef>) -> Response {
        let name = format!("{name} of {}", self.emitter.stats.name);
        let rect = Rect::from_x_y_ranges(across, self.rect.y_range());
        let response = self.ui.interact(rect, self.ui.scope_id().with(&name), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, &name));
        response
    }

    /// The time that a part is dragged to, from the time that it had when the drag began.
    fn dragged(&self, part: &Response, now: f64) -> Option<f64> {
        if part.drag_started() {
            self.ui.data_mut(|data| data.insert_temp(part.id, now));
        }
        let moved = self.scale.seconds(self.scale.across.min + part.total_drag_delta()?.x);
        Some(snapped(self.ui.data(|data| data.get_temp::<f64>(part.id))? + moved))
    }

    /// With no new value, the key is removed. A local can't be removed, so it is given `default`.
    fn set(&self, setting: &Setting, new: Option<Literal>, default: f64) {
        let Some(key) = &setting.key else { return };
        let new = new.or(key.address.path.is_empty().then_some(Literal::Number(default)));
        if new != setting.literal {
            self.editing.workspace.set(key, new.map_or(Held::Absent, Held::Literal));
        }
    }

    /// True if a change has just been finished.
    fn show(&self, is_selected: bool) -> bool {
        let Self { ui, rect, scale, schedule, .. } = *self;
        let name = &self.emitter.stats.name;
        ui.painter().rect_filled(rect, 2.0, if is_selected { theme::SELECTED } else { theme::SUNKEN });
        let label = theme::one_line(ui, name, NAME_WIDTH - 4.0);
        ui.painter().galley(rect.left_center() + vec2(4.0, -label.size().y / 2.0), label, theme::TEXT);
        let whole = self.part("Track", rect.x_range()).on_hover_text(HELP);

        let end = schedule.length().map_or(f64::INFINITY, |length| schedule.start + length);
        self.paint_bar(end);
        let bar = self.part("Delay", scale.x(schedule.start) - GRIP..=scale.x(end)).on_hover_text(HELP);
        if let Some(delay) = self.dragged(&bar, schedule.start) {
            let width = schedule.delay.ends().map_or(0.0, |[low, high]| high - low);
            let range = Literal::call("range", [delay, snapped(delay + width)].map(Literal::Number));
            self.set(
                &schedule.delay,
                if width > 0.0 { Some(range) } else { (delay > 0.0).then_some(Literal::Number(delay)) },
                0.0,
            );
        }
        let tip = self.part("Duration", scale.x(end) - GRIP / 2.0..=scale.x(end) + GRIP);
        let tip = tip.on_hover_cursor(CursorIcon::ResizeHorizontal);
        if let Some(length) = self.dragged(&tip, end.min(scale.span.into()) - schedule.start) {
            // Past the end of the track it is endless again, unless a loop or a curve needs a duration.
            let needs_it = self.emitter.source.has_key("loop")
                || self.emitter.setting("rate").number().is_none() && self.emitter.source.has_key("rate");
            let is_endless = schedule.start + length > scale.span.into() && !needs_it;
            self.set(&schedule.duration, (!is_endless).then_some(Literal::Number(length.max(0.01))), f64::INFINITY);
        }
        if [&whole, &bar].iter().any(|part| part.clicked() || part.drag_started()) && !is_selected {
            self.editing.select(Some(name.clone()));
        }
        let added =
            [&whole, &bar].into_iter().find(|part| part.double_clicked()).and_then(Response::interact_pointer_pos);
        let added = added.map(|pointer| snapped(scale.seconds(pointer.x) - schedule.start));
        self.bursts(added) | bar.drag_stopped() | tip.drag_stopped()
    }

    fn paint_bar(&self, end: f64) {
        let Self { ui, rect, scale, schedule, emitter, .. } = *self;
        let color = if schedule.delay.key.is_some() { theme::ACCENT } else { theme::FAINT };
        let paint = |from: f64, to: f64, inset: f32, strength: f32| {
            let bar = Rect::from_x_y_ranges(scale.x(from)..=scale.x(to) - 1.0, rect.y_range().shrink(inset));
            ui.painter().rect_filled(bar, 2.0, color.gamma_multiply(strength));
        };
        let is_steady = ["rate", "population", "rate_over_distance"].iter().any(|key| emitter.source.has_key(key));
        paint(schedule.start, end, 3.0, if is_steady { 0.6 } else { 0.2 });
        ui.painter().vline(scale.x(end), rect.y_range().shrink(2.0), Stroke::new(2.0, color));
        match schedule.length().filter(|&length| length > 0.0) {
            Some(length) if emitter.setting("loop").literal == Some(Literal::Bool(true)) => {
                let starts = (0..100).map(|round| end + f64::from(round) * length);
                starts
                    .take_while(|&start| (start as f32) < scale.span)
                    .for_each(|it| paint(it, it + length, 5.0, 0.15));
            }
            // The particles that were born last live on.
            Some(_) if is_steady => paint(end, end + schedule.life, 7.0, 0.4),
            _ => {}
        }
    }

    /// `added` is the time of a burst to add. True if a change has just been finished.
    fn bursts(&self, added: Option<f64>) -> bool {
        let Self { ui, scale, schedule, .. } = *self;
        let latest = schedule.length().map_or(f64::INFINITY, |length| snapped(length - 0.01));
        let (mut bursts, mut is_finished) = (Vec::new(), added.is_some());
        for (number, (time, count)) in schedule.bursts.iter().cloned().enumerate() {
            let x = scale.x(schedule.start + time);
            let part = self.part(&format!("Burst {}", number + 1), x - GRIP / 2.0..=x + GRIP / 2.0);
            let corners = [[0.0, -6.0], [5.0, 0.0], [0.0, 6.0], [-5.0, 0.0]]
                .map(|[across, down]| pos2(x + across, self.rect.center().y + down));
            let color = if schedule.burst.key.is_some() { theme::WARNING } else { theme::FAINT };
            ui.painter().add(Shape::convex_polygon(corners.into(), color, Stroke::new(1.0, theme::SUNKEN)));
            let time = self.dragged(&part, time).map_or(time, |time| time.min(latest));
            is_finished |= part.drag_stopped() || part.secondary_clicked();
            bursts.extend((!part.secondary_clicked()).then_some((time, count)));
        }
        let count = bursts.first().map_or(Literal::Number(NEW_BURST), |first| first.1.clone());
        if let Some(time) = added.map(|time| time.min(latest)) {
            bursts.insert(bursts.iter().take_while(|burst| burst.0 <= time).count(), (time, count));
        }
        if bursts != schedule.bursts {
            let timed =
                |(time, count): &Burst| Literal::table([("time", Literal::Number(*time)), ("count", count.clone())]);
            let literal = match &bursts[..] {
                [] => None,
                [(0.0, count)] => Some(count.clone()),
                _ => Some(Literal::list(bursts.iter().map(timed))),
            };
            self.set(&schedule.burst, literal, 0.0);
        }
        is_finished
    }
}
