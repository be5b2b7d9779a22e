//! A frame's geometry and uniforms on the device.

use super::{
    device::{Upload, bind, texture_view},
    simulator::ResidentBuffers,
};
use crate::{
    Frame,
    frame::Packed,
    render::list::{Source, Stream, UNIFORMS_WIDTH, Uploads},
};

pub struct Buffers {
    /// By source. Each has the number of bytes that the device had room for.
    streams: [(Upload, usize); 5],
    /// With the number of indices that can be drawn.
    indices: (Upload, u32),
    uniforms: wgpu::Texture,
    pub uniforms_group: wgpu::BindGroup,
}

/// The buffers of sprites that were packed on the device.
pub struct Resident {
    sprites: wgpu::Buffer,
    inputs: Option<wgpu::Buffer>,
}

impl Resident {
    /// `None` if they could not be packed, or are on another device.
    pub fn new(device: &wgpu::Device, packed: &Packed, buffers: &mut ResidentBuffers) -> Option<Self> {
        let [sprites, inputs] = [&packed.sprites, &packed.inputs].map(|it| buffers.get(device, it.as_ref()?).cloned());
        Some(Self { sprites: sprites?, inputs })
    }

    pub fn buffer(&self, source: Source) -> Option<&wgpu::Buffer> {
        if source == Source::Sprites { Some(&self.sprites) } else { self.inputs.as_ref() }
    }
}

fn uniforms_texture(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    rows: u32,
) -> (wgpu::Texture, wgpu::BindGroup) {
    let view =
        texture_view(device, [UNIFORMS_WIDTH, rows], wgpu::TextureFormat::Rgba32Float, wgpu::TextureUsages::COPY_DST);
    (view.texture().clone(), bind(device, layout, [wgpu::BindingResource::TextureView(&view)]))
}

impl Buffers {
    /// `layout` is that of the uniforms.
    pub fn new(device: &wgpu::Device, layout: &wgpu::BindGroupLayout) -> Self {
        let streams = std::array::from_fn(|_| (Upload::new(device, wgpu::BufferUsages::VERTEX), 0));
        let (uniforms, uniforms_group) = uniforms_texture(device, layout, 1);
        Self { streams, indices: (Upload::new(device, wgpu::BufferUsages::INDEX), 0), uniforms, uniforms_group }
    }

    /// A stream's buffer, and how many items are in it.
    pub fn stream(&self, stream: &Stream) -> (&wgpu::Buffer, u32) {
        let (upload, bytes) = &self.streams[stream.source as usize];
        (&upload.0, (bytes / stream.stride) as u32)
    }

    pub fn indices(&self) -> (&wgpu::Buffer, u32) {
        (&self.indices.0.0, self.indices.1)
    }

    pub fn write(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, uploads: Uploads) {
        for ((upload, written), bytes) in self.streams.iter_mut().zip(uploads.streams) {
            *written = size_of::<u32>() * upload.write::<u32>(device, queue, bytemuck::cast_slice(bytes)) as usize;
        }
        let is_whole = |source: Source| self.streams[source as usize].1 == uploads.streams[source as usize].len();
        let has_all_vertices = [Source::Vertices, Source::Across, Source::VertexInputs].into_iter().all(is_whole);
        self.indices.1 = if has_all_vertices { self.indices.0.write(device, queue, uploads.indices) } else { 0 };
    }

    pub fn write_uniforms(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        layout: &wgpu::BindGroupLayout,
        frame: &Frame,
    ) {
        let rows = (frame.uniforms().len() as u32).div_ceil(UNIFORMS_WIDTH);
        if rows > self.uniforms.height() {
            (self.uniforms, self.uniforms_group) = uniforms_texture(device, layout, rows.next_power_of_two());
        }
        for (y, row) in (0..).zip(frame.uniforms().chunks(UNIFORMS_WIDTH as usize)) {
            let place = wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y, z: 0 },
                ..self.uniforms.as_image_copy()
            };
            let size = wgpu::Extent3d { width: row.len() as u32, height: 1, depth_or_array_layers: 1 };
            queue.write_texture(place, bytemuck::cast_slice(row), Default::default(), size);
        }
    }
}
