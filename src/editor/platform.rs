//! All that the editor asks of the program round it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::catalog::{Catalog, Options};

/// Writes the editor's files, and makes its exports.
pub trait Platform {
    /// Gives a file new contents, so that a failure loses neither the old contents nor the new.
    ///
    /// # Errors
    /// If the file can't be written.
    fn replace_file(&self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// Writes new files, by their paths within a folder. A file that is already there with the same bytes is left alone.
    ///
    /// # Errors
    /// If any file would replace a file that differs from it. Nothing has then been written.
    fn create_files(&self, folder: &Path, files: &BTreeMap<String, Vec<u8>>) -> Result<()>;

    /// The effects of a folder that [`Self::create_files`] has written to.
    ///
    /// # Errors
    /// If the folder can't be read.
    fn open_folder(&self, folder: &Path) -> Result<Catalog>;

    /// Starts to record the effect of a pack. Dropping the result cancels the export.
    ///
    /// # Errors
    /// If the export can't be started, or would replace a file.
    fn export(&self, pack: Vec<u8>, export: &Export) -> Result<Box<dyn Exporting>>;
}

/// A recording to make.
#[derive(Clone)]
pub struct Export {
    /// The file to write.
    pub path: PathBuf,
    /// What sort of file that is.
    pub kind: ExportKind,
    /// How to play the effect. Their `size` is the area that is recorded.
    pub options: Options,
    /// The length of the recording, in seconds.
    pub seconds: f64,
    /// The file's pixels for each of the script's.
    pub scale: f64,
    /// Whether the end is faded into the start, once the effect is steady.
    pub loops: bool,
}

impl Export {
    /// The most seconds that an effect is given to become steady, before a loop of it is recorded.
    pub const LONGEST_SETTLING: u32 = 30;
}

/// What sort of file an [`Export`] makes.
#[derive(Clone, Copy, PartialEq)]
pub enum ExportKind {
    /// An animated GIF.
    Gif,
    /// A flipbook with alpha, of so many columns and rows.
    Sheet([u32; 2]),
}

/// An export that is under way.
pub trait Exporting {
    /// `None` until the export has ended.
    fn outcome(&mut self) -> Option<Result<()>>;

    /// The share of the work that is done, if that is known.
    fn progress(&self) -> Option<f32> {
        None
    }
}
