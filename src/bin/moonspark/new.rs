//! `moonspark new`.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, bail};
use moonspark::{
    catalog::Usage,
    editor::{DEFINITIONS, EMPTY_EFFECT},
    tools::is_control_code,
};

use crate::file_finder::FileFinder;

/// What an editor needs beside the script.
const SUPPORT: [(&str, &str); 2] =
    [(".luarc.json", include_str!("templates/luarc.json")), ("moonspark.d.lua", DEFINITIONS)];

pub fn run(name: &Path, is_empty: bool) -> Result<()> {
    let Some((folder, file)) = name.parent().zip(name.file_name().and_then(|file| file.to_str())) else {
        bail!(Usage(format!("'{}' is not a name for an effect", name.display())));
    };
    let file = format!("{}.lua", file.strip_suffix(".lua").unwrap_or(file));
    let script = folder.join(&file);
    crate::make_folder(folder).with_context(|| format!("can't make {}", folder.display()))?;
    let starter = include_str!("templates/starter.lua").replace("NAME.lua", &file.replace(is_control_code, ""));
    let existing = FileFinder::default().find(&script);
    if existing.is_some() || !create(&script, if is_empty { EMPTY_EFFECT } else { &starter })? {
        bail!("{} is already there, and was left as it is", existing.unwrap_or(script).display());
    }
    let mut out = crate::streams::Report;
    writeln!(out, "wrote {}", script.display())?;
    for (file, text) in SUPPORT {
        let path = folder.join(file);
        writeln!(out, "{} {}", if create(&path, text)? { "wrote" } else { "kept your" }, path.display())?;
    }
    writeln!(out)?;
    writeln!(out, "Play it, then edit and save it while it plays:")?;
    Ok(writeln!(out, "  moonspark {}", script.display())?)
}

/// Writes a new file. False if there is one already.
fn create(path: &Path, text: &str) -> Result<bool> {
    match fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        other => other.map(|()| true).with_context(|| format!("can't write {}", path.display())),
    }
}
