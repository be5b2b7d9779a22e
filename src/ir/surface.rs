//! What a program that colours one pixel is given, and the images that it can sample.

use super::column::Column;

/// The places of these among its [given](super::Node::Given) numbers.
pub const U: usize = 0;
pub const V: usize = 1;
pub const DISTANCE: usize = 2;
/// In the host's units.
pub const X: usize = 3;
pub const Y: usize = 4;
/// The first of four.
pub const COLOR: usize = 5;
/// Its whole part is the frame that is shown, and the rest is how far that has faded to the next.
pub const FRAME: usize = 9;
/// Each of its [`Reading`]s follows.
pub const FIRST_READING: usize = 10;

pub const MOST_READINGS: usize = 8;

/// How `u` and `v` change to the next pixel on the right, and to the next below. The same four follow for `x` and `y`.
pub const UV_SLOPES: usize = FIRST_READING + MOST_READINGS;
pub const WORLD_SLOPES: usize = UV_SLOPES + 4;

/// A number of the particle's that it reads, as that is at the moment drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Column(Column),
    /// What a float leaves out of a large age.
    AgeResidual,
    ShareOfLife,
    Id,
    /// Its drawn size along an axis, in the host's units.
    Side(usize),
}

/// Each answers with premultiplied red, green, blue and alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampled {
    /// From `u` and `v`, each from 0 to 1, and a frame.
    Texture,
    /// From any `u` and `v`.
    Map(u8),
    /// From an offset in the host's units.
    Scene,
}
