//! The manual and the files of `moonspark new`, held against the running library.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use moonspark::{
    Config, Limits, Tier, Value,
    tools::{Guide, Owner, guides},
};

use crate::support::{Scene, config, moonspark, repository};

const DEFINITIONS: &str = "src/script/lua/moonspark.d.lua";
/// Too unlike any real name to get a suggestion, so the error lists them all.
const STRANGER: &str = "qqqqqqqqqq";

type Names = BTreeSet<String>;

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}")).replace("\r\n", "\n")
}

/// The paths of the Markdown files at the top of the repository and in `docs`.
fn pages() -> Vec<String> {
    let within = |folder: &'static str| {
        let names = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        names.map(move |name| format!("{folder}{}", name.to_string_lossy()))
    };
    within("").chain(within("docs/")).filter(|path| path.ends_with(".md")).collect()
}

/// The Lua blocks of a page, each with its `page:line`.
fn examples(page: &str) -> Vec<(String, String)> {
    let text = read(page);
    let (mut lines, mut found) = (text.lines().zip(1..), Vec::new());
    while let Some((_, number)) = lines.find(|line| line.0.trim() == "```lua") {
        let script: Vec<&str> = lines.by_ref().map(|line| line.0).take_while(|line| line.trim() != "```").collect();
        found.push((format!("{page}:{number}"), script.join("\n")));
    }
    found
}

/// Plays an example for three seconds, with the files that examples use, and sends it a click.
fn play(config: Config, place: &str, script: &str) -> Scene {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 16, 8);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&[255; 16 * 8 * 4]).unwrap();
    let module = b"return { blow = function(p, dt) p.vx = p.vx + 50 * dt end }";
    let files = [("main.lua", script.as_bytes()), ("images/flame.png", &image), ("lib/wind.lua", module)];

    let mut scene = Scene::with(config, &files).unwrap_or_else(|error| panic!("{place}: {error:#}"));
    scene.instance().send("click", Value::map([("x", 100.0), ("y", 100.0)]));
    if let Err(error) = scene.try_run(180) {
        panic!("{place}: {error:#}");
    }
    scene
}

#[test]
fn every_lua_example_runs_on_its_own_tier_and_in_the_vm() {
    let all: Vec<_> = pages().iter().flat_map(|page| examples(page)).collect();
    assert!(all.len() >= 10, "only {} examples were found", all.len());
    for (place, script) in &all {
        for tier in [None, Some(Tier::Lua)] {
            let mut config = config();
            config.tier = tier;
            play(config, place, script);
        }
    }
}

#[test]
fn examples_in_the_manual_give_no_warning() {
    let pages = ["tutorial", "scripts", "behaviors", "fast-rules", "coming-from"];
    for (place, script) in pages.iter().flat_map(|page| examples(&format!("docs/{page}.md"))) {
        let scene = play(config(), &place, &script);
        let warnings = scene.runtime.effect(scene.effect).unwrap().warnings();
        assert_eq!(warnings, [], "{place}");
    }
}

/// The names that the library offers when `script` uses an unknown one in place of its `?`.
fn choices(script: &str) -> Names {
    let script = script.replace('?', STRANGER);
    let played = Scene::with(config(), &[("main.lua", script.as_bytes())]).and_then(|mut s| s.try_run(2).map(drop));
    let error = played.expect_err(&script);
    let (_, list) = error.message().split_once("the choices are ").unwrap_or_else(|| panic!("{error}"));
    list.split(" (").next().unwrap().split(", ").map(str::to_owned).collect()
}

/// The keys of one of a script's global tables.
fn keys_of(table: &str) -> Names {
    let start = format!("function(e) for name in pairs({table}) do e:signal(name) end end");
    let mut scene = Scene::new(&format!("return fx.effect {{ start = {start} }}"));
    scene.run(1).signals().iter().map(|signal| signal.0.to_owned()).collect()
}

/// What a particle has in `spawn`. The error leaves out `index`, which the other rules lack.
fn in_spawn(keys: &str) -> Names {
    let mut names = choices(&format!("return {keys}, spawn = function(p) p.x = p.index p.x = p.? end }}"));
    names.insert("index".into());
    names
}

/// Each part of the API: its class in the definitions, its headings in the reference, and its real names.
fn api() -> Vec<(&'static str, &'static [&'static str], Names)> {
    let beam = "fx.beam { from = { 0, 0 }, to = { 1, 0 }";
    let of_point = &choices(&format!("return {beam}, point = function(p) p.x = p.? end }}")) | &["index".into()].into();
    let functions =
        &["Values for keys", "Shapes", "Randomness", "Arithmetic and colour", "behaviors: Motion", "behaviors: Look"];
    vec![
        ("fx", functions, keys_of("fx")),
        ("fx.EffectKeys", &["Effect"], choices("return fx.effect { ? = 1 }")),
        ("fx.ParamKeys", &["Params"], choices("return fx.effect { params = { a = { ? = 1 } } }")),
        ("fx.PreviewKeys", &["Preview"], choices("return fx.effect { preview = { ? = 1 } }")),
        ("fx.EmitterKeys", &["Emitter", "Look", "Height and the ground"], choices("return fx.emitter { ? = 1 }")),
        ("fx.CanvasKeys", &["Canvases"], choices("return fx.canvas { ? = 1 }")),
        ("fx.ShadowKeys", &["Shadows"], choices("return fx.emitter { shadow = { ? = 1 } }")),
        ("fx.BehaviorKeys", &[], choices("return fx.emitter { fx.behavior { ? = 1 } {} }")),
        ("fx.BurstKeys", &["Bursts"], choices("return fx.emitter { burst = { { ? = 1 } } }")),
        ("fx.SheetKeys", &["Textures"], choices("return fx.emitter { texture = { 'dot', ? = 1 } }")),
        ("fx.TrailKeys", &["Trails"], choices("return fx.emitter { trail = { ? = 1 } }")),
        ("fx.Pixel", &["Pixel rules"], choices("return fx.emitter { pixel = function(s) return s.? end }")),
        ("fx.CollideKeys", &["Collision"], choices("return fx.emitter { collide = { ? = 1 } }")),
        ("fx.NeighborKeys", &["Neighbours"], choices("return fx.emitter { neighbors = { ? = 1 } }")),
        (
            "fx.PlayValues",
            &["Children"],
            choices(
                "return fx.effect { children = { a = fx.emitter {} }, start = function(e) e:play('a', { ? = 1 }) end }",
            ),
        ),
        (
            "fx.ColliderKeys",
            &["The preview's colliders"],
            choices("return fx.effect { preview = { colliders = { { circle = { 0, 0, 1 }, ? = 1 } } } }"),
        ),
        ("fx.FieldKeys", &[], choices("return fx.effect { preview = { shared = { a = fx.field { ? = 1 } } } }")),
        ("fx.BeamKeys", &["Beam", "Look", "Height and the ground"], choices("return fx.beam { ? = 1 }")),
        ("fx.Particle", &["Particle"], in_spawn("fx.emitter { burst = 1")),
        ("fx.Node", &["Particle", "Nodes and points"], in_spawn(beam)),
        ("fx.Point", &["Particle", "Nodes and points"], of_point),
        ("fx.Instance", &["Instance"], choices("return fx.effect { start = function(e) return e.? end }")),
        ("fx.Bounds", &[], choices("return fx.effect { start = function(e) return e.bounds.? end }")),
        (
            "fx.Host",
            &["The preview's host"],
            choices("return fx.effect { preview = { drive = function(h) h:?() end } }"),
        ),
    ]
}

#[track_caller]
fn assert_same(what: &str, written: &Names, real: &Names) {
    let (missing, invented) = (real - written, written - real);
    assert!(missing.is_empty() && invented.is_empty(), "{what} lacks {missing:?}, and should not have {invented:?}");
}

/// The members of each class and global table in the definitions, inherited ones included, each with its type.
fn definitions() -> BTreeMap<String, BTreeMap<String, String>> {
    let (mut classes, mut class) = (BTreeMap::<String, BTreeMap<_, _>>::new(), String::new());
    for line in read(DEFINITIONS).lines() {
        if let Some(rest) = line.strip_prefix("---@class ") {
            let (name, parent) = rest.split_once(": ").unwrap_or((rest, ""));
            class = name.to_owned();
            classes.insert(class.clone(), classes.get(parent).cloned().unwrap_or_default());
        } else if let Some(rest) = line.strip_prefix("---@field ").filter(|rest| !rest.starts_with('[')) {
            let (name, of_type) = rest.split_once(' ').unwrap();
            classes.get_mut(&class).unwrap().insert(name.trim_end_matches('?').into(), of_type.into());
        } else if let Some(rest) = line.strip_prefix("function ") {
            let path = rest.split('(').next().unwrap();
            let (owner, name) = match path.split_once(':') {
                Some((_, method)) => (&*class, method),
                None => path.split_once('.').unwrap(),
            };
            classes.entry(owner.into()).or_default().insert(name.into(), "function".into());
        }
    }
    classes
}

/// The cells of each row of the tables under a heading, up to the next heading of any level. The heading may be on the page
/// about behaviors instead.
fn rows(page: &str, heading: &str) -> Vec<Vec<String>> {
    let (page, heading) =
        heading.strip_prefix("behaviors: ").map_or((page, heading), |rest| ("docs/behaviors.md", rest));
    let text = read(page);
    let mut lines = text.lines().skip_while(|line| !line.starts_with('#') || line.trim_matches(['#', ' ']) != heading);
    assert!(lines.next().is_some(), "{page} has no heading '{heading}'");
    let rows =
        lines.take_while(|line| !line.starts_with('#')).filter_map(|row| row.strip_prefix('|')?.strip_suffix('|'));
    rows.map(|row| row.split('|').map(|cell| cell.trim().to_owned()).collect()).collect()
}

/// The code in the first column of the tables under a heading.
fn first_column(page: &str, heading: &str) -> Vec<String> {
    rows(page, heading).iter().flat_map(|row| row[0].split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

/// Each part of the table of keys, with its class in the definitions and its headings in the reference.
const KEY_TABLES: [(Owner, &str, &[&str]); 7] = [
    (Owner::Canvas, "fx.CanvasKeys", &["Canvases"]),
    (Owner::Shadow, "fx.ShadowKeys", &["Shadows"]),
    (Owner::Emitter, "fx.EmitterKeys", &["Emitter", "Look", "Height and the ground"]),
    (Owner::Beam, "fx.BeamKeys", &["Beam", "Look", "Height and the ground"]),
    (Owner::Trail, "fx.TrailKeys", &["Trails"]),
    (Owner::Collide, "fx.CollideKeys", &["Collision"]),
    (Owner::Neighbors, "fx.NeighborKeys", &["Neighbours"]),
];

#[test]
fn the_definitions_have_the_words_of_every_key() {
    let (definitions, text) = (definitions(), read(DEFINITIONS));
    let expand = |of_type: &str| {
        let alias = text.lines().find_map(|line| line.strip_prefix(&format!("---@alias {of_type} ")));
        alias.unwrap_or(of_type).to_owned()
    };
    for (owner, class, _) in KEY_TABLES {
        for Guide { name, choices, words, .. } in guides(owner) {
            let types: String = definitions[class][name].split('|').map(expand).collect();
            let written = types.split('"').skip(1).step_by(2).map(str::to_owned).collect();
            let real = choices.iter().chain(words).map(|word| word.to_string()).collect();
            assert_same(&format!("{class}'s {name} in {DEFINITIONS}"), &written, &real);
        }
    }
}

#[test]
fn the_script_reference_has_the_forms_the_default_and_the_words_of_every_key() {
    let page = "docs/scripts.md";
    let text = read(page);
    for (owner, _, headings) in KEY_TABLES {
        let rows: Vec<_> = headings.iter().flat_map(|heading| rows(page, heading)).collect();
        for Guide { name, start, choices, words, takes_range, takes_curve, .. } in guides(owner) {
            let row = rows.iter().find(|row| row[0].contains(&format!("`{name}`"))).expect(name);
            let [_, forms @ .., default, _] = &row[..] else { panic!("{row:?}") };
            assert_eq!(['R', 'C'].map(|form| forms.concat().contains(form)), [takes_range, takes_curve], "{row:?}");
            // Some defaults are in prose, such as "no end".
            if default.parse::<f64>().is_ok() || default.starts_with('`') && default.ends_with('`') {
                assert_eq!(default.trim_matches('`'), start.replace('\'', "\""), "{row:?}");
            }
            // The built-in textures and the spaces are listed in sections of their own.
            let place = if matches!(name, "texture" | "space") { &text } else { &row.concat() };
            for word in choices.iter().chain(words) {
                assert!(place.contains(&format!("`\"{word}\"`")), "{page} lacks {name}'s {word}");
            }
        }
    }
}

#[test]
fn the_definitions_have_exactly_the_names_of_the_api() {
    let definitions = definitions();
    for (class, _, real) in api() {
        assert_same(&format!("{class} in {DEFINITIONS}"), &definitions[class].keys().cloned().collect(), &real);
    }
    let math = keys_of("math");
    assert!(definitions["math"].keys().all(|name| math.contains(name)), "{:?}", definitions["math"]);
}

#[test]
fn every_field_and_function_in_the_definitions_is_explained() {
    let text = read(DEFINITIONS);
    let lines: Vec<&str> = text.lines().collect();
    let is_prose = |line: &str| line.starts_with("---") && !line.starts_with("---@");
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with("---@field ") {
            assert!(is_prose(lines[at - 1]), "{line}");
        } else if line.starts_with("function ") {
            assert!(lines[..at].iter().rev().take_while(|line| !line.is_empty()).any(|line| is_prose(line)), "{line}");
        }
    }
}

#[test]
fn the_script_reference_has_exactly_the_names_of_the_api() {
    let (page, math) = ("docs/scripts.md", keys_of("math"));
    for (class, headings, real) in api() {
        if headings.is_empty() {
            let text = read(page) + &read("docs/behaviors.md");
            real.iter().for_each(|name| assert!(text.contains(&format!("`{name}`")), "{page} lacks {class}'s {name}"));
            continue;
        }
        let mut written = Names::new();
        for code in headings.iter().flat_map(|heading| first_column(page, heading)) {
            let path = code.split('(').next().unwrap();
            match path.strip_prefix("math.") {
                Some(name) => assert!(math.contains(name), "there is no {path}"),
                None => drop(written.insert(path.rsplit(['.', ':']).next().unwrap().into())),
            }
        }
        assert_same(&format!("{headings:?} in {page}"), &written, &real);
    }
}

#[test]
fn the_manual_and_the_definitions_have_exactly_the_params_of_each_built_in_behavior() {
    let definitions = read(DEFINITIONS);
    let rows = ["Motion", "Look"].into_iter().flat_map(|heading| rows("docs/behaviors.md", heading).split_off(2));
    let rows: Vec<_> = rows.collect();
    assert_eq!(rows.len(), fs::read_dir(repository("src/script/lua/behaviors")).unwrap().count());
    for row in rows {
        let name = row[0].trim_matches('`');
        let real = choices(&format!("return fx.emitter {{ {name} {{ ? = 1 }} }}"));
        let written = row[1].split('`').skip(1).step_by(2).filter(|code| !code.starts_with('{'));
        assert_same(name, &written.map(str::to_owned).collect(), &real);
        let (before, _) = definitions.split_once(&format!("function {name}(")).unwrap();
        let declared = before.rsplit_once("values? {").unwrap().1.split(' ').filter_map(|word| word.strip_suffix("?:"));
        assert_same(name, &declared.map(str::to_owned).collect(), &real);
    }
}

#[test]
fn the_sandbox_page_lists_exactly_the_fields_of_limits() {
    let debug = format!("{:#?}", Limits::default());
    let fields = debug.lines().filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned())).collect();
    let written = first_column("docs/sandbox.md", "Limits that a host can set").into_iter().collect();
    assert_same("docs/sandbox.md", &written, &fields);
}

#[test]
fn the_command_line_page_has_every_command_and_option() {
    let page = read("docs/command-line.md");
    let help = |args: &[&str]| {
        String::from_utf8(moonspark(&repository("")).args(args).arg("--help").output().unwrap().stdout).unwrap()
    };
    let overview = help(&[]);
    let listed =
        overview.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|l| l.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"render"), "{overview}");
    for command in commands {
        assert!([format!("`moonspark {command} "), format!("[{command}]")].iter().any(|form| page.contains(form)));
        let text = help(&[command]);
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
        for option in words.filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(page.contains(&format!("`{option}")), "{command}'s {option} is not in the manual");
        }
    }
}

#[test]
fn new_writes_a_starter_that_checks_clean_and_compiles() {
    let folder = tempfile::tempdir().unwrap();
    assert!(moonspark(folder.path()).args(["new", "mods/glow"]).output().unwrap().status.success());
    let written = |name: &str| fs::read_to_string(folder.path().join("mods").join(name)).unwrap();
    assert!(written("glow.lua").contains("`moonspark glow.lua`"));
    assert!(written("moonspark.d.lua").starts_with("---@meta"));
    assert!(serde_json::from_str::<serde_json::Value>(&written(".luarc.json")).unwrap().is_object());

    // The whole folder gives one report, so the definitions are not taken for an effect.
    let output = moonspark(folder.path()).args(["check", "mods", "--json", "--budget", "60"]).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&report["ok"], &report["warnings"]), (&true.into(), &serde_json::json!([])), "{report}");
    let rules = report["rules"].as_array().unwrap();
    assert!(!rules.is_empty() && rules.iter().all(|rule| rule["tier"] == "simd"), "{report}");
    assert!(!play(config(), "the starter", &written("glow.lua")).rows().is_empty());
}

#[test]
fn new_never_overwrites_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let mine = ["old.lua", "moonspark.d.lua", ".luarc.json"].map(|name| folder.path().join(name));
    mine.iter().for_each(|path| fs::write(path, "mine").unwrap());
    for (name, status) in [("old", 1), ("old.lua", 1), ("fresh", 0)] {
        assert_eq!(
            moonspark(folder.path()).args(["new", name]).output().unwrap().status.code(),
            Some(status),
            "{name}"
        );
        mine.iter().for_each(|path| assert_eq!(fs::read_to_string(path).unwrap(), "mine"));
    }
    assert!(folder.path().join("fresh.lua").is_file());
}
