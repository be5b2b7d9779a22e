//! The electric arc, as lightning and as a plasma ball.

use std::{collections::BTreeSet, f64::consts::PI};

use moonspark::ParticleKind;

use super::{assert_uniform, reference, set, step_pairs};
use crate::support::{CENTRE, Row, Scene, assert_near};

const NODES: usize = 5;

fn of_kind(scene: &mut Scene, kind: ParticleKind) -> Vec<Row> {
    scene.of("arc").into_iter().filter(|row| row.kind == kind).collect()
}

/// A scene with `density` dots between two nodes, after its first step.
fn sparse(name: &str, density: u32) -> Scene {
    let mut scene = reference(name);
    set(&mut scene, "density", density);
    scene.run(1);
    scene
}

#[test]
fn a_node_flies_straight_out_to_the_radius_then_leaves_rest_again() {
    for name in ["lightning", "plasma_ball"] {
        let mut scene = sparse(name, 1);
        let [radius, fastest] =
            ["node_radius", "node_speed"].map(|param| scene.instance().get(param).unwrap().as_number().unwrap());
        let mut departures = Vec::new();
        for _ in 0..120 {
            let before = of_kind(&mut scene, ParticleKind::Node);
            for (old, new) in before.iter().zip(of_kind(scene.run(1), ParticleKind::Node)) {
                let (x, y) = (old["x"] + old["vx"] / 60.0, old["y"] + old["vy"] / 60.0);
                if (new["x"], new["y"]) == (0.0, 0.0) {
                    assert!(x.hypot(y) > radius - 1e-3, "{old:?}");
                    departures.push((new["vx"], new["vy"]));
                } else {
                    assert!(x.hypot(y) < radius + 1e-3, "{old:?}");
                    assert_near((new["x"] - x).hypot(new["y"] - y), 0.0, 1e-3);
                    assert_eq!((new["vx"], new["vy"]), (old["vx"], old["vy"]));
                }
            }
        }
        assert_uniform(departures.iter().map(|(x, y)| y.atan2(*x)), -PI, PI);
        assert_uniform(departures.iter().map(|(x, y)| y.hypot(*x)), fastest / 4.0, fastest);
    }
}

#[test]
fn strands_of_dots_join_two_points_by_each_spline_at_any_density() {
    for (spline, density) in [("line", 2), ("catmull_rom", 8), ("bezier", 20)] {
        let mut scene = sparse("lightning", density as u32);
        set(&mut scene, "spline", spline);
        set(&mut scene, "length", 600);
        let nodes = of_kind(scene.run(1), ParticleKind::Node);
        let dots = of_kind(&mut scene, ParticleKind::Point);
        let each = (NODES + 1) * density + 1;
        assert_eq!((nodes.len(), dots.len()), (6 * NODES, 6 * each));

        for (nodes, dots) in nodes.chunks(NODES).zip(dots.chunks(each)) {
            for (axis, (key, rest_gap)) in [("x", 100.0), ("y", 0.0)].into_iter().enumerate() {
                let offsets = [0.0].into_iter().chain(nodes.iter().map(|node| node[key])).chain([0.0]);
                let place =
                    |(offset, index): (f64, i32)| f64::from(CENTRE[axis]) + rest_gap * f64::from(index) + offset;
                let controls: Vec<f64> = offsets.zip(-3..).map(place).collect();
                assert_near(dots[0][key], controls[0], 1e-2);
                assert_near(dots[each - 1][key], controls[6], 1e-2);

                let [a, b, c, d] = [1, 2, 3, 4].map(|index| controls[index]);
                let binomials = [1.0, 6.0, 15.0, 20.0, 15.0, 6.0, 1.0];
                let (dot, wanted) = match spline {
                    "line" => (5 * density / 2, (b + c) / 2.0),
                    "catmull_rom" => (5 * density / 2, (9.0 * (b + c) - a - d) / 16.0),
                    _ => (each / 2, controls.iter().zip(binomials).map(|(at, weight)| at * weight / 64.0).sum()),
                };
                assert_near(dots[dot][key], wanted, 1e-2);
            }
        }
    }
}

#[test]
fn dots_flicker_each_step_and_swap_images_at_their_strands_own_interval() {
    let mut scene = sparse("lightning", 8);
    set(&mut scene, "swap_interval", 0.2);
    scene.run(1);
    let (mut swaps, mut images, mut opacities) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for step in 0..240 {
        let mut dots = step_pairs(&mut scene, "arc");
        dots.retain(|(old, _)| old.kind == ParticleKind::Point);
        assert!(dots.iter().filter(|(old, new)| old["alpha"] != new["alpha"]).count() > dots.len() / 2);
        opacities.push(dots[10].1["drawn.alpha"]);
        for (index, (old, new)) in dots.iter().enumerate() {
            images.insert(new["drawn.frame"] as u32);
            if old["frame"] != new["frame"] {
                swaps.insert((index / ((NODES + 1) * 8 + 1), step));
            }
        }
    }
    assert_uniform(opacities, 0.35, 1.0);
    assert_eq!(images, [0, 1, 2].into());
    for strand in 0..6 {
        let steps: Vec<i32> = swaps.iter().filter(|swap| swap.0 == strand).map(|swap| swap.1).collect();
        assert!(steps.len() >= 5);
        steps.windows(2).for_each(|pair| assert_near(pair[1] - pair[0], 12.0 + 6.0 * strand as f64, 1.0));
    }
}

#[test]
fn the_plasma_ball_arcs_from_its_centre_to_points_that_wander_round_a_circle() {
    let mut scene = sparse("plasma_ball", 1);
    set(&mut scene, "radius", 200);
    let [early, late] = [1, 60].map(|steps| of_kind(scene.run(steps), ParticleKind::Point));
    assert!(early.len() > 3 * (NODES + 2));
    for (early, late) in early.chunks(NODES + 2).zip(late.chunks(NODES + 2)) {
        for strand in [early, late] {
            assert_eq!((strand[0]["x"], strand[0]["y"]), (0.0, 0.0));
            assert_near(strand[NODES + 1]["x"].hypot(strand[NODES + 1]["y"]), 200.0, 1e-2);
        }
        assert_ne!(early[NODES + 1]["x"], late[NODES + 1]["x"]);
    }
}

#[test]
fn the_plasma_ball_shrinks_with_low_bounds_only_while_it_is_to_fit_them() {
    for (fit, radius) in [(true, 100.0), (false, 200.0)] {
        let mut scene = sparse("plasma_ball", 1);
        set(&mut scene, "radius", 200);
        set(&mut scene, "fit", fit);
        scene.instance().set_bounds([0.0, 0.0], [640.0, 360.0]);
        let end = &of_kind(scene.run(1), ParticleKind::Point)[NODES + 1];
        assert_near(end["x"].hypot(end["y"]), radius, 1e-2);
    }
}
