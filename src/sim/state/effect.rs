//! What one effect keeps for all its instances and emitters, besides code and particles.

use std::ops::Index;

use slotmap::DefaultKey;

use super::overfill::Overfill;
use super::{
    instance::{Fault, Instance},
    usage::Usage,
};
use crate::{
    Diagnostic, Limits,
    clock::{Activity, Budget},
    diagnostic::Cause,
    effect::{Effect, SignalQuota},
    store::SpanId,
    threads::OwnedItems,
};

pub struct EffectState {
    pub quota: SignalQuota,
    pub overfill: Overfill,
    /// The time limit in force: the effect's for this step, or an instance's while that instance prewarms.
    pub time_budget: Budget,
    /// Whichever of those two limits is not in force.
    pub other_time_budget: Budget,
    pub usage: Usage,
    /// The error, once the effect has passed a time limit in this step.
    pub overrun: Option<Diagnostic>,
    /// The number of the effect's last instance to be recorded in this step.
    pub last_recorded: Option<usize>,
    /// By scope, whether its rules have been compiled against a running instance.
    pub is_warm: Vec<bool>,
    /// Whether a kernel that may trap is waiting in a queue, and whether any kernel has ever trapped.
    pub may_trap: bool,
    pub has_trapped: bool,
}

impl EffectState {
    pub fn new(effect: &Effect, limits: &Limits) -> Self {
        Self {
            quota: SignalQuota::default(),
            overfill: Overfill::default(),
            time_budget: Budget::new(limits.step_time, Activity::Stepping),
            other_time_budget: Budget::new(limits.load_time, Activity::Prewarming),
            usage: Usage::default(),
            overrun: None,
            last_recorded: None,
            is_warm: vec![false; effect.definitions.len()],
            may_trap: false,
            has_trapped: false,
        }
    }

    /// Notes an error in one of an instance's emitters. Only the first error in the documented order is reported.
    pub fn note_error(&mut self, instance: &mut Instance, number: usize, emitter: usize, error: Diagnostic) {
        if error.cause() == Cause::TimeLimit {
            self.last_recorded = Some(number);
            self.overrun.get_or_insert(error);
        } else if instance.takes_reports_of(emitter) {
            instance.fault = Some(Box::new(Fault { emitter, error }));
        }
    }
}

/// Which instance has which span of an effect's stores.
#[derive(Clone, Default)]
pub struct Spans {
    /// By span, its instance's number in the order of play when that instance was last recorded.
    owners: Vec<usize>,
    free: Vec<SpanId>,
}

impl Spans {
    pub fn claim(&mut self) -> SpanId {
        let span = self.free.pop().unwrap_or(self.owners.len());
        self.owners.resize(self.owners.len().max(span + 1), 0);
        span
    }

    pub fn release(&mut self, span: SpanId) {
        self.free.push(span);
    }
}

/// The instances as one effect's step sees them, by their numbers in the order of play. It may change only its own.
pub struct OwnInstances<'a> {
    all: OwnedItems<'a, Instance>,
    spans: &'a mut Spans,
    effect: DefaultKey,
}

impl<'a> OwnInstances<'a> {
    #[inline(always)]
    pub fn new(all: OwnedItems<'a, Instance>, spans: &'a mut Spans, effect: DefaultKey) -> Self {
        Self { all, spans, effect }
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> OwnInstances<'_> {
        OwnInstances::new(self.all.reborrow(), self.spans, self.effect)
    }

    /// The effect's own instances, with their numbers.
    pub fn own(&mut self) -> impl Iterator<Item = (usize, &mut Instance)> {
        self.all.iter_mut().filter(|(_, instance)| instance.effect == self.effect)
    }

    /// Notes an instance's number as it is recorded, so that it can be found by its span until the step ends.
    #[inline(always)]
    pub fn note_number(&mut self, number: usize) {
        self.spans.owners[self.all[number].span] = number;
    }

    #[inline(always)]
    pub fn number_of(&self, span: SpanId) -> usize {
        self.spans.owners[span]
    }

    #[inline(always)]
    pub fn of(&self, span: SpanId) -> &Instance {
        &self.all[self.number_of(span)]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, number: usize) -> &mut Instance {
        debug_assert!(self.all[number].effect == self.effect, "the instance belongs to another effect");
        &mut self.all[number]
    }

    /// `None` past the last instance, and perhaps for an instance of another effect.
    #[inline(always)]
    pub fn get(&self, number: usize) -> Option<&Instance> {
        self.all.get(number)
    }
}

impl Index<usize> for OwnInstances<'_> {
    type Output = Instance;

    #[inline(always)]
    fn index(&self, number: usize) -> &Instance {
        &self.all[number]
    }
}
