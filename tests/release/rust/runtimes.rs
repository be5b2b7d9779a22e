//! A runtime's settings, time, events and totals.

use std::time::Duration;

use moonspark::{Config, Event, Frame, Limits, Play, Tier, Value};

use super::host::{Host, assert_near, config};

#[test]
fn the_default_config_is_for_pixels_at_60_steps_a_second() {
    let config = Config::default();
    assert_eq!(config.step_rate, 60.0);
    assert_eq!(config.threads, 0);
    assert_eq!(config.seed, None);
    assert_eq!(config.pixels_per_unit, 1.0);
    assert!(!config.y_up);
    assert_eq!(config.tier, None);
    assert_eq!(config.limits, Limits::default());
}

#[test]
fn no_default_limit_is_lower_than_it_was() {
    let limits = Limits::default();
    assert!(limits.source_bytes >= 1 << 20);
    assert!(limits.nesting >= 100);
    assert!(limits.lua_memory >= 64 << 20);
    assert!(limits.load_time >= Duration::from_secs(2));
    assert!(limits.step_time >= Duration::from_millis(250));
    assert!(limits.prewarm >= Duration::from_secs(60));
    assert!(limits.emitters >= 64);
    assert!(limits.attrs >= 32);
    assert!(limits.particles >= 4_000_000);
    assert!(limits.image_side >= 8192);
    assert!(limits.image_bytes >= 256 << 20);
    assert!(limits.loop_passes >= 4096);
    assert!(limits.argument_bytes >= 256 << 10);
    assert!(limits.queued_events >= 4096);
    assert!(limits.emit_calls >= 1_000_000);
    assert!(limits.prints_per_second >= 60);
}

#[test]
fn a_config_sets_units_rate_tier_and_limits() {
    let mut config = config();
    config.step_rate = 10.0;
    config.threads = 1;
    config.pixels_per_unit = 100.0;
    config.y_up = true;
    config.tier = Some(Tier::Lua);
    config.machine_code = false;
    config.limits.particles = 5;
    let script = "return fx.emitter { burst = 50, speed = 1000, direction = math.pi / 2,
        update = function(p) p.size = 50 end }";
    let mut host = Host::with(config, script, Play::at([0.0, 0.0]));
    let frame = host.step();
    assert_eq!(frame.sprites().len(), 5);
    assert_near(frame.sprites()[0].position[1], -1.0);
    assert_near(frame.sprites()[0].size[0], 0.5);
    assert_eq!(host.runtime.effect(host.effect).unwrap().emitters()[0].rules[0].tier, Tier::Lua);
}

#[test]
fn time_advances_by_updates_or_steps() {
    let mut host = Host::new("return fx.emitter { burst = 1, speed = 60, direction = 0 }");
    host.runtime.update(1.5_f32 / 60.0);
    host.runtime.update(1.0_f64 / 60.0);
    assert_eq!(host.runtime.stats().steps, 2);
    let mut frame = Frame::new();
    host.runtime.write_frame(&mut frame);
    assert_near(frame.sprites()[0].position[0], 101.5);

    assert_near(host.step().sprites()[0].position[0], 103.0);
    host.runtime.write_frame_at(&mut frame, 0.25);
    assert_near(frame.sprites()[0].position[0], 102.25);
}

#[test]
fn signals_and_endings_are_reported() {
    let mut host = Host::new("return fx.effect { start = function(e) e:signal('hello') e:stop() end }");
    host.runtime.update(0.1);
    let events = host.runtime.take_events();
    let [Event::Signal { instance, effect, name, args, step, .. }, last] = &events[..] else { panic!("{events:?}") };
    assert_eq!(*instance, host.id);
    assert_eq!(*effect, host.effect);
    assert_eq!(name.as_str(), "hello");
    assert_eq!(*args, Value::Nil);
    assert_eq!(*step, 1_u64);
    let Event::Finished { instance, effect, .. } = last else { panic!("{last:?}") };
    assert_eq!(*instance, host.id);
    assert_eq!(*effect, host.effect);
    assert!(host.runtime.take_events().is_empty());
}

#[test]
fn stats_are_totals() {
    let mut host = Host::new("return fx.emitter { burst = 7 }");
    assert!(!host.instance().send("huge", "x".repeat(config().limits.argument_bytes)));
    host.step();
    let stats = host.runtime.stats();
    assert_eq!(stats.steps, 1);
    assert_eq!(stats.instances, 1);
    assert_eq!(stats.particles, 7);
    assert_eq!(stats.dropped_events, 1);
    assert!(stats.lua_memory > 0);
}
