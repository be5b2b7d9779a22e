//! The device's time is charged to effects, and long dispatches are split.

use std::time::Duration;

use moonspark::{Collider, Tier, wgpu30::wgpu};

use super::{forced, scene_with};
use crate::support::{Scene, gpu::Gpu};

/// A device with no timestamps, whose times are estimates and so are the same on any machine.
fn estimating() -> Gpu {
    Gpu::with(wgpu::Limits::default(), wgpu::Features::empty())
}

fn gpu_time(scene: &Scene) -> Duration {
    let effect = scene.runtime.effect(scene.effect).unwrap();
    assert!(effect.emitters()[0].time >= effect.stats().gpu_time);
    effect.stats().gpu_time
}

#[test]
fn the_estimate_follows_the_passes_that_loops_make() {
    let mut scene = forced(
        "return fx.effect { params = { passes = 200 }, fx.emitter { burst = 1000, lifetime = 9,
           update = function(p, dt, e) for k = 1, e.params.passes + p.id % 2 do p.x += fx.noise(p.x, k) end end } }",
        &estimating(),
    );
    let few = gpu_time(scene.run(2));
    scene.instance().set("passes", 2000).unwrap();
    let ratio = gpu_time(scene.run(1)).div_duration_f64(few);
    assert!((8.0..11.0).contains(&ratio), "{ratio}");
}

#[test]
fn timestamps_are_used_except_in_a_step_that_compiles_a_kernel() {
    let script = "return fx.emitter { rate = 600, lifetime = 9, update = function(p) p.x += 1 end }";
    let timing = Gpu::computing();
    assert!(timing.device.features().contains(wgpu::Features::TIMESTAMP_QUERY));
    let [mut measured, mut estimated] = [timing, estimating()].map(|gpu| forced(script, &gpu));
    assert_eq!(gpu_time(measured.run(1)), gpu_time(estimated.run(1)));
    let times = [measured, estimated].map(|mut scene| gpu_time(scene.run(5)));
    assert!(times[0] != times[1] && !times.contains(&Duration::ZERO), "{times:?}");
}

/// The effect has no functions, so only the device's time counts, and no device is fast enough for a limit of 0.
#[test]
fn an_effect_is_halted_in_its_third_step_that_passes_the_limit() {
    for gpu in [Gpu::computing(), estimating()] {
        let mut scene = scene_with("return fx.emitter { rate = 600 }", &gpu, |config| {
            (config.tier, config.limits.step_time) = (Some(Tier::Gpu), Duration::ZERO);
        });
        let error = scene.run(2).try_run(1).err().unwrap();
        assert!(error.message().contains("on the GPU") && error.message().contains("(step_time)"), "{error}");
        assert!(scene.instance().is_halted());
    }
}

#[test]
fn a_dispatch_that_is_split_runs_on_each_particle_once() {
    // Each of so many colliding particles may search for long enough that they take three submissions.
    let script =
        "return fx.emitter { burst = 2e5, max_particles = 2e5, lifetime = 9, collide = true, attrs = { steps = 0 },
        update = function(p) p.steps += 1 end }";
    let mut scene = forced(script, &Gpu::computing());
    scene.runtime.add_collider(&Collider::circle([0.0; 2], 9.0)).unwrap();
    let mut counted = 0;
    scene.run(3).instance().for_each_particle(|p| counted += usize::from(p.attrs().all(|attr| attr.1 == 3.into())));
    assert_eq!(counted, 200_000);
}
