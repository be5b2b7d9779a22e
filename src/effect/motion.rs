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
    pub fn after(p: impl Particles<Number = N>, time: N, gravity: [N; 2], drag: Option<N>) -> Self {
        let ([kept, reach, fall], mut flight) = (decay(drag, time), Self::stored(p));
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
        let [now, before] = times.map(|time| Flight::after(p, time, [across, down], dragged.then_some(drag)));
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
