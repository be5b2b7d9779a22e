//! The moment at which an instance is drawn, and how its emitters' spaces then map to the host's.

use glam::{DAffine2, DVec2};

use super::{
    emitter::EmitterState,
    instance::Instance,
    track::Pose,
    world::{Units, World},
};
use crate::{
    effect::{
        Effect, Emitter,
        look::{Moment, Placement},
    },
    ir::{Field, Fields},
};

/// One emitter of one instance, as it is to be shown.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub effect: &'a Effect,
    pub emitter: &'a Emitter,
    pub instance: &'a Instance,
    pub state: &'a EmitterState,
}

/// The end of an instance's last step, in its emitter's own space and with no fading.
pub fn plain_moment(instance: &Instance, state: &EmitterState) -> Moment {
    Moment {
        now: instance.steps as u32,
        step: instance.step() as f32,
        lag: 0.0,
        fade: 1.0,
        intensity: 1.0,
        forces: state.forces,
        placement: Placement {
            zoom: state.texture.as_ref().map_or(1.0, |texture| texture.zoom),
            ..Placement::IDENTITY
        },
    }
}

impl Shown<'_> {
    /// `lag` is the share of the last step to go back by.
    #[inline(always)]
    pub fn moment(&self, lag: f32, units: Units) -> Moment {
        let Self { effect, instance, state, .. } = *self;
        let fade_out = instance.stopped.and_then(|stopped| Some((instance.definition(effect).fade_out?, stopped)));
        let fade = fade_out.map_or(1.0, |(fade_out, stopped)| {
            let since = instance.time() - f64::from(lag) * instance.step() - stopped;
            (1.0 - since / fade_out.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32
        });
        let mut placement = self.placement(self.pose(lag), units.axes());
        if let Some(texture) = &state.texture {
            placement = Placement { zoom: placement.zoom * texture.zoom, stretch: texture.stretch, ..placement };
        }
        Moment { lag, fade, intensity: state.intensity, placement, ..plain_moment(instance, state) }
    }

    #[inline(always)]
    fn pose(&self, lag: f32) -> Pose {
        let track = &self.instance.track;
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        match self.instance.moves_by_steps {
            true if lag == 0.0 => track.to,
            true => track.to.back_towards(track.from, lag.into()),
            false => track.latest,
        }
    }

    /// The fields of `e`, with its time and place as they are drawn.
    pub fn fields(&self, lag: f32, world: &World) -> Fields {
        let mut fields = self.instance.fields(world);
        let Pose { position, rotation, scale, .. } = self.pose(lag);
        let time = self.instance.time() - f64::from(lag) * self.instance.step();
        fields[Field::Time as usize..=Field::Scale as usize]
            .copy_from_slice(&[time, position.x, position.y, rotation, scale]);
        fields
    }

    #[inline(always)]
    fn placement(&self, pose: Pose, axes: DVec2) -> Placement {
        let upright = Placement { zoom: (pose.scale * axes.x) as f32, ..Placement::IDENTITY };
        if !self.emitter.local {
            return Placement { matrix: [[axes.x as f32, 0.0], [0.0, axes.y as f32], [0.0; 2]], ..upright };
        }
        let matrix = (DAffine2::from_scale(axes) * pose.matrix()).as_affine2().to_cols_array_2d();
        Placement { turn: pose.rotation as f32, facing: pose.facing as f32, matrix, ..upright }
    }
}
