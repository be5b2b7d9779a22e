//! Draws a ribbon: strips through an instance's particles in birth order, or through a beam's points.

use super::strip::{Head, Knots, Style};
use crate::{
    Frame,
    backend::Record,
    effect::look::knot,
    store::{LANES, set_bits},
};

/// The unbroken pieces of one ribbon.
#[derive(Default)]
pub struct Ribbon {
    pieces: Vec<Piece>,
    count: usize,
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
        let is_even = |export: usize| record.exports[export].0 == [record.exports[export].0[0]; LANES];
        if record.mask == u16::MAX && is_even(knot::STRAND) && is_even(knot::JUMPS) {
            self.go_on(link(0, 0), [0, LANES - 1].map(|lane| floats(knot::FRAME)[lane]));
            knots.x.set_group(self.count, *floats(knot::X));
            knots.y.set_group(self.count, *floats(knot::Y));
            knots.width.set_group(self.count, *floats(knot::WIDTH));
            knots.color.set_group(self.count, record.exports[knot::COLOR].0);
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

    /// An emitter's ribbon has its newest particle at its head, and a beam's starts at `from`.
    #[inline(always)]
    pub fn draw(&self, are_points: bool, style: Style, knots: &mut Knots, frame: &mut Frame) {
        for (index, piece) in self.pieces.iter().enumerate() {
            let range = piece.start..self.pieces.get(index + 1).map_or(self.count, |next| next.start);
            let head = if are_points { Head::First } else { Head::Last };
            knots.draw(range, head, Style { region: piece.frames[head as usize] as usize, ..style }, frame);
        }
    }
}
