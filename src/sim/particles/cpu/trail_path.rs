//! One particle's trail: the dated points that it has left, and how it was last drawn.

use std::ops::{Deref, DerefMut};

use glam::Vec2;
use smallvec::SmallVec;

use super::simplify::{Door, Tolerance};
use crate::ShaderInput;

/// The longest trail whose memory is taken at once, and kept for another trail.
pub const MOST_RESERVED: usize = 1024;
/// Most trails have no more points than this. A path holds them in itself, so that paths are read in one sweep of memory.
const USUAL_POINTS: usize = 10;

/// Where a particle was, and when.
#[derive(Clone, Copy)]
pub struct TrailPoint {
    pub position: Vec2,
    pub time: f32,
}

/// A queue of points that reads as a slice, with the newest first.
#[derive(Clone, Default)]
pub struct TrailPoints {
    /// The points are those from `first` on. They are moved back only when there is no room before them.
    memory: SmallVec<[TrailPoint; USUAL_POINTS]>,
    first: usize,
}

impl Deref for TrailPoints {
    type Target = [TrailPoint];

    #[inline(always)]
    fn deref(&self) -> &[TrailPoint] {
        &self.memory[self.first..]
    }
}

impl DerefMut for TrailPoints {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [TrailPoint] {
        &mut self.memory[self.first..]
    }
}

impl TrailPoints {
    /// If it must grow, it takes the memory for a `length` at once.
    #[inline(always)]
    fn push(&mut self, point: TrailPoint, length: impl FnOnce() -> usize) {
        if self.first == 0 {
            self.make_room(point, length());
        }
        self.first -= 1;
        self.memory[self.first] = point;
    }

    #[inline(never)]
    fn make_room(&mut self, filler: TrailPoint, length: usize) {
        let count = self.memory.len();
        if count == self.memory.capacity() {
            self.memory.reserve(length.saturating_sub(count).max(1));
        }
        // A spare path may have far more memory than this trail will use.
        self.first = (self.memory.capacity() - count).min(count + USUAL_POINTS);
        self.memory.resize(self.first + count, filler);
        self.memory.copy_within(..count, self.first);
    }

    #[inline(always)]
    fn truncate(&mut self, count: usize) {
        self.memory.truncate(self.first + count);
    }

    /// Whether all of the oldest segment is before a time.
    #[inline(always)]
    fn tail_is_before(&self, horizon: f32) -> bool {
        matches!(**self, [.., next, _] if next.time <= horizon)
    }

    /// Drops the segments that are wholly before a time.
    #[inline(always)]
    fn trim(&mut self, horizon: f32) {
        while self.tail_is_before(horizon) {
            self.memory.pop();
        }
    }
}

/// How one instance's trails grow in a step.
#[derive(Clone, Copy, Default)]
pub struct Growth {
    /// Seconds in a trail and in the step, and the fewest between two points that are kept.
    pub duration: f64,
    pub step: f64,
    pub spacing: f64,
    /// The time of the oldest moment that a frame can show, until the next step.
    pub horizon: f32,
    /// How many more points there may be among all its emitter's trails.
    pub room: usize,
    /// The most points that a new trail may take the memory for at once: its share of the limit on particles.
    pub most_reserved: usize,
    pub tolerance: Tolerance,
}

impl Growth {
    /// About how many points a whole trail has; or 0 if that is too many to take the memory for at once.
    fn reserved(&self) -> usize {
        let length = ((self.duration / self.step.max(self.spacing)) as usize).saturating_add(3);
        if length <= self.most_reserved { length } else { 0 }
    }
}

#[derive(Clone, Default)]
pub struct TrailPath {
    pub(super) id: u32,
    /// There is a point for each bend, and for each step that no [chord](super::simplify) stands for.
    pub points: TrailPoints,
    /// For the chord between the two newest points. `None` until something may extend that chord.
    door: Option<Door>,
    /// How many points it has ever had.
    pub added: usize,
    /// Its particle's count of teleports.
    jumps: f32,
    /// How far its particle moved in the last step. `None` if the particle was dead by then.
    pub moved: Option<Vec2>,
    ends_at_bend: bool,
    /// Whether its particle was last further up the screen than its instance, and that particle's `z`.
    pub is_behind: bool,
    pub(super) height: f32,
    /// How its particle was last drawn.
    pub width: f32,
    pub color: [f32; 4],
    /// What its curve multiplied the intensity by.
    pub brightening: f32,
    extras: Option<Box<PathExtras>>,
}

/// What few trails need.
#[derive(Clone, Default)]
struct PathExtras {
    /// For each teleport, how many points the path had ever had by the first point after it.
    breaks: Vec<usize>,
    input: ShaderInput,
}

impl TrailPath {
    /// A path for another particle, in this path's memory.
    pub(super) fn restart(self, id: u32, jumps: f32, height: f32, start: TrailPoint) -> Self {
        let Self { points: TrailPoints { mut memory, .. }, mut extras, .. } = self;
        memory.clear();
        memory.resize(USUAL_POINTS, start);
        extras.iter_mut().for_each(|extras| (_, extras.input) = (extras.breaks.clear(), ShaderInput::default()));
        let points = TrailPoints { memory, first: USUAL_POINTS - 1 };
        Self { id, points, added: 1, extras, jumps, height, ..Self::default() }
    }

    /// Whether it has memory that would spare another path an allocation.
    pub(super) fn is_worth_keeping(&self) -> bool {
        (self.points.memory.spilled() || self.extras.is_some()) && self.points.memory.capacity() <= MOST_RESERVED
    }

    /// For each teleport, what [`Self::added`] was by the first point after it.
    #[inline(always)]
    pub fn breaks(&self) -> &[usize] {
        self.extras.as_ref().map_or(&[], |extras| &extras.breaks)
    }

    /// What a shader last read of its particle.
    pub fn input(&self) -> ShaderInput {
        self.extras.as_ref().map(|extras| extras.input).unwrap_or_default()
    }

    pub(super) fn set_input(&mut self, input: ShaderInput) {
        self.extras.get_or_insert_default().input = input;
    }

    /// Adds a point. At the runtime's limit a trail stops growing, but keeps up with its particle.
    #[inline(always)]
    fn extend(&mut self, point: TrailPoint, growth: &Growth, grown: &mut usize) {
        let (tolerance, points) = (&growth.tolerance, &mut *self.points);
        let oldest = points[points.len() - 1].time;
        if let ([head, start, ..], false) = (points, self.ends_at_bend) {
            let (offset, seconds) = (point.position - start.position, point.time - start.time);
            // A trail's curves are squeezed into what it covers so far, but a very young trail is too short to show them.
            let (duration, age) = (growth.duration as f32, point.time - oldest);
            let covered = if age < 0.5 * duration {
                0.5 * duration
            } else if age < duration {
                age
            } else {
                duration
            };
            let open = || Door::open(head.position - start.position, head.time - start.time, tolerance);
            let is_straight = tolerance.allows(seconds, covered, self.width)
                && self.door.get_or_insert_with(open).admit(offset, seconds, tolerance);
            if is_straight || head.time - start.time < growth.spacing as f32 {
                *head = point;
                self.door.take_if(|_| !is_straight);
                return;
            }
        }
        let is_recycled = self.points.tail_is_before(growth.horizon) | (*grown >= growth.room);
        self.points.truncate(self.points.len() - usize::from(is_recycled));
        *grown += usize::from(!is_recycled);
        self.points.push(point, || growth.reserved());
        (self.door, self.ends_at_bend, self.added) = (None, false, self.added + 1);
    }

    /// Adds the point where its particle struck a surface.
    #[inline(never)]
    pub(super) fn bend(&mut self, position: Vec2, time: f32, growth: &Growth, grown: &mut usize) {
        self.extend(TrailPoint { position, time: time.max(self.points[0].time) }, growth, grown);
        self.ends_at_bend = true;
    }

    /// Adds the point where its particle ends a step, having teleported so many times in all.
    #[inline(always)]
    pub(super) fn follow(&mut self, point: TrailPoint, jumps: f32, growth: &Growth, grown: &mut usize) {
        // The points on both sides of a teleport are kept.
        let has_jumped = std::mem::replace(&mut self.jumps, jumps) != jumps;
        if has_jumped {
            self.door = Some(Door::SHUT);
        }
        self.extend(point, growth, grown);
        self.points.trim(growth.horizon);
        if has_jumped {
            self.door = Some(Door::SHUT);
            let breaks = &mut self.extras.get_or_insert_default().breaks;
            breaks.retain(|&added| self.added - added < self.points.len());
            breaks.push(self.added);
        }
    }

    /// Takes it through a step in which its particle is dead. It has no points once it has run out.
    #[inline(always)]
    pub(super) fn outlive(&mut self, horizon: f32) {
        self.moved = None;
        self.points.trim(horizon);
        if self.points.len() == 1 {
            self.points.truncate(0);
        }
    }

    /// Moves every point. There must be some.
    pub(super) fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        let head = self.points[0].position;
        self.door = Some(Door::SHUT);
        self.moved = self.moved.map(|moved| change(head) - change(head - moved));
        self.points.iter_mut().for_each(|point| point.position = change(point.position));
    }
}
