//! Holds each effect of the gallery to the library's own drawing of it.

use std::{fs, time::Duration};

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
    time::TimeUpdateStrategy,
};
use bevy_moonspark::moonspark::{
    Frame, Play, Runtime, Value,
    wgpu30::{Passes, Renderer, Target, View, orthographic, wgpu},
};

use crate::game::*;

const SIZE: UVec2 = UVec2::new(640, 360);
const EXTENT: wgpu::Extent3d = wgpu::Extent3d { width: SIZE.x, height: SIZE.y, depth_or_array_layers: 1 };
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const SEED: u64 = 3;
const UPDATE: Duration = Duration::from_millis(200);
/// The updates before each of the pictures that are compared: while one-shots are young, and once the rest have filled out.
const UPDATES: [usize; 2] = [1, 6];

/// Dark squares, so that a rule that bends the scene has something to bend.
fn backdrop() -> Picture {
    let is_light = |pixel: u32| (pixel % SIZE.x / 16 + pixel / SIZE.x / 16).is_multiple_of(2);
    let color = |pixel| if is_light(pixel) { [50, 56, 70, 255] } else { [10, 10, 16, 255] };
    Picture { size: SIZE, rgba: (0..SIZE.element_product()).flat_map(color).collect() }
}

/// Draws as `moonspark render --no-preview --linear` does, with nothing of Bevy's but its device.
struct Reference {
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    view: View,
}

impl Reference {
    fn new(world: &World) -> Self {
        let device = world.resource::<RenderDevice>().wgpu_device().clone();
        let queue = wgpu::Queue::clone(world.resource::<RenderQueue>());
        let renderer = Renderer::new(&device, &queue);
        let mut view = renderer.view(&device, Target::new(FORMAT));
        view.set_camera(&queue, orthographic([0.0, 0.0], SIZE.as_vec2()));
        view.set_viewport_size(&queue, SIZE.into());
        Self { device, queue, renderer, view }
    }

    fn draw(&mut self, runtime: &Runtime, backdrop: &Picture) -> Picture {
        use wgpu::{TextureUsages as Usages, util::DeviceExt};
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: EXTENT,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: Usages::RENDER_ATTACHMENT | Usages::COPY_SRC,
            view_formats: &[],
        };
        let target = self.device.create_texture_with_data(&self.queue, &descriptor, default(), &backdrop.rgba);
        let (view, mut frame) = (target.create_view(&default()), Frame::new());
        runtime.write_frame(&mut frame);
        let mut encoder = self.device.create_command_encoder(&default());
        self.renderer.prepare(&self.device, &self.queue, &mut encoder, &frame);
        let begin = &mut |encoder: &mut wgpu::CommandEncoder| {
            let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
            let attachment =
                wgpu::RenderPassColorAttachment { view: &view, depth_slice: None, resolve_target: None, ops };
            let color_attachments = &[Some(attachment)];
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..default() }).forget_lifetime()
        };
        self.renderer.render(&self.view, .., Passes { encoder: &mut encoder, target: &target, begin });
        self.read_back(encoder, &target)
    }

    fn read_back(&self, mut encoder: wgpu::CommandEncoder, target: &wgpu::Texture) -> Picture {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(4 * SIZE.element_product()),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE.x), ..default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(target.as_image_copy(), destination, EXTENT);
        self.queue.submit([encoder.finish()]);
        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        mapped.recv().unwrap().unwrap();
        Picture { size: SIZE, rgba: buffer.get_mapped_range(..).unwrap().to_vec() }
    }
}

/// Runs some frames in which time passes. Otherwise it stands still.
fn advance(game: &mut Game, updates: usize) {
    game.app.insert_resource(TimeUpdateStrategy::ManualDuration(UPDATE));
    game.run(updates);
    game.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
}

/// The camera shows the same part of a script's pixels as the reference does.
fn game_over(backdrop: &Picture, centre: Vec2) -> Game {
    let mut game = Game::with_assets(GALLERY, SIZE.into());
    advance(&mut game, 0);
    let (camera, usage) = (game.camera, RenderAssetUsages::default());
    let image =
        game.world().add_asset(Image::new(EXTENT, wgpu::TextureDimension::D2, backdrop.rgba.clone(), FORMAT, usage));
    // Multisampling would smooth the edges that the reference leaves hard.
    game.entity(camera).insert((at(centre.x, -centre.y, 0.0), Msaa::Off));
    game.spawn((Sprite::from_image(image), at(centre.x, -centre.y, -1.0)));
    game.shows(&[([3, 3], backdrop.at([3, 3]))]);
    advance(&mut game, 1);
    game
}

#[test]
fn every_effect_looks_as_the_library_draws_it() {
    let (backdrop, centre) = (backdrop(), SIZE.as_vec2() / 2.0);
    let mut game = game_over(&backdrop, centre);
    let mut reference = Reference::new(game.world());
    let names = fs::read_dir(GALLERY).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".lua")).collect();
    names.sort();
    assert!(names.len() >= 24);
    let click = Value::map([("x", 400.0), ("y", 150.0)]);
    let mut faults = Vec::new();
    // Its steps keep in time with the game's, since it takes the same updates.
    let mut runtime = Runtime::new(config());
    lift_budgets(&mut runtime);
    runtime.set_default_bounds(Vec2::ZERO, SIZE.as_vec2()).unwrap();
    runtime.update(UPDATE.as_secs_f64());
    for name in names {
        let mut effect = game.load(&name).with_seed(SEED);
        effect.send("click", click.clone());
        let entity = game.spawn((effect, at(centre.x, -centre.y, 0.0)));
        game.wait_for_start(entity);
        let effect = runtime.load(format!("{GALLERY}/{name}")).unwrap();
        let instance = runtime.play(effect, Play::at(centre).seed(SEED)).unwrap();
        runtime.instance(instance).unwrap().send("click", click.clone());
        runtime.update(0.0);

        let mut most_covered = 0f64;
        for updates in UPDATES {
            advance(&mut game, updates);
            (0..updates).for_each(|_| runtime.update(UPDATE.as_secs_f64()));
            let (seen, wanted) = (game.picture(), reference.draw(&runtime, &backdrop));
            let [difference, covered] = [&seen, &backdrop].map(|picture| picture.difference(&wanted));
            println!("{name}: {:.3}% differs, of {:.3}% that it covers", 100.0 * difference, 100.0 * covered);
            most_covered = most_covered.max(covered);
            if difference > 0.02 * covered {
                let [seen, wanted] = [(seen, "bevy"), (wanted, "library")]
                    .map(|(picture, host)| picture.save(&format!("{name}-{updates}-{host}")));
                faults.push(format!("{:.2}% of {seen} differs from {wanted}", 100.0 * difference));
            }
        }
        if most_covered == 0.0 {
            faults.push(format!("{name} draws nothing"));
        }
        game.entity(entity).despawn();
        runtime.unload(effect);
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
