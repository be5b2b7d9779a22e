//! An effect as plain data, and the programs that its keys become. Nothing here knows about Lua.
//!
//! A script describes each emitter with *keys*:
//!
//! ```lua
//! fx.emitter { rate = 10, speed = fx.range(20, 40), size = fx.curve(8, 0), blend = "add" }
//! ```
//!
//! [`keys`] is the one table of those keys, with the forms, bounds and default of each. `script` checks a script against
//! that table, and fills in an [`Effect`], whose [`Emitter`]s hold the values. A Lua function is only a [`FunctionId`].
//!
//! The numeric keys of an emitter are one flat array, [`Keys`]. A key that is a function or a param can change in each
//! step, and differ between instances, so the simulation works out that array again for each instance that needs it.
//!
//! No hand-written loop applies keys to particles. They become formulas of the [IR](crate::ir), which the same back ends
//! run as run a script's rules:
//!
//! - [`lower()`] builds the program of each [`Pass`] of a step, round the rule that the pass holds. In the example,
//!   `newborn` draws each particle's speed, and `motion` moves the particle.
//! - [`look`] builds the program that turns particles into sprites. It applies curves, such as the example's `size`.
//!
//! The rest of the module is what a running script asks for, again as plain data: an [`Outbox`] collects its births, its
//! signals and its [children](ChildPlay), until the simulation serves them.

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
mod schedule;
mod shape;
mod sources;

pub use self::{
    child_play::{ChildPlay, MOST_CHILDREN},
    description::{
        Beam, Canvas, Collision, Definition, Effect, Emitter, FunctionId, Look, Order, Part, Preview, Scenery, Shadow,
        Spline, Trail, WrittenKey,
    },
    keys::{Key, Keys},
    lower::{Meaning, Pass, lower},
    motion::Forces,
    outbox::{Emit, EmitValue, Origin, Outbox, Path, SignalQuota},
    residual::{FAR, MANY_RADIANS},
    schedule::{Amount, Schedule},
    shape::{Figure, Polygon, Region},
    sources::{Allowances, KeySources},
};
