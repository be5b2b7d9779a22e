//! Reads, runs and compiles an effect's files, on any thread.

use std::{
    fmt,
    path::Path,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::enter;
use crate::{
    Diagnostic, Error, Folder, Memory, Source,
    ids::Ids,
    sim::{Loaded, Setup, rehearse},
    source::Files,
};

/// Where an effect came from.
pub(super) struct Origin {
    pub files: Files,
    pub path: String,
    /// A file that it uses has changed.
    pub is_stale: AtomicBool,
}

/// The origins of all a runtime's effects. Those that are yet to be added are here too, so that they miss no save.
#[derive(Clone, Default)]
pub(super) struct Watchlist(Arc<Mutex<Vec<Weak<Origin>>>>);

impl Watchlist {
    fn add(&self, origin: &Arc<Origin>) {
        let mut origins = self.0.lock();
        origins.retain(|origin| origin.strong_count() > 0);
        origins.push(Arc::downgrade(origin));
    }

    /// Asks a source what has changed, and marks the effects that use any of that.
    pub fn note_changes(&self, source: &Arc<dyn Source>) {
        let changed = source.changed();
        if changed.is_empty() {
            return;
        }
        for origin in self.0.lock().iter().filter_map(Weak::upgrade) {
            if Arc::ptr_eq(&origin.files.source, source)
                && changed.iter().any(|path| origin.files.touched.includes(path))
            {
                origin.is_stale.store(true, Relaxed);
            }
        }
    }
}

/// Loads effects for one runtime without holding it, from [`Runtime::loader`](super::Runtime::loader). Cheap to clone.
///
/// ```
/// # let mut runtime = moonspark::Runtime::default();
/// let loader = runtime.loader();
/// let loading = std::thread::spawn(move || loader.load_str("rain.lua", "return fx.emitter { rate = 100 }"));
/// // The game goes on, and when `loading.is_finished()`:
/// let rain = runtime.add(loading.join().unwrap()?)?;
/// # Ok::<(), moonspark::Error>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    pub(super) setup: Setup,
    pub(super) ids: Ids,
    pub(super) watchlist: Watchlist,
}

/// An effect that a [`Loader`] has loaded, for [`Runtime::add`](super::Runtime::add).
pub struct PreparedEffect {
    pub(super) loaded: Loaded,
    pub(super) origin: Arc<Origin>,
    pub(super) ids: Ids,
}

impl Loader {
    /// Like [`Runtime::load`](super::Runtime::load).
    ///
    /// # Errors
    /// As for that.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<PreparedEffect, Error> {
        let path = path.as_ref();
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return Err(Diagnostic::new(&path.to_string_lossy(), None, "this is not the path of a script").into());
        };
        self.load_from(Arc::new(Folder::new(folder)), "", &name.to_string_lossy())
    }

    /// Like [`Runtime::load_str`](super::Runtime::load_str).
    ///
    /// # Errors
    /// As for that.
    pub fn load_str(&self, name: &str, script: &str) -> Result<PreparedEffect, Error> {
        let (source, path) = (Memory::new(), name.replace('\\', "/"));
        let path = Files::resolve("", path.trim_start_matches('/')).map_err(Error::Invalid)?;
        source.insert(&path, script);
        self.load_from(Arc::new(source), "", &path)
    }

    /// Like [`Runtime::load_from`](super::Runtime::load_from). The source is read on the calling thread.
    ///
    /// # Errors
    /// As for that.
    pub fn load_from(&self, source: Arc<dyn Source>, root: &str, path: &str) -> Result<PreparedEffect, Error> {
        let files = Files::new(source, root).map_err(Error::Invalid)?;
        let path = Files::resolve("", path).map_err(Error::Invalid)?;
        let origin = Arc::new(Origin { files, path, is_stale: AtomicBool::new(false) });
        // What changed before now concerns only the effects that are already loaded.
        self.watchlist.note_changes(&origin.files.source);
        self.watchlist.add(&origin);
        let loaded = enter(|| {
            let load = || Loaded::new(&origin.files, &origin.path, &self.setup, None);
            rehearse(load()?, &self.setup).map_or_else(load, Ok)
        })?;
        Ok(PreparedEffect { loaded, origin, ids: self.ids })
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}

impl fmt::Debug for PreparedEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PreparedEffect").field(&self.origin.path).finish()
    }
}
