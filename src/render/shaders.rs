//! The modules and pipelines of batches' own shaders.
//!
//! A pipeline is made when it is first drawn with. Those of a shader that a save has put in another's place are made on
//! another thread, for all the ways in which that one was drawn.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    thread::JoinHandle,
};

use parking_lot::Mutex;

use super::{
    buffers::UNIFORMS_WIDTH,
    device::{pipeline_layout, shader},
    layouts::{Layouts, plain_source},
    pipelines::{PipelineKey, pipeline},
};
use crate::Shader;

pub struct Shaders {
    device: wgpu::Device,
    /// For one that doesn't read the scene, and for one that does.
    layouts: [wgpu::PipelineLayout; 2],
    /// By id.
    entries: HashMap<u64, Entry>,
}

struct Entry {
    shader: Weak<Shader>,
    built: Option<Built>,
    building: Option<JoinHandle<Built>>,
}

struct Built {
    module: wgpu::ShaderModule,
    pipelines: Mutex<Vec<(PipelineKey, wgpu::RenderPipeline)>>,
}

impl Built {
    fn new(device: &wgpu::Device, own: &Shader, layout: &wgpu::PipelineLayout, keys: &[PipelineKey]) -> Self {
        let width = format!("const UNIFORMS_WIDTH = {UNIFORMS_WIDTH}u;\n");
        let module = shader(device, &[&plain_source(), &width, include_str!("shaded.wgsl"), own.wgsl()].concat());
        let pipelines = keys.iter().map(|&key| (key, pipeline(device, &module, layout, key))).collect();
        Self { module, pipelines: Mutex::new(pipelines) }
    }
}

impl Entry {
    fn finish(&mut self) {
        if let Some(thread) = self.building.take() {
            self.built = Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }
}

impl Shaders {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let with = |camera| pipeline_layout(device, [camera, &layouts.image, &layouts.maps, &layouts.uniforms]);
        let layouts = [&layouts.camera, &layouts.camera_and_scene].map(with);
        Self { device: device.clone(), layouts, entries: HashMap::new() }
    }

    /// Takes in a shader, and gives whether it can be drawn with now. It is always ready unless it has a `stand_in`,
    /// which is the id of another.
    pub fn add(&mut self, shader: &Arc<Shader>, stand_in: Option<u64>) -> bool {
        if !self.entries.contains_key(&shader.id()) {
            let entry = self.build(shader, stand_in);
            self.entries.insert(shader.id(), entry);
        }
        let entry = self.entries.get_mut(&shader.id()).expect("it was just added");
        entry.shader = Arc::downgrade(shader);
        if stand_in.is_none() || entry.building.as_ref().is_some_and(JoinHandle::is_finished) {
            entry.finish();
        }
        entry.built.is_some()
    }

    pub fn is_ready(&self, shader: &Shader) -> bool {
        self.entries.get(&shader.id()).is_some_and(|entry| entry.built.is_some())
    }

    fn build(&self, shader: &Arc<Shader>, stand_in: Option<u64>) -> Entry {
        let layout = &self.layouts[usize::from(shader.reads_scene())];
        let in_background = |old: &Built| {
            let keys: Vec<PipelineKey> = old.pipelines.lock().iter().map(|made| made.0).collect();
            let (device, shader, layout) = (self.device.clone(), shader.clone(), layout.clone());
            let thread = std::thread::Builder::new().name("moonspark shader".into());
            thread.spawn(move || Built::new(&device, &shader, &layout, &keys)).ok()
        };
        let building = stand_in.and_then(|id| self.entries.get(&id)?.built.as_ref()).and_then(in_background);
        let built = building.is_none().then(|| Built::new(&self.device, shader, layout, &[]));
        Entry { shader: Arc::downgrade(shader), built, building }
    }

    /// Frees those that no effect or frame holds any more, unless they are still drawn.
    pub fn forget_unused(&mut self, is_drawn: impl Fn(u64) -> bool) {
        self.entries.retain(|&id, entry| entry.shader.strong_count() > 0 || is_drawn(id));
    }

    pub fn finish_all(&mut self) {
        self.entries.values_mut().for_each(Entry::finish);
    }

    /// # Panics
    /// Unless the shader has been [added](Self::add), and was ready.
    pub fn pipeline(&self, shader: &Shader, key: PipelineKey) -> wgpu::RenderPipeline {
        let Built { module, pipelines } = self.entries[&shader.id()].built.as_ref().expect("it is ready");
        let mut pipelines = pipelines.lock();
        if let Some((_, known)) = pipelines.iter().find(|known| known.0 == key) {
            return known.clone();
        }
        let new = pipeline(&self.device, module, &self.layouts[usize::from(shader.reads_scene())], key);
        pipelines.push((key, new.clone()));
        new
    }
}

impl Drop for Shaders {
    /// No thread outlives its renderer.
    fn drop(&mut self) {
        self.entries.values_mut().filter_map(|entry| entry.building.take()).for_each(|thread| drop(thread.join()));
    }
}
