//! The moment at which an instance is drawn, and how its emitters' spaces then map to the host's.

use glam::{DAffine2, DVec2};

use super::{
    emitter::EmitterState,
    instance::Instance,
    track::Pose,
    world::{Units, World},
};
use crate::effect::{
    Effect, Emitter,
    look::{Moment, Placement},
};

/// One emitter of one instance, as it is to be shown.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub effect: &'a Effect,
    pub emitter: &'a Emitter,
    pub instance: &'a Instance,
    pub state: &'a EmitterState,
}

impl Shown<'_> {
    /// `lag` is the share of the last step to go back by.
    #[inline(always)]
    pub fn moment(&self, lag: f32, world: &World, units: Units) -> Moment {
        let Self { effect, instance, state, .. } = *self;
        let fade = effect.fade_out.zip(instance.stopped).map_or(1.0, |(fade_out, stopped)| {
            let since = instance.time(world) - f64::from(lag) * world.step - stopped;
            (1.0 - since / fade_out.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32
        });
        let track = &instance.track;
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        let pose = match instance.driven && instance.drive_moves {
            true if lag == 0.0 => track.to,
            true => track.to.back_towards(track.from, lag.into()),
            false => track.latest,
        };
        let placement = self.placement(pose, units.axes());
        Moment { now: instance.steps as u32, lag, fade, intensity: state.intensity, forces: state.forces, placement }
    }

    #[inline(always)]
    fn placement(&self, pose: Pose, axes: DVec2) -> Placement {
        let zoom = (pose.scale * axes.x) as f32;
        if !self.emitter.local {
            return Placement { zoom, turn: 0.0, matrix: [[axes.x as f32, 0.0], [0.0, axes.y as f32], [0.0; 2]] };
        }
        let placed = DAffine2::from_scale_angle_translation(DVec2::splat(pose.scale), pose.rotation, pose.position);
        let matrix = (DAffine2::from_scale(axes) * placed).as_affine2().to_cols_array_2d();
        Placement { zoom, turn: pose.rotation as f32, matrix }
    }
}
