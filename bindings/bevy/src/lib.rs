#![doc = include_str!("../../../docs/bevy.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod asset;
mod component;
mod drawing;
mod messages;
mod playing;

use bevy::{camera::visibility::VisibilitySystems, prelude::*};
pub use moonspark;
use moonspark::{Config, Runtime};

pub use self::{
    asset::EffectAsset,
    component::ParticleEffect,
    messages::{EffectError, EffectFinished, EffectSignal},
    playing::Effects,
};

/// Loads, plays and draws effects. Add it after Bevy's own plugins.
#[derive(Default)]
#[non_exhaustive]
pub struct MoonsparkPlugin {
    config: Config,
}

impl MoonsparkPlugin {
    /// With these settings, except that y is always up.
    pub fn new(config: Config) -> Self {
        Self { config }
    }
}

/// The systems that step effects, in [`PostUpdate`] once transforms and visibility are known.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct EffectSystems;

impl Plugin for MoonsparkPlugin {
    fn build(&self, app: &mut App) {
        let mut config = self.config.clone();
        config.y_up = true;
        let runtime = Runtime::new(config);
        let systems = (playing::load, playing::remove, playing::follow, playing::step).chain().in_set(EffectSystems);
        app.init_asset::<EffectAsset>()
            .register_asset_loader(asset::EffectLoader(runtime.loader()))
            .insert_resource(Effects::new(runtime))
            .add_message::<EffectSignal>()
            .add_message::<EffectFinished>()
            .add_message::<EffectError>()
            .configure_sets(
                PostUpdate,
                EffectSystems.after(TransformSystems::Propagate).after(VisibilitySystems::VisibilityPropagate),
            )
            .add_systems(PostUpdate, systems)
            .add_plugins(drawing::plugin);
    }
}
