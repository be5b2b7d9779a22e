//! The simulation: instances, their emitters, and one step of all of them.
//!
//! A game plays thousands of small instances of a few effects. Stepping each by itself would leave vector registers and
//! threads idle, so the unit of work is the *emitter*, with all its instances at once. An emitter keeps the particles
//! of all of them in one store, where each instance has a *span*. A step ([`Simulation::step`]) then has three phases:
//!
//! 1. **Record.** Each instance in turn runs its own Lua, works out its keys, claims room for its births from the
//!    [`ParticleBudget`](state::ParticleBudget), and joins the queue of each pass that it needs.
//! 2. **Flush.** Each emitter runs each of its queues once: spawn, update, collision and deaths.
//! 3. **Deliver.** Signals and errors go to the host in the order played, children start, and instances finish.
//!
//! ```text
//!                  record                     flush
//! instance 0 ──┬─> "sparks" update queue ───> one launch over spans 0, 1 and 2
//! instance 1 ──┤
//! instance 2 ──┴─> "smoke" update queue ────> one launch over spans 0, 1 and 2
//! ```
//!
//! An emitter's particles are of one of three kinds: on the CPU, a beam's, or on a GPU. They are the variants of
//! [`Particles`](particles::Particles), and falling back from the GPU is a change of variant.
//!
//! Each part uses only the parts above it:
//!
//! | part | holds |
//! |---|---|
//! | [`state`] | Plain data: the world, the particle budget, instances and their families. |
//! | [`code`] | An emitter's compiled functions, and the queues that wait for them. |
//! | [`particles`] | The three kinds, a folder each, and the enum that chooses between them. |
//! | [`loaded`], [`outlook`] | One version of an effect, with its emitters; and when an instance of it will be over. |
//! | [`step`] | The [`Simulation`], and the phases of a step. |
//! | [`draw`], [`reload`], [`shift`], [`snapshot`], [`inspect`], `outlines` | What the host asks for between steps. |
//! | [`rehearsal`] | Compiles an effect as it loads, by playing it unseen. |

mod code;
mod draw;
mod inspect;
mod loaded;
#[cfg(feature = "editor")]
mod outlines;
mod outlook;
mod particles;
mod rehearsal;
mod reload;
mod shift;
mod snapshot;
mod state;
mod step;

#[cfg(feature = "wgpu30")]
pub use self::particles::device;
#[cfg(feature = "editor")]
pub use self::particles::emits_until;
pub use self::{
    code::tier_warning,
    draw::{DrawOrder, Drawing, Framing, HeldPictures},
    inspect::Particle,
    loaded::Loaded,
    particles::{ParticleKind, Placement},
    rehearsal::rehearse,
    shift::shift,
    snapshot::{SavedSimulation, outdated_effect, restore, save},
    state::{
        Instance, Message, Pose, RestingExtent, Setup, Status, Tier, Units, World, carry_attached, family_of,
        for_family, prefix_of,
    },
    step::{News, Notice, Simulation},
};
