//! When an emitter emits, as its script describes that.

use crate::curve::Curve;

pub struct Schedule {
    /// Times within the duration, in order, each with its count, or `None` to take [`Key::Burst`](super::Key::Burst).
    pub bursts: Vec<(f64, Option<Amount>)>,
    pub delay: Amount,
    pub duration: f64,
    pub loops: bool,
    /// Multiplies `rate` over the duration.
    pub rate: Option<Curve>,
}

/// A number that is not below 0. It may be drawn from a range, and may be a param.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    /// The ends of the range; for a param, those of its default.
    pub ends: [f64; 2],
    /// Where the ends are among an instance's params, if it is a param.
    pub slots: Option<[usize; 2]>,
}

impl Amount {
    pub fn is_fixed(&self) -> bool {
        self.slots.is_none() && self.ends[0] == self.ends[1]
    }

    /// The greater of its `ends`.
    pub fn most(&self) -> f64 {
        self.ends[0].max(self.ends[1])
    }

    /// No instance's value is greater.
    pub fn bound(&self) -> f64 {
        if self.slots.is_some() { f64::INFINITY } else { self.most() }
    }

    /// Its value for an instance. `draw` gives a share from 0 to 1, and is called only for a range.
    #[inline]
    pub fn value(&self, params: &[f64], draw: impl FnOnce() -> f32) -> f64 {
        let [low, high] = self.slots.map_or(self.ends, |slots| slots.map(|slot| params[slot].max(0.0)));
        if low == high { low } else { low + (high - low) * f64::from(draw()) }
    }
}
