//! The exact solution of `v' = gravity − drag·v`, and particles that follow it from birth without being stepped.

use std::{
    f64::consts::{LN_2, LOG2_E},
    sync::OnceLock,
};

use crate::{
    ir::{Binary, Graph, Id, Particle, Program, Unary, column::*},
    simd::{Clock, Kernel, Machine, Pool, Run, Scratch, TAME},
};

/// A drag nearer to 0 is taken as this, which changes nothing that a float can show, and can be divided by.
const LEAST_DRAG: f64 = 1e-12;

/// What a velocity keeps of itself over `time`; the integral of that, which is how far it carries; and the integral
/// of that, which is how far gravity does.
pub fn decay(graph: &mut Graph, drag: Id, time: Id) -> [Id; 3] {
    if drag == Id::ZERO {
        let half = graph.with(Binary::Mul, time, 0.5);
        return [Id::ONE, time, graph.mul(half, time)];
    }
    let (size, least) = (graph.unary(Unary::Abs, drag), graph.constant(LEAST_DRAG));
    let slight = graph.binary(Binary::Less, size, least);
    let drag = graph.select(slight, least, drag);
    let (inverse, against) = (graph.div(Id::ONE, drag), graph.unary(Unary::Neg, drag));
    let exponent = graph.mul(time, against);

    // e^exponent = power · (1 + rest + rest² · series). Near 0, `power` is 1 and `rest` is the exponent, so the sums below
    // cancel exactly where the closed forms would lose all their digits.
    let bounded = graph.with(Binary::Max, exponent, -80.0);
    let bounded = graph.with(Binary::Min, bounded, 88.0);
    let [log2_e, half, ln_half] = [LOG2_E, 0.5, -LN_2].map(|number| graph.constant(number));
    let whole = graph.scale_add(bounded, log2_e, half);
    let whole = graph.unary(Unary::Floor, whole);
    let (power, rest) = (graph.unary(Unary::PowerOfTwo, whole), graph.scale_add(whole, ln_half, bounded));
    let squared = graph.mul(rest, rest);
    // In pairs of terms, which need not wait for each other.
    let series = [[5040.0, 720.0], [120.0, 24.0], [6.0, 2.0]].into_iter().fold(Id::ZERO, |sum, factorials| {
        let [odd, even] = factorials.map(|factorial| graph.constant(1.0 / factorial));
        let pair = graph.scale_add(rest, odd, even);
        graph.scale_add(sum, squared, pair)
    });
    let (both, drop) = (graph.scale_add(squared, series, rest), graph.sub(power, Id::ONE));
    let [kept, change] = [power, drop].map(|start| graph.scale_add(power, both, start));
    let (weight, gap) = (graph.mul(power, squared), graph.sub(drop, exponent));
    let gap = graph.scale_add(power, rest, gap);
    let gap = graph.scale_add(weight, series, gap);
    let (back, squared) = (graph.unary(Unary::Neg, inverse), graph.mul(inverse, inverse));
    [kept, graph.mul(change, back), graph.mul(gap, squared)]
}

/// The forces on a coasting pool. Its particles keep the place, velocity and rotation that they were born with, and
/// where they are now follows from their age; so a step costs them nothing but a look at the day of their death.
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

    /// Moves `p`, as it was born, on by `time`. `forces` are the two parts of gravity, then drag.
    pub fn follow(graph: &mut Graph, p: &mut Particle, forces: [Id; 3], time: Id) {
        let [kept, reach, fall] = decay(graph, forces[2], time);
        for axis in 0..2 {
            let (carried, gained) =
                (graph.scale_add(p.values[VX + axis], reach, p.values[X + axis]), graph.scale(forces[axis], reach));
            p.values[X + axis] = graph.scale_add(forces[axis], fall, carried);
            p.values[VX + axis] = graph.scale_add(p.values[VX + axis], kept, gained);
        }
        p.values[ROTATION] = graph.scale_add(p.values[SPIN], time, p.values[ROTATION]);
    }

    /// Makes a coasting pool an ordinary one, as if it had been stepped until `clock`.
    pub fn settle(self, pool: &mut Pool, clock: Clock, machine: &Machine, scratch: &mut Scratch) {
        static KERNELS: [OnceLock<Kernel>; 2] = [OnceLock::new(), OnceLock::new()];
        let dragged = self.drag != 0.0;
        let given = &[self.gravity[0], self.gravity[1], self.drag, clock.step as f32];
        let kernel = KERNELS[usize::from(dragged)].get_or_init(|| Kernel::new(&settling(dragged)));
        kernel.run(pool, pool.groups(), &Run::plain(machine, clock, given), scratch);
    }
}

fn settling(dragged: bool) -> Program {
    let mut program = Program::new();
    let graph = &mut program.graph;
    let [across, down, drag, step] = std::array::from_fn(|index| graph.given(index));
    let born = Particle::load(graph, FIRST_ATTR, Id::ZERO);
    let earlier = graph.sub(born.values[AGE], step);
    let [mut now, before] = [born.values[AGE], graph.binary(Binary::Max, earlier, Id::ZERO)].map(|time| {
        let mut p = born.clone();
        Coast::follow(graph, &mut p, [across, down, if dragged { drag } else { Id::ZERO }], time);
        p
    });
    for (column, change) in [(X, MOVED_X), (Y, MOVED_Y), (ROTATION, TURNED)] {
        now.values[change] = graph.sub(now.values[column], before.values[column]);
    }
    now.store(&mut program);
    program
}

/// Turns a vector by an angle.
pub fn rotate(graph: &mut Graph, [x, y]: [Id; 2], angle: Id) -> [Id; 2] {
    let (sin, cos) = (graph.unary(Unary::Sin, angle), graph.unary(Unary::Cos, angle));
    let (x_cos, y_sin, x_sin) = (graph.scale(x, cos), graph.scale(y, sin), graph.scale(x, sin));
    [graph.sub(x_cos, y_sin), graph.scale_add(y, cos, x_sin)]
}
