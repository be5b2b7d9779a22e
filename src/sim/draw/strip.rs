//! Turns lines of points into triangles, for ribbons and trails.
//!
//! A trail may have only a few *knots*, so strips are not worked out one by one. The knots of many strips are laid end to end,
//! and are measured and mitred together, a group at a time. Only writing the vertices goes strip by strip.

use std::ops::Range;

use glam::Vec2;

use super::{
    joins::{GENTLE, Joiner, Point, Rung, Station},
    padded::Padded,
};
use crate::{
    Image, ShaderInput, Vertex,
    frame::{JoinPair, Strips},
    level::Rect,
    store::{LANES, lanes},
};

/// Larger coordinates are not drawn, so that sums of them stay finite.
const LARGEST: f32 = 1e15;
/// Knots closer than this, in pixels, are one.
const GRAIN: f32 = 0.01;

/// What is found out about a knot, as bits.
mod flag {
    /// It is beyond a side of the view, or has no width. A strip whose knots all share one of these bits is not drawn.
    pub const LEFT: u32 = 1;
    pub const ABOVE: u32 = 1 << 1;
    pub const RIGHT: u32 = 1 << 2;
    pub const BELOW: u32 = 1 << 3;
    pub const NO_WIDTH: u32 = 1 << 4;
    pub const UNSEEN: u32 = LEFT | ABOVE | RIGHT | BELOW | NO_WIDTH;
    /// Its bend may need a join, in place of a mitre.
    pub const SHARP: u32 = 1 << 5;
    /// It is too large to draw, or too close to the next knot.
    pub const UNSOUND: u32 = 1 << 6;
}

/// The points that strips go through.
#[derive(Default)]
pub struct Knots {
    pub x: Padded<f32>,
    pub y: Padded<f32>,
    pub width: Padded<f32>,
    /// Each colour is four bytes.
    pub color: Padded<u32>,
    /// One for each knot, if the style [has extras](Style::has_extras).
    pub extras: Vec<KnotExtra>,
    /// The strips that are yet to be drawn, in the order of their knots.
    pub strips: Vec<Strip>,
    /// These three describe the segment that comes to each knot. `is_linked` is 0 at the start of a strip, which has none.
    is_linked: Padded<u32>,
    along_x: Padded<f32>,
    along_y: Padded<f32>,
    /// The length of the segment after each knot, and then the length of its strip up to the knot.
    distance: Padded<f32>,
    /// From each knot to the strip's edge, where it is mitred.
    reach_x: Padded<f32>,
    reach_y: Padded<f32>,
    flags: Padded<u32>,
    /// Memory for splitting strips, and for joining the strips that have sharp corners.
    spare_strips: Vec<Strip>,
    joiner: Joiner,
}

#[derive(Clone)]
pub struct Strip {
    pub knots: Range<usize>,
    /// Which of the image's regions to show.
    pub region: usize,
    pub intensity: f32,
}

#[derive(Clone, Copy)]
pub struct KnotExtra {
    pub input: ShaderInput,
    /// It replaces the strip's intensity.
    pub intensity: f32,
}

/// How strips are drawn.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub image: &'a Image,
    pub is_shaded: bool,
    pub has_extras: bool,
    pub pixels_per_unit: f32,
    /// −1 in a y-up frame, else 1.
    pub flip: f32,
    /// A strip that is wholly outside this is left out.
    pub view: Option<Rect>,
}

/// Which of a strip's knots has the left edge of its texture.
#[derive(Clone, Copy, PartialEq)]
pub enum Head {
    First,
    Last,
}

impl Knots {
    /// Makes room for `count` knots.
    #[inline(always)]
    pub fn reserve(&mut self, count: usize) {
        let Self { x, y, width, color, is_linked, along_x, along_y, distance, reach_x, reach_y, flags, .. } = self;
        if x.len() < count + 2 * LANES {
            [color, is_linked, flags].into_iter().for_each(|each| each.reserve(count));
            [x, y, width, along_x, along_y, distance, reach_x, reach_y]
                .into_iter()
                .for_each(|each| each.reserve(count));
        }
    }

    /// Draws the strips, and forgets them.
    #[inline(always)]
    pub fn draw(&mut self, head: Head, style: &Style, out: &mut Strips) {
        let count = self.strips.last().map_or(0, |last| last.knots.end);
        let grain = GRAIN / style.pixels_per_unit;
        for is_repaired in [false, true] {
            self.put_heads_first(head, style.has_extras);
            self.measure(count);
            if self.mitre(count, grain, style) || is_repaired {
                break;
            }
            self.repair(head, grain, style.has_extras);
        }
        let mut strips = std::mem::take(&mut self.strips);
        for strip in strips.drain(..).filter(|strip| strip.knots.len() > 1) {
            self.write(strip, style, out);
        }
        self.strips = strips;
    }

    #[inline(always)]
    fn put_heads_first(&mut self, head: Head, has_extras: bool) {
        for Strip { knots, .. } in self.strips.iter().filter(|_| head == Head::Last) {
            if has_extras {
                self.extras[knots.clone()].reverse();
            }
            self.x[knots.clone()].reverse();
            self.y[knots.clone()].reverse();
            self.width[knots.clone()].reverse();
            self.color[knots.clone()].reverse();
        }
    }

    /// Finds the length and the direction of the segment after each of the first `count` knots.
    #[inline(always)]
    fn measure(&mut self, count: usize) {
        let mut end = 0;
        for Strip { knots, .. } in &self.strips {
            self.is_linked.fill_from(end..knots.start + 1, 0);
            self.is_linked.fill_from(knots.start + 1..knots.end, u32::MAX);
            end = knots.end;
        }
        self.is_linked.fill_from(end..count + LANES + 1, 0);
        for first in (0..count).step_by(LANES) {
            let [x, y] = [self.x.group(first), self.y.group(first)];
            let [next_x, next_y] = [self.x.group(first + 1), self.y.group(first + 1)];
            let [dx, dy] = [lanes(|i| next_x[i] - x[i]), lanes(|i| next_y[i] - y[i])];
            let length = lanes(|i| (dx[i] * dx[i] + dy[i] * dy[i]).sqrt());
            let inverse = lanes(|i| length[i].recip());
            self.along_x.set_group(first + 1, lanes(|i| dx[i] * inverse[i]));
            self.along_y.set_group(first + 1, lanes(|i| dy[i] * inverse[i]));
            self.distance.set_group(first, length);
        }
    }

    /// Finds how far the edge is from each knot, and the knot's flags. False if some knot is unsound.
    #[inline(always)]
    fn mitre(&mut self, count: usize, grain: f32, style: &Style) -> bool {
        let view = style.view.unwrap_or(Rect::EVERYTHING);
        let [least, greatest] = [view.min.as_vec2(), view.max.as_vec2()];
        let mut all_flags = [0; LANES];
        for first in (0..count).step_by(LANES) {
            let [comes, goes] = [self.is_linked.group(first), self.is_linked.group(first + 1)];
            let [in_x, out_x] = directions(&self.along_x, first, &comes, &goes);
            let [in_y, out_y] = directions(&self.along_y, first, &comes, &goes);
            let [x, y, width] = [self.x.group(first), self.y.group(first), self.width.group(first)];
            let (width, length) = (lanes(|i| width[i].abs()), self.distance.group(first));
            let cosine = lanes(|i| in_x[i] * out_x[i] + in_y[i] * out_y[i]);
            let scale = lanes(|i| 0.5 * style.flip * width[i] / (1.0 + cosine[i]));
            self.reach_x.set_group(first, lanes(|i| -(in_y[i] + out_y[i]) * scale[i]));
            self.reach_y.set_group(first, lanes(|i| (in_x[i] + out_x[i]) * scale[i]));
            let flags = lanes(
                #[inline(always)]
                |i| {
                    let bit = |holds: bool, flag: u32| u32::from(holds).wrapping_neg() & flag;
                    let is_sane = (x[i].abs() < LARGEST) & (y[i].abs() < LARGEST) & (width[i] < LARGEST);
                    // No mitre reaches as far as a whole width from its knot.
                    bit(x[i] + width[i] < least.x, flag::LEFT)
                        | bit(y[i] + width[i] < least.y, flag::ABOVE)
                        | bit(x[i] - width[i] > greatest.x, flag::RIGHT)
                        | bit(y[i] - width[i] > greatest.y, flag::BELOW)
                        | bit(width[i] == 0.0, flag::NO_WIDTH)
                        | bit(cosine[i] < GENTLE, flag::SHARP)
                        | bit(!is_sane, flag::UNSOUND) & (comes[i] | goes[i])
                        | bit(length[i] <= grain, flag::UNSOUND) & goes[i]
                },
            );
            self.flags.set_group(first, flags);
            all_flags = lanes(|i| all_flags[i] | flags[i]);
        }
        all_flags.into_iter().fold(0, |all, flags| all | flags) & flag::UNSOUND == 0
    }

    /// Replaces each strip that has unsound knots by its sound parts, and puts the heads back where they were given.
    #[inline(never)]
    fn repair(&mut self, head: Head, grain: f32, has_extras: bool) {
        // Where several knots are in one place, the first to be given is kept.
        self.put_heads_first(head, has_extras);
        let mut strips = std::mem::replace(&mut self.strips, std::mem::take(&mut self.spare_strips));
        for strip in strips.drain(..) {
            if self.flags[strip.knots.clone()].iter().all(|flags| flags & flag::UNSOUND == 0) {
                self.strips.push(strip);
                continue;
            }
            let mut rest = strip.knots.clone();
            while rest.len() > 1 {
                let knots = self.take_sound_knots(&mut rest, grain, has_extras);
                self.strips.extend((knots.len() > 1).then_some(Strip { knots, ..strip }));
            }
        }
        self.spare_strips = strips;
    }

    /// Takes knots up to the first that is too large, and drops each that is too close to the knot kept before it. Gives
    /// where the kept knots now are.
    fn take_sound_knots(&mut self, knots: &mut Range<usize>, grain: f32, has_extras: bool) -> Range<usize> {
        let mut kept = knots.start..knots.start;
        for at in knots {
            let position = self.position(at);
            if !(position.abs().cmplt(Vec2::splat(LARGEST)).all() && self.width[at].abs() < LARGEST) {
                break;
            }
            if kept.is_empty() || self.position(kept.end - 1).distance_squared(position) > grain * grain {
                [self.x[kept.end], self.y[kept.end], self.width[kept.end]] = [position.x, position.y, self.width[at]];
                self.color[kept.end] = self.color[at];
                if has_extras {
                    self.extras[kept.end] = self.extras[at];
                }
                kept.end += 1;
            }
        }
        kept
    }

    #[inline(always)]
    fn position(&self, at: usize) -> Vec2 {
        Vec2::new(self.x[at], self.y[at])
    }

    /// Writes the intensities and inputs of the strip that was added last. `points` has its vertices, each with its knot.
    #[inline(never)]
    fn write_extras(
        &self,
        knots: Range<usize>,
        points: impl ExactSizeIterator<Item = (usize, Point)>,
        style: &Style,
        out: &mut Strips,
    ) {
        let length = self.distance[knots.end - 1];
        let extras = &self.extras[knots];
        let (vertices, inputs) = out.last_vertices(points.len(), style.is_shaded);
        let mut inputs = inputs.iter_mut();
        for (vertex, (at, Point { distance, v, .. })) in vertices.iter_mut().zip(points) {
            vertex.intensity = extras[at].intensity;
            if let Some(input) = inputs.next() {
                let (u, distance) = (distance / length, distance * style.pixels_per_unit);
                *input = ShaderInput { frame: extras[0].input.frame, u, v, distance, ..extras[at].input };
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, strip: Strip, style: &Style, out: &mut Strips) {
        let (knots, count) = (strip.knots.clone(), strip.knots.len());
        let (mut length, mut travelled, mut in_all, mut in_any) = (0.0, 0.0, u32::MAX, 0);
        for (distance, &flags) in self.distance[knots.clone()].iter_mut().zip(&self.flags[knots.clone()]) {
            length = travelled;
            travelled += std::mem::replace(distance, length);
            (in_all, in_any) = (in_all & flags, in_any | flags);
        }
        if in_all & flag::UNSEEN != 0 {
            return;
        }
        if in_any & flag::SHARP != 0 {
            return self.write_joined(strip, style, out);
        }
        let [left, top, right, bottom] = style.image.regions()[strip.region];
        let u_per_unit = (right - left) / length;
        let Some(pairs) = out.add(count) else { return };

        let [x, y] = [&self.x[knots.start..][..count], &self.y[knots.start..][..count]];
        let [reach_x, reach_y] = [&self.reach_x[knots.start..][..count], &self.reach_y[knots.start..][..count]];
        let (distance, color) = (&self.distance[knots.start..][..count], &self.color[knots.start..][..count]);
        for (at, pair) in pairs[..count].iter_mut().enumerate() {
            let u = left + distance[at] * u_per_unit;
            let vertex = |position, v| Vertex {
                position,
                uv: [u, v],
                color: color[at].to_le_bytes(),
                intensity: strip.intensity,
            };
            let [near, far] = [[x[at] - reach_x[at], y[at] - reach_y[at]], [x[at] + reach_x[at], y[at] + reach_y[at]]];
            *pair = [vertex(near, top), vertex(far, bottom)];
        }
        if style.has_extras {
            let point = |at: usize, v: usize| (at, Point { position: Vec2::ZERO, distance: distance[at], v: v as f32 });
            self.write_extras(knots, (0..2 * count).map(|vertex| point(vertex / 2, vertex % 2)), style, out);
        }
    }

    #[inline(never)]
    fn write_joined(&mut self, Strip { knots, region, intensity }: Strip, style: &Style, out: &mut Strips) {
        self.joiner.stations.clear();
        let along = |end: usize| Vec2::new(self.along_x[end], self.along_y[end]);
        self.joiner.stations.extend(knots.clone().map(|at| Station {
            position: Vec2::new(self.x[at], self.y[at]),
            distance: self.distance[at],
            directions: [along(at.max(knots.start + 1)), along((at + 1).min(knots.end - 1))],
            half_width: 0.5 * style.flip * self.width[at].abs(),
            mitre: Vec2::new(self.reach_x[at], self.reach_y[at]),
        }));
        self.joiner.join(style.pixels_per_unit.recip());
        let rungs = &self.joiner.rungs;
        let [left, top, right, bottom] = style.image.regions()[region];
        let u_per_unit = (right - left) / self.distance[knots.end - 1];
        let first_pair = out.end().vertices / 2;
        let Some(pairs) = out.add(rungs.len()) else { return };
        for ([near, far], Rung { knot, points, .. }) in pairs.iter_mut().zip(rungs) {
            let color = self.color[knots.start + knot].to_le_bytes();
            let vertex = |&Point { position, distance, v }: &Point| {
                let uv = [left + distance * u_per_unit, top * (1.0 - v) + bottom * v];
                Vertex { position: position.into(), uv, color, intensity }
            };
            (*near, *far) = (vertex(&points[0]), vertex(&points[1]));
        }
        out.joins.extend((first_pair..).zip(rungs).filter(|each| each.1.is_of_join).map(|(pair, rung)| JoinPair {
            pair,
            width: self.width[knots.start + rung.knot].abs(),
            middle_v: 0.5 * (top + bottom),
        }));
        if style.has_extras {
            let point = |vertex: usize| (rungs[vertex / 2].knot, rungs[vertex / 2].points[vertex % 2]);
            self.write_extras(knots, (0..2 * rungs.len()).map(point), style, out);
        }
    }
}

/// Along one axis, the directions in which strips come to a group of knots and leave it. A strip's end has its one segment's
/// direction for both.
#[inline(always)]
fn directions(along: &Padded<f32>, first: usize, comes: &[u32; LANES], goes: &[u32; LANES]) -> [[f32; LANES]; 2] {
    let [before, after] = [along.group(first), along.group(first + 1)];
    let pick = |mask: u32, own: f32, other: f32| f32::from_bits(own.to_bits() & mask | other.to_bits() & !mask);
    [lanes(|i| pick(comes[i], before[i], after[i])), lanes(|i| pick(goes[i], after[i], before[i]))]
}
