//! Shader modules and their pipelines.
//!
//! A pipeline is made when it is first asked for. The pipelines of a shader that a save has put in another's place are made
//! on another thread, for all the ways in which the old shader was drawn.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    thread::JoinHandle,
};

use parking_lot::Mutex;

use super::{
    Target,
    device::{pipeline_layout, shader},
    glow,
    layouts::Layouts,
    pipelines::pipeline,
};
use crate::{
    Shader,
    render::{
        list::{Program, Shape},
        sources,
    },
};

type Key = (Program, Target);

pub struct Shaders {
    device: wgpu::Device,
    /// On wgpu's OpenGL back end, a thread that compiles holds the context's lock, and the host's thread panics as it waits.
    can_use_threads: bool,
    plain: Module,
    glow: Module,
    shaded_layout: wgpu::PipelineLayout,
    /// Pixel rules, by id.
    entries: HashMap<u64, Entry>,
}

struct Entry {
    /// The effects' shaders that have this source.
    owners: Vec<Weak<Shader>>,
    built: Option<Module>,
    building: Option<JoinHandle<Module>>,
}

struct Module {
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    pipelines: Mutex<Vec<(Key, wgpu::RenderPipeline)>>,
}

impl Module {
    fn new(device: &wgpu::Device, source: &str, layout: wgpu::PipelineLayout) -> Self {
        Self { module: shader(device, source), layout, pipelines: Mutex::default() }
    }

    fn pipeline(&self, device: &wgpu::Device, key: Key) -> wgpu::RenderPipeline {
        let mut pipelines = self.pipelines.lock();
        if let Some((_, known)) = pipelines.iter().find(|known| known.0 == key) {
            return known.clone();
        }
        let new = pipeline(device, &self.module, &self.layout, key);
        pipelines.push((key, new.clone()));
        new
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
        let Layouts { camera, image, glow, maps, uniforms, .. } = layouts;
        Self {
            device: device.clone(),
            can_use_threads: device.adapter_info().backend != wgpu::Backend::Gl,
            plain: Module::new(device, &sources::plain(), pipeline_layout(device, [camera, image])),
            glow: Module::new(device, &sources::glow(), pipeline_layout(device, [camera, glow])),
            shaded_layout: pipeline_layout(device, [camera, image, maps, uniforms]),
            entries: HashMap::new(),
        }
    }

    /// Takes in a shader, and gives whether it can be drawn with now. It is always ready unless it has a `stand_in`,
    /// which is the id of another.
    pub fn add(&mut self, shader: &Arc<Shader>, stand_in: Option<u64>) -> bool {
        let entry = self.entry(shader, stand_in);
        if stand_in.is_none() || entry.building.as_ref().is_some_and(JoinHandle::is_finished) {
            entry.finish();
        }
        entry.built.is_some()
    }

    /// The same for a shader that nothing is drawn with yet, and that is not worth waiting for.
    pub fn keep(&mut self, shader: &Arc<Shader>) -> bool {
        self.entry(shader, None).built.is_some()
    }

    fn entry(&mut self, shader: &Arc<Shader>, stand_in: Option<u64>) -> &mut Entry {
        if !self.entries.contains_key(&shader.id()) {
            let entry = self.build(shader, stand_in);
            self.entries.insert(shader.id(), entry);
        }
        let entry = self.entries.get_mut(&shader.id()).expect("it was just added");
        if !entry.owners.iter().any(|owner| owner.as_ptr() == Arc::as_ptr(shader)) {
            entry.owners.push(Arc::downgrade(shader));
        }
        entry
    }

    pub fn is_ready(&self, shader: &Shader) -> bool {
        self.entries.get(&shader.id()).is_some_and(|entry| entry.built.is_some())
    }

    fn build(&self, shader: &Shader, stand_in: Option<u64>) -> Entry {
        let (id, source) = (shader.id(), sources::shaded(shader.wgsl()));
        let in_background = |old: &Module| {
            let keys: Vec<Key> = old.pipelines.lock().iter().map(|made| made.0).collect();
            let (device, source, layout) = (self.device.clone(), source.clone(), self.shaded_layout.clone());
            let build = move || {
                let module = Module::new(&device, &source, layout);
                for (mut program, target) in keys {
                    program.shader = Some(id);
                    module.pipeline(&device, (program, target));
                }
                module
            };
            std::thread::Builder::new().name("moonspark shader".into()).spawn(build).ok()
        };
        let old = stand_in.filter(|_| self.can_use_threads).and_then(|id| self.entries.get(&id)?.built.as_ref());
        let building = old.and_then(in_background);
        let built = building.is_none().then(|| Module::new(&self.device, &source, self.shaded_layout.clone()));
        Entry { owners: Vec::new(), built, building }
    }

    /// Frees the shaders that no effect, frame or group holds any more.
    pub fn forget_unused(&mut self) {
        self.entries.retain(|_, entry| {
            entry.owners.retain(|owner| owner.strong_count() > 0);
            !entry.owners.is_empty()
        });
    }

    pub fn finish_all(&mut self) {
        self.entries.values_mut().for_each(Entry::finish);
    }

    /// `target` is the host's.
    ///
    /// # Panics
    /// If the program has a shader that has not been [added](Self::add), or was not ready.
    pub fn pipeline(&self, program: Program, target: Target) -> wgpu::RenderPipeline {
        let module = match program.shader {
            Some(id) => self.entries[&id].built.as_ref().expect("it is ready"),
            None if program.shape == Shape::Picture => &self.glow,
            None => &self.plain,
        };
        module.pipeline(
            &self.device,
            (program, if program.is_for_picture() { Target::new(glow::FORMAT) } else { target }),
        )
    }
}

impl Drop for Shaders {
    /// No thread outlives its renderer.
    fn drop(&mut self) {
        self.entries.values_mut().filter_map(|entry| entry.building.take()).for_each(|thread| drop(thread.join()));
    }
}
