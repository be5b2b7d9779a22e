//! Putting every emitter of every instance in drawing order, and writing a frame.

use super::{EffectId, Entry, Runtime};
use crate::{
    Frame,
    effect::Key,
    sim::{Easel, Instance, Shown, View},
    simd::{FlushDenormals, prefetch},
};

/// Memory that drawing reuses.
#[derive(Default)]
pub(super) struct Drawing {
    order: Vec<Row>,
    easel: Easel,
}

/// One emitter of each of `count` entries from `index`, with nothing drawn between them. These sort into drawing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    layer: i32,
    index: u32,
    emitter: u32,
    count: u32,
    effect: EffectId,
}

impl Shown for Entry {
    #[inline(always)]
    fn instance(&self) -> &Instance {
        &self.instance
    }

    #[inline(always)]
    fn lag(&self, usual: f32) -> f32 {
        self.paused.unwrap_or(usual)
    }
}

impl Runtime {
    /// The share of the last step by which a frame is behind its end.
    pub(super) fn lag(&self) -> f32 {
        if self.lockstep { 0.0 } else { (1.0 - self.ahead / self.world.step).clamp(0.0, 1.0) as f32 }
    }

    /// Replaces what `frame` holds with everything there is to draw now.
    ///
    /// After [`Runtime::update`], particles are drawn between the last two steps, by the time that was carried
    /// over; after [`Runtime::step`], as that step left them.
    pub fn write_frame(&self, frame: &mut Frame) {
        self.draw(frame, self.lag());
    }

    /// Like [`Runtime::write_frame`], `blend` of the way from the step before the last (0) to the last (1).
    pub fn write_frame_at(&self, frame: &mut Frame, blend: f32) {
        self.draw(frame, if blend.is_nan() { 0.0 } else { 1.0 - blend.clamp(0.0, 1.0) });
    }

    fn draw(&self, frame: &mut Frame, lag: f32) {
        let Drawing { order, easel } = &mut *self.drawing.lock();
        self.put_in_order(order);
        let (_mode, mut view) = (FlushDenormals::new(), View::new(&self.world, self.units, lag, easel));
        frame.refill(|frame| {
            for (n, &Row { layer, index, emitter, count, effect }) in order.iter().enumerate() {
                // Short rows leave no time to ask for memory within them.
                if let Some([_, _, _, near, _, _, middle, _, _, far]) = order[n..].first_chunk() {
                    let instance = |row: &Row| &self.entries[row.index as usize].instance;
                    prefetch(instance(far));
                    instance(middle).prefetch_to_draw(middle.emitter as usize);
                    instance(near).prefetch_look(near.emitter as usize);
                }
                let entries = &self.entries[index as usize..][..count as usize];
                self.effects[effect.0].loaded.draw((emitter as usize, layer), entries, &mut view, frame);
            }
        });
    }

    fn put_in_order(&self, order: &mut Vec<Row>) {
        order.clear();
        let mut index = 0;
        while let Some((&Entry { effect, ref instance, .. }, later)) = self.entries[index..].split_first() {
            let first = order.len();
            let row = |(emitter, layer)| Row { layer, index: index as u32, emitter: emitter as u32, count: 1, effect };
            order.extend(instance.layers().map(row));
            let (rows, is_alike) = (&mut order[first..], |entry: &&Entry| {
                entry.effect == effect && entry.instance.is_layered_like(instance)
            });
            // Neighbours share its rows if each emitter keeps to a layer of its own.
            let shares = later.first().as_ref().is_some_and(is_alike)
                && rows.is_sorted_by(|a, b| a.layer < b.layer)
                && self
                    .effects
                    .get(effect.0)
                    .is_some_and(|slot| !slot.loaded.effect.emitters.iter().any(|each| each.varies(Key::Layer)));
            let count = if shares { 1 + later.iter().take_while(is_alike).count() } else { 1 };
            rows.iter_mut().for_each(|row| row.count = count as u32);
            index += count;
        }
        if !order.is_sorted_by_key(|row| row.layer) {
            order.sort_unstable();
        }
        order.dedup_by(|next, row| {
            let follows = (next.layer, next.emitter, next.effect, next.index)
                == (row.layer, row.emitter, row.effect, row.index + row.count);
            row.count += if follows { next.count } else { 0 };
            follows
        });
    }
}
