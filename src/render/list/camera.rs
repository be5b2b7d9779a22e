//! What a camera shows of the world, and where the world lies among a target's pixels.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec2, DVec3};

use crate::level::Rect;

/// A camera for a rectangle of the world, as the columns of a matrix from the world to clip space. The corners are the
/// ones at the top left and bottom right of the screen, so it serves y-down and y-up worlds alike.
pub fn orthographic(top_left: impl Into<[f32; 2]>, bottom_right: impl Into<[f32; 2]>) -> [[f32; 4]; 4] {
    let ([left, top], [right, bottom]) = (top_left.into(), bottom_right.into());
    let scale = glam::vec3(2.0 / (right - left), 2.0 / (top - bottom), 1.0);
    (glam::Mat4::from_scale(scale) * glam::Mat4::from_translation(-0.5 * glam::vec3(left + right, top + bottom, 0.0)))
        .to_cols_array_2d()
}

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// By columns.
    pub clip_from_world: [[f32; 4]; 4],
    /// Whether a target's first row of pixels is at the top of clip space, as in wgpu; and not at the bottom, as in OpenGL.
    pub has_rows_from_top: bool,
    /// Whether the shaders are told the size of the viewport.
    pub knows_viewport: bool,
}

/// The shaders' `Camera`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct CameraBlock {
    pub clip_from_world: [[f32; 4]; 4],
    /// Multiplies every colour.
    pub tint: [f32; 4],
    /// The first and the last pixel of the scene that may be read. With zeros, all of its texture may.
    pub scene_area: [f32; 4],
    /// The target's pixels in a unit of clip space, or 0 if the host hasn't said.
    pub pixels: [f32; 2],
    /// The world's units in one of a script's pixels.
    pub script_pixel: f32,
    padding: f32,
}

impl CameraBlock {
    pub fn new(clip_from_world: [[f32; 4]; 4], viewport_size: [u32; 2], script_pixel: f32) -> Self {
        let pixels = viewport_size.map(|side| side as f32 / 2.0);
        Self { clip_from_world, tint: [1.0; 4], pixels, script_pixel, ..Zeroable::zeroed() }
    }
}

/// Some of a target's pixels, counted from its first row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelRect {
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

impl From<PixelRect> for Rect {
    fn from(PixelRect { corner, size }: PixelRect) -> Self {
        let [min, size] = [corner, size].map(|pair| DVec2::from(pair.map(f64::from)));
        Self { min, max: min + size }
    }
}

impl Camera {
    /// From a point of the plane z = 0 to x, y and w in clip space.
    fn projection(&self) -> DMat3 {
        let [x, y, _, w] = self.clip_from_world.map(|[x, y, _, w]| DVec3::from([x, y, w].map(f64::from)));
        DMat3::from_cols(x, y, w)
    }

    /// Whether a vertex shader can tell how large a pixel is, all over a sprite.
    pub fn is_even(&self) -> bool {
        self.knows_viewport && self.clip_from_world[0][3] == 0.0 && self.clip_from_world[1][3] == 0.0
    }

    /// The world's units in a pixel of a viewport of some size, along each of the world's axes. `None` unless the camera is even.
    pub fn pixel(&self, viewport_size: [u32; 2]) -> Option<DVec2> {
        let (projection, half) = (self.projection(), DVec2::from(viewport_size.map(f64::from)) / 2.0);
        let pixels = [projection.x_axis, projection.y_axis].map(|axis| (axis.truncate() * half).length());
        self.is_even().then(|| projection.z_axis.z.abs() / DVec2::from(pixels))
    }

    /// The upright rectangle round all that it shows.
    pub fn area(&self) -> Rect {
        project(self.projection().inverse(), Rect::between(DVec2::NEG_ONE, DVec2::ONE))
    }

    /// Where an area of the world lies among the pixels of a target, of which the camera covers `viewport`.
    pub fn pixels_of(&self, area: Rect, viewport: Rect) -> Rect {
        let clip = project(self.projection(), area);
        let half =
            0.5 * (viewport.max - viewport.min) * DVec2::new(1.0, if self.has_rows_from_top { -1.0 } else { 1.0 });
        Rect::between(viewport.centre() + half * clip.min, viewport.centre() + half * clip.max)
    }
}

/// It is everything if the rectangle is endless, or reaches the horizon.
fn project(projection: DMat3, Rect { min, max }: Rect) -> Rect {
    let corners = [min, min.with_x(max.x), min.with_y(max.y), max].map(|corner| projection * corner.extend(1.0));
    let points = corners.map(|corner| corner.truncate() / corner.z);
    let is_bounded = corners.iter().all(|corner| corner.z > 0.0) && points.iter().all(|point| point.is_finite());
    if is_bounded { points.map(Rect::at).into_iter().fold(Rect::EMPTY, Rect::union) } else { Rect::EVERYTHING }
}
