//! The wgpu renderer, which sees only [`Frame`]; and the device that the simulation runs on.
//!
//! The host owns the device, the render pass and the submission. Drawing has two stages, so that one upload serves any
//! number of passes and cameras:
//!
//! ```text
//! renderer.prepare(device, queue, encoder, &frame)    uploads geometry and images, and lists the draws
//! renderer.draw(pass, &view, layers)                  records those draws into the host's pass
//! ```
//!
//! A [`View`] is a camera, with the pipelines for one kind of [`Target`]. A pixel rule has pipelines of its own, which are
//! made when its shader is first seen. [`Bloom`] is a separate effect on a finished scene. [`Simulator`] lends the same
//! device to the runtime, for emitters that run in compute shaders.

mod bloom;
mod buffers;
mod device;
mod draw;
mod layouts;
mod pipelines;
mod shaders;
mod simulator;
mod textures;
mod timestamps;
mod view;

use std::{ops::RangeBounds, sync::Arc};

pub use self::{
    bloom::Bloom,
    simulator::Simulator,
    view::{Target, View, orthographic},
};
use self::{
    buffers::{Buffers, Staging, Written},
    device::{buffer, pipeline_layout, shader},
    draw::{Draw, Resident, Shaded},
    layouts::{Layouts, plain_source},
    shaders::Shaders,
    simulator::ResidentBuffers,
    textures::Textures,
};
use crate::{Batch, Frame, Geometry, InstanceId, frame::AloneBatches};

/// Uploads frames and draws them. It holds nothing that a [`Frame`] can't give it again, so after losing a device,
/// make a new one and carry on.
pub struct Renderer {
    queue: wgpu::Queue,
    layouts: Layouts,
    /// These two are for batches with no shader of their own.
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    shaders: Shaders,
    textures: Textures,
    buffers: Buffers,
    resident: ResidentBuffers,
    staging: Staging,
    script_pixel: wgpu::Buffer,
    draws: Vec<Draw>,
    /// Those of the last frame, while the next is prepared.
    earlier_draws: Vec<Draw>,
    alone: AloneBatches,
}

/// Where a batch's geometry is.
struct Uploaded {
    written: Written,
    first_input: u32,
    resident: Option<Resident>,
}

impl Renderer {
    /// A renderer for the host's device. It needs no features, and works within WebGL 2's limits.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let layouts = Layouts::new(device);
        Self {
            queue: queue.clone(),
            module: shader(device, &plain_source()),
            layout: pipeline_layout(device, [&layouts.camera, &layouts.image]),
            shaders: Shaders::new(device, &layouts),
            textures: Textures::new(device, &layouts),
            buffers: Buffers::new(device, &layouts.uniforms),
            layouts,
            resident: ResidentBuffers::default(),
            staging: Staging::default(),
            script_pixel: buffer(device, wgpu::BufferUsages::UNIFORM, 16),
            draws: Vec::new(),
            earlier_draws: Vec::new(),
            alone: AloneBatches::default(),
        }
    }

    /// A camera and the pipelines for one kind of target. Make one for each camera or window, and keep it.
    pub fn view(&self, device: &wgpu::Device, target: Target) -> View {
        View::new(self, device, target)
    }

    /// Uploads a frame, for any number of draws in any number of views. Call it once for each submission, before
    /// the passes that draw; `encoder` must be submitted no later than they are.
    ///
    /// When a save changes a pixel rule, its pipelines are made on another thread. Until they are ready, its batches are
    /// drawn as they last were.
    pub fn prepare(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) {
        encoder.insert_debug_marker("moonspark: prepare");
        self.textures.forget_unused();
        std::mem::swap(&mut self.draws, &mut self.earlier_draws);
        self.take_shaders(device, frame);
        let written = self.buffers.write(device, queue, frame, &mut self.staging);
        self.buffers.write_uniforms(device, queue, &self.layouts.uniforms, frame);
        queue.write_buffer(&self.script_pixel, 0, bytemuck::bytes_of(&[frame.script_pixel; 4]));
        let mut next_input = 0;
        for batch in frame.batches() {
            let first_input = next_input;
            if let (Geometry::Sprites(range), Some(_)) = (&batch.geometry, &batch.shading) {
                next_input += range.len() as u32;
            }
            let resident = match &batch.geometry {
                Geometry::Resident(sprites) => Resident::new(device, &frame.packed[sprites.buffer], &mut self.resident),
                _ => None,
            };
            self.add_draw(device, batch, Uploaded { written, first_input, resident });
        }
        self.earlier_draws.clear();
        self.alone.find(self.draws.iter().map(|draw| draw.instance));
        self.shaders.forget_unused(|id| self.draws.iter().any(|draw| draw.shader_id() == Some(id)));
    }

    /// If a shader is not ready, the last frame's draws are given the last frame's buffers to keep.
    fn take_shaders(&mut self, device: &wgpu::Device, frame: &Frame) {
        let mut needs_buffers = false;
        for shading in frame.batches().iter().filter_map(|batch| batch.shading.as_ref()) {
            // Resident sprites have been overwritten by now, so they can't be drawn as they were.
            let is_replaced = |draw: &&Draw| draw.shader_id() == Some(shading.replaces) && draw.resident.is_none();
            let is_new = shading.replaces != 0 && !self.shaders.is_ready(&shading.shader);
            let stand_in = is_new.then(|| self.earlier_draws.iter().find(is_replaced)).flatten();
            let is_ready = self.shaders.add(&shading.shader, stand_in.and_then(Draw::shader_id));
            needs_buffers |= !is_ready && stand_in.is_some_and(|draw| draw.own_buffers.is_none());
        }
        if needs_buffers {
            let old = Arc::new(std::mem::replace(&mut self.buffers, Buffers::new(device, &self.layouts.uniforms)));
            self.earlier_draws.iter_mut().for_each(|draw| _ = draw.own_buffers.get_or_insert_with(|| old.clone()));
        }
    }

    fn add_draw(&mut self, device: &wgpu::Device, batch: &Batch, uploaded: Uploaded) {
        let Uploaded { written, first_input, resident } = uploaded;
        let shaded = match &batch.shading {
            Some(shading) if !self.shaders.is_ready(&shading.shader) => {
                let stands_in = |draw: &mut Draw| {
                    draw.shader_id() == Some(shading.replaces) && draw.own_buffers.is_some() && draw.resident.is_none()
                };
                return self.draws.extend(self.earlier_draws.extract_if(.., stands_in));
            }
            Some(_) if !written.has_all_inputs => return,
            Some(shading) => {
                let maps = self.textures.maps(device, &self.queue, batch, &shading.maps);
                Some(Shaded { shader: shading.shader.clone(), maps, first_input })
            }
            None => None,
        };
        let mut geometry = batch.geometry.clone();
        let (range, room) = match &mut geometry {
            Geometry::Sprites(range) => (range, written.sprites),
            Geometry::Strips(range) => (range, written.indices),
            Geometry::Resident(sprites) => (&mut sprites.range, if resident.is_some() { u32::MAX } else { 0 }),
        };
        range.end = range.end.min(room);
        if range.start < range.end {
            let Batch { layer, instance, blend, .. } = *batch;
            let texture = self.textures.get(device, &self.queue, &batch.image, batch.filter);
            self.draws.push(Draw { geometry, layer, instance, blend, texture, shaded, resident, own_buffers: None });
        }
    }

    /// Waits for the pipelines that are being made, so that the next frame is drawn as it is. That suits a recording.
    pub fn wait_for_shaders(&mut self) {
        self.shaders.finish_all();
    }

    /// The prepared frame's layers that [read the scene](View::set_scene), in order.
    pub fn scene_layers(&self) -> impl Iterator<Item = i32> {
        let mut last = None;
        let layers = self.draws.iter().filter(|draw| draw.reads_scene()).map(|draw| draw.layer);
        layers.filter(move |&layer| last.replace(layer) != Some(layer))
    }

    /// Draws the prepared frame's `layers`, or all of them with `..`, in one call for each batch, or two for a batch that
    /// multiplies or lights a float target. The output is premultiplied.
    ///
    /// This changes the pass's pipeline, its vertex and index buffers, and its first two bind groups, or
    /// four for a batch that has a shader of its own.
    ///
    /// It leaves out the instances that are [drawn alone](crate::Instance::set_drawn_alone).
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, layers: impl RangeBounds<i32>) {
        let is_wanted = |draw: &&Draw| draw.instance.is_none() && layers.contains(&draw.layer);
        self.draw_each(pass, view, self.draws.iter().filter(is_wanted));
    }

    /// Likewise draws all the layers of one instance that is [drawn alone](crate::Instance::set_drawn_alone).
    pub fn draw_instance(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, instance: InstanceId) {
        self.draw_each(pass, view, self.alone.of(instance).map(|place| &self.draws[place]));
    }

    fn draw_each<'a>(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, draws: impl Iterator<Item = &'a Draw>) {
        pass.set_bind_group(0, &view.camera_group, &[]);
        draws.for_each(|draw| draw.record(pass, view, &self.buffers, &self.shaders));
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("draws", &self.draws.len()).finish_non_exhaustive()
    }
}
