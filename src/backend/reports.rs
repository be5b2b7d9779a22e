//! What a kernel tells its caller: the exports of groups, and the actions of single particles.

use super::{
    queue::Queue,
    routine::Header,
    tape::{Argument, Mode, Plan, PlannedAction},
};
use crate::{
    ir::Reporting,
    store::{LANES, Lanes, set_bits},
};

/// The exports of one group.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub segment: usize,
    pub group: usize,
    /// The lanes that it is for.
    pub mask: u16,
    pub exports: &'a [Lanes],
    /// The action in a loop that made it, if one did.
    action: u32,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn read(lanes: &'a [Lanes]) -> Self {
        let header = &lanes[0].0;
        Self {
            segment: header[Header::SEGMENT] as usize,
            group: header[Header::GROUP] as usize,
            mask: header[Header::MASK] as u16,
            exports: &lanes[1..],
            action: header[Header::ACTION],
        }
    }

    /// Those of its lanes in which an export is not 0.
    fn lanes_with(&self, export: usize) -> u16 {
        let lanes = self.exports[export].floats().iter().enumerate();
        self.mask & lanes.fold(0, |bits, (lane, &number)| bits | u16::from(number != 0.0) << lane)
    }
}

/// One action of one particle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report<'a> {
    pub segment: usize,
    pub place: usize,
    /// Its number in the program.
    pub action: usize,
    pub operands: &'a [f64],
}

#[derive(Clone, Copy)]
struct Entry {
    segment: u32,
    place: u32,
    /// [`TRAPPED`] is no action.
    action: u32,
    /// How many entries came before it, and its range of operands.
    sequence: u32,
    start: u32,
    end: u32,
}

/// Marks a particle whose actions in loops are void.
const TRAPPED: u32 = u32::MAX;

/// The actions of one part of a launch: by particle, and then in the program's order.
#[derive(Default)]
pub(super) struct Reports {
    entries: Vec<Entry>,
    operands: Vec<f64>,
    /// The segment of the last limited entry, and the numbers that it has taken.
    segment: usize,
    taken: usize,
    /// Actions that there was no room for.
    pub lost: u64,
    /// The actions that the current record has.
    due: Vec<Due>,
}

#[derive(Clone, Copy)]
struct Due {
    action: u32,
    lanes: u16,
}

impl Reports {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.operands.clear();
        self.lost = 0;
        self.taken = 0;
    }

    /// `most` is as [`Launch::most_reported`](super::Launch::most_reported).
    pub fn add(&mut self, record: Record, plan: &Plan, queue: &Queue, most: usize) {
        let in_loop = plan.actions.get(record.action as usize);
        let exports = in_loop.map_or(plan.exports.len(), |action| action.own_exports.len());
        let has_many_rows = plan.mode == Mode::Packed && queue.len() > 1;
        self.find_due(record, plan, has_many_rows);
        for lane in set_bits(self.due.iter().fold(0, |any, due| any | due.lanes)) {
            let segment = if has_many_rows { record.exports[exports - 1].0[lane] as usize } else { record.segment };
            let doubles = &queue.doubles[segment * plan.doubles.len()..];
            for number in 0..self.due.len() {
                let Due { action, lanes } = self.due[number];
                let planned = plan.actions.get(action as usize);
                if lanes >> lane & 1 == 0 || planned.is_some_and(|planned| !self.admits(planned, segment, most)) {
                    continue;
                }
                let is_joint = !has_many_rows && planned.is_some_and(|each| each.reporting == Reporting::Together);
                let lanes = if is_joint { lanes } else { 1 << lane };
                self.due[number].lanes ^= lanes;
                let start = self.operands.len() as u32;
                for lane in set_bits(lanes) {
                    let arguments = planned.map_or(&[][..], |planned| &planned.arguments);
                    self.operands.extend(arguments.iter().map(|argument| match *argument {
                        Argument::Export(export) => f64::from(record.exports[export].floats()[lane]),
                        Argument::Double(index) => doubles[index],
                    }));
                }
                self.entries.push(Entry {
                    segment: segment as u32,
                    place: (record.group * LANES + lane) as u32,
                    action,
                    sequence: self.entries.len() as u32,
                    start,
                    end: self.operands.len() as u32,
                });
            }
            if self.due.iter().all(|due| due.lanes >> lane <= 1) {
                break;
            }
        }
    }

    fn find_due(&mut self, record: Record, plan: &Plan, has_many_rows: bool) {
        self.due.clear();
        if record.action != Header::WHOLE {
            return self.due.push(Due { action: record.action, lanes: record.mask });
        }
        self.due.extend(plan.trapped.map(|export| Due { action: TRAPPED, lanes: record.lanes_with(export) }));
        for (action, planned) in (0..).zip(&plan.actions) {
            let lanes = planned.when.map_or(0, |when| record.lanes_with(when));
            let wants_last = planned.reporting == Reporting::Last && !has_many_rows;
            if lanes != 0 {
                self.due.push(Due { action, lanes: if wants_last { 1 << lanes.ilog2() } else { lanes } });
            }
        }
    }

    /// Whether there is room for an action. If not, it is counted as lost.
    fn admits(&mut self, action: &PlannedAction, segment: usize, most: usize) -> bool {
        if action.reporting != Reporting::Limited {
            return true;
        }
        // A loop over a spawn buffer goes to and fro among segments, which then share their room.
        if segment > self.segment || self.taken == 0 {
            self.segment = segment;
            self.taken = 0;
        }
        let has_room = self.taken <= most;
        self.lost += u64::from(!has_room);
        self.taken += if has_room { 1 + action.arguments.len() } else { 0 };
        has_room
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A loop reports one pass of a whole group, and then the next. This sorts them by particle.
    pub fn put_in_order(&mut self, plan: &Plan) {
        if plan.trapped.is_none() {
            return;
        }
        let action = |entry: &Entry| plan.actions.get(entry.action as usize);
        let order = |entry: &Entry| action(entry).map(|action| action.order);
        self.entries.sort_unstable_by_key(|entry| (entry.segment, entry.place, order(entry), entry.sequence));
        let mut trapped = None;
        self.entries.retain(|entry| {
            trapped = if entry.action == TRAPPED { Some(entry.place) } else { trapped };
            action(entry).is_some_and(|action| action.when.is_some() || trapped != Some(entry.place))
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = Report<'_>> {
        self.entries.iter().map(|entry| Report {
            segment: entry.segment as usize,
            place: entry.place as usize,
            action: entry.action as usize,
            operands: &self.operands[entry.start as usize..entry.end as usize],
        })
    }
}
