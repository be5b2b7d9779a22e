//! Writes a program as the source of a shader, in WGSL or GLSL. It knows no graphics API.
//!
//! Nodes become numbered variables and operations become calls into `math.wgsl` or `math.glsl`, so none of a script's
//! text is in the source. Uniform values are not in it either: they are read from a row.
//! One writer serves both kinds of program: a [`pixel`] rule, and a [`pass`] on particles.

mod doubles;
mod exactness;
mod language;
mod nan;
mod operations;
mod pass;
mod pixel;
mod plan;
mod probe;
mod reach;
mod row;
mod writer;

pub use self::{
    pass::{LIBRARY, LIBRARY_OF_DOUBLES, PassNeeds, Surroundings},
    pixel::{PixelCost, PixelShader},
    probe::{Overrun, Probe},
    reach::{Interval, SceneReach},
    row::{Row, RowInputs},
};
