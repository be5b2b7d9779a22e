//! Lists the window's controls in a file, so that a program which moves the mouse can find them by name.

use std::{fs, path::PathBuf};

use egui::{Context, FullOutput};
use moonspark::editor::list_controls;
use serde_json::json;

/// Names the file to write.
const VARIABLE: &str = "MOONSPARK_CONTROLS";

pub struct Listing {
    path: PathBuf,
    frames: u64,
}

impl Listing {
    /// `None` unless a listing has been asked for.
    pub fn start(context: &Context) -> Option<Self> {
        let path = std::env::var_os(VARIABLE)?.into();
        context.enable_accesskit();
        Some(Self { path, frames: 0 })
    }

    /// Replaces the file with the controls of one frame.
    pub fn write(&mut self, context: &Context, output: &FullOutput) {
        let Some(controls) = list_controls(output) else { return };
        self.frames += 1;
        let pointer = context.input(|input| input.pointer.latest_pos()).map(|place| [place.x, place.y]);
        let listing = json!({ "frame": self.frames, "pointer": pointer, "controls": controls });
        let copy = self.path.with_extension("new");
        if let Err(error) = fs::write(&copy, listing.to_string()).and_then(|()| fs::rename(&copy, &self.path)) {
            crate::logger::say(format_args!("moonspark: can't write {}: {error}", self.path.display()));
        }
    }
}
