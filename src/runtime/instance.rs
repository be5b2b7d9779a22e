//! The host's controls for one instance.

use super::{EffectId, Entry, InstanceId, Play, Runtime};
use crate::{
    Error, Mask, Particle, Value, random,
    sim::{self, Message, Pose, Status, Units},
};

/// Controls a playing instance, from [`Runtime::instance`]. Places and angles are in the host's units.
///
/// A number that is NaN or infinite is ignored, and the instance keeps the value it had.
pub struct Instance<'a> {
    runtime: &'a mut Runtime,
    index: usize,
}

fn sides(units: Units, corners: [[f32; 2]; 2]) -> [f64; 4] {
    let [a, b] = corners.map(|corner| units.to_pixels(corner));
    [a.x.min(b.x), a.y.min(b.y), a.x.max(b.x), a.y.max(b.y)]
}

fn finite(numbers: &[f32]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}

impl Runtime {
    /// Starts an instance of an effect. It first appears after the next step, so params set before then are the
    /// ones that it starts with.
    ///
    /// # Errors
    /// [`Error::NotLoaded`], or [`Error::Invalid`] if a number in `play` is not finite.
    pub fn play(&mut self, effect: EffectId, play: Play) -> Result<InstanceId, Error> {
        let slot = self.effects.get(effect.0).ok_or(Error::NotLoaded)?;
        if !(finite(&play.position)
            && finite(&[play.rotation, play.scale])
            && finite(play.bounds.unwrap_or_default().as_flattened()))
        {
            return Err(Error::Invalid("an instance's position, rotation, scale and bounds must be finite".into()));
        }
        let seed = play.seed.unwrap_or_else(|| {
            // An odd multiplier visits every 24-bit number before any repeats.
            self.unseeded += 1;
            let low = self.seed.wrapping_add(self.unseeded.wrapping_mul(0x9e_3779)) & 0xff_ffff;
            random::combine(self.seed, self.unseeded) << 24 | low
        });
        let position = self.units.to_pixels(play.position);
        let pose = Pose { position, rotation: f64::from(play.rotation) * self.units.flip, scale: play.scale.into() };
        let bounds = play.bounds.map_or([0.0, 0.0, 1280.0, 720.0], |corners| sides(self.units, corners));
        let mut instance = sim::Instance::new(&slot.loaded.effect, pose, bounds, seed);
        (instance.layer_offset, instance.driven) = (play.layer_offset, play.driven);
        let id = InstanceId(self.places.insert(self.entries.len()));
        self.entries.push(Entry { id, effect, paused: None, paused_at: pose, instance });
        Ok(id)
    }

    /// The controls of an instance, unless it has finished or been removed.
    pub fn instance(&mut self, id: InstanceId) -> Option<Instance<'_>> {
        let index = *self.places.get(id.0)?;
        Some(Instance { runtime: self, index })
    }
}

impl Instance<'_> {
    fn entry(&self) -> &Entry {
        &self.runtime.entries[self.index]
    }

    fn sim(&mut self) -> &mut sim::Instance {
        &mut self.runtime.entries[self.index].instance
    }

    fn description(&self) -> &crate::effect::Effect {
        &self.runtime.effects[self.entry().effect.0].loaded.effect
    }

    /// The effect that it plays.
    pub fn effect(&self) -> EffectId {
        self.entry().effect
    }

    /// Says where it is now. It travels there in a straight line during the next update.
    pub fn move_to(&mut self, position: impl Into<[f32; 2]>) {
        let position = position.into();
        if finite(&position) {
            self.sim().track().latest.position = self.runtime.units.to_pixels(position);
            self.sim().drive_moves = false;
        }
    }

    /// Puts it somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
    pub fn teleport(&mut self, position: impl Into<[f32; 2]>) {
        let position = position.into();
        if finite(&position) {
            self.move_to(position);
            self.sim().track().jump();
        }
    }

    /// Turns it to an angle in radians, by the shortest arc during the next update.
    pub fn set_rotation(&mut self, radians: f32) {
        if radians.is_finite() {
            self.sim().track().latest.rotation = f64::from(radians) * self.runtime.units.flip;
        }
    }

    /// Makes it `scale` times its own size.
    pub fn set_scale(&mut self, scale: f32) {
        if scale.is_finite() {
            self.sim().track().latest.scale = scale.into();
        }
    }

    /// Gives `e.bounds` by two opposite corners.
    pub fn set_bounds(&mut self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) {
        let corners = [corner.into(), opposite.into()];
        if finite(corners.as_flattened()) {
            self.sim().bounds = sides(self.runtime.units, corners);
        }
    }

    /// Adds `offset` to every emitter's `layer`.
    pub fn set_layer_offset(&mut self, offset: i32) {
        self.sim().layer_offset = offset;
    }

    /// Sets a param. The value outlasts reloads.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such param, or it can't take the value.
    pub fn set(&mut self, param: &str, value: impl Into<Value>) -> Result<(), Error> {
        let Runtime { entries, effects, .. } = &mut *self.runtime;
        let entry = &mut entries[self.index];
        entry.instance.set(&effects[entry.effect.0].loaded.effect, param, value.into(), true).map_err(Error::Invalid)
    }

    /// A param's current value.
    pub fn get(&self, param: &str) -> Option<Value> {
        Some(self.description().schema.param(param).ok()?.read(&self.entry().instance.params))
    }

    /// Sends an event, which its script handles in the next step. One that the script has no handler for is ignored.
    /// Arguments past [`Limits::argument_bytes`](crate::Limits) or a full queue drop the event. That gives false,
    /// and is logged and counted in [`Stats::dropped_events`](crate::Stats).
    pub fn send(&mut self, event: &str, args: impl Into<Value>) -> bool {
        let (args, Runtime { entries, world, dropped_events, .. }) = (args.into(), &mut *self.runtime);
        let problem = match args.size(&world.limits) {
            Ok(size)
                if entries[self.index].instance.post(Message::Event(event.to_owned(), args), size, &world.limits) =>
            {
                return true;
            }
            Ok(_) => format!("more than the limit of {} are waiting (queued_events)", world.limits.queued_events),
            Err(error) => error.to_string(),
        };
        *dropped_events += 1;
        if dropped_events.is_power_of_two() {
            log::warn!("the event '{event}' was dropped: {problem}");
        }
        false
    }

    /// Makes an emitter's births fall on `mask`, in place of its `shape`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such emitter.
    pub fn set_mask(&mut self, emitter: &str, mask: &Mask) -> Result<(), Error> {
        let emitter = self.description().schema.emitter(emitter).map_err(Error::Invalid)?;
        self.sim().set_mask(emitter, mask.clone());
        Ok(())
    }

    /// Freezes it, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
    pub fn set_paused(&mut self, paused: bool) {
        let (lag, entry) = (self.runtime.lag(), &mut self.runtime.entries[self.index]);
        let track = entry.instance.track();
        if paused && entry.paused.is_none() {
            (entry.paused, entry.paused_at) = (Some(lag), track.latest);
            entry.instance.wake();
        } else if !paused && entry.paused.take().is_some() && entry.paused_at != track.latest {
            track.jump();
        }
    }

    /// Ends its emission, `tick` and events, after the events already sent. What is alive plays out, and then it
    /// is reported as finished.
    pub fn stop(&mut self) {
        let Runtime { entries, world, .. } = &mut *self.runtime;
        entries[self.index].instance.post(Message::Stop, 0, &world.limits);
    }

    /// Takes it away at once, with all its particles.
    pub fn remove(self) {
        self.runtime.remove(self.index);
        self.runtime.sweep_if_cluttered();
    }

    /// Its `e.time`: the seconds that it has run, prewarming included.
    pub fn time(&self) -> f64 {
        self.entry().instance.time(&self.runtime.world)
    }

    /// Whether an error has stopped it until the next good reload.
    pub fn is_halted(&self) -> bool {
        self.entry().instance.status == Status::Halted
    }

    /// Calls `visit` on each live particle, by emitter and then in birth order. For tools and tests; to draw, use
    /// [`Runtime::write_frame`].
    pub fn for_each_particle(&self, mut visit: impl FnMut(&Particle<'_>)) {
        self.entry().instance.inspect(
            &self.runtime.effects[self.entry().effect.0].loaded,
            &self.runtime.world,
            &mut visit,
        );
    }
}
