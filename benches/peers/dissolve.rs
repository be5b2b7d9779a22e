//! A pixel rule beside the same shader written by hand.

use moonspark::{
    Frame, Image,
    wgpu30::wgpu::{self, util::DeviceExt},
};

use crate::{FOUNTAIN, Medians, Work, drawing::Screen, milliseconds};

const PICTURES: u32 = 10;

struct ByHand {
    pipeline: wgpu::RenderPipeline,
    texture: wgpu::BindGroup,
    buffers: [wgpu::Buffer; 2],
    count: u32,
}

/// With the mipmaps that the renderer gives it.
fn upload(screen: &Screen, image: &Image) -> wgpu::TextureView {
    let whole = image::RgbaImage::from_vec(image.width(), image.height(), image.pixels().to_vec()).unwrap();
    let level =
        |level: u32| image::imageops::thumbnail(&whole, image.width() >> level, image.height() >> level).into_vec();
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: image.width(), height: image.height(), depth_or_array_layers: 1 },
        mip_level_count: image.mip_levels(),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let bytes: Vec<u8> = (0..image.mip_levels()).flat_map(level).collect();
    screen
        .device
        .create_texture_with_data(&screen.queue, &descriptor, Default::default(), &bytes)
        .create_view(&Default::default())
}

impl ByHand {
    fn new(screen: &Screen, frame: &Frame) -> Self {
        let device = &screen.device;
        let source = [include_str!("../../src/backend/shader/math.wgsl"), include_str!("dissolve.wgsl")].concat();
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let attribute = |shader_location, format, offset| wgpu::VertexAttribute { format, offset, shader_location };
        let of_sprite =
            [attribute(0, wgpu::VertexFormat::Float32x4, 0), attribute(1, wgpu::VertexFormat::Unorm8x4, 20)];
        let of_numbers = [attribute(2, wgpu::VertexFormat::Float32x2, 0)];
        let layout = |array_stride, attributes| {
            Some(wgpu::VertexBufferLayout { array_stride, step_mode: wgpu::VertexStepMode::Instance, attributes })
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            ..screen.target.texture().format().into()
        };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[layout(32, &of_sprite[..]), layout(8, &of_numbers)],
            },
            primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        });
        let filter = wgpu::FilterMode::Linear;
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        let view = upload(screen, &frame.batches()[0].image);
        let entries = [
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
        ];
        let texture = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let numbers: Vec<f32> =
            frame.sprite_inputs().iter().flat_map(|input| [input.numbers[0], input.numbers[1]]).collect();
        let buffers = [bytemuck::cast_slice(frame.sprites()), bytemuck::cast_slice(&numbers)].map(|contents| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage: wgpu::BufferUsages::VERTEX,
            })
        });
        Self { pipeline, texture, buffers, count: frame.sprites().len() as u32 }
    }

    fn time(&self, screen: &Screen) -> f64 {
        let draw = || {
            screen.submit(screen.device.create_command_encoder(&Default::default()), |pass| {
                pass.set_pipeline(&self.pipeline);
                pass.set_bind_group(0, &self.texture, &[]);
                (0..).zip(&self.buffers).for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
                pass.draw(0..4, 0..self.count);
            });
        };
        draw();
        milliseconds(|| (0..PICTURES).for_each(|_| draw())) / f64::from(PICTURES)
    }
}

pub fn dissolve() {
    let frame = Work { script: "dissolve", ..FOUNTAIN }.run().frame;
    println!("\n| a dissolve on | by hand | as a pixel rule | times the cost |\n|---|---|---|---|");
    for screen in [Screen::software()].into_iter().chain(Screen::gpu()) {
        let by_hand = ByHand::new(&screen, &frame);
        let screen = std::cell::RefCell::new(screen);
        let Medians { theirs, ours, ratio } =
            Medians::of(|| screen.borrow_mut().time(&frame, PICTURES, false), || by_hand.time(&screen.borrow()));
        println!("| {} | {ours:.2} ms | {theirs:.2} ms | {ratio:.2} |", screen.borrow().adapter);
    }
}
