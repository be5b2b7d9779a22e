//! The game's own sprite renderer, which shares a render pass with Moonspark's.

use glam::Vec2;
use moonspark::wgpu30::wgpu::{self, util::DeviceExt};

use crate::{
    art::{Art, CELL},
    game::{Game, WALL},
};

/// The atlas is a column of cells: these three, then a hull and its guns for each facing.
const ENEMY: usize = 0;
const BULLET: usize = 1;
const BLOCK: usize = 2;
const SHIPS: usize = 3;
const MOST_SPRITES: usize = 1024;

/// The centre and the size in clip space, and the cell.
type Sprite = [f32; 5];

pub struct Sprites {
    pipeline: wgpu::RenderPipeline,
    atlas: wgpu::BindGroup,
    buffer: wgpu::Buffer,
    count: u32,
}

fn pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("sprites.wgsl"));
    let sprite = wgpu::VertexBufferLayout {
        array_stride: size_of::<Sprite>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32],
    };
    let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let (buffers, targets) = (&[Some(sprite)], &[Some(wgpu::ColorTargetState { blend, ..format.into() })]);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("sprites"),
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn atlas(device: &wgpu::Device, queue: &wgpu::Queue, art: &Art) -> wgpu::TextureView {
    let mut cells: Vec<&[u8]> = vec![&art.enemy, &art.bullet, &art.block];
    cells.extend(art.ships.iter().flat_map(|ship| [&*ship.hull, &*ship.guns]));
    let descriptor = wgpu::TextureDescriptor {
        label: Some("sprites"),
        size: wgpu::Extent3d { width: CELL, height: CELL * cells.len() as u32, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture = device.create_texture_with_data(queue, &descriptor, Default::default(), &cells.concat());
    texture.create_view(&Default::default())
}

impl Sprites {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat, art: &Art) -> Self {
        let (pipeline, filter) = (pipeline(device, format), wgpu::FilterMode::Linear);
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
        let (texture, sampler) = (atlas(device, queue, art), device.create_sampler(&sampler));
        let atlas = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("sprites"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&texture) },
                wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
            ],
        });
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("sprites"),
            size: (MOST_SPRITES * size_of::<Sprite>()) as u64,
            usage: wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self { pipeline, atlas, buffer, count: 0 }
    }

    pub fn prepare(&mut self, queue: &wgpu::Queue, game: &Game) {
        let scale = Vec2::new(2.0, -2.0) / game.field;
        let sprite = |place: Vec2, cell: usize| -> Sprite {
            let (centre, size) = ((place - game.field / 2.0) * scale, CELL as f32 * scale);
            [centre.x, centre.y, size.x, size.y, cell as f32]
        };
        let hull = SHIPS + 2 * game.facing;
        let mut sprites = vec![sprite(game.ship, hull + 1), sprite(game.ship, hull)];
        let halves = [-0.5, 0.5].map(|side| Vec2::X * WALL * side);
        sprites.extend(game.walls().into_iter().flat_map(|wall| halves.map(|half| sprite(wall + half, BLOCK))));
        sprites.extend(game.enemies.iter().map(|&enemy| sprite(enemy, ENEMY)));
        sprites.extend(game.bullets.iter().map(|bullet| sprite(bullet.place, BULLET)));
        sprites.truncate(MOST_SPRITES);
        queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&sprites));
        self.count = sprites.len() as u32;
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.atlas, &[]);
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..4, 0..self.count);
    }
}
