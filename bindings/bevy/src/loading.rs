//! Adds, reloads and unloads the runtime's effects as their assets change.

use std::sync::Arc;

use bevy::prelude::*;
use moonspark::{EffectId, Error};

use crate::{EffectAsset, EffectError, Effects, asset::Files};

pub struct LoadedEffect {
    pub id: EffectId,
    /// The source that the runtime reloads the effect from.
    files: Arc<Files>,
}

pub fn follow_assets(
    mut effects: ResMut<Effects>,
    mut changes: MessageReader<AssetEvent<EffectAsset>>,
    assets: Res<Assets<EffectAsset>>,
    mut errors: MessageWriter<EffectError>,
) {
    for change in changes.read() {
        match *change {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                if let Some(Err(error)) = assets.get(id).map(|asset| take_version(&mut effects, id, asset)) {
                    errors.write(EffectError::logged(None, error));
                }
            }
            AssetEvent::Removed { id } => {
                if let Some(loaded) = effects.loaded.remove(&id) {
                    effects.runtime().unload(loaded.id);
                }
            }
            _ => {}
        }
    }
}

fn take_version(effects: &mut Effects, id: AssetId<EffectAsset>, asset: &EffectAsset) -> Result<(), Error> {
    let Some(prepared) = asset.take_prepared().transpose()? else { return Ok(()) };
    let runtime = effects.runtime.get();
    if let Some(loaded) = effects.loaded.get(&id) {
        // Only the runtime's own reload can keep the live particles.
        loaded.files.take_over(&asset.files);
        return runtime.reload(loaded.id);
    }
    effects.loaded.insert(id, LoadedEffect { id: runtime.add(prepared)?, files: asset.files.clone() });
    Ok(())
}
