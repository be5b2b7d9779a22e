//! The effects that a command works on: one script, a folder of them, or the gallery built into the binary.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use moonspark::{EffectId, Folder, Memory, Runtime, Source};

use crate::args::Usage;

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");
/// What the gallery opens with.
const FIRST: &str = "neon_arena.lua";

pub struct Catalog {
    pub source: Arc<dyn Source>,
    /// The folder that that reads. The gallery has none.
    pub root: Option<PathBuf>,
    /// Where the scripts are within the source: empty, or ending in `/`.
    folder: String,
    /// The script, if there is only one.
    only: Option<String>,
}

fn copy(dir: &Dir, memory: &Memory) {
    dir.files().for_each(|file| memory.insert(&file.path().to_string_lossy().replace('\\', "/"), file.contents()));
    dir.dirs().for_each(|dir| copy(dir, memory));
}

impl Catalog {
    pub fn open(path: Option<&Path>, root: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            let memory = Memory::new();
            copy(&GALLERY, &memory);
            return Ok(Self { source: Arc::new(memory), root: None, folder: String::new(), only: None });
        };
        let (folder, only) = match path.parent().zip(path.file_name()) {
            Some((folder, name)) if !path.is_dir() => (folder, Some(name.to_string_lossy().into_owned())),
            _ => (path, None),
        };
        let Some(root) = root else {
            return Ok(Self {
                source: Arc::new(Folder::new(folder)),
                root: Some(Path::new(".").join(folder)),
                folder: String::new(),
                only,
            });
        };
        let real = |path: &Path| {
            Path::new(".").join(path).canonicalize().with_context(|| format!("can't open {}", path.display()))
        };
        let within: PathBuf = match real(folder)?.strip_prefix(real(root)?) {
            Ok(within) => within.to_owned(),
            Err(_) => Err(Usage(format!("{} is outside of the root folder, {}", path.display(), root.display())))?,
        };
        let folder = within.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        Ok(Self { source: Arc::new(Folder::new(root)), root: Some(root.into()), folder, only })
    }

    /// The catalog of a command that takes exactly one script, and that script's name.
    pub fn single(path: &Path, root: Option<&Path>) -> Result<(Self, String)> {
        let catalog = Self::open(Some(path), root)?;
        let name =
            catalog.only.clone().ok_or_else(|| Usage(format!("{} is a folder; name one script", path.display())))?;
        Ok((catalog, name))
    }

    pub fn is_single(&self) -> bool {
        self.only.is_some()
    }

    /// The file names of the effects there are now, in order.
    pub fn names(&self) -> Vec<String> {
        if let Some(only) = &self.only {
            return vec![only.clone()];
        }
        let mut names = self.source.list(self.folder.trim_end_matches('/'));
        names.retain(|name| self.is_effect(name));
        names.sort_by_key(|name| (name != FIRST, name.to_lowercase()));
        names
    }

    /// Tells an effect from a module or a file of definitions without running it.
    fn is_effect(&self, name: &str) -> bool {
        let lower = name.to_lowercase();
        if name.starts_with('.') || lower.ends_with(".d.lua") || !(lower.ends_with(".lua") || lower.ends_with(".luau"))
        {
            return false;
        }
        let text = match self.source.read(&self.path(name)) {
            Ok(bytes) => moonspark::decode_script(&bytes),
            // Loading it says what is wrong.
            Err(error) => return matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidFilename),
        };
        let returned = text.lines().rfind(|line| line.starts_with("return")).unwrap_or_default();
        let builds_one = ["fx.effect", "fx.emitter", "fx.beam"].iter().any(|call| text.contains(call));
        let is_module = returned.starts_with("return function")
            || returned.starts_with("return {")
            || returned.trim() == "return M";
        !is_module && (builds_one || returned.contains('('))
    }

    /// Within the source.
    pub fn path(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    pub fn describe(&self, name: &str) -> String {
        self.source.describe(&self.path(name))
    }

    pub fn load(&self, runtime: &mut Runtime, name: &str) -> Result<EffectId, moonspark::Error> {
        runtime.load_from(self.source.clone(), "", &self.path(name))
    }
}

/// A script's file name without its ending.
pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
