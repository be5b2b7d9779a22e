//! Which of a folder's scripts are effects.

use serde_json::{Value, json};

use super::{folder, run};

#[test]
fn a_script_is_an_effect_or_a_module_by_what_it_returns() {
    let effects = [
        ("braces.lua", "local base = require 'base'\nreturn base { rate = 9 }", true),
        ("named_m.lua", "local M = fx.emitter { rate = 9 }\nreturn M", true),
        ("indexed.lua", "return require('list')[1]", true),
        ("indented.lua", "do\n  return require 'braces'\nend", true),
        ("commented.lua", "return fx.emitter { rate = 9 }\n--[[\nreturn {}\n]]", true),
        ("with_globals.lua", "SIZE = 4\nrequire 'reads_global'\nrequire 'sets_global'\nreturn SPARKS", true),
        ("invalid.lua", "local base = require 'base'\nreturn base { rate = -1 }", false),
        ("unfinished.lua", "return {", false),
        ("raising.lua", "error('no')\nreturn {}", false),
        ("no_return.lua", "local base = require 'base'\nbase { rate = 9 }", false),
    ];
    let others = [
        ("base.lua", "local function make(keys) return fx.emitter(keys) end\nreturn make"),
        ("list.lua", "return { fx.emitter { rate = 9 } }"),
        ("class.lua", "print('a module ran')\nreturn setmetatable({}, {})"),
        ("helpers.lua", "function twice(x) return 2 * x end"),
        ("reads_global.lua", "return { size = SIZE * 2 }"),
        ("sets_global.lua", "SPARKS = fx.emitter { rate = 9 }"),
        ("moonspark.d.lua", "fx = {}"),
        ("folder.lua/a.lua", "return {"),
    ];
    let folder = folder(&[&effects.map(|(name, text, _)| (name, text))[..], &others].concat());
    let (status, out, log) = run(&folder, "check . --json");
    let verdict = |line| {
        let report: Value = serde_json::from_str(line).unwrap();
        (report["path"].as_str().unwrap()[2..].to_owned(), report["ok"].clone())
    };
    let verdicts: Value = out.lines().map(verdict).collect();
    assert_eq!(verdicts, effects.iter().map(|(name, _, is_ok)| (*name, json!(is_ok))).collect::<Value>());
    assert!(status == 1 && !log.contains("a module ran"), "{log}");

    let (status, _, log) = run(&folder, "render . -o out --size 8x8");
    assert!(status == 1 && log.contains("4 of 10 failed") && folder.path().join("out/braces.png").exists(), "{log}");
}

#[test]
fn what_a_script_prints_as_it_loads_is_shown_once() {
    let (_, _, log) = run(&folder(&[("a.lua", "print('loading') return fx.emitter { rate = 9 }")]), "check .");
    assert_eq!(log.matches("loading").count(), 1, "{log}");
}
