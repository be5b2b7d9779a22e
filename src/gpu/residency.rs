//! What the CPU keeps for one effect's pools on the device, and what keeps its other emitters off the device.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::{report::PendingReport, requests::Requests};
use crate::{Diagnostic, compile::Refusal, effect::Effect, ir::Column, script::Vm, store::SpanId};

#[derive(Default)]
pub struct Residency {
    /// Whether any of the effect's emitters is on the GPU.
    pub is_in_use: bool,
    /// Whether any of those emitters has been recorded since they last ran.
    pub has_work: bool,
    /// Whether any of them has run since a report was last asked for.
    pub needs_report: bool,
    pub requests: Requests,
    /// By span, a number that tells its instance from an earlier one. It is 0 until the instance has been on the GPU.
    pub serials: Vec<u32>,
    last_serial: u32,
    /// All the `emit` calls that the effect's rules have been seen to make.
    pub links: Vec<EmitLink>,
    /// The reports that have been asked for, oldest first.
    pub awaited: VecDeque<AwaitedReports>,
    /// By emitter, what keeps it on the CPU until the next reload.
    pub blockers: BTreeMap<usize, Blocker>,
    /// A blocker of an emitter that is still on the GPU. The whole effect must then come back to the CPU.
    pub new_blocker: Option<Blocker>,
    /// The serial number of the family that is prewarming in the step that is yet to be reported on, if one is.
    pub prewarming: Option<u64>,
    /// The last family to prewarm, and the device's time for its prewarm so far.
    pub prewarmed: (u64, Duration),
    /// How much the effect has lately passed its time limit on the device.
    pub suspicion: u32,
}

/// Why an emitter can't run on the GPU.
pub struct Blocker {
    pub emitter: usize,
    pub refusal: Refusal,
    /// Whether the effect's author would want to know: the cause is not in the script, or was found only as it ran.
    pub is_warning: bool,
}

/// An `emit` call in a rule of the emitter `source`, with the columns that it gives values for.
#[derive(Clone, PartialEq)]
pub struct EmitLink {
    pub source: usize,
    pub target: usize,
    pub values: Vec<Column>,
}

/// The reports on one step, with the spans' serial numbers in that step.
pub struct AwaitedReports {
    pub serials: Vec<u32>,
    /// As in [`Residency::prewarming`].
    pub prewarming: Option<u64>,
    pub emitters: Vec<AwaitedReport>,
}

pub struct AwaitedReport {
    pub emitter: usize,
    pub report: PendingReport,
    /// By span.
    pub changes: Vec<CountChange>,
}

/// What one step may do to the number of particles in a span, in order.
#[derive(Clone, Copy, Default)]
pub struct CountChange {
    pub evicted: usize,
    pub population: usize,
    pub births: usize,
}

impl CountChange {
    pub fn after(self, count: usize) -> usize {
        count.saturating_sub(self.evicted).max(self.population) + self.births
    }
}

impl Blocker {
    /// A blocker whose cause is the device, such as a lack of memory.
    pub fn of_device(effect: &Effect, emitter: usize, reason: &str) -> Self {
        let refusal = Refusal { place: effect.emitters[emitter].place, reason: reason.into() };
        Self { emitter, refusal, is_warning: true }
    }

    pub fn warning(&self, effect: &Effect, vm: &Vm) -> Option<Diagnostic> {
        let (name, Refusal { place, reason }) = (effect.schema.label(self.emitter), &self.refusal);
        self.is_warning.then(|| vm.diagnostic(*place, format!("'{name}' runs on the CPU, not the GPU: {reason}")))
    }
}

impl Residency {
    pub fn serial(&self, span: SpanId) -> u32 {
        self.serials.get(span).copied().unwrap_or_default()
    }

    /// A span's serial number, after giving it one if it has none.
    pub fn give_serial(&mut self, span: SpanId) -> u32 {
        self.serials.resize(self.serials.len().max(span + 1), 0);
        if self.serials[span] == 0 {
            self.last_serial = self.last_serial % u32::MAX + 1;
            self.serials[span] = self.last_serial;
        }
        self.serials[span]
    }

    /// Makes what the device still has for a span count for nothing.
    pub fn forget(&mut self, span: SpanId) {
        self.serials.get_mut(span).into_iter().for_each(|serial| *serial = 0);
    }

    /// Forgets all that is on the device, as the effect leaves it. Gives the blocker that made it leave, if one did.
    pub fn reset(&mut self) -> Option<Blocker> {
        let Self { links, blockers, new_blocker, .. } = std::mem::take(self);
        *self = Self { links, blockers, ..Self::default() };
        new_blocker
    }
}
