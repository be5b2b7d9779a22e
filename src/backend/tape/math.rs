//! Each operation of the IR, in primitives.
//!
//! Where scripts count on exact answers (`2 ^ n`, `log10(1000)`, `%`), the work is done in doubles and rounded once.

use std::{
    f32::consts::{FRAC_2_PI, FRAC_PI_2, PI},
    f64::consts::{LN_2, LOG2_E, LOG10_2},
};

use super::{
    instruction::Test,
    primitive::{Primitive, Rounding},
    vector::{Operand, Vector, Wide},
};
use crate::{
    ir::{Binary, Unary},
    random,
};

/// Adding this to a number from 0 to 2²³ leaves the nearest whole number in the low bits.
const SHIFTER: f32 = (1 << 23) as f32;

pub fn unary(op: Unary, a: Vector) -> Vector {
    /// The largest float below a half.
    const NEARLY_HALF: f32 = 0.5 - f32::EPSILON / 4.0;
    let other_side = || ((-a + 1.0) * (a + 1.0)).unary(Primitive::Sqrt);
    match op {
        Unary::Neg => -a,
        Unary::Not => a.select(0f32, 1f32),
        Unary::Abs => a.abs(),
        Unary::Floor => a.round(Rounding::Down),
        Unary::Ceil => a.round(Rounding::Up),
        Unary::Round => (a + (a.sign() | NEARLY_HALF.to_bits())).round(Rounding::TowardsZero),
        Unary::Trunc => a.round(Rounding::TowardsZero),
        Unary::Sqrt => a.unary(Primitive::Sqrt),
        Unary::Sin => sine(a, 0),
        Unary::Cos => sine(a, 1),
        Unary::Tan => sine(a, 0) / sine(a, 1),
        Unary::Asin => atan2(a, other_side()),
        Unary::Acos => atan2(other_side(), a),
        Unary::Sinh | Unary::Cosh | Unary::Tanh => hyperbolic(op, a),
        Unary::Exp => exp(a),
        Unary::Log => (log2(a) * LN_2).narrow(),
        Unary::Log2 => log2(a).narrow(),
        Unary::Log10 => (log2(a) * LOG10_2).narrow(),
        Unary::PowerOfTwo => (a + (SHIFTER + 127.0)) << 23,
        Unary::Single => a,
    }
}

pub fn binary<'a>(op: Binary, a: Vector<'a>, b: Vector<'a>) -> Vector<'a> {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul | Binary::Scale => a * b,
        Binary::Div => a / b,
        Binary::Mod => modulo(a, b),
        Binary::Fmod => fmod(a, b),
        Binary::Pow => pow(a, b),
        Binary::Atan2 => atan2(a, b),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Less => a.is_below(b),
        Binary::LessEqual => a.compare(Test::LessEqual, b),
        Binary::Equal => a.equals(b),
        Binary::And => a.select(b, 0f32),
        Binary::Or => a.select(1f32, b),
        _ => unreachable!("{op:?} takes bits"),
    }
}

/// A coordinate of a hash or of noise: a float, plus a whole number of 32 bits.
#[derive(Clone, Copy)]
pub struct Coordinate<'a> {
    pub near: Vector<'a>,
    pub offset: Vector<'a>,
}

/// A whole number from 0 to 2²³, as an integer.
pub fn small_integer(a: Vector) -> Vector {
    (a + SHIFTER) & 0x7f_ffff
}

/// Four channels from 0 to 1, as bytes.
pub fn color(channels: [Vector; 4]) -> Vector {
    let [r, g, b, a] = channels.map(|channel| channel.mul_add(255f32, SHIFTER));
    r & 0xff | g << 8 | b << 16 | a << 24
}

/// As [`Clock::age`](crate::ir::Clock::age).
pub fn age<'a>(steps: Wide<'a>, step: Wide<'a>, offset: Vector<'a>) -> Wide<'a> {
    steps * step + offset.widen()
}

/// The sine of `a` plus some quarter turns.
fn sine(a: Vector, quarters: u32) -> Vector {
    /// A quarter turn, as the sum of three floats.
    const QUARTER: [f32; 3] = [FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
    let turns = (a * FRAC_2_PI).round(Rounding::Nearest);
    let rest = turns.mul_add(-QUARTER[0], a);
    // Past a few million, the first count is off by a quarter or more.
    let more = (turns.mul_add(-QUARTER[1], rest) * FRAC_2_PI).round(Rounding::Nearest);
    let rest = turns.mul_add(-QUARTER[1], more.mul_add(-QUARTER[0], rest));
    let x = turns.mul_add(-QUARTER[2], more.mul_add(-QUARTER[1], rest)).min(1f32).max(-1f32);
    let quadrant = turns.to_int().wrapping_add(more.to_int()).wrapping_add(quarters);

    let squared = x * x;
    let sin = (x * squared).mul_add(squared.polynomial(&[1.0 / 362880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0]), x);
    let cos = squared.polynomial(&[-1.0 / 3628800.0, 1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);
    (quadrant & 1).to_float().select(cos, sin) ^ (quadrant << 30).sign()
}

fn atan2<'a>(y: Vector<'a>, x: Vector<'a>) -> Vector<'a> {
    /// The arctangent from 0 to 1, over its argument, by powers of its square: Abramowitz and Stegun 4.4.49.
    const SERIES: [f32; 9] =
        [0.002866226, -0.016165737, 0.042909614, -0.07528964, 0.10656264, -0.142089, 0.19993551, -0.33333145, 1.0];
    let small = y.abs().min(x.abs());
    let large = x.abs().max(y.abs());
    let ratio = small.equals(large).select(large.select(1f32, 0f32), small / large);
    let angle = ratio * (ratio * ratio).polynomial(&SERIES);
    let angle = x.abs().is_below(y.abs()).select(FRAC_PI_2.beside(angle) - angle, angle);
    // With the bits of 1 added, even −0 is below 0.
    let is_behind = (x.sign() | 1f32.to_bits()).is_below(0f32);
    is_behind.select(PI.beside(angle) - angle, angle) | y.sign()
}

fn modulo<'a>(a: Vector<'a>, b: Vector<'a>) -> Vector<'a> {
    // Floats hold each step exactly for these operands, as in `p.id % 4`.
    let is_power_of_two = |b: f32| (1.0..1e9).contains(&b) && b.to_bits() << 9 == 0;
    if b.builder.borrow().as_float(b.value).is_some_and(is_power_of_two) && a.is_within(0.0, f32::MAX) {
        return a - (a / b).round(Rounding::Down) * b;
    }
    narrow_remainder(a.widen() - (a.widen() / b.widen()).round(Rounding::Down) * b.widen(), b)
}

/// A remainder as a float. Rounding could reach the divisor `b` where Lua's result is just short of it.
pub fn narrow_remainder<'a>(exact: Wide<'a>, b: Vector<'a>) -> Vector<'a> {
    let rounded = exact.narrow();
    let short_of_it = (exact - b.widen()).narrow().select(b.wrapping_sub(1u32), rounded);
    rounded.equals(b).select(short_of_it, rounded)
}

fn fmod<'a>(a: Vector<'a>, b: Vector<'a>) -> Vector<'a> {
    let whole = (a.widen() / b.widen()).round(Rounding::TowardsZero);
    whole.narrow().select((a.widen() - whole * b.widen()).narrow().abs() | a.sign(), a)
}

/// It gives 0 for a result that is nearly a denormal.
fn exp(a: Vector) -> Vector {
    /// The logarithm of 2, as the sum of two floats.
    const LOG_OF_2: [f32; 2] = [std::f32::consts::LN_2, -1.9046542e-9];
    /// Adding this to a whole number `n` leaves the exponent of 2ⁿ⁻¹ in the low bits. 2ⁿ itself could be too large for a float.
    const BIAS: f32 = 1.5 * SHIFTER + 126.0;
    let a = a.min(88.8f32).max(-87.5f32);
    let biased = a.mul_add(std::f32::consts::LOG2_E, BIAS);
    let whole = biased - BIAS;
    let rest = whole.mul_add(-LOG_OF_2[1], whole.mul_add(-LOG_OF_2[0], a));
    let series = rest.polynomial(&[5040.0, 720.0, 120.0, 24.0, 6.0, 2.0].map(f32::recip));
    (rest * rest).mul_add(series, rest).mul_add(2f32, 2f32) * (biased << 23)
}

/// 2 to the power `a`, good to 1e-11 wherever a float can hold it.
fn exp2(a: Wide) -> Wide {
    const FACTORIALS: [f64; 10] = [362880.0, 40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0];
    let a = a.binary(Primitive::WideMin, a.of(300.0)).binary(Primitive::WideMax, a.of(-300.0));
    let whole = a.round(Rounding::Nearest);
    let power = (whole + ((3u64 << 51) + 1023) as f64).unary(Primitive::WideShiftLeft(52));
    ((a - whole) * LN_2).polynomial(&FACTORIALS.map(f64::recip)) * power
}

fn log2(a: Vector) -> Wide {
    // Splits `a` into a power of two and a part between √½ and √2.
    let exponent = a.wrapping_sub(0x3f35_04f3u32).unary(Primitive::ShiftRightSigned(23));
    let part = a.wrapping_sub(exponent << 23).widen();
    let s = (part - 1.0) / (part + 1.0);
    let series = (s * s).polynomial(&[13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0].map(f64::recip));

    let if_positive = a.is_below(f32::INFINITY).select(exponent.to_float(), a);
    let otherwise = a.equals(0f32).select(f32::NEG_INFINITY, f32::NAN);
    let whole = 0f32.beside(a).is_below(a).select(if_positive, otherwise);
    (s * series).mul_add(s.of(2.0 * LOG2_E), whole.widen())
}

fn pow<'a>(a: Vector<'a>, b: Vector<'a>) -> Vector<'a> {
    let size = a.abs().equals(1f32).select(1f32, exp2(log2(a.abs()) * b.widen()).narrow());
    let is_whole = |number: Vector<'a>| number.equals(number.round(Rounding::Down));
    let if_whole = is_whole(b * 0.5).select(size, size | a.sign());
    let has_no_root = a.is_below(0f32).select(f32::NEG_INFINITY.beside(a).is_below(a), 0f32);
    let power = is_whole(b).select(if_whole, has_no_root.select(f32::NAN, size));
    b.equals(0f32).select(1f32, a.equals(1f32).select(1f32, b.equals(b).select(power, b)))
}

fn hyperbolic(op: Unary, a: Vector) -> Vector {
    let rising = exp2(a.widen() * LOG2_E);
    let falling = rising.of(1.0) / rising;
    let is_tiny = a.abs().is_below(1e-4f32);
    match op {
        Unary::Cosh => ((rising + falling) * 0.5).narrow(),
        Unary::Sinh => is_tiny.select(a, ((rising - falling) * 0.5).narrow()),
        _ => is_tiny.select(a, ((rising - falling) / (rising + falling)).narrow()),
    }
}

// The rest follow the functions of the same names in `random`.

/// The low 32 bits of `a` rounded down.
pub fn low_bits(a: Vector) -> Vector {
    const WRAP: f32 = (1u64 << 32) as f32;
    let whole = a.round(Rounding::Down);
    if whole.is_within(-WRAP / 4.0, WRAP / 4.0) {
        return whole.to_int();
    }
    (whole * WRAP.recip()).round(Rounding::Nearest).mul_add(-WRAP, whole).to_int()
}

fn mix(x: Vector) -> Vector {
    let x = (x ^ x >> random::MIX_SHIFTS[0]).wrapping_mul(random::MIX_FACTORS[0]);
    let x = (x ^ x >> random::MIX_SHIFTS[1]).wrapping_mul(random::MIX_FACTORS[1]);
    x ^ x >> random::MIX_SHIFTS[2]
}

fn unit(bits: Vector) -> Vector {
    (bits >> 8).to_float() * (1.0 / (1 << 24) as f32)
}

pub fn stream([id, key_low, key_high]: [Vector; 3]) -> Vector {
    mix(id.wrapping_mul(random::GOLDEN) ^ key_low).wrapping_add(key_high)
}

pub fn draw<'a>(stream: Vector<'a>, n: Vector<'a>) -> Vector<'a> {
    unit(mix(stream.wrapping_add(small_integer(n).wrapping_mul(random::GOLDEN))))
}

pub fn hash(at: [Coordinate; 3]) -> Vector {
    let [a, b, c] = at.map(|it| low_bits(it.near).wrapping_add(it.offset));
    unit(mix(mix(mix(a.wrapping_add(random::GOLDEN)).wrapping_add(b)).wrapping_add(c)))
}

pub fn noise(at: [Coordinate; 3]) -> Vector {
    let shifted = [0, 1, 2].map(|axis| at[axis].near + random::NOISE_SHIFT[axis]);
    let offset = shifted.map(|part| part - part.round(Rounding::Down));
    let cell = |axis: usize| shifted[axis].round(Rounding::Down).to_int().wrapping_add(at[axis].offset);
    let [x, y, z] = [0, 1, 2].map(|axis| cell(axis).wrapping_mul(random::NOISE_STRIDES[axis]));
    (blend_corners(z.wrapping_add(y).wrapping_add(x), offset, 3) * random::NOISE_SCALE).min(1f32).max(-1f32)
}

/// Blends the corners of a lattice cell along its first `axes` axes, from the one that has `key`.
fn blend_corners<'a>(key: Vector<'a>, offset: [Vector<'a>; 3], axes: usize) -> Vector<'a> {
    let Some(axis) = axes.checked_sub(1) else {
        let bits = (key ^ key >> 15 ^ random::GOLDEN).wrapping_mul(random::MIX_FACTORS[1]);
        let bits = bits ^ bits >> 16;
        let sum = (bits << 10).to_float().mul_add(offset[1], bits.to_float() * offset[0]);
        return (bits << 20).to_float().mul_add(offset[2], sum);
    };
    let mut from_far = offset;
    from_far[axis] = offset[axis] - 1.0;
    let near = blend_corners(key, offset, axis);
    let far = blend_corners(key.wrapping_add(random::NOISE_STRIDES[axis]), from_far, axis);
    let t = offset[axis];
    (far - near).mul_add(t * t * t * t.polynomial(&[6.0, -15.0, 10.0]), near)
}
