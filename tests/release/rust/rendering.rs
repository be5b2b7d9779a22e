//! Drawing with the `wgpu30` module.

use std::{
    ops::RangeBounds,
    pin::pin,
    task::{Context, Poll, Waker},
};

use moonspark::wgpu30::{Bloom, Renderer, Target, orthographic, wgpu};
use wgpu::TextureFormat::{Depth32Float, Rgba8Unorm, Rgba16Float};

use super::host::Host;

/// The width and height of every texture. A row of it is the 256 bytes that a copy needs.
const SIDE: u32 = 64;
const RED: [u8; 3] = [255, 0, 0];
const BLACK: [u8; 3] = [0; 3];

fn wait<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    fn new() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = wait(instance.request_adapter(&Default::default())).expect("a graphics adapter is needed");
        let (device, queue) = wait(adapter.request_device(&Default::default())).unwrap();
        Self { device, queue }
    }

    fn texture(&self, format: wgpu::TextureFormat, sample_count: u32) -> wgpu::TextureView {
        let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        if sample_count == 1 {
            usage |= wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::TEXTURE_BINDING;
        }
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    /// Draws a bright red square, 16 pixels wide and in layer 1, in the middle of a pass.
    fn draw(&self, target: Target, pass: &wgpu::RenderPassDescriptor, layers: impl RangeBounds<i32>) {
        let script = "return fx.emitter { burst = 1, texture = 'square', size = 16, color = '#f00', intensity = 8,
            layer = 1 }";
        let mut renderer = Renderer::new(&self.device, &self.queue);
        let mut view = renderer.view(&self.device, target);
        view.set_camera(&self.queue, orthographic([68.0, 168.0], (132.0, 232.0)));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        renderer.prepare(&self.device, &self.queue, &mut encoder, &Host::new(script).step());
        renderer.draw(&mut encoder.begin_render_pass(pass), &view, layers);
        self.queue.submit([encoder.finish()]);
    }

    /// The colour at `x` in the middle row.
    fn pixel(&self, view: &wgpu::TextureView, x: u32) -> [u8; 3] {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (4 * SIDE * SIDE).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(view.texture().as_image_copy(), destination, view.texture().size());
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = buffer.get_mapped_range(..).unwrap();
        *bytes[4 * (SIDE / 2 * SIDE + x) as usize..].first_chunk().unwrap()
    }
}

fn attachment(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() }
}

#[test]
fn chosen_layers_are_drawn_with_samples_and_depth() {
    let gpu = Gpu::new();
    let output = gpu.texture(Rgba8Unorm, 1);
    let sampled = gpu.texture(Rgba8Unorm, 4);
    let depth = gpu.texture(Depth32Float, 4);
    let color = wgpu::RenderPassColorAttachment { resolve_target: Some(&output), ..attachment(&sampled) };
    let pass = wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth,
            depth_ops: Some(Default::default()),
            stencil_ops: None,
        }),
        ..Default::default()
    };
    let target = Target::new(Rgba8Unorm).samples(4).depth(Depth32Float, wgpu::CompareFunction::Always).linear(false);

    gpu.draw(target, &pass, 1..);
    assert_eq!(gpu.pixel(&output, 32), RED);
    assert_eq!(gpu.pixel(&output, 44), BLACK);
    gpu.draw(target, &pass, ..1);
    assert_eq!(gpu.pixel(&output, 32), BLACK);
}

#[test]
fn bloom_spreads_what_is_bright() {
    let gpu = Gpu::new();
    let scene = gpu.texture(Rgba16Float, 1);
    let output = gpu.texture(Rgba8Unorm, 1);
    let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment(&scene))], ..Default::default() };
    gpu.draw(Target::new(Rgba16Float), &pass, ..);

    let mut bloom = Bloom::new(&gpu.device, Target::new(Rgba16Float), Target::new(Rgba8Unorm));
    bloom.set_pixel_ratio(2.0_f32);
    let mut beside_the_square = |strength: f32| {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        bloom.set_strength(strength);
        bloom.apply(&gpu.device, &gpu.queue, &mut encoder, &scene, &output);
        gpu.queue.submit([encoder.finish()]);
        gpu.pixel(&output, 44)
    };
    assert_eq!(beside_the_square(0.0), BLACK);
    assert!(beside_the_square(1.0)[0] > 20);
}

#[test]
fn a_camera_is_the_columns_of_a_matrix() {
    let columns: [[f32; 4]; 4] = orthographic([0.0, 0.0], [4.0, 2.0]);
    assert_eq!(columns, [[0.5, 0.0, 0.0, 0.0], [0.0, -1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [-1.0, 1.0, 0.0, 1.0]]);
}
