//! How a playback differs from a recording, beyond what rounding explains.

use std::f64::consts::{PI, TAU};

use super::{
    playback::{Group, Playback},
    recording::{Recording, SampledGroup, SampledParticle, sample_of},
};
use crate::support::Row;

/// The share of a value that it may be off by, on top of a fixed amount.
const RELATIVE: f64 = 1e-3;
/// The fixed amount for pixels, and for a script's own numbers, whose unit is not known.
const COARSE: f64 = 0.02;
/// The fixed amount for seconds, radians, colours and multipliers.
const FINE: f64 = 2e-3;

/// One line for each difference.
pub fn differences(played: &Playback, recorded: &Recording) -> Vec<String> {
    let mut found = Vec::new();
    for wanted in &recorded.groups {
        let got = played.groups.iter().find(|group| group.title == wanted.title);
        let count = got.map_or(0, |group| group.rows.len());
        if count != wanted.count {
            found.push(format!("{}: {count} are alive, not {}", wanted.title, wanted.count));
        }
        found.extend(got.map(|got| sample_differences(got, wanted)).unwrap_or_default());
    }
    for got in played.groups.iter().filter(|got| recorded.groups.iter().all(|wanted| wanted.title != got.title)) {
        found.push(format!("{}: {} are alive, not 0", got.title, got.rows.len()));
    }
    found.extend(signal_difference(&played.signals, &recorded.signals));
    found
}

fn sample_differences(got: &Group, wanted: &SampledGroup) -> Vec<String> {
    let describe = |(row, particle): (&Row, &SampledParticle)| {
        Some(format!("{}, id {}: {}", wanted.title, particle.id, particle_difference(row, particle)?))
    };
    // Particles are paired by their order, since those of two children of one kind can have the same id.
    sample_of(&got.rows).zip(&wanted.sample).filter_map(describe).collect()
}

/// Only recorded attributes are looked at, so that a new attribute needs no new recordings.
fn particle_difference(row: &Row, wanted: &SampledParticle) -> Option<String> {
    if row.id != wanted.id {
        return Some(format!("id {} is in its place", row.id));
    }
    let mut wrong = Vec::new();
    for (name, &wanted) in &wanted.values {
        match row.values.get(name) {
            Some(&got) if attribute_holds(name, got, wanted) => {}
            Some(got) => wrong.push(format!("{name} is {got:.4}, not {wanted}")),
            None => wrong.push(format!("{name} is missing")),
        }
    }
    (!wrong.is_empty()).then(|| wrong.join("; "))
}

fn attribute_holds(name: &str, got: f64, wanted: f64) -> bool {
    match name.trim_start_matches("drawn.") {
        "rotation" => ((got - wanted + PI).rem_euclid(TAU) - PI).abs() <= FINE + RELATIVE * PI,
        "age" | "lifetime" | "spin" | "scale_x" | "scale_y" | "r" | "g" | "b" | "alpha" | "u" => {
            near(got, wanted, FINE)
        }
        _ => near(got, wanted, COARSE),
    }
}

fn near(got: f64, wanted: f64, fixed: f64) -> bool {
    if wanted.is_finite() { (got - wanted).abs() <= fixed + RELATIVE * wanted.abs() } else { got == wanted }
}

/// The first signal that differs. Those after it would mostly be out of place because of it.
fn signal_difference(got: &[String], wanted: &[String]) -> Option<String> {
    let holds = |at: usize| got.get(at).zip(wanted.get(at)).is_some_and(|(got, wanted)| signal_holds(got, wanted));
    let at = (0..got.len().max(wanted.len())).find(|&at| !holds(at))?;
    Some(format!("signal {at} is {:?}, not {:?}", got.get(at), wanted.get(at)))
}

fn signal_holds(got: &str, wanted: &str) -> bool {
    let word_holds = |(got, wanted): (&str, &str)| match (got.parse(), wanted.parse()) {
        (Ok(got), Ok(wanted)) => near(got, wanted, COARSE),
        _ => got == wanted,
    };
    got.split(' ').count() == wanted.split(' ').count() && got.split(' ').zip(wanted.split(' ')).all(word_holds)
}
