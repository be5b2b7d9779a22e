//! The operations that [need more digits](super::precision) than a float has, in primitives.

use std::f64::consts::TAU;

use super::{
    instruction::Test,
    math::{self, Coordinate},
    primitive::{Primitive, Rounding},
    vector::{Operand, Vector, Wide},
};
use crate::ir::{Binary, Unary};

/// One more than the largest half of a word.
const HALF_WORD: f64 = 65536.0;

/// A number for each particle, in the form that it was computed in.
#[derive(Clone, Copy)]
pub enum Number<'a> {
    Float(Vector<'a>),
    Double(Wide<'a>),
    /// An unsigned integer.
    Bits(Vector<'a>),
}

impl<'a> Number<'a> {
    pub fn float(self) -> Vector<'a> {
        match self {
            Self::Float(float) => float,
            Self::Double(double) => double.narrow(),
            Self::Bits(bits) => (bits >> 16).to_float().mul_add(HALF_WORD as f32, (bits & 0xffff).to_float()),
        }
    }

    pub fn double(self) -> Wide<'a> {
        match self {
            Self::Float(float) => float.widen(),
            Self::Double(double) => double,
            Self::Bits(bits) => (bits >> 16).to_float().widen() * HALF_WORD + (bits & 0xffff).to_float().widen(),
        }
    }

    /// As an angle. A double loses its whole turns before it is rounded.
    pub fn angle(self) -> Vector<'a> {
        let Self::Double(angle) = self else { return self.float() };
        (angle - (angle * TAU.recip()).round(Rounding::Nearest) * TAU).narrow()
    }

    /// As a hash or noise takes it. Only noise `needs_fraction`.
    pub fn coordinate(self, needs_fraction: bool) -> Coordinate<'a> {
        match self {
            Self::Double(double) if !needs_fraction => {
                Self::Bits(Self::Double(double.round(Rounding::Down)).bits()).coordinate(false)
            }
            Self::Float(near) => Coordinate { near, offset: 0u32.beside(near) },
            Self::Bits(offset) => Coordinate { near: 0f32.beside(offset), offset },
            Self::Double(double) => {
                let whole = double.round(Rounding::Down);
                Coordinate { near: (double - whole).narrow().min(1f32.next_down()), offset: Self::Double(whole).bits() }
            }
        }
    }

    /// As a bitwise operation takes it.
    pub fn bits(self) -> Vector<'a> {
        match self {
            // A float of 2⁵⁵ or more has no low bits, and one that is not finite gives the top bit alone.
            Self::Float(float) => {
                float.abs().is_below(f32::INFINITY).select(math::low_bits(float.round(Rounding::TowardsZero)), 0u32)
            }
            Self::Double(double) => {
                let without_half = |whole: Wide<'a>| (whole * HALF_WORD.recip()).round(Rounding::Down);
                let low_half =
                    |whole: Wide<'a>| without_half(whole).mul_add(whole.of(-HALF_WORD), whole).narrow().to_int();
                let whole = double.round(Rounding::TowardsZero);
                let bits = low_half(without_half(whole)) << 16 | low_half(whole);
                whole.narrow().abs().is_below(i64::MAX as f32).select(bits, 0u32)
            }
            Self::Bits(bits) => bits,
        }
    }
}

pub fn bitwise<'a>(op: Binary, a: Vector<'a>, b: Vector<'a>) -> Vector<'a> {
    match op {
        Binary::BitAnd => a & b,
        Binary::BitOr => a | b,
        Binary::BitXor => a ^ b,
        Binary::ShiftLeft => a.binary(Primitive::ShiftLeftBy, b),
        Binary::ShiftRight => a.binary(Primitive::ShiftRightBy, b),
        _ => unreachable!("{op:?} is not bitwise"),
    }
}

pub fn unary(op: Unary, a: Wide) -> Wide {
    match op {
        Unary::Neg => a.binary(Primitive::Xor, a.of(-0.0)),
        Unary::Abs => a.binary(Primitive::And, a.of(f64::from_bits(u64::MAX >> 1))),
        Unary::Floor => a.round(Rounding::Down),
        Unary::Ceil => a.round(Rounding::Up),
        Unary::Trunc => a.round(Rounding::TowardsZero),
        Unary::Round => {
            let nearly_half = a.binary(Primitive::And, a.of(-0.0)).binary(Primitive::Or, a.of(0.5f64.next_down()));
            (a + nearly_half).round(Rounding::TowardsZero)
        }
        _ => unreachable!("{op:?} is done in floats"),
    }
}

pub fn binary<'a>(op: Binary, a: Wide<'a>, b: Wide<'a>) -> Wide<'a> {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Mod => a - (a / b).round(Rounding::Down) * b,
        Binary::Fmod => {
            let whole = (a / b).round(Rounding::TowardsZero);
            let size = unary(Unary::Abs, unary(Unary::Neg, whole).mul_add(b, a));
            select(whole.narrow(), size.binary(Primitive::Or, a.binary(Primitive::And, a.of(-0.0))), a)
        }
        Binary::Min => a.binary(Primitive::WideMin, b),
        Binary::Max => a.binary(Primitive::WideMax, b),
        _ => unreachable!("{op:?} is done in floats"),
    }
}

/// A signed integer as a double.
pub fn from_integer(integer: Vector) -> Wide {
    let [high, low] = [integer.unary(Primitive::ShiftRightSigned(16)), integer & 0xffff].map(|half| half.to_float());
    high.widen() * HALF_WORD + low.widen()
}

/// 1 where a comparison holds, and 0 elsewhere.
pub fn compare<'a>(op: Binary, a: Wide<'a>, b: Wide<'a>) -> Vector<'a> {
    let test = match op {
        Binary::Less => Test::Less,
        Binary::LessEqual => Test::LessEqual,
        _ => Test::Equal,
    };
    // Where they round alike, their difference decides. That of two infinities is NaN, and counts as 0.
    let difference = (a - b).narrow();
    let difference = difference.equals(difference).select(difference, 0f32);
    a.narrow().equals(b.narrow()).select(difference.compare(test, 0f32), a.narrow().compare(test, b.narrow()))
}

/// `yes` where `when` is not 0, and `no` elsewhere.
pub fn select<'a>(when: Vector<'a>, yes: Wide<'a>, no: Wide<'a>) -> Wide<'a> {
    /// A double whose words are each a float that is not 0.
    const BOTH_WORDS: f64 = f64::from_bits(0x3f80_0000_3f80_0000);
    let chosen = when.select(1f32, 0f32).widen() * BOTH_WORDS;
    Wide([0, 1].map(|half| chosen.0[half].select(yes.0[half], no.0[half])))
}
