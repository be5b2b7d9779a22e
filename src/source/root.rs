//! Reads the files under a folder on disk, and nothing outside it.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// No usable script or image is larger, so such a file is refused unread.
const LARGEST_FILE: u64 = 512 << 20;

/// The absolute path of a [`Folder`](super::Folder).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root(PathBuf);

impl Root {
    pub fn new(folder: &Path) -> Self {
        let folder = Path::new(".").join(folder);
        Self(folder.canonicalize().or_else(|_| std::path::absolute(&folder)).unwrap_or(folder))
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let real = self.locate(path)?;
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        if metadata.len() > LARGEST_FILE {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        fs::read(real)
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.locate(folder).and_then(fs::read_dir).into_iter().flatten();
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// `path` under the root. A name that is not UTF-8 is listed with U+FFFD in it, and is found by that.
    pub fn spell_out(&self, path: &str) -> io::Result<PathBuf> {
        let mut place = self.0.clone();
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
        if !real.starts_with(self.0.canonicalize()?) {
            return Err(io::Error::other("it links to a place outside of the effect's root folder"));
        }
        Ok(real)
    }
}
