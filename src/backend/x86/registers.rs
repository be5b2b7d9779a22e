//! Decides which vector register holds which value. The one to give up is that whose next use is furthest off.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::body::{Body, Kind, Value};

/// Registers that one instruction may need beyond those of the loop's own values.
const TEMPORARIES: usize = 4;
/// The most that any one needs in all: four operands, and two masks or a mask and a result.
const MOST_AT_ONCE: usize = 6;

pub struct Registers<'a> {
    body: &'a Body,
    /// By value: the positions of the instructions still to read it, the next one last.
    uses: Vec<SmallVec<[usize; 4]>>,
    /// By register.
    pub held: Vec<Option<Value>>,
    /// By value: the register that it was last put in, which may hold another value by now.
    last_put: Vec<u8>,
    /// A bit for each register that the current instruction needs.
    pinned: u32,
    /// A bit for each that holds one value all through the loop.
    resident: u32,
    /// By value: the group of memory that has a copy.
    homes: Vec<Option<usize>>,
    spare_homes: Vec<usize>,
    /// Groups of memory in use so far.
    pub memory: usize,
}

impl<'a> Registers<'a> {
    /// For the instructions in `order`, with `count` registers.
    pub fn new(body: &'a Body, order: impl DoubleEndedIterator<Item = Value>, count: usize) -> Self {
        let mut uses = vec![SmallVec::new(); body.instructions.len()];
        for (value, position) in order.rev().zip((0..usize::MAX).rev()) {
            body.instructions[value].args.iter().for_each(|&arg| uses[arg].push(position));
        }
        let homes = vec![None; uses.len()];
        Self {
            body,
            last_put: vec![0; uses.len()],
            uses,
            held: vec![None; count],
            pinned: 0,
            resident: 0,
            homes,
            spare_homes: Vec::new(),
            memory: 0,
        }
    }

    /// Chooses the invariants that the loop over groups reads most, as many as its own values leave registers for,
    /// and counts each as read once more at the very end.
    pub fn choose_residents(&mut self, within: &[Value]) -> Vec<Value> {
        let chosen = self.most_read(within, |value| self.body.instructions[value].invariant);
        chosen.iter().for_each(|&value| self.uses[value].insert(0, usize::MAX));
        chosen
    }

    /// Those of the values from outside a loop that it has registers to spare for.
    pub fn most_read(&self, within: &[Value], is_outside: impl Fn(Value) -> bool) -> Vec<Value> {
        let instructions = &self.body.instructions;
        let mut reads = vec![0; self.uses.len()];
        let (mut alive, mut most_alive) = (0, 0);
        for &value in within.iter().rev() {
            alive -= usize::from(reads[value] > 0 && !is_outside(value));
            for &arg in &instructions[value].args {
                alive += usize::from(reads[arg] == 0 && !is_outside(arg));
                reads[arg] += 1;
            }
            most_alive = most_alive.max(alive);
        }
        let mut chosen: Vec<Value> = (0..reads.len()).filter(|&value| is_outside(value) && reads[value] > 0).collect();
        // A variable would otherwise go through memory in each pass, and anything computed would have to be saved.
        let is_variable = |value: Value| matches!(instructions[value].kind, Kind::Variable);
        chosen.sort_by_key(|&value| Reverse((is_variable(value), reads[value], self.body.source_of(value).is_none())));
        let variables = chosen.iter().filter(|&&value| is_variable(value)).count().min(self.held.len() / 4);
        chosen.truncate(self.held.len().saturating_sub(MOST_AT_ONCE.max(most_alive + TEMPORARIES)).max(variables));
        chosen
    }

    /// Keeps what the current instruction has pinned where it is, until this is next called.
    pub fn settle(&mut self) {
        self.resident = std::mem::take(&mut self.pinned);
    }

    /// Lets go of what the current instruction has pinned so far.
    pub fn unpin(&mut self) {
        self.pinned = 0;
    }

    /// Forgets what any other register holds.
    pub fn clear(&mut self) {
        (0..self.held.len())
            .filter(|register| self.resident >> register & 1 == 0)
            .for_each(|register| self.held[register] = None);
    }

    pub fn is_resident(&self, register: usize) -> bool {
        self.resident >> register & 1 != 0
    }

    /// The register that holds a value, which then stays there for the current instruction.
    pub fn pin(&mut self, value: Value) -> Option<usize> {
        let register = self.find(value)?;
        self.pinned |= 1 << register;
        Some(register)
    }

    pub fn find(&self, value: Value) -> Option<usize> {
        Some(self.last_put[value].into()).filter(|&register: &usize| self.held[register] == Some(value))
    }

    /// Notes that a register holds a value, which no other register does.
    pub fn put(&mut self, value: Value, register: usize) {
        (self.held[register], self.last_put[value]) = (Some(value), register as u8);
    }

    pub fn home(&self, value: Value) -> Option<usize> {
        self.homes[value]
    }

    /// Whether a value can be read from memory.
    pub fn is_saved(&self, value: Value) -> bool {
        self.homes[value].is_some() || self.body.source_of(value).is_some()
    }

    pub fn give_home(&mut self, value: Value) -> usize {
        // The loop reads an invariant again each time round, so none of its values may have had that home.
        let reused = self.spare_homes.pop_if(|_| !self.body.instructions[value].invariant);
        *self.homes[value].insert(reused.unwrap_or_else(|| {
            self.memory += 1;
            self.memory - 1
        }))
    }

    /// Whether the current instruction, which reads `args`, is the last to read `value`.
    pub fn ends_here(&self, value: Value, args: &[Value]) -> bool {
        self.uses[value].len() == args.iter().filter(|&&arg| arg == value).count()
    }

    /// Whether a value will be read again, and there are registers to spare. Wide loads are scarcer than arithmetic.
    pub fn is_worth_keeping(&self, value: Value) -> bool {
        self.uses[value].len() > 1 && self.held.iter().filter(|held| held.is_none()).count() > 2
    }

    /// A register for the current instruction to use as it likes. Whatever `held` has for it must be saved first.
    pub fn take(&mut self) -> usize {
        let next_use = |&register: &usize| self.held[register].and_then(|value| self.uses[value].last());
        let free = (0..self.held.len()).filter(|register| (self.pinned | self.resident) >> register & 1 == 0);
        let empty = free.clone().find(|&register| self.held[register].is_none());
        let register = empty.or_else(|| free.rev().max_by_key(next_use)).expect("no instruction needs every register");
        self.pinned |= 1 << register;
        register
    }

    /// Ends the current instruction, which read `args`.
    pub fn finish(&mut self, args: &[Value]) {
        self.pinned = 0;
        for &arg in args {
            self.uses[arg].pop();
            if self.uses[arg].is_empty() {
                self.find(arg).into_iter().for_each(|register| self.held[register] = None);
                self.spare_homes.extend(self.homes[arg].filter(|_| !self.body.instructions[arg].invariant));
            }
        }
    }
}
