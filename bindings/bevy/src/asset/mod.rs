//! A script, with the modules and images that it uses, as one asset.
//!
//! Only running a script shows which files it reads, and a running script can't await Bevy's readers. So the script runs on a
//! thread of its own, which waits while the asset loader fetches each file that the script asks for.

mod files;
mod missing;

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Mutex},
    thread,
};

use bevy::{
    asset::{
        AssetLoader, AssetPath, LoadContext, ReadAssetBytesError,
        io::{AssetReaderError, Reader},
    },
    prelude::*,
};
use moonspark::{Error, Loader, PreparedEffect};

pub use self::files::Files;
use self::files::Request;

pub fn register(app: &mut App, loader: Loader) {
    app.init_asset::<EffectAsset>()
        .register_asset_loader(EffectLoader(loader))
        .register_asset_loader(missing::MissingFileLoader);
}

/// An effect, from a `.lua` or `.luau` file. It reloads when a file that it reads is saved, or when a file that it lacked
/// appears.
///
/// A fault in the script doesn't fail the asset: it is an [`EffectError`](crate::EffectError), and the next save is tried.
#[derive(Asset, TypePath, Debug)]
pub struct EffectAsset {
    pub(crate) files: Arc<Files>,
    /// The compiled effect or its fault, until the runtime takes it.
    prepared: Mutex<Option<Result<PreparedEffect, Error>>>,
}

impl EffectAsset {
    pub(crate) fn take_prepared(&self) -> Option<Result<PreparedEffect, Error>> {
        self.prepared.lock().unwrap().take()
    }
}

#[derive(TypePath)]
struct EffectLoader(Loader);

impl AssetLoader for EffectLoader {
    type Asset = EffectAsset;
    type Settings = ();
    type Error = io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> io::Result<EffectAsset> {
        let script = context.path().path().to_string_lossy().replace('\\', "/");
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let (sender, requests) = async_channel::unbounded();
        let files = Arc::new(Files::new(&script, bytes, sender.downgrade()));

        let (loader, source) = (self.0.clone(), files.clone());
        let thread = thread::Builder::new().name("moonspark loader".into()).spawn(move || {
            // Dropping the only strong sender ends the loop below, even after a panic.
            let _sender = sender;
            loader.load_from(source, "", &script)
        })?;
        while let Ok(Request { path, reply }) = requests.recv().await {
            _ = reply.send(fetch(context, &path).await);
        }
        let prepared = thread.join().map_err(|_| io::Error::other("the thread that loaded the effect panicked"))?;
        Ok(EffectAsset { files, prepared: Mutex::new(Some(prepared)) })
    }

    fn extensions(&self) -> &[&str] {
        &["lua", "luau"]
    }
}

/// Reads a file from the script's asset source. The asset then depends on the file, whether or not the file exists.
async fn fetch(context: &mut LoadContext<'_>, path: &str) -> io::Result<Vec<u8>> {
    let path = AssetPath::from_path_buf(PathBuf::from(path)).with_source(context.path().source().clone_owned());
    let error = match context.read_asset_bytes(path.clone()).await {
        Ok(bytes) => return Ok(bytes),
        Err(ReadAssetBytesError::AssetReaderError(AssetReaderError::NotFound(_))) => io::ErrorKind::NotFound.into(),
        Err(error) => io::Error::other(error),
    };
    missing::depend_on(context, path).await;
    Err(error)
}
