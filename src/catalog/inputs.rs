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
use crate::{Error, source::Files, tools};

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
    /// Every image that its scripts name counts too, since the effect may fail before it reads the image, or read the
    /// image only after an event.
    pub fn of(catalog: &Catalog, name: &str, options: &Options, seconds: Option<f64>) -> Self {
        let (recorder, script) = (Recorder::new(&catalog.source), catalog.path(name));
        let mut runtime = options.runtime();
        let loaded = muted(|| runtime.load_from(recorder.clone(), "", &script));

        let mut paths = BTreeSet::new();
        let mut sets_masks = false;
        for file in recorder.paths().iter().filter(|&path| *path == script || is_script(path)) {
            let text = crate::decode_script(&catalog.source.read(file).unwrap_or_default());
            sets_masks |= text.contains("set_mask");
            for image in images_named_in(&text) {
                // A module's paths start from the main script's folder, and a child's from the child's own.
                paths.extend([&script, file].map(|from| beside(from, &image)));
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
    pub(crate) fn read(&self, catalog: &Catalog) -> Result<BTreeMap<String, Vec<u8>>> {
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

/// The strings in a script that end as an image's name does.
fn images_named_in(script: &str) -> Vec<String> {
    // The lexer goes on after an error, such as an unfinished string.
    let mut lexer = Lexer::new_lazy(&tools::plain_spelling(script), LuaVersion::luau());
    let texts = std::iter::from_fn(|| lexer.process_next()).filter_map(|result| match &result {
        LexerResult::Ok(token) if let TokenType::StringLiteral { literal, .. } = token.token_type() => {
            tools::literals::text(literal)
        }
        _ => None,
    });
    texts.filter(|text| is_image(text)).collect()
}

/// The path that `written` means in the folder of `script`.
fn beside(script: &str, written: &str) -> String {
    RelativePath::new(script).join("..").join_normalized(written.replace('\\', "/")).into_string()
}
