//! Lowers an emitter's keys to the IR, around the rule that each pass holds.

use std::f64::consts::TAU;

use super::{
    Emitter, Key, Shape,
    motion::{LARGEST_EXPONENT, decay},
};
use crate::{
    compile::{Names, Rule},
    ir::{Binary, Fate, Field, Graph, Id, Input, Inputs, Number, Particle, Phase, Program, Unary, column::*},
};

/// A pass over particles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Gives newborns their keys. `aimed` if some have a direction or speed of their own.
    Keys {
        masked: bool,
        aimed: bool,
    },
    /// Motion, then `update` and deaths.
    Advance {
        newborn: bool,
        spinning: bool,
    },
    /// Motion alone, and deaths alone, for an `update` that runs in the VM between them.
    Move {
        newborn: bool,
        spinning: bool,
    },
    Cull {
        newborn: bool,
    },
    /// `spawn`, `on_death` or `point`.
    Alone(Rule),
}

impl Pass {
    pub fn rule(self) -> Option<Rule> {
        match self {
            Self::Advance { .. } => Some(Rule::Update),
            Self::Alone(rule) => Some(rule),
            _ => None,
        }
    }
}

pub struct Lowering<'a> {
    pub emitter: &'a Emitter,
    pub names: &'a Names,
    pub inputs: Inputs<'a>,
    /// Seconds in a step.
    pub step: f64,
}

impl Lowering<'_> {
    /// Fills `program` with a pass. `rule` adds the pass's rule, given the particle and its `dt`.
    pub fn lower<E>(
        &self,
        pass: Pass,
        program: &mut Program,
        rule: impl FnOnce(&mut Program, Particle, Id) -> Result<Particle, E>,
    ) -> Result<(), E> {
        let graph = &mut program.graph;
        let delay = match pass {
            Pass::Advance { newborn: true, .. } | Pass::Move { newborn: true, .. } => graph.column(DELAY),
            _ => Id::ZERO,
        };
        let before = Particle::load(graph, self.names.columns(), delay);
        let mut p = before.clone();
        match pass {
            Pass::Keys { masked, aimed } => self.keys(graph, &mut p, masked, aimed),
            Pass::Cull { newborn } => program.fate = Some(fate(graph, &p, newborn, true)),
            Pass::Alone(which) => {
                p = rule(program, p, Id::ZERO)?;
                // A newborn has come from nowhere, so a teleport in `spawn` is only a move.
                p.teleported = Id::FALSE;
                if which != Rule::OnDeath {
                    // The killed are taken out by the caller, which needs to know who they were.
                    program.fate = Some(Fate { age: Id::ZERO, lifetime: Id::ONE, killed: p.killed, check: Id::ZERO });
                }
            }
            Pass::Advance { newborn, spinning } | Pass::Move { newborn, spinning } => {
                let step = graph.constant(self.step);
                let dt = graph.sub(step, delay);
                let travel = self.motion(graph, &mut p, dt, spinning);
                let moved = p.clone();
                if pass.rule().is_some() {
                    p = rule(program, p, dt)?;
                    let resized = [SIZE, SCALE_X, SCALE_Y].iter().any(|&c| p.values[c] != before.values[c]);
                    program.fate = Some(fate(&mut program.graph, &p, newborn, newborn || resized));
                }
                changes(&mut program.graph, [&before, &moved], travel, &mut p, newborn);
            }
        }
        p.store(program);
        Ok(())
    }

    fn key(&self, graph: &mut Graph, key: Key, part: usize) -> Id {
        let slot = key.slots().start + part;
        match self.emitter.varies(key) {
            true => graph.input(Input::Key(slot as u32), self.inputs.keys[slot]),
            false => graph.constant(self.emitter.keys.0[slot]),
        }
    }

    fn field(&self, graph: &mut Graph, field: Field) -> Id {
        graph.input(Input::Instance(field), self.inputs.instance[field as usize])
    }

    /// What the instance's scale does to lengths in the emitter's space.
    fn zoom(&self, graph: &mut Graph) -> Id {
        if self.emitter.local { Id::ONE } else { self.field(graph, Field::Scale) }
    }

    /// Each key has its own draw, so that changing one key leaves the others' values alone.
    fn draw(graph: &mut Graph, key: Key) -> Id {
        let n = graph.constant(key as usize as f64);
        Particle::draw(graph, Phase::Keys, n)
    }

    /// A value between two of a key's slots.
    fn between(&self, graph: &mut Graph, key: Key, low: usize, high: usize) -> Id {
        let (low, high) = (self.key(graph, key, low), self.key(graph, key, high));
        let (same, span) = (graph.binary(Binary::Equal, low, high), graph.sub(high, low));
        let (span, draw) = (graph.select(same, Id::ZERO, span), Self::draw(graph, key));
        graph.scale_add(span, draw, low)
    }

    fn keys(&self, graph: &mut Graph, p: &mut Particle, masked: bool, aimed: bool) {
        let facing = if self.emitter.local { Id::ZERO } else { p.values[FACING] };
        let zoom = self.zoom(graph);
        let (offset, outward) = self.shape(graph, p, masked);
        let offset = rotate(graph, offset, facing);

        let mut direction = if self.emitter.outward { outward } else { self.between(graph, Key::Direction, 0, 1) };
        let (mut spread, mut speed) = (self.key(graph, Key::Spread, 0), self.between(graph, Key::Speed, 0, 1));
        if aimed {
            let given = graph.binary(Binary::Equal, p.values[DIRECTION], p.values[DIRECTION]);
            direction = graph.select(given, p.values[DIRECTION], direction);
            spread = if self.emitter.has_spread { spread } else { graph.select(given, Id::ZERO, spread) };
            let given = graph.binary(Binary::Equal, p.values[SPEED], p.values[SPEED]);
            speed = graph.select(given, p.values[SPEED], speed);
        }
        let swing = Self::draw(graph, Key::Spread);
        let swing = graph.with(Binary::Sub, swing, 0.5);
        let heading = graph.scale_add(spread, swing, direction);
        let (heading, speed) = (graph.add(heading, facing), graph.scale(speed, zoom));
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
        p.values[ROTATION] = graph.add(p.values[ROTATION], facing);
        let [r, g, b, a] = [0, 1, 2, 3].map(|channel| self.between(graph, Key::Color, channel, channel + 4));
        p.values[R..=B].copy_from_slice(&[r, g, b]);
        p.values[ALPHA] = graph.mul(p.values[ALPHA], a);
        for (attr, value) in self.names.attrs.iter().zip(&mut p.values[FIRST_ATTR..]) {
            *value = graph.constant(attr.default.into());
        }
    }

    /// A point of the shape, and the angle that points away from the shape's centre there.
    fn shape(&self, graph: &mut Graph, p: &Particle, masked: bool) -> ([Id; 2], Id) {
        let [first, second] = [Key::From, Key::To].map(|unused| Self::draw(graph, unused));
        let anywhere = graph.with(Binary::Mul, first, TAU);
        let along = |graph: &mut Graph, draw: Id, from: f64, to: f64| {
            let (span, from) = (graph.constant(to - from), graph.constant(from));
            graph.scale_add(span, draw, from)
        };
        let (point, centre) = match self.emitter.shape {
            _ if masked => ([p.values[MASK_X], p.values[MASK_Y]], [0.0; 2]),
            Shape::Point | Shape::Mask(_) => return ([Id::ZERO; 2], anywhere),
            Shape::Ring([inner, outer]) => {
                let squared = along(graph, second, inner * inner, outer * outer);
                let radius = graph.unary(Unary::Sqrt, squared);
                return (rotate(graph, [radius, Id::ZERO], anywhere), anywhere);
            }
            Shape::Box([w, h]) => {
                ([along(graph, first, -w / 2.0, w / 2.0), along(graph, second, -h / 2.0, h / 2.0)], [0.0; 2])
            }
            Shape::Line([x1, y1, x2, y2]) => {
                ([along(graph, first, x1, x2), along(graph, first, y1, y2)], [(x1 + x2) / 2.0, (y1 + y2) / 2.0])
            }
        };
        let [x, y] = [0, 1].map(|axis| graph.with(Binary::Sub, point[axis], centre[axis]));
        (point, graph.binary(Binary::Atan2, y, x))
    }

    fn inherited_velocity(&self, graph: &mut Graph) -> [Id; 2] {
        let mut share = self.key(graph, Key::InheritVelocity, 0);
        let mut velocity = [Field::Vx, Field::Vy].map(|field| self.field(graph, field));
        if self.emitter.local && share != Id::ZERO {
            let (rotation, scale) = (self.field(graph, Field::Rotation), self.field(graph, Field::Scale));
            let (back, flat) = (graph.unary(Unary::Neg, rotation), graph.binary(Binary::Equal, scale, Id::ZERO));
            velocity = rotate(graph, velocity, back);
            share = graph.div(share, scale);
            share = graph.select(flat, Id::ZERO, share);
        }
        velocity.map(|part| graph.scale(part, share))
    }

    /// Moves `p` by the exact solution of `v' = gravity − drag·v`. Gives how far it went and turned.
    fn motion(&self, graph: &mut Graph, p: &mut Particle, dt: Id, spinning: bool) -> [Id; 3] {
        let (drag, zoom) = (self.key(graph, Key::Drag, 0), self.zoom(graph));
        let [kept, reach, fall] = graph.with_terms(|terms| {
            let (drag, dt) = (terms.term(drag), terms.term(dt));
            let [kept, reach, fall] = decay((drag.id != Id::ZERO).then_some(drag), dt);
            let reach = (-(drag * dt)).if_below(LARGEST_EXPONENT, reach, dt.of(f64::INFINITY));
            [kept, reach, fall].map(|term| term.id)
        });
        let mut travel = [Id::ZERO; 3];
        for (axis, travel) in travel[..2].iter_mut().enumerate() {
            let gravity = self.key(graph, Key::Gravity, axis);
            let gravity = graph.scale(gravity, zoom);
            let (fallen, gained) = (graph.scale(gravity, fall), graph.scale(gravity, reach));
            *travel = graph.scale_add(p.values[VX + axis], reach, fallen);
            p.values[X + axis] = graph.add(p.values[X + axis], *travel);
            p.values[VX + axis] = graph.scale_add(p.values[VX + axis], kept, gained);
        }
        if spinning {
            travel[2] = graph.mul(p.values[SPIN], dt);
            p.values[ROTATION] = graph.add(p.values[ROTATION], travel[2]);
        }
        travel
    }
}

fn rotate(graph: &mut Graph, [x, y]: [Id; 2], angle: Id) -> [Id; 2] {
    let (sin, cos) = (graph.unary(Unary::Sin, angle), graph.unary(Unary::Cos, angle));
    let (x_cos, y_sin, x_sin) = (graph.scale(x, cos), graph.scale(y, sin), graph.scale(x, sin));
    [graph.sub(x_cos, y_sin), graph.scale_add(y, cos, x_sin)]
}

/// Records in `p` how it differs from before the step, for drawing between steps.
fn changes(graph: &mut Graph, [before, moved]: [&Particle; 2], travel: [Id; 3], p: &mut Particle, newborn: bool) {
    for ((column, change), travel) in [(X, MOVED_X), (Y, MOVED_Y), (ROTATION, TURNED)].into_iter().zip(travel) {
        let by_rule = p.values[column] != moved.values[column];
        let whole = if by_rule { graph.sub(p.values[column], before.values[column]) } else { travel };
        p.values[change] = match column {
            // A newborn had no look before its first `update` gave it one.
            ROTATION if newborn => travel,
            ROTATION => whole,
            _ => graph.select(p.teleported, Id::ZERO, whole),
        };
    }
    for (scale, change) in [(SCALE_X, GREW_X), (SCALE_Y, GREW_Y)] {
        let [now, then] = [&*p, before].map(|p| [p.values[SIZE], p.values[scale]]);
        p.values[change] = if now == then || newborn {
            Id::ZERO
        } else if now[0] == then[0] {
            let stretch = graph.sub(now[1], then[1]);
            graph.mul(stretch, now[0])
        } else {
            let [now, then] = [now, then].map(|[size, scale]| graph.mul(size, scale));
            graph.sub(now, then)
        };
    }
}

fn fate(graph: &mut Graph, p: &Particle, newborn: bool, check_size: bool) -> Fate {
    let mut check = graph.add(p.values[X], p.values[Y]);
    if check_size {
        let scales = graph.add(p.values[SCALE_X], p.values[SCALE_Y]);
        let sizes = graph.add(scales, p.values[SIZE]);
        check = graph.add(check, sizes);
    }
    let (age, lifetime) = if newborn { (Id::ZERO, Id::ONE) } else { (p.values[AGE], p.values[LIFETIME]) };
    Fate { age, lifetime, killed: p.killed, check }
}
