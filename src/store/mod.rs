//! Where particles are kept. A [`Store`] holds the particles of one emitter, for all the instances of its effect.
//!
//! The layout is a structure of arrays. Each attribute is one of the [`Columns`], and a particle is a *place*: the same
//! index in every column. Places come in *groups* of [`LANES`], which vector code works on together. Each instance has
//! a *span* of whole groups, with its particles in birth order. With groups of 4 for brevity:
//!
//! ```text
//!          span 0                 span 1
//! x      [ 3 9 4 7 | 1 8 . . ]  [ 5 2 6 . ]
//! y      [ 0 2 2 5 | 6 1 . . ]  [ 4 4 9 . ]
//! size   8 for every particle
//! live   [ 1 0 1 1 | 1 1 0 0 ]  [ 1 1 1 0 ]
//! ```
//!
//! A column takes no memory until two particles differ in it, so an emitter pays only for the attributes that it
//! varies. Kernels are compiled for the set of constant columns, and the [version](Columns::version) tells them when it
//! changes.
//!
//! A birth adds a place to the end of its span. A death only clears the particle's bit in the `live` mask: the dead
//! keep their places until enough of a span is dead to be worth compacting. A span that outgrows its room may be moved,
//! so a place is valid only until the store next grows or is compacted.
//!
//! The store knows nothing of what the columns mean, which [`crate::ir::column`] says, or of how they change, which is
//! up to [`crate::backend`].

mod columns;
mod lanes;
mod saved;
mod spans;
#[cfg(test)]
mod tests;

pub use self::{
    columns::{Columns, Run},
    lanes::{LANES, Lanes, lanes, mask_where, set_bits},
    saved::SavedStore,
    spans::{SpanId, Store},
};
