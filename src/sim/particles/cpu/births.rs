//! Counts the births that an instance has room for in one emitter and step, and adds them to the spawn buffer.

use std::ops::Range;

use glam::{DVec2, Vec2};

use super::particles::CpuParticles;
use crate::{
    compile::Rule,
    effect::{Emit, Key, Keys, Origin, Region},
    sim::{
        particles::common::{Births, Emitting, Newborn, Overrides, Parent, Recording, SpawnBuffer},
        state::{Counts, EmitterState, ParticleBudget, Stream},
    },
    store::Store,
};

/// Up to this many places, a span takes at once the places that its rate will soon fill, so that it need not move.
const MOST_RESERVED: f64 = 256.0;

/// Counts the births that there is room for, and if there are any, describes them in `planned`. Making room may recycle the
/// oldest particles.
#[inline(always)]
pub fn count_births(recording: &mut Recording, store: &mut Store, planned: &mut Births) -> usize {
    let Recording { world, budget, instance, index, emitter, code, state, counts, .. } = recording;
    let (emitting, keys) = (Emitting::new(emitter, *index, instance, world), &code.keys.keys);
    let alive = store.span(instance.span).alive() as u64;
    let flow = emitting.flow(keys, &mut state.due);
    state.torn |= !flow.flows | instance.track.teleported;
    let of_bursts = if emitter.schedule.bursts.is_empty() { 0 } else { count_bursts(emitting, keys, state.key) };
    let population = flow.population.saturating_sub(alive).saturating_sub(of_bursts);
    let at_start =
        emitting.emit_calls().fold(of_bursts + population, |sum, emit| sum.saturating_add(emit.count as u64));
    let total = at_start.saturating_add(flow.streams[0].count).saturating_add(flow.streams[1].count);
    let is_over = alive.saturating_add(total) > emitter.max_particles as u64;
    if total == 0 && !is_over {
        return 0;
    }

    let count = total as usize;
    *planned = Births { population, at_start, count, ..flow };
    if is_over
        || count > budget.room(instance.holder(), count)
        || count > budget.births_in_time(instance.holder(), count)
        || state.birth_region(emitter).is_some()
    {
        let kept = make_room(emitting, total, state, store, budget, counts);
        (planned.skipped, planned.count) = (kept.start, (kept.end - kept.start) as usize);
    }
    planned.count
}

#[inline(never)]
fn count_bursts(emitting: Emitting, keys: &Keys, emitter_key: u64) -> u64 {
    let mut total = 0u64;
    emitting.bursts(keys, emitter_key, |count| total = total.saturating_add(count));
    total
}

/// Which of `total` births there is a place for.
#[inline(never)]
fn make_room(
    Emitting { emitter, instance, .. }: Emitting,
    total: u64,
    state: &mut EmitterState,
    store: &mut Store,
    budget: &mut ParticleBudget,
    counts: &mut Counts,
) -> Range<u64> {
    if matches!(state.birth_region(emitter), Some(Region::Mask(mask)) if mask.count() == 0) {
        return 0..0;
    }
    let alive = store.span(instance.span).alive() as u64;
    let most = emitter.max_particles as u64;
    let in_time = budget.births_in_time(instance.holder(), total.min(most) as usize) as u64;
    let room = budget.room(instance.holder(), in_time as usize) as u64;
    let recycles = emitter.recycles && (alive + in_time).min(most).saturating_sub(alive) <= room;
    let kept = if recycles { in_time } else { in_time.min(most.saturating_sub(alive)).min(room) };
    if !recycles {
        counts.dropped = counts.dropped.saturating_add(total - kept);
        return 0..kept;
    }
    let oldest = (alive + kept).saturating_sub(most);
    store.kill_oldest(instance.span, oldest as usize);
    budget.release(oldest as usize);
    let skipped = total - kept;
    state.next_id = state.next_id.wrapping_add(skipped);
    let out_of_time = total.min(most) - in_time;
    counts.dropped = counts.dropped.saturating_add(out_of_time);
    counts.recycled = counts.recycled.saturating_add(oldest).saturating_add(skipped - out_of_time);
    skipped..total
}

/// Adds the births that were last counted to the spawn buffer.
#[inline(never)]
pub fn add_births(recording: Recording, cpu: &mut CpuParticles) {
    let births = &cpu.planned_births;
    let Recording { world, budget, instance, index, emitter, code, state, .. } = recording;
    let (emitting, keys) = (&Emitting::new(emitter, index, instance, world), &code.keys.keys);
    cpu.unborn += births.count;
    budget.claim(instance.holder(), births.count);
    if state.next_id == 0 {
        // A quarter more is for chance, and for the dead.
        let expected = 1.25 * keys.one(Key::Rate) * 0.5 * (keys[Key::Lifetime][0] + keys[Key::Lifetime][1]);
        cpu.store.reserve(instance.span, (expected.clamp(0.0, MOST_RESERVED) as usize).min(emitter.max_particles));
    }
    let buffer = &mut cpu.spawn;
    let usual = Newborn {
        row: buffer.parents.len() as u32,
        born: instance.steps as u32 - 1,
        position: (if emitter.local { DVec2::ZERO } else { instance.track.to.position }).as_vec2().into(),
        aim: instance.track.to.rotation as f32,
        ..Newborn::default()
    };
    buffer.parents.push(Parent { span: instance.span, count: births.count, key: state.step_key(instance.steps) });
    let (to_skip, left) = (births.skipped, births.count as u64);
    let mut writer = BirthWriter { parent: emitting, buffer, state, usual, to_skip, left };
    if births.at_start > 0 {
        writer.add_at_start(births.population, keys);
    }
    writer.add_streams(births.streams, &mut cpu.delays);
    state.torn |= !births.flows;
}

/// Goes through one instance's births in order.
struct BirthWriter<'a> {
    parent: &'a Emitting<'a>,
    buffer: &'a mut SpawnBuffer,
    state: &'a mut EmitterState,
    /// A particle that is born at the instance, as the step starts.
    usual: Newborn,
    /// How many births are yet to be skipped as recycled, and how many are then to be born.
    to_skip: u64,
    left: u64,
}

impl BirthWriter<'_> {
    /// Which of the next `count` births are born.
    #[inline]
    fn take(&mut self, count: u64) -> Range<u64> {
        let first = self.to_skip.min(count);
        let born = (count - first).min(self.left);
        self.to_skip -= first;
        self.left -= born;
        first..first + born
    }

    #[inline]
    fn push(&mut self, newborn: Newborn) {
        self.buffer.newborns.push(Newborn { id: self.state.next_id as u32, ..newborn });
        self.state.next_id = self.state.next_id.wrapping_add(1);
    }

    /// The piece of ribbon that the next births belong to. What a particle emits is a piece `apart`.
    #[inline]
    fn piece(&mut self, apart: bool) -> f32 {
        if std::mem::replace(&mut self.state.torn, apart) || apart {
            self.state.piece = (self.state.piece + 1) & 0xff_ffff;
        }
        if self.parent.emitter.ribbon { self.state.piece as f32 } else { 0.0 }
    }

    fn add_at_start(&mut self, population: u64, keys: &Keys) {
        let parent = self.parent;
        parent.bursts(keys, self.state.key, |count| self.add_together(count, None));
        self.add_together(population, None);
        for by_particles in [true, false] {
            for emit in parent.emit_calls().filter(|emit| (emit.origin != Origin::Instance) == by_particles) {
                let first = self.buffer.newborns.len();
                self.add_together(emit.count as u64, Some(emit));
                let SpawnBuffer { newborns, overrides, values, confined, .. } = self.buffer;
                if emit.is_confined && parent.emitter.collision.is_some() {
                    confined.push(first..newborns.len());
                }
                if first < newborns.len() && !emit.values.is_empty() {
                    overrides.push(Overrides {
                        newborns: first..newborns.len(),
                        values: values.len()..values.len() + emit.values.len(),
                    });
                    values.extend_from_slice(&parent.instance.script.outbox.values[emit.values.clone()]);
                }
            }
        }
    }

    /// Adds a burst or an `emit` call, at the particle that asked or else at the instance.
    fn add_together(&mut self, count: u64, emit: Option<&Emit>) {
        let indices = self.take(count);
        if indices.is_empty() {
            return;
        }
        let origin = emit.map_or(Origin::Instance, |emit| emit.origin);
        let strand = self.piece(origin != Origin::Instance);
        let newborn = match origin {
            Origin::Particle { position, .. } => Newborn { position, strand, ..self.usual },
            Origin::Instance => Newborn { lead: self.parent.step as f32, strand, ..self.usual },
        };
        let is_indexed = self.parent.emitter.rule(Rule::Spawn).is_some();
        let indexed = |newborn, index: u64| Newborn { index: if is_indexed { index as f32 } else { 0.0 }, ..newborn };
        let Some(path) = emit.and_then(|emit| emit.path) else {
            return indices.for_each(|index| self.push(indexed(newborn, index)));
        };
        for index in indices {
            let along = (index + 1) as f64 / count as f64;
            let back = (1.0 - along) as f32;
            // An instance's path is in this step, and a particle's was in the last.
            let on_path = match origin {
                Origin::Instance => self.during(along * self.parent.step, strand),
                Origin::Particle { position, .. } => Newborn {
                    position: (Vec2::from(position) - Vec2::from(path.travel) * back).into(),
                    delay: -path.seconds * back,
                    ..newborn
                },
            };
            self.push(indexed(on_path, index));
        }
    }

    #[inline(always)]
    fn add_streams(&mut self, streams: [Stream; 2], delays: &mut Vec<f64>) {
        if self.left == 0 {
            return;
        }
        let strand = self.piece(false);
        // The births that are kept are the last if some are recycled, and otherwise the first.
        let wanted = self.left;
        let is_last = self.to_skip > 0;
        let of = |stream: Stream| {
            let first = if is_last { stream.count.saturating_sub(wanted) } else { 0 };
            (first..stream.count.min(first.saturating_add(wanted))).map(move |n| stream.delay(n))
        };
        if streams[1].count == 0 {
            return of(streams[0]).for_each(|delay| self.push(self.during(delay, strand)));
        }
        delays.clear();
        delays.extend(of(streams[0]));
        delays.extend(of(streams[1]));
        delays.sort_unstable_by(f64::total_cmp);
        let first = if is_last { delays.len() - wanted as usize } else { 0 };
        delays[first..][..wanted as usize].iter().for_each(|&delay| self.push(self.during(delay, strand)));
    }

    /// A particle that is born where the instance was, `delay` seconds into the step.
    #[inline(always)]
    fn during(&self, delay: f64, strand: f32) -> Newborn {
        let Emitting { emitter, instance, step, .. } = *self.parent;
        let mut newborn = Newborn { delay: delay as f32, strand, ..self.usual };
        if instance.track.from != instance.track.to && !emitter.local {
            let pose = instance.track.at(delay / step);
            newborn.position = pose.position.as_vec2().into();
            newborn.aim = pose.rotation as f32;
        }
        newborn
    }
}
