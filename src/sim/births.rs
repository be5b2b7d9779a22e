//! Counts an instance's births in one emitter and step, and adds them to the spawn buffer.

use std::ops::Range;

use glam::{DVec2, Vec2};

use super::{
    emitter::{EmitterShared, EmitterState},
    instance::Instance,
    schedule::Stream,
    spawn_buffer::{Newborn, Overrides, Parent, SpawnBuffer},
    world::World,
};
use crate::{
    compile::Rule,
    effect::{Emit, Emitter, Key, Keys, Origin, Region},
    ir::Phase,
    random,
};

/// Up to this many places, a span takes at once those that its rate will soon fill, so that it need not move.
const MOST_RESERVED: f64 = 256.0;

/// One emitter of one instance, in the step being recorded.
#[derive(Clone, Copy)]
pub struct Emitting<'a> {
    pub emitter: &'a Emitter,
    pub index: usize,
    pub instance: &'a Instance,
    /// Seconds in a step, and the time from which nothing is emitted.
    pub step: f64,
    pub until: f64,
    /// What the counts of its keys are multiplied by.
    pub quality: f64,
}

/// What an emitter's keys ask for in a step, besides bursts.
#[derive(Default)]
pub struct Flow {
    /// How many there are to be.
    pub population: u64,
    /// Those of `rate` and of `rate_over_distance`, and whether either is above 0.
    pub streams: [Stream; 2],
    is_on: bool,
}

/// The births of a step, in order: bursts, `population`, `emit` calls, and then two streams in order of time.
#[derive(Clone, Copy, Default)]
pub struct Births {
    population: u64,
    /// All before the streams.
    at_start: u64,
    streams: [Stream; 2],
    flows: bool,
    /// Those that come first and are recycled at once, and then those that are born.
    skipped: u64,
    pub count: usize,
}

impl Emitting<'_> {
    /// A burst or a population at its quality.
    #[inline]
    fn reduced(&self, count: u64) -> u64 {
        /// A product that rounding has put just past a whole number is that number.
        const JUST_UNDER: f64 = 1.0 - 1e-7;
        if self.quality == 1.0 { count } else { (count as f64 * self.quality * JUST_UNDER).ceil() as u64 }
    }

    /// Calls `each` with the count of each burst.
    #[inline]
    pub fn bursts(&self, keys: &Keys, emitter_key: u64, mut each: impl FnMut(u64)) {
        let mut fired = 0;
        self.emitter.schedule.bursts(self.instance, self.until, |count| {
            let count = count.unwrap_or(keys.one(Key::Burst));
            let key = Phase::Placement.key(random::combine(emitter_key, self.instance.steps));
            let draw = random::draw(random::stream(key, u32::MAX), fired);
            let count = (count as u64).saturating_add(u64::from(f64::from(draw) < count.fract()));
            fired += u32::from(count > 0);
            each(self.reduced(count));
        });
    }

    #[inline]
    pub fn emit_calls(&self) -> impl Iterator<Item = &Emit> {
        let outbox = &self.instance.script.outbox;
        outbox.emits[..outbox.due].iter().filter(|emit| emit.emitter == self.index)
    }

    /// `due` is the instance's [`EmitterState::due`].
    #[inline(always)]
    pub fn flow(&self, keys: &Keys, due: &mut [f64; 2]) -> Flow {
        let Self { emitter, instance, step, .. } = *self;
        let mut flow = Flow::default();
        let Some(window) = emitter.schedule.window(instance.start_time(), step, self.until) else { return flow };
        if keys.one(Key::Population) > 0.0 {
            flow.population = self.reduced(keys.one(Key::Population) as u64).min(emitter.max_particles as u64);
        }
        let [mut rate, per_pixel] = [Key::Rate, Key::RateOverDistance].map(|key| keys.one(key) * self.quality);
        if let Some(curve) = &emitter.schedule.rate {
            let middle = instance.start_time() + 0.5 * (window.start + window.end);
            rate *= f64::from(curve.for_instance(&instance.params).at(&[emitter.schedule.phase(middle)])[0]);
        }
        flow.streams[0] = Stream::new(rate, window.clone(), &mut due[0]);
        if per_pixel > 0.0 {
            let speed = instance.track.from.position.distance(instance.track.to.position) / step;
            flow.streams[1] = Stream::new(per_pixel * speed, window, &mut due[1]);
        }
        flow.is_on = rate > 0.0 || per_pixel > 0.0;
        flow
    }

    /// Counts the births that there is room for. That may recycle the oldest.
    #[inline(always)]
    pub fn count(&self, shared: &mut EmitterShared, world: &mut World) -> Births {
        let Self { emitter, instance, .. } = *self;
        let keys = &shared.keys.keys;
        let state = &mut shared.states[instance.span];
        let alive = shared.store.span(instance.span).alive() as u64;
        let most = emitter.max_particles as u64;
        let flow = self.flow(keys, &mut state.due);
        let mut births = Births { streams: flow.streams, flows: flow.is_on, ..Births::default() };
        self.bursts(keys, state.key, |count| births.at_start = births.at_start.saturating_add(count));
        births.population = flow.population.saturating_sub(alive).saturating_sub(births.at_start);
        births.at_start += births.population;
        state.torn |= !births.flows | instance.track.teleported;
        births.at_start = self.emit_calls().fold(births.at_start, |sum, emit| sum.saturating_add(emit.count as u64));

        let total = births.at_start.saturating_add(births.streams[0].count).saturating_add(births.streams[1].count);
        births.count = total as usize;
        if alive.saturating_add(total) > most
            || total > world.room(instance.controls.priority) as u64
            || region(emitter, state).is_some()
        {
            let kept = self.make_room(total, shared, world);
            births.skipped = kept.start;
            births.count = (kept.end - kept.start) as usize;
        }
        births
    }

    /// Which of `total` births there is a place for.
    #[inline(never)]
    fn make_room(&self, total: u64, shared: &mut EmitterShared, world: &mut World) -> Range<u64> {
        let span = self.instance.span;
        if matches!(region(self.emitter, &shared.states[span]), Some(Region::Mask(mask)) if mask.count() == 0) {
            return 0..0;
        }
        let alive = shared.store.span(span).alive() as u64;
        let most = self.emitter.max_particles as u64;
        let room = world.room(self.instance.controls.priority) as u64;
        let recycles = self.emitter.recycles && alive.saturating_add(total).min(most).saturating_sub(alive) <= room;
        let kept = total.min(if recycles { most } else { most.saturating_sub(alive).min(room) });
        let counts = &mut shared.counts;
        if !recycles {
            counts.dropped = counts.dropped.saturating_add(total - kept);
            return 0..kept;
        }
        let oldest = (alive + kept).saturating_sub(most);
        shared.store.kill_oldest(span, oldest as usize);
        world.live -= oldest as usize;
        let skipped = total - kept;
        shared.states[span].next_id = shared.states[span].next_id.wrapping_add(skipped);
        counts.recycled = counts.recycled.saturating_add(oldest).saturating_add(skipped);
        skipped..total
    }

    /// Adds the births that were counted to the spawn buffer. `delays` is memory to work in.
    #[inline(always)]
    pub fn add(&self, births: &Births, shared: &mut EmitterShared, delays: &mut Vec<f64>) {
        let Self { emitter, instance, .. } = *self;
        let keys = &shared.keys.keys;
        let state = &mut shared.states[instance.span];
        if state.next_id == 0 {
            // A quarter more is for chance, and for the dead.
            let expected = 1.25 * keys.one(Key::Rate) * 0.5 * (keys[Key::Lifetime][0] + keys[Key::Lifetime][1]);
            shared
                .store
                .reserve(instance.span, (expected.clamp(0.0, MOST_RESERVED) as usize).min(emitter.max_particles));
        }
        let buffer = &mut shared.spawn;
        let usual = Newborn {
            row: buffer.parents.len() as u32,
            born: instance.steps as u32 - 1,
            position: (if emitter.local { DVec2::ZERO } else { instance.track.to.position }).as_vec2().into(),
            aim: instance.track.to.rotation as f32,
            ..Newborn::default()
        };
        buffer.parents.push(Parent { span: instance.span, count: births.count, key: state.step_key(instance.steps) });
        let mut adder =
            Adder { parent: self, buffer, state, usual, to_skip: births.skipped, left: births.count as u64 };
        if births.at_start > 0 {
            adder.add_at_start(births.population, keys);
        }
        adder.add_streams(births.streams, delays);
        state.torn |= !births.flows;
    }
}

/// What an instance's births are picked from, unless its shape is a figure.
#[inline]
pub(super) fn region<'a>(emitter: &'a Emitter, state: &'a EmitterState) -> Option<&'a Region> {
    state.mask.as_ref().or(state.region.as_ref()).or(emitter.region.as_ref())
}

/// Goes through one instance's births in order.
struct Adder<'a> {
    parent: &'a Emitting<'a>,
    buffer: &'a mut SpawnBuffer,
    state: &'a mut EmitterState,
    /// One born at the instance, as the step starts.
    usual: Newborn,
    to_skip: u64,
    left: u64,
}

impl Adder<'_> {
    /// Which of the next `count` are born.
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
        // Those that are born are the last of all if some are recycled, and otherwise the first.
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

    /// One that is born where the instance was, `delay` seconds into the step.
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
