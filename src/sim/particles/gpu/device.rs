//! The GPU's part in a step as a whole: before and after the effects run, and as the host changes its device.

use super::{
    moves::bring_back,
    particles::Movable,
    placement::{check_gpu, place_emitters},
    reports::{ask_for_reports, take_reports},
};
use crate::sim::{
    particles::common::EffectStep,
    state::{Tier, World},
};

/// All the effects of a simulation, as the GPU tier needs them.
pub trait Effects {
    type Particles: Movable;

    fn world(&mut self) -> &mut World;
    fn each_effect(&mut self, work: impl FnMut(&mut EffectStep<Self::Particles>));
    /// Hands over the errors that have been noted, and finishes the instances that are over.
    fn deliver(&mut self);
}

/// Comes before a step. It takes the reports on earlier steps, and moves emitters to where they are to take this step.
#[inline]
pub fn prepare(effects: &mut impl Effects) {
    let world = effects.world();
    if world.gpu.is_some() || world.tier == Some(Tier::Gpu) {
        let failure = check_gpu(world);
        collect(effects, false);
        effects.each_effect(|step| place_emitters(step, failure.as_deref()));
    }
}

/// Comes after a step, and hands its commands to the device.
#[inline]
pub fn submit(effects: &mut impl Effects) {
    if effects.world().gpu.is_some() {
        effects.each_effect(ask_for_reports);
        let mut gpu = effects.world().gpu();
        gpu.submit();
        gpu.tidy();
    }
}

/// Takes the reports that have come; or with `waits`, all of them.
pub fn collect(effects: &mut impl Effects, waits: bool) {
    match &effects.world().gpu {
        Some(gpu) if waits => gpu.lock().finish(),
        Some(gpu) => gpu.lock().poll(),
        None => return,
    }
    effects.each_effect(|step| take_reports(step, waits));
    effects.deliver();
}

/// Whether an emitter's particles are on the device.
pub fn holds(particles: &impl super::Movable) -> bool {
    particles.on_gpu().is_some()
}

/// Changes the device. The particles on the old device come back to the CPU, unless it has failed.
#[cfg_attr(not(feature = "wgpu30"), expect(dead_code, reason = "only wgpu gives a device"))]
pub fn change_device(effects: &mut impl Effects, gpu: Option<crate::gpu::Gpu>) {
    effects.each_effect(|step| {
        bring_back(step);
        step.residency.blockers.clear();
    });
    effects.world().gpu = gpu.map(Into::into);
    check_gpu(effects.world());
}
