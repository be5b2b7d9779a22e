//! The effects that the command or the editor works on: one script, a folder of them, a pack, or the built-in gallery.
//!
//! A [`Catalog`] gives all four the same face: a [`Source`] of files, and the names of the effects among them. `modules` tells
//! effects from modules, `inputs` finds the files that an effect reads, and `pack` puts those files in a zip. [`Options`] say
//! how an effect is then played.

mod gallery;
mod inputs;
mod modules;
mod muting;
mod options;
mod pack;
mod recorder;
mod session;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail};

use self::modules::Modules;
pub use self::{
    inputs::Inputs,
    muting::{is_log_muted, muted},
    options::{Options, Presentation, RATE, typed_color},
    session::Session,
};
use crate::{EffectId, Folder, Memory, Runtime, Source};

/// What the gallery opens with.
const FIRST: &str = "neon_arena.lua";

/// The most files and folders that are looked at under a root, which may be a user's whole home.
const MOST_LISTED: usize = 5000;

/// A mistake in a command's arguments.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// Some effects, and the files that they may read.
pub struct Catalog {
    pub(crate) source: Arc<dyn Source>,
    /// The folder that the source reads. The gallery and a pack have none.
    pub root: Option<PathBuf>,
    /// Where the scripts are within the source: empty, or ending in `/`.
    folder: String,
    /// The script, if there is only one.
    only: Option<String>,
    modules: Modules,
}

impl Catalog {
    pub(crate) fn new(source: impl Source, root: Option<PathBuf>, folder: String, only: Option<String>) -> Self {
        let source: Arc<dyn Source> = Arc::new(source);
        Self { modules: Modules::new(source.clone()), source, root, folder, only }
    }

    /// Opens a script, a folder or a pack; or with no `path`, the gallery. A script may read what is under `root`.
    ///
    /// # Errors
    /// If `root` doesn't hold the script, or a pack can't be unpacked.
    pub fn open(path: Option<&Path>, root: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            let memory = Memory::new();
            gallery::files().for_each(|(path, bytes)| memory.insert(&path, bytes));
            return Ok(Self::new(memory, None, String::new(), None));
        };
        if is_pack(path) && !path.is_dir() {
            if root.is_some() {
                bail!(Usage("--root is not for a pack, which holds all that its effect reads".into()));
            }
            let zip = std::fs::File::open(path).with_context(|| format!("can't open {}", path.display()))?;
            return Self::unpack(&path.display().to_string(), std::io::BufReader::new(zip));
        }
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
    ///
    /// # Errors
    /// As [`Self::open`], or if the path leads to several effects.
    pub fn single(path: &Path, root: Option<&Path>) -> Result<(Self, String)> {
        let catalog = Self::open(Some(path), root)?;
        let what = if catalog.root.is_some() { "is a folder" } else { "holds several effects" };
        let name = catalog.only.clone().ok_or_else(|| Usage(format!("{} {what}; name one script", path.display())))?;
        Ok((catalog, name))
    }

    /// The same source, with the effects of a folder within it. `folder` is empty, or ends in `/`.
    pub(crate) fn within(self, folder: String) -> Self {
        Self { folder, ..self }
    }

    /// Makes a catalog of one script into a catalog of that script's folder.
    pub(crate) fn include_folder(&mut self) {
        self.only = None;
    }

    /// The files that its effects may read.
    pub fn source(&self) -> &Arc<dyn Source> {
        &self.source
    }

    /// Whether it is of one script.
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

    /// An effect's path within the source.
    pub fn path(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    /// An effect's path, for a message.
    pub fn describe(&self, name: &str) -> String {
        self.source.describe(&self.path(name))
    }

    /// Loads an effect.
    ///
    /// # Errors
    /// As [`Runtime::load_from`].
    pub fn load(&self, runtime: &mut Runtime, name: &str) -> Result<EffectId, crate::Error> {
        runtime.load_from(self.source.clone(), "", &self.path(name))
    }
}

/// Whether a file is a pack, by its name.
pub fn is_pack(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))
}

pub fn is_image(name: &str) -> bool {
    [".png", ".jpg", ".jpeg"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

pub fn is_script(name: &str) -> bool {
    [".lua", ".luau"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// A script's file name without its ending.
pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// A path's folder, which is empty or ends in `/`, and its file name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The paths in a source, with the shallowest first. Hidden files and folders are left out.
pub fn paths(source: &dyn Source) -> Vec<String> {
    let (mut paths, mut waiting) = (Vec::new(), VecDeque::from([String::new()]));
    while let Some(folder) = waiting.pop_front().filter(|_| paths.len() < MOST_LISTED) {
        let mut names = source.list(folder.trim_end_matches('/'));
        names.sort_by_key(|name| name.to_lowercase());
        for name in names.into_iter().filter(|name| !name.starts_with('.')) {
            waiting.extend((!is_script(&name) && !is_image(&name)).then(|| format!("{folder}{name}/")));
            paths.push(format!("{folder}{name}"));
        }
    }
    paths
}
