//! Where each particle has been, for as long as its trail lasts.

use std::{collections::VecDeque, ops::RangeInclusive};

use glam::Vec2;

use super::{
    instance::Instance,
    shaded::input_of,
    strip::{Head, KnotExtra, Knots, Style, lanes},
    world::World,
};
use crate::{
    Frame, ShaderInput,
    backend::Record,
    effect::{
        Trail,
        look::{Moment, detail},
    },
    ir::column::{ID, JUMPS},
    store::{Columns, LANES, SpanId, set_bits},
};

/// The longest trail whose memory is taken at once, and kept for another.
const MOST_RESERVED: usize = 1024;
/// In slow motion, a trail keeps no more points than this for each step of ordinary length.
const MOST_POINTS_PER_STEP: f64 = 8.0;
/// Points are dated in floats, so their clock is set back once it is this many seconds past twice a trail's duration.
const SECONDS_PER_REWIND: f64 = 16.0;

/// One instance's, in birth order.
#[derive(Default)]
pub struct Trails {
    paths: Vec<Path>,
    points: usize,
    /// During a step, the first that may be of a particle yet to come.
    next: usize,
    /// The end of the last step, in seconds on the clock that dates their points.
    now: f64,
}

/// Where a particle struck a surface, part of the way through a step.
#[derive(Clone, Copy)]
pub struct Bend {
    pub span: SpanId,
    pub id: u32,
    /// In its emitter's space.
    pub point: Vec2,
    pub seconds_left: f32,
}

/// What the trails of an emitter's instances share.
#[derive(Default)]
pub struct TrailPool {
    /// Of them all.
    points: usize,
    /// The memory of trails that have ended.
    spare: Vec<Path>,
}

#[derive(Default)]
struct Path {
    id: u32,
    /// A point for each step and each bend, the newest first, with the time at which its particle was there.
    x: VecDeque<f32>,
    y: VecDeque<f32>,
    times: VecDeque<f32>,
    /// How many points it has ever had; and for each teleport, how many it had had by the first point after it.
    added: usize,
    breaks: Vec<usize>,
    /// Its particle's count of teleports.
    jumps: f32,
    /// How far its particle moved in the last step. `None` if the particle was dead by then.
    moved: Option<Vec2>,
    ends_at_bend: bool,
    /// How its particle was last drawn.
    width: f32,
    color: [f32; 4],
    /// What its curve multiplied the intensity by.
    brightening: f32,
    input: ShaderInput,
}

/// How one instance's trails grow in this step.
#[derive(Clone, Copy)]
pub struct Growth<'a> {
    /// Seconds in a trail and in this step, and the fewest between two points that are kept.
    duration: f64,
    step: f64,
    spacing: f64,
    /// How many more points there may be among all its emitter's trails.
    room: usize,
    /// The instance's, by id and then in order of time.
    bends: &'a [Bend],
}

impl<'a> Growth<'a> {
    /// `bends` are those of all instances, by span.
    pub fn new(trail: &Trail, instance: &Instance, world: &World, room: usize, bends: &'a [Bend]) -> Self {
        let [first, end] = [0, 1].map(|after| bends.partition_point(|bend| bend.span < instance.span + after));
        let spacing = world.step / MOST_POINTS_PER_STEP;
        Self { duration: trail.duration, step: instance.step(), spacing, room, bends: &bends[first..end] }
    }

    /// About how many points a whole trail has.
    fn length(&self) -> usize {
        ((self.duration / self.step.max(self.spacing)).ceil() as usize).saturating_add(2)
    }

    /// The time of the oldest moment that a frame can show, until the next step.
    #[inline]
    fn horizon(&self, now: f64) -> f32 {
        /// A point that rounding has dated just after the horizon counts as on it.
        const JUST_UNDER: f64 = 0.999;
        (now - self.step * JUST_UNDER - self.duration) as f32
    }
}

impl TrailPool {
    #[inline]
    pub fn points(&self) -> usize {
        self.points
    }

    /// Takes the trails of an instance that is over. If it is the last, no memory is kept.
    pub fn take_back(&mut self, trails: Trails, is_last: bool) {
        self.points -= trails.points;
        trails.paths.into_iter().for_each(|path| self.keep(path));
        if is_last {
            self.spare = Vec::new();
        }
    }

    fn keep(&mut self, path: Path) {
        if path.x.capacity() <= MOST_RESERVED {
            self.spare.push(path);
        }
    }

    fn new_path(&mut self, id: u32, jumps: f32, length: usize) -> Path {
        let Path { mut x, mut y, mut times, mut breaks, .. } = self.spare.pop().unwrap_or_default();
        breaks.clear();
        for points in [&mut x, &mut y, &mut times] {
            points.clear();
            points.reserve(if length <= MOST_RESERVED { length } else { 0 });
        }
        Path { id, x, y, times, breaks, jumps, ..Path::default() }
    }
}

impl Path {
    #[inline]
    fn push(&mut self, point: Vec2, time: f32) {
        self.x.push_front(point.x);
        self.y.push_front(point.y);
        self.times.push_front(time);
        self.added += 1;
    }

    #[inline]
    fn drop_tail(&mut self) {
        [&mut self.x, &mut self.y, &mut self.times].into_iter().for_each(|points| _ = points.pop_back());
    }

    #[inline]
    fn drop_head(&mut self) {
        [&mut self.x, &mut self.y, &mut self.times].into_iter().for_each(|points| _ = points.pop_front());
        self.added -= 1;
    }

    /// Whether all of its oldest segment is before a time.
    #[inline]
    fn tail_is_before(&self, horizon: f32) -> bool {
        self.times.len() > 1 && self.times[self.times.len() - 2] <= horizon
    }

    /// Adds a point. At the runtime's limit a trail stops growing, but keeps up with its particle.
    #[inline]
    fn extend(&mut self, point: Vec2, time: f32, horizon: f32, growth: Growth, grown: &mut usize) {
        if !self.ends_at_bend && self.times.len() > 1 && self.times[0] - self.times[1] < growth.spacing as f32 {
            self.drop_head();
        } else if self.tail_is_before(horizon) || *grown >= growth.room {
            self.drop_tail();
        } else {
            *grown += 1;
        }
        self.push(point, time);
        self.ends_at_bend = false;
    }

    fn bend(&mut self, bend: &Bend, now: f64, growth: Growth, grown: &mut usize) {
        let time = (now as f32 - bend.seconds_left).max(self.times[0]);
        self.extend(bend.point, time, growth.horizon(now), growth, grown);
        self.ends_at_bend = true;
    }
}

impl Trails {
    #[inline]
    pub fn points(&self) -> usize {
        self.points
    }

    /// Adds this step's bends to the trails that there are. A particle that has died at a bend ends its trail there.
    pub fn begin_step(&mut self, growth: Growth, grown: &mut usize) {
        if self.now > 2.0 * growth.duration + SECONDS_PER_REWIND {
            let back = self.now.floor();
            self.now -= back;
            self.paths.iter_mut().flat_map(|path| &mut path.times).for_each(|time| *time -= back as f32);
        }
        self.now += growth.step;
        self.next = 0;
        self.paths.iter_mut().for_each(|path| path.moved = None);
        let now = self.now;
        for bend in growth.bends {
            self.path_of(bend.id).into_iter().for_each(|path| path.bend(bend, now, growth, grown));
        }
    }

    fn path_of(&mut self, id: u32) -> Option<&mut Path> {
        let place = self.paths.partition_point(|path| (id.wrapping_sub(path.id) as i32) > 0);
        self.paths.get_mut(place).filter(|path| path.id == id)
    }

    /// Adds this step's point for a group of particles, given their [`detail`]s. The groups come in order.
    /// `grown` counts the points that the emitter has gained.
    pub fn follow(
        &mut self,
        record: Record,
        columns: &Columns,
        pool: &mut TrailPool,
        growth: Growth,
        grown: &mut usize,
    ) {
        let horizon = growth.horizon(self.now);
        for lane in set_bits(record.mask) {
            let read = |export: usize| record.exports[export].floats()[lane];
            let pair = |first: usize| Vec2::new(read(first), read(first + 1));
            let id = columns.word(ID, record.group * LANES + lane);
            let jumps = columns.get(JUMPS, record.group * LANES + lane);
            self.next +=
                self.paths[self.next..].iter().take_while(|path| (id.wrapping_sub(path.id) as i32) > 0).count();
            if self.next == self.paths.len() && *grown + 2 <= growth.room {
                let mut path = pool.new_path(id, jumps, growth.length());
                path.push(pair(detail::POSITION) - pair(detail::MOVED), (self.now - growth.step) as f32);
                *grown += 1;
                let bends = growth.bends[growth.bends.partition_point(|bend| bend.id < id)..].iter();
                bends.take_while(|bend| bend.id == id).for_each(|bend| path.bend(bend, self.now, growth, grown));
                self.paths.push(path);
            }
            let Some(path) = self.paths.get_mut(self.next).filter(|path| path.id == id) else { continue };
            path.extend(pair(detail::POSITION), self.now as f32, horizon, growth, grown);
            if std::mem::replace(&mut path.jumps, jumps) != jumps {
                path.breaks.retain(|&added| path.added - added < path.x.len());
                path.breaks.push(path.added);
            }
            path.moved = Some(pair(detail::MOVED));
            path.width = read(detail::SIZE).abs();
            path.color = std::array::from_fn(|channel| read(detail::COLOR + channel));
            path.brightening = read(detail::INTENSITY);
        }
    }

    /// Keeps what a shader reads of a group of particles, once all have been followed.
    pub fn take_inputs(&mut self, record: Record, columns: &Columns) {
        for lane in set_bits(record.mask) {
            let id = columns.word(ID, record.group * LANES + lane);
            if let Some(path) = self.path_of(id) {
                path.input = input_of(&record, lane, ShaderInput::default());
            }
        }
    }

    /// Shortens the trails of the dead, and drops those that have run out.
    pub fn end_step(&mut self, pool: &mut TrailPool, growth: Growth) {
        pool.points -= std::mem::take(&mut self.points);
        let horizon = growth.horizon(self.now);
        self.paths.retain_mut(|path| {
            while path.tail_is_before(horizon) {
                path.drop_tail();
            }
            let lasts = path.x.len() > 1 || path.moved.is_some();
            if lasts {
                self.points += path.x.len()
            } else {
                pool.keep(std::mem::take(path))
            }
            lasts
        });
        pool.points += self.points;
    }

    /// Moves every point, as when the emitter's space changes.
    pub fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        for path in &mut self.paths {
            let head = Vec2::new(path.x[0], path.y[0]);
            path.moved = path.moved.map(|moved| change(head) - change(head - moved));
            for (x, y) in path.x.iter_mut().zip(&mut path.y) {
                [*x, *y] = change(Vec2::new(*x, *y)).into();
            }
        }
    }

    #[inline(always)]
    pub fn draw(&self, look: &TrailLook, knots: &mut Knots, frame: &mut Frame) {
        let drawn = (self.now - f64::from(look.moment.lag * look.moment.step)) as f32;
        for path in &self.paths {
            let len = path.times.len();
            let covered = (drawn - path.times[len - 1]).min(look.trail.duration as f32);
            let mut first = 0;
            for last in path.breaks.iter().rev().map(|added| (path.added - added).min(len - 1)).chain([len - 1]) {
                if let Some(stretch) = path.stretch(first..=last, drawn, covered) {
                    let count = path.lay(stretch, look, knots);
                    let style = Style { intensity: look.style.intensity * path.brightening, ..look.style };
                    knots.draw(0..count, Head::First, style, frame);
                }
                first = first.max(last + 1);
            }
        }
    }
}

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

impl Path {
    /// The part of some points that shows. `None` if nothing does.
    #[inline(always)]
    fn stretch(&self, points: RangeInclusive<usize>, drawn: f32, covered: f32) -> Option<Stretch> {
        let (mut first, mut last) = points.into_inner();
        while first < last && self.times[first + 1] >= drawn {
            first += 1;
        }
        while first < last && self.times[last - 1] <= drawn - covered {
            last -= 1;
        }
        (first < last && covered > 0.0).then_some(Stretch { first, last, drawn, covered })
    }

    /// Makes the knots for a stretch. Gives how many there are.
    #[inline(always)]
    fn lay(&self, Stretch { first, last, drawn, covered }: Stretch, look: &TrailLook, knots: &mut Knots) -> usize {
        let count = last - first + 1;
        knots.reserve(self.x.len());
        // The widths hold the times, until those are replaced below.
        for (points, out) in [(&self.x, &mut knots.x), (&self.y, &mut knots.y), (&self.times, &mut knots.width)] {
            let (front, back) = points.as_slices();
            let skipped = first.min(front.len());
            out[..front.len() - skipped].copy_from_slice(&front[skipped..]);
            let back = &back[first - skipped..];
            out[front.len() - skipped..][..back.len()].copy_from_slice(back);
        }
        // The share of an end's segment that is outside the time shown. It is 0 for a segment of no time.
        let beyond = |end: usize, next: usize, time: f32| {
            let share = (time - knots.width[end]) / (knots.width[next] - knots.width[end]);
            if share > 0.0 && share <= 1.0 { share } else { 0.0 }
        };
        let [head_cut, tail_cut] = [beyond(0, 1, drawn), beyond(count - 1, count - 2, drawn - covered)];
        // A living particle is drawn along the straight line of its step, whatever its bends, and the head stays on it.
        let has_particle = self.breaks.last().is_none_or(|&added| self.added - added > first);
        let moved = self.moved.filter(|_| has_particle);
        for (axis, (points, out)) in [(&self.x, &mut knots.x), (&self.y, &mut knots.y)].into_iter().enumerate() {
            let tail = out[count - 1] + (out[count - 2] - out[count - 1]) * tail_cut;
            let on_path = out[0] + (out[1] - out[0]) * head_cut;
            out[0] = moved.map_or(on_path, |moved| points[0] - moved[axis] * look.moment.lag);
            out[count - 1] = tail;
        }

        let Moment { placement, fade, .. } = look.moment;
        let [[xx, xy], [yx, yy], [shift_x, shift_y]] = placement.matrix;
        let [r, g, b] = [0, 1, 2].map(|channel| (self.color[channel] * 255.0 + 0.5) as u8);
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
                    |channel: usize, i: usize| (byte(self.color[channel] * tints[channel][i]) & 0xff) << (8 * channel);
                rgb = lanes(|i| tinted(0, i) | tinted(1, i) | tinted(2, i));
                alpha = lanes(|i| alpha[i] * tints[3][i]);
            }
            if look.style.has_extras {
                knots.extras.extend(alpha.map(|alpha| self.extra(alpha, look)));
            }
            knots.width.set_group(at, lanes(|i| self.width * placement.zoom * width[i]));
            knots.color.set_group(at, lanes(|i| rgb[i] | byte(self.color[3] * fade * alpha[i]) << 24));
        }
        count
    }

    /// `alpha` is what the trail's keys multiply the particle's by, at a knot.
    fn extra(&self, alpha: f32, look: &TrailLook) -> KnotExtra {
        let ShaderInput { numbers, additive, .. } = self.input;
        let input = ShaderInput { numbers, additive, alpha: (self.color[3] * alpha).clamp(0.0, 1.0), ..look.common };
        KnotExtra { input, intensity: look.style.intensity * self.brightening }
    }
}

/// A share from 0 to 1 as a byte, in the low bits. Unlike `as`, this vectorises.
#[inline(always)]
fn byte(share: f32) -> u32 {
    (share.clamp(0.0, 1.0) * 255.0 + (1 << 23) as f32).to_bits()
}
