//! libGDX's one kind of value: a drawn low and a drawn high, and a timeline of shares of the way between them.

use crate::import::lua::{self, Range, Unit};

#[derive(Clone)]
pub struct Scaled {
    pub low: Range,
    pub high: Range,
    /// Whether `high` is added to the low that was drawn.
    pub is_relative: bool,
    pub times: Vec<f64>,
    pub shares: Vec<f64>,
}

impl Scaled {
    const NOTHING: Range = Range { low: 0.0, high: 0.0 };
    pub const ZERO: Self =
        Self { low: Self::NOTHING, high: Self::NOTHING, is_relative: false, times: Vec::new(), shares: Vec::new() };

    pub fn times(self, factor: f64) -> Self {
        Self { low: self.low.times(factor), high: self.high.times(factor), ..self }
    }

    pub fn is_random(&self) -> bool {
        !self.low.is_fixed() || !self.high.is_fixed()
    }

    /// Whether a draw can make a difference to it.
    pub fn is_drawn(&self) -> bool {
        self.steady().map_or(self.is_random(), |range| !range.is_fixed())
    }

    pub fn can_be_below(&self, least: f64) -> bool {
        self.shares.iter().any(|&share| self.at(share).low < least)
    }

    /// `value`, which is Lua for this, kept from falling below `least`.
    pub fn at_least(&self, least: f64, value: String) -> String {
        if self.can_be_below(least) { format!("math.max({value}, {})", lua::number(least)) } else { value }
    }

    /// The least and the most that it can be at a share of the way.
    pub fn at(&self, share: f64) -> Range {
        let low = self.low.times(if self.is_relative { 1.0 } else { 1.0 - share });
        let high = self.high.times(share);
        Range::between(low.low + high.low, low.high + high.high)
    }

    /// What it is drawn from, if it doesn't change with time.
    pub fn steady(&self) -> Option<Range> {
        let first = self.shares.first().copied().unwrap_or_default();
        let is_level = !self.is_random() && self.at(0.0) == self.at(1.0);
        (is_level || self.shares.iter().all(|&share| share == first)).then(|| self.at(first))
    }

    pub fn is_zero(&self) -> bool {
        self.steady().is_some_and(Range::is_zero)
    }

    /// Through one value of its range at each time.
    pub fn curve(&self, pick: impl Fn(Range) -> f64, unit: Unit) -> String {
        let values: Vec<_> = self.shares.iter().map(|&share| unit(pick(self.at(share)))).collect();
        lua::keyframes("fx.curve", &self.times, &values)
    }

    pub fn curve_of_shares(&self) -> String {
        let shares: Vec<_> = self.shares.iter().copied().map(lua::number).collect();
        lua::keyframes("fx.curve", &self.times, &shares)
    }
}
