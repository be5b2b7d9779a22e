//! How many draws many effects take.

use bevy::prelude::*;

use crate::game::*;

#[test]
fn two_hundred_campfires_take_at_most_ten_draws_and_out_of_view_none() {
    let mut game = Game::with_assets(GALLERY, [320, 160]);
    let camera = game.camera;
    let projection = OrthographicProjection { scale: 100.0, ..OrthographicProjection::default_2d() };
    game.entity(camera).insert((Projection::from(projection), at(14250.0, 6750.0, 0.0)));
    let place = |number: usize| at(1500.0 * (number % 20) as f32, 1500.0 * (number / 20) as f32, 3.0);
    let fires: Vec<_> = (0..200).map(|number| game.spawn((game.load("campfire.lua"), place(number)))).collect();
    game.wait_for_start(fires[199]);
    game.run(4);
    let draws = game.effects().draw_calls();
    assert!((1..=10).contains(&draws), "{draws} draws");

    game.entity(camera).insert(at(-100_000.0, 0.0, 0.0));
    game.run(4);
    assert_eq!(game.effects().draw_calls(), 0);
}
