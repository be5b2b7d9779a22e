//! The host's controls for one instance.

use super::{EffectId, InstanceId, Play, Runtime};
use crate::{
    Error, Mask, Particle, Value,
    backend::float_mode,
    random,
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
        float_mode::with_default(|| self.start(effect, play))
    }

    fn start(&mut self, effect: EffectId, play: Play) -> Result<InstanceId, Error> {
        self.sim.effects.get(self.ids.key(effect)).ok_or(Error::NotLoaded)?;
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
        let units = self.sim.world.units;
        let position = units.to_pixels(play.position);
        let pose = Pose { position, rotation: f64::from(play.rotation) * units.flip, scale: play.scale.into() };
        let number = self.sim.instances.len();
        let instance = self.sim.play(self.ids.key(effect), pose, seed).ok_or(Error::NotLoaded)?;
        instance.id = self.places.insert(number);
        instance.bounds = play.bounds.map_or([0.0, 0.0, 1280.0, 720.0], |corners| sides(units, corners));
        instance.layer_offset = play.layer_offset;
        instance.driven = play.driven;
        Ok(self.ids.id(instance.id))
    }

    /// The controls of an instance, unless it has finished or been removed.
    pub fn instance(&mut self, id: InstanceId) -> Option<Instance<'_>> {
        let index = *self.places.get(self.ids.key(id))?;
        Some(Instance { runtime: self, index })
    }
}

impl Instance<'_> {
    fn state(&self) -> &sim::Instance {
        &self.runtime.sim.instances[self.index]
    }

    fn sim(&mut self) -> &mut sim::Instance {
        &mut self.runtime.sim.instances[self.index]
    }

    fn loaded(&self) -> &sim::Loaded {
        &self.runtime.sim.effects[self.state().effect]
    }

    /// Changes it from numbers of the host's, unless one of them is not finite.
    fn change(&mut self, numbers: &[f32], change: impl FnOnce(&mut sim::Instance, Units)) {
        let units = self.runtime.sim.world.units;
        float_mode::with_default(|| finite(numbers).then(|| change(self.sim(), units)));
    }

    /// The effect that it plays.
    pub fn effect(&self) -> EffectId {
        self.runtime.ids.id(self.state().effect)
    }

    /// Says where it is now. It travels there in a straight line during the next update.
    pub fn move_to(&mut self, position: impl Into<[f32; 2]>) {
        let position = position.into();
        self.change(&position, |instance, units| {
            instance.track.latest.position = units.to_pixels(position);
            instance.drive_moves = false;
        });
    }

    /// Puts it somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
    pub fn teleport(&mut self, position: impl Into<[f32; 2]>) {
        let position = position.into();
        self.move_to(position);
        self.change(&position, |instance, _| instance.track.jump());
    }

    /// Turns it to an angle in radians, by the shortest arc during the next update.
    pub fn set_rotation(&mut self, radians: f32) {
        self.change(&[radians], |instance, units| instance.track.latest.rotation = f64::from(radians) * units.flip);
    }

    /// Makes it `scale` times its own size.
    pub fn set_scale(&mut self, scale: f32) {
        self.change(&[scale], |instance, _| instance.track.latest.scale = scale.into());
    }

    /// Gives `e.bounds` by two opposite corners.
    pub fn set_bounds(&mut self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) {
        let corners = [corner.into(), opposite.into()];
        self.change(corners.as_flattened(), |instance, units| instance.bounds = sides(units, corners));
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
        let sim::Simulation { instances, effects, .. } = &mut self.runtime.sim;
        let instance = &mut instances[self.index];
        let effect = &effects[instance.effect].effect;
        float_mode::with_default(|| instance.set(effect, param, value.into(), true)).map_err(Error::Invalid)
    }

    /// A param's current value.
    pub fn get(&self, param: &str) -> Option<Value> {
        let param = self.loaded().effect.schema.param(param).ok()?;
        Some(float_mode::with_default(|| param.read(&self.state().params)))
    }

    /// Sends an event, which its script handles in the next step. One that the script has no handler for is ignored.
    /// Arguments past [`Limits::argument_bytes`](crate::Limits) or a full queue drop the event. That gives false,
    /// and is logged and counted in [`Stats::dropped_events`](crate::Stats).
    pub fn send(&mut self, event: &str, args: impl Into<Value>) -> bool {
        let args = args.into();
        let Runtime { sim: sim::Simulation { instances, world, .. }, dropped_events, .. } = &mut *self.runtime;
        let problem = match args.size(&world.limits) {
            Ok(size) if instances[self.index].post(Message::Event(event.to_owned(), args), size, &world.limits) => {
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
        let emitter = self.loaded().effect.schema.emitter(emitter).map_err(Error::Invalid)?;
        let sim::Simulation { instances, effects, .. } = &mut self.runtime.sim;
        let instance = &instances[self.index];
        effects[instance.effect].set_mask(instance, emitter, mask.clone());
        Ok(())
    }

    /// Freezes it, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
    pub fn set_paused(&mut self, paused: bool) {
        let lag = float_mode::with_default(|| self.runtime.lag());
        let instance = self.sim();
        if paused && instance.paused.is_none() {
            instance.paused = Some(lag);
            instance.paused_at = instance.track.latest;
        } else if !paused && instance.paused.take().is_some() && instance.paused_at != instance.track.latest {
            instance.track.jump();
        }
    }

    /// Ends its emission, `tick` and events, after the events already sent. What is alive plays out, and then it
    /// is reported as finished.
    pub fn stop(&mut self) {
        let sim::Simulation { instances, world, ended, .. } = &mut self.runtime.sim;
        instances[self.index].post(Message::Stop, 0, &world.limits);
        *ended += usize::from(instances[self.index].status == Status::Finished);
    }

    /// Takes it away at once, with all its particles.
    pub fn remove(self) {
        self.runtime.remove(self.index);
        self.runtime.sweep_if_cluttered();
    }

    /// Its `e.time`: the seconds that it has run, prewarming included.
    pub fn time(&self) -> f64 {
        float_mode::with_default(|| self.state().time(&self.runtime.sim.world))
    }

    /// Whether an error has stopped it until the next good reload.
    pub fn is_halted(&self) -> bool {
        self.state().status == Status::Halted
    }

    /// Calls `visit` on each live particle, by emitter and then in birth order. For tools and tests; to draw, use
    /// [`Runtime::write_frame`].
    pub fn for_each_particle(&self, mut visit: impl FnMut(&Particle<'_>)) {
        float_mode::with_default(|| self.loaded().inspect(self.state(), &self.runtime.sim.world, &mut visit));
    }
}
