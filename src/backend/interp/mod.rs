//! The back end that runs anywhere: it interprets a tape, one instruction at a time on a batch of groups.
//!
//! An instruction on a group costs little more than its loads and its store, so the interpreter is an accumulator machine. Each
//! result stays in vector registers, and goes through memory only if something other than the next instruction reads it.

#[macro_use]
mod batch;
mod steps;

use std::hint::select_unpredictable;

use bytemuck::cast;
use fearless_simd::{Level, f32x16, prelude::*, u32x16};

use self::{
    batch::{Batch, Operands, Slots, USUAL_BATCH, WIDE_BATCH},
    steps::Step,
};
use super::{
    program::{Program, Slot},
    routine::{Backend, Block, Buffers, FUEL, Header, Memory, RECORDS_PER_PAUSE, Routine, Supervisor, Table},
    tape::{Mask, Mode, Op, Question, Tape},
};
use crate::{
    Sprite,
    ir::LoopId,
    prefetch::prefetch,
    store::{LANES, Lanes},
};

#[derive(Debug)]
pub struct Interpreter(pub Level);

impl Backend for Interpreter {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        let program = Program::new(tape);
        let steps = steps::plan(&program);
        Some(Box::new(Interpreted { level: self.0, steps, program: Program { operations: Vec::new(), ..program } }))
    }
}

struct Interpreted {
    level: Level,
    /// The steps take the place of the program's operations.
    program: Program,
    steps: Vec<Step>,
}

/// The groups of a batch. Any after the first `count` repeat an earlier group, with no particles selected.
#[derive(Clone, Copy)]
struct Groups<const BATCH: usize> {
    count: usize,
    indices: [usize; BATCH],
    blocks: [usize; BATCH],
    segments: [u32; BATCH],
    selected: [u16; BATCH],
    ends: [u16; BATCH],
    recorded: [u16; BATCH],
}

impl<const BATCH: usize> Groups<BATCH> {
    const NONE: Self = Self {
        count: 0,
        indices: [0; _],
        blocks: [0; _],
        segments: [0; _],
        selected: [0; _],
        ends: [0; _],
        recorded: [0; _],
    };

    #[inline(always)]
    fn push(&mut self, index: usize, block: usize, segment: u32, selected: u16) {
        let at = self.count;
        (self.indices[at], self.blocks[at], self.segments[at], self.selected[at]) = (index, block, segment, selected);
        self.count += 1;
    }

    #[inline(always)]
    fn pad(&mut self) {
        for at in self.count..BATCH {
            (self.indices[at], self.segments[at]) = (self.indices[0], self.segments[0]);
        }
    }
}

/// A program as it runs. Its blocks meet the contract of [`Routine::run`].
struct Machine<'a, const BATCH: usize> {
    program: &'a Program,
    memory: &'a Memory,
    slots: Slots<BATCH>,
    groups: Groups<BATCH>,
    output: Output<'a>,
}

impl<const BATCH: usize> Machine<'_, BATCH> {
    /// Goes through all the blocks. `None` if it has been told to give up.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, steps: &[Step]) -> Option<()> {
        let slots = self.slots;
        for (slot, constant) in (0..).zip(&self.program.constants) {
            let constant = constant.load(simd);
            (0..BATCH).for_each(|group| slots.set(slot, group, Lanes(constant.to_array())));
        }
        let blocks = self.output.blocks.len();
        for block in 0..blocks {
            let Block { start, end, segment, .. } = self.output.blocks[block];
            // A loop's passes may be counted once for all of a segment's particles.
            let ends_batch = self.program.has_loops || block + 1 == blocks;
            for index in start as usize..end as usize {
                // SAFETY: the group is within the masks.
                let selected = unsafe { self.memory.selected.add(index).read() };
                if selected != 0 || self.program.mode != Mode::Ended {
                    self.groups.push(index, block, segment, selected);
                }
                if self.groups.count == BATCH || self.groups.count > 0 && ends_batch && index + 1 == end as usize {
                    self.groups.pad();
                    self.interpret(simd, steps)?;
                    self.finish(simd);
                    self.groups = Groups::NONE;
                }
            }
        }
        Some(())
    }

    /// `None` if it has been told to give up.
    #[inline(always)]
    fn interpret<S: Simd>(&mut self, simd: S, steps: &[Step]) -> Option<()> {
        let (memory, slots) = (self.memory, self.slots);
        let empty: Batch<S, BATCH> = [u32x16::splat(simd, 0); BATCH];
        let (mut accumulator, mut rest) = (empty, steps.iter());
        while let Some(step @ Step { args, form, .. }) = rest.next() {
            if step.fetches {
                each_group!(accumulator, |group| slots.get(args[0], group).load(simd));
            }
            let operands = Operands { simd, accumulator: &mut accumulator, slots, args, form };
            // SAFETY: the contract covers each of the tape's columns.
            let column = |slot: u32| unsafe { memory.columns.add(slot as usize).read() };
            match step.op {
                _ if let Some(primitive) = step.primitive => primitive.apply(simd, operands),
                Op::Select(test) => operands.select(test),
                Op::Variable | Op::Assign | Op::Answer(_) => {}
                Op::Load(slot) => {
                    let start = column(slot);
                    each_group!(accumulator, |group| {
                        let place = start.wrapping_add(self.groups.indices[group]);
                        prefetch(place.wrapping_add(2 * BATCH));
                        // SAFETY: the group is within the column.
                        unsafe { place.read() }.load(simd)
                    })
                }
                Op::Store(slot) => {
                    let flushed = u32x16::splat(simd, if self.program.holds_floats[slot as usize] { !SIGN } else { 0 });
                    let start = column(slot);
                    // A group that is repeated gets its own values last.
                    for group in (0..BATCH).rev() {
                        let lanes = Lanes(flush(simd, accumulator[group], flushed).to_array());
                        // SAFETY: the group is within the column, and is this thread's to write.
                        unsafe { start.add(self.groups.indices[group]).write(lanes) };
                    }
                }
                Op::Row(offset) => each_group!(accumulator, |group| {
                    u32x16::splat(simd, self.row_word(self.groups.segments[group] * memory.row_width, offset))
                }),
                Op::RowStart => {
                    each_group!(accumulator, |group| accumulator[group].min(memory.last_row) * memory.row_width)
                }
                Op::Lookup { table, offset, is_shared: true } => {
                    each_group!(accumulator, |group| u32x16::splat(
                        simd,
                        self.look_up(table, offset, accumulator[group].to_array()[0])
                    ));
                }
                Op::RowGather(_) | Op::Lookup { .. } => {
                    let mut words = [Lanes::default(); BATCH];
                    each_group!(words, |group| Lanes(accumulator[group].to_array()));
                    self.gather(step.op, &mut words);
                    each_group!(accumulator, |group| words[group].load(simd));
                }
                Op::Mask { mask, test, wanted } => {
                    let lanes = self.among_selected(operands.lanes_where(test, wanted));
                    let bits = if mask == Mask::Ends { &mut self.groups.ends } else { &mut self.groups.recorded };
                    each_group!(bits, |group| bits[group] | lanes[group]);
                }
                Op::Skip { test, wanted } | Op::Enter { test, wanted } => {
                    if self.among_selected(operands.lanes_where(test, wanted)) == [0; BATCH] {
                        rest = steps[step.target as usize..].iter();
                    }
                }
                // After each call, the accumulator is emptied, so that it needn't be saved.
                Op::Repeat { of, test, wanted } => {
                    if self.among_selected(operands.lanes_where(test, wanted)) != [0; BATCH] {
                        let after = rest.len();
                        rest = steps[step.target as usize..].iter();
                        self.output.spend((rest.len() - after) * self.groups.count, of)?;
                    }
                    accumulator = empty;
                }
                Op::Report { action, test, wanted } => {
                    let lanes = self.among_selected(operands.lanes_where(test, wanted));
                    self.report(action, &self.program.arguments[step.target as usize], lanes)?;
                    accumulator = empty;
                }
                Op::Ask(question) => {
                    self.ask(question, &self.program.arguments[step.target as usize])?;
                    accumulator = empty;
                }
                Op::Primitive(_)
                | Op::Constant(_)
                | Op::Export(_)
                | Op::Argument(_)
                | Op::Operand(_)
                | Op::Keep
                | Op::Resume => {}
            }
            if step.saves {
                let out = step.out;
                for (group, value) in accumulator.iter().enumerate() {
                    slots.set(out, group, Lanes(value.to_array()));
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn among_selected(&self, mut lanes: [u16; BATCH]) -> [u16; BATCH] {
        each_group!(lanes, |group| lanes[group] & self.groups.selected[group]);
        lanes
    }

    #[inline(always)]
    fn row_word(&self, start: u32, offset: u32) -> u32 {
        // SAFETY: the contract covers each group's row. An index into the rows has been clamped.
        unsafe { self.memory.rows.add(start as usize + offset as usize).read() }
    }

    #[inline(always)]
    fn look_up(&self, table: u32, offset: u32, index: u32) -> u32 {
        // SAFETY: the contract covers each of the tape's tables, and the index is clamped to the table.
        unsafe {
            let Table { words, last } = self.memory.tables.add(table as usize).read();
            words.add(index.wrapping_add(offset).min(last) as usize).read()
        }
    }

    /// Replaces each index by the word that a `Lookup` or a `RowGather` finds there.
    #[inline(never)]
    fn gather(&self, op: Op, indices: &mut [Lanes; BATCH]) {
        let indices: &mut [u32] = bytemuck::cast_slice_mut(&mut indices[..self.groups.count]);
        match op {
            Op::Lookup { table, offset, .. } => {
                indices.iter_mut().for_each(|it| *it = self.look_up(table, offset, *it))
            }
            Op::RowGather(offset) => indices.iter_mut().for_each(|it| *it = self.row_word(*it, offset)),
            _ => unreachable!("{op:?} gathers nothing"),
        }
    }

    #[inline(never)]
    fn report(&mut self, action: u32, exports: &[Slot], lanes: [u16; BATCH]) -> Option<()> {
        for (group, lanes) in lanes.into_iter().enumerate().filter(|each| each.1 != 0) {
            self.record(group, lanes, action, exports);
            self.output.pause_if_full()?;
        }
        Some(())
    }

    #[inline(always)]
    fn record(&mut self, group: usize, lanes: u16, action: u32, exports: &[Slot]) {
        let Output { records, record_size, recorded, .. } = &mut self.output;
        let record = &mut records[*recorded..][..*record_size];
        record[0].0[Header::SEGMENT] = self.groups.segments[group];
        record[0].0[Header::GROUP] = self.groups.indices[group] as u32;
        record[0].0[Header::MASK] = lanes.into();
        record[0].0[Header::ACTION] = action;
        record[1..].iter_mut().zip(exports).for_each(|(lanes, &slot)| *lanes = self.slots.get(slot, group));
        *recorded += *record_size;
    }

    #[inline(never)]
    fn ask(&mut self, question: u32, given: &[Slot]) -> Option<()> {
        for group in 0..self.groups.count {
            let exchange = &mut *self.output.exchange;
            exchange.iter_mut().zip(given).for_each(|(word, &slot)| *word = self.slots.get(slot, group));
            self.output.supervisor.ask(question as usize, self.groups.selected[group], exchange).then_some(())?;
            let answers = self.program.answers.iter().zip(&exchange[Question::GIVEN..]);
            answers.for_each(|(&slot, &answer)| self.slots.set(slot, group, answer));
        }
        Some(())
    }

    /// Does what follows the instructions, for one batch.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S) {
        let (program, memory, slots) = (self.program, self.memory, self.slots);
        for group in 0..self.groups.count {
            let Groups { indices, blocks, selected, ends, recorded, .. } = &self.groups;
            let (block, selected) = (&mut self.output.blocks[blocks[group]], selected[group]);
            let recorded = if program.records_all { selected } else { recorded[group] };
            if program.ends_lives {
                block.ended += ends[group].count_ones();
                // SAFETY: the group is within the masks, and is this thread's to write.
                unsafe {
                    memory.selected.add(indices[group]).write(selected ^ ends[group]);
                    memory.ended.add(indices[group]).write(ends[group]);
                }
            }
            if program.mode == Mode::Sprites {
                let export = |number: usize| slots.get(program.exports[number], group);
                let fields = [export(0), export(1), export(2), export(3), export(4), export(5), export(6), export(7)];
                let (sprites, mut discarded) = (transpose(simd, fields), Sprite::default());
                let mut place = block.sprite as usize;
                // A branch on each lane would often be mispredicted.
                for (lane, &sprite) in sprites.iter().enumerate() {
                    let is_selected = selected >> lane & 1 != 0;
                    let to = select_unpredictable(is_selected, memory.sprites.wrapping_add(place), &raw mut discarded);
                    // SAFETY: the block has room for each of its selected particles.
                    unsafe { to.write(sprite) };
                    place += usize::from(is_selected);
                }
                block.sprite = place as u32;
            } else if recorded != 0 && !program.exports.is_empty() {
                self.record(group, recorded, Header::WHOLE, &program.exports);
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

const SIGN: u32 = 1 << 31;

/// Clears the `flushed` bits of each denormal float, which machine code takes as zero. A velocity that decays would otherwise stay
/// a denormal for a long time, and on some processors each costs a hundred cycles.
#[inline(always)]
fn flush<S: Simd>(simd: S, words: u32x16<S>, flushed: u32x16<S>) -> u32x16<S> {
    let is_denormal: u32x16<S> = (words & 0x7f80_0000).simd_eq(u32x16::splat(simd, 0)).to_vector().bitcast();
    words & !(is_denormal & flushed)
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

impl Routine for Interpreted {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        // SAFETY: by this function's contract.
        dispatch!(self.level, simd => unsafe { self.run_with(simd, memory, blocks, buffers, supervisor) })
    }
}

impl Interpreted {
    /// # Safety
    /// As for [`Routine::run`].
    #[inline(always)]
    unsafe fn run_with<S: Simd>(
        &self,
        simd: S,
        memory: &Memory,
        blocks: &mut [Block],
        Buffers { scratch, records, exchange }: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        let program = &self.program;
        exchange.resize(Question::GIVEN + program.answers.len(), Lanes::default());
        let record_size = program.record_size;
        let output = Output { blocks, records, record_size, recorded: 0, exchange, supervisor, fuel: FUEL };
        macro_rules! run_in_batches_of {
            ($batch:ident) => {{
                let size = (program.constants.len() + program.registers) * $batch;
                scratch.resize(scratch.len().max(size), Lanes::default());
                // SAFETY: the scratch memory has room for all the program's slots, and is borrowed until this call ends.
                let slots = unsafe { Slots::<$batch>::new(scratch.as_mut_ptr()) };
                let mut machine = Machine { program, memory, slots, groups: Groups::NONE, output };
                machine.run(simd, &self.steps).map_or(0, |()| machine.output.recorded)
            }};
        }
        if const { size_of::<S::u32s>() == size_of::<Lanes>() } {
            run_in_batches_of!(WIDE_BATCH)
        } else {
            run_in_batches_of!(USUAL_BATCH)
        }
    }
}
