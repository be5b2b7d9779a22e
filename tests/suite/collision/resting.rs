//! Particles come to rest, gain no speed where they are stuck, and are never squeezed through a surface.

use glam::Vec2;
use moonspark::{Collider, Play, Tier};

use super::{COUNTS, ONE, among};
use crate::support::{Row, Scene, assert_near, rows, tiers::test_every_tier};

/// Particles of many radii and bounces, which are dropped a little apart.
const HANDFUL: &str = "burst = 24, lifetime = 999, shape = fx.box(12, 12),
    collide = { radius = fx.range(0, 4), bounce = fx.range(0, 0.8), friction = fx.range(0.05, 0.3) }";

test_every_tier!(
    particles_rest_in_any_corner_at_any_distance_from_the_origin,
    a_particle_rests_on_a_level_floor_at_its_height_however_far_along,
    a_particle_rests_under_a_slight_gravity_or_a_rules_own,
    a_particle_in_too_narrow_a_gap_stays_still,
    a_particle_in_too_small_a_pocket_stays_still,
    a_particle_that_grows_in_a_wedge_rises_out_of_it,
    a_perfect_bounce_in_a_slot_gains_no_speed,
    a_squeezed_particle_stays_out_of_the_floor,
    a_particle_squeezed_by_a_lift_does_not_fall_through_it,
    a_rolling_circle_pushes_particles_along_the_floor,
);

/// Checks that particles are where they were, with no more strikes, and no faster than `speed`.
#[track_caller]
fn assert_at_rest(before: &[Row], after: &[Row], speed: f64, what: &str) {
    assert!(!before.is_empty() && before.len() == after.len());
    for (early, late) in before.iter().zip(after) {
        assert_eq!(early["strikes"], late["strikes"], "{what}: {late:?}");
        assert!(late["vx"].hypot(late["vy"]) < speed, "{what}: {late:?}");
        assert!((late["x"] - early["x"]).hypot(late["y"] - early["y"]) < 0.01, "{what}: {early:?} to {late:?}");
    }
}

#[track_caller]
fn assert_comes_to_rest(scene: &mut Scene, steps: u32, what: &str) {
    assert_at_rest(&scene.run(steps).rows(), &scene.run(60).rows(), 0.01, what);
}

fn particles_rest_in_any_corner_at_any_distance_from_the_origin(tier: Tier) {
    let corners: [[[f32; 2]; 3]; 6] = [
        [[-35.0, -60.0], [0.0, 140.0], [35.0, -60.0]],
        [[-20.0, -60.0], [0.0, 400.0], [20.0, -60.0]],
        [[-200.0, -160.0], [0.0, 40.0], [200.0, -160.0]],
        [[-300.0, -90.0], [0.0, 40.0], [300.0, -90.0]],
        [[-100.0, -20.0], [30.0, 70.0], [30.0, -200.0]],
        [[-100.0, -20.0], [90.0, 110.0], [20.0, -200.0]],
    ];
    let mut scene = Scene::on(tier, &among("", &format!("{HANDFUL}, gravity = {{ 0, 900 }}, {COUNTS}")));
    let mut handfuls = Vec::new();
    for first in [Vec2::new(640.0, 360.0), Vec2::new(1e6, 0.0), Vec2::new(-3e4, 7e4)] {
        for (corner, origin) in corners.iter().zip((0..).map(|number| first + Vec2::X * 700.0 * number as f32)) {
            let corner = corner.map(|at| origin + Vec2::from(at));
            scene.runtime.add_collider(&Collider::line(corner)).unwrap();
            handfuls.push((scene.runtime.play(scene.effect, Play::at(origin)).unwrap(), corner));
        }
    }
    let [before, after] = [720, 60].map(|steps| {
        scene.run(steps);
        handfuls.iter().map(|handful| rows(&mut scene.runtime, handful.0)).collect::<Vec<_>>()
    });
    for ((before, after), (_, corner)) in before.iter().zip(&after).zip(handfuls) {
        assert_at_rest(before, after, 0.01, &format!("{corner:?}"));
        assert!(after.iter().all(|p| p["y"] < corner[1].y.into()));
    }
}

fn a_particle_rests_on_a_level_floor_at_its_height_however_far_along(tier: Tier) {
    let keys = format!("{ONE}, gravity = {{ 0, 900 }}, collide = {{ bounce = 0.5, radius = 1 }}, {COUNTS}");
    for x in [1e6, -5e6] {
        let mut scene = Scene::on(tier, &among(&format!("{{ rect = {{ {x} - 99, 400, {x} + 99, 500 }} }}"), &keys));
        scene.instance().teleport([x, 360.0]);
        assert_comes_to_rest(&mut scene, 120, "a floor");
        assert_near(scene.rows()[0]["y"], 399.0, 0.01);
    }
    // It slides off the ledge, past the top of the ledge's wall.
    let slide = format!("{ONE}, direction = 0, speed = 60, gravity = {{ 0, 900 }}, collide = true");
    let mut scene = Scene::on(tier, &among("{ rect = { 1e6 - 99, 361, 1e6 + 30, 500 } }", &slide));
    scene.instance().teleport([1e6, 360.0]);
    assert_near(scene.run(60).rows()[0]["vx"], 60.0, 0.01);
}

fn a_particle_rests_under_a_slight_gravity_or_a_rules_own(tier: Tier) {
    let keys = format!("{ONE}, gravity = {{ 0, 0.5 }}, collide = {{ friction = 1 }}, {COUNTS}");
    assert_comes_to_rest(&mut Scene::on(tier, &among("{ line = { 0, 296.5, 1280, 424.5 } }", &keys)), 200, "a slope");
    let keys = format!("{HANDFUL}, update = function(p, dt) p.vy += 900 * dt end, {COUNTS}");
    let mut scene = Scene::on(tier, &among("{ line = { 605, 300, 640, 500, 675, 300 } }", &keys));
    // The rule adds its speed after the motion, so the next step is the first to take that away.
    assert_at_rest(&scene.run(600).rows(), &scene.run(61).rows(), 15.01, "a wedge");
}

fn a_particle_in_too_narrow_a_gap_stays_still(tier: Tier) {
    let gap = "{ rect = { 400, 300, 637, 600 } }, { rect = { 645, 300, 900, 600 } }";
    for fall in ["gravity = { 0, 900 }", "speed = 50, update = function(p, dt) p.vy += 900 * dt end"] {
        let keys =
            format!("burst = 9, lifetime = 99, {fall}, collide = {{ radius = 10, bounce = fx.range(0, 1) }}, {COUNTS}");
        let mut scene = Scene::on(tier, &among(gap, &keys));
        assert_comes_to_rest(&mut scene, 10, fall);
        scene.rows().iter().for_each(|p| assert_near(p["x"], 641.0, 0.01));
    }
}

fn a_particle_in_too_small_a_pocket_stays_still(tier: Tier) {
    let keys = format!(
        "burst = 40, lifetime = 99, shape = fx.circle(1), speed = 50, gravity = {{ 0, 900 }},
         collide = {{ radius = fx.range(4, 9), bounce = fx.range(0, 0.8) }}, {COUNTS}"
    );
    let mut scene = Scene::on(tier, &among("{ line = { 634, 356, 647, 357, 641, 367, 634, 356 } }", &keys));
    assert_at_rest(&scene.run(60).rows(), &scene.run(60).rows(), 30.0, "a triangle");
}

fn a_particle_that_grows_in_a_wedge_rises_out_of_it(tier: Tier) {
    let keys = "burst = 1, lifetime = 4, size = fx.curve(0, 40), gravity = { 0, 900 }, collide = { radius = 'size' }";
    let mut scene = Scene::on(tier, &among("{ line = { 565, 300, 640, 400, 715, 300 } }", keys));
    let p = &scene.run(180).rows()[0];
    assert_near(p["y"], 400.0 - 15.0 / 0.6, 0.05);
    assert_near(p["x"], 640.0, 0.01);
}

fn a_perfect_bounce_in_a_slot_gains_no_speed(tier: Tier) {
    let across = "{ line = { -1e5, 359.5, 1e5, 359.5 } }, { line = { -1e5, 360.5, 1e5, 360.5 } }";
    let upright = "{ line = { 639.5, 0, 639.5, 1e5 } }, { line = { 640.5, 0, 640.5, 1e5 } }";
    for slot in [across, upright] {
        let keys =
            "burst = 24, lifetime = 99, speed = fx.range(300, 3000), gravity = { 0, 900 }, collide = { bounce = 1 },
            attrs = { speed = 0 }, spawn = function(p) p.speed = fx.length(p.vx, p.vy) end";
        for p in Scene::on(tier, &among(slot, keys)).run(300).rows() {
            let by_energy = (p["speed"].powi(2) + 2.0 * 900.0 * (p["y"] - 360.0)).sqrt();
            assert!(p["vx"].hypot(p["vy"]) < 1.01 * by_energy, "{p:?}");
        }
    }
}

/// Takes a collider `distance` along a direction in steps of `speed`, keeps it there a while, and takes it back.
fn press(
    scene: &mut Scene,
    collider: &Collider,
    direction: Vec2,
    distance: f32,
    speed: f32,
    check: impl Fn(&mut Scene),
) {
    let id = scene.runtime.add_collider(collider).unwrap();
    let closing = (0..).map(|step| step as f32 * speed).take_while(|&gone| gone < distance).collect::<Vec<_>>();
    for gone in [&[0.0; 30][..], &closing, &[distance; 20]].concat().into_iter().chain(closing.iter().rev().copied()) {
        scene.runtime.move_collider(id, direction * gone).unwrap();
        check(scene.run(1));
    }
    scene.run(60).runtime.remove_collider(id).unwrap();
}

fn a_squeezed_particle_stays_out_of_the_floor(tier: Tier) {
    let keys = "burst = 12, lifetime = 999, shape = fx.box(20, 0), gravity = { 0, 900 },
        collide = { radius = 2, friction = 1, bounce = fx.range(0, 0.5) }";
    for floor in
        ["{ rect = { 0, 364, 1280, 600 } }", "{ rect = { 0, 364, 1280, 366 } }", "{ line = { 0, 364, 1280, 364 } }"]
    {
        let mut scene = Scene::on(tier, &among(floor, keys));
        for (distance, speed) in [(19.0, 1.0), (20.0, 0.3), (30.0, 7.0)] {
            let above = |scene: &mut Scene| assert!(scene.rows().iter().all(|p| p["y"] < 364.0), "{:?}", scene.rows());
            press(&mut scene, &Collider::rect([540.0, 244.0], [740.0, 344.0]), Vec2::Y, distance, speed, above);
            for p in scene.rows() {
                assert_near(p["y"], 362.0, 0.02);
                assert_near(p["x"], 640.0, 10.0);
            }
        }
    }
}

fn a_particle_squeezed_by_a_lift_does_not_fall_through_it(tier: Tier) {
    let keys = format!("{ONE}, gravity = {{ 0, 900 }}, collide = {{ radius = 2, friction = 1 }}");
    let mut scene = Scene::on(tier, &among("{ rect = { 0, 200, 1280, 340 } }", &keys));
    let between = |scene: &mut Scene| assert!((340.0..364.0).contains(&scene.rows()[0]["y"]), "{:?}", scene.rows());
    press(&mut scene, &Collider::rect([540.0, 364.0], [740.0, 464.0]), Vec2::NEG_Y, 26.0, 1.0, between);
}

fn a_rolling_circle_pushes_particles_along_the_floor(tier: Tier) {
    let keys = "burst = 50, lifetime = 99, shape = fx.box(60, 0), gravity = { 0, 900 },
        collide = { radius = fx.range(0, 3), friction = 1 }";
    let mut scene = Scene::on(tier, &among("{ line = { -999, 364, 2280, 364 } }", keys));
    let above = |scene: &mut Scene| assert!(scene.rows().iter().all(|p| p["y"] < 364.0));
    press(&mut scene, &Collider::circle([540.0, 334.0], 30.0), Vec2::X, 200.0, 2.0, above);
    assert!(scene.rows().iter().filter(|p| p["x"] > 740.0).count() > 45);
}
