//! What a web page asks of the editor. The page has the code pane, the list of effects and the menus, and keeps the files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Editor, Panels, Product};
use crate::{Diagnostic, Source, catalog::Inputs};

/// How the effect stands.
#[derive(Clone, PartialEq)]
pub struct Status {
    /// Why the script doesn't load or play.
    pub error: Option<Diagnostic>,
    /// What is likely to be a mistake.
    pub warnings: Vec<Diagnostic>,
    /// Whether there is anything to undo, and to redo.
    pub history: [bool; 2],
    /// Whether any version of the script has loaded.
    pub is_loaded: bool,
    /// How many particles are alive.
    pub particles: usize,
}

impl Editor {
    /// Leaves out what the page has, and shows only some of the panels. The effect's bounds no longer follow the window.
    pub fn show_in_page(&mut self, panels: Panels) {
        self.interface.panels = Some(panels);
    }

    /// The part of the window that shows the effect.
    pub fn stage_area(&self) -> egui::Rect {
        self.interface.stage_area()
    }

    /// The files, with their edits.
    pub fn files(&self) -> &dyn Source {
        &*self.stage.workspace
    }

    /// The files that have been edited or added since the last call.
    pub fn take_changed_files(&self) -> BTreeSet<String> {
        self.stage.workspace.take_touched()
    }

    fn inputs(&self) -> Inputs {
        Inputs::of(&self.stage.catalog, &self.stage.name, &self.stage.options(), None)
    }

    /// The files that the effect reads, with their edits.
    ///
    /// # Errors
    /// If a file exists, and can't be read.
    pub fn read_inputs(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        self.inputs().read(&self.stage.catalog)
    }

    /// The paths at which the effect looks for a file in vain.
    pub fn missing_inputs(&self) -> BTreeSet<String> {
        self.inputs().paths.into_iter().filter(|path| !self.stage.has_file(path)).collect()
    }

    /// Gives a script the text that has been typed, which has line feeds. A playing effect keeps its particles.
    ///
    /// If the typing `goes_on`, it is undone together with the typing just before it.
    pub fn retype(&mut self, file: &str, text: &str, goes_on: bool) {
        self.stage.workspace.retype(file, text, goes_on);
        self.stage.reload_in_place();
    }

    /// Adds a file at a path that has none, and loads the effect again.
    pub fn add_file(&mut self, path: &str, bytes: Vec<u8>) {
        self.stage.workspace.add(path, bytes);
        self.stage.reload_in_place();
    }

    /// Takes back the last change, whether it was typed or made with a control.
    pub fn undo(&mut self) {
        self.stage.workspace.undo();
    }

    /// Makes the change that was last undone.
    pub fn redo(&mut self) {
        self.stage.workspace.redo();
    }

    /// Opens the dialog that makes a file.
    pub fn ask_to_make(&mut self, product: Product) {
        self.interface.ask_to_make(product, &self.stage);
    }

    /// Whether that dialog is open.
    pub fn is_asking(&self) -> bool {
        self.interface.is_asking()
    }

    /// The bytes of a pack of the effect, with its edits.
    ///
    /// # Errors
    /// If the effect doesn't load, or its files pass a pack's limits.
    pub fn pack(&self) -> Result<Vec<u8>> {
        self.stage.pack()
    }

    /// How the effect stands now.
    pub fn status(&self) -> Status {
        Status {
            error: self.stage.error.clone(),
            warnings: self.stage.warnings(),
            history: self.stage.workspace.history(),
            is_loaded: self.stage.effect.is_some(),
            particles: self.stage.runtime.stats().particles,
        }
    }
}
