//! Numbers the stretches of a frame that must stay apart, and puts off what a host with no scene can't draw.

use crate::frame::CanvasRole;

/// The *turn* rises before and after each item that reads the scene, and at each border of a canvas.
#[derive(Default)]
pub struct Turns {
    turn: usize,
    canvas: CanvasRole,
    /// The numbers of the items that are put off to the end of the frame, with their turns.
    pub deferred: Vec<(usize, usize)>,
}

impl Turns {
    pub fn begin_frame(&mut self) {
        (self.turn, self.canvas) = Default::default();
        self.deferred.clear();
    }

    /// The turn of the next item in the order.
    #[inline(always)]
    pub fn next(&mut self, canvas: CanvasRole) -> usize {
        self.turn += usize::from(std::mem::replace(&mut self.canvas, canvas) != canvas);
        self.turn
    }

    /// The turn of its own that the item of some number takes instead, because it reads the scene. `None` if it is put off.
    pub fn for_scene(&mut self, number: usize, has_scene: bool) -> Option<usize> {
        self.turn += 2;
        if has_scene || matches!(self.canvas, CanvasRole::Picture(_)) {
            return Some(self.turn - 1);
        }
        self.deferred.push((number, self.turn - 1));
        None
    }
}
