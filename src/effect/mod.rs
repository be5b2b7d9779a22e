//! An effect's plain description, and the programs that its keys become.

mod description;
pub mod keys;
pub mod look;
mod lower;
mod motion;
mod newborn;
mod outbox;
mod residual;
mod sources;

pub use self::{
    description::{Beam, Effect, Emitter, FunctionId, Look, Preview, Schedule, Shape, Spline, Trail},
    keys::{Key, Keys},
    lower::{Meaning, Pass, lower},
    motion::Forces,
    outbox::{Emit, EmitValue, Origin, Outbox, SignalQuota},
    residual::FAR,
    sources::KeySources,
};
