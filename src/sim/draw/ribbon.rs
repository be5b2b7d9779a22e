//! Draws a ribbon: strips through an instance's particles in birth order, or through a beam's points.

use fearless_simd::Simd;
use glam::Vec2;

use super::{
    knots::Knots,
    padded::Padded,
    strip::{Head, Strip, StripWriter, Style},
};
use crate::{
    backend::Record,
    effect::look::knot,
    frame::Strips,
    store::{LANES, mask_where, set_bits},
};

/// A knot that is this near to its birth, as a share of a step, counts as born.
const ALMOST_BORN: f32 = 1e-3;

/// The unbroken pieces of one ribbon.
#[derive(Default)]
pub struct Ribbon {
    pieces: Vec<Piece>,
    count: usize,
    /// How many of the last knots are born after the moment drawn.
    unborn: usize,
    /// What the next knot must have to go on from the last.
    expected: Option<Link>,
}

struct Piece {
    start: usize,
    /// The frames of its first knot and of its last.
    frames: [f32; 2],
}

#[derive(Clone, Copy, PartialEq)]
struct Link {
    strand: f32,
    jumps: f32,
    /// Its place in the store, if a gap there breaks the ribbon.
    place: Option<usize>,
}

impl Ribbon {
    pub fn clear(&mut self) {
        self.pieces.clear();
        self.count = 0;
        self.unborn = 0;
        self.expected = None;
    }

    /// Adds the next group's [`knot`]s. There must be room for them. If they `are_points` of strands, a gap breaks the
    /// ribbon.
    #[inline]
    pub fn add(&mut self, record: Record, are_points: bool, knots: &mut Knots) {
        let floats = |export: usize| record.exports[export].floats();
        let link = |lane: usize, place: usize| Link {
            strand: floats(knot::STRAND)[lane],
            jumps: floats(knot::JUMPS)[lane],
            place: are_points.then_some(record.group * LANES + place),
        };
        let unborn = record.mask & mask_where(|lane| floats(knot::UNTIL_BIRTH)[lane] > ALMOST_BORN);
        self.unborn += unborn.count_ones() as usize;
        let is_even = |export: usize| record.exports[export].0 == [record.exports[export].0[0]; LANES];
        if record.mask == u16::MAX && is_even(knot::STRAND) && is_even(knot::JUMPS) {
            self.go_on(link(0, 0), [0, LANES - 1].map(|lane| floats(knot::FRAME)[lane]));
            *knots.x.group_mut(self.count) = *floats(knot::X);
            *knots.y.group_mut(self.count) = *floats(knot::Y);
            *knots.width.group_mut(self.count) = *floats(knot::WIDTH);
            *knots.color.group_mut(self.count) = record.exports[knot::COLOR].0;
            self.count += LANES;
            self.expected = Some(link(0, LANES));
            return;
        }
        for lane in set_bits(record.mask) {
            self.go_on(link(lane, lane), [floats(knot::FRAME)[lane]; 2]);
            knots.x[self.count] = floats(knot::X)[lane];
            knots.y[self.count] = floats(knot::Y)[lane];
            knots.width[self.count] = floats(knot::WIDTH)[lane];
            knots.color[self.count] = record.exports[knot::COLOR].0[lane];
            self.count += 1;
            self.expected = Some(link(lane, lane + 1));
        }
    }

    /// Starts another piece, unless knots that start with `link` go on from the last.
    #[inline]
    fn go_on(&mut self, link: Link, frames: [f32; 2]) {
        match self.pieces.last_mut().filter(|_| self.expected == Some(link)) {
            Some(piece) => piece.frames[1] = frames[1],
            None => self.pieces.push(Piece { start: self.count, frames }),
        }
    }

    /// Makes the piece numbered `strand` start at its `source`, if that piece is the newest. There must be room for one
    /// more knot. A rule may have put the newest particle anywhere, so that particle must be within `reach` of the source.
    pub fn join_to(&mut self, source: Vec2, reach: f32, strand: u32, knots: &mut Knots) {
        let is_newest = self.expected.is_some_and(|link| link.strand == strand as f32);
        let Some(piece) = self.pieces.last().filter(|_| is_newest) else { return };
        // The first knot that is unborn becomes the head. If there is none, the newest knot is repeated.
        let head = self.count.saturating_sub(self.unborn).max(piece.start);
        let model = head.min(self.count - 1);
        if source.distance(knots.position(model)) <= reach {
            knots.copy(model, head);
            [knots.x[head], knots.y[head]] = source.into();
            self.count = head + 1;
        }
    }

    /// An emitter's ribbon has its newest particle at its head, and a beam's starts at `from`.
    #[inline(always)]
    pub fn draw(&self, simd: impl Simd, are_points: bool, style: &Style, writer: &mut StripWriter, out: &mut Strips) {
        let head = if are_points { Head::First } else { Head::Last };
        writer.strips.extend(self.pieces.iter().enumerate().map(|(index, piece)| Strip {
            knots: piece.start..self.pieces.get(index + 1).map_or(self.count, |next| next.start),
            region: piece.frames[head as usize] as usize,
        }));
        writer.draw(simd, head, style, out);
    }
}
