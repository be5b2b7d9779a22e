//! A neon shooter whose exhaust, impacts, explosions and aura are the shipped scripts. Save one while you play.
//! Their sparks bounce off its walls.
//! The arrows or WASD fly, the space bar fires, and Tab changes the aura.
//!
//! `cargo run --example shooter [FOLDER OF SCRIPTS]`
//!
//! `effects.rs` is all that the game says to Moonspark, and this file draws the two together.

mod art;
mod effects;
mod game;
mod sprites;
#[path = "../window/mod.rs"]
mod window;

use moonspark::{
    Frame,
    wgpu30::{Bloom, Renderer, Target, orthographic, wgpu},
};

use crate::{
    art::Art,
    effects::Effects,
    game::Game,
    sprites::Sprites,
    window::{Gpu, Turn},
};

/// A float texture has room above white, and what is above white blooms.
const SCENE: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// The game slows down rather than take a longer step, in which a bullet could pass through an enemy.
const LONGEST_TURN: f32 = 0.05;

fn scene_like(device: &wgpu::Device, output: &wgpu::TextureView) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("scene"),
        size: output.texture().size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: SCENE,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

fn main() {
    window::run("Neon shooter", |Gpu { device, queue, format, window }| {
        let (art, mut game) = (Art::new(), Game::new(window::SIZE.into()));
        let mut effects = Effects::new(&window::argument_or("scripts"), &art, &game)?;
        let mut sprites = Sprites::new(&device, &queue, SCENE, &art);

        // The scene holds sRGB numbers, so the scripts blend as they do in the player.
        let target = Target::new(SCENE).linear(false);
        let mut renderer = Renderer::new(&device, &queue);
        let mut view = renderer.view(&device, target);
        let mut bloom = Bloom::new(&device, target, Target::new(format));
        bloom.set_strength(2.0);
        let (mut frame, mut scene, mut shown_score) = (Frame::new(), None::<wgpu::TextureView>, None);

        Ok(move |turn: Turn| {
            let dt = turn.dt.min(LONGEST_TURN);
            turn.events.iter().for_each(|event| game.notice(event));
            let happenings = game.update(dt, turn.size.into());
            effects.update(dt, &game, &happenings)?;
            effects.runtime.write_frame(&mut frame);
            if shown_score.replace(game.score) != Some(game.score) {
                window.set_title(&format!("Neon shooter: {}", game.score));
            }

            scene.take_if(|scene| scene.texture().size() != turn.output.texture().size());
            let scene = scene.get_or_insert_with(|| scene_like(&device, turn.output));
            sprites.prepare(&queue, &game);
            renderer.prepare(&device, &queue, turn.encoder, &frame);
            view.set_camera(&queue, orthographic([0.0, 0.0], turn.size));

            let mut pass = window::begin_pass(turn.encoder, scene);
            renderer.draw(&mut pass, &view, ..0);
            sprites.draw(&mut pass);
            renderer.draw(&mut pass, &view, 0..);
            drop(pass);

            bloom.set_pixel_ratio(window.scale_factor() as f32);
            bloom.apply(&device, &queue, turn.encoder, scene, turn.output);
            Ok(())
        })
    });
}
