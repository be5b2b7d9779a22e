//! The `moonspark` command beside the first release's, which `make bench` builds.

use std::{fs, path::Path, process::Command};

use crate::{HERE, Medians};

const OURS: &str = env!("CARGO_BIN_EXE_moonspark");
const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/first-release/target/release/moonspark");
const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/release/gallery");

/// Nanoseconds that a step and a frame take for each particle.
fn cost(program: &str, script: &Path, options: &str) -> f64 {
    let mut command = Command::new(program);
    command.arg("bench").arg(script).args("--json --threads 1 --budget 20".split(' ')).args(options.split(' '));
    let done = command.output().expect("`make bench` builds the first release");
    let report: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    let [step, frame, particles] = ["step_ms", "frame_ms", "particles"].map(|name| report[name].as_f64().unwrap());
    (step + frame) * 1e6 / particles
}

/// Prints a row, and gives how many times faster this build is.
fn compare(name: &str, script: &Path, options: &str) -> f64 {
    let Medians { theirs, ours, ratio } =
        Medians::of(|| cost(RELEASED, script, options), || cost(OURS, script, options));
    println!("| {name} | {theirs:.1} | {ours:.1} | {ratio:.2} |");
    ratio
}

/// Gives the geometric mean of the gallery's ratios.
pub fn gallery() -> f64 {
    println!("| effect | first release, ns a particle | this build | times faster |\n|---|---|---|---|");
    let mut scripts: Vec<_> = fs::read_dir(GALLERY).unwrap().map(|entry| entry.unwrap().path()).collect();
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "lua"));
    scripts.sort();
    let mut product = 1.0;
    for script in &scripts {
        let name = script.file_stem().unwrap().to_string_lossy();
        // A hundred of these would pass the limit on particles, or take the release seconds a step.
        let instances = match &*name {
            "fireworks" | "neon_arena" => 5,
            "portal" => 10,
            _ => 100,
        };
        product *= compare(
            &format!("{name} × {instances}"),
            script,
            &format!("--instances {instances} --warmup 60 --steps 60"),
        );
    }
    let mean = product.powf(1.0 / scripts.len() as f64);
    println!("| geometric mean | | | {mean:.2} |");

    for script in ["fountain", "spark"] {
        let path = Path::new(HERE).join(format!("effects/{script}.lua"));
        compare(&format!("one large {script}"), &path, "--warmup 200");
        compare(&format!("2,000 small {script}s"), &path, "--warmup 200 --instances 2000 --set rate=25");
    }
    compare("sparks in the VM", &Path::new(HERE).join("effects/spark.lua"), "--tier lua --warmup 10 --steps 10");
    println!();
    mean
}
