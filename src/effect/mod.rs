//! An effect's plain description, and the programs that its keys become.

mod child_play;
mod curves;
mod description;
pub mod keys;
pub mod look;
mod lower;
mod motion;
mod newborn;
mod outbox;
pub mod param_key;
mod residual;
mod shape;
mod sources;

pub use self::{
    child_play::{ChildPlay, MOST_CHILDREN},
    description::{
        Beam, Collision, Definition, Effect, Emitter, FunctionId, Look, Order, Part, Preview, Scenery, Schedule,
        Spline, Trail, WrittenKey,
    },
    keys::{Key, Keys},
    lower::{Meaning, Pass, lower},
    motion::Forces,
    outbox::{Emit, EmitValue, Origin, Outbox, Path, SignalQuota},
    residual::{FAR, MANY_RADIANS},
    shape::{Figure, Polygon, Region},
    sources::{Allowances, KeySources},
};
