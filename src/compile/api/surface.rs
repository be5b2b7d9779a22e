//! What a pixel rule is drawn on, and the formulas for sampling its images.

use crate::ir::{
    Binary, Graph, Id, Program, Query, Term, Terms, Unary,
    surface::{self, Sampled},
};

/// Less alpha than this has no colour to speak of.
const FAINTEST: f64 = 1e-5;
/// A smaller slope or length counts as none.
const TINY: f64 = 1e-30;

/// The sprite or strip that a pixel rule colours.
#[derive(Clone)]
pub struct Surface {
    pub is_strip: bool,
    /// Whether a particle's age is read with its [residual](surface::Reading::AgeResidual).
    pub has_long_ages: bool,
    pub frames: usize,
    pub blends_frames: bool,
    pub maps: Vec<String>,
    /// The host's units in a pixel, along each axis.
    pub axes: [f64; 2],
    /// Whether it is a canvas, whose only readings are its width and its height; and the canvas's `cell`, or else 0.
    pub is_canvas: bool,
    pub cell: f64,
}

/// The `u` and `v` that a rule is asked to colour. Each is the pixel's own, unless `s:below` has given it.
pub type Moved = [Option<Id>; 2];

/// The arguments of `s:texture`. Each is the pixel's own, unless it is given.
#[derive(Clone, Copy)]
pub struct TexturePlace {
    pub uv: Moved,
    pub frame: Option<Id>,
}

fn sample<'a>(terms: Terms<'a>, image: Sampled, when: Id, operands: &[Term]) -> [Term<'a>; 4] {
    let operands: Vec<Id> = operands.iter().map(|operand| operand.id).collect();
    let asked = terms.build(|graph| graph.ask(Query::Sample(image), when, &operands));
    [0, 1, 2, 3].map(|channel| terms.build(|graph| graph.answer(asked.id, channel)))
}

fn unpremultiplied([r, g, b, a]: [Term; 4]) -> [Id; 4] {
    let inverse = a.of(1.0) / a.max(a.of(FAINTEST));
    [r * inverse, g * inverse, b * inverse, a].map(|channel| channel.id)
}

fn length([x, y]: [Term; 2]) -> Term {
    (x * x + y * y).unary(Unary::Sqrt)
}

fn wrapped(value: Term, period: f64) -> Term {
    let period = value.of(period);
    value.terms().build(|graph| graph.reduced_binary(Binary::Mod, value.id, period.id))
}

fn is_within(share: Term) -> Term {
    share.of(0.0).binary(Binary::LessEqual, share).binary(Binary::And, share.binary(Binary::LessEqual, share.of(1.0)))
}

impl Surface {
    pub(super) fn texture(&self, graph: &mut Graph, place: TexturePlace) -> [Id; 4] {
        graph.with_terms(|terms| {
            let mut is_inside = terms.constant(1.0);
            let [u, v] = [surface::U, surface::V].map(|axis| match place.uv[axis].map(|id| terms.term(id)) {
                None => terms.given(axis),
                Some(u) if axis == surface::U && self.is_strip => is_within(u).select(u, wrapped(u, 1.0)),
                Some(given) => {
                    is_inside = is_inside.binary(Binary::And, is_within(given));
                    given
                }
            });
            let in_frame = |frame: Term| sample(terms, Sampled::Texture, is_inside.id, &[u, v, frame]);
            let last = terms.constant(self.frames as f64 - 1.0);
            let frame = match place.frame.map(|id| terms.term(id)) {
                _ if self.is_canvas => {
                    // Added light has no alpha of its own, so it covers as much as it is bright.
                    let [r, g, b, a] = in_frame(last);
                    return unpremultiplied([r, g, b, a.max(r.max(g).max(b).min(a.of(1.0)))]);
                }
                _ if self.frames == 1 => return unpremultiplied(in_frame(last)),
                Some(frame) => wrapped(frame, self.frames as f64),
                None => self.own_frame(terms),
            };
            let whole = last.of(0.0).max(frame.floor()).min(last);
            let mut texel = in_frame(whole);
            if self.blends_frames {
                let next = in_frame(whole.binary(Binary::Less, last).select(whole + 1.0, last.of(0.0)));
                texel = [0, 1, 2, 3].map(|part| texel[part] + (next[part] - texel[part]) * (frame - whole));
            }
            unpremultiplied(texel)
        })
    }

    pub(super) fn map(graph: &mut Graph, number: usize, uv: [Id; 2]) -> [Id; 4] {
        let uv = uv.map(|id| graph.reduce(id, 1.0));
        graph.with_terms(|terms| {
            unpremultiplied(sample(terms, Sampled::Map(number as u8), Id::TRUE, &uv.map(|id| terms.term(id))))
        })
    }

    /// `offset` is in pixels.
    pub(super) fn scene(&self, graph: &mut Graph, when: Id, offset: [Id; 2]) -> [Id; 3] {
        graph.with_terms(|terms| {
            let offset = [0, 1].map(|axis| terms.term(offset[axis]) * self.axes[axis]);
            let [r, g, b, _] = sample(terms, Sampled::Scene, when, &offset);
            [r.id, g.id, b.id]
        })
    }

    /// Its whole part is the frame that is shown.
    fn own_frame<'a>(&self, terms: Terms<'a>) -> Term<'a> {
        // Along a strip, blending may leave the frame just short of a whole number.
        terms.given(surface::FRAME) + if self.blends_frames { 0.0 } else { 0.5 }
    }

    /// `s.frame`.
    pub(super) fn frame(&self, graph: &mut Graph) -> Id {
        if self.frames == 1 { Id::ZERO } else { graph.with_terms(|terms| self.own_frame(terms).floor().id) }
    }

    /// One of the numbers that the shader is given, in a script's pixels and at the place that has been `moved` to.
    pub(super) fn field(&self, graph: &mut Graph, given: usize, moved: Moved) -> Id {
        graph.with_terms(|terms| match given {
            surface::U | surface::V => moved[given].unwrap_or_else(|| self.own_uv(terms, given).id),
            surface::X | surface::Y => {
                let axis = given - surface::X;
                let mut place = terms.given(given) * self.axes[axis].recip();
                if self.cell > 0.0 {
                    place = ((place / self.cell).floor() + 0.5) * self.cell;
                }
                for (side, uv) in (0..).zip(moved).filter_map(|(side, uv)| Some((side, terms.term(uv?)))) {
                    place = place + self.side(terms, side)[axis] * (uv - self.own_uv(terms, side));
                }
                place.id
            }
            _ => terms.given(given).id,
        })
    }

    /// On a canvas with cells, every pixel of a cell has the `u` and `v` of the cell's centre.
    fn own_uv<'a>(&self, terms: Terms<'a>, axis: usize) -> Term<'a> {
        if self.cell == 0.0 {
            return terms.given(axis);
        }
        let cells = terms.given(surface::FIRST_READING + axis) / self.cell;
        ((terms.given(axis) * cells).floor() + 0.5) / cells
    }

    /// The way in the world, in a script's pixels, over which `u` or `v` would grow by 1.
    fn side<'a>(&self, terms: Terms<'a>, side: usize) -> [Term<'a>; 2] {
        let slope = |first: usize, axis: usize| [0, 2].map(|towards| terms.given(first + towards + axis));
        let cross = |[a, b]: [Term<'a>; 2], [c, d]: [Term<'a>; 2]| a * d - b * c;
        let [own, other] = [side, 1 - side].map(|axis| slope(surface::UV_SLOPES, axis));
        let area = cross(own, other);
        [0, 1].map(|axis| {
            let way = cross(slope(surface::WORLD_SLOPES, axis), other) / area * self.axes[axis].recip();
            area.abs().is_below(TINY).select(area.of(0.0), way)
        })
    }

    /// `s.width` or `s.height`, unless it is a reading of the particle.
    pub(super) fn size(&self, graph: &mut Graph, axis: usize) -> Option<Id> {
        graph.with_terms(|terms| match (self.is_canvas, self.is_strip) {
            (true, _) => Some(terms.given(surface::FIRST_READING + axis).id),
            (_, true) => Some(length(self.side(terms, axis)).id),
            _ => None,
        })
    }

    /// `s.du` or `s.dv`.
    pub(super) fn pixel(&self, graph: &mut Graph, axis: usize) -> Id {
        graph.with_terms(|terms| match self.cell > 0.0 {
            true => (terms.constant(self.cell) / terms.given(surface::FIRST_READING + axis)).id,
            false => length([0, 2].map(|towards| terms.given(surface::UV_SLOPES + towards + axis))).id,
        })
    }

    /// `s:turn`.
    pub(super) fn turn(&self, graph: &mut Graph, direction: [Id; 2]) -> [Id; 2] {
        graph.with_terms(|terms| {
            let [across, down] = [0, 1].map(|side| {
                let way = self.side(terms, side);
                way.map(|part| part * (terms.term(direction[side]) / length(way).max(part.of(TINY))))
            });
            [0, 1].map(|axis| (across[axis] + down[axis]).id)
        })
    }

    /// Whether the surface has the place that has been `moved` to. A strip repeats along `u`.
    pub(super) fn has(&self, graph: &mut Graph, moved: Moved) -> Id {
        graph.with_terms(|terms| {
            let given = moved.into_iter().skip(self.is_strip.into()).flatten();
            given.fold(terms.term(Id::TRUE), |all, uv| all.binary(Binary::And, is_within(terms.term(uv)))).id
        })
    }

    /// Its texture times its colour.
    pub(super) fn tinted(&self, graph: &mut Graph, uv: Moved) -> [Id; 4] {
        let texel = self.texture(graph, TexturePlace { uv, frame: None });
        [0, 1, 2, 3].map(|channel| {
            let tint = self.field(graph, surface::COLOR + channel, uv);
            graph.mul(texel[channel], tint)
        })
    }

    /// Where a strip blends two particles, gives the boolean or the string of the nearer particle.
    pub(super) fn unblended(&self, graph: &mut Graph, held: Id) -> Id {
        if self.is_strip { graph.unary(Unary::Round, held) } else { held }
    }

    /// The program of an emitter with no rule: its texture times its colour.
    pub fn plain(&self) -> Program {
        let mut program = Program::new();
        program.exports = self.tinted(&mut program.graph, Moved::default()).into();
        program
    }
}
