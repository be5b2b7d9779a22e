//! Cuts a frame into the parts that are sorted among sprites.

use std::ops::RangeInclusive;

use moonspark::wgpu30::Renderer;

use crate::planes::{Plane, Planes};

/// Half of a plane: either its scripts' negative layers, which are behind the sprites at its z, or all its other layers.
pub struct Slice {
    pub plane: Plane,
    pub is_behind: bool,
    /// From the first to the last of the runtime's layers that have anything in them.
    pub layers: RangeInclusive<i32>,
    pub reads_scene: bool,
}

impl Slice {
    /// The nearest number to its plane's z, so that only the sprites at exactly that z lie between the plane's two slices.
    pub fn sort_key(&self) -> f32 {
        if self.is_behind { self.plane.z.0.next_down() } else { self.plane.z.0.next_up() }
    }
}

/// Replaces `slices` with the slices of the prepared frame that have anything in them.
pub fn cut(renderer: &Renderer, planes: &Planes, slices: &mut Vec<Slice>) {
    slices.clear();
    let (mut used, mut reading) = (renderer.layers().peekable(), renderer.scene_layers().peekable());
    for (index, (plane, layers)) in planes.iter().enumerate() {
        for (is_behind, end) in [(true, planes.origin(index)), (false, layers.end)] {
            // A range can't hold the greatest layer, which is where the runtime puts any layer that is greater still.
            let is_within = |layer: &i32| *layer < end || end == i32::MAX;
            let Some(first) = used.next_if(is_within) else { continue };
            let last = std::iter::from_fn(|| used.next_if(is_within)).last().unwrap_or(first);
            let reads_scene = std::iter::from_fn(|| reading.next_if(is_within)).count() > 0;
            slices.push(Slice { plane: plane.clone(), is_behind, layers: first..=last, reads_scene });
        }
    }
}
