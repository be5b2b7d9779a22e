//! The host's handle on all effects and instances.
//!
//! [`Runtime`] is a thin layer over `sim`, which works in a script's pixels and in fixed steps. This module adds what a host
//! needs round that: ids, the host's units, checks of arguments, real time, and reloading. A frame of a game is:
//!
//! ```text
//! update(dt)     reloads what was saved, then runs whole steps until they have come to the host's time or passed it
//! take_events    signals, errors, reloads and finished instances, in order
//! write_frame    draws the host's moment, which is between the last two steps
//! ```
//!
//! Each of those has a file here. `instance` has the controls of one instance, `world` the colliders and shared values,
//! and `tools` what only the editor uses. A game may have changed the processor's rounding or its handling of denormals, so
//! methods that compute run under the default mode (`backend/float_mode.rs`).

mod config;
mod drawing;
mod events;
mod groups;
mod instance;
mod loader;
mod loading;
#[cfg(feature = "wgpu30")]
mod simulator;
mod snapshot;
mod stats;
mod stepping;
#[cfg(feature = "editor")]
pub mod tools;
mod view;
mod world;

use std::{
    collections::BTreeMap,
    fmt,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use parking_lot::Mutex;
use slotmap::{DefaultKey, SecondaryMap, SlotMap};

use self::loader::{Origin, Watchlist};
pub use self::{
    config::{Config, Play},
    events::Event,
    instance::Instance,
    loader::{Loader, PreparedEffect},
    snapshot::Snapshot,
    stats::{Effect, EffectStats, EmitterStats, RuleStats, Stats},
};
use crate::{
    EffectId, InstanceId, Source,
    backend::float_mode,
    ids::Ids,
    level::Rect,
    sim::{Drawing, Framing, Setup, Simulation, Units, World},
};

/// Loads effects, plays instances of them, and says what to draw. The [crate's front page](crate) has an example.
///
/// Nothing a script does can make it panic, hang or use memory without bound: see [`Limits`](crate::Limits).
pub struct Runtime {
    sim: Simulation,
    ids: Ids,
    /// Instances played so far with no seed of their own.
    unseeded: u64,
    /// Where each effect came from.
    origins: SecondaryMap<DefaultKey, Arc<Origin>>,
    watchlist: Watchlist,
    sources: Vec<Arc<dyn Source>>,
    /// Where each instance is in the simulation's order of play.
    places: SlotMap<DefaultKey, usize>,
    events: Vec<Event>,
    dropped_events: u64,
    /// The time scale of each group that has been given one.
    group_time_scales: BTreeMap<u32, f64>,
    drawing: Mutex<Drawing>,
    framing: Framing,
    /// The `e.bounds` of the instances that have none of their own, in pixels, if the host has chosen it.
    default_bounds: Option<Rect>,
    /// Rises with each change that alters the picture at once. Moving an instance doesn't count, nor does what waits for a step.
    revision: u64,
}

/// Runs the body of a public function that may run or compile a script, whatever the host's stack and float mode are.
#[inline]
fn enter<T>(work: impl FnOnce() -> T) -> T {
    crate::call_stack::with_room_for_lua(|| float_mode::with_default(work))
}

impl Runtime {
    /// A runtime with no effects. A `step_rate` or `pixels_per_unit` that is unusable is logged, and the default
    /// is taken in its place.
    pub fn new(config: Config) -> Self {
        float_mode::with_default(|| Self::from_config(config))
    }

    fn from_config(config: Config) -> Self {
        let usable = |name: &str, value: f64, range: std::ops::RangeInclusive<f64>, default: f64| {
            if !range.contains(&value) {
                log::warn!("Config::{name} is {value}, which is not in {range:?}; using {default}");
            }
            if range.contains(&value) { value } else { default }
        };
        let step = 1.0 / usable("step_rate", config.step_rate, 1.0..=10_000.0, 60.0);
        let pixels_per_unit = usable("pixels_per_unit", config.pixels_per_unit.into(), 1e-6..=1e6, 1.0);
        let setup = Setup {
            limits: config.limits,
            step,
            tier: config.tier,
            machine_code: config.machine_code,
            units: Units { pixels_per_unit, flip: if config.y_up { -1.0 } else { 1.0 } },
            seed: config.seed.unwrap_or_else(|| RandomState::new().hash_one(0)),
            level: Arc::default(),
            images: Arc::default(),
        };
        Self {
            sim: Simulation::new(World::new(setup, config.threads)),
            ids: Ids::new(),
            unseeded: 0,
            origins: SecondaryMap::new(),
            sources: Vec::new(),
            places: SlotMap::new(),
            events: Vec::new(),
            dropped_events: 0,
            group_time_scales: BTreeMap::new(),
            drawing: Mutex::default(),
            framing: Framing::default(),
            default_bounds: None,
            revision: 0,
            watchlist: Watchlist::default(),
        }
    }

    /// What has happened since the last call, in order. Call it after each update: the queue is bounded.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.sim.effects.values_mut().for_each(|loaded| loaded.state.quota.refill());
        std::mem::take(&mut self.events)
    }
}

impl Default for Runtime {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Runtime").field(&self.stats()).finish()
    }
}
