//! The part of a step that differs for an emitter on a GPU. It is recorded into the same queues, with the same programs.
//!
//! [`placement`] decides where each emitter is, and [`moves`] takes its particles there. A step [records](record) and
//! [flushes](flush) it, and some steps later its [`reports`] come.

mod draw;
mod faults;
mod flush;
mod moves;
mod obstacles;
mod placement;
mod record;
mod reports;
mod upkeep;

pub use self::{
    draw::{ResidentDrawing, ResidentInstance},
    flush::flush_resident,
    moves::bring_back,
    placement::Placement,
    record::record_resident,
    upkeep::{end_the_endless, restate_ages},
};
