//! The real window, on a virtual display.

use std::fs;

use crate::support::{
    display::{Display, Running, eventually},
    moonspark,
};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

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

struct Window {
    player: Running,
    display: Display,
    folder: tempfile::TempDir,
    scale: u32,
}

impl Window {
    /// Plays `path` in a 640 × 400 window, once `a.lua` holds `text`.
    fn open(path: &str, text: &str, scale: u32) -> Self {
        Self::open_on(Display::new([640 * scale, 400 * scale]), path, text, scale)
    }

    fn open_on(display: Display, path: &str, text: &str, scale: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.lua"), text).unwrap();
        let mut command = moonspark(folder.path());
        command.args([path, "--size", "640x400", "--budget", "60"]).env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        command.stderr(fs::File::create(folder.path().join("log")).unwrap());
        Self { player: Running(display.attach(&mut command).spawn().unwrap()), display, folder, scale }
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn shows(&self, [x, y]: [u32; 2], color: [u8; 3]) {
        eventually(&format!("{x}, {y} is {color:?}"), || {
            self.display.screenshot()[(x * self.scale, y * self.scale)].0 == color
        });
    }

    #[track_caller]
    fn logs(&self, words: &str) {
        eventually(&format!("it logs {words}"), || {
            fs::read_to_string(self.folder.path().join("log")).unwrap().contains(words)
        });
    }

    fn click(&self, [x, y]: [u32; 2]) {
        self.display.xdotool(&format!("mousemove {} {} click 1", x * self.scale, y * self.scale));
    }

    fn press(&self, key: &str) {
        // A key that is sent to the window itself can't be released once it has closed the window.
        self.display.xdotool("search --name Moonspark windowfocus --sync");
        self.display.xdotool(&format!("key {key}"));
    }

    /// The row of pixels that the white square swings along.
    fn swing(&self) -> Vec<[u8; 3]> {
        let picture = self.display.screenshot();
        (280..500).map(|x| picture[(x * self.scale, 140 * self.scale)].0).collect()
    }

    fn shows_an_error(&self) -> bool {
        let picture = self.display.screenshot();
        let reddish = |x, y| matches!(picture[(x, y)].0, [r, g, b] if r > 200 && (80..130).contains(&g) && b < 120);
        (280 * self.scale..picture.width()).any(|x| (0..40 * self.scale).any(|y| reddish(x, y)))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // Shown if the test fails.
        println!(
            "{:?}\n{}",
            self.player.0.try_wait(),
            fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
        );
    }
}

#[test]
fn a_modder_saves_tunes_pauses_breaks_and_mends() {
    for scale in [1, 2] {
        let window = Window::open("a.lua", &script("1, 0, 0"), scale);
        window.shows([320, 200], RED);
        window.save("a.lua", &script("0, 1, 0"));
        window.shows([320, 200], GREEN);
        window.logs("reloaded a.lua");

        window.click([15, 62]);
        window.shows([320, 200], BLUE);
        window.click([15, 62]);
        window.shows([320, 200], GREEN);
        window.click([560, 300]);
        window.shows([560, 300], [0, 255, 255]);

        // Input is handled in order, so once the param shows, the pause has been seen too.
        window.press("space");
        window.click([15, 62]);
        window.shows([320, 200], BLUE);
        window.click([15, 62]);
        window.shows([320, 200], GREEN);
        let paused = window.swing();
        window.save("a.lua", &script("1, 0,"));
        window.logs("a.lua:7:");
        eventually("the error is shown", || window.shows_an_error());
        window.shows([320, 200], GREEN);

        window.save("a.lua", &script("1, 0, 0"));
        window.shows([320, 200], RED);
        assert!(!window.shows_an_error());
        assert_eq!(window.swing(), paused, "a save while paused replays to the same moment");
        window.shows([560, 300], [0, 255, 255]);
        window.press("space");
        eventually("it plays on", || window.swing() != paused);
    }
}

#[test]
fn it_starts_on_a_broken_script_follows_the_folder_and_survives_resizing() {
    let mut window = Window::open(".", "return fx.emitter {", 1);
    eventually("the error is shown", || window.shows_an_error());
    window.save("a.lua", &script("1, 0, 0"));
    window.shows([320, 200], RED);
    window.save("b.lua", &script("0, 1, 0"));
    eventually("the arrow finds the new file", || {
        (window.press("Right"), window.display.screenshot()[(320, 200)].0 == GREEN).1
    });
    fs::remove_file(window.folder.path().join("a.lua")).unwrap();
    window.save("b.lua", &script("0, 0, 1"));
    eventually("the arrow stays on it", || {
        (window.press("Right"), window.display.screenshot()[(320, 200)].0 == BLUE).1
    });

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
    eventually("it quits", || window.player.0.try_wait().unwrap().is_some_and(|status| status.success()));
}

#[test]
fn it_fits_a_small_monitor_and_quits_when_its_window_is_destroyed() {
    let mut window = Window::open_on(Display::new([1000, 600]), "a.lua", &script("1, 0, 0"), 2);
    window.shows([225, 135], RED);
    assert_eq!(window.display.screenshot()[(20, 560)].0, [0; 3]);
    window.display.xdotool("search --name Moonspark windowclose");
    eventually("it quits", || window.player.0.try_wait().unwrap().is_some());
    assert!(window.player.0.wait().unwrap().success());
    assert_eq!(fs::read_to_string(window.folder.path().join("log")).unwrap(), "");
}
