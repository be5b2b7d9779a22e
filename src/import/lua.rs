//! Values, written as Lua.

use crate::editor::{lua_color, lua_number, lua_text};

pub fn number(value: f64) -> String {
    lua_number((value * 1e4).round() / 1e4)
}

pub fn text(value: &str) -> String {
    lua_text(value)
}

pub fn color(rgba: [f64; 4]) -> String {
    lua_color(rgba.map(|part| part.clamp(0.0, 1.0)))
}

pub fn call(function: &str, args: impl IntoIterator<Item = f64>) -> String {
    format!("{function}({})", args.into_iter().map(number).collect::<Vec<_>>().join(", "))
}

/// A curve or gradient, through values at their times.
pub fn keyframes(function: &str, times: &[f64], values: &[String]) -> String {
    let last = times.len().max(2) - 1;
    if times.iter().enumerate().all(|(at, time)| (time - at as f64 / last as f64).abs() < 1e-6) {
        return format!("{function}({})", values.join(", "));
    }
    let keys = times.iter().zip(values).map(|(&time, value)| format!("{{ {}, {value} }}", number(time)));
    format!("{function} {{ {} }}", keys.collect::<Vec<_>>().join(", "))
}

/// Writes a number of some unit.
pub type Unit = fn(f64) -> String;

/// An angle that is given in degrees.
pub fn degrees(angle: f64) -> String {
    if angle == 0.0 { "0".into() } else { call("math.rad", [angle]) }
}

/// What each particle draws evenly from.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub fn between(a: f64, b: f64) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    pub fn around(middle: f64, variance: f64) -> Self {
        Self::between(middle - variance, middle + variance)
    }

    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self::between(change(self.low), change(self.high))
    }

    pub fn times(self, factor: f64) -> Self {
        self.map(|end| end * factor)
    }

    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub fn is_fixed(self) -> bool {
        self.low == self.high
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    /// As the value of a key.
    pub fn key(self, unit: Unit) -> String {
        self.written("fx.range", unit)
    }

    /// As a draw in a function.
    pub fn draw(self, unit: Unit) -> String {
        self.written("fx.random", unit)
    }

    fn written(self, function: &str, unit: Unit) -> String {
        if self.is_fixed() { unit(self.low) } else { format!("{function}({}, {})", unit(self.low), unit(self.high)) }
    }
}
