//! Works out a step's births, and places them in the nursery with their keys.

use std::ops::Range;

use glam::DVec2;

use super::{emission::Emission, schedule::Stream, step::Step};
use crate::{
    Diagnostic,
    compile::Rule,
    effect::{Births, Key, Origin, Pass, Shape},
    ir::{Column, Phase, column::*},
    random,
    simd::Pool,
};

pub type Asked = (Vec<Births>, Vec<(Column, [f32; 2])>);

/// The births of one emitter in one step.
#[derive(Default)]
pub struct Plan {
    /// Those at the step's start, in order.
    waves: Vec<Wave>,
    /// For those after them, the seconds into the step.
    delays: Vec<f64>,
}

struct Wave {
    /// The numbers, within the burst or call, of those that are born.
    indices: Range<u64>,
    /// The place of the particle that asked.
    place: Option<[f32; 2]>,
    values: Range<usize>,
}

impl Plan {
    fn add(&mut self, count: u64, place: Option<[f32; 2]>, values: Range<usize>) {
        if count > 0 {
            self.waves.push(Wave { indices: 0..count, place, values });
        }
    }

    fn at_start(&self) -> u64 {
        self.waves.iter().fold(0, |sum, wave| sum.saturating_add(wave.indices.end - wave.indices.start))
    }

    /// Whether every birth is at the instance, with only the emitter's keys.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.waves.iter().all(|wave| wave.place.is_none() && wave.values.is_empty())
    }

    /// The seconds into the step of each of the `count` births; `None` for those at its start.
    #[inline]
    pub fn delays(&self, count: usize) -> impl Iterator<Item = Option<f64>> {
        (0..count).map(move |n| (n + self.delays.len()).checked_sub(count).map(|n| self.delays[n]))
    }

    /// Leaves only `keep` births: the last ones if `latest`, else the first.
    fn trim(&mut self, streams: [Stream; 2], keep: u64, latest: bool) {
        let flowing = streams[0].count.saturating_add(streams[1].count);
        let from_streams = flowing.min(if latest { keep } else { keep.saturating_sub(self.at_start()) });
        for stream in streams {
            let count = stream.count.min(from_streams);
            let first = if latest { stream.count - count } else { 0 };
            self.delays.extend((first..first + count).map(|n| stream.delay(n)));
        }
        if streams.iter().all(|stream| stream.count > 0) {
            self.delays.sort_unstable_by(f64::total_cmp);
            let surplus = self.delays.len() - from_streams as usize;
            self.delays.drain(if latest { 0..surplus } else { from_streams as usize..self.delays.len() });
        }
        let mut left = keep - from_streams;
        let cut = |wave: &mut Wave| {
            let count = wave.indices.end.min(left);
            left -= count;
            wave.indices = if latest { wave.indices.end - count..wave.indices.end } else { 0..count };
        };
        if latest { self.waves.iter_mut().rev().for_each(cut) } else { self.waves.iter_mut().for_each(cut) }
    }
}

impl Emission {
    /// Plans the step's births and makes room for them. Gives how many there will be.
    #[inline]
    pub(super) fn plan(&mut self, step: &mut Step, asked: &Asked, plan: &mut Plan) -> usize {
        let (emitter, keys, dt) = (step.emitter, &step.running.keys, step.world.step);
        let (alive, most) = (self.pool.alive() as u64, emitter.max_particles as u64);
        plan.waves.clear();
        plan.delays.clear();
        emitter.schedule.bursts(step.steps, dt, step.until, |count| {
            let count = count.unwrap_or(keys.one(Key::Burst));
            let draw =
                random::draw(random::stream(Phase::Placement.key(step.key()), u32::MAX), plan.waves.len() as u32);
            plan.add((count as u64).saturating_add(u64::from(f64::from(draw) < count.fract())), None, 0..0);
        });
        let (mut streams, mut flows) = ([Stream::default(); 2], false);
        if let Some(window) = emitter.schedule.window((step.steps - 1) as f64 * dt, dt, step.until) {
            if keys.one(Key::Population) > 0.0 {
                let population = (keys.one(Key::Population) as u64).min(most);
                plan.add(population.saturating_sub(alive).saturating_sub(plan.at_start()), None, 0..0);
            }
            let (rate, per_pixel) = (keys.one(Key::Rate), keys.one(Key::RateOverDistance));
            streams[0] = Stream::new(rate, window, &mut self.due[0]);
            if per_pixel > 0.0 {
                let speed = step.track.from.position.distance(step.track.to.position) / dt;
                streams[1] = Stream::new(per_pixel * speed, window, &mut self.due[1]);
            }
            flows = rate > 0.0 || per_pixel > 0.0;
        }
        self.torn |= !flows || step.track.teleported;
        self.flows = flows;
        for by_particles in [true, false].into_iter().filter(|_| !asked.0.is_empty()) {
            for births in asked.0.iter().filter(|births| births.emitter == step.index) {
                let place = if let Origin::Particle([x, y, ..]) = births.origin { Some([x, y]) } else { None };
                if place.is_some() == by_particles {
                    plan.add(births.count as u64, place, births.values.clone());
                }
            }
        }

        let total = plan.at_start().saturating_add(streams[0].count).saturating_add(streams[1].count);
        if total == streams[0].count
            && total <= most.saturating_sub(alive).min(step.room() as u64)
            && alive <= most
            && self.mask(step).is_none()
        {
            // The usual step, in which there is only a rate, and room for all.
            (0..total).for_each(|n| plan.delays.push(streams[0].delay(n)));
            return total as usize;
        }
        if total == 0 && alive <= most || self.mask(step).is_some_and(|mask| mask.count() == 0) {
            return 0;
        }
        let (room, counts) = (step.room() as u64, &mut step.running.counts);
        let recycles = emitter.recycles && alive.saturating_add(total).min(most).saturating_sub(alive) <= room;
        let keep = total.min(if recycles { most } else { most.saturating_sub(alive).min(room) });
        if recycles {
            let oldest = (alive + keep).saturating_sub(most);
            if oldest > 0 {
                self.pool.kill_oldest(oldest as usize);
            }
            self.next_id = self.next_id.wrapping_add(total - keep);
            counts.recycled = counts.recycled.saturating_add(oldest).saturating_add(total - keep);
        } else {
            counts.dropped = counts.dropped.saturating_add(total - keep);
        }
        plan.trim(streams, keep, recycles);
        keep as usize
    }

    fn mask<'a>(&'a self, step: &Step<'a, '_>) -> Option<&'a crate::Mask> {
        self.mask.as_ref().or(if let Shape::Mask(mask) = &step.emitter.shape { Some(mask) } else { None })
    }

    /// Fills the nursery with the planned births, up to the point where `spawn` runs.
    pub(super) fn conceive(
        &mut self,
        step: &mut Step,
        asked: &Asked,
        plan: &Plan,
        nursery: &mut Pool,
    ) -> Result<(), Diagnostic> {
        let (count, first_id) = (plan.at_start() as usize + plan.delays.len(), self.next_id as u32);
        self.next_id = self.next_id.wrapping_add(count as u64);
        nursery.reset(step.columns());
        nursery.grow(count);
        nursery.fill(BORN, f32::from_bits(step.start().now));
        (0..).zip(nursery.column_mut(ID)).for_each(|(n, id)| *id = f32::from_bits(first_id.wrapping_add(n)));
        self.place(step, plan, nursery);

        let key = Phase::Placement.key(step.key());
        let stream = |at: usize| random::stream(key, first_id.wrapping_add(at as u32));
        let mask = self.mask(step);
        if let Some(mask) = mask {
            for at in 0..count {
                let [x, y] = mask.pick(random::mix(stream(at)));
                nursery.set(MASK_X, at, x);
                nursery.set(MASK_Y, at, y);
            }
        }
        // Some of `values` are what the keys start from; the rest replace what the keys give.
        let give = |nursery: &mut Pool, before_keys: bool| {
            let mut first = 0;
            for wave in &plan.waves {
                let places = first..first + (wave.indices.end - wave.indices.start) as usize;
                first = places.end;
                for &(column, [low, high]) in &asked.1[wave.values.clone()] {
                    let value = |at| {
                        if low == high { low } else { low + (high - low) * random::draw(stream(at), 1 + column as u32) }
                    };
                    if matches!(column, X | Y | DIRECTION | SPEED) == before_keys {
                        places.clone().for_each(|at| nursery.set(column, at, value(at)));
                    }
                }
            }
        };
        nursery.fill(DIRECTION, f32::NAN);
        nursery.fill(SPEED, f32::NAN);
        give(nursery, true);
        let aimed = nursery.shared(DIRECTION).is_none() || nursery.shared(SPEED).is_none();
        step.pass(Pass::Keys { masked: mask.is_some(), aimed }, nursery, step.start())?;
        give(nursery, false);
        Ok(())
    }

    /// Gives each newborn its time, its origin, its index and its piece of ribbon.
    fn place(&mut self, step: &Step, plan: &Plan, nursery: &mut Pool) {
        let (emitter, track) = (step.emitter, step.track);
        let here = if emitter.local { DVec2::ZERO } else { track.to.position };
        nursery.fill(X, here.x as f32);
        nursery.fill(Y, here.y as f32);
        nursery.fill(FACING, track.to.rotation as f32);
        let (indexed, mut first) = (emitter.rule(Rule::Spawn).is_some(), 0);
        for wave in &plan.waves {
            let piece = self.piece(emitter.ribbon, wave.place.is_some());
            for (at, index) in (first..).zip(wave.indices.clone()) {
                if let Some([x, y]) = wave.place {
                    nursery.set(X, at, x);
                    nursery.set(Y, at, y);
                }
                nursery.set(INDEX, at, if indexed { index as f32 } else { 0.0 });
                nursery.set(STRAND, at, piece);
                first += 1;
            }
        }
        if !plan.delays.is_empty() {
            let piece = self.piece(emitter.ribbon, false);
            nursery.column_mut(DELAY)[first..]
                .iter_mut()
                .zip(&plan.delays)
                .for_each(|(out, delay)| *out = *delay as f32);
            if emitter.ribbon {
                nursery.column_mut(STRAND)[first..].fill(piece);
            }
        }
        if track.from != track.to && !emitter.local {
            for (at, delay) in (first..).zip(&plan.delays) {
                let pose = track.at(delay / step.world.step);
                nursery.set(X, at, pose.position.x as f32);
                nursery.set(Y, at, pose.position.y as f32);
                nursery.set(FACING, at, pose.rotation as f32);
            }
        }
        self.torn |= !self.flows;
    }

    /// The piece of ribbon that the next births belong to. What a particle emits is a piece `apart`.
    fn piece(&mut self, ribbon: bool, apart: bool) -> f32 {
        if std::mem::replace(&mut self.torn, apart) || apart {
            self.piece = (self.piece + 1) & 0xff_ffff;
        }
        if ribbon { self.piece as f32 } else { 0.0 }
    }
}
