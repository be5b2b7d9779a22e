//! What a runtime tells its host.

use super::{EffectId, InstanceId};
use crate::{Diagnostic, Value};

/// Something that happened, from [`Runtime::take_events`](crate::Runtime::take_events).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// An instance has nothing left to draw or emit, and is gone. Removing or unloading one reports nothing.
    #[non_exhaustive]
    Finished {
        /// Its id, which is now stale.
        instance: InstanceId,
        /// Its effect.
        effect: EffectId,
    },
    /// A script called `e:signal`.
    #[non_exhaustive]
    Signal {
        /// The instance that did.
        instance: InstanceId,
        /// Its effect.
        effect: EffectId,
        /// The signal's name.
        name: String,
        /// Its arguments; [`Value::Nil`] if there were none.
        args: Value,
        /// The runtime's step in which it was sent, as [`Stats::steps`](crate::Stats::steps) counts them.
        step: u64,
    },
    /// An effect's new version is playing.
    #[non_exhaustive]
    Reloaded {
        /// The effect.
        effect: EffectId,
    },
    /// An effect has begun to run slow, because catching up would pass the [budget](crate::Runtime::set_update_budget).
    /// It is reported again only after it has kept up for a second.
    #[non_exhaustive]
    Slowed {
        /// The effect.
        effect: EffectId,
    },
    /// A changed file failed to load, and the old version plays on; or a running script failed.
    #[non_exhaustive]
    Error {
        /// The effect at fault.
        effect: EffectId,
        /// For a running script, the instance that failed. It is halted: it draws nothing until the next good
        /// reload restarts it. Passing the time limit halts all the effect's instances, with one report.
        instance: Option<InstanceId>,
        /// Where and why.
        error: Diagnostic,
    },
}
