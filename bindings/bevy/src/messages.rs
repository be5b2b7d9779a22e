//! What effects tell the game.

use bevy::prelude::*;
use moonspark::{Error, Value};

/// A script called `e:signal`.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct EffectSignal {
    /// The one whose effect did.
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
    /// The one that has it, or had.
    pub entity: Entity,
}

/// A script failed, or was asked for what it lacks. It has been logged.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct EffectError {
    /// `None` if the script failed to load. An earlier version then plays on.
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
