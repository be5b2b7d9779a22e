//! Writes a program as the source of a shader, in WGSL or GLSL. It knows no graphics API.
//!
//! Nodes become numbered variables and operations become calls into `math.wgsl` or `math.glsl`, so none of a script's
//! text is in the source. Uniform values are not in it either: they are read from a [`Row`].

mod language;
mod nan;
mod operations;
mod pixel;
mod plan;
mod row;
mod writer;

pub use self::{
    pixel::PixelShader,
    row::{Row, RowInputs},
};
