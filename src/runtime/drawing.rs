//! Writing a frame.

use super::Runtime;
use crate::{DrawOrder, Frame, backend::float_mode, level::Rect, sim::Framing};

impl Runtime {
    /// Replaces what `frame` holds with everything there is to draw now.
    ///
    /// After [`Runtime::update`], particles are drawn at the host's own moment, which is between the last two
    /// steps; after [`Runtime::step`], as that step left them.
    pub fn write_frame(&self, frame: &mut Frame) {
        self.write_frame_for(None, None, frame);
    }

    /// Like [`Runtime::write_frame`], `blend` of the way from the step before the last (0) to the last (1).
    pub fn write_frame_at(&self, frame: &mut Frame, blend: f32) {
        self.write_frame_for(None, Some(blend), frame);
    }

    /// Chooses the order of what is drawn within each layer.
    pub fn set_draw_order(&mut self, order: DrawOrder) {
        self.framing.order = order;
        self.revision += 1;
    }

    /// Says whether a renderer of your own gives shaders a copy of the scene. Until it does, [`Frame::batches`] leaves out
    /// the batches that [read the scene](crate::Shader::reads_scene), which it would otherwise draw as plain sprites. The
    /// library's renderers don't need this.
    pub fn set_scene_available(&mut self, is_available: bool) {
        self.framing.has_scene = is_available;
    }

    /// Unless the host has given a view, this leaves out what is outside the area that a `camera` shows.
    pub(crate) fn write_frame_for(&self, camera: Option<Rect>, blend: Option<f32>, frame: &mut Frame) {
        float_mode::with_default(|| {
            let lag = |blend: f32| if blend.is_nan() { 0.0 } else { 1.0 - blend.clamp(0.0, 1.0) };
            let lag = blend.map_or_else(|| self.sim.lag(), lag);
            self.drawing.lock().draw(&self.sim, Framing { cameras: camera, ..self.framing }, lag, frame);
        });
    }

    /// A frame that was written at another revision is out of date.
    #[cfg(feature = "opengl")]
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Says what all cameras showed in the last picture, for the instances that pause out of view.
    #[cfg(feature = "opengl")]
    pub(crate) fn set_cameras(&mut self, area: Rect) {
        self.framing.cameras = Some(area);
    }
}
