//! Panning and zooming.

use egui::{Pos2, Vec2};

#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    /// The point at the window's top left, from the top left of the bounds.
    origin: Vec2,
    pub zoom: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { origin: Vec2::ZERO, zoom: 1.0 }
    }
}

impl Camera {
    pub const ZOOMS: std::ops::RangeInclusive<f32> = 0.1..=20.0;

    /// Where a point of the window is in a world whose bounds start at `corner`.
    pub fn to_world(self, point: Pos2, corner: [f32; 2]) -> [f32; 2] {
        (Vec2::from(corner) + self.origin + point.to_vec2() / self.zoom).into()
    }

    pub fn to_window(self, place: [f32; 2], corner: [f32; 2]) -> Pos2 {
        ((Vec2::from(place) - Vec2::from(corner) - self.origin) * self.zoom).to_pos2()
    }

    pub fn pan(&mut self, by: Vec2) {
        self.origin -= by / self.zoom;
    }

    /// Zooms, keeping what is under `point` where it is.
    pub fn zoom_at(&mut self, point: Pos2, zoom: f32) {
        let fixed = Vec2::from(self.to_world(point, [0.0; 2]));
        self.zoom = zoom.clamp(*Self::ZOOMS.start(), *Self::ZOOMS.end());
        self.origin = fixed - point.to_vec2() / self.zoom;
    }
}
