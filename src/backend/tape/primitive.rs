//! The arithmetic that every back end implements, and what each operation means.

use fearless_simd::{Level, f32x16, f64x8, i32x16, prelude::*, u32x16, u64x8};

use crate::store::Lanes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Ties go to the even number.
    Nearest,
    Down,
    Up,
    TowardsZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    Div,
    /// These two give the first operand if either is NaN.
    Min,
    Max,
    Sqrt,
    Round(Rounding),
    /// `a × b + c` and `c − a × b`, each rounded once.
    MulAdd,
    MulSubFrom,

    And,
    Or,
    Xor,
    ShiftLeft(u8),
    ShiftRight(u8),
    ShiftRightSigned(u8),
    /// By each lane of the second operand. 32 or more leaves 0.
    ShiftLeftBy,
    ShiftRightBy,
    IntAdd,
    IntSub,
    IntMul,
    /// From and to signed integers. A float that is out of range gives the lowest.
    ToFloat,
    ToInt,

    /// A register has room for half of a group as doubles. Which lanes are in which half is up to the back end.
    WidenLow,
    WidenHigh,
    /// Joins two halves, as floats.
    Narrow,
    WideAdd,
    WideSub,
    WideMul,
    WideDiv,
    WideMin,
    WideMax,
    WideRound(Rounding),
    WideMulAdd,
    WideShiftLeft(u8),
}

/// Something to do with the function that a primitive is.
pub trait Apply<S: Simd> {
    /// The function reads only its first `arity` operands.
    fn with(self, arity: usize, function: impl Fn(u32x16<S>, u32x16<S>, u32x16<S>) -> u32x16<S>);
}

impl Primitive {
    pub fn arity(self) -> usize {
        use Primitive::*;
        match self {
            MulAdd | MulSubFrom | WideMulAdd => 3,
            Sqrt | Round(_) | ShiftLeft(_) | ShiftRight(_) | ShiftRightSigned(_) | ToFloat | ToInt => 1,
            WidenLow | WidenHigh | WideRound(_) | WideShiftLeft(_) => 1,
            _ => 2,
        }
    }

    /// Whether its first two operands can change places.
    pub fn commutes(self) -> bool {
        use Primitive::*;
        matches!(
            self,
            Add | Mul | MulAdd | MulSubFrom | And | Or | Xor | IntAdd | IntMul | WideAdd | WideMul | WideMulAdd
        )
    }

    /// Its result on one group.
    pub fn evaluate(self, operands: [Lanes; 3]) -> Lanes {
        self.evaluate_at(Level::new(), operands)
    }

    fn evaluate_at(self, level: Level, mut operands: [Lanes; 3]) -> Lanes {
        struct Once<'a, S>(S, &'a mut [Lanes; 3]);
        impl<S: Simd> Apply<S> for Once<'_, S> {
            #[inline(always)]
            fn with(self, _: usize, function: impl Fn(u32x16<S>, u32x16<S>, u32x16<S>) -> u32x16<S>) {
                let Self(simd, [a, b, c]) = self;
                *a = Lanes(function(a.load(simd), b.load(simd), c.load(simd)).to_array());
            }
        }
        dispatch!(level, simd => self.apply(simd, Once(simd, &mut operands)));
        operands[0]
    }

    /// Gives `apply` its function.
    #[inline(always)]
    pub fn apply<S: Simd>(self, simd: S, apply: impl Apply<S>) {
        /// A function of the operands, which are read as vectors of `$type`.
        macro_rules! on {
            ($type:ident, |$($name:ident),*| $body:expr) => {
                apply.with([$(stringify!($name)),*].len(), #[inline(always)] |a, b, c| {
                    let [$($name,)* ..]: [$type<S>; 3] = [a.bitcast(), b.bitcast(), c.bitcast()];
                    ($body).bitcast()
                })
            };
        }
        macro_rules! rounded {
            ($type:ident, $rounding:expr) => {
                match $rounding {
                    Rounding::Nearest => on!($type, |a| a.round_ties_even()),
                    Rounding::Down => on!($type, |a| a.floor()),
                    Rounding::Up => on!($type, |a| a.ceil()),
                    Rounding::TowardsZero => on!($type, |a| a.trunc()),
                }
            };
        }
        match self {
            Self::Add => on!(f32x16, |a, b| a + b),
            Self::Sub => on!(f32x16, |a, b| a - b),
            Self::Mul => on!(f32x16, |a, b| a * b),
            Self::Div => on!(f32x16, |a, b| a / b),
            Self::Min => on!(f32x16, |a, b| b.simd_lt(a).select(b, a)),
            Self::Max => on!(f32x16, |a, b| b.simd_gt(a).select(b, a)),
            Self::Sqrt => on!(f32x16, |a| a.sqrt()),
            Self::Round(rounding) => rounded!(f32x16, rounding),
            Self::MulAdd => on!(f32x16, |a, b, c| a.mul_add_precise(b, c)),
            Self::MulSubFrom => on!(f32x16, |a, b, c| (-a).mul_add_precise(b, c)),
            Self::And => on!(u32x16, |a, b| a & b),
            Self::Or => on!(u32x16, |a, b| a | b),
            Self::Xor => on!(u32x16, |a, b| a ^ b),
            Self::ShiftLeft(by) => on!(u32x16, |a| a << u32::from(by)),
            Self::ShiftRight(by) => on!(u32x16, |a| a >> u32::from(by)),
            Self::ShiftRightSigned(by) => on!(i32x16, |a| a >> u32::from(by)),
            Self::ShiftLeftBy => on!(u32x16, |a, by| by.simd_lt(32).select(a << (by & 31), u32x16::splat(simd, 0))),
            Self::ShiftRightBy => on!(u32x16, |a, by| by.simd_lt(32).select(a >> (by & 31), u32x16::splat(simd, 0))),
            Self::IntAdd => on!(u32x16, |a, b| a + b),
            Self::IntSub => on!(u32x16, |a, b| a - b),
            Self::IntMul => on!(u32x16, |a, b| a * b),
            Self::ToFloat => on!(i32x16, |a| a.to_float::<f32x16<S>>()),
            Self::ToInt => on!(f32x16, |a| {
                let is_in_range = a.abs().simd_lt(-(i32::MIN as f32));
                is_in_range.select(a.to_int::<i32x16<S>>(), i32x16::splat(simd, i32::MIN))
            }),
            Self::WidenLow => on!(f32x16, |a| a.widen().0),
            Self::WidenHigh => on!(f32x16, |a| a.widen().1),
            Self::Narrow => on!(f64x8, |low, high| low.narrow(high)),
            Self::WideAdd => on!(f64x8, |a, b| a + b),
            Self::WideSub => on!(f64x8, |a, b| a - b),
            Self::WideMul => on!(f64x8, |a, b| a * b),
            Self::WideDiv => on!(f64x8, |a, b| a / b),
            Self::WideMin => on!(f64x8, |a, b| b.simd_lt(a).select(b, a)),
            Self::WideMax => on!(f64x8, |a, b| b.simd_gt(a).select(b, a)),
            Self::WideRound(rounding) => rounded!(f64x8, rounding),
            Self::WideMulAdd => on!(f64x8, |a, b, c| a.mul_add(b, c)),
            Self::WideShiftLeft(by) => on!(u64x8, |a| a << u32::from(by)),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn a_multiply_add_rounds_once_with_no_instruction_for_it() {
        let mul_add = |a: f32, b: f32, c: f32| {
            let operands = [a, b, c].map(|it| Lanes::splat(it.to_bits()));
            Primitive::MulAdd.evaluate_at(Level::Fallback(fearless_simd::Fallback::new()), operands).floats()[0]
        };
        // The product of these is halfway between two floats, so the least addend decides which way it goes.
        let factor = 1.0 + 1.0 / 4096.0;
        let [below, above] = [-1e-30, 1e-30].map(|least| mul_add(factor, factor, least));
        assert_eq!([below, above], [1.0 + 1.0 / 2048.0, (1.0f32 + 1.0 / 2048.0).next_up()]);
        assert_eq!(mul_add(-factor, factor, -1e-30), -above);
        assert_eq!(mul_add(f32::INFINITY, 2.0, 1.0), f32::INFINITY);
        let mut rng = SmallRng::seed_from_u64(0);
        for _ in 0..1000 {
            let [a, b, c] = [(); 3].map(|()| rng.random_range(-2048..2048) as f32);
            assert_eq!(mul_add(a, b, c), a * b + c);
        }
    }
}
