//! What a pool tells the CPU, some time after a step.

use std::time::Duration;

use super::{
    context::Gpu,
    device::{Abilities, Readback},
    pool::{Pool, Shape},
    shared::*,
    source::Role,
    timing::Account,
};
use crate::{
    ir::{Column, LoopId, column},
    store::{SpanId, Store},
};

pub struct PendingReport {
    pub readback: Readback,
    shape: Shape,
    slots: Vec<Column>,
    account: Account,
    abilities: Abilities,
}

#[derive(Clone, Copy)]
pub struct Report<'a> {
    words: &'a [u32],
    pending: &'a PendingReport,
}

/// One span, at the end of its last step.
#[derive(Clone, Copy)]
pub struct SpanReport {
    pub serial: u32,
    pub alive: usize,
    /// The low bits.
    pub next_id: u32,
    pub has_emitted: bool,
    pub is_far: bool,
    pub is_near_overflow: bool,
    pub has_faulted: bool,
}

/// A particle on which a rule could not be finished.
pub struct Fault {
    pub role: Role,
    pub cause: FaultCause,
    /// These two are its instance's.
    pub span: SpanId,
    pub step: u32,
    pub is_newborn: bool,
    /// Has only that particle, as the rule found it.
    pub particle: Store,
}

#[derive(Clone, Copy)]
pub enum FaultCause {
    /// With the number of the action that says so.
    Trap(usize),
    OutOfFuel(Option<LoopId>),
}

impl Pool {
    /// Asks for a report on all that has been done so far. `None` if it has no particles.
    pub fn ask_for_report(&mut self, gpu: &mut Gpu) -> Option<PendingReport> {
        let memory = self.memory.as_ref()?;
        let readback = gpu.read(&memory.state, 0..memory.shape.start_of_block(0));
        gpu.clear(&memory.state, DROPPED as usize..LOOP_WORK as usize + 1);
        let (account, abilities) = (std::mem::take(&mut self.account), gpu.abilities);
        Some(PendingReport { readback, shape: memory.shape, slots: memory.slots.clone(), account, abilities })
    }

    /// Lets it report another.
    pub fn forget_fault(&self, gpu: &mut Gpu) {
        self.memory.iter().for_each(|memory| gpu.clear(&memory.state, FAULT as usize..FAULT as usize + 1));
    }
}

impl PendingReport {
    /// The most [work](super::timing::Work) that the device may do before the report can come.
    pub fn worst_work(&self) -> u64 {
        self.account.work.worst
    }

    /// `None` until it has come.
    pub fn get(&self) -> Option<Report<'_>> {
        Some(Report { words: self.readback.get()?, pending: self })
    }
}

impl Report<'_> {
    fn word(&self, place: u32) -> u32 {
        self.words[place as usize]
    }

    /// The births that were dropped, and the particles that were recycled and were broken, since the last report.
    pub fn counts(&self) -> [u32; 3] {
        [DROPPED, RECYCLED, BROKEN].map(|place| self.word(place))
    }

    /// The sprites that frames have left out since the last report, for the area that they would fill.
    pub fn undrawn(&self) -> u32 {
        self.word(UNDRAWN)
    }

    /// The time that the device has spent on the pool's steps since the last report.
    pub fn time(&self) -> Duration {
        self.pending.account.time(u64::from(self.word(LOOP_WORK)) * u64::from(WORK_UNIT), &self.pending.abilities)
    }

    pub fn span(&self, span: SpanId) -> Option<SpanReport> {
        let fields = self.words.get(self.pending.shape.start_of_span(span)..)?.get(..SPAN_WORDS as usize)?;
        let field = |name: u32| fields[name as usize];
        Some(SpanReport {
            serial: field(SERIAL),
            alive: field(ALIVE) as usize,
            next_id: field(NEXT_ID),
            has_emitted: field(HAS_EMITTED) != 0,
            is_far: field(FLAGS) & IS_FAR != 0,
            is_near_overflow: field(FLAGS) & IS_NEAR_OVERFLOW != 0,
            has_faulted: field(FLAGS) & HAS_FAULTED != 0,
        })
    }

    /// `pool` is the one that it came from.
    pub fn fault(&self, pool: &Pool) -> Option<Fault> {
        let role = *Role::ALL.get(self.word(FAULT_ROLE) as usize).filter(|_| self.word(FAULT) == 2)?;
        let mut words: Vec<u32> = (0..pool.layout.count()).map(|column| pool.layout.usual(column)).collect();
        let hit = (column::FIRST_HIT..).zip(FAULT_HIT..FAULT_COLUMNS);
        let places = self.pending.slots.iter().copied().zip(FAULT_COLUMNS..).chain(hit);
        for (column, place) in places.chain([(column::DELAY, FAULT_DELAY)]).filter(|it| it.0 < pool.layout.count()) {
            words[column] = self.word(place);
        }
        let mut particle = Store::new(words);
        particle.add_span(0);
        particle.grow(0, 1);
        let cause = match self.word(FAULT_ACTION) {
            NONE => FaultCause::OutOfFuel(Some(self.word(FAULT_LOOP)).filter(|&id| id != NONE).map(LoopId)),
            action => FaultCause::Trap(action as usize),
        };
        Some(Fault {
            role,
            cause,
            span: self.word(FAULT_SPAN) as SpanId,
            step: self.word(FAULT_STEP),
            is_newborn: self.word(FAULT_IS_NEWBORN) != 0,
            particle,
        })
    }
}
