//! What the runtime allocates. This is a program of its own, with one test, because the count is of all threads.

mod heap;

use std::time::Duration;

use moonspark::{Collider, Config, Frame, Play, Runtime};

const SCRIPT: &str = "return fx.effect { params = { rate = 600 },
    fx.emitter { name = 'spark', rate = function(e) return e.params.rate end, speed = 90, trail = { duration = 0.1 },
      update = function(p, dt) p.vx += fx.noise(p.y) * dt end, on_death = function(p) p:emit('ash', 1, { size = 2 }) end },
    fx.emitter { name = 'ash', draw = 'ribbon' },
    fx.beam { from = { 0, 0 }, to = { 99, 0 }, point = function(p) p.alpha = math.random() end } }";

#[test]
fn memory_is_steady() {
    for machine_code in [false, Config::default().machine_code] {
        let mut config = Config::default();
        (config.seed, config.threads, config.machine_code) = (Some(0), 3, machine_code);
        (config.limits.step_time, config.limits.load_time) = (Duration::MAX, Duration::MAX);
        a_steady_effect_allocates_nothing_and_a_finished_one_keeps_nothing(&config);
        nor_does_one_that_is_split_over_threads_or_played_many_times(&config);
        long_trails_at_the_particle_limit_take_no_memory_for_points_that_they_cannot_have(&config);
    }
}

fn nor_does_one_that_is_split_over_threads_or_played_many_times(config: &Config) {
    let scripted = "fx.effect { tick = function(e) e:emit('a', 1, SMALL) end,
        fx.emitter { name = 'a', size = function(e) return e.time end, update = function(p) p.vx *= 0.9 end } }";
    for (instances, script) in [
        (1, "fx.emitter { max_particles = 1e5, speed = 9, rate = 60000, update = function(p) p.vx *= 0.9 end }"),
        (1, "fx.emitter { max_particles = 1e5, speed = 9, rate = 60000 }"),
        (150, "fx.emitter { speed = 9, rate = 25 }"),
        (150, scripted),
        (
            20,
            "fx.emitter { rate = 200, speed = 9, order = 'lowest_in_front', additive = 0.5,
          pixel = function(s, p, e) return p.t, e.time, SMALL.alpha end, trail = { duration = 0.1 } }",
        ),
        (
            20,
            "fx.emitter { rate = 200, direction = 1.5, speed = 90, neighbors = { radius = 9 },
          collide = { radius = 'size' }, on_collide = function(p) p.r = 0 end,
          update = function(p) for q in p:neighbors() do p.g = q.r end end }",
        ),
    ] {
        let (mut runtime, mut frame) = (Runtime::new(config.clone()), Frame::new());
        runtime.add_collider(&Collider::rect([-50.0, 20.0], [50.0, 30.0])).unwrap();
        let effect = runtime.load_str("many.lua", &format!("local SMALL = {{ alpha = 0.5 }} return {script}")).unwrap();
        (0..instances).for_each(|n| _ = runtime.play(effect, Play::at([n as f32, 0.0])).unwrap());
        let [warm, later] = [150, 100].map(|steps| {
            for _ in 0..steps {
                runtime.update(1.0 / 60.0);
                runtime.write_frame(&mut frame);
            }
            heap::usage().0
        });
        assert!(frame.sprites().len() > 3000);
        assert_eq!(warm, later, "{script}");
    }
}

fn a_steady_effect_allocates_nothing_and_a_finished_one_keeps_nothing(config: &Config) {
    let (mut runtime, mut frame) = (Runtime::new(config.clone()), Frame::new());
    let effect = runtime.load_str("steady.lua", SCRIPT).unwrap();
    let mut run = |runtime: &mut Runtime, steps| {
        for _ in 0..steps {
            runtime.update(1.0 / 60.0);
            runtime.write_frame(&mut frame);
            runtime.take_events();
        }
        heap::usage()
    };
    let mut held = Vec::with_capacity(3);
    for _ in 0..3 {
        runtime.reload(effect).unwrap();
        let id = runtime.play(effect, Play::at([0.0; 2])).unwrap();
        assert_eq!(run(&mut runtime, 400).0, run(&mut runtime, 400).0);
        runtime.instance(id).unwrap().stop();
        held.push(run(&mut runtime, 200).1);
        assert_eq!(runtime.stats().instances, 0);
    }
    assert!(held[2] <= held[1] + 4096, "{held:?}");
}

fn long_trails_at_the_particle_limit_take_no_memory_for_points_that_they_cannot_have(config: &Config) {
    let mut config = config.clone();
    config.limits.particles = 40_000;
    let mut runtime = Runtime::new(config);
    let script = "return fx.emitter { burst = 10000, max_particles = 10000, lifetime = 9, speed = 90, trail = { duration = 5 } }";
    let effect = runtime.load_str("trails.lua", script).unwrap();
    let before = heap::usage().1;
    runtime.play(effect, Play::at([0.0, 0.0])).unwrap();
    (0..3).for_each(|_| runtime.step());
    let taken = heap::usage().1 - before;
    assert!(taken < 10 << 20, "{taken} bytes");
}
