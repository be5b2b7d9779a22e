//! Puts together the batches that can share a draw.
//!
//! A batch joins an earlier *group* with the same look in its layer, if drawing it that early can't change the picture:
//! everything drawn in between either lies elsewhere, or has a blend whose order doesn't matter.

use std::{
    ops::{Bound, Range, RangeBounds},
    sync::Arc,
};

use glam::{Vec2, Vec4};

use super::{Selection, occupancy::Occupancy, program::Look};
use crate::{
    Batch, Blend, Frame, Geometry, InstanceId, Sprite,
    frame::{AloneBatches, Canvas, CanvasRole, WholeFrame},
    level::Rect,
};

/// How many of the latest groups a batch may join.
const MOST_CANDIDATES: usize = 64;

/// What one batch brings to a group.
#[derive(Clone)]
pub struct Part {
    /// Its sprites or indices, as they are uploaded; and where they start in the frame.
    pub range: Range<u32>,
    pub source: u32,
    pub extent: Rect,
    pub glow: f32,
}

pub struct Group {
    /// Its first batch, which gives the look. The batch's reach into the scene is the greatest of all the parts'.
    pub batch: Batch,
    /// In order, with no gaps between their ranges.
    pub parts: Vec<Part>,
    pub extent: Rect,
    /// Where its sprites' inputs start, as they are uploaded.
    pub first_input: u32,
    /// Whether it is from an earlier frame, and stands in for a group whose shader is not ready.
    #[cfg(feature = "wgpu30")]
    pub is_held: bool,
}

impl Group {
    pub fn layer(&self) -> i32 {
        self.batch.layer
    }

    pub(super) fn look(&self, has_even_camera: bool) -> Look {
        let is_strip = matches!(self.batch.geometry, Geometry::Strips(_));
        Look::new(is_strip, self.batch.blend, &self.batch.image, self.batch.shading.as_ref(), has_even_camera)
    }

    /// The place of a sprite's input, as it is uploaded.
    pub fn input_of(&self, sprite: u32) -> u32 {
        self.first_input + (sprite - self.parts[0].range.start)
    }

    fn can_draw(&self, batch: &Batch) -> bool {
        let own = &self.batch;
        matches!(
            (&own.geometry, &batch.geometry),
            (Geometry::Sprites(_), Geometry::Sprites(_)) | (Geometry::Strips(_), Geometry::Strips(_))
        ) && (own.blend, own.filter, own.instance, own.canvas)
            == (batch.blend, batch.filter, batch.instance, batch.canvas)
            && Arc::ptr_eq(&own.image, &batch.image)
            && own.shading == batch.shading
    }

    /// Whether the picture is the same whichever is drawn first, even where they overlap.
    fn commutes_with(&self, batch: &Batch) -> bool {
        let own = &self.batch;
        let reads_scene = own.scene_reach.is_some() || batch.scene_reach.is_some();
        own.instance != batch.instance || own.blend == batch.blend && own.blend != Blend::Alpha && !reads_scene
    }
}

#[derive(Default)]
pub struct Groups {
    /// In drawing order.
    pub all: Vec<Group>,
    pub canvases: Vec<Canvas>,
    /// The world's units in one of a script's pixels.
    pub script_pixel: f32,
    alone: AloneBatches,
    /// The groups that glow and are not drawn alone.
    glowing: Vec<usize>,
    /// Memory that is reused.
    extents: Vec<Rect>,
    occupancy: Occupancy,
    spare_parts: Vec<Vec<Part>>,
}

impl Groups {
    pub fn build(&mut self, frame: &Frame) {
        self.script_pixel = frame.script_pixel;
        self.clear();
        self.canvases.extend_from_slice(&frame.canvases);
        let frame = &frame.whole();
        for layer in frame.batches.chunk_by(|a, b| a.layer == b.layer) {
            self.add_layer(layer, frame);
        }
        let (mut next_sprite, mut next_index, mut next_input) = (0, 0, 0);
        for Group { batch, parts, first_input, .. } in &mut self.all {
            let next = match batch.geometry {
                Geometry::Sprites(_) => &mut next_sprite,
                Geometry::Strips(_) => &mut next_index,
                Geometry::Resident(_) => continue,
            };
            let first = *next;
            for part in parts {
                part.range = *next..*next + part.range.len() as u32;
                *next = part.range.end;
            }
            *first_input = next_input;
            if batch.shading.is_some() && matches!(batch.geometry, Geometry::Sprites(_)) {
                next_input += *next - first;
            }
        }
        self.index();
    }

    /// Lets go of the batches' images and shaders. It must be built again before it is drawn.
    pub fn clear(&mut self) {
        self.canvases.clear();
        self.spare_parts.extend(self.all.drain(..).map(|group| group.parts));
    }

    fn index(&mut self) {
        self.alone.find(self.all.iter().map(|group| group.batch.instance));
        self.glowing.clear();
        let glows = |group: &Group| group.batch.instance.is_none() && group.parts.iter().any(|part| part.glow > 0.0);
        self.glowing.extend((0..self.all.len()).filter(|&number| glows(&self.all[number])));
    }

    fn add_layer(&mut self, batches: &[Batch], frame: &WholeFrame) {
        self.extents.clear();
        self.extents.extend(batches.iter().map(|batch| extent_of(batch, frame)));
        // A batch is affected by what it reads, as well as by what it covers.
        let touched = |batch: &Batch, extent: Rect| extent.grown(batch.scene_reach.map_or(0.0, f64::from));
        let may_share = batches.len() > 1;
        if may_share {
            self.occupancy.reset(batches.iter().zip(&self.extents).map(|(batch, &extent)| touched(batch, extent)));
        }
        let first = self.all.len();
        for (batch, &extent) in batches.iter().zip(&self.extents) {
            let area = touched(batch, extent);
            let candidates = first.max(self.all.len().saturating_sub(MOST_CANDIDATES))..self.all.len();
            let joined = candidates.rev().find(|&number| self.all[number].can_draw(batch)).filter(|&number| {
                // A rule that reads the scene must also see the earlier batches of the group itself.
                let passed = number + usize::from(batch.scene_reach.is_none());
                let matters = |later: usize| !self.all[later].commutes_with(batch);
                !(passed..self.all.len()).any(matters) || !self.occupancy.is_covered_from(area, passed, matters)
            });
            let number = joined.unwrap_or_else(|| {
                let mut parts = self.spare_parts.pop().unwrap_or_default();
                parts.clear();
                self.all.push(Group {
                    batch: batch.clone(),
                    parts,
                    extent: Rect::EMPTY,
                    first_input: 0,
                    #[cfg(feature = "wgpu30")]
                    is_held: false,
                });
                self.all.len() - 1
            });
            let (group, range) = (&mut self.all[number], batch.geometry.range().clone());
            group.parts.push(Part { source: range.start, range, extent, glow: batch.glow });
            group.extent = group.extent.union(extent);
            group.batch.scene_reach = group.batch.scene_reach.zip(batch.scene_reach).map(|(all, own)| all.max(own));
            if may_share {
                self.occupancy.add(area, number);
            }
        }
    }

    /// The groups that a call of the host's draws, in order and with their numbers.
    pub fn selected(&self, selection: Selection) -> impl Iterator<Item = (usize, &Group)> + Clone {
        let layers = match selection {
            Selection::Layers(start, end) => {
                let first = self.all.partition_point(|group| !(start, Bound::Unbounded).contains(&group.layer()));
                first..self.all.partition_point(|group| (Bound::Unbounded, end).contains(&group.layer()))
            }
            Selection::Instance(_) => 0..0,
        };
        let shared = layers.filter(|&number| self.all[number].batch.instance.is_none());
        let alone = selection.instance().into_iter().flat_map(|instance| self.alone.of(instance));
        shared.chain(alone).map(|number| (number, &self.all[number]))
    }

    /// The groups that share one glow: those of an instance that is drawn alone, or with `None`, all the others.
    pub(super) fn glowing(&self, instance: Option<InstanceId>) -> impl Iterator<Item = (usize, &Group)> + Clone {
        let shared = self.glowing.iter().copied().filter(move |_| instance.is_none());
        let alone = instance.into_iter().flat_map(|instance| self.alone.of(instance));
        let alone = alone.filter(|&number| self.all[number].parts.iter().any(|part| part.glow > 0.0));
        shared.chain(alone).map(|number| (number, &self.all[number]))
    }

    /// Replaces each group whose shader `is_waited_for` by the `earlier` groups whose shader that shader replaces.
    #[cfg(feature = "wgpu30")]
    pub fn hold(&mut self, earlier: &mut Self, is_waited_for: impl Fn(&crate::Shading) -> bool) {
        for group in std::mem::take(&mut self.all) {
            let Some(shading) = group.batch.shading.as_ref().filter(|shading| is_waited_for(shading)) else {
                self.all.push(group);
                continue;
            };
            for mut held in earlier.all.extract_if(.., |old| old.can_stand_in_for(shading)) {
                (held.is_held, held.batch.layer, held.batch.canvas) = (true, group.layer(), group.batch.canvas);
                self.all.push(held);
            }
        }
        self.index();
    }
}

#[cfg(feature = "wgpu30")]
impl Group {
    pub fn shader_id(&self) -> Option<u64> {
        self.batch.shading.as_ref().map(|shading| shading.shader.id())
    }

    /// Resident sprites and canvases are overwritten by the next frame, so they can't be drawn as they were.
    pub fn can_stand_in_for(&self, shading: &crate::Shading) -> bool {
        self.shader_id() == Some(shading.replaces)
            && !matches!(self.batch.geometry, Geometry::Resident(_))
            && !matches!(self.batch.canvas, CanvasRole::Picture(_))
    }
}

fn extent_of(batch: &Batch, frame: &WholeFrame) -> Rect {
    // The greatest x and y, and then the least, negated. One `max` then widens all four.
    let around = |centre: [f32; 2], reach: Vec2| {
        Vec4::new(centre[0], centre[1], -centre[0], -centre[1]) + Vec4::new(reach.x, reach.y, reach.x, reach.y)
    };
    let with_sprite = |ends: Vec4, sprite: &Sprite| {
        let half = 0.5 * Vec2::from(sprite.size).abs();
        if sprite.rotation == 0.0 {
            return ends.max(around(sprite.position, half));
        }
        // Only a sprite that may widen the extent is worth a sine.
        let is_within = around(sprite.position, Vec2::splat(half.length())).cmple(ends).all();
        if is_within { ends } else { ends.max(around(sprite.position, sprite.reach())) }
    };
    let Range { start, end } = *batch.geometry.range();
    let [start, end] = [start as usize, end as usize];
    let ends = match batch.geometry {
        _ if matches!(batch.canvas, CanvasRole::Picture(_)) => return Rect::EVERYTHING,
        Geometry::Sprites(_) => frame.sprites[start..end].iter().fold(Vec4::NEG_INFINITY, with_sprite),
        Geometry::Strips(_) => {
            let indices = &frame.indices[start..end];
            // Vertices come in pairs, in the order of their indices.
            let last = indices.iter().rev().take(2).max().map_or(0, |&last| last as usize | 1);
            let vertices = frame.vertices[indices[0] as usize..=last].iter();
            vertices.fold(Vec4::NEG_INFINITY, |ends, vertex| ends.max(around(vertex.position, Vec2::ZERO)))
        }
        Geometry::Resident(_) => return Rect::EVERYTHING,
    }
    .as_dvec4();
    Rect { min: -glam::dvec2(ends.z, ends.w), max: glam::dvec2(ends.x, ends.y) }
}
