//! Loading, reloading and unloading effects.

use std::{path::Path, sync::Arc};

use super::{EffectId, Event, Origin, Runtime};
use crate::{Diagnostic, Error, Folder, Memory, Source, backend::float_mode, sim::Loaded, source::Files};

impl Runtime {
    /// Loads the script at `path`. Its folder is its root: it can reach no file outside that. With the `watch`
    /// feature, it is reloaded when it or a file that it uses is saved.
    ///
    /// # Errors
    /// [`Error::Script`] if it can't be read or is at fault.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<EffectId, Error> {
        let path = path.as_ref();
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return Err(Diagnostic::new(&path.to_string_lossy(), None, "this is not the path of a script").into());
        };
        self.load_from(Arc::new(Folder::new(folder)), "", &name.to_string_lossy())
    }

    /// Loads a script that needs no other file. `name` is what messages call it.
    ///
    /// # Errors
    /// [`Error::Script`] if it is at fault.
    pub fn load_str(&mut self, name: &str, script: &str) -> Result<EffectId, Error> {
        let (source, path) = (Memory::new(), name.replace('\\', "/"));
        let path = Files::resolve("", path.trim_start_matches('/')).map_err(Error::Invalid)?;
        source.insert(&path, script);
        self.load_from(Arc::new(source), "", &path)
    }

    /// Loads the script at `path` under the folder `root` of `source`; `""` is the top. It can reach no file
    /// outside `root`, and is reloaded when the source reports that a file it uses has changed.
    ///
    /// # Errors
    /// [`Error::Script`] if it can't be read or is at fault; [`Error::Invalid`] if a path leaves its root.
    pub fn load_from(&mut self, source: Arc<dyn Source>, root: &str, path: &str) -> Result<EffectId, Error> {
        let files = Files::new(source, root).map_err(Error::Invalid)?;
        let path = Files::resolve("", path).map_err(Error::Invalid)?;
        // What changed before now concerns only the effects that are already loaded.
        self.note_changes(&files.source);
        let loaded = float_mode::with_default(|| Loaded::new(&files, &path, &self.sim.world, self.seed, None))?;
        if !self.sources.iter().any(|known| Arc::ptr_eq(known, &files.source)) {
            self.sources.push(files.source.clone());
        }
        let key = self.sim.effects.insert(loaded);
        self.origins.insert(key, Origin { files, path, stale: false });
        Ok(self.ids.id(key))
    }

    /// Loads an effect again now, and moves its instances over to the new version.
    ///
    /// # Errors
    /// [`Error::NotLoaded`], or [`Error::Script`] if the new version fails, in which case the old one plays on.
    pub fn reload(&mut self, effect: EffectId) -> Result<(), Error> {
        let key = self.ids.key(effect);
        let origin = self.origins.get_mut(key).ok_or(Error::NotLoaded)?;
        origin.stale = false;
        float_mode::with_default(|| {
            let previous = self.sim.effects.get(key);
            self.sim.replace(key, Loaded::new(&origin.files, &origin.path, &self.sim.world, self.seed, previous)?)
        })?;
        self.events.push(Event::Reloaded { effect });
        Ok(())
    }

    /// Frees an effect and removes its instances. Harmless if it is already gone.
    pub fn unload(&mut self, effect: EffectId) {
        let key = self.ids.key(effect);
        for index in 0..self.sim.instances.len() {
            if self.sim.instances[index].effect == key {
                self.remove(index);
            }
        }
        self.sweep();
        self.dropped_events += self.sim.effects.remove(key).map_or(0, |loaded| loaded.quota.lost);
        self.origins.remove(key);
        self.sources.retain(|source| self.origins.values().any(|origin| Arc::ptr_eq(&origin.files.source, source)));
    }

    fn note_changes(&mut self, source: &Arc<dyn Source>) {
        let changed = source.changed();
        if !changed.is_empty() {
            for origin in self.origins.values_mut().filter(|origin| Arc::ptr_eq(&origin.files.source, source)) {
                origin.stale |= changed.iter().any(|path| origin.files.touched.includes(path));
            }
        }
    }

    /// Reloads the effects whose files have changed.
    pub(super) fn reload_changed(&mut self) {
        (0..self.sources.len()).for_each(|index| self.note_changes(&self.sources[index].clone()));
        while let Some(key) = self.origins.iter().find(|origin| origin.1.stale).map(|origin| origin.0) {
            let effect = self.ids.id(key);
            if let Err(Error::Script(error)) = self.reload(effect) {
                self.events.push(Event::Error { effect, instance: None, error });
            }
        }
    }
}
