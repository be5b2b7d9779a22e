//! Writes edited files.

use std::{
    collections::BTreeSet,
    fs,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, bail};
use moonspark::Source;

use super::{Edit, Workspace};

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

    /// Gives the files that `load` reads through this.
    pub fn files_read_by(&self, load: impl FnOnce()) -> BTreeSet<String> {
        self.state.lock().is_loading = true;
        load();
        let state = &mut *self.state.lock();
        state.is_loading = false;
        std::mem::take(&mut state.loaded)
    }

    /// Writes some files with their edits under another folder.
    ///
    /// # Errors
    /// If any would replace one that differs from it. Nothing has then been written.
    pub fn save_copy(&self, files: &BTreeSet<String>, folder: &Path) -> Result<()> {
        let mut new = Vec::new();
        for file in files {
            let path = folder.join(file);
            let bytes = self.read(file)?;
            match fs::read(&path) {
                Ok(there) if there == bytes => {}
                Ok(_) => bail!("{} is already there; choose another folder", path.display()),
                Err(_) => new.push((path, bytes)),
            }
        }
        for (path, bytes) in new {
            let written = crate::write_new(&path, &bytes);
            written.with_context(|| format!("can't write {}", path.display()))?;
        }
        Ok(())
    }
}

/// At every moment the file is whole, either old or new. A link to it stays a link, and it keeps its permissions.
fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let Ok(path) = path.canonicalize() else { return crate::write_new(path, bytes) };
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        bail!("it is read-only");
    }
    let mut new = tempfile::NamedTempFile::new_in(path.parent().context("it is in no folder")?)?;
    new.write_all(bytes)?;
    new.as_file().set_permissions(permissions)?;
    new.as_file().sync_all()?;
    new.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
