//! A camera, with the pipelines for its target.

use wgpu::TextureFormat;

use super::{
    Renderer,
    device::{bind, buffer},
    pipelines::{BLENDS, PipelineKey, Role, pipeline},
};
use crate::Blend;

/// The bytes of the shader's `Camera`, and where its `pixels` are among them.
const CAMERA_BYTES: u64 = 80;
const CAMERA_PIXELS: u64 = 64;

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

    pub(super) fn is_float(self) -> bool {
        is_float(self.format)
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

/// A camera for a rectangle of the world, as the columns of a matrix for [`View::set_camera`]. The corners are the
/// ones at the top left and bottom right of the screen, so it serves y-down and y-up worlds alike.
pub fn orthographic(top_left: impl Into<[f32; 2]>, bottom_right: impl Into<[f32; 2]>) -> [[f32; 4]; 4] {
    let ([left, top], [right, bottom]) = (top_left.into(), bottom_right.into());
    let scale = glam::vec3(2.0 / (right - left), 2.0 / (top - bottom), 1.0);
    (glam::Mat4::from_scale(scale) * glam::Mat4::from_translation(-0.5 * glam::vec3(left + right, top + bottom, 0.0)))
        .to_cols_array_2d()
}

/// One way of seeing a frame, from [`Renderer::view`]. Two views in one submission each keep their own camera.
#[derive(Debug)]
pub struct View {
    pub(super) target: Target,
    /// The camera's, and the size of a script's pixel.
    uniforms: [wgpu::Buffer; 2],
    pub(super) camera_group: wgpu::BindGroup,
    /// The same with the scene, if it has been given one.
    pub(super) scene_group: Option<wgpu::BindGroup>,
    scene_layout: wgpu::BindGroupLayout,
    pub(super) is_transparent: bool,
    /// For sprites and for strips, by blend mode.
    pub(super) plain: [[wgpu::RenderPipeline; BLENDS.len()]; 2],
    /// For sprites and for strips, if the target holds floats. See [`Role::Ceiling`].
    pub(super) ceilings: Option<[wgpu::RenderPipeline; 2]>,
}

impl View {
    pub(super) fn new(renderer: &Renderer, device: &wgpu::Device, target: Target) -> Self {
        let plain = |is_strip: bool| {
            let key = |blend| PipelineKey { target, is_strip, blend, role: Role::Plain };
            BLENDS.map(|blend| pipeline(device, &renderer.module, &renderer.layout, key(blend)))
        };
        let ceiling = |is_strip| {
            let key = PipelineKey { target, is_strip, blend: Blend::Multiply, role: Role::Ceiling };
            pipeline(device, &renderer.module, &renderer.layout, key)
        };
        let uniforms = [buffer(device, wgpu::BufferUsages::UNIFORM, CAMERA_BYTES), renderer.script_pixel.clone()];
        let mut view = Self {
            target,
            camera_group: bind(device, &renderer.layouts.camera, uniforms.iter().map(wgpu::Buffer::as_entire_binding)),
            uniforms,
            scene_group: None,
            scene_layout: renderer.layouts.camera_and_scene.clone(),
            is_transparent: false,
            plain: [false, true].map(plain),
            ceilings: target.is_float().then(|| [false, true].map(ceiling)),
        };
        view.set_camera(&renderer.queue, orthographic([0.0, 0.0], [1280.0, 720.0]));
        view
    }

    /// Gives it what pixel rules read as `s:scene`: a texture as large as its target and in the same colour space, with
    /// one sample and the `TEXTURE_BINDING` usage. Copy the target there before each of the
    /// [layers that read it](Renderer::scene_layers). With `None`, as at first, it leaves out the batches that do.
    pub fn set_scene(&mut self, device: &wgpu::Device, scene: Option<&wgpu::TextureView>) {
        let uniforms = self.uniforms.iter().map(wgpu::Buffer::as_entire_binding);
        let with =
            |scene| bind(device, &self.scene_layout, uniforms.chain([wgpu::BindingResource::TextureView(scene)]));
        self.scene_group = scene.map(with);
    }

    /// Says that its target is transparent in places, and will be laid over something else. A rule that bends the scene
    /// then moves its alpha too, which takes a second draw.
    pub fn set_transparent(&mut self, is_transparent: bool) {
        self.is_transparent = is_transparent;
    }

    /// Says how many pixels wide and high its viewport is, so that sprites of under 3 keep a steady light at any zoom.
    /// Until then, the target's pixels are taken to be no larger than a script's.
    pub fn set_viewport_size(&mut self, queue: &wgpu::Queue, size: [u32; 2]) {
        queue.write_buffer(&self.uniforms[0], CAMERA_PIXELS, bytemuck::bytes_of(&size.map(|side| side as f32 / 2.0)));
    }

    /// Sets the matrix from the host's world to clip space, by columns, from the next submission on. One that is
    /// not finite is ignored. Until then the view shows 0, 0 to 1280, 720.
    pub fn set_camera(&mut self, queue: &wgpu::Queue, clip_from_world: [[f32; 4]; 4]) {
        if clip_from_world.as_flattened().iter().all(|number| number.is_finite()) {
            queue.write_buffer(&self.uniforms[0], 0, bytemuck::bytes_of(&clip_from_world));
        }
    }
}
