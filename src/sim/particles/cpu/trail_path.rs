//! One particle's trail: the dated points that it has left, and how it was last drawn.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use glam::Vec2;
use smallvec::SmallVec;

use super::simplify::{Door, Tolerance};
use crate::{
    ShaderInput,
    prefetch::{prefetch, prefetch_item},
};

/// The longest trail whose memory is taken at once, and kept for another trail.
pub const MOST_RESERVED: usize = 1024;
/// Most trails have no more points than this. A path holds them in itself, so that paths are read in one sweep of memory.
pub const USUAL_POINTS: usize = 10;
/// How many paths ahead the memory of their points is asked for. The paths themselves are asked for twice as far ahead.
const AHEAD: usize = 6;

/// Where a particle was, and when.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct TrailPoint {
    pub position: Vec2,
    pub time: f32,
}

/// A queue of points that reads as a slice, with the newest first.
#[derive(Clone, Default)]
pub struct TrailPoints {
    /// The points are those from `first` to `end`. They are moved back only when there is no room before them. Unless
    /// there are no points, the memory goes on for [`USUAL_POINTS`] from `first`.
    memory: SmallVec<[TrailPoint; USUAL_POINTS]>,
    first: u32,
    end: u32,
}

impl Deref for TrailPoints {
    type Target = [TrailPoint];

    #[inline(always)]
    fn deref(&self) -> &[TrailPoint] {
        &self.memory[self.first as usize..self.end as usize]
    }
}

impl DerefMut for TrailPoints {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [TrailPoint] {
        &mut self.memory[self.first as usize..self.end as usize]
    }
}

impl TrailPoints {
    /// The points and the memory after them, and how many points there are.
    #[inline(always)]
    pub fn with_spare(&self) -> (&[TrailPoint], usize) {
        (&self.memory[self.first as usize..], self.count())
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        (self.end - self.first) as usize
    }

    /// If it must grow, it takes the memory for a `length` at once.
    #[inline(always)]
    fn push(&mut self, point: TrailPoint, length: usize) {
        if self.first > 0 {
            self.first -= 1;
        } else if self.end < USUAL_POINTS as u32 {
            self.memory.copy_within(..USUAL_POINTS - 1, 1);
            self.end += 1;
        } else {
            self.make_room(length);
        }
        self.memory[self.first as usize] = point;
    }

    /// Moves the points back, and leaves a place for one more before them.
    #[inline(never)]
    fn make_room(&mut self, length: usize) {
        let count = self.end as usize;
        self.memory.truncate(count);
        if count == self.memory.capacity() {
            self.memory.reserve(length.saturating_sub(count).max(1));
        }
        // A spare path may have far more memory than this trail will use.
        let room = (self.memory.capacity() - count).min(count + USUAL_POINTS);
        self.memory.resize(room + count, TrailPoint::default());
        self.memory.copy_within(..count, room);
        (self.first, self.end) = (room as u32 - 1, (room + count) as u32);
    }

    /// Drops the segments that are wholly before a time.
    #[inline(always)]
    fn trim(&mut self, horizon: f32) {
        self.end = self.first + count_since(self, horizon) as u32;
    }
}

/// How many points there are without the segments that are wholly before a time.
#[inline(always)]
pub fn count_since(mut points: &[TrailPoint], horizon: f32) -> usize {
    // A step seldom drops more than one, and dropping the first takes no branch.
    let is_past = |points: &[TrailPoint]| matches!(points, [.., next, _] if next.time <= horizon);
    points = &points[..points.len() - usize::from(is_past(points))];
    while is_past(points) {
        points = &points[..points.len() - 1];
    }
    points.len()
}

/// How one instance's trails grow in a step.
#[derive(Clone, Copy, Default)]
pub struct Growth {
    /// Seconds in a trail, and the fewest between two points that are kept.
    pub duration: f32,
    pub spacing: f32,
    /// The time of the oldest moment that a frame can show, until the next step.
    pub horizon: f32,
    /// How many more points there may be among all its emitter's trails.
    pub room: usize,
    /// The points that a trail takes the memory for at once, when it outgrows its path.
    pub reserved: usize,
    pub tolerance: Tolerance,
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

/// Starts to fetch what is read of the paths that come a little after the first of `paths`. A long trail's points are elsewhere
/// in memory, and can be found only once its path has arrived.
#[inline(always)]
pub fn prefetch_paths(paths: &[TrailPath]) {
    prefetch_item(paths.as_ptr().wrapping_add(2 * AHEAD));
    if let Some(TrailPath { points: TrailPoints { memory, first, end }, .. }) = paths.get(AHEAD) {
        for place in [*first, first.midpoint(*end), end.wrapping_sub(1)] {
            prefetch(memory.as_ptr().wrapping_add(place as usize));
        }
    }
}

impl TrailPath {
    /// A path for another particle, in this path's memory.
    pub(super) fn restart(self, id: u32, jumps: f32, height: f32, start: TrailPoint) -> Self {
        let Self { points: TrailPoints { mut memory, .. }, mut extras, .. } = self;
        memory.clear();
        memory.resize(USUAL_POINTS, start);
        extras.iter_mut().for_each(|extras| (_, extras.input) = (extras.breaks.clear(), ShaderInput::default()));
        let points = TrailPoints { memory, first: 0, end: 1 };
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

    /// Adds a point, and drops the segments that have passed the horizon. At the runtime's limit a trail stops growing, but keeps
    /// up with its particle.
    #[inline(always)]
    fn extend(&mut self, point: TrailPoint, growth: &Growth, grown: &mut usize) {
        let (tolerance, points) = (&growth.tolerance, &mut *self.points);
        let (count, oldest) = (points.len(), points[points.len() - 1].time);
        if let ([head, start, ..], false) = (&mut *points, self.ends_at_bend) {
            let (offset, seconds) = (point.position - start.position, point.time - start.time);
            // A trail's curves are squeezed into what it covers so far, but a very young trail is too short to show them.
            let (least, age) = (0.5 * growth.duration, point.time - oldest);
            let covered = if age < least { least } else { age };
            let covered = if covered < growth.duration { covered } else { growth.duration };
            let open = || Door::open(head.position - start.position, head.time - start.time, tolerance);
            let is_straight = tolerance.allows(seconds, covered, self.width)
                && self.door.get_or_insert_with(open).admit(offset, seconds, tolerance);
            if is_straight || head.time - start.time < growth.spacing {
                *head = point;
                self.door.take_if(|_| !is_straight);
                let kept = count_since(points, growth.horizon);
                self.points.end -= (count - kept) as u32;
                return;
            }
        }
        let kept = count_since(points, growth.horizon);
        let kept = kept - usize::from((kept == count) & (*grown >= growth.room));
        *grown += usize::from(kept == count);
        self.points.end -= (count - kept) as u32;
        self.points.push(point, growth.reserved);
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
        self.points.end -= u32::from(self.points.count() == 1);
    }

    /// Moves every point. There must be some.
    pub(super) fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        let head = self.points[0].position;
        self.door = Some(Door::SHUT);
        self.moved = self.moved.map(|moved| change(head) - change(head - moved));
        self.points.iter_mut().for_each(|point| point.position = change(point.position));
    }
}
