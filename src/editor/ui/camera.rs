//! Fits the effect's bounds to the stage, and pans and zooms from there.

use egui::{Pos2, Rect, Vec2};

#[derive(Clone, Copy)]
pub struct Camera {
    /// The stage, in the window; and the effect's bounds, in its world.
    pub area: Rect,
    pub bounds: Rect,
    /// From the middle of the bounds to what is in the middle of the stage.
    offset: Vec2,
    /// The window's pixels to one of the script's. With none, the bounds just fit.
    zoom: Option<f32>,
}

impl Default for Camera {
    fn default() -> Self {
        let unit = Rect::from_min_size(Pos2::ZERO, Vec2::ONE);
        Self { area: unit, bounds: unit, offset: Vec2::ZERO, zoom: None }
    }
}

impl Camera {
    pub const ZOOMS: std::ops::RangeInclusive<f32> = 0.05..=20.0;

    pub fn zoom(self) -> f32 {
        self.zoom.unwrap_or((self.area.size() / self.bounds.size()).min_elem().max(*Self::ZOOMS.start()))
    }

    pub fn to_world(self, point: Pos2) -> [f32; 2] {
        (self.bounds.center() + self.offset + (point - self.area.center()) / self.zoom()).into()
    }

    pub fn to_window(self, place: [f32; 2]) -> Pos2 {
        self.area.center() + (Pos2::from(place) - self.bounds.center() - self.offset) * self.zoom()
    }

    pub fn fit(&mut self) {
        self.offset = Vec2::ZERO;
        self.zoom = None;
    }

    pub fn pan(&mut self, by: Vec2) {
        self.offset -= by / self.zoom();
    }

    pub fn look_at(&mut self, place: [f32; 2]) {
        self.offset = Pos2::from(place) - self.bounds.center();
    }

    /// Keeps what is under `point` where it is.
    pub fn zoom_at(&mut self, point: Pos2, zoom: f32) {
        let fixed = self.to_world(point);
        self.zoom = Some(zoom.clamp(*Self::ZOOMS.start(), *Self::ZOOMS.end()));
        self.pan(point - self.to_window(fixed));
    }
}
