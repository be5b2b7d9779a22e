//! Places the small picture that glowing emitters are drawn into and blurred in.
//!
//! The picture lies in the world and not on the screen, on a grid of whole cells. So a glow spreads over the same part of
//! the world at any zoom or resolution, and doesn't shimmer as the camera moves.

use bytemuck::{Pod, Zeroable};

use super::camera::{CameraBlock, orthographic};
use crate::{frame::GLOW_REACH, level::Rect};

/// The side of a cell, in a script's pixels. The blur's weights are for this size.
const CELL: f64 = 4.0;
/// A picture that would have more cells than this along a side has cells twice as large, as often as it takes.
const MOST_CELLS: f64 = 768.0;
/// Textures have a multiple of this many texels along each side, so that they are seldom made again.
const GRAIN: u32 = 64;

/// The stages of the blur. Each is a float texture of the same size.
#[derive(Clone, Copy)]
pub enum Picture {
    Unblurred,
    Across,
    Blurred,
}

/// The shaders' `Glow`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct GlowBlock {
    /// The least corner and the size of the part of the world that the picture shows.
    pub(super) area: [f32; 4],
    /// The picture's size in texels.
    pub(super) size: [f32; 2],
    /// The texels in the finest cell.
    pub(super) spacing: f32,
    /// What the picture is multiplied by as it is added.
    pub(super) gain: f32,
}

pub struct GlowPlan {
    pub area: Rect,
    /// The texels that are used, from the first of the first row.
    pub size: [u32; 2],
    pub camera: CameraBlock,
    pub block: GlowBlock,
}

impl GlowPlan {
    /// `extent` covers what glows, and `seen` the area from which light can spread into view. `None` if nothing shows.
    pub(super) fn new(extent: Rect, seen: Rect, gain: f32, script_pixel: f32, has_rows_from_top: bool) -> Option<Self> {
        let wanted = extent.grown(f64::from(GLOW_REACH * script_pixel)).intersection(seen);
        let longest = (wanted.max - wanted.min).max_element();
        if wanted.is_empty() || !(longest as f32).is_finite() {
            return None;
        }
        let finest = CELL * f64::from(script_pixel);
        let coarseness = (longest / (finest * MOST_CELLS)).log2().ceil().max(0.0).exp2();
        let cell = finest * coarseness;
        let area = Rect { min: (wanted.min / cell).floor() * cell, max: ((wanted.max / cell).floor() + 1.0) * cell };
        let cells =
            ((area.max - area.min) / cell).round().clamp(glam::DVec2::ONE, glam::DVec2::splat(2.0 * MOST_CELLS));
        let size = cells.as_uvec2().into();
        let [min, max] = [area.min, area.max].map(|corner| corner.as_vec2());
        let [top, bottom] = if has_rows_from_top { [min.y, max.y] } else { [max.y, min.y] };
        let camera = CameraBlock::new(orthographic([min.x, top], [max.x, bottom]), size, script_pixel);
        let block = GlowBlock {
            area: [min.x, min.y, max.x - min.x, max.y - min.y],
            size: cells.as_vec2().into(),
            spacing: coarseness.recip() as f32,
            gain,
        };
        camera.clip_from_world.as_flattened().iter().all(|it| it.is_finite()).then_some(Self {
            area,
            size,
            camera,
            block,
        })
    }

    /// The size to make the pictures' textures, unless the `old` size will do.
    pub fn new_texture_size(&self, old: [u32; 2]) -> Option<[u32; 2]> {
        let is_enough = self.size[0] <= old[0] && self.size[1] <= old[1];
        (!is_enough).then(|| [0, 1].map(|axis| self.size[axis].next_multiple_of(GRAIN).max(old[axis])))
    }
}
