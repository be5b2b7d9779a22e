//! Births and deaths in a pool whose particles stay as they were born, and whose motion is worked out when needed.

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::{
    LANES, Machine, Pool,
    math::{SHIFTER, pick},
};
use crate::ir::column::*;

/// A pool coasts for fewer steps than this, so that the step of a death can be compared without wrapping.
pub const LONGEST_COAST: u32 = 1 << 30;
/// Places, speeds, sizes and forces below this can't overflow in that time.
pub const TAME: f32 = 1e15;
/// A coasting particle is *ordinary* if its place, velocity, drawn size, rotation and spin add up to less than this,
/// its colours are from 0 to 1, and its life is brief. Drawing it needs no guard against overflow.
pub const ORDINARY: f32 = 1e6;
/// With more groups than this, a pool keeps a calendar of its deaths.
const MOST_SCANNED: usize = 64;
/// The longest brief life, in seconds and in steps. Ticks can count twice as many.
const BRIEF: (f64, f64) = (256.0, (1 << (30 - TICK_BITS)) as f64);

impl Pool {
    /// Whether these newborns are all [`TAME`], and none has been given an age.
    #[inline]
    pub fn can_coast(&self, machine: &Machine) -> bool {
        dispatch!(machine.level, simd => self.can_coast_on(simd))
    }

    #[inline(always)]
    fn can_coast_on<S: Simd>(&self, simd: S) -> bool {
        for (group, live) in self.live_bits().iter().enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            // SAFETY: there is a group for each set of live bits.
            let fits = unsafe {
                for column in [X, Y, VX, VY, SIZE, SCALE_X, SCALE_Y] {
                    sum += self.view().load(simd, column, group).abs();
                }
                sum.simd_lt(TAME) & self.view().load(simd, AGE, group).simd_eq(0.0)
            };
            if live & !(fits.to_bitmask() as u16) != 0 {
                return false;
            }
        }
        true
    }

    /// Readies newborns to coast, in steps of `step` seconds: dates their births and their deaths. Gives the
    /// longest [`SPAN`].
    #[inline]
    pub fn launch(&mut self, step: f64, machine: &Machine) -> f32 {
        dispatch!(machine.level, simd => self.launch_on(simd, 1.0 / step))
    }

    #[inline(always)]
    fn launch_on<S: Simd>(&mut self, simd: S, rate: f64) -> f32 {
        let mut longest = f32x16::splat(simd, 0.0);
        for group in self.groups() {
            let pool = self.view();
            // SAFETY: the group is one of the pool's.
            let (born, delay, lifetime) = unsafe {
                (pool.load(simd, BORN, group), pool.load(simd, DELAY, group), pool.load(simd, LIFETIME, group))
            };
            let (mut dies, delays, lifetimes) = (born.to_array(), delay.to_array(), lifetime.to_array());
            for i in 0..LANES {
                // An age is rounded to a float, so it reaches a lifetime half-way from the float below.
                let below = f32::from_bits(lifetimes[i].to_bits().wrapping_sub(1));
                let reached = 0.5 * (f64::from(lifetimes[i]) + f64::from(below));
                let steps = ((reached + f64::from(delays[i])) * rate).ceil();
                let steps = pick(steps > 2.0, pick(steps < LONGEST_COAST.into(), steps, LONGEST_COAST.into()), 2.0);
                dies[i] = f32::from_bits(dies[i].to_bits().wrapping_add(crate::random::low_bits(steps)));
            }
            let ticks = delay.mul_add((rate * f64::from(1 << TICK_BITS)) as f32, SHIFTER).to_bits() - SHIFTER.to_bits();
            let started: f32x16<S> = ((born.to_bits() << TICK_BITS) + ticks).bitcast();
            let span = self.spans(simd, group, BRIEF.0.min(BRIEF.1 / rate) as f32);
            longest = mask32x16::from_bitmask(simd, self.live_bits()[group].into()).select(longest.max(span), longest);
            self.set_group(DIES, group, dies);
            self.set_group(STARTED, group, started.to_array());
            self.set_group(SPAN, group, span.to_array());
            self.set_group(AGE, group, (f32x16::splat(simd, 0.0) - delay).to_array());
        }
        longest.reduce_max()
    }

    /// The [`SPAN`] of each of a group.
    #[inline(always)]
    fn spans<S: Simd>(&self, simd: S, group: usize, brief: f32) -> f32x16<S> {
        let pool = self.view();
        assert!(self.groups().contains(&group));
        // SAFETY: the group is one of the pool's.
        unsafe {
            let scales = pool.load(simd, SCALE_X, group).abs() + pool.load(simd, SCALE_Y, group).abs();
            let (mut sum, lifetime) = (pool.load(simd, SIZE, group).abs() * scales, pool.load(simd, LIFETIME, group));
            for column in [X, Y, VX, VY, ROTATION, SPIN] {
                sum += pool.load(simd, column, group).abs();
            }
            let mut ordinary = sum.simd_lt(ORDINARY) & lifetime.simd_ge(f32::MIN_POSITIVE) & lifetime.simd_le(brief);
            for column in [R, G, B, ALPHA] {
                let channel = pool.load(simd, column, group);
                ordinary &= channel.simd_ge(0.0) & channel.simd_le(1.0);
            }
            ordinary.select(lifetime, f32x16::splat(simd, f32::INFINITY))
        }
    }

    /// Moves the bits of the particles whose last step is `now` to `dying`. Gives how many there were, and a step
    /// before which no more die.
    #[inline]
    pub fn expire(&mut self, now: u32, dying: &mut [u16], machine: &Machine) -> (usize, u32) {
        // Those born together with one lifetime need only one look, in the step when they all die.
        if self.groups().len() > MOST_SCANNED && self.shared(DIES).is_none() {
            return (dispatch!(machine.level, simd => self.expire_by_calendar(simd, now, dying)), now + 1);
        }
        dispatch!(machine.level, simd => self.expire_on(simd, now, dying))
    }

    #[inline(always)]
    fn expire_on<S: Simd>(&mut self, simd: S, now: u32, dying: &mut [u16]) -> (usize, u32) {
        let ((pool, live, alive), mut died) = (self.open(), 0);
        // The deaths that have passed wrap round to the far future. One of the dead may still be waited for.
        let (next_step, mut soonest) = (u32x16::splat(simd, now + 1), u32x16::splat(simd, LONGEST_COAST));
        for (group, (live, dying)) in live.iter_mut().zip(dying).enumerate() {
            // SAFETY: there is a group for each set of live bits.
            let dies: u32x16<S> = unsafe { pool.load(simd, DIES, group) }.to_bits();
            *dying = *live & dies.simd_lt(next_step).to_bitmask() as u16;
            *live ^= *dying;
            died += dying.count_ones() as usize;
            soonest = soonest.min(dies - next_step);
        }
        *alive -= died;
        (died, now + 1 + soonest.reduce_min())
    }
}
