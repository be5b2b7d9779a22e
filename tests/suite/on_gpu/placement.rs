//! Where an emitter is put, what is said of that, and what becomes of one that can't stay.

use moonspark::{
    Placement, Tier,
    wgpu30::{Simulator, wgpu},
};

use super::{Twins, automatic, forced, placements, scene_with, warnings};
use crate::support::{Scene, gpu::Gpu};

#[test]
fn an_emitter_goes_to_the_gpu_once_all_its_instances_make_it_large_enough() {
    let gpu = Gpu::computing();
    let script = "return fx.emitter { rate = 600, update = function(p) p.size = 2 end }";
    let mut twins = Twins { cpu: Scene::new(script), gpu: Scene::new(script) };
    assert_eq!(placements(&twins.gpu), [Placement::NoGpu]);
    twins.gpu.runtime.set_simulator(Some(gpu.simulator().least_particles(1000)));
    assert_eq!(placements(&twins.agree_after(30).gpu), [Placement::TooSmall]);
    twins.each(|scene| _ = scene.runtime.play(scene.effect, moonspark::Play::at([0.0; 2]))).agree_after(2);
    let emitter = &twins.gpu.runtime.effect(twins.gpu.effect).unwrap().emitters()[0];
    assert_eq!((&emitter.placement, emitter.rules[0].tier, emitter.live), (&Placement::Gpu, Tier::Gpu, 340));
}

#[test]
fn only_a_real_gpu_is_used_unasked_and_scripts_can_tell() {
    let gpu = Gpu::computing();
    let is_real = gpu.device.adapter_info().device_type != wgpu::DeviceType::Cpu;
    let mut scene = Scene::new(
        "return fx.effect { start = function(e) e:signal('gpu', e.gpu) end,
           fx.emitter { burst = 50000, max_particles = 50000, size = function(e) return e.gpu and 1 or 2 end } }",
    );
    scene.runtime.set_simulator(Some(Simulator::new(&gpu.device, &gpu.queue)));
    assert_eq!(placements(scene.run(1)), [if is_real { Placement::Gpu } else { Placement::NoGpu }]);
    assert_eq!(*scene.signals()[0].1, is_real.into());
    assert_eq!(scene.rows()[0]["size"], if is_real { 1.0 } else { 2.0 });
    assert_eq!(scene.runtime.is_using_gpu(), is_real);
    scene.runtime.set_simulator(Some(Simulator::new(&gpu.device, &gpu.queue).least_particles(1)));
    assert!(scene.run(1).runtime.is_using_gpu());
}

#[test]
fn what_needs_the_cpu_stays_there_with_its_line_or_is_an_error_if_forced() {
    let gpu = Gpu::computing();
    let cases = [
        ("trail = { duration = 1 }", "it has trails"),
        ("draw = 'ribbon'", "it is a ribbon"),
        ("update = function(p, dt, e) e:signal('s') end", "update sends a signal"),
        ("on_death = function(p) print(p.id) end", "on_death prints"),
        ("spawn = function(p) total += 1 end", "spawn writes to a variable outside itself"),
        ("update = function(p) pcall(print) end", "it calls pcall"),
    ];
    for (key, reason) in cases {
        let script = format!("local total = 0 return fx.emitter {{ burst = 5,\n\n{key} }}");
        let placement = placements(automatic(&script, &gpu).run(2)).remove(0);
        assert!(matches!(&placement, Placement::Hindered(why) if why.line() == Some(3)), "{placement}");
        assert!(placement.to_string().contains(reason), "{placement}");
        let error = forced(&script, &gpu).try_run(2).err().unwrap();
        assert!(
            error.line() == Some(3) && error.message().contains(reason) && error.message().contains("gpu"),
            "{error}"
        );
    }
}

#[test]
fn a_beam_stays_on_the_cpu_when_the_gpu_is_forced() {
    let mut scene = forced("return fx.beam { from = { 0, 0 }, to = { 90, 0 } }", &Gpu::computing());
    let placement = placements(scene.run(2)).remove(0);
    assert!(placement.to_string().ends_with("it is a beam"), "{placement}");
    assert!(!scene.rows().is_empty());
}

#[test]
fn an_emitter_stays_with_the_one_that_it_emits_into() {
    let mut twins = Twins::automatic(
        "return fx.effect {
           fx.emitter { name = 'shell', rate = 60, lifetime = 0.1, on_death = function(p) p:emit('streak', 1) end },
           fx.emitter { name = 'streak', trail = { duration = 0.1 }, on_death = function(p) p:emit('ash', 1) end, lifetime = 0.1 },
           fx.emitter { name = 'other', rate = 60 },
           fx.emitter { name = 'ash' } }",
    );
    let [shell, _, other, ash] = placements(&twins.agree_after(30).gpu).try_into().unwrap();
    assert!(shell.to_string().ends_with("it is tied by emit to 'streak', where it has trails"), "{shell}");
    assert_eq!([other, ash], [Placement::Gpu, Placement::Gpu]);
}

#[test]
fn a_rule_that_comes_to_need_the_cpu_brings_its_particles_back() {
    let mut twins = Twins::automatic(
        "local hook
         return fx.effect {
           tick = function(e) if e.time > 0.2 then hook = hook or function(p) e:signal('seen') end end end,
           fx.emitter { name = 'ash', lifetime = 0.21 },
           fx.emitter { rate = 300, speed = 90, update = function(p, dt) p:emit('ash', 0.1) if hook then hook(p) end end },
         }",
    );
    assert_eq!(placements(&twins.agree_after(10).gpu)[1], Placement::Gpu);
    assert!(matches!(placements(&twins.agree_after(10).gpu)[1], Placement::Hindered(_)));
    assert_eq!(twins.gpu.signals().len(), twins.cpu.signals().len());
}

#[test]
fn a_lua_error_is_the_vms_own_in_any_rule() {
    let gpu = Gpu::computing();
    for rule in ["spawn", "update", "on_death", "on_collide"] {
        let script = format!(
            "local list = {{ 1, 2, 3 }}
             return fx.effect {{ preview = {{ colliders = {{ {{ line = {{ 0, 370, 1280, 370 }} }} }} }},
               fx.emitter {{ burst = 9, lifetime = 0.2, direction = 1.5, speed = 300, {rule} = function(p)
                 p.size = list[p.id == 5 and 4 or 1] + 1 end }} }}"
        );
        let wanted = Scene::new(&script).try_run(20).err().unwrap();
        assert_eq!(wanted.line(), Some(4));
        assert_eq!(automatic(&script, &gpu).try_run(20).err(), Some(wanted), "{rule}");
    }
}

#[test]
fn a_loop_is_cut_short_at_its_line() {
    let gpu = Gpu::computing();
    let script = |limit: &str| {
        format!(
            "return fx.emitter {{ burst = 9, update = function(p)\n local n = p.id\n while n < {limit} do n += 1 end p.size = n end }}"
        )
    };
    let error = forced(&script("math.huge"), &gpu).try_run(3).err().unwrap();
    assert!(
        error.line() == Some(3) && error.message().contains("a loop makes more passes than the GPU allows"),
        "{error}"
    );

    let mut scene = automatic(&script("20000"), &gpu);
    assert!(scene.run(3).rows().iter().map(|row| row["size"]).eq([20_000.0; 9]));
    assert!(
        warnings(&scene).contains("main.lua:3: 'main' runs on the CPU, not the GPU: a loop"),
        "{}",
        warnings(&scene)
    );
}

const GROWING: &str =
    "return fx.emitter { rate = 60000, max_particles = 1e6, lifetime = 9, speed = 50, update = function() end }";

#[test]
fn a_pool_that_outgrows_a_limit_goes_on_on_the_cpu_with_a_warning() {
    let small = wgpu::Limits { max_storage_buffer_binding_size: 1 << 18, ..Default::default() };
    let scenes = [
        automatic(GROWING, &Gpu::with(small, wgpu::Features::empty())),
        scene_with(GROWING, &Gpu::computing(), |config| config.limits.gpu_bytes = 1 << 19),
    ];
    for gpu in scenes {
        let mut twins = Twins { cpu: Scene::new(GROWING), gpu };
        assert_eq!(placements(&twins.agree_after(3).gpu), [Placement::Gpu]);
        assert!(warnings(&twins.agree_after(17).gpu).contains("don't fit in the device's buffers"));
    }
}

#[test]
fn a_dispatch_keeps_within_the_devices_workgroups() {
    let narrow = wgpu::Limits { max_compute_workgroups_per_dimension: 7, ..Default::default() };
    let gpu = forced(GROWING, &Gpu::with(narrow, wgpu::Features::empty()));
    let mut twins = Twins { cpu: Scene::new(GROWING), gpu };
    assert_eq!(placements(&twins.agree_after(6).gpu), [Placement::Gpu]);
}

#[test]
fn with_no_compute_or_too_few_bindings_emitters_run_on_the_cpu_with_a_warning() {
    let cases = [
        (wgpu::Limits::downlevel_webgl2_defaults(), "has no compute shaders"),
        (wgpu::Limits::downlevel_defaults(), "can't bind 8 storage buffers"),
    ];
    for (limits, reason) in cases {
        let gpu = forced(GROWING, &Gpu::with(limits, wgpu::Features::empty()));
        let mut twins = Twins { cpu: Scene::new(GROWING), gpu };
        assert!(warnings(&twins.agree_after(2).gpu).contains(reason));
    }
}

#[test]
fn a_rule_that_needs_doubles_stays_on_the_cpu_if_the_device_has_none() {
    let script =
        "return fx.emitter { burst = 9, update = function(p) p.size = bit32.band(p.id * 2654435761, 255) end }";
    let gpu = automatic(script, &Gpu::with(Default::default(), wgpu::Features::empty()));
    let mut twins = Twins { cpu: Scene::new(script), gpu };
    assert!(placements(&twins.agree_after(2).gpu)[0].to_string().contains("needs doubles"));
}
