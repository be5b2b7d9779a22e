//! A pack: one zip file that holds an effect's script and every file that the effect reads.
//!
//! The files keep their paths from the effect's root, and the zip's comment names the script. A zip that someone has made
//! by hand has no such comment, so it is taken as a folder.

use std::{
    collections::BTreeMap,
    io::{self, Cursor, Read, Seek, SeekFrom, Write},
};

use anyhow::{Context, Result, bail, ensure};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{Catalog, Inputs, Options, split_path};
use crate::{
    Memory, Source,
    diagnostic::{bytes, printable},
    source::Files,
};

/// The most that a pack may take, both as a file and unpacked.
const MOST_BYTES: usize = 256 << 20;
const MOST_FILES: usize = 4096;
/// What the zip's comment starts with, before the script's path.
const MARK: &str = "Moonspark effect: ";

/// The bytes of files, by their paths.
type Contents = BTreeMap<String, Vec<u8>>;

/// The files of a pack, unpacked into memory.
struct Unpacked {
    files: Memory,
    /// How messages name the pack.
    name: String,
}

impl Source for Unpacked {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.files.read(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }

    fn describe(&self, path: &str) -> String {
        format!("{}/{path}", self.name)
    }
}

fn check_size(size: u128, files: usize) -> Result<()> {
    ensure!(size <= MOST_BYTES as u128, "it is larger than the limit of {} for a pack", bytes(MOST_BYTES));
    ensure!(files <= MOST_FILES, "it has more than the limit of {MOST_FILES} files for a pack");
    Ok(())
}

impl Catalog {
    /// The bytes of a pack of the effect called `name`. It has any masks that the preview sets in its first
    /// `seconds`, and a little longer.
    ///
    /// # Errors
    /// If the effect doesn't load, or its files pass a pack's limits.
    pub fn pack(&self, name: &str, options: &Options, seconds: f64) -> Result<Vec<u8>> {
        let mut inputs = Inputs::of(self, name, options, Some(seconds));
        inputs.error.take().map_or(Ok(()), Err)?;
        let files = inputs.read(self)?;
        let size = files.values().map(|file| file.len() as u128).sum();
        check_size(size, files.len()).with_context(|| format!("can't pack {}", self.describe(name)))?;
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, file) in files {
            zip.start_file(path, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated))?;
            zip.write_all(&file)?;
        }
        zip.set_comment(format!("{MARK}{}", self.path(name)))?;
        Ok(zip.finish()?.into_inner())
    }

    /// The effects of a pack. Messages call the pack `name`. Nothing is written to disk.
    ///
    /// # Errors
    /// If the zip is damaged or too large, has a path that leaves it, or holds no effect.
    pub fn unpack(name: &str, zip: impl Read + Seek) -> Result<Self> {
        let (files, script) = read_zip(zip).with_context(|| format!("can't open {name}"))?;
        let unpacked = Unpacked { files: Memory::new(), name: name.into() };
        files.into_iter().for_each(|(path, file)| unpacked.files.insert(&path, file));
        let (folder, only) = split_path(script.as_deref().unwrap_or_default());
        let mut catalog = Self::new(unpacked, None, folder.into(), script.is_some().then(|| only.into()));
        match &catalog.names(&Options::default().runtime())[..] {
            [] => bail!("can't open {name}: there is no effect's script at its top"),
            [only] => catalog.only = Some(only.clone()),
            _ => {}
        }
        Ok(catalog)
    }
}

/// The files of a zip by their paths, and the script that its comment names.
fn read_zip(mut zip: impl Read + Seek) -> Result<(Contents, Option<String>)> {
    check_size(zip.seek(SeekFrom::End(0))?.into(), 0)?;
    let mut archive = ZipArchive::new(zip).context("it is not a whole zip file")?;
    check_size(archive.decompressed_size().unwrap_or_default(), archive.len())?;
    let (mut files, mut size) = (BTreeMap::new(), 0);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let written = entry.name()?.into_owned();
        let shown = printable(&written, 100);
        let path = Files::resolve("", &written).ok().with_context(|| format!("its path '{shown}' leads out of it"))?;
        ensure!(!entry.is_symlink(), "'{shown}' is a symbolic link, which could lead out of it");
        // macOS adds a folder of metadata to every zip that it makes.
        if entry.is_dir() || path.starts_with("__MACOSX/") || path.ends_with(".DS_Store") {
            continue;
        }
        // The sizes that a zip states may be false.
        let mut file = Vec::new();
        let read = entry.take((MOST_BYTES - size + 1) as u64).read_to_end(&mut file);
        size += read.with_context(|| format!("'{shown}' is damaged"))?;
        check_size(size as u128, 0)?;
        files.insert(path, file);
    }
    let script = str::from_utf8(archive.comment()).ok().and_then(|comment| comment.strip_prefix(MARK));
    match script.filter(|&script| files.contains_key(script)) {
        Some(script) => Ok((files, Some(script.into()))),
        None => Ok((without_wrapping_folder(files), None)),
    }
}

/// A zip of a folder has the folder's name before every path.
fn without_wrapping_folder(files: Contents) -> Contents {
    let first = files.keys().next().and_then(|path| Some(path[..=path.find('/')?].to_owned()));
    match first.filter(|folder| files.keys().all(|path| path.starts_with(folder))) {
        Some(folder) => files.into_iter().map(|(path, file)| (path[folder.len()..].to_owned(), file)).collect(),
        None => files,
    }
}
