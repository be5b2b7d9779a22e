//! The points that strips go through, and the direction, mitre and distance at each.
//!
//! A trail may have only a few *knots*, so strips are not measured one by one. The knots of many strips are laid end to end,
//! and are measured together, a group at a time.

use std::ops::Range;

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use glam::Vec2;

use super::{
    padded::{PADDING, Padded, padded},
    strip::Style,
};
use crate::{
    ShaderInput,
    level::Rect,
    store::{LANES, set_bits},
};

/// Larger coordinates are not drawn, so that sums of them stay finite.
const LARGEST: f32 = 1e15;
/// Knots closer than this, in pixels, are one.
const GRAIN: f32 = 0.01;
/// A corner that turns by less than 30 degrees is always mitred. This is the cosine of that angle.
const GENTLE: f32 = 0.866;

/// What is found out about a knot, as bits.
pub mod flag {
    /// It is beyond a side of the view, or has no width. A strip whose knots all share one of these bits is not drawn.
    pub const LEFT: u32 = 1;
    pub const ABOVE: u32 = 1 << 1;
    pub const RIGHT: u32 = 1 << 2;
    pub const BELOW: u32 = 1 << 3;
    pub const NO_WIDTH: u32 = 1 << 4;
    pub const UNSEEN: u32 = LEFT | ABOVE | RIGHT | BELOW | NO_WIDTH;
    /// Its bend is too sharp, or too tight, for a mitre, and needs a [join](crate::sim::draw::joins).
    pub const CORNER: u32 = 1 << 5;
    /// It is too large to draw, or too close to the next knot.
    pub const UNSOUND: u32 = 1 << 6;
}

/// All its lists of numbers are [padded](super::padded).
#[derive(Default)]
pub struct Knots {
    pub x: Vec<f32>,
    pub y: Vec<f32>,
    pub width: Vec<f32>,
    /// Each colour is four bytes.
    pub color: Vec<u32>,
    pub intensity: Vec<f32>,
    /// One for each knot if the strips have a shader, and otherwise none.
    pub inputs: Vec<ShaderInput>,
    /// All ones if the knot's strip goes on to the next knot, and otherwise 0.
    pub(super) goes_on: Vec<u32>,
    /// [`Knots::measure`] finds the rest. These two are the direction in which the strip leaves the knot, or at its end, arrives.
    pub(super) along_x: Vec<f32>,
    pub(super) along_y: Vec<f32>,
    /// The length of the strip up to the knot.
    pub(super) distance: Vec<f32>,
    /// From the knot to the strip's edge, where it is mitred.
    pub(super) reach_x: Vec<f32>,
    pub(super) reach_y: Vec<f32>,
    pub(super) flags: Vec<u32>,
}

/// The segments that leave a group of knots. A strip's last knot has none.
#[derive(Clone, Copy)]
struct Segments<S: Simd> {
    exists: u32x16<S>,
    length: f32x16<S>,
    along: [f32x16<S>; 2],
}

impl<S: Simd> Segments<S> {
    /// The segments that come to the same knots, given the segments that leave the group before.
    #[inline(always)]
    fn arriving(self, before: Self) -> Self {
        const LAST: usize = LANES - 1;
        Self {
            exists: before.exists.slide::<LAST>(self.exists),
            length: before.length.slide::<LAST>(self.length),
            along: [before.along[0].slide::<LAST>(self.along[0]), before.along[1].slide::<LAST>(self.along[1])],
        }
    }

    /// Adds up the lengths of each strip. `carried` is the sum at the knot before the group.
    #[inline(always)]
    fn running_sums(self, carried: f32) -> f32x16<S> {
        let (mut sums, mut is_unbroken) = (self.length, self.exists);
        macro_rules! add_from_earlier_lanes {
            ($($lanes:literal),*) => {$(
                sums += f32x16::from_bits(sums.shift_elements_right::<$lanes>(0.0).to_bits() & is_unbroken);
                is_unbroken &= is_unbroken.shift_elements_right::<$lanes>(u32::MAX);
            )*};
        }
        add_from_earlier_lanes!(1, 2, 4, 8);
        sums + f32x16::from_bits(is_unbroken & carried.to_bits())
    }
}

impl Knots {
    /// Makes room for `count` knots.
    #[inline(always)]
    pub fn reserve(&mut self, count: usize) {
        if self.x.len() < count + PADDING {
            let Self {
                x,
                y,
                width,
                color,
                intensity,
                goes_on,
                along_x,
                along_y,
                distance,
                reach_x,
                reach_y,
                flags,
                ..
            } = self;
            let floats = [x, y, width, intensity, along_x, along_y, distance, reach_x, reach_y];
            floats.into_iter().for_each(|each| _ = padded(each, count));
            [color, goes_on, flags].into_iter().for_each(|each| _ = padded(each, count));
        }
    }

    #[inline(always)]
    pub fn position(&self, at: usize) -> Vec2 {
        Vec2::new(self.x[at], self.y[at])
    }

    pub fn copy(&mut self, from: usize, to: usize) {
        [&mut self.x, &mut self.y, &mut self.width, &mut self.intensity]
            .into_iter()
            .for_each(|each| each[to] = each[from]);
        self.color[to] = self.color[from];
        if let Some(&input) = self.inputs.get(from) {
            self.inputs.resize(self.inputs.len().max(to + 1), input);
            self.inputs[to] = input;
        }
    }

    #[inline(always)]
    pub(super) fn reverse(&mut self, knots: Range<usize>) {
        for each in [&mut self.x, &mut self.y, &mut self.width, &mut self.intensity] {
            each[knots.clone()].reverse();
        }
        self.color[knots.clone()].reverse();
        self.inputs.get_mut(knots).unwrap_or_default().reverse();
    }

    /// Measures some knots, of which the first starts a strip, and perhaps the rest of a group after them. Each knot that is
    /// unsound or a corner is added to `unusual`.
    #[inline(always)]
    pub(super) fn measure<S: Simd>(&mut self, simd: S, knots: Range<usize>, style: &Style, unusual: &mut Vec<usize>) {
        let all = ..knots.end + PADDING;
        let (xs, ys, widths, goes_on) = (&self.x[all], &self.y[all], &self.width[all], &self.goes_on[all]);
        let (along_x, along_y, distances) = (&mut self.along_x[all], &mut self.along_y[all], &mut self.distance[all]);
        let (reach_x, reach_y, all_flags) = (&mut self.reach_x[all], &mut self.reach_y[all], &mut self.flags[all]);
        let view = style.view.unwrap_or(Rect::EVERYTHING);
        let ([least, greatest], grain) = ([view.min.as_vec2(), view.max.as_vec2()], GRAIN / style.pixels_per_unit);
        let zero = f32x16::splat(simd, 0.0);
        let (mut before, mut travelled) = (Segments { exists: zero.to_bits(), length: zero, along: [zero; 2] }, 0.0);
        for first in knots.step_by(LANES) {
            let [x, y, width] = [xs.load(simd, first), ys.load(simd, first), widths.load(simd, first).abs()];
            let [dx, dy] = [xs.load(simd, first + 1) - x, ys.load(simd, first + 1) - y];
            let (exists, length) = (goes_on.load(simd, first).to_bits(), (dx * dx + dy * dy).sqrt());
            let along = [dx * length.recip(), dy * length.recip()];
            let leaving = Segments { exists, length: f32x16::from_bits(length.to_bits() & exists), along };
            let arriving = leaving.arriving(std::mem::replace(&mut before, leaving));
            let distance = arriving.running_sums(travelled);
            travelled = distance[LANES - 1];

            // A strip's end has its one segment's direction for both.
            let [comes, goes] = [arriving.exists.simd_ne(0), leaving.exists.simd_ne(0)];
            let [in_x, in_y] = [comes.select(arriving.along[0], along[0]), comes.select(arriving.along[1], along[1])];
            let [out_x, out_y] = [goes.select(along[0], in_x), goes.select(along[1], in_y)];
            let cosine = in_x * out_x + in_y * out_y;
            let scale = width * (0.5 * style.flip) / (cosine + 1.0);
            along_x.store(first, out_x);
            along_y.store(first, out_y);
            distances.store(first, distance);
            reach_x.store(first, -(in_y + out_y) * scale);
            reach_y.store(first, (in_x + out_x) * scale);

            // A bend is tight if its inner edges meet past the middle of its shorter segment.
            let shorter = arriving.length.min(length);
            let is_tight = (width * width * (-cosine + 1.0)).simd_gt(shorter * shorter * (cosine + 1.0));
            let is_sane = x.abs().simd_lt(LARGEST) & y.abs().simd_lt(LARGEST) & width.simd_lt(LARGEST);
            let is_unsound = !is_sane | goes & length.simd_le(grain);
            let is_corner = comes & goes & (cosine.simd_le(0.0) | cosine.simd_lt(GENTLE) & is_tight);
            for lane in set_bits((is_unsound | is_corner).to_bitmask() as u16) {
                unusual.push(first + lane);
            }
            // No mitre reaches as far as a whole width from its knot.
            let flags = bit((x + width).simd_lt(least.x), flag::LEFT)
                | bit((y + width).simd_lt(least.y), flag::ABOVE)
                | bit((x - width).simd_gt(greatest.x), flag::RIGHT)
                | bit((y - width).simd_gt(greatest.y), flag::BELOW)
                | bit(width.simd_eq(0.0), flag::NO_WIDTH)
                | bit(is_corner, flag::CORNER)
                | bit(is_unsound, flag::UNSOUND);
            *all_flags.group_mut(first) = flags.to_array();
        }
    }

    /// Whether a measured strip through some knots would cover nothing that is in view.
    #[inline(always)]
    pub(super) fn are_unseen(&self, knots: &Range<usize>) -> bool {
        let at_ends = self.flags[knots.start] & self.flags[knots.end - 1] & flag::UNSEEN;
        at_ends != 0 && self.flags[knots.clone()].iter().fold(at_ends, |all, flags| all & flags) != 0
    }

    /// Takes knots up to the first that is too large, and drops each that is too close to the knot kept before it. Gives
    /// where the kept knots now are.
    pub(super) fn take_sound(&mut self, knots: &mut Range<usize>, style: &Style) -> Range<usize> {
        let (mut kept, grain) = (knots.start..knots.start, GRAIN / style.pixels_per_unit);
        for at in knots {
            let position = self.position(at);
            if !(position.abs().cmplt(Vec2::splat(LARGEST)).all() && self.width[at].abs() < LARGEST) {
                break;
            }
            if kept.is_empty() || self.position(kept.end - 1).distance_squared(position) > grain * grain {
                if kept.end < at {
                    self.copy(at, kept.end);
                }
                kept.end += 1;
            }
        }
        kept
    }
}

#[inline(always)]
fn bit<S: Simd>(holds: mask32x16<S>, flag: u32) -> u32x16<S> {
    holds.select(u32x16::splat(holds.token(), flag), u32x16::splat(holds.token(), 0))
}
