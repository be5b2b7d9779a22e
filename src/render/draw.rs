//! One batch, as it is drawn.

use std::sync::Arc;

use super::{
    View,
    buffers::Buffers,
    pipelines::{PipelineKey, Role},
    shaders::Shaders,
    simulator::ResidentBuffers,
};
use crate::{Blend, Geometry, InstanceId, Shader, ShaderInput, Sprite, frame::Packed};

pub struct Draw {
    /// It is not empty.
    pub geometry: Geometry,
    pub layer: i32,
    pub instance: Option<InstanceId>,
    pub blend: Blend,
    pub texture: wgpu::BindGroup,
    pub shaded: Option<Shaded>,
    /// Set if its geometry is resident.
    pub resident: Option<Resident>,
    /// Those of an earlier frame, if it stands in for a batch whose shader is not ready.
    pub own_buffers: Option<Arc<Buffers>>,
}

pub struct Shaded {
    pub shader: Arc<Shader>,
    pub maps: wgpu::BindGroup,
    /// Among the buffers' inputs of sprites.
    pub first_input: u32,
}

pub struct Resident {
    sprites: wgpu::Buffer,
    inputs: Option<wgpu::Buffer>,
}

impl Resident {
    /// `None` if they could not be packed, or are on another device.
    pub fn new(device: &wgpu::Device, packed: &Packed, buffers: &mut ResidentBuffers) -> Option<Self> {
        let [sprites, inputs] = [&packed.sprites, &packed.inputs].map(|it| buffers.get(device, it.as_ref()?).cloned());
        Some(Self { sprites: sprites?, inputs })
    }
}

impl Draw {
    pub fn shader_id(&self) -> Option<u64> {
        self.shaded.as_ref().map(|shaded| shaded.shader.id())
    }

    pub fn reads_scene(&self) -> bool {
        self.shaded.as_ref().is_some_and(|shaded| shaded.shader.reads_scene())
    }

    /// The view's camera must be bound, and is left so.
    pub fn record(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, buffers: &Buffers, shaders: &Shaders) {
        let is_strip = matches!(self.geometry, Geometry::Strips(_));
        self.bind(pass, self.own_buffers.as_deref().unwrap_or(buffers));
        self.draw_colors(pass, view, shaders, is_strip);
        if let (Blend::Multiply | Blend::Light, Some(ceilings)) = (self.blend, &view.ceilings) {
            self.draw_with(pass, &ceilings[usize::from(is_strip)]);
        }
    }

    fn draw_colors(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, shaders: &Shaders, is_strip: bool) {
        let Some(Shaded { shader, .. }) = &self.shaded else {
            return self.draw_with(pass, &view.plain[usize::from(is_strip)][self.blend as usize]);
        };
        let pipeline =
            |role| shaders.pipeline(shader, PipelineKey { target: view.target, is_strip, blend: self.blend, role });
        if !shader.reads_scene() {
            return self.draw_with(pass, &pipeline(Role::Shaded));
        }
        let Some(scene) = &view.scene_group else { return };
        pass.set_bind_group(0, scene, &[]);
        let moves_alpha = view.is_transparent && self.blend == Blend::Alpha;
        let roles = if moves_alpha { &[Role::MovingColor, Role::MovingAlpha][..] } else { &[Role::Shaded] };
        roles.iter().for_each(|&role| self.draw_with(pass, &pipeline(role)));
        pass.set_bind_group(0, &view.camera_group, &[]);
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>, buffers: &Buffers) {
        pass.set_bind_group(1, &self.texture, &[]);
        let first = self.geometry.range().start;
        let resident = self.resident.as_ref();
        if let Geometry::Strips(_) = self.geometry {
            pass.set_vertex_buffer(0, buffers.vertices.0.slice(..));
            pass.set_vertex_buffer(1, buffers.across.0.slice(..));
            pass.set_index_buffer(buffers.indices.0.slice(..), wgpu::IndexFormat::Uint32);
        } else {
            let sprites = resident.map_or(&buffers.sprites.0, |resident| &resident.sprites);
            pass.set_vertex_buffer(0, items_from::<Sprite>(sprites, first));
        }
        let Some(Shaded { maps, first_input, .. }) = &self.shaded else { return };
        pass.set_bind_group(2, maps, &[]);
        pass.set_bind_group(3, &buffers.uniforms_group, &[]);
        match (&self.geometry, resident.and_then(|resident| resident.inputs.as_ref())) {
            (Geometry::Strips(_), _) => pass.set_vertex_buffer(2, buffers.vertex_inputs.0.slice(..)),
            (_, Some(inputs)) => pass.set_vertex_buffer(1, items_from::<ShaderInput>(inputs, first)),
            (_, None) => pass.set_vertex_buffer(1, items_from::<ShaderInput>(&buffers.sprite_inputs.0, *first_input)),
        }
    }

    fn draw_with(&self, pass: &mut wgpu::RenderPass<'_>, pipeline: &wgpu::RenderPipeline) {
        pass.set_pipeline(pipeline);
        match &self.geometry {
            Geometry::Strips(range) => pass.draw_indexed(range.clone(), 0, 0..1),
            sprites => pass.draw(0..4, 0..sprites.range().len() as u32),
        }
    }
}

/// An offset in the buffer, because not every back end can start from an instance other than 0.
fn items_from<T>(buffer: &wgpu::Buffer, first: u32) -> wgpu::BufferSlice<'_> {
    buffer.slice(u64::from(first) * size_of::<T>() as u64..)
}
