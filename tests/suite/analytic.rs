//! Particles that are placed from their age, against those that are stepped.

use std::f32::consts::{FRAC_PI_2, TAU};

use moonspark::{Event, Sprite};

use crate::support::{Scene, likeness::*};

/// Runs an emitter as it is and stepped, calling `meddle` before each step with the text that saves new keys.
#[track_caller]
fn moves_as_if_stepped(keys: &str, meddle: impl Fn(&mut Scene, u32, &dyn Fn(&str) -> String)) {
    let script = |rule: &str, keys: &str| {
        format!(
            "return fx.effect {{ params = {{ wind = 0 }}, fx.emitter {{ rate = 47, lifetime = fx.range(0.2, 1.5),
              speed = fx.range(50, 300), spin = fx.range(-9, 9), size = fx.curve(9, 1), {keys}, {rule} }} }}"
        )
    };
    let mut scenes = ["", STEPPED].map(|rule| (Scene::new(&script(rule, keys)), rule));
    for step in 0..120 {
        for (scene, rule) in &mut scenes {
            meddle(scene, step, &|keys| script(rule, keys));
            scene.run(1);
        }
        let ([(analytic, _), (stepped, _)], what) = (&mut scenes, format!("{keys}, in step {step}"));
        assert_same_particles(&analytic.rows(), &stepped.rows(), &what);
        for blend in [1.0, 0.3] {
            let [got, wanted] = [&analytic, &stepped].map(|scene| frame_at(&scene.runtime, blend));
            assert_eq!(got.sprites().len(), wanted.sprites().len());
            got.sprites().iter().zip(wanted.sprites()).for_each(|(got, wanted)| assert_same_sprite(got, wanted, &what));
        }
    }
    let [analytic, stepped] =
        scenes.map(|(scene, _)| scene.runtime.effect(scene.effect).unwrap().emitters()[0].clone());
    assert_eq!((analytic.invalid, analytic.recycled), (stepped.invalid, stepped.recycled), "{keys}");
    assert!(stepped.live > 0 || stepped.invalid > 0);
}

#[test]
fn analytic_particles_are_where_stepped_ones_are_and_die_in_the_same_steps() {
    for keys in [
        "gravity = { 0, 0 }",
        "gravity = { 30, 900 }, drag = 1e-5",
        "gravity = { 30, 900 }, drag = 0.4, align = 'velocity'",
        "gravity = { 30, 900 }, drag = 400, max_particles = 20",
        "gravity = { 30, 900 }, drag = 2.6, align = 'velocity'",
        "drag = -1, space = 'local'",
        "drag = 0.6, spawn = function(p) if p.id == 30 then p.lifetime = 5 elseif p.id == 60 then p.lifetime = 1e9 end end",
        "color = fx.gradient('#fff', '#ff000000'), spawn = function(p) p.r, p.g = 0.9 + p.id / 300, 0.2 - p.id / 300 end",
        "alpha = fx.curve(3, -1), scale = fx.curve(1, 1e16, 1)",
        "scale = (function(curve) curve.times[2] = -1e-38 return curve end)(fx.curve(1, 2, 3))",
        "burst = 100, spawn = function(p) p.lifetime = p.id % 100 / 60 if p.id % 7 == 0 then p:kill() end end",
        "spawn = function(p) if p.id == 30 then p.age = 0.5 end end",
        "spawn = function(p) if p.id == 30 then p.x = 0 / 0 elseif p.id == 40 then p.size = math.huge end end",
    ] {
        moves_as_if_stepped(keys, |scene, step, _| scene.instance().move_to([step as f32 * 3.0, 9.0]));
    }
}

#[test]
fn a_span_that_has_no_death_due_still_loses_each_particle_in_its_own_step() {
    let younger_die_first = "rate = 3, spawn = function(p) p.lifetime = if p.id % 2 == 0 then 5 else 0.1 end";
    let burst = "rate = 0, burst = 30, spawn = function(p) p.lifetime = 0.9 + p.id * 0.31 end";
    for keys in [younger_die_first, burst, "max_particles = 20, lifetime = math.huge"] {
        moves_as_if_stepped(keys, |_, _, _| ());
        moves_as_if_stepped(keys, |scene, step, _| {
            scene.instance().set_time_scale([1.0, 3.0, 0.5][step as usize / 10 % 3]).unwrap()
        });
    }
}

#[test]
fn a_one_shot_finishes_in_the_step_of_its_last_death() {
    for rule in ["", STEPPED] {
        let mut scene = Scene::new(&format!(
            "return fx.effect {{ fx.emitter {{ burst = 4, lifetime = 0.41, {rule} }},
              fx.emitter {{ name = 'flash', burst = 1, lifetime = 0.1 }} }}"
        ));
        assert!(scene.run(24).events.is_empty() && scene.rows().len() == 4, "{rule}");
        assert!(matches!(scene.run(1).events[..], [Event::Finished { .. }]), "{rule}");
    }
}

#[test]
fn a_large_analytic_span_loses_the_particles_that_a_stepped_one_does() {
    for keys in ["rate = 3000", "rate = 9000, max_particles = 4000", "burst = 5000, rate = 100"] {
        let mut scenes = ["", STEPPED].map(|rule| {
            Scene::new(&format!(
                "return fx.emitter {{ lifetime = fx.range(0.01, 1.4), size = fx.range(1, 99), {keys}, {rule} }}"
            ))
        });
        for step in 0..150 {
            let [got, wanted] = scenes.each_mut().map(|scene| {
                scene.instance().set_paused(step % 50 == 49);
                let frame = frame_at(&scene.run(1).runtime, 1.0);
                frame.sprites().iter().map(|sprite| sprite.size).collect::<Vec<_>>()
            });
            assert!(got == wanted && !got.is_empty(), "{keys}, in step {step}");
        }
    }
}

#[test]
fn analytic_particles_are_drawn_where_they_are_however_long_they_and_the_instance_have_run() {
    for (rate, lifetime) in [(1, 250), (1, 1200)] {
        let mut scene = Scene::new(&format!(
            "return fx.emitter {{ rate = {rate}, lifetime = {lifetime}, speed = 2, gravity = {{ 0, 0.01 }}, drag = 0.003 }}"
        ));
        for steps in [40_000, 25_530, 10, 3000] {
            let (frame, rows) = (frame_at(&scene.run(steps).runtime, 1.0), scene.rows());
            assert!(frame.sprites().len() == rows.len() && rows.len() >= 250);
            for (got, row) in frame.sprites().iter().zip(rows) {
                assert_same_sprite(
                    got,
                    &Sprite { position: [row["x"] as f32, row["y"] as f32], ..*got },
                    "after a long time",
                );
            }
        }
    }
}

#[test]
fn an_analytic_particle_too_far_off_or_too_large_is_drawn_as_a_stepped_one_is() {
    for (keys, scale) in
        [("speed = 1e14", 1.0), ("size = 1e5", 1e12), ("gravity = { 0, 9e14 }", 1.0), ("space = 'local'", 1e30)]
    {
        let [got, wanted] = ["", STEPPED].map(|rule| {
            let mut scene =
                Scene::new(&format!("return fx.emitter {{ burst = 1, lifetime = 99, direction = 0, {keys}, {rule} }}"));
            scene.instance().set_scale(scale);
            frame_at(&scene.run(1200).runtime, 1.0).sprites()[0]
        });
        assert_same_sprite(&got, &wanted, keys);
        assert!(got.position.contains(&0.0) || got.size == [0.0; 2], "{keys}: {got:?}");
    }
}

#[test]
fn analytic_motion_follows_changes_to_the_forces_and_the_script() {
    let windy =
        "gravity = function(e) return e.params.wind, 200 end, drag = function(e) return e.params.wind / 100 end";
    moves_as_if_stepped(windy, |scene, step, _| scene.instance().set("wind", step / 50 * 80).unwrap());
    moves_as_if_stepped(windy, |scene, step, _| scene.instance().set_scale(1.0 + (step / 50) as f32));
    for saved in
        ["gravity = { 0, 200 }", "drag = 2", "space = 'local'", "trail = { duration = 0.1 }", "attrs = { a = 1 }"]
    {
        moves_as_if_stepped("gravity = { 0, 200 }", |scene, step, script| {
            if step == 50 {
                scene.files.insert("main.lua", script(saved));
            }
        });
    }
}

#[test]
fn between_steps_a_particle_is_drawn_along_its_last_move_and_not_before_its_birth() {
    for rule in ["", STEPPED] {
        let mut scene = Scene::new(&format!(
            "return fx.emitter {{ rate = 40, lifetime = 9, direction = 0, speed = 600, gravity = {{ 0, 7200 }},
              spin = 60 * (2 * math.pi + 1), {rule} }}"
        ));
        // Born 2 steps ago and half a step ago. Each turns by the shortest arc.
        let frame = frame_at(&scene.run(2).runtime, 0.25);
        let turned = |steps: f32| steps * (TAU + 1.0);
        let wanted = [([652.5, 361.75], turned(2.0) - 0.75), ([640.0, 360.0], TAU)];
        assert_eq!(frame.sprites().len(), wanted.len());
        for (got, (position, rotation)) in frame.sprites().iter().zip(wanted) {
            assert_same_sprite(got, &Sprite { position, rotation, ..*got }, rule);
        }
    }
}

#[test]
fn a_fast_stream_is_evenly_spaced_between_steps_up_to_its_source() {
    for rule in ["", STEPPED] {
        let mut scene = Scene::new(&format!("return fx.emitter {{ rate = 120, speed = 3000, direction = 0, {rule} }}"));
        // At 0.504 s, the last is not yet born, and the one before it has flown for 4 ms.
        let frame = frame_at(&scene.run(31).runtime, 0.24);
        for (got, x) in frame.sprites().iter().rev().zip([640.0, 652.0, 677.0, 702.0]) {
            assert_same_sprite(got, &Sprite { position: [x, 360.0], ..*got }, rule);
        }
        assert_eq!(frame.sprites().len(), 62);
    }
}

#[test]
fn one_that_falls_from_rest_points_down_even_when_drawn_at_its_birth() {
    for rule in ["", STEPPED] {
        let mut scene = Scene::new(&format!(
            "return fx.emitter {{ rate = 600, gravity = {{ 0, 900 }}, align = 'velocity', {rule} }}"
        ));
        let frame = frame_at(&scene.run(2).runtime, 0.25);
        assert_eq!(frame.sprites().iter().map(|sprite| sprite.rotation).collect::<Vec<_>>(), [FRAC_PI_2; 20], "{rule}");
    }
}

#[test]
fn a_curve_may_step_at_minus_zero() {
    let mut scene = Scene::new(
        "local steps = fx.curve { { 0, 20 }, { -0, 10 }, { 1, 10 } }
        return fx.emitter { burst = 1, size = steps, spawn = function(p) p.rotation = steps(0.5) end }",
    );
    let sprite = frame_at(&scene.run(9).runtime, 1.0).sprites()[0];
    assert_eq!((sprite.size, sprite.rotation), ([10.0; 2], 10.0));
}

#[test]
fn a_drag_that_runs_away_within_a_step_breaks_the_particle() {
    let mut scene = Scene::new("return fx.emitter { burst = 2, speed = 100, drag = -1e4 }");
    scene.run(1);
    assert_eq!(scene.runtime.effect(scene.effect).unwrap().emitters()[0].invalid, 2);
}
