//! The fireflies.

use std::f64::consts::PI;

use super::{assert_color, assert_uniform, at_rate, reference, set, speed, step_pairs};
use crate::support::{Row, assert_near};

/// The image is six radii wide.
fn radius(fly: &Row) -> f64 {
    fly["drawn.width"] / 6.0
}

#[test]
fn twenty_yellow_green_glows_start_at_evenly_staggered_ages() {
    let flies = reference("fireflies").run(1).rows();
    assert_eq!(flies.len(), 20);
    for fly in flies {
        assert_color(&fly, [154, 205, 50], 1.0);
        assert_near((fly["age"] - 1.0 / 60.0) / fly["lifetime"], fly.id as f64 / 20.0, 1e-4);
    }
}

#[test]
fn they_are_born_anywhere_with_their_own_heading_radius_life_and_opacity_step() {
    let mut scene = reference("fireflies");
    set(&mut scene, "count", 1000);
    set(&mut scene, "speed", 0.001);
    let flies = scene.run(1).rows();
    assert_uniform(flies.iter().map(|fly| fly["x"]), 0.0, 1280.0);
    assert_uniform(flies.iter().map(|fly| fly["y"]), 0.0, 720.0);
    assert_uniform(flies.iter().map(|fly| fly["vy"].atan2(fly["vx"])), -PI, PI);
    assert_uniform(flies.iter().map(radius), 5.0, 6.0);
    assert_uniform(flies.iter().map(|fly| fly["lifetime"] * 60.0), 6000.0, 10_000.0);
    // Only the young have enough life left to show their first fall from 1 unclamped.
    assert_uniform(flies[..290].iter().map(|fly| 1.0 - fly["alpha"]), 0.3, 0.42);
}

#[test]
fn each_death_is_replaced_by_a_newborn() {
    let mut scene = reference("fireflies");
    set(&mut scene, "life", 100);
    let mut newest = scene.run(1).rows().last().unwrap().id;
    for _ in 0..200 {
        let survivors = scene.rows().len();
        let mut born = scene.run(1).rows();
        born.retain(|fly| fly.id > newest);
        assert_eq!(survivors + born.len(), 20);
        born.iter().for_each(|fly| assert_near(fly["age"], 1.0 / 60.0, 1e-5));
        newest += born.len() as u64;
    }
    assert!(newest >= 59);
}

#[test]
fn opacity_bounces_between_nothing_and_the_life_left_at_the_flicker_rate() {
    for flicker in [1.0, 0.1] {
        let mut scene = reference("fireflies");
        set(&mut scene, "flicker", flicker);
        scene.run(1);
        let mut blinks = 0;
        for _ in 0..120 {
            for (old, new) in step_pairs(&mut scene, "fireflies") {
                let (moved, brightest) = (old["alpha"] + old["fade"] * flicker, 1.0 - new["age"] / new["lifetime"]);
                assert_near(new["drawn.alpha"], moved.clamp(0.0, brightest), 1e-5);
                let wanted = match moved {
                    ..=0.0 => old["fade"].abs(),
                    _ if moved >= brightest => -old["fade"].abs(),
                    _ => old["fade"],
                };
                assert_eq!(new["fade"], wanted);
                blinks += u32::from(new.id == 0 && new["alpha"] == 0.0);
            }
        }
        assert!(if flicker == 1.0 { blinks >= 14 } else { blinks <= 3 }, "{blinks} blinks in two seconds");
    }
}

#[test]
fn the_radius_loses_its_share_of_the_life_each_frame() {
    let mut scene = reference("fireflies");
    let (early, late) = (scene.run(1).rows(), scene.run(240).rows());
    assert_eq!(late.len(), 20);
    for (early, late) in early.iter().zip(&late) {
        assert_near(radius(late), radius(early) * (1.0 - 1.0 / (early["lifetime"] * 60.0)).powi(240), 1e-3);
    }
}

#[test]
fn they_fly_at_1_4_pixels_a_frame_and_wander_as_far_at_any_step_rate() {
    for rate in [60.0, 240.0] {
        let mut scene = at_rate("fireflies", rate);
        scene.instance().set_bounds([0.0, 0.0], [1e5, 1e5]);
        scene.run(1);
        let mut sharpest = 0.0_f64;
        for (old, new) in (0..60).flat_map(|_| step_pairs(&mut scene, "fireflies")) {
            assert_near(speed(&new), 1.4, 1e-4);
            let sine = (old["vx"] * new["vy"] - old["vy"] * new["vx"]) / (1.4_f64 * 60.0).powi(2);
            sharpest = sharpest.max(sine.abs());
        }
        // The sine of the sharpest turn that a push can make is its length over the speed.
        assert_near(sharpest, 0.5 * (60.0 / rate).sqrt() / 1.4, 2e-3);
    }
}

#[test]
fn they_turn_back_20_pixels_outside_a_screen_that_changes_size() {
    let mut scene = reference("fireflies");
    scene.run(1).instance().set_bounds([600.0, 340.0], [660.0, 380.0]);
    let mut edges_met = [false; 4];
    for fly in (0..300).flat_map(|_| scene.run(1).rows()) {
        let edges =
            [("x", "vx", 580.0, 1.0), ("x", "vx", 680.0, -1.0), ("y", "vy", 320.0, 1.0), ("y", "vy", 400.0, -1.0)];
        for ((at, v, margin, inward), met) in edges.into_iter().zip(&mut edges_met) {
            assert!((fly[at] - margin) * inward >= 0.0, "{fly:?}");
            if fly[at] == margin {
                assert!(fly[v] * inward >= 0.0, "{fly:?}");
                *met = true;
            }
        }
    }
    assert_eq!(edges_met, [true; 4]);
}
