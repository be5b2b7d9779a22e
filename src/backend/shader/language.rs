//! The little in which the two languages differ, outside their libraries.

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Wgsl,
    /// GLSL 3.30, and GLSL ES 3.00.
    Glsl,
}

#[derive(Clone, Copy)]
pub enum Type {
    Float,
    Bool,
    Int,
    Bits,
    Four,
    /// Two floats that stand for a double.
    Pair,
}

impl Language {
    /// What a pixel rule calls.
    pub fn library(self) -> &'static str {
        match self {
            Self::Wgsl => concat!(include_str!("math.wgsl"), include_str!("pairs.wgsl"), include_str!("pixel.wgsl")),
            Self::Glsl => concat!(include_str!("math.glsl"), include_str!("pairs.glsl")),
        }
    }

    /// What goes before the name of a variable that never changes.
    pub fn constant(self, of_type: Type) -> &'static str {
        if self == Self::Wgsl { "let" } else { self.variable(of_type) }
    }

    pub fn variable(self, of_type: Type) -> &'static str {
        if self == Self::Wgsl { "var" } else { ["float", "bool", "int", "uint", "vec4", "vec2"][of_type as usize] }
    }
}

/// Neither language can spell infinity or NaN. The first is as good as the largest float, and the second is a flag.
pub fn literal(number: f64) -> String {
    const LARGEST: f32 = 3e38;
    let single = if number.is_nan() { 0.0 } else { (number as f32).clamp(-LARGEST, LARGEST) };
    if single.is_sign_negative() { format!("({single:?})") } else { format!("{single:?}") }
}
