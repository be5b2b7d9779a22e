//! The bloom pass.

use wgpu::{BindingResource, TextureFormat};

use super::{
    Target,
    device::{SAMPLER, TEXTURE, UNIFORM, bind, buffer, group_layout, pipeline_layout, shader, texture_view},
};
use crate::render::bloom_levels::BloomLevels;

/// Makes what is brighter than white glow. Draw the scene to a float texture, then [`apply`](Bloom::apply) this to
/// copy it to the screen.
#[derive(Debug)]
pub struct Bloom {
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    settings: wgpu::Buffer,
    gather: wgpu::RenderPipeline,
    shrink: wgpu::RenderPipeline,
    spread: wgpu::RenderPipeline,
    finish: wgpu::RenderPipeline,
    strength: f32,
    levels: BloomLevels,
    /// The scene last seen, then each halving of it.
    chain: Vec<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl Bloom {
    /// A pass from a scene drawn as `scene` to a texture like `output`. Only their formats, and whether each is
    /// [linear](Target::linear), matter: both have one sample, so resolve the scene first.
    pub fn new(device: &wgpu::Device, scene: Target, output: Target) -> Self {
        let module = shader(device, concat!(include_str!("../wgsl/srgb.wgsl"), include_str!("../wgsl/bloom.wgsl")));
        let layout = group_layout(device, &[TEXTURE, SAMPLER, UNIFORM]);
        let groups = pipeline_layout(device, [&layout, &layout]);
        let constants = &[("SCENE_LINEAR", f64::from(scene.linear)), ("OUTPUT_LINEAR", f64::from(output.linear))];
        let options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let pipeline = |entry: &str, format, blend| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("moonspark bloom"),
                layout: Some(&groups),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some("cover"),
                    compilation_options: options.clone(),
                    buffers: &[],
                },
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(entry),
                    compilation_options: options.clone(),
                    targets: &[Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let mix = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::Constant,
            dst_factor: wgpu::BlendFactor::OneMinusConstant,
            operation: wgpu::BlendOperation::Add,
        };
        let filter = wgpu::FilterMode::Linear;
        Self {
            gather: pipeline("gather", TextureFormat::Rgba16Float, None),
            shrink: pipeline("shrink", TextureFormat::Rgba16Float, None),
            spread: pipeline(
                "spread",
                TextureFormat::Rgba16Float,
                Some(wgpu::BlendState { color: mix, alpha: wgpu::BlendComponent::REPLACE }),
            ),
            finish: pipeline("finish", output.format, None),
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            }),
            settings: buffer(device, wgpu::BufferUsages::UNIFORM, 16),
            layout,
            strength: 1.0,
            levels: BloomLevels::default(),
            chain: Vec::new(),
        }
    }

    /// Sets how much glow is added; the default is 1. At 0 the scene is only copied.
    pub fn set_strength(&mut self, strength: f32) {
        self.strength = strength;
    }

    /// Sets the device pixels in a logical one, so that the glow reaches as far on a HiDPI screen. Default 1.
    pub fn set_pixel_ratio(&mut self, ratio: f32) {
        self.levels = BloomLevels::new(ratio);
    }

    /// Records passes that replace `output` with `scene` plus its glow. `scene` needs the `TEXTURE_BINDING` usage.
    pub fn apply(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        scene: &wgpu::TextureView,
        output: &wgpu::TextureView,
    ) {
        self.fit(device, scene);
        queue.write_buffer(&self.settings, 0, bytemuck::bytes_of(&BloomLevels::settings(self.strength)));
        let mut pass = |pipeline: &wgpu::RenderPipeline, sources: [usize; 2], view: &wgpu::TextureView, load| {
            let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
            let color_attachments =
                &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("moonspark bloom"),
                color_attachments,
                ..Default::default()
            });
            pass.set_pipeline(pipeline);
            let share = self.levels.weight(sources[0]);
            pass.set_blend_constant(wgpu::Color { r: share, g: share, b: share, a: share });
            (0..).zip(sources).for_each(|(group, source)| pass.set_bind_group(group, &self.chain[source].1, &[]));
            pass.draw(0..3, 0..1);
        };
        let (clear, levels) = (wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), 1..self.chain.len());
        if self.strength > 0.0 {
            for level in levels.clone() {
                pass(if level == 1 { &self.gather } else { &self.shrink }, [level - 1; 2], &self.chain[level].0, clear);
            }
            for level in levels.skip(1).rev() {
                pass(&self.spread, [level; 2], &self.chain[level - 1].0, wgpu::LoadOp::Load);
            }
        }
        pass(&self.finish, [0, 1], output, clear);
    }

    /// Makes the chain suit `scene`, keeping the halvings if its size is the same.
    fn fit(&mut self, device: &wgpu::Device, scene: &wgpu::TextureView) {
        let link = |view: wgpu::TextureView| {
            let resources = [
                BindingResource::TextureView(&view),
                BindingResource::Sampler(&self.sampler),
                self.settings.as_entire_binding(),
            ];
            let group = bind(device, &self.layout, resources);
            (view, group)
        };
        let size = scene.texture().size();
        let sizes = self.levels.sizes([size.width, size.height]);
        match self.chain.first() {
            Some((known, _)) if self.chain.len() == sizes.len() + 1 && known.texture().size() == size => {
                if known != scene {
                    self.chain[0] = link(scene.clone());
                }
            }
            _ => {
                let halving = |size| {
                    texture_view(device, size, TextureFormat::Rgba16Float, wgpu::TextureUsages::RENDER_ATTACHMENT)
                };
                self.chain = std::iter::once(scene.clone()).chain(sizes.map(halving)).map(link).collect();
            }
        }
    }
}
