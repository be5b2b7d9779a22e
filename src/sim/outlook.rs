//! What an instance's keys say of when its particles will be gone. Its Lua and its rules may yet decide otherwise.

use super::{loaded::Loaded, particles::emits_until, state::Instance};
use crate::effect::Key;

/// Times on an instance's own clock.
pub struct Outlook {
    /// When the instance will be over. It is infinite unless the instance is a one-shot.
    pub over_by: f64,
    /// When all that it emits only once will be gone, such as the blast with which a fire starts.
    pub settled_by: f64,
}

impl Loaded {
    pub fn outlook(&self, instance: &Instance) -> Outlook {
        let stop = instance.stop_time();
        let emitters = instance.emitters.clone().map(|index| {
            let emitter = &self.effect.emitters[index];
            let [least, most, ..] = self.emitters[index].code.keys.keys[Key::Lifetime][..] else { unreachable!() };
            // A stop removes beams and endless particles.
            let is_endless = emitter.beam.is_some() || least.max(most) == f64::INFINITY;
            let life = if is_endless && stop.is_finite() { 0.0 } else { least.max(most) };
            (emits_until(emitter).min(stop), life)
        });
        // An emitter with no births of its own is fed by the script or by other emitters.
        let is_steady = emitters.clone().any(|(last_birth, _)| last_birth == f64::INFINITY);
        let is_once = |&(last_birth, _): &(f64, f64)| last_birth.is_finite() || !is_steady;
        let end = |(last_birth, life): (f64, f64)| last_birth.max(0.0) + life;
        let last_birth = instance.lasts_until.min(stop);
        Outlook {
            over_by: emitters.clone().map(end).fold(last_birth, f64::max),
            settled_by: emitters.filter(is_once).map(end).filter(|end| end.is_finite()).fold(0.0, f64::max),
        }
    }
}
