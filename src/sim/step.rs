//! What the phases of a step work on.

use slotmap::DefaultKey;

use super::{
    collision::CollisionMemory,
    departures::Parent,
    instance::{Fault, Instance},
    loaded::Loaded,
    spline::SplineMemory,
    world::World,
    writes::Writes,
};
use crate::{
    Diagnostic, Value,
    backend::{LaunchMemory, Queue},
    clock::Stopwatch,
    diagnostic::Cause,
    neighbors::Arrival,
    script::Command,
    store::{Run, SpanId},
};

/// With more particles than this, the runtime's own work is timed, so that a script isn't charged for it.
const WORTH_TIMING: usize = 1 << 16;

/// One effect's part in a step.
pub struct Step<'a> {
    pub world: &'a mut World,
    pub work: &'a mut Workspace,
    pub loaded: &'a mut Loaded,
    /// Of every effect, in the order played.
    pub instances: &'a mut [Instance],
}

/// Memory that every effect uses in its turn.
#[derive(Default)]
pub struct Workspace {
    pub launch: LaunchMemory,
    /// The instances that have something to deliver, or may be over.
    pub listed: Vec<usize>,
    /// Whether this step is one in which emitters are timed.
    pub is_timed: bool,
    /// Whether the queues hold only the instance being recorded, which needs the VM between passes.
    pub is_at_once: bool,
    pub commands: Vec<Command>,
    pub runs: Vec<Run>,
    pub sparse: Vec<SpanId>,
    /// Particles that wait for the VM.
    pub trapped: Vec<usize>,
    pub dead_parents: Vec<Parent>,
    pub writes: Writes,
    /// The delays of births from two streams, to be merged.
    pub delays: Vec<f64>,
    /// For reading how particles are drawn.
    pub details_queue: Queue,
    pub spline: SplineMemory,
    pub collision: CollisionMemory,
    pub arrivals: Vec<Arrival>,
}

/// Something for the host, from one of its instances or a child under that.
pub struct Notice {
    pub id: DefaultKey,
    pub effect: DefaultKey,
    pub news: News,
}

pub enum News {
    Signal { name: String, args: Value },
    Error(Diagnostic),
}

impl Notice {
    pub(super) fn of(instance: &Instance, news: News) -> Self {
        Self { id: instance.id, effect: instance.effect, news }
    }
}

/// Lists an instance for this step's delivery.
#[inline]
pub fn list(instance: &mut Instance, number: usize, listed: &mut Vec<usize>) {
    if !std::mem::replace(&mut instance.is_listed, true) {
        listed.push(number);
    }
}

impl Step<'_> {
    /// Notes an error in an instance's `emitter`, or before them all. The first in the documented order is reported.
    #[cold]
    pub fn fail(&mut self, number: usize, emitter: usize, error: Diagnostic) {
        let instance = &mut self.instances[number];
        if error.cause() == Cause::TimeLimit {
            self.loaded.last_recorded = Some(number);
            self.loaded.overrun.get_or_insert(error);
        } else if instance.heeds(emitter) {
            instance.fault = Some(Box::new(Fault { emitter, error }));
        }
        list(instance, number, &mut self.work.listed);
    }

    /// Does work of the runtime's own on `count` particles. That is bounded by the limit on particles, so a script
    /// is not charged for it: fresh memory alone can take longer than a step may.
    #[inline]
    pub fn uncharged<T>(&mut self, count: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let stopwatch = (count > WORTH_TIMING).then(Stopwatch::start);
        let result = work(self);
        stopwatch.into_iter().for_each(|stopwatch| self.loaded.budget.extend(stopwatch.elapsed()));
        result
    }
}
