//! Makes a recording of a steady effect repeat with no seam. A little more is recorded, and that is faded into the start.

use std::collections::VecDeque;

use anyhow::Result;
use image::RgbaImage;
use moonspark::{catalog::RATE, editor::Export};

use crate::session::Session;

/// Seconds that the fade takes at most.
const LONGEST_FADE: f64 = 1.0;
/// The most seconds that a loop plays beyond its own length.
pub const LONGEST_EXTRA: f64 = LONGEST_FADE + Export::LONGEST_SETTLING as f64;
/// An effect is steady once it has no more than this many times the particles that it had a second before.
const STEADY_GROWTH: f64 = 1.02;

#[derive(Debug, thiserror::Error)]
#[error("{0} comes to an end, so it can't loop; --loop is for an effect that plays on")]
pub struct Unsteady(String);

pub fn check_playing(session: &mut Session) -> Result<(), Unsteady> {
    let path = session.runtime.effect(session.effect).map(|effect| effect.path()).unwrap_or_default();
    session.runtime.instance(session.instance).map(drop).ok_or(Unsteady(path))
}

/// Plays until the count of particles has stopped growing.
pub fn settle(session: &mut Session) -> Result<()> {
    let mut earlier = 0;
    for _ in 0..Export::LONGEST_SETTLING {
        let mut most = 0;
        for _ in 0..RATE as u32 {
            session.step()?;
            most = most.max(session.runtime.stats().particles);
        }
        check_playing(session)?;
        if most > 0 && most as f64 <= std::mem::replace(&mut earlier, most) as f64 * STEADY_GROWTH {
            break;
        }
    }
    Ok(())
}

/// How many of a loop's pictures are faded.
pub fn overlap(count: usize, seconds: f64) -> usize {
    (count as f64 * (LONGEST_FADE / seconds).min(0.5)) as usize
}

/// Makes `count` pictures of `count + overlap`.
pub struct Crossfade {
    count: usize,
    pub overlap: usize,
    added: usize,
    first: VecDeque<RgbaImage>,
}

impl Crossfade {
    pub fn new(count: usize, overlap: usize) -> Self {
        Self { count, overlap, added: 0, first: VecDeque::new() }
    }

    /// Gives the next to keep, once there is one.
    pub fn add(&mut self, mut picture: RgbaImage) -> Option<RgbaImage> {
        self.added += 1;
        if self.added <= self.overlap {
            self.first.push_back(picture);
            return None;
        }
        if self.added > self.count {
            let share = (self.added - self.count) as f32 / (self.overlap + 1) as f32;
            let start = self.first.pop_front()?;
            picture.pixels_mut().zip(start.pixels()).for_each(|(end, start)| end.0 = mix(end.0, start.0, share));
        }
        Some(picture)
    }
}

/// Each has straight alpha, and so counts by that.
fn mix(from: [u8; 4], to: [u8; 4], share: f32) -> [u8; 4] {
    let weights = [f32::from(from[3]) * (1.0 - share), f32::from(to[3]) * share];
    let alpha = weights[0] + weights[1];
    let channel =
        |at: usize| (f32::from(from[at]) * weights[0] + f32::from(to[at]) * weights[1]) / alpha.max(f32::MIN_POSITIVE);
    [channel(0), channel(1), channel(2), alpha].map(|part| part.round() as u8)
}
