//! What an entity's components tell its effect, and what the effect tells the game.

use bevy::{asset::AssetPlugin, camera::visibility::RenderLayers, prelude::*};
use bevy_moonspark::{
    EffectCollider, EffectError, EffectFinished, EffectSignal, EffectTimeScale, MoonsparkPlugin, ParticleEffect,
    RealTime, Teleport, moonspark::Value,
};

use crate::game::*;

/// A square, 10 pixels to the right of its entity.
const SCRIPT: &str = "return fx.effect { params = { tint = '#ff0000' },
    events = { ping = function(e, args) e:signal('pong', args) end },
    fx.emitter { burst = 1, lifetime = math.huge, space = 'local', shape = fx.line(10, 0, 10, 0), texture = 'square', size = 10,
      update = function(p, dt, e) p.r, p.g, p.b = e.params.tint.r, e.params.tint.g, e.params.tint.b end } }";

#[test]
fn an_effect_follows_its_transform_visibility_and_render_layers() {
    let mut game = Game::new();
    let effect = game.play(SCRIPT, ());
    game.shows(&[([10, 0], RED), ([-10, 0], BLACK)]);
    game.entity(effect).insert(at(0.0, 20.0, 0.0).with_scale(Vec3::new(-1.0, 1.0, 1.0)));
    game.shows(&[([-10, 20], RED), ([10, 0], BLACK)]);
    game.entity(effect)
        .insert(Transform::from_rotation(Quat::from_rotation_z(90f32.to_radians())).with_scale(Vec3::splat(2.0)));
    game.shows(&[([8, 28], RED), ([0, -20], BLACK)]);
    game.entity(effect).insert(Visibility::Hidden);
    game.shows(&[([0, 20], BLACK)]);
    game.entity(effect).insert(Visibility::Inherited);
    game.shows(&[([0, 20], RED)]);
    game.entity(effect).insert(RenderLayers::layer(1));
    game.shows(&[([0, 20], BLACK)]);
    game.entity(effect).remove::<RenderLayers>();
    game.shows(&[([0, 20], RED)]);
    game.entity(effect).despawn();
    game.shows(&[([0, 20], BLACK)]);
}

#[test]
fn params_events_signals_and_finishing_reach_both_ways() {
    let mut game = Game::new();
    let entity = game.play(SCRIPT, ());
    let mut effect = game.effect(SCRIPT).with("tint", "#0000ff").despawn_when_finished();
    effect.send("ping", Value::map([("n", 4.0)]));
    game.entity(entity).insert(effect);
    let signal = game.message::<EffectSignal>();
    assert_eq!((signal.entity, &*signal.name, signal.args), (entity, "pong", Value::map([("n", 4.0)])));
    game.shows(&[([10, 0], BLUE)]);
    assert_eq!(game.effects().runtime().stats().instances, 1);

    game.entity(entity).get_mut::<ParticleEffect>().unwrap().set("speed", 1.0);
    assert_eq!(game.message::<EffectError>().entity, Some(entity));
    game.entity(entity).get_mut::<ParticleEffect>().unwrap().stop();
    assert_eq!(game.message::<EffectFinished>().entity, entity);
    assert!(game.world().get_entity(entity).is_err());
}

#[test]
fn a_colour_of_any_space_reaches_a_param_as_srgb() {
    let mut game = Game::new();
    let entity = game.play(SCRIPT, ());
    let spaces: [fn(Srgba) -> Color; 4] = [
        |color| Oklaba::from(color).into(),
        |color| Oklcha::from(color).into(),
        |color| Hsla::from(color).into(),
        |color| LinearRgba::from(color).into(),
    ];
    for (green, convert) in [40, 90, 140, 190].into_iter().zip(spaces) {
        let color = convert(Srgba::rgb_u8(200, green, 60));
        game.entity(entity).get_mut::<ParticleEffect>().unwrap().set_color("tint", color);
        game.shows(&[([10, 0], [200, green, 60])]);
    }
}

#[test]
fn bounds_follow_the_camera_unless_the_instance_has_its_own() {
    let mut game = Game::new();
    let script = "return fx.effect { fx.emitter { rate = 1 },
        events = { ask = function(e) e:signal('bounds', { e.bounds.left, e.bounds.top, e.bounds.right, e.bounds.bottom }) end } }";
    let entity = game.play(script, ());
    let assert_bounds = |game: &mut Game, bounds: [f64; 4]| {
        game.entity(entity).get_mut::<ParticleEffect>().unwrap().send("ask", ());
        assert_eq!(game.message::<EffectSignal>().args, Value::List(bounds.map(Value::from).into()));
    };
    let camera = game.camera;
    game.entity(camera).insert(at(100.0, 50.0, 0.0));
    assert_bounds(&mut game, [68.0, -82.0, 132.0, -18.0]);
    game.instance(entity).set_bounds([1.0, -2.0], [3.0, -4.0]);
    assert_bounds(&mut game, [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_teleport_leaves_no_trail_and_reaches_descendants() {
    let mut game = Game::new();
    let parent = game.spawn((Transform::default(), Visibility::default()));
    let effect = game.play("return fx.emitter { rate_over_distance = 1, lifetime = 100 }", ChildOf(parent));
    game.entity(parent).insert((at(200.0, 0.0, 0.0), Teleport));
    game.run(5);
    assert_eq!(game.particles(effect).len(), 0);
    assert!(!game.entity(parent).contains::<Teleport>());
    game.entity(parent).insert(at(250.0, 0.0, 0.0));
    game.run(5);
    let trail = game.particles(effect);
    assert!(trail.len() >= 45 && trail.iter().all(|place| place.x >= 199.0), "{trail:?}");
}

/// The seconds that each effect runs for in one second of real time.
#[track_caller]
fn assert_speeds<const N: usize>(game: &mut Game, entities: [Entity; N], speeds: [f64; N]) {
    game.run(2);
    let before = entities.map(|entity| game.instance(entity).time());
    game.run(50);
    for ((entity, before), speed) in entities.into_iter().zip(before).zip(speeds) {
        let passed = game.instance(entity).time() - before;
        assert!((passed - speed).abs() < 0.05, "{passed} s passed, and not {speed} s");
    }
}

#[test]
fn a_time_scale_holds_until_it_is_removed() {
    let mut game = Game::new();
    let entities = [game.play(SCRIPT, EffectTimeScale(0.5)), game.play(SCRIPT, ())];
    assert_speeds(&mut game, entities, [0.5, 1.0]);
    game.entity(entities[0]).remove::<EffectTimeScale>();
    game.entity(entities[1]).insert(EffectTimeScale(0.0));
    assert_speeds(&mut game, entities, [1.0, 0.0]);
    for bad in [-1.0, f32::NAN] {
        game.entity(entities[0]).insert(EffectTimeScale(bad));
        assert_eq!(game.errors().len(), 1);
    }
}

#[test]
fn a_real_time_effect_plays_on_while_the_game_is_paused_or_slowed() {
    let mut game = Game::new();
    let entities = [game.play(SCRIPT, RealTime), game.play(SCRIPT, ())];
    game.world().resource_mut::<Time<Virtual>>().pause();
    assert_speeds(&mut game, entities, [1.0, 0.0]);
    game.world().resource_mut::<Time<Virtual>>().unpause();
    game.world().resource_mut::<Time<Virtual>>().set_relative_speed(0.25);
    assert_speeds(&mut game, entities, [1.0, 0.25]);
    game.entity(entities[0]).remove::<RealTime>();
    assert_speeds(&mut game, entities, [0.25, 0.25]);
}

/// Drops a particle from the origin, and gives its height after a second.
fn height_of_fall(game: &mut Game, collide: &str) -> f32 {
    let script =
        format!("return fx.emitter {{ burst = 1, lifetime = 100, gravity = {{ 0, 500 }}, collide = {collide} }}");
    let entity = game.play(&script, ());
    game.run(50);
    let height = game.particles(entity)[0].y;
    game.entity(entity).despawn();
    height
}

#[test]
fn a_collider_follows_its_entity() {
    let mut game = Game::new();
    let assert_lands_at = |game: &mut Game, height: f32| {
        let found = height_of_fall(game, "{ bounce = 0 }");
        assert!((found - height).abs() < 1.0, "it landed at {found}, and not {height}");
    };
    let floor = game.spawn((EffectCollider::rect(Vec2::new(40.0, 10.0)), at(0.0, -30.0, 0.0)));
    assert_lands_at(&mut game, -25.0);
    game.entity(floor).insert(at(0.0, -50.0, 0.0));
    assert_lands_at(&mut game, -45.0);
    let turned = at(0.0, -70.0, 0.0).with_rotation(Quat::from_rotation_z(90f32.to_radians()));
    game.entity(floor).insert(turned.with_scale(Vec3::splat(2.0)));
    assert_lands_at(&mut game, -30.0);
    game.entity(floor).insert((EffectCollider::tiles(["..", "##"], 10.0), at(-5.0, -30.0, 0.0)));
    assert_lands_at(&mut game, -40.0);
    let id = game.effects().collider(floor).unwrap();
    game.effects().runtime().set_tile(id, 0, 0, true).unwrap();
    assert_lands_at(&mut game, -30.0);
    game.entity(floor).despawn();
    assert!(height_of_fall(&mut game, "true") < -200.0);
}

#[test]
fn a_moving_collider_carries_particles_and_a_script_can_choose_its_group() {
    let mut game = Game::new();
    let ends = [Vec2::new(-20.0, 0.0), Vec2::new(20.0, 0.0)];
    game.spawn((EffectCollider::line(ends), at(0.0, -5.0, 0.0)));
    let lift = game.spawn((EffectCollider::line(ends).group("lift"), at(0.0, -20.0, 0.0)));
    let script = "return fx.emitter { burst = 1, lifetime = 100, gravity = { 0, 500 }, collide = { bounce = 0, with = 'lift' } }";
    let effect = game.play(script, ());
    game.run(30);
    assert!((game.particles(effect)[0].y + 20.0).abs() < 1.0);
    for height in -19..=20 {
        game.entity(lift).insert(at(0.0, height as f32, 0.0));
        game.run(1);
    }
    assert!((game.particles(effect)[0].y - 20.0).abs() < 2.0);
}

#[test]
fn an_unusable_collider_is_reported_once() {
    let mut game = Game::new();
    let entity = game.spawn(EffectCollider::polygon([Vec2::ZERO]));
    assert_eq!(game.errors().iter().map(|error| error.entity).collect::<Vec<_>>(), [Some(entity)]);
    game.entity(entity).insert(at(1.0, 0.0, 0.0));
    assert!(game.errors().is_empty());
    game.entity(entity).insert(EffectCollider::circle(5.0));
    assert!(game.errors().is_empty() && game.effects().collider(entity).is_some());
}

#[test]
fn effects_play_in_an_app_that_draws_nothing() {
    let mut app = App::new();
    let assets = AssetPlugin { file_path: GALLERY.into(), watch_for_changes_override: Some(false), ..default() };
    app.add_plugins((MinimalPlugins, assets, MoonsparkPlugin::new(config())));
    let effect = ParticleEffect::new(app.world().load_asset("fountain.lua"));
    app.world_mut().spawn(effect);
    let start = std::time::Instant::now();
    while app.world_mut().resource_mut::<bevy_moonspark::Effects>().runtime().stats().particles == 0 {
        app.update();
        assert!(start.elapsed().as_secs() < 60, "it never started");
    }
}
