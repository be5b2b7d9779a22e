//! The textures that a glow is blurred in.

use wgpu::BindingResource::{Sampler, TextureView};

use super::{
    Renderer,
    device::{bind, buffer, texture_view},
};
use crate::{
    InstanceId,
    render::list::{CameraBlock, GlowBlock, GlowPlan, Picture},
};

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// Pictures that have not been used for this many frames are freed.
pub const FRAMES_KEPT: u64 = 600;

/// One glow of one view. The host's pass reads it later, so each glow of a frame needs pictures of its own.
pub struct GlowPictures {
    /// The instance that is drawn alone with this glow, and the frame in which it last was.
    owner: Option<InstanceId>,
    frame: u64,
    camera: wgpu::Buffer,
    pub camera_group: wgpu::BindGroup,
    block: wgpu::Buffer,
    size: [u32; 2],
    /// By picture: its texture, and the group that reads it. They are made for the first plan.
    pictures: Vec<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl GlowPictures {
    /// The place among `all` of the pictures for an owner's glow in this frame.
    pub fn choose(all: &mut Vec<Self>, owner: Option<InstanceId>, renderer: &Renderer) -> usize {
        let frame = renderer.frames;
        let own = all.iter().position(|glow| (glow.owner, glow.frame) == (owner, frame));
        let place = own.or_else(|| all.iter().position(|glow| glow.frame != frame)).unwrap_or_else(|| {
            let Renderer { device, layouts, .. } = renderer;
            let [camera, block] = [size_of::<CameraBlock>(), size_of::<GlowBlock>()]
                .map(|bytes| buffer(device, wgpu::BufferUsages::UNIFORM, bytes as u64));
            let camera_group =
                bind(device, &layouts.camera, [camera.as_entire_binding(), TextureView(&layouts.no_scene)]);
            all.push(Self { owner, frame, camera, camera_group, block, size: [0; 2], pictures: Vec::new() });
            all.len() - 1
        });
        (all[place].owner, all[place].frame) = (owner, frame);
        place
    }

    pub fn is_forgotten(&self, frame: u64) -> bool {
        frame.abs_diff(self.frame) > FRAMES_KEPT
    }

    pub fn take_plan(&mut self, plan: &GlowPlan, Renderer { device, queue, layouts, textures, .. }: &Renderer) {
        queue.write_buffer(&self.camera, 0, bytemuck::bytes_of(&plan.camera));
        queue.write_buffer(&self.block, 0, bytemuck::bytes_of(&plan.block));
        let Some(size) = plan.new_texture_size(self.size) else { return };
        let views = [(); 3].map(|()| texture_view(device, size, FORMAT, wgpu::TextureUsages::RENDER_ATTACHMENT));
        let with_group = |view: &wgpu::TextureView| {
            let unblurred = TextureView(&views[Picture::Unblurred as usize]);
            let resources =
                [TextureView(view), Sampler(textures.smooth_sampler()), self.block.as_entire_binding(), unblurred];
            (view.clone(), bind(device, &layouts.glow, resources))
        };
        (self.size, self.pictures) = (size, views.iter().map(with_group).collect());
    }

    /// The group that reads a picture, and the unblurred picture beside it.
    pub fn group_of(&self, picture: Picture) -> &wgpu::BindGroup {
        &self.pictures[picture as usize].1
    }

    /// Clears a picture, and begins a pass on the part that is used.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        picture: Picture,
        used: [u32; 2],
    ) -> wgpu::RenderPass<'a> {
        begin_pass(encoder, &self.pictures[picture as usize].0, used)
    }
}

/// Clears a texture, and begins a pass on the part that is `used`.
pub fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    used: [u32; 2],
) -> wgpu::RenderPass<'a> {
    let attachment =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let color_attachments = &[Some(attachment)];
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
    pass.set_viewport(0.0, 0.0, used[0] as f32, used[1] as f32, 0.0, 1.0);
    pass
}
