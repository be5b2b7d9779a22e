//! Finds the file that a path leads to, ignoring letter case as an effect does.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    path::{Component, Path, PathBuf},
};

use file_id::FileId;
use moonspark::tools::fold_name;

/// It remembers the folders that it has listed, so use a new one once files have been written.
#[derive(Default)]
pub struct FileFinder {
    /// Each folder's entries, by their folded names.
    listings: HashMap<PathBuf, HashMap<String, OsString>>,
}

impl FileFinder {
    /// What a new file at `path` would replace or, by differing from it only in letter case, hide from an effect.
    pub fn find(&mut self, path: &Path) -> Option<PathBuf> {
        let mut found = PathBuf::new();
        // Missing folders are made before a file is written, so `..` leads back out of them.
        let mut missing = 0;
        for part in path.components() {
            match part {
                Component::ParentDir if missing > 0 => missing -= 1,
                Component::Normal(_) if missing > 0 => missing += 1,
                Component::Normal(name) => match self.entry(&found, name) {
                    Some(entry) => found.push(entry),
                    None => missing = 1,
                },
                other => found.push(other),
            }
        }
        (missing == 0).then_some(found)
    }

    /// The identity of the file that [`Self::find`] gives, which is the same through every symbolic and hard link.
    pub fn identify(&mut self, path: &Path) -> Option<FileId> {
        file_id::get_file_id(self.find(path)?).ok()
    }

    fn entry(&mut self, folder: &Path, name: &OsStr) -> Option<OsString> {
        if folder.join(name).symlink_metadata().is_ok() {
            return Some(name.to_owned());
        }
        let listing = self.listings.entry(folder.to_owned()).or_insert_with(|| {
            let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
            entries.map(|entry| (fold_name(&entry.file_name().to_string_lossy()), entry.file_name())).collect()
        });
        listing.get(&fold_name(&name.to_string_lossy())).cloned()
    }
}
