//! Keeps the runtime in step with assets and entities.

use std::{collections::HashMap, sync::Arc};

use bevy::{platform::cell::SyncCell, prelude::*};
use moonspark::{EffectId, Event, Frame, InstanceId, Memory, Play, Runtime};

use crate::{EffectAsset, EffectError, EffectFinished, EffectSignal, ParticleEffect};

/// The runtime that plays every [`ParticleEffect`].
#[derive(Resource)]
pub struct Effects {
    runtime: SyncCell<Runtime>,
    loaded: HashMap<AssetId<EffectAsset>, Loaded>,
    entities: HashMap<InstanceId, Entity>,
    instances: HashMap<Entity, InstanceId>,
    pub(crate) frame: Frame,
}

#[derive(Default)]
struct Loaded {
    files: Arc<Memory>,
    /// `None` until a version has loaded.
    effect: Option<EffectId>,
}

impl Effects {
    pub(crate) fn new(runtime: Runtime) -> Self {
        Self {
            runtime: SyncCell::new(runtime),
            loaded: default(),
            entities: default(),
            instances: default(),
            frame: default(),
        }
    }

    /// For colliders, shared values, statistics, and whatever else a [`ParticleEffect`] doesn't offer.
    pub fn runtime(&mut self) -> &mut Runtime {
        self.runtime.get()
    }

    fn remove(&mut self, entity: Entity) {
        let Some(id) = self.instances.remove(&entity) else { return };
        self.entities.remove(&id);
        if let Some(instance) = self.runtime().instance(id) {
            instance.remove();
        }
    }
}

pub fn load(
    mut effects: ResMut<Effects>,
    mut changes: MessageReader<AssetEvent<EffectAsset>>,
    assets: Res<Assets<EffectAsset>>,
    mut errors: MessageWriter<EffectError>,
) {
    let Effects { runtime, loaded, .. } = &mut *effects;
    for change in changes.read() {
        match *change {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                let Some(asset) = assets.get(id) else { continue };
                let loaded = loaded.entry(id).or_default();
                // The runtime reloads an effect whose files are inserted again.
                asset.files.iter().for_each(|(path, bytes)| loaded.files.insert(path, bytes.clone()));
                if loaded.effect.is_none() {
                    match runtime.get().load_from(loaded.files.clone(), "", &asset.script) {
                        Ok(effect) => loaded.effect = Some(effect),
                        Err(error) => drop(errors.write(EffectError::logged(None, error))),
                    }
                }
            }
            AssetEvent::Removed { id } => {
                if let Some(effect) = loaded.remove(&id).and_then(|loaded| loaded.effect) {
                    runtime.get().unload(effect);
                }
            }
            _ => {}
        }
    }
}

pub fn remove(mut effects: ResMut<Effects>, mut removed: RemovedComponents<ParticleEffect>) {
    removed.read().for_each(|entity| effects.remove(entity));
}

/// The part of a transform that an instance can have.
struct Pose {
    position: Vec2,
    rotation: f32,
    scale: f32,
    is_flipped: bool,
}

impl Pose {
    fn of(transform: &GlobalTransform) -> Self {
        let matrix = transform.affine().matrix3;
        let (right, up) = (matrix.x_axis.xy(), matrix.y_axis.xy());
        Self {
            position: transform.translation().xy(),
            rotation: (-up.x).atan2(up.y),
            scale: up.length(),
            is_flipped: right.perp_dot(up) < 0.0,
        }
    }
}

/// What the active 2D camera of the lowest order sees.
fn bounds(cameras: &Query<(&Camera, &Projection, &GlobalTransform), With<Camera2d>>) -> Option<Rect> {
    let active = cameras.iter().filter(|(camera, ..)| camera.is_active);
    let (_, Projection::Orthographic(projection), transform) = active.min_by_key(|(camera, ..)| camera.order)? else {
        return None;
    };
    let [a, b] = [projection.area.min, projection.area.max].map(|corner| transform.transform_point(corner.extend(0.0)));
    Some(Rect::from_corners(a.xy(), b.xy()))
}

/// Starts the effects that are ready, and passes on their entities' changes.
pub fn follow(
    mut effects: ResMut<Effects>,
    mut players: Query<(Entity, &mut ParticleEffect, &GlobalTransform, &InheritedVisibility)>,
    cameras: Query<(&Camera, &Projection, &GlobalTransform), With<Camera2d>>,
    mut errors: MessageWriter<EffectError>,
) {
    let bounds = bounds(&cameras);
    for (entity, mut player, transform, visibility) in &mut players {
        let (player, pose) = (player.bypass_change_detection(), Pose::of(transform));
        if player.instance.is_none() {
            effects.remove(entity);
            let Some(effect) = effects.loaded.get(&player.asset.id()).and_then(|loaded| loaded.effect) else {
                continue;
            };
            let play = Play::at(pose.position).rotation(pose.rotation).scale(pose.scale);
            // That fails only while the transform is not finite.
            let Ok(id) = effects.runtime().play(effect, play) else { continue };
            player.instance = Some(id);
            effects.entities.insert(id, entity);
            effects.instances.insert(entity, id);
        }
        let mut instance = player.instance.and_then(|id| effects.runtime().instance(id));
        let failures = player.serve(instance.as_mut());
        errors.write_batch(failures.into_iter().map(|error| EffectError::logged(Some(entity), error)));
        let Some(mut instance) = instance else { continue };
        instance.move_to(pose.position);
        instance.set_rotation(pose.rotation);
        instance.set_scale(pose.scale);
        instance.set_flip(pose.is_flipped);
        instance.set_visible(visibility.get());
        instance.set_drawn_alone(true);
        if let Some(bounds) = bounds {
            instance.set_bounds(bounds.min, bounds.max);
        }
    }
}

pub fn step(
    mut commands: Commands,
    mut effects: ResMut<Effects>,
    time: Res<Time>,
    players: Query<&ParticleEffect>,
    mut signals: MessageWriter<EffectSignal>,
    mut finishes: MessageWriter<EffectFinished>,
    mut errors: MessageWriter<EffectError>,
) {
    let Effects { runtime, entities, instances, frame, .. } = &mut *effects;
    let runtime = runtime.get();
    runtime.update(time.delta_secs_f64());
    runtime.write_frame(frame);
    for event in runtime.take_events() {
        match event {
            Event::Signal { instance, name, args, .. } => {
                signals.write_batch(entities.get(&instance).map(|&entity| EffectSignal { entity, name, args }));
            }
            Event::Finished { instance, .. } => {
                let Some(entity) = entities.remove(&instance) else { continue };
                instances.remove(&entity);
                finishes.write(EffectFinished { entity });
                if players.get(entity).is_ok_and(|player| player.despawns) {
                    commands.entity(entity).try_despawn();
                }
            }
            Event::Error { instance, error, .. } => {
                let entity = instance.and_then(|instance| entities.get(&instance).copied());
                errors.write(EffectError::logged(entity, error.into()));
            }
            _ => {}
        }
    }
}
