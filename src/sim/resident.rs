//! What the CPU keeps for emitters whose particles are on a GPU. It hears how many there are only some steps late.

use std::collections::VecDeque;

use crate::{
    backend::{Bindings, Queue},
    compile::Refusal,
    gpu::{PendingReport, Pool, QueuedInstance, Requests},
    ir::Column,
    store::SpanId,
};

/// One emitter.
pub struct Resident {
    pub pool: Pool,
    /// Whether particles on the GPU emit into it, so that the CPU can't count its births.
    pub is_fed: bool,
    pub queued: Vec<QueuedInstance>,
    /// It has a segment for each of those, if a radius follows the size.
    pub measuring: Queue,
    pub restating_ages: Upkeep,
    pub ending_the_endless: Upkeep,
    spans: Vec<Headcount>,
    /// Those of all spans.
    estimate: usize,
}

/// A pass that the runtime makes between steps, on some spans.
#[derive(Default)]
pub struct Upkeep {
    pub bindings: Option<Bindings>,
    pub queue: Queue,
}

/// One span's particles.
#[derive(Clone, Copy, Default)]
pub struct Headcount {
    /// As last reported.
    pub counted: usize,
    /// The most that there can be now, but for the births that are fed to it.
    pub estimate: usize,
    /// Whether that report said that some had asked for births.
    pub has_emitted: bool,
    /// What has been done to them since a report was last asked for.
    pub change: Change,
    /// How many of the oldest are to make way in its next step.
    pub to_evict: usize,
}

/// What one step may do to a count, in order.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub evicted: usize,
    pub population: usize,
    pub births: usize,
}

impl Change {
    pub fn after(self, count: usize) -> usize {
        count.saturating_sub(self.evicted).max(self.population) + self.births
    }
}

impl Resident {
    pub fn new(pool: Pool) -> Self {
        Self {
            pool,
            is_fed: false,
            queued: Vec::new(),
            measuring: Queue::default(),
            restating_ages: Upkeep::default(),
            ending_the_endless: Upkeep::default(),
            spans: Vec::new(),
            estimate: 0,
        }
    }

    pub fn estimate(&self) -> usize {
        self.estimate
    }

    pub fn counted(&self) -> usize {
        self.spans.iter().map(|span| span.counted).sum()
    }

    pub fn headcount(&self, span: SpanId) -> Headcount {
        self.spans.get(span).copied().unwrap_or_default()
    }

    pub fn set_headcount(&mut self, span: SpanId, headcount: Headcount) {
        self.spans.resize(self.spans.len().max(span + 1), Headcount::default());
        self.estimate = self.estimate - self.spans[span].estimate + headcount.estimate;
        self.spans[span] = headcount;
    }

    /// By span. Each starts again from none.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.spans.iter_mut().map(|span| std::mem::take(&mut span.change)).collect()
    }

    /// Has a span's oldest make way.
    pub fn evict(&mut self, span: SpanId, count: usize) {
        let old = self.headcount(span);
        self.set_headcount(span, Headcount { estimate: old.estimate - count, to_evict: old.to_evict + count, ..old });
    }

    pub fn clear(&mut self, span: SpanId) {
        self.set_headcount(span, Headcount::default());
        self.pool.release(span);
    }
}

/// One effect.
#[derive(Default)]
pub struct Residency {
    /// Whether any of its emitters is on the GPU; and whether any of those has been recorded since they last ran, and
    /// since a report was last asked for.
    pub is_in_use: bool,
    pub has_work: bool,
    pub has_news: bool,
    pub requests: Requests,
    /// By span, what tells its instance from an earlier one. It is 0 until that has been on the GPU.
    pub serials: Vec<u32>,
    last_serial: u32,
    /// All that its rules have been seen to make.
    pub feeds: Vec<Feed>,
    /// Oldest first.
    pub awaited: VecDeque<AwaitedReports>,
    /// Set if it must come back to the CPU, with the emitter that is the cause.
    pub mishap: Option<(usize, Hindrance)>,
}

/// An `emit` call in a rule.
#[derive(Clone, PartialEq)]
pub struct Feed {
    pub source: usize,
    pub target: usize,
    pub values: Vec<Column>,
}

/// Those of one step.
pub struct AwaitedReports {
    pub serials: Vec<u32>,
    pub emitters: Vec<AwaitedReport>,
}

pub struct AwaitedReport {
    pub emitter: usize,
    pub report: PendingReport,
    /// By span.
    pub changes: Vec<Change>,
}

/// What keeps an emitter off the GPU.
#[derive(Clone)]
pub struct Hindrance {
    pub refusal: Refusal,
    /// Whether its author would want to know: it is not in the script, or was found only as that ran.
    pub is_warning: bool,
}

impl Residency {
    pub fn serial(&self, span: SpanId) -> u32 {
        self.serials.get(span).copied().unwrap_or_default()
    }

    /// The same, after giving it one if it has none.
    pub fn enrol(&mut self, span: SpanId) -> u32 {
        self.serials.resize(self.serials.len().max(span + 1), 0);
        if self.serials[span] == 0 {
            self.last_serial = self.last_serial % u32::MAX + 1;
            self.serials[span] = self.last_serial;
        }
        self.serials[span]
    }

    pub fn forget(&mut self, span: SpanId) {
        self.serials.get_mut(span).into_iter().for_each(|serial| *serial = 0);
    }
}
