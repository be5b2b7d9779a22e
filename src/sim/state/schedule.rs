//! When an emitter emits: its delay, duration and loop, its bursts, and its running totals.

use std::ops::Range;

use super::{instance::Instance, world::INSTANT};
use crate::{
    effect::{Amount, Effect, Emitter, Key, Schedule},
    random,
};

/// `f64::min` and `max` take several instructions to deal with NaN, which no time is.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Schedule {
    /// As it is for one instance of the emitter of some number.
    #[inline(always)]
    pub fn of(&self, instance: &Instance, emitter: usize) -> Timetable<'_> {
        let drawn = instance.delays.get(emitter - instance.emitters.start);
        Timetable { schedule: self, delay: drawn.copied().unwrap_or(self.delay.ends[0]) }
    }
}

/// A schedule, with the delay that one instance has.
#[derive(Clone, Copy)]
pub struct Timetable<'a> {
    schedule: &'a Schedule,
    delay: f64,
}

impl Timetable<'_> {
    fn end(&self) -> f64 {
        if self.schedule.loops { f64::INFINITY } else { self.delay + self.schedule.duration }
    }

    /// How far through its duration the emitter is at a time, from 0 to 1.
    pub fn phase(&self, time: f64) -> f32 {
        ((time - self.delay) / self.schedule.duration).rem_euclid(1.0) as f32
    }

    /// The part of a step in which the emitter emits, in seconds from the step's start.
    #[inline]
    pub fn window(&self, start: f64, step: f64, until: f64) -> Option<Range<f64>> {
        let from = greater(self.delay - start, 0.0);
        let to = lesser(lesser(self.end(), until) - start, step);
        (to - from > INSTANT).then_some(from..to)
    }

    /// Calls `fire` with the count of each burst whose time falls in an instance's step, in order.
    #[inline]
    pub fn bursts(&self, instance: &Instance, until: f64, mut fire: impl FnMut(Option<Amount>)) {
        let Schedule { ref bursts, loops, duration, .. } = *self.schedule;
        let is_past = |last: &(f64, _)| !loops && instance.start_time() - INSTANT - self.delay > last.0;
        if bursts.last().is_none_or(is_past) {
            return;
        }
        // Each edge is computed the same way by both steps that share it, so no burst fires twice or never.
        let edge = |time: f64| time.min(until) - INSTANT - self.delay;
        let [from, to] = [instance.start_time(), instance.time()].map(edge);
        let round = |time: f64| if loops { (time / duration).floor().max(0.0) as u64 } else { 0 };
        for round in round(from)..=round(to) {
            let began = if loops { round as f64 * duration } else { 0.0 };
            let due = bursts.iter().filter(|burst| (from..to).contains(&(began + burst.0)));
            due.for_each(|burst| fire(burst.1));
        }
    }
}

/// The time up to which an emitter's keys may give births, after some `delay`.
pub fn last_scheduled_birth(emitter: &Emitter, delay: f64) -> f64 {
    let schedule = &emitter.schedule;
    let flows = [Key::Rate, Key::RateOverDistance, Key::Population].iter().any(|&key| emitter.may_be_above_zero(key));
    let last_burst = match schedule.bursts.last() {
        Some(_) if schedule.loops => f64::INFINITY,
        Some(last) => delay + last.0 + INSTANT,
        None => f64::NEG_INFINITY,
    };
    if flows { greater(last_burst, Timetable { schedule, delay }.end() - INSTANT) } else { last_burst }
}

/// Draws the delays of an instance's emitters, or takes them from its params. They then hold for as long as it plays.
#[inline(never)]
pub fn settle_delays(instance: &mut Instance, effect: &Effect) {
    let emitters = &effect.emitters[instance.emitters.clone()];
    let delay = |emitter: &Emitter| {
        let draw = || random::draw(random::stream(random::combine(instance.seed, emitter.name_key), u32::MAX), 0);
        emitter.schedule.delay.value(&instance.params, draw)
    };
    instance.delays = emitters.iter().map(delay).collect();
    if instance.lasts_until < f64::INFINITY {
        let last_births =
            emitters.iter().zip(&instance.delays).map(|(emitter, &delay)| last_scheduled_birth(emitter, delay));
        instance.lasts_until = last_births.fold(f64::NEG_INFINITY, f64::max);
    }
}

/// Evenly spaced births within a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stream {
    pub count: u64,
    pub rate: f64,
    /// How much the total had to grow before the first birth.
    pub due: f64,
    pub from: f64,
}

impl Stream {
    /// The births as a total grows at `rate` through `window`. `due` is how much it must grow before the next birth.
    #[inline]
    pub fn new(rate: f64, Range { start: from, end: to }: Range<f64>, due: &mut f64) -> Self {
        let passed = (to - from - INSTANT) * rate - *due;
        if !(rate > 0.0 && passed < f64::INFINITY) {
            return Self::default();
        }
        // `ceil` is a call on the baseline instruction set, and most steps have one birth or none.
        let (count, whole) = match passed <= 1.0 {
            true => (f64::from(passed > 0.0), u64::from(passed > 0.0)),
            false => (passed.ceil(), passed.ceil() as u64),
        };
        let stream = Self { count: whole, rate, due: *due, from };
        // At a huge rate the subtraction loses whole births to rounding; none of that may be carried over.
        *due = lesser(greater(*due + count - (to - from) * rate, greater(-INSTANT * rate, -1e9)), 1.0);
        stream
    }

    /// Seconds from the start of the step to the `n`-th birth.
    #[inline]
    pub fn delay(&self, n: u64) -> f64 {
        greater(self.from + (self.due + n as f64) / self.rate, self.from)
    }
}
