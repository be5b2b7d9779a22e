//! The player's window, on a virtual display.

use std::fs;

use super::{
    display::{Display, Running, eventually},
    moonspark,
};

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

/// Its places are in logical pixels.
pub struct Window {
    pub player: Running,
    pub display: Display,
    pub folder: tempfile::TempDir,
    pub scale: u32,
}

impl Window {
    /// The file in its folder where the player lists its controls.
    pub const LISTING: &str = ".controls";

    /// Runs the command with `args` in a new folder, once `a.lua` there holds `script`.
    pub fn open(display: Display, scale: u32, args: &str, script: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.lua"), script).unwrap();
        let mut command = moonspark(folder.path());
        command.args(args.split(' ')).args(["--budget", "60"]).env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        command.env("MOONSPARK_CONTROLS", folder.path().join(Self::LISTING));
        command.stderr(fs::File::create(folder.path().join("log")).unwrap());
        Self { player: Running(display.attach(&mut command).spawn().unwrap()), display, folder, scale }
    }

    pub fn save(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    /// Writes a picture of the window under `target/tmp`, for a person to look at.
    pub fn keep_screenshot(&self, name: &str) {
        if !std::thread::panicking() {
            self.settle();
        }
        self.display.screenshot().save(format!("{}/window-{name}.png", env!("CARGO_TARGET_TMPDIR"))).unwrap();
    }

    pub fn color_at(&self, [x, y]: [u32; 2]) -> [u8; 3] {
        self.display.screenshot()[(x * self.scale, y * self.scale)].0
    }

    #[track_caller]
    pub fn shows(&self, place: [u32; 2], color: [u8; 3]) {
        eventually(&format!("{place:?} is {color:?}"), || self.color_at(place) == color);
    }

    /// Whether any pixel between two corners is near a colour.
    pub fn has_color(&self, [[left, top], [right, bottom]]: [[u32; 2]; 2], color: [u8; 3]) -> bool {
        let picture = self.display.screenshot();
        let is_near = |x, y| picture[(x, y)].0.iter().zip(color).all(|(own, wanted)| own.abs_diff(wanted) < 36);
        (left * self.scale..right * self.scale).any(|x| (top * self.scale..bottom * self.scale).any(|y| is_near(x, y)))
    }

    #[track_caller]
    pub fn logs(&self, words: &str) {
        eventually(&format!("it logs {words}"), || self.read("log").contains(words));
    }

    pub fn point(&self, [x, y]: [u32; 2]) {
        self.display.xdotool(&format!("mousemove {} {}", x * self.scale, y * self.scale));
    }

    pub fn click(&self, place: [u32; 2]) {
        self.point(place);
        self.display.xdotool("click 1");
    }

    pub fn press(&self, keys: &str) {
        // A key that is sent to the window itself can't be released once it has closed the window.
        self.display.xdotool("search --name Moonspark windowfocus --sync");
        self.display.xdotool(&format!("key {keys}"));
    }

    #[track_caller]
    pub fn quits(&mut self) {
        eventually("it quits", || self.player.0.try_wait().unwrap().is_some());
        assert!(self.player.0.wait().unwrap().success());
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.keep_screenshot(std::thread::current().name().unwrap_or_default().rsplit(':').next().unwrap());
        }
        // Shown if the test fails.
        println!("{:?}\n{}", self.player.0.try_wait(), self.read("log"));
    }
}
