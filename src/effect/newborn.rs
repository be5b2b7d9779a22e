//! Gives a newborn its place, its velocity and its look from the emitter's keys.

use std::f64::consts::{PI, TAU};

use super::{description::Shape, keys::Key, sources::KeySources};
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
        let offset = rotate(graph, mirrored, aim);

        let direction = if self.emitter.outward { shape.outward } else { self.between(graph, Key::Direction, 0, 1) };
        let is_aimed = is_given(graph, p.values[DIRECTION]);
        let direction = graph.select(is_aimed, p.values[DIRECTION], direction);
        let spread = self.key(graph, Key::Spread, 0);
        let spread = if self.emitter.has_spread { spread } else { graph.select(is_aimed, Id::ZERO, spread) };
        let speed = self.between(graph, Key::Speed, 0, 1);
        let has_speed = is_given(graph, p.values[SPEED]);
        let speed = graph.select(has_speed, p.values[SPEED], speed);
        let swing = Self::draw(graph, Key::Spread);
        let swing = graph.with(Binary::Sub, swing, 0.5);
        let heading = graph.scale_add(spread, swing, direction);
        let heading = mirror(graph, heading, facing);
        let heading = graph.add(heading, aim);
        let speed = graph.scale(speed, zoom);
        let velocity = rotate(graph, [speed, Id::ZERO], heading);
        let inherited = self.inherited_velocity(graph);
        for axis in 0..2 {
            p.values[X + axis] = graph.scale_add(offset[axis], zoom, p.values[X + axis]);
            p.values[VX + axis] = graph.add(velocity[axis], inherited[axis]);
        }

        let ranges = [
            (LIFETIME, Key::Lifetime),
            (SIZE, Key::Size),
            (SCALE_X, Key::Scale),
            (SCALE_Y, Key::Scale),
            (ROTATION, Key::Rotation),
            (SPIN, Key::Spin),
            (ALPHA, Key::Alpha),
            (FRAME, Key::Frame),
        ];
        for (column, key) in ranges {
            p.values[column] = self.between(graph, key, 0, 1);
        }
        if self.emitter.collision.is_some() {
            Key::OF_COLLIDE.into_iter().for_each(|(key, column)| p.values[column[0]] = self.between(graph, key, 0, 1));
            p.values[PREVIOUS_X..=PREVIOUS_Y].fill(graph.constant(f64::NAN));
        }
        if facing != Id::ONE {
            p.values[FACING] = facing;
            [ROTATION, SPIN].into_iter().for_each(|column| p.values[column] = graph.mul(p.values[column], facing));
        }
        p.values[ROTATION] = graph.add(p.values[ROTATION], aim);
        let [r, g, b, a] = [0, 1, 2, 3].map(|channel| self.between(graph, Key::Color, channel, channel + 4));
        p.values[R..=B].copy_from_slice(&[r, g, b]);
        p.values[ALPHA] = graph.mul(p.values[ALPHA], a);
        p.values[JUMPS] = Id::ZERO;
        p.stored_age = Id::ZERO;
        for (attr, value) in self.names.attrs.iter().zip(&mut p.values[FIRST_ATTR..]) {
            *value = graph.constant(attr.default.into());
        }
    }

    /// The point that was picked from a mask, if one was, and otherwise one of the emitter's shape.
    fn shape(&self, graph: &mut Graph, p: &Particle) -> OnShape {
        let picked = OnShape::round(graph, [p.values[MASK_X], p.values[MASK_Y]], [0.0; 2]);
        let drawn = self.drawn_point(graph);
        let is_picked = is_given(graph, picked.point[0]);
        OnShape {
            point: [0, 1].map(|axis| graph.select(is_picked, picked.point[axis], drawn.point[axis])),
            outward: graph.select(is_picked, picked.outward, drawn.outward),
        }
    }

    fn drawn_point(&self, graph: &mut Graph) -> OnShape {
        let [first, second] = [Key::From, Key::To].map(|unused| Self::draw(graph, unused));
        let anywhere = graph.with(Binary::Mul, first, TAU);
        let along = |graph: &mut Graph, draw: Id, from: f64, to: f64| {
            let [span, from] = [to - from, from].map(|number| graph.constant(number));
            graph.scale_add(span, draw, from)
        };
        match self.emitter.shape {
            Shape::Point | Shape::Mask(_) => OnShape { point: [Id::ZERO; 2], outward: anywhere },
            Shape::Ring([inner, outer]) => {
                let squared = along(graph, second, inner * inner, outer * outer);
                let radius = graph.unary(Unary::Sqrt, squared);
                OnShape { point: rotate(graph, [radius, Id::ZERO], anywhere), outward: anywhere }
            }
            Shape::Box([w, h]) => {
                let point = [along(graph, first, -w / 2.0, w / 2.0), along(graph, second, -h / 2.0, h / 2.0)];
                OnShape::round(graph, point, [0.0; 2])
            }
            Shape::Line([x1, y1, x2, y2]) => {
                let point = [along(graph, first, x1, x2), along(graph, first, y1, y2)];
                OnShape::round(graph, point, [(x1 + x2) / 2.0, (y1 + y2) / 2.0])
            }
        }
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
    fn round(graph: &mut Graph, point: [Id; 2], centre: [f64; 2]) -> Self {
        let [x, y] = [0, 1].map(|axis| graph.with(Binary::Sub, point[axis], centre[axis]));
        Self { point, outward: graph.binary(Binary::Atan2, y, x) }
    }
}

/// Whether a column that stands in for a key has a value.
fn is_given(graph: &mut Graph, value: Id) -> Id {
    graph.binary(Binary::Equal, value, value)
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
