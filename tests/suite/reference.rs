//! The reference effects, held to the numbers that define them. Frame figures are at 60 Hz.

mod arc;
mod aura;
mod fireflies;
mod fountain;
mod neon;

use moonspark::{EmitterStats, Play, Runtime, Value};

use crate::support::{CENTRE, Row, Scene, config, repository};

/// The params that give an effect its reference numbers, where the gallery's defaults are chosen for their looks.
fn reference_params(name: &str) -> Vec<(&'static str, Value)> {
    let numbers: &[(&str, f64)] = match name {
        "aura" => &[("armour_count", 8.0), ("front_share", 1.0), ("weapon_count", 4.0), ("size", 14.0)],
        "fireflies" => &[("count", 20.0), ("flicker", 1.0), ("brightness", 1.0)],
        "fountain" => &[("gravity", 50.0), ("vx_min", -70.0), ("vx_max", 70.0), ("vy_min", -150.0), ("vy_max", -90.0)],
        "lightning" => &[("node_radius", 48.0), ("node_speed", 320.0)],
        "neon_arena" => &[("explosion_count", 120.0)],
        "neon_exhaust" => &[("exhaust_idle", 0.0)],
        "plasma_ball" => &[("node_radius", 14.0), ("node_speed", 90.0)],
        _ => &[],
    };
    let others = match name {
        "aura" => vec![("stand_in", false.into()), ("facing", "s".into())],
        "neon_impact" => vec![("fit", false.into()), ("flash", false.into())],
        _ => vec![("fit", false.into())],
    };
    numbers.iter().map(|&(param, number)| (param, number.into())).chain(others).collect()
}

/// A shipped script with its reference params, and without its preview.
fn reference(name: &str) -> Scene {
    at_rate(name, 60.0)
}

/// A [`reference`] effect at `step_rate` steps a second.
fn at_rate(name: &str, step_rate: f64) -> Scene {
    let mut config = config();
    config.step_rate = step_rate;
    let mut runtime = Runtime::new(config);
    let effect = runtime.load(repository(&format!("scripts/{name}.lua"))).unwrap();
    let id = runtime.play(effect, Play::at(CENTRE).seed(0)).unwrap();
    let mut scene = Scene { runtime, effect, id, files: Default::default(), events: Vec::new() };
    reference_params(name).into_iter().for_each(|(param, value)| set(&mut scene, param, value));
    scene
}

fn set(scene: &mut Scene, param: &str, value: impl Into<Value>) {
    scene.instance().set(param, value).unwrap();
}

fn stats(scene: &Scene, emitter: &str) -> EmitterStats {
    scene.runtime.effect(scene.effect).unwrap().emitters().into_iter().find(|own| own.name == emitter).unwrap()
}

/// In pixels a frame.
fn speed(row: &Row) -> f64 {
    row["vx"].hypot(row["vy"]) / 60.0
}

/// Runs a step, and pairs each particle that lived through it: before, and after.
fn step_pairs(scene: &mut Scene, emitter: &str) -> Vec<(Row, Row)> {
    let (before, after) = (scene.of(emitter), scene.run(1).of(emitter));
    let partner = |old: Row| Some((after.iter().find(|new| (new.kind, new.id) == (old.kind, old.id))?.clone(), old));
    before.into_iter().filter_map(partner).map(|(new, old)| (old, new)).collect()
}

#[track_caller]
fn assert_color(row: &Row, bytes: [u8; 3], times: f64) {
    for (channel, byte) in ["drawn.r", "drawn.g", "drawn.b"].into_iter().zip(bytes) {
        assert!((row[channel] - f64::from(byte) / 255.0 * times).abs() < 1e-4, "{row:?} is not {bytes:?} × {times}");
    }
}

/// Holds values to U(`low`, `high`): none outside, and spread as evenly as chance allows.
#[track_caller]
fn assert_uniform(values: impl IntoIterator<Item = f64>, low: f64, high: f64) {
    let mut shares: Vec<f64> = values.into_iter().map(|value| (value - low) / (high - low)).collect();
    shares.sort_by(f64::total_cmp);
    let count = shares.len() as f64;
    assert!(count >= 20.0, "only {count} values");
    // The Kolmogorov-Smirnov bound, which a fair sample passes all but once in 100,000 times.
    let allowed = 2.5 / count.sqrt();
    for (rank, share) in shares.into_iter().enumerate() {
        let value = low + share * (high - low);
        assert!((-1e-3..=1.0 + 1e-3).contains(&share), "{value} is outside {low} to {high}");
        assert!(
            (share - rank as f64 / count).abs() < allowed,
            "{value} is number {rank} of {count} in {low} to {high}"
        );
    }
}
