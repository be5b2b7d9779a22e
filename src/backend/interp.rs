//! The back end that runs anywhere: it interprets a tape, one instruction at a time on a batch of groups.

use std::cell::Cell;

use bytemuck::cast;
use fearless_simd::{Level, f32x16, prelude::*};

use super::{
    prefetch::prefetch,
    routine::{Backend, Block, Buffers, FUEL, Header, Memory, RECORDS_PER_PAUSE, Routine, Supervisor},
    tape::{Apply, Mask, Mode, Op, Primitive, Question, Tape, Test},
};
use crate::{
    Sprite,
    ir::{LoopId, column},
    store::{LANES, Lanes, set_bits},
};

/// Groups in a batch. At 1 KiB a register, a typical rule's registers stay in the L1 cache.
const BATCH: usize = 16;

pub struct Interpreter(pub Level);

impl Backend for Interpreter {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        Some(Box::new(Interpreted::new(tape, self.0)))
    }
}

/// Where a value is in the scratch memory: a batch of groups, or one that stands for them all.
#[derive(Clone, Copy, Default)]
struct Register {
    start: u32,
    /// From one group to the next: 1 or 0.
    stride: u32,
}

struct Operation {
    op: Op,
    out: Register,
    args: [Register; 4],
    /// For a jump, the operation that it goes on at. For a report or a question, the number of its list of arguments.
    target: usize,
}

struct Interpreted {
    level: Level,
    mode: Mode,
    operations: Vec<Operation>,
    /// They start the scratch memory.
    constants: Vec<Lanes>,
    scratch: usize,
    exports: Vec<Register>,
    arguments: Vec<Vec<Register>>,
    /// Where a question's answers are put.
    answers: Vec<Register>,
    record_size: usize,
    has_loops: bool,
    holds_floats: Vec<bool>,
    ends_lives: bool,
    records_all: bool,
}

/// One group of a batch.
#[derive(Clone, Copy, Default)]
struct Group {
    index: usize,
    block: usize,
    segment: u32,
    selected: u16,
    ends: u16,
    recorded: u16,
}

type Window = [Cell<Lanes>; BATCH];

/// A register, found in memory.
#[derive(Clone, Copy)]
struct Operand<'a> {
    window: &'a Window,
    stride: usize,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    fn new(scratch: &'a [Cell<Lanes>], register: Register) -> Self {
        let window = scratch[register.start as usize..].first_chunk().expect("the scratch has room for every register");
        Self { window, stride: register.stride as usize }
    }

    #[inline(always)]
    fn get(self, group: usize) -> Lanes {
        // SAFETY: the stride is at most 1.
        unsafe { self.window.get_unchecked(group % BATCH * self.stride).get() }
    }
}

/// One instruction's registers, over a batch.
#[derive(Clone, Copy)]
struct Operands<'a> {
    out: &'a [Cell<Lanes>],
    args: [Operand<'a>; 4],
}

impl Apply for Operands<'_> {
    #[inline(always)]
    fn with(self, function: impl Fn(Lanes, Lanes, Lanes) -> Lanes) {
        let [a, b, c, _] = self.args;
        for (group, out) in self.out.iter().enumerate() {
            out.set(function(a.get(group), b.get(group), c.get(group)));
        }
    }
}

impl Operands<'_> {
    #[inline(always)]
    fn select<S: Simd>(self, simd: S, test: Test) {
        let floats = |at: usize, group: usize| f32x16::load_array(simd, cast(self.args[at].get(group)));
        for (group, out) in self.out.iter().enumerate() {
            out.set(cast(self.compare(simd, test, group).select(floats(2, group), floats(3, group)).to_array()));
        }
    }

    #[inline(always)]
    fn compare<S: Simd>(self, simd: S, test: Test, group: usize) -> fearless_simd::mask32x16<S> {
        let a = f32x16::load_array(simd, cast(self.args[0].get(group)));
        let b = f32x16::load_array(simd, cast(self.args[1].get(group)));
        match test {
            Test::Equal => a.simd_eq(b),
            Test::Less => a.simd_lt(b),
            Test::LessEqual => a.simd_le(b),
        }
    }

    /// The lanes of a group where the test gives `wanted`.
    #[inline(always)]
    fn lanes_where<S: Simd>(self, simd: S, test: Test, wanted: bool, group: usize) -> u16 {
        self.compare(simd, test, group).to_bitmask() as u16 ^ if wanted { 0 } else { u16::MAX }
    }

    #[inline(always)]
    fn holds_for_any<S: Simd>(self, simd: S, test: Test, wanted: bool, groups: &[Group]) -> bool {
        let mut lanes = 0;
        for (at, group) in groups.iter().enumerate() {
            lanes |= self.lanes_where(simd, test, wanted, at) & group.selected;
        }
        lanes != 0
    }

    #[inline(always)]
    fn map_words(self, function: impl Fn(u32) -> u32) {
        for (group, out) in self.out.iter().enumerate() {
            out.set(Lanes(self.args[0].get(group).0.map(&function)));
        }
    }
}

impl Interpreted {
    /// Gives each value a register, which is free again after its last use.
    fn new(tape: &Tape, level: Level) -> Self {
        let mut last_use = vec![0; tape.instructions.len()];
        for (at, instruction) in tape.instructions.iter().enumerate() {
            let until = if matches!(instruction.op, Op::Export(_)) { usize::MAX } else { at };
            instruction.args().for_each(|arg| last_use[arg] = last_use[arg].max(until));
        }
        let mut routine = Self {
            level,
            mode: tape.mode,
            operations: Vec::new(),
            constants: tape.constants.clone(),
            scratch: tape.constants.len(),
            exports: vec![Register::default(); tape.exports],
            arguments: Vec::new(),
            answers: Vec::new(),
            record_size: tape.record_size(),
            has_loops: tape.has_loops(),
            holds_floats: tape.columns.iter().map(|&column| !column::is_integer(column)).collect(),
            ends_lives: tape.has_mask(Mask::Ends),
            records_all: !tape.has_mask(Mask::Recorded),
        };
        routine.answers = (Question::GIVEN..tape.exchange_size()).map(|_| routine.new_register()).collect();
        let mut registers = vec![Register::default(); tape.instructions.len()];
        let mut free = Vec::new();
        // The skip and the loops that are open, and the arguments of the next report or question.
        let mut open = Vec::new();
        let mut arguments = Vec::new();
        for (at, instruction) in tape.instructions.iter().enumerate() {
            let args = std::array::from_fn(|arg| registers[instruction.arg(arg)]);
            for arg in instruction.args().filter(|&arg| registers[arg].stride != 0) {
                if last_use[arg] == at {
                    free.push(registers[arg]);
                    last_use[arg] = 0;
                }
            }
            match instruction.op {
                Op::Constant(index) => registers[at] = Register { start: index, stride: 0 },
                Op::Export(number) => routine.exports[number as usize] = args[0],
                Op::Argument(_) | Op::Operand(_) => arguments.push(args[0]),
                Op::Keep => {}
                Op::Resume => routine.land(open.pop()),
                op => {
                    if op.has_result() {
                        registers[at] = free.pop().unwrap_or_else(|| routine.new_register());
                    }
                    let number = routine.operations.len();
                    routine.operations.push(Operation {
                        op,
                        out: registers[at],
                        args,
                        target: routine.arguments.len(),
                    });
                    match op {
                        Op::Skip { .. } | Op::Enter { .. } => open.push(number),
                        Op::Assign => routine.operations[number].out = args[0],
                        Op::Report { .. } | Op::Ask(_) => routine.arguments.push(std::mem::take(&mut arguments)),
                        Op::Answer(place) => routine.operations[number].args[0] = routine.answers[place as usize],
                        Op::Repeat { .. } => {
                            routine.operations[number].target = open[open.len() - 1] + 1;
                            routine.land(open.pop());
                        }
                        _ => {}
                    }
                }
            }
        }
        routine
    }

    /// Makes a jump go on at the next operation to be added.
    fn land(&mut self, jump: Option<usize>) {
        self.operations[jump.expect("one is open")].target = self.operations.len();
    }

    fn new_register(&mut self) -> Register {
        let start = self.scratch as u32;
        // The spare group spreads registers over the cache's sets.
        self.scratch += BATCH + 1;
        Register { start, stride: 1 }
    }

    /// `None` if it has been told to give up.
    ///
    /// # Safety
    /// The groups are those of blocks that meet the contract of [`Routine::run`].
    #[inline(always)]
    unsafe fn interpret<S: Simd>(
        &self,
        simd: S,
        memory: &Memory,
        groups: &mut [Group],
        scratch: &[Cell<Lanes>],
        output: &mut Output,
    ) -> Option<()> {
        let mut next = 0;
        while let Some(operation) = self.operations.get(next) {
            next += 1;
            let [a, b, c, d] = operation.args;
            let operands = Operands {
                out: &Operand::new(scratch, operation.out).window[..groups.len()],
                args: [
                    Operand::new(scratch, a),
                    Operand::new(scratch, b),
                    Operand::new(scratch, c),
                    Operand::new(scratch, d),
                ],
            };
            match operation.op {
                Op::Primitive(primitive) => primitive.apply(Primitive::can_fuse(simd.level()), operands),
                // Each gets a loop of its own.
                Op::Select(Test::Equal) => operands.select(simd, Test::Equal),
                Op::Select(Test::Less) => operands.select(simd, Test::Less),
                Op::Select(Test::LessEqual) => operands.select(simd, Test::LessEqual),
                Op::RowStart => operands.map_words(|row| row.min(memory.last_row) * memory.row_width),
                Op::Mask { mask, test, wanted } => {
                    for (at, group) in groups.iter_mut().enumerate() {
                        let bits = if mask == Mask::Ends { &mut group.ends } else { &mut group.recorded };
                        *bits |= operands.lanes_where(simd, test, wanted, at) & group.selected;
                    }
                }
                Op::Ask(question) => self.ask(question, &self.arguments[operation.target], groups, scratch, output)?,
                Op::Variable | Op::Answer(_) => operands.with(|initial, _, _| initial),
                Op::Assign => operands.with(|_, value, _| value),
                Op::Skip { test, wanted } | Op::Enter { test, wanted } => {
                    next = if operands.holds_for_any(simd, test, wanted, groups) { next } else { operation.target };
                }
                Op::Repeat { of, test, wanted } => {
                    if operands.holds_for_any(simd, test, wanted, groups) {
                        output.spend((next - operation.target) * groups.len(), of)?;
                        next = operation.target;
                    }
                }
                Op::Report { action, test, wanted } => {
                    for (at, group) in groups.iter().enumerate() {
                        let mask = operands.lanes_where(simd, test, wanted, at) & group.selected;
                        if mask != 0 {
                            let exports = self.arguments[operation.target].iter();
                            output.record(
                                group,
                                mask,
                                action,
                                exports.map(|&each| Operand::new(scratch, each).get(at)),
                            );
                            output.pause_if_full()?;
                        }
                    }
                }
                // SAFETY: by this function's contract.
                op => unsafe { self.access(op, memory, groups, operands) },
            }
        }
        Some(())
    }

    #[inline(never)]
    fn ask(
        &self,
        question: u32,
        given: &[Register],
        groups: &[Group],
        scratch: &[Cell<Lanes>],
        output: &mut Output,
    ) -> Option<()> {
        for (at, group) in groups.iter().enumerate() {
            let exchange = &mut *output.exchange;
            exchange
                .iter_mut()
                .zip(given)
                .for_each(|(word, &register)| *word = Operand::new(scratch, register).get(at));
            output.supervisor.ask(question as usize, group.selected, exchange).then_some(())?;
            for (&register, &answer) in self.answers.iter().zip(&exchange[Question::GIVEN..]) {
                Operand::new(scratch, register).window[at].set(answer);
            }
        }
        Some(())
    }

    /// Does an instruction that reads or writes the launch's memory.
    ///
    /// # Safety
    /// As for [`Self::interpret`].
    #[inline(always)]
    unsafe fn access(&self, op: Op, memory: &Memory, groups: &[Group], operands: Operands) {
        // SAFETY: the contract covers each group's columns and row. Other indices have been clamped.
        unsafe {
            let column = |slot: u32, group: &Group| memory.columns.add(slot as usize).read().add(group.index);
            let row_word = |start: u32, offset: u32| memory.rows.add(start as usize + offset as usize).read();
            let outs = operands.out.iter().zip(groups);
            match op {
                Op::Load(slot) => outs.for_each(|(out, group)| {
                    prefetch(column(slot, group).wrapping_add(BATCH));
                    out.set(column(slot, group).read());
                }),
                Op::Row(offset) => outs
                    .for_each(|(out, group)| out.set(Lanes::splat(row_word(group.segment * memory.row_width, offset)))),
                Op::RowGather(offset) => operands.map_words(|start| row_word(start, offset)),
                Op::Lookup { table, offset, is_shared } => {
                    let table = memory.tables.add(table as usize).read();
                    let word = |index: u32| table.words.add(index.wrapping_add(offset).min(table.last) as usize).read();
                    match is_shared {
                        true => operands.with(|indices, _, _| Lanes::splat(word(indices.0[0]))),
                        false => operands.map_words(word),
                    }
                }
                Op::Store(slot) => {
                    for (at, group) in groups.iter().enumerate() {
                        let lanes = operands.args[0].get(at);
                        column(slot, group).write(if self.holds_floats[slot as usize] { flush(lanes) } else { lanes });
                    }
                }
                _ => unreachable!("{op:?} is no access"),
            }
        }
    }
}

/// Turns a register for each word of a sprite into a sprite for each lane.
#[inline(always)]
fn transpose<S: Simd>(simd: S, fields: [Lanes; 8]) -> [Sprite; LANES] {
    let mut rows = [f32x16::splat(simd, 0.0); 8];
    for at in 0..8 {
        rows[at] = f32x16::load_array(simd, cast(fields[at]));
    }
    for _ in 0..3 {
        let before = rows;
        for at in 0..4 {
            rows[2 * at] = before[at].zip_low(before[at + 4]);
            rows[2 * at + 1] = before[at].zip_high(before[at + 4]);
        }
    }
    let mut words = [[0.0; LANES]; 8];
    for at in 0..8 {
        words[at] = rows[at].to_array();
    }
    cast(words)
}

/// Makes denormal floats zero, as machine code does. A velocity that decays would otherwise stay one for a long time,
/// and on some processors each costs a hundred cycles.
#[inline(always)]
fn flush(mut lanes: Lanes) -> Lanes {
    for word in &mut lanes.0 {
        *word &= if *word & 0x7f80_0000 == 0 { 1 << 31 } else { u32::MAX };
    }
    lanes
}

/// What a routine is writing, and how far it has got.
struct Output<'a> {
    blocks: &'a mut [Block],
    records: &'a mut [Lanes],
    record_size: usize,
    recorded: usize,
    exchange: &'a mut [Lanes],
    supervisor: &'a mut dyn Supervisor,
    fuel: i32,
}

impl Output<'_> {
    #[inline(always)]
    fn record(&mut self, group: &Group, mask: u16, action: u32, exports: impl Iterator<Item = Lanes>) {
        let record = &mut self.records[self.recorded..][..self.record_size];
        record[0].0[Header::SEGMENT] = group.segment;
        record[0].0[Header::GROUP] = group.index as u32;
        record[0].0[Header::MASK] = mask.into();
        record[0].0[Header::ACTION] = action;
        record[1..].iter_mut().zip(exports).for_each(|(lanes, export)| *lanes = export);
        self.recorded += self.record_size;
    }

    fn pause(&mut self, out_of_fuel: Option<LoopId>) -> Option<()> {
        self.fuel = self.supervisor.pause(&self.records[..std::mem::take(&mut self.recorded)], out_of_fuel)?;
        Some(())
    }

    fn pause_if_full(&mut self) -> Option<()> {
        if self.recorded >= RECORDS_PER_PAUSE * self.record_size { self.pause(None) } else { Some(()) }
    }

    #[inline(always)]
    fn spend(&mut self, instructions: usize, repeating: LoopId) -> Option<()> {
        self.fuel -= instructions as i32;
        if self.fuel < 0 { self.pause(Some(repeating)) } else { Some(()) }
    }
}

impl Interpreted {
    /// Does what follows the instructions, for one batch.
    ///
    /// # Safety
    /// As for [`Self::interpret`].
    #[inline(always)]
    unsafe fn finish<S: Simd>(
        &self,
        simd: S,
        memory: &Memory,
        groups: &[Group],
        scratch: &[Cell<Lanes>],
        output: &mut Output,
    ) {
        for (at, group) in groups.iter().enumerate() {
            let block = &mut output.blocks[group.block];
            let export = |number: usize| Operand::new(scratch, self.exports[number]).get(at);
            let recorded = if self.records_all { group.selected } else { group.recorded };
            if self.ends_lives {
                block.ended += group.ends.count_ones();
                // SAFETY: the group is within the masks, and is this thread's to write.
                unsafe {
                    memory.selected.add(group.index).write(group.selected ^ group.ends);
                    memory.ended.add(group.index).write(group.ends);
                }
            }
            if self.mode == Mode::Sprites {
                let sprites = transpose(simd, std::array::from_fn(export));
                for (place, lane) in (block.sprite as usize..).zip(set_bits(group.selected)) {
                    // SAFETY: the block has room for each of its selected particles.
                    unsafe { memory.sprites.add(place).write(sprites[lane % LANES]) };
                }
                block.sprite += group.selected.count_ones();
            } else if recorded != 0 && !self.exports.is_empty() {
                output.record(group, recorded, Header::WHOLE, (0..self.exports.len()).map(export));
            }
        }
    }
}

impl Routine for Interpreted {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        let Buffers { scratch, records, exchange } = buffers;
        exchange.resize(Question::GIVEN + self.answers.len(), Lanes::default());
        scratch.resize(scratch.len().max(self.scratch + BATCH), Lanes::default());
        scratch[..self.constants.len()].copy_from_slice(&self.constants);
        let scratch = Cell::from_mut(&mut scratch[..]).as_slice_of_cells();
        let mut output =
            Output { blocks, records, record_size: self.record_size, recorded: 0, exchange, supervisor, fuel: FUEL };
        let run_batch = |groups: &mut [Group], output: &mut Output| {
            // SAFETY: by this function's contract.
            dispatch!(self.level, simd => unsafe {
                let finished = self.interpret(simd, memory, groups, scratch, output).is_some();
                if finished {
                    self.finish(simd, memory, groups, scratch, output);
                }
                finished
            })
        };
        let mut batch = [Group::default(); BATCH];
        let mut count = 0;
        for block in 0..output.blocks.len() {
            let Block { start, end, segment, .. } = output.blocks[block];
            // A loop's passes may be counted once for all of a segment's particles.
            let ends_batch = self.has_loops || block + 1 == output.blocks.len();
            for index in start as usize..end as usize {
                // SAFETY: the group is within the masks.
                let selected = unsafe { memory.selected.add(index).read() };
                batch[count] = Group { index, block, segment, selected, ends: 0, recorded: 0 };
                count += usize::from(selected != 0 || self.mode != Mode::Ended);
                let is_due = count == BATCH || count > 0 && ends_batch && index + 1 == end as usize;
                if is_due && !run_batch(&mut batch[..std::mem::take(&mut count)], &mut output) {
                    return 0;
                }
            }
        }
        output.recorded
    }
}
