//! Draws trails, as strips through the points that each particle has left.

use std::ops::RangeInclusive;

use super::strip::{Head, KnotExtra, Knots, Style};
use crate::{
    Frame, ShaderInput,
    effect::{Trail, look::Moment},
    sim::particles::{TrailPath, Trails},
    store::{LANES, lanes},
};

/// How one instance's trails are drawn.
pub struct TrailLook<'a> {
    pub trail: &'a Trail,
    pub moment: Moment,
    pub style: Style<'a>,
    /// What the inputs of all their vertices share.
    pub common: ShaderInput,
}

/// An unbroken part of a path, as it is drawn.
#[derive(Clone, Copy)]
struct Stretch {
    /// The numbers of its newest and oldest points. Each may be partly outside the time that is shown.
    first: usize,
    last: usize,
    /// The moment drawn, and how many seconds before that the trail's tail is.
    drawn: f32,
    covered: f32,
}

#[inline(always)]
pub fn draw_trails(trails: &Trails, look: &TrailLook, knots: &mut Knots, frame: &mut Frame) {
    let drawn = (trails.now - f64::from(look.moment.lag * look.moment.step)) as f32;
    for path in &trails.paths {
        let len = path.points.len();
        let covered = (drawn - path.points[len - 1].time).min(look.trail.duration as f32);
        let mut first = 0;
        for last in path.breaks.iter().rev().map(|added| (path.added - added).min(len - 1)).chain([len - 1]) {
            if let Some(stretch) = shown_stretch(path, first..=last, drawn, covered) {
                let count = lay_knots(path, stretch, look, knots);
                let style = Style { intensity: look.style.intensity * path.brightening, ..look.style };
                knots.draw(0..count, Head::First, style, frame);
            }
            first = first.max(last + 1);
        }
    }
}

/// The part of some points that shows. `None` if nothing does.
#[inline(always)]
fn shown_stretch(path: &TrailPath, points: RangeInclusive<usize>, drawn: f32, covered: f32) -> Option<Stretch> {
    let (mut first, mut last) = points.into_inner();
    while first < last && path.points[first + 1].time >= drawn {
        first += 1;
    }
    while first < last && path.points[last - 1].time <= drawn - covered {
        last -= 1;
    }
    (first < last && covered > 0.0).then_some(Stretch { first, last, drawn, covered })
}

/// Makes the knots for a stretch. Gives how many there are.
#[inline(always)]
fn lay_knots(
    path: &TrailPath,
    Stretch { first, last, drawn, covered }: Stretch,
    look: &TrailLook,
    knots: &mut Knots,
) -> usize {
    let count = last - first + 1;
    knots.reserve(path.points.len());
    // The widths hold the times, until the times are replaced below.
    let (xs, ys, times) = (&mut knots.x[..count], &mut knots.y[..count], &mut knots.width[..count]);
    path.points.range(first..=last).enumerate().for_each(|(at, point)| {
        [xs[at], ys[at], times[at]] = [point.position.x, point.position.y, point.time];
    });
    // The share of an end's segment that is outside the time shown. It is 0 for a segment of no time.
    let beyond = |end: usize, next: usize, time: f32| {
        let share = (time - knots.width[end]) / (knots.width[next] - knots.width[end]);
        if share > 0.0 && share <= 1.0 { share } else { 0.0 }
    };
    let [head_cut, tail_cut] = [beyond(0, 1, drawn), beyond(count - 1, count - 2, drawn - covered)];
    // A living particle is drawn along the straight line of its step, whatever its bends, and the head stays on it.
    let has_particle = path.breaks.last().is_none_or(|&added| path.added - added > first);
    let moved = path.moved.filter(|_| has_particle);
    for (axis, out) in [&mut knots.x, &mut knots.y].into_iter().enumerate() {
        let tail = out[count - 1] + (out[count - 2] - out[count - 1]) * tail_cut;
        let on_path = out[0] + (out[1] - out[0]) * head_cut;
        out[0] = moved.map_or(on_path, |moved| path.points[0].position[axis] - moved[axis] * look.moment.lag);
        out[count - 1] = tail;
    }

    let Moment { placement, fade, .. } = look.moment;
    let [[xx, xy], [yx, yy], [shift_x, shift_y]] = placement.matrix;
    let [r, g, b] = [0, 1, 2].map(|channel| (path.color[channel] * 255.0 + 0.5) as u8);
    let rgb = u32::from_le_bytes([r, g, b, 0]);
    knots.extras.clear();
    for at in (0..count).step_by(LANES) {
        let [x, y] = [knots.x.group(at), knots.y.group(at)];
        knots.x.set_group(at, lanes(|i| x[i] * xx + y[i] * yx + shift_x));
        knots.y.set_group(at, lanes(|i| x[i] * xy + y[i] * yy + shift_y));
        let times = knots.width.group(at);
        let along = lanes(|i| ((drawn - times[i]) / covered).clamp(0.0, 1.0));
        let [width, mut alpha] = [look.trail.width.at(&along), look.trail.alpha.at(&along)];
        let mut rgb = [rgb; LANES];
        if let Some(gradient) = &look.trail.color {
            let tints = gradient.each_ref().map(|channel| channel.at(&along));
            let tinted =
                |channel: usize, i: usize| (byte(path.color[channel] * tints[channel][i]) & 0xff) << (8 * channel);
            rgb = lanes(|i| tinted(0, i) | tinted(1, i) | tinted(2, i));
            alpha = lanes(|i| alpha[i] * tints[3][i]);
        }
        if look.style.has_extras {
            knots.extras.extend(alpha.map(|alpha| knot_extra(path, alpha, look)));
        }
        knots.width.set_group(at, lanes(|i| path.width * placement.zoom * width[i]));
        knots.color.set_group(at, lanes(|i| rgb[i] | byte(path.color[3] * fade * alpha[i]) << 24));
    }
    count
}

/// `alpha` is what the trail's keys multiply the particle's by, at a knot.
fn knot_extra(path: &TrailPath, alpha: f32, look: &TrailLook) -> KnotExtra {
    let ShaderInput { numbers, additive, .. } = path.input;
    let input = ShaderInput { numbers, additive, alpha: (path.color[3] * alpha).clamp(0.0, 1.0), ..look.common };
    KnotExtra { input, intensity: look.style.intensity * path.brightening }
}

/// A share from 0 to 1 as a byte, in the low bits. Unlike `as`, this vectorises.
#[inline(always)]
fn byte(share: f32) -> u32 {
    (share.clamp(0.0, 1.0) * 255.0 + (1 << 23) as f32).to_bits()
}
