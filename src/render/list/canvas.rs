//! Places the picture that a canvas's members are drawn into. It covers what the camera shows.

use std::ops::Range;

use glam::DVec2;

use super::{
    Request,
    camera::{CameraBlock, orthographic},
};
use crate::{ShaderInput, Sprite, frame::Canvas, level::Rect};

/// Textures have a multiple of this many texels along each side, so that they are seldom made again.
const GRAIN: u32 = 64;
/// No picture has more texels along a side.
const LONGEST_SIDE: u32 = 4096;

pub struct CanvasPlan {
    /// The canvas's number in the frame.
    pub number: u8,
    pub area: Rect,
    /// The texels that are used, from the first of the first row.
    pub size: [u32; 2],
    pub camera: CameraBlock,
    /// What draws the picture through the canvas's shader.
    pub sprite: Sprite,
    pub input: ShaderInput,
    /// The commands that draw its members, among those of the list that are for canvases.
    pub commands: Range<usize>,
}

impl CanvasPlan {
    /// `members` is the area that the members cover. `None` if there is nothing to show.
    pub(super) fn new(
        number: u8,
        canvas: &Canvas,
        members: Rect,
        script_pixel: f32,
        request: &Request,
    ) -> Option<Self> {
        // A camera that sees the horizon shows no rectangle of the world.
        let mut area = Some(request.camera.area()).filter(|seen| seen.min.is_finite()).unwrap_or(members);
        let (unit, most) = (f64::from(script_pixel), f64::from(request.longest_side.min(LONGEST_SIDE)));
        let texel = match canvas.cell.map(|cell| cell * unit) {
            None => request.camera.pixel(request.viewport_size).unwrap_or(DVec2::splat(unit)),
            Some(finest) => {
                let excess = (area.max - area.min).max_element() / (finest * (most - 2.0));
                let cell = finest * excess.log2().ceil().max(0.0).exp2();
                area = Rect { min: (area.min / cell).floor() * cell, max: (area.max / cell).ceil() * cell };
                DVec2::splat(cell)
            }
        };
        let extent = area.max - area.min;
        // A side that rounding has put just past a whole number of texels is that number.
        let size = (extent / texel - 0.01).ceil().clamp(DVec2::ONE, DVec2::splat(most)).as_uvec2().into();
        let [min, max] = [area.min, area.max].map(|corner| corner.as_vec2());
        let is_least_first = (canvas.down > 0.0) == request.camera.has_rows_from_top;
        let [top, bottom] = if is_least_first { [min.y, max.y] } else { [max.y, min.y] };
        let camera = CameraBlock::new(orthographic([min.x, top], [max.x, bottom]), size, script_pixel);
        let sprite = Sprite {
            position: area.centre().as_vec2().into(),
            size: (extent * DVec2::new(1.0, canvas.down)).as_vec2().into(),
            color: [u8::MAX; 4],
            intensity: 1.0,
            ..Sprite::default()
        };
        let mut input = canvas.input;
        input.numbers[..2].copy_from_slice(&(extent / unit).as_vec2().to_array());
        let is_sound = !area.is_empty() && camera.clip_from_world.as_flattened().iter().all(|it| it.is_finite());
        is_sound.then_some(Self { number, area, size, camera, sprite, input, commands: 0..0 })
    }

    /// The size to make the picture's texture, unless the `old` size will do.
    pub fn new_texture_size(&self, old: [u32; 2]) -> Option<[u32; 2]> {
        let is_enough = self.size[0] <= old[0] && self.size[1] <= old[1];
        (!is_enough).then(|| [0, 1].map(|axis| self.size[axis].next_multiple_of(GRAIN).max(old[axis])))
    }

    /// The region that the picture is of a texture of some size.
    pub fn region(&self, texture_size: [u32; 2]) -> [f32; 4] {
        let [right, bottom] = [0, 1].map(|axis| self.size[axis] as f32 / texture_size[axis] as f32);
        [0.0, 0.0, right, bottom]
    }
}
