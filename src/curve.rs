//! Curves through keys, and colours written as text.
//!
//! Sixteen particles are each at a different place on a curve, so searching for the nearest key would not vectorise. A curve
//! is therefore held as its first value plus one *ramp* for each later key, and every particle adds up all the ramps:
//!
//! ```text
//! keys (0, 10), (0.5, 30), (1, 0)   =   10  +  20 × clamp(2t, 0, 1)  −  30 × clamp(2t − 1, 0, 1)
//! ```
//!
//! A gradient is one curve for each channel.

use std::{
    borrow::Cow,
    ops::{Add, Mul, Sub},
};

use fearless_simd::{f32x16, prelude::*};
use smallvec::SmallVec;

/// The slope of a ramp that takes no time.
pub const UPRIGHT: f64 = 1e30;
/// A step comes this much early, so that a `t` which rounding has left short of its key has taken it.
pub const EARLY: f64 = 1e-6;

/// Lines between keys, flat beyond the ends, held as a sum of ramps so that vector code needs no search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    pub start: f32,
    pub ramps: SmallVec<[Ramp; 8]>,
    /// If this is set, the rest means nothing: each instance has [its own](Self::for_instance).
    pub param: Option<CurveSlots>,
}

/// Where a curve is among an instance's params. Its count of keys comes first. Each key is then a time, an ease and a
/// value for each channel, and the last is repeated to fill the room. With no capacity, there are only the values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurveSlots {
    pub first: usize,
    pub capacity: usize,
    pub channels: usize,
    pub channel: usize,
}

impl CurveSlots {
    pub fn width(self) -> usize {
        self.time(self.capacity) - self.first
    }

    pub fn count(self) -> usize {
        self.first
    }

    pub fn time(self, key: usize) -> usize {
        self.first + 1 + key * (2 + self.channels)
    }

    pub fn ease(self, key: usize) -> usize {
        self.time(key) + 1
    }

    pub fn value(self, key: usize) -> usize {
        self.channel + if self.capacity == 0 { self.first } else { self.time(key) + 2 }
    }

    pub fn ease_in(self, key: usize, params: &[f64]) -> Ease {
        Ease::CHOICES[params[self.ease(key)] as usize].1
    }
}

/// How a curve goes from a key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ease {
    #[default]
    Linear,
    Smooth,
    In,
    Out,
    Step,
}

impl Ease {
    pub const CHOICES: [(&str, Ease); 5] = [
        ("linear", Self::Linear),
        ("smooth", Self::Smooth),
        ("in", Self::In),
        ("out", Self::Out),
        ("step", Self::Step),
    ];

    pub fn name(self) -> &'static str {
        Self::CHOICES[self as usize].0
    }

    /// What it makes of a ramp's share, from 0 to 1. The ramps of a step are upright already.
    #[inline(always)]
    pub fn apply<T>(self, share: T, number: impl Fn(f32) -> T) -> T
    where
        T: Copy + Mul<Output = T> + Sub<Output = T>,
    {
        match self {
            Self::Linear | Self::Step => share,
            Self::Smooth => share * share * (number(3.0) - number(2.0) * share),
            Self::In => share * share,
            Self::Out => share * (number(2.0) - share),
        }
    }
}

/// Adds `rise × ease(clamp((t − from) × slope, 0, 1))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ramp {
    pub from: f32,
    pub slope: f32,
    pub rise: f32,
    pub ease: Ease,
}

impl Curve {
    pub fn constant(value: f32) -> Self {
        Self { start: value, ..Self::default() }
    }

    /// `keys` are `(t, value, ease)` in order of `t`. Two keys at one `t` make a step.
    pub fn new(keys: &[(f64, f64, Ease)]) -> Self {
        let ramp = |pair: &[(f64, f64, Ease)]| {
            let ease = pair[0].2;
            let [from, to] = if ease == Ease::Step { [pair[1].0 - EARLY; 2] } else { [pair[0].0, pair[1].0] };
            Ramp {
                from: from as f32,
                slope: (1.0 / (to - from)).min(UPRIGHT) as f32,
                rise: (pair[1].1 - pair[0].1) as f32,
                ease,
            }
        };
        let ramps = keys.windows(2).map(ramp).filter(|ramp| ramp.rise != 0.0).collect();
        let start = keys.first().map_or(1.0, |key| key.1 as f32);
        Self { start, ramps, param: None }
    }

    pub fn of_param(slots: CurveSlots) -> Self {
        Self { param: Some(slots), ..Self::default() }
    }

    #[inline]
    pub fn for_instance(&self, params: &[f64]) -> Cow<'_, Self> {
        let Some(slots) = self.param else { return Cow::Borrowed(self) };
        if slots.capacity == 0 {
            return Cow::Owned(Self::constant(params[slots.value(0)] as f32));
        }
        let keys = (0..slots.capacity)
            .map(|key| (params[slots.time(key)], params[slots.value(key)], slots.ease_in(key, params)));
        Cow::Owned(Self::new(&keys.collect::<SmallVec<[_; 8]>>()))
    }

    /// No value of it is further than this from 0.
    pub fn reach(&self) -> f32 {
        let start = if self.param.is_some() { f32::INFINITY } else { self.start.abs() };
        self.ramps.iter().fold(start, |sum, ramp| sum + ramp.rise.abs())
    }

    /// About the most that it changes for each unit of `t`.
    pub fn steepest(&self) -> f32 {
        self.ramps.iter().map(|ramp| (ramp.rise * ramp.slope).abs()).fold(0.0, f32::max)
    }

    /// The longest span of `t`, between 0 and 1, over which a straight line stays about within `tolerance` of it.
    pub fn longest_chord(&self, tolerance: f32) -> f32 {
        let of_ramp = |&Ramp { from, slope, rise, ease }: &Ramp| {
            let has_corner = from > 0.0 || (1.0 - from) * slope > 1.001;
            let at_corner = if has_corner { 4.0 * tolerance / (rise * slope).abs() } else { 1.0 };
            // No ease has a second derivative of more than 6.
            let on_ease = (8.0 * tolerance / (6.0 * rise.abs())).sqrt() / slope;
            if ease == Ease::Linear { at_corner } else { at_corner.min(on_ease) }
        };
        self.ramps.iter().map(of_ramp).fold(1.0, f32::min)
    }

    /// Its value at one `t`.
    pub fn at(&self, t: f32) -> f32 {
        self.add_ramps(t, |number| number, |share| share.clamp(0.0, 1.0))
    }

    /// Its value at each of `ts`.
    #[inline(always)]
    pub fn at_each<S: Simd>(&self, ts: f32x16<S>) -> f32x16<S> {
        self.add_ramps(
            ts,
            #[inline(always)]
            |number| f32x16::splat(ts.token(), number),
            saturate,
        )
    }

    #[inline(always)]
    fn add_ramps<T>(&self, t: T, number: impl Fn(f32) -> T + Copy, saturate: impl Fn(T) -> T) -> T
    where
        T: Copy + Add<Output = T> + Mul<Output = T> + Sub<Output = T>,
    {
        let mut sum = number(self.start);
        for &Ramp { from, slope, rise, ease } in &self.ramps {
            sum = sum + number(rise) * ease.apply(saturate((t - number(from)) * number(slope)), number);
        }
        sum
    }
}

/// Each share, held between 0 and 1.
#[inline(always)]
pub fn saturate<S: Simd>(shares: f32x16<S>) -> f32x16<S> {
    shares.max(0.0).min(1.0)
}

/// Reads `#rgb`, `#rrggbb` or `#rrggbbaa` as sRGB red, green, blue and alpha, each from 0 to 1.
///
/// ```
/// assert_eq!(moonspark::parse_color("#f00"), Some([1.0, 0.0, 0.0, 1.0]));
/// ```
pub fn parse_color(text: &str) -> Option<[f64; 4]> {
    let digits = text.strip_prefix('#').filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
    let (width, full) = match digits.len() {
        3 => (1, 15.0),
        6 | 8 => (2, 255.0),
        _ => return None,
    };
    let channel = |i: usize| u8::from_str_radix(digits.get(i * width..(i + 1) * width)?, 16).ok();
    Some(std::array::from_fn(|i| channel(i).map_or(1.0, |value| f64::from(value) / full)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_join_their_keys_and_are_flat_beyond() {
        let keys = [(0.25, 2.0), (0.5, 4.0), (0.5, 0.0), (1.0, 1.0)];
        let curve = Curve::new(&keys.map(|(t, value)| (t, value, Ease::Linear)));
        assert_eq!([0.0, 0.375, 0.75, 9.0].map(|t| curve.at(t)), [2.0, 3.0, 0.5, 1.0]);
    }

    #[test]
    fn only_the_three_colour_forms_parse() {
        assert_eq!(parse_color("#FF000000"), Some([1.0, 0.0, 0.0, 0.0]));
        for bad in ["#12", "ff0000", "#+f0000", "#éé12", "#12345"] {
            assert_eq!(parse_color(bad), None, "{bad}");
        }
    }
}
