//! Editing a script in the real window, of 1280 by 720.

mod building;
mod recipes;

use crate::support::{
    display::{Display, eventually},
    window::{BLUE, GREEN, RED, Window},
};

const SCRIPT: &str = "local SIZE = 60 -- Pixels.\r
return fx.effect {\r
  tick = function(e) if e.time < 0.02 then e:signal('hello', { n = 1 }) end end,\r
  fx.emitter {\r
    name = 'square', burst = 1, lifetime = math.huge, texture = 'square', size = SIZE,\r
    color   = '#ff0000', -- Red.\r
    scale = fx.curve(1, 1),\r
  },\r
  fx.emitter {\r
    name = 'side', burst = 1, lifetime = math.huge, texture = 'square', size = 40,\r
    shape = fx.line(200, 0, 200, 0), color = fx.gradient('#0000ff', '#ffff00'),\r
  },\r
}\r
";

const BLACK: [u8; 3] = [0; 3];
const UNSAVED: [u8; 3] = [255, 170, 70];
const ACCENT: [u8; 3] = [110, 168, 255];

/// On the stage: the two squares, and just outside the first.
const MIDDLE: [u32; 2] = [815, 285];
const SIDE: [u32; 2] = [955, 285];
const BESIDE: [u32; 2] = [845, 285];
const COUNT_OF_UNSAVED: [[u32; 2]; 2] = [[270, 36], [345, 56]];
/// The step of a path that finds the next field to type in.
const FIELD: &str = "SpinButton|TextInput:";
const HEX: [&str; 2] = ["Label:color", FIELD];

/// Its window has the keyboard.
fn open_script(args: &str, script: &str) -> Window {
    let window = Window::open(Display::new([1280, 720]), 1, args, script);
    window.find(&["Stage"]);
    window.press("shift");
    window
}

fn open(args: &str) -> Window {
    let window = open_script(args, SCRIPT);
    window.shows(MIDDLE, RED);
    window
}

#[track_caller]
fn has_unsaved(window: &Window, is_wanted: bool) {
    eventually("the count is as wanted", || window.has_color(COUNT_OF_UNSAVED, UNSAVED) == is_wanted);
}

#[test]
fn an_artist_types_drags_undoes_reverts_and_saves() {
    let window = open("a.lua");
    window.type_in(&HEX, "00ff00");
    window.shows(MIDDLE, GREEN);
    window.type_in(&["Label:SIZE", FIELD], "120");
    window.shows(BESIDE, GREEN);

    let [x, y] = window.reach(&["Label:scale", "Key 1"]).middle();
    window.display.xdotool("mousedown 1 sleep 1");
    eventually("the effect follows the drag", || {
        window.point([x, y + 35]);
        window.point([x, y + 36]);
        window.color_at(BESIDE) == BLACK
    });
    window.display.xdotool("mouseup 1");
    for (keys, color) in [("ctrl+z", GREEN), ("ctrl+shift+z", BLACK)] {
        window.press(keys);
        window.shows(BESIDE, color);
    }
    window.click_on(&["Label:scale", "Revert"]);
    window.shows(BESIDE, GREEN);

    has_unsaved(&window, true);
    assert_eq!(window.read("a.lua"), SCRIPT);
    window.press("ctrl+s");
    has_unsaved(&window, false);
    assert_eq!(window.read("a.lua"), SCRIPT.replace("60", "120").replace("#ff0000", "#00ff00"));
}

#[test]
fn a_colour_is_picked_and_a_key_is_added() {
    let window = open("a.lua");
    let [x, y] = window.reach(&["Label:color", "Colour"]).middle();
    window.click([x, y]);
    window.settle();
    eventually("a darker red is picked", || {
        window.click([x + 175, y + 85]);
        matches!(window.color_at(MIDDLE), [60..200, 0..40, 0..40])
    });
    window.press("Escape");
    window.choose(&["Label:LOOK", "+ Add a key"], "additive");
    assert!(window.saved().contains("(1, 1),\r\n    additive = 0,\r\n  },"));
}

#[test]
fn a_file_that_changes_meanwhile_is_merged_and_quitting_asks() {
    let mut window = open("a.lua");
    window.type_in(&HEX, "00ff00");
    window.shows(MIDDLE, GREEN);
    let theirs = SCRIPT.replace("#0000ff", "#ffffff").replace("#ff0000", "#0000ff");
    window.save("a.lua", &theirs);
    window.shows(SIDE, [255; 3]);
    window.press("ctrl+s");
    window.logs("square.color was changed there too");
    assert_eq!((window.color_at(MIDDLE), window.read("a.lua")), (GREEN, theirs));
    let banner = "Label:can't save a.lua: square.color was changed there too; choose which to keep";
    window.find(&[banner]);
    window.click_on(&["Keep mine"]);
    eventually("the banner goes", || !window.has(&[banner]));

    window.press("q");
    eventually("it asks", || window.color_at(SIDE) != [255; 3]);
    window.press("Escape");
    window.shows(SIDE, [255; 3]);
    window.press("q");
    eventually("it asks", || window.color_at(SIDE) != [255; 3]);
    window.press("Return");
    window.quits();
    assert_eq!(window.read("a.lua"), SCRIPT.replace("#0000ff", "#ffffff").replace("#ff0000", "#00ff00"));
}

const PRESET: &str = "return function(color) return fx.emitter { name = 'square', direction = 'outward',
  size = 60, burst = 1, lifetime = math.huge, texture = 'square', color = color } end";

fn open_variant() -> Window {
    let window = open_script("a.lua", "return require 'preset' '#ff0000'");
    window.save("preset.lua", PRESET);
    window.shows(MIDDLE, RED);
    window
}

/// Presses keys, and waits for the question that dims the window.
fn press_for_question(window: &Window, keys: &str) {
    window.press(keys);
    eventually("it asks", || window.color_at(MIDDLE) != RED);
}

#[test]
fn a_direction_is_typed_as_a_number_or_a_word_and_saving_a_preset_asks() {
    let window = open_variant();
    let edits = [("-90", "-math.pi / 2"), ("outward", "\"outward\"")];
    for (keys, lua) in edits {
        let before = window.read("preset.lua");
        window.type_in(&["Label:direction", FIELD], keys);
        has_unsaved(&window, true);
        press_for_question(&window, "ctrl+s");
        window.press("Escape");
        window.shows(MIDDLE, RED);
        assert_eq!(window.read("preset.lua"), before);
        press_for_question(&window, "ctrl+s");
        window.press("Return");
        eventually("it is saved", || window.read("preset.lua") == PRESET.replace("'outward'", lua));
        window.shows(MIDDLE, RED);
    }
}

#[test]
fn a_script_that_does_not_load_is_not_saved_unasked_and_its_edits_outlast_the_window() {
    let script = "local SPACE = 'world'
        return fx.emitter { space = SPACE, size = 60, burst = 1, lifetime = math.huge, texture = 'square', color = '#f00' }";
    let mut window = open_script("a.lua", script);
    window.shows(MIDDLE, RED);
    window.type_in(&["Label:SPACE", FIELD], "up");
    window.logs("a.lua:2:");
    for keys in ["ctrl+s", "ctrl+q"] {
        press_for_question(&window, keys);
        window.press("Escape");
        window.shows(MIDDLE, RED);
    }
    window.display.xdotool("search --name Moonspark windowclose");
    window.quits();
    let log = window.read("log");
    let kept = log.split_once("the edited script is in ").expect("the copy is named").1.trim_end();
    assert_eq!([window.read("a.lua"), window.read(kept)], [script.to_owned(), script.replace("world", "up")]);
}

#[test]
fn solo_mute_flip_backdrops_outlines_signals_and_a_picked_particle() {
    let window = open("a.lua");
    window.find(&["SIGNALS", "Label:"]);
    for (button, [middle, side]) in [("S", [RED, BLACK]), ("S", [RED, BLUE]), ("M", [BLACK, BLUE]), ("M", [RED, BLUE])]
    {
        window.click_on(&["Label:square", button]);
        eventually("only the right ones show", || [MIDDLE, SIDE].map(|place| window.color_at(place)) == [middle, side]);
    }
    window.click_on(&["Show"]);
    let outlines =
        [("Origin", [[838, 281], [846, 289]], [255, 150, 30]), ("Extent", [[880, 259], [900, 268]], [235, 90, 200])];
    for (switch, area, color) in outlines {
        window.click_on(&[switch]);
        eventually("it is outlined", || window.has_color(area, color));
    }
    window.press("Escape space");
    window.click_on(&["Flip"]);
    window.shows([675, 285], BLUE);
    window.click([675, 285]);
    eventually("it is ringed", || window.has_color([[652, 281], [660, 289]], ACCENT));
    window.click_on(&["side #0", "Follow"]);
    eventually("it is followed", || window.has_color([[806, 277], [812, 283]], BLUE));
    window.choose(&["Backdrop"], "Light");
    window.shows([600, 100], [237, 237, 232]);
}

#[test]
fn the_gallery_saves_a_copy_that_plays_by_itself() {
    let mut window = Window::open(Display::new([1280, 720]), 1, "--seed 1", "");
    eventually("it is open", || window.color_at([2, 2]) != BLACK);
    let panel = window.color_at([2, 2]);
    window.press("ctrl+s");
    eventually("it asks", || window.color_at([2, 2]) != panel);
    window.press("Return");
    window.logs("saved ./effects/neon_arena.lua");
    eventually("the dialog is gone", || window.color_at([2, 2]) == panel);
    window.press("q");
    window.quits();
    assert!(
        crate::support::moonspark(window.folder.path())
            .args(["check", "effects", "--budget", "60"])
            .output()
            .unwrap()
            .status
            .success()
    );
}
