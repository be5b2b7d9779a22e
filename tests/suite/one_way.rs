//! A one-way line stops only what comes from its left side.

use moonspark::{Collider, Tier};

use crate::support::{Scene, assert_fails, assert_near, tiers::test_every_tier};

test_every_tier!(particles_jump_through_a_platform_and_land_on_it, a_line_from_right_to_left_is_a_ceiling);

fn particles_jump_through_a_platform_and_land_on_it(tier: Tier) {
    let script = "return fx.effect { preview = { colliders = { { line = { 0, 300, 1280, 300 }, one_way = true } } },
        fx.emitter { name = 'high', burst = 50, lifetime = 9, direction = -math.pi / 2, speed = fx.range(450, 700),
          gravity = { 0, 900 }, collide = { radius = 5 } },
        fx.emitter { name = 'low', burst = 1, lifetime = 9, direction = -math.pi / 2, speed = 325, gravity = { 0, 900 }, collide = { radius = 5 } } }";
    let mut scene = Scene::on(tier, script);
    let landed = scene.run(120).of("high");
    assert_eq!(landed.len(), 50);
    landed.iter().for_each(|p| assert_near(p["y"], 295.0, 0.1));
    // It overlapped the platform at its top, and was neither lifted nor held.
    assert!(scene.of("low")[0]["y"] > 1000.0);
}

fn a_line_from_right_to_left_is_a_ceiling(tier: Tier) {
    let script = "return fx.emitter { burst = 1, lifetime = 9, direction = -math.pi / 2, speed = 600, collide = true }";
    let mut scene = Scene::on(tier, script);
    scene.runtime.add_collider(&Collider::line([[0.0, 300.0], [1280.0, 300.0]]).one_way()).unwrap();
    scene.runtime.add_collider(&Collider::line([[1280.0, 200.0], [0.0, 200.0]]).one_way()).unwrap();
    assert_near(scene.run(30).rows()[0]["y"], 200.0, 0.1);
}

#[test]
fn only_a_line_can_be_one_way() {
    assert_fails(
        "return fx.effect { fx.emitter {}, preview = { colliders = { { circle = { 0, 0, 9 }, one_way = true } } } }",
        "line",
    );
    assert!(
        Scene::new("return fx.emitter {}").runtime.add_collider(&Collider::circle([0.0; 2], 9.0).one_way()).is_err()
    );
}
