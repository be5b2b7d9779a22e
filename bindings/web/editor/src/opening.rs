//! Finds the effects among files that the user has dropped or chosen: packs, other tools' effects, and scripts.

use std::{
    collections::BTreeSet,
    io::{self, Cursor, Read},
    path::Path,
};

use anyhow::{Context, Result};
use js_sys::Map;
use moonspark::{
    catalog::{self, Catalog, Inputs, Options},
    import::{self, Imported},
    tools,
};
use wasm_bindgen::prelude::*;

use crate::{
    files::{self, Files},
    js_error,
};

/// An effect that has been found, with the files that it needs.
#[wasm_bindgen(getter_with_clone)]
pub struct Found {
    /// The path of its script.
    pub script: String,
    /// Each names something that an import could not express.
    pub warnings: Vec<String>,
    files: Files,
}

#[wasm_bindgen]
impl Found {
    /// Its script, and its other files.
    #[wasm_bindgen(getter, unchecked_return_type = "Files")]
    pub fn files(&self) -> Map {
        files::to_js(self.files.clone())
    }
}

/// The effects that one of some dropped files holds. The others may be its modules and images. A file that is no effect,
/// such as a module or an image, gives none. `flips_y` is for an import, as the command's `--flip-y` is.
///
/// # Errors
/// If the file is a pack that can't be opened, or another tool's effect that can't be imported.
#[wasm_bindgen(js_name = findEffects)]
pub fn find_effects(
    name: &str,
    #[wasm_bindgen(unchecked_param_type = "Files")] dropped: &Map,
    flips_y: bool,
) -> Result<Vec<Found>, JsError> {
    let found = match name {
        _ if catalog::is_pack(Path::new(name)) => unpack(name, &files::from_js(dropped)),
        _ if import::is_importable(name) => convert(name, files::from_js(dropped), flips_y).map(|found| vec![found]),
        _ if catalog::is_script(name) => Ok(gather(name, files::from_js(dropped)).into_iter().collect()),
        _ => Ok(Vec::new()),
    };
    found.map_err(js_error)
}

/// A pack's only effect is given all the pack's files. Each of several effects is given the files that it reads.
fn unpack(name: &str, dropped: &Files) -> Result<Vec<Found>> {
    let (catalog, options) = (Catalog::unpack(name, Cursor::new(&dropped[name]))?, Options::default());
    let found = |name: String| {
        let mut inputs = Inputs::of(&catalog, &name, &options, Some(0.0));
        if catalog.is_single() {
            inputs.paths.extend(catalog::paths(&**catalog.source()));
        }
        Ok(Found { script: catalog.path(&name), warnings: Vec::new(), files: inputs.read(&catalog)? })
    };
    catalog.names(&options.runtime()).into_iter().map(found).collect()
}

/// Whether a file is another tool's effect, by its name.
#[wasm_bindgen(js_name = isImportable)]
pub fn is_importable(name: &str) -> bool {
    import::is_importable(name)
}

struct Dropped {
    effect: String,
    files: Files,
}

impl import::Files for Dropped {
    fn effect_name(&self) -> String {
        self.effect.clone()
    }

    fn open_effect(&self) -> io::Result<Box<dyn Read + '_>> {
        self.open_beside_effect(&self.effect)
    }

    fn names_beside_effect(&self) -> io::Result<Vec<String>> {
        Ok(self.files.keys().cloned().collect())
    }

    fn open_beside_effect(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(&self.files.get(name).ok_or(io::ErrorKind::NotFound)?[..]))
    }
}

fn convert(name: &str, dropped: Files, flips_y: bool) -> Result<Found> {
    let imported = import::import(Dropped { effect: name.into(), files: dropped }, flips_y);
    let Imported { script: text, new_images, warnings } = imported.with_context(|| format!("can't import {name}"))?;
    let script = format!("{}.lua", catalog::stem(name));
    let files = new_images.into_iter().chain([(script.clone(), text.into_bytes())]).collect();
    Ok(Found { script, warnings, files })
}

/// A script with the dropped files that it reads, unless the script is a module.
fn gather(script: &str, mut dropped: Files) -> Option<Found> {
    let mut files: Files = dropped.remove_entry(script).into_iter().collect();
    let (catalog, options) = (|files: &Files| Catalog::over_gallery(files.clone(), script), Options::default());
    loop {
        let mut wanted = Inputs::of(&catalog(&files), script, &options, None).paths;
        wanted.retain(|path| !files.contains_key(path));
        let Some((path, bytes)) = take_wanted(&wanted, &mut dropped) else { break };
        files.insert(path, bytes);
    }
    let is_module = catalog::muted(|| tools::is_module(&options.runtime(), catalog(&files).source().clone(), script));
    (!is_module.unwrap_or(false)).then(|| Found { script: script.into(), warnings: Vec::new(), files })
}

/// Takes a dropped file whose name ends one of the paths that an effect wants, and gives that path. A browser does not say
/// which folder a file was in.
pub fn take_wanted(wanted: &BTreeSet<String>, dropped: &mut Files) -> Option<(String, Vec<u8>)> {
    wanted.iter().find_map(|path| {
        let folded = tools::fold_name(catalog::split_path(path).1);
        let name = dropped.keys().find(|name| tools::fold_name(name) == folded)?.clone();
        Some((path.clone(), dropped.remove(&name)?))
    })
}
