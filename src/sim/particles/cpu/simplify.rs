//! Decides which of a trail's points can be left out, because the chord between their neighbours stands for them.
//!
//! A trail's newest point replaces the point before it for as long as two things hold. The chord must pass close to each point
//! that it has replaced, at that point's time. And the trail's curves, which are read only at points, must be nearly
//! straight along the chord.

use glam::{Vec2, Vec4, Vec4Swizzles};

use crate::effect::Trail;

/// How many pixels a chord may be to one side of a point, and ahead of it or behind it.
const ACROSS: f32 = 0.125;
const ALONG: f32 = 0.5;
/// How far a chord may be from one of the trail's curves.
const OFF_CURVE: f32 = 1.0 / 64.0;
/// The most pixels by which the width may change along a chord. A tapering piece's two triangles move the middle of the
/// texture by a quarter of that change.
const MOST_TAPER: f32 = 1.0;
/// A trail has at least this many pieces; and with a gradient, which may be blended in another colour space, this many.
const LEAST_PIECES: f32 = 4.0;
const LEAST_PIECES_OF_GRADIENT: f32 = 8.0;

/// What one instance's trails allow of a chord.
#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    /// The size of a pixel in the emitter's space.
    pixel: f32,
    /// The greatest share of a trail that a chord may cover, and what tapering lowers that to for a width of 1.
    share: f32,
    share_at_unit_width: f32,
}

impl Tolerance {
    /// `scale` is the instance's. It scales the points themselves only if they are `is_local`.
    pub fn new(trail: &Trail, scale: f32, is_local: bool) -> Self {
        let curves = [&trail.width, &trail.alpha].into_iter().chain(trail.color.iter().flatten());
        let pieces = if trail.color.is_some() { LEAST_PIECES_OF_GRADIENT } else { LEAST_PIECES };
        Self {
            pixel: if is_local { scale.abs().max(1.0).recip() } else { 1.0 },
            share: curves.map(|curve| curve.longest_chord(OFF_CURVE)).fold(pieces.recip(), f32::min),
            share_at_unit_width: MOST_TAPER / (trail.width.steepest() * scale.abs()),
        }
    }

    /// Whether a chord of so many `seconds` suits a trail that covers so many, behind a particle of some width.
    #[inline(always)]
    pub fn allows(&self, seconds: f32, covered: f32, width: f32) -> bool {
        (seconds <= self.share * covered) & (seconds * width <= self.share_at_unit_width * covered)
    }
}

/// The velocities at which a chord may leave its first point. This is the "swinging door" of data compression.
#[derive(Clone, Copy)]
pub struct Door {
    /// The direction of the chord's first step.
    direction: Vec2,
    /// What the velocity must stay below: forward, to one side, backward and to the other side.
    bounds: [f32; 4],
}

impl Door {
    /// No velocity is below 0 in all four directions.
    pub const SHUT: Self = Self { direction: Vec2::ZERO, bounds: [0.0; 4] };

    /// For a chord that so far goes by `offset` in so many `seconds`.
    #[inline(always)]
    pub fn open(offset: Vec2, seconds: f32, tolerance: &Tolerance) -> Self {
        let length = offset.length();
        let direction = if (length > 0.0) & (length < f32::INFINITY) { offset / length } else { Vec2::X };
        let mut door = Self { direction, bounds: [f32::INFINITY; 4] };
        if door.admit(offset, seconds, tolerance) { door } else { Self::SHUT }
    }

    /// Whether the chord can be made to go by `offset` in so many `seconds`. Later chords must pass close to that end.
    #[inline(always)]
    pub fn admit(&mut self, offset: Vec2, seconds: f32, tolerance: &Tolerance) -> bool {
        let [along, across] = [self.direction.dot(offset), self.direction.perp_dot(offset)];
        let (offsets, bounds) = (Vec4::new(along, across, -along, -across), Vec4::from(self.bounds));
        // A chord that has hardly moved has no direction to speak of.
        let slack = Vec4::new(ALONG, ACROSS, ALONG, ACROSS) * tolerance.pixel;
        let slack = slack.min(slack.yyyy() + 0.1 * offsets.xxxx().abs());
        self.bounds = bounds.min((offsets + slack) / seconds).into();
        offsets.cmplt(bounds * seconds).all()
    }
}
