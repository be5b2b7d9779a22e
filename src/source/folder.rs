//! Files in a folder on disk.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{Source, root::Root};

/// A [`Source`] of the files under a folder. It follows no symbolic link out of the folder.
///
/// With the `watch` feature it reports saves to the files it was asked for, once each save has settled. One thread
/// polls those files for the whole process, and ends when the last `Folder` is dropped.
#[derive(Debug)]
pub struct Folder {
    /// As the host wrote it, for messages.
    shown: PathBuf,
    root: Root,
    #[cfg(feature = "watch")]
    watch: super::watch::Watch,
}

impl Folder {
    /// The files under `root`, which need not exist yet.
    pub fn new(root: impl AsRef<Path>) -> Self {
        Self {
            shown: root.as_ref().to_owned(),
            root: Root::new(root.as_ref()),
            #[cfg(feature = "watch")]
            watch: Default::default(),
        }
    }
}

impl Source for Folder {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        // Watching starts before reading, so that no save can fall between the two.
        #[cfg(feature = "watch")]
        self.watch.follow(&self.root, path);
        self.root.read(path)
    }

    #[cfg(feature = "watch")]
    fn changed(&self) -> Vec<String> {
        self.watch.take_changed()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.root.list(folder)
    }

    fn describe(&self, path: &str) -> String {
        self.shown.join(path).display().to_string()
    }
}
