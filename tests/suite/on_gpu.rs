//! Emitters on the GPU are held to the same scripts on the CPU.

mod hosting;
mod parity;
mod pictures;
mod placement;
mod time;

use moonspark::{Config, Placement, Tier};

use crate::support::{Scene, config, gpu::Gpu, likeness::assert_same_particles};

fn scene_with(script: &str, gpu: &Gpu, change: impl FnOnce(&mut Config)) -> Scene {
    let mut config = config();
    change(&mut config);
    let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap_or_else(|error| panic!("{error:#}"));
    scene.runtime.set_simulator(Some(gpu.simulator()));
    scene
}

/// Each emitter is on the GPU if it can be.
fn automatic(script: &str, gpu: &Gpu) -> Scene {
    scene_with(script, gpu, |_| {})
}

fn forced(script: &str, gpu: &Gpu) -> Scene {
    scene_with(script, gpu, |config| config.tier = Some(Tier::Gpu))
}

fn placements(scene: &Scene) -> Vec<Placement> {
    scene.runtime.effect(scene.effect).unwrap().emitters().into_iter().map(|emitter| emitter.placement).collect()
}

fn warnings(scene: &Scene) -> String {
    scene.runtime.effect(scene.effect).unwrap().warnings().iter().map(|warning| format!("{warning}\n")).collect()
}

/// One script, on either side.
struct Twins {
    cpu: Scene,
    gpu: Scene,
}

impl Twins {
    fn forced(script: &str) -> Self {
        Self { cpu: Scene::new(script), gpu: forced(script, &Gpu::computing()) }
    }

    fn automatic(script: &str) -> Self {
        Self { cpu: Scene::new(script), gpu: automatic(script, &Gpu::computing()) }
    }

    fn each(&mut self, mut act: impl FnMut(&mut Scene)) -> &mut Self {
        act(&mut self.cpu);
        act(&mut self.gpu);
        self
    }

    /// Runs both, and compares their particles, of which there must be some.
    #[track_caller]
    fn agree_after(&mut self, steps: u32) -> &mut Self {
        let wanted = self.cpu.run(steps).rows();
        assert!(!wanted.is_empty());
        let what = format!("after step {}", self.cpu.runtime.stats().steps);
        assert_same_particles(&self.gpu.run(steps).rows(), &wanted, &what);
        self
    }
}
