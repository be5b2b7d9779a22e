//! Structure, handles, tracks, variants and exports.

use std::fs;

use super::{FIELD, open_script};
use crate::support::{display::eventually, moonspark, window::Window};

const LONE: &str = "-- Mine.\nreturn fx.emitter {\n  name = \"a\",\n  rate = 9,\n  shape = fx.circle(50),\n  speed = 40,\n  direction = -math.pi / 2,\n}\n";

fn open_paused(script: &str) -> Window {
    let window = open_script("a.lua", script);
    window.click_on(&["Pause"]);
    window
}

#[test]
fn emitters_and_behaviors_are_added_copied_renamed_moved_and_deleted_and_all_is_undone() {
    let window = open_paused(LONE);
    window.save(
        "sway.lua",
        "return fx.behavior { params = { reach = 5 }, update = function(p, dt, e, b) p.x += b.reach end }",
    );
    let (add, rows) = (["Label:BEHAVIORS", "+ Add a behavior"], "Label:EMITTERS");
    ["toss", "sway", "wave"].into_iter().for_each(|behavior| window.choose(&add, behavior));
    window.type_in(&["Label:reach", FIELD], "7");
    window.choose(&[rows, "Options of sway"], "Move up");
    window.choose(&[rows, "Options of wave"], "Remove");
    window.choose(&["Label:toss", "Label:emit", "ComboBox:"], "a");
    window.click_on(&[rows, "Switch toss"]);
    window.type_in(&[rows, "Label:name", FIELD], "b");
    window.choose(&[rows, "Options of b"], "Duplicate");
    window.type_in(&[rows, "Label:name", FIELD], "b");
    window.find(&["Label:Can't rename b_2: another emitter is called 'b'."]);
    window.choose(&[rows, "+ Add an emitter"], "canvas");
    window.choose(&[rows, "Options of b_2"], "Move into canvas");
    window.choose(&[rows, "Options of canvas"], "Move up");
    window.keep_screenshot("structure");
    window.choose(&[rows, "Options of b"], "Delete");
    let wanted = "-- Mine.
local sway = require \"sway\"

return fx.effect {
  fx.canvas {
    name = \"canvas\",

    fx.emitter {
      name = \"b_2\",
      rate = 9,
      shape = fx.circle(50),
      speed = 40,
      direction = -math.pi / 2,
      sway { reach = 7 },
      false and fx.toss { emit = \"b\" },
    },
  },
}
";
    assert_eq!(window.saved(), wanted);
    window.press(&["ctrl+z"; 14].join(" "));
    window.settle();
    assert_eq!(window.saved(), LONE);
}

#[test]
fn a_shape_a_direction_a_spread_a_point_and_colliders_are_dragged_on_the_stage() {
    let window = open_paused(&LONE.replace("2,\n}", "2,\n  fx.attract {},\n}"));
    window.press("1");
    window.settle();
    let middle = window.find(&["Stage"]).middle();
    let at = |x: i32, y: i32| [middle[0].strict_add_signed(x), middle[1].strict_add_signed(y)];
    for (handle, to) in [
        ("Radius", at(200, 0)),
        ("Direction", at(-150, 0)),
        ("Spread", at(-100, -100)),
        ("Point of behavior 1, attract", at(60, 80)),
    ] {
        window.drag(window.reach(&[handle]).middle(), to);
    }
    window.keep_screenshot("handles");
    let keys = "fx.circle(200),\n  speed = 40,\n  direction = math.pi,\n  spread = math.pi / 2,\n  fx.attract { at = { 60, 80 } },";
    let saved = window.saved();
    assert!(saved.contains(keys), "{saved}");

    for (tool, from, to) in [
        ("Line", at(-300, 200), at(300, 200)),
        ("Circle", at(0, -100), at(40, -100)),
        ("Box", at(-300, 0), at(-200, 40)),
    ] {
        window.click_on(&[&format!("Colliders, {tool}")]);
        window.drag(from, to);
    }
    window.drag(window.reach(&["Collider 1"]).middle(), at(10, 150));
    window.drag(window.reach(&["Collider 3, point 2"]).middle(), at(-100, 60));
    window.reach(&["Collider 2"]);
    window.display.xdotool("click 3");
    // A move that came in the same frame as the click would take the click away from the handle.
    window.settle();
    ["Stand-in", "Moving camera"].into_iter().for_each(|switch| window.click_on(&[switch]));
    eventually("the character is drawn", || window.has_color([at(-60, -110), at(60, -90)], [112, 124, 150]));
    window.keep_screenshot("colliders");
    let colliders = "  preview = {\n    colliders = {\n      { line = { 350, 510, 950, 510 } },\n      { rect = { 340, 360, 540, 420 } },\n    },\n  },\n}\n";
    let saved = window.saved();
    assert!(saved.ends_with(colliders), "{saved}");
}

#[test]
fn a_delay_a_duration_and_bursts_are_dragged_on_a_track() {
    let window = open_paused("return fx.emitter { name = 'a', burst = 5, duration = 1, lifetime = 3.1 }");
    // The tracks fit the last death, with a fifth to spare, in whole seconds.
    let ruler = window.find(&["Ruler"]);
    let down = window.find(&["Track of a"]).middle()[1];
    let at = |seconds: f32, span: f32| [ruler.at([seconds / span, 0.0])[0], down];
    window.drag(at(1.0, 5.0), at(2.0, 5.0));
    window.drag(at(1.0, 7.0), at(1.5, 7.0));
    window.drag(at(0.5, 7.0), at(1.0, 7.0));
    window.hover(at(2.0, 7.0));
    window.display.xdotool("click --repeat 2 --delay 1 1");
    window.find(&["Burst 2 of a"]);
    window.keep_screenshot("tracks");
    let saved = window.saved();
    let number = |piece: &str| piece.split([',', ' ']).next().unwrap().parse::<f64>().unwrap();
    let numbers = ["duration = ", "delay = ", " time = "]
        .map(|key| saved.split(key).skip(1).map(number).collect::<Vec<_>>())
        .concat();
    assert!(
        numbers.len() == 4 && numbers.iter().zip([2.0, 0.5, 0.5, 1.5]).all(|(got, wanted)| (got - wanted).abs() < 0.05),
        "{saved}"
    );
    assert_eq!(saved.matches("count = 5").count(), 2);
}

#[test]
fn a_variant_edits_what_it_passes_and_a_key_gets_its_own_ease() {
    let variant = "return require 'preset' (3, { size = fx.curve(1, 9), spread = math.rad(30) })";
    let window = open_script("a.lua", variant);
    window.save("preset.lua", "return function(rate, keys) keys.rate = rate return fx.emitter(keys) end");
    window.type_in(&["Label:argument 1", FIELD], "12");
    window.type_in(&["Label:spread", FIELD], "45");
    window.choose(&["Label:size", "Ease of the key"], "out");
    window.keep_screenshot("variant");
    let curve = "fx.curve { { 0, 1, ease = \"out\" }, { 1, 9 } }";
    assert_eq!(window.saved(), variant.replace("(3,", "(12,").replace("30", "45").replace("fx.curve(1, 9)", curve));
}

#[test]
fn a_gif_a_sheet_and_a_pack_are_made_with_the_unsaved_edits_and_replace_nothing() {
    let window =
        open_paused("return fx.emitter { burst = 1, lifetime = 9, texture = 'square', size = 200, color = '#f00' }");
    window.type_in(&["Label:color", FIELD], "00ff00");
    let path = |name: &str| window.folder.path().join(name);
    for (item, name) in [("Export a GIF", "a.gif"), ("Export a sheet", "a_sheet.png"), ("Pack into a zip", "a.zip")] {
        window.choose(&["File"], item);
        window.keep_screenshot(name);
        window.click_on(&["Write"]);
        window.logs(&format!("{name}\n"));
    }
    let [gif, sheet] = ["a.gif", "a_sheet.png"].map(|name| image::open(path(name)).unwrap().into_rgba8());
    assert_eq!((gif.dimensions(), gif[(320, 180)].0), ((640, 360), [0, 255, 0, 255]));
    assert_eq!((sheet.dimensions(), sheet[(64, 64)].0, sheet[(2, 2)].0), ((1024, 512), [0, 255, 0, 255], [0; 4]));
    let dump = moonspark(window.folder.path()).args(["dump", "a.zip", "--budget", "60"]).output().unwrap();
    assert!(String::from_utf8(dump.stdout).unwrap().contains(r#""r":0.0,"g":1.0"#));

    fs::write(path("a.gif"), "precious").unwrap();
    window.choose(&["File"], "Export a GIF");
    window.click_on(&["Write"]);
    window.click_on(&["Cancel"]);
    assert_eq!(window.read("a.gif"), "precious");
    window.choose(&["File"], "New effect");
    window.find(&["Name"]);
    window.settle();
    window.press("f r e s h Return");
    window.find(&["This effect is empty. Add an emitter, blank or from a template."]);
    assert_eq!(window.read("fresh.lua"), moonspark::editor::EMPTY_EFFECT);
}

#[test]
fn the_scroll_bar_covers_no_key_of_a_curve_and_no_revert_button() {
    let window = open_paused(
        &fs::read_to_string(crate::support::repository("src/bin/moonspark/templates/starter.lua")).unwrap(),
    );
    window.type_in(&["Label:LOOK", "Label:alpha", FIELD], "0.5");
    let bar = window.find(&["ScrollBar:"]);
    for control in ["Revert", "Key 5"].map(|name| window.reach(&["Label:LOOK", "Label:alpha", name])) {
        assert!(bar.area[0] < 350.0 && control.area[2] <= bar.area[0], "{control:?} {bar:?}");
    }
    window.keep_screenshot("starter");
}
