//! The host's controls for one instance.
//!
//! A setter that takes only numbers, booleans and points is written here alone. `tests/suite/capi/setters.rs` generates
//! its forms for C and LÖVE, with the first paragraph of its doc comment.

use super::{EffectId, InstanceId, Play, Runtime};
use crate::{
    Error, Mask, Particle, Texture, Value,
    backend::float_mode,
    compile::Schema,
    random,
    script::Command,
    sim::{self, Message, Pose, Status, Units, carry_attached, family_of, for_family, prefix_of},
};

/// Controls a playing instance, from [`Runtime::instance`]. Places and angles are in the host's units.
///
/// Unless a method returns an error for it, a number that is NaN or infinite is ignored, and the instance keeps the value
/// it had. To the host, an instance and the children that its script plays are one.
pub struct Instance<'a> {
    pub(super) runtime: &'a mut Runtime,
    pub(super) index: usize,
}

/// Past this many seconds, a time is too coarse to tell one step from the next.
const LATEST_START: f64 = 1e9;

pub(super) fn checked_time_scale(factor: f32) -> Result<f64, Error> {
    let most = Command::MOST_TIME_SCALE;
    let checked = Some(f64::from(factor)).filter(|factor| (0.0..=most).contains(factor));
    checked.ok_or_else(|| Error::Invalid(format!("a time scale must be from 0 to {most}, not {factor}")))
}

fn finite(numbers: &[f32]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}

impl Runtime {
    /// Starts an instance of an effect. It first appears after the next update or step, whatever the `dt` or the time
    /// scale, so params set before then are the ones that it starts with.
    ///
    /// # Errors
    /// [`Error::NotLoaded`], or [`Error::Invalid`] if a number in `play` is not finite or its time is negative.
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
        if !(0.0..=LATEST_START).contains(&play.time) {
            return Err(Error::Invalid(format!("an instance's time must be from 0 to {LATEST_START:e} seconds")));
        }
        let seed = play.seed.unwrap_or_else(|| {
            // An odd multiplier visits every 24-bit number before any repeats.
            self.unseeded += 1;
            let seed = self.sim.world.seed;
            let low = seed.wrapping_add(self.unseeded.wrapping_mul(0x9e_3779)) & 0xff_ffff;
            random::combine(seed, self.unseeded) << 24 | low
        });
        let units = self.sim.world.units;
        let position = units.to_pixels(play.position);
        let pose =
            Pose { position, rotation: f64::from(play.rotation) * units.flip, scale: play.scale.into(), facing: 1.0 };
        let (number, group_time_scale) = (self.sim.instances.len(), self.time_scale_of_group(play.group));
        let instance =
            self.sim.play(self.ids.key(effect), Schema::ROOT, pose, seed, play.driven).ok_or(Error::NotLoaded)?;
        instance.id = self.places.insert(number);
        let bounds = play.bounds.map(|corners| units.rect_in_pixels(corners));
        instance.controls.bounds = bounds.or(self.default_bounds).unwrap_or(instance.controls.bounds);
        instance.controls.has_own_bounds = bounds.is_some();
        instance.controls.layer_offset = play.layer_offset;
        (instance.controls.group, instance.controls.group_time_scale) = (play.group, group_time_scale);
        instance.late_start = Some(play.time).filter(|&time| time > 0.0);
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

    pub(super) fn loaded(&self) -> &sim::Loaded {
        &self.runtime.sim.effects[self.state().effect]
    }

    /// Changes it from numbers of the host's, unless one of them is not finite.
    fn change(&mut self, numbers: &[f32], change: impl FnOnce(&mut sim::Instance, Units)) {
        let units = self.runtime.sim.world.units;
        if finite(numbers) {
            float_mode::with_default(|| {
                change(self.sim(), units);
                carry_attached(&mut self.runtime.sim.instances, self.index);
            });
        }
    }

    /// Changes it and all its children.
    fn change_all(&mut self, change: impl FnMut(&mut sim::Instance)) {
        for_family(&mut self.runtime.sim.instances, self.index, change);
    }

    /// The same, for a change that shows with no step.
    fn change_picture(&mut self, change: impl FnMut(&mut sim::Instance)) {
        self.runtime.revision += 1;
        self.change_all(change);
    }

    /// The effect that it plays.
    pub fn effect(&self) -> EffectId {
        self.runtime.ids.id(self.state().effect)
    }

    /// Says where the instance is now. It travels there in a straight line during the next update.
    pub fn move_to(&mut self, position: impl Into<[f32; 2]>) {
        let position = position.into();
        self.change(&position, |instance, units| {
            instance.track.latest.position = units.to_pixels(position);
            instance.drive_moves = false;
            instance.moves_by_steps = false;
        });
    }

    /// Puts the instance somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
    pub fn teleport(&mut self, position: impl Into<[f32; 2]>) {
        let position = position.into();
        self.move_to(position);
        self.change(&position, |instance, _| instance.track.jump());
    }

    /// Turns the instance to an angle in radians, by the shortest arc during the next update.
    pub fn set_rotation(&mut self, radians: f32) {
        self.change(&[radians], |instance, units| instance.track.latest.rotation = f64::from(radians) * units.flip);
    }

    /// Makes the instance `scale` times its own size.
    pub fn set_scale(&mut self, scale: f32) {
        self.change(&[scale], |instance, _| instance.track.latest.scale = scale.into());
    }

    /// Mirrors the instance left to right, as when a character turns, or puts it back. A flip comes before the rotation.
    pub fn set_flip(&mut self, is_flipped: bool) {
        self.change(&[], |instance, _| instance.track.latest.facing = if is_flipped { -1.0 } else { 1.0 });
    }

    /// Makes the instance's steps `factor` times as long, from 0 to 16. At 0 it is paused.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the factor is out of range.
    pub fn set_time_scale(&mut self, factor: f32) -> Result<(), Error> {
        let factor = checked_time_scale(factor)?;
        self.change_all(|member| member.controls.time_scale = factor);
        Ok(())
    }

    /// Moves the instance to a group, whose time scale then multiplies the instance's own. The default is group 0.
    ///
    /// [`Runtime::set_group_time_scale`] gives a group its time scale.
    pub fn set_group(&mut self, group: u32) {
        let time_scale = self.runtime.time_scale_of_group(group);
        self.change_all(|member| (member.controls.group, member.controls.group_time_scale) = (group, time_scale));
    }

    /// At the limit on particles, the instance's births replace the oldest particles of instances with a lower
    /// priority, where they would otherwise be dropped. The default is 0.
    pub fn set_priority(&mut self, priority: i32) {
        self.runtime.sim.use_priorities();
        self.change_all(|member| member.controls.priority = priority);
    }

    /// Leaves the instance out of frames, or puts it back. It plays on meanwhile.
    pub fn set_visible(&mut self, is_visible: bool) {
        self.change_picture(|member| member.controls.is_visible = is_visible);
    }

    /// Gives the instance batches of its own, so that the host can sort it among its own sprites.
    ///
    /// [`Frame::batches_of`](crate::Frame::batches_of) lists them, and the library's renderers draw them only with `draw_instance`.
    pub fn set_drawn_alone(&mut self, is_alone: bool) {
        let id = is_alone.then(|| self.runtime.ids.id(self.state().id));
        self.change_picture(|member| member.controls.drawn_alone = id);
    }

    /// The least and the greatest corner of the upright rectangle round all that it draws now, whether or not it is
    /// visible or in view. `None` if it draws nothing. Finding it costs about as much as drawing it.
    pub fn extent(&self) -> Option<[[f32; 2]; 2]> {
        let extent = self.runtime.extent(self.index, float_mode::with_default(|| self.runtime.sim.lag()));
        (!extent.is_empty()).then(|| [extent.min, extent.max].map(|corner| corner.as_vec2().into()))
    }

    /// Makes the instance pause while both its position and all that it draws are more than `margin` outside the view.
    /// With no margin, it plays on wherever it is. A one-shot never pauses, and any other instance first plays out what
    /// it emits only once. It also takes a step for each event, and every step once it has been stopped.
    ///
    /// [`Runtime::set_view`] gives the view.
    pub fn set_paused_out_of_view(&mut self, margin: Option<f32>) {
        if finite(margin.as_slice()) {
            self.sim().view_margin = margin.map(|margin| margin.max(0.0).into());
            self.change_all(|member| member.is_out_of_view = false);
        }
    }

    /// Gives the script's `e.bounds` by two opposite corners.
    pub fn set_bounds(&mut self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) {
        let corners = [corner.into(), opposite.into()];
        if finite(corners.as_flattened()) {
            let bounds = float_mode::with_default(|| self.runtime.sim.world.units.rect_in_pixels(corners));
            self.change_all(|member| (member.controls.bounds, member.controls.has_own_bounds) = (bounds, true));
        }
    }

    /// Sets the number that is added to the `layer` of each of the instance's emitters.
    pub fn set_layer_offset(&mut self, offset: i32) {
        self.change_picture(|member| member.controls.layer_offset = offset);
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

    /// Gives a param its default again, as if it had never been set.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such param.
    pub fn reset(&mut self, param: &str) -> Result<(), Error> {
        let sim::Simulation { instances, effects, .. } = &mut self.runtime.sim;
        let instance = &mut instances[self.index];
        instance.reset(&effects[instance.effect].effect, param).map_err(Error::Invalid)
    }

    /// A param's current value.
    pub fn get(&self, param: &str) -> Option<Value> {
        let param = self.loaded().effect.schema.scopes[Schema::ROOT].param(param).ok()?;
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
        self.replace_mask(emitter, Some(mask.clone()))
    }

    /// Gives an emitter its own `shape` again, after [`Instance::set_mask`].
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such emitter.
    pub fn clear_mask(&mut self, emitter: &str) -> Result<(), Error> {
        self.replace_mask(emitter, None)
    }

    fn replace_mask(&mut self, emitter: &str, mask: Option<Mask>) -> Result<(), Error> {
        let emitter = self.loaded().effect.schema.emitter(Schema::ROOT, emitter).map_err(Error::Invalid)?;
        let sim::Simulation { instances, effects, .. } = &mut self.runtime.sim;
        let instance = &instances[self.index];
        effects[instance.effect].set_mask(instance, emitter, mask);
        Ok(())
    }

    /// Makes an emitter or beam draw `texture` in place of its own, or with `None`, its own again. It is cut into the
    /// columns and rows of the emitter's `texture`, and keeps its own proportions. If the emitter has no `size`, a
    /// frame is drawn at its size in pixels.
    ///
    /// # Errors
    /// [`Error::Invalid`] if there is no such emitter, or the texture is too small to cut or past the limits on images.
    pub fn set_texture(&mut self, emitter: &str, texture: Option<&Texture>) -> Result<(), Error> {
        let emitter = self.loaded().effect.schema.emitter_or_beam(Schema::ROOT, emitter).map_err(Error::Invalid)?;
        self.change_picture(|member| member.resting_extent = None);
        let sim::Simulation { instances, effects, world, .. } = &mut self.runtime.sim;
        let instance = &mut instances[self.index];
        let set = effects[instance.effect].set_texture(instance, emitter, texture, &world.limits);
        set.map_err(|problem| Error::Invalid(format!("the texture is unusable: {problem}")))
    }

    /// Freezes the instance, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
    pub fn set_paused(&mut self, paused: bool) {
        let lag = float_mode::with_default(|| self.runtime.sim.lag());
        let steps = self.runtime.sim.world.steps;
        self.change_all(|member| {
            if paused && member.paused.is_none() {
                member.paused = Some(if member.last_step == steps { lag } else { 0.0 });
                member.paused_at = member.track.latest;
            } else if !paused && member.paused.take().is_some() {
                member.resting_extent = None;
                if member.paused_at != member.track.latest {
                    member.track.jump();
                }
            }
        });
    }

    /// Ends the instance's emission, `tick` and events, after the events already sent. What is alive plays out, and then
    /// the instance is reported as finished. An instance that has taken no step yet still gives its first burst.
    pub fn stop(&mut self) {
        self.change_all(|member| member.controls.is_told_to_stop = true);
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
        float_mode::with_default(|| self.state().time())
    }

    /// Whether an error has stopped it until the next good reload.
    pub fn is_halted(&self) -> bool {
        self.state().status == Status::Halted
    }

    /// Calls `visit` on each live particle, by emitter and then in birth order, and then its children's. For tools and tests; to draw, use
    /// [`Runtime::write_frame`].
    pub fn for_each_particle(&self, mut visit: impl FnMut(&Particle<'_>)) {
        self.inspect(&|_| true, &mut visit);
    }

    /// The same for some emitters, by their numbers.
    pub(super) fn inspect(&self, is_wanted: &dyn Fn(usize) -> bool, visit: &mut dyn FnMut(&Particle<'_>)) {
        let sim::Simulation { instances, world, .. } = &self.runtime.sim;
        for number in family_of(instances, self.index).filter(|&number| instances[number].is_showing()) {
            let prefix = prefix_of(instances, number);
            float_mode::with_default(|| self.loaded().inspect(&instances[number], &prefix, world, is_wanted, visit));
        }
    }
}
