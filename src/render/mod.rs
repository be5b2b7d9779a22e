//! The wgpu renderer. It sees only [`Frame`].

mod bloom;
mod textures;
mod view;

use std::ops::RangeBounds;

use self::textures::Textures;
pub use self::{
    bloom::Bloom,
    view::{Target, View, orthographic},
};
use crate::{Blend, Frame, Geometry, image::MAX_REGIONS};

/// Uploads frames and draws them. It holds nothing that a [`Frame`] can't give it again, so after losing a device,
/// make a new one and carry on.
pub struct Renderer {
    shader: wgpu::ShaderModule,
    camera_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    textures: Textures,
    sprites: Upload,
    vertices: Upload,
    indices: Upload,
    draws: Vec<Draw>,
}

struct Draw {
    geometry: Geometry,
    layer: i32,
    blend: Blend,
    texture: wgpu::BindGroup,
}

/// A buffer that grows to fit what is written to it.
struct Upload(wgpu::Buffer);

impl Upload {
    fn new(device: &wgpu::Device, usage: wgpu::BufferUsages, size: u64) -> Self {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        Self(device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("moonspark"),
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// Gives how many of the items the device had room for.
    fn write<T: bytemuck::Pod>(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, items: &[T]) -> u32 {
        let most =
            if size_of_val(items) as u64 > self.0.size() { device.limits().max_buffer_size } else { self.0.size() };
        let items = &items[..items.len().min((most / size_of::<T>() as u64) as usize)];
        if size_of_val(items) as u64 > self.0.size() {
            *self = Self::new(device, self.0.usage(), (size_of_val(items) as u64).next_power_of_two().min(most));
        }
        if !items.is_empty() {
            queue.write_buffer(&self.0, 0, bytemuck::cast_slice(items));
        }
        items.len() as u32
    }
}

fn uniform_entry(binding: u32, visibility: wgpu::ShaderStages) -> wgpu::BindGroupLayoutEntry {
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
}

/// A layout of a texture, its sampler, and a uniform buffer.
fn textured_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    let texture =
        wgpu::BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false };
    let entry =
        |binding, ty| wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None };
    let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    let entries = [entry(0, texture), entry(1, sampler), uniform_entry(2, wgpu::ShaderStages::VERTEX_FRAGMENT)];
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("moonspark"), entries: &entries })
}

fn bind<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource; N],
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("moonspark"), layout, entries: &entries })
}

fn pipeline_layout(device: &wgpu::Device, groups: [&wgpu::BindGroupLayout; 2]) -> wgpu::PipelineLayout {
    let bind_group_layouts = &groups.map(Some);
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: Some("moonspark"),
        bind_group_layouts,
        immediate_size: 0,
    })
}

fn shader(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl([include_str!("srgb.wgsl"), source].concat().into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("moonspark"), source })
}

impl Renderer {
    /// A renderer for the host's device. It needs no features, and works within WebGL 2's limits.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let _ = queue;
        let entries = &[uniform_entry(0, wgpu::ShaderStages::VERTEX)];
        let camera_layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("moonspark"), entries });
        let textures = Textures::new(device);
        Self {
            shader: shader(device, &format!("const MAX_REGIONS = {MAX_REGIONS};\n{}", include_str!("draw.wgsl"))),
            layout: pipeline_layout(device, [&camera_layout, &textures.layout]),
            camera_layout,
            textures,
            sprites: Upload::new(device, wgpu::BufferUsages::VERTEX, 4096),
            vertices: Upload::new(device, wgpu::BufferUsages::VERTEX, 4096),
            indices: Upload::new(device, wgpu::BufferUsages::INDEX, 4096),
            draws: Vec::new(),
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
        self.draws.clear();
        self.draws.extend(frame.batches().iter().map(|batch| Draw {
            geometry: batch.geometry.clone(),
            layer: batch.layer,
            blend: batch.blend,
            texture: self.textures.get(device, queue, &batch.image, batch.filter),
        }));
        let sprites = self.sprites.write(device, queue, frame.sprites());
        let whole = self.vertices.write(device, queue, frame.vertices()) as usize == frame.vertices().len();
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
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, layers: impl RangeBounds<i32>) {
        pass.set_bind_group(0, &view.camera_group, &[]);
        for draw in self.draws.iter().filter(|draw| layers.contains(&draw.layer)) {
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
