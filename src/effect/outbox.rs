//! What an instance's script has asked for, on either tier, and the simulation has not yet done.

use std::ops::Range;

use super::child_play::{ChildPlay, MOST_CHILDREN};
use crate::{
    Limits, Value,
    compile::{Request, Strings},
    ir::{Column, column::ON_PATH},
};

/// One call of `emit`.
#[derive(Clone, Debug)]
pub struct Emit {
    pub emitter: usize,
    pub count: f64,
    pub origin: Origin,
    /// A range of [`Outbox::values`].
    pub values: Range<usize>,
    /// Set by `on_path`.
    pub path: Option<Path>,
    /// The [particle](Outbox::particle) whose rule made the call, if a rule did.
    pub particle: u32,
    /// Whether that particle collides. No surface may then come between the call's origin and its births.
    pub is_confined: bool,
}

/// The way by which the particle that asks has come to its position, in this step. It is filled in once the
/// particle's pass has run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub travel: [f32; 2],
    pub seconds: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Instance,
    /// As it is asked for, `position` is in the space of the emitter that asks. For a beam's node it is an offset
    /// from the place that `u` and `strand` give.
    Particle {
        position: [f32; 2],
        u: f32,
        strand: f32,
    },
}

impl Origin {
    /// From the first four operands of a request that has one.
    pub fn from_operands(at_particle: bool, operands: &[f64]) -> Self {
        let [x, y, u, strand] = std::array::from_fn(|i| operands[i] as f32);
        if at_particle { Self::Particle { position: [x, y], u, strand } } else { Self::Instance }
    }
}

/// A column, with the ends of the range to draw its value from.
#[derive(Clone, Copy, Debug)]
pub struct EmitValue {
    pub column: Column,
    pub ends: [f32; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Outbox {
    pub emits: Vec<Emit>,
    /// While its instance is being recorded, how many of those are for this step.
    pub due: usize,
    pub signals: Vec<(String, Value)>,
    pub stop: bool,
    /// Signals are dropped, and not counted.
    pub muted: bool,
    pub values: Vec<EmitValue>,
    /// What this step's calls count for against [`Limits::emit_calls`], and the births of those past it.
    pub calls: usize,
    pub lost_births: u64,
    /// The children to start in the next step, and how many more were asked for than could live.
    pub plays: Vec<ChildPlay>,
    pub lost_plays: u64,
    /// The particle that is asking: its place in its store, or in the VM, its row.
    pub particle: u32,
}

/// One effect's share of the queue of signals that wait for the host.
#[derive(Clone, Copy, Debug, Default)]
pub struct SignalQuota {
    waiting: usize,
    bytes: usize,
    pub lost: u64,
}

impl SignalQuota {
    /// The host has taken all that were waiting.
    pub fn refill(&mut self) {
        *self = Self { lost: self.lost, ..Self::default() };
    }
}

impl Outbox {
    /// Takes a call whose values have just been pushed, from `first_value` on.
    #[inline]
    pub fn emit(&mut self, emitter: usize, count: f64, origin: Origin, first_value: usize, limits: &Limits) {
        if count >= 1.0 && self.calls < limits.emit_calls {
            let values = first_value..self.values.len();
            // Many values take as much memory as several calls.
            self.calls += 1 + values.len() / 4;
            let is_on_path = self.values[first_value..].iter().any(|it| it.column == ON_PATH && it.ends[0] != 0.0);
            let path = is_on_path.then(Path::default);
            self.emits.push(Emit { emitter, count, origin, values, path, particle: self.particle, is_confined: false });
        } else {
            self.lost_births = self.lost_births.saturating_add(count as u64);
            self.values.truncate(first_value);
        }
    }

    /// Forgets the first `count` calls, whose births have been made.
    pub fn retire(&mut self, count: usize) {
        let values = self.emits.get(count).map_or(self.values.len(), |next| next.values.start);
        self.due = 0;
        self.emits.drain(..count);
        self.values.drain(..values);
        self.emits.iter_mut().for_each(|emit| emit.values = emit.values.start - values..emit.values.end - values);
    }

    /// Takes out all the calls, each with its values.
    pub fn take_emits(&mut self) -> Vec<(Emit, Vec<EmitValue>)> {
        let values = std::mem::take(&mut self.values);
        self.emits.drain(..).map(|emit| (emit.clone(), values[emit.values].to_vec())).collect()
    }

    /// Adds a call that has been counted already.
    pub fn put_emit(&mut self, emit: &Emit, values: &[EmitValue]) {
        self.emits.push(Emit { values: self.values.len()..self.values.len() + values.len(), ..*emit });
        self.values.extend_from_slice(values);
    }

    pub fn play(&mut self, play: ChildPlay) {
        let play = ChildPlay { particle: self.particle, ..play };
        if self.plays.len() < MOST_CHILDREN { self.plays.push(play) } else { self.lost_plays += 1 }
    }

    /// Replaces the VM's row with the particle's place, in the `emit` calls from `first_emit` on and in the `play` calls
    /// that are yet to be placed. `places` has the place of each row.
    pub fn find_particles(&mut self, first_emit: usize, places: &[usize]) {
        let of_emits = self.emits[first_emit..].iter_mut().map(|emit| &mut emit.particle);
        let of_plays = self.plays.iter_mut().rev().take_while(|play| !play.is_placed).map(|play| &mut play.particle);
        of_emits.chain(of_plays).for_each(|particle| *particle = places[*particle as usize] as u32);
    }

    /// Whether it has anything for the end of the step.
    #[inline]
    pub fn has_deliveries(&self) -> bool {
        self.stop || !self.signals.is_empty() || !self.plays.is_empty()
    }

    /// Whether a signal would be kept. If there is no room, it is counted as lost.
    pub fn admits_signal(&self, quota: &mut SignalQuota, limits: &Limits) -> bool {
        let has_room = quota.waiting < limits.queued_events && quota.bytes < limits.lua_memory / 4;
        quota.lost += u64::from(!has_room && !self.muted);
        has_room && !self.muted
    }

    pub fn signal(&mut self, name: String, args: Value, size: usize, quota: &mut SignalQuota) {
        quota.waiting += 1;
        quota.bytes += size + name.len();
        self.signals.push((name, args));
    }

    /// Takes a compiled rule's `emit`, `signal` or `stop`.
    pub fn take(
        &mut self,
        request: &Request,
        operands: &[f64],
        strings: &Strings,
        quota: &mut SignalQuota,
        limits: &Limits,
    ) {
        match request {
            Request::Emit { emitter, at_particle, values } => {
                let origin = Origin::from_operands(*at_particle, &operands[1..]);
                let first_value = self.values.len();
                let ends = operands[5..].as_chunks::<2>().0.iter().map(|ends| ends.map(|end| end as f32));
                self.values.extend(values.iter().zip(ends).map(|(&column, ends)| EmitValue { column, ends }));
                self.emit(*emitter, operands[0], origin, first_value, limits);
            }
            Request::Signal { name, args, size, .. } if self.admits_signal(quota, limits) => {
                self.signal(name.clone(), args.fill(&mut operands.iter(), strings), *size, quota);
            }
            Request::Stop(_) => self.stop = true,
            _ => {}
        }
    }
}
