//! Times the renderer, from upload until the picture is finished.

use moonspark::{
    Frame,
    wgpu30::{Renderer, Target, View, wgpu},
};

pub struct Screen {
    pub adapter: String,
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    view: View,
    target: wgpu::TextureView,
}

impl Screen {
    /// LÖVE under Xvfb draws on Mesa's software rasteriser, so this does too unless `WGPU_ADAPTER_NAME` is set.
    pub fn new() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let software = wgpu::RequestAdapterOptions { force_fallback_adapter: true, ..Default::default() };
        let adapter = pollster::block_on(wgpu::util::initialize_adapter_from_env(&instance, None));
        let adapter = adapter.or_else(|_| pollster::block_on(instance.request_adapter(&software))).unwrap();
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let (renderer, format) = (Renderer::new(&device, &queue), wgpu::TextureFormat::Rgba8Unorm);
        let target = device.create_texture(&wgpu::TextureDescriptor {
            size: wgpu::Extent3d { width: 1280, height: 720, depth_or_array_layers: 1 },
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            dimension: wgpu::TextureDimension::D2,
            format,
            label: None,
            mip_level_count: 1,
            sample_count: 1,
            view_formats: &[],
        });
        let (view, target) = (renderer.view(&device, Target::new(format)), target.create_view(&Default::default()));
        Self { adapter: adapter.get_info().name, device, queue, renderer, view, target }
    }

    fn draw(&mut self, frame: &Frame) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.renderer.prepare(&self.device, &self.queue, &mut encoder, frame);
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        self.renderer.draw(&mut encoder.begin_render_pass(&descriptor), &self.view, ..);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    /// The mean milliseconds of ten pictures, after three more.
    pub fn time(&mut self, frame: &Frame) -> f64 {
        (0..3).for_each(|_| self.draw(frame));
        super::milliseconds(|| (0..10).for_each(|_| self.draw(frame))) / 10.0
    }
}
