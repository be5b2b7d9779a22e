//! The back end that runs anywhere: it interprets a tape, one instruction at a time on a batch of groups.
//!
//! An instruction on a group costs little more than its loads and its store, so the interpreter is an accumulator machine. Each
//! result stays in vector registers, and goes through memory only if something other than the next instruction reads it.

#[macro_use]
mod batch;
mod groups;
mod sprites;
mod steps;

use std::slice::Iter;

use fearless_simd::{Level, prelude::*, u32x16};

use self::{
    batch::{Batch, HAS_SPECIAL_CASES, Operands, Slots, USUAL_BATCH, Uniformity, WIDE_BATCH},
    groups::Groups,
    sprites::write_sprites,
    steps::{PREFETCHES_PER_COLUMN, Step, Steps},
};
use super::{
    program::{Program, Slot},
    routine::{Backend, Block, Buffers, FUEL, Header, Memory, RECORDS_PER_PAUSE, Routine, Supervisor, Table},
    tape::{Mask, Mode, Op, Question, Tape},
};
use crate::{
    ir::LoopId,
    prefetch::{CAN_PREFETCH, prefetch},
    store::Lanes,
};

#[derive(Debug)]
pub struct Interpreter(pub Level);

impl Backend for Interpreter {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        let program = Program::new(tape);
        let steps = Steps::new(&program);
        Some(Box::new(Interpreted { level: self.0, steps, program: Program { operations: Vec::new(), ..program } }))
    }
}

struct Interpreted {
    level: Level,
    /// The steps take the place of the program's operations.
    program: Program,
    steps: Steps,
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
    fn run<S: Simd>(&mut self, simd: S, Steps { steps, constants_read_whole, .. }: &Steps) -> Option<()> {
        let slots = self.slots;
        for ((slot, constant), &is_read_whole) in (0..).zip(&self.program.constants).zip(constants_read_whole) {
            let constant = Lanes(constant.load(simd).to_array());
            slots.set(slot, 0, constant);
            if is_read_whole {
                (1..BATCH).for_each(|group| slots.set(slot, group, constant));
            }
        }
        let blocks = self.output.blocks.len();
        for block in 0..blocks {
            let Block { start, end, segment, .. } = self.output.blocks[block];
            // A loop's passes may be counted once for all of a segment's particles.
            let ends_batch = self.program.has_loops || block + 1 == blocks;
            let (mut next, end, takes_all) = (start as usize, end as usize, self.program.mode != Mode::Ended);
            while next < end {
                let masks = self.memory.selected.wrapping_add(next);
                if HAS_SPECIAL_CASES && takes_all && self.groups.count == 0 && end - next >= BATCH {
                    // SAFETY: the block's groups are within the masks.
                    self.groups.fill(next, block, segment, unsafe { masks.cast::<[u16; BATCH]>().read() });
                    next += BATCH;
                } else {
                    // SAFETY: as above.
                    let selected = unsafe { masks.read() };
                    if selected != 0 || takes_all {
                        self.groups.push(next, block, segment, selected);
                    }
                    next += 1;
                }
                if self.groups.count == BATCH || self.groups.count > 0 && ends_batch && next == end {
                    self.groups.pad();
                    self.interpret(simd, steps)?;
                    self.finish(simd);
                    self.groups.clear();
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
        let (has_one_segment, are_adjacent) = (self.groups.have_one_segment(), self.groups.are_adjacent());
        let uniform_from = if has_one_segment { Uniformity::Segment } else { Uniformity::Constant };
        let next_batch = self.groups.indices[self.groups.count - 1] + 1;
        // SAFETY: the contract covers each of the tape's columns.
        let column = |slot: u32| unsafe { memory.columns.add(slot as usize).read() };
        /// Evaluates `$body`, in which `$place` gives the address of each group in a column. Adjacent groups have their own copy.
        macro_rules! in_column {
            ($slot:expr, |$place:ident| $body:expr) => {{
                let (start, indices) = (column($slot), &self.groups.indices);
                if HAS_SPECIAL_CASES && are_adjacent {
                    let first = start.wrapping_add(indices[0]);
                    let $place = |group: usize| first.wrapping_add(group);
                    $body
                } else {
                    let $place = |group: usize| start.wrapping_add(indices[group]);
                    $body
                }
            }};
        }
        while let Some(step @ Step { args, form, .. }) = rest.next() {
            if CAN_PREFETCH && let Some((slot, share)) = step.prefetch {
                let groups = BATCH.div_ceil(PREFETCHES_PER_COLUMN);
                let first = column(slot.into()).wrapping_add(next_batch + groups * usize::from(share));
                (0..groups).for_each(|group| prefetch(first.wrapping_add(group)));
            }
            if step.fetches {
                each_group!(accumulator, |group| slots.get(args[0], group).load(simd));
            }
            let operands = Operands { simd, accumulator: &mut accumulator, slots, args, form, uniform_from };
            match step.op {
                _ if let Some(primitive) = step.primitive => primitive.apply(simd, operands),
                Op::Select(test) => operands.select(test),
                Op::Variable | Op::Assign | Op::Answer(_) => {}
                Op::Load(slot) => in_column!(slot, |place| {
                    // SAFETY: each group is within the column.
                    each_group!(accumulator, |group| unsafe { place(group).read() }.load(simd))
                }),
                Op::Store(slot) => {
                    let flushed = u32x16::splat(simd, if self.program.holds_floats[slot as usize] { !SIGN } else { 0 });
                    // A group that is repeated gets its own values last.
                    in_column!(slot, |place| for group in (0..BATCH).rev() {
                        let lanes = Lanes(flush(simd, accumulator[group], flushed).to_array());
                        // SAFETY: the group is within the column, and is this thread's to write.
                        unsafe { place(group).write(lanes) };
                    })
                }
                Op::Row(offset) if HAS_SPECIAL_CASES && has_one_segment => {
                    let word = self.row_word(self.groups.segments[0] * memory.row_width, offset);
                    accumulator = [u32x16::splat(simd, word); BATCH];
                    if !step.is_read_whole {
                        slots.set(step.out, 0, Lanes::splat(word));
                        continue;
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
                Op::Mask { test, wanted, .. }
                | Op::Skip { test, wanted }
                | Op::Enter { test, wanted }
                | Op::Repeat { test, wanted, .. }
                | Op::Report { test, wanted, .. } => {
                    let lanes = self.among_selected(operands.lanes_where(test, wanted));
                    self.act(step, lanes, steps, &mut rest)?;
                    // After each call, the accumulator is emptied, so that it needn't be saved.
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

    /// Does what a step does for the `lanes` where its test holds. A jump changes the `rest` of the `steps`.
    #[inline(always)]
    fn act<'s>(
        &mut self,
        step: &Step,
        lanes: [u16; BATCH],
        steps: &'s [Step],
        rest: &mut Iter<'s, Step>,
    ) -> Option<()> {
        let (target, has_lanes) = (step.target as usize, lanes != [0; BATCH]);
        match step.op {
            Op::Mask { mask, .. } => {
                let bits = if mask == Mask::Ends { &mut self.groups.ends } else { &mut self.groups.recorded };
                each_group!(bits, |group| bits[group] | lanes[group]);
            }
            Op::Skip { .. } | Op::Enter { .. } if !has_lanes => *rest = steps[target..].iter(),
            Op::Repeat { of, .. } if has_lanes => {
                let after = std::mem::replace(rest, steps[target..].iter()).len();
                self.output.spend((rest.len() - after) * self.groups.count, of)?;
            }
            Op::Report { action, .. } => self.report(action, &self.program.arguments[target], lanes)?,
            _ => {}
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
        let program = self.program;
        if program.ends_lives {
            self.end_lives();
        }
        if program.mode == Mode::Sprites {
            return self.add_sprites(simd);
        }
        let recorded = if program.records_all { self.groups.selected } else { self.groups.recorded };
        if !program.exports.is_empty() && recorded.iter().fold(0, |all, lanes| all | lanes) != 0 {
            for (group, lanes) in recorded.into_iter().enumerate().filter(|each| each.1 != 0) {
                self.record(group, lanes, Header::WHOLE, &program.exports);
            }
        }
    }

    #[inline(always)]
    fn end_lives(&mut self) {
        let (Groups { count, indices, blocks, selected, ends, .. }, memory) = (&self.groups, self.memory);
        if HAS_SPECIAL_CASES && self.groups.are_adjacent() {
            let mut left = *selected;
            each_group!(left, |group| left[group] ^ ends[group]);
            // All the blocks of a segment count for the same span.
            self.output.blocks[blocks[0]].ended += ends.iter().map(|lanes| lanes.count_ones()).sum::<u32>();
            // SAFETY: the groups are within the masks, and are this thread's to write.
            unsafe {
                memory.selected.add(indices[0]).cast::<[u16; BATCH]>().write(left);
                memory.ended.add(indices[0]).cast::<[u16; BATCH]>().write(*ends);
            }
            return;
        }
        for group in 0..*count {
            self.output.blocks[blocks[group]].ended += ends[group].count_ones();
            // SAFETY: as above.
            unsafe {
                memory.selected.add(indices[group]).write(selected[group] ^ ends[group]);
                memory.ended.add(indices[group]).write(ends[group]);
            }
        }
    }

    #[inline(always)]
    fn add_sprites<S: Simd>(&mut self, simd: S) {
        let (slots, sprites) = (self.slots, self.memory.sprites);
        let exports: [Slot; 8] = *self.program.exports.first_chunk().expect("they are a sprite's words");
        for group in 0..self.groups.count {
            let block = &mut self.output.blocks[self.groups.blocks[group]];
            let export = |number: usize| slots.get(exports[number], group);
            let fields = [export(0), export(1), export(2), export(3), export(4), export(5), export(6), export(7)];
            let first = sprites.wrapping_add(block.sprite as usize);
            // SAFETY: the block has room for each of its selected particles.
            block.sprite += unsafe { write_sprites(simd, fields, self.groups.selected[group], first) } as u32;
        }
    }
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
