//! What effects tell the game.

use bevy::prelude::*;
use moonspark::{Error, Value};

/// A script called `e:signal`.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct EffectSignal {
    /// The entity whose effect sent the signal.
    pub entity: Entity,
    /// The signal's name.
    pub name: String,
    /// Its arguments. Places among them are in the script's pixels, with y down.
    pub args: Value,
}

/// An effect has played out.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct EffectFinished {
    /// The effect's entity, which may have been despawned.
    pub entity: Entity,
}

/// A script failed, or a component asked for something impossible. The error has been logged.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct EffectError {
    /// The entity of the effect or collider. `None` if a script failed to load; an earlier version then plays on.
    pub entity: Option<Entity>,
    /// Where and why.
    pub error: Error,
}

impl EffectError {
    pub(crate) fn logged(entity: Option<Entity>, error: Error) -> Self {
        error!("{error:#}");
        Self { entity, error }
    }
}
