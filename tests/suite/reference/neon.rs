//! The neon shooter's explosion, impact, exhaust and arena.

use std::f64::consts::PI;

use moonspark::{Blend, Event, Play, Value};

use super::{assert_color, assert_uniform, at_rate, reference, set, speed, stats, step_pairs};
use crate::support::{CENTRE, Row, Scene, assert_near, rows};

/// What is left of a spark's velocity after a frame.
const KEPT: f64 = 0.96;

/// The sparks of each of `count` instances, after their first step.
fn many(scene: &mut Scene, count: u64) -> Vec<Vec<Row>> {
    scene.instance().remove();
    let ids: Vec<_> = (0..count).map(|seed| scene.runtime.play(scene.effect, Play::at(CENTRE).seed(seed))).collect();
    scene.run(1);
    ids.into_iter().map(|id| rows(&mut scene.runtime, id.unwrap())).collect()
}

fn heading(spark: &Row) -> f64 {
    spark["vy"].atan2(spark["vx"])
}

fn rgb(spark: &Row) -> [f64; 3] {
    [spark["r"], spark["g"], spark["b"]]
}

/// In turns.
fn hue([r, g, b]: [f64; 3]) -> f64 {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    let (sixths, lean) = if high == r {
        (0.0, g - b)
    } else if high == g {
        (2.0, b - r)
    } else {
        (4.0, r - g)
    };
    ((sixths + lean / (high - low)) / 6.0).rem_euclid(1.0)
}

/// Moves the instance to the right at 8 px a frame.
fn fly(scene: &mut Scene, steps: u32, step_rate: f64) {
    for _ in 0..steps {
        let time = scene.instance().time() + 1.0 / step_rate;
        scene.instance().set_bounds([-1e4, -1e4], [1e4, 1e4]);
        scene.instance().move_to([CENTRE[0] + (480.0 * time) as f32, CENTRE[1]]);
        scene.run(1);
    }
}

#[test]
fn an_explosion_throws_120_thick_sparks_mostly_near_18_pixels_a_frame() {
    let explosions = many(&mut reference("neon_explosion"), 20);
    assert!(explosions.iter().all(|sparks| sparks.len() == 120));
    let sparks = explosions.concat();
    assert_uniform(sparks.iter().map(|spark| 1.0 / (1.0 - speed(spark) / KEPT / 18.0)), 1.0, 10.0);
    assert_uniform(sparks.iter().map(heading), -PI, PI);
    for spark in &sparks {
        assert_near(spark["lifetime"], 190.0 / 60.0, 1e-5);
        assert_eq!((spark["scale_y"], spark["frame"]), (1.5, 0.0));
        assert_near(spark["x"] - spark["vx"] / KEPT / 60.0, CENTRE[0].into(), 1e-3);
        assert_near(spark["y"] - spark["vy"] / KEPT / 60.0, CENTRE[1].into(), 1e-3);
    }
}

#[test]
fn an_explosion_mixes_two_half_saturated_hues_within_a_third_of_a_turn() {
    let (mut firsts, mut gaps) = (Vec::new(), Vec::new());
    for sparks in many(&mut reference("neon_explosion"), 200) {
        let mut colors: Vec<_> = sparks.iter().map(rgb).collect();
        // Mixes lie on a line, so any channel that varies puts them in order along it.
        let varies = |channel: usize| (colors[0][channel] - colors[1][channel]).abs();
        let channel = (0..3).max_by(|&a, &b| varies(a).total_cmp(&varies(b))).unwrap();
        colors.sort_by(|a, b| a[channel].total_cmp(&b[channel]));
        let (a, b) = (colors[0], colors[119]);
        for end in [a, b] {
            assert_near(end.into_iter().fold(0.0, f64::max), 1.0, 0.06);
            assert_near(end.into_iter().fold(1.0, f64::min), 0.5, 0.06);
        }
        for color in colors {
            let mix = (color[channel] - a[channel]) / (b[channel] - a[channel]);
            (0..3).for_each(|c| assert_near(color[c], a[c] + (b[c] - a[c]) * mix, 1e-4));
        }
        let gap = (hue(b) - hue(a)).rem_euclid(1.0);
        firsts.push(hue(if gap < 0.5 { a } else { b }));
        gaps.push(gap.min(1.0 - gap));
    }
    assert_uniform(firsts, 0.0, 1.0);
    assert_uniform(gaps, 0.0, 1.0 / 3.0);
}

#[test]
fn an_explosion_signals_one_sound_at_half_volume_and_a_varied_pitch() {
    let mut scene = reference("neon_explosion");
    many(&mut scene, 100);
    let signals = scene.run(5).signals();
    let number = |args: &Value, key| args.get(key).and_then(Value::as_number).unwrap();
    assert_eq!(signals.len(), 100);
    assert!(signals.iter().all(|(name, args)| *name == "sound" && number(args, "volume") == 0.5));
    assert_uniform(signals.iter().map(|(_, args)| number(args, "pitch")), -0.2, 0.2);
}

#[test]
fn an_impact_throws_30_light_blue_sparks_at_1_to_10_pixels_a_frame() {
    let mut impacts = many(&mut reference("neon_impact"), 50);
    impacts.iter_mut().for_each(|rows| rows.retain(|row| row.emitter == "sparks"));
    assert!(impacts.iter().all(|sparks| sparks.len() == 30));
    let sparks = impacts.concat();
    assert_uniform(sparks.iter().map(|spark| speed(spark) / KEPT), 1.0, 10.0);
    assert_uniform(sparks.iter().map(heading), -PI, PI);
    sparks.iter().for_each(|spark| assert_color(spark, [173, 216, 230], 1.0));
}

#[test]
fn the_one_shots_finish_by_themselves_with_their_last_spark() {
    for (name, count, frames) in [("neon_explosion", 120, 190), ("neon_impact", 30, 50)] {
        let mut scene = reference(name);
        assert_eq!(scene.run(frames - 1).rows().len(), count);
        assert!(scene.frame().batches().iter().all(|batch| batch.blend == Blend::Add));
        let finishes = scene.run(2).events.iter().filter(|event| matches!(event, Event::Finished { .. }));
        assert_eq!(finishes.count(), 1, "{name}");
    }
}

#[test]
fn a_spark_fades_stretches_turns_bounces_and_slows_by_the_rule() {
    let mut scene = reference("neon_explosion");
    let (low, high) = ([540.0, 280.0], [760.0, 450.0]);
    scene.instance().set_bounds(low, high);
    scene.run(1);
    let mut bounces = 0;
    for frame in 2..190 {
        for (old, new) in step_pairs(&mut scene, "sparks") {
            let alpha = speed(&old).min(1.0).min(2.0 * (1.0 - f64::from(frame) / 190.0)).powi(2);
            assert_near(new["drawn.alpha"], alpha, 1e-4);
            assert_near(new["scale_x"], alpha.min(0.1 * speed(&old) + 0.1), 1e-4);
            assert_near((new["rotation"] - heading(&old)).cos(), 1.0, 1e-6);
            for (axis, (at, v)) in [("x", "vx"), ("y", "vy")].into_iter().enumerate() {
                assert_near(new[at], old[at] + old[v] / 60.0, 1e-3);
                let turned = match new[at] as f32 {
                    at if at < low[axis] => old[v].abs(),
                    at if at > high[axis] => -old[v].abs(),
                    _ => old[v],
                };
                bounces += usize::from(turned != old[v]);
                assert_near(new[v], turned * KEPT, 1e-5 * old[v].abs());
            }
        }
    }
    assert!(bounces > 100);
}

#[test]
fn a_spark_stops_dead_below_1e_11_pixels_a_frame() {
    let mut scene = reference("neon_impact");
    set(&mut scene, "impact_life", 1000);
    scene.run(600);
    for _ in 0..100 {
        for (old, new) in step_pairs(&mut scene, "sparks") {
            let left = (old["vx"].abs() + old["vy"].abs()) / 60.0 * KEPT;
            assert_eq!(speed(&new) == 0.0, left < 1e-11, "{old:?}");
        }
    }
    assert_eq!(scene.rows().iter().filter(|spark| speed(spark) == 0.0).count(), 30);
}

#[test]
fn sparks_slow_at_the_same_pace_at_any_step_rate() {
    for rate in [30, 60, 240] {
        let mut scene = at_rate("neon_impact", rate.into());
        let (early, late) = (scene.run(rate / 30).rows(), scene.run(rate / 2).rows());
        assert_eq!(late.len(), 30);
        early.iter().zip(&late).for_each(|(a, b)| assert_near(speed(b) / speed(a), KEPT.powi(30), 1e-4));
    }
}

#[test]
fn the_exhaust_emits_6_sparks_a_frame_at_any_step_rate_and_only_while_moving() {
    for rate in [30, 60, 144] {
        let mut scene = at_rate("neon_exhaust", rate.into());
        fly(&mut scene, rate / 2, rate.into());
        assert_eq!(scene.rows().len(), 6 * 30, "at {rate} Hz");
        assert_eq!(scene.run(rate / 3).rows().len(), 6 * 30, "at {rate} Hz");
        assert_eq!(scene.run(rate).rows().len(), 0, "at {rate} Hz");
    }
}

#[test]
fn the_exhaust_is_a_middle_stream_and_two_waves_that_cross() {
    let mut scene = reference("neon_exhaust");
    let mut scatters = [Vec::new(), Vec::new(), Vec::new()];
    for frame in 1..=150 {
        fly(&mut scene, 1, 60.0);
        let sparks = scene.rows();
        let sway = 0.6 * (10.0 * f64::from(frame) / 60.0).sin();
        // The base velocity is (−3, 0), which a quarter turn makes (0, −3).
        let streams = [(0.0, [255, 187, 30]), (-3.0 * sway, [200, 38, 9]), (3.0 * sway, [200, 38, 9])];
        for ((pair, (across, color)), scatter) in sparks[sparks.len() - 6..].chunks(2).zip(streams).zip(&mut scatters) {
            let (line, glow) = (&pair[0], &pair[1]);
            assert_eq!((line["frame"], glow["frame"]), (0.0, 1.0));
            assert_color(line, [255; 3], 0.7);
            assert_color(glow, color, 0.7);
            ["x", "y", "vx", "vy", "lifetime"].into_iter().for_each(|key| assert_eq!(line[key], glow[key]));
            assert_near(line["lifetime"], 1.0, 1e-6);

            let [vx, vy] = ["vx", "vy"].map(|key| line[key] / KEPT / 60.0);
            assert_near(line["x"] - vx, f64::from(CENTRE[0]) + 8.0 * f64::from(frame) - 25.0, 1e-2);
            assert_near(line["y"] - vy, CENTRE[1].into(), 1e-2);
            scatter.push((vx + 3.0).hypot(vy - across));
        }
    }
    scatters.into_iter().zip([1.0, 0.3, 0.3]).for_each(|(scatter, most)| assert_uniform(scatter, 0.0, most));
}

#[test]
fn the_arena_overwrites_the_oldest_of_20480_sparks() {
    let mut scene = reference("neon_arena");
    let newest = scene.run(1).of("sparks").last().unwrap().id;
    for _ in 0..200 {
        scene.instance().send("click", Value::map([("x", 300.0), ("y", 200.0)]));
    }
    let sparks = scene.run(1).of("sparks");
    assert_eq!(sparks.len(), 20_480);
    assert!(sparks[0].id >= newest + 200 * 120 - 20_480);
    assert_eq!(sparks[20_479].id - sparks[0].id, 20_479);
    assert_eq!(stats(&scene, "sparks").dropped, 0);
}

#[test]
fn the_arena_explodes_on_a_timer_and_where_it_is_clicked() {
    let mut scene = reference("neon_arena");
    set(&mut scene, "explosion_interval", 0.5);
    assert_eq!(scene.run(120).signals().len(), 4);

    set(&mut scene, "explosion_interval", 0);
    scene.run(1).instance().send("click", Value::map([("x", 300.0), ("y", 200.0)]));
    let mut sparks = scene.run(1).of("sparks");
    sparks.retain(|spark| spark["age"] < 0.02 && spark["scale_y"] == 1.5);
    assert_eq!(sparks.len(), 120);
    assert!(sparks.iter().all(|spark| (spark["x"] - 300.0).hypot(spark["y"] - 200.0) < 18.0));
}

#[test]
fn a_bullet_that_leaves_the_arena_makes_an_impact_at_the_edge() {
    let mut scene = reference("neon_arena");
    set(&mut scene, "explosion_interval", 0);
    scene.run(1);
    let mut impacts = 0;
    for _ in 0..100 {
        // The impact comes in the step after the bullet's last.
        let flying = scene.of("bullets").len();
        let left = flying - step_pairs(&mut scene, "bullets").len();
        let mut sparks = scene.run(1).of("sparks");
        sparks.retain(|spark| spark["age"] < 0.02 && spark["lifetime"] < 0.9);
        assert_eq!(sparks.len(), 30 * left);
        for spark in &sparks {
            assert_color(spark, [173, 216, 230], 1.0);
            let edges = [spark["x"], spark["y"], spark["x"] - 1280.0, spark["y"] - 720.0];
            assert!(edges.iter().any(|distance| distance.abs() <= 10.0), "{spark:?}");
        }
        impacts += left;
    }
    assert!(impacts > 0);
}

#[test]
fn the_arenas_ship_flies_8_pixels_a_frame() {
    let mut scene = reference("neon_arena");
    for _ in 0..10 {
        let (old, new) = step_pairs(scene.run(7), "ship").remove(0);
        assert_near((new["x"] - old["x"]).hypot(new["y"] - old["y"]), 8.0, 1e-2);
    }
}

#[test]
fn an_idling_exhaust_burns_away_from_the_way_that_it_last_moved() {
    let mut scene = reference("neon_exhaust");
    set(&mut scene, "exhaust_idle", 8);
    assert!(scene.run(10).rows().iter().all(|spark| spark["vx"] < 0.0));
    scene.instance().move_to([CENTRE[0], CENTRE[1] - 8.0]);
    let sparks = scene.run(70).rows();
    assert!(sparks.len() > 300 && sparks.iter().all(|spark| spark["vy"] > 0.0));
}

#[test]
fn a_one_shot_plays_on_for_as_long_as_clicks_keep_coming() {
    for (name, count) in [("neon_explosion", 120), ("neon_impact", 30)] {
        let mut scene = reference(name);
        for _ in 0..4 {
            scene.run(10).instance().send("click", Value::map([("x", 300.0), ("y", 200.0)]));
        }
        assert_eq!(scene.run(1).rows().len(), 5 * count, "{name}");
        assert!(scene.run(200).events.iter().any(|event| matches!(event, Event::Finished { .. })), "{name}");
    }
}
