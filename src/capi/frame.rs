//! What to draw, for a host with a renderer of its own. Sprites, vertices, indices and pixels are lent as they are, with no copy.

use std::{ffi::c_char, mem::MaybeUninit, ptr, sync::Arc};

use self::{moonspark_blend::*, moonspark_filter::*, moonspark_geometry::*};
use super::{
    arena::Arena,
    instances::moonspark_instance,
    lifetimes::Lifetimes,
    pointers::output,
    runtime::{Host, moonspark_runtime},
    status::{guard, moonspark_status},
};
use crate::{Batch, Blend, DrawOrder, Filter, Frame, Geometry, Image, Runtime, ShaderInput, Shading, Sprite, Vertex};

/// What a batch's range counts.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_geometry {
    /// The frame's sprites.
    MOONSPARK_GEOMETRY_SPRITES = 0,
    /// The frame's indices: three for each triangle, of either winding.
    MOONSPARK_GEOMETRY_STRIPS = 1,
}

/// How a colour c with alpha a meets what is under it.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_blend {
    /// c * a + under * (1 - a)
    MOONSPARK_BLEND_ALPHA = 0,
    /// c * a + under
    MOONSPARK_BLEND_ADD = 1,
    /// under * (c * a + 1 - a)
    MOONSPARK_BLEND_MULTIPLY = 2,
    /// under + c * a * (1 - under)
    MOONSPARK_BLEND_SCREEN = 3,
    /// under * (1 + c * a)
    MOONSPARK_BLEND_LIGHT = 4,
}

/// How an image is sampled.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_filter {
    /// Smooth.
    MOONSPARK_FILTER_LINEAR = 0,
    /// Hard pixels.
    MOONSPARK_FILTER_NEAREST = 1,
}

/// A part of an image, from 0, 0 at the top left to 1, 1.
#[repr(C)]
pub struct moonspark_region {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

/// A texture. Upload it when its id is new or its version has changed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_image {
    /// Unique within the process, and never 0.
    pub id: u64,
    /// Rises each time it is reloaded with other pixels, and perhaps another size.
    pub version: u64,
    pub width: u32,
    pub height: u32,
    /// sRGB red, green, blue and alpha bytes, not premultiplied, in rows from the top with no padding.
    pub pixels: *const u8,
    /// What a sprite's `region` indexes.
    pub regions: *const moonspark_region,
    pub region_count: u32,
    /// How many mipmap levels, the full size included, can be made before one region bleeds into another.
    pub mip_levels: u32,
}

/// How a batch is coloured, if its emitter has a pixel rule, `additive` or `frame_blend`. The source defines
/// `vec4 moonspark_pixel(vec2 uv, vec2 position, vec3 color, mat4 inputs)`; the embedding manual says how to call it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_shading {
    /// Within a process, it is the same for the same source, and never 0. Keep your programs by it.
    pub id: u64,
    pub wgsl: *const c_char,
    /// GLSL 3.30 or GLSL ES 3.00, with no #version or precision.
    pub glsl: *const c_char,
    /// Whether it needs a copy of all that has been drawn before its batch.
    pub reads_scene: bool,
    /// Up to four images, which repeat.
    pub maps: *const *const moonspark_image,
    pub map_count: usize,
}

/// Everything that one draw call can cover.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_batch {
    pub geometry: moonspark_geometry,
    /// Its first sprite or index.
    pub first: u32,
    /// How many sprites or indices it has.
    pub count: u32,
    /// The emitter's layer plus the instance's layer offset.
    pub layer: i32,
    pub blend: moonspark_blend,
    pub filter: moonspark_filter,
    pub image: *const moonspark_image,
    /// The instance that it is a part of, if that is drawn alone. Otherwise zero.
    pub instance: moonspark_instance,
    /// Its own shader, or NULL. A renderer that ignores this draws the plain geometry.
    pub shading: *const moonspark_shading,
    /// The emitter's `glow`: how many times over its light is blurred and added. A renderer may ignore this.
    pub glow: f32,
}

/// One picture's worth of geometry. Don't follow the pointer of an array whose count is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_frame {
    /// In drawing order. Layers never decrease.
    pub batches: *const *const moonspark_batch,
    pub batch_count: usize,
    pub sprites: *const Sprite,
    pub sprite_count: usize,
    pub vertices: *const Vertex,
    pub vertex_count: usize,
    /// Indices into `vertices`.
    pub indices: *const u32,
    pub index_count: usize,
    /// For each sprite and vertex of a batch that has shading, at the same place, what its shader reads. Those of others
    /// mean nothing, and may be missing from the end.
    pub sprite_inputs: *const ShaderInput,
    pub sprite_input_count: usize,
    pub vertex_inputs: *const ShaderInput,
    pub vertex_input_count: usize,
    /// The params and outside values that shaders read: `uniform_count` vectors of four floats, and at most 2^20.
    pub uniforms: *const f32,
    pub uniform_count: usize,
    /// The ids of the images and shaders of earlier frames that no effect or texture holds any more. Free your textures and
    /// programs for them. Each is listed once, in the first frame after it has gone.
    pub dead_images: *const u64,
    pub dead_image_count: usize,
    pub dead_shaders: *const u64,
    pub dead_shader_count: usize,
}

fn image(image: &Image) -> moonspark_image {
    moonspark_image {
        id: image.id(),
        version: image.version(),
        width: image.width(),
        height: image.height(),
        pixels: image.pixels().as_ptr(),
        regions: image.regions().as_ptr().cast(),
        region_count: image.regions().len() as u32,
        mip_levels: image.mip_levels(),
    }
}

fn shading(arena: &mut Arena, Shading { shader, maps, .. }: &Shading) -> *const moonspark_shading {
    let described = moonspark_shading {
        id: shader.id(),
        wgsl: shader.terminated_sources()[0].as_ptr().cast(),
        glsl: shader.terminated_sources()[1].as_ptr().cast(),
        reads_scene: shader.reads_scene(),
        maps: arena.each(maps.iter().map(|map| image(map)).collect()),
        map_count: maps.len(),
    };
    arena.one(described)
}

fn batch(arena: &mut Arena, batch: &Batch, image: *const moonspark_image) -> moonspark_batch {
    let (geometry, range) = match &batch.geometry {
        Geometry::Sprites(range) => (MOONSPARK_GEOMETRY_SPRITES, range),
        Geometry::Strips(range) => (MOONSPARK_GEOMETRY_STRIPS, range),
        Geometry::Resident(_) => unreachable!("C can give a runtime no simulator"),
    };
    let blend = match batch.blend {
        Blend::Alpha => MOONSPARK_BLEND_ALPHA,
        Blend::Add => MOONSPARK_BLEND_ADD,
        Blend::Multiply => MOONSPARK_BLEND_MULTIPLY,
        Blend::Screen => MOONSPARK_BLEND_SCREEN,
        Blend::Light => MOONSPARK_BLEND_LIGHT,
    };
    let filter = match batch.filter {
        Filter::Linear => MOONSPARK_FILTER_LINEAR,
        Filter::Nearest => MOONSPARK_FILTER_NEAREST,
    };
    let (first, count) = (range.start, range.end - range.start);
    let instance = batch.instance.map(Into::into).unwrap_or_default();
    let shading = batch.shading.as_ref().map_or(ptr::null(), |own| shading(arena, own));
    moonspark_batch {
        geometry,
        first,
        count,
        layer: batch.layer,
        blend,
        filter,
        image,
        instance,
        shading,
        glow: batch.glow,
    }
}

/// The batches that the host was last given. Their memory is used again for each frame.
#[derive(Default)]
pub(super) struct LentBatches {
    batches: Vec<moonspark_batch>,
    /// A pointer to each batch. The pointers are kept until the batches move, so there may be more pointers than batches.
    pointers: Vec<*const moonspark_batch>,
}

// SAFETY: its pointers lead to memory that the same runtime owns.
unsafe impl Send for LentBatches {}

impl LentBatches {
    fn refill(&mut self, batches: impl Iterator<Item = moonspark_batch>) -> *const *const moonspark_batch {
        self.batches.clear();
        self.batches.extend(batches);
        let first = self.batches.as_ptr();
        self.pointers.truncate(if self.pointers.first() == Some(&first) { usize::MAX } else { 0 });
        self.pointers.extend((self.pointers.len()..self.batches.len()).map(|number| first.wrapping_add(number)));
        if self.batches.is_empty() { ptr::null() } else { self.pointers.as_ptr() }
    }
}

fn describe(Host { frame, lent, lent_images, lent_shaders, .. }: &mut Host) -> moonspark_frame {
    let arena = &mut lent.frame;
    let mut note_shading = |images: &mut Lifetimes<Image>, Shading { shader, maps, .. }: &Shading, is_lent| {
        maps.iter().for_each(|map| images.note(map.id(), map, is_lent));
        lent_shaders.note(shader.id(), shader, is_lent);
    };
    // Most batches have an image that an earlier batch has.
    let mut recent = [(ptr::null(), ptr::null()); 64];
    let batches = lent.batches.refill(frame.batches().iter().map(|each| {
        let (known, described) = &mut recent[each.image.id() as usize % 64];
        if *known != Arc::as_ptr(&each.image) {
            lent_images.note(each.image.id(), &each.image, true);
            (*known, *described) = (Arc::as_ptr(&each.image), arena.one(image(&each.image)));
        }
        each.shading.iter().for_each(|shading| note_shading(lent_images, shading, true));
        batch(arena, each, *described)
    }));
    for preload in &frame.preloads.items {
        lent_images.note(preload.image.id(), &preload.image, false);
        preload.shading.iter().for_each(|shading| note_shading(lent_images, shading, false));
    }
    let [dead_images, dead_shaders] = [lent_images.take_dead(), lent_shaders.take_dead()];
    moonspark_frame {
        batches,
        batch_count: frame.batches().len(),
        sprites: frame.sprites().as_ptr(),
        sprite_count: frame.sprites().len(),
        vertices: frame.vertices().as_ptr(),
        vertex_count: frame.vertices().len(),
        indices: frame.indices().as_ptr(),
        index_count: frame.indices().len(),
        sprite_inputs: frame.sprite_inputs().as_ptr(),
        sprite_input_count: frame.sprite_inputs().len(),
        vertex_inputs: frame.vertex_inputs().as_ptr(),
        vertex_input_count: frame.vertex_inputs().len(),
        uniforms: frame.uniforms().as_ptr().cast(),
        uniform_count: frame.uniforms().len(),
        dead_image_count: dead_images.len(),
        dead_images: arena.array(dead_images),
        dead_shader_count: dead_shaders.len(),
        dead_shaders: arena.array(dead_shaders),
    }
}

fn lend(
    runtime: moonspark_runtime,
    frame: Option<&mut MaybeUninit<*const moonspark_frame>>,
    write: impl FnOnce(&Runtime, &mut Frame),
) -> moonspark_status {
    guard(|| {
        let frame = output(frame, ptr::null(), "frame")?;
        runtime.with(|host| {
            write(&host.runtime, &mut host.frame);
            host.lent.frame = Arena::default();
            let described = describe(host);
            *frame = host.lent.frame.one(described);
            Ok(())
        })
    })
}

/// Gives everything there is to draw now. It and its images stay valid and unchanged, through updates and unloads,
/// until the runtime's next frame is asked for.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_get_frame(
    runtime: moonspark_runtime,
    frame: Option<&mut MaybeUninit<*const moonspark_frame>>,
) -> moonspark_status {
    lend(runtime, frame, Runtime::write_frame)
}

/// Like moonspark_get_frame, `blend` of the way from the step before the last (0) to the last (1). For hosts that
/// call moonspark_step.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_get_frame_at(
    runtime: moonspark_runtime,
    blend: f32,
    frame: Option<&mut MaybeUninit<*const moonspark_frame>>,
) -> moonspark_status {
    lend(runtime, frame, |runtime, frame| runtime.write_frame_at(frame, blend))
}

/// Says what the camera sees, by two opposite corners. Sprites and strips wholly outside it are left out of frames.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_view(
    runtime: moonspark_runtime,
    x1: f32,
    y1: f32,
    x2: f32,
    y2: f32,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.set_view([x1, y1], [x2, y2]))
}

/// Gives e.bounds, by two opposite corners, to every instance that has no bounds of its own, now and later. Call it as the
/// camera moves, so that rain and snow fill the screen.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_default_bounds(
    runtime: moonspark_runtime,
    x1: f32,
    y1: f32,
    x2: f32,
    y2: f32,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.set_default_bounds([x1, y1], [x2, y2]))
}

/// Makes everything count as in view again, as it does at first.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_clear_view(runtime: moonspark_runtime) -> moonspark_status {
    runtime.call(Runtime::clear_view)
}

/// Within a layer, draws every instance's first emitter, then every instance's second, and so on, so that the
/// instances of an effect share their batches. By default each instance is drawn whole, in the order played.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_order_by_emitter(runtime: moonspark_runtime, by_emitter: bool) -> moonspark_status {
    runtime.call(|runtime| runtime.set_draw_order(if by_emitter { DrawOrder::Emitter } else { DrawOrder::Played }))
}

/// Says whether a renderer of your own gives shaders a copy of the scene. Until it does, frames leave out the batches that
/// read the scene, with a warning.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_scene_available(runtime: moonspark_runtime, is_available: bool) -> moonspark_status {
    runtime.call(|runtime| runtime.set_scene_available(is_available))
}
