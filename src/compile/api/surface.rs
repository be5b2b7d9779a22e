//! What a pixel rule is drawn on, and the formulas for sampling its images.

use crate::ir::{
    Binary, Graph, Id, Program, Query, Term, Terms, Unary,
    surface::{self, Sampled},
};

/// Less alpha than this has no colour to speak of.
const FAINTEST: f64 = 1e-5;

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
}

/// The arguments of `s:texture`. Each is the pixel's own, unless it is given.
#[derive(Clone, Copy, Default)]
pub struct TexturePlace {
    pub uv: [Option<Id>; 2],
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
                _ if self.frames == 1 => return unpremultiplied(in_frame(last)),
                Some(frame) => wrapped(frame, self.frames as f64),
                // Along a strip, blending may leave the frame just short of a whole number.
                None => terms.given(surface::FRAME) + if self.blends_frames { 0.0 } else { 0.5 },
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

    /// One of the fields of `s`.
    pub(super) fn field(&self, graph: &mut Graph, given: usize) -> Id {
        graph.with_terms(|terms| match given {
            surface::X | surface::Y => (terms.given(given) * self.axes[given - surface::X].recip()).id,
            _ => terms.given(given).id,
        })
    }

    /// Where a strip blends two particles, gives the boolean or the string of the nearer particle.
    pub(super) fn unblended(&self, graph: &mut Graph, held: Id) -> Id {
        if self.is_strip { graph.unary(Unary::Round, held) } else { held }
    }

    /// The program of an emitter with no rule: its texture times its colour.
    pub fn plain(&self) -> Program {
        let mut program = Program::new();
        let graph = &mut program.graph;
        let texel = self.texture(graph, TexturePlace::default());
        for (channel, given) in texel.into_iter().zip(surface::COLOR..) {
            let tint = self.field(graph, given);
            program.exports.push(graph.mul(channel, tint));
        }
        program
    }
}
