//! Files held in memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use parking_lot::Mutex;

use super::Source;

/// A [`Source`] of files held in memory. Inserting a file again reloads the effects that use it.
#[derive(Debug, Default)]
pub struct Memory {
    files: Mutex<BTreeMap<String, Vec<u8>>>,
    changed: Mutex<BTreeSet<String>>,
}

impl Memory {
    /// A source with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a file. `path` is relative and uses `/`.
    pub fn insert(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.lock().insert(path.to_owned(), bytes.into());
        self.changed.lock().insert(path.to_owned());
    }

    /// Deletes a file, if it is there.
    pub fn remove(&self, path: &str) {
        self.files.lock().remove(path);
        self.changed.lock().insert(path.to_owned());
    }
}

impl Source for Memory {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.files.lock().get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn changed(&self) -> Vec<String> {
        std::mem::take(&mut *self.changed.lock()).into_iter().collect()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let files = self.files.lock();
        let names: BTreeSet<&str> =
            files.keys().filter_map(|path| path.strip_prefix(&prefix)?.split('/').next()).collect();
        names.into_iter().map(str::to_owned).collect()
    }
}
