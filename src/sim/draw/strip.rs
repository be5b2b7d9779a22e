//! Turns lines of points into triangles, for ribbons and trails.

use std::ops::Range;

use glam::Vec2;

use super::joins::{GENTLE, Joiner, Point, Rung, Station};
use crate::{
    Frame, ShaderInput, Vertex,
    frame::{JoinPair, Material},
    level::Rect,
    store::{LANES, lanes},
};

/// Larger coordinates are not drawn, so that sums of them stay finite.
const LARGEST: f32 = 1e15;
/// Knots closer than this, in pixels, are one.
const GRAIN: f32 = 0.01;

/// Numbers that can be read and written a whole group at a time, from any of the first `len`.
#[derive(Default)]
pub struct Padded<T>(Vec<T>);

impl<T: Copy + Default> Padded<T> {
    #[inline(always)]
    fn reserve(&mut self, len: usize) {
        if self.0.len() < len + 2 * LANES {
            self.0.resize(2 * len + 2 * LANES, T::default());
        }
    }

    #[inline(always)]
    pub fn group(&self, first: usize) -> [T; LANES] {
        *self.0[first..].first_chunk().expect("it is padded")
    }

    #[inline(always)]
    pub fn set_group(&mut self, first: usize, values: [T; LANES]) {
        *self.0[first..].first_chunk_mut().expect("it is padded") = values;
    }
}

impl<T> std::ops::Deref for Padded<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> std::ops::DerefMut for Padded<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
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
    /// For the strip being drawn: the direction in which it comes to each knot, and goes on from the last.
    along_x: Padded<f32>,
    along_y: Padded<f32>,
    /// The length of each segment, and then the length up to each knot.
    distance: Padded<f32>,
    /// From each knot to the strip's edge, where it is mitred.
    reach_x: Padded<f32>,
    reach_y: Padded<f32>,
    /// For a strip that has sharp corners.
    joiner: Joiner,
}

#[derive(Clone, Copy)]
pub struct KnotExtra {
    pub input: ShaderInput,
    /// It replaces the style's intensity.
    pub intensity: f32,
}

/// How strips are drawn.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub material: Material<'a>,
    /// Which of the image's regions to show.
    pub region: usize,
    pub intensity: f32,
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
        let Self { x, y, width, color, along_x, along_y, distance, reach_x, reach_y, .. } = self;
        if x.len() < count + 2 * LANES {
            color.reserve(count);
            [x, y, width, along_x, along_y, distance, reach_x, reach_y]
                .into_iter()
                .for_each(|each| each.reserve(count));
        }
    }

    #[inline(always)]
    fn put_head_first(&mut self, knots: Range<usize>, head: Head, has_extras: bool) {
        if head == Head::Last {
            if has_extras {
                self.extras[knots.clone()].reverse();
            }
            self.x[knots.clone()].reverse();
            self.y[knots.clone()].reverse();
            self.width[knots.clone()].reverse();
            self.color[knots].reverse();
        }
    }

    /// Draws a strip through some of the knots.
    #[inline(always)]
    pub fn draw(&mut self, mut knots: Range<usize>, head: Head, style: Style, frame: &mut Frame) {
        let grain = GRAIN / style.pixels_per_unit;
        while knots.len() > 1 {
            let mut strip = knots.clone();
            knots.start = knots.end;
            self.put_head_first(strip.clone(), head, style.has_extras);
            if !self.measure(strip.clone(), grain) {
                // Where several knots are in one place, the first to be given is kept.
                self.put_head_first(strip.clone(), head, style.has_extras);
                (strip, knots.start) = self.first_sound_strip(strip, grain, style.has_extras);
                self.put_head_first(strip.clone(), head, style.has_extras);
                self.measure(strip.clone(), grain);
            }
            if strip.len() > 1
                && self.width[strip.clone()].iter().any(|&width| width != 0.0)
                && style.view.is_none_or(|view| self.extent(strip.clone()).overlaps(view))
            {
                self.write(strip, style, frame);
            }
        }
    }

    /// No mitre reaches as far as a whole width from its knot.
    #[inline(never)]
    fn extent(&self, knots: Range<usize>) -> Rect {
        let around = |at: usize| Rect::at(self.position(at).into()).grown(self.width[at].abs().into());
        knots.map(around).fold(Rect::EMPTY, Rect::union)
    }

    /// Finds each segment's length and direction. False if some knots are too close together, or too large to draw.
    #[inline(always)]
    fn measure(&mut self, knots: Range<usize>, grain: f32) -> bool {
        let mut faults = [0u32; LANES];
        for first in knots.clone().step_by(LANES) {
            let [x, y, width] = [self.x.group(first), self.y.group(first), self.width.group(first)];
            let [next_x, next_y] = [self.x.group(first + 1), self.y.group(first + 1)];
            let [dx, dy] = [lanes(|i| next_x[i] - x[i]), lanes(|i| next_y[i] - y[i])];
            let squared = lanes(|i| dx[i] * dx[i] + dy[i] * dy[i]);
            let length = lanes(|i| squared[i].sqrt());
            let inverse = lanes(|i| length[i].recip());
            let left = (knots.end - first).min(LANES + 1) as u32;
            faults = lanes(|i| {
                let is_sane = (x[i].abs() < LARGEST) & (y[i].abs() < LARGEST) & (width[i].abs() < LARGEST);
                let is_too_close = squared[i] <= grain * grain;
                faults[i] | u32::from(((i as u32) < left) & !is_sane | ((i as u32 + 1) < left) & is_too_close)
            });
            let at = first - knots.start;
            self.along_x.set_group(at + 1, lanes(|i| dx[i] * inverse[i]));
            self.along_y.set_group(at + 1, lanes(|i| dy[i] * inverse[i]));
            self.distance.set_group(at, length);
        }
        faults == [0; LANES]
    }

    /// Drops each knot that is too close to the one kept before it, up to the first that is too large. Gives where
    /// the kept knots now are, and where the rest start.
    #[inline(never)]
    fn first_sound_strip(&mut self, knots: Range<usize>, grain: f32, has_extras: bool) -> (Range<usize>, usize) {
        let mut kept = knots.start..knots.start;
        for at in knots.clone() {
            let position = self.position(at);
            if !(position.abs().cmplt(Vec2::splat(LARGEST)).all() && self.width[at].abs() < LARGEST) {
                return (kept, at + 1);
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
        (kept, knots.end)
    }

    #[inline(always)]
    fn position(&self, at: usize) -> Vec2 {
        Vec2::new(self.x[at], self.y[at])
    }

    /// Finds how far the edge is from each knot. False if some bend may need a join instead.
    #[inline(always)]
    fn mitre(&mut self, knots: Range<usize>, flip: f32) -> bool {
        let count = knots.len();
        for along in [&mut self.along_x, &mut self.along_y] {
            [along[0], along[count]] = [along[1], along[count - 1]];
        }
        let mut sharp = [0u32; LANES];
        for first in (0..count).step_by(LANES) {
            let [in_x, in_y] = [self.along_x.group(first), self.along_y.group(first)];
            let [out_x, out_y] = [self.along_x.group(first + 1), self.along_y.group(first + 1)];
            let width = self.width.group(knots.start + first);
            let cosine = lanes(|i| in_x[i] * out_x[i] + in_y[i] * out_y[i]);
            let scale = lanes(|i| 0.5 * flip * width[i].abs() / (1.0 + cosine[i]));
            let left = (count - first).min(LANES) as u32;
            sharp = lanes(|i| sharp[i] + u32::from(((i as u32) < left) & (cosine[i] < GENTLE)));
            self.reach_x.set_group(first, lanes(|i| -(in_y[i] + out_y[i]) * scale[i]));
            self.reach_y.set_group(first, lanes(|i| (in_x[i] + out_x[i]) * scale[i]));
        }
        sharp == [0; LANES]
    }

    /// Writes the intensities and inputs of the strip that was added last. `points` has its vertices, each with its knot.
    #[inline(never)]
    fn write_extras(
        &self,
        knots: Range<usize>,
        points: impl ExactSizeIterator<Item = (usize, Point)>,
        style: Style,
        frame: &mut Frame,
    ) {
        let extras = &self.extras[knots];
        let length = self.distance[extras.len() - 1];
        let (vertices, inputs) = frame.last_vertices(points.len(), style.material.shading.is_some());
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
    fn write(&mut self, knots: Range<usize>, style: Style, frame: &mut Frame) {
        let count = knots.len();
        let is_gentle = self.mitre(knots.clone(), style.flip);
        let mut length = 0.0;
        let mut travelled = 0.0;
        for distance in &mut self.distance[..count] {
            length = travelled;
            travelled += std::mem::replace(distance, length);
        }
        if !is_gentle {
            return self.write_joined(knots, style, frame);
        }
        let [left, top, right, bottom] = style.material.image.regions()[style.region];
        let u_per_unit = (right - left) / length;
        let Some(pairs) = frame.add_strip(count, style.material) else { return };

        let [x, y] = [&self.x[knots.clone()], &self.y[knots.clone()]];
        let [reach_x, reach_y, distance] = [&self.reach_x[..count], &self.reach_y[..count], &self.distance[..count]];
        let color = &self.color[knots.clone()];
        for (at, out) in pairs[..count].iter_mut().enumerate() {
            let u = left + distance[at] * u_per_unit;
            let vertex = |position, v| Vertex {
                position,
                uv: [u, v],
                color: color[at].to_le_bytes(),
                intensity: style.intensity,
            };
            let [near, far] = [[x[at] - reach_x[at], y[at] - reach_y[at]], [x[at] + reach_x[at], y[at] + reach_y[at]]];
            *out = [vertex(near, top), vertex(far, bottom)];
        }
        if style.has_extras {
            let point = |at: usize, v: usize| (at, Point { position: Vec2::ZERO, distance: distance[at], v: v as f32 });
            self.write_extras(knots, (0..2 * count).map(|vertex| point(vertex / 2, vertex % 2)), style, frame);
        }
    }

    #[inline(never)]
    fn write_joined(&mut self, knots: Range<usize>, style: Style, frame: &mut Frame) {
        self.joiner.stations.clear();
        self.joiner.stations.extend(knots.clone().enumerate().map(|(at, knot)| Station {
            position: Vec2::new(self.x[knot], self.y[knot]),
            distance: self.distance[at],
            directions: [at, at + 1].map(|end| Vec2::new(self.along_x[end], self.along_y[end])),
            half_width: 0.5 * style.flip * self.width[knot].abs(),
            mitre: Vec2::new(self.reach_x[at], self.reach_y[at]),
        }));
        self.joiner.join(style.pixels_per_unit.recip());
        let rungs = &self.joiner.rungs;
        let [left, top, right, bottom] = style.material.image.regions()[style.region];
        let u_per_unit = (right - left) / self.distance[knots.len() - 1];
        let first_pair = frame.vertices().len() / 2;
        let Some(pairs) = frame.add_strip(rungs.len(), style.material) else { return };
        for (out, Rung { knot, points, .. }) in pairs.iter_mut().zip(rungs) {
            *out = points.map(|Point { position, distance, v }| Vertex {
                position: position.into(),
                uv: [left + distance * u_per_unit, top * (1.0 - v) + bottom * v],
                color: self.color[knots.start + knot].to_le_bytes(),
                intensity: style.intensity,
            });
        }
        frame.joins.extend((first_pair..).zip(rungs).filter(|each| each.1.is_of_join).map(|(pair, rung)| JoinPair {
            pair,
            width: self.width[knots.start + rung.knot].abs(),
            middle_v: 0.5 * (top + bottom),
        }));
        if style.has_extras {
            let point = |vertex: usize| (rungs[vertex / 2].knot, rungs[vertex / 2].points[vertex % 2]);
            self.write_extras(knots, (0..2 * rungs.len()).map(point), style, frame);
        }
    }
}
