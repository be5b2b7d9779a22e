//! Turns lines of [knots](super::knots) into triangles, for ribbons and trails.
//!
//! Most strips are only mitred, and have a pair of vertices for each knot. A *run* of such strips is written in one loop.

use std::ops::Range;

use bytemuck::{cast, cast_mut};
use fearless_simd::{f32x16, prelude::*, u64x8};
use glam::Vec2;

use super::{
    joins::{Joiner, Point, Rung, Station},
    knots::{Knots, flag},
    padded::{PADDING, Padded, padded},
};
use crate::{
    Image, ShaderInput, Vertex,
    frame::{JoinPair, Strips},
    level::Rect,
    prefetch::prefetch_item,
    store::LANES,
};

/// How many groups of knots ahead the memory of their vertices is asked for.
const AHEAD: usize = 4;

#[derive(Default)]
pub struct StripWriter {
    pub knots: Knots,
    /// The strips that are yet to be drawn. Each starts where the strip before it ends.
    pub strips: Vec<Strip>,
    /// By knot, 1 over the length of its strip.
    inverse_length: Vec<f32>,
    /// In order, the knots that are unsound or corners.
    unusual: Vec<usize>,
    joiner: Joiner,
}

#[derive(Clone)]
pub struct Strip {
    pub knots: Range<usize>,
    /// Which of the image's regions to show.
    pub region: usize,
}

/// How strips are drawn.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub image: &'a Image,
    pub is_shaded: bool,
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

impl StripWriter {
    /// Draws the strips, and forgets them.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, head: Head, style: &Style, out: &mut Strips) {
        let mut strips = std::mem::take(&mut self.strips);
        let count = strips.last().map_or(0, |last| last.knots.end);
        self.knots.reserve(count);
        self.knots.goes_on[..count].fill(u32::MAX);
        for Strip { knots, .. } in strips.iter().filter(|strip| !strip.knots.is_empty()) {
            self.knots.goes_on[knots.end - 1] = 0;
            if head == Head::Last {
                self.knots.reverse(knots.clone());
            }
        }
        self.unusual.clear();
        self.knots.measure(simd, 0..count, style, &mut self.unusual);

        let (mut rest, mut unusual) = (&strips[..], 0);
        while let Some(first) = rest.first() {
            unusual += self.unusual[unusual..].iter().take_while(|&&knot| knot < first.knots.start).count();
            let until = self.unusual.get(unusual).map_or(count, |&knot| knot.min(count));
            let run = self.prepare_run(if style.is_shaded { &rest[..1] } else { rest }, until);
            if run > 0 {
                self.write_mitred(simd, &rest[..run], style, out);
            } else if self.knots.flags[first.knots.clone()].iter().any(|flags| flags & flag::UNSOUND != 0) {
                self.write_sound_parts(simd, first, head, style, out);
            } else {
                self.write_joined(first, style, out);
            }
            rest = &rest[run.max(1)..];
        }
        strips.clear();
        self.strips = strips;
    }

    /// How many of some strips make a run, which must end before the knot `until`. Their inverse lengths are filled in.
    #[inline(always)]
    fn prepare_run(&mut self, strips: &[Strip], until: usize) -> usize {
        let (inverse_length, distance) = (padded(&mut self.inverse_length, until), &self.knots.distance[..until]);
        for (count, Strip { knots, region }) in strips.iter().enumerate() {
            if knots.end > until || knots.len() < 2 || *region != strips[0].region || self.knots.are_unseen(knots) {
                return count;
            }
            inverse_length.fill_from(knots.clone(), distance[knots.end - 1].recip());
        }
        strips.len()
    }

    /// Writes a prepared run. It is a single strip if there is a shader.
    #[inline(always)]
    fn write_mitred<S: Simd>(&self, simd: S, run: &[Strip], style: &Style, out: &mut Strips) {
        let (knots, all) = (&self.knots, run[0].knots.start..run[run.len() - 1].knots.end);
        let [left, top, right, bottom] = style.image.regions()[run[0].region];
        let Some(pairs) = out.add(all.len(), run.iter().map(|strip| strip.knots.len())) else { return };
        let used = ..all.end + PADDING;
        let (xs, ys, reach_x, reach_y) = (&knots.x[used], &knots.y[used], &knots.reach_x[used], &knots.reach_y[used]);
        let (distance, inverse_length) = (&knots.distance[used], &self.inverse_length[used]);
        let (color, intensity) = (&knots.color[used], &knots.intensity[used]);
        for (first, pairs) in all.clone().step_by(LANES).zip(pairs.as_chunks_mut::<LANES>().0) {
            prefetch_item(std::ptr::from_ref(pairs).wrapping_add(AHEAD));
            let [x, y] = [xs.load(simd, first), ys.load(simd, first)];
            let [reach_x, reach_y] = [reach_x.load(simd, first), reach_y.load(simd, first)];
            let u = distance.load(simd, first) * inverse_length.load(simd, first) * (right - left) + left;
            let [near, far] = [zip(x - reach_x, y - reach_y), zip(x + reach_x, y + reach_y)];
            let [near_uv, far_uv] = [zip(u, f32x16::splat(simd, top)), zip(u, f32x16::splat(simd, bottom))];
            let light = zip(color.load(simd, first), intensity.load(simd, first));
            // A pair of vertices is three times four words.
            let thirds = [zip_pairs(near, near_uv), zip_pairs(light, far), zip_pairs(far_uv, light)];
            let pairs: &mut [[[u32; 4]; 3]; LANES] = cast_mut(pairs);
            for (third, words) in thirds.iter().enumerate() {
                for lane in 0..LANES {
                    pairs[lane][third] = words[lane];
                }
            }
        }
        if style.is_shaded {
            let point = |at: usize, v: usize| Point { position: Vec2::ZERO, distance: distance[at], v: v as f32 };
            let points = (0..2 * all.len()).map(|vertex| (vertex / 2, point(all.start + vertex / 2, vertex % 2)));
            self.write_inputs(all.clone(), points, style, out);
        }
    }

    /// Writes what is left of a strip without its unsound knots. Of several knots in one place, the first to be given is kept.
    #[inline(always)]
    fn write_sound_parts<S: Simd>(&mut self, simd: S, strip: &Strip, head: Head, style: &Style, out: &mut Strips) {
        let mut rest = strip.knots.clone();
        if head == Head::Last {
            self.knots.reverse(rest.clone());
        }
        while rest.len() > 1 {
            let part = Strip { knots: self.knots.take_sound(&mut rest, style), ..*strip };
            if part.knots.len() > 1 {
                if head == Head::Last {
                    self.knots.reverse(part.knots.clone());
                }
                self.knots.goes_on[part.knots.end - 1] = 0;
                let known = self.unusual.len();
                self.knots.measure(simd, part.knots.clone(), style, &mut self.unusual);
                self.unusual.truncate(known);
                self.write_joined(&part, style, out);
            }
        }
    }

    /// Writes any sound strip, if it is seen.
    #[inline(never)]
    fn write_joined(&mut self, Strip { knots: all, region }: &Strip, style: &Style, out: &mut Strips) {
        let knots = &self.knots;
        if all.len() < 2 || knots.are_unseen(all) {
            return;
        }
        self.joiner.stations.clear();
        let along = |at: usize| Vec2::new(knots.along_x[at], knots.along_y[at]);
        self.joiner.stations.extend(all.clone().map(|at| Station {
            position: knots.position(at),
            distance: knots.distance[at],
            directions: [along(at.max(all.start + 1) - 1), along(at)],
            half_width: 0.5 * style.flip * knots.width[at].abs(),
            mitre: Vec2::new(knots.reach_x[at], knots.reach_y[at]),
            is_corner: knots.flags[at] & flag::CORNER != 0,
        }));
        self.joiner.join(style.pixels_per_unit.recip());
        let rungs = &self.joiner.rungs;
        let [left, top, right, bottom] = style.image.regions()[*region];
        let u_per_unit = (right - left) / knots.distance[all.end - 1];
        let first_pair = out.end().vertices / 2;
        let Some(pairs) = out.add(rungs.len(), [rungs.len()].into_iter()) else { return };
        for ([near, far], Rung { knot, points, .. }) in pairs.iter_mut().zip(rungs) {
            let (color, intensity) = (knots.color[all.start + knot].to_le_bytes(), knots.intensity[all.start + knot]);
            let vertex = |&Point { position, distance, v }: &Point| {
                let uv = [left + distance * u_per_unit, top * (1.0 - v) + bottom * v];
                Vertex { position: position.into(), uv, color, intensity }
            };
            (*near, *far) = (vertex(&points[0]), vertex(&points[1]));
        }
        out.joins.extend((first_pair..).zip(rungs).filter(|each| each.1.is_of_join).map(|(pair, rung)| JoinPair {
            pair,
            width: knots.width[all.start + rung.knot].abs(),
            middle_v: 0.5 * (top + bottom),
        }));
        if style.is_shaded {
            let point = |vertex: usize| (rungs[vertex / 2].knot, rungs[vertex / 2].points[vertex % 2]);
            self.write_inputs(all.clone(), (0..2 * rungs.len()).map(point), style, out);
        }
    }

    /// Writes the inputs of the strip that was added last. `points` has its vertices, each with its knot's number in the strip.
    #[inline(never)]
    fn write_inputs(
        &self,
        knots: Range<usize>,
        points: impl ExactSizeIterator<Item = (usize, Point)>,
        style: &Style,
        out: &mut Strips,
    ) {
        let (length, given) = (self.knots.distance[knots.end - 1], &self.knots.inputs[knots]);
        for (input, (at, Point { distance, v, .. })) in out.last_vertices(points.len(), true).1.iter_mut().zip(points) {
            let (u, distance) = (distance / length, distance * style.pixels_per_unit);
            *input = ShaderInput { frame: given[0].frame, u, v, distance, ..given[at] };
        }
    }
}

/// Each lane's two words, side by side.
#[inline(always)]
fn zip<S: Simd>(first: f32x16<S>, second: f32x16<S>) -> [u64x8<S>; 2] {
    let (low, high) = first.interleave(second);
    [low.bitcast(), high.bitcast()]
}

/// Each lane's two pairs of words, side by side.
#[inline(always)]
fn zip_pairs<S: Simd>(first: [u64x8<S>; 2], second: [u64x8<S>; 2]) -> [[u32; 4]; LANES] {
    let [(a, b), (c, d)] = [first[0].interleave(second[0]), first[1].interleave(second[1])];
    cast([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
}
