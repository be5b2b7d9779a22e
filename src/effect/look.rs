//! How particles are drawn, as one formula: it goes back along the last step to the moment drawn, and applies curves.

use std::{f64::consts::TAU, sync::OnceLock};

use super::motion::{Coast, Flight};
use crate::{
    Sprite,
    curve::Curve,
    ir::{Number, Particles, column::*},
    simd::{Clock, Drawn, Kernel, Machine, Painter, Pool, Run, Scratch},
};

/// Larger numbers are drawn as 0, so that a renderer's own sums stay finite.
const LARGEST: f64 = 1e15;

/// Where each part of a [`Between`] is among a run's given values.
mod given {
    pub const STEP: usize = 0;
    pub const LAG: usize = 1;
    pub const TURN: usize = 2;
    pub const ZOOM: usize = 3;
    pub const FLIP: usize = 4;
    pub const FADE: usize = 5;
    pub const GRAVITY: usize = 6;
    pub const DRAG: usize = 8;
    /// The rows of the matrix.
    pub const TO_X: usize = 9;
    pub const TO_Y: usize = 12;
}

/// How an emitter's particles look, beyond their attributes.
pub struct Look {
    pub size: Curve,
    pub scale: Curve,
    pub alpha: Curve,
    pub gradient: [Curve; 4],
    pub frame: Curve,
    /// Each frame's width, and each frame's height, for a `size` of 1.
    pub frames: [Vec<f32>; 2],
    pub frames_alike: bool,
    pub pivot: [f32; 2],
    pub aligned: bool,
    /// Curves run along `u`, not over the lifetime.
    pub along_beam: bool,
    pub kernels: Kernels,
}

/// One for each [`Case`], made when it is first drawn.
#[derive(Default)]
pub struct Kernels([OnceLock<Box<Kernel>>; 32]);

/// A look, with what it is specialised on so that the usual ones do no more than they need.
#[derive(Clone, Copy)]
struct Case<'a> {
    look: &'a Look,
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

    #[inline]
    fn given(&self) -> [f32; 15] {
        let Self { lag, matrix: [[a, b], [c, d], [x, y]], turn, zoom, flip, fade, .. } = *self;
        let Coast { gravity: [across, down], drag } = self.coast.unwrap_or_default();
        [self.clock.step as f32, lag, turn, zoom, flip, fade, across, down, drag, a, c, x, b, d, y]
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
        let (case, given) = (Case::new(self, at, self.pivot != [0.5; 2]), at.given());
        case.cached(machine).pack(
            &case,
            pool,
            &Run { next, ..Run::plain(machine, at.clock, &given) },
            scratch,
            (at.intensity, out),
        );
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
        Case::new(self, at, false).cached(machine).each(
            pool,
            &Run::plain(machine, at.clock, &at.given()),
            scratch,
            visit,
        );
    }

    #[inline(always)]
    fn is_curved(&self) -> bool {
        let [r, g, b, a] = &self.gradient;
        [&self.size, &self.scale, &self.alpha, &self.frame, r, g, b, a].iter().any(|curve| !curve.ramps.is_empty())
    }

    /// The frame to show, with the width and height that it has for a size of 1.
    #[inline(always)]
    fn frame<N: Number>(&self, attribute: N, t: N) -> (N, [N; 2]) {
        let (count, zero) = (self.frames[0].len() as f64, t.of(0.0));
        let mut shape = [t.of(self.frames[0][0].into()), t.of(self.frames[1][0].into())];
        if count == 1.0 {
            return (zero, shape);
        }
        let whole = sane(attribute + follow(&self.frame, t)).floor();
        let frame = zero.max((whole / t.of(count)).floor().mul_add(t.of(-count), whole)).min(t.of(count - 1.0));
        for (side, sides) in shape.iter_mut().zip(&self.frames).filter(|_| !self.frames_alike) {
            *side = frame.pick(sides);
        }
        (frame, shape)
    }
}

impl<'a> Case<'a> {
    #[inline(always)]
    fn new(look: &'a Look, at: &Between, pivoted: bool) -> Self {
        let (coasting, dragged) = (at.coast.is_some(), at.coast.is_some_and(|coast| coast.drag != 0.0));
        Self { look, coasting, dragged, blended: at.lag != 0.0, placed: at.placed, pivoted }
    }

    #[inline(always)]
    fn cached(&self, machine: &Machine) -> &'a Kernel {
        let bits = [self.coasting, self.dragged, self.blended, self.placed, self.pivoted];
        let index = bits.into_iter().fold(0, |index, bit| 2 * index + usize::from(bit));
        self.look.kernels.0[index].get_or_init(|| machine.set_up(|| Box::new(self.kernel())))
    }

    /// A particle at the moment drawn, with its width and height, and how far along its curves it is.
    #[inline(always)]
    fn moment<P: Particles>(&self, p: P) -> (Flight<P::Number>, [P::Number; 2], P::Number) {
        let (step, lag, size) = (p.given(given::STEP), p.given(given::LAG), p.column(SIZE));
        let mut size = [size * p.column(SCALE_X), size * p.column(SCALE_Y)];
        let (mut age, mut then) = (step, step);
        let aging = self.look.is_curved() && !self.look.along_beam;
        if aging || self.coasting {
            // In floats, which is near enough for the eye and several times quicker than the exact age.
            age = p.steps_since_birth().mul_add(step, p.column(AGE));
            then = if self.blended { age - lag * step } else { age };
        }
        let t = if aging { unit(then / p.column(LIFETIME)) } else { p.column(U) };
        if self.coasting {
            // A newborn goes back no further than its birth.
            let time = if self.blended { age.of(0.0).max(then) } else { age };
            let (gravity, drag) =
                ([p.given(given::GRAVITY), p.given(given::GRAVITY + 1)], self.dragged.then_some(p.given(given::DRAG)));
            let mut flight = Flight::after(p, time, gravity, drag);
            if self.blended && self.look.aligned {
                // As for one that is stepped. At its birth it may have had no velocity to point along.
                flight.velocity = Flight::after(p, age, gravity, drag).velocity;
            }
            if self.blended {
                let (spin, back) = (p.column(SPIN), (time - age) * (step.of(1.0) / step));
                flight.rotation = shortest(spin * step).mul_add(back, spin.mul_add(age, p.column(ROTATION)));
            }
            return (flight, size, t);
        }
        let mut flight = Flight::stored(p);
        if self.blended {
            flight.rotation = shortest(p.column(TURNED)).mul_add(-lag, flight.rotation);
            for (axis, side) in size.iter_mut().enumerate() {
                flight.position[axis] = p.column(MOVED_X + axis).mul_add(-lag, flight.position[axis]);
                *side = p.column(GREW_X + axis).mul_add(-lag, *side);
            }
        }
        (flight, size, t)
    }
}

impl Painter for Case<'_> {
    #[inline(always)]
    fn paint<P: Particles>(&self, p: P) -> Drawn<P::Number> {
        let (look, turn, zoom, flip, fade) =
            (self.look, p.given(given::TURN), p.given(given::ZOOM), p.given(given::FLIP), p.given(given::FADE));
        let (Flight { position: [x, y], velocity: [vx, vy], mut rotation }, [width, height], t) = self.moment(p);
        let [mut x, mut y] = match self.placed {
            true => [
                x.mul_add(p.given(given::TO_X), y.mul_add(p.given(given::TO_X + 1), p.given(given::TO_X + 2))),
                x.mul_add(p.given(given::TO_Y), y.mul_add(p.given(given::TO_Y + 1), p.given(given::TO_Y + 2))),
            ],
            false => [x * p.given(given::TO_X), y * p.given(given::TO_Y + 1)],
        };
        let ((frame, shape), curves) = (look.frame(p.column(FRAME), t), follow(&look.size, t) * follow(&look.scale, t));
        let size = [sane(width * (zoom * shape[0]) * curves), sane(height * (zoom * flip * shape[1]) * curves)];
        if look.aligned {
            // −0 is taken as 0, so that a still particle points right.
            rotation = rotation + vy.atan2(vx.abs().if_below(f32::MIN_POSITIVE.into(), vx.of(0.0), vx));
        }
        let rotation = sane(rotation.mul_add(flip, turn * flip));
        if self.pivoted {
            let across = size[0] * t.of(0.5 - f64::from(look.pivot[0]));
            let (down, (sin, cos)) = (size[1] * t.of(0.5 - f64::from(look.pivot[1])), rotation.sin_cos());
            (x, y) = (x + across * cos - down * sin, y + across * sin + down * cos);
        }
        let mut color = [p.column(R), p.column(G), p.column(B), p.column(ALPHA) * follow(&look.alpha, t)];
        for (channel, curve) in color.iter_mut().zip(&look.gradient) {
            *channel = unit(*channel * follow(curve, t));
        }
        color[3] = color[3] * fade;
        Drawn { position: [sane(x), sane(y)], size, rotation, color, frame }
    }
}

/// A curve's value at a `t` from 0 to 1.
#[inline(always)]
fn follow<N: Number>(curve: &Curve, t: N) -> N {
    let mut sum = t.of(curve.start.into());
    for ramp in &curve.ramps {
        let mut share = (t - t.of(ramp.from.into())) * t.of(ramp.slope.into());
        // The first and last ramps often need only one bound.
        if ramp.from > 0.0 {
            share = t.of(0.0).max(share);
        }
        if (1.0 - ramp.from) * ramp.slope > 1.0 {
            share = share.min(t.of(1.0));
        }
        sum = share.mul_add(t.of(ramp.rise.into()), sum);
    }
    sum
}

/// The shortest turn that ends where `angle` does.
#[inline(always)]
fn shortest<N: Number>(angle: N) -> N {
    sane(angle.mul_add(angle.of(1.0 / TAU), angle.of(0.5)).floor().mul_add(angle.of(-TAU), angle))
}

/// `value` from 0 to 1, with NaN as 0.
#[inline(always)]
fn unit<N: Number>(value: N) -> N {
    value.of(0.0).max(value).min(value.of(1.0))
}

#[inline(always)]
fn sane<N: Number>(value: N) -> N {
    value.abs().if_below(LARGEST, value, value.of(0.0))
}
