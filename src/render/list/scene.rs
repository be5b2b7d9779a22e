//! Decides which part of the target to copy before a rule reads the scene.
//!
//! The scene's texture mirrors a part of the target. Once it does, only what has been drawn since need be copied again.

use super::camera::{Camera, PixelRect};
use crate::level::Rect;

/// Filtering and soft edges reach this many pixels further than geometry does.
const MARGIN: f64 = 3.0;
/// One call of the host's makes no more copies than this, nor copies more than this many times its area. Past either limit,
/// rules read the last copy, so that a script can't hold up a frame with copies.
const MOST_COPIES: usize = 256;
const MOST_AREAS: f64 = 32.0;

#[derive(Default)]
pub struct SceneMirror {
    /// The pixels that the texture holds, and the area of the world that has been drawn to since.
    held: Rect,
    drawn: Rect,
    copies: usize,
    areas_copied: f64,
}

impl SceneMirror {
    pub fn note_drawn(&mut self, area: Rect) {
        self.drawn = self.drawn.union(area);
    }

    /// What to copy so that an area of the world can be `read`. With no camera, any area may lie anywhere in the `whole`.
    pub fn update(&mut self, read: Rect, whole: PixelRect, camera: Option<&Camera>) -> Option<PixelRect> {
        let whole = Rect::from(whole);
        let pixels_of = |area: Rect| {
            let pixels = camera.map_or(whole, |camera| camera.pixels_of(area, whole).grown(MARGIN));
            Rect { min: pixels.min.floor(), max: pixels.max.ceil() }.intersection(whole)
        };
        let size_of = |area: Rect| (area.max - area.min).max(glam::DVec2::ZERO).element_product();
        let is_spent = self.copies >= MOST_COPIES || self.areas_copied >= MOST_AREAS;
        let needed = if is_spent { whole } else { pixels_of(read) };
        let copied = if !self.held.encloses(needed) {
            self.held = needed;
            needed
        } else if is_spent || self.drawn.is_empty() || !pixels_of(self.drawn).overlaps(needed) {
            return None;
        } else {
            pixels_of(self.drawn).intersection(self.held)
        };
        self.drawn = Rect::EMPTY;
        self.copies += 1;
        self.areas_copied += size_of(copied) / size_of(whole);
        let [corner, size] = [copied.min, copied.max - copied.min].map(|pair| pair.as_uvec2().into());
        (size_of(copied) > 0.0).then_some(PixelRect { corner, size })
    }
}
