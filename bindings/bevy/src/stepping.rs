//! Moves the runtime on, and turns its events into messages.

use bevy::prelude::*;
use moonspark::Event;

use crate::{EffectError, EffectFinished, EffectSignal, Effects, ParticleEffect, time::Clock};

/// Emitters on the GPU submit to Bevy's queue as they step, which is an error if the render thread is resizing a window at
/// that moment. So while there are any, the update is deferred to extraction, when that thread is idle.
pub fn step(mut effects: ResMut<Effects>, mut clock: Clock) {
    // An app that renders nothing never extracts.
    effects.run_deferred_update();
    let seconds = clock.tick(effects.runtime());
    if effects.runtime().is_using_gpu() {
        effects.deferred_seconds = Some(seconds);
    } else {
        effects.runtime().update(seconds);
    }
}

pub fn report(
    mut commands: Commands,
    mut effects: ResMut<Effects>,
    players: Query<&ParticleEffect>,
    mut signals: MessageWriter<EffectSignal>,
    mut finishes: MessageWriter<EffectFinished>,
    mut errors: MessageWriter<EffectError>,
) {
    for event in effects.runtime().take_events() {
        match event {
            Event::Signal { instance, name, args, .. } => {
                signals.write_batch(effects.entity_of(instance).map(|entity| EffectSignal { entity, name, args }));
            }
            Event::Finished { instance, .. } => {
                let Some(entity) = effects.entity_of(instance) else { continue };
                effects.remove(entity);
                finishes.write(EffectFinished { entity });
                if players.get(entity).is_ok_and(|player| player.despawns) {
                    commands.entity(entity).try_despawn();
                }
            }
            Event::Error { instance, error, .. } => {
                let entity = instance.and_then(|instance| effects.entity_of(instance));
                errors.write(EffectError::logged(entity, error.into()));
            }
            _ => {}
        }
    }
}
