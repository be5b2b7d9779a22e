//! Loading, reloading and unloading effects.

use std::{path::Path, sync::Arc};

use super::{EffectId, Event, Runtime, Slot};
use crate::{
    Diagnostic, Error, Folder, Memory, Source,
    sim::{Loaded, Status},
    source::Files,
};

impl Runtime {
    /// Loads the script at `path`. Its folder is its root: it can reach no file outside that. With the `watch`
    /// feature, it is reloaded when it or a file that it uses is saved.
    ///
    /// # Errors
    /// [`Error::Script`] if it can't be read or is at fault.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<EffectId, Error> {
        let path = path.as_ref();
        let Some((folder, name)) = path.parent().zip(path.file_name().and_then(|name| name.to_str())) else {
            return Err(Diagnostic::new(&path.to_string_lossy(), None, "this is not the path of a script").into());
        };
        self.load_from(Arc::new(Folder::new(folder)), "", name)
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
        let loaded = Loaded::new(&files, &path, &self.world, self.seed, None)?;
        if !self.sources.iter().any(|known| Arc::ptr_eq(known, &files.source)) {
            self.sources.push(files.source.clone());
        }
        Ok(EffectId(self.effects.insert(Slot {
            loaded,
            files,
            path,
            stale: false,
            signals: (0, 0),
            spent: Default::default(),
        })))
    }

    /// Loads an effect again now, and moves its instances over to the new version.
    ///
    /// # Errors
    /// [`Error::NotLoaded`], or [`Error::Script`] if the new version fails, in which case the old one plays on.
    pub fn reload(&mut self, effect: EffectId) -> Result<(), Error> {
        let slot = self.effects.get_mut(effect.0).ok_or(Error::NotLoaded)?;
        slot.stale = false;
        let mut new = Loaded::new(&slot.files, &slot.path, &self.world, self.seed, Some(&slot.loaded))?;
        let is_its = |entry: &&mut super::Entry| entry.effect == effect && entry.instance.status != Status::Finished;
        let mut entries: Vec<_> = self.entries.iter_mut().filter(is_its).collect();
        let handles =
            new.vm.adopt(&slot.loaded.vm, entries.iter().map(|entry| entry.instance.handle()), new.effect.place)?;
        for (entry, handle) in entries.iter_mut().zip(handles) {
            self.world.live -= entry.instance.load();
            entry.instance.migrate(&slot.loaded, &new, handle, &self.world);
            self.world.live += entry.instance.load();
        }
        slot.loaded = new;
        self.events.push(Event::Reloaded { effect });
        Ok(())
    }

    /// Frees an effect and removes its instances. Harmless if it is already gone.
    pub fn unload(&mut self, effect: EffectId) {
        for index in 0..self.entries.len() {
            if self.entries[index].effect == effect {
                self.remove(index);
            }
        }
        self.sweep();
        self.effects.remove(effect.0);
        self.sources.retain(|source| self.effects.values().any(|slot| Arc::ptr_eq(&slot.files.source, source)));
    }

    fn note_changes(&mut self, source: &Arc<dyn Source>) {
        let changed = source.changed();
        if !changed.is_empty() {
            for slot in self.effects.values_mut().filter(|slot| Arc::ptr_eq(&slot.files.source, source)) {
                slot.stale |= changed.iter().any(|path| slot.files.touched.includes(path));
            }
        }
    }

    /// Reloads the effects whose files have changed.
    pub(super) fn reload_changed(&mut self) {
        (0..self.sources.len()).for_each(|index| self.note_changes(&self.sources[index].clone()));
        while let Some(effect) = self.effects.iter().find(|slot| slot.1.stale).map(|slot| EffectId(slot.0)) {
            if let Err(Error::Script(error)) = self.reload(effect) {
                self.events.push(Event::Error { effect, instance: None, error });
            }
        }
    }
}
