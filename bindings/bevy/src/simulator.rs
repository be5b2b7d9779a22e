//! Lends Bevy's device to the runtime, for the emitters that run in compute shaders.

use bevy::{
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
};
use moonspark::wgpu30::{Simulator, wgpu::Backend};

use crate::Effects;

/// Which emitters are simulated on the GPU, among the emitters that can be. Insert or change this resource at any time.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuSimulation {
    /// The emitters that gain by it: on real hardware, each emitter with 32,768 particles or more.
    #[default]
    Automatic,
    /// Each emitter with at least this many particles, even on a software device.
    LeastParticles(usize),
    /// No emitter.
    Off,
}

/// Bevy inserts a new [`RenderDevice`] after it has lost the last.
pub fn lend_device(
    mut effects: ResMut<Effects>,
    choice: Res<GpuSimulation>,
    device: Option<Res<RenderDevice>>,
    queue: Option<Res<RenderQueue>>,
) {
    let Some((device, queue)) = device.zip(queue) else { return };
    // On OpenGL, a second thread that uses the device can make the render thread panic.
    if !(device.is_changed() || choice.is_changed()) || device.wgpu_device().adapter_info().backend == Backend::Gl {
        return;
    }
    let simulator = Simulator::new(device.wgpu_device(), &queue);
    effects.runtime().set_simulator(match *choice {
        GpuSimulation::Automatic => Some(simulator),
        GpuSimulation::LeastParticles(count) => Some(simulator.least_particles(count)),
        GpuSimulation::Off => None,
    });
}
