//! Starts and removes instances, and moves them with their entities.

use bevy::prelude::*;
use moonspark::Play;

use crate::{EffectError, EffectMask, Effects, ParticleEffect, teleport::Teleports};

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

pub fn remove(mut effects: ResMut<Effects>, mut removed: RemovedComponents<ParticleEffect>) {
    removed.read().for_each(|entity| effects.remove(entity));
}

/// Makes `e.bounds` what the active 2D camera of the lowest order sees.
pub fn follow_camera(
    mut effects: ResMut<Effects>,
    cameras: Query<(&Camera, &Projection, &GlobalTransform), With<Camera2d>>,
) {
    let first = cameras.iter().filter(|(camera, ..)| camera.is_active).min_by_key(|(camera, ..)| camera.order);
    let Some((_, Projection::Orthographic(projection), transform)) = first else { return };
    let Rect { min, max } = projection.area;
    let corners = [min, min.with_x(max.x), min.with_y(max.y), max];
    let corners = corners.map(|corner| transform.transform_point(corner.extend(0.0)).xy());
    let bounds = corners.into_iter().fold(Rect::EMPTY, |bounds, corner| bounds.union_point(corner));
    // A camera that is not finite leaves the bounds as they were.
    _ = effects.runtime().set_default_bounds(bounds.min, bounds.max);
}

/// Starts each new effect whose script and mask have loaded.
pub fn start(
    mut effects: ResMut<Effects>,
    mut players: Query<(Entity, &mut ParticleEffect, &GlobalTransform, Option<&EffectMask>)>,
) {
    for (entity, mut player, transform, mask) in players.iter_mut().filter(|(_, player, ..)| player.instance.is_none())
    {
        // The component may have replaced another.
        effects.remove(entity);
        let Some(effect) = effects.loaded.get(&player.asset.id()).map(|loaded| loaded.id) else { continue };
        if mask.is_some_and(EffectMask::is_loading) {
            continue;
        }
        let pose = Pose::of(transform);
        let play = Play::at(pose.position).rotation(pose.rotation).scale(pose.scale);
        let play = player.seed.map_or(play, |seed| play.seed(seed));
        // That fails only while the transform is not finite.
        let Ok(instance) = effects.runtime().play(effect, play) else { continue };
        player.bypass_change_detection().instance = Some(instance);
        effects.link(entity, instance);
    }
}

/// Gives each instance its entity's requests, transform and visibility.
pub fn follow(
    mut effects: ResMut<Effects>,
    mut players: Query<(Entity, &mut ParticleEffect, &GlobalTransform, &InheritedVisibility)>,
    teleports: Teleports,
    mut errors: MessageWriter<EffectError>,
) {
    for (entity, mut player, transform, visibility) in &mut players {
        let Some(id) = player.instance else { continue };
        let mut instance = effects.runtime().instance(id);
        let failures = player.bypass_change_detection().serve(instance.as_mut());
        errors.write_batch(failures.into_iter().map(|error| EffectError::logged(Some(entity), error)));
        let Some(mut instance) = instance else { continue };
        let pose = Pose::of(transform);
        instance.set_rotation(pose.rotation);
        instance.set_scale(pose.scale);
        instance.set_flip(pose.is_flipped);
        instance.set_visible(visibility.get());
        if teleports.contains(entity) {
            instance.teleport(pose.position);
        } else {
            instance.move_to(pose.position);
        }
    }
}
