//! The exact solution of `v' = gravity − drag·v`, and particles that follow it from birth without being stepped.

use std::{
    f64::consts::{LN_2, LOG2_E},
    sync::OnceLock,
};

use crate::{
    ir::{Id, Number, Particle, Particles, Program, column::*},
    simd::{Clock, Kernel, Machine, Pool, Run, Scratch, TAME},
};

/// A drag nearer to 0 is taken as this, which changes nothing that a float can show, and can be divided by.
const LEAST_DRAG: f64 = 1e-12;
/// Past this, a velocity is as good as gone, or with a negative drag about to overflow.
pub const LARGEST_EXPONENT: f64 = 86.0;

/// What a velocity keeps of itself over `time`; the integral of that, which is how far it carries; and the integral
/// of that, which is how far gravity does.
#[inline(always)]
pub fn decay<N: Number>(drag: Option<N>, time: N) -> [N; 3] {
    let (one, half) = (time.of(1.0), time.of(0.5));
    let Some(drag) = drag else { return [one, time, time * half * time] };
    let drag = drag.abs().if_below(LEAST_DRAG, drag.of(LEAST_DRAG), drag);
    let (inverse, exponent) = (one / drag, time * -drag);

    // e^exponent = power · (1 + rest + rest² · series). Near 0, `power` is 1 and `rest` is the exponent, so the sums
    // below cancel exactly where the closed forms would lose all their digits.
    let time_felt = time.min(time.of(LARGEST_EXPONENT) * inverse.abs());
    let (bounded, whole) = (time_felt * -drag, time_felt.mul_add(drag * time.of(-LOG2_E), half).floor());
    let (power, rest) = (whole.power_of_two(), whole.mul_add(time.of(-LN_2), bounded));
    let (squared, mut series) = (rest * rest, rest.mul_add(time.of(1.0 / 5040.0), time.of(1.0 / 720.0)));
    // In pairs of terms, which need not wait for each other.
    for [odd, even] in [[120.0, 24.0], [6.0, 2.0]] {
        series = series.mul_add(squared, rest.mul_add(time.of(1.0 / odd), time.of(1.0 / even)));
    }
    let (both, drop) = (squared.mul_add(series, rest), power - one);
    let gap = (power * squared).mul_add(series, power.mul_add(rest, drop - exponent));
    [power.mul_add(both, power), power.mul_add(both, drop) * -inverse, gap * (inverse * inverse)]
}

/// Which way [`decay`] is worked out for a coasting particle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drag {
    #[default]
    None,
    /// Drag times age is at most 1, or at most 4, so that a short polynomial will do.
    Light,
    Firm,
    Any,
}

impl Drag {
    /// The cheapest that holds for ages up to `oldest`.
    #[inline]
    pub fn suiting(drag: f32, oldest: f32) -> Self {
        match drag * oldest {
            _ if drag == 0.0 => Self::None,
            ..=1.0 => Self::Light,
            ..=4.0 => Self::Firm,
            _ => Self::Any,
        }
    }

    #[inline(always)]
    pub fn decay<N: Number>(self, drag: N, time: N) -> [N; 3] {
        // These meet (e⁻ᶻ − 1 + z) / z² at the Chebyshev nodes of their ranges, and are within 3e-7 between them.
        const LIGHT: [f64; 5] = [0.499999714, -0.166652348, 0.0415505593, -0.00799843175, 0.000980199479];
        const FIRM: [f64; 8] = [
            0.499999859,
            -0.166662147,
            0.041642552,
            -0.00828357411,
            0.00133738509,
            -0.00016844273,
            1.44862571e-5,
            -6.13993415e-7,
        ];
        let z = drag * time;
        let series = match self {
            Self::None => return decay(None, time),
            Self::Light => polynomial(z, LIGHT),
            Self::Firm => polynomial(z, FIRM),
            Self::Any => return decay(Some(drag), time),
        };
        let (fall, reach) = (time * time * series, time - z * time * series);
        [time.of(1.0) - drag * reach, reach, fall]
    }
}

/// `terms` go from the constant up. They are taken in pairs, which need not wait for each other.
#[inline(always)]
fn polynomial<N: Number, const TERMS: usize>(z: N, terms: [f64; TERMS]) -> N {
    let ((pairs, odd), squared) = (terms.as_chunks(), z * z);
    let mut sum = z.of(odd.first().copied().unwrap_or_default());
    for &[even, odd] in pairs.iter().rev() {
        sum = sum.mul_add(squared, z.mul_add(z.of(odd), z.of(even)));
    }
    sum
}

/// Where a particle is and how it moves.
#[derive(Clone, Copy)]
pub struct Flight<N> {
    pub position: [N; 2],
    pub velocity: [N; 2],
    pub rotation: N,
}

impl<N: Number> Flight<N> {
    /// As the pool has it.
    #[inline(always)]
    pub fn stored(p: impl Particles<Number = N>) -> Self {
        Self {
            position: [p.column(X), p.column(Y)],
            velocity: [p.column(VX), p.column(VY)],
            rotation: p.column(ROTATION),
        }
    }

    /// `time` later than the pool has it.
    #[inline(always)]
    pub fn after(p: impl Particles<Number = N>, time: N, gravity: [N; 2], (kind, drag): (Drag, N)) -> Self {
        let ([kept, reach, fall], mut flight) = (kind.decay(drag, time), Self::stored(p));
        for (axis, gravity) in gravity.into_iter().enumerate() {
            flight.position[axis] = gravity.mul_add(fall, flight.velocity[axis].mul_add(reach, flight.position[axis]));
            flight.velocity[axis] = flight.velocity[axis].mul_add(kept, gravity * reach);
        }
        Self { rotation: p.column(SPIN).mul_add(time, flight.rotation), ..flight }
    }
}

/// The forces on a coasting pool. Its particles keep the place, velocity and rotation that they were born with, and
/// where they are now follows from their age; so a step costs them nothing but a look at when they die.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coast {
    pub gravity: [f32; 2],
    pub drag: f32,
}

impl Coast {
    /// `None` for forces that could carry a particle to infinity, which only a step would notice.
    #[inline]
    pub fn new(gravity: [f64; 2], drag: f64) -> Option<Self> {
        let (gravity, drag) = (gravity.map(|part| part as f32), drag as f32);
        (gravity[0].abs() + gravity[1].abs() < TAME && (0.0..TAME).contains(&drag)).then_some(Self { gravity, drag })
    }

    /// Makes a coasting pool an ordinary one, as if it had been stepped until `clock`.
    pub fn settle(self, pool: &mut Pool, clock: Clock, machine: &Machine, scratch: &mut Scratch) {
        static KERNELS: [OnceLock<Kernel>; 2] = [OnceLock::new(), OnceLock::new()];
        let dragged = self.drag != 0.0;
        let given = &[self.gravity[0], self.gravity[1], self.drag, clock.step as f32];
        let kernel = KERNELS[usize::from(dragged)].get_or_init(|| machine.set_up(|| Kernel::new(&settling(dragged))));
        kernel.run(pool, pool.groups(), &Run::plain(machine, clock, given), scratch);
    }
}

fn settling(dragged: bool) -> Program {
    let mut program = Program::new();
    let age = Particle::load(&mut program.graph, FIRST_ATTR, Id::ZERO).values[AGE];
    program.stores = program.graph.with_terms(|p| {
        let (age, [across, down, drag, step]) = (p.term(age), std::array::from_fn(|index| p.given(index)));
        let times = [age, (age - step).max(age.of(0.0))];
        let [now, before] = times
            .map(|time| Flight::after(p, time, [across, down], (if dragged { Drag::Any } else { Drag::None }, drag)));
        let mut stores = vec![(ROTATION, now.rotation.id), (TURNED, (now.rotation - before.rotation).id)];
        for axis in 0..2 {
            let moved = now.position[axis] - before.position[axis];
            stores.extend([
                (X + axis, now.position[axis].id),
                (VX + axis, now.velocity[axis].id),
                (MOVED_X + axis, moved.id),
            ]);
        }
        stores
    });
    program
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_work_out_drag_holds_over_the_ages_that_it_is_chosen_for() {
        for (oldest, kind) in [(0.5, Drag::Light), (2.0, Drag::Firm), (9.0, Drag::Any)] {
            assert_eq!(Drag::suiting(2.0, oldest as f32), kind);
            for time in (1..=50).map(|n| oldest * f64::from(n) / 50.0) {
                let mut program = Program::new();
                let ids = program.graph.with_terms(|terms| {
                    let one = terms.term(Id::ONE);
                    kind.decay(one.of(2.0), one.of(time)).map(|term| term.id)
                });
                let reach = -(-2.0 * time).exp_m1() / 2.0;
                for (id, wanted) in ids.into_iter().zip([1.0 - 2.0 * reach, reach, (time - reach) / 2.0]) {
                    let got = program.graph.as_constant(id).unwrap();
                    assert!((got - wanted).abs() < 3e-6, "{kind:?} at {time}: {got}, not {wanted}");
                }
            }
        }
    }
}
