//! Turns another tool's effect into a script: Particle Designer's `.pex` and `.plist`, and libGDX's `.p`.
//!
//! [`import`] reads through [`Files`] and writes nothing, so the command and the playground both use it.

mod behavior;
mod designer;
mod gdx;
mod images;
mod lua;
mod numbers;
mod script;

use std::{
    io::{self, Read},
    path::Path,
    rc::Rc,
    sync::Arc,
};

use anyhow::{Result, bail, ensure};

use self::{designer::Settings, images::Images, script::Script};
use crate::{Error, Memory, Runtime, decode_script};

/// The most that is read of any file, and unpacked of an embedded one.
const MOST_BYTES: u64 = 16 << 20;

/// The effect to import, the files beside it, and the files beside the script that it becomes.
pub trait Files {
    /// The name of the effect's file.
    fn effect_name(&self) -> String;

    /// Opens the effect's file.
    ///
    /// # Errors
    /// If it can't be read.
    fn open_effect(&self) -> io::Result<Box<dyn Read + '_>>;

    /// The names of the files beside the effect.
    ///
    /// # Errors
    /// If its folder can't be read.
    fn names_beside_effect(&self) -> io::Result<Vec<String>>;

    /// Opens one of those files.
    ///
    /// # Errors
    /// If it can't be read.
    fn open_beside_effect(&self, name: &str) -> io::Result<Box<dyn Read + '_>>;

    /// Whether a new file of this name, beside the script, would replace or hide another.
    fn is_taken(&self, _name: &str) -> bool {
        false
    }

    /// Opens the plain file that has a name which [is taken](Self::is_taken).
    fn open_taken(&self, _name: &str) -> Option<Box<dyn Read + '_>> {
        None
    }
}

/// What an import has made.
pub struct Imported {
    /// The script's text, which has been seen to load.
    pub script: String,
    /// The PNG files to put beside the script, each with its name.
    pub new_images: Vec<(String, Vec<u8>)>,
    /// Each names something that the script can't express.
    pub warnings: Vec<String>,
}

/// What a conversion gathers beside its script.
struct Import {
    images: Images,
    warnings: Vec<String>,
    /// Whether y goes the other way from what the file suggests.
    flips_y: bool,
}

impl Import {
    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// Whether a file can be imported, by its name.
pub fn is_importable(name: &str) -> bool {
    ["pex", "plist", "p"].contains(&&*extension(name))
}

/// Converts an effect. With `flips_y`, y is taken to go the other way from what its file suggests.
///
/// # Errors
/// If the file can't be read, is of another format, or has values that no script can have.
pub fn import(files: impl Files + 'static, flips_y: bool) -> Result<Imported> {
    let files = Rc::new(files);
    let mut import = Import { images: Images::new(files.clone()), warnings: Vec::new(), flips_y };
    let (origin, bytes) = (files.effect_name(), || read_all(files.open_effect()?));
    let emitters = match &*extension(&origin) {
        "pex" => vec![designer::convert(&Settings::from_pex(&decode_script(&bytes()?))?, &mut import)?],
        "plist" => vec![designer::convert(&Settings::from_plist(&bytes()?)?, &mut import)?],
        "p" => gdx::convert(&decode_script(&bytes()?), &mut import)?,
        _ => bail!("only Particle Designer's .pex and .plist, and libGDX's .p, can be imported"),
    };
    let script = Script { origin: &origin, emitters: &emitters }.to_string();
    let images = import.images.into_files();

    let memory = Arc::new(Memory::new());
    memory.insert("imported.lua", script.clone());
    images.iter().for_each(|image| memory.insert(&image.name, image.png.clone()));
    match Runtime::default().load_from(memory, "", "imported.lua") {
        Ok(_) => {}
        Err(Error::Script(error)) => bail!("no script can have its values: {}", error.message()),
        Err(error) => return Err(error.into()),
    }
    let new_images = images.into_iter().filter(|image| image.is_new).map(|image| (image.name, image.png)).collect();
    Ok(Imported { script, new_images, warnings: import.warnings })
}

fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it is over {} MiB", MOST_BYTES >> 20);
    Ok(bytes)
}

fn extension(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file's own words, for a message.
fn quoted(text: &str) -> String {
    format!("'{}'", text.chars().take(80).collect::<String>().escape_debug())
}
