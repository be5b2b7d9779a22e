//! Motion at its edges: at rest, at birth, at death, and far from the origin. Each case runs on both tiers.

use std::f64::consts::FRAC_PI_2;

use moonspark::Frame;

use crate::support::{CENTRE, assert_near, on_both_tiers};

const START: f64 = CENTRE[0] as f64;

#[test]
fn an_aligned_sprite_keeps_its_heading_at_rest() {
    let stops = [
        "update = function(p) if p.age > 0.2 then p.vx, p.vy = 0, 0 end end",
        "update = function(p) p.vx, p.vy = 0, 0 end",
        "gravity = { 9, 0 }, update = function(p) p.vx, p.vy = 0, 0 end",
        "drag = 900",
        "drag = function(e) return 900 + e.time end",
        "drag = 900, update = function() end",
    ];
    for stop in stops {
        let script = format!(
            "return fx.emitter {{ burst = 1, lifetime = 9, align = 'velocity', direction = math.pi / 2, speed = 0.1, {stop} }}"
        );
        on_both_tiers(&script, |scene| assert_near(scene.run(60).frame().sprites()[0].rotation, FRAC_PI_2, 1e-4));
    }
}

#[test]
fn a_birth_that_inherits_all_the_velocity_stays_with_its_instance() {
    let cases = [
        ("burst = { { time = 0.5, count = 1 } }", ""),
        ("burst = { { time = 0.5, count = 1 } }, spawn = function(p, e) p.x = e.x end, update = function() end", ""),
        ("rate = 7", ""),
        ("population = 2", ""),
        ("rate = 0", "e:emit('main', 1)"),
        ("rate = 0", "e:emit('main', 1, { x = e.x })"),
    ];
    for (keys, tick) in cases {
        let script = format!(
            "return fx.effect {{ fx.emitter {{ inherit_velocity = 1, lifetime = 9, {keys} }}, tick = function(e) {tick} end,
              preview = {{ drive = function(host, t) host:move_to(600 * t, 0) end }} }}"
        );
        on_both_tiers(&script, |scene| {
            let rows = scene.run(60).rows();
            assert!(!rows.is_empty());
            rows.iter().for_each(|p| assert_near(p["x"], 600.0, 0.01));
        });
    }
}

fn shell(keys: &str) -> String {
    format!(
        "return fx.effect {{ fx.emitter {{ name = 'shell', burst = 1, direction = 0, on_death = function(p) p:emit('star', 1) end, {keys} }},
          fx.emitter {{ name = 'star', lifetime = 9 }} }}"
    )
}

#[test]
fn children_start_where_their_parents_life_ended() {
    let cases = [
        ("speed = 1200, lifetime = 0.505", 606.0),
        ("speed = 1200, lifetime = 0.505, update = function(p) p.alpha = 1 end", 606.0),
        ("speed = 1200, lifetime = 0.505, gravity = { 8000, 0 }", 606.0 + 4000.0 * 0.505 * 0.505),
        ("speed = 1200, lifetime = 0.005", 6.0),
        ("speed = 1200, lifetime = 0.5", 600.0),
        // A life that a rule cuts short ends where the rule saw it.
        ("speed = 1200, lifetime = 9, update = function(p) if p.age > 0.49 then p.lifetime = 0 end end", 600.0),
        ("speed = 1200, lifetime = 9, update = function(p) if p.age > 0.49 then p:kill() end end", 600.0),
    ];
    for (keys, travel) in cases {
        on_both_tiers(&shell(keys), |scene| assert_near(scene.run(40).of("star")[0]["x"], START + travel, 0.02));
    }
}

#[test]
fn every_frame_shows_the_parent_or_its_child() {
    for end in ["lifetime = 0.505", "lifetime = 9, update = function(p) if p.age > 0.505 then p:kill() end end"] {
        on_both_tiers(&shell(&format!("speed = 1200, {end}")), |scene| {
            let mut frame = Frame::new();
            for step in 1..=40 {
                let alive = scene.run(1).rows().len();
                assert_eq!([alive, scene.runtime.stats().particles], [usize::from(step != 31); 2], "step {step}");
                for blend in [0.0, 0.5, 1.0] {
                    scene.runtime.write_frame_at(&mut frame, blend);
                    assert_eq!(frame.sprites().len(), 1, "step {step}");
                }
            }
        });
    }
}

#[test]
fn parents_that_die_in_every_step_leave_nothing_behind() {
    let script =
        shell("rate = 600, lifetime = fx.range(0.05, 0.2), duration = 1").replace("lifetime = 9", "lifetime = 0.1");
    on_both_tiers(&script, |scene| {
        for step in 1..=70 {
            if step == 30 {
                scene.files.insert("main.lua", &*script);
            }
            let alive = scene.run(1).rows().len();
            assert_eq!(scene.runtime.stats().particles, alive);
            assert!((alive..alive + 30).contains(&scene.frame().sprites().len()));
        }
        assert!(scene.run(20).frame().sprites().is_empty() && scene.runtime.stats().instances == 0);
    });
}

#[test]
fn motion_survives_far_from_the_origin() {
    let movers = [
        "speed = 10, update = function(p) p.alpha = 1 end",
        "update = function(p, dt) p.x += 10 * dt end",
        "speed = 20, update = function(p, dt) if p.age > 0 then p.x = p.x - 10 * dt end end",
        "speed = 10, gravity = function(e) return 0, e.time end",
    ];
    for keys in movers {
        // Past the first, it is right to about the spacing of floats there.
        for (start, tolerance) in [(100_000.0, 0.02), (-1_000_000.0, 0.1), (5_000_000.0, 0.5)] {
            on_both_tiers(
                &format!("return fx.emitter {{ burst = 1, lifetime = 9, direction = 0, {keys} }}"),
                |scene| {
                    scene.instance().teleport([start as f32, 0.0]);
                    assert_near(scene.run(300).rows()[0]["x"], start + 50.0, tolerance);
                },
            );
        }
    }
}
