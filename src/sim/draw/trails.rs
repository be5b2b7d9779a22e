//! Draws trails, as strips through the points that each particle has left.

use std::ops::RangeInclusive;

use super::{
    padded::Padded,
    strip::{Head, KnotExtra, Knots, Strip, Style},
};
use crate::{
    ShaderInput,
    effect::{Trail, look::Moment},
    frame::Strips,
    prefetch::prefetch_all,
    sim::particles::{TrailPath, TrailPoint, Trails},
    store::{LANES, lanes},
};

/// Knots are drawn once this many have been laid, so that they stay in the nearest cache.
const KNOTS_AT_A_TIME: usize = 256;
/// How many paths ahead their memory is asked for.
const AHEAD: usize = 8;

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

/// What is known of each knot until it is painted. Meanwhile the knots have their particle's width and colour, and are in their
/// emitter's space.
#[derive(Default)]
pub struct TrailDrawer {
    count: usize,
    /// Its seconds before the moment drawn, and the seconds that its whole trail covers.
    age: Padded<f32>,
    covered: Padded<f32>,
    /// Its particle's red, green, blue and alpha. The first three are set only for a trail that has a gradient.
    color: [Padded<f32>; 4],
}

impl TrailDrawer {
    #[inline(always)]
    pub fn draw(&mut self, trails: &Trails, look: &TrailLook, knots: &mut Knots, out: &mut Strips) {
        let drawn = (trails.now - f64::from(look.moment.lag * look.moment.step)) as f32;
        let mut paths = &trails.paths[..];
        while !paths.is_empty() {
            self.count = 0;
            knots.extras.clear();
            paths = &paths[self.lay_some(paths, drawn, look, knots)..];
            if self.count > 0 {
                self.paint(look, knots);
                knots.draw(Head::First, &look.style, out);
            }
        }
    }

    /// Lays the first few paths, as they are at the time that is `drawn`. Gives how many paths that is.
    #[inline(always)]
    fn lay_some(&mut self, paths: &[TrailPath], drawn: f32, look: &TrailLook, knots: &mut Knots) -> usize {
        for (number, path) in paths.iter().enumerate() {
            prefetch_all(paths.get(number + AHEAD..=number + AHEAD).unwrap_or_default());
            if path.points.len() < 2 || look.is_behind.is_some_and(|it| it != path.is_behind) {
                continue;
            }
            let len = path.points.len();
            let covered = (drawn - path.points[len - 1].time).min(look.trail.duration as f32);
            let (mut first, mut breaks) = (0, path.breaks());
            while first < len {
                let last = breaks.split_off_last().map_or(len - 1, |added| (path.added - added).min(len - 1));
                if let Some(stretch) = shown_stretch(&path.points, first..=last, drawn, covered) {
                    self.lay(path, stretch, look, knots);
                }
                first = first.max(last + 1);
            }
            if self.count >= KNOTS_AT_A_TIME {
                return number + 1;
            }
        }
        paths.len()
    }

    /// Adds the knots and the strip for a stretch.
    #[inline(always)]
    fn lay(&mut self, path: &TrailPath, stretch: Stretch, look: &TrailLook, knots: &mut Knots) {
        let Stretch { first, last, drawn, covered } = stretch;
        let count = last - first + 1;
        let places = self.count..self.count + count;
        self.count = places.end;
        knots.reserve(places.end);
        if self.age.len() < knots.x.len() {
            self.color
                .iter_mut()
                .chain([&mut self.age, &mut self.covered])
                .for_each(|each| each.reserve(knots.x.len()));
        }
        let [xs, ys, ages] =
            [&mut knots.x[places.clone()], &mut knots.y[places.clone()], &mut self.age[places.clone()]];
        let points = &path.points[first..][..count];
        for (at, point) in points.iter().enumerate() {
            [xs[at], ys[at], ages[at]] = [point.position.x, point.position.y, drawn - point.time];
        }
        // An end is moved to where its segment leaves the time shown. A segment of no time is left whole.
        let cut = |end: usize, next: usize, time: f32| {
            let [end, next] = [points[end], points[next]];
            let share = (time - end.time) / (next.time - end.time);
            end.position + (next.position - end.position) * if share > 0.0 && share <= 1.0 { share } else { 0.0 }
        };
        // A living particle is drawn along the straight line of its step, whatever its bends, and the head stays on it.
        let has_particle = path.breaks().last().is_none_or(|&added| path.added - added > first);
        [xs[0], ys[0]] = match path.moved.filter(|_| has_particle) {
            Some(moved) => (path.points[0].position - moved * look.moment.lag).into(),
            None => cut(0, 1, drawn).into(),
        };
        [xs[count - 1], ys[count - 1]] = cut(count - 1, count - 2, drawn - covered).into();

        self.covered.fill_from(places.clone(), covered);
        self.color[3].fill_from(places.clone(), path.color[3]);
        knots.width.fill_from(places.clone(), path.width);
        if look.trail.color.is_some() {
            for channel in 0..3 {
                self.color[channel].fill_from(places.clone(), path.color[channel]);
            }
        } else {
            let level = |channel: usize| (path.color[channel] * 255.0 + 0.5) as u8;
            knots.color.fill_from(places.clone(), u32::from_le_bytes([level(0), level(1), level(2), 0]));
        }
        let intensity = look.moment.intensity * path.brightening;
        if look.style.has_extras {
            let ShaderInput { numbers, additive, .. } = path.input();
            knots
                .extras
                .resize(places.end, KnotExtra { input: ShaderInput { numbers, additive, ..look.common }, intensity });
        }
        knots.strips.push(Strip { knots: places, region: 0, intensity });
    }

    /// Places the knots in the frame, and applies the trail's keys to them.
    #[inline(always)]
    fn paint(&self, look: &TrailLook, knots: &mut Knots) {
        let Moment { placement, fade, .. } = look.moment;
        let [[xx, xy], [yx, yy], [shift_x, shift_y]] = placement.matrix;
        for at in (0..self.count).step_by(LANES) {
            let [x, y] = [knots.x.group(at), knots.y.group(at)];
            knots.x.set_group(at, lanes(|i| x[i] * xx + y[i] * yx + shift_x));
            knots.y.set_group(at, lanes(|i| x[i] * xy + y[i] * yy + shift_y));
            let [age, covered] = [self.age.group(at), self.covered.group(at)];
            let along = lanes(|i| (age[i] / covered[i]).clamp(0.0, 1.0));
            let [width, mut alpha] = [look.trail.width.at(&along), look.trail.alpha.at(&along)];
            let mut rgb = knots.color.group(at);
            if let Some(gradient) = &look.trail.color {
                rgb = [0; LANES];
                for (channel, curve) in gradient[..3].iter().enumerate() {
                    let [own, tint] = [self.color[channel].group(at), curve.at(&along)];
                    rgb = lanes(|i| rgb[i] | (byte(own[i] * tint[i]) & 0xff) << (8 * channel));
                }
                let tint = gradient[3].at(&along);
                alpha = lanes(|i| alpha[i] * tint[i]);
            }
            let [own_width, own_alpha] = [knots.width.group(at), self.color[3].group(at)];
            for (i, extra) in knots.extras.iter_mut().skip(at).take(LANES).enumerate() {
                extra.input.alpha = (own_alpha[i] * alpha[i]).clamp(0.0, 1.0);
            }
            knots.width.set_group(at, lanes(|i| own_width[i] * placement.zoom * width[i]));
            knots.color.set_group(at, lanes(|i| rgb[i] | byte(own_alpha[i] * fade * alpha[i]) << 24));
        }
    }
}

/// The part of some points that shows. `None` if nothing does.
#[inline(always)]
fn shown_stretch(points: &[TrailPoint], numbers: RangeInclusive<usize>, drawn: f32, covered: f32) -> Option<Stretch> {
    let (mut first, mut last) = numbers.into_inner();
    while first < last && points[first + 1].time >= drawn {
        first += 1;
    }
    while first < last && points[last - 1].time <= drawn - covered {
        last -= 1;
    }
    (first < last && covered > 0.0).then_some(Stretch { first, last, drawn, covered })
}

/// A share from 0 to 1 as a byte, in the low bits. Unlike `as`, this vectorises.
#[inline(always)]
fn byte(share: f32) -> u32 {
    (share.clamp(0.0, 1.0) * 255.0 + (1 << 23) as f32).to_bits()
}
