//! The exact solution of `v' = gravity − drag·v`.
//!
//! Under *analytic motion* it is not applied step by step. Particles keep the position, velocity and rotation that they
//! set off with, and where they are follows from their age, so a step costs them nothing but a look at when they die.

use std::f64::consts::{LN_2, LOG2_E};

use crate::ir::{Term, Terms, Unary, column::*};

/// A drag nearer to 0 is taken as this, which changes nothing that a float can show, and can be divided by.
const LEAST_DRAG: f64 = 1e-12;
/// Past this, a velocity is as good as gone, or with a negative drag about to overflow.
pub const LARGEST_EXPONENT: f64 = 86.0;
/// Places, speeds and forces below this can't overflow in any time that a particle lives.
pub const SAFE_MAGNITUDE: f64 = 1e15;
const STILL: f64 = 1e-20;

/// The forces on one instance's particles under analytic motion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forces {
    gravity: [f32; 2],
    drag: f32,
    inverse_drag: f32,
}

impl Default for Forces {
    fn default() -> Self {
        Self::new([0.0; 2], 0.0)
    }
}

impl Forces {
    pub fn new(gravity: [f64; 2], drag: f64) -> Self {
        let drag = (if drag.abs() < LEAST_DRAG { LEAST_DRAG } else { drag }) as f32;
        Self { gravity: gravity.map(|part| part as f32), drag, inverse_drag: drag.recip() }
    }

    /// Whether the forces can't carry a particle to infinity from within [`SAFE_MAGNITUDE`].
    pub fn cannot_overflow(&self) -> bool {
        f64::from(self.gravity[0].abs() + self.gravity[1].abs()) < SAFE_MAGNITUDE
            && (0.0..SAFE_MAGNITUDE).contains(&self.drag.into())
    }

    /// As a kernel is given them.
    #[inline]
    pub fn words(&self) -> [u32; 4] {
        [self.gravity[0], self.gravity[1], self.drag, self.inverse_drag].map(f32::to_bits)
    }
}

/// A drag that can be divided by.
#[derive(Clone, Copy)]
pub struct Drag<'a> {
    rate: Term<'a>,
    inverse: Term<'a>,
}

impl<'a> Drag<'a> {
    pub fn new(rate: Term<'a>) -> Self {
        let rate = rate.abs().is_below(LEAST_DRAG).select(rate.of(LEAST_DRAG), rate);
        Self { rate, inverse: rate.of(1.0) / rate }
    }
}

/// What becomes of a velocity of 1 over some time.
pub struct Decay<'a> {
    /// What it keeps of itself.
    pub kept: Term<'a>,
    /// The integral of that, which is how far it carries.
    pub reach: Term<'a>,
    /// The integral of that, which is how far a gravity of 1 does.
    pub fall: Term<'a>,
}

impl<'a> Decay<'a> {
    pub fn new(drag: Option<Drag<'a>>, time: Term<'a>) -> Self {
        let Some(Drag { rate, inverse }) = drag else {
            return Self { kept: time.of(1.0), reach: time, fall: time * 0.5 * time };
        };
        // e^(−drag · time) = power · (1 + rest + rest² · series). Near 0, `power` is 1 and `rest` is the exponent, so
        // the sums below cancel exactly where the closed forms would lose all their digits.
        let time_felt = time.min(inverse.abs() * LARGEST_EXPONENT);
        let whole = (time_felt * (rate * -LOG2_E) + 0.5).floor();
        let power = whole.unary(Unary::PowerOfTwo);
        let rest = whole * -LN_2 + time_felt * -rate;
        let squared = rest * rest;
        // In pairs of terms, which need not wait for each other.
        let pair = |odd: f64, even: f64| rest * odd.recip() + even.recip();
        let series = (pair(5040.0, 720.0) * squared + pair(120.0, 24.0)) * squared + pair(6.0, 2.0);
        let curve = squared * series;
        let drop = power - 1.0;
        let gap = power * curve + (power * rest + (drop - time * -rate));
        let lost = power * (curve + rest) + drop;
        Self { kept: power * (curve + rest) + power, reach: lost * -inverse, fall: gap * (inverse * inverse) }
    }
}

/// Where a particle is and how it moves.
#[derive(Clone, Copy)]
pub struct Flight<'a> {
    pub position: [Term<'a>; 2],
    pub velocity: [Term<'a>; 2],
    pub rotation: Term<'a>,
}

/// Where a kernel's given words hold [`Forces::words`].
#[derive(Clone, Copy)]
pub struct GivenForces {
    pub first: usize,
    pub has_drag: bool,
}

impl<'a> Flight<'a> {
    pub fn stored(p: Terms<'a>) -> Self {
        Self {
            position: [p.column(X), p.column(Y)],
            velocity: [p.column(VX), p.column(VY)],
            rotation: p.column(ROTATION),
        }
    }

    /// `time` later.
    pub fn after(self, p: Terms<'a>, time: Term<'a>, GivenForces { first, has_drag }: GivenForces) -> Self {
        let drag = has_drag.then(|| Drag { rate: p.given(first + 2), inverse: p.given(first + 3) });
        let Decay { kept, reach, fall } = Decay::new(drag, time);
        let Self { position, velocity, rotation } = self;
        let gravity = [p.given(first), p.given(first + 1)];
        Self {
            position: [0, 1].map(|axis| gravity[axis] * fall + (velocity[axis] * reach + position[axis])),
            velocity: [0, 1].map(|axis| velocity[axis] * kept + gravity[axis] * reach),
            rotation: p.column(SPIN) * time + rotation,
        }
    }
}

/// A velocity, unless it is too small to point anywhere.
pub fn heading<'a>(velocity: [Term<'a>; 2], otherwise: [Term<'a>; 2]) -> [Term<'a>; 2] {
    let is_still = (velocity[0].abs() + velocity[1].abs()).is_below(STILL);
    [0, 1].map(|axis| is_still.select(otherwise[axis], velocity[axis]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Graph;

    #[test]
    fn decay_holds_from_no_drag_to_a_strong_one() {
        for drag in [1e-9, 0.01, 2.0, 400.0] {
            for time in (1..=50).map(|n| f64::from(n) / 6.0) {
                let mut graph = Graph::new();
                let ids = graph.with_terms(|terms| {
                    let decay = Decay::new(Some(Drag::new(terms.constant(drag))), terms.constant(time));
                    [decay.kept, decay.reach, decay.fall].map(|term| term.id)
                });
                let reach = -(-drag * time).exp_m1() / drag;
                let fall = if drag < 1e-6 { time * time / 2.0 } else { (time - reach) / drag };
                for (id, wanted) in ids.into_iter().zip([1.0 - drag * reach, reach, fall]) {
                    let got = graph.as_constant(id).unwrap();
                    assert!((got - wanted).abs() < 1e-6 * wanted.max(1.0), "{drag} at {time}: {got}, not {wanted}");
                }
            }
        }
    }
}
