//! When an emitter emits: its delay, duration and loop, its bursts, and its running totals.

use super::INSTANT;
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

    /// The part of a step in which it emits, in seconds from the step's start.
    #[inline]
    pub(super) fn window(&self, start: f64, step: f64, until: f64) -> Option<(f64, f64)> {
        let (from, to) = (greater(self.delay - start, 0.0), lesser(lesser(self.end(), until) - start, step));
        (to - from > INSTANT).then_some((from, to))
    }

    /// The first time, from `from` on, at which it starts, ends or bursts.
    pub(super) fn next_change(&self, from: f64) -> f64 {
        let round = if self.loops { ((from - self.delay) / self.duration).floor().max(0.0) } else { 0.0 };
        let rounds = if self.loops { &[round, round + 1.0].map(|round| round * self.duration)[..] } else { &[0.0] };
        let bursts = rounds.iter().flat_map(|began| self.bursts.iter().map(move |burst| self.delay + began + burst.0));
        bursts.chain([self.delay, self.end()]).filter(|&time| time >= from).fold(f64::INFINITY, lesser)
    }

    /// Calls `fire` with the count of each burst whose time falls in a step, in order.
    #[inline]
    pub(super) fn bursts(&self, steps: u64, step: f64, until: f64, mut fire: impl FnMut(Option<f64>)) {
        if self.bursts.is_empty() {
            return;
        }
        // Each edge is computed the same way by both steps that share it, so no burst fires twice or never.
        let edge = |steps: u64| (steps as f64 * step).min(until) - INSTANT - self.delay;
        let (from, to) = (edge(steps - 1), edge(steps));
        let round = |time: f64| if self.loops { (time / self.duration).floor().max(0.0) as u64 } else { 0 };
        for round in round(from)..=round(to) {
            let began = if self.loops { round as f64 * self.duration } else { 0.0 };
            let due = self.bursts.iter().filter(|burst| (from..to).contains(&(began + burst.0)));
            due.for_each(|burst| fire(burst.1));
        }
    }
}

/// Whether an emitter that has run until `now` may emit again unasked.
pub fn continues(emitter: &Emitter, now: f64) -> bool {
    let schedule = &emitter.schedule;
    let flows = [Key::Rate, Key::RateOverDistance, Key::Population]
        .iter()
        .any(|&key| emitter.keys.one(key) > 0.0 || emitter.varies(key));
    let bursts_again =
        schedule.bursts.last().is_some_and(|last| schedule.loops || last.0 >= now - INSTANT - schedule.delay);
    emitter.beam.is_some() || bursts_again || flows && now < schedule.end() - INSTANT
}

/// Evenly spaced births within a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stream {
    pub count: u64,
    first: f64,
    interval: f64,
    from: f64,
}

impl Stream {
    /// The births as a total grows at `rate` through `window`. `due` is how much it must grow before the next.
    #[inline]
    pub fn new(rate: f64, (from, to): (f64, f64), due: &mut f64) -> Self {
        if !(rate > 0.0 && rate.is_finite()) {
            return Self::default();
        }
        let passed = (to - from - INSTANT) * rate - *due;
        let (count, whole) = match passed {
            ..=0.0 => (0.0, 0),
            ..=1.0 => (1.0, 1),
            _ => (passed.ceil(), passed.ceil() as u64),
        };
        let stream = Self { count: whole, first: from + *due / rate, interval: 1.0 / rate, from };
        // At a huge rate the subtraction loses whole births to rounding; none of that may be carried over.
        *due = lesser(greater(*due + count - (to - from) * rate, greater(-INSTANT * rate, -1e9)), 1.0);
        stream
    }

    /// Seconds from the start of the step to the `n`-th birth.
    #[inline]
    pub fn delay(&self, n: u64) -> f64 {
        greater(self.first + n as f64 * self.interval, self.from)
    }
}
