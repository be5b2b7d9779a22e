//! Editing a script in the real window, of 1280 by 720.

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
const MIDDLE: [u32; 2] = [815, 302];
const SIDE: [u32; 2] = [960, 302];
const BESIDE: [u32; 2] = [845, 302];
/// In the panel.
const SIZE: [u32; 2] = [140, 103];
const SOLO: [u32; 2] = [297, 153];
const MUTE: [u32; 2] = [325, 153];
const SWATCH: [u32; 2] = [125, 275];
const HEX: [u32; 2] = [175, 275];
const FIRST_KEY: [u32; 2] = [17, 322];
const COUNT_OF_UNSAVED: [[u32; 2]; 2] = [[270, 36], [345, 56]];

fn open(args: &str) -> Window {
    let window = Window::open(Display::new([1280, 720]), 1, args, SCRIPT);
    window.shows(MIDDLE, RED);
    window
}

/// Clicks, and waits until the area round a place looks different.
fn click_for_change(window: &Window, click: [u32; 2], [x, y]: [u32; 2]) {
    let area = || image::imageops::crop_imm(&window.display.screenshot(), x - 10, y - 8, 20, 16).to_image();
    let before = area();
    window.click(click);
    eventually("the click is seen", || area() != before);
}

fn type_into(window: &Window, field: [u32; 2], keys: &str) {
    window.click(field);
    eventually("its text is selected", || {
        window.has_color([field.map(|at| at - 10), field.map(|at| at + 10)], [52, 110, 190])
    });
    window.press(keys);
}

#[track_caller]
fn has_unsaved(window: &Window, is_wanted: bool) {
    eventually("the count is as wanted", || window.has_color(COUNT_OF_UNSAVED, UNSAVED) == is_wanted);
}

#[test]
fn an_artist_types_drags_undoes_reverts_and_saves() {
    let window = open("a.lua");
    type_into(&window, HEX, "0 0 f f 0 0 Return");
    window.shows(MIDDLE, GREEN);
    type_into(&window, SIZE, "1 2 0 Return");
    window.shows(BESIDE, GREEN);

    window.point(FIRST_KEY);
    window.display.xdotool("mousedown 1 sleep 1");
    eventually("the effect follows the drag", || {
        window.point([17, 357]);
        window.point([17, 358]);
        window.color_at(BESIDE) == BLACK
    });
    window.display.xdotool("mouseup 1");
    for (keys, color) in [("ctrl+z", GREEN), ("ctrl+shift+z", BLACK)] {
        window.press(keys);
        window.shows(BESIDE, color);
    }
    window.click([332, 299]);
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
    click_for_change(&window, SWATCH, [200, 390]);
    eventually("a darker red is picked", || {
        window.click([300, 360]);
        matches!(window.color_at(MIDDLE), [60..200, 0..40, 0..40])
    });
    let picker = window.color_at([200, 390]);
    window.point([40, 600]);
    window.press("Escape");
    eventually("the picker closes", || window.color_at([200, 390]) != picker);
    click_for_change(&window, [40, 419], [40, 93]);
    click_for_change(&window, [40, 93], [286, 46]);
    window.press("ctrl+s");
    eventually("it is saved", || window.read("a.lua").contains("(1, 1),\r\n    additive = 0,\r\n  },"));
}

#[test]
fn a_file_that_changes_meanwhile_is_merged_and_quitting_asks() {
    let mut window = open("a.lua");
    type_into(&window, HEX, "0 0 f f 0 0 Return");
    window.shows(MIDDLE, GREEN);
    let theirs = SCRIPT.replace("#0000ff", "#ffffff").replace("#ff0000", "#0000ff");
    window.save("a.lua", &theirs);
    window.shows(SIDE, [255; 3]);
    window.press("ctrl+s");
    window.logs("square.color was changed there too");
    assert_eq!((window.color_at(MIDDLE), window.read("a.lua")), (GREEN, theirs));
    click_for_change(&window, [50, 136], [200, 62]);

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
/// In the panel of an effect that is made by that preset.
const DIRECTION: [u32; 2] = [140, 150];

fn open_variant() -> Window {
    let window = Window::open(Display::new([1280, 720]), 1, "a.lua", "return require 'preset' '#ff0000'");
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
    let edits = [("minus 1 period 5 7 Return", "-1.57"), ("o u t w a r d Return", "\"outward\"")];
    for (keys, lua) in edits {
        let before = window.read("preset.lua");
        type_into(&window, DIRECTION, keys);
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
    let mut window = Window::open(Display::new([1280, 720]), 1, "a.lua", script);
    window.shows(MIDDLE, RED);
    type_into(&window, SIZE, "u p Return");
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
    eventually("the signal is logged", || window.has_color([[830, 626], [1000, 644]], [200, 204, 214]));
    for (button, [middle, side]) in
        [(SOLO, [RED, BLACK]), (SOLO, [RED, BLUE]), (MUTE, [BLACK, BLUE]), (MUTE, [RED, BLUE])]
    {
        window.click(button);
        eventually("only the right ones show", || [MIDDLE, SIDE].map(|place| window.color_at(place)) == [middle, side]);
    }
    let outlines =
        [([719, 16], [[838, 298], [846, 306]], [255, 150, 30]), ([835, 16], [[880, 276], [900, 284]], [235, 90, 200])];
    for (button, area, color) in outlines {
        window.click(button);
        eventually("it is outlined", || window.has_color(area, color));
    }
    window.press("space");
    window.click([552, 588]);
    window.shows([670, 302], BLUE);
    window.click([670, 302]);
    eventually("it is ringed", || window.has_color([[646, 298], [654, 306]], ACCENT));
    eventually("its attributes are shown", || window.has_color([[815, 610], [900, 630]], ACCENT));
    window.click([1194, 621]);
    eventually("it is followed", || window.has_color([[806, 294], [812, 300]], BLUE));
    window.click([583, 16]);
    window.shows([400, 100], [237, 237, 232]);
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
