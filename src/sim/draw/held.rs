//! Holds the picture of an effect that has a `frame_rate`.
//!
//! The effect steps like any other. On each *beat* of its frame rate, what it draws is written to frames of its own, and those
//! are copied into the host's frames until the next beat. What is in local space follows the instance meanwhile.

use std::{
    ops::Range,
    sync::{Arc, Weak},
};

use foldhash::HashMap;
use glam::DVec2;
use slotmap::DefaultKey;
use smallvec::SmallVec;

use super::{order::Item, subject::lag_of};
use crate::{
    Batch, Frame,
    ir::Fields,
    sim::{
        code::Captured,
        state::{INSTANT, Instance, beat_at, family_of},
        step::Simulation,
    },
    store::SpanId,
};

/// What one item of the drawing order drew.
pub struct HeldItem {
    /// Its layer is without the instance's offset.
    pub item: Item,
    /// The look of the geometry, which is all that the frame has.
    pub batch: Batch,
    pub frame: Frame,
    /// What its shader's uniforms are made from.
    pub row: Option<(Captured, Fields, SmallVec<[f64; 4]>)>,
    pub follows_instance: bool,
}

pub struct Picture {
    beat: f64,
    /// The instance's time on the beat, and its place then.
    time: f64,
    pub position: DVec2,
    pub items: Vec<HeldItem>,
}

#[derive(Clone)]
struct Holding {
    /// These tell the instance from a later one in its span, and its effect from a later version.
    identity: (DefaultKey, u64),
    version: Weak<()>,
    latest: Arc<Picture>,
    /// The simulation may be ahead of the host, who then still sees the picture before.
    previous: Option<Arc<Picture>>,
    is_in_use: bool,
}

#[derive(Clone, Default)]
pub struct HeldPictures(HashMap<(DefaultKey, SpanId), Holding>);

impl HeldPictures {
    /// Has a picture taken of each instance that has come to a new beat, or that has no picture. `take` is given the
    /// instances in the picture, and the share of their last step to go back by.
    pub fn update(&mut self, simulation: &Simulation, mut take: impl FnMut(Range<usize>, f32) -> Vec<HeldItem>) {
        if self.0.is_empty() && !simulation.effects.values().any(|loaded| loaded.effect.has_frame_rate) {
            return;
        }
        let mut next = 0;
        while let Some(instance) = simulation.instances.get(next) {
            let (number, loaded) = (next, &simulation.effects[instance.effect]);
            next += 1;
            let is_drawn = instance.is_showing() && instance.steps > 0;
            let Some(rate) = is_drawn.then(|| instance.definition(&loaded.effect).frame_rate).flatten() else {
                continue;
            };
            // A root's picture has all its family, so that they change together.
            if instance.family.is_root() {
                next = family_of(&simulation.instances, number).end;
            }
            let (identity, version) = ((instance.id, instance.seed), Arc::downgrade(&loaded.version));
            let is_own = |known: &Holding| known.identity == identity && known.version.ptr_eq(&version);
            let mut known = self.0.remove(&(instance.effect, instance.span)).filter(is_own);
            let beat = beat_at(instance.time(), rate);
            let holding = known.take_if(|known| known.latest.beat == beat).unwrap_or_else(|| {
                let time = beat / rate;
                let lag =
                    if beat == 0.0 { 0.0 } else { ((instance.time() - time) / instance.step()).clamp(0.0, 1.0) as f32 };
                let position = instance.pose(lag_of(instance, simulation, lag)).position;
                let latest = Arc::new(Picture { beat, time, position, items: take(number..next, lag) });
                Holding { identity, version, latest, previous: known.map(|known| known.latest), is_in_use: true }
            });
            self.0.insert((instance.effect, instance.span), Holding { is_in_use: true, ..holding });
        }
        self.0.retain(|_, holding| std::mem::take(&mut holding.is_in_use));
    }

    /// The picture to show of an instance, if it is held. `lag` is the frame's.
    #[inline]
    pub fn of(&self, instance: &Instance, simulation: &Simulation, lag: f32) -> Option<&Picture> {
        if self.0.is_empty() {
            return None;
        }
        let holding = self.0.get(&(instance.effect, instance.span)).filter(|_| instance.is_showing())?;
        let shown = instance.time() - f64::from(lag_of(instance, simulation, lag)) * instance.step();
        Some(holding.previous.as_ref().filter(|_| shown + INSTANT < holding.latest.time).unwrap_or(&holding.latest))
    }
}
