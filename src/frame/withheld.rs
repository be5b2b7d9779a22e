//! Keeps the batches that read the scene from a host's own renderer, which would draw them as plain sprites, until the host
//! says that it has a scene. They and their geometry are at the end of the frame, where only the library's renderers look.

use super::{Batch, Frame, Geometry};
#[cfg(any(feature = "opengl", feature = "wgpu30"))]
use super::{ShaderInput, Sprite, Vertex};

/// How many of each are at the end of the frame.
#[derive(Clone, Default)]
pub(super) struct Withheld {
    pub batches: usize,
    pub sprites: usize,
    pub vertices: usize,
    pub indices: usize,
    /// If any are withheld or there are canvases, all of the frame's batches and canvases in drawing order.
    in_order: Vec<Batch>,
}

impl Withheld {
    pub fn clear(&mut self) {
        [self.batches, self.sprites, self.vertices, self.indices] = [0; 4];
        self.in_order.clear();
    }
}

/// All that a frame has to draw, withheld or not.
#[cfg(any(feature = "opengl", feature = "wgpu30"))]
pub(crate) struct WholeFrame<'a> {
    pub batches: &'a [Batch],
    pub sprites: &'a [Sprite],
    pub sprite_inputs: &'a [ShaderInput],
    pub vertices: &'a [Vertex],
    pub vertex_inputs: &'a [ShaderInput],
    pub indices: &'a [u32],
}

impl Frame {
    pub(super) fn withhold(&mut self) {
        let (offered, withheld) =
            self.batches.split_at(self.batches.partition_point(|batch| batch.scene_reach.is_none()));
        if withheld.is_empty() {
            return;
        }
        self.withheld.batches = withheld.len();
        for batch in withheld.iter().rev() {
            let first = batch.geometry.range().start as usize;
            match batch.geometry {
                Geometry::Sprites(_) => self.withheld.sprites = self.sprite_count - first,
                Geometry::Strips(_) => {
                    self.withheld.indices = self.strips.index_count - first;
                    self.withheld.vertices = self.strips.vertex_count - self.strips.indices[first] as usize;
                }
                Geometry::Resident(_) => {}
            }
        }
        let mut offered = offered.iter().peekable();
        for batch in withheld {
            let earlier = std::iter::from_fn(|| offered.next_if(|other| other.turn < batch.turn));
            self.withheld.in_order.extend(earlier.chain([batch]).cloned());
        }
        self.withheld.in_order.extend(offered.cloned());
    }

    pub(super) fn put_canvases_in_order(&mut self) {
        let in_order = &mut self.withheld.in_order;
        if in_order.is_empty() && !self.canvases.is_empty() {
            in_order.extend_from_slice(&self.batches);
        }
        for canvas in &self.canvases {
            in_order.insert(in_order.partition_point(|batch| batch.turn < canvas.batch.turn), canvas.batch.clone());
        }
    }

    #[cfg(any(feature = "opengl", feature = "wgpu30"))]
    pub(crate) fn whole(&self) -> WholeFrame<'_> {
        WholeFrame {
            batches: if self.withheld.in_order.is_empty() { &self.batches } else { &self.withheld.in_order },
            sprites: self.all_sprites(),
            sprite_inputs: self.sprite_inputs.up_to(self.sprite_count),
            vertices: &self.strips.vertices[..self.strips.vertex_count],
            vertex_inputs: self.strips.inputs.up_to(self.strips.vertex_count),
            indices: &self.strips.indices[..self.strips.index_count],
        }
    }
}
