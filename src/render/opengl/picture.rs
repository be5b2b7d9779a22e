//! Keeps a renderer supplied with a runtime's present picture, for a host that holds no frame of its own.

use super::{Renderer, View};
use crate::{Frame, Runtime, level::Rect};

/// The frame that was prepared last, and the cameras that have drawn it.
pub struct Picture {
    frame: Frame,
    /// The runtime's revision and the blend that the frame was written for.
    written_for: Option<(u64, Option<f32>)>,
    /// The area that the frame has everything of.
    complete: Rect,
    /// What the first camera to draw the frame showed, and what all of them have.
    first_camera: Rect,
    cameras: Rect,
}

impl Picture {
    fn new() -> Box<Self> {
        let [complete, first_camera, cameras] = [Rect::EMPTY; 3];
        Box::new(Self { frame: Frame::new(), written_for: None, complete, first_camera, cameras })
    }
}

impl Renderer {
    /// Writes and prepares a frame of `runtime`, unless the last call's frame is up to date and has all that `view` shows.
    /// Call it before each draw, always with the same runtime. The views of these calls count as the runtime's view, unless
    /// it has been [given one](Runtime::set_view). A `blend` is as for [`Runtime::write_frame_at`].
    ///
    /// # Safety
    /// The context must be current.
    pub unsafe fn prepare_from(&mut self, runtime: &mut Runtime, view: &View, blend: Option<f32>) {
        let mut picture = self.picture.take().unwrap_or_else(Picture::new);
        let (camera, wanted) = (view.camera().area(), Some((runtime.revision(), blend)));
        let is_new_picture = picture.written_for != wanted;
        if is_new_picture || !picture.complete.encloses(camera) {
            // A host that had one camera in the last picture is given a frame for that camera alone.
            let has_one_camera = is_new_picture && picture.first_camera.encloses(picture.cameras);
            let culled_to = Some(camera).filter(|&camera| has_one_camera && camera != Rect::EVERYTHING);
            runtime.write_frame_for(culled_to, blend, &mut picture.frame);
            self.prepare(&picture.frame);
            (picture.written_for, picture.complete) = (wanted, culled_to.unwrap_or(Rect::EVERYTHING));
        }
        if is_new_picture {
            (picture.first_camera, picture.cameras) = (camera, camera);
        }
        picture.cameras = picture.cameras.union(camera);
        runtime.set_cameras(picture.cameras);
        self.picture = Some(picture);
    }
}
