//! Names from scripts and from the disk never reach a terminal as control codes.

use serde_json::Value;

use super::folder;
use crate::support::moonspark;

/// Escape, delete, C1's CSI, a line separator, and bidi controls.
const CODES: &str = "\x1b[2J\x7f\u{9b}\u{2028}\u{202e}\u{2066}\u{200f}";

/// Gives stdout.
#[track_caller]
fn run_clean(folder: &tempfile::TempDir, args: &[&str]) -> String {
    let done = moonspark(folder.path()).args(args).output().unwrap();
    let [out, log] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let all = format!("{out}{log}");
    let is_code = |c: char| CODES.contains(c) && !c.is_ascii_graphic();
    assert!(!all.is_empty() && !all.contains(is_code) && !all.contains("\nforged"), "{args:?}: {all:?}");
    out
}

#[test]
fn dump_escapes_names_and_a_parser_reads_them_back() {
    let name = format!("'{}'", CODES.escape_unicode());
    let script = format!(
        "return fx.effect {{ start = function(e) e:signal({name}, {{ [{name}] = {name} }}) end,
           fx.emitter {{ name = {name}, burst = 1, attrs = {{ word = {name} }} }} }}"
    );
    let folder = folder(&[("a.lua", &script)]);
    let out = run_clean(&folder, &["dump", "a.lua", "--steps", "1", "--budget", "60"]);
    let rows: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&rows[0]["name"], &rows[0]["args"][CODES], &rows[1]["emitter"], &rows[1]["attrs"]["word"]], [CODES; 4]);
    run_clean(&folder, &["check", "a.lua", "--budget", "60"]);
    run_clean(&folder, &["check", "a.lua", "--json", "--budget", "60"]);
}

#[cfg(unix)]
#[test]
fn no_command_prints_a_files_name_raw() {
    let name = format!("{CODES}\nforged");
    let [script, pex, other] = [".lua", ".pex", "2.lua"].map(|ending| format!("{name}{ending}"));
    let folder = folder(&[(&script, "print('hi') return fx.emitter { burst = 2e4 }"), (&pex, "<a/>")]);
    let commands: [&[&str]; 10] = [
        &["check", ".", "--budget", "60"],
        &["check", ".", "--json", "--budget", "60"],
        &["render", ".", "-o", "out", "--size", "8x8", "--budget", "60"],
        &["render", &script, "-o", &name],
        &["dump", &other],
        &["dump", &script, &script],
        &["import", &pex, "-o", "b.lua"],
        &["play", &other],
        &["new", &other],
        &["new", &other],
    ];
    commands.iter().for_each(|args| drop(run_clean(&folder, args)));
}
