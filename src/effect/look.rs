//! How particles are drawn, as programs: they go back along the last step to the moment drawn, and apply curves.

use std::{f64::consts::TAU, sync::OnceLock};

use super::motion::{Coast, rotate};
use crate::{
    Sprite,
    curve::Curve,
    ir::{Binary, Graph, Id, Node, Particle, Program, Unary, column::*},
    simd::{Clock, Drawn, Kernel, Machine, Pool, Run, Scratch},
};

/// Larger numbers are drawn as 0, so that a renderer's own sums stay finite.
const LARGEST: f64 = 1e15;

/// How an emitter's particles look, beyond their attributes.
pub struct Look {
    pub size: Curve,
    pub scale: Curve,
    pub alpha: Curve,
    pub gradient: [Curve; 4],
    pub frame: Curve,
    /// Each frame's width and height, for a `size` of 1.
    pub frames: Vec<[f32; 2]>,
    pub pivot: [f32; 2],
    pub aligned: bool,
    /// Curves run along `u`, not over the lifetime.
    pub along_beam: bool,
    pub kernels: Kernels,
}

/// One for each [`Case`], made when it is first drawn.
#[derive(Default)]
pub struct Kernels([OnceLock<Box<Kernel>>; 32]);

/// What a program is specialised on, so that the usual ones do no more than they need.
#[derive(Clone, Copy)]
struct Case {
    coasting: bool,
    dragged: bool,
    /// The moment drawn is not the end of a step.
    blended: bool,
    placed: bool,
    pivoted: bool,
}

/// The moment to draw, and how an emitter's space then maps to the frame's.
#[derive(Clone, Copy, Debug)]
pub struct Between {
    pub clock: Clock,
    /// The share of the last step to go back by.
    pub lag: f32,
    /// The columns of the matrix that maps positions, then the translation.
    pub matrix: [[f32; 2]; 3],
    /// Unless this is set, the matrix only scales.
    pub placed: bool,
    /// Added to rotations.
    pub turn: f32,
    /// Multiplies sizes.
    pub zoom: f32,
    /// −1 in a y-up frame, else 1.
    pub flip: f32,
    pub fade: f32,
    pub intensity: f32,
    pub coast: Option<Coast>,
}

impl Between {
    /// The end of a step, in the emitter's own space.
    pub fn unmoved(clock: Clock) -> Between {
        let matrix = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
        Between {
            clock,
            lag: 0.0,
            matrix,
            placed: false,
            turn: 0.0,
            zoom: 1.0,
            flip: 1.0,
            fade: 1.0,
            intensity: 1.0,
            coast: None,
        }
    }

    /// In the order that [`Look::program`] takes them.
    #[inline]
    fn given(&self) -> [f32; 15] {
        let Self { lag, matrix: [[a, b], [c, d], [x, y]], turn, zoom, flip, fade, .. } = *self;
        let Coast { gravity: [across, down], drag } = self.coast.unwrap_or_default();
        [self.clock.step as f32, lag, a, b, c, d, x, y, turn, zoom, flip, fade, across, down, drag]
    }
}

impl Look {
    /// Writes a sprite for each live particle to the start of `out`, and may scribble on the rest. `next` is as
    /// in [`Run`].
    #[inline]
    pub fn pack(
        &self,
        (pool, next): (&Pool, Option<&Pool>),
        at: &Between,
        machine: &Machine,
        scratch: &mut Scratch,
        out: &mut [Sprite],
    ) {
        let kernel = self.kernel(at, self.pivot != [0.5; 2]);
        kernel.pack(pool, &Run { next, ..Run::plain(machine, at.clock, &at.given()) }, scratch, at.intensity, out);
    }

    /// Calls `visit` with the place and look of each live particle, oldest first. The pivot is not applied.
    pub fn each(
        &self,
        pool: &Pool,
        at: &Between,
        machine: &Machine,
        scratch: &mut Scratch,
        visit: &mut dyn FnMut(usize, &Drawn),
    ) {
        self.kernel(at, false).each(pool, &Run::plain(machine, at.clock, &at.given()), scratch, visit);
    }

    #[inline]
    fn kernel(&self, at: &Between, pivoted: bool) -> &Kernel {
        let (coasting, dragged) = (at.coast.is_some(), at.coast.is_some_and(|coast| coast.drag != 0.0));
        let (blended, placed) = (at.lag != 0.0, at.placed);
        let index =
            [coasting, dragged, blended, placed, pivoted].into_iter().fold(0, |n, bit| 2 * n + usize::from(bit));
        let make = || Box::new(Kernel::new(&self.program(Case { coasting, dragged, blended, placed, pivoted })));
        self.kernels.0[index].get_or_init(make)
    }

    fn program(&self, case: Case) -> Program {
        let mut program = Program::new();
        let graph = &mut program.graph;
        let [step, lag, a, b, c, d, x, y, turn, zoom, flip, fade, across, down, drag] =
            std::array::from_fn(|index| graph.given(index));
        let only_if = |holds: bool, value: Id| if holds { value } else { Id::ZERO };

        // In floats, which is near enough for the eye and several times quicker than the exact age.
        let (mut p, stored) = (Particle::load(graph, FIRST_ATTR, Id::ZERO), graph.column(AGE));
        let steps = graph.add_node(Node::StepsSince([p.values[BORN]]));
        let (age, lag) = (graph.scale_add(steps, step, stored), only_if(case.blended, lag));
        let behind = graph.scale(lag, step);
        let then = graph.sub(age, behind);
        let share = graph.div(then, p.values[LIFETIME]);
        let t = if self.along_beam { p.values[U] } else { unit(graph, share) };

        let mut size = [SCALE_X, SCALE_Y].map(|scale| graph.mul(p.values[SIZE], p.values[scale]));
        if case.coasting {
            // A newborn goes back no further than its birth.
            let time = if case.blended { graph.binary(Binary::Max, Id::ZERO, then) } else { age };
            let (rotation, spin) = (p.values[ROTATION], p.values[SPIN]);
            Coast::follow(graph, &mut p, [across, down, only_if(case.dragged, drag)], time);
            if case.blended {
                let (now, turned, back) =
                    (graph.scale_add(spin, age, rotation), graph.mul(spin, step), graph.sub(age, time));
                let (turned, rate) = (shortest(graph, turned), graph.div(Id::ONE, step));
                let back = graph.mul(back, rate);
                p.values[ROTATION] = earlier(graph, now, turned, back);
            }
        } else {
            p.values[TURNED] = shortest(graph, p.values[TURNED]);
            for (column, change) in [(X, MOVED_X), (Y, MOVED_Y), (ROTATION, TURNED)] {
                p.values[column] = earlier(graph, p.values[column], p.values[change], lag);
            }
            size = [0, 1].map(|axis| earlier(graph, size[axis], p.values[GREW_X + axis], lag));
        }

        let [b, c, x, y] = [b, c, x, y].map(|part| only_if(case.placed, part));
        let mut position = [[a, c, x], [b, d, y]].map(|[by_x, by_y, origin]| {
            let part = graph.scale_add(p.values[Y], by_y, origin);
            graph.scale_add(p.values[X], by_x, part)
        });
        let (frame, shape) = self.frame(graph, p.values[FRAME], t);
        let [sized, scaled] = [&self.size, &self.scale].map(|curve| follow(graph, curve, t));
        let (curves, flipped) = (graph.mul(sized, scaled), graph.mul(zoom, flip));
        let size = [(0, zoom), (1, flipped)].map(|(axis, zoom)| {
            let side = [zoom, shape[axis], curves].into_iter().fold(size[axis], |side, factor| graph.mul(side, factor));
            sane(graph, side)
        });
        let mut rotation = p.values[ROTATION];
        if self.aligned {
            // −0 is taken as 0, so that a still particle points right.
            let still = graph.binary(Binary::Equal, p.values[VX], Id::ZERO);
            let vx = graph.select(still, Id::ZERO, p.values[VX]);
            let heading = graph.binary(Binary::Atan2, p.values[VY], vx);
            rotation = graph.add(rotation, heading);
        }
        let turn = graph.mul(turn, flip);
        let rotation = graph.scale_add(rotation, flip, turn);
        let rotation = sane(graph, rotation);
        if case.pivoted {
            let offset = [0, 1].map(|axis| graph.with(Binary::Mul, size[axis], 0.5 - f64::from(self.pivot[axis])));
            let offset = rotate(graph, offset, rotation);
            position = [0, 1].map(|axis| graph.add(position[axis], offset[axis]));
        }

        let faded = follow(graph, &self.alpha, t);
        p.values[ALPHA] = graph.mul(p.values[ALPHA], faded);
        let mut color = [0, 1, 2, 3].map(|channel| {
            let tint = follow(graph, &self.gradient[channel], t);
            let tinted = graph.mul(p.values[R + channel], tint);
            unit(graph, tinted)
        });
        color[3] = graph.mul(color[3], fade);
        let position = position.map(|part| sane(graph, part));
        program.exports = Drawn { position, size, rotation, color, frame }.into_exports();
        program
    }

    /// The frame to show, with the width and height that it has for a size of 1.
    fn frame(&self, graph: &mut Graph, attribute: Id, t: Id) -> (Id, [Id; 2]) {
        let (count, mut frame) = (self.frames.len() as f64, Id::ZERO);
        if count > 1.0 {
            let added = follow(graph, &self.frame, t);
            let sum = graph.add(attribute, added);
            let sum = sane(graph, sum);
            let whole = graph.unary(Unary::Floor, sum);
            let rounds = graph.with(Binary::Div, whole, count);
            let (rounds, back) = (graph.unary(Unary::Floor, rounds), graph.constant(-count));
            let wrapped = graph.scale_add(rounds, back, whole);
            let wrapped = graph.binary(Binary::Max, Id::ZERO, wrapped);
            frame = graph.with(Binary::Min, wrapped, count - 1.0);
        }
        let shape = [0, 1].map(|axis| {
            let sides: Vec<Id> = self.frames.iter().map(|frame| graph.constant(frame[axis].into())).collect();
            if sides.iter().all(|&side| side == sides[0]) { sides[0] } else { graph.lookup(frame, &sides) }
        });
        (frame, shape)
    }
}

fn follow(graph: &mut Graph, curve: &Curve, t: Id) -> Id {
    let start = graph.constant(curve.start.into());
    curve.ramps.iter().fold(start, |sum, ramp| {
        let past = graph.with(Binary::Sub, t, ramp.from.into());
        let mut share = graph.with(Binary::Mul, past, ramp.slope.into());
        // `t` is from 0 to 1, so the first and last ramps often need only one bound.
        if ramp.from > 0.0 {
            share = graph.binary(Binary::Max, Id::ZERO, share);
        }
        if (1.0 - ramp.from) * ramp.slope > 1.0 {
            share = graph.binary(Binary::Min, share, Id::ONE);
        }
        let rise = graph.constant(ramp.rise.into());
        graph.scale_add(share, rise, sum)
    })
}

/// `now`, taken back by a share of its `change`.
fn earlier(graph: &mut Graph, now: Id, change: Id, share: Id) -> Id {
    let undone = graph.scale(change, share);
    graph.sub(now, undone)
}

/// The shortest turn that ends where `angle` does.
fn shortest(graph: &mut Graph, angle: Id) -> Id {
    let [per_radian, half, back] = [1.0 / TAU, 0.5, -TAU].map(|number| graph.constant(number));
    let turns = graph.scale_add(angle, per_radian, half);
    let turns = graph.unary(Unary::Floor, turns);
    let shortest = graph.scale_add(turns, back, angle);
    sane(graph, shortest)
}

/// `value` from 0 to 1, with NaN as 0.
fn unit(graph: &mut Graph, value: Id) -> Id {
    let positive = graph.binary(Binary::Max, Id::ZERO, value);
    graph.binary(Binary::Min, positive, Id::ONE)
}

fn sane(graph: &mut Graph, value: Id) -> Id {
    let size = graph.unary(Unary::Abs, value);
    let fits = graph.with(Binary::Less, size, LARGEST);
    graph.select(fits, value, Id::ZERO)
}
