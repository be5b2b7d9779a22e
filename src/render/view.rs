//! A camera, with the pipelines for its target.

use wgpu::{BlendComponent, BlendFactor, BlendOperation, BlendState, TextureFormat};

use super::{
    Across, Renderer,
    device::{bind, buffer},
};
use crate::{Sprite, Vertex};

const SPRITE: [wgpu::VertexAttribute; 6] =
    wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32, 3 => Unorm8x4, 4 => Float32, 5 => Uint32];
const VERTEX: [wgpu::VertexAttribute; 4] =
    wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4, 3 => Float32];
const ACROSS: [wgpu::VertexAttribute; 1] = wgpu::vertex_attr_array![4 => Float32x2];

/// The bytes of the shader's `Camera`, and where its `pixels` are among them.
const CAMERA_BYTES: u64 = 80;
const CAMERA_PIXELS: u64 = 64;

/// The attachments of the render pass that a [`View`] draws into.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Target {
    pub(super) format: TextureFormat,
    pub(super) linear: bool,
    samples: u32,
    depth: Option<(TextureFormat, wgpu::CompareFunction)>,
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
    camera: wgpu::Buffer,
    pub(super) camera_group: wgpu::BindGroup,
    /// By blend mode.
    pub(super) sprites: [wgpu::RenderPipeline; 3],
    pub(super) strips: [wgpu::RenderPipeline; 3],
}

/// The name and blending of each [`Blend`](crate::Blend). Added light leaves alpha alone, so that it stays additive when
/// a transparent target is composited.
fn blends() -> [(&'static str, BlendState); 3] {
    let mix = |src_factor, dst_factor| BlendComponent { src_factor, dst_factor, operation: BlendOperation::Add };
    let alpha = mix(BlendFactor::Zero, BlendFactor::One);
    [
        ("alpha", BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ("add", BlendState { color: mix(BlendFactor::One, BlendFactor::OneMinusSrcAlpha), alpha }),
        ("multiply", BlendState { color: mix(BlendFactor::Dst, BlendFactor::Zero), alpha: BlendComponent::OVER }),
    ]
}

impl View {
    pub(super) fn new(renderer: &Renderer, device: &wgpu::Device, target: Target) -> Self {
        let constants = &[("LINEAR", f64::from(target.linear)), ("FLOAT", f64::from(is_float(target.format)))];
        let options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let pipelines = |entry: &str, buffers: &[Option<wgpu::VertexBufferLayout>], topology| {
            blends().map(|(fragment, blend)| {
                device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some("moonspark"),
                    layout: Some(&renderer.layout),
                    vertex: wgpu::VertexState {
                        module: &renderer.shader,
                        entry_point: Some(entry),
                        compilation_options: options.clone(),
                        buffers,
                    },
                    primitive: wgpu::PrimitiveState { topology, ..Default::default() },
                    depth_stencil: target.depth.map(|(format, compare)| wgpu::DepthStencilState {
                        format,
                        depth_write_enabled: format.has_depth_aspect().then_some(false),
                        depth_compare: format.has_depth_aspect().then_some(compare),
                        stencil: Default::default(),
                        bias: Default::default(),
                    }),
                    multisample: wgpu::MultisampleState { count: target.samples, ..Default::default() },
                    fragment: Some(wgpu::FragmentState {
                        module: &renderer.shader,
                        entry_point: Some(&format!("{entry}_{fragment}")),
                        compilation_options: options.clone(),
                        targets: &[Some(wgpu::ColorTargetState {
                            format: target.format,
                            blend: Some(blend),
                            write_mask: wgpu::ColorWrites::ALL,
                        })],
                    }),
                    multiview_mask: None,
                    cache: None,
                })
            })
        };
        let layout = |size: usize, step_mode, attributes| {
            Some(wgpu::VertexBufferLayout { array_stride: size as u64, step_mode, attributes })
        };
        let sprite = [layout(size_of::<Sprite>(), wgpu::VertexStepMode::Instance, &SPRITE[..])];
        let strip = [
            layout(size_of::<Vertex>(), wgpu::VertexStepMode::Vertex, &VERTEX),
            layout(size_of::<Across>(), wgpu::VertexStepMode::Vertex, &ACROSS),
        ];
        let camera = buffer(device, wgpu::BufferUsages::UNIFORM, CAMERA_BYTES);
        let uniforms = [&camera, &renderer.script_pixel].map(wgpu::Buffer::as_entire_binding);
        let mut view = Self {
            sprites: pipelines("sprite", &sprite, wgpu::PrimitiveTopology::TriangleStrip),
            strips: pipelines("strip", &strip, wgpu::PrimitiveTopology::TriangleList),
            camera_group: bind(device, &renderer.camera_layout, uniforms),
            camera,
        };
        view.set_camera(&renderer.queue, orthographic([0.0, 0.0], [1280.0, 720.0]));
        view
    }

    /// Says how many pixels wide and high its viewport is, so that sprites of under 3 keep a steady light at any zoom.
    /// Until then, the target's pixels are taken to be no larger than a script's.
    pub fn set_viewport_size(&mut self, queue: &wgpu::Queue, size: [u32; 2]) {
        queue.write_buffer(&self.camera, CAMERA_PIXELS, bytemuck::bytes_of(&size.map(|side| side as f32 / 2.0)));
    }

    /// Sets the matrix from the host's world to clip space, by columns, from the next submission on. One that is
    /// not finite is ignored. Until then the view shows 0, 0 to 1280, 720.
    pub fn set_camera(&mut self, queue: &wgpu::Queue, clip_from_world: [[f32; 4]; 4]) {
        if clip_from_world.as_flattened().iter().all(|number| number.is_finite()) {
            queue.write_buffer(&self.camera, 0, bytemuck::bytes_of(&clip_from_world));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn shader_inputs_match_the_structs() {
        let offsets =
            |attributes: &[wgpu::VertexAttribute]| attributes.iter().map(|a| a.offset as usize).collect::<Vec<_>>();
        macro_rules! fields {
            ($name:ty: $($field:ident),*) => { [$(offset_of!($name, $field)),*] };
        }
        assert_eq!(offsets(&SPRITE), fields!(Sprite: position, size, rotation, color, intensity, region));
        assert_eq!(offsets(&VERTEX), fields!(Vertex: position, uv, color, intensity));
    }
}
