//! The editor: it plays an effect, and builds it by mouse, with the script as the only document.
//!
//! It has four parts, and each uses only the parts before it:
//!
//! - `reference` knows what can be added to a script: keys with their help, behaviors, templates and pictures.
//! - `document` changes a script's bytes, and keeps the history.
//! - `stage` plays the edited script on a timeline.
//! - `ui` lays out the controls with egui.
//!
//! The editor opens no window, draws nothing and writes no file. A program gives [`Editor`] an egui `Ui` and the time that has
//! passed, and draws the [`Frame`] that it gets back under egui's shapes. Files are read through a [`Catalog`], and
//! everything that is written goes through the program's [`Platform`]. Messages go to the `log` crate.
//! `page` has what the playground needs beyond that, since it has a code pane and menus of its own.

mod document;
mod listing;
mod page;
mod platform;
mod reference;
mod stage;
mod ui;

use std::collections::BTreeMap;

use anyhow::Result;

pub use self::{
    document::{lua_color, lua_number, lua_text},
    listing::list_controls,
    page::Status,
    platform::{Export, ExportKind, Exporting, Platform},
    reference::{DEFINITIONS, EMPTY_EFFECT, definitions::API},
    stage::keep_printed,
    ui::{BACKGROUND, Panels, Product, Shot, apply_theme},
};
use self::{stage::Stage, ui::Interface};
#[cfg(feature = "opengl")]
pub use crate::render::bloom_levels::BloomLevels;
use crate::{
    Frame, Runtime, Source,
    catalog::{self, Catalog, Options},
};

/// The editor of one catalog's effects.
pub struct Editor {
    stage: Stage,
    interface: Interface,
}

impl Editor {
    /// Opens the catalog's first effect.
    ///
    /// # Errors
    /// If the catalog is of one script, and the options set a param wrongly.
    pub fn new(catalog: Catalog, options: Options, platform: Box<dyn Platform>) -> Result<Self> {
        Ok(Self { stage: Stage::new(catalog, options, platform)?, interface: Interface::default() })
    }

    /// A context for [`Self::show`], with the editor's look.
    pub fn context() -> egui::Context {
        ui::context()
    }

    /// The name of the open effect, with a star if there are unsaved edits.
    pub fn title(&self) -> String {
        let mark = if self.stage.workspace.edited().is_empty() { "" } else { "*" };
        format!("{}{mark}", catalog::stem(&self.stage.name))
    }

    /// Takes the size of the window, in logical pixels, as the effect's bounds.
    pub fn resize(&mut self, size: [f32; 2]) {
        self.stage.resize(size);
    }

    /// Follows saves, and moves on by some seconds of real time.
    pub fn advance(&mut self, seconds: f64) {
        self.stage.advance(seconds);
    }

    /// Lays out the controls over the whole window, and takes their input.
    pub fn show(&mut self, ui: &mut egui::Ui) {
        self.interface.show(ui, &mut self.stage);
    }

    /// Writes what the effect looks like with the edits so far, and says how to show it.
    pub fn write_frame(&mut self, frame: &mut Frame) -> Shot {
        self.stage.take_edits();
        self.stage.write_frame(frame);
        self.interface.shot(&self.stage)
    }

    /// Whether the next frame will be the same as this frame, unless there is input.
    pub fn is_still(&self) -> bool {
        self.stage.is_still()
    }

    /// Copies in a file that was dropped on the window. `folder` has that file, and the files beside it.
    pub fn drop_file(&mut self, folder: &dyn Source, name: &str) {
        self.interface.drop_file(&mut self.stage, folder, name);
    }

    /// The runtime that plays the effect, so that it can be given a simulator.
    pub fn runtime(&mut self) -> &mut Runtime {
        &mut self.stage.runtime
    }

    /// Quits, after asking about any unsaved edits.
    pub fn ask_to_quit(&mut self) {
        self.interface.saving.quit(&self.stage);
    }

    /// Whether the user has chosen to quit.
    pub fn has_quit(&self) -> bool {
        self.interface.saving.has_quit
    }

    /// Unloads the effect. Unless the user has chosen to quit, it gives each file that has unsaved edits, for the program
    /// to keep: its path in the catalog's source, and its bytes.
    pub fn close(&mut self) -> BTreeMap<String, Vec<u8>> {
        self.stage.close();
        if std::mem::replace(&mut self.interface.saving.has_quit, true) {
            return BTreeMap::new();
        }
        for edit in self.stage.workspace.unsaved() {
            let value = edit.value.map(|(_, value)| format!(" = {value}")).unwrap_or_default();
            log::info!("moonspark: not saved in {}: {}{value}", edit.file, edit.subject);
        }
        self.stage.workspace.edited().into_iter().map(|(file, script)| (file, script.bytes().to_vec())).collect()
    }

    /// The catalog that is open. It changes when the user saves a copy.
    pub fn catalog(&self) -> &Catalog {
        &self.stage.catalog
    }
}
