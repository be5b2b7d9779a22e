//! The sprite fountain.

use moonspark::{Blend, Value};

use super::{assert_uniform, at_rate, reference, set, stats};
use crate::support::{CENTRE, Row, Scene, assert_near};

fn param(scene: &mut Scene, name: &str) -> f64 {
    scene.instance().get(name).unwrap().as_number().unwrap()
}

/// Everything alive at moments far enough apart that no particle is seen twice.
fn sample(scene: &mut Scene) -> Vec<Row> {
    (0..10).flat_map(|_| scene.run(181).rows()).collect()
}

#[test]
fn one_sprite_is_born_every_50_ms_at_any_step_rate() {
    for rate in [30, 60, 144] {
        let mut scene = at_rate("fountain", rate.into());
        let stars = scene.run(rate).rows();
        let now = scene.instance().time();
        assert!(stars.len() >= 50);
        stars.iter().for_each(|star| assert_near(now - star["age"], 0.05 * star.id as f64, 1e-4));
        assert!(scene.frame().batches().iter().all(|batch| batch.blend == Blend::Alpha));
    }
}

#[test]
fn sprites_leave_one_point_with_velocities_in_a_box_under_gravity_and_wind() {
    for wind in [0.0, 30.0] {
        let mut scene = reference("fountain");
        assert_eq!(param(&mut scene, "wind"), 0.0);
        set(&mut scene, "wind", wind);
        let stars = sample(&mut scene);
        for (at, v, pull, origin) in [("x", "vx", wind, CENTRE[0]), ("y", "vy", 50.0, CENTRE[1])] {
            let launch = |star: &Row| star[v] - pull * star["age"];
            let [low, high] = ["min", "max"].map(|end| param(&mut scene, &format!("{v}_{end}")));
            assert_uniform(stars.iter().map(launch), low, high);
            for star in &stars {
                assert_near(star[at] - (launch(star) + star[v]) / 2.0 * star["age"], origin.into(), 0.05);
            }
        }
    }
}

#[test]
fn a_sprite_is_opaque_until_its_fade_starts_and_gone_when_it_ends() {
    let mut scene = reference("fountain");
    let stars = sample(&mut scene);
    for (attribute, range) in [("fade_start", "fade_start"), ("lifetime", "fade_end")] {
        let [low, high] = ["min", "max"].map(|end| param(&mut scene, &format!("{range}_{end}")));
        // The old ones that are still alive are not a fair sample.
        assert_uniform(stars.iter().filter(|star| star["age"] < 2.0).map(|star| star[attribute]), low, high);
    }
    for star in &stars {
        let left = (star["lifetime"] - star["age"]) / (star["lifetime"] - star["fade_start"]);
        assert_near(star["drawn.alpha"], left.min(1.0), 1e-4);
    }
}

#[test]
fn a_sprite_spins_and_goes_from_its_start_scale_and_colour_to_its_end_ones() {
    let mut scene = reference("fountain");
    set(&mut scene, "start_scale", 1);
    set(&mut scene, "end_scale", 3);
    set(&mut scene, "start_color", Value::Color([1.0, 0.5, 0.0, 1.0]));
    set(&mut scene, "end_color", Value::Color([0.0, 1.0, 1.0, 1.0]));
    let (stars, spin) = (sample(&mut scene), param(&mut scene, "spin"));
    assert_uniform(stars.iter().map(|star| star["spin"]), -spin, spin);
    for star in stars {
        let t = star["age"] / star["lifetime"];
        for (key, from, to) in
            [("scale_x", 1.0, 3.0), ("scale_y", 1.0, 3.0), ("r", 1.0, 0.0), ("g", 0.5, 1.0), ("b", 0.0, 1.0)]
        {
            assert_near(star[key], from + (to - from) * t, 1e-4);
        }
    }
}

#[test]
fn the_pool_holds_60_and_never_replaces_a_live_sprite() {
    let mut scene = reference("fountain");
    let usual = stats(scene.run(600), "stars");
    assert_eq!((usual.limit, usual.dropped), (Some(60), 0));

    let mut crowded = reference("fountain");
    set(&mut crowded, "interval", 0.01);
    assert_eq!((0..120).map(|_| crowded.run(1).rows().len()).max(), Some(60));
    let full = stats(&crowded, "stars");
    assert!(full.dropped > 0 && full.recycled == 0, "{full:?}");
}
