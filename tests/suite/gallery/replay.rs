//! Every effect of the gallery plays as it was recorded in `tests/recordings`, on each tier of the CPU.
//!
//! An effect is played with seed 0 and its preview driving. Its recording has every signal and, after three of its
//! steps, each emitter's count and a few evenly spread particles. A change to the random draws changes the recordings,
//! and is allowed; say so in the commit that makes them again.

use std::{fs, sync::Once, time::Duration};

use moonspark::{Config, Tier};

use super::{comparison::differences, is_blessing, playback::Playback, recording, scripts, stems};
use crate::support::{config, repository};

/// The VM computes in doubles, and these effects magnify that difference in rounding until their particles are in other
/// places. In the VM, only their counts and signals are compared.
const CHAOTIC: [&str; 1] = ["flock"];

fn play(name: &str, mut config: Config) -> Playback {
    (config.limits.load_time, config.limits.step_time) = (Duration::MAX, Duration::MAX);
    Playback::of(&repository(&format!("scripts/{name}.lua")), config)
}

fn assert_all_play_as_recorded(played_with: &Config) {
    let path = |name: &str| repository(&format!("tests/recordings/{name}.txt"));
    // The other tests wait here, so that none reads a recording while it is being written.
    static BLESSING: Once = Once::new();
    if is_blessing() {
        let record = |name: &String| fs::write(path(name), recording::write(&play(name, config()))).unwrap();
        BLESSING.call_once(|| scripts().iter().for_each(record));
    }
    assert_eq!(stems("tests/recordings", "txt"), scripts(), "each script has one recording");

    let mut report = String::new();
    for name in scripts() {
        let mut recorded = recording::read(&fs::read_to_string(path(&name)).unwrap());
        assert!(!recorded.groups.is_empty(), "{name} has no recorded particles");
        if played_with.tier == Some(Tier::Lua) && CHAOTIC.contains(&&*name) {
            recorded.groups.iter_mut().for_each(|group| group.sample.clear());
        }
        let found = differences(&play(&name, played_with.clone()), &recorded);
        report.extend(found.iter().map(|difference| format!("{name}.lua: {difference}\n")));
    }
    assert!(report.is_empty(), "the gallery plays differently; MOONSPARK_BLESS=1 accepts that:\n{report}");
}

#[test]
fn the_gallery_plays_as_recorded() {
    assert_all_play_as_recorded(&config());
}

#[test]
fn the_gallery_plays_as_recorded_without_machine_code() {
    let mut config = config();
    config.machine_code = false;
    assert_all_play_as_recorded(&config);
}

#[test]
fn the_gallery_plays_as_recorded_in_the_vm() {
    let mut config = config();
    config.tier = Some(Tier::Lua);
    assert_all_play_as_recorded(&config);
}

#[test]
fn the_comparison_passes_rounding_and_names_anything_more() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("pulse.lua");
    let text = "return fx.effect { start = function(e) e:signal('ready') end,
        fx.emitter { name = 'pulse', burst = 1, color = '#408080' } }";
    fs::write(&script, text).unwrap();
    let play = || Playback::of(&script, config());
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
