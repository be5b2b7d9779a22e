//! The behaviors that an imported script can define, for what another engine does and no key says.

use std::fmt;

use super::lua::{self, Range, Unit};

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("behaviors/", $name, ".lua")))),*] };
}

/// Each name, with the Lua that defines a local of that name.
pub const DEFINITIONS: &[(&str, &str)] = files![
    "unseen",
    "at_birth",
    "within_life",
    "offset",
    "on_edge",
    "timeline",
    "change",
    "accelerate",
    "orbit",
    "steer",
    "catch_up",
    "aligned",
    "turn_to",
    "face_velocity"
];

/// One of those behaviors, with the values that an emitter gives it.
#[must_use]
pub struct Behavior {
    pub name: &'static str,
    values: Vec<String>,
}

impl Behavior {
    pub fn new(name: &'static str) -> Self {
        assert!(DEFINITIONS.iter().any(|known| known.0 == name), "{name} has no definition");
        Self { name, values: Vec::new() }
    }

    /// For a behavior that sets an attribute.
    pub fn setting(name: &'static str, attribute: &str) -> Self {
        Self::new(name).with("attribute", lua::text(attribute))
    }

    /// `value` is Lua.
    pub fn with(mut self, param: &str, value: impl fmt::Display) -> Self {
        self.values.push(format!("{param} = {value}"));
        self
    }

    pub fn with_if(self, is_wanted: bool, param: &str, value: impl fmt::Display) -> Self {
        if is_wanted { self.with(param, value) } else { self }
    }

    /// Gives a param whose default is 0.
    pub fn with_range(self, param: &str, range: Range, unit: Unit) -> Self {
        self.with_if(!range.is_zero(), param, range.key(unit))
    }
}

impl fmt::Display for Behavior {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.values.is_empty() {
            true => write!(f, "{} {{}}", self.name),
            false => write!(f, "{} {{ {} }}", self.name, self.values.join(", ")),
        }
    }
}
