//! The resource that holds the runtime.

use std::collections::HashMap;

use bevy::{platform::cell::SyncCell, prelude::*};
use moonspark::{ColliderId, Config, InstanceId, Runtime};

use crate::{EffectAsset, colliders::BuiltCollider, loading::LoadedEffect, planes::Planes};

/// The runtime that plays every [`ParticleEffect`](crate::ParticleEffect).
#[derive(Resource)]
pub struct Effects {
    pub(crate) runtime: SyncCell<Runtime>,
    pub(crate) pixels_per_unit: f32,
    /// The assets of which some version has loaded with no fault.
    pub(crate) loaded: HashMap<AssetId<EffectAsset>, LoadedEffect>,
    /// The entity of each instance that is playing, and the reverse.
    entities: HashMap<InstanceId, Entity>,
    instances: HashMap<Entity, InstanceId>,
    pub(crate) colliders: HashMap<Entity, BuiltCollider>,
    pub(crate) planes: Planes,
    /// The seconds of an update that waits for the render thread to be idle.
    pub(crate) deferred_seconds: Option<f64>,
    pub(crate) draw_calls: usize,
}

impl Effects {
    pub(crate) fn new(config: Config) -> Self {
        Self {
            pixels_per_unit: config.pixels_per_unit,
            runtime: SyncCell::new(Runtime::new(config)),
            loaded: default(),
            entities: default(),
            instances: default(),
            colliders: default(),
            planes: default(),
            deferred_seconds: None,
            draw_calls: 0,
        }
    }

    /// For shared values, statistics, and whatever else the components don't offer.
    pub fn runtime(&mut self) -> &mut Runtime {
        self.runtime.get()
    }

    /// The id of an entity's [`EffectCollider`](crate::EffectCollider), as for [`Runtime::set_tile`]. The collider is built
    /// again, with a new id, when the component changes or the entity is turned or scaled.
    pub fn collider(&self, entity: Entity) -> Option<ColliderId> {
        self.colliders.get(&entity)?.id
    }

    /// The draw calls that effects took in the last frame that was rendered, in all cameras.
    pub fn draw_calls(&self) -> usize {
        self.draw_calls
    }

    pub(crate) fn entity_of(&self, instance: InstanceId) -> Option<Entity> {
        self.entities.get(&instance).copied()
    }

    pub(crate) fn link(&mut self, entity: Entity, instance: InstanceId) {
        self.entities.insert(instance, entity);
        self.instances.insert(entity, instance);
    }

    /// Forgets an entity's instance, and takes the instance out of the runtime if it is still playing.
    pub(crate) fn remove(&mut self, entity: Entity) {
        let Some(id) = self.instances.remove(&entity) else { return };
        self.entities.remove(&id);
        if let Some(instance) = self.runtime().instance(id) {
            instance.remove();
        }
    }

    pub(crate) fn run_deferred_update(&mut self) {
        if let Some(seconds) = self.deferred_seconds.take() {
            self.runtime().update(seconds);
        }
    }
}
