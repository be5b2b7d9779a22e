//! When an emitter emits: its delay, duration and loop, its bursts, and its running totals.

use std::ops::Range;

use super::{instance::Instance, world::INSTANT};
use crate::effect::{Emitter, Key, Schedule};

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
    fn end(&self) -> f64 {
        if self.loops { f64::INFINITY } else { self.delay + self.duration }
    }

    /// How far through its duration the emitter is at a time, from 0 to 1.
    pub fn phase(&self, time: f64) -> f32 {
        ((time - self.delay) / self.duration).rem_euclid(1.0) as f32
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
    pub fn bursts(&self, instance: &Instance, until: f64, mut fire: impl FnMut(Option<f64>)) {
        let is_past = |last: &(f64, _)| !self.loops && instance.start_time() - INSTANT - self.delay > last.0;
        if self.bursts.last().is_none_or(is_past) {
            return;
        }
        // Each edge is computed the same way by both steps that share it, so no burst fires twice or never.
        let edge = |time: f64| time.min(until) - INSTANT - self.delay;
        let [from, to] = [instance.start_time(), instance.time()].map(edge);
        let round = |time: f64| if self.loops { (time / self.duration).floor().max(0.0) as u64 } else { 0 };
        for round in round(from)..=round(to) {
            let began = if self.loops { round as f64 * self.duration } else { 0.0 };
            let due = self.bursts.iter().filter(|burst| (from..to).contains(&(began + burst.0)));
            due.for_each(|burst| fire(burst.1));
        }
    }
}

/// The time up to which an emitter's keys may give births.
pub fn last_scheduled_birth(emitter: &Emitter) -> f64 {
    let schedule = &emitter.schedule;
    let flows = [Key::Rate, Key::RateOverDistance, Key::Population].iter().any(|&key| emitter.may_be_above_zero(key));
    let last_burst = match schedule.bursts.last() {
        Some(_) if schedule.loops => f64::INFINITY,
        Some(last) => schedule.delay + last.0 + INSTANT,
        None => f64::NEG_INFINITY,
    };
    if flows { greater(last_burst, schedule.end() - INSTANT) } else { last_burst }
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
        if !(rate > 0.0 && rate.is_finite()) {
            return Self::default();
        }
        let passed = (to - from - INSTANT) * rate - *due;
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
