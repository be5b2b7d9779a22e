//! The short steps of instances with nothing to decide, against full ones.

use std::sync::Arc;

use moonspark::{Config, EffectId, Frame, InstanceId, Mask, Memory, Play, Runtime, Value};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{config, rows};

struct Host {
    runtime: Runtime,
    effect: EffectId,
    files: Arc<Memory>,
    ids: Vec<InstanceId>,
    rng: SmallRng,
    /// An event that nothing handles still takes a full step to deliver.
    nags: bool,
}

fn script(body: &str) -> String {
    format!("local shared = 20 return fx.effect {{ params = {{ n = 1 }}, {body} }}")
}

impl Host {
    fn new(config: &Config, body: &str, nags: bool) -> Self {
        let (mut runtime, files) = (Runtime::new(config.clone()), Arc::new(Memory::new()));
        files.insert("main.lua", script(body));
        let effect = runtime.load_from(files.clone(), "", "main.lua").unwrap();
        let ids = (0..40).map(|n| runtime.play(effect, Play::at([n as f32, 0.0]).driven()).unwrap()).collect();
        Self { runtime, effect, files, ids, rng: SmallRng::seed_from_u64(1), nags }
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
        for &id in self.ids.iter().filter(|_| self.nags) {
            self.runtime.instance(id).map(|mut instance| instance.send("unheard", Value::Nil));
        }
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
        let events = format!("{:?}", self.runtime.take_events());
        (self.runtime.stats().particles, counts, events, frame.sprites().to_vec(), frame.vertices().to_vec(), particles)
    }
}

#[track_caller]
fn cruises_as_if_stepped(config: &Config, body: &str) {
    let (mut hosts, mut most) = ([false, true].map(|nags| Host::new(config, body, nags)), 0);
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
    format!("fx.emitter {{ lifetime = fx.range(0.05, 0.3), speed = 90, gravity = {{ 0, 50 }}, {keys} }}")
}

#[test]
fn cruising_changes_nothing_whatever_the_keys() {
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
        cruises_as_if_stepped(&config(), &emitter(keys));
    }
}

#[test]
fn cruising_keeps_to_the_schedule() {
    for (effect, keys) in [
        ("", "rate = 25, delay = 0.5, duration = 1"),
        ("", "rate = 25, delay = 0.21, duration = 0.4, loop = true, burst = { { time = 0.3, count = 3 } }"),
        ("", "burst = { { time = 0, count = 3 }, { time = 1, count = 2 }, { time = 1.7, count = 1 } }"),
        ("duration = 1.25,", "rate = 25"),
        ("duration = 1, fade_out = 0.2, prewarm = 0.3,", "rate = 25"),
    ] {
        cruises_as_if_stepped(&config(), &format!("{effect} {}", emitter(keys)));
    }
}

#[test]
fn cruising_gives_way_to_scripts_and_to_the_limit_on_particles() {
    let (steady, shared) = (emitter("rate = 25"), emitter("rate = function() return shared end"));
    let asked = emitter("name = 'asked', update = function(p) p.size += 1 end");
    for body in [
        format!(
            "start = function() shared += 1 end, events = {{ hit = function() shared = 50 - shared % 50 end }}, {shared}"
        ),
        format!("events = {{ hit = function(e) e:emit('asked', 2) end }}, {steady}, {asked}"),
        format!("preview = {{ drive = function(host, t) host:move_to(99 * t, 0) end }}, {steady}"),
    ] {
        cruises_as_if_stepped(&config(), &body);
    }
    for particles in [100, 700] {
        let mut config = config();
        config.limits.particles = particles;
        cruises_as_if_stepped(&config, &emitter("rate = 130"));
    }
}
