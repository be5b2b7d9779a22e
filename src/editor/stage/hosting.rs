//! What the player does to its instance in a game's place: params, flip and time scale; and which emitters it draws.

use std::collections::{BTreeMap, BTreeSet};

use super::Stage;
use crate::{Value, catalog::Presentation, tools};

#[derive(Default)]
pub struct Settings {
    /// Those of `--set`, and those whose defaults can't be edited.
    pub overrides: BTreeMap<String, Value>,
    /// The params whose defaults have unsaved edits. They are set too, so that `preview.drive` leaves them alone.
    pinned: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Hosting {
    pub is_flipped: bool,
    pub time_scale: f32,
}

impl Default for Hosting {
    fn default() -> Self {
        Self { is_flipped: false, time_scale: 1.0 }
    }
}

/// Emitters, by name.
#[derive(Clone, Default)]
pub struct Mix {
    pub soloed: BTreeSet<String>,
    pub muted: BTreeSet<String>,
}

impl Mix {
    pub fn hides(&self, emitter: &str) -> bool {
        if self.soloed.is_empty() { self.muted.contains(emitter) } else { !self.soloed.contains(emitter) }
    }
}

impl Stage {
    /// For a new instance.
    pub(super) fn host_afresh(&mut self) {
        self.settings.pinned.clear();
        for (name, value) in self.settings.overrides.clone() {
            // A param may have been removed or retyped since it was set.
            _ = self.instance().map(|mut instance| instance.set(&name, value));
        }
        self.pin_edited_params();
        self.apply_hosting();
    }

    /// Comes after each reload, as one comes after each edit and save.
    pub(super) fn pin_edited_params(&mut self) {
        let saved = |name: &str| self.workspace.saved_if_changed(&self.param_key(name)?);
        let is_edited = |name: &str| saved(name).is_some();
        let params = self.current().map_or(&[][..], |effect| effect.params());
        let edited: Vec<_> =
            params.iter().filter(|param| is_edited(&param.name) && !self.is_overridden(&param.name)).cloned().collect();
        let earlier =
            std::mem::replace(&mut self.settings.pinned, edited.iter().map(|param| param.name.clone()).collect());
        let Some(mut instance) = self.instance() else { return };
        earlier.iter().for_each(|name| _ = instance.reset(name));
        edited.into_iter().for_each(|param| _ = instance.set(&param.name, param.default));
    }

    pub fn get(&mut self, param: &str) -> Option<Value> {
        self.instance().and_then(|instance| instance.get(param)).or_else(|| self.settings.overrides.get(param).cloned())
    }

    pub fn is_overridden(&self, param: &str) -> bool {
        self.settings.overrides.contains_key(param)
    }

    /// Overrides a param's default.
    pub fn set(&mut self, param: &str, value: Value) {
        if self.instance().is_none_or(|mut instance| instance.set(param, value.clone()).is_ok()) {
            self.settings.overrides.insert(param.to_owned(), value);
            self.replay_if_paused();
        }
    }

    pub fn unset(&mut self, param: &str) {
        if self.settings.overrides.remove(param).is_some() {
            _ = self.instance().map(|mut instance| instance.reset(param));
            self.replay_if_paused();
        }
    }

    pub fn hosting(&self) -> Hosting {
        self.hosting
    }

    pub fn set_hosting(&mut self, hosting: Hosting) {
        if std::mem::replace(&mut self.hosting, hosting) != hosting {
            self.apply_hosting();
            self.replay_if_paused();
        }
    }

    pub fn presentation(&self) -> Presentation {
        self.options.presentation
    }

    pub fn set_presentation(&mut self, presentation: Presentation) {
        if std::mem::replace(&mut self.options.presentation, presentation).no_preview != presentation.no_preview {
            if self.paused { self.rewind() } else { self.restart() }
        }
    }

    fn apply_hosting(&mut self) {
        let Hosting { is_flipped, time_scale } = self.hosting;
        let Some(mut instance) = self.instance() else { return };
        instance.set_flip(is_flipped);
        _ = instance.set_time_scale(time_scale);
    }

    /// The effect then looks as if it had always been so.
    fn replay_if_paused(&mut self) {
        self.checkpoints = None;
        if self.paused {
            self.rewind();
        }
    }

    pub(super) fn apply_mix(&mut self) {
        let Some((id, effect)) = self.effect.zip(self.current()) else { return };
        let names: Vec<String> = effect.emitters().into_iter().map(|emitter| emitter.name).collect();
        self.mix.soloed.retain(|name| names.contains(name));
        tools::hide_emitters(&mut self.runtime, id, |number| self.mix.hides(&names[number]));
    }
}
