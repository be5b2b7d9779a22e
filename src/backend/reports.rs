//! What a kernel tells its caller: the exports of groups, and the actions of single particles.

use super::{
    queue::Queue,
    routine::Header,
    tape::{Argument, Mode, Plan},
};
use crate::store::{LANES, Lanes, set_bits};

/// The exports of one group.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub segment: usize,
    pub group: usize,
    /// The lanes that it is for.
    pub mask: u16,
    pub exports: &'a [Lanes],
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
        }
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

struct Entry {
    segment: u32,
    place: u32,
    action: u32,
    operands: u32,
}

/// The actions of one part of a launch: by particle, and then in the program's order.
#[derive(Default)]
pub(super) struct Reports {
    entries: Vec<Entry>,
    operands: Vec<f64>,
    /// The segment of the last entry, and the numbers that it has taken.
    segment: usize,
    taken: usize,
    /// Actions that there was no room for.
    pub lost: u64,
}

impl Reports {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.operands.clear();
        self.lost = 0;
        self.taken = 0;
    }

    pub fn add(&mut self, record: Record, plan: &Plan, queue: &Queue, Limit { limited, most }: Limit) {
        for lane in set_bits(record.mask) {
            let read = |export: usize| record.exports[export].floats()[lane];
            let segment = match plan.mode {
                Mode::Packed => record.exports[record.exports.len() - 1].0[lane] as usize,
                _ => record.segment,
            };
            if std::mem::replace(&mut self.segment, segment) != segment {
                self.taken = 0;
            }
            let doubles = &queue.doubles[segment * plan.doubles.len()..];
            for (number, action) in plan.actions.iter().enumerate().filter(|action| read(action.1.when) != 0.0) {
                if number < limited && self.taken > most {
                    self.lost += 1;
                    continue;
                }
                self.operands.extend(action.arguments.iter().map(|argument| match *argument {
                    Argument::Export(export) => f64::from(read(export)),
                    Argument::Double(index) => doubles[index],
                }));
                self.taken += 1 + action.arguments.len();
                self.entries.push(Entry {
                    segment: segment as u32,
                    place: (record.group * LANES + lane) as u32,
                    action: number as u32,
                    operands: action.arguments.len() as u32,
                });
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Report<'_>> {
        let mut operands = &self.operands[..];
        self.entries.iter().map(move |entry| Report {
            segment: entry.segment as usize,
            place: entry.place as usize,
            action: entry.action as usize,
            operands: operands.split_off(..entry.operands as usize).unwrap_or_default(),
        })
    }
}

/// Bounds the memory that a script's actions take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limit {
    /// How many of a program's actions, from the first, it applies to.
    pub limited: usize,
    /// Numbers that those may take for each segment.
    pub most: usize,
}
