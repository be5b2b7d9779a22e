//! Every shipped script compiles cleanly, plays as it was recorded, and looks as it did. `MOONSPARK_BLESS=1` rewrites
//! the recordings and the snapshots.

mod comparison;
mod playback;
mod recording;
mod replay;
mod snapshots;

use std::{collections::BTreeSet, env, fs};

use moonspark::{ParamKind, Tier, Value};

use crate::support::{Scene, moonspark, repository};

fn is_blessing() -> bool {
    env::var_os("MOONSPARK_BLESS").is_some_and(|value| value == "1")
}

/// The names of the files in a folder that have an extension, without it.
fn stems(folder: &str, extension: &str) -> BTreeSet<String> {
    let paths = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect()
}

fn scripts() -> BTreeSet<String> {
    let names = stems("scripts", "lua");
    assert!(!names.is_empty());
    names
}

#[test]
fn previews_have_no_bloom_and_their_drives_only_move_and_send() {
    for folder in ["scripts", "scripts/lib"] {
        for name in stems(folder, "lua") {
            let text = fs::read_to_string(repository(&format!("{folder}/{name}.lua"))).unwrap();
            for word in ["bloom =", "host:set", "host:share"] {
                assert!(!text.contains(word), "{folder}/{name}.lua has `{word}`");
            }
        }
    }
}

#[test]
fn every_script_passes_check_with_no_warning_and_only_compiled_rules() {
    assert_check_is_clean(&[]);
    assert_check_is_clean(&["--no-preview"]);
}

fn assert_check_is_clean(options: &[&str]) {
    let files: Vec<_> = scripts().iter().map(|name| format!("{name}.lua")).collect();
    let mut check = moonspark(&repository("scripts"));
    let output = check.args(["check", "--json", "--budget", "60"]).args(options).args(&files).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(text.lines().count(), files.len());
    for line in text.lines() {
        let report: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!(report["warnings"], serde_json::json!([]), "{line}");
        assert!(report["rules"].as_array().unwrap().iter().all(|rule| rule["tier"] != "lua"), "{line}");
    }
}

#[test]
fn every_script_stays_compiled_through_clicks_and_the_ends_of_its_sliders() {
    for name in scripts() {
        let mut scene = Scene::shipped(&name);
        let params = scene.runtime.effect(scene.effect).unwrap().params().to_vec();
        for param in params {
            let settings = match param.kind {
                ParamKind::Number { min, max, .. } => [min, max]
                    .map(|end| end.unwrap_or_else(|| panic!("{name}: {} has no slider", param.name)).into())
                    .into(),
                ParamKind::Choice(choices) => choices,
                ParamKind::Bool => vec![true.into(), false.into()],
                _ => Vec::new(),
            };
            for value in settings.into_iter().chain([param.default]) {
                let Some(mut instance) = scene.runtime.instance(scene.id) else { break };
                instance.set(&param.name, value).unwrap();
                instance.send("click", Value::map([("x", 200.0), ("y", 100.0)]));
                scene.run(2);
            }
        }
        for emitter in scene.runtime.effect(scene.effect).unwrap().emitters() {
            assert!(emitter.rules.iter().all(|rule| rule.tier != Tier::Lua), "{name}: {emitter:?}");
            assert_eq!(emitter.invalid, 0, "{name}: {emitter:?}");
        }
    }
}
