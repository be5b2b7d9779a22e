//! A trail follows its particle's path, for its duration.

use glam::Vec2;
use moonspark::Frame;

use crate::support::{Scene, assert_near, likeness::frame_at, on_both_tiers};

/// The middle of a frame's strips, from head to tail. They must be too thin for their joints to matter.
fn spine(frame: &Frame) -> Vec<Vec2> {
    let middle = |pair: &[moonspark::Vertex]| Vec2::from(pair[0].position).midpoint(pair[1].position.into());
    frame.vertices().chunks(2).map(middle).collect()
}

fn length(frame: &Frame) -> f32 {
    spine(frame).windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}

fn bouncing(keys: &str) -> String {
    format!(
        "return fx.effect {{ fx.emitter {{ burst = 1, lifetime = 9, size = 0.002, trail = {{ duration = 1 }}, {keys} }},
           preview = {{ colliders = {{ {{ line = {{ -9999, 400, 9999, 400 }} }}, {{ line = {{ -9999, 300, 9999, 300 }} }} }} }} }}"
    )
}

#[test]
fn a_trail_goes_through_each_bounce() {
    // The last strikes in its first step, and twice in some.
    for (speed, space) in [(1200.0, "world"), (1300.0, "local"), (9000.0, "world")] {
        let keys = format!(
            "direction = 1.1, speed = {speed}, space = '{space}', on_collide = function() end, collide = {{ bounce = 1 }}"
        );
        on_both_tiers(&bouncing(&keys), |scene| {
            let frame = scene.run(12).frame();
            assert_near(length(&frame), speed * 0.2, 0.5);
            assert_near(spine(&frame).iter().map(|at| at.y).fold(0.0, f32::max), 400.0, 0.05);
            assert_near(spine(&frame).iter().map(|at| at.y).fold(999.0, f32::min), 300.0, 0.05);
            assert_near(length(&scene.run(80).frame()), speed, 1.0);
        });
    }
}

#[test]
fn a_trails_head_stays_on_its_particle_between_steps() {
    let mut scene = Scene::new(&bouncing("direction = 1.1, speed = 1200, collide = { bounce = 1 }"));
    for _ in 0..12 {
        scene.run(1);
        for blend in [0.1, 0.5, 0.9] {
            let frame = frame_at(&scene.runtime, blend);
            assert_near(spine(&frame)[0].distance(frame.sprites()[0].position.into()), 0.0, 0.02);
        }
    }
}

#[test]
fn a_trail_reaches_the_surface_that_kills_its_particle() {
    let mut scene = Scene::new(&bouncing("direction = math.pi / 2, speed = 900, collide = { kill = true }"));
    assert!(scene.run(5).rows().is_empty());
    assert_near(spine(&scene.frame())[0].y, 400.0, 0.02);
    assert_near(length(&scene.frame()), 40.0, 0.02);
}

#[test]
fn a_trail_keeps_its_length_at_any_time_scale_and_across_a_change() {
    let mut scene = Scene::new(&bouncing("direction = 0, speed = 100, lifetime = math.huge"));
    scene.run(120);
    for (factor, steps) in [(0.5, 40), (4.0, 7), (0.001, 900), (1.0, 25), (16.0, 100), (0.1, 200)] {
        scene.instance().set_time_scale(factor).unwrap();
        for _ in 0..4 {
            scene.run(steps);
            [1.0, 0.3].into_iter().for_each(|blend| assert_near(length(&frame_at(&scene.runtime, blend)), 100.0, 0.2));
            assert!(scene.runtime.stats().particles < 500, "at {factor}");
        }
    }
}

#[test]
fn a_trail_has_few_vertices_on_a_straight_path_and_stays_close_to_a_bent_one() {
    let comet = |keys: &str| {
        let script = format!("return fx.emitter {{ burst = 1, lifetime = 9, size = 0.002, direction = 0, {keys} }}");
        spine(&Scene::new(&script).run(150).frame())
    };
    assert!(comet("speed = 300, trail = { duration = 1 }").len() <= 7);
    for radius in [20.0, 400.0] {
        let circling = format!("p.x, p.y = {radius} * math.cos(p.age), {radius} * math.sin(p.age)");
        let points = comet(&format!("trail = {{ duration = 2 }}, update = function(p) {circling} end"));
        assert!(points.len() < 60, "{} points", points.len());
        let centre = (points[0] - radius * Vec2::from_angle(2.5)).round();
        for ends in points.windows(2) {
            assert_near(ends[0].midpoint(ends[1]).distance(centre), radius.into(), 0.14);
        }
    }
}

#[test]
fn a_straight_trail_still_shows_the_shape_of_its_curves() {
    for (curve, quarter, half) in [("fx.curve(0, 1, 0)", 0.5, 1.0), ("fx.curve { 1, 0, ease = 'in' }", 0.9375, 0.75)] {
        let script = format!(
            "return fx.emitter {{ burst = 1, lifetime = 9, size = 2, direction = 0, speed = 120,
               trail = {{ duration = 2, alpha = {curve} }} }}"
        );
        let frame = Scene::new(&script).run(200).frame();
        let alpha_at = |along: f32| {
            let x = frame.vertices()[0].position[0] - 240.0 * along;
            let after = frame.vertices().iter().position(|vertex| vertex.position[0] < x).unwrap();
            let [from, to] = [after - 1, after].map(|at| frame.vertices()[at]);
            let share = (x - from.position[0]) / (to.position[0] - from.position[0]);
            (f32::from(from.color[3]) * (1.0 - share) + f32::from(to.color[3]) * share) / 255.0
        };
        assert_near(alpha_at(0.25), quarter, 0.025);
        assert_near(alpha_at(0.5), half, 0.025);
    }
}

#[test]
fn a_first_frame_whose_only_trail_does_not_show_yet_is_empty() {
    let mut scene = Scene::new("return fx.emitter { burst = 1, speed = 60, trail = { duration = 1 } }");
    let mut frame = moonspark::Frame::new();
    scene.run(1).runtime.write_frame_at(&mut frame, 0.0);
    assert!(frame.indices().is_empty());
}

/// The knots of many trails are measured together, in groups and batches that begin anywhere in a trail.
#[test]
fn a_trail_among_many_is_drawn_as_it_is_alone() {
    let trails = |first: u32, count: u32| {
        let script = format!(
            "return fx.emitter {{ burst = {count}, lifetime = 9, size = 6, speed = 0,
               trail = {{ duration = 0.6, width = fx.curve(1, 0.2) }},
               spawn = function(p) p.x, p.y = 30 * ({first} + p.id), 0 end,
               update = function(p)
                 local kind = {first} + p.id
                 local turn = if kind % 5 == 0 then 2 * math.floor(p.age * 9) else kind % 7 * 2 * p.age
                 p.vx, p.vy = fx.polar(200, turn)
               end }}"
        );
        frame_at(&Scene::new(&script).run(50).runtime, 0.5)
    };
    let corners = |frame: Frame| -> Vec<moonspark::Vertex> {
        frame.indices().iter().map(|&index| frame.vertices()[index as usize]).collect()
    };
    let together = trails(0, 40);
    assert!(together.vertices().len() > 2 * 512);
    let (together, alone) =
        (corners(together), (0..40).flat_map(|first| corners(trails(first, 1))).collect::<Vec<_>>());
    assert_eq!(together.len(), alone.len());
    for (got, wanted) in together.iter().zip(&alone) {
        assert_near(Vec2::from(got.position).distance(wanted.position.into()), 0.0, 1e-3);
        assert_near(Vec2::from(got.uv).distance(wanted.uv.into()), 0.0, 1e-4);
        assert_eq!(got.color, wanted.color);
    }
}
