//! Writing a frame.

use super::Runtime;
use crate::{DrawOrder, Frame, backend::float_mode};

impl Runtime {
    /// Replaces what `frame` holds with everything there is to draw now.
    ///
    /// After [`Runtime::update`], particles are drawn at the host's own moment, which is between the last two
    /// steps; after [`Runtime::step`], as that step left them.
    pub fn write_frame(&self, frame: &mut Frame) {
        self.draw(frame, || self.sim.lag());
    }

    /// Like [`Runtime::write_frame`], `blend` of the way from the step before the last (0) to the last (1).
    pub fn write_frame_at(&self, frame: &mut Frame, blend: f32) {
        self.draw(frame, || if blend.is_nan() { 0.0 } else { 1.0 - blend.clamp(0.0, 1.0) });
    }

    /// Chooses the order of what is drawn within each layer.
    pub fn set_draw_order(&mut self, order: DrawOrder) {
        self.framing.order = order;
    }

    /// Says whether the host gives shaders a copy of the scene. Until it does, frames leave out the batches that
    /// [read it](crate::Shader::reads_scene), which a renderer would otherwise draw as plain sprites.
    pub fn set_scene_available(&mut self, is_available: bool) {
        self.framing.has_scene = is_available;
    }

    fn draw(&self, frame: &mut Frame, lag: impl FnOnce() -> f32) {
        float_mode::with_default(|| self.drawing.lock().draw(&self.sim, self.framing, lag(), frame));
    }
}
