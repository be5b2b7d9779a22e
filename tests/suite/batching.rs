//! Work that the instances of an effect share, against each instance by itself.

use std::sync::Arc;

use moonspark::{Config, EffectId, Frame, Geometry, InstanceId, Mask, Memory, Play, Runtime, Tier, Value};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{Row, Scene, assert_near, config, likeness::*, rows};

/// This rule changes nothing, but [in the VM](in_the_vm) it makes an instance with births run by itself.
const ONE_AT_A_TIME: &str = "spawn = function() end";

fn in_the_vm(mut config: Config) -> Config {
    config.tier = Some(Tier::Lua);
    config
}

struct Host {
    runtime: Runtime,
    effect: EffectId,
    files: Arc<Memory>,
    ids: Vec<InstanceId>,
    rng: SmallRng,
}

fn script(body: &str) -> String {
    format!("local shared = 20 return fx.effect {{ params = {{ n = 1 }}, {body} }}")
}

impl Host {
    fn new(config: &Config, body: &str) -> Self {
        let (mut runtime, files) = (Runtime::new(config.clone()), Arc::new(Memory::new()));
        files.insert("main.lua", script(body));
        let effect = runtime.load_from(files.clone(), "", "main.lua").unwrap();
        let ids = (0..40).map(|n| runtime.play(effect, Play::at([n as f32, 0.0]).driven()).unwrap()).collect();
        Self { runtime, effect, files, ids, rng: SmallRng::seed_from_u64(1) }
    }

    /// Moves some instances all the time, and now and then does anything else that a host can.
    fn meddle(&mut self, step: u32) {
        if step.is_multiple_of(23) {
            self.ids.push(self.runtime.play(self.effect, Play::at([0.0; 2])).unwrap());
        }
        for (n, &id) in self.ids.iter().enumerate() {
            let (deed, amount) = (self.rng.random_range(0..400), self.rng.random_range(0.0..3.0f32));
            let Some(mut instance) = self.runtime.instance(id) else { continue };
            if n % 4 == 0 && step % 40 < 25 {
                instance.move_to([step as f32 * 3.0, amount]);
                instance.set_rotation(amount);
            }
            match deed {
                0 => instance.set("n", amount).unwrap(),
                1 => instance.set_scale(amount),
                2 => instance.teleport([amount, 9.0]),
                3 => instance.move_to([amount * 2e6, 0.0]),
                4 => instance.set_paused(true),
                5..30 => instance.set_paused(false),
                30 => instance.set_layer_offset(amount as i32),
                31 => _ = instance.send("hit", Value::Nil),
                32 if n % 3 == 0 => instance.stop(),
                33 if n % 3 == 1 => instance.set_mask("main", &Mask::from_rgba(2, 1, &[255; 8]).unwrap()).unwrap(),
                34 if n % 3 == 2 => instance.remove(),
                _ => {}
            }
        }
    }

    /// Everything that can be seen after one more step.
    fn advance(&mut self, step: u32) -> impl PartialEq + use<> {
        self.meddle(step);
        if step < 60 {
            self.runtime.step()
        } else {
            self.runtime.update(self.rng.random_range(0.004..1.0 / 60.0))
        }
        let mut frame = Frame::new();
        self.runtime.write_frame(&mut frame);
        let emitters = self.runtime.effect(self.effect).unwrap().emitters();
        let counts: Vec<_> = emitters.iter().map(|each| (each.live, each.dropped, each.recycled)).collect();
        let ids = self.ids.iter().filter(|_| step.is_multiple_of(10));
        let particles: Vec<_> = ids.map(|&id| rows(&mut self.runtime, id)).collect();
        let events = comparable(&self.runtime.take_events());
        (self.runtime.stats().particles, counts, events, frame.sprites().to_vec(), frame.vertices().to_vec(), particles)
    }
}

#[track_caller]
fn runs_as_if_alone(config: &Config, body: &str) {
    let (mut hosts, mut most) = ([config, &in_the_vm(config.clone())].map(|config| Host::new(config, body)), 0);
    for step in 0..200 {
        if step == 150 {
            hosts
                .iter()
                .for_each(|host| host.files.insert("main.lua", script(&body.replace("speed = ", "speed = 2 * "))));
        }
        assert!(hosts[0].advance(step) == hosts[1].advance(step), "in step {step} of {body}");
        most = most.max(hosts[0].runtime.stats().particles);
    }
    assert!(most >= 40, "{body}");
}

fn emitter(keys: &str) -> String {
    format!(
        "fx.emitter {{ lifetime = fx.range(0.05, 0.3), speed = 90, gravity = {{ 0, 50 }}, {ONE_AT_A_TIME}, {keys} }}"
    )
}

#[test]
fn batching_changes_nothing_whatever_the_keys() {
    for keys in [
        "rate = 25, shape = fx.box(9, 3), spin = fx.range(-3, 3)",
        "rate = 130, space = 'local', max_particles = 25",
        "rate = 25, inherit_velocity = 0.5",
        "rate = 25, rate_over_distance = 0.1, max_particles = 30",
        "rate = 25, population = 3",
        "rate = function(e) return 20 * e.params.n end, size = function(e) return e.params.n, 9 end",
        "rate = function(e) return 20 + 9 * e.time end",
        "rate = 25, draw = 'ribbon'",
        "burst = 5, trail = { duration = 0.3 }",
        "burst = 5, spawn = function(p) p.lifetime = p.id == 0 and math.huge or 0.5 * p.id end",
        "rate = 9, on_death = function(p, e) e:signal('died') end",
    ] {
        runs_as_if_alone(&config(), &emitter(keys));
    }
}

#[test]
fn batching_keeps_to_the_schedule() {
    for (effect, keys) in [
        ("", "rate = 25, delay = 0.5, duration = 1"),
        ("", "rate = 25, delay = 0.21, duration = 0.4, loop = true, burst = { { time = 0.3, count = 3 } }"),
        ("", "burst = { { time = 0, count = 3 }, { time = 1, count = 2 }, { time = 1.7, count = 1 } }"),
        ("duration = 1.25,", "rate = 25"),
        ("duration = 1, fade_out = 0.2, prewarm = 0.3,", "rate = 25"),
    ] {
        runs_as_if_alone(&config(), &format!("{effect} {}", emitter(keys)));
    }
}

#[test]
fn batching_keeps_the_order_of_scripts_and_of_the_limit_on_particles() {
    let (steady, shared) = (emitter("rate = 25"), emitter("rate = function() return shared end"));
    let asked = emitter("name = 'asked', update = function(p) p.size += 1 end");
    for body in [
        format!(
            "start = function() shared += 1 end, events = {{ hit = function() shared = 50 - shared % 50 end }}, {shared}"
        ),
        format!("events = {{ hit = function(e) e:emit('asked', 2) end }}, {steady}, {asked}"),
        format!("preview = {{ drive = function(host, t) host:move_to(99 * t, 0) end }}, {steady}"),
    ] {
        runs_as_if_alone(&config(), &body);
    }
    for particles in [100, 700] {
        let mut config = config();
        config.limits.particles = particles;
        runs_as_if_alone(&config, &emitter("rate = 130"));
    }
}

/// Plays a script many times over, each instance a little different, and gives their particles after every step.
fn play_many(config: Config, script: &str) -> Vec<Vec<Row>> {
    let mut runtime = Runtime::new(config);
    let effect = runtime.load_str("many.lua", script).unwrap();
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
        assert!(
            play_many(config.clone(), &script("")) == play_many(in_the_vm(config), &script(ONE_AT_A_TIME)),
            "with room for {particles}"
        );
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
        assert!(play_many(config(), &script) == play_many(in_the_vm(config()), &script), "{size}");
    }
}

/// The first particle of each instance traps, since the table has no fifth place in compiled code.
const TRAPS: &str = "local t = { 0 } t[p.id == 0 and 5 or 1] = 1";

#[test]
fn particles_that_are_left_to_the_vm_signal_and_emit_in_their_places() {
    for rule in ["spawn = function(p, e)", "update = function(p, dt, e)", "lifetime = 0.01, on_death = function(p, e)"]
    {
        let mut scene = Scene::new(&format!(
            "return fx.effect {{ fx.emitter {{ name = 'child' }},
              fx.emitter {{ burst = 600, {rule} {TRAPS} e:signal('s', p.id) p:emit('child', 1, {{ size = p.id }}) end }} }}"
        ));
        let wanted: Vec<f64> = (0..600).map(f64::from).collect();
        let signals: Vec<f64> = scene.run(3).signals().iter().filter_map(|signal| signal.1.as_number()).collect();
        let births: Vec<f64> = scene.of("child").iter().map(|row| row["size"]).collect();
        assert_eq!([&signals[..600], &births[..600]], [&wanted; 2], "{rule}");
    }
}

#[test]
fn a_particle_that_is_left_to_the_vm_sees_the_variables_of_its_own_turn() {
    let script = format!(
        "local turn = 0 return fx.effect {{ params = {{ n = 0 }}, tick = function() turn += 1 end,
          fx.emitter {{ burst = 3, lifetime = 9, update = function(p) {TRAPS} p.size = turn end }} }}"
    );
    assert!(play_many(config(), &script) == play_many(in_the_vm(config()), &script));
}

#[test]
fn a_stopped_instance_loses_a_particle_that_becomes_endless_later() {
    let mut scene = Scene::new(
        "return fx.emitter { burst = 2, lifetime = 9,
          update = function(p) if p.id == 1 and p.age > 0.1 then p.lifetime = math.huge end end }",
    );
    scene.run(1).instance().stop();
    assert_eq!(scene.run(3).rows().len(), 2);
    assert_eq!(scene.run(6).rows().iter().map(|row| row.id).collect::<Vec<_>>(), [0]);
}

#[test]
fn a_beam_that_is_born_as_another_is_restyled_has_its_own_uniforms() {
    let mut runtime = Runtime::new(config());
    let script = "return fx.effect { params = { n = 1 }, fx.beam { from = { 0, 0 }, to = { 9, 0 },
      size = function(e) return e.params.n end, spawn = function(node, e) node.frame = e.x end } }";
    let effect = runtime.load_str("beams.lua", script).unwrap();
    let first = runtime.play(effect, Play::at([1.0, 0.0])).unwrap();
    runtime.step();
    runtime.instance(first).unwrap().set("n", 2).unwrap();
    let [second, third] = [2.0, 3.0].map(|x| runtime.play(effect, Play::at([x, 0.0])).unwrap());
    runtime.step();
    assert_eq!([first, second, third].map(|id| rows(&mut runtime, id)[0]["frame"]), [1.0, 2.0, 3.0]);
}

#[test]
fn a_beam_blends_between_steps_alike_whether_or_not_another_is_paused() {
    let script = "return fx.beam { from = { 0, 0 }, strands = 2, nodes = 3, draw = 'sprites', size = 4,
      to = function(e, strand) if strand == 0 or e.time % 0.1 < 0.06 then return 90, 600 * e.time end end,
      update = function(n, dt, e) n.y = 20 * math.sin(30 * e.time + n.u) end,
      point = function(p, e) p.alpha = p.u if p.id % 5 == 0 then p.size = 9 end end }";
    let [alone, accompanied] = [false, true].map(|has_companion| {
        let mut scene = Scene::new(script);
        let effect = scene.instance().effect();
        let companion = has_companion.then(|| scene.runtime.play(effect, Play::at([0.0; 2])).unwrap());
        let frames = (0..24).map(|step| {
            if let Some(mut companion) = companion.and_then(|id| scene.runtime.instance(id)) {
                companion.set_visible(false);
                companion.set_paused(step % 5 > 1);
            }
            frame_at(&scene.run(1).runtime, 0.5).sprites().to_vec()
        });
        frames.collect::<Vec<_>>()
    });
    assert!(alone == accompanied);
    // Each step is a sixtieth of a second, so the first strand's end is 10 further down in each frame.
    for pair in alone[1..].windows(2) {
        assert_near(pair[1][64].position[1] - pair[0][64].position[1], 10.0, 1e-3);
    }
    assert!(alone.iter().any(|sprites| sprites.len() == 65) && alone.iter().any(|sprites| sprites.len() == 130));
}
