//! Births and deaths in a pool whose particles stay as they were born, and whose motion is worked out when needed.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::{LANES, Machine, Pool, math::pick};
use crate::ir::column::*;

/// A pool coasts for fewer steps than this, so that the step of a death can be compared without wrapping.
pub const LONGEST_COAST: u32 = 1 << 30;
/// Places, speeds, sizes and forces below this can't overflow in that time.
pub const TAME: f32 = 1e15;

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

    /// Readies newborns to coast, in steps of `step` seconds: dates their births and their deaths.
    #[inline]
    pub fn launch(&mut self, step: f64, machine: &Machine) {
        dispatch!(machine.level, simd => self.launch_on(simd, 1.0 / step));
    }

    #[inline(always)]
    fn launch_on<S: Simd>(&mut self, simd: S, rate: f64) {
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
            self.set_group(DIES, group, dies);
            self.set_group(AGE, group, (f32x16::splat(simd, 0.0) - delay).to_array());
        }
    }

    /// Moves the bits of the particles whose last step is `now` to `dying`. Gives how many there were, and the step
    /// of the next death.
    #[inline]
    pub fn expire(&mut self, now: u32, dying: &mut [u16], machine: &Machine) -> (usize, u32) {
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
