//! A virtual X display of a test's own.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use image::RgbImage;

/// A process that is killed when the test ends, however it ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Display {
    _server: Running,
    name: String,
    /// Holds the file that the server keeps its screen in.
    folder: tempfile::TempDir,
}

impl Display {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb")
            .args([
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-noreset",
                "-nocursor",
                "-screen",
                "0",
                &format!("{width}x{height}x24"),
                "-fbdir",
            ])
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map(Running)
            .expect("Xvfb is needed; `make test` installs it");
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { _server: server, name: format!(":{}", number.trim()), folder }
    }

    /// Makes `command` use this display.
    pub fn attach<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("DISPLAY", &self.name).env_remove("WAYLAND_DISPLAY")
    }

    /// Runs `xdotool` with these words.
    pub fn xdotool(&self, words: &str) {
        let done = self.attach(&mut Command::new("xdotool")).args(words.split(' ')).output();
        assert!(done.expect("xdotool is needed; `make test` installs it").status.success(), "xdotool {words}");
    }

    pub fn screenshot(&self) -> RgbImage {
        // The file is an X window dump: a header of big-endian words, a colour map, then rows of BGRX.
        let dump = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let word = |index: usize| u32::from_be_bytes(dump[4 * index..][..4].try_into().unwrap());
        let (start, row) = (word(0) + 12 * word(19), word(12));
        RgbImage::from_fn(word(4), word(5), |x, y| {
            [2, 1, 0].map(|byte| dump[(start + y * row + 4 * x + byte) as usize]).into()
        })
    }
}

/// Waits for `holds`, and fails the test if it takes a minute.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
