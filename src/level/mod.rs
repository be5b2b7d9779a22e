//! What the host tells effects of its world: colliders, and the values that all effects share. It is in a script's
//! pixels, and scripts only read it.
//!
//! Every collider's surface is made of *edges*, which are segments and circles. A grid lists the edges by cell, and also
//! knows how far each small square is from the nearest, so most particles are found to be near nothing in one load. The
//! rest take a *flight*: their step's path is swept against the nearby edges, from contact to contact.
//!
//! | files | job |
//! |---|---|
//! | `collider`, `shape`, `edge` | A collider as described, once checked, and as edges. |
//! | `colliders`, `grid`, `movers` | All the colliders and how they move; the fixed edges by cell; and the moving edges. |
//! | `occupancy`, `search` | Which parts of the grid are empty; and going through the edges near a place. |
//! | `screening`, `outlines` | Which particles may touch anything in a step. |
//! | `sweep`, `queries` | The first surface along a path; rays and distances for scripts. |
//! | `flight`, `wedge`, `skin` | Bouncing, sliding and resting, and the distance that keeps rounding from crossing a surface. |
//! | `shared`, `field` | The values of `e.shared`. |
//! | `packed` | The same level as words, for the GPU's port of this module. |

mod collider;
mod colliders;
mod edge;
mod field;
mod flight;
mod grid;
mod movers;
mod occupancy;
mod outlines;
pub(crate) mod packed;
mod queries;
mod rect;
mod screening;
mod search;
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
    screening::{GROUPS_AT_A_TIME, Paths, Screen},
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

/// A copy of a level, which shares the shapes and the values with it.
pub(crate) struct SavedLevel {
    colliders: Colliders,
    shared: Vec<shared::Entry>,
}

impl Level {
    pub fn save(&self) -> SavedLevel {
        SavedLevel { colliders: self.colliders.without_grid(), shared: self.shared.entries.clone() }
    }

    pub fn restore(&mut self, saved: &SavedLevel) {
        self.colliders.restore(&saved.colliders);
        self.shared.restore(&saved.shared);
    }
}
