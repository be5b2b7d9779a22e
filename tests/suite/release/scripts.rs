//! The released gallery and the manual's examples play as they were recorded.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::Once,
};

use moonspark::{Config, Tier};

use super::{comparison::differences, playback::Playback, recording};
use crate::support::{config, repository};

/// Its value names the scripts to record again, with commas between them.
const RECORD: &str = "MOONSPARK_RECORD_RELEASE";
/// How many scripts were released.
const SCRIPTS: usize = 30;
/// These match in the VM too, but take a second or more each there.
const SLOW_IN_THE_VM: [&str; 4] = ["lightning", "neon_arena", "plasma_ball", "portal"];

fn scripts() -> Vec<PathBuf> {
    let entries = ["tests/release/gallery", "tests/release/manual"].map(|path| fs::read_dir(repository(path)).unwrap());
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut scripts: Vec<_> = paths.filter(|path| path.is_file()).collect();
    scripts.sort();
    assert_eq!(scripts.len(), SCRIPTS);
    scripts
}

fn name(script: &Path) -> &str {
    script.file_stem().unwrap().to_str().unwrap()
}

fn recording_path(script: &Path) -> PathBuf {
    repository(&format!("tests/release/recordings/{}.txt", name(script)))
}

fn record_if_asked() {
    let Ok(names) = env::var(RECORD) else { return };
    let scripts = scripts();
    for wanted in names.split(',') {
        let script = scripts.iter().find(|script| name(script) == wanted);
        let script = script.unwrap_or_else(|| panic!("{RECORD} names '{wanted}', which is not a released script"));
        fs::write(recording_path(script), recording::write(&Playback::of(script, config()))).unwrap();
    }
}

fn assert_all_play_as_recorded(scripts: &[PathBuf], config: &Config) {
    // The other tests wait here, so that none reads a recording while it is being written.
    static RECORDING: Once = Once::new();
    RECORDING.call_once(record_if_asked);

    let mut report = String::new();
    for script in scripts {
        let recorded = recording::read(&fs::read_to_string(recording_path(script)).unwrap());
        assert!(!recorded.groups.is_empty(), "{} has no recorded particles", name(script));
        let found = differences(&Playback::of(script, config.clone()), &recorded);
        report.extend(found.iter().map(|difference| format!("{}.lua: {difference}\n", name(script))));
    }
    assert!(report.is_empty(), "released scripts play differently (see tests/release/README.md):\n{report}");
}

#[test]
fn they_play_as_recorded() {
    assert_all_play_as_recorded(&scripts(), &config());
}

#[test]
fn they_play_as_recorded_without_machine_code() {
    let mut config = config();
    config.machine_code = false;
    assert_all_play_as_recorded(&scripts(), &config);
}

#[test]
fn they_play_as_recorded_in_the_vm() {
    let mut config = config();
    config.tier = Some(Tier::Lua);
    let mut quick = scripts();
    quick.retain(|script| !SLOW_IN_THE_VM.contains(&name(script)));
    assert_all_play_as_recorded(&quick, &config);
}

#[test]
fn the_comparison_passes_rounding_and_names_anything_more() {
    let play = || Playback::of(&repository("tests/release/manual/scripts_1.lua"), config());
    let recorded = recording::read(&recording::write(&play()));
    let after = |change: fn(&mut Playback)| {
        let mut playback = play();
        change(&mut playback);
        differences(&playback, &recorded).join("\n")
    };
    fn add(playback: &mut Playback, name: &str, amount: f64) {
        *playback.groups[0].rows[0].values.get_mut(name).unwrap() += amount;
    }
    assert_eq!(after(|played| add(played, "x", 0.01)), "");
    assert_eq!(after(|played| add(played, "rotation", std::f64::consts::TAU)), "");
    assert_eq!(after(|played| add(played, "x", 1.0)), "step 5 pulse Particle, id 0: x is 641.0000, not 640");
    assert_eq!(after(|played| add(played, "r", f64::NAN)), "step 5 pulse Particle, id 0: r is NaN, not 0.251");
    assert_eq!(after(|played| drop(played.groups.remove(0))), "step 5 pulse Particle: 0 are alive, not 1");
    assert!(after(|played| drop(played.signals.remove(0))).starts_with("signal 0 is "));
}
