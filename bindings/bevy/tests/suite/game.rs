//! An app with one camera, which draws to an image, and with a folder of assets that it watches.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use bevy::{
    camera::{CompositingSpace, Hdr, RenderTarget, Viewport},
    core_pipeline::tonemapping::Tonemapping,
    log::LogPlugin,
    prelude::*,
    render::{
        RenderPlugin,
        error_handler::RenderErrorHandler,
        render_resource::TextureFormat,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_moonspark::{
    EffectError, Effects, GpuSimulation, MoonsparkPlugin, ParticleEffect,
    moonspark::{Config, Instance, Runtime},
};

pub type Rgb = [u8; 3];

pub const BLACK: Rgb = [0; 3];
pub const WHITE: Rgb = [255; 3];
pub const RED: Rgb = [255, 0, 0];
pub const GREEN: Rgb = [0, 255, 0];
pub const BLUE: Rgb = [0, 0, 255];

/// The keys of an emitter of one square that lasts for ever, and follows its entity.
const SQUARE: &str = "burst = 1, lifetime = math.huge, space = 'local', texture = 'square'";
pub const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts");
pub const FRAME: Duration = Duration::from_millis(20);

/// A script with one square for each of these lists of further keys.
pub fn squares(keys: &[&str]) -> String {
    let emitter = |(number, keys)| format!("fx.emitter {{ name = 'square{number}', {SQUARE}, {keys} }}");
    let emitters: Vec<_> = keys.iter().enumerate().map(emitter).collect();
    format!("return fx.effect {{ {} }}", emitters.join(", "))
}

/// The same seed in every run, and time enough for a build that is not optimised.
pub fn config() -> Config {
    let mut config = Config::default();
    config.seed = Some(7);
    (config.limits.step_time, config.limits.load_time) = (Duration::from_secs(60), Duration::from_secs(60));
    config
}

/// Makes a runtime's results independent of the machine's speed.
pub fn lift_budgets(runtime: &mut Runtime) {
    runtime.set_update_budget(None);
    runtime.set_prewarm_budget(None);
}

pub struct Picture {
    pub size: UVec2,
    pub rgba: Vec<u8>,
}

impl Picture {
    /// The colour at a place that is measured from the picture's centre, with y up.
    pub fn at(&self, [x, y]: [i32; 2]) -> Rgb {
        let IVec2 { x: width, y: height } = self.size.as_ivec2();
        let first = 4 * (width * (height / 2 - y) + width / 2 + x) as usize;
        self.rgba[first..][..3].try_into().unwrap()
    }

    /// The share of the pixels that differ from another picture's by more than 24 of 255.
    pub fn difference(&self, other: &Self) -> f64 {
        let pairs = self.rgba.chunks(4).zip(other.rgba.chunks(4));
        let different = pairs.filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 24));
        different.count() as f64 / f64::from(self.size.element_product())
    }

    /// Saves it as a PPM file, for a person to look at, and gives the file's path.
    pub fn save(&self, name: &str) -> String {
        let path = format!("{}/{name}.ppm", env!("CARGO_TARGET_TMPDIR"));
        let mut bytes = format!("P6 {} {} 255\n", self.size.x, self.size.y).into_bytes();
        self.rgba.chunks(4).for_each(|pixel| bytes.extend(&pixel[..3]));
        fs::write(&path, bytes).unwrap();
        path
    }
}

#[derive(Resource)]
struct Captured(Image);

pub struct Game {
    pub app: App,
    pub camera: Entity,
    pub target: Handle<Image>,
    folder: tempfile::TempDir,
    scripts: usize,
}

impl Game {
    /// With a picture of 64 × 64 pixels, and no assets yet.
    pub fn new() -> Self {
        Self::build(None, UVec2::splat(64))
    }

    /// With a folder of assets that is not watched.
    pub fn with_assets(folder: impl AsRef<Path>, size: [u32; 2]) -> Self {
        Self::build(Some(folder.as_ref()), size.into())
    }

    fn build(assets: Option<&Path>, size: UVec2) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file_path = assets.unwrap_or(folder.path()).to_str().unwrap().into();
        let plugins = DefaultPlugins
            .set(AssetPlugin { file_path, watch_for_changes_override: Some(assets.is_none()), ..default() })
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, MoonsparkPlugin::new(config())))
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(GpuSimulation::Off)
            .insert_resource(RenderErrorHandler(|error, _, _| panic!("{error:?}")))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
        while app.plugins_state() == bevy::app::PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        let world = app.world_mut();
        lift_budgets(world.resource_mut::<Effects>().runtime());
        let target = world.add_asset(Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None));
        let camera = world.spawn((Camera2d, RenderTarget::from(target.clone()))).id();
        Self { app, camera, target, folder, scripts: 0 }
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world().entity_mut(entity)
    }

    pub fn effects(&mut self) -> &mut Effects {
        self.world().resource_mut::<Effects>().into_inner()
    }

    /// Gives a camera an HDR picture in some space. Bevy's tonemapping would cut off Oklab's negative numbers.
    pub fn use_hdr(&mut self, camera: Entity, space: CompositingSpace) {
        self.entity(camera).insert((Hdr, Tonemapping::None, space));
    }

    /// Shares the picture between the first camera, on the left, and a new camera on the right.
    pub fn split_screen(&mut self) -> [Entity; 2] {
        let half =
            |x| Some(Viewport { physical_position: UVec2::new(x, 0), physical_size: UVec2::new(32, 64), ..default() });
        let (left, target) = (self.camera, RenderTarget::from(self.target.clone()));
        self.entity(left).insert(Camera { viewport: half(0), ..default() });
        let right = Camera { viewport: half(32), order: 1, clear_color: ClearColorConfig::None, ..default() };
        [left, self.spawn((Camera2d, right, target))]
    }

    pub fn save(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn load(&self, name: &str) -> ParticleEffect {
        ParticleEffect::new(self.app.world().load_asset(name.to_owned()))
    }

    /// Saves a script under a new name, and loads it.
    pub fn effect(&mut self, script: &str) -> ParticleEffect {
        self.scripts += 1;
        let name = format!("{}.lua", self.scripts);
        self.save(&name, script);
        self.load(&name)
    }

    /// Spawns an entity with a script's effect, and waits for the effect to start.
    #[track_caller]
    pub fn play(&mut self, script: &str, others: impl Bundle) -> Entity {
        let effect = self.effect(script);
        let entity = self.spawn((effect, others));
        self.wait_for_start(entity);
        entity
    }

    #[track_caller]
    pub fn wait_for_start(&mut self, entity: Entity) {
        self.until(|world| {
            if let Some(message) = world.resource_mut::<Messages<EffectError>>().drain().next() {
                panic!("{:#}", message.error);
            }
            world.get::<ParticleEffect>(entity).unwrap().instance()
        });
    }

    pub fn instance(&mut self, entity: Entity) -> Instance<'_> {
        let id = self.world().get::<ParticleEffect>(entity).unwrap().instance().unwrap();
        self.effects().runtime().instance(id).unwrap()
    }

    /// Where an entity's particles are, with y up.
    pub fn particles(&mut self, entity: Entity) -> Vec<Vec2> {
        let mut places = Vec::new();
        self.instance(entity)
            .for_each_particle(|particle| places.push(Vec2::from(particle.world_position()) * Vec2::new(1.0, -1.0)));
        places
    }

    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.app.update());
    }

    #[track_caller]
    pub fn until<T>(&mut self, mut found: impl FnMut(&mut World) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            self.app.update();
            match found(self.world()) {
                Some(result) => return result,
                None => assert!(start.elapsed().as_secs() < 60, "it never happened"),
            }
        }
    }

    #[track_caller]
    pub fn message<M: Message>(&mut self) -> M {
        self.until(|world| world.resource_mut::<Messages<M>>().drain().next())
    }

    /// The errors of the next few frames.
    pub fn errors(&mut self) -> Vec<EffectError> {
        let mut errors = Vec::new();
        for _ in 0..5 {
            self.app.update();
            errors.extend(self.world().resource_mut::<Messages<EffectError>>().drain());
        }
        errors
    }

    /// The picture of the next frame. Reading it back takes a few frames more.
    pub fn picture(&mut self) -> Picture {
        let keep = |shot: On<ScreenshotCaptured>, mut commands: Commands| {
            commands.insert_resource(Captured(shot.image.clone()));
        };
        let screenshot = Screenshot::image(self.target.clone());
        self.world().spawn(screenshot).observe(keep);
        let Captured(image) = self.until(|world| world.remove_resource());
        Picture { size: image.size(), rgba: image.data.unwrap() }
    }

    /// Waits for a picture with these colours at these places, give or take a rounding.
    #[track_caller]
    pub fn shows(&mut self, wanted: &[([i32; 2], Rgb)]) -> Picture {
        let start = Instant::now();
        loop {
            let picture = self.picture();
            let is_near = |a: Rgb, b: Rgb| (0..3).all(|channel| a[channel].abs_diff(b[channel]) <= 3);
            if wanted.iter().all(|&(place, color)| is_near(picture.at(place), color)) {
                return picture;
            }
            let seen: Vec<_> = wanted.iter().map(|&(place, _)| (place, picture.at(place))).collect();
            assert!(start.elapsed().as_secs() < 30, "it shows {seen:?}, and not {wanted:?}");
        }
    }
}

pub fn sprite(color: Rgb, size: [f32; 2]) -> Sprite {
    Sprite::from_color(Color::srgb_u8(color[0], color[1], color[2]), size.into())
}

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}
