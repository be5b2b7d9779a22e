//! Loading, reloading and unloading effects.

use std::{
    path::Path,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use super::{EffectId, Event, Loader, PreparedEffect, Runtime, enter};
use crate::{
    Error, Source,
    sim::{Loaded, Setup},
};

impl Runtime {
    /// Loads the script at `path`. Its folder is its root: it can reach no file outside that. With the `watch`
    /// feature, it is reloaded when it or a file that it uses is saved.
    ///
    /// # Errors
    /// [`Error::Script`] if it can't be read or is at fault.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<EffectId, Error> {
        self.add(self.loader().load(path)?)
    }

    /// Loads a script that needs no other file. `name` is what messages call it.
    ///
    /// # Errors
    /// [`Error::Script`] if it is at fault.
    pub fn load_str(&mut self, name: &str, script: &str) -> Result<EffectId, Error> {
        self.add(self.loader().load_str(name, script)?)
    }

    /// Loads the script at `path` under the folder `root` of `source`; `""` is the top. It can reach no file
    /// outside `root`, and is reloaded when the source reports that a file it uses has changed.
    ///
    /// # Errors
    /// [`Error::Script`] if it can't be read or is at fault; [`Error::Invalid`] if a path leaves its root.
    pub fn load_from(&mut self, source: Arc<dyn Source>, root: &str, path: &str) -> Result<EffectId, Error> {
        self.add(self.loader().load_from(source, root, path)?)
    }

    /// What loads effects for this runtime on other threads.
    pub fn loader(&self) -> Loader {
        Loader { setup: Setup::clone(&self.sim.world), ids: self.ids, watchlist: self.watchlist.clone() }
    }

    /// Takes in an effect that has been loaded elsewhere, which takes next to no time.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is from another runtime's loader.
    pub fn add(&mut self, effect: PreparedEffect) -> Result<EffectId, Error> {
        let PreparedEffect { loaded, origin, ids } = effect;
        if ids != self.ids {
            return Err(Error::Invalid("the effect was loaded for another runtime".into()));
        }
        if !self.sources.iter().any(|known| Arc::ptr_eq(known, &origin.files.source)) {
            self.sources.push(origin.files.source.clone());
        }
        let key = self.sim.effects.insert(loaded);
        self.origins.insert(key, origin);
        Ok(self.ids.id(key))
    }

    /// Loads an effect again now, and moves its instances over to the new version.
    ///
    /// # Errors
    /// [`Error::NotLoaded`], or [`Error::Script`] if the new version fails, in which case the old one plays on.
    pub fn reload(&mut self, effect: EffectId) -> Result<(), Error> {
        let key = self.ids.key(effect);
        let origin = self.origins.get(key).ok_or(Error::NotLoaded)?;
        origin.is_stale.store(false, Relaxed);
        enter(|| {
            let load = || Loaded::new(&origin.files, &origin.path, &self.sim.world, self.sim.effects.get(key));
            let new = load()?;
            if new.needs_trial() {
                load()?.try_pixel_rules(&self.sim.world)?;
            }
            self.sim.replace(key, new)
        })?;
        self.revision += 1;
        self.events.push(Event::Reloaded { effect });
        Ok(())
    }

    /// Frees an effect and removes its instances. Harmless if it is already gone.
    pub fn unload(&mut self, effect: EffectId) {
        let key = self.ids.key(effect);
        self.remove_where(|instance| instance.effect == key);
        self.dropped_events += self.sim.effects.remove(key).map_or(0, |loaded| loaded.state.quota.lost);
        self.revision += 1;
        self.origins.remove(key);
        self.sources.retain(|source| self.origins.values().any(|origin| Arc::ptr_eq(&origin.files.source, source)));
    }

    /// Reloads the effects whose files have changed.
    pub(super) fn reload_changed(&mut self) {
        self.sources.iter().for_each(|source| self.watchlist.note_changes(source));
        while let Some(key) = self.origins.iter().find(|origin| origin.1.is_stale.load(Relaxed)).map(|origin| origin.0)
        {
            let effect = self.ids.id(key);
            if let Err(Error::Script(error)) = self.reload(effect) {
                self.events.push(Event::Error { effect, instance: None, error });
            }
        }
    }
}
