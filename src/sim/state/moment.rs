//! The moment at which an instance is drawn, and how its emitters' spaces then map to the host's.

use glam::{DAffine2, DVec2};

use super::{
    emitter::EmitterState,
    instance::Instance,
    track::Pose,
    world::{INSTANT, Units, World},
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
        travel: [0.0; 2],
        placement: Placement {
            zoom: state.texture.as_ref().map_or(1.0, |texture| texture.zoom),
            ..Placement::IDENTITY
        },
    }
}

/// The number of the last beat of a `frame_rate`, at a time on an instance's clock.
pub fn beat_at(time: f64, frame_rate: f64) -> f64 {
    ((time + INSTANT) * frame_rate).floor()
}

impl Instance {
    /// Where it is drawn. `lag` is the share of the last step to go back by.
    #[inline(always)]
    pub fn pose(&self, lag: f32) -> Pose {
        let track = &self.track;
        // A preview's moves come once a step, not once a frame, so they are blended like the particles.
        match self.moves_by_steps {
            true if lag == 0.0 => track.to,
            true => track.to.back_towards(track.from, lag.into()),
            false => track.latest,
        }
    }
}

impl Shown<'_> {
    /// `lag` is the share of the last step to go back by.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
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
        let travel = (instance.track.to.position - instance.track.from.position).as_vec2().into();
        Moment { lag, fade, intensity: state.keys.intensity, travel, placement, ..plain_moment(instance, state) }
    }

    /// Where a flowing ribbon's next particle would be born at the moment drawn, in pixels; and how far that source has
    /// moved since the step began or the last particle was born. `None` if the ribbon is not to be joined to it.
    ///
    /// A host that `blends` draws its own sprites between two steps, not where it last put the instance.
    pub fn ribbon_source(&self, lag: f32, blends: bool) -> Option<(DVec2, f64)> {
        let Self { emitter, instance, state, .. } = *self;
        let track = &instance.track;
        let source = state.source.as_ref().filter(|_| !(emitter.local || state.torn || track.has_jumped_since()))?;
        let is_frozen = instance.paused.is_some() || instance.controls.whole_time_scale() == 0.0;
        let pose = if blends || is_frozen { track.at(1.0 - f64::from(lag)) } else { self.pose(lag) };
        let place = pose.to_world(source.offset);
        Some((place, place.distance(source.place).max(place.distance(track.from.to_world(source.offset)))))
    }

    #[inline(always)]
    pub fn pose(&self, lag: f32) -> Pose {
        self.instance.pose(lag)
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
