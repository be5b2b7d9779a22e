//! What the draw list does for every host: shared draws, culling, the scene, glow and joins.

mod canvases;
mod frame_rate;
mod glow;
mod height;
mod joins;
mod looks;
#[cfg(all(feature = "opengl", target_os = "linux"))]
mod opengl;
mod scene;
mod sharing;

use image::RgbaImage;
use moonspark::{
    Config, Frame, InstanceId, Play, Runtime,
    wgpu30::{Passes, Renderer, Target, View, orthographic, wgpu},
};

use crate::support::{config, gpu::Gpu};

const SIZE: [u32; 2] = [256, 256];
const BYTES: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// The keys of one particle that stays where it is born.
const STILL: &str = "burst = 1, lifetime = 99";

/// A host on wgpu. Its camera shows a unit as a pixel, from 0, 0.
struct Host {
    gpu: Gpu,
    renderer: Renderer,
    view: View,
    target: wgpu::TextureView,
    background: wgpu::Color,
}

impl Host {
    fn new() -> Self {
        Self::with(Gpu::new(), SIZE, BYTES)
    }

    fn with(gpu: Gpu, size: [u32; 2], format: wgpu::TextureFormat) -> Self {
        let renderer = Renderer::new(&gpu.device, &gpu.queue);
        let mut view = renderer.view(&gpu.device, Target::new(format));
        view.set_viewport_size(&gpu.queue, size);
        let mut host =
            Self { target: gpu.texture(size, format, 1), gpu, renderer, view, background: wgpu::Color::BLACK };
        host.look_at([0.0; 2], size.map(|side| side as f32));
        host
    }

    fn look_at(&mut self, top_left: [f32; 2], bottom_right: [f32; 2]) {
        self.view.set_camera(&self.gpu.queue, orthographic(top_left, bottom_right));
    }

    fn begin(&self, encoder: &mut wgpu::CommandEncoder, load: wgpu::LoadOp<wgpu::Color>) -> wgpu::RenderPass<'static> {
        let ops = wgpu::Operations { load, ..Default::default() };
        let attachment =
            wgpu::RenderPassColorAttachment { view: &self.target, depth_slice: None, resolve_target: None, ops };
        let color_attachments = &[Some(attachment)];
        encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() })
            .forget_lifetime()
    }

    /// Prepares a frame, clears the target, and lets `draw` record the rest.
    fn picture(&mut self, frame: &Frame, draw: impl FnOnce(&Self, &mut wgpu::CommandEncoder)) -> RgbaImage {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.renderer.prepare(&self.gpu.device, &self.gpu.queue, &mut encoder, frame);
        self.begin(&mut encoder, wgpu::LoadOp::Clear(self.background));
        draw(self, &mut encoder);
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.read(&self.target)
    }

    fn in_one_pass(&mut self, frame: &Frame, draw: impl FnOnce(&Self, &mut wgpu::RenderPass)) -> RgbaImage {
        self.picture(frame, |host, encoder| draw(host, &mut host.begin(encoder, wgpu::LoadOp::Load)))
    }

    /// With `None`, draws all but the instances that are drawn alone.
    fn render_part(&self, encoder: &mut wgpu::CommandEncoder, instance: Option<InstanceId>) {
        let begin = &mut |encoder: &mut wgpu::CommandEncoder| self.begin(encoder, wgpu::LoadOp::Load);
        let passes = Passes { encoder, target: self.target.texture(), begin };
        match instance {
            Some(instance) => self.renderer.render_instance(&self.view, instance, passes),
            None => self.renderer.render(&self.view, .., passes),
        }
    }

    fn render(&mut self, frame: &Frame) -> RgbaImage {
        self.picture(frame, |host, encoder| host.render_part(encoder, None))
    }
}

/// Plays each script at its place, for one step.
fn playing_with(config: Config, plays: &[(&str, [f32; 2])]) -> (Runtime, Vec<InstanceId>) {
    let (mut runtime, mut effects) = (Runtime::new(config), std::collections::BTreeMap::new());
    let mut play = |&(script, place): &(&str, [f32; 2])| {
        let load = || runtime.load_str("effect.lua", script).unwrap_or_else(|error| panic!("{error:#}"));
        let effect = *effects.entry(script.to_owned()).or_insert_with(load);
        runtime.play(effect, Play::at(place)).unwrap()
    };
    let instances = plays.iter().map(&mut play).collect();
    runtime.step();
    (runtime, instances)
}

fn frame_of(runtime: &Runtime) -> Frame {
    let mut frame = Frame::new();
    runtime.write_frame(&mut frame);
    frame
}

fn frame(plays: &[(&str, [f32; 2])]) -> Frame {
    frame_of(&playing_with(config(), plays).0)
}

/// How many pixels differ by more than `tolerance` in some channel.
fn differing(a: &RgbaImage, b: &RgbaImage, tolerance: u8) -> usize {
    a.pixels().zip(b.pixels()).filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > tolerance)).count()
}

/// The sum of the red of all pixels.
fn red_light(picture: &RgbaImage) -> f64 {
    picture.pixels().map(|pixel| f64::from(pixel[0])).sum()
}

#[test]
fn sprites_look_alike_whether_or_not_the_viewport_is_known() {
    let script = "return fx.emitter { burst = 400, lifetime = 9, shape = fx.box(250, 250), texture = 'star', rotation = fx.range(0, 6),
        size = fx.range(0.3, 14), scale_x = fx.range(-2, 2) }";
    let (frame, mut host) = (frame(&[(script, [128.0; 2])]), Host::new());
    let known = host.render(&frame);
    host.view.set_viewport_size(&host.gpu.queue, [0; 2]);
    let unknown = host.render(&frame);
    crate::support::assert_near(red_light(&known) / red_light(&unknown), 1.0, 0.03);
    assert!(differing(&known, &unknown, 24) * 25 < differing(&known, &host.render(&Frame::new()), 2));
}
