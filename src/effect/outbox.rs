//! What an instance's script has asked for, on either tier, and the simulation has not yet done.

use std::ops::Range;

use crate::{Value, compile::Request, ir::Column};

#[derive(Clone, Debug)]
pub struct Births {
    pub emitter: usize,
    pub count: f64,
    pub origin: Origin,
    /// A range of [`Outbox::values`].
    pub values: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Instance,
    /// `x` and `y` in the space of the emitter that asked; for a beam's node, its `u` and `strand` too.
    Particle([f32; 4]),
}

#[derive(Debug, Default)]
pub struct Outbox {
    pub births: Vec<Births>,
    /// A column, with the ends of the range to draw its value from.
    pub values: Vec<(Column, [f32; 2])>,
    pub signals: Vec<(String, Value)>,
    pub stop: bool,
    /// How many more `emit` calls may be kept, and how many more signals and bytes of them.
    pub room: usize,
    pub signal_room: (usize, usize),
    pub lost_births: u64,
    pub lost_signals: u64,
}

impl Outbox {
    pub fn emit(
        &mut self,
        emitter: usize,
        count: f64,
        origin: Origin,
        values: impl IntoIterator<Item = (Column, [f32; 2])>,
    ) {
        if count >= 1.0 && self.room == 0 {
            self.lost_births = self.lost_births.saturating_add(count as u64);
        } else if count >= 1.0 {
            let start = self.values.len();
            self.values.extend(values);
            // Many values take as much memory as several calls.
            self.room = self.room.saturating_sub(1 + (self.values.len() - start) / 4);
            self.births.push(Births { emitter, count, origin, values: start..self.values.len() });
        }
    }

    /// Whether a signal would be kept. If not, it is counted as lost.
    pub fn admits_signal(&mut self) -> bool {
        let admits = self.signal_room.0 > 0 && self.signal_room.1 > 0;
        self.lost_signals += u64::from(!admits);
        admits
    }

    pub fn signal(&mut self, name: String, args: Value, size: usize) {
        self.signal_room = (self.signal_room.0 - 1, self.signal_room.1.saturating_sub(size + name.len()));
        self.signals.push((name, args));
    }

    /// Takes one action of a compiled rule.
    pub fn take(&mut self, request: &Request, operands: &[f64]) {
        match request {
            Request::Emit { emitter, at_particle, values } => {
                let place = std::array::from_fn(|i| operands[1 + i] as f32);
                let origin = if *at_particle { Origin::Particle(place) } else { Origin::Instance };
                let ends = operands[5..].chunks(2).map(|ends| [ends[0] as f32, ends[1] as f32]);
                self.emit(*emitter, operands[0], origin, values.iter().copied().zip(ends));
            }
            Request::Signal { name, args, size } if self.admits_signal() => {
                self.signal(name.clone(), args.fill(&mut operands.iter()), *size);
            }
            Request::Signal { .. } => {}
            Request::Stop => self.stop = true,
        }
    }
}
