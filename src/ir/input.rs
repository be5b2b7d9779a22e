//! What a program's uniform values are computed from.

use std::sync::Arc;

use super::array::Array;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Instance(Field),
    /// One number of the instance's params.
    Param(u32),
    /// One number of the emitter's `function(e)` keys.
    Key(u32),
    /// A value that the function captured from Lua.
    Captured(u32),
    /// Stands for something while a program is built. It is [fixed](super::Graph::fix_input) before that is run.
    Placeholder(u32),
}

/// The numbers that describe an instance during a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Time,
    X,
    Y,
    Rotation,
    Scale,
    Vx,
    Vy,
    Seed,
    Facing,
    Quality,
    /// 1 if the runtime simulates on a real GPU, else 0.
    Gpu,
    /// Seconds in its step.
    Step,
    Left,
    Top,
    Right,
    Bottom,
    /// The strand that a beam's `from` or `to` is being called for.
    Strand,
}

pub type Fields = [f64; Field::Strand as usize + 1];

impl Field {
    /// The fields that an instance has values for, in order.
    pub const OF_INSTANCE: [Self; Self::Strand as usize] = {
        use Field::*;
        [Time, X, Y, Rotation, Scale, Vx, Vy, Seed, Facing, Quality, Gpu, Step, Left, Top, Right, Bottom]
    };
    /// As fields of `e`.
    pub const OF_E: [(&str, Field); 11] = [
        ("time", Self::Time),
        ("x", Self::X),
        ("y", Self::Y),
        ("rotation", Self::Rotation),
        ("scale", Self::Scale),
        ("vx", Self::Vx),
        ("vy", Self::Vy),
        ("seed", Self::Seed),
        ("facing", Self::Facing),
        ("quality", Self::Quality),
        ("gpu", Self::Gpu),
    ];
    /// As fields of `e.bounds`.
    pub const OF_BOUNDS: [(&str, Field); 4] =
        [("left", Self::Left), ("top", Self::Top), ("right", Self::Right), ("bottom", Self::Bottom)];
}

/// The value of every [`Input`].
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub instance: &'a Fields,
    pub params: &'a [f64],
    pub keys: &'a [f64],
    pub captured: &'a [f64],
    pub arrays: &'a [Arc<Array>],
    /// Differs whenever `captured` or `arrays` does, so that a large table that holds still is not read again.
    pub captured_version: u64,
}

impl Inputs<'_> {
    pub fn get(&self, input: Input) -> f64 {
        match input {
            Input::Instance(field) => self.instance[field as usize],
            Input::Param(index) => self.params[index as usize],
            Input::Key(index) => self.keys[index as usize],
            Input::Captured(index) => self.captured[index as usize],
            Input::Placeholder(_) => unreachable!("a placeholder has no value"),
        }
    }
}
