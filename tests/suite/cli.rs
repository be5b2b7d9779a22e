//! The commands that need no window.

mod control_codes;
mod drawing;
mod folders;
mod losses;
mod overwriting;
mod packs;

use std::{fs, path::MAIN_SEPARATOR};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::moonspark;

const MOVER: &str = "return fx.effect { params = { tint = '#ffffff', n = 1 }, tick = function(e) if e.time < 0.02 then e:signal('hi', { n = 1 }) end end,
    fx.emitter { burst = function(e) return e.params.n end, lifetime = math.huge, texture = 'square', direction = 0, speed = 24, alpha = 0.5,
      attrs = { on = true }, color = function(e) return e.params.tint end } }";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    }
    folder
}

/// The exit status, stdout and stderr.
fn run(folder: &TempDir, words: &str) -> (i32, String, String) {
    // A time limit that a busy machine won't trip.
    let budget: &[&str] =
        if words.starts_with("completions") || words.contains("--budget") { &[] } else { &["--budget", "60"] };
    let done = moonspark(folder.path())
        .args(words.split(' '))
        .args(budget)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .env_remove("XDG_RUNTIME_DIR")
        .output()
        .unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[track_caller]
fn lines(folder: &TempDir, words: &str) -> Vec<Value> {
    let (status, out, errors) = run(folder, words);
    assert_eq!(status, 0, "{errors}");
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn bench_counts_a_straight_trail_for_each_of_its_steps() {
    let folder =
        folder(&[("a.lua", "return fx.emitter { burst = 1, lifetime = 9, speed = 60, trail = { duration = 1 } }")]);
    let report = &lines(&folder, "bench a.lua --json --steps 10")[0];
    assert!((61.0..=64.0).contains(&report["particles"].as_f64().unwrap()), "{report}");
}

#[test]
fn dump_prints_signals_and_particles_alike_at_any_frame_rate() {
    let folder = folder(&[("a.lua", MOVER)]);
    let command = "dump a.lua --steps 7 --every 3 --set tint=ff0000 --set n=2 --size 10x10";
    let rows = lines(&folder, command);
    assert_eq!(rows[0], json!({ "step": 1, "kind": "signal", "name": "hi", "args": { "n": 1 } }));
    assert_eq!(
        rows[1..].iter().map(|row| json!([row["step"], row["id"]])).collect::<Value>(),
        json!([[3, 0], [3, 1], [6, 0], [6, 1]])
    );
    assert_eq!(
        json!([rows[1]["y"], rows[1]["lifetime"], rows[1]["attrs"], rows[1]["drawn"]["g"]]),
        json!([5.0, null, { "on": true }, 0.0])
    );
    for fps in [1, 25, 144] {
        assert_eq!(lines(&folder, &format!("{command} --fps {fps}")), rows);
    }
}

#[test]
fn check_reports_every_script_and_fails_if_one_does() {
    let folder = folder(&[
        ("slow.lua", "return fx.emitter { update = function(p)\n pcall(error) end }"),
        ("bad.lua", "\nreturn fx.emitter { rte = 1 }"),
    ]);
    let (status, out, _) = run(&folder, "check bad.lua slow.lua --json");
    let reports: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        json!([status, reports[0]["ok"], reports[0]["errors"][0]["line"], reports[1]["ok"]]),
        json!([1, false, 2, true])
    );
    assert_eq!(json!([reports[1]["rules"][0]["tier"], reports[1]["rules"][0]["line"]]), json!(["lua", 2]));
}

#[test]
fn bench_counts_every_instance() {
    assert_eq!(
        lines(&folder(&[("a.lua", MOVER)]), "bench a.lua --instances 5 --set n=3 --warmup 1 --steps 2 --json")[0]["particles"],
        15.0
    );
}

#[test]
fn faults_exit_with_1_and_bad_usage_with_2() {
    let folder = folder(&[
        ("a.lua", MOVER),
        ("mod/b.lua", "return require 'a'"),
        ("late.lua", "return fx.effect { tick = function() error('\\27[2J') end }"),
    ]);
    let cases = [
        ("dump mod/b.lua --root .", 0, ""),
        ("dump mod/b.lua", 1, &format!("mod{MAIN_SEPARATOR}b.lua:1: can't find 'a.lua'")),
        ("dump gone.lua", 1, "gone.lua"),
        ("dump late.lua", 1, "late.lua:1: \u{fffd}[2J"),
        // Other systems always have a display.
        #[cfg(target_os = "linux")]
        ("a.lua", 1, "moonspark render"),
        ("dump a.lua --set nn=1", 2, "did you mean 'n'?"),
        ("dump a.lua --set n=many", 2, "finite number"),
        ("dump a.lua --root mod", 2, "outside"),
        ("dump a.lua --size 0x0", 2, "640x360"),
        ("render a.lua -o a.lua", 2, ".png or .gif"),
        ("render a.lua -o a.png --sheet 0x0", 2, "columns and rows"),
        ("dump a.lua --budget 1e18", 2, "to 1e9"),
        ("chekc a.lua", 2, "did you mean 'check'?"),
    ];
    for (words, wanted, message) in cases {
        let (status, _, errors) = run(&folder, words);
        assert!(status == wanted && errors.contains(message) && !errors.contains('\x1b'), "{words}: {status} {errors}");
    }
}

#[test]
fn with_no_adapter_render_says_what_to_install() {
    let folder = folder(&[("a.lua", MOVER)]);
    let done = moonspark(folder.path())
        .args(["render", "a.lua", "-o", "a.png", "--budget", "60"])
        .env("WGPU_BACKEND", "noop")
        .output()
        .unwrap();
    assert!(done.status.code() == Some(1) && String::from_utf8_lossy(&done.stderr).contains("mesa-vulkan-drivers"));
}

#[test]
fn a_closed_pipe_changes_neither_the_verdict_nor_the_files_written() {
    let folder = folder(&[("a.lua", MOVER), ("bad.lua", "return fx.emitter { rat = 1 }")]);
    for (words, status) in [("check a.lua bad.lua --budget 60", 1), ("check a.lua --budget 60", 0), ("new b", 0)] {
        let (_, unread) = std::io::pipe().unwrap();
        let done = moonspark(folder.path()).args(words.split(' ')).stdout(unread).output().unwrap();
        assert_eq!(done.status.code(), Some(status), "{words}");
    }
    assert!(folder.path().join("moonspark.d.lua").exists());
}

#[test]
fn completions_name_the_commands() {
    assert!(run(&folder(&[]), "completions bash").1.contains("render"));
}

#[test]
fn set_takes_numbers_and_colours_with_commas_between() {
    let script = "return fx.effect {
        params = { size = fx.curve(1), tint = fx.gradient('#000'), pull = { default = { 0, 0 }, kind = 'pair' }, life = fx.range(1, 1) },
        fx.emitter { burst = 1, size = fx.param 'size', color = fx.param 'tint', gravity = fx.param 'pull', lifetime = fx.param 'life' } }";
    let folder = folder(&[("a.lua", script)]);
    let row = &lines(&folder, "dump a.lua --set size=0,40,0 --set tint=000,#00f,fff --set pull=0,-8 --set life=2")[0];
    let got = [&row["drawn"]["width"], &row["drawn"]["b"], &row["vy"], &row["lifetime"]];
    assert_eq!(got.map(|number| number.as_f64().unwrap().round()), [40.0, 1.0, -8.0, 2.0]);
    let (status, _, errors) = run(&folder, "dump a.lua --set pull=1,x");
    assert!(status == 2 && errors.contains("two finite numbers"), "{errors}");
}

#[test]
fn check_says_why_an_emitter_draws_nothing_and_warns_unless_that_may_be_meant() {
    let cases = [
        ("rate = 9,\nsize = 0", "a size or a scale of 0", Some(2)),
        ("burst = 1, lifetime = 0.01,\nalpha = 0", "an alpha of 0", Some(2)),
        ("rate = 9, color = '#ffffff00'", "an alpha of 0", Some(1)),
        ("speed = 9", "no births; give it a rate", Some(1)),
        ("\nrate_over_distance = 1", "until the instance moves", Some(2)),
        ("rate = 9, space = 'local', spawn = function(p) p.x = 700 end", "all out of view", Some(1)),
        ("rate = 9, spawn = function(p) p.x = 0 / 0 end", "not finite", Some(1)),
        ("rate = 9, delay = 5", "no births until 5 s", None),
        ("rate = 9, size = 0, update = function(p, dt, e) e:signal('s') end", "a size or a scale of 0", None),
        ("on_death = function(p) p:emit('main', 1) end", "no births yet", None),
    ];
    for (keys, reason, warned_line) in cases {
        let report = &lines(&folder(&[("a.lua", &format!("return fx.emitter {{ {keys} }}"))]), "check a.lua --json")[0];
        assert!(report["emitters"][0]["unseen"].as_str().is_some_and(|said| said.contains(reason)), "{report}");
        assert_eq!(report["warnings"][0]["line"].as_u64(), warned_line, "{report}");
    }
    let seen = folder(&[("a.lua", "return fx.emitter { rate = 9, size = fx.curve(0, 9), alpha = fx.curve(0, 0, 1) }")]);
    assert_eq!(lines(&seen, "check a.lua --json")[0]["emitters"][0]["unseen"], Value::Null);
}
