//! Makes a recording of a steady effect repeat with no seam. A little more is recorded, and that is faded into the start.

use std::collections::VecDeque;

use anyhow::Result;
use image::RgbaImage;

use crate::{
    catalog::{RATE, Session},
    editor::Export,
};

/// Seconds that the fade takes at most.
const LONGEST_FADE: f64 = 1.0;
/// The most seconds that a loop plays beyond its own length.
pub const LONGEST_EXTRA: f64 = LONGEST_FADE + Export::LONGEST_SETTLING as f64;
/// An effect is steady once it has no more than this many times the particles that it had a second before.
const STEADY_GROWTH: f64 = 1.02;

/// The error for a loop of an effect that finishes.
#[derive(Debug, thiserror::Error)]
#[error("{0} comes to an end, so it can't loop; --loop is for an effect that plays on")]
pub struct Unsteady(String);

pub fn check_playing(session: &mut Session) -> Result<(), Unsteady> {
    let path = session.runtime.effect(session.effect).map(|effect| effect.path()).unwrap_or_default();
    session.runtime.instance(session.instance).map(drop).ok_or(Unsteady(path))
}

/// Plays until the count of particles has stopped growing.
#[derive(Default)]
pub struct Settling {
    steps: u32,
    /// The most particles in this second, and in the second before.
    most: usize,
    earlier: usize,
}

impl Settling {
    /// Takes a step, and says whether the effect has now settled.
    pub fn step(&mut self, session: &mut Session) -> Result<bool> {
        session.step()?;
        self.steps += 1;
        self.most = self.most.max(session.runtime.stats().particles);
        if !self.steps.is_multiple_of(RATE as u32) {
            return Ok(false);
        }
        check_playing(session)?;
        let most = std::mem::take(&mut self.most);
        let is_steady = most > 0 && most as f64 <= std::mem::replace(&mut self.earlier, most) as f64 * STEADY_GROWTH;
        Ok(is_steady || self.steps == Export::LONGEST_SETTLING * RATE as u32)
    }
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
