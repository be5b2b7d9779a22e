//! Runs a formula as it stands, on one group of particles.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::{
    LANES,
    math::{self, Math},
    pool::Raw,
    prefetch,
};
use crate::ir::{Column, Number, Particles};

/// How many groups ahead memory is asked for.
pub const AHEAD: usize = 4;

#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(pub f32x16<S>);

#[derive(Clone, Copy)]
pub struct Group<'a, S: Simd> {
    simd: S,
    pool: Raw<'a>,
    group: usize,
    given: &'a [f32],
    now: u32,
}

impl<'a, S: Simd> Group<'a, S> {
    /// # Safety
    /// The pool has this group.
    #[inline(always)]
    pub(super) unsafe fn new(simd: S, (pool, group): (Raw<'a>, usize), given: &'a [f32], now: u32) -> Self {
        Self { simd, pool, group, given, now }
    }
}

impl<S: Simd> Particles for Group<'_, S> {
    type Number = Wide<S>;

    #[inline(always)]
    fn column(self, column: Column) -> Wide<S> {
        if let Ok(first) = self.pool.column(column) {
            prefetch(first.wrapping_add((self.group + AHEAD) * LANES));
        }
        // SAFETY: by the contract of `new`.
        Wide(unsafe { self.pool.load(self.simd, column, self.group) })
    }

    #[inline(always)]
    fn given(self, index: usize) -> Wide<S> {
        Wide(f32x16::splat(self.simd, self.given[index]))
    }

    #[inline(always)]
    fn since(self, column: Column) -> Wide<S> {
        let steps: i32x16<S> = (u32x16::splat(self.simd, self.now) - self.column(column).0.to_bits()).bitcast();
        Wide(steps.to_float())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self($name::$method(self.0, other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

/// Applies a function of one lane of each operand.
macro_rules! each_lane {
    ($first:ident = $value:expr $(, $name:ident = $other:expr)* => $body:expr) => {{
        let (simd, mut lanes) = ($value.0.simd, $value.0.to_array());
        $(let $name = $other.0.to_array();)*
        for i in 0..LANES {
            let ($first, $($name,)*) = (lanes[i], $($name[i],)*);
            lanes[i] = $body;
        }
        Wide(f32x16::load_array(simd, lanes))
    }};
}

impl<S: Simd> Number for Wide<S> {
    #[inline(always)]
    fn of(self, constant: f64) -> Self {
        Self(f32x16::splat(self.0.simd, constant as f32))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0.mul_add(factor.0, addend.0))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(other.0.simd_lt(self.0).select(other.0, self.0))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.simd_lt(other.0).select(other.0, self.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn floor(self) -> Self {
        Self(self.0.floor())
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        Self(((self.0 + (math::SHIFTER + 127.0)).to_bits() << 23).bitcast())
    }

    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        let m = Math::on(self.0.simd);
        (each_lane!(a = self => m.sin(a)), each_lane!(a = self => m.cos(a)))
    }

    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        let m = Math::on(self.0.simd);
        each_lane!(y = self, x = x => m.atan2(y, x))
    }

    #[inline(always)]
    fn if_below(self, bound: f64, yes: Self, no: Self) -> Self {
        Self(self.0.simd_lt(bound as f32).select(yes.0, no.0))
    }

    #[inline(always)]
    fn pick(self, items: &[f32]) -> Self {
        each_lane!(index = self => items[(math::small_integer(index) as usize).min(items.len() - 1)])
    }
}
