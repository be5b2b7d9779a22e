//! What the runtime says of its defaults, an effect and a particle.

use std::time::Duration;

use moonspark::{Collider, Config, DrawOrder, Limits, ParamKind, Value};

use crate::support::{CENTRE, Scene, assert_near};

#[test]
fn the_default_config_is_for_pixels_at_60_steps_a_second() {
    let config = Config::default();
    assert_eq!((config.step_rate, config.pixels_per_unit, config.y_up), (60.0, 1.0, false));
    assert_eq!((config.threads, config.seed, config.tier), (0, None, None));
    assert_eq!((config.limits, DrawOrder::default()), (Limits::default(), DrawOrder::Played));
}

/// A lower default would refuse a script that follows the manual.
#[test]
fn the_default_limits_are_those_of_the_manual() {
    let limits = Limits::default();
    assert_eq!([limits.load_time, limits.step_time, limits.prewarm], [2000, 250, 60_000].map(Duration::from_millis));
    assert_eq!([limits.source_bytes, limits.lua_memory, limits.image_bytes], [1 << 20, 64 << 20, 256 << 20]);
    assert_eq!([limits.argument_bytes, limits.shared_bytes, limits.field_bytes], [256 << 10, 8 << 20, 256 << 20]);
    assert_eq!([limits.nesting, limits.emitters, limits.attrs, limits.particles], [100, 64, 32, 4_000_000]);
    assert_eq!(limits.fill, 256);
    assert_eq!([limits.loop_passes, limits.queued_events], [4096; 2]);
    assert_eq!([limits.emit_calls, limits.collider_segments], [1_000_000; 2]);
    assert_eq!((limits.image_side, limits.prints_per_second, limits.gpu_bytes), (8192, 60, 1 << 30));
}

#[test]
fn an_effect_lists_its_params_events_and_preview() {
    let scene = Scene::new(
        "return fx.effect {
          params = {
            wind = { default = 3, min = -5, max = 5 },
            lit = true,
            tint = '#ff0000',
            kind = { choices = { 'fire', 'ice' } },
            pull = { default = { 0, 400 }, kind = 'pair' },
            life = fx.range(1, 2),
            hues = fx.range('#f00', '#00f'),
            size = fx.curve(0, 40),
            fade = fx.gradient('#f00', '#00f'),
          },
          events = { hit = function() end },
          preview = { background = '#0000ff', bloom = 0.5 },
        }",
    );
    let effect = scene.runtime.effect(scene.effect).unwrap();
    assert_eq!(effect.events().collect::<Vec<&str>>(), ["hit"]);
    assert_eq!((effect.preview().background, effect.preview().bloom), (Some([0.0, 0.0, 1.0, 1.0]), 0.5));

    let (wind, others) = effect.params().split_first().unwrap();
    assert_eq!((&*wind.name, &wind.default), ("wind", &Value::Number(3.0)));
    assert!(matches!(wind.kind, ParamKind::Number { min: Some(-5.0), max: Some(5.0), .. }));
    let kinds = [
        ParamKind::Bool,
        ParamKind::Color,
        ParamKind::Choice(vec!["fire".into(), "ice".into()]),
        ParamKind::Pair,
        ParamKind::Range,
        ParamKind::ColorRange,
        ParamKind::Curve,
        ParamKind::Gradient,
    ];
    assert_eq!(others.iter().map(|param| param.kind.clone()).collect::<Vec<_>>(), kinds);
}

#[test]
fn a_particle_in_local_space_gives_its_place_in_the_world() {
    let mut scene = Scene::new("return fx.emitter { burst = 1, space = 'local', spawn = function(p) p.x = 5 end }");
    let mut places = Vec::new();
    scene.run(1).instance().for_each_particle(|particle| places.push(particle.world_position()));
    assert_eq!(places, [[CENTRE[0] + 5.0, CENTRE[1]]]);
}

#[test]
fn a_script_chooses_a_hosts_collider_by_its_group() {
    let mut scene = Scene::new(
        "return fx.emitter { burst = 1, lifetime = 9, gravity = { 0, 9000 }, collide = { with = 'metal' } }",
    );
    let floor = |y: f32| Collider::rect([0.0, y], [1280.0, y + 10.0]);
    scene.runtime.add_collider(&floor(400.0)).unwrap();
    scene.runtime.add_collider(&floor(500.0).group("metal")).unwrap();
    assert_near(scene.run(30).rows()[0]["y"], 500.0, 0.1);
}
