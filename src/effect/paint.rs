//! How particles are drawn, as one formula: it goes back along the last step to the moment drawn, and applies curves.

use std::f64::consts::TAU;

use super::{
    Between, Look,
    motion::{Coast, Drag, Flight},
};
use crate::{
    curve::Curve,
    ir::{Number, Particles, column::*},
    simd::{Drawn, ORDINARY, Painter},
};

/// Larger numbers are drawn as 0, so that a renderer's own sums stay finite.
const LARGEST: f64 = 1e15;
/// The most that a moderate moment, and a moderate look, multiply a length by.
const MOST_ZOOM: f32 = 5e3;
const MOST_GROWTH: f32 = 1e5;

pub const GIVEN: usize = 15;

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

/// A look, with what it is specialised on so that the usual ones do no more than they need.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    look: &'a Look,
    /// Set if the pool coasts.
    coasting: Option<Drag>,
    /// It coasts, and nothing can overflow or leave its range: see [`ORDINARY`]. Ages are taken from ticks, which is
    /// a column less to read.
    ordinary: bool,
    /// The moment drawn is not the end of a step.
    blended: bool,
    placed: bool,
    pivoted: bool,
}

impl Between {
    /// Whether it draws an ordinary particle at numbers below [`LARGEST`], given a moderate look.
    #[inline(always)]
    fn is_moderate(&self, Coast { gravity: [across, down], .. }: Coast) -> bool {
        let Self { matrix: [[a, b], [c, d], [x, y]], turn, zoom, .. } = *self;
        let placing = if self.placed {
            (b.abs() + c.abs() + turn.abs()) / MOST_ZOOM + (x.abs() + y.abs()) / ORDINARY
        } else {
            0.0
        };
        (a.abs() + d.abs() + zoom.abs()) * (1.0 / MOST_ZOOM) + (across.abs() + down.abs()) * (1.0 / ORDINARY) + placing
            < 1.0
    }

    #[inline]
    pub(super) fn given(&self) -> [f32; GIVEN] {
        let Self { lag, matrix: [[a, b], [c, d], [x, y]], turn, zoom, flip, fade, .. } = *self;
        let Coast { gravity: [across, down], drag } = self.coast.unwrap_or_default();
        [self.clock.step as f32, lag, turn, zoom, flip, fade, across, down, drag, a, c, x, b, d, y]
    }
}

impl Look {
    /// Whether it keeps an ordinary particle's colours from 0 to 1, and its size within bounds.
    pub(super) fn is_moderate(&self) -> bool {
        let most = |numbers: &[f32]| numbers.iter().fold(1.0, |most, number| number.abs().max(most));
        let is_share = |curve: &Curve| curve.bounds.iter().all(|bound| (0.0..=1.0).contains(bound));
        let factors = [&self.size.bounds[..], &self.scale.bounds, &self.frames[0], &self.frames[1], &self.pivot];
        factors.map(most).iter().product::<f32>() < MOST_GROWTH
            && self.gradient.iter().chain([&self.alpha]).all(is_share)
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
    /// Every [number](Self::number) is below this.
    pub const COUNT: usize = 5 << 4;

    /// The case that assumes nothing of the particles, and leaves out the pivot.
    #[inline(always)]
    pub fn exact(look: &'a Look, at: &Between) -> Self {
        let coasting = at.coast.map(|coast| Drag::suiting(coast.drag, f32::INFINITY));
        Self { look, coasting, ordinary: false, blended: at.lag != 0.0, placed: at.placed, pivoted: false }
    }

    /// The cheapest case for a pool's sprites. `moderate` is [`Look::is_moderate`].
    #[inline(always)]
    pub fn of_sprites(look: &'a Look, at: &Between, moderate: bool) -> Self {
        let case = Self { pivoted: look.pivot != [0.5; 2], ..Self::exact(look, at) };
        match at.coast.zip(at.ordinary) {
            Some((coast, drag)) if moderate && at.is_moderate(coast) => {
                Self { coasting: Some(drag), ordinary: true, ..case }
            }
            _ => case,
        }
    }

    #[inline(always)]
    pub fn number(&self) -> usize {
        let bits = [self.ordinary, self.blended, self.placed, self.pivoted];
        bits.into_iter()
            .fold(self.coasting.map_or(4, |drag| drag as usize), |number, bit| 2 * number + usize::from(bit))
    }

    /// How far a step's number is shifted to give the clock that it counts ages by.
    #[inline(always)]
    pub fn clock_shift(&self) -> u32 {
        if self.ordinary { TICK_BITS } else { 0 }
    }

    #[inline(always)]
    fn sane<N: Number>(&self, value: N) -> N {
        if self.ordinary { value } else { sane(value) }
    }

    /// A particle at the moment drawn, with its width and height, and how far along its curves it is.
    #[inline(always)]
    fn moment<P: Particles>(&self, p: P) -> (Flight<P::Number>, [P::Number; 2], P::Number) {
        let (step, lag, size) = (p.given(given::STEP), p.given(given::LAG), p.column(SIZE));
        let mut size = [size * p.column(SCALE_X), size * p.column(SCALE_Y)];
        let (mut age, mut then) = (step, step);
        let aging = self.look.is_curved() && !self.look.along_beam;
        if aging || self.coasting.is_some() {
            // In floats, which is near enough for the eye and several times quicker than the exact age.
            age = match self.ordinary {
                true => p.since(STARTED) * (step * step.of(1.0 / f64::from(1 << TICK_BITS))),
                false => p.since(BORN).mul_add(step, p.column(AGE)),
            };
            then = if self.blended { age - lag * step } else { age };
        }
        // A newborn goes back no further than its birth.
        let time = if self.blended { age.of(0.0).max(then) } else { age };
        let t = match aging {
            true if self.ordinary => (time / p.column(LIFETIME)).min(age.of(1.0)),
            true => unit(then / p.column(LIFETIME)),
            false => p.column(U),
        };
        if let Some(kind) = self.coasting {
            let (gravity, drag) =
                ([p.given(given::GRAVITY), p.given(given::GRAVITY + 1)], (kind, p.given(given::DRAG)));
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
        let size =
            [self.sane(width * (zoom * shape[0]) * curves), self.sane(height * (zoom * flip * shape[1]) * curves)];
        if look.aligned {
            // −0 is taken as 0, so that a still particle points right.
            rotation = rotation + vy.atan2(vx.abs().if_below(f32::MIN_POSITIVE.into(), vx.of(0.0), vx));
        }
        let rotation = self.sane(rotation.mul_add(flip, turn * flip));
        if self.pivoted {
            let across = size[0] * t.of(0.5 - f64::from(look.pivot[0]));
            let (down, (sin, cos)) = (size[1] * t.of(0.5 - f64::from(look.pivot[1])), rotation.sin_cos());
            (x, y) = (x + across * cos - down * sin, y + across * sin + down * cos);
        }
        let mut color = [p.column(R), p.column(G), p.column(B), p.column(ALPHA) * follow(&look.alpha, t)];
        for (channel, curve) in color.iter_mut().zip(&look.gradient) {
            *channel = *channel * follow(curve, t);
            *channel = if self.ordinary { *channel } else { unit(*channel) };
        }
        color[3] = color[3] * fade;
        Drawn { position: [self.sane(x), self.sane(y)], size, rotation, color, frame }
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
