//! Takes a routine's records, and stops it when its time is up.

use super::{
    linked::Linked,
    oracle::{Asking, Oracle, OracleMemory},
    reports::Record,
    routine::{FUEL, Supervisor},
    tape::Question,
};
use crate::{
    clock::Budget,
    ir::{LoopId, Query},
    store::Lanes,
};

/// Once time is up, this many more passes are watched. The outermost loop to repeat in them is the one that runs away:
/// those within it have come to an end.
const PASSES_WATCHED: usize = 4096;
/// A long tape is watched for fewer passes, so that they run no more instructions than this.
const WORK_WATCHED: usize = 1 << 20;

/// The budget ran out, and the kernel has run on only some of the particles.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutOfTime {
    pub in_loop: Option<LoopId>,
}

/// A tape's questions, and where to take them.
pub struct Inquiry<'a> {
    pub questions: &'a [Question],
    pub oracle: &'a dyn Oracle,
    pub memory: &'a mut OracleMemory,
}

pub struct Supervision<'a, V> {
    inquiry: Option<Inquiry<'a>>,
    budget: Option<&'a Budget>,
    record_size: usize,
    visit: V,
    overrun: Option<OutOfTime>,
    passes_to_watch: usize,
}

impl<'a, V: FnMut(Record)> Supervision<'a, V> {
    pub fn new(budget: Option<&'a Budget>, inquiry: Option<Inquiry<'a>>, linked: &Linked, visit: V) -> Self {
        let passes_to_watch = (WORK_WATCHED / (linked.needs.work + 1)).min(PASSES_WATCHED);
        Self { inquiry, budget, record_size: linked.needs.record_size, visit, overrun: None, passes_to_watch }
    }

    pub fn take(&mut self, records: &[Lanes]) {
        let records = records.chunks(self.record_size.max(1)).map(Record::read);
        records.filter(|record| record.mask != 0).for_each(&mut self.visit);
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
        self.passes_to_watch = self.passes_to_watch.checked_sub(1)?;
        Some(0)
    }

    fn ask(&mut self, question: usize, lanes: u16, exchange: &mut [Lanes]) -> bool {
        let Inquiry { questions, oracle, memory } =
            self.inquiry.as_mut().expect("only a rule asks, and it has an oracle");
        let question = &questions[question];
        let (given, answers) = exchange.split_at_mut(Question::GIVEN);
        let asked =
            given[0].floats().iter().enumerate().fold(0, |bits, (lane, &when)| bits | u16::from(when != 0.0) << lane);
        if lanes & asked == 0 {
            return true;
        }
        oracle.answer(Asking {
            question,
            lanes: lanes & asked,
            operands: &given[1..],
            answers,
            memory,
            budget: self.budget,
        });
        // The others search, which can take any time.
        matches!(question.query, Query::Field | Query::Neighbor) || self.check_time().is_ok()
    }
}
