//! The effects that a command works on: one script, a folder of them, or the gallery built into the binary.

mod modules;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use moonspark::{EffectId, Folder, Memory, Runtime, Source};

use self::modules::Modules;
use crate::args::Usage;

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");
/// What the gallery opens with.
const FIRST: &str = "neon_arena.lua";

pub struct Catalog {
    pub source: Arc<dyn Source>,
    /// The folder that the source reads. The gallery has none.
    pub root: Option<PathBuf>,
    /// Where the scripts are within the source: empty, or ending in `/`.
    folder: String,
    /// The script, if there is only one.
    only: Option<String>,
    modules: Modules,
}

fn copy(dir: &Dir, memory: &Memory) {
    dir.files().for_each(|file| memory.insert(&file.path().to_string_lossy().replace('\\', "/"), file.contents()));
    dir.dirs().for_each(|dir| copy(dir, memory));
}

impl Catalog {
    fn new(source: impl Source, root: Option<PathBuf>, folder: String, only: Option<String>) -> Self {
        let source: Arc<dyn Source> = Arc::new(source);
        Self { modules: Modules::new(source.clone()), source, root, folder, only }
    }

    pub fn open(path: Option<&Path>, root: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            let memory = Memory::new();
            copy(&GALLERY, &memory);
            return Ok(Self::new(memory, None, String::new(), None));
        };
        let (folder, only) = match path.parent().zip(path.file_name()) {
            Some((folder, name)) if !path.is_dir() => (folder, Some(name.to_string_lossy().into_owned())),
            _ => (path, None),
        };
        let Some(root) = root else {
            return Ok(Self::new(Folder::new(folder), Some(Path::new(".").join(folder)), String::new(), only));
        };
        let real = |path: &Path| {
            Path::new(".").join(path).canonicalize().with_context(|| format!("can't open {}", path.display()))
        };
        let within: PathBuf = match real(folder)?.strip_prefix(real(root)?) {
            Ok(within) => within.to_owned(),
            Err(_) => Err(Usage(format!("{} is outside of the root folder, {}", path.display(), root.display())))?,
        };
        let folder = within.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        Ok(Self::new(Folder::new(root), Some(root.into()), folder, only))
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

    /// The file names of the effects there are now, in order. Each script in the folder is run, under `runtime`'s
    /// limits, to see what it returns.
    pub fn names(&self, runtime: &Runtime) -> Vec<String> {
        match &self.only {
            Some(only) => vec![only.clone()],
            None => self.effects_in_folder(runtime),
        }
    }

    /// As [`Self::names`], but a catalog of one script gives the effects beside that script too.
    pub fn effects_in_folder(&self, runtime: &Runtime) -> Vec<String> {
        let mut names = self.scripts_in_folder();
        let paths: Vec<String> = names.iter().map(|name| self.path(name)).collect();
        let modules = self.modules.among(&paths, runtime);
        names.retain(|name| !modules.contains(&self.path(name)));
        names
    }

    /// The file names of the folder's effects and modules, in order.
    pub fn scripts_in_folder(&self) -> Vec<String> {
        let is_folder = |name: &str| self.root.as_ref().is_some_and(|root| root.join(self.path(name)).is_dir());
        let mut names = self.source.list(self.folder.trim_end_matches('/'));
        names.retain(|name| is_script(name) && !name.starts_with('.') && !is_folder(name));
        names.retain(|name| !name.to_lowercase().ends_with(".d.lua"));
        names.sort_by_key(|name| (name != FIRST, name.to_lowercase()));
        names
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

pub fn is_script(name: &str) -> bool {
    [".lua", ".luau"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// A script's file name without its ending.
pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
