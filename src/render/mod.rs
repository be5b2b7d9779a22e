//! The wgpu renderer. It sees only [`Frame`].

mod bloom;
mod device;
mod textures;
mod view;

use std::ops::RangeBounds;

pub use self::{
    bloom::Bloom,
    view::{Target, View, orthographic},
};
use self::{
    device::{UNIFORM, Upload, buffer, group_layout, pipeline_layout, shader},
    textures::Textures,
};
use crate::{Blend, Frame, Geometry, InstanceId, Vertex, frame::AloneBatches, image::MAX_REGIONS};

/// Uploads frames and draws them. It holds nothing that a [`Frame`] can't give it again, so after losing a device,
/// make a new one and carry on.
pub struct Renderer {
    queue: wgpu::Queue,
    shader: wgpu::ShaderModule,
    camera_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    textures: Textures,
    sprites: Upload,
    vertices: Upload,
    across: Upload,
    indices: Upload,
    script_pixel: wgpu::Buffer,
    across_memory: Vec<[Across; 2]>,
    draws: Vec<Draw>,
    alone: AloneBatches,
}

struct Draw {
    geometry: Geometry,
    layer: i32,
    is_alone: bool,
    blend: Blend,
    texture: wgpu::BindGroup,
}

/// What the shader needs of a strip besides a [`Vertex`], to keep its texture straight.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Across {
    width: f32,
    middle_v: f32,
}

impl Across {
    fn of([a, b]: &[Vertex; 2]) -> Self {
        let width = glam::Vec2::from(a.position).distance(b.position.into());
        Self { width, middle_v: 0.5 * (a.uv[1] + b.uv[1]) }
    }
}

impl Renderer {
    /// A renderer for the host's device. It needs no features, and works within WebGL 2's limits.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let camera_layout = group_layout(device, &[UNIFORM; 2]);
        let textures = Textures::new(device);
        Self {
            shader: shader(device, &format!("const MAX_REGIONS = {MAX_REGIONS};\n{}", include_str!("draw.wgsl"))),
            layout: pipeline_layout(device, [&camera_layout, &textures.layout]),
            queue: queue.clone(),
            camera_layout,
            textures,
            sprites: Upload::new(device, wgpu::BufferUsages::VERTEX),
            vertices: Upload::new(device, wgpu::BufferUsages::VERTEX),
            indices: Upload::new(device, wgpu::BufferUsages::INDEX),
            across: Upload::new(device, wgpu::BufferUsages::VERTEX),
            script_pixel: buffer(device, wgpu::BufferUsages::UNIFORM, 16),
            across_memory: Vec::new(),
            draws: Vec::new(),
            alone: AloneBatches::default(),
        }
    }

    /// A camera and the pipelines for one kind of target. Make one for each camera or window, and keep it.
    pub fn view(&self, device: &wgpu::Device, target: Target) -> View {
        View::new(self, device, target)
    }

    /// Uploads a frame, for any number of draws in any number of views. Call it once for each submission, before
    /// the passes that draw; `encoder` must be submitted no later than they are.
    pub fn prepare(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) {
        encoder.insert_debug_marker("moonspark: prepare");
        self.textures.forget_unused();
        self.alone.0.clone_from(&frame.alone.0);
        self.draws.clear();
        self.draws.extend(frame.batches().iter().map(|batch| Draw {
            geometry: batch.geometry.clone(),
            layer: batch.layer,
            is_alone: batch.instance.is_some(),
            blend: batch.blend,
            texture: self.textures.get(device, queue, &batch.image, batch.filter),
        }));
        let sprites = self.sprites.write(device, queue, frame.sprites());
        let whole = self.vertices.write(device, queue, frame.vertices()) as usize == frame.vertices().len();
        self.across_memory.clear();
        self.across_memory.extend(frame.vertices().as_chunks().0.iter().map(|pair| [Across::of(pair); 2]));
        self.across.write(device, queue, &self.across_memory);
        queue.write_buffer(&self.script_pixel, 0, bytemuck::bytes_of(&[frame.script_pixel; 4]));
        let indices = if whole { self.indices.write(device, queue, frame.indices()) } else { 0 };
        for draw in &mut self.draws {
            let (range, written) = match &mut draw.geometry {
                Geometry::Sprites(range) => (range, sprites),
                Geometry::Strips(range) => (range, indices),
            };
            *range = range.start.min(written)..range.end.min(written);
        }
    }

    /// Draws the prepared frame's `layers`, or all of them with `..`, in one call for each batch. The output is
    /// premultiplied. This changes the pass's pipeline, first two bind groups, and vertex and index buffers.
    ///
    /// It leaves out the instances that are [drawn alone](crate::Instance::set_drawn_alone).
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, layers: impl RangeBounds<i32>) {
        self.draw_each(pass, view, self.draws.iter().filter(|draw| !draw.is_alone && layers.contains(&draw.layer)));
    }

    /// Likewise draws all the layers of one instance that is [drawn alone](crate::Instance::set_drawn_alone).
    pub fn draw_instance(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, instance: InstanceId) {
        self.draw_each(pass, view, self.alone.of(instance).map(|place| &self.draws[place]));
    }

    fn draw_each<'a>(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, draws: impl Iterator<Item = &'a Draw>) {
        pass.set_bind_group(0, &view.camera_group, &[]);
        for draw in draws {
            pass.set_bind_group(1, &draw.texture, &[]);
            match &draw.geometry {
                Geometry::Sprites(range) if !range.is_empty() => {
                    // An offset in the buffer, because not every back end can start from an instance other than 0.
                    pass.set_vertex_buffer(
                        0,
                        self.sprites.0.slice(u64::from(range.start) * size_of::<crate::Sprite>() as u64..),
                    );
                    pass.set_pipeline(&view.sprites[draw.blend as usize]);
                    pass.draw(0..4, 0..range.len() as u32);
                }
                Geometry::Strips(range) if !range.is_empty() => {
                    pass.set_pipeline(&view.strips[draw.blend as usize]);
                    pass.set_vertex_buffer(0, self.vertices.0.slice(..));
                    pass.set_vertex_buffer(1, self.across.0.slice(..));
                    pass.set_index_buffer(self.indices.0.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(range.clone(), 0, 0..1);
                }
                _ => {}
            }
        }
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("draws", &self.draws.len()).finish_non_exhaustive()
    }
}
