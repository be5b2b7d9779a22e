//! The real window, on a virtual display.

use std::fs;

use crate::support::{
    display::{Display, eventually},
    window::{BLUE, GREEN, RED, Window},
};

/// In a window of 1280 by 720: the middle of the stage, and the first param's control.
const MIDDLE: [u32; 2] = [815, 285];
const PARAM: [u32; 2] = [112, 103];

/// A square whose rule gives it `rgb` until the param is on. A second, white, swings above it.
fn script(rgb: &str) -> String {
    format!("return fx.effect {{ params = {{ blue = false }},
        events = {{ click = function(e, args) e:emit('mark', 1, args) end }},
        fx.emitter {{ name = 'mark', lifetime = math.huge, texture = 'square', size = 30, color = '#00ffff' }},
        fx.emitter {{ burst = 2, lifetime = math.huge, texture = 'square', size = 40, space = 'local', update = function(p, dt, e)
          if p.id == 1 then p.x, p.y = 60 + 50 * math.sin(p.age), -60
          elseif e.params.blue then p.r, p.g, p.b = 0, 0, 1
          else p.r, p.g, p.b = {rgb} end
        end }} }}")
}

fn open(path: &str, script: &str, scale: u32) -> Window {
    Window::open(Display::new([1280 * scale, 720 * scale]), scale, path, script)
}

/// The row of pixels that the white square swings along.
fn swing(window: &Window) -> Vec<[u8; 3]> {
    let picture = window.display.screenshot();
    (780..940).map(|x| picture[(x * window.scale, 243 * window.scale)].0).collect()
}

fn shows_an_error(window: &Window) -> bool {
    window.has_color([[360, 36], [700, 70]], [240, 112, 104])
}

#[test]
fn a_modder_saves_tunes_pauses_breaks_and_mends() {
    for scale in [1, 2] {
        let window = open("a.lua", &script("1, 0, 0"), scale);
        window.shows(MIDDLE, RED);
        window.save("a.lua", &script("0, 1, 0"));
        window.shows(MIDDLE, GREEN);
        window.logs("reloaded a.lua");

        window.click(PARAM);
        window.shows(MIDDLE, BLUE);
        window.click(PARAM);
        window.shows(MIDDLE, GREEN);
        window.click([1100, 480]);
        window.shows([1100, 480], [0, 255, 255]);

        // Input is handled in order, so once the param shows, the pause has been seen too.
        window.press("space");
        window.click(PARAM);
        window.shows(MIDDLE, BLUE);
        window.click(PARAM);
        window.shows(MIDDLE, GREEN);
        let paused = swing(&window);
        window.save("a.lua", &script("1, 0,"));
        window.logs("a.lua:7:");
        eventually("the error is shown", || shows_an_error(&window));
        window.shows(MIDDLE, GREEN);

        window.save("a.lua", &script("1, 0, 0"));
        window.shows(MIDDLE, RED);
        eventually("the error has gone", || !shows_an_error(&window));
        assert_eq!(swing(&window), paused, "a save while paused replays to the same moment");
        window.shows([1100, 480], [0, 255, 255]);
        window.press("space");
        eventually("it plays on", || swing(&window) != paused);
    }
}

#[test]
fn it_starts_on_a_broken_script_follows_the_folder_and_survives_resizing() {
    let mut window = open(".", "return fx.emitter {", 1);
    eventually("the error is shown", || shows_an_error(&window));
    window.save("a.lua", &script("1, 0, 0"));
    window.shows(MIDDLE, RED);
    window.save("b.lua", &script("0, 1, 0"));
    window.press("Right");
    window.shows(MIDDLE, GREEN);
    fs::remove_file(window.folder.path().join("a.lua")).unwrap();
    window.save("b.lua", &script("0, 0, 1"));
    window.shows(MIDDLE, BLUE);
    // There is no other script now, so the square stays blue from here on.
    window.press("Right");

    window.press("h");
    for change in ["windowsize 1 1", "windowunmap --sync", "windowmap --sync", "windowsize 200 120"] {
        window.display.xdotool(&format!("search --name Moonspark {change}"));
    }
    window.shows([100, 60], BLUE);
    window.display.xdotool("mousemove 20 20 mousedown 1 mousemove 30 50");
    window.shows([30, 50], BLUE);
    window.display.xdotool("mousemove 40 90");
    window.shows([40, 90], BLUE);
    window.display.xdotool("mouseup 1");
    window.press("q");
    window.quits();
}

#[test]
fn it_fits_a_small_monitor_and_quits_when_its_window_is_destroyed() {
    let mut window = Window::open(Display::new([1000, 600]), 2, "a.lua --size 640x400", script("1, 0, 0"));
    eventually("it is open", || window.color_at([2, 2]) != [0; 3]);
    window.press("h");
    window.shows([225, 135], RED);
    assert_eq!(window.display.screenshot()[(20, 560)].0, [0; 3]);
    window.display.xdotool("search --name Moonspark windowclose");
    window.quits();
    assert_eq!(window.read("log"), "");
}
