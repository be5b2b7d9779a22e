//! Finds the files that an effect reads: its scripts, and its images, some of which it reads only as it plays.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::ErrorKind,
};

use anyhow::{Context, Result};
use full_moon::{
    LuaVersion,
    tokenizer::{Lexer, LexerResult, TokenType},
};
use relative_path::RelativePath;

use super::{Catalog, Options, RATE, is_image, is_script, muting::muted, recorder::Recorder};
use crate::{
    Error,
    source::{Files, folder_of},
    tools,
};

/// How long a preview is played to see which masks it reads, beyond the time that a command asks for.
const LOOKAHEAD_SECONDS: f64 = 10.0;

/// The files that an effect reads.
pub struct Inputs {
    /// Within the catalog's source. Some may not exist, or exist only in another letter case.
    pub paths: BTreeSet<String>,
    /// Why the effect doesn't load.
    pub error: Option<Error>,
}

impl Inputs {
    /// Loads the effect. Given `seconds`, an effect that may set masks is also played for that long and a little more.
    ///
    /// Every image and module that its scripts name counts too, since the effect may fail before it reads the file, or
    /// read the file only after an event.
    pub fn of(catalog: &Catalog, name: &str, options: &Options, seconds: Option<f64>) -> Self {
        let (recorder, script) = (Recorder::new(&catalog.source), catalog.path(name));
        let mut runtime = options.runtime();
        let loaded = muted(|| runtime.load_from(recorder.clone(), "", &script));

        let mut paths = BTreeSet::new();
        let mut sets_masks = false;
        let finder = Files::new(catalog.source.clone(), "").expect("the top is within the source");
        let mut scripts: Vec<String> =
            recorder.paths().into_iter().filter(|it| *it == script || is_script(it)).collect();
        while let Some(file) = scripts.pop() {
            if !paths.insert(file.clone()) {
                continue;
            }
            let text = crate::decode_script(&catalog.source.read(&file).unwrap_or_default());
            sets_masks |= text.contains("set_mask");
            for (text, is_required) in strings_in(&text) {
                // A module's paths start from the main script's folder, and a child's from the child's own.
                paths.extend([&script, &file].map(|from| beside(from, &text)).into_iter().filter(|_| is_image(&text)));
                let tried = is_required.then(|| Files::module_paths(&text, folder_of(&file), None).ok()).flatten();
                scripts.extend(tried.and_then(|tried| finder.find(&tried).ok()?).map(|(path, _)| path));
            }
        }
        if let (Ok(effect), Some(seconds), true) = (&loaded, seconds, sets_masks) {
            muted(|| {
                _ = options.play(&mut runtime, *effect, Some(options.seed), false);
                (0..((seconds + LOOKAHEAD_SECONDS) * RATE) as u64).for_each(|_| runtime.step());
            });
        }
        paths.extend(recorder.paths());
        Self { paths, error: loaded.err() }
    }

    /// The files that exist, by their real paths. A path that leaves the root is left out, as the effect can't read it.
    ///
    /// # Errors
    /// If a file exists, and can't be read.
    pub fn read(&self, catalog: &Catalog) -> Result<BTreeMap<String, Vec<u8>>> {
        let finder = Files::new(catalog.source.clone(), "").map_err(Error::Invalid)?;
        let mut files = BTreeMap::new();
        for path in self.paths.iter().filter_map(|path| Files::resolve("", path).ok()) {
            match catalog.source.read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => files.extend(finder.find(&[path]).ok().flatten()),
                read => {
                    let file = read.with_context(|| format!("can't read {}", catalog.source.describe(&path)))?;
                    files.insert(path, file);
                }
            }
        }
        Ok(files)
    }
}

/// The strings in a script, each with whether it is given to `require`.
fn strings_in(script: &str) -> Vec<(String, bool)> {
    // The lexer goes on after an error, such as an unfinished string.
    let mut lexer = Lexer::new_lazy(&tools::plain_spelling(script), LuaVersion::luau());
    let (mut strings, mut follows_require) = (Vec::new(), false);
    while let Some(result) = lexer.process_next() {
        let LexerResult::Ok(token) = result else { continue };
        match token.token_type() {
            TokenType::Identifier { identifier } => follows_require = identifier.as_str() == "require",
            TokenType::StringLiteral { literal, .. } => {
                let is_required = std::mem::take(&mut follows_require);
                strings.extend(tools::literals::text(literal).map(|text| (text, is_required)));
            }
            _ => {}
        }
    }
    strings
}

/// The path that `written` means in the folder of `script`.
fn beside(script: &str, written: &str) -> String {
    RelativePath::new(script).join("..").join_normalized(written.replace('\\', "/")).into_string()
}
