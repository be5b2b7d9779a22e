//! A camera, and the kind of target that it draws to.

use std::{fmt, ops::Range};

use parking_lot::Mutex;
use wgpu::{BindingResource::TextureView, TextureFormat};

use super::{
    Renderer,
    canvas::CanvasPicture,
    device::{bind, buffer},
    glow::GlowPictures,
};
use crate::render::list::{
    Camera, CameraBlock, DrawList, Encoding, PixelRect, Request, SceneAccess, Selection, orthographic,
};

/// The attachments of the render pass that a [`View`] draws into.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Target {
    pub(super) format: TextureFormat,
    pub(super) linear: bool,
    pub(super) samples: u32,
    pub(super) depth: Option<(TextureFormat, wgpu::CompareFunction)>,
}

fn is_float(format: TextureFormat) -> bool {
    matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat)
}

impl Target {
    /// One colour attachment, with one sample and no depth. `Rgba32Float` needs the device's `FLOAT32_BLENDABLE`
    /// feature, and as a scene for [`Bloom`](super::Bloom), `FLOAT32_FILTERABLE` too.
    pub fn new(format: TextureFormat) -> Self {
        Self { format, linear: format.is_srgb() || is_float(format), samples: 1, depth: None }
    }

    pub(super) fn encoding(self) -> Encoding {
        Encoding { is_linear: self.linear, is_float: is_float(self.format) }
    }

    /// Sets the sample count.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Adds a depth attachment. Effects lie at z = 0 and never write depth; they are tested against it with
    /// `compare`, so [`CompareFunction::Always`](wgpu::CompareFunction::Always) ignores it.
    pub fn depth(self, format: TextureFormat, compare: wgpu::CompareFunction) -> Self {
        Self { depth: Some((format, compare)), ..self }
    }

    /// Says whether shaders should write linear light or sRGB numbers, which is also the space that blending
    /// happens in. By default `Srgb` and float formats are linear, and the others are not; `#808080` then looks the
    /// same on all of them.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }
}

/// One way of seeing a frame, from [`Renderer::view`]. Two views in one submission each keep their own camera.
pub struct View {
    pub(super) target: Target,
    clip_from_world: [[f32; 4]; 4],
    /// Zeros until the host says.
    viewport_size: [u32; 2],
    /// `None` until the host says.
    viewport_corner: Option<[u32; 2]>,
    /// The longest side that the device lets a texture have.
    longest_side: u32,
    is_transparent: bool,
    hidden_layers: Vec<Range<i32>>,
    camera: wgpu::Buffer,
    camera_layout: wgpu::BindGroupLayout,
    /// The camera with no scene, and with the scene that the host has given.
    pub(super) camera_group: wgpu::BindGroup,
    pub(super) given_scene: Option<wgpu::BindGroup>,
    pub(super) state: Mutex<ViewState>,
}

/// What drawing changes.
#[derive(Default)]
pub(super) struct ViewState {
    pub list: DrawList,
    /// As the camera's buffer has it.
    pub script_pixel: f32,
    pub scene: Option<Scene>,
    pub glows: Vec<GlowPictures>,
    pub canvases: Vec<CanvasPicture>,
}

/// The renderer's own copy of a target.
pub(super) struct Scene {
    pub texture: wgpu::Texture,
    pub group: wgpu::BindGroup,
}

impl View {
    pub(super) fn new(Renderer { layouts, .. }: &Renderer, device: &wgpu::Device, target: Target) -> Self {
        let camera = buffer(device, wgpu::BufferUsages::UNIFORM, size_of::<CameraBlock>() as u64);
        Self {
            target,
            clip_from_world: orthographic([0.0, 0.0], [1280.0, 720.0]),
            viewport_size: [0; 2],
            viewport_corner: None,
            longest_side: device.limits().max_texture_dimension_2d,
            is_transparent: false,
            hidden_layers: Vec::new(),
            camera_layout: layouts.camera.clone(),
            camera_group: bind(device, &layouts.camera, [camera.as_entire_binding(), TextureView(&layouts.no_scene)]),
            camera,
            given_scene: None,
            state: Mutex::default(),
        }
    }

    /// For a host that copies the scene itself, in place of using [`Renderer::render`]. This gives what pixel rules read as
    /// `s:scene` in [`Renderer::draw`]: a texture as large as the target and in the same colour space, with one sample and the
    /// `TEXTURE_BINDING` usage. Copy the target there before each of the [layers that read it](Renderer::scene_layers).
    pub fn set_scene(&mut self, device: &wgpu::Device, scene: Option<&wgpu::TextureView>) {
        self.given_scene = scene.map(|scene| self.group_with(device, scene));
    }

    /// Says that its target is transparent in places, and will be laid over something else. A rule that bends the scene
    /// then moves its alpha too, which takes a second draw.
    pub fn set_transparent(&mut self, is_transparent: bool) {
        self.is_transparent = is_transparent;
    }

    /// Gives the ranges of layers that this view never shows. Unlike the layers that a call of `draw` leaves out, they add
    /// nothing to the view's glow.
    pub fn set_hidden_layers(&mut self, layers: impl IntoIterator<Item = Range<i32>>) {
        self.hidden_layers.clear();
        self.hidden_layers.extend(layers);
    }

    /// Says how many pixels wide and high its viewport is, and must be called again when that changes. Sprites of under 3
    /// then keep a steady light at any zoom, drawing is faster, and only a part of the scene need be copied.
    /// Until then, the target's pixels are taken to be no larger than a script's.
    pub fn set_viewport_size(&mut self, queue: &wgpu::Queue, size: [u32; 2]) {
        (self.viewport_corner, self.viewport_size) = (None, size);
        self.write_camera(queue, self.state.lock().script_pixel);
    }

    /// Like [`View::set_viewport_size`], for a viewport that is only a part of the target, as in a split screen. `corner` is
    /// its top left pixel. Pixel rules then read nothing of the scene outside the viewport.
    pub fn set_viewport(&mut self, queue: &wgpu::Queue, corner: [u32; 2], size: [u32; 2]) {
        (self.viewport_corner, self.viewport_size) = (Some(corner), size);
        self.write_camera(queue, self.state.lock().script_pixel);
    }

    /// What may be copied from a target of some size, for the rules that read the scene.
    pub(super) fn access_to(&self, target_size: [u32; 2]) -> SceneAccess {
        let size = self.viewport_size;
        let fits = |corner: &[u32; 2]| (0..2).all(|axis| corner[axis].saturating_add(size[axis]) <= target_size[axis]);
        match self.viewport_corner.filter(fits) {
            Some(corner) => SceneAccess::Copied { area: PixelRect { corner, size }, is_viewport: true },
            None => SceneAccess::Copied {
                area: PixelRect { corner: [0; 2], size: target_size },
                is_viewport: size == target_size,
            },
        }
    }

    /// Sets the matrix from the host's world to clip space, by columns. Set it before you draw with the view, and once for
    /// each submission. A matrix that is not finite is ignored. Until then the view shows 0, 0 to 1280, 720.
    pub fn set_camera(&mut self, queue: &wgpu::Queue, clip_from_world: [[f32; 4]; 4]) {
        if clip_from_world.as_flattened().iter().all(|number| number.is_finite()) {
            self.clip_from_world = clip_from_world;
            self.write_camera(queue, self.state.lock().script_pixel);
        }
    }

    pub(super) fn write_camera(&self, queue: &wgpu::Queue, script_pixel: f32) {
        let mut block = CameraBlock::new(self.clip_from_world, self.viewport_size, script_pixel);
        if let Some(corner) = self.viewport_corner {
            let ([x, y], [width, height]) = (corner.map(|it| it as f32), self.viewport_size.map(|it| it as f32));
            block.scene_area = [x, y, x + width - 1.0, y + height - 1.0];
        }
        queue.write_buffer(&self.camera, 0, bytemuck::bytes_of(&block));
    }

    pub(super) fn group_with(&self, device: &wgpu::Device, scene: &wgpu::TextureView) -> wgpu::BindGroup {
        bind(device, &self.camera_layout, [self.camera.as_entire_binding(), TextureView(scene)])
    }

    pub(super) fn request(&self, selection: Selection, scene: SceneAccess) -> Request<'_> {
        Request {
            camera: Camera {
                clip_from_world: self.clip_from_world,
                has_rows_from_top: true,
                knows_viewport: !self.viewport_size.contains(&0),
            },
            viewport_size: self.viewport_size,
            longest_side: self.longest_side,
            encoding: self.target.encoding(),
            is_transparent: self.is_transparent,
            scene,
            selection,
            hidden_layers: &self.hidden_layers,
        }
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("target", &self.target).finish_non_exhaustive()
    }
}
