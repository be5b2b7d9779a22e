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
