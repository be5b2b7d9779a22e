//! The plain data of a simulation: the [`World`] and the [`ParticleBudget`] that all effects share, each [`Instance`],
//! and what an effect or an emitter keeps besides its code and its particles. Nothing here steps or draws.

mod budget;
mod effect;
mod emitter;
mod family;
mod instance;
mod moment;
mod overfill;
mod scene;
mod schedule;
mod shares;
mod timeline;
mod track;
mod usage;
mod world;

pub use self::{
    budget::{Holder, ParticleBudget},
    effect::{EffectState, OwnInstances, Spans},
    emitter::{Counts, DrawnKeys, EmitterState, HostTexture, RibbonSource, id_after},
    family::{
        DEEPEST, Family, Link, Order, carry_attached, family_of, follow_parent, for_family, parent_of, prefix_of,
        root_of,
    },
    instance::{Instance, Message, RestingExtent, Status},
    moment::{Shown, beat_at, plain_moment},
    scene::Scene,
    schedule::{Stream, last_scheduled_birth, settle_delays},
    shares::Shares,
    timeline::Timeline,
    track::{Pose, Track},
    world::{INSTANT, Setup, Tier, Units, World},
};
