//! Work that instances share, and machine code, against the ways that do without.

use std::fs;

use moonspark::{Config, Frame, Geometry, InstanceId, Play, Runtime, Tier};

use crate::support::{Row, config, likeness::*, repository, rows};

/// With this rule, which changes nothing, particles are born one instance at a time.
const BORN_ALONE: &str = "spawn = function() end";

/// Plays a script many times over, each instance a little different, and gives their particles after every step.
fn crowd(config: Config, script: &str) -> Vec<Vec<Row>> {
    let mut runtime = Runtime::new(config);
    let effect = runtime.load_str("crowd.lua", script).unwrap();
    let ids: Vec<InstanceId> = (0..100).map(|_| runtime.play(effect, Play::at([0.0; 2])).unwrap()).collect();
    let mut history = Vec::new();
    for step in 0..30 {
        for (n, &id) in (0..).zip(&ids) {
            let Some(mut instance) = runtime.instance(id) else { continue };
            instance.set("n", n / 3 + step / 20).unwrap();
            instance.set_scale(1.0 + (n % 3) as f32);
            if n % 4 == 0 {
                instance.move_to([(n * step) as f32, if n == 8 { 1e7 } else { 0.0 }]);
                instance.set_rotation(step as f32);
            }
            instance.set_paused(n == 9 && step % 2 == 0);
            match (n, step) {
                (10, 12) => instance.stop(),
                (11, 12) => instance.remove(),
                _ => {}
            }
        }
        runtime.step();
        let all: Vec<Row> = ids.iter().flat_map(|&id| rows(&mut runtime, id)).collect();
        assert_eq!([runtime.stats().particles, frame_at(&runtime, 1.0).sprites().len()], [all.len(); 2]);
        history.push(all);
    }
    assert!(history[29].len() > 100);
    history
}

#[test]
fn births_shared_among_instances_are_exactly_those_that_each_would_have_alone() {
    let script = |rule: &str| {
        format!(
            "return fx.effect {{ params = {{ n = 0 }}, duration = 0.48, fade_out = 0.1,
              fx.emitter {{ rate = function(e) return 20 + 3 * e.params.n end, lifetime = fx.range(0.05, 0.2), max_particles = 9,
                shape = fx.ring(3, 9), speed = function(e) return e.params.n, 90 end, inherit_velocity = 0.5, attrs = {{ a = 2 }},
                color = function(e) return e.params.n / 50, 1, 0 end, gravity = {{ 0, 9 }}, {rule} }},
              fx.emitter {{ name = 'local', space = 'local', burst = 2, population = 1, lifetime = 0.1, speed = 5, {rule} }},
              fx.emitter {{ name = 'faulty', rate = function(e) return e.params.n == 5 and e.time > 0.2 and -1 or 0 end }} }}"
        )
    };
    for particles in [1_000_000, 300] {
        let mut config = config();
        config.limits.particles = particles;
        assert!(crowd(config.clone(), &script("")) == crowd(config, &script(BORN_ALONE)), "with room for {particles}");
    }
}

#[test]
fn instances_that_are_drawn_together_look_as_each_does_alone_and_keep_their_order() {
    let emitter = |name: &str, keys: &str| {
        format!(
            "fx.emitter {{ name = '{name}', rate = function(e) return 9 * e.params.n end, speed = 50, size = fx.curve(2, 9), {keys} }},"
        )
    };
    let (low, high) = (
        emitter("low", "drag = function(e) return e.params.n // 8 end"),
        emitter("high", "layer = 1, space = 'local'"),
    );
    let (level, varying) =
        (emitter("level", STEPPED), emitter("varying", "layer = function(e) return e.params.n % 2 end"));
    for emitters in [low.clone(), low.clone() + &high, high + &low + &level, low + &varying] {
        // Each sprite of the chosen instances, with its layer.
        let draw = |chosen: std::ops::Range<u32>| {
            let mut runtime = Runtime::new(config());
            let script = format!("return fx.effect {{ params = {{ n = 0 }}, fade_out = 1, {emitters} }}");
            let effect = runtime.load_str("rows.lua", &script).unwrap();
            let play = |n: u32| {
                Play::at([(n / 2) as f32, 0.0])
                    .seed(n.into())
                    .scale(1.0 + (n / 5) as f32)
                    .layer_offset((n / 9 % 2) as i32)
            };
            let ids: Vec<_> = chosen.map(|n| (n, runtime.play(effect, play(n)).unwrap())).collect();
            for step in 0..50 {
                for &(n, id) in &ids {
                    let mut instance = runtime.instance(id).unwrap();
                    match step {
                        0 => instance.set("n", n).unwrap(),
                        30 if n % 7 == 3 => instance.stop(),
                        40 => instance.set_paused(n % 11 == 1),
                        _ => {}
                    }
                }
                runtime.update(0.02);
            }
            let mut frame = Frame::new();
            runtime.write_frame(&mut frame);
            let sprites = frame.batches().iter().flat_map(|batch| {
                let Geometry::Sprites(range) = &batch.geometry else { panic!("{batch:?}") };
                range.clone().map(|at| (batch.layer, frame.sprites()[at as usize]))
            });
            sprites.collect::<Vec<_>>()
        };
        let mut wanted: Vec<_> = (0..24).flat_map(|n| draw(n..n + 1)).collect();
        wanted.sort_by_key(|sprite| sprite.0);
        assert!(draw(0..24) == wanted && wanted.len() > 1000, "{emitters}");
    }
}

#[test]
fn a_key_is_read_again_whenever_anything_that_it_reads_has_changed() {
    for (tick, size) in [
        ("", "e.params.n"),
        ("", "e.params.n + e.time"),
        ("", "e.params.n > 9 and e.scale or 1"),
        ("start = function(e) e.state.size = e.scale end,", "e.state.size"),
        ("tick = function(e) if e.scale == 2 then shared += 1 end end,", "shared"),
    ] {
        let script = format!(
            "local shared = 0 return fx.effect {{ params = {{ n = 0 }}, {tick}
              fx.emitter {{ rate = 60, lifetime = 0.05, size = function(e) return {size} end }} }}"
        );
        let mut in_the_vm = config();
        in_the_vm.tier = Some(Tier::Lua);
        assert!(crowd(config(), &script) == crowd(in_the_vm, &script), "{size}");
    }
}

/// Holds a runtime with machine code to one without.
fn interprets_the_same(name: &str, load: impl Fn(&mut Runtime) -> moonspark::EffectId) {
    let mut runs = [true, false].map(|machine_code| {
        let mut config = config();
        (config.machine_code, config.y_up, config.pixels_per_unit) = (machine_code, true, 2.0);
        let mut runtime = Runtime::new(config);
        let effect = load(&mut runtime);
        let id = runtime.play(effect, Play::at([320.0, -180.0]).rotation(0.5).driven()).unwrap();
        (runtime, id)
    });
    let mut seen = 0;
    for blend in [1.0, 0.3, 1.0, 0.7] {
        let [got, wanted] = runs.each_mut().map(|(runtime, id)| {
            (0..20).for_each(|_| runtime.step());
            (rows(runtime, *id), frame_at(runtime, blend))
        });
        assert!(got.0 == wanted.0 && got.1.vertices() == wanted.1.vertices(), "{name}");
        assert_eq!(got.1.sprites().len(), wanted.1.sprites().len(), "{name}");
        got.1.sprites().iter().zip(wanted.1.sprites()).for_each(|(got, wanted)| assert_same_sprite(got, wanted, name));
        seen += got.0.len();
    }
    assert!(seen > 0, "{name}");
}

#[test]
fn machine_code_changes_no_particle_of_the_gallery() {
    for path in fs::read_dir(repository("scripts")).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "lua") {
            interprets_the_same(&path.to_string_lossy(), |runtime| runtime.load(&path).unwrap());
        }
    }
}

#[test]
fn machine_code_draws_every_kind_of_look() {
    for motion in ["drag = 0", "drag = 2", "update = function(p) p.size += 1 end"] {
        for space in ["world", "local"] {
            let script = format!(
                "return fx.emitter {{ rate = 300, speed = 90, gravity = {{ 0, 50 }}, spin = 3, space = '{space}', {motion},
                  texture = {{ 'dot', 'line', 'star' }}, frame = fx.range(-5, 5), pivot = {{ 0, 0.8 }}, align = 'velocity',
                  scale = fx.curve(1, -2, 3), color = fx.gradient('#f00', '#00ff0080', '#00f'), alpha = fx.range(-0.5, 2) }}"
            );
            interprets_the_same(&script, |runtime| runtime.load_str("look.lua", &script).unwrap());
        }
    }
}
