//! One playing of an effect. Its particles are in its emitters' stores.

use slotmap::DefaultKey;
use smallvec::SmallVec;

use super::{
    track::{Pose, Track},
    world::World,
};
use crate::{
    Diagnostic, Limits, Value,
    clock::Budget,
    effect::{Effect, SignalQuota},
    ir::{Clock, Fields},
    script::{InstanceContext, ScriptState},
    store::SpanId,
};

/// What the host has asked for, in order. It is done at the start of the next step.
#[derive(Debug)]
pub enum Message {
    Event(String, Value),
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Playing,
    /// Its script raised an error. It waits for a reload.
    Halted,
    Finished,
}

/// What every step and frame reads comes first, to share cache lines.
#[repr(C)]
pub struct Instance {
    pub status: Status,
    /// Whether the preview's `drive` runs, and whether it may move the instance.
    pub driven: bool,
    pub drive_moves: bool,
    /// Whether it is listed for this step's delivery.
    pub(super) is_listed: bool,
    pub layer_offset: i32,
    pub effect: DefaultKey,
    pub(super) span: SpanId,
    /// The share of a step that it was being drawn behind by, as it was paused.
    pub paused: Option<f32>,
    pub(super) steps: u64,
    /// The time at which it stopped.
    pub(super) stopped: Option<f64>,
    pub(super) fault: Option<Box<Fault>>,
    pub track: Track,
    /// Left, top, right and bottom.
    pub bounds: [f64; 4],
    pub(super) seed: u64,
    pub params: SmallVec<[f64; 4]>,
    pub(super) inbox: Vec<Message>,
    pub(super) script: ScriptState,
    pub(super) inbox_bytes: usize,
    /// How many of the steps were prewarming.
    pub(super) prewarmed: u64,
    /// Whether its endless particles have been removed since it stopped.
    pub(super) lost_the_endless: bool,
    /// What has been set, to be set again after a reload.
    pub(super) settings: Vec<Setting>,
    pub id: DefaultKey,
    /// Where it was as it was paused.
    pub paused_at: Pose,
}

pub(super) struct Setting {
    pub name: String,
    pub value: Value,
    /// Or else by a preview.
    pub by_host: bool,
}

/// An error in this step. The instance halts as the step ends.
pub(super) struct Fault {
    /// The emitters before this one come before the error, so what they report still counts.
    pub emitter: usize,
    pub error: Diagnostic,
}

impl Instance {
    pub(super) fn new(effect: DefaultKey, span: SpanId, params: &[f64], pose: Pose, seed: u64) -> Self {
        Self {
            status: Status::Playing,
            driven: false,
            drive_moves: true,
            is_listed: false,
            layer_offset: 0,
            effect,
            span,
            paused: None,
            steps: 0,
            stopped: None,
            fault: None,
            track: Track::new(pose),
            bounds: [0.0; 4],
            seed,
            params: params.into(),
            inbox: Vec::new(),
            script: ScriptState::new(seed),
            inbox_bytes: 0,
            prewarmed: 0,
            lost_the_endless: false,
            settings: Vec::new(),
            id: DefaultKey::default(),
            paused_at: pose,
        }
    }

    #[inline]
    pub fn time(&self, world: &World) -> f64 {
        self.steps as i64 as f64 * world.step
    }

    /// At the end of its last step, which during a step is that one.
    #[inline]
    pub(super) fn clock(&self, world: &World) -> Clock {
        Clock { now: self.steps as u32, step: world.step }
    }

    #[inline]
    fn fields(&self, world: &World) -> Fields {
        let Track { to: Pose { position, rotation, scale }, velocity, .. } = self.track;
        let [left, top, right, bottom] = self.bounds;
        let seed = f64::from(self.seed as u32 & 0xff_ffff);
        [
            self.time(world),
            position.x,
            position.y,
            rotation,
            scale,
            velocity.x,
            velocity.y,
            seed,
            left,
            top,
            right,
            bottom,
            0.0,
        ]
    }

    #[inline]
    pub(super) fn context<'a>(
        &'a mut self,
        world: &World,
        quota: &'a mut SignalQuota,
        budget: &'a mut Budget,
    ) -> InstanceContext<'a> {
        InstanceContext { fields: self.fields(world), script: &mut self.script, params: &self.params, quota, budget }
    }

    /// Sets a param. A preview only stands in for the host, so it gives way once the host has set the same one.
    pub fn set(&mut self, effect: &Effect, name: &str, value: Value, by_host: bool) -> Result<(), String> {
        let known = self.settings.iter_mut().find(|setting| setting.name == name);
        if !by_host && known.as_ref().is_some_and(|setting| setting.by_host) {
            return Ok(());
        }
        effect.schema.param(name)?.write(&value, &mut self.params)?;
        match known {
            Some(setting) => *setting = Setting { name: std::mem::take(&mut setting.name), value, by_host },
            None => self.settings.push(Setting { name: name.to_owned(), value, by_host }),
        }
        Ok(())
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

    /// Ends it or halts it, and forgets all that a restart would.
    pub(super) fn end(&mut self, status: Status) {
        // One that was told to stop would never be told again.
        self.status = if self.is_stopping() { Status::Finished } else { status };
        self.stopped = None;
        self.fault = None;
        self.inbox = Vec::new();
        self.inbox_bytes = 0;
        self.script = ScriptState::new(self.seed);
        self.lost_the_endless = false;
    }

    /// Whether what an emitter reports for it still counts.
    #[inline]
    pub(super) fn heeds(&self, emitter: usize) -> bool {
        self.fault.as_ref().is_none_or(|fault| emitter < fault.emitter)
    }
}
