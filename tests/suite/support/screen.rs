//! A host's renderer that gives pixel rules the scene, on a target of 64 by 64.

use image::RgbaImage;
use moonspark::{
    Frame,
    wgpu30::{Renderer, Target, View, orthographic, wgpu},
};

use super::gpu::Gpu;

const SIZE: [u32; 2] = [64; 2];

pub struct Screen {
    pub gpu: Gpu,
    pub renderer: Renderer,
    pub view: View,
    pub background: wgpu::Color,
    output: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    scene: wgpu::TextureView,
}

impl Screen {
    pub fn new() -> Self {
        Self::with(wgpu::TextureFormat::Rgba8Unorm, 1)
    }

    pub fn with(format: wgpu::TextureFormat, samples: u32) -> Self {
        Self::on(Gpu::new(), format, samples)
    }

    pub fn on(gpu: Gpu, format: wgpu::TextureFormat, samples: u32) -> Self {
        let renderer = Renderer::new(&gpu.device, &gpu.queue);
        let mut view = renderer.view(&gpu.device, Target::new(format).samples(samples));
        let scene = gpu.texture(SIZE, format, 1);
        view.set_scene(&gpu.device, Some(&scene));
        let output = gpu.texture(SIZE, format, 1);
        let multisampled = (samples > 1).then(|| gpu.texture(SIZE, format, samples));
        let mut screen = Self { gpu, renderer, view, background: wgpu::Color::BLACK, output, multisampled, scene };
        screen.look_at([0.0; 2], [64.0; 2]);
        screen
    }

    pub fn look_at(&mut self, top_left: [f32; 2], bottom_right: [f32; 2]) {
        self.view.set_camera(&self.gpu.queue, orthographic(top_left, bottom_right));
    }

    pub fn take_away_the_scene(&mut self) {
        self.view.set_scene(&self.gpu.device, None);
    }

    pub fn draw(&mut self, frame: &Frame) -> RgbaImage {
        let Gpu { device, queue } = &self.gpu;
        let mut encoder = device.create_command_encoder(&Default::default());
        self.renderer.prepare(device, queue, &mut encoder, frame);
        let mut load = wgpu::LoadOp::Clear(self.background);
        let mut lowest = i32::MIN;
        for layer in self.renderer.scene_layers().chain([i32::MAX]) {
            let attachment = wgpu::RenderPassColorAttachment {
                view: self.multisampled.as_ref().unwrap_or(&self.output),
                resolve_target: self.multisampled.as_ref().map(|_| &self.output),
                depth_slice: None,
                ops: wgpu::Operations { load: std::mem::replace(&mut load, wgpu::LoadOp::Load), ..Default::default() },
            };
            let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
            let layers = std::mem::replace(&mut lowest, layer)..layer;
            self.renderer.draw(&mut encoder.begin_render_pass(&pass), &self.view, layers);
            let [from, to] = [&self.output, &self.scene].map(wgpu::TextureView::texture);
            encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
        }
        queue.submit([encoder.finish()]);
        self.gpu.read(&self.output)
    }
}
