//! The host's objects in WebGL, in place of `bindings.rs`.
//!
//! A WebGL object is a JavaScript value, and glow can name only those that it has made itself. So the host saves and
//! restores its own objects, and binds its framebuffer when the renderer asks.

use std::{rc::Rc, sync::Arc};

use glow::Context;

use super::{
    Renderer,
    programs::{BLOCKS, UNITS},
};
use crate::Error;

/// What the renderer has been told of its host.
#[derive(Clone)]
pub struct Host {
    bind_target: Rc<dyn Fn(u32)>,
    keeps_state: bool,
}

impl Host {
    pub fn keeps_state(&self) -> bool {
        self.keeps_state
    }
}

pub struct Bindings(Host);

impl Bindings {
    pub unsafe fn take(_: &Context, host: &Host) -> Self {
        Self(host.clone())
    }

    pub unsafe fn bind_target(&self, _: &Context, binding: u32) {
        (self.0.bind_target)(binding);
    }

    pub unsafe fn restore(&self, _: &Context) {}
}

impl Renderer {
    /// The renderer binds textures and samplers to this many units, from the first.
    pub const TEXTURE_UNITS: usize = UNITS;
    /// The renderer binds buffers to this many bindings of uniform blocks, from the first.
    pub const UNIFORM_BLOCKS: usize = BLOCKS.len();

    /// A renderer for a WebGL 2 context.
    ///
    /// Round each call, the host saves and restores the program, vertex array, buffers, textures, samplers and framebuffers
    /// that it has bound, and turns off `UNPACK_FLIP_Y_WEBGL` and `UNPACK_PREMULTIPLY_ALPHA_WEBGL`. `bind_target` binds the
    /// framebuffer that the host draws to, and is given `DRAW_FRAMEBUFFER` or `READ_FRAMEBUFFER`.
    ///
    /// A browser may wait for its GPU process to answer a question about blending, write masks or the layout of pixels.
    /// Unless `keeps_state`, the renderer asks none of those, and leaves that state at WebGL's defaults.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the context is WebGL 1, or is lost.
    pub fn for_webgl(gl: Arc<Context>, bind_target: impl Fn(u32) + 'static, keeps_state: bool) -> Result<Self, Error> {
        // SAFETY: a WebGL context is always current.
        unsafe { Self::for_host(gl, Host { bind_target: Rc::new(bind_target), keeps_state }) }
    }
}
