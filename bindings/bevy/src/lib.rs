#![doc = include_str!("../../../docs/bevy.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod asset;
mod colliders;
mod component;
mod drawing;
mod effects;
mod loading;
mod masks;
mod messages;
mod planes;
mod playing;
mod simulator;
mod stepping;
mod teleport;
mod time;

use bevy::{
    asset::AssetEventSystems,
    camera::{CameraUpdateSystems, visibility::VisibilitySystems},
    prelude::*,
};
pub use moonspark;
use moonspark::Config;

pub use self::{
    asset::EffectAsset,
    colliders::EffectCollider,
    component::ParticleEffect,
    effects::Effects,
    masks::EffectMask,
    messages::{EffectError, EffectFinished, EffectSignal},
    simulator::GpuSimulation,
    teleport::Teleport,
    time::{EffectTimeScale, RealTime},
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

/// The systems that step effects, in [`PostUpdate`] once transforms, visibility and cameras are known.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct EffectSystems;

impl Plugin for MoonsparkPlugin {
    fn build(&self, app: &mut App) {
        let mut config = self.config.clone();
        config.y_up = true;
        let mut effects = Effects::new(config);
        asset::register(app, effects.runtime().loader());

        // A server may have no images.
        let has_images = resource_exists::<Assets<Image>>.and_then(resource_exists::<Assets<TextureAtlasLayout>>);
        let systems = (
            simulator::lend_device,
            loading::follow_assets,
            playing::remove,
            playing::follow_camera,
            masks::choose.run_if(has_images),
            playing::start,
            playing::follow,
            time::follow,
            masks::apply,
            planes::assign,
            colliders::follow,
            stepping::step,
            (stepping::report, teleport::clear),
        );
        let order = EffectSystems
            .after(TransformSystems::Propagate)
            .after(VisibilitySystems::VisibilityPropagate)
            .after(CameraUpdateSystems)
            .after(AssetEventSystems);
        app.insert_resource(effects)
            .init_resource::<GpuSimulation>()
            .register_type::<Teleport>()
            .register_type::<EffectTimeScale>()
            .register_type::<RealTime>()
            .add_message::<EffectSignal>()
            .add_message::<EffectFinished>()
            .add_message::<EffectError>()
            .configure_sets(PostUpdate, order)
            .add_systems(PostUpdate, systems.chain().in_set(EffectSystems))
            .add_plugins(drawing::plugin);
    }
}
