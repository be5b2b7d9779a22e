//! What is known of a float's size before it is computed, so that a clamp or a test that can't change anything is left out.

use std::array::from_fn;

use super::{instruction::Test, primitive::Primitive};
use crate::store::Lanes;

/// A value with these is no NaN, and lies from `low` to `high`.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: f32,
    pub high: f32,
}

impl Bounds {
    const ANY: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY };

    pub fn exactly(number: f32) -> Option<Self> {
        (!number.is_nan()).then_some(Self { low: number, high: number })
    }

    /// The bounds of an integer once it is a float, if it is known to be from 0 to `most`.
    pub fn of_integer(most: Option<u32>) -> Self {
        match most.and_then(|most| i32::try_from(most).ok()) {
            Some(most) => Self { low: 0.0, high: most as f32 },
            None => Self { low: i32::MIN as f32, high: i32::MAX as f32 },
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Whether a test of a value with these bounds and a value with the `other` holds, if it is the same for all values.
    pub fn decide(self, test: Test, other: Self) -> Option<bool> {
        let [at_best, at_worst] = match test {
            Test::Equal => [self.low <= other.high && other.low <= self.high, false],
            _ => [test.holds(self.low, other.high), test.holds(self.high, other.low)],
        };
        (at_best == at_worst).then_some(at_best)
    }

    /// Those of a primitive's result. Rounding never changes an order, so the extremes are at the operands' ends.
    pub fn of(primitive: Primitive, [a, b, c]: [Option<Self>; 3]) -> Option<Self> {
        let a = a?;
        match primitive {
            Primitive::Min => Some(Self {
                low: a.low.min(b.unwrap_or(Self::ANY).low),
                high: a.high.min(b.map_or(a.high, |b| b.high)),
            }),
            Primitive::Max => {
                Some(Self { low: a.low.max(b.map_or(a.low, |b| b.low)), high: a.high.max(b.unwrap_or(Self::ANY).high) })
            }
            Primitive::Add | Primitive::Sub | Primitive::Mul => Self::at_ends(primitive, [a, b?, a]),
            Primitive::Round(_) => Self::at_ends(primitive, [a; 3]),
            Primitive::MulAdd => Self::at_ends(primitive, [a, b?, c?]),
            _ => None,
        }
    }

    /// The lanes of one group take every combination of the operands' ends.
    fn at_ends(primitive: Primitive, operands: [Self; 3]) -> Option<Self> {
        let ends = |at: usize| {
            let Self { low, high } = operands[at];
            Lanes(from_fn(|lane| [low, high][lane >> at & 1].to_bits()))
        };
        let results = *primitive.evaluate(from_fn(ends)).floats();
        let low = results.into_iter().reduce(f32::min)?;
        let high = results.into_iter().reduce(f32::max)?;
        results.iter().all(|result| result.is_finite()).then_some(Self { low, high })
    }
}
