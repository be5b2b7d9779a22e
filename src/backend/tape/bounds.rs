//! What is known of a float's size before it is computed, so that a clamp that can't change it is left out.

use super::primitive::Primitive;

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
            Primitive::Add => Self::at_ends([a, b?, a], |a, b, _| a + b),
            Primitive::Sub => Self::at_ends([a, b?, a], |a, b, _| a - b),
            Primitive::Mul => Self::at_ends([a, b?, a], |a, b, _| a * b),
            Primitive::MulAdd => Self::at_ends([a, b?, c?], f32::mul_add),
            _ => None,
        }
    }

    fn at_ends(operands: [Self; 3], apply: impl Fn(f32, f32, f32) -> f32) -> Option<Self> {
        let end =
            |operand: usize, corner: usize| [operands[operand].low, operands[operand].high][corner >> operand & 1];
        let results: [f32; 8] = std::array::from_fn(|corner| apply(end(0, corner), end(1, corner), end(2, corner)));
        let low = results.into_iter().reduce(f32::min)?;
        let high = results.into_iter().reduce(f32::max)?;
        results.iter().all(|result| result.is_finite()).then_some(Self { low, high })
    }
}
