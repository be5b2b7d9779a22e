//! One effect's view of a source: paths as people write them, confined to a root, and text as editors save it.

use std::{collections::BTreeSet, io, sync::Arc};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use parking_lot::Mutex;

use super::Source;
use crate::diagnostic;

/// A script that looks for more files than this is probing, and further paths are not followed for changes.
const MOST_PATHS: usize = 4096;

/// The source paths that an effect read or looked for, in lower case. Shared by its versions, so that a load that
/// failed is tried again when the file that it lacked appears.
#[derive(Clone, Default)]
pub struct Touched(Arc<Mutex<BTreeSet<String>>>);

impl Touched {
    pub fn includes(&self, changed: &str) -> bool {
        let changed = changed.to_lowercase();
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
        let outside = || format!("'{written}' is outside of the effect's root folder");
        if written.starts_with(['/', '\\']) || written.as_bytes().get(1) == Some(&b':') {
            return Err(outside());
        }
        if written.len() > 1024 || written.contains('\0') {
            return Err(format!("'{}' is not a usable path", diagnostic::printable(written, 60)));
        }
        let mut parts: Vec<&str> = Vec::new();
        for part in folder.split('/').chain(written.split(['/', '\\'])) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(outside)?),
                name => parts.push(name),
            }
        }
        Ok(parts.join("/"))
    }

    pub fn describe(&self, path: &str) -> String {
        self.source.describe(&join(&self.root, path))
    }

    /// Reads the first of `paths` that exists, exactly or else in another letter case. Gives its real path too.
    pub fn find(&self, paths: &[String]) -> Result<Option<(String, Vec<u8>)>, String> {
        for exact in [true, false] {
            for path in paths {
                let Some(path) = (if exact { Some(path.clone()) } else { self.match_case(path)? }) else { continue };
                let full = join(&self.root, &path);
                let mut touched = self.touched.0.lock();
                if touched.len() >= MOST_PATHS && !touched.contains(&full.to_lowercase()) {
                    return Err(format!("the effect has looked for more than the limit of {MOST_PATHS} files"));
                }
                touched.insert(full.to_lowercase());
                drop(touched);
                match self.source.read(&full) {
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
        let names = self.source.list(&join(&self.root, folder));
        let extension = |name: &str| name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let is_script = |name: &str| extension(name).is_some_and(|extension| extension.starts_with("lua"));
        let alike = names.iter().map(String::as_str).filter(|other| is_script(other) == is_script(name));
        Err(match diagnostic::nearest(name, alike) {
            Some(near) => format!("can't find '{path}'; did you mean '{}'?", join(folder, near)),
            None => format!("can't find '{path}'"),
        })
    }

    /// `path` with each part in the letter case that the source has it in, as far as the parts exist.
    fn match_case(&self, path: &str) -> Result<Option<String>, String> {
        let mut found = String::new();
        for part in path.split('/') {
            let mut names = self.source.list(&join(&self.root, &found));
            names.retain(|name| name.to_lowercase() == part.to_lowercase());
            names.sort();
            let name = match &names[..] {
                [only] => only,
                [a, b, ..] if !names.iter().any(|name| name == part) => {
                    return Err(format!("'{path}' is ambiguous: '{a}' and '{b}' differ only in letter case"));
                }
                _ => part,
            };
            found = join(&found, name);
        }
        Ok(Some(found).filter(|found| found != path))
    }

    /// A script's bytes as UTF-8 with `\n` line endings, and any `#!` line made a comment.
    pub fn text(bytes: &[u8]) -> Result<String, String> {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match str::from_utf8(bytes) {
            Ok(_) => (UTF_8, 0),
            Err(_) => (WINDOWS_1252, 0),
        });
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0;
        if text.contains('\0') {
            return Err("this is not a text file; save it as UTF-8".into());
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Ok(if text.starts_with("#!") { text.replacen("#!", "--", 1) } else { text })
    }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
