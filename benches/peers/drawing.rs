//! Times the renderer, from upload until the picture is finished.

use moonspark::{
    Frame,
    wgpu30::{Renderer, Target, View, wgpu},
};

pub struct Screen {
    pub adapter: String,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    renderer: Renderer,
    view: View,
    pub target: wgpu::TextureView,
}

impl Screen {
    /// The software rasteriser, which is what LÖVE draws on under Xvfb.
    pub fn software() -> Self {
        Self::on(|kind| kind == wgpu::DeviceType::Cpu).expect("`make bench` installs lavapipe")
    }

    pub fn gpu() -> Option<Self> {
        Self::on(|kind| matches!(kind, wgpu::DeviceType::DiscreteGpu | wgpu::DeviceType::IntegratedGpu))
    }

    fn on(wanted: impl Fn(wgpu::DeviceType) -> bool) -> Option<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let adapter = adapters.into_iter().find(|adapter| wanted(adapter.get_info().device_type))?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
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
        Some(Self { adapter: adapter.get_info().name, device, queue, renderer, view, target })
    }

    pub fn prepare(&mut self, frame: &Frame) -> wgpu::CommandEncoder {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.renderer.prepare(&self.device, &self.queue, &mut encoder, frame);
        encoder
    }

    fn draw(&mut self, frame: Option<&Frame>) {
        let encoder = match frame {
            Some(frame) => self.prepare(frame),
            None => self.device.create_command_encoder(&Default::default()),
        };
        self.submit(encoder, |pass| self.renderer.draw(pass, &self.view, ..));
    }

    /// Draws a frame through a camera, which it then keeps.
    pub fn draw_calls(&mut self, frame: &Frame, clip_from_world: [[f32; 4]; 4]) -> usize {
        self.view.set_camera(&self.queue, clip_from_world);
        self.draw(Some(frame));
        self.renderer.draw_calls()
    }

    /// Adds a pass that `draw` fills, and waits for the picture.
    pub fn submit(&self, mut encoder: wgpu::CommandEncoder, draw: impl FnOnce(&mut wgpu::RenderPass)) {
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        draw(&mut encoder.begin_render_pass(&descriptor));
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    /// The mean milliseconds of some pictures, after three more. Unless `uploading`, only those three upload.
    pub fn time(&mut self, frame: &Frame, pictures: u32, uploading: bool) -> f64 {
        (0..3).for_each(|_| self.draw(Some(frame)));
        super::milliseconds(|| (0..pictures).for_each(|_| self.draw(uploading.then_some(frame)))) / f64::from(pictures)
    }
}
