//! Files in a folder on disk.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::Source;

/// No usable script or image is larger, so such a file is refused unread.
const LARGEST_FILE: u64 = 512 << 20;

/// A [`Source`] of the files under a folder. It follows no symbolic link out of the folder.
///
/// With the `watch` feature it reports saves to the files it was asked for, once each save has settled.
#[derive(Debug)]
pub struct Folder {
    /// As the host wrote it, for messages.
    shown: PathBuf,
    root: PathBuf,
    #[cfg(feature = "watch")]
    watch: super::watch::Watch,
}

impl Folder {
    /// The files under `root`, which need not exist yet.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let shown = root.as_ref().to_owned();
        let root = Path::new(".").join(&shown);
        let root = root.canonicalize().or_else(|_| std::path::absolute(&root)).unwrap_or(root);
        Self {
            shown,
            #[cfg(feature = "watch")]
            watch: super::watch::Watch::new(&root),
            root,
        }
    }

    /// `path` under the root. A name that is not UTF-8 is listed with U+FFFD in it, and is found by that.
    fn spell_out(&self, path: &str) -> io::Result<PathBuf> {
        let mut place = self.root.clone();
        for part in path.split('/').filter(|part| !part.is_empty()) {
            let entries = part.contains(char::REPLACEMENT_CHARACTER).then(|| fs::read_dir(&place)).transpose()?;
            let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
            match &names.filter(|name| name.to_string_lossy() == part).collect::<Vec<_>>()[..] {
                [] => place.push(part),
                [name] => place.push(name),
                _ => {
                    let cause = "its name is not UTF-8, and can't be told from another's";
                    return Err(io::Error::new(io::ErrorKind::InvalidFilename, cause));
                }
            }
        }
        Ok(place)
    }

    /// Where `path` really is, if that is under the root.
    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        let real = self.spell_out(path)?.canonicalize().map_err(|error| match error.kind() {
            io::ErrorKind::NotADirectory => io::ErrorKind::NotFound.into(),
            _ => error,
        })?;
        if !real.starts_with(self.root.canonicalize()?) {
            return Err(io::Error::other("it links to a place outside of the effect's root folder"));
        }
        Ok(real)
    }
}

impl Source for Folder {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        // Watching starts before reading, so that no save can fall between the two.
        #[cfg(feature = "watch")]
        self.watch.follow(&self.root.join(path), path);
        let real = self.locate(path)?;
        #[cfg(feature = "watch")]
        self.watch.follow(&real, path);
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        if metadata.len() > LARGEST_FILE {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        fs::read(real)
    }

    #[cfg(feature = "watch")]
    fn changed(&self) -> Vec<String> {
        self.watch.take_changed()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.locate(folder).and_then(fs::read_dir).into_iter().flatten();
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn describe(&self, path: &str) -> String {
        self.shown.join(path).display().to_string()
    }
}
