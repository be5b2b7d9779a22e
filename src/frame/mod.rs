//! What to draw: plain, owned data for any renderer.
//!
//! A [`Frame`] has the geometry of everything in view, and a list of [`Batch`]es in the order to draw them. A batch is one
//! draw call: a range of the geometry, with an image, a blend and perhaps a shader.
//!
//! | geometry | is |
//! |---|---|
//! | sprites | One [`Sprite`] for each particle, which the renderer expands to a rectangle. |
//! | strips | Indexed triangles of [`Vertex`]es, for ribbons, beams and trails. |
//! | resident | Sprites that are still in a buffer of the GPU that simulated them. |
//!
//! A frame holds its own images and shaders, and nothing of Lua or of the runtime. It can so go to a render thread, and a
//! renderer that has lost its device needs nothing but the next frame. `shading` has what a pixel rule's shader reads,
//! `canvas` has what only the library's renderers draw, `culling` leaves out what is not in view, `coverage` measures what is, and `preloads` lists what later frames may draw.

mod canvas;
mod coverage;
mod culling;
mod preloads;
mod resident;
mod shading;
mod strips;
mod withheld;

use std::{fmt, ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};

#[cfg(any(feature = "opengl", feature = "wgpu30"))]
pub(crate) use self::withheld::WholeFrame;
use self::withheld::Withheld;
pub(crate) use self::{
    canvas::{Canvas, CanvasRole, MOST_CANVASES},
    coverage::{FREE_SHARE, Screen, THINNEST},
    preloads::{Preload, Preloads},
    resident::{Buffer, Handle, Packed},
    shading::{MOST_MAPS, MOST_UNIFORMS},
    strips::{JoinPair, StripCopy, StripMark, Strips},
};
pub use self::{
    resident::ResidentSprites,
    shading::{Shader, ShaderInput, Shading},
};
use crate::{Image, InstanceId};

/// A glow spreads over no more than this many of a script's pixels.
pub(crate) const GLOW_REACH: f32 = 68.0;

/// One textured rectangle, in the host's units.
///
/// The corner that shows the top left of the image is at `position + rotate(-size / 2, rotation)`, and the bottom
/// right at `position + rotate(size / 2, rotation)`, where a positive angle turns +x towards +y. A negative size
/// mirrors; in a y-up world heights are negative, so images come out upright. Every number is finite.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Sprite {
    /// The centre.
    pub position: [f32; 2],
    /// Width and height.
    pub size: [f32; 2],
    /// In radians.
    pub rotation: f32,
    /// sRGB red, green, blue and alpha, not premultiplied. It multiplies the image.
    pub color: [u8; 4],
    /// Multiplies red, green and blue.
    pub intensity: f32,
    /// Which of the image's regions to show.
    pub region: u32,
}

/// A corner of a strip's triangles, in the host's units. Every number is finite.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// Where it is.
    pub position: [f32; 2],
    /// The place in the whole image, from 0, 0 at the top left to 1, 1.
    pub uv: [f32; 2],
    /// sRGB red, green, blue and alpha, not premultiplied. It multiplies the image.
    pub color: [u8; 4],
    /// Multiplies red, green and blue.
    pub intensity: f32,
}

/// How a colour `c` with alpha `a` meets what is already drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// `c·a + under·(1 − a)`
    #[default]
    Alpha,
    /// `c·a + under`
    Add,
    /// `under·(c·a + 1 − a)`
    Multiply,
    /// `under + c·a·(1 − under)`
    Screen,
    /// `under·(1 + c·a)`
    Light,
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Smooth.
    #[default]
    Linear,
    /// Hard pixels.
    Nearest,
}

/// What a batch draws.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Geometry {
    /// A range of [`Frame::sprites`].
    Sprites(Range<u32>),
    /// A range of [`Frame::indices`]: triangles of either winding, three indices each.
    Strips(Range<u32>),
    /// Sprites of an emitter [on the GPU](crate::Placement::Gpu). A runtime that has no simulator gives none.
    Resident(ResidentSprites),
}

impl Geometry {
    #[inline]
    pub(crate) fn range(&self) -> &Range<u32> {
        let (Self::Sprites(range) | Self::Strips(range) | Self::Resident(ResidentSprites { range, .. })) = self;
        range
    }
}

/// Everything that one draw call can cover.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// What to draw.
    pub geometry: Geometry,
    /// The emitter's `layer` plus the instance's layer offset.
    pub layer: i32,
    /// The texture.
    pub image: Arc<Image>,
    /// How to blend it.
    pub blend: Blend,
    /// How to sample it.
    pub filter: Filter,
    /// The instance that it is a part of, if that is [drawn alone](crate::Instance::set_drawn_alone).
    pub instance: Option<InstanceId>,
    /// Its own shader, if it has one. A renderer that ignores this draws the plain geometry.
    pub shading: Option<Shading>,
    /// The emitter's `glow`: how many times over its light is blurred and added. A renderer may ignore this.
    pub glow: f32,
    /// If its shader reads the scene, how far from a pixel along either axis, in the host's units. It may be infinite.
    pub(crate) scene_reach: Option<f32>,
    /// It rises before and after each emitter that reads the scene, and at each border of a canvas.
    pub(crate) turn: usize,
    pub(crate) canvas: CanvasRole,
}

impl Batch {
    fn new(geometry: Geometry, material: &Material) -> Self {
        let Material { layer, image, blend, filter, instance, shading, glow, scene_reach, turn, canvas } = *material;
        let (image, shading) = (image.clone(), shading.cloned());
        Self { geometry, layer, image, blend, filter, instance, shading, glow, scene_reach, turn, canvas }
    }

    /// Whether it has a material's image, shader and maps.
    #[inline(always)]
    fn has_resources_of(&self, material: &Material) -> bool {
        Arc::ptr_eq(&self.image, material.image)
            && self.shading.as_ref().map(Shading::identity) == material.shading.map(Shading::identity)
    }

    /// Becomes a new batch of a material whose [resources](Self::has_resources_of) it has.
    #[inline(always)]
    fn reuse(&mut self, geometry: Geometry, material: &Material) {
        let Material { layer, blend, filter, instance, glow, scene_reach, turn, canvas, .. } = *material;
        (self.layer, self.blend, self.filter, self.instance) = (layer, blend, filter, instance);
        (self.glow, self.scene_reach, self.turn, self.canvas) = (glow, scene_reach, turn, canvas);
        self.geometry = geometry;
    }

    #[inline]
    pub(crate) fn material(&self) -> Material<'_> {
        Material {
            layer: self.layer,
            image: &self.image,
            blend: self.blend,
            filter: self.filter,
            instance: self.instance,
            shading: self.shading.as_ref(),
            glow: self.glow,
            scene_reach: self.scene_reach,
            turn: self.turn,
            canvas: self.canvas,
        }
    }

    /// Takes in the geometry that comes next, if it can be drawn in the same call.
    #[inline(always)]
    fn absorb(&mut self, next: &Geometry, material: &Material) -> bool {
        let is_alike = self.material() == *material;
        match (&mut self.geometry, next) {
            (Geometry::Sprites(range), Geometry::Sprites(added))
            | (Geometry::Strips(range), Geometry::Strips(added))
                if is_alike =>
            {
                range.end = added.end;
                true
            }
            (Geometry::Resident(sprites), Geometry::Resident(added))
                if is_alike && sprites.buffer == added.buffer && sprites.range.end == added.range.start =>
            {
                sprites.range.end = added.range.end;
                true
            }
            _ => false,
        }
    }
}

/// The look that geometry must share to share a batch.
#[derive(Clone, Copy)]
pub(crate) struct Material<'a> {
    pub layer: i32,
    pub image: &'a Arc<Image>,
    pub blend: Blend,
    pub filter: Filter,
    pub instance: Option<InstanceId>,
    pub shading: Option<&'a Shading>,
    pub glow: f32,
    pub scene_reach: Option<f32>,
    pub turn: usize,
    pub canvas: CanvasRole,
}

impl PartialEq for Material<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.image, other.image)
            && (self.layer, self.blend, self.filter, self.instance)
                == (other.layer, other.blend, other.filter, other.instance)
            && self.shading == other.shading
            && (self.glow, self.turn) == (other.glow, other.turn)
    }
}

const WORDS: usize = size_of::<Sprite>() / size_of::<u32>();
/// Bytes in a cache line.
const LINE: usize = 64;

/// One picture's worth of geometry, filled by [`Runtime::write_frame`](crate::Runtime::write_frame).
///
/// Keep one and reuse it: once it has grown, filling it allocates nothing.
#[derive(Clone, Default)]
pub struct Frame {
    /// Holds the sprites from `first` on, which starts a cache line. It is longer than they need, so that reuse does not
    /// clear memory that is about to be overwritten.
    words: Vec<u32>,
    first: usize,
    sprite_count: usize,
    pub(crate) strips: Strips,
    /// While it is being filled, those from `batch_count` on are left from the last time. Taking one over saves counting
    /// references to its image, which stalls the processor.
    batches: Vec<Batch>,
    batch_count: usize,
    pub(crate) canvases: Vec<Canvas>,
    withheld: Withheld,
    alone: AloneBatches,
    pub(crate) preloads: Arc<Preloads>,
    pub(crate) packed: Vec<Packed>,
    pub(crate) sprite_inputs: shading::Inputs,
    /// A whole number of fours.
    pub(crate) uniforms: Vec<f32>,
    /// The host's units in one of a script's pixels.
    pub(crate) script_pixel: f32,
}

/// Finds the batches of each instance that is drawn alone.
#[derive(Clone, Default)]
pub(crate) struct AloneBatches(Vec<(InstanceId, usize)>);

impl AloneBatches {
    /// Takes the instance of each batch, if it has one.
    pub fn find(&mut self, instances: impl Iterator<Item = Option<InstanceId>>) {
        self.0.clear();
        self.0.extend(instances.enumerate().filter_map(|(place, instance)| Some((instance?, place))));
        self.0.sort_unstable();
    }

    /// Their places among all batches, in order.
    pub fn of(&self, instance: InstanceId) -> impl Iterator<Item = usize> + Clone {
        let first = self.0.partition_point(|entry| entry.0 < instance);
        self.0[first..].iter().take_while(move |entry| entry.0 == instance).map(|entry| entry.1)
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut frame = f.debug_struct("Frame");
        frame
            .field("sprites", &self.sprites())
            .field("vertices", &self.vertices())
            .field("indices", &self.indices())
            .field("batches", &self.batches)
            .finish()
    }
}

impl Frame {
    /// An empty frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// The batches, in drawing order. Layers never decrease. Batches that [read the scene](Shader::reads_scene) are left
    /// out, with a warning, until you say that [you can draw them](crate::Runtime::set_scene_available).
    pub fn batches(&self) -> &[Batch] {
        let (offered, withheld) = self.batches.split_at(self.batches.len() - self.withheld.batches);
        let remedy = "a renderer of your own must copy the scene, and say so with set_scene_available";
        withheld.iter().flat_map(|batch| &batch.shading).for_each(|it| it.shader.warn_of_missing_scene(remedy));
        offered
    }

    /// The batches of an instance that is [drawn alone](crate::Instance::set_drawn_alone), in drawing order.
    pub fn batches_of(&self, instance: InstanceId) -> impl Iterator<Item = &Batch> {
        self.alone.of(instance).map(|place| &self.batches[place])
    }

    fn all_sprites(&self) -> &[Sprite] {
        bytemuck::cast_slice(&self.words[self.first..][..self.sprite_count * WORDS])
    }

    /// Every batch's sprites, but for those that are [resident](Geometry::Resident).
    pub fn sprites(&self) -> &[Sprite] {
        &self.all_sprites()[..self.sprite_count - self.withheld.sprites]
    }

    /// Every strip's vertices, in pairs that lie across it.
    pub fn vertices(&self) -> &[Vertex] {
        &self.strips.vertices[..self.strips.vertex_count - self.withheld.vertices]
    }

    /// Indices into [`Frame::vertices`].
    pub fn indices(&self) -> &[u32] {
        &self.strips.indices[..self.strips.index_count - self.withheld.indices]
    }

    /// For each sprite of a batch that has [shading](Batch::shading), at the same place as in [`Frame::sprites`], what its
    /// shader reads. Those of other sprites mean nothing, and may be missing from the end.
    pub fn sprite_inputs(&self) -> &[ShaderInput] {
        self.sprite_inputs.up_to(self.sprites().len())
    }

    /// The same for [`Frame::vertices`].
    pub fn vertex_inputs(&self) -> &[ShaderInput] {
        self.strips.inputs.up_to(self.vertices().len())
    }

    /// The params and outside values that shaders read, for every instance. There are at most 2²⁰ fours.
    pub fn uniforms(&self) -> &[[f32; 4]] {
        self.uniforms.as_chunks().0
    }

    /// Replaces what it holds with what `add` adds. Unless the host `has_scene`, the batches that read the scene must be
    /// added last, and are [withheld](Withheld).
    pub(crate) fn refill(&mut self, has_scene: bool, add: impl FnOnce(&mut Self)) {
        self.withheld.clear();
        [self.sprite_count, self.sprite_inputs.count, self.batch_count] = [0; 3];
        self.uniforms.clear();
        self.canvases.clear();
        self.strips.clear();
        add(self);
        self.batches.truncate(self.batch_count);
        if !has_scene {
            self.withhold();
        }
        self.put_canvases_in_order();
        self.alone.find(self.batches[..self.batch_count - self.withheld.batches].iter().map(|batch| batch.instance));
    }

    /// Adds `count` sprites to the batches, and gives the place of the first. They are yet to be written.
    #[inline(always)]
    pub(crate) fn add_sprites(&mut self, count: usize, material: &Material) -> usize {
        let start = self.sprite_count;
        self.sprite_count += count;
        self.add_batch(Geometry::Sprites(start as u32..self.sprite_count as u32), material);
        start
    }

    /// All that have been added, for the caller to write.
    pub(crate) fn sprites_mut(&mut self) -> &mut [Sprite] {
        let words = self.sprite_count * WORDS;
        if self.words.len() < self.first + words {
            self.words = vec![0; words + words / 8 + LINE / size_of::<u32>()];
            self.first = self.words.as_ptr().addr().wrapping_neg() % LINE / size_of::<u32>();
        }
        bytemuck::cast_slice_mut(&mut self.words[self.first..][..words])
    }

    /// Adds to the batches the strips that have been added since a mark.
    pub(crate) fn add_strips_since(&mut self, start: StripMark, material: &Material) {
        self.add_batch(Geometry::Strips(start.indices as u32..self.strips.index_count as u32), material);
    }

    // A browser is spared the download of a copy for each caller.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn add_batch(&mut self, geometry: Geometry, material: &Material) {
        if geometry.range().is_empty() {
            return;
        }
        if self.batches[..self.batch_count].last_mut().is_some_and(|last| last.absorb(&geometry, material)) {
            return;
        }
        match self.batches.get_mut(self.batch_count) {
            Some(old) if old.has_resources_of(material) => old.reuse(geometry, material),
            _ => self.replace_batch(geometry, *material),
        }
        self.batch_count += 1;
    }

    /// Writes the next batch, where the batch that is left from the last time has another image or shader.
    #[inline(never)]
    fn replace_batch(&mut self, geometry: Geometry, material: Material) {
        // When an earlier instance ends, each batch comes a few places sooner than it did.
        let left = &mut self.batches[self.batch_count..];
        if let Some(alike @ 1..) = left.iter().take(4).position(|old| Arc::ptr_eq(&old.image, material.image)) {
            let (first, later) = left.split_at_mut(alike);
            std::mem::swap(&mut first[0].image, &mut later[0].image);
        }
        match self.batches.get_mut(self.batch_count) {
            Some(old) if old.has_resources_of(&material) => old.reuse(geometry, &material),
            Some(old) => *old = Batch::new(geometry, &material),
            None => self.batches.push(Batch::new(geometry, &material)),
        }
    }
}
