//! The back end for wgpu; and the device that the simulation runs on.
//!
//! The host owns the device, the render pass and the submission. Drawing has two stages, so that one upload serves any
//! number of passes and cameras:
//!
//! ```text
//! renderer.prepare(device, queue, encoder, &frame)    uploads geometry and images, and makes pipelines
//! renderer.draw(pass, &view, layers)                  executes a draw list in the host's pass
//! renderer.render(&view, layers, passes)              the same in passes that it begins, so that it can copy the scene
//! ```
//!
//! A [`View`] is a camera for one kind of [`Target`]. [`Bloom`] is a separate effect on a finished scene. [`Simulator`] lends
//! the same device to the runtime, for emitters that run in compute shaders.

mod bloom;
mod buffers;
mod canvas;
mod device;
mod execute;
mod glow;
mod layouts;
mod pipelines;
mod shaders;
mod simulator;
mod textures;
mod timestamps;
mod view;

use std::{
    ops::RangeBounds,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

pub use self::{
    bloom::Bloom,
    execute::Passes,
    simulator::Simulator,
    view::{Target, View},
};
use self::{
    buffers::{Buffers, Resident},
    layouts::Layouts,
    shaders::Shaders,
    simulator::ResidentBuffers,
    textures::Textures,
};
use super::list::{Groups, Program, Selection, Staging};
use crate::{Frame, InstanceId, Shading, frame::Preloads};

/// Uploads frames and draws them. It holds nothing that a [`Frame`] can't give it again, so after losing a device,
/// make a new one and carry on.
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    layouts: Layouts,
    shaders: Shaders,
    textures: Textures,
    groups: Groups,
    /// The groups of the last frame, while the next is prepared.
    earlier_groups: Groups,
    staging: Staging,
    buffers: Buffers,
    /// The buffers of the groups that are held, by the id of their shader.
    held_buffers: Vec<(u64, Arc<Buffers>)>,
    /// By their places among the frame's packed sprites.
    resident: Vec<Option<Resident>>,
    resident_buffers: ResidentBuffers,
    /// The targets of all its views; and the preloads that the first so many targets have pipelines for.
    targets: Mutex<Vec<Target>>,
    preloaded: (Arc<Preloads>, usize),
    /// Frames prepared so far.
    frames: u64,
    draw_calls: AtomicUsize,
}

impl Renderer {
    /// A renderer for the host's device. It needs no features, and works within WebGL 2's limits.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let layouts = Layouts::new(device);
        Self {
            device: device.clone(),
            queue: queue.clone(),
            shaders: Shaders::new(device, &layouts),
            textures: Textures::new(device, &layouts),
            groups: Groups::default(),
            earlier_groups: Groups::default(),
            staging: Staging::default(),
            buffers: Buffers::new(device, &layouts.uniforms),
            held_buffers: Vec::new(),
            resident: Vec::new(),
            resident_buffers: ResidentBuffers::default(),
            targets: Mutex::default(),
            preloaded: Default::default(),
            frames: 0,
            draw_calls: AtomicUsize::new(0),
            layouts,
        }
    }

    /// A camera for one kind of target. Make one for each camera or window, and keep it.
    pub fn view(&self, device: &wgpu::Device, target: Target) -> View {
        let mut targets = self.targets.lock();
        if !targets.contains(&target) {
            targets.push(target);
        }
        View::new(self, device, target)
    }

    /// Uploads a frame, for any number of draws in any number of views. Call it once for each submission, before
    /// the passes that draw; `encoder` must be submitted no later than they are.
    ///
    /// The first frame after an effect is loaded makes the effect's textures and pipelines, whether or not it is playing.
    /// When a save changes a pixel rule, its pipelines are made on another thread, except on wgpu's OpenGL back end. Until
    /// they are ready, its batches are drawn as they last were.
    pub fn prepare(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) {
        encoder.insert_debug_marker("moonspark: prepare");
        self.frames += 1;
        *self.draw_calls.get_mut() = 0;
        std::mem::swap(&mut self.groups, &mut self.earlier_groups);
        self.groups.build(frame);
        let is_waiting = self.take_shaders();
        self.buffers.write(device, queue, self.staging.lay_out(frame, &self.groups));
        self.buffers.write_uniforms(device, queue, &self.layouts.uniforms, frame);
        if is_waiting {
            self.groups.hold(&mut self.earlier_groups, |shading| !self.shaders.is_ready(&shading.shader));
        }
        self.earlier_groups.clear();
        let is_drawn = |id: u64| self.groups.all.iter().filter(move |group| group.shader_id() == Some(id));
        self.held_buffers.retain(|held| is_drawn(held.0).any(|group| group.is_held));
        self.resident.clear();
        self.resident
            .extend(frame.packed.iter().map(|packed| Resident::new(device, packed, &mut self.resident_buffers)));

        for batch in self.groups.all.iter().map(|group| &group.batch) {
            self.textures.upload(device, queue, &batch.image, batch.shading.as_ref());
        }
        self.preload(frame);
        self.textures.forget_unused();
        self.shaders.forget_unused();
    }

    /// True if some shader is not ready. The last frame's buffers are then kept, for the groups that will stand in.
    fn take_shaders(&mut self) -> bool {
        let (mut is_waiting, mut old_buffers) = (false, None);
        for shading in self.groups.all.iter().filter_map(|group| group.batch.shading.as_ref()) {
            let is_new = shading.replaces != 0 && !self.shaders.is_ready(&shading.shader);
            let stand_in =
                is_new.then(|| self.earlier_groups.all.iter().find(|old| old.can_stand_in_for(shading))).flatten();
            if self.shaders.add(&shading.shader, stand_in.map(|_| shading.replaces)) {
                continue;
            }
            is_waiting = true;
            if !self.held_buffers.iter().any(|held| held.0 == shading.replaces) {
                let new = || Buffers::new(&self.device, &self.layouts.uniforms);
                let old = old_buffers.get_or_insert_with(|| Arc::new(std::mem::replace(&mut self.buffers, new())));
                self.held_buffers.push((shading.replaces, old.clone()));
            }
        }
        is_waiting
    }

    fn preload(&mut self, frame: &Frame) {
        let targets = self.targets.get_mut();
        if (&self.preloaded.0, self.preloaded.1) == (&frame.preloads, targets.len()) {
            return;
        }
        self.preloaded = (frame.preloads.clone(), targets.len());
        for preload in &frame.preloads.items {
            self.textures.upload(&self.device, &self.queue, &preload.image, preload.shading.as_ref());
            if preload.shading.as_ref().is_none_or(|Shading { shader, .. }| self.shaders.keep(shader)) {
                for &target in targets.iter() {
                    let programs = Program::for_preload(preload, target.encoding(), false);
                    programs.for_each(|program| drop(self.shaders.pipeline(program, target)));
                }
            }
        }
    }

    /// Waits for the pipelines that are being made, so that the next frame is drawn as it is. That suits a recording.
    pub fn wait_for_shaders(&mut self) {
        self.shaders.finish_all();
    }

    /// The prepared frame's layers that [read the scene](View::set_scene), in order.
    pub fn scene_layers(&self) -> impl Iterator<Item = i32> {
        let mut last = None;
        let layers =
            self.groups.all.iter().filter(|group| group.batch.scene_reach.is_some()).map(|group| group.layer());
        layers.filter(move |&layer| last.replace(layer) != Some(layer))
    }

    /// The prepared frame's layers that [`Renderer::draw`] has anything in, in order.
    pub fn layers(&self) -> impl Iterator<Item = i32> {
        let mut last = None;
        let layers = self.groups.selected(Selection::layers(..)).map(|(_, group)| group.layer());
        layers.filter(move |&layer| last.replace(layer) != Some(layer))
    }

    /// Draws the prepared frame's `layers`, or all of them with `..`. The output is premultiplied. What the view's camera
    /// doesn't show is left out, and instances share draws wherever that can't change the picture.
    ///
    /// A pass can't be copied from, so the emitters that read the scene need [`Renderer::render`] or [`View::set_scene`].
    /// Otherwise they are left out, with a warning. Instances that are [drawn alone](crate::Instance::set_drawn_alone) are
    /// left out too. This submits passes of its own, to draw canvases and to blur the glow.
    ///
    /// This changes the pass's pipeline, its vertex and index buffers, and its first two bind groups, or
    /// four for a batch that has a shader of its own.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, layers: impl RangeBounds<i32>) {
        self.execute_in_pass(pass, view, Selection::layers(layers));
    }

    /// Likewise draws all the layers of one instance that is [drawn alone](crate::Instance::set_drawn_alone).
    pub fn draw_instance(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, instance: InstanceId) {
        self.execute_in_pass(pass, view, Selection::Instance(instance));
    }

    /// Like [`Renderer::draw`], in as many passes as it takes to give each emitter that reads the scene all that was drawn
    /// before it. With nothing to draw, it begins no pass.
    pub fn render(&self, view: &View, layers: impl RangeBounds<i32>, passes: Passes<'_>) {
        self.execute_in_passes(passes, view, Selection::layers(layers));
    }

    /// Likewise for one instance that is [drawn alone](crate::Instance::set_drawn_alone).
    pub fn render_instance(&self, view: &View, instance: InstanceId, passes: Passes<'_>) {
        self.execute_in_passes(passes, view, Selection::Instance(instance));
    }

    /// The draw calls that have been made since the frame was prepared, in all views.
    pub fn draw_calls(&self) -> usize {
        self.draw_calls.load(Relaxed)
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("groups", &self.groups.all.len()).finish_non_exhaustive()
    }
}
