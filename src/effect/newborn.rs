//! Gives a newborn its place, its velocity and its look from the emitter's keys.

use std::f64::consts::{PI, TAU};

use super::{keys::Key, shape::Figure, sources::KeySources};
use crate::ir::{Binary, Field, Graph, Id, Particle, Unary, column::*};

impl KeySources<'_> {
    /// Each key has its own draw, so that changing one key leaves the others' values alone.
    fn draw(graph: &mut Graph, key: Key) -> Id {
        let n = graph.constant(key as usize as f64);
        Particle::draw(graph, n)
    }

    /// A value between two of a key's slots.
    fn between(&self, graph: &mut Graph, key: Key, low: usize, high: usize) -> Id {
        let [low, high] = [low, high].map(|part| self.key(graph, key, part));
        let same = graph.binary(Binary::Equal, low, high);
        let span = graph.sub(high, low);
        let span = graph.select(same, Id::ZERO, span);
        let draw = Self::draw(graph, key);
        graph.scale_add(span, draw, low)
    }

    pub(super) fn set_up(&self, graph: &mut Graph, p: &mut Particle) {
        let aim = if self.emitter.local { Id::ZERO } else { p.values[AIM] };
        let zoom = self.zoom(graph);
        let shape = self.shape(graph, p);
        let facing = if self.emitter.local { Id::ONE } else { self.facing(graph) };
        let mirrored = [graph.mul(shape.point[0], facing), shape.point[1]];
        let tilt = self.key(graph, Key::Tilt, 0);
        let mut offset = rotate(graph, mirrored, aim);
        offset[1] = graph.mul(offset[1], tilt);

        let direction = if self.emitter.outward { shape.outward } else { self.between(graph, Key::Direction, 0, 1) };
        let is_aimed = is_given(graph, p.values[DIRECTION]);
        let direction = graph.select(is_aimed, p.values[DIRECTION], direction);
        let spread = self.key(graph, Key::Spread, 0);
        let spread = if self.emitter.has_spread { spread } else { graph.select(is_aimed, Id::ZERO, spread) };
        let spread = given_or(graph, p.values[SPREAD], spread);
        let speed = self.between(graph, Key::Speed, 0, 1);
        let speed = given_or(graph, p.values[SPEED], speed);
        let swing = Self::draw(graph, Key::Spread);
        let swing = graph.with(Binary::Sub, swing, 0.5);
        let heading = graph.scale_add(spread, swing, direction);
        let heading = mirror(graph, heading, facing);
        let heading = graph.add(heading, aim);
        let speed = graph.scale(speed, zoom);
        let mut velocity = rotate(graph, [speed, Id::ZERO], heading);
        velocity[1] = graph.mul(velocity[1], tilt);
        let inherited = self.inherited_velocity(graph);
        for axis in 0..2 {
            p.values[X + axis] = graph.scale_add(offset[axis], zoom, p.values[X + axis]);
            p.values[VX + axis] = graph.add(velocity[axis], inherited[axis]);
        }

        let ranges = [
            (LIFETIME, Key::Lifetime),
            (SIZE, Key::Size),
            (SCALE_X, Key::ScaleX),
            (SCALE_Y, Key::ScaleY),
            (ROTATION, Key::Rotation),
            (SPIN, Key::Spin),
            (ALPHA, Key::Alpha),
            (FRAME, Key::Frame),
            (ADDITIVE, Key::Additive),
        ];
        for (column, key) in ranges {
            p.values[column] = self.between(graph, key, 0, 1);
        }
        let height = self.between(graph, Key::Z, 0, 1);
        p.values[Z] = graph.scale(height, zoom);
        let scale = self.between(graph, Key::Scale, 0, 1);
        let scale = given_or(graph, p.values[SCALE], scale);
        p.values[SCALE_X..=SCALE_Y].iter_mut().for_each(|own| *own = graph.mul(*own, scale));
        if self.emitter.collision.is_some() {
            Key::OF_COLLIDE.into_iter().for_each(|(key, column)| p.values[column[0]] = self.between(graph, key, 0, 1));
            p.values[PREVIOUS_X..=PREVIOUS_Y].fill(graph.constant(f64::NAN));
        }
        if facing != Id::ONE {
            p.values[FACING] = facing;
            [ROTATION, SPIN].into_iter().for_each(|column| p.values[column] = graph.mul(p.values[column], facing));
        }
        p.values[ROTATION] = graph.add(p.values[ROTATION], aim);
        let [r, g, b, a] = [0, 1, 2, 3].map(|channel| {
            let own = self.between(graph, Key::Color, channel, channel + 4);
            given_or(graph, p.values[COLOR + channel], own)
        });
        p.values[R..=B].copy_from_slice(&[r, g, b]);
        p.values[ALPHA] = graph.mul(p.values[ALPHA], a);
        p.values[JUMPS] = Id::ZERO;
        p.stored_age = Id::ZERO;
        for (attr, value) in self.names.attrs.iter().zip(&mut p.values[FIRST_ATTR..]) {
            *value = graph.constant(attr.default.into());
        }
    }

    /// The point that was picked from a region, if one was, and otherwise one of the emitter's figure.
    fn shape(&self, graph: &mut Graph, p: &Particle) -> OnShape {
        let [code, arguments @ ..]: [Id; 5] = std::array::from_fn(|slot| self.key(graph, Key::Shape, slot));
        let draws = [Key::From, Key::To].map(|unused| Self::draw(graph, unused));
        let mut shape = OnShape { point: [Id::ZERO; 2], outward: graph.with(Binary::Mul, draws[0], TAU) };
        for figure in Figure::ALL {
            let is_this = graph.with(Binary::Equal, code, figure.code());
            if is_this != Id::FALSE {
                shape = OnShape::of(figure, graph, arguments, draws).or(graph, is_this, shape);
            }
        }
        let is_picked = is_given(graph, p.values[PICKED_X]);
        OnShape::round(graph, [p.values[PICKED_X], p.values[PICKED_Y]], [Id::ZERO; 2]).or(graph, is_picked, shape)
    }

    /// One that is born as the step starts is set up where its instance ends it. What it inherits would carry it ahead.
    pub(super) fn go_back_to_birth(&self, graph: &mut Graph, p: &mut Particle) {
        if self.emitter.inherits_in_the_world() {
            for (axis, inherited) in self.inherited_velocity(graph).into_iter().enumerate() {
                let ahead = graph.scale(inherited, p.values[LEAD]);
                p.values[X + axis] = graph.sub(p.values[X + axis], ahead);
            }
        }
    }

    fn inherited_velocity(&self, graph: &mut Graph) -> [Id; 2] {
        let mut share = self.key(graph, Key::InheritVelocity, 0);
        let mut velocity = [Field::Vx, Field::Vy].map(|field| self.field(graph, field));
        if self.emitter.local && share != Id::ZERO {
            let [rotation, scale] = [Field::Rotation, Field::Scale].map(|field| self.field(graph, field));
            let back = graph.unary(Unary::Neg, rotation);
            let flat = graph.binary(Binary::Equal, scale, Id::ZERO);
            let facing = self.facing(graph);
            velocity = rotate(graph, velocity, back);
            velocity[0] = graph.mul(velocity[0], facing);
            share = graph.div(share, scale);
            share = graph.select(flat, Id::ZERO, share);
        }
        velocity.map(|part| graph.scale(part, share))
    }
}

struct OnShape {
    point: [Id; 2],
    /// The angle that points away from the shape's centre there.
    outward: Id,
}

impl OnShape {
    fn round(graph: &mut Graph, point: [Id; 2], centre: [Id; 2]) -> Self {
        let [x, y] = [0, 1].map(|axis| graph.sub(point[axis], centre[axis]));
        Self { point, outward: graph.binary(Binary::Atan2, y, x) }
    }

    /// The point of a figure that two draws choose.
    fn of(figure: Figure, graph: &mut Graph, [a, b, c, d]: [Id; 4], [first, second]: [Id; 2]) -> Self {
        let anywhere = graph.with(Binary::Mul, first, TAU);
        let half = |graph: &mut Graph, length: Id| graph.with(Binary::Mul, length, 0.5);
        let along = |graph: &mut Graph, draw: Id, from: Id, to: Id| {
            let span = graph.sub(to, from);
            graph.scale_add(span, draw, from)
        };
        let in_ring = |graph: &mut Graph, radii: [Id; 2]| {
            let [inner, outer] = radii.map(|radius| graph.mul(radius, radius));
            let squared = along(graph, second, inner, outer);
            let radius = graph.unary(Unary::Sqrt, squared);
            rotate(graph, [radius, Id::ZERO], anywhere)
        };
        match figure {
            Figure::Circle => Self { point: in_ring(graph, [Id::ZERO, a]), outward: anywhere },
            Figure::Ring => Self { point: in_ring(graph, [a, b]), outward: anywhere },
            Figure::Ellipse => {
                let in_circle = in_ring(graph, [Id::ZERO, Id::ONE]);
                let radii = [a, b].map(|side| half(graph, side));
                let point = [0, 1].map(|axis| graph.mul(in_circle[axis], radii[axis]));
                Self::round(graph, point, [Id::ZERO; 2])
            }
            Figure::Box => {
                let point = [(first, a), (second, b)].map(|(draw, side)| {
                    let end = half(graph, side);
                    let start = graph.unary(Unary::Neg, end);
                    along(graph, draw, start, end)
                });
                Self::round(graph, point, [Id::ZERO; 2])
            }
            Figure::Line => {
                let point = [along(graph, first, a, c), along(graph, first, b, d)];
                let centre = [graph.add(a, c), graph.add(b, d)].map(|sum| half(graph, sum));
                Self::round(graph, point, centre)
            }
        }
    }

    /// This where `when` holds, and otherwise `other`.
    fn or(self, graph: &mut Graph, when: Id, other: Self) -> Self {
        Self {
            point: [0, 1].map(|axis| graph.select(when, self.point[axis], other.point[axis])),
            outward: graph.select(when, self.outward, other.outward),
        }
    }
}

/// Whether a column that stands in for a key has a value.
fn is_given(graph: &mut Graph, value: Id) -> Id {
    graph.binary(Binary::Equal, value, value)
}

fn given_or(graph: &mut Graph, value: Id, key: Id) -> Id {
    let has_value = is_given(graph, value);
    graph.select(has_value, value, key)
}

/// An angle, mirrored left to right if `facing` is −1.
fn mirror(graph: &mut Graph, angle: Id, facing: Id) -> Id {
    graph.with_terms(|terms| {
        let [angle, facing] = [angle, facing].map(|id| terms.term(id));
        facing.is_below(0.0).select(angle.of(PI) - angle, angle).id
    })
}

fn rotate(graph: &mut Graph, [x, y]: [Id; 2], angle: Id) -> [Id; 2] {
    graph.with_terms(|terms| {
        let [x, y, angle] = [x, y, angle].map(|id| terms.term(id));
        let [sin, cos] = [Unary::Sin, Unary::Cos].map(|op| angle.unary(op));
        [(x * cos - y * sin).id, (y * cos + x * sin).id]
    })
}
