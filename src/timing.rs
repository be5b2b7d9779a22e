//! Where a step lies within a host's update, and where a moving thing is as that step ends.
//!
//! A host says once a frame where its instances and colliders are, and those moves are shared out among the steps by
//! time. The last step of an update ends up to a step *after* the host's time, so that frames can be drawn at the
//! host's own moment by blending back. Where things will be by then has to be predicted.

use glam::DVec2;

/// The place of a step within an update.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The step ends this many seconds before the update does. It is negative if the step ends later.
    pub early: f64,
    /// The seconds in the update, and in the update before it.
    pub span: f64,
    pub last_span: f64,
    /// The step is the whole update.
    pub lockstep: bool,
}

impl Timing {
    /// A move that nothing has come before is continued only if that is no further than this, in pixels.
    pub const LONGEST_FIRST_GUESS: f64 = 64.0;

    pub fn lockstep(step: f64) -> Self {
        Self { early: 0.0, span: step, last_span: step, lockstep: true }
    }

    /// The share of the update that is left as the step ends.
    #[inline]
    pub fn share_left(self) -> f64 {
        self.early.max(0.0) / self.span
    }

    /// How much further a thing will have gone as the step ends, if it has `moved` so far in this update.
    ///
    /// It is taken to go on at the lesser of its speeds in this update and the last, in which it `had_moved`. Steady
    /// motion is so predicted exactly, while a single jump or a reversal is not continued at all. With no last update
    /// to go by, only a guess of up to `longest` is made.
    #[inline]
    pub fn predict(self, moved: DVec2, had_moved: Option<DVec2>, longest: f64) -> DVec2 {
        if self.early >= 0.0 || moved == DVec2::ZERO {
            return DVec2::ZERO;
        }
        let guess = moved * (-self.early / self.span);
        match had_moved {
            Some(earlier) => guess * share_along(earlier * (self.span / self.last_span), moved),
            None if guess.length() <= longest => guess,
            None => DVec2::ZERO,
        }
    }
}

/// How much of `whole` a vector covers in that direction, from 0 to 1.
#[inline]
pub fn share_along(vector: DVec2, whole: DVec2) -> f64 {
    let share = vector.dot(whole) / whole.length_squared();
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}
