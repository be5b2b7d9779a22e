//! A platform for tests, whose files are in memory.

use std::{collections::BTreeMap, io, path::Path, sync::Arc};

use anyhow::{Result, bail};

use crate::{
    Memory, Source,
    catalog::Catalog,
    editor::{Export, Exporting, Platform},
};

/// The files under one folder of a [`Memory`]. The folder is empty, or ends in `/`.
#[derive(Clone, Default)]
pub struct InMemory {
    pub files: Arc<Memory>,
    folder: String,
}

impl InMemory {
    pub fn catalog(&self, only: Option<&str>) -> Catalog {
        Catalog::new(self.clone(), Some(self.folder.clone().into()), String::new(), only.map(String::from))
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

impl Source for InMemory {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.files.read(&format!("{}{path}", self.folder))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(format!("{}{folder}", self.folder).trim_end_matches('/'))
    }
}

impl Platform for InMemory {
    fn replace_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.files.insert(&key(path), bytes);
        Ok(())
    }

    fn create_files(&self, folder: &Path, files: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        for (file, bytes) in files {
            let old = self.files.read(&key(&folder.join(file)));
            assert!(old.is_err() || old.is_ok_and(|old| old == *bytes), "{file} would be replaced");
            self.replace_file(&folder.join(file), bytes)?;
        }
        Ok(())
    }

    fn open_folder(&self, folder: &Path) -> Result<Catalog> {
        Ok(Self { folder: format!("{}/", key(folder)), ..self.clone() }.catalog(None))
    }

    fn export(&self, _: Vec<u8>, _: &Export) -> Result<Box<dyn Exporting>> {
        bail!("there is no GPU to record with")
    }
}
