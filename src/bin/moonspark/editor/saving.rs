//! Writes edited files.

use std::{
    collections::BTreeSet,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use moonspark::Source;

use super::{
    Edit, Workspace,
    document::Document,
    replace::{replace_file, write_beside},
};
use crate::file_finder::FileFinder;

impl Workspace {
    /// Saves each edited file, with what others have changed in it meanwhile.
    ///
    /// # Errors
    /// If one can't be written, or has a conflict. Its edits are then kept.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let documents = &mut self.state.lock().documents;
        for (file, document) in documents.iter_mut().filter(|entry| !entry.1.edits().is_empty()) {
            let cant_save = || format!("can't save {}", self.source.describe(file));
            match self.source.read(file) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                read => document.merge(read.with_context(cant_save)?),
            }
            if let Some(Edit { address, .. }) = document.edits().iter().find(|edit| edit.conflicts()) {
                bail!("{}: {address} was changed there too; choose which to keep", cant_save());
            }
            replace_file(&folder.join(file), document.bytes()).with_context(cant_save)?;
            document.merge(document.bytes().to_vec());
        }
        Ok(())
    }

    /// Writes each edited file under a new name, for when the player must quit with no chance to ask. Gives each new
    /// file's path, or why the file could not be written.
    pub fn write_recovery_files(&self) -> Vec<Result<PathBuf>> {
        let documents = &self.state.lock().documents;
        let edited = documents.iter().filter(|(_, document)| !document.edits().is_empty());
        let write = |(file, document): (&String, &Document)| {
            let in_temp = || std::env::temp_dir().join(Path::new(file).file_name().unwrap_or_default());
            let path = self.folder.as_ref().map_or_else(in_temp, |folder| folder.join(file));
            let copy = write_beside(&path, document.bytes()).and_then(|copy| Ok(copy.keep()?));
            copy.with_context(|| format!("can't keep the edits to {}", self.source.describe(file)))
        };
        edited.map(write).collect()
    }

    /// Writes some files with their edits under another folder.
    ///
    /// # Errors
    /// If any would replace one that differs from it. Nothing has then been written.
    pub fn save_copy(&self, files: &BTreeSet<String>, folder: &Path) -> Result<()> {
        let (mut new, mut finder) = (Vec::new(), FileFinder::default());
        for file in files {
            let path = folder.join(file);
            let bytes = self.read(file)?;
            match finder.find(&path) {
                Some(there) if fs::read(&there).is_ok_and(|there| there == bytes) => {}
                Some(there) => bail!("{} is already there; choose another folder", there.display()),
                None => new.push((path, bytes)),
            }
        }
        for (path, bytes) in new {
            let written = crate::write_new(&path, &bytes);
            written.with_context(|| format!("can't write {}", path.display()))?;
        }
        Ok(())
    }
}
