//! One effect's view of a source: paths as people write them, confined to a root.

use std::{collections::BTreeSet, io, sync::Arc};

use parking_lot::Mutex;
use relative_path::RelativePath;

use super::Source;
use crate::diagnostic;
use crate::threads::on_host_thread;

/// A script that looks for more files than this is probing, and further paths are not followed for changes.
const MOST_PATHS: usize = 4096;

/// The source paths that an effect read or looked for, [folded](fold). Shared by its versions, so that a load that
/// failed is tried again when the file that it lacked appears.
#[derive(Clone, Default)]
pub struct Touched(Arc<Mutex<BTreeSet<String>>>);

impl Touched {
    pub fn includes(&self, changed: &str) -> bool {
        let changed = fold(changed);
        let under =
            |path: &String| path.strip_prefix(&changed).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.0.lock().iter().any(under)
    }
}

#[derive(Clone)]
pub struct Files {
    pub source: Arc<dyn Source>,
    /// The effect's root within the source; empty for the top.
    root: String,
    pub touched: Touched,
}

impl Files {
    pub fn new(source: Arc<dyn Source>, root: &str) -> Result<Self, String> {
        Ok(Self { source, root: Self::resolve("", root)?, touched: Touched::default() })
    }

    /// `written`, taken from `folder`, as a plain path from the root.
    pub fn resolve(folder: &str, written: &str) -> Result<String, String> {
        if written.len() > 1024 || written.contains('\0') {
            return Err(format!("'{}' is not a usable path", diagnostic::printable(written, 60)));
        }
        let path = RelativePath::new(folder).join_normalized(written.replace('\\', "/"));
        let starts_with_drive = |path: &str| path.as_bytes().get(1) == Some(&b':');
        let leaves = written.starts_with(['/', '\\'])
            || starts_with_drive(written)
            || starts_with_drive(path.as_str())
            || path.iter().any(|part| part == ".." || part.len() == 2 && starts_with_drive(part));
        if leaves {
            return Err(format!("'{written}' is outside of the effect's root folder"));
        }
        Ok(path.into_string())
    }

    /// The paths that `require(name)` tries, in order, from a file in `folder`. A child effect also looks in its own folder.
    pub fn module_paths(name: &str, folder: &str, child_folder: Option<&str>) -> Result<Vec<String>, String> {
        let name = name.replace('\\', "/");
        let is_relative = name.starts_with("./") || name.starts_with("../");
        let stem = name.strip_suffix(".lua").or(name.strip_suffix(".luau")).unwrap_or(&name);
        let stem = if stem.contains('/') { stem.to_owned() } else { stem.replace('.', "/") };
        let mut paths = Vec::new();
        for folder in if is_relative { [Some(folder), None] } else { [Some(""), child_folder] }.into_iter().flatten() {
            let stem = Self::resolve(folder, &stem)?;
            let endings = [".lua", ".luau", "/init.lua"];
            paths.extend(endings.map(|ending| format!("{stem}{ending}").trim_start_matches('/').to_owned()));
        }
        Ok(paths)
    }

    pub fn describe(&self, path: &str) -> String {
        on_host_thread(|| self.source.describe(&join(&self.root, path)))
    }

    /// Reads the first of `paths` that exists, exactly or else in another letter case or Unicode form. Gives its real
    /// path too.
    pub fn find(&self, paths: &[String]) -> Result<Option<(String, Vec<u8>)>, String> {
        for exact in [true, false] {
            for path in paths {
                let Some(path) = (if exact { Some(path.clone()) } else { self.respell(path)? }) else { continue };
                let full = join(&self.root, &path);
                let mut touched = self.touched.0.lock();
                if touched.len() >= MOST_PATHS && !touched.contains(&fold(&full)) {
                    return Err(format!("the effect has looked for more than the limit of {MOST_PATHS} files"));
                }
                touched.insert(fold(&full));
                drop(touched);
                match on_host_thread(|| self.source.read(&full)) {
                    Ok(bytes) => return Ok(Some((path, bytes))),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => return Err(format!("can't read '{path}': {error}")),
                }
            }
        }
        Ok(None)
    }

    /// As [`Files::find`], but it is an error if there is none.
    pub fn read(&self, paths: &[String]) -> Result<(String, Vec<u8>), String> {
        if let Some(found) = self.find(paths)? {
            return Ok(found);
        }
        let path = &paths[0];
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let names = on_host_thread(|| self.source.list(&join(&self.root, folder)));
        let extension = |name: &str| name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let is_script = |name: &str| extension(name).is_some_and(|extension| extension.starts_with("lua"));
        let alike = names.iter().map(String::as_str).filter(|other| is_script(other) == is_script(name));
        Err(match diagnostic::nearest(name, alike) {
            Some(near) => format!("can't find '{path}'; did you mean '{}'?", join(folder, near)),
            None => format!("can't find '{path}'"),
        })
    }

    /// `path` with each part spelt as the source has it, as far as the parts exist.
    fn respell(&self, path: &str) -> Result<Option<String>, String> {
        let mut found = String::new();
        for part in path.split('/') {
            let mut names = on_host_thread(|| self.source.list(&join(&self.root, &found)));
            names.retain(|name| fold(name) == fold(part));
            if names.iter().any(|name| composed(name) == composed(part)) {
                names.retain(|name| composed(name) == composed(part));
            }
            names.sort();
            let name = match &names[..] {
                [only] => only,
                [a, b, ..] if !names.iter().any(|name| name == part) => {
                    return Err(format!(
                        "'{path}' is ambiguous: '{a}' and '{b}' differ only in letter case or Unicode form"
                    ));
                }
                _ => part,
            };
            found = join(&found, name);
        }
        Ok(Some(found).filter(|found| found != path))
    }
}

/// A name in a form that is the same for all its letter cases, and however its accents are encoded.
pub fn fold(name: &str) -> String {
    composed(&name.to_lowercase())
}

/// A text in Unicode's normal form C.
#[cfg(not(target_family = "wasm"))]
fn composed(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect()
}

#[cfg(target_family = "wasm")]
fn composed(text: &str) -> String {
    js_sys::JsString::from(text).normalize("NFC").into()
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
