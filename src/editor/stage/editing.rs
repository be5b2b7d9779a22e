//! Plays the edited script in place of the saved script.

use std::sync::Arc;

use super::{CATCH_UP, RATE, Stage, outdated::Definition};
use crate::{
    Error,
    catalog::Catalog,
    editor::document::{Address, Held, Key, Workspace},
};

/// A timeline that is too long to play again is cut short, unless not even this many seconds of it could be.
const LEAST_REPLAY: f64 = 4.0;

pub(super) fn make_editable(catalog: &mut Catalog) -> Arc<Workspace> {
    let workspace = Arc::new(Workspace::new(catalog.source.clone()));
    catalog.source = workspace.clone();
    workspace
}

impl Stage {
    /// The main script's path in the workspace.
    pub fn file(&self) -> String {
        self.catalog.path(&self.name)
    }

    /// The table of the effect's own keys, if the effect is written as a table.
    pub fn effect_key(&self) -> Option<Key> {
        let source = self.current()?.source();
        let script = self.workspace.script(&source.file);
        let root = script.outline.returned_effect().or(script.outline.effect(source.line).map(|effect| &effect.root));
        // The only effect in the file is a child's if the script returns a lone emitter.
        let is_lone = script.outline.returned.as_ref().is_some_and(|node| script.outline.is_emitter(node));
        Some(Key { address: Address::of(root.filter(|_| !is_lone)?), file: source.file })
    }

    /// Where a param's default is, if that is a literal or can be added as one.
    pub fn param_key(&self, name: &str) -> Option<Key> {
        let mut key = self.effect_key()?.join("params").join(name);
        let script = self.workspace.script(&key.file);
        let node = script.outline.node(&key.address)?;
        if node.field("default").or(node.field("choices")).is_some() {
            key = key.join("default");
        }
        matches!(script.outline.held(&key.address), Held::Literal(_) | Held::Absent).then_some(key)
    }

    /// Comes between the controls and the frame, so that the frame shows what they have done.
    pub fn take_edits(&mut self) {
        if self.workspace.take_edited() {
            let before = self.definition();
            if self.reload() {
                self.outdated.add(&before, &self.definition());
                self.show_edit();
            }
        }
        if !self.workspace.is_in_gesture() && (self.owes_replay || self.keeps_outdated_particles()) {
            self.rewind();
        }
        if self.effect.is_some() && !self.has_caught_up() {
            self.catch_up();
        }
    }

    /// Loads the files as they are now, in the way that a save is loaded: a playing effect keeps its particles.
    pub fn reload_in_place(&mut self) {
        self.workspace.take_edited();
        if self.reload() {
            self.after_reload();
        }
    }

    /// Whether an effect that was playing has been reloaded. It is no save, so it is not logged as one.
    fn reload(&mut self) -> bool {
        match self.effect.map(|effect| self.runtime.reload(effect)) {
            None => self.open(self.name.clone()),
            Some(Err(Error::Script(error))) => self.fail(error),
            Some(_) => {
                self.runtime.take_events();
                self.error = None;
                return true;
            }
        }
        false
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
}
