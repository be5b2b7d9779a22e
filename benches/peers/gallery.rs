//! What each effect of the gallery costs when a game plays many of it, as `moonspark bench` measures that.

use std::{fs, path::Path, process::Command};

use crate::{ROUNDS, median};

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts");
/// An effect gets this many instances, or fewer if they would have more than [`MOST_PARTICLES`] together.
const MOST_INSTANCES: f64 = 100.0;
const MOST_PARTICLES: f64 = 200_000.0;

/// The means of 60 steps, after 60 more.
struct Cost {
    particles: f64,
    step_ms: f64,
    frame_ms: f64,
}

fn cost(script: &Path, instances: f64) -> Cost {
    let options = format!("--json --threads 1 --budget 20 --warmup 60 --steps 60 --instances {instances}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonspark"));
    let done = command.arg("bench").arg(script).args(options.split(' ')).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let [particles, step_ms, frame_ms] = ["particles", "step_ms", "frame_ms"].map(|key| report[key].as_f64().unwrap());
    Cost { particles, step_ms, frame_ms }
}

/// Prints an effect's row, and gives the nanoseconds that a step and a frame take for each of its particles.
fn print_row(script: &Path) -> f64 {
    let name = script.file_stem().unwrap().to_string_lossy();
    let instances = (MOST_PARTICLES / cost(script, 1.0).particles).floor().clamp(1.0, MOST_INSTANCES);
    let rounds = [(); ROUNDS].map(|()| cost(script, instances));
    let typical = |part: fn(&Cost) -> f64| median(rounds.iter().map(part).collect());
    let [particles, step, frame] = [typical(|it| it.particles), typical(|it| it.step_ms), typical(|it| it.frame_ms)];
    assert!(particles > 0.0, "{name} has no particles while it is timed");
    let each = (step + frame) * 1e6 / particles;
    println!("| {name} | {instances} | {particles:.0} | {step:.3} | {frame:.3} | {each:.1} |");
    each
}

pub fn gallery() {
    let mut scripts: Vec<_> = fs::read_dir(GALLERY).unwrap().map(|entry| entry.unwrap().path()).collect();
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "lua"));
    scripts.sort();
    println!("| effect | instances | particles | ms a step | ms a frame | ns a particle |\n|---|---|---|---|---|---|");
    let logarithms: f64 = scripts.iter().map(|script| print_row(script).ln()).sum();
    println!("| geometric mean | | | | | {:.1} |\n", (logarithms / scripts.len() as f64).exp());
}
