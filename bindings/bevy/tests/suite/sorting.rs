//! Where effects lie among sprites and meshes, and how each kind of camera shows them.

use bevy::{
    camera::{CompositingSpace, visibility::RenderLayers},
    prelude::*,
    sprite::SpriteAlphaMode,
};
use bevy_moonspark::moonspark::Play;

use crate::game::*;

#[test]
fn an_entity_keeps_both_its_sprite_and_its_effect() {
    let mut game = Game::new();
    let entity = game.play(&squares(&["size = 10, color = '#ff0000'"]), sprite(BLUE, [30.0, 30.0]));
    game.shows(&[([0, 0], RED), ([10, 0], BLUE)]);
    game.run(5);
    game.shows(&[([0, 0], RED), ([10, 0], BLUE)]);
    game.entity(entity).remove::<bevy_moonspark::ParticleEffect>();
    game.shows(&[([0, 0], BLUE)]);
}

#[test]
fn an_effect_is_sorted_among_sprites_and_opaque_meshes() {
    let mut game = Game::new();
    game.play(&squares(&["size = 10, color = '#ff0000'"]), at(10.0, 0.0, 5.0));
    for (y, z) in [(3.0, 6.0), (-3.0, 4.0)] {
        game.spawn((sprite(WHITE, [20.0, 6.0]), at(0.0, y, z)));
        let mesh = Mesh2d(game.world().add_asset(Rectangle::new(20.0, 6.0)));
        let material = MeshMaterial2d::<ColorMaterial>(game.world().add_asset(Color::srgb(0.0, 0.0, 1.0)));
        game.spawn((mesh, material, at(20.0, y, z)));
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
fn negative_layers_go_behind_a_sprite_at_the_same_z_and_the_others_in_front() {
    let mut game = Game::new();
    let script = squares(&["size = 10, color = '#00ff00'", "size = 30, color = '#ff0000', layer = -1"]);
    let entity = game.play(&script, ());
    for alpha_mode in [SpriteAlphaMode::Blend, SpriteAlphaMode::Opaque] {
        for (blue, z) in [(255, 0.0), (200, 7.3), (150, -612.9), (100, 999.0)] {
            game.entity(entity).insert((Sprite { alpha_mode, ..sprite([0, 0, blue], [20.0, 20.0]) }, at(0.0, 0.0, z)));
            game.shows(&[([0, 0], GREEN), ([8, 0], [0, 0, blue]), ([13, 0], RED)]);
        }
    }
}

#[test]
fn z_comes_before_a_script_s_layers() {
    let mut game = Game::new();
    game.play(&squares(&["size = 30, color = '#ff0000', layer = 100000"]), at(0.0, 0.0, 1.0));
    game.spawn((sprite(BLUE, [20.0, 20.0]), at(0.0, 0.0, 1.001)));
    let front = game.play(&squares(&["size = 10, color = '#00ff00', layer = -100000"]), at(0.0, 0.0, 1.002));
    game.shows(&[([0, 0], GREEN), ([8, 0], BLUE), ([13, 0], RED)]);
    game.entity(front).insert(at(0.0, 0.0, -1.0));
    game.shows(&[([0, 0], BLUE)]);
}

#[test]
fn an_instance_that_is_played_through_the_runtime_is_drawn_at_z_0() {
    let mut game = Game::new();
    game.play(&squares(&["size = 30, color = '#ff0000'"]), at(0.0, 0.0, -1.0));
    game.play(&squares(&["size = 10, color = '#00ff00'"]), at(0.0, 0.0, 1.0));
    let runtime = game.effects().runtime();
    let effect = runtime.load_str("blue.lua", &squares(&["size = 20, color = '#0000ff'"])).unwrap();
    runtime.play(effect, Play::at([0.0, 0.0])).unwrap();
    game.shows(&[([0, 0], GREEN), ([8, 0], BLUE), ([13, 0], RED)]);
}

#[test]
fn each_camera_sees_the_glow_of_its_own_render_layers() {
    let mut game = Game::new();
    let [_, right] = game.split_screen();
    game.entity(right).insert(RenderLayers::layer(1));
    game.play(&squares(&["size = 12, color = '#ff0000', glow = 2"]), ());
    game.play(&squares(&["size = 12, color = '#0000ff', glow = 2"]), RenderLayers::layer(1));
    // Neither camera sees this, which is the nearest thing that glows.
    game.play(&squares(&["size = 12, color = '#00ff00', glow = 2"]), at(0.0, 0.0, 5000.0));
    let picture = game.shows(&[([-16, 0], RED), ([16, 0], BLUE)]);
    let [left, right] = [picture.at([-16, 10]), picture.at([16, 10])];
    assert!(matches!([left, right], [[20..=255, 0, 0], [0, 0, 20..=255]]), "{left:?} and {right:?}");
}

#[test]
fn colours_are_right_in_each_compositing_space() {
    // Half-transparent white over black, and then grey that is added to a grey sprite.
    let script = squares(&[
        "size = 10, color = '#c86432'",
        "size = 10, shape = fx.line(-20, 0, -20, 0), alpha = 0.5",
        "size = 10, shape = fx.line(20, 0, 20, 0), color = '#606060', blend = 'add'",
    ]);
    let mut game = Game::new();
    game.play(&script, ());
    game.spawn((sprite([96; 3], [16.0, 30.0]), at(20.0, 0.0, -1.0)));
    game.spawn((sprite([40, 160, 220], [60.0, 2.0]), at(0.0, 3.0, 1.0)));
    let (linear, srgb) = ([188, 133], [128, 192]);
    let spaces =
        [(CompositingSpace::Oklab, linear), (CompositingSpace::Srgb, srgb), (CompositingSpace::Linear, linear)];
    for (space, [translucent, added]) in spaces {
        for msaa in [Msaa::Sample4, Msaa::Off] {
            let camera = game.camera;
            game.use_hdr(camera, space);
            game.entity(camera).insert(msaa);
            game.run(3);
            game.shows(&[
                ([0, -2], [200, 100, 50]),
                ([-20, -2], [translucent; 3]),
                ([20, -2], [added; 3]),
                ([20, 10], [96; 3]),
                ([0, 3], [40, 160, 220]),
            ]);
        }
    }
}
