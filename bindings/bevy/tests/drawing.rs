//! A whole app with no window, whose camera's picture is read back.

use std::{
    fs,
    time::{Duration, Instant},
};

use bevy::{
    camera::{RenderTarget, visibility::RenderLayers},
    log::LogPlugin,
    prelude::*,
    render::{
        render_resource::TextureFormat,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_moonspark::{EffectError, EffectFinished, EffectSignal, MoonsparkPlugin, ParticleEffect, moonspark::Value};

const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// A square, 10 pixels to the right of its entity.
const SCRIPT: &str = "return fx.effect { params = { tint = require('./tint') },
    events = { ping = function(e, args) e:signal('pong', args) end },
    fx.emitter { burst = 1, lifetime = math.huge, space = 'local', shape = fx.line(10, 0, 10, 0), texture = 'square', size = 10,
      update = function(p, dt, e) p.r, p.g, p.b = e.params.tint.r, e.params.tint.g, e.params.tint.b end } }";

#[derive(Resource, Default)]
struct Seen(Option<Image>);

struct Game {
    app: App,
    target: Handle<Image>,
    folder: tempfile::TempDir,
    effect: Entity,
}

impl Game {
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.lua"), script).unwrap();
        fs::write(folder.path().join("tint.lua"), "return '#ff0000'").unwrap();
        let file_path = folder.path().to_str().unwrap().into();
        let plugins = DefaultPlugins
            .set(AssetPlugin { file_path, watch_for_changes_override: Some(true), ..default() })
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, MoonsparkPlugin::default()))
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
            .init_resource::<Seen>();
        while app.plugins_state() == bevy::app::PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        let world = app.world_mut();
        let target = world.add_asset(Image::new_target_texture(64, 64, TextureFormat::Rgba8UnormSrgb, None));
        world.spawn((Camera2d, RenderTarget::from(target.clone())));
        let effect = world.spawn(ParticleEffect::new(world.load_asset("a.lua"))).id();
        Self { app, target, folder, effect }
    }

    fn effect(&mut self) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(self.effect)
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn until<T>(&mut self, mut found: impl FnMut(&mut World) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            self.app.update();
            match found(self.app.world_mut()) {
                Some(result) => return result,
                None => assert!(start.elapsed().as_secs() < 60, "it never happened"),
            }
        }
    }

    #[track_caller]
    fn message<M: Message>(&mut self) -> M {
        self.until(|world| world.resource_mut::<Messages<M>>().drain().next())
    }

    /// Waits for these colours, at places in the world.
    #[track_caller]
    fn shows(&mut self, wanted: &[([i32; 2], [u8; 3])]) {
        let target = self.target.clone();
        self.app.insert_resource(Seen(None));
        self.until(|world| {
            if world.query::<&Screenshot>().iter(world).next().is_none() {
                let keep = |shot: On<ScreenshotCaptured>, mut seen: ResMut<Seen>| seen.0 = Some(shot.image.clone());
                world.spawn(Screenshot::image(target.clone())).observe(keep);
            }
            let bytes = world.resource_mut::<Seen>().0.take()?.data?;
            let color_at = |[x, y]: [i32; 2]| &bytes[(4 * (64 * (32 - y) + 32 + x)) as usize..][..3];
            wanted.iter().all(|(place, color)| color_at(*place) == color).then_some(())
        });
    }
}

#[test]
fn an_effect_follows_its_transform_visibility_and_layers() {
    let mut game = Game::new(SCRIPT);
    game.shows(&[([10, 0], RED), ([-10, 0], BLACK)]);
    game.effect().insert(Transform::from_xyz(0.0, 20.0, 0.0).with_scale(Vec3::new(-1.0, 1.0, 1.0)));
    game.shows(&[([-10, 20], RED), ([10, 0], BLACK)]);
    game.effect()
        .insert(Transform::from_rotation(Quat::from_rotation_z(90f32.to_radians())).with_scale(Vec3::splat(2.0)));
    game.shows(&[([8, 28], RED), ([0, -20], BLACK)]);
    game.effect().insert(Visibility::Hidden);
    game.shows(&[([0, 20], BLACK)]);
    game.effect().insert(Visibility::Inherited);
    game.shows(&[([0, 20], RED)]);
    game.effect().insert(RenderLayers::layer(1));
    game.shows(&[([0, 20], BLACK)]);
    game.effect().remove::<RenderLayers>();
    game.shows(&[([0, 20], RED)]);
    game.effect().despawn();
    game.shows(&[([0, 20], BLACK)]);
}

#[test]
fn it_is_sorted_among_sprites_and_opaque_meshes() {
    let mut game = Game::new(SCRIPT);
    game.effect().insert(Transform::from_xyz(0.0, 0.0, 5.0));
    let world = game.app.world_mut();
    for (y, z) in [(3.0, 6.0), (-3.0, 4.0)] {
        world.spawn((Sprite::from_color(Color::WHITE, Vec2::new(20.0, 6.0)), Transform::from_xyz(0.0, y, z)));
        let mesh = Mesh2d(world.add_asset(Rectangle::new(20.0, 6.0)));
        let material = MeshMaterial2d::<ColorMaterial>(world.add_asset(Color::srgb(0.0, 0.0, 1.0)));
        world.spawn((mesh, material, Transform::from_xyz(20.0, y, z)));
    }
    game.shows(&[
        ([7, 3], WHITE),
        ([7, -3], RED),
        ([0, -3], WHITE),
        ([13, 3], BLUE),
        ([13, -3], RED),
        ([20, -3], BLUE),
    ]);
}

#[test]
fn saves_reload_it_and_faults_are_messages() {
    let mut game = Game::new("return fx.emitter { rat = 1 }");
    assert!(game.message::<EffectError>().error.to_string().starts_with("a.lua:1:"));
    game.save("a.lua", SCRIPT);
    game.shows(&[([10, 0], RED)]);
    game.save("tint.lua", "return '#00ff00'");
    game.shows(&[([10, 0], GREEN)]);
    game.save("tint.lua", "return {{");
    assert!(game.message::<EffectError>().error.to_string().starts_with("tint.lua:1:"));
    game.shows(&[([10, 0], GREEN)]);
}

#[test]
fn params_events_signals_and_finishing_reach_both_ways() {
    let mut game = Game::new(SCRIPT);
    let asset = game.app.world().load_asset("a.lua");
    let mut effect = ParticleEffect::new(asset).with("tint", "#0000ff").despawn_when_finished();
    effect.send("ping", Value::map([("n", 4.0)]));
    game.effect().insert(effect);
    let signal = game.message::<EffectSignal>();
    assert_eq!((signal.entity, &*signal.name, signal.args), (game.effect, "pong", Value::map([("n", 4.0)])));
    game.shows(&[([10, 0], BLUE)]);

    game.effect().get_mut::<ParticleEffect>().unwrap().set("speed", 1.0);
    assert_eq!(game.message::<EffectError>().entity, Some(game.effect));
    game.effect().get_mut::<ParticleEffect>().unwrap().stop();
    assert_eq!(game.message::<EffectFinished>().entity, game.effect);
    assert!(game.app.world().get_entity(game.effect).is_err());
}
