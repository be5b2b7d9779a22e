//! The textures that canvases are drawn into.

use wgpu::{BindingResource::TextureView, BufferUsages};

use super::{
    Renderer,
    device::{bind, buffer, texture_view},
    glow::{FORMAT, FRAMES_KEPT, begin_pass},
};
use crate::{
    Filter, ShaderInput, Sprite,
    render::list::{CameraBlock, CanvasPlan, ImageBlocks, Source},
};

/// One canvas of one view.
pub struct CanvasPicture {
    pub number: u8,
    /// The frame in which it was last drawn.
    frame: u64,
    camera: wgpu::Buffer,
    pub camera_group: wgpu::BindGroup,
    size: [u32; 2],
    view: wgpu::TextureView,
    regions: wgpu::Buffer,
    /// By filter, the groups that read it as an image.
    groups: [wgpu::BindGroup; 2],
    sprite: wgpu::Buffer,
    input: wgpu::Buffer,
}

impl CanvasPicture {
    /// Makes the picture for a plan among `all`, if it is missing or too small, and gives it the plan's numbers.
    pub fn take_plan(all: &mut Vec<Self>, plan: &CanvasPlan, renderer: &Renderer) {
        let old = all.iter().position(|it| it.number == plan.number).map(|place| all.swap_remove(place));
        let size = plan.new_texture_size(old.as_ref().map_or([0; 2], |old| old.size));
        let Some(picture) = size.map(|size| Self::new(size, renderer)).or(old) else { return };
        let write = |buffer, bytes| renderer.queue.write_buffer(buffer, 0, bytes);
        let region = plan.region(picture.size);
        write(&picture.camera, bytemuck::bytes_of(&plan.camera));
        write(&picture.regions, bytemuck::bytes_of(&region));
        write(&picture.sprite, bytemuck::bytes_of(&plan.sprite));
        write(&picture.input, bytemuck::bytes_of(&plan.input));
        all.push(Self { number: plan.number, frame: renderer.frames, ..picture });
    }

    fn new(size: [u32; 2], Renderer { device, layouts, textures, .. }: &Renderer) -> Self {
        let size = size.map(|side| side.min(device.limits().max_texture_dimension_2d));
        let [camera, regions, material] = [size_of::<CameraBlock>(), ImageBlocks::LIST_BYTES, size_of::<[f32; 4]>()]
            .map(|bytes| buffer(device, BufferUsages::UNIFORM, bytes as u64));
        let [sprite, input] = [size_of::<Sprite>(), size_of::<ShaderInput>()]
            .map(|bytes| buffer(device, BufferUsages::VERTEX, bytes as u64));
        let view = texture_view(device, size, FORMAT, wgpu::TextureUsages::RENDER_ATTACHMENT);
        // A shaded sprite reads no means, so the regions stand in for those too.
        let groups = [Filter::Linear, Filter::Nearest]
            .map(|filter| textures.image_group(device, &view, filter, [&regions, &regions, &material]));
        let camera_group = bind(device, &layouts.camera, [camera.as_entire_binding(), TextureView(&layouts.no_scene)]);
        Self { number: 0, frame: 0, camera, camera_group, size, view, regions, groups, sprite, input }
    }

    pub fn is_forgotten(&self, frame: u64) -> bool {
        frame.abs_diff(self.frame) > FRAMES_KEPT
    }

    /// Clears it, and begins a pass on the part that is used.
    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder, used: [u32; 2]) -> wgpu::RenderPass<'a> {
        begin_pass(encoder, &self.view, used)
    }

    pub fn group(&self, filter: Filter) -> &wgpu::BindGroup {
        &self.groups[filter as usize]
    }

    /// The buffer that has its sprite, or the sprite's input.
    pub fn buffer(&self, source: Source) -> &wgpu::Buffer {
        if source == Source::Sprites { &self.sprite } else { &self.input }
    }
}
