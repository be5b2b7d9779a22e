//! What each built-in behavior of motion does.

use std::f64::consts::FRAC_PI_2;

use moonspark::Tier;

use crate::support::{Row, Scene, assert_near, tiers::test_every_tier};

test_every_tier!(
    attract_and_vortex_accelerate_by_their_strength,
    orbit_goes_round_on_tilted_ground,
    turbulence_wave_and_flicker_stay_in_their_bounds,
    stretch_follows_the_velocity,
    wrap_follows_bounds_that_scroll,
    a_toss_rises_bounces_and_rests,
);

fn after(tier: Tier, keys: &str, steps: u32) -> Row {
    Scene::on(tier, &format!("return fx.emitter {{ burst = 1, lifetime = 9, {keys} }}")).run(steps).rows().remove(0)
}

fn attract_and_vortex_accelerate_by_their_strength(tier: Tier) {
    let cases = [
        ("fx.attract { strength = 120 }", [-20.0, 0.0]),
        ("fx.attract { strength = 120, at = { 5000, 5000 } }", [0.0, 20.0]),
        ("fx.vortex { strength = 120 }", [0.0, 20.0]),
    ];
    for (listed, [vx, vy]) in cases {
        for space in ["world", "local"] {
            let p = after(tier, &format!("space = '{space}', shape = fx.line(5000, 0, 5000, 0), {listed}"), 10);
            assert_near(p["vx"], vx, 0.05);
            assert_near(p["vy"], vy, 0.05);
        }
    }
}

fn orbit_goes_round_on_tilted_ground(tier: Tier) {
    let p = after(tier, "shape = fx.line(100, 0, 100, 0), fx.orbit { speed = math.pi / 2, tilt = 0.5 }", 60);
    assert_near(p["x"], 640.0, 0.5);
    assert_near(p["y"], 410.0, 0.5);
}

fn turbulence_wave_and_flicker_stay_in_their_bounds(tier: Tier) {
    let script = "return fx.effect {
        fx.emitter { name = 'stirred', burst = 1, lifetime = 9, fx.turbulence {} },
        fx.emitter { name = 'swung', burst = 1, lifetime = 9, direction = 0, speed = 60, alpha = 0.8,
          fx.wave { amplitude = 10, frequency = 1, phase = 0 }, fx.flicker { amount = 0.5 } } }";
    let mut scene = Scene::on(tier, script);
    let path: Vec<Row> = (0..20).map(|_| scene.run(3).of("swung").remove(0)).collect();
    for (step, y) in [(4, 370.0), (9, 360.0), (14, 350.0)] {
        assert_near(path[step]["y"], y, 0.05);
    }
    assert_near(path[19]["x"], 700.0, 0.05);
    let alphas = || path.iter().map(|p| p["alpha"]);
    let (least, most) = (alphas().fold(1.0, f64::min), alphas().fold(0.0, f64::max));
    assert!(least > 0.399 && most < 0.801 && most - least > 0.15, "{least} to {most}");
    let stirred = scene.of("stirred").remove(0);
    assert!((5.0..1000.0).contains(&stirred["vx"].hypot(stirred["vy"])), "{stirred:?}");
}

fn stretch_follows_the_velocity(tier: Tier) {
    let p = after(tier, "size = 10, direction = math.pi / 2, speed = 200, fx.stretch { time = 0.1 }", 30);
    assert_near(p["rotation"], FRAC_PI_2, 1e-3);
    assert_near(p["drawn.width"], 30.0, 0.01);
    assert_near(p["drawn.height"], 10.0, 0.01);
}

fn wrap_follows_bounds_that_scroll(tier: Tier) {
    let mut scene = Scene::on(
        tier,
        "return fx.emitter { burst = 200, lifetime = 9, shape = fx.box(1280, 720), fx.wrap { margin = 0 } }",
    );
    let before = scene.run(1).rows();
    scene.instance().set_bounds([5000.0, -100.0], [6280.0, 620.0]);
    for (old, new) in before.iter().zip(scene.run(1).rows()) {
        assert!((5000.0..=6280.0).contains(&new["x"]) && (-100.0..=620.0).contains(&new["y"]), "{new:?}");
        let turns = (new["x"] - old["x"]) / 1280.0;
        assert_near(turns, turns.round(), 1e-4);
    }
}

fn a_toss_rises_bounces_and_rests(tier: Tier) {
    let script = "return fx.effect { fx.emitter { name = 'dust', lifetime = 9 },
        fx.emitter { name = 'rock', burst = 1, lifetime = 9, direction = 0, speed = 50,
          fx.toss { speed = 300, gravity = 900, bounce = 0.4, emit = 'dust', count = 2 } } }";
    let mut scene = Scene::on(tier, script);
    assert_near(scene.run(20).of("rock")[0]["z"], 50.0, 0.05);
    // The first landing is at step 40, and the rebound's top 8 steps later.
    assert_near(scene.run(28).of("rock")[0]["z"], 50.0 * 0.4 * 0.4, 0.05);
    let rock = scene.run(100).of("rock").remove(0);
    assert_eq!([rock["z"], rock["vx"], rock["y"]], [0.0, 0.0, 360.0]);
    assert_eq!(scene.of("dust").len(), 6);
}
