//! Writes what the user has made: saves, copies, new effects, dropped files, packs and exports.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Stage, editing::make_editable};
use crate::{
    Source,
    catalog::{self, Inputs, Options},
    editor::{
        Export, Exporting,
        document::unused_name,
        reference::{
            EMPTY_EFFECT,
            pictures::{self, Picture},
        },
    },
    script::is_atlas,
    source::{fold, folder_of},
};

/// The folder, beside the script, that dropped pictures go to.
const IMAGES: &str = "images";

impl Stage {
    /// Whether the effects are in a folder, and so can be saved where they are.
    pub fn has_folder(&self) -> bool {
        self.catalog.root.is_some()
    }

    pub fn save(&self) -> Result<()> {
        let root = self.catalog.root.as_ref().context("these effects are in no folder")?;
        let files = self.edited_files();
        self.workspace.save(|file, bytes| self.platform.replace_file(&root.join(file), bytes))?;
        files.iter().for_each(|file| log::info!("saved {}", self.catalog.source.describe(file)));
        Ok(())
    }

    pub(super) fn edited_files(&self) -> BTreeSet<String> {
        self.workspace.edited().into_keys().collect()
    }

    /// Copies this effect and every other that has edits, with all that they read, and goes on in that folder.
    pub fn save_copy(&mut self, folder: &Path) -> Result<()> {
        let within = self.catalog.path("");
        let edited = self.edited_files();
        let mut files = BTreeMap::new();
        for name in edited.iter().filter_map(|file| file.strip_prefix(&within)).chain([self.name.as_str()]) {
            files.append(&mut Inputs::of(&self.catalog, name, &self.options, Some(0.0)).read(&self.catalog)?);
        }
        files.extend(self.workspace.edited().into_iter().map(|(file, script)| (file, script.bytes().to_vec())));
        self.platform.create_files(folder, &files)?;
        self.catalog = self.platform.open_folder(folder)?.within(within);
        self.workspace = make_editable(&mut self.catalog);
        self.names = self.catalog.names(&self.runtime);
        self.open(self.name.clone());
        log::info!("saved {}", self.catalog.describe(&self.name));
        Ok(())
    }

    /// Writes new files under the root. With no root, they are held until a copy is saved.
    fn add_files(&self, files: BTreeMap<String, Vec<u8>>) -> Result<()> {
        let Some(root) = &self.catalog.root else {
            files.into_iter().for_each(|(path, bytes)| self.workspace.add(&path, bytes));
            return Ok(());
        };
        self.platform.create_files(root, &files)
    }

    pub fn has_file(&self, path: &str) -> bool {
        let name = fold(path.rsplit('/').next().unwrap_or(path));
        self.workspace.list(folder_of(path)).iter().any(|other| fold(other) == name)
    }

    /// Starts an empty effect beside this effect, and opens it.
    pub fn new_effect(&mut self, name: &str) -> Result<()> {
        let name = name.trim();
        let is_plain = !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':']);
        ensure!(is_plain, "'{name}' is not a name for an effect");
        let name = if catalog::is_script(name) { name.into() } else { format!("{name}.lua") };
        ensure!(!self.has_file(&self.catalog.path(&name)), "{} is already there", self.catalog.describe(&name));
        self.add_files([(self.catalog.path(&name), EMPTY_EFFECT.into())].into())?;
        self.catalog.include_folder();
        self.names = self.catalog.names(&self.runtime);
        self.open(name);
        Ok(())
    }

    /// Copies a picture or a script from `folder` to the effect's own, and gives its new path. No file is replaced.
    pub fn copy_in(&self, folder: &dyn Source, name: &str) -> Result<String> {
        let read = |name: &str| folder.read(name).with_context(|| format!("can't read {name}"));
        let mut files = vec![(name.to_owned(), read(name)?)];
        let mut home = self.catalog.path("");
        if !catalog::is_script(name) {
            if !catalog::is_image(name) && !is_atlas(name) {
                bail!("it is not a PNG or JPEG image, an atlas or a Lua script");
            }
            Picture::load(folder, name).map_err(|problem| anyhow!(problem))?;
            if let Ok(atlas) = pictures::read_atlas(folder, name) {
                let image = pictures::image_of(&atlas, name).map_err(|problem| anyhow!(problem))?;
                files.push((image.clone(), read(&image)?));
            }
            let is_there = |home: &str| {
                files
                    .iter()
                    .all(|(name, bytes)| self.workspace.read(&format!("{home}{name}")).is_ok_and(|it| it == *bytes))
            };
            if !is_there(&home) {
                home = format!("{home}{IMAGES}/");
            }
        }
        // An atlas names its image, so the two keep their names and go to a folder of their own if they must.
        let (stem, ending) = name.split_at(catalog::stem(name).len());
        let path_of = |new_stem: &str, file: &str| match files.len() {
            _ if new_stem == stem => format!("{home}{file}"),
            1 => format!("{home}{new_stem}{ending}"),
            _ => format!("{home}{new_stem}/{file}"),
        };
        let differs =
            |path: &str, bytes: &[u8]| self.has_file(path) && self.workspace.read(path).ok().as_deref() != Some(bytes);
        let new_stem = unused_name(stem, |stem| files.iter().any(|(file, bytes)| differs(&path_of(stem, file), bytes)));
        self.add_files(files.iter().map(|(file, bytes)| (path_of(&new_stem, file), bytes.clone())).collect())?;
        Ok(path_of(&new_stem, name))
    }

    /// How the effect is played now, for an export to start from.
    pub fn options(&self) -> Options {
        let set = self.options.set.iter().filter(|(name, _)| self.is_overridden(name)).cloned().collect();
        Options { size: self.size.map(|side| (side as u32).max(1)), set, ..self.options.clone() }
    }

    /// Writes a pack of the effect, with its unsaved edits.
    pub fn write_pack(&self, path: &Path) -> Result<()> {
        let (folder, name) = path.parent().zip(path.file_name()).context("that is not a name for a file")?;
        self.platform.create_files(folder, &[(name.to_string_lossy().into_owned(), self.pack()?)].into())
    }

    pub fn pack(&self) -> Result<Vec<u8>> {
        self.catalog.pack(&self.name, &self.options, 0.0)
    }

    /// Starts to record the effect, with its unsaved edits.
    pub fn export(&self, export: &Export) -> Result<Box<dyn Exporting>> {
        let seconds = export.seconds + if export.loops { Export::LONGEST_SETTLING.into() } else { 0.0 };
        self.platform.export(self.catalog.pack(&self.name, &export.options, seconds)?, export)
    }
}
