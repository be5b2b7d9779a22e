//! `moonspark import`: turns another tool's effect into a script.

mod behavior;
mod designer;
mod gdx;
mod images;
mod lua;
mod numbers;
mod script;

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use moonspark::catalog::Usage;
use moonspark::{Memory, Runtime};

use self::{designer::Settings, images::Images, script::Script};
use crate::args;

/// The most that is read of any file, and unpacked of an embedded one.
const MOST_BYTES: u64 = 16 << 20;

/// What a conversion gathers beside its script.
struct Import {
    images: Images,
    /// Each names something that the script can't express.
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

pub fn run(args: &args::Import) -> Result<()> {
    let output = &args.output;
    if !["lua", "luau"].contains(&&*extension(output)) {
        bail!(Usage(format!("'{}' is not a name for a script: end it with .lua", output.display())));
    }
    ensure!(output.symlink_metadata().is_err(), "{} is already there, and was left as it is", output.display());
    let images = Images::new(folder_of(&args.file), folder_of(output));
    let mut import = Import { images, warnings: Vec::new(), flips_y: args.flip_y };
    let text = convert(&args.file, &mut import).with_context(|| format!("can't import {}", args.file.display()))?;

    let new_images = import.images.files().iter().filter(|image| image.is_new);
    let images = new_images.map(|image| (output.with_file_name(&image.name), &image.png[..]));
    let files: Vec<_> = images.chain([(output.clone(), text.as_bytes())]).collect();
    for (number, (path, bytes)) in files.iter().enumerate() {
        if let Err(error) = crate::write_new(path, bytes) {
            files[..number].iter().for_each(|(written, _)| drop(fs::remove_file(written)));
            return Err(error.context(format!("can't write {}", path.display())));
        }
    }
    for warning in &import.warnings {
        crate::logger::say(format_args!("warning: {}: {warning}", args.file.display()));
    }
    Ok(files.iter().try_for_each(|(path, _)| writeln!(crate::streams::Report, "wrote {}", path.display()))?)
}

/// The script's text, which has been seen to load.
fn convert(file: &Path, import: &mut Import) -> Result<String> {
    let bytes = || read_all(File::open(file)?);
    let emitters = match &*extension(file) {
        "pex" => vec![designer::convert(&Settings::from_pex(&moonspark::decode_script(&bytes()?))?, import)?],
        "plist" => vec![designer::convert(&Settings::from_plist(&bytes()?)?, import)?],
        "p" => gdx::convert(&moonspark::decode_script(&bytes()?), import)?,
        _ => bail!("only Particle Designer's .pex and .plist, and libGDX's .p, can be imported"),
    };
    let origin = file.file_name().unwrap_or_default().to_string_lossy();
    let text = Script { origin: &origin, emitters: &emitters }.to_string();

    let memory = Arc::new(Memory::new());
    memory.insert("imported.lua", text.clone());
    import.images.files().iter().for_each(|image| memory.insert(&image.name, image.png.clone()));
    match Runtime::default().load_from(memory, "", "imported.lua") {
        Ok(_) => Ok(text),
        Err(moonspark::Error::Script(error)) => bail!("no script can have its values: {}", error.message()),
        Err(error) => Err(error.into()),
    }
}

fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it is over {} MiB", MOST_BYTES >> 20);
    Ok(bytes)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// A file's own words, for a message.
fn quoted(text: &str) -> String {
    format!("'{}'", text.chars().take(80).collect::<String>().escape_debug())
}
