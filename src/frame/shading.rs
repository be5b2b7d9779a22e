//! What a renderer needs for a batch that has a shader of its own.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bytemuck::{Pod, Zeroable};

use crate::Image;

/// Entries in one emitter's `maps`.
pub(crate) const MOST_MAPS: usize = 4;
/// The most fours that a frame's uniforms have. They fill a texture 1,024 on a side.
pub(crate) const MOST_UNIFORMS: usize = 1 << 20;

/// What a shader reads of one sprite or vertex. Pass it on as four vectors, in order; only `additive`, `u` and `v` need
/// be known to a renderer. A number that is the same at all of a triangle's corners must arrive exactly, so a renderer
/// that blends the vectors also passes them flat, and takes the flat number where the two agree to a millionth.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct ShaderInput {
    /// What the rule reads of the particle. They need not be finite.
    pub numbers: [f32; 8],
    /// The alpha of its colour, before `fade_out`.
    pub alpha: f32,
    /// What `fade_out` multiplies that by.
    pub fade: f32,
    /// From 0 to 1. With alpha blending, what is under a pixel is dimmed by its alpha times 1 minus this.
    pub additive: f32,
    /// Where its instance's uniforms start among the frame's.
    pub uniforms: f32,
    /// The region that it shows, plus how far that has faded to the next.
    pub frame: f32,
    /// For a vertex, from 0 at the head of its strip to 1 at the tail.
    pub u: f32,
    /// For a vertex, from 0 at one edge of its strip to 1 at the other.
    pub v: f32,
    /// For a vertex, the script's pixels from the head of its strip.
    pub distance: f32,
}

/// The source of one function, which gives a pixel's colour in place of its texture times its colour:
///
/// ```glsl
/// vec4 moonspark_pixel(vec2 uv, vec2 position, vec3 color, mat4 inputs)
/// ```
///
/// The embedding manual lists its arguments, and the four functions that a renderer defines for it to call.
pub struct Shader {
    id: u64,
    /// Each ends with a NUL, so that C can be lent it.
    wgsl: String,
    glsl: String,
    reads_scene: bool,
    /// The name of its emitter, and whether the host has been told that the emitter lacks the scene.
    owner: String,
    has_warned: AtomicBool,
}

impl Shader {
    pub(crate) fn new(wgsl: String, glsl: String, reads_scene: bool, owner: String) -> Self {
        // Its keys are secret, so that no rule can be made to pass for another.
        static HASHING: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let id = HASHING.hash_one(&wgsl).max(1);
        Self { id, wgsl: wgsl + "\0", glsl: glsl + "\0", reads_scene, owner, has_warned: AtomicBool::new(false) }
    }

    /// Tells the host, once, that the shader's emitter is left out for want of the scene.
    pub(crate) fn warn_of_missing_scene(&self, remedy: &str) {
        if !self.has_warned.swap(true, Relaxed) {
            log::warn!(
                "the emitter '{}' is left out, because its pixel rule reads the scene: {remedy}",
                self.owner.escape_debug()
            );
        }
    }

    #[cfg(feature = "capi")]
    pub(crate) fn terminated_sources(&self) -> [&str; 2] {
        [&self.wgsl, &self.glsl]
    }

    /// Within a process, shaders have the same id if they have the same source. Keep your pipelines by it.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Its source in WGSL.
    pub fn wgsl(&self) -> &str {
        self.wgsl.trim_end_matches('\0')
    }

    /// Its source in GLSL 3.30 or GLSL ES 3.00, with no `#version` or precision.
    pub fn glsl(&self) -> &str {
        self.glsl.trim_end_matches('\0')
    }

    /// Whether it needs a copy of all that has been drawn before its batch.
    pub fn reads_scene(&self) -> bool {
        self.reads_scene
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shader({:x})", self.id)
    }
}

/// How a batch is coloured, if its emitter has a pixel rule, `additive` or `frame_blend`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shading {
    /// Its function.
    pub shader: Arc<Shader>,
    /// Up to four images, which repeat. They are sampled with the batch's filter.
    pub maps: Arc<[Arc<Image>]>,
    /// The id of the shader that its emitter had before the last save, or 0.
    pub(crate) replaces: u64,
}

impl Shading {
    /// A key that only this shading's clones share. Shadings that are merely equal may belong to different emitters.
    pub(super) fn identity(&self) -> impl PartialEq + use<> {
        (Arc::as_ptr(&self.shader), Arc::as_ptr(&self.maps).addr(), self.replaces)
    }
}

impl PartialEq for Shading {
    fn eq(&self, other: &Self) -> bool {
        self.shader.id == other.shader.id && self.maps.iter().map(Arc::as_ptr).eq(other.maps.iter().map(Arc::as_ptr))
    }
}

/// The inputs of a frame's sprites or vertices. Only those of shaded batches are written.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    /// It is longer than they need.
    items: Vec<ShaderInput>,
    pub(super) count: usize,
}

impl Inputs {
    pub fn up_to(&self, end: usize) -> &[ShaderInput] {
        &self.items[..self.count.min(end)]
    }

    /// Those at some places, for the caller to write.
    pub fn at(&mut self, places: std::ops::Range<usize>) -> &mut [ShaderInput] {
        self.count = self.count.max(places.end);
        self.items.resize(self.items.len().max(places.end), ShaderInput::default());
        &mut self.items[places]
    }
}
