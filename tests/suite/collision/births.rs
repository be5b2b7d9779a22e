//! Births stay on the side of a surface that they were asked for on.

use moonspark::{Collider, Tier};

use crate::support::{Row, Scene, assert_near, on_both_tiers, rows, tiers::test_every_tier};

/// It passes through 640, 432, and falls by 1 in 20.
const SLOPE: &str = "{ line = { -2000, 300, 3280, 564 } }";
const SPLASH: &str = "name = 'splash', lifetime = 9, speed = 100, gravity = { 0, 900 }, collide = true";

fn level(colliders: &str, parent: &str, splash: &str) -> String {
    format!(
        "return fx.effect {{ fx.emitter {{ name = 'parent', {parent} }}, fx.emitter {{ {splash} }},
           preview = {{ colliders = {{ {colliders} }} }} }}"
    )
}

/// How far a particle is below the [`SLOPE`].
fn depth(p: &Row) -> f64 {
    p["y"] - (400.0 + p["x"] / 20.0)
}

#[track_caller]
fn assert_all(particles: &[Row], holds: impl Fn(&Row) -> bool) {
    let wrong: Vec<[f64; 2]> = particles.iter().filter(|p| !holds(p)).map(|p| [p["x"], p["y"]]).collect();
    assert!(particles.len() > 20, "there are only {}", particles.len());
    assert!(wrong.is_empty(), "{} of {} are on the wrong side, as at {:?}", wrong.len(), particles.len(), wrong[0]);
}

test_every_tier!(
    births_from_update_stay_above_the_floor,
    births_that_do_not_collide_are_not_put_inside_a_wall,
    births_at_a_contact_stay_on_its_side,
    births_at_a_rays_hit_stay_on_its_side,
    births_on_a_moving_line_stay_on_its_side,
    births_on_a_sloping_line_start_on_top_of_it,
    births_that_are_meant_to_be_across_a_surface_are,
);

fn births_from_update_stay_above_the_floor(tier: Tier) {
    let calls =
        "p:emit('splash', 1) p:emit('splash', 1, { x = p.x + 1, y = p.y }) e:emit('splash', 1, { x = p.x, y = p.y })
                 p:emit('splash', 3, { on_path = true })";
    for (keys, shape) in [("", ""), ("space = 'local',", "shape = fx.circle(9),")] {
        let parent = format!(
            "{keys} burst = 4, lifetime = 9, speed = 300, gravity = {{ 0, 900 }}, collide = {{ bounce = 0.3 }},
             update = function(p, dt, e) {} end",
            if keys.is_empty() { calls } else { "p:emit('splash', 2)" }
        );
        let mut scene = Scene::on(tier, &level(SLOPE, &parent, &format!("{shape} {SPLASH}")));
        assert_all(&scene.run(120).of("splash"), |p| depth(p) < 0.0);
    }
}

fn births_that_do_not_collide_are_not_put_inside_a_wall(tier: Tier) {
    let parent = "burst = 9, direction = 0, spread = 1, speed = 1500, collide = { bounce = 1, radius = 2 },
                  update = function(p) p:emit('smoke', 1) end";
    let mut scene = Scene::on(tier, &level("{ rect = { 700, 0, 900, 720 } }", parent, "name = 'smoke'"));
    let smoke = scene.run(6).of("smoke");
    assert_all(&smoke, |p| p["x"] < 698.0);
    assert_eq!(smoke.iter().filter(|p| p["x"] > 697.9).count(), 9);
}

fn births_at_a_contact_stay_on_its_side(tier: Tier) {
    let rule = "on_collide = function(p, hit) p:emit('splash', 2, { x = hit.x, y = hit.y }) end,
                on_death = function(p) p:emit('splash', 2) end";
    for (from, shape) in [(0.0, ""), (200.0, "shape = fx.circle(6),")] {
        let parent = format!("rate = 400, speed = 600, collide = {{ kill = true, radius = 1 }}, {rule}");
        let mut scene = Scene::on(tier, &level(SLOPE, &parent, &format!("{shape} {SPLASH}")));
        scene.instance().teleport([640.0, 360.0 + from]);
        assert_all(&scene.run(40).of("splash"), |p| (depth(p) > 0.0) == (from > 0.0));
    }
}

fn births_at_a_rays_hit_stay_on_its_side(tier: Tier) {
    let ask = "local function ask(e)
          local x, y = e:raycast(640, 600, fx.random(1280), 0)
          e:emit('splash', 1, { x = x, y = y })
          local distance, nx, ny = e:nearest(x, y + 9, 50)
          e:emit('splash', 1, { x = x - nx * distance, y = y + 9 - ny * distance })
        end";
    let script = format!(
        "{ask} return fx.effect {{ tick = ask, fx.emitter {{ burst = 3, update = function(p, dt, e) ask(e) end }},
           fx.emitter {{ shape = fx.circle(4), {SPLASH} }}, preview = {{ colliders = {{ {SLOPE} }} }} }}"
    );
    assert_all(&Scene::on(tier, &script).run(30).of("splash"), |p| depth(p) > 0.0);
}

fn births_on_a_moving_line_stay_on_its_side(tier: Tier) {
    let script = format!(
        "return fx.effect {{
           tick = function(e) local x, y = e:raycast(600, 0, 700, 2000) e:emit('splash', 1, {{ x = x, y = y }}) end,
           fx.emitter {{ rate = 200, direction = math.pi / 2, spread = 1, speed = 900, collide = {{ kill = true }},
             update = function(p) p:emit('splash', 0.2) end,
             on_collide = function(p, hit) p:emit('splash', 1) p:emit('splash', 1, {{ x = hit.x, y = hit.y }}) end,
             on_death = function(p) p:emit('splash', 1) end }},
           fx.emitter {{ {SPLASH} }} }}"
    );
    for speed in [-3.0, 3.0] {
        let mut scene = Scene::on(tier, &script);
        let lift = scene.runtime.add_collider(&Collider::line([[-2000.0, 400.0], [3280.0, 664.0]])).unwrap();
        for step in 1..=40 {
            scene.runtime.move_collider(lift, [0.0, speed * step as f32]).unwrap();
            scene.run(1);
        }
        assert_all(&scene.of("splash"), |p| depth(p) < 100.0 + 40.0 * f64::from(speed));
    }
}

/// A game finds such a point by its own physics, and rounding puts the point on either side.
fn births_on_a_sloping_line_start_on_top_of_it(tier: Tier) {
    let parent =
        "burst = 1, update = function(p) local x = p.age * 997 p:emit('splash', 1, { x = x, y = 400 + x / 20 }) end";
    assert_all(&Scene::on(tier, &level(SLOPE, parent, SPLASH)).run(60).of("splash"), |p| depth(p) < 0.0);
}

fn births_that_are_meant_to_be_across_a_surface_are(tier: Tier) {
    let parent = "burst = 1, lifetime = 9, gravity = { 0, 900 }, collide = true,
                  update = function(p) p:emit('drip', 1, { y = p.y + 5 }) end";
    let mut scene =
        Scene::on(tier, &level("{ line = { 0, 361, 1280, 361 } }", parent, "name = 'drip', collide = true"));
    assert_all(&scene.run(60).of("drip")[10..], |p| p["y"] > 365.0);

    let wide = "burst = 1000, shape = fx.box(400, 0), collide = true";
    let mut scene = Scene::on(tier, &level("{ line = { 640.5, 0, 640.5, 720 } }", wide, "name = 'none'"));
    assert_near(scene.run(1).rows().iter().filter(|p| p["x"] > 641.0).count() as f64, 500.0, 60.0);
}

#[test]
fn a_child_that_a_colliding_particle_plays_stays_on_its_side() {
    for rule in [
        "on_death = function(p) p:play('boom') end",
        "on_collide = function(p, hit) p:play('boom', { x = hit.x, y = hit.y }) end",
        "update = function(p) p:play('boom') end",
    ] {
        let script = format!(
            "return fx.effect {{ children = {{ boom = fx.emitter {{ burst = 9, shape = fx.circle(12), {SPLASH} }} }},
               fx.emitter {{ burst = 9, direction = math.pi / 2, spread = 1, speed = 900,
                 collide = {{ kill = true, radius = 3 }}, {rule} }},
               preview = {{ colliders = {{ {SLOPE} }} }} }}"
        );
        on_both_tiers(&script, |scene| {
            scene.run(30);
            assert_all(&rows(&mut scene.runtime, scene.id), |p| depth(p) < 0.0);
        });
    }
}
