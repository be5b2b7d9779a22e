//! Simulating on the host's GPU.

use super::Runtime;
use crate::{gpu::Gpu, render::wgpu30::Simulator, sim::device};

impl Runtime {
    /// Lets it put emitters on a GPU, where they can run and are large enough to gain; or with `None`, no longer.
    /// The particles on the last simulator are kept, unless its device has been lost.
    ///
    /// Its frames may then have [resident](crate::Geometry::Resident) batches.
    pub fn set_simulator(&mut self, simulator: Option<Simulator>) {
        let most_bytes = self.sim.world.limits.gpu_bytes;
        self.set_gpu(simulator.map(|simulator| Gpu::new(simulator.into_device(), most_bytes)));
    }

    pub(crate) fn set_gpu(&mut self, gpu: Option<Gpu>) {
        super::enter(|| device::change_device(&mut self.sim, gpu));
    }

    /// Whether any emitter is on the simulator, so that stepping and writing a frame submit to its queue. A host that
    /// renders on another thread must then keep them apart from that thread's drawing, and from configuring a surface.
    pub fn is_using_gpu(&self) -> bool {
        self.sim.effects.values().flat_map(|loaded| &loaded.emitters).any(|run| device::holds(&run.particles))
    }

    /// Waits until the simulator has done all that it has been given, so that the statistics and errors are those of the
    /// last step. It is for tools and tests: a game has no need to stall.
    pub fn wait_for_gpu(&mut self) {
        super::enter(|| {
            device::collect(&mut self.sim, true);
            self.take_notices();
        });
    }
}
