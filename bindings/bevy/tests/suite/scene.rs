//! Pixel rules that read the scene.

use bevy::{camera::CompositingSpace, prelude::*};

use crate::game::*;

/// A square that shows what is behind it, `dx` pixels to the right, with red moved to green, green to blue, and blue to red.
fn lens(size: u32, dx: i32) -> String {
    squares(&[&format!("size = {size}, pixel = function(s) local r, g, b = s:scene({dx}, 0) return b, r, g, 1 end")])
}

/// From back to front: a red sprite, a lens, a blue sprite, a smaller lens and a white sprite.
fn stack_lenses(game: &mut Game) {
    game.spawn(sprite(RED, [28.0, 60.0]));
    game.play(&lens(24, 0), at(0.0, 0.0, 1.0));
    game.spawn((sprite(BLUE, [4.0, 40.0]), at(0.0, 0.0, 2.0)));
    game.play(&lens(12, 0), at(0.0, 0.0, 3.0));
    game.spawn((sprite(WHITE, [28.0, 4.0]), at(0.0, 0.0, 4.0)));
}

fn assert_stack_at(game: &mut Game, x: i32) {
    game.shows(&[
        ([x + 9, 20], RED),
        ([x + 9, 9], GREEN),
        ([x, 9], BLUE),
        ([x + 4, 4], BLUE),
        ([x, 4], RED),
        ([x, 0], WHITE),
    ]);
}

#[test]
fn a_rule_sees_the_sprites_behind_it_and_stays_behind_the_sprites_in_front() {
    let mut game = Game::new();
    stack_lenses(&mut game);
    let camera = game.camera;
    let spaces = [CompositingSpace::Linear, CompositingSpace::Srgb, CompositingSpace::Oklab];
    for (is_hdr, spaces) in [(false, &spaces[..2]), (true, &spaces)] {
        if is_hdr {
            game.use_hdr(camera, CompositingSpace::Linear);
        }
        for (&space, msaa) in spaces.iter().flat_map(|space| [(space, Msaa::Sample4), (space, Msaa::Off)]) {
            game.entity(camera).insert((space, msaa));
            game.run(3);
            assert_stack_at(&mut game, 0);
        }
    }
}

#[test]
fn a_rule_works_in_each_viewport() {
    let mut game = Game::new();
    let cameras = game.split_screen();
    stack_lenses(&mut game);
    for space in [CompositingSpace::Linear, CompositingSpace::Oklab] {
        cameras.into_iter().for_each(|camera| game.use_hdr(camera, space));
        game.run(3);
        assert_stack_at(&mut game, -16);
        assert_stack_at(&mut game, 16);
    }
}

#[test]
fn a_rule_reads_nothing_outside_its_viewport() {
    let mut game = Game::new();
    let [_, right] = game.split_screen();
    game.entity(right).insert(at(500.0, 0.0, 0.0));
    game.spawn(sprite(BLUE, [100.0, 100.0]));
    game.spawn((sprite(RED, [100.0, 100.0]), at(500.0, 0.0, 0.0)));
    game.play(&lens(10, -30), at(500.0, 0.0, 1.0));
    game.shows(&[([-16, 0], BLUE), ([16, 20], RED), ([16, 0], GREEN)]);
}

#[test]
fn a_rule_sees_the_effects_before_it_in_its_own_layer() {
    let mut game = Game::new();
    game.play(&squares(&["size = 30, color = '#ff0000'"]), ());
    game.play(&lens(20, 0), ());
    game.play(&lens(10, 0), ());
    game.shows(&[([13, 0], RED), ([8, 0], GREEN), ([0, 0], BLUE)]);
}
