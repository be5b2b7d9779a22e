//! The components that say how fast an effect runs, and the clock of the runtime.

use bevy::{ecs::system::SystemParam, prelude::*};
use moonspark::Runtime;

use crate::{EffectError, Effects, ParticleEffect};

/// The runtime's groups for the effects that follow virtual time, and for the effects that follow real time.
const VIRTUAL_GROUP: u32 = 0;
const REAL_GROUP: u32 = u32::MAX;
/// The greatest time scale that the runtime takes.
const FASTEST: f64 = 16.0;

/// Makes the entity's effect run this many times as fast, from 0 to 16. At 0 it is frozen, and is still drawn.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct EffectTimeScale(pub f32);

impl Default for EffectTimeScale {
    fn default() -> Self {
        Self(1.0)
    }
}

/// Makes the entity's effect follow `Time<Real>`, so that it plays on while `Time<Virtual>` is paused or slowed, as in a menu.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
pub struct RealTime;

/// How fast an entity asks its instance to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    scale: EffectTimeScale,
    is_real: bool,
}

impl Pace {
    /// The pace of a new instance.
    pub const NORMAL: Self = Self { scale: EffectTimeScale(1.0), is_real: false };
}

/// Passes on only what has changed, so that a time scale or a group that the game has set through the runtime stays.
pub fn follow(
    mut effects: ResMut<Effects>,
    mut players: Query<(Entity, &mut ParticleEffect, Option<&EffectTimeScale>, Has<RealTime>)>,
    mut errors: MessageWriter<EffectError>,
) {
    for (entity, mut player, scale, is_real) in &mut players {
        let Some(mut instance) = player.instance.and_then(|id| effects.runtime().instance(id)) else { continue };
        let scale = scale.copied().unwrap_or_default();
        let old = std::mem::replace(&mut player.bypass_change_detection().pace, Pace { scale, is_real });
        if old.is_real != is_real {
            instance.set_group(if is_real { REAL_GROUP } else { VIRTUAL_GROUP });
        }
        // Bits are compared, so that NaN is reported only once.
        if old.scale.0.to_bits() != scale.0.to_bits()
            && let Err(error) = instance.set_time_scale(scale.0)
        {
            errors.write(EffectError::logged(Some(entity), error));
        }
    }
}

/// The runtime has one clock. It is Bevy's virtual time, unless some effect has [`RealTime`]. Then it is real time, and the
/// group of all the other effects is scaled to the speed of virtual time.
#[derive(SystemParam)]
pub struct Clock<'w, 's> {
    real_time: Res<'w, Time<Real>>,
    virtual_time: Res<'w, Time<Virtual>>,
    real_players: Query<'w, 's, (), (With<ParticleEffect>, With<RealTime>)>,
    is_scaling: Local<'s, bool>,
}

impl Clock<'_, '_> {
    /// Scales the runtime's groups for this frame, and gives the seconds to update it by.
    pub fn tick(&mut self, runtime: &mut Runtime) -> f64 {
        let (real_seconds, virtual_seconds) = (self.real_time.delta_secs_f64(), self.virtual_time.delta_secs_f64());
        let is_real = !self.real_players.is_empty();
        let was_scaling = std::mem::replace(&mut *self.is_scaling, is_real);
        if is_real || was_scaling {
            let speed = if is_real { self.virtual_time.effective_speed_f64().min(FASTEST) } else { 1.0 };
            runtime.set_group_time_scale(VIRTUAL_GROUP, speed as f32).expect("Bevy's speed is finite and not negative");
        }
        if is_real { real_seconds } else { virtual_seconds }
    }
}
