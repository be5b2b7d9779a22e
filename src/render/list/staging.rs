//! Lays out a frame's geometry as its groups draw it.

use glam::Vec2;

use super::groups::{Group, Groups};
use crate::{Frame, Geometry, ShaderInput, Sprite, Vertex};

/// Texels in a row of the texture that holds a frame's uniforms.
pub const UNIFORMS_WIDTH: u32 = 1024;

/// What the shader needs of a strip besides a [`Vertex`], to keep its texture straight and to widen it for a glow.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Across {
    width: f32,
    middle_v: f32,
    /// From the middle of its pair to the vertex.
    reach: [f32; 2],
}

impl Across {
    fn of([a, b]: &[Vertex; 2]) -> [Self; 2] {
        let span = Vec2::from(b.position) - Vec2::from(a.position);
        let (width, middle_v) = (span.length(), 0.5 * (a.uv[1] + b.uv[1]));
        [-0.5, 0.5].map(|side| Self { width, middle_v, reach: (side * span).into() })
    }
}

/// Memory that uploading reuses.
#[derive(Default)]
pub struct Staging {
    sprites: Vec<Sprite>,
    sprite_inputs: Vec<ShaderInput>,
    across: Vec<[Across; 2]>,
    indices: Vec<u32>,
}

/// The contents of a back end's buffers.
pub struct Uploads<'a> {
    /// By [`Source`](super::Source).
    pub streams: [&'a [u8]; 5],
    pub indices: &'a [u32],
}

impl Staging {
    pub fn lay_out<'a>(&'a mut self, frame: &'a Frame, groups: &Groups) -> Uploads<'a> {
        let (joins, frame) = (&frame.strips.joins, frame.whole());
        self.across.clear();
        self.across.extend(frame.vertices.as_chunks().0.iter().map(Across::of));
        for join in joins {
            self.across[join.pair].iter_mut().for_each(|it| (it.width, it.middle_v) = (join.width, join.middle_v));
        }
        let of_sprites = groups.all.iter().filter(|group| matches!(group.batch.geometry, Geometry::Sprites(_)));
        let of_strips = groups.all.iter().filter(|group| matches!(group.batch.geometry, Geometry::Strips(_)));
        let shaded = of_sprites.clone().filter(|group| group.batch.shading.is_some());
        let streams = [
            bytemuck::cast_slice(gather(frame.sprites, of_sprites, &mut self.sprites)),
            bytemuck::cast_slice(gather(frame.sprite_inputs, shaded, &mut self.sprite_inputs)),
            bytemuck::cast_slice(frame.vertices),
            bytemuck::cast_slice(&self.across),
            bytemuck::cast_slice(frame.vertex_inputs),
        ];
        Uploads { streams, indices: gather(frame.indices, of_strips, &mut self.indices) }
    }
}

/// The items of some groups, one after another. They are copied only if the frame doesn't have them so already.
fn gather<'a, 'g, T: Copy>(
    items: &'a [T],
    groups: impl Iterator<Item = &'g Group> + Clone,
    copy: &'a mut Vec<T>,
) -> &'a [T] {
    let parts = groups.flat_map(|group| &group.parts).filter(|part| !part.range.is_empty());
    let ranges = parts.map(|part| part.source as usize..part.source as usize + part.range.len());
    if let Some(end) = ranges.clone().try_fold(0, |end, range| (range.start == end).then_some(range.end)) {
        return &items[..end];
    }
    copy.clear();
    ranges.for_each(|range| copy.extend_from_slice(&items[range]));
    copy
}
