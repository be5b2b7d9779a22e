//! The built-in gallery, by itself or under a user's own files.

use include_dir::{Dir, File, include_dir};

use super::{Catalog, split_path};
use crate::{Memory, source::fold};

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");

fn files_in(dir: &'static Dir) -> Vec<&'static File<'static>> {
    dir.files().chain(dir.dirs().flat_map(files_in)).collect()
}

/// Each of the gallery's files, with its path.
pub fn files() -> impl Iterator<Item = (String, &'static [u8])> {
    files_in(&GALLERY).into_iter().map(|file| (file.path().to_string_lossy().replace('\\', "/"), file.contents()))
}

/// Whether a script that means the user's file at `own` might be given the gallery's file at `path`.
fn would_hide(path: &str, own: &str) -> bool {
    let [top, own_top] = [path, own].map(|path| path.split('/').next().unwrap_or(path));
    fold(path) == fold(own) || top != own_top && fold(top) == fold(own_top)
}

impl Catalog {
    /// The effect at the path `script` among a user's files. It may read the gallery's modules and images too.
    pub fn over_gallery(own: impl IntoIterator<Item = (String, Vec<u8>)>, script: &str) -> Self {
        let (memory, own): (_, Vec<_>) = (Memory::new(), own.into_iter().collect());
        let unhidden = files().filter(|(path, _)| !own.iter().any(|(own, _)| would_hide(path, own)));
        unhidden.for_each(|(path, bytes)| memory.insert(&path, bytes));
        own.into_iter().for_each(|(path, bytes)| memory.insert(&path, bytes));
        let (folder, name) = split_path(script);
        Self::new(memory, None, folder.into(), Some(name.into()))
    }
}
