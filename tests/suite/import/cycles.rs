//! When a libGDX emitter emits, and what it draws once for each cycle.

use std::collections::BTreeMap;

use super::{
    Imported, assert_has,
    gdx::{emitter, import, ramp, scaled, steady},
};
use crate::support::Row;

const CONTINUOUS: (&str, &str) = ("Options", "continuous: true\n");

fn milliseconds(low: u32, high: u32) -> String {
    format!("active: true\nlowMin: {low}\nlowMax: {high}\n")
}

fn between(low: f64, high: f64) -> String {
    scaled([0.0; 2], [low, high], &[1.0])
}

/// Each particle as it was first seen, with the number of that step from 0.
fn births(imported: &Imported, seed: u64, steps: usize) -> Vec<(usize, Row)> {
    assert!(imported.messages.is_empty(), "{}", imported.messages);
    let mut births = BTreeMap::new();
    for (step, rows) in imported.play(seed).take(steps).enumerate() {
        rows.into_iter().for_each(|row| _ = births.entry(row.id).or_insert((step, row)));
    }
    births.into_values().collect()
}

fn steps_of_births(changes: &[(&str, &str)], steps: usize) -> Vec<usize> {
    births(&import(&emitter("a", changes)), 0, steps).into_iter().map(|(step, _)| step).collect()
}

#[test]
fn the_first_particle_comes_once_whatever_the_emission() {
    let (second, delay) = (milliseconds(1000, 1000), milliseconds(510, 510));
    for emission in [steady(0.0), steady(0.9), scaled([0.0; 2], [50.0; 2], &[0.0, 0.0])] {
        let silent = [("Emission", &*emission), ("Duration", &second)];
        assert_eq!(steps_of_births(&silent, 200), [0]);
        assert_eq!(steps_of_births(&[&silent[..], &[CONTINUOUS]].concat(), 200), [0]);
        assert_eq!(steps_of_births(&[&silent[..], &[("Delay", &delay)]].concat(), 200), [30]);
    }
    assert_eq!(steps_of_births(&[("Emission", &scaled([0.0; 2], [50.0; 2], &[0.0, 0.0, 1.0]))], 60), [0]);
    assert_eq!(steps_of_births(&[("Emission", &steady(2.0)), ("Duration", &second)], 200), [0, 30, 60]);
    for least in [1, 3] {
        let count = format!("min: {least}\nmax: 200\n");
        assert_eq!(steps_of_births(&[("Emission", &steady(1.0)), ("Count", &count)], 30), vec![0; least]);
    }
}

#[test]
fn a_duration_shorter_than_a_frame_emits_for_a_frame() {
    assert_eq!(steps_of_births(&[("Emission", &steady(990.0)), ("Duration", &milliseconds(1, 1))], 9), [0; 16]);
    let burst = [("Duration", &*milliseconds(1, 5)), ("Delay", &milliseconds(90, 99)), ("Count", "min: 30\nmax: 30\n")];
    assert_eq!(steps_of_births(&burst, 300), [5; 30]);
}

#[test]
fn a_delay_comes_before_every_cycle() {
    let changes = [("Delay", &*milliseconds(505, 505)), ("Duration", &milliseconds(490, 490)), CONTINUOUS];
    let steps = steps_of_births(&changes, 600);
    assert!(steps.len() == 100 && steps.iter().all(|step| step % 60 >= 30), "{steps:?}");
}

#[test]
fn the_births_of_a_cycle_share_a_life_an_emission_and_a_shape() {
    let changes = [
        ("Duration", &*milliseconds(990, 990)),
        ("Life", &between(100.0, 900.0)),
        ("Emission", &between(100.0, 200.0)),
        ("Spawn Shape", "shape: ellipse\nedges: true\n"),
        ("Spawn Width", &between(10.0, 500.0)),
        ("Velocity", "active: false\n"),
        CONTINUOUS,
    ];
    let births = births(&import(&emitter("a", &changes)), 0, 600);
    let mut drawn = Vec::new();
    for cycle in births.chunk_by(|a, b| a.0 / 60 == b.0 / 60) {
        let life = cycle[0].1["lifetime"];
        cycle.iter().for_each(|(_, row)| assert_has(row, &[("lifetime", life)], 0.0));
        let width = |row: &Row| 2.0 * row["x"] / row["heading"].cos();
        let widths: Vec<_> =
            cycle.iter().filter(|(_, row)| row["heading"].cos() > 0.5).map(|(_, row)| width(row)).collect();
        assert!(widths.iter().all(|width| (width - widths[0]).abs() < 0.1), "{widths:?}");
        drawn.push([life * 1000.0, cycle.len() as f64, widths[0]]);
    }
    assert_eq!(drawn.len(), 10);
    for (at, [low, high]) in [[100.0, 900.0], [99.0, 201.0], [10.0, 500.0]].into_iter().enumerate() {
        let values = || drawn.iter().map(|values| values[at]);
        let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
        assert!(low <= least && most <= high && most - least > (high - low) / 3.0, "{drawn:?}");
    }
}

#[test]
fn an_independent_life_is_drawn_for_each_particle() {
    for life in [between(500.0, 1000.0), scaled([500.0, 1000.0], [5000.0; 2], &[0.0, 1.0])] {
        let life = format!("{life}independent: true\n");
        let rows = import(&emitter("a", &[("Life", &life), ("Count", "min: 50\nmax: 50\n")])).after(1);
        assert!(rows.iter().all(|row| (0.5..1.03).contains(&row["lifetime"])));
        assert!(rows.iter().any(|row| row["lifetime"] < 0.6) && rows.iter().any(|row| row["lifetime"] > 0.9));
    }
}

#[test]
fn each_instance_draws_its_delay_and_duration_and_then_finishes() {
    let changes = [
        ("Delay", &*milliseconds(0, 1000)),
        ("Duration", &milliseconds(500, 1500)),
        ("Emission", &steady(120.0)),
        ("Life", &ramp(100.0, 200.0)),
    ];
    let imported = import(&emitter("a", &changes));
    let mut spans = Vec::new();
    for seed in 0..5 {
        let births = births(&imported, seed, 1000);
        let ((start, first), (end, last)) = (&births[0], &births[births.len() - 1]);
        assert!(*start <= 60 && (29..=91).contains(&(end - start)));
        assert!(first["lifetime"] < 0.11 && last["lifetime"] > 0.19);
        assert!(imported.play(seed).take(1000).count() <= 150 + 12);
        spans.push((*start, end - start));
    }
    assert!(spans.iter().any(|span| span.0.abs_diff(spans[0].0) > 9), "{spans:?}");
    assert!(spans.iter().any(|span| span.1.abs_diff(spans[0].1) > 9), "{spans:?}");
}
