//! Lets a formula be added to a tape as plain arithmetic.

use std::{
    cell::RefCell,
    ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Shl, Shr, Sub},
};

use super::{
    builder::{Builder, Condition},
    instruction::{Test, Value},
    primitive::{Primitive, Rounding},
};

const SIGN: u32 = 1 << 31;

/// A word for each particle. Arithmetic operators take it as a float, and bitwise ones as an integer.
#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub builder: &'a RefCell<Builder>,
    pub value: Value,
}

/// A double for each particle.
#[derive(Clone, Copy)]
pub struct Wide<'a>(pub [Vector<'a>; 2]);

/// A vector, or a constant that stands for one.
pub trait Operand<'a>: Copy {
    fn beside(self, other: Vector<'a>) -> Vector<'a>;
}

impl<'a> Operand<'a> for Vector<'a> {
    fn beside(self, _: Vector<'a>) -> Vector<'a> {
        self
    }
}

impl<'a> Operand<'a> for u32 {
    fn beside(self, other: Vector<'a>) -> Vector<'a> {
        other.build(|builder| builder.word(self))
    }
}

impl<'a> Operand<'a> for f32 {
    fn beside(self, other: Vector<'a>) -> Vector<'a> {
        self.to_bits().beside(other)
    }
}

impl<'a> Vector<'a> {
    pub fn build(self, add: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: add(&mut self.builder.borrow_mut()), ..self }
    }

    /// Whether it is sure to be a number from `low` to `high`.
    pub fn is_within(self, low: f32, high: f32) -> bool {
        self.builder.borrow().bounds(self.value).is_some_and(|bounds| low <= bounds.low && bounds.high <= high)
    }

    pub fn unary(self, primitive: Primitive) -> Self {
        self.build(|builder| builder.primitive(primitive, &[self.value]))
    }

    pub fn binary(self, primitive: Primitive, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        self.build(|builder| builder.primitive(primitive, &[self.value, other.value]))
    }

    pub fn ternary(self, primitive: Primitive, second: impl Operand<'a>, third: impl Operand<'a>) -> Self {
        let args = [self, second.beside(self), third.beside(self)].map(|arg| arg.value);
        self.build(|builder| builder.primitive(primitive, &args))
    }

    pub fn mul_add(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        self.ternary(Primitive::MulAdd, factor, addend)
    }

    /// A polynomial in it, from the highest power down.
    pub fn polynomial(self, terms: &[f32]) -> Self {
        terms[1..].iter().fold(terms[0].beside(self), |sum, &term| sum.mul_add(self, term))
    }

    /// This and [`Vector::max`] keep `self` if either is NaN.
    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.binary(Primitive::Min, other)
    }

    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.binary(Primitive::Max, other)
    }

    pub fn round(self, rounding: Rounding) -> Self {
        self.unary(Primitive::Round(rounding))
    }

    pub fn abs(self) -> Self {
        self & !SIGN
    }

    /// Its sign bit alone.
    pub fn sign(self) -> Self {
        self & SIGN
    }

    pub fn wrapping_add(self, other: impl Operand<'a>) -> Self {
        self.binary(Primitive::IntAdd, other)
    }

    pub fn wrapping_sub(self, other: impl Operand<'a>) -> Self {
        self.binary(Primitive::IntSub, other)
    }

    pub fn wrapping_mul(self, other: impl Operand<'a>) -> Self {
        self.binary(Primitive::IntMul, other)
    }

    pub fn to_float(self) -> Self {
        self.unary(Primitive::ToFloat)
    }

    pub fn to_int(self) -> Self {
        self.unary(Primitive::ToInt)
    }

    pub fn widen(self) -> Wide<'a> {
        Wide([Primitive::WidenLow, Primitive::WidenHigh].map(|half| self.unary(half)))
    }

    /// 1 where `self test other` holds, and 0 elsewhere.
    pub fn compare(self, test: Test, other: impl Operand<'a>) -> Self {
        let condition = Condition { test, a: self.value, b: other.beside(self).value, wanted: true };
        let [yes, no] = [1.0, 0.0f32].map(|number| number.beside(self).value);
        self.build(|builder| builder.select(condition, yes, no))
    }

    pub fn is_below(self, other: impl Operand<'a>) -> Self {
        self.compare(Test::Less, other)
    }

    pub fn equals(self, other: impl Operand<'a>) -> Self {
        self.compare(Test::Equal, other)
    }

    /// Where it is not 0.
    pub fn condition(self) -> Condition {
        self.builder.borrow_mut().condition(self.value)
    }

    /// `yes` where it is not 0, and `no` elsewhere.
    pub fn select(self, yes: impl Operand<'a>, no: impl Operand<'a>) -> Self {
        let [yes, no] = [yes.beside(self).value, no.beside(self).value];
        self.build(|builder| {
            let condition = builder.condition(self.value);
            builder.select(condition, yes, no)
        })
    }
}

impl<'a> Wide<'a> {
    /// A constant on the same tape.
    pub fn of(self, number: f64) -> Self {
        Self([self.0[0].build(|builder| builder.double(number)); 2])
    }

    pub fn unary(self, primitive: Primitive) -> Self {
        Self(self.0.map(|half| half.unary(primitive)))
    }

    pub fn binary(self, primitive: Primitive, other: Self) -> Self {
        Self([0, 1].map(|half| self.0[half].binary(primitive, other.0[half])))
    }

    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self([0, 1].map(|half| self.0[half].ternary(Primitive::WideMulAdd, factor.0[half], addend.0[half])))
    }

    /// A polynomial in it, from the highest power down.
    pub fn polynomial(self, terms: &[f64]) -> Self {
        terms[1..].iter().fold(self.of(terms[0]), |sum, &term| sum.mul_add(self, self.of(term)))
    }

    pub fn round(self, rounding: Rounding) -> Self {
        self.unary(Primitive::WideRound(rounding))
    }

    pub fn narrow(self) -> Vector<'a> {
        self.0[0].binary(Primitive::Narrow, self.0[1])
    }
}

macro_rules! vector_operators {
    ($($name:ident $method:ident $primitive:ident $constant:ty),*) => {$(
        vector_operators!(@ $name $method $primitive Vector<'a>);
        vector_operators!(@ $name $method $primitive $constant);
    )*};
    (@ $name:ident $method:ident $primitive:ident $other:ty) => {
        impl<'a> $name<$other> for Vector<'a> {
            type Output = Self;

            fn $method(self, other: $other) -> Self {
                self.binary(Primitive::$primitive, other)
            }
        }
    };
}
vector_operators!(Add add Add f32, Sub sub Sub f32, Mul mul Mul f32, Div div Div f32);
vector_operators!(BitAnd bitand And u32, BitOr bitor Or u32, BitXor bitxor Xor u32);

macro_rules! wide_operators {
    ($($name:ident $method:ident $primitive:ident),*) => {$(
        impl $name for Wide<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Primitive::$primitive, other)
            }
        }

        impl $name<f64> for Wide<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary(Primitive::$primitive, self.of(other))
            }
        }
    )*};
}
wide_operators!(Add add WideAdd, Sub sub WideSub, Mul mul WideMul, Div div WideDiv);

impl Neg for Vector<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.binary(Primitive::Xor, SIGN)
    }
}

impl Shl<u8> for Vector<'_> {
    type Output = Self;

    fn shl(self, by: u8) -> Self {
        self.unary(Primitive::ShiftLeft(by))
    }
}

impl Shr<u8> for Vector<'_> {
    type Output = Self;

    fn shr(self, by: u8) -> Self {
        self.unary(Primitive::ShiftRight(by))
    }
}
