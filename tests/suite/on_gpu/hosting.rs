//! What a host does to instances whose particles are on the GPU.

use moonspark::{Event, Frame, Geometry, Placement, Play};

use super::{Twins, automatic, forced, placements, scene_with, warnings};
use crate::support::{CENTRE, Scene, assert_near, gpu::Gpu, likeness::assert_same_particles, rows};

const SPARKS: &str = r#"return fx.effect {
  fx.emitter { name = "spark", rate = 600, lifetime = fx.range(0.1, 0.5), speed = 200, attrs = { heat = 1 },
    update = function(p, dt) p.heat *= 0.9 end,
    on_death = function(p) p:emit("ash", 1) end },
  fx.emitter { name = "ash", lifetime = 0.31, speed = 20, gravity = { 0, 50 } },
}"#;

#[test]
fn a_reload_keeps_the_particles_and_the_births_that_they_have_asked_for() {
    let mut twins = Twins::forced(SPARKS);
    twins.agree_after(20).each(|scene| {
        scene.files.insert("main.lua", SPARKS.replace("heat = 1", "new = 4, heat = 1").replace("0.9", "1.1"));
        scene.runtime.reload(scene.effect).unwrap();
    });
    twins.agree_after(0).agree_after(1).agree_after(10);
    assert_eq!(placements(&twins.gpu), [Placement::Gpu, Placement::Gpu]);
}

#[test]
fn particles_go_to_a_simulator_and_come_back_whole() {
    let gpu = Gpu::computing();
    let mut twins = Twins { cpu: Scene::new(SPARKS), gpu: Scene::new(SPARKS) };
    for (simulator, place) in [(Some(gpu.simulator()), Placement::Gpu), (None, Placement::NoGpu)] {
        twins.agree_after(15).gpu.runtime.set_simulator(simulator);
        twins.agree_after(1);
        assert_eq!(placements(&twins.gpu), [place.clone(), place]);
    }
    assert_eq!(twins.gpu.runtime.stats().particles, twins.cpu.runtime.stats().particles);
}

#[test]
fn a_particle_that_is_born_on_the_gpu_dies_on_the_cpu_before_an_older_particle() {
    let script = "return fx.emitter { rate = 6, spawn = function(p) p.lifetime = if p.id < 1 then 9 else 0.31 end }";
    let (gpu, mut twins) = (Gpu::computing(), Twins { cpu: Scene::new(script), gpu: Scene::new(script) });
    twins.agree_after(3).gpu.runtime.set_simulator(Some(gpu.simulator()));
    twins.agree_after(20);
    assert_eq!(placements(&twins.gpu), [Placement::Gpu]);
    twins.gpu.runtime.set_simulator(None);
    (0..20).for_each(|_| _ = twins.agree_after(1));
}

#[test]
fn time_scale_pausing_and_a_new_origin() {
    let mut twins = Twins::forced(SPARKS);
    twins.agree_after(14).each(|scene| scene.instance().set_time_scale(0.37).unwrap()).agree_after(9);
    twins.each(|scene| scene.instance().set_paused(true)).agree_after(3);
    twins.each(|scene| scene.instance().set_paused(false)).agree_after(3);
    twins.each(|scene| scene.runtime.shift_origin([300.0, -70.0]).unwrap()).agree_after(0).agree_after(5);
}

#[test]
fn an_instance_finishes_once_its_last_descendant_has_died_whether_or_not_the_host_waits() {
    let script = r#"return fx.effect {
      fx.emitter { name = "shell", burst = 3, lifetime = 0.1, on_death = function(p) p:emit("ash", 2) end },
      fx.emitter { name = "ash", lifetime = 0.2 },
      fx.emitter { name = "endless", burst = 5, lifetime = math.huge },
    }"#;
    let life = |mut scene: Scene, waits: bool| {
        scene.run(2).instance().stop();
        let has_finished = |_: &u32| {
            scene.runtime.step();
            waits.then(|| scene.runtime.wait_for_gpu());
            scene.runtime.take_events().iter().any(|event| matches!(event, Event::Finished { .. }))
        };
        let steps = (0..200).find(has_finished).unwrap();
        assert_eq!(scene.runtime.stats().particles, 0);
        steps
    };
    let wanted = life(Scene::new(script), false);
    let gpu = Gpu::computing();
    assert_eq!(life(forced(script, &gpu), true), wanted + 1);
    assert!((wanted..wanted + 40).contains(&life(forced(script, &gpu), false)));
}

#[test]
fn instances_that_come_and_go_keep_their_own_particles_and_share_one_draw() {
    let mut twins = Twins::forced(SPARKS);
    let mut ids = [Vec::new(), Vec::new()];
    for round in 0..12 {
        for (scene, ids) in [&mut twins.cpu, &mut twins.gpu].into_iter().zip(&mut ids) {
            ids.extend((0..3).map(|n| scene.runtime.play(scene.effect, Play::at(CENTRE).seed(3 * round + n)).unwrap()));
            scene.runtime.instance(ids.remove(ids.len() / 3)).unwrap().remove();
            // This leaves the counts late, as they are in a game.
            (0..4).for_each(|_| scene.runtime.step());
        }
    }
    for (&on_cpu, &on_gpu) in ids[0].iter().zip(&ids[1]) {
        assert_same_particles(
            &rows(&mut twins.gpu.runtime, on_gpu),
            &rows(&mut twins.cpu.runtime, on_cpu),
            "one of many",
        );
    }
    twins.gpu.runtime.set_draw_order(moonspark::DrawOrder::Emitter);
    let frame = twins.gpu.frame();
    assert!(frame.sprites().is_empty());
    assert!(matches!(frame.batches(), [a, b] if [a, b].iter().all(|it| matches!(it.geometry, Geometry::Resident(_)))));
}

#[test]
fn instances_that_grow_into_each_others_room_keep_their_own_particles() {
    let script = "return fx.effect { params = { rate = 0 },
        fx.emitter { rate = fx.param 'rate', lifetime = 99, speed = 100, max_particles = 1e5 } }";
    for rates in [[6000; 8], [9000, 500, 6000, 6000, 300, 20_000, 6000, 1000]] {
        let mut twins = Twins::forced(script);
        let [wanted, got] = [&mut twins.cpu, &mut twins.gpu].map(|scene| {
            let ids = rates.map(|rate| {
                let id = scene.runtime.play(scene.effect, Play::at(CENTRE).seed(1)).unwrap();
                scene.runtime.instance(id).unwrap().set("rate", rate).unwrap();
                id
            });
            scene.run(40);
            ids.map(|id| rows(&mut scene.runtime, id))
        });
        got.iter().zip(&wanted).for_each(|(got, wanted)| assert_same_particles(got, wanted, "one of eight"));
    }
}

#[test]
fn the_limit_on_particles_holds_and_a_higher_priority_takes_the_room() {
    let script = "return fx.emitter { rate = 6000, lifetime = 9 }";
    let mut scene = scene_with(script, &Gpu::computing(), |config| config.limits.particles = 1000);
    assert_eq!(scene.run(30).rows().len(), 1000);
    let hit = scene.runtime.play(scene.effect, Play::at(CENTRE)).unwrap();
    scene.runtime.instance(hit).unwrap().set_priority(1);
    let left = scene.run(30).rows().len();
    assert_eq!([left, rows(&mut scene.runtime, hit).len()], [0, 1000]);
}

#[test]
fn an_extent_is_that_of_the_sprites() {
    let mut twins = Twins::forced(SPARKS);
    twins.agree_after(20);
    let [wanted, got] = [&mut twins.cpu, &mut twins.gpu].map(|scene| scene.instance().extent().unwrap());
    got.as_flattened()
        .iter()
        .zip(wanted.as_flattened())
        .for_each(|(&got, &wanted)| assert_near(got, wanted.into(), 0.05));
}

#[test]
fn after_a_lost_device_emitters_start_again_empty_and_a_new_device_takes_them() {
    for waits in [false, true] {
        let gpu = Gpu::computing();
        let mut scene = automatic(SPARKS, &gpu);
        let mut frame = Frame::new();
        scene.run(20).runtime.step();
        gpu.device.destroy();
        scene.runtime.write_frame(&mut frame);
        if waits {
            gpu.device.poll(moonspark::wgpu30::wgpu::PollType::wait_indefinitely()).unwrap();
            scene.runtime.wait_for_gpu();
            assert!(scene.rows().is_empty() && scene.instance().extent().is_none());
        }
        let sparks = scene.run(2).of("spark");
        assert!((1..=20).contains(&sparks.len()) && sparks.iter().all(|spark| spark["age"] < 0.04));
        assert_eq!(scene.runtime.stats().particles, sparks.len());
        assert!(warnings(&scene).contains("'spark' runs on the CPU, not the GPU: the device was lost"));

        scene.runtime.set_simulator(Some(Gpu::computing().simulator()));
        scene.run(1).runtime.write_frame(&mut frame);
        assert_eq!(placements(&scene), [Placement::Gpu, Placement::Gpu]);
        assert_eq!(warnings(&scene), "");
    }
}
