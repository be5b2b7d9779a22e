//! The control for a texture: a picker with thumbnails, and a sheet's grid over its picture.

use std::sync::Arc;

use egui::{
    Align2, Button, Color32, ColorImage, DragValue, FontId, Id, Popup, PopupCloseBehavior, Pos2, Rect, ScrollArea,
    Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, Vec2, vec2,
};

use super::{
    cache,
    controls::{self, Kind, paint_checks},
    editing::Editing,
    rows::ValueRow,
    theme::{self, note},
};
use crate::{
    catalog,
    editor::{
        document::{Entry, Key, Literal},
        reference::pictures::{self, Picture},
    },
    image::BUILTIN_NAMES,
};

/// The sides of a thumbnail in the picker, and of the room for a sheet's picture.
const THUMBNAIL: f32 = 64.0;
const SHEET: f32 = 320.0;
const COLUMNS: usize = 6;
/// The most frames along one side of a sheet that are offered.
const MOST_FRAMES: u32 = 64;
const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));

/// A picture that has been made small enough to show.
struct Thumbnail {
    texture: TextureHandle,
    /// The size of the picture itself.
    size: [u32; 2],
    animations: Vec<(String, usize)>,
}

/// It is kept for as long as it is shown. `None` until its turn comes, since a frame loads only one picture.
fn thumbnail(ui: &Ui, editing: &Editing, path: &str, side: f32) -> Option<Arc<Result<Thumbnail, String>>> {
    let (key, turn) = ((path, side as u32), Id::unique("frame of the last thumbnail"));
    let frame = ui.ctx().cumulative_frame_nr();
    if !cache::has(ui, key)
        && ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(turn, u64::MAX), frame)) == frame
    {
        ui.ctx().request_repaint();
        return None;
    }
    Some(cache::while_shown(ui, key, || {
        let Picture { pixels, animations } = Picture::load(&*editing.workspace, path)?;
        let size: [u32; 2] = pixels.dimensions().into();
        let factor = (2.0 * side / size[0].max(size[1]) as f32).min(1.0);
        let [width, height] = size.map(|side| ((side as f32 * factor) as u32).max(1));
        let small = image::imageops::thumbnail(&pixels, width, height);
        let image = ColorImage::from_rgba_unmultiplied([width as usize, height as usize], &small);
        let options = TextureOptions { magnification: egui::TextureFilter::Nearest, ..TextureOptions::LINEAR };
        Ok(Thumbnail { texture: ui.ctx().load_texture(path, image, options), size, animations })
    }))
}

impl Thumbnail {
    fn fitted(&self, room: Vec2) -> Vec2 {
        let size = Vec2::from(self.size.map(|side| side as f32));
        size * (room / size).min_elem()
    }

    fn paint(&self, ui: &Ui, room: Rect) {
        let rect = Rect::from_center_size(room.center(), self.fitted(room.size()));
        ui.painter().image(self.texture.id(), rect, WHOLE, Color32::WHITE);
    }
}

fn paint_thumbnail(ui: &Ui, editing: &Editing, path: &str, rect: Rect) {
    ui.painter().rect_filled(rect, 2.0, theme::SUNKEN);
    match thumbnail(ui, editing, path, THUMBNAIL).as_deref() {
        Some(Ok(thumbnail)) => thumbnail.paint(ui, rect.shrink(2.0)),
        Some(Err(_)) => {
            _ = ui.painter().text(rect.center(), Align2::CENTER_CENTER, "?", FontId::default(), theme::WARNING)
        }
        None => {}
    }
}

/// What a `texture` is made of, if it has just one picture.
#[derive(Clone, PartialEq)]
struct Texture {
    written: String,
    grid: [u32; 2],
    tag: String,
}

impl Texture {
    fn of(literal: &Literal) -> Option<Self> {
        let unnamed =
            |entries: &[Entry]| entries.iter().filter(|it| it.name.is_none()).map(|it| it.value.clone()).collect();
        let names: Vec<Literal> =
            if let Literal::Table(entries) = literal { unnamed(entries) } else { vec![literal.clone()] };
        let [Literal::Text(written)] = &names[..] else { return None };
        let count = |name| literal.get(name).and_then(Literal::as_number).map_or(1, |count| (count as u32).max(1));
        let tag = literal.get("tag").and_then(Literal::as_text).unwrap_or_default().into();
        Some(Self { written: written.clone(), grid: ["columns", "rows"].map(count), tag })
    }

    fn to_literal(&self) -> Literal {
        let counts = ["columns", "rows"].into_iter().zip(self.grid).filter(|count| count.1 > 1);
        let counts = counts.map(|(name, count)| (name, Literal::Number(count.into())));
        let keys = counts.chain((!self.tag.is_empty()).then(|| ("tag", Literal::text(&self.tag))));
        let mut entries = vec![Entry { name: None, value: Literal::text(&self.written) }];
        entries.extend(keys.map(|(name, value)| Entry { name: Some(name.into()), value }));
        if entries.len() == 1 { Literal::text(&self.written) } else { Literal::Table(entries) }
    }
}

pub fn control(ui: &mut Ui, editing: &Editing, row: ValueRow) -> Option<Literal> {
    let Some(old) = Texture::of(row.literal) else { return controls::beside(ui, row.literal, row.hints) };
    let path = pictures::meant(&editing.folder, &old.written);
    let has_sheet = row.hints.kind == Kind::Texture && !BUILTIN_NAMES.contains(&&*path);
    let name = old.written.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or("none");
    let (swatch, _) = ui.allocate_exact_size(Vec2::splat(theme::ROW), Sense::hover());
    if !old.written.is_empty() {
        paint_thumbnail(ui, editing, &path, swatch);
    }
    let width = ui.available_size_before_wrap().x - if has_sheet { 56.0 } else { 1.0 };
    let button = ui.add_sized([width.max(30.0), theme::ROW], Button::new(name).truncate());
    let button = button.accessible_name(format!("Choose {}", row.name)).on_hover_text(&old.written);
    let chosen = Popup::menu(&button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show(|ui| picker(ui, editing, &path, row.hints.kind == Kind::Texture));
    let mut new = old.clone();
    if has_sheet {
        let button = ui.button("Sheet").on_hover_text("Cut the picture into frames");
        let popup = Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        let is_emitters = row.key.address.path.len() == 1;
        let frame = row.key.address.split().filter(|_| is_emitters).map(|(table, _)| table.join("frame"));
        let frame = frame.map(|address| Key { file: row.key.file.clone(), address });
        popup.show(|ui| sheet(ui, editing, &path, &mut new, frame));
    }
    match chosen.and_then(|shown| shown.inner) {
        Some(chosen) if chosen == path => None,
        Some(chosen) if BUILTIN_NAMES.contains(&&*chosen) => Some(Literal::Text(chosen)),
        Some(chosen) => Some(Literal::Text(pictures::written(&editing.folder, &chosen))),
        None => (new != old).then(|| new.to_literal()),
    }
}

/// Gives the built-in or the path that is chosen.
fn picker(ui: &mut Ui, editing: &Editing, current: &str, takes_atlas: bool) -> Option<String> {
    let source = &*editing.workspace;
    let files: Arc<Vec<String>> = cache::while_shown(ui, ("pictures", takes_atlas), || {
        let suits =
            |path: &String| if takes_atlas { pictures::is_picture(source, path) } else { catalog::is_image(path) };
        catalog::paths(source).into_iter().filter(suits).collect()
    });
    let mut chosen = None;
    ui.set_width(COLUMNS as f32 * (THUMBNAIL + 13.0) + 12.0);
    let height = 0.75 * ui.ctx().content_rect().height();
    ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(ui, |ui| {
        for (title, paths) in [("BUILT IN", &BUILTIN_NAMES.map(String::from)[..]), ("FILES", &files[..])] {
            ui.label(note(title).extra_letter_spacing(1.0));
            for paths in paths.chunks(COLUMNS) {
                ui.horizontal(|ui| {
                    for path in paths.iter().filter(|&path| tile(ui, editing, path, path == current)) {
                        chosen = Some(path.clone());
                    }
                });
            }
        }
        ui.label(note("Drop an image or an atlas on the window to add it."));
    });
    chosen.inspect(|_| ui.close())
}

/// True if it is clicked.
fn tile(ui: &mut Ui, editing: &Editing, path: &str, is_current: bool) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(THUMBNAIL + 8.0, THUMBNAIL + 22.0), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, path));
    if ui.is_rect_visible(rect) {
        if is_current || response.hovered() {
            ui.painter().rect_filled(rect, 3.0, if is_current { theme::SELECTED } else { theme::LINE });
        }
        paint_thumbnail(ui, editing, path, Rect::from_min_size(rect.min + vec2(4.0, 4.0), Vec2::splat(THUMBNAIL)));
        let name = theme::one_line(ui, path.rsplit('/').next().unwrap_or(path), rect.width() - 2.0);
        ui.painter().galley(rect.center_bottom() - vec2(name.size().x / 2.0, 16.0), name, theme::TEXT);
    }
    response.on_hover_text(path).clicked()
}

/// Sets up a sheet over its picture. `frame` is the emitter's key that chooses among the frames.
fn sheet(ui: &mut Ui, editing: &Editing, path: &str, texture: &mut Texture, frame: Option<Key>) {
    ui.set_width(SHEET);
    let loaded = thumbnail(ui, editing, path, SHEET);
    let picture = match loaded.as_deref() {
        Some(Ok(picture)) => picture,
        Some(Err(problem)) => {
            ui.label(note(problem).color(theme::WARNING));
            return;
        }
        None => return,
    };
    let (rect, area) = ui.allocate_exact_size(picture.fitted(Vec2::splat(SHEET)), Sense::click_and_drag());
    area.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Sheet's picture"));
    paint_checks(ui, rect);
    picture.paint(ui, rect);
    let mut count = texture.grid[0].saturating_mul(texture.grid[1]) as usize;
    if picture.animations.is_empty() {
        let clicked = grid(ui, &area, picture.size, &mut texture.grid);
        frame.iter().for_each(|key| editing.set(key, clicked.map(|number| Literal::Number(number.into()))));
    }
    ui.horizontal_wrapped(|ui| {
        for (tag, length) in &picture.animations {
            ui.selectable_value(&mut texture.tag, tag.clone(), if tag.is_empty() { "All frames" } else { tag });
            count = if *tag == texture.tag { *length } else { count };
        }
    });
    let Some(frame) = frame.filter(|_| count > 1) else { return };
    ui.horizontal(|ui| {
        for (label, function) in [("Play over the life", "curve"), ("Pick at random", "range")] {
            let all = Literal::call(function, [0.0, count as f64].map(Literal::Number));
            editing.set(&frame, ui.button(label).on_hover_text(format!("frame = {all}")).clicked().then_some(all));
        }
    });
}

/// Draws a grid over a picture of some size, and lets it be changed. Gives the number of a frame that is clicked.
fn grid(ui: &mut Ui, area: &egui::Response, size: [u32; 2], counts: &mut [u32; 2]) -> Option<u32> {
    let share =
        area.interact_pointer_pos().map(|pointer| (area.rect.clamp(pointer) - area.rect.min) / area.rect.size());
    if let Some(share) = share.filter(|_| area.dragged()) {
        // The pointer is at the far corner of the first frame. Only a count that cuts the side evenly will do.
        *counts = [0, 1].map(|axis| {
            let miss = |count: &u32| (1.0 / *count as f32 - share[axis]).abs();
            let even = (1..=MOST_FRAMES).filter(|count| size[axis].is_multiple_of(*count));
            even.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(1)
        });
    }
    let shown = counts.map(|count| count.min(MOST_FRAMES));
    let cell = area.rect.size() / Vec2::from(shown.map(|count| count as f32));
    for (column, row) in (0..shown[1]).flat_map(|row| (0..shown[0]).map(move |column| (column, row))) {
        let frame = Rect::from_min_size(area.rect.min + cell * vec2(column as f32, row as f32), cell);
        ui.painter().rect_stroke(frame, 0.0, Stroke::new(1.0, theme::ACCENT), StrokeKind::Inside);
    }
    ui.horizontal(|ui| {
        for (count, name) in counts.iter_mut().zip(["columns", "rows"]) {
            ui.label(name);
            ui.add(DragValue::new(count).range(1..=MOST_FRAMES).clamp_existing_to_range(false).speed(0.05));
        }
        ui.label(note(format!("{} × {} px a frame", size[0] / counts[0], size[1] / counts[1])));
    });
    ui.label(note("Drag to the far corner of the first frame. Click a frame to show it."));
    let index = |axis: usize, share: Vec2| ((share[axis] * shown[axis] as f32) as u32).min(shown[axis] - 1);
    share.filter(|_| area.clicked()).map(|share| index(1, share) * shown[0] + index(0, share))
}
