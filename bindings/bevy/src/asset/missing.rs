//! Makes an asset depend on a file that doesn't exist yet.
//!
//! Bevy notes a dependency only when reading it succeeds. So the missing file is loaded as an empty asset, from a reader
//! with no bytes.

use std::convert::Infallible;

use bevy::{
    asset::{
        AssetLoader, AssetPath, LoadContext,
        io::{Reader, VecReader},
    },
    prelude::*,
};

#[derive(Asset, TypePath)]
pub struct MissingFile;

#[derive(TypePath)]
pub struct MissingFileLoader;

impl AssetLoader for MissingFileLoader {
    type Asset = MissingFile;
    type Settings = ();
    type Error = Infallible;

    async fn load(&self, _: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> Result<MissingFile, Infallible> {
        Ok(MissingFile)
    }
}

/// Has the asset that is being loaded reload when `path` appears.
pub async fn depend_on(context: &mut LoadContext<'_>, path: AssetPath<'static>) {
    let mut nothing = VecReader::new(Vec::new());
    // It fails only for a path that no file can have.
    _ = context.load_builder().load_value_from_reader::<MissingFile>(path, &mut nothing).await;
}
