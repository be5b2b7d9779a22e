//! Where each particle has been, for as long as its trail lasts.

use std::collections::VecDeque;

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
    store::{Columns, LANES, set_bits},
};

/// The longest trail whose memory is taken at once, and kept for another.
const MOST_RESERVED: usize = 1024;

/// One instance's, in birth order.
#[derive(Default)]
pub struct Trails {
    paths: Vec<Path>,
    points: usize,
    /// During a step, the first that may be of a particle yet to come.
    next: usize,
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
    /// A point for each step, the newest first.
    x: VecDeque<f32>,
    y: VecDeque<f32>,
    /// How many points it has ever had; and for each teleport, how many it had had by the first point after it.
    added: usize,
    breaks: Vec<usize>,
    /// Its particle's count of teleports.
    jumps: f32,
    /// Steps since it last had a point added.
    idle: u32,
    /// How its particle was last drawn.
    width: f32,
    color: [f32; 4],
    /// What its curve multiplied the intensity by.
    brightening: f32,
    input: ShaderInput,
}

/// The seconds that a point of an instance's trails stands for. There is a point for each step, so in the slowest of
/// motion trails get shorter, where they would otherwise grow without end.
#[inline]
pub fn spacing(instance: &Instance, world: &World) -> f64 {
    instance.step().max(world.step / 64.0)
}

/// How far one instance's trails may grow in this step.
#[derive(Clone, Copy)]
pub struct Growth {
    /// Points in a whole trail, and how many more there may be among all its emitter's.
    length: usize,
    room: usize,
}

impl Growth {
    pub fn new(trail: &Trail, step: f64, room: usize) -> Self {
        Self { length: ((trail.duration / step).ceil() as usize).saturating_add(2), room }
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
        let Path { mut x, mut y, mut breaks, .. } = self.spare.pop().unwrap_or_default();
        breaks.clear();
        for points in [&mut x, &mut y] {
            points.clear();
            points.reserve(if length <= MOST_RESERVED { length } else { 0 });
        }
        Path { id, x, y, breaks, jumps, ..Path::default() }
    }
}

impl Path {
    #[inline]
    fn push(&mut self, point: Vec2) {
        self.x.push_front(point.x);
        self.y.push_front(point.y);
        self.added += 1;
    }

    #[inline]
    fn truncate(&mut self, len: usize) {
        self.x.truncate(len);
        self.y.truncate(len);
    }
}

impl Trails {
    #[inline]
    pub fn points(&self) -> usize {
        self.points
    }

    pub fn begin_step(&mut self) {
        self.next = 0;
        self.paths.iter_mut().for_each(|path| path.idle = path.idle.saturating_add(1));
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
        for lane in set_bits(record.mask) {
            let read = |export: usize| record.exports[export].floats()[lane];
            let pair = |first: usize| Vec2::new(read(first), read(first + 1));
            let id = columns.word(ID, record.group * LANES + lane);
            let jumps = columns.get(JUMPS, record.group * LANES + lane);
            self.next +=
                self.paths[self.next..].iter().take_while(|path| (id.wrapping_sub(path.id) as i32) > 0).count();
            if self.next == self.paths.len() && *grown + 2 <= growth.room {
                let mut path = pool.new_path(id, jumps, growth.length);
                path.push(pair(detail::POSITION) - pair(detail::MOVED));
                self.paths.push(path);
                *grown += 1;
            }
            let Some(path) = self.paths.get_mut(self.next).filter(|path| path.id == id) else { continue };
            // At the runtime's limit a trail stops growing, but keeps up with its particle.
            if path.x.len() >= growth.length || *grown >= growth.room {
                path.truncate(path.x.len() - 1);
            } else {
                *grown += 1;
            }
            path.push(pair(detail::POSITION));
            if std::mem::replace(&mut path.jumps, jumps) != jumps {
                path.breaks.retain(|&added| path.added - added < path.x.len());
                path.breaks.push(path.added);
            }
            path.idle = 0;
            path.width = read(detail::SIZE).abs();
            path.color = std::array::from_fn(|channel| read(detail::COLOR + channel));
            path.brightening = read(detail::INTENSITY);
        }
    }

    /// Keeps what a shader reads of a group of particles, once all have been followed.
    pub fn take_inputs(&mut self, record: Record, columns: &Columns) {
        for lane in set_bits(record.mask) {
            let id = columns.word(ID, record.group * LANES + lane);
            let place = self.paths.partition_point(|path| (id.wrapping_sub(path.id) as i32) > 0);
            if let Some(path) = self.paths.get_mut(place).filter(|path| path.id == id) {
                path.input = input_of(&record, lane, ShaderInput::default());
            }
        }
    }

    /// Shortens the trails of the dead, and drops those that have run out.
    pub fn end_step(&mut self, pool: &mut TrailPool, growth: Growth) {
        pool.points -= std::mem::take(&mut self.points);
        self.paths.retain_mut(|path| {
            path.truncate(growth.length.saturating_sub(path.idle as usize));
            let lasts = path.x.len() > 1 || path.idle == 0;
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
            for (x, y) in path.x.iter_mut().zip(&mut path.y) {
                [*x, *y] = change(Vec2::new(*x, *y)).into();
            }
        }
    }

    #[inline(always)]
    pub fn draw(&self, look: &TrailLook, knots: &mut Knots, frame: &mut Frame) {
        for path in &self.paths {
            // Point `n` is `n + newest` steps old. The trail shows the ages from 0 to its duration.
            let newest = path.idle as f32 - look.moment.lag;
            let last = (look.steps - newest).min(path.x.len() as f32 - 1.0);
            let mut from = (-newest).max(0.0);
            for after_jump in path.breaks.iter().rev().map(|added| (path.added - added) as f32).chain([last]) {
                let to = after_jump.min(last);
                if from < to {
                    let count = path.lay(Stretch { from, to, newest, oldest: last + newest }, look, knots);
                    let style = Style { intensity: look.style.intensity * path.brightening, ..look.style };
                    knots.draw(0..count, Head::First, style, frame);
                }
                from = from.max(after_jump + 1.0);
            }
        }
    }
}

/// How one instance's trails are drawn.
pub struct TrailLook<'a> {
    pub trail: &'a Trail,
    /// Its duration, in steps.
    pub steps: f32,
    pub moment: Moment,
    pub style: Style<'a>,
    /// What the inputs of all their vertices share.
    pub common: ShaderInput,
}

/// An unbroken part of a path, by the numbers of its points.
#[derive(Clone, Copy)]
struct Stretch {
    from: f32,
    to: f32,
    /// The ages, in steps, of point 0 and of the trail's tail.
    newest: f32,
    oldest: f32,
}

impl Path {
    /// Makes the knots for a stretch. Gives how many there are.
    #[inline(always)]
    fn lay(&self, Stretch { from, to, newest, oldest }: Stretch, look: &TrailLook, knots: &mut Knots) -> usize {
        let first = from.floor();
        let count = (to.ceil() - first) as usize + 1;
        knots.reserve(self.x.len());
        for (points, out) in [(&self.x, &mut knots.x), (&self.y, &mut knots.y)] {
            let (front, back) = points.as_slices();
            let skipped = (first as usize).min(front.len());
            out[..front.len() - skipped].copy_from_slice(&front[skipped..]);
            let back = &back[first as usize - skipped..];
            out[front.len() - skipped..][..back.len()].copy_from_slice(back);
            let tail = out[count - 1] + (out[count - 2] - out[count - 1]) * (to.ceil() - to);
            out[0] += (out[1] - out[0]) * (from - first);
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
            let along = lanes(|i| ((first + at as f32 + i as f32).max(from).min(to) + newest) / oldest);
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
