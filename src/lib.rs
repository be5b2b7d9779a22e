//! Moonspark plays 2D particle effects that are written in Lua. Their per-particle rules are compiled to SIMD code,
//! and their scripts are sandboxed and reload on save.
//!
//! ```
//! use moonspark::{Config, Event, Frame, Play, Runtime};
//!
//! let mut runtime = Runtime::new(Config::default());
//! // Or, to reload on save: runtime.load("mods/sparks.lua")
//! let sparks = runtime.load_str("sparks.lua", r##"
//!     return fx.effect {
//!       params = { wind = 0 },
//!       fx.emitter {
//!         burst = 50, speed = fx.range(50, 200), color = "#ffc060", blend = "add",
//!         update = function(p, dt, e) p.vx = p.vx + e.params.wind * dt end,
//!       },
//!     }"##)?;
//!
//! let id = runtime.play(sparks, Play::at([320.0, 240.0]))?;
//! if let Some(mut instance) = runtime.instance(id) {
//!     instance.set("wind", 40.0)?;
//! }
//!
//! // Once a frame:
//! let mut frame = Frame::new();
//! runtime.update(1.0 / 60.0);
//! for event in runtime.take_events() {
//!     if let Event::Error { error, .. } = event {
//!         eprintln!("{error:#}");
//!     }
//! }
//! runtime.write_frame(&mut frame);
//! assert_eq!(frame.sprites().len(), 50);
//! # Ok::<(), moonspark::Error>(())
//! ```
//!
//! A [`Frame`] is plain data that any renderer can draw. The `wgpu30` and `opengl` modules draw a frame for you.
//! What scripts `print` goes to the [`log`](https://docs.rs/log) crate, at level info with the target
//! `moonspark::print`.
//!
//! | feature | gives | default |
//! |---|---|---|
//! | `luau` | the Lua VM; required | yes |
//! | `wgpu30` | the renderer, and simulation on the GPU | yes |
//! | `opengl` | a renderer for OpenGL | no |
//! | `watch` | reloading when a file in a [`Folder`] is saved | yes |
//! | `cli` | the `moonspark` command | yes |
//! | `capi` | the C interface, in the shared library | no |

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]
#![deny(unsafe_code)]

#[cfg(not(feature = "luau"))]
compile_error!("moonspark needs a Lua flavour: enable the `luau` feature");

// Luau raises a script's error as a C++ exception, which aborts the process at a Rust frame that can't unwind. In
// WebAssembly the exception passes through such a frame.
#[cfg(all(panic = "abort", not(target_family = "wasm")))]
compile_error!(
    "moonspark can't be built with `panic = \"abort\"`: Luau's errors unwind through Rust's frames, so a script's \
     error could end the program. Remove that setting from your Cargo profile. To go on aborting at a panic, call \
     `std::process::abort` from a hook that you give to `std::panic::set_hook`."
);

// In a browser, `#[test]` is wasm-bindgen's.
#[cfg(all(test, target_family = "wasm"))]
#[macro_use]
extern crate moonspark_web_support;

mod backend;
mod call_stack;
#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "editor")]
#[doc(hidden)]
pub mod catalog;
mod clock;
mod compile;
#[allow(missing_docs, reason = "its types are public only in `tools`")]
mod curve;
mod diagnostic;
#[cfg(feature = "editor")]
#[doc(hidden)]
pub mod editor;
mod effect;
mod frame;
#[cfg_attr(not(feature = "wgpu30"), allow(dead_code, unused_imports, reason = "nothing can give it a device"))]
mod gpu;
mod ids;
mod image;
#[cfg(feature = "editor")]
#[doc(hidden)]
pub mod import;
mod interner;
mod ir;
mod level;
mod limits;
mod meter;
mod neighbors;
mod param;
mod prefetch;
mod random;
#[cfg(feature = "editor")]
#[doc(hidden)]
pub mod recording;
#[cfg(any(feature = "opengl", feature = "wgpu30"))]
mod render;
mod runtime;
mod script;
mod sim;
mod source;
mod store;
mod threads;
mod timing;
mod value;
mod words;

/// Draws a [`Frame`] with wgpu 30, into the host's own render pass.
///
/// The host owns the device, the pass and the submission. The module is named for its wgpu version so that the
/// next can stand beside it.
///
/// ```no_run
/// use moonspark::wgpu30::{Renderer, Target, orthographic, wgpu};
///
/// # fn host(device: wgpu::Device, queue: wgpu::Queue, mut encoder: wgpu::CommandEncoder, frame: moonspark::Frame) {
/// let mut renderer = Renderer::new(&device, &queue);
/// let mut view = renderer.view(&device, Target::new(wgpu::TextureFormat::Bgra8Unorm));
///
/// // Once a frame:
/// renderer.prepare(&device, &queue, &mut encoder, &frame);
/// view.set_camera(&queue, orthographic([0.0, 0.0], [1280.0, 720.0]));
/// # let mut pass = encoder.begin_render_pass(&Default::default());
/// renderer.draw(&mut pass, &view, ..0); // the layers behind the host's sprites
/// renderer.draw(&mut pass, &view, 0..); // and those in front
/// # }
/// ```
#[cfg(feature = "wgpu30")]
pub mod wgpu30 {
    pub use wgpu;

    pub use crate::render::{
        orthographic,
        wgpu30::{Bloom, Passes, Renderer, Simulator, Target, View},
    };
}

/// Draws a [`Frame`] with OpenGL 3.3 or OpenGL ES 3.0, into the host's context and its bound framebuffer.
///
/// ```no_run
/// use moonspark::opengl::{Renderer, View, glow, orthographic};
///
/// # fn host(gl: std::sync::Arc<glow::Context>, frame: moonspark::Frame) -> Result<(), moonspark::Error> {
/// // SAFETY: the context is current.
/// unsafe {
///     let mut renderer = Renderer::new(gl)?;
///     // Once a frame:
///     renderer.prepare(&frame);
///     renderer.draw(&View::new(orthographic([0.0, 0.0], [1280.0, 720.0])), ..);
///     // At the end:
///     renderer.destroy();
/// }
/// # Ok(()) }
/// ```
#[cfg(feature = "opengl")]
pub mod opengl {
    pub use glow;

    pub use crate::render::{
        opengl::{Renderer, View},
        orthographic,
    };
}

#[cfg(feature = "editor")]
#[doc(hidden)]
pub use crate::runtime::tools;

#[cfg(all(doctest, feature = "wgpu30"))]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingPage;

#[cfg(all(doctest, feature = "wgpu30"))]
#[doc = include_str!("../docs/gpu.md")]
struct GpuPage;

pub use crate::{
    curve::parse_color,
    diagnostic::{Diagnostic, Error},
    effect::Preview,
    frame::{Batch, Blend, Filter, Frame, Geometry, ResidentSprites, Shader, ShaderInput, Shading, Sprite, Vertex},
    ids::{ColliderId, EffectId, InstanceId},
    image::{Image, Mask, Texture},
    level::{Collider, Field},
    limits::Limits,
    param::{Param, ParamKind},
    runtime::{
        Config, Effect, EffectStats, EmitterStats, Event, Instance, Loader, Play, PreparedEffect, RuleStats, Runtime,
        Snapshot, Stats,
    },
    sim::{DrawOrder, Particle, ParticleKind, Placement, Tier},
    source::{Folder, Memory, Source, decode_script},
    value::Value,
};
