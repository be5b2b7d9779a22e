//! Draws a [`Frame`](crate::Frame), so that it is the same picture on every graphics API.
//!
//! All decisions are made once, in [`list`]: which batches share a draw, what is out of view, when the scene is copied, and
//! how a glow is blurred. The result is a *draw list* of plain commands. A back end knows nothing of effects. It makes
//! textures, buffers and programs, and executes the commands.
//!
//! ```text
//!                    once a frame             for each camera and range of layers
//! Frame ──> Groups ──> upload ──────────────> DrawList ──> wgpu30, or opengl
//! ```
//!
//! The shaders in `wgsl/` are the only source. The build translates them to GLSL, so a host on OpenGL ships no translator.

#[cfg(any(feature = "wgpu30", feature = "editor"))]
pub mod bloom_levels;
mod list;
#[cfg(feature = "opengl")]
pub mod opengl;
#[cfg(feature = "wgpu30")]
mod sources;
#[cfg(feature = "wgpu30")]
pub mod wgpu30;

pub use self::list::orthographic;
