//! What the CPU keeps for an emitter whose particles are on a GPU. It learns their number only some steps late.

use crate::{
    backend::Queue,
    gpu::{CountChange, Download, Pool, QueuedInstance},
    ir::Column,
    sim::{
        particles::cpu::CpuParticles,
        state::{EmitterState, World, id_after},
    },
    store::{SpanId, Store},
};

/// An emitter's particles, of whichever kind, as the GPU tier needs them. Moving them is a change of kind.
pub trait Movable {
    fn on_cpu(&self) -> Option<&CpuParticles>;
    fn on_gpu(&self) -> Option<&GpuParticles>;
    fn on_gpu_mut(&mut self) -> Option<&mut GpuParticles>;
    fn move_to_cpu(&mut self, particles: CpuParticles);
    fn move_to_gpu(&mut self, particles: GpuParticles);
}

pub struct GpuParticles {
    pub(super) pool: Pool,
    /// Whether particles on the GPU emit into this emitter, so that the CPU can't count its births.
    pub(super) receives_emits: bool,
    pub(super) queued: Vec<QueuedInstance>,
    /// If a collision radius follows the drawn size, this has a segment for each instance that is queued.
    pub(super) measuring: Queue,
    spans: Vec<SpanCount>,
    /// The sum of all spans' estimates.
    estimate: usize,
}

/// What the CPU knows of the number of particles in one span.
#[derive(Clone, Copy, Default)]
pub(super) struct SpanCount {
    /// The number in the last report.
    pub counted: usize,
    /// The most that there can be now, but for the births that other particles ask for.
    pub estimate: usize,
    /// Whether the last report said that some of the particles had asked for births.
    pub has_emitted: bool,
    /// What has been done to the particles since a report was last asked for.
    pub change: CountChange,
    /// How many of the oldest are to be evicted in the instance's next step.
    pub to_evict: usize,
}

impl GpuParticles {
    pub(super) fn new(pool: Pool) -> Self {
        Self { pool, receives_emits: false, queued: vec![], measuring: Queue::default(), spans: vec![], estimate: 0 }
    }

    pub fn estimate(&self) -> usize {
        self.estimate
    }

    pub fn counted(&self) -> usize {
        self.spans.iter().map(|span| span.counted).sum()
    }

    /// The most particles that a span can have now.
    pub fn estimate_of(&self, span: SpanId) -> usize {
        self.count(span).estimate
    }

    /// Whether a span's particles have asked for births that are yet to come.
    pub fn has_emitted(&self, span: SpanId) -> bool {
        self.count(span).has_emitted
    }

    /// A span's places that are drawn, whether or not they are live.
    pub fn places(&self, span: SpanId) -> usize {
        self.pool.reach(span)
    }

    pub(super) fn count(&self, span: SpanId) -> SpanCount {
        self.spans.get(span).copied().unwrap_or_default()
    }

    pub(super) fn set_count(&mut self, span: SpanId, count: SpanCount) {
        self.spans.resize(self.spans.len().max(span + 1), SpanCount::default());
        self.estimate = self.estimate - self.spans[span].estimate + count.estimate;
        self.spans[span] = count;
    }

    /// Takes each span's change since a report was last asked for.
    pub(super) fn take_changes(&mut self) -> Vec<CountChange> {
        self.spans.iter_mut().map(|span| std::mem::take(&mut span.change)).collect()
    }

    /// Has a span's oldest particles evicted in its next step. Gives how many of `count` the span has.
    pub fn evict(&mut self, span: SpanId, count: usize) -> usize {
        let old = self.count(span);
        let count = count.min(old.estimate);
        self.set_count(span, SpanCount { estimate: old.estimate - count, to_evict: old.to_evict + count, ..old });
        count
    }

    pub fn clear(&mut self, span: SpanId) {
        self.set_count(span, SpanCount::default());
        self.pool.release(span);
    }

    /// The word that every particle has in a column, if they all have the same.
    pub fn constant(&self, column: Column) -> Option<u32> {
        (!self.pool.layout.varies(column)).then(|| self.pool.layout.usual(column))
    }

    /// Waits for a copy of one span's particles, and gives it with the id of the span's next birth.
    pub fn read(&self, span: SpanId, state: &EmitterState, world: &World) -> Option<(Store, u64)> {
        let Download { store, next_ids } = self.pool.download(&mut world.gpu(), &[span])?;
        Some((store, next_ids.iter().fold(state.next_id, |known, next| id_after(known, next.1))))
    }
}
