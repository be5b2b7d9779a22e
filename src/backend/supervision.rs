//! Takes a routine's records, and stops it when its time is up.

use super::{
    reports::Record,
    routine::{FUEL, Supervisor},
};
use crate::{clock::Budget, ir::LoopId, store::Lanes};

/// Once time is up, this many more passes are watched. The outermost loop to repeat in them is the one that runs away:
/// those within it have come to an end.
const PASSES_WATCHED: u32 = 4096;

/// The budget ran out, and the kernel has run on only some of the particles.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutOfTime {
    pub in_loop: Option<LoopId>,
}

pub struct Supervision<'a, V> {
    budget: Option<&'a Budget>,
    record_size: usize,
    visit: V,
    overrun: Option<OutOfTime>,
    passes_watched: u32,
}

impl<'a, V: FnMut(Record)> Supervision<'a, V> {
    pub fn new(budget: Option<&'a Budget>, record_size: usize, visit: V) -> Self {
        Self { budget, record_size, visit, overrun: None, passes_watched: 0 }
    }

    pub fn take(&mut self, records: &[Lanes]) {
        records.chunks(self.record_size.max(1)).map(Record::read).for_each(&mut self.visit);
    }

    pub fn check_time(&mut self) -> Result<(), OutOfTime> {
        if self.overrun.is_none() && self.budget.is_some_and(Budget::is_spent) {
            self.overrun = Some(OutOfTime::default());
        }
        self.overrun.map_or(Ok(()), Err)
    }
}

impl<V: FnMut(Record)> Supervisor for Supervision<'_, V> {
    fn pause(&mut self, records: &[Lanes], out_of_fuel: Option<LoopId>) -> Option<i32> {
        self.take(records);
        let Err(OutOfTime { in_loop }) = self.check_time() else { return Some(FUEL) };
        self.overrun = Some(OutOfTime { in_loop: in_loop.into_iter().chain(out_of_fuel).min() });
        self.passes_watched += 1;
        (self.passes_watched < PASSES_WATCHED).then_some(0)
    }
}
