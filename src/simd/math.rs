//! Each operation on one 32-bit lane, written without branches or calls so that a loop over lanes vectorises.
//!
//! Where scripts count on exact answers (`2 ^ n`, `log10(1000)`, `%`), or a large argument must be reduced, the work
//! is done in doubles and rounded once.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, TAU};

use fearless_simd::Simd;

use crate::random;

/// Calls `$map!` with the function of one lane that `$op` is. These are the operations that are too long to be
/// written out in machine code, so it and the interpreter share them.
macro_rules! long_operations {
    ($op:expr, $m:ident, $map:ident) => {{
        use $crate::{
            ir::{Binary, Ternary, Unary},
            simd::{math, tape::Op},
        };
        match $op {
            Op::Unary(Unary::Sin) => $map!(|a| $m.sin(a)),
            Op::Unary(Unary::Cos) => $map!(|a| $m.cos(a)),
            Op::Unary(Unary::Tan) => $map!(|a| $m.sin(a) / $m.cos(a)),
            Op::Unary(Unary::Asin) => $map!(|a| $m.asin(a)),
            Op::Unary(Unary::Acos) => $map!(|a| $m.acos(a)),
            Op::Unary(Unary::Sinh) => $map!(|a| $m.hyperbolic(a).0 as f32),
            Op::Unary(Unary::Cosh) => $map!(|a| $m.hyperbolic(a).1 as f32),
            Op::Unary(Unary::Tanh) => $map!(|a| ($m.hyperbolic(a).0 / $m.hyperbolic(a).1) as f32),
            Op::Unary(Unary::Exp) => $map!(|a| $m.exp(a)),
            Op::Unary(Unary::Log) => $map!(|a| $m.log(a)),
            Op::Unary(Unary::Log2) => $map!(|a| $m.log2(a)),
            Op::Unary(Unary::Log10) => $map!(|a| $m.log10(a)),
            Op::Binary(Binary::Mod) => $map!(|a, b| math::modulo(a, b)),
            Op::Binary(Binary::Fmod) => $map!(|a, b| math::fmod(a, b)),
            Op::Binary(Binary::Pow) => $map!(|a, b| $m.pow(a, b)),
            Op::Ternary(Ternary::Hash) => $map!(|a, b, c| math::hash(a, b, c)),
            Op::Ternary(Ternary::Noise) => $map!(|a, b, c| math::noise(a, b, c)),
            op => unreachable!("{op:?} is not a long operation"),
        }
    }};
}
pub(super) use long_operations;

/// The arctangent from 0 to 1, over its argument, by powers of its square: Abramowitz and Stegun 4.4.49.
pub const ATAN: [f32; 9] =
    [0.002866226, -0.016165737, 0.042909614, -0.07528964, 0.10656264, -0.142089, 0.19993551, -0.33333145, 1.0];
/// The largest float below a half.
pub const NEARLY_HALF: f32 = 0.5 - f32::EPSILON / 4.0;
/// Adding this to a whole number from 0 to 2²³ leaves that number in the low bits.
pub const SHIFTER: f32 = (1 << 23) as f32;

/// `fused` says whether the instruction set has a multiply-add; without one, `mul_add` would be a slow call.
#[derive(Clone, Copy)]
pub struct Math {
    fused: bool,
}

#[inline(always)]
pub fn pick<T>(when: bool, yes: T, no: T) -> T {
    std::hint::select_unpredictable(when, yes, no)
}

#[inline(always)]
pub fn flag(holds: bool) -> f32 {
    pick(holds, 1.0, 0.0)
}

#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

#[inline(always)]
pub fn round(a: f32) -> f32 {
    (a + NEARLY_HALF.copysign(a)).trunc()
}

/// The low bits of a whole number from 0 to 2²³.
#[inline(always)]
pub fn small_integer(a: f32) -> u32 {
    (a + SHIFTER).to_bits() & 0x7f_ffff
}

#[inline(always)]
pub fn power_of_two(a: f32) -> f32 {
    f32::from_bits((a + (SHIFTER + 127.0)).to_bits() << 23)
}

#[inline(always)]
pub fn modulo(a: f32, b: f32) -> f32 {
    let (wide_a, wide_b) = (f64::from(a), f64::from(b));
    let exact = wide_a - (wide_a / wide_b).floor() * wide_b;
    let rounded = exact as f32;
    // Rounding may reach the divisor where Lua's result is just short of it.
    pick((rounded == b) & (exact != wide_b), f32::from_bits(b.to_bits().wrapping_sub(1)), rounded)
}

#[inline(always)]
pub fn fmod(a: f32, b: f32) -> f32 {
    let (wide_a, wide_b) = (f64::from(a), f64::from(b));
    let whole = (wide_a / wide_b).trunc();
    pick(whole == 0.0, a, ((wide_a - whole * wide_b) as f32).copysign(a))
}

#[inline(always)]
pub fn hash(a: f32, b: f32, c: f32) -> f32 {
    random::hash([cell(a), cell(b), cell(c)])
}

#[inline(always)]
fn cell(a: f32) -> u32 {
    random::low_bits(a.floor().into())
}

#[inline(always)]
pub fn noise(x: f32, y: f32, z: f32) -> f32 {
    let [dx, dy, dz] = random::NOISE_SHIFT;
    let (x, y, z) = (x + dx, y + dy, z + dz);
    random::noise([cell(x), cell(y), cell(z)], [x - x.floor(), y - y.floor(), z - z.floor()])
}

impl Math {
    #[inline(always)]
    pub fn on(simd: impl Simd) -> Self {
        #[cfg(target_arch = "x86_64")]
        let fused = simd.level().as_avx2().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        let fused = cfg!(target_arch = "aarch64") && !simd.level().is_fallback();
        Self { fused }
    }

    #[inline(always)]
    pub fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        if self.fused { a.mul_add(b, c) } else { a * b + c }
    }

    #[inline(always)]
    pub fn wide_mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.fused { a.mul_add(b, c) } else { a * b + c }
    }

    /// A polynomial in `x`, from the highest power down.
    #[inline(always)]
    fn polynomial<const N: usize>(self, x: f32, terms: [f32; N]) -> f32 {
        let (mut sum, mut i) = (terms[0], 1);
        while i < N {
            (sum, i) = (self.mul_add(sum, x, terms[i]), i + 1);
        }
        sum
    }

    #[inline(always)]
    fn wide_polynomial<const N: usize>(self, x: f64, terms: [f64; N]) -> f64 {
        let (mut sum, mut i) = (terms[0], 1);
        while i < N {
            (sum, i) = (self.wide_mul_add(sum, x, terms[i]), i + 1);
        }
        sum
    }

    /// The sine of an angle given in whole turns.
    #[inline(always)]
    fn sin_turns(self, turns: f64) -> f32 {
        let turns = turns - turns.round_ties_even();
        let x = (pick(turns.abs() > 0.25, 0.5f64.copysign(turns) - turns, turns) * TAU) as f32;
        let terms = [1.0 / 6227020800.0, -1.0 / 39916800.0, 1.0 / 362880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0];
        let sine = self.mul_add(x * x * x, self.polynomial(x * x, terms), x);
        max(min(sine, 1.0), -1.0)
    }

    #[inline(always)]
    pub fn sin(self, a: f32) -> f32 {
        self.sin_turns(f64::from(a) * (1.0 / TAU))
    }

    #[inline(always)]
    pub fn cos(self, a: f32) -> f32 {
        pick(a == 0.0, 1.0, self.sin_turns(self.wide_mul_add(a.into(), 1.0 / TAU, 0.25)))
    }

    #[inline(always)]
    pub fn atan2(self, y: f32, x: f32) -> f32 {
        use std::f32::consts::{FRAC_PI_2, PI};
        let steep = y.abs() > x.abs();
        let (small, large) = (pick(steep, x.abs(), y.abs()), pick(steep, y.abs(), x.abs()));
        let ratio = pick(small == large, flag(large != 0.0), small / large);
        let angle = ratio * self.polynomial(ratio * ratio, ATAN);
        let angle = pick(steep, FRAC_PI_2 - angle, angle);
        pick(x.is_sign_negative(), PI - angle, angle).copysign(y)
    }

    #[inline(always)]
    pub fn asin(self, a: f32) -> f32 {
        self.atan2(a, ((1.0 - a) * (1.0 + a)).sqrt())
    }

    #[inline(always)]
    pub fn acos(self, a: f32) -> f32 {
        self.atan2(((1.0 - a) * (1.0 + a)).sqrt(), a)
    }

    /// 2 to the power `a`, good to 1e-11 wherever a float can hold it.
    #[inline(always)]
    fn wide_exp2(self, a: f64) -> f64 {
        let a = pick(a > 300.0, 300.0, pick(a < -300.0, -300.0, a));
        let whole = a.round_ties_even();
        let terms = [
            1.0 / 362880.0,
            1.0 / 40320.0,
            1.0 / 5040.0,
            1.0 / 720.0,
            1.0 / 120.0,
            1.0 / 24.0,
            1.0 / 6.0,
            0.5,
            1.0,
            1.0,
        ];
        let power = f64::from_bits((whole + ((3u64 << 51) + 1023) as f64).to_bits() << 52);
        self.wide_polynomial((a - whole) * LN_2, terms) * power
    }

    #[inline(always)]
    fn wide_log2(self, a: f32) -> f64 {
        // Splits `a` into a power of two and a part between √½ and √2.
        let exponent = (a.to_bits().wrapping_sub(0x3f35_04f3) as i32) >> 23;
        let part = f64::from(f32::from_bits(a.to_bits().wrapping_sub((exponent << 23) as u32)));
        let s = (part - 1.0) / (part + 1.0);
        let series = self.wide_polynomial(s * s, [1.0 / 13.0, 1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 0.2, 1.0 / 3.0, 1.0]);
        let log = self.wide_mul_add(s * series, 2.0 * LOG2_E, exponent.into());
        let edge = pick(a == 0.0, f32::NEG_INFINITY, pick(a > 0.0, a, f32::NAN));
        pick((a > 0.0) & (a < f32::INFINITY), log, edge.into())
    }

    #[inline(always)]
    pub fn exp(self, a: f32) -> f32 {
        self.wide_exp2(f64::from(a) * LOG2_E) as f32
    }

    #[inline(always)]
    pub fn log(self, a: f32) -> f32 {
        (self.wide_log2(a) * LN_2) as f32
    }

    #[inline(always)]
    pub fn log2(self, a: f32) -> f32 {
        self.wide_log2(a) as f32
    }

    #[inline(always)]
    pub fn log10(self, a: f32) -> f32 {
        (self.wide_log2(a) * LOG10_2) as f32
    }

    #[inline(always)]
    pub fn pow(self, a: f32, b: f32) -> f32 {
        let log = self.wide_log2(a.abs());
        let size = self.wide_exp2(pick((log == 0.0) & (b.abs() == f32::INFINITY), 0.0, log * f64::from(b))) as f32;
        let whole = b == b.floor();
        let odd = whole & (b * 0.5 != (b * 0.5).floor());
        let signed = pick(odd, size.copysign(a), size);
        pick((b == 0.0) | (a == 1.0), 1.0, pick((a < 0.0) & (a > f32::NEG_INFINITY) & !whole, f32::NAN, signed))
    }

    /// The hyperbolic sine and cosine.
    #[inline(always)]
    pub fn hyperbolic(self, a: f32) -> (f64, f64) {
        let rising = self.wide_exp2(f64::from(a) * LOG2_E);
        let falling = 1.0 / rising;
        (pick(a.abs() < 1e-4, a.into(), 0.5 * (rising - falling)), 0.5 * (rising + falling))
    }
}
