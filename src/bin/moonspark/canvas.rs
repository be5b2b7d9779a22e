//! Draws frames over a background and through bloom, for the player and for export alike.

use moonspark::{
    Frame,
    wgpu30::{Bloom, Passes, Renderer, Target, View, orthographic, wgpu},
};

use crate::gpu::Gpu;

/// The background of a script that names none.
pub const BACKGROUND: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
/// It holds sRGB numbers, so that effects blend as they do in most 2D engines, with room above white for bloom.
const SCENE: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// How to show a frame.
#[derive(Clone, Copy)]
pub struct Shot {
    /// The top left and bottom right of what is seen.
    pub corners: [[f32; 2]; 2],
    pub background: [f64; 4],
    pub bloom: f32,
}

pub struct Canvas {
    renderer: Renderer,
    view: View,
    bloom: Bloom,
    scene: Option<wgpu::TextureView>,
}

pub fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() })
}

impl Canvas {
    pub fn new(gpu: &Gpu, output: wgpu::TextureFormat) -> Self {
        let (renderer, scene) = (Renderer::new(&gpu.device, &gpu.queue), Target::new(SCENE).linear(false));
        let (view, bloom) = (renderer.view(&gpu.device, scene), Bloom::new(&gpu.device, scene, Target::new(output)));
        Self { renderer, view, bloom, scene: None }
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
        shot: Shot,
        output: &wgpu::TextureView,
    ) {
        let size = output.texture().size();
        self.scene.take_if(|scene| scene.texture().size() != size);
        let texture =
            |usage| gpu.texture([size.width, size.height], SCENE, wgpu::TextureUsages::TEXTURE_BINDING | usage);
        let scene = self.scene.get_or_insert_with(|| texture(wgpu::TextureUsages::COPY_SRC));
        let ([top_left, bottom_right], [r, g, b, a]) = (shot.corners, shot.background);
        self.renderer.prepare(&gpu.device, &gpu.queue, encoder, frame);
        self.view.set_camera(&gpu.queue, orthographic(top_left, bottom_right));
        self.view.set_viewport_size(&gpu.queue, [size.width, size.height]);
        self.view.set_transparent(a < 1.0);
        begin_pass(encoder, scene, wgpu::LoadOp::Clear(wgpu::Color { r: r * a, g: g * a, b: b * a, a }));
        let begin =
            &mut |encoder: &mut wgpu::CommandEncoder| begin_pass(encoder, scene, wgpu::LoadOp::Load).forget_lifetime();
        self.renderer.render(&self.view, .., Passes { encoder, target: scene.texture(), begin });
        self.bloom.set_strength(shot.bloom);
        self.bloom.set_pixel_ratio(size.width as f32 / (bottom_right[0] - top_left[0]));
        self.bloom.apply(&gpu.device, &gpu.queue, encoder, scene, output);
    }
}
