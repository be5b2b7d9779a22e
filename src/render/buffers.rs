//! A frame's geometry and uniforms on the device.

use super::device::{Upload, bind};
use crate::{Frame, Geometry, ShaderInput, Vertex};

/// Texels in a row of the texture that holds a frame's uniforms.
pub const UNIFORMS_WIDTH: u32 = 1024;

pub struct Buffers {
    pub sprites: Upload,
    pub vertices: Upload,
    pub across: Upload,
    pub indices: Upload,
    /// Those of shaded batches only, in order.
    pub sprite_inputs: Upload,
    pub vertex_inputs: Upload,
    uniforms: wgpu::Texture,
    pub uniforms_group: wgpu::BindGroup,
}

/// What the shader needs of a strip besides a [`Vertex`], to keep its texture straight.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Across {
    width: f32,
    middle_v: f32,
}

impl Across {
    fn of([a, b]: &[Vertex; 2]) -> Self {
        let width = glam::Vec2::from(a.position).distance(b.position.into());
        Self { width, middle_v: 0.5 * (a.uv[1] + b.uv[1]) }
    }
}

/// Memory that uploading reuses.
#[derive(Default)]
pub struct Staging {
    across: Vec<[Across; 2]>,
    sprite_inputs: Vec<ShaderInput>,
}

/// How many of each there was room for on the device.
#[derive(Clone, Copy)]
pub struct Written {
    pub sprites: u32,
    pub indices: u32,
    pub has_all_inputs: bool,
}

fn uniforms_texture(device: &wgpu::Device, rows: u32) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("moonspark uniforms"),
        size: wgpu::Extent3d { width: UNIFORMS_WIDTH, height: rows, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba32Float,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    })
}

fn group_of(device: &wgpu::Device, layout: &wgpu::BindGroupLayout, texture: &wgpu::Texture) -> wgpu::BindGroup {
    bind(device, layout, [wgpu::BindingResource::TextureView(&texture.create_view(&Default::default()))])
}

impl Buffers {
    /// `layout` is that of the uniforms.
    pub fn new(device: &wgpu::Device, layout: &wgpu::BindGroupLayout) -> Self {
        let [sprites, vertices, across, sprite_inputs, vertex_inputs] =
            [(); 5].map(|()| Upload::new(device, wgpu::BufferUsages::VERTEX));
        let indices = Upload::new(device, wgpu::BufferUsages::INDEX);
        let uniforms = uniforms_texture(device, 1);
        let uniforms_group = group_of(device, layout, &uniforms);
        Self { sprites, vertices, across, indices, sprite_inputs, vertex_inputs, uniforms, uniforms_group }
    }

    pub fn write(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        frame: &Frame,
        staging: &mut Staging,
    ) -> Written {
        staging.across.clear();
        staging.across.extend(frame.vertices().as_chunks().0.iter().map(|pair| [Across::of(pair); 2]));
        self.across.write(device, queue, &staging.across);
        let has_all_vertices = self.vertices.write(device, queue, frame.vertices()) as usize == frame.vertices().len();

        staging.sprite_inputs.clear();
        for batch in frame.batches().iter().filter(|batch| batch.shading.is_some()) {
            if let Geometry::Sprites(range) = &batch.geometry {
                staging.sprite_inputs.extend(&frame.sprite_inputs()[range.start as usize..range.end as usize]);
            }
        }
        let inputs =
            [(&mut self.sprite_inputs, &staging.sprite_inputs[..]), (&mut self.vertex_inputs, frame.vertex_inputs())];
        Written {
            sprites: self.sprites.write(device, queue, frame.sprites()),
            indices: if has_all_vertices { self.indices.write(device, queue, frame.indices()) } else { 0 },
            has_all_inputs: inputs
                .into_iter()
                .all(|(buffer, all)| buffer.write(device, queue, all) as usize == all.len()),
        }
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
            self.uniforms = uniforms_texture(device, rows.next_power_of_two());
            self.uniforms_group = group_of(device, layout, &self.uniforms);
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
