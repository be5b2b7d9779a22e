//! How particles are drawn, as one formula: it goes back along the last step to the moment drawn, and applies curves.

use std::f64::consts::TAU;

use super::{
    curves::follow,
    description::{Emitter, Look, Order},
    keys::{GREATEST_INTENSITY, Key},
    motion::{Flight, Forces, GivenForces, heading},
    residual::MANY_RADIANS,
};
use crate::{
    Blend,
    compile::Rule,
    ir::{
        Binary, LARGE, Node, Particle, Program, Term, Terms, Unary,
        column::*,
        surface::{MOST_READINGS, Reading},
    },
};

/// Larger numbers are drawn as 0, so that a renderer's own sums stay finite.
pub const LARGEST: f64 = 1e15;
/// They still do with a size that curves multiply by up to this.
const MODEST: f32 = 1e3;

/// One instance of an emitter, at the moment drawn.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// The instance's steps so far.
    pub now: u32,
    /// Seconds in its step.
    pub step: f32,
    /// The share of the last step to go back by.
    pub lag: f32,
    pub fade: f32,
    pub intensity: f32,
    pub forces: Forces,
    /// How far the instance went in its last step.
    pub travel: [f32; 2],
    pub placement: Placement,
}

/// How an emitter's space maps to the frame's.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// Multiplies sizes.
    pub zoom: f32,
    /// Multiplies heights as well.
    pub stretch: f32,
    /// Added to rotations. This and the rest are read only for local space.
    pub turn: f32,
    pub facing: f32,
    /// The columns of the matrix that maps positions, then the translation.
    pub matrix: [[f32; 2]; 3],
}

impl Placement {
    pub const IDENTITY: Self =
        Self { zoom: 1.0, stretch: 1.0, turn: 0.0, facing: 1.0, matrix: [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]] };
}

/// Where each part of a [`Moment`] is among its words.
mod word {
    pub const LAG: usize = 1;
    pub const FADE: usize = 2;
    pub const INTENSITY: usize = 3;
    pub const FORCES: usize = 4;
    pub const ZOOM: usize = 8;
    pub const TURN: usize = 9;
    pub const STEP: usize = 10;
    pub const HEIGHT_ZOOM: usize = 11;
    pub const FACING: usize = 12;
    pub const TRAVEL: usize = 13;
    pub const MATRIX: usize = 15;
}

impl Moment {
    pub const WORDS: usize = 21;

    #[inline(always)]
    pub fn words(&self) -> [u32; Self::WORDS] {
        let mut words = [self.now; Self::WORDS];
        words[word::LAG] = self.lag.to_bits();
        words[word::FADE] = self.fade.to_bits();
        words[word::INTENSITY] = self.intensity.to_bits();
        words[word::FORCES..word::ZOOM].copy_from_slice(&self.forces.words());
        words[word::ZOOM] = self.placement.zoom.to_bits();
        words[word::TURN] = self.placement.turn.to_bits();
        words[word::STEP] = self.step.to_bits();
        words[word::HEIGHT_ZOOM] = (self.placement.zoom * self.placement.stretch).to_bits();
        words[word::FACING] = self.placement.facing.to_bits();
        words[word::TRAVEL..word::MATRIX].copy_from_slice(&self.travel.map(f32::to_bits));
        words[word::MATRIX..].copy_from_slice(bytemuck::cast_slice(&self.placement.matrix));
        words
    }
}

/// What a look's program exports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output<'a> {
    /// The words of a [`Sprite`](crate::Sprite).
    Sprites,
    /// Those in [`placed`].
    Placed,
    /// Those in [`knot`].
    Knots,
    /// Those in [`detail`].
    Details,
    /// Those in [`shaded`], for a shader that has these readings.
    Shaded(&'a [Reading]),
}

/// The exports that a shader needs of a particle. Its readings come first.
pub mod shaded {
    pub const ALPHA: usize = super::MOST_READINGS;
    pub const ADDITIVE: usize = ALPHA + 1;
    pub const FRAME: usize = ALPHA + 2;
    pub const INTENSITY: usize = ALPHA + 3;
}

/// The exports of a sprite that is looked at before it is drawn. They start with the words of a [`Sprite`](crate::Sprite).
pub mod placed {
    /// As a float.
    pub const FRAME: usize = 7;
    /// The x and y of its pivot, and the y of the ground under the pivot.
    pub const PIVOT: usize = 8;
    pub const GROUND: usize = 10;
    /// What the emitter's `order` goes by.
    pub const RANK: usize = 11;
}

/// The exports of a ribbon's points.
pub mod knot {
    pub const X: usize = 0;
    pub const Y: usize = 1;
    pub const WIDTH: usize = 2;
    /// As four bytes.
    pub const COLOR: usize = 3;
    pub const FRAME: usize = 4;
    pub const STRAND: usize = 5;
    pub const JUMPS: usize = 6;
    /// It is above 0 for a particle that is born after the moment drawn.
    pub const UNTIL_BIRTH: usize = 7;
}

/// The exports that describe a particle at the end of a step. The pairs and the colour take more than one.
pub mod detail {
    /// These five are in the emitter's space.
    pub const POSITION: usize = 0;
    pub const VELOCITY: usize = 2;
    pub const ROTATION: usize = 4;
    pub const MOVED: usize = 5;
    pub const TURNED: usize = 7;
    /// The rest are as it is drawn.
    pub const SIZE: usize = 8;
    pub const COLOR: usize = 10;
    pub const FRAME: usize = 14;
    /// What its curve multiplies the key by.
    pub const INTENSITY: usize = 15;
}

/// What a look's program is made for.
#[derive(Clone, Copy)]
pub struct Painting<'a> {
    pub emitter: &'a Emitter,
    pub output: Output<'a>,
    /// Whether the moment drawn may be before the end of a step.
    pub blended: bool,
    /// The frame's units in a pixel, along each axis.
    pub axes: [f64; 2],
}

/// A particle at the end of the last step, and how that step changed it.
struct Stepped<'a> {
    flight: Flight<'a>,
    moved: [Term<'a>; 2],
    turned: Term<'a>,
    /// The seconds that it has been moving for, of which up to a step were in the last.
    moving_for: Term<'a>,
}

#[derive(Clone, Copy)]
struct Drawn<'a> {
    position: [Term<'a>; 2],
    /// Where its pivot is, the y of the ground under the pivot, and its `z`.
    pivot: [Term<'a>; 2],
    ground: Term<'a>,
    height: Term<'a>,
    size: [Term<'a>; 2],
    rotation: Term<'a>,
    /// Each from 0 to 1, before `fade_out`.
    color: [Term<'a>; 4],
    /// A whole number.
    frame: Term<'a>,
    /// The particle at the moment drawn, and how far along its curves that is.
    flight: Flight<'a>,
    age: Term<'a>,
    t: Term<'a>,
    /// How long before the end of the last step the moment drawn is.
    seconds_back: Term<'a>,
    /// The share of the step from the moment drawn to the particle's birth, or 0 if the birth has come.
    until_birth: Term<'a>,
}

impl Painting<'_> {
    /// It is given [`Moment::words`]. Its only inputs are the params that are its curves.
    pub fn program(&self) -> Program {
        let mut program = Program::new();
        program.exports = program.graph.with_terms(|p| self.exports(p).into_iter().map(|term| term.id).collect());
        program
    }

    fn exports<'a>(&self, p: Terms<'a>) -> Vec<Term<'a>> {
        let age = rough_age(p);
        let stepped = self.stepped(p, age);
        let drawn = self.drawn(p, &stepped, age);
        let Drawn { position: [x, y], size: [width, height], rotation, mut color, frame, t, .. } = drawn;
        color[3] = color[3] * p.given(word::FADE);
        let bytes = p.node(Node::Color(color.map(|channel| channel.id)));
        let brightening = self
            .emitter
            .look
            .intensity
            .as_ref()
            .map_or(t.of(1.0), |curve| t.of(0.0).max(follow(curve, t)).min(t.of(GREATEST_INTENSITY.into())));
        let intensity = p.given(word::INTENSITY) * brightening;
        match self.output {
            Output::Sprites => vec![x, y, width, height, rotation, bytes, intensity, p.node(Node::Integer([frame.id]))],
            Output::Placed => {
                let rank = match self.emitter.look.order {
                    Order::By(reading) => drawn.read(p, reading),
                    _ => drawn.ground * self.axes[1].signum(),
                };
                let [pivot_x, pivot_y, ground] = [drawn.pivot[0], drawn.pivot[1], drawn.ground].map(sane);
                vec![x, y, width, height, rotation, bytes, intensity, frame, pivot_x, pivot_y, ground, rank]
            }
            Output::Knots => vec![x, y, width, bytes, frame, p.column(STRAND), p.column(JUMPS), drawn.until_birth],
            Output::Details => {
                let Stepped { flight, moved, turned, .. } = stepped;
                let motion = [&flight.position[..], &flight.velocity, &[flight.rotation], &moved, &[turned]].concat();
                [&motion[..], &[width, height], &color, &[frame, brightening]].concat()
            }
            Output::Shaded(readings) => {
                let mut exports: Vec<Term> = readings.iter().map(|&reading| drawn.read(p, reading)).collect();
                exports.resize(MOST_READINGS, t.of(0.0));
                [&exports[..], &[drawn.color[3], self.additive(p, t), frame + self.frame_share(p, t), intensity]]
                    .concat()
            }
        }
    }

    fn additive<'a>(&self, p: Terms<'a>, t: Term<'a>) -> Term<'a> {
        let share = (p.column(ADDITIVE) * follow(&self.emitter.look.additive, t)).saturate();
        if self.emitter.blend == Blend::Alpha { share } else { t.of(0.0) }
    }

    /// How far its frame has faded to the next.
    fn frame_share<'a>(&self, p: Terms<'a>, t: Term<'a>) -> Term<'a> {
        let exact = sane(p.column(FRAME) + follow(&self.emitter.look.frame, t));
        if self.emitter.look.blends_frames { exact - exact.floor() } else { t.of(0.0) }
    }

    fn stepped<'a>(&self, p: Terms<'a>, age: Term<'a>) -> Stepped<'a> {
        let moving_for = age - p.column(START_AGE);
        let flight = Flight::stored(p);
        if self.emitter.beam.is_some() {
            // Where there is no previous place, the difference is NaN.
            let moved = [0, 1].map(|axis| sane(flight.position[axis] - p.column(PREVIOUS_X + axis)));
            return Stepped { flight, moved, turned: age.of(0.0), moving_for: p.given(word::STEP) };
        }
        if !self.emitter.is_analytic() {
            return Stepped {
                flight,
                moved: [p.column(MOVED_X), p.column(MOVED_Y)],
                turned: p.column(TURNED),
                moving_for,
            };
        }
        let forces = GivenForces { first: word::FORCES, has_drag: self.emitter.has_drag() };
        let dt = moving_for.min(p.given(word::STEP));
        let [flight, before] = [moving_for, moving_for - dt].map(|time| flight.after(p, time, forces));
        let moved = [0, 1].map(|axis| flight.position[axis] - before.position[axis]);
        Stepped { flight, moved, turned: p.column(SPIN) * dt, moving_for }
    }

    fn drawn<'a>(&self, p: Terms<'a>, stepped: &Stepped<'a>, mut age: Term<'a>) -> Drawn<'a> {
        let look = &self.emitter.look;
        let Flight { mut position, velocity, mut rotation } = stepped.flight;
        let mut angle = self.angle(p, rotation);
        let mut size = [SCALE_X, SCALE_Y].map(|scale| p.column(SIZE) * p.column(scale));
        let seconds_back = if self.blended { p.given(word::LAG) * p.given(word::STEP) } else { age.of(0.0) };
        let (mut until_birth, mut height) = (age.of(0.0), p.column(Z));
        if self.blended {
            // A newborn goes back no further than its birth. Until then it rides with its instance, so that it is not
            // seen ahead of what emits it.
            if self.emitter.beam.is_none() && !self.emitter.local {
                let lived = until_birth.max(stepped.moving_for) * (age.of(1.0) / p.given(word::STEP));
                until_birth = until_birth.max(p.given(word::LAG) - lived);
                position = [0, 1].map(|axis| position[axis] - p.given(word::TRAVEL + axis) * until_birth);
            }
            let back = (seconds_back / stepped.moving_for.min(p.given(word::STEP))).saturate();
            position = [0, 1].map(|axis| position[axis] - stepped.moved[axis] * back);
            if self.emitter.rule(Rule::Update).is_some() && self.emitter.beam.is_none() {
                height = height - p.column(MOVED_Z) * back;
            }
            size = [0, 1].map(|axis| size[axis] - p.column(GREW_X + axis) * p.given(word::LAG));
            [rotation, angle] = [rotation, angle].map(|it| it - shortest(stepped.turned) * back);
            age = age - seconds_back;
        }
        let t = if self.emitter.beam.is_some() { p.column(U) } else { (age / p.column(LIFETIME)).saturate() };

        let flight = Flight { position, velocity, rotation };
        let mut rotation = angle;

        let flip = self.axes[1].signum();
        let frame = frame(look, p.column(FRAME), t);
        let curves = follow(&look.size, t) * follow(&look.scale, t);
        let zoom = self.zoom(p);
        let size = [0, 1].map(|axis| {
            let own = size[axis] * (side(&look.frames[axis], frame) * zoom[axis]);
            let curves = curves * follow(&look.stretch[axis], t);
            let reach = look.size.reach() * look.scale.reach() * look.stretch[axis].reach();
            // That is often the same for all, and is then checked only once.
            if reach < MODEST { sane(own) * curves } else { sane(own * curves) }
        });
        if look.aligned {
            let mut earlier = [p.column(HEADING_X), p.column(HEADING_Y)];
            if self.emitter.is_analytic() {
                earlier = heading(Flight::stored(p).velocity, earlier);
            }
            let [vx, vy] = heading(velocity, earlier);
            // −0 is taken as 0, so that a particle that has never moved points right.
            let across = vx.abs().is_below(f32::MIN_POSITIVE.into()).select(vx.of(0.0), vx);
            rotation = rotation + vy.binary(Binary::Atan2, across);
        }
        if self.emitter.local {
            rotation = rotation * p.given(word::FACING) + p.given(word::TURN);
        }
        let rotation = sane(rotation * flip);
        let [x, ground] = self.in_frame(p, position);
        let pivot = [x, ground - height * self.unit_of_height(p)];
        let mut position = pivot;
        if self.makes_sprites() {
            let [across, down] = [0, 1].map(|axis| size[axis] * (0.5 - f64::from(look.pivot[axis])));
            let [sin, cos] = [Unary::Sin, Unary::Cos].map(|op| rotation.unary(op));
            position = [position[0] + across * cos - down * sin, position[1] + across * sin + down * cos];
            if let Some(grid) = look.snap {
                position = [0, 1].map(|axis| snapped(position[axis], size[axis], grid * self.axes[axis]));
            }
        }

        let own = [p.column(R), p.column(G), p.column(B), p.column(ALPHA) * follow(&look.alpha, t)];
        let color = [0, 1, 2, 3].map(|channel| (own[channel] * follow(&look.gradient[channel], t)).saturate());
        Drawn {
            position: position.map(sane),
            pivot,
            ground,
            height,
            size,
            rotation,
            color,
            frame,
            flight,
            age,
            t,
            seconds_back,
            until_birth,
        }
    }

    /// The angle that a particle's `rotation` is drawn at. Where a float is too coarse for it to turn smoothly, the
    /// angle is worked out again with all its digits, and its whole turns are taken off.
    fn angle<'a>(&self, p: Terms<'a>, rotation: Term<'a>) -> Term<'a> {
        let emitter = self.emitter;
        let is_analytic = emitter.is_analytic() && emitter.beam.is_none();
        let has_spin = emitter.keys[Key::Spin] != [0.0; 2] || emitter.varies(Key::Spin);
        let residual = p.column(RESIDUAL_ROTATION);
        let mut is_fine = residual.binary(Binary::Equal, p.constant(0.0));
        if is_analytic && emitter.lives_long() && (has_spin || emitter.rule(Rule::Spawn).is_some()) {
            let size = (p.column(SPIN) * rough_age(p)).abs() + p.column(ROTATION).abs();
            is_fine = is_fine.binary(Binary::And, size.is_below(MANY_RADIANS));
        }
        let mut exact = p.column(ROTATION) + residual;
        if is_analytic {
            exact = exact + p.column(SPIN).binary(Binary::Mul, exact_age(p) - p.column(START_AGE));
        }
        is_fine.select(rotation, exact.binary(Binary::Fmod, p.constant(TAU)).wide())
    }

    /// What multiplies widths and heights. A negative one mirrors.
    fn zoom<'a>(&self, p: Terms<'a>) -> [Term<'a>; 2] {
        let mut zoom = [p.given(word::ZOOM), p.given(word::HEIGHT_ZOOM) * self.axes[1].signum()];
        if self.makes_sprites() {
            // Mirroring its height leaves one that is aligned pointing along its velocity.
            let axis = usize::from(self.emitter.look.aligned && !self.emitter.local);
            zoom[axis] = zoom[axis] * if self.emitter.local { p.given(word::FACING) } else { p.column(FACING) };
        }
        zoom
    }

    fn makes_sprites(&self) -> bool {
        matches!(self.output, Output::Sprites | Output::Placed)
    }

    /// How far down the frame a `z` of −1 is drawn. Local space is scaled, but its height is never turned.
    fn unit_of_height<'a>(&self, p: Terms<'a>) -> Term<'a> {
        if !self.emitter.local {
            return p.constant(self.axes[1]);
        }
        let [x, y] = [0, 1].map(|row| p.given(word::MATRIX + row));
        (x * x + y * y).unary(Unary::Sqrt) * self.axes[1].signum()
    }

    fn in_frame<'a>(&self, p: Terms<'a>, [x, y]: [Term<'a>; 2]) -> [Term<'a>; 2] {
        let entry = |column: usize, row: usize| p.given(word::MATRIX + 2 * column + row);
        match self.emitter.local {
            true => [0, 1].map(|row| x * entry(0, row) + (y * entry(1, row) + entry(2, row))),
            false => [x * self.axes[0], y * self.axes[1]],
        }
    }
}

impl<'a> Drawn<'a> {
    fn read(&self, p: Terms<'a>, reading: Reading) -> Term<'a> {
        match reading {
            Reading::Column(column @ (X | Y)) => self.flight.position[column - X],
            Reading::Column(column @ (VX | VY)) => self.flight.velocity[column - VX],
            Reading::Column(ROTATION) => self.flight.rotation,
            Reading::Column(Z) => self.height,
            Reading::Side(axis) => self.size[axis].abs(),
            Reading::Column(AGE) => self.age.of(0.0).max(self.age),
            Reading::AgeResidual => {
                let rounded = p.node(Node::Unary(Unary::Single, [self.age.id]));
                let lost = exact_age(p) - self.seconds_back - rounded;
                self.age.is_below(LARGE).select(rounded.of(0.0), lost.wide())
            }
            Reading::Column(column) => p.column(column),
            Reading::ShareOfLife => (self.age / p.column(LIFETIME)).saturate(),
            Reading::Id => p.node(Node::Serial([p.column(ID).id])),
        }
    }
}

fn steps_since_birth(p: Terms) -> Term {
    let born = p.column(BORN);
    p.build(|graph| Particle::steps_since(graph, born.id))
}

/// The age at the end of the last step, in floats. That is near enough for the eye, and several times quicker.
fn rough_age(p: Terms) -> Term {
    steps_since_birth(p) * p.given(word::STEP) + p.column(AGE)
}

/// The same age, for a formula that is [wide](Term::wide).
fn exact_age(p: Terms) -> Term {
    p.node(Node::Age([steps_since_birth(p), p.given(word::STEP), p.column(AGE)].map(|term| term.id)))
}

/// Where a sprite's centre is along an axis, once its edge is on a grid. That runs backwards if `spacing` is negative.
fn snapped<'a>(centre: Term<'a>, side: Term<'a>, spacing: f64) -> Term<'a> {
    let half = side.abs() * (0.5 * spacing.signum());
    ((centre - half) / spacing + 0.5).floor() * spacing + half
}

/// The frame to show.
fn frame<'a>(look: &Look, attribute: Term<'a>, t: Term<'a>) -> Term<'a> {
    let count = look.frames[0].len() as f64;
    if count == 1.0 {
        return t.of(0.0);
    }
    let whole = sane(attribute + follow(&look.frame, t)).floor();
    t.of(0.0).max(whole - (whole / count).floor() * count).min(t.of(count - 1.0))
}

/// A frame's width or height, given those of all frames.
fn side<'a>(sides: &[f32], frame: Term<'a>) -> Term<'a> {
    if sides.iter().all(|&side| side == sides[0]) { frame.of(sides[0].into()) } else { frame.pick(sides) }
}

/// The shortest turn that ends where `angle` does.
fn shortest(angle: Term) -> Term {
    sane(angle - (angle * TAU.recip() + 0.5).floor() * TAU)
}

fn sane(value: Term) -> Term {
    value.abs().is_below(LARGEST).select(value, value.of(0.0))
}
