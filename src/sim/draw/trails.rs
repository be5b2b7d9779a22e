//! Draws trails, as strips through the points that each particle has left.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*, u32x16};
use glam::Vec2;

use super::{
    knots::Knots,
    padded::{PADDING, Padded, padded},
    strip::{Head, Strip, StripWriter, Style},
};
use crate::{
    ShaderInput,
    curve::saturate,
    effect::{Trail, look::Moment},
    frame::Strips,
    sim::particles::{TrailPath, TrailPoint, Trails, USUAL_POINTS, count_since, prefetch_paths},
    store::LANES,
};

/// Knots are drawn once this many have been laid, so that they stay in the nearest cache.
const KNOTS_AT_A_TIME: usize = 256;
/// A point that is within this many seconds of a trail's tail is that tail. Rounding would otherwise leave a sliver behind it.
const SLIVER: f32 = 1e-5;

/// How one instance's trails are drawn.
pub struct TrailLook<'a> {
    pub trail: &'a Trail,
    pub moment: Moment,
    pub style: Style<'a>,
    /// What the inputs of all their vertices share.
    pub common: ShaderInput,
    /// Set if only the trails that are behind their instance are drawn, or only the others.
    pub is_behind: Option<bool>,
}

/// What is known of each knot until it is painted, in [padded](super::padded) lists. Meanwhile the knots have their particle's width.
#[derive(Default)]
pub struct TrailDrawer {
    /// Its place in its emitter's space, and its time.
    points: Vec<TrailPoint>,
    /// The seconds that its whole trail covers.
    covered: Vec<f32>,
    /// Its particle's red, green, blue and alpha.
    color: [Vec<f32>; 4],
}

impl TrailDrawer {
    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        trails: &Trails,
        look: &TrailLook,
        writer: &mut StripWriter,
        out: &mut Strips,
    ) {
        let drawn = (trails.now - f64::from(look.moment.lag * look.moment.step)) as f32;
        let mut paths = &trails.paths[..];
        while !paths.is_empty() {
            writer.knots.inputs.clear();
            let count = simd.vectorize(
                #[inline(always)]
                || self.lay(&mut paths, drawn, look, writer),
            );
            self.paint(simd, count, drawn, look, &mut writer.knots);
            writer.draw(simd, Head::First, &look.style, out);
        }
    }

    /// Takes the first few paths, and lays them as they are at the time that is `drawn`. Gives how many knots that is.
    #[inline(always)]
    fn lay(&mut self, paths: &mut &[TrailPath], drawn: f32, look: &TrailLook, writer: &mut StripWriter) -> usize {
        let (StripWriter { knots, strips, .. }, room) = (writer, KNOTS_AT_A_TIME.max(paths[0].points.len()));
        knots.reserve(room);
        let (widths, intensities) = (padded(&mut knots.width, room), padded(&mut knots.intensity, room));
        let (laid, covers) = (padded(&mut self.points, room), padded(&mut self.covered, room));
        let [red, green, blue, alpha] = &mut self.color;
        let mut channels = [padded(red, room), padded(green, room), padded(blue, room), padded(alpha, room)];
        let (Moment { lag, intensity, .. }, duration) = (look.moment, look.trail.duration as f32);
        let (mut count, mut rest) = (0, *paths);
        while let Some(path) = rest.first() {
            let (memory, len) = path.points.with_spare();
            let points = &memory[..len];
            if count + len > room {
                break;
            }
            prefetch_paths(rest);
            rest = &rest[1..];
            let [newest, .., oldest] = points else { continue };
            let covered = if drawn - oldest.time < duration { drawn - oldest.time } else { duration };
            if covered <= 0.0 || look.is_behind.is_some_and(|it| it != path.is_behind) {
                continue;
            }
            let (start, mut first, mut breaks) = (count, 0, path.breaks());
            // A living particle is drawn along the straight line of its step, whatever its bends, and the head stays on it.
            let mut head = path.moved.map(|moved| newest.position - moved * lag);
            while first < len {
                let end = breaks.split_off_last().map_or(len, |added| (path.added - added + 1).clamp(first, len));
                let shown = shown_part(&points[first..end], drawn, drawn - covered);
                let from = &memory[first + shown.start..];
                if let [newer @ .., next, last] = &from[..shown.len()] {
                    let out = &mut laid[count..];
                    // A copy of a fixed length needs no loop.
                    match (from.first_chunk::<USUAL_POINTS>(), out.first_chunk_mut()) {
                        (Some(usual), Some(out)) if shown.len() <= USUAL_POINTS => *out = *usual,
                        _ => out[..shown.len()].copy_from_slice(&from[..shown.len()]),
                    }
                    out[0].position = head.unwrap_or_else(|| cut(&from[0], &from[1], drawn));
                    out[newer.len() + 1].position = cut(last, next, drawn - covered);
                    strips.push(Strip { knots: count..count + shown.len(), region: 0 });
                    count += shown.len();
                }
                (first, head) = (end, None);
            }
            for first in (start..count).step_by(LANES) {
                *covers.group_mut(first) = [covered; LANES];
                *widths.group_mut(first) = [path.width; LANES];
                *intensities.group_mut(first) = [intensity * path.brightening; LANES];
                for (channel, &share) in channels.iter_mut().zip(&path.color) {
                    *channel.group_mut(first) = [share; LANES];
                }
            }
            if look.style.is_shaded {
                let ShaderInput { numbers, additive, .. } = path.input();
                knots.inputs.resize(count, ShaderInput { numbers, additive, ..look.common });
            }
        }
        *paths = rest;
        count
    }

    /// Places the first `count` knots in the frame, and applies the trail's keys to them.
    #[inline(always)]
    fn paint<S: Simd>(&self, simd: S, count: usize, drawn: f32, look: &TrailLook, knots: &mut Knots) {
        let (Moment { placement, fade, .. }, used) = (look.moment, ..count + PADDING);
        let [[xx, xy], [yx, yy], [shift_x, shift_y]] = placement.matrix;
        let (xs, ys) = (&mut knots.x[used], &mut knots.y[used]);
        let (widths, colors) = (&mut knots.width[used], &mut knots.color[used]);
        let (words, covered): (&[f32], _) = (bytemuck::cast_slice(&self.points[used]), &self.covered[used]);
        let channels = [&self.color[0][used], &self.color[1][used], &self.color[2][used], &self.color[3][used]];
        for at in (0..count).step_by(LANES) {
            let [x, y, time] = split_in_three(simd, words[3 * at..].first_chunk().expect("it is padded"));
            xs.store(at, x * xx + y * yx + shift_x);
            ys.store(at, x * xy + y * yy + shift_y);
            let along = saturate((-time + drawn) / covered.load(simd, at));
            widths.store(at, widths.load(simd, at) * placement.zoom * look.trail.width.at_each(along));

            let mut color = [along; 4];
            for channel in 0..4 {
                color[channel] = channels[channel].load(simd, at);
                if let Some(gradient) = &look.trail.color {
                    color[channel] *= gradient[channel].at_each(along);
                }
            }
            let alpha = color[3] * look.trail.alpha.at_each(along);
            let bytes = byte(color[0]) & 0xff | byte(color[1]) << 8 | byte(color[2]) << 16 | byte(alpha * fade) << 24;
            *colors.group_mut(at) = bytes.to_array();
            if look.style.is_shaded {
                let inputs = knots.inputs[at..].iter_mut();
                inputs.zip(saturate(alpha).to_array()).for_each(|(input, alpha)| input.alpha = alpha);
            }
        }
    }
}

/// The points whose segments show, from a time back to an earlier time. The two end points may lie outside those times.
#[inline(always)]
fn shown_part(points: &[TrailPoint], latest: f32, earliest: f32) -> Range<usize> {
    let (mut start, mut rest) = (0, points);
    while let [_, next, ..] = rest
        && next.time >= latest
    {
        (start, rest) = (start + 1, &rest[1..]);
    }
    start..start + count_since(rest, earliest + SLIVER)
}

/// Where a trail's `end` is drawn: where its segment reaches a `time`. A segment that doesn't, or takes no time, is left whole.
#[inline(always)]
fn cut(end: &TrailPoint, next: &TrailPoint, time: f32) -> Vec2 {
    let share = (time - end.time) / (next.time - end.time);
    end.position + (next.position - end.position) * if (share > 0.0) & (share <= 1.0) { share } else { 0.0 }
}

/// Every third number, from each of the first three. They are sorted by two rounds of halving, as if each three were four.
#[inline(always)]
fn split_in_three<S: Simd>(simd: S, numbers: &[f32; 3 * LANES]) -> [f32x16<S>; 3] {
    let mut fours = [[0.0; 4]; LANES];
    for (lane, four) in fours.iter_mut().enumerate() {
        let first = 3 * lane;
        *four = [numbers[first], numbers[first + 1], numbers[first + 2], numbers[(first + 3) % (3 * LANES)]];
    }
    let fours = fours.as_flattened();
    let (first_even, first_odd) = fours.load(simd, 0).deinterleave(fours.load(simd, LANES));
    let (last_even, last_odd) = fours.load(simd, 2 * LANES).deinterleave(fours.load(simd, 3 * LANES));
    let (first, third) = first_even.deinterleave(last_even);
    [first, first_odd.unzip_low(last_odd), third]
}

/// Shares from 0 to 1 as bytes, each in the low bits of a word whose next two bytes are 0.
#[inline(always)]
fn byte<S: Simd>(shares: f32x16<S>) -> u32x16<S> {
    (saturate(shares) * 255.0 + (1 << 23) as f32).to_bits()
}
