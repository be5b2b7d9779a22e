//! A script, with the modules and images that it uses, as one asset.

use std::{
    collections::BTreeMap,
    io,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    prelude::*,
};
use moonspark::{Loader, Source};

/// An effect's files, from a `.lua` or `.luau` asset. It reloads when any of them changes.
///
/// A fault in the script doesn't fail the asset: it is an [`EffectError`](crate::EffectError), and the next save is tried.
#[derive(Asset, TypePath, Debug)]
pub struct EffectAsset {
    pub(crate) script: String,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
}

#[derive(TypePath)]
pub struct EffectLoader(pub Loader);

/// Each file that a script has asked for. One that couldn't be read is `None`.
type Fetched = BTreeMap<String, Option<Vec<u8>>>;

/// Gives the files that have been fetched, and notes the first other that is asked for.
#[derive(Default)]
struct Trial {
    fetched: Mutex<Fetched>,
    wanted: Mutex<Option<String>>,
}

impl Source for Trial {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let found = self.fetched.lock().unwrap().get(path).cloned();
        if found.is_none() {
            self.wanted.lock().unwrap().get_or_insert_with(|| path.into());
        }
        found.flatten().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl AssetLoader for EffectLoader {
    type Asset = EffectAsset;
    type Settings = ();
    type Error = io::Error;

    /// Only running a script shows what it reads, and that can't wait for Bevy's readers. So it is run again for each file.
    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> io::Result<EffectAsset> {
        let script = context.path().path().to_string_lossy().replace('\\', "/");
        let source = context.path().source().clone_owned();
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let trial = Arc::new(Trial::default());
        trial.fetched.lock().unwrap().insert(script.clone(), Some(bytes));
        loop {
            drop(self.0.load_from(trial.clone(), "", &script));
            let Some(path) = trial.wanted.lock().unwrap().take() else { break };
            let asset = AssetPath::from_path_buf(PathBuf::from(&path)).with_source(source.clone());
            let bytes = context.read_asset_bytes(asset).await.ok();
            trial.fetched.lock().unwrap().insert(path, bytes);
        }
        let fetched = std::mem::take(&mut *trial.fetched.lock().unwrap());
        Ok(EffectAsset {
            script,
            files: fetched.into_iter().filter_map(|(path, bytes)| Some((path, bytes?))).collect(),
        })
    }

    fn extensions(&self) -> &[&str] {
        &["lua", "luau"]
    }
}
