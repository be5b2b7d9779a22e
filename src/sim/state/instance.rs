//! One playing of an effect. Its particles are in its emitters' stores.

use std::{ops::Range, time::Duration};

use slotmap::DefaultKey;
use smallvec::SmallVec;

use super::{
    budget::Holder,
    effect::EffectState,
    family::Family,
    timeline::Timeline,
    track::{Pose, Track},
    world::{INSTANT, World},
};
use crate::{
    Diagnostic, InstanceId, Limits, Value,
    effect::{Definition, Effect},
    ir::{Clock, Field, Fields},
    level::Rect,
    script::{Command, InstanceContext, ScriptState},
    store::SpanId,
};

/// What the host has asked for, in order. It is done at the start of the next step.
#[derive(Clone, Debug)]
pub enum Message {
    Event(String, Value),
    Stop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Playing,
    /// Its script raised an error. It waits for a reload.
    Halted,
    Finished,
}

/// What every step and frame reads comes first, to share cache lines.
#[derive(Clone, Default)]
#[repr(C)]
pub struct Instance {
    pub status: Status,
    /// Whether the preview's `drive` runs, and whether it may move the instance.
    pub driven: bool,
    pub drive_moves: bool,
    /// Whether it moves once a step, as a preview moves it, and not once a frame.
    pub moves_by_steps: bool,
    /// Whether it is listed for this step's delivery.
    pub(in crate::sim) is_listed: bool,
    /// Whether it has been made ready for its first step.
    pub(in crate::sim) has_begun: bool,
    /// Whether it sat out the step before its last.
    pub(in crate::sim) has_missed_steps: bool,
    /// Whether a colliding particle played it. No surface may then come between it and its colliding newborns.
    pub(in crate::sim) is_confined: bool,
    /// Whether it waits until it is in view again.
    pub is_out_of_view: bool,
    /// Whether no frame can have shown it yet. A child is new only if it has come of a new parent's first step.
    pub(in crate::sim) is_new: bool,
    /// Whether it is a child that is to take its first step at once, since its new parent has nothing else to show.
    pub(in crate::sim) is_called_on: bool,
    /// Whether it has already taken the runtime's next step, and whether it sits out the rest of this update.
    pub(in crate::sim) is_early: bool,
    pub(in crate::sim) is_held: bool,
    pub controls: Controls,
    pub effect: DefaultKey,
    /// Its place among the effect's definitions and scopes, and the emitters of that scope.
    pub(in crate::sim) scope: usize,
    pub emitters: Range<usize>,
    pub(in crate::sim) span: SpanId,
    /// The share of a step that it was being drawn behind by, as it was paused.
    pub paused: Option<f32>,
    pub(in crate::sim) steps: u64,
    /// The number of the runtime's step in which it last stepped.
    pub last_step: u64,
    /// Steps of prewarming that it has yet to take.
    pub(in crate::sim) prewarm_left: u64,
    pub(in crate::sim) timeline: Timeline,
    /// The time at which it is to stop, and the time until which it is sure to last unless it has stopped.
    pub(in crate::sim) duration: f64,
    pub(in crate::sim) lasts_until: f64,
    /// The time at which it stopped.
    pub(in crate::sim) stopped: Option<f64>,
    pub(in crate::sim) fault: Option<Box<Fault>>,
    pub track: Track,
    pub(in crate::sim) seed: u64,
    pub params: SmallVec<[f64; 4]>,
    /// The `delay` of each of its emitters. It is empty unless some delay is a range or a param.
    pub(in crate::sim) delays: Box<[f64]>,
    pub(in crate::sim) inbox: Vec<Message>,
    pub(in crate::sim) script: ScriptState,
    pub family: Family,
    pub(in crate::sim) inbox_bytes: usize,
    /// How many times its preview's `drive` has run for a step.
    pub(in crate::sim) driven_steps: u64,
    /// What its family's prewarming has taken in earlier updates.
    pub(in crate::sim) prewarm_time: Duration,
    /// The time that the host has asked it to start from, until it has come to that time.
    pub late_start: Option<f64>,
    /// Whether its endless particles have been removed since it stopped.
    pub(in crate::sim) lost_the_endless: bool,
    /// The params that have been set, to be set again after a reload.
    pub(in crate::sim) settings: Vec<Setting>,
    /// The host's id for it, or for the instance that it is under.
    pub id: DefaultKey,
    /// Where it was as it was paused.
    pub paused_at: Pose,
    /// How far from the view it may be before it pauses, if the host has asked for that.
    pub view_margin: Option<f64>,
    pub resting_extent: Option<RestingExtent>,
}

/// What the host sets for an instance, and so for all its children.
#[derive(Clone, Copy)]
pub struct Controls {
    pub is_visible: bool,
    pub is_told_to_stop: bool,
    pub layer_offset: i32,
    pub priority: i32,
    pub time_scale: f64,
    pub group: u32,
    pub group_time_scale: f64,
    pub bounds: Rect,
    /// Otherwise its bounds follow the runtime's default.
    pub has_own_bounds: bool,
    /// The instance's id, if it has batches of its own.
    pub drawn_alone: Option<InstanceId>,
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            is_visible: true,
            is_told_to_stop: false,
            layer_offset: 0,
            priority: 0,
            time_scale: 1.0,
            group: 0,
            group_time_scale: 1.0,
            bounds: Rect::between([0.0, 0.0].into(), [1280.0, 720.0].into()),
            has_own_bounds: false,
            drawn_alone: None,
        }
    }
}

impl Controls {
    /// The instance's own time scale and its group's together.
    #[inline]
    pub fn whole_time_scale(&self) -> f64 {
        let product = self.time_scale * self.group_time_scale;
        if product < Command::MOST_TIME_SCALE { product } else { Command::MOST_TIME_SCALE }
    }
}

/// What an instance and its children covered, in the host's units, when they were last found not to be stepping.
#[derive(Clone, Copy)]
pub struct RestingExtent {
    pub area: Rect,
    /// The area holds for as long as the instance's pose and last step are still these.
    pub pose: Pose,
    pub last_step: u64,
}

/// A param's value, as it was given.
#[derive(Clone)]
pub struct Setting {
    pub name: String,
    pub value: Value,
    /// Whether the host set it. Otherwise a preview did.
    pub by_host: bool,
}

/// An error in this step. The instance halts as the step ends.
#[derive(Clone)]
pub struct Fault {
    /// The emitters before this one come before the error, so what they report still counts.
    pub emitter: usize,
    pub error: Diagnostic,
}

impl Instance {
    /// The bytes at its start that every step reads.
    pub const HOT_BYTES: usize = std::mem::offset_of!(Self, delays);

    /// The instance is yet to be [defined](crate::sim::Loaded::define).
    pub(in crate::sim) fn new(effect: DefaultKey, pose: Pose, seed: u64, world: &World) -> Self {
        Self {
            drive_moves: true,
            effect,
            timeline: Timeline::new(world.step),
            track: Track::new(pose),
            seed,
            script: ScriptState::new(seed),
            paused_at: pose,
            ..Self::default()
        }
    }

    #[inline]
    pub(in crate::sim) fn definition<'a>(&self, effect: &'a Effect) -> &'a Definition {
        &effect.definitions[self.scope]
    }

    /// Its time at the end of its last step. During a step, that is the step in progress.
    #[inline]
    pub fn time(&self) -> f64 {
        self.timeline.time_after(self.steps)
    }

    /// Its time at the start of its last step.
    #[inline]
    pub(in crate::sim) fn start_time(&self) -> f64 {
        self.timeline.time_after(self.steps - 1)
    }

    /// The time from which nothing is emitted.
    #[inline]
    pub(in crate::sim) fn stop_time(&self) -> f64 {
        self.stopped.unwrap_or(self.duration)
    }

    pub(in crate::sim) fn prewarm_steps(&self, effect: &Effect, world: &World) -> u64 {
        (self.definition(effect).prewarm / world.step + INSTANT).floor() as u64
    }

    /// Seconds in its last step.
    #[inline]
    pub(in crate::sim) fn step(&self) -> f64 {
        self.timeline.step
    }

    #[inline]
    pub(in crate::sim) fn clock(&self) -> Clock {
        Clock { now: self.steps as u32, step: self.step() }
    }

    /// Whether it has particles that are to be seen. It has none until it has prewarmed.
    #[inline]
    pub fn is_showing(&self) -> bool {
        self.status == Status::Playing && self.prewarm_left == 0
    }

    /// Whether it must take a step before the next frame, even if no step is due.
    #[inline]
    pub(in crate::sim) fn awaits_first_step(&self) -> bool {
        let is_due = self.family.is_root() || self.is_called_on;
        self.is_new && is_due && self.steps == 0 && self.is_showing() && self.paused.is_none()
    }

    /// Whether nothing that the host has asked for must be done before it is in view.
    pub fn can_wait(&self) -> bool {
        self.steps > 0 && self.prewarm_left == 0 && self.inbox.is_empty() && !self.controls.is_told_to_stop
    }

    #[inline]
    pub(in crate::sim) fn holder(&self) -> Holder {
        Holder { priority: self.controls.priority, effect: self.effect }
    }

    /// Its [`RestingExtent`], if that still holds.
    #[inline]
    pub fn extent_at_rest(&self) -> Option<Rect> {
        let holds = |extent: &&RestingExtent| extent.last_step == self.last_step && extent.pose == self.track.latest;
        self.resting_extent.as_ref().filter(holds).map(|extent| extent.area)
    }

    /// An emitter has births in the step being recorded only if its last birth is at this time or later.
    #[inline(always)]
    pub(in crate::sim) fn births_from(&self) -> f64 {
        if self.script.outbox.due == 0 { self.start_time() } else { f64::NEG_INFINITY }
    }

    #[inline(always)]
    pub(in crate::sim) fn field(&self, field: Field, world: &World) -> f64 {
        let (Track { to, velocity, .. }, bounds) = (&self.track, &self.controls.bounds);
        match field {
            Field::Time => self.time(),
            Field::X => to.position.x,
            Field::Y => to.position.y,
            Field::Rotation => to.rotation,
            Field::Scale => to.scale,
            Field::Vx => velocity.x,
            Field::Vy => velocity.y,
            Field::Seed => f64::from(self.seed as u32 & 0xff_ffff),
            Field::Facing => to.facing,
            Field::Quality => world.quality,
            Field::Gpu => world.has_real_gpu().into(),
            Field::Step => self.step(),
            Field::Left => bounds.min.x,
            Field::Top => bounds.min.y,
            Field::Right => bounds.max.x,
            Field::Bottom => bounds.max.y,
            Field::Strand => 0.0,
        }
    }

    #[inline]
    pub(in crate::sim) fn fields(&self, world: &World) -> Fields {
        let mut fields = [0.0; _];
        for field in Field::OF_INSTANCE {
            fields[field as usize] = self.field(field, world);
        }
        fields
    }

    #[inline]
    pub(in crate::sim) fn context<'a>(&'a mut self, world: &World, state: &'a mut EffectState) -> InstanceContext<'a> {
        let (fields, quota, budget) = (self.fields(world), &mut state.quota, &mut state.time_budget);
        InstanceContext { fields, scope: self.scope, script: &mut self.script, params: &self.params, quota, budget }
    }

    /// Sets a param. A preview only stands in for the host, so it gives way once the host has set the same param.
    pub fn set(&mut self, effect: &Effect, name: &str, value: Value, by_host: bool) -> Result<(), String> {
        let known = self.settings.iter_mut().find(|setting| setting.name == name);
        if !by_host && known.as_ref().is_some_and(|setting| setting.by_host) {
            return Ok(());
        }
        effect.schema.scopes[self.scope].param(name)?.write(&value, &mut self.params)?;
        match known {
            Some(setting) => *setting = Setting { name: std::mem::take(&mut setting.name), value, by_host },
            None => self.settings.push(Setting { name: name.to_owned(), value, by_host }),
        }
        Ok(())
    }

    pub fn reset(&mut self, effect: &Effect, name: &str) -> Result<(), String> {
        self.settings.retain(|setting| setting.name != name);
        let param = effect.schema.scopes[self.scope].param(name)?;
        param.write(&param.default, &mut self.params)
    }

    fn is_stopping(&self) -> bool {
        self.stopped.is_some() || matches!(self.inbox.last(), Some(Message::Stop))
    }

    /// Queues a message of `size` bytes. False if too many are waiting.
    pub fn post(&mut self, message: Message, size: usize, limits: &Limits) -> bool {
        match message {
            Message::Stop if self.status == Status::Halted => self.status = Status::Finished,
            _ if self.is_stopping() || self.status != Status::Playing => {}
            Message::Event(..) if self.inbox.len() >= limits.queued_events || self.inbox_bytes > limits.lua_memory => {
                return false;
            }
            message => {
                self.inbox.push(message);
                self.inbox_bytes += size;
            }
        }
        true
    }

    /// Ends or halts the instance, and forgets all that a restart would.
    pub(in crate::sim) fn end(&mut self, status: Status) {
        // An instance that was told to stop would never be told again.
        self.status = if self.is_stopping() { Status::Finished } else { status };
        self.stopped = None;
        self.fault = None;
        self.inbox = Vec::new();
        self.inbox_bytes = 0;
        self.script = ScriptState::new(self.seed);
        self.lost_the_endless = false;
        self.prewarm_left = 0;
        (self.is_new, self.is_early, self.late_start) = (false, false, None);
        self.resting_extent = None;
        self.family.children = 0;
        self.family.descendants = 0;
    }

    /// Whether what an emitter reports for it still counts.
    #[inline]
    pub(in crate::sim) fn takes_reports_of(&self, emitter: usize) -> bool {
        self.fault.as_ref().is_none_or(|fault| emitter < fault.emitter)
    }
}
