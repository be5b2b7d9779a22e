//! What the host tells effects of its world: colliders, and the values that all effects share. It is in a script's
//! pixels, and scripts only read it.

mod collider;
mod colliders;
mod edge;
mod field;
mod flight;
mod grid;
pub(crate) mod packed;
mod queries;
mod rect;
mod shape;
mod shared;
mod skin;
mod sweep;
mod wedge;

use std::sync::Arc;

use parking_lot::RwLock;

pub use self::{collider::Collider, field::Field};
pub(crate) use self::{
    colliders::{Colliders, Groups},
    flight::{Flight, Hit, MOST_CONTACTS, STEPS_AT_REST, Surroundings},
    rect::Rect,
    shared::{Shared, SharedValue},
    sweep::Sweep,
};

/// Only the runtime's own thread writes to it, and never while a script runs.
pub(crate) type SharedLevel = Arc<RwLock<Level>>;

#[derive(Default)]
pub(crate) struct Level {
    pub colliders: Colliders,
    pub shared: Shared,
}
