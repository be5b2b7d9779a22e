//! The back end for OpenGL 3.3, OpenGL ES 3.0 and WebGL 2.
//!
//! It draws into whatever framebuffer and viewport the host has bound, and finds out for itself what that target is. Each
//! call leaves every piece of the context's state as it found it, so a host that remembers its own state stays right.
//!
//! Every `unsafe` function here needs the same thing: the renderer's context must be current on the calling thread.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "each call of OpenGL needs only what the function itself needs")]

#[cfg(not(target_family = "wasm"))]
mod bindings;
mod buffers;
mod canvas;
mod execute;
mod offscreen;
mod picture;
mod programs;
mod state;
mod target;
mod textures;
#[cfg(target_family = "wasm")]
mod webgl;

use std::{ops::RangeBounds, sync::Arc};

use glow::HasContext;

#[cfg(not(target_family = "wasm"))]
use self::bindings::{Bindings, Host};
#[cfg(target_family = "wasm")]
use self::webgl::{Bindings, Host};
use self::{
    buffers::Buffers,
    canvas::CanvasPictures,
    offscreen::{GlowPictures, Offscreen},
    picture::Picture,
    programs::Programs,
    state::HostState,
    target::Target,
    textures::Textures,
};
use super::list::{Camera, DrawList, Encoding, Groups, Program, Request, SceneAccess, Selection, Staging};
use crate::{Error, Frame, InstanceId, frame::Preloads};

/// How [`Renderer::draw`] shows a frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct View {
    /// The matrix from the host's world to clip space, by columns.
    pub clip_from_world: [[f32; 4]; 4],
    /// sRGB red, green, blue and alpha, which multiply every colour.
    pub tint: [f32; 4],
    /// Says that the target holds linear light, as a float target may. An sRGB target is known to.
    pub is_linear: bool,
}

impl View {
    /// A view with no tint, for a target that holds what its format suggests.
    pub fn new(clip_from_world: [[f32; 4]; 4]) -> Self {
        Self { clip_from_world, tint: [1.0; 4], is_linear: false }
    }

    /// The least and the greatest corner of the upright rectangle round all that it shows of the world. `None` if there is no
    /// end to that, or if the matrix flattens the world.
    pub fn area(&self) -> Option<[[f32; 2]; 2]> {
        let area = self.camera().area();
        let corners = [area.min, area.max].map(|corner| corner.as_vec2());
        corners.iter().all(|corner| corner.is_finite()).then(|| corners.map(Into::into))
    }

    fn camera(&self) -> Camera {
        Camera { clip_from_world: self.clip_from_world, has_rows_from_top: false, knows_viewport: true }
    }
}

/// Uploads frames and draws them. After losing a context, make a new renderer and carry on.
///
/// Dropping it calls no OpenGL, since its context may have gone. Use [`Renderer::destroy`] to free its objects.
pub struct Renderer {
    gl: Arc<glow::Context>,
    host: Host,
    /// Set while the prepared frame is from [`Renderer::prepare_from`].
    picture: Option<Box<Picture>>,
    programs: Programs,
    textures: Textures,
    buffers: Buffers,
    glow: GlowPictures,
    canvases: CanvasPictures,
    /// A copy of the target, once a rule has read it.
    scene: Option<Offscreen>,
    groups: Groups,
    staging: Staging,
    list: DrawList,
    /// The last frame's preloads, and the kinds of target that their programs have been made for.
    preloads: Arc<Preloads>,
    preloaded_for: Vec<(Encoding, bool)>,
    draw_calls: usize,
}

/// For what OpenGL reports when it can't make an object.
fn failed(reason: String) -> Error {
    Error::Invalid(format!("OpenGL failed: {reason}"))
}

impl Renderer {
    /// # Errors
    /// [`Error::Invalid`] if the context is older than OpenGL 3.3 or OpenGL ES 3.0, or is lost.
    ///
    /// # Safety
    /// The context must be current, here and in each later call.
    #[cfg(not(target_family = "wasm"))]
    pub unsafe fn new(gl: Arc<glow::Context>) -> Result<Self, Error> {
        Self::for_host(gl, Host)
    }

    unsafe fn for_host(gl: Arc<glow::Context>, host: Host) -> Result<Self, Error> {
        let glow::Version { major, minor, is_embedded, .. } = *gl.version();
        if (major, minor) < if is_embedded { (3, 0) } else { (3, 3) } {
            let kind = if is_embedded { "OpenGL ES" } else { "OpenGL" };
            return Err(Error::Invalid(format!(
                "drawing needs OpenGL 3.3 or OpenGL ES 3.0, but the context is {kind} {major}.{minor}"
            )));
        }
        let state = HostState::take(&gl, &host);
        let objects = (Textures::new(&gl), Buffers::new(&gl));
        state.restore(&gl);
        Ok(Self {
            host,
            picture: None,
            programs: Programs::default(),
            textures: objects.0.map_err(failed)?,
            buffers: objects.1.map_err(failed)?,
            glow: GlowPictures::default(),
            canvases: CanvasPictures::default(),
            scene: None,
            groups: Groups::default(),
            staging: Staging::default(),
            list: DrawList::default(),
            preloads: Arc::default(),
            preloaded_for: Vec::new(),
            draw_calls: 0,
            gl,
        })
    }

    /// Uploads a frame, for any number of draws. The first frame after an effect is loaded makes the effect's textures, and
    /// the next draw makes its programs, whether or not it is playing.
    ///
    /// # Safety
    /// The context must be current.
    pub unsafe fn prepare(&mut self, frame: &Frame) {
        let gl = &*self.gl;
        let host = HostState::take(gl, &self.host);
        (self.picture, self.draw_calls) = (None, 0);
        self.groups.build(frame);
        self.buffers.write(gl, self.staging.lay_out(frame, &self.groups), frame.uniforms());
        let is_new = self.preloads != frame.preloads;
        if is_new {
            self.preloads = frame.preloads.clone();
            self.preloaded_for.clear();
        }
        let drawn = self.groups.all.iter().map(|group| (&group.batch.image, &group.batch.shading));
        let preloaded = frame.preloads.items.iter().filter(|_| is_new).map(|it| (&it.image, &it.shading));
        for (image, shading) in drawn.chain(preloaded) {
            let maps = shading.iter().flat_map(|shading| shading.maps.iter());
            maps.chain([image]).for_each(|image| self.textures.upload(gl, image));
            shading.iter().for_each(|shading| self.programs.add_shader(&shading.shader));
        }
        self.textures.forget_unused(gl);
        self.programs.forget_unused(gl);
        self.canvases.forget_unused(gl);
        host.restore(gl);
    }

    /// Draws the prepared frame's `layers`, or all of them with `..`, into the bound framebuffer and viewport. The output is
    /// premultiplied. The host's scissor, stencil and depth tests apply, and depth is not written.
    ///
    /// Instances that are [drawn alone](crate::Instance::set_drawn_alone) are left out.
    ///
    /// # Safety
    /// The context must be current.
    pub unsafe fn draw(&mut self, view: &View, layers: impl RangeBounds<i32>) {
        self.draw_selection(view, Selection::layers(layers));
    }

    /// Likewise draws all the layers of one instance that is [drawn alone](crate::Instance::set_drawn_alone).
    ///
    /// # Safety
    /// The context must be current.
    pub unsafe fn draw_instance(&mut self, view: &View, instance: InstanceId) {
        self.draw_selection(view, Selection::Instance(instance));
    }

    unsafe fn draw_selection(&mut self, view: &View, selection: Selection) {
        let gl = &*self.gl;
        let is_finite = view.clip_from_world.as_flattened().iter().chain(&view.tint).all(|number| number.is_finite());
        let Some(target) = Target::bound(gl, view.is_linear).filter(|_| is_finite) else { return };
        let scene = match target.format {
            Some(_) => {
                SceneAccess::Copied { area: target.area(), is_viewport: target.viewport.iter().all(|&it| it >= 0) }
            }
            None => SceneAccess::Missing("the target has a format that can't be copied"),
        };
        let Target { encoding, is_transparent, .. } = target;
        self.list.plan(
            &self.groups,
            &Request {
                camera: view.camera(),
                viewport_size: [2, 3].map(|side| target.viewport[side] as u32),
                longest_side: self.textures.longest_side,
                encoding,
                is_transparent,
                scene,
                selection,
                hidden_layers: &[],
            },
        );
        let needs_preloading = !self.preloaded_for.contains(&(encoding, is_transparent));
        if !needs_preloading && self.list.for_target.is_empty() {
            return;
        }
        let host = HostState::take(gl, &self.host);
        if needs_preloading {
            self.preloaded_for.push((encoding, is_transparent));
            let programs = self.preloads.items.iter().flat_map(|it| Program::for_preload(it, encoding, is_transparent));
            programs.for_each(|program| _ = self.programs.get(gl, program));
        }
        self.draw_calls += self.list.draw_count();
        self.execute(view, &target, &host);
        host.restore(&self.gl);
    }

    /// The draw calls that have been made since the frame was prepared.
    pub fn draw_calls(&self) -> usize {
        self.draw_calls
    }

    /// Frees its textures, buffers and programs.
    ///
    /// # Safety
    /// The context must be current.
    pub unsafe fn destroy(self) {
        let gl = &*self.gl;
        self.programs.delete(gl);
        self.textures.delete(gl);
        self.buffers.delete(gl);
        self.glow.delete(gl);
        self.canvases.delete(gl);
        self.scene.into_iter().for_each(|scene| scene.delete(gl));
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("groups", &self.groups.all.len()).finish_non_exhaustive()
    }
}
