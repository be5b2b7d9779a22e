//! Draws frames over a background and through bloom, for the player and for export alike.

use moonspark::{
    Frame,
    catalog::Presentation,
    editor::Shot,
    wgpu30::{Bloom, Passes, Renderer, Target, View, orthographic, wgpu},
};

use crate::gpu::Gpu;

pub struct Canvas {
    renderer: Renderer,
    output: Target,
    scene: Option<Scene>,
}

/// What effects are drawn to, before bloom.
struct Scene {
    presentation: Presentation,
    view: View,
    bloom: Bloom,
    texture: Option<wgpu::TextureView>,
}

/// A game's target has bytes, so light that piles up stops at white. A preview's has room above white, for bloom.
fn scene_format(Presentation { no_preview, linear }: Presentation) -> wgpu::TextureFormat {
    match (no_preview, linear) {
        (false, _) => wgpu::TextureFormat::Rgba16Float,
        (true, false) => wgpu::TextureFormat::Rgba8Unorm,
        (true, true) => wgpu::TextureFormat::Rgba8UnormSrgb,
    }
}

pub fn begin_pass(
    encoder: &mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'static> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() }).forget_lifetime()
}

impl Canvas {
    pub fn new(gpu: &Gpu, output: wgpu::TextureFormat) -> Self {
        Self { renderer: Renderer::new(&gpu.device, &gpu.queue), output: Target::new(output), scene: None }
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
        shot: Shot,
        output: &wgpu::TextureView,
    ) {
        let Shot { corners: [top_left, bottom_right], background, presentation, .. } = shot;
        let (format, size) = (scene_format(presentation), output.texture().size());
        self.scene.take_if(|scene| scene.presentation != presentation);
        let Scene { view, bloom, texture, .. } = self.scene.get_or_insert_with(|| {
            let target = Target::new(format).linear(presentation.linear);
            let (view, bloom) = (self.renderer.view(&gpu.device, target), Bloom::new(&gpu.device, target, self.output));
            Scene { presentation, view, bloom, texture: None }
        });
        texture.take_if(|texture| texture.texture().size() != size);
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC;
        let scene = &*texture.get_or_insert_with(|| gpu.texture([size.width, size.height], format, usage));

        self.renderer.prepare(&gpu.device, &gpu.queue, encoder, frame);
        view.set_camera(&gpu.queue, orthographic(top_left, bottom_right));
        view.set_viewport_size(&gpu.queue, [size.width, size.height]);
        view.set_transparent(background[3] < 1.0);
        let [r, g, b, a] = shot.clear_color();
        begin_pass(encoder, scene, wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }));
        let begin = &mut |encoder: &mut wgpu::CommandEncoder| begin_pass(encoder, scene, wgpu::LoadOp::Load);
        self.renderer.render(view, .., Passes { encoder, target: scene.texture(), begin });
        bloom.set_strength(shot.drawn_bloom());
        bloom.set_pixel_ratio(size.width as f32 / (bottom_right[0] - top_left[0]));
        bloom.apply(&gpu.device, &gpu.queue, encoder, scene, output);
    }
}
