//! The arithmetic that every back end implements, and what each operation means.

use bytemuck::cast;
use fearless_simd::Level;

use crate::{
    random,
    store::{LANES, Lanes},
};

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
pub trait Apply {
    fn with(self, function: impl Fn(Lanes, Lanes, Lanes) -> Lanes);
}

const HALF: usize = LANES / 2;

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

    /// Its result on one group.
    pub fn evaluate(self, operands: [Lanes; 3]) -> Lanes {
        struct Once<'a>(&'a mut [Lanes; 3]);
        impl Apply for Once<'_> {
            #[inline(always)]
            fn with(self, function: impl Fn(Lanes, Lanes, Lanes) -> Lanes) {
                self.0[0] = function(self.0[0], self.0[1], self.0[2]);
            }
        }
        let mut operands = operands;
        // Outside a dispatch, a multiply-add would be the C library's, and MinGW's rounds twice.
        let level = Level::new();
        dispatch!(level, simd => self.apply(Self::can_fuse(simd.level()), Once(&mut operands)));
        operands[0]
    }

    /// Whether an instruction set has a multiply-add. Without one, `mul_add` would be a slow call.
    #[inline(always)]
    pub fn can_fuse(level: Level) -> bool {
        #[cfg(target_arch = "x86_64")]
        return level.as_avx2().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        return cfg!(target_arch = "aarch64") && !level.is_fallback();
    }

    /// Gives `apply` its function, which has no branches or calls and so vectorises.
    #[inline(always)]
    pub fn apply(self, can_fuse: bool, apply: impl Apply) {
        /// A function of one lane of each operand, which are read as `$type`.
        macro_rules! lanewise {
            ($type:ty, |$($name:ident),*| $body:expr) => {
                apply.with(#[inline(always)] |a, b, c| {
                    const COUNT: usize = size_of::<Lanes>() / size_of::<$type>();
                    let [$($name,)* ..]: [[$type; COUNT]; 3] = [cast(a), cast(b), cast(c)];
                    let mut result = [<$type>::default(); COUNT];
                    for lane in 0..COUNT {
                        $(let $name = $name[lane];)*
                        result[lane] = $body;
                    }
                    cast(result)
                })
            };
        }
        macro_rules! rounded {
            ($type:ty, $rounding:expr) => {
                match $rounding {
                    Rounding::Nearest => lanewise!($type, |a| a.round_ties_even()),
                    Rounding::Down => lanewise!($type, |a| a.floor()),
                    Rounding::Up => lanewise!($type, |a| a.ceil()),
                    Rounding::TowardsZero => lanewise!($type, |a| a.trunc()),
                }
            };
        }
        match self {
            Self::Add => lanewise!(f32, |a, b| a + b),
            Self::Sub => lanewise!(f32, |a, b| a - b),
            Self::Mul => lanewise!(f32, |a, b| a * b),
            Self::Div => lanewise!(f32, |a, b| a / b),
            Self::Min => lanewise!(f32, |a, b| if b < a { b } else { a }),
            Self::Max => lanewise!(f32, |a, b| if b > a { b } else { a }),
            Self::Sqrt => lanewise!(f32, |a| a.sqrt()),
            Self::Round(rounding) => rounded!(f32, rounding),
            Self::MulAdd => lanewise!(f32, |a, b, c| mul_add(can_fuse, a, b, c)),
            Self::MulSubFrom => lanewise!(f32, |a, b, c| mul_add(can_fuse, -a, b, c)),
            Self::And => lanewise!(u32, |a, b| a & b),
            Self::Or => lanewise!(u32, |a, b| a | b),
            Self::Xor => lanewise!(u32, |a, b| a ^ b),
            Self::ShiftLeft(by) => lanewise!(u32, |a| a.wrapping_shl(by.into())),
            Self::ShiftRight(by) => lanewise!(u32, |a| a.wrapping_shr(by.into())),
            Self::ShiftRightSigned(by) => lanewise!(i32, |a| a.wrapping_shr(by.into())),
            Self::ShiftLeftBy => lanewise!(u32, |a, by| a.unbounded_shl(by)),
            Self::ShiftRightBy => lanewise!(u32, |a, by| a.unbounded_shr(by)),
            Self::IntAdd => lanewise!(u32, |a, b| a.wrapping_add(b)),
            Self::IntSub => lanewise!(u32, |a, b| a.wrapping_sub(b)),
            Self::IntMul => lanewise!(u32, |a, b| a.wrapping_mul(b)),
            Self::ToFloat => lanewise!(u32, |a| (a as i32 as f32).to_bits()),
            Self::ToInt => lanewise!(u32, |a| to_int(f32::from_bits(a))),
            Self::WidenLow => apply.with(
                #[inline(always)]
                |a, _, _| widen(a, 0),
            ),
            Self::WidenHigh => apply.with(
                #[inline(always)]
                |a, _, _| widen(a, HALF),
            ),
            Self::Narrow => apply.with(
                #[inline(always)]
                |low, high, _| narrow(low, high),
            ),
            Self::WideAdd => lanewise!(f64, |a, b| a + b),
            Self::WideSub => lanewise!(f64, |a, b| a - b),
            Self::WideMul => lanewise!(f64, |a, b| a * b),
            Self::WideDiv => lanewise!(f64, |a, b| a / b),
            Self::WideMin => lanewise!(f64, |a, b| if b < a { b } else { a }),
            Self::WideMax => lanewise!(f64, |a, b| if b > a { b } else { a }),
            Self::WideRound(rounding) => rounded!(f64, rounding),
            Self::WideMulAdd => lanewise!(f64, |a, b, c| if can_fuse { a.mul_add(b, c) } else { a * b + c }),
            Self::WideShiftLeft(by) => lanewise!(u64, |a| a.wrapping_shl(by.into())),
        }
    }
}

#[inline(always)]
fn mul_add(can_fuse: bool, a: f32, b: f32, c: f32) -> f32 {
    if can_fuse {
        return a.mul_add(b, c);
    }
    // A double holds the product exactly. The sum is rounded to an odd last bit, so that rounding it to a float can't err at a tie.
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let added = sum - product;
    let lost = (product - (sum - added)) + (addend - added);
    let is_inexact = u64::from(lost.abs() > 0.0);
    let is_too_far = (lost.to_bits() ^ sum.to_bits()) >> 63 & is_inexact;
    f64::from_bits(sum.to_bits().wrapping_sub(is_too_far) | is_inexact) as f32
}

#[inline(always)]
fn to_int(a: f32) -> u32 {
    if a.abs() < (1u32 << 31) as f32 { random::low_bits(a.trunc().into()) } else { 1 << 31 }
}

#[inline(always)]
fn widen(a: Lanes, first: usize) -> Lanes {
    let mut doubles = [0.0; HALF];
    for (double, &float) in doubles.iter_mut().zip(&a.floats()[first..]) {
        *double = f64::from(float);
    }
    cast(doubles)
}

#[inline(always)]
fn narrow(low: Lanes, high: Lanes) -> Lanes {
    let doubles: [f64; LANES] = cast([low, high]);
    let mut floats = [0.0; LANES];
    for (float, double) in floats.iter_mut().zip(doubles) {
        *float = double as f32;
    }
    cast(floats)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::mul_add;

    #[test]
    fn a_multiply_add_in_doubles_rounds_once() {
        // The product of these is halfway between two floats, so the least addend decides which way it goes.
        let factor = 1.0 + 1.0 / 4096.0;
        let [below, above] = [-1e-30, 1e-30].map(|least| mul_add(false, factor, factor, least));
        assert_eq!([below, above], [1.0 + 1.0 / 2048.0, (1.0f32 + 1.0 / 2048.0).next_up()]);
        assert_eq!(mul_add(false, -factor, factor, -1e-30), -above);
        assert_eq!(mul_add(false, f32::INFINITY, 2.0, 1.0), f32::INFINITY);
        let mut rng = SmallRng::seed_from_u64(0);
        for _ in 0..1000 {
            let [a, b, c] = [(); 3].map(|()| rng.random_range(-2048..2048) as f32);
            assert_eq!(mul_add(false, a, b, c), a * b + c);
        }
    }
}
