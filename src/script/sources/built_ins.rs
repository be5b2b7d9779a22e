//! The behaviors that `fx` comes with. Each is a Lua file that uses only what any script can.
//!
//! A built-in is loaded when a script first calls it, and again for each other line that calls it. Whatever goes wrong within
//! a copy can therefore be reported at the line that gave the behavior its values.

use crate::compile::Place;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../lua/behaviors/", $name, ".lua")))),*] };
}

/// Each name in `fx`, with its source.
pub const BUILT_INS: &[(&str, &str)] = files![
    "attract",
    "vortex",
    "orbit",
    "spin_drag",
    "turbulence",
    "wave",
    "flicker",
    "stretch",
    "wrap",
    "toss",
    "dissolve",
    "scroll",
    "arc",
    "refract",
    "lit",
    "threshold",
    "outline",
    "palette"
];

/// Which built-in a loaded file is a copy of, and the line that called it.
#[derive(Clone, Copy, PartialEq)]
pub struct BuiltInUse {
    pub number: usize,
    pub place: Place,
}
