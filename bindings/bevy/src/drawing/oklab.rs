//! Converts a camera's picture from Oklab to linear light and back.
//!
//! Adding or multiplying Oklab's numbers doesn't add or multiply light. So on a camera that composites in Oklab, effects are
//! drawn between these two conversions.

use std::sync::Mutex;

use bevy::{prelude::*, render::view::ViewTarget};
use moonspark::wgpu30::wgpu;

#[derive(Clone, Copy)]
pub enum Space {
    Linear,
    Oklab,
}

pub struct OklabConverter {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    /// By the space that each converts to.
    pipelines: [wgpu::RenderPipeline; 2],
    /// The copy of the picture that a conversion reads, and the group that binds the copy.
    copy: Mutex<Option<(wgpu::Texture, wgpu::BindGroup)>>,
}

impl OklabConverter {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, samples: u32) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("oklab.wgsl"));
        let ty = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entry =
            wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None };
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &[entry] });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..default()
        });
        let pipelines = ["to_linear", "to_oklab"].map(|entry_point| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("moonspark: Oklab"),
                layout: Some(&pipeline_layout),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some("cover"),
                    compilation_options: default(),
                    buffers: &[],
                },
                primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..default() },
                depth_stencil: None,
                multisample: wgpu::MultisampleState { count: samples, ..default() },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(entry_point),
                    compilation_options: default(),
                    targets: &[Some(format.into())],
                }),
                multiview_mask: None,
                cache: None,
            })
        });
        Self { device: device.clone(), layout, pipelines, copy: default() }
    }

    /// Converts a `viewport` of the target, which is a corner and a size, from the other space to `space`.
    pub fn convert(&self, encoder: &mut wgpu::CommandEncoder, target: &ViewTarget, viewport: UVec4, space: Space) {
        let picture: &wgpu::Texture = target.main_texture();
        if !picture.usage().contains(wgpu::TextureUsages::COPY_SRC) {
            warn_once!("effects have the wrong colours on an Oklab camera whose CameraMainTextureUsages lack COPY_SRC");
            return;
        }
        let mut copy = self.copy.lock().unwrap();
        copy.take_if(|(texture, _)| texture.size() != picture.size());
        let (texture, group) = copy.get_or_insert_with(|| self.new_copy(picture));
        let [x, y, width, height] = viewport.to_array();
        let [from, to] = [picture, texture]
            .map(|it| wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..it.as_image_copy() });
        encoder.copy_texture_to_texture(from, to, wgpu::Extent3d { width, height, depth_or_array_layers: 1 });

        let color_attachments = &[Some(target.get_color_attachment())];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..default() });
        pass.set_scissor_rect(x, y, width, height);
        pass.set_pipeline(&self.pipelines[space as usize]);
        pass.set_bind_group(0, &*group, &[]);
        pass.draw(0..4, 0..1);
    }

    fn new_copy(&self, picture: &wgpu::Texture) -> (wgpu::Texture, wgpu::BindGroup) {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("moonspark: Oklab"),
            size: picture.size(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: picture.format(),
            usage: wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        let view = texture.create_view(&default());
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) }];
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries };
        (texture, self.device.create_bind_group(&descriptor))
    }
}
