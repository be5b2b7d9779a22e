//! `moonspark import`.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use moonspark::{
    catalog::Usage,
    import::{Files, import},
};

use crate::{args, file_finder::FileFinder};

struct Disk {
    effect: PathBuf,
    script: PathBuf,
}

impl Files for Disk {
    fn effect_name(&self) -> String {
        self.effect.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn open_effect(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(&self.effect)?))
    }

    fn names_beside_effect(&self) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(folder_of(&self.effect))?.flatten();
        Ok(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }

    fn open_beside_effect(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        let mut entries = fs::read_dir(folder_of(&self.effect))?.flatten();
        // A name that is not Unicode has been listed with a stand-in, which would lead to no file.
        let entry = entries.find(|entry| entry.file_name().to_string_lossy() == name).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(File::open(entry.path())?))
    }

    fn is_taken(&self, name: &str) -> bool {
        FileFinder::default().find(&folder_of(&self.script).join(name)).is_some()
    }

    fn open_taken(&self, name: &str) -> Option<Box<dyn Read + '_>> {
        let path = Some(folder_of(&self.script).join(name)).filter(|path| !path.is_symlink() && path.is_file())?;
        Some(Box::new(File::open(path).ok()?))
    }
}

pub fn run(args: &args::Import) -> Result<()> {
    let output = &args.output;
    if !["lua", "luau"].contains(&&*output.extension().unwrap_or_default().to_string_lossy().to_lowercase()) {
        bail!(Usage(format!("'{}' is not a name for a script: end it with .lua", output.display())));
    }
    ensure!(output.symlink_metadata().is_err(), "{} is already there, and was left as it is", output.display());
    let disk = Disk { effect: args.file.clone(), script: output.clone() };
    let imported = import(disk, args.flip_y).with_context(|| format!("can't import {}", args.file.display()))?;

    let images = imported.new_images.iter().map(|(name, png)| (output.with_file_name(name), &png[..]));
    let files: Vec<_> = images.chain([(output.clone(), imported.script.as_bytes())]).collect();
    for (number, (path, bytes)) in files.iter().enumerate() {
        if let Err(error) = crate::write_new(path, bytes) {
            files[..number].iter().for_each(|(written, _)| drop(fs::remove_file(written)));
            return Err(error.context(format!("can't write {}", path.display())));
        }
    }
    for warning in &imported.warnings {
        crate::logger::say(format_args!("warning: {}: {warning}", args.file.display()));
    }
    Ok(files.iter().try_for_each(|(path, _)| writeln!(crate::streams::Report, "wrote {}", path.display()))?)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}
