//! An effect whose picture changes only so many times a second.

use crate::support::{Scene, assert_fails, assert_near};

fn sprite_x(scene: &Scene) -> f32 {
    scene.frame().sprites()[0].position[0]
}

#[test]
fn the_picture_is_held_while_the_particles_move_on() {
    let mut scene = Scene::new(
        "return fx.effect { frame_rate = 12, fx.emitter { burst = 1, lifetime = 9, direction = 0, speed = 60 } }",
    );
    let mut places: Vec<f32> = (0..60).map(|_| sprite_x(scene.run(1))).collect();
    places.dedup();
    assert!((12..=13).contains(&places.len()), "{places:?}");
    places[1..].windows(2).for_each(|pair| assert_near(pair[1] - pair[0], 5.0, 1e-3));
    assert_near(scene.rows()[0]["x"], 700.0, 1e-3);
}

#[test]
fn a_held_picture_in_local_space_moves_with_its_instance() {
    let mut scene =
        Scene::new("return fx.effect { frame_rate = 1, fx.emitter { burst = 1, lifetime = 9, space = 'local' } }");
    scene.run(5).instance().move_to([700.0, 360.0]);
    assert_eq!(sprite_x(scene.run(1)), 700.0);
}

#[test]
fn a_frame_rate_is_above_0() {
    assert_fails("return fx.effect { frame_rate = 0, fx.emitter {} }", "frame_rate");
}
