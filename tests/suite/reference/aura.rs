//! The equipment aura.

use std::collections::BTreeSet;

use moonspark::{Mask, Value};

use super::{assert_color, assert_uniform, at_rate, reference, set};
use crate::support::{CENTRE, Row, Scene, assert_near};

const FACINGS: [(&str, [f64; 2]); 8] = [
    ("n", [0.0, -1.0]),
    ("ne", [1.0, -1.0]),
    ("e", [1.0, 0.0]),
    ("se", [1.0, 1.0]),
    ("s", [0.0, 1.0]),
    ("sw", [-1.0, 1.0]),
    ("w", [-1.0, 0.0]),
    ("nw", [-1.0, -1.0]),
];
/// The default unit of time in seconds, and the steps from one batch to the next.
const UNIT: f64 = 0.05;
const BATCH_STEPS: u32 = 12;

/// One particle from each of 60 batches in both emitters, after checking that the rest move and last as it does.
fn batches(scene: &mut Scene, pixels_a_step: f32) -> Vec<Row> {
    let mut firsts = Vec::new();
    for step in 0..60 * BATCH_STEPS {
        scene.instance().move_to([CENTRE[0] + pixels_a_step * (step + 1) as f32, CENTRE[1]]);
        scene.run(1);
        for emitter in ["armour", "weapon"].into_iter().filter(|_| step % BATCH_STEPS == 0) {
            let mut batch = scene.of(emitter);
            batch.retain(|particle| particle["age"] < 0.02);
            let shared = |particle: &Row| ["vx", "vy", "lifetime"].map(|key| particle[key]);
            assert!(batch.len() > 1 && batch.iter().all(|particle| shared(particle) == shared(&batch[0])));
            firsts.push(batch.remove(0));
        }
    }
    firsts
}

/// A mask 9 pixels square with one opaque pixel.
fn speck(x: usize, y: usize) -> Mask {
    let mut rgba = [0; 9 * 9 * 4];
    rgba[(y * 9 + x) * 4 + 3] = 255;
    Mask::from_rgba(9, 9, &rgba).unwrap()
}

#[test]
fn only_aura_particles_show_in_five_batches_a_second_at_any_step_rate() {
    for rate in [30, 60, 144] {
        let particles = at_rate("aura", rate.into()).run(rate - 1).rows();
        let emitters: BTreeSet<_> = particles.iter().map(|particle| particle.emitter.as_str()).collect();
        let ages: BTreeSet<_> = particles.iter().map(|particle| particle["age"].to_bits()).collect();
        assert_eq!((emitters, ages.len()), (["armour", "weapon"].into(), 5), "at {rate} Hz");
    }
}

#[test]
fn particles_are_born_on_the_mask_of_the_frame_that_is_showing() {
    let mut scene = reference("aura");
    for (x, y) in [(0, 8), (7, 2)] {
        scene.instance().set_mask("armour", &speck(x, y)).unwrap();
        scene.instance().set_mask("weapon", &speck(y, x)).unwrap();
        let mut batch = scene.run(BATCH_STEPS).rows();
        batch.retain(|particle| particle["age"] < 0.21);
        assert!(!batch.is_empty());
        for p in batch {
            let (x, y) = if p.emitter == "armour" { (x, y) } else { (y, x) };
            assert_near(p["x"] - p["vx"] * p["age"], f64::from(CENTRE[0]) + x as f64 - 4.0, 1e-2);
            assert_near(p["y"] - p["vy"] * p["age"], f64::from(CENTRE[1]) + y as f64 - 4.0, 1e-2);
        }
    }
}

#[test]
fn a_batch_drifts_away_from_each_facing() {
    for (facing, ahead) in FACINGS {
        let mut scene = reference("aura");
        set(&mut scene, "facing", facing);
        let batches = batches(&mut scene, 0.0);
        let furthest = if ahead.contains(&0.0) { 40.0 } else { 26.0 };
        for (v, ahead) in ["vx", "vy"].into_iter().zip(ahead) {
            let drifts = batches.iter().map(|particle| particle[v] * particle["lifetime"]);
            if ahead == 0.0 {
                drifts.for_each(|drift| assert_near(drift, 0.0, 1e-3));
            } else {
                assert_uniform(drifts.map(|drift| -ahead * drift), 20.0, furthest);
            }
        }
    }
}

#[test]
fn the_drift_takes_twice_as_long_standing_as_moving() {
    for (pixels_a_step, low, high) in [(0.0, 20.0, 30.0), (2.0, 10.0, 15.0)] {
        let batches = batches(&mut reference("aura"), pixels_a_step);
        assert_uniform(batches.iter().map(|particle| particle["lifetime"] / UNIT), low, high);
    }
}

#[test]
fn particles_fade_as_they_drift_and_undulate_only_when_riding() {
    for riding in [false, true] {
        let mut scene = reference("aura");
        set(&mut scene, "riding", riding);
        scene.instance().set_mask("armour", &speck(4, 4)).unwrap();
        let (mut left, mut right) = (0.0_f64, 0.0_f64);
        for _ in 0..55 {
            let particle = scene.run(1).of("armour").remove(0);
            assert_near(particle["drawn.alpha"], 1.0 - particle["age"] / particle["lifetime"], 1e-4);
            let across = particle["x"] - f64::from(CENTRE[0]);
            (left, right) = (left.max(-across), right.max(across));
        }
        assert!(if riding { left.min(right) > 2.0 } else { left.max(right) < 1e-2 }, "{left}, {right}");
    }
}

#[test]
fn each_kind_has_three_images_of_its_own_in_one_tint() {
    for (row, kind) in (0..).zip(["plain", "smoke", "ice", "spark"]) {
        let mut scene = reference("aura");
        set(&mut scene, "kind", kind);
        set(&mut scene, "color", Value::Color([1.0, 0.0, 0.0, 1.0]));
        let particles = scene.run(59).rows();
        let images: BTreeSet<_> = particles.iter().map(|particle| particle["drawn.frame"] as u32).collect();
        assert_eq!(images, (3 * row..3 * row + 3).collect());
        particles.iter().for_each(|particle| assert_color(particle, [255, 0, 0], 1.0));
    }
}

/// The layers drawn with the other emitter silenced.
fn layers(scene: &mut Scene, silent: &str) -> BTreeSet<i32> {
    set(scene, &format!("{silent}_count"), 0);
    scene.run(2).frame().batches().iter().map(|batch| batch.layer).collect()
}

#[test]
fn armour_particles_are_in_front_only_when_facing_northward() {
    for (facing, _) in FACINGS {
        let mut scene = reference("aura");
        set(&mut scene, "facing", facing);
        let layer = if ["n", "ne", "nw"].contains(&facing) { 0 } else { -1 };
        assert_eq!(layers(&mut scene, "weapon"), [layer].into(), "facing {facing}");
    }
}

#[test]
fn weapon_particles_are_at_the_weapons_depth_for_every_facing() {
    for ((facing, _), layer) in FACINGS.into_iter().zip([-2, 1, 0, -1].into_iter().cycle()) {
        let mut scene = reference("aura");
        set(&mut scene, "facing", facing);
        set(&mut scene, "weapon_layer", layer);
        assert_eq!(layers(&mut scene, "armour"), [layer].into(), "facing {facing}");
    }
}

#[test]
fn a_turn_event_stands_in_for_the_facing_and_the_weapons_layer() {
    for (silent, layer) in [("weapon", 0), ("armour", 2)] {
        let mut scene = reference("aura");
        scene.instance().send("turn", Value::map([("facing", Value::from("n")), ("weapon_layer", 2.0.into())]));
        assert_eq!(layers(&mut scene, silent), [layer].into());
    }
}
