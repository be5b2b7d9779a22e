//! The canvases of a frame. Only the library's renderers draw them: to any other, a canvas's members are ordinary batches.

use super::{Batch, Frame, Geometry, Material, ShaderInput};

/// The most in one frame. Each needs a texture as large as the target.
pub(crate) const MOST_CANVASES: u8 = 16;

/// What a batch has to do with the canvas of some number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CanvasRole {
    #[default]
    None,
    /// It is drawn into the canvas.
    Member(u8),
    /// It draws the canvas itself, and comes just after the members. Its one sprite depends on the camera, and so is not in
    /// the frame.
    Picture(u8),
}

#[derive(Clone)]
pub(crate) struct Canvas {
    pub batch: Batch,
    /// All but the numbers, which are to be the picture's width and height in a script's pixels.
    pub input: ShaderInput,
    /// In a script's pixels.
    pub cell: Option<f64>,
    /// −1 in a y-up world, and otherwise 1.
    pub down: f64,
}

impl Frame {
    pub(crate) fn add_canvas(&mut self, material: &Material, input: ShaderInput, cell: Option<f64>, down: f64) {
        let batch = Batch::new(Geometry::Sprites(0..0), material);
        self.canvases.push(Canvas { batch, input: ShaderInput { alpha: 1.0, fade: 1.0, ..input }, cell, down });
    }
}
