//! The editor's files and exports, on a desktop.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};
use moonspark::{
    catalog::Catalog,
    editor::{Export, ExportKind, Exporting, Platform},
};
use tempfile::TempDir;

use crate::{file_finder::FileFinder, logger, replace};

pub struct Desktop;

impl Platform for Desktop {
    fn replace_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        replace::replace_file(path, bytes)
    }

    fn create_files(&self, folder: &Path, files: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        let (mut new, mut finder) = (Vec::new(), FileFinder::default());
        for (file, bytes) in files {
            let path = folder.join(file);
            match finder.find(&path) {
                Some(there) if fs::read(&there).is_ok_and(|there| there == *bytes) => {}
                Some(there) => bail!("{} is already there; choose another name", there.display()),
                None => new.push((path, bytes)),
            }
        }
        for (path, bytes) in new {
            crate::write_new(&path, bytes).with_context(|| format!("can't write {}", path.display()))?;
        }
        Ok(())
    }

    fn open_folder(&self, folder: &Path) -> Result<Catalog> {
        Catalog::open(Some(folder), None)
    }

    /// Runs `moonspark render` in a process of its own, so the window plays on, and the export can be stopped at once.
    fn export(&self, pack: Vec<u8>, export: &Export) -> Result<Box<dyn Exporting>> {
        let Export { path, kind, options, seconds, scale, loops } = export;
        if let Some(there) = FileFinder::default().find(path) {
            bail!("{} is already there; choose another name", there.display());
        }
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(PACK), pack)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.current_dir(&folder).args(["render", PACK, "-o"]).arg(std::path::absolute(path)?);
        command.args([format!("--time={seconds}"), format!("--scale={scale}"), format!("--seed={}", options.seed)]);
        command.arg(format!("--size={}x{}", options.size[0], options.size[1]));
        command.args(options.set.iter().map(|(name, value)| format!("--set={name}={value}")));
        command.args(options.budget.map(|budget| format!("--budget={}", budget.as_secs_f64())));
        if let ExportKind::Sheet([columns, rows]) = kind {
            command.arg(format!("--sheet={columns}x{rows}"));
        }
        let look = options.presentation;
        let flags = [(*loops, "--loop"), (look.no_preview, "--no-preview"), (look.linear, "--linear")];
        command.args(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(fs::File::create(folder.path().join(LOG))?);
        Ok(Box::new(Render { child: command.spawn().context("can't start the export")?, folder }))
    }
}

/// The files in a render's temporary folder.
const PACK: &str = "effect.zip";
const LOG: &str = "log";

struct Render {
    child: Child,
    folder: TempDir,
}

impl Exporting for Render {
    fn outcome(&mut self) -> Option<Result<()>> {
        let status = self.child.try_wait().transpose()?;
        if status.is_ok_and(|status| status.success()) {
            return Some(Ok(()));
        }
        let log = fs::read_to_string(self.folder.path().join(LOG)).unwrap_or_default();
        let mut causes = log.lines().filter(|line| line.starts_with("moonspark: ") || line.starts_with(PACK));
        let cause = causes.next_back().unwrap_or("it ended with no message").trim_start_matches("moonspark: ");
        Some(Err(anyhow!("{}", cause.replace(&format!("{PACK}/"), ""))))
    }
}

impl Drop for Render {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Writes each edited file under a new name, for when the player must quit with no chance to ask.
pub fn write_recovery_files(root: Option<&Path>, edited: BTreeMap<String, Vec<u8>>) {
    for (file, bytes) in edited {
        let in_temp = || std::env::temp_dir().join(Path::new(&file).file_name().unwrap_or_default());
        let path = root.map_or_else(in_temp, |root| root.join(&file));
        match replace::write_beside(&path, &bytes).and_then(|copy| Ok(copy.keep()?)) {
            Ok(copy) => logger::say(format_args!("moonspark: the edited script is in {}", copy.display())),
            Err(error) => crate::report(&error.context(format!("can't keep the edits to {file}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_files_replace_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let files = [("a.lua".to_owned(), b"new".to_vec()), ("0.lua".to_owned(), Vec::new())].into();
        fs::create_dir(folder.path().join("other")).unwrap();
        fs::write(folder.path().join("other/A.lua"), "old").unwrap();
        let error = Desktop.create_files(&folder.path().join("new/../other"), &files).unwrap_err();
        assert!(error.to_string().ends_with("A.lua is already there; choose another name"), "{error}");
        assert!(!folder.path().join("other/0.lua").exists());
        for _ in 0..2 {
            Desktop.create_files(&folder.path().join("new/copy"), &files).unwrap();
        }
        assert_eq!(fs::read(folder.path().join("new/copy/a.lua")).unwrap(), b"new");
    }
}
