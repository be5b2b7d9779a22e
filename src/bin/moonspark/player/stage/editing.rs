//! Plays the edited script in place of the saved one, and saves it.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::Result;
use moonspark::{Error, Source};

use super::{CATCH_UP, Stage, outdated::Definition};
use crate::{
    catalog::Catalog,
    editor::{Address, Held, Key, Workspace},
    inputs::Inputs,
    logger,
    session::RATE,
};

/// A timeline that is too long to play again is cut short, unless not even this many seconds of it could be.
const LEAST_REPLAY: f64 = 4.0;

pub(super) fn make_editable(catalog: &mut Catalog) -> Arc<Workspace> {
    let workspace = Arc::new(Workspace::new(catalog.source.clone(), catalog.root.clone()));
    catalog.source = workspace.clone();
    workspace
}

impl Stage {
    /// The main script's path in the workspace.
    pub fn file(&self) -> String {
        self.catalog.path(&self.name)
    }

    /// Where a param's default is, if that is a literal or can be added as one.
    pub fn param_key(&self, name: &str) -> Option<Key> {
        let source = self.current()?.source();
        let outline = self.workspace.outline(&source.file);
        let mut address = Address::of(&outline.effect(source.line)?.root).join("params").join(name);
        let node = outline.node(&address.root, &address.path)?;
        if node.field("default").or(node.field("choices")).is_some() {
            address = address.join("default");
        }
        matches!(outline.held(&address), Held::Literal(_) | Held::Absent).then_some(Key { file: source.file, address })
    }

    /// Comes between the controls and the frame, so that the frame shows what they have done.
    pub fn take_edits(&mut self) {
        if self.workspace.take_edited() {
            let before = self.definition();
            match self.effect.map(|effect| self.runtime.reload(effect)) {
                None => self.open(self.name.clone()),
                Some(Err(Error::Script(error))) => self.fail(error),
                Some(_) => {
                    // It is no save, so it is not logged as one.
                    self.runtime.take_events();
                    self.error = None;
                    self.outdated.add(&before, &self.definition());
                    self.show_edit();
                }
            }
        }
        if !self.workspace.is_in_gesture() && (self.owes_replay || self.keeps_outdated_particles()) {
            self.rewind();
        }
        if self.effect.is_some() && !self.has_caught_up() {
            self.catch_up();
        }
    }

    fn definition(&self) -> Definition {
        self.current().map(Definition::of).unwrap_or_default()
    }

    /// Whether the edits since the last call would be slow to show without a replay, or would never show.
    fn keeps_outdated_particles(&mut self) -> bool {
        let outdated = std::mem::take(&mut self.outdated);
        self.instance().is_some_and(|instance| outdated.lasts_in(&instance))
    }

    /// Most keys reach only new particles. So if there is time in one frame, the effect is played again from its seed.
    fn show_edit(&mut self) {
        let affordable = self.steps as f64 * (CATCH_UP / 2).div_duration_f64(self.time_stepping);
        if self.moment > affordable {
            if self.paused || !self.inputs.is_empty() || affordable < LEAST_REPLAY * RATE {
                self.owes_replay = self.paused;
                return self.play_on();
            }
            self.moment = (affordable / 2.0).floor();
        }
        if !self.paused && self.finished.is_some() {
            self.moment = 0.0;
        }
        // It has only just been loaded.
        self.steps = 0;
        self.rewind();
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let files = self.edited_files();
        self.workspace.save(folder)?;
        files.iter().for_each(|file| logger::say(format_args!("saved {}", self.catalog.source.describe(file))));
        Ok(())
    }

    pub(super) fn edited_files(&self) -> BTreeSet<String> {
        self.workspace.unsaved().into_iter().map(|unsaved| unsaved.0.file).collect()
    }

    /// Copies this effect and every other that has edits, with all that they read, and goes on in that folder.
    pub fn save_copy(&mut self, folder: &Path) -> Result<()> {
        let mut scripts = self.edited_files();
        scripts.insert(self.file());
        let inputs = scripts.iter().flat_map(|name| Inputs::of(&self.catalog, name, &self.shared, Some(0.0)).paths);
        let files = inputs.filter(|file| self.workspace.read(file).is_ok()).collect();
        self.workspace.save_copy(&files, folder)?;
        self.catalog = Catalog::open(Some(folder), None)?;
        self.workspace = make_editable(&mut self.catalog);
        self.names = self.catalog.names(&self.runtime);
        self.open(self.name.clone());
        logger::say(format_args!("saved {}", self.catalog.describe(&self.name)));
        Ok(())
    }
}
