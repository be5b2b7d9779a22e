//! The back end that runs anywhere: it interprets a tape, one instruction at a time on a batch of groups.
//!
//! An instruction on a group costs little more than its loads and its store, so the interpreter avoids both where it can. A
//! value that is the same for the whole batch is worked out for one group only, and a column is read where it lies.

mod operands;

use std::hint::select_unpredictable;

use bytemuck::cast;
use fearless_simd::{Level, f32x16, prelude::*};

pub use self::operands::View;
use self::operands::{BATCH, Operands, REGISTER, lanes_where};
use super::{
    program::{Operation, Program, Slot},
    routine::{Backend, Block, Buffers, FUEL, Header, Memory, RECORDS_PER_PAUSE, Routine, Supervisor, Table},
    tape::{Apply, Mask, Mode, Op, Primitive, Question, Tape, Test},
};
use crate::{
    Sprite,
    ir::LoopId,
    prefetch::prefetch,
    store::{LANES, Lanes},
};

pub struct Interpreter(pub Level);

impl Backend for Interpreter {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        Some(Box::new(Interpreted { level: self.0, program: Program::new(tape) }))
    }
}

struct Interpreted {
    level: Level,
    program: Program,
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

/// A program as it runs. Its blocks meet the contract of [`Routine::run`].
struct Machine<'a> {
    program: &'a Program,
    memory: &'a Memory,
    /// By slot.
    views: &'a mut [View],
    /// Where the scratch memory would start if the constants were registers too.
    slots_start: *mut Lanes,
    output: Output<'a>,
}

impl Machine<'_> {
    #[inline(always)]
    fn view(&self, slot: Slot) -> View {
        // SAFETY: there is a view for each of the program's slots.
        unsafe { *self.views.get_unchecked(slot as usize) }
    }

    #[inline(always)]
    fn register(&self, slot: Slot) -> *mut Lanes {
        self.slots_start.wrapping_add(slot as usize * REGISTER)
    }

    /// Gives a register its next value's place.
    #[inline(always)]
    fn result(&mut self, slot: Slot, args: [View; 4], count: usize, is_uniform: bool) -> Operands {
        // SAFETY: only a register gets a result, and no batch is empty or too long.
        unsafe {
            let (operands, view) = Operands::new(args, self.register(slot), count, is_uniform);
            *self.views.get_unchecked_mut(slot as usize) = view;
            operands
        }
    }

    /// `None` if it has been told to give up.
    #[inline(always)]
    fn interpret<S: Simd>(&mut self, simd: S, groups: &mut [Group]) -> Option<()> {
        let (program, memory, count) = (self.program, self.memory, groups.len());
        let is_one_segment = groups[0].segment == groups[count - 1].segment;
        let is_unbroken = is_one_segment && count == BATCH && groups[count - 1].index == groups[0].index + BATCH - 1;
        let mut next = 0;
        while let Some(&Operation { ref op, out, args: ref slots, target, is_in_place }) = program.operations.get(next)
        {
            next += 1;
            if let Op::Primitive(primitive) = *op {
                let args = [self.view(slots[0]), self.view(slots[1]), self.view(slots[2]), self.view(slots[2])];
                let is_uniform = args[0].is_uniform() & args[1].is_uniform() & args[2].is_uniform();
                primitive.apply(Primitive::can_fuse(simd.level()), self.result(out, args, count, is_uniform));
                continue;
            }
            let args = [self.view(slots[0]), self.view(slots[1]), self.view(slots[2]), self.view(slots[3])];
            let is_uniform = args[0].is_uniform() & args[1].is_uniform() & args[2].is_uniform() & args[3].is_uniform();
            macro_rules! result {
                () => {
                    self.result(out, args, count, is_uniform)
                };
            }
            let column = |slot: u32, group: &Group| {
                // SAFETY: the contract covers each group's columns.
                unsafe { memory.columns.add(slot as usize).read().add(group.index) }
            };
            let row_word = |start: u32, offset: u32| {
                // SAFETY: the contract covers each group's row. An index into the row has been clamped.
                unsafe { memory.rows.add(start as usize + offset as usize).read() }
            };
            // SAFETY: the contract covers each of the tape's tables.
            let table = |number: u32| unsafe { memory.tables.add(number as usize).read() };
            match *op {
                // Each gets a loop of its own.
                Op::Select(Test::Equal) => result!().select(simd, Test::Equal),
                Op::Select(Test::Less) => result!().select(simd, Test::Less),
                Op::Select(Test::LessEqual) => result!().select(simd, Test::LessEqual),
                Op::Variable | Op::Assign | Op::Answer(_) => result!().with(|value, _, _| value),
                Op::Load(slot) if is_in_place && is_unbroken => {
                    let start = column(slot, &groups[0]);
                    (BATCH..2 * BATCH).for_each(|ahead| prefetch(start.wrapping_add(ahead)));
                    // SAFETY: the batch's groups follow each other in the column.
                    self.views[out as usize] = unsafe { View::of_batch(start) };
                }
                Op::Load(slot) => self.result(out, args, count, false).map(
                    #[inline(always)]
                    |at, _| {
                        prefetch(column(slot, &groups[at]).wrapping_add(BATCH));
                        // SAFETY: the group is within the column.
                        unsafe { column(slot, &groups[at]).read() }
                    },
                ),
                Op::Store(slot) if is_unbroken => {
                    // SAFETY: the batch's groups follow each other in the column, and are this thread's to write.
                    let (stored, _) = unsafe { Operands::new(args, column(slot, &groups[0]), BATCH, false) };
                    match program.holds_floats[slot as usize] {
                        true => stored.map_words(flush),
                        false => stored.map_words(|word| word),
                    }
                }
                Op::Store(slot) => {
                    let (holds_floats, start) = (program.holds_floats[slot as usize], column(slot, &Group::default()));
                    for (at, group) in groups.iter().enumerate() {
                        let lanes = args[0].get(at);
                        // SAFETY: the group is within the column, and is this thread's to write.
                        unsafe {
                            start.add(group.index).write(if holds_floats { Lanes(lanes.0.map(flush)) } else { lanes })
                        };
                    }
                }
                Op::Row(offset) => self.result(out, args, count, is_one_segment).map(
                    #[inline(always)]
                    |at, _| Lanes::splat(row_word(groups[at].segment * memory.row_width, offset)),
                ),
                Op::RowStart => result!().map_words(|row| row.min(memory.last_row) * memory.row_width),
                Op::RowGather(offset) => result!().map_words(|start| row_word(start, offset)),
                Op::Lookup { table: number, offset, is_shared } => {
                    let Table { words, last } = table(number);
                    // SAFETY: the index is clamped to the table.
                    let word = |index: u32| unsafe { words.add(index.wrapping_add(offset).min(last) as usize).read() };
                    match is_shared {
                        true => result!().with(|indices, _, _| Lanes::splat(word(indices.0[0]))),
                        false => result!().map_words(word),
                    }
                }
                Op::Mask { mask, test, wanted } => {
                    for (at, group) in groups.iter_mut().enumerate() {
                        let bits = if mask == Mask::Ends { &mut group.ends } else { &mut group.recorded };
                        *bits |= lanes_where(simd, &args, test, wanted, at) & group.selected;
                    }
                }
                Op::Ask(question) => self.ask(question, &program.arguments[target as usize], groups)?,
                Op::Skip { test, wanted } | Op::Enter { test, wanted } => {
                    next = if holds_for_any(simd, &args, test, wanted, groups) { next } else { target as usize };
                }
                Op::Repeat { of, test, wanted } => {
                    if holds_for_any(simd, &args, test, wanted, groups) {
                        self.output.spend((next - target as usize) * count, of)?;
                        next = target as usize;
                    }
                }
                Op::Report { action, test, wanted } => {
                    for (at, group) in groups.iter().enumerate() {
                        let mask = lanes_where(simd, &args, test, wanted, at) & group.selected;
                        if mask != 0 {
                            let exports = program.arguments[target as usize].iter();
                            self.output.record(group, mask, action, exports.map(|&it| self.views[it as usize].get(at)));
                            self.output.pause_if_full()?;
                        }
                    }
                }
                _ => unreachable!("{op:?} is no operation"),
            }
        }
        Some(())
    }

    #[inline(never)]
    fn ask(&mut self, question: u32, given: &[Slot], groups: &[Group]) -> Option<()> {
        for (at, group) in groups.iter().enumerate() {
            let exchange = &mut *self.output.exchange;
            exchange.iter_mut().zip(given).for_each(|(word, &slot)| *word = self.views[slot as usize].get(at));
            self.output.supervisor.ask(question as usize, group.selected, exchange).then_some(())?;
            for (&slot, &answer) in self.program.answers.iter().zip(&self.output.exchange[Question::GIVEN..]) {
                // SAFETY: the slot is a register's, and a view of its batch.
                unsafe { self.register(slot).add(at).write(answer) };
            }
        }
        Some(())
    }

    /// Does what follows the instructions, for one batch.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, groups: &[Group]) {
        let Self { program, memory, views, output, .. } = self;
        for (at, group) in groups.iter().enumerate() {
            let block = &mut output.blocks[group.block];
            let export = |number: usize| views[program.exports[number] as usize].get(at);
            let recorded = if program.records_all { group.selected } else { group.recorded };
            if program.ends_lives {
                block.ended += group.ends.count_ones();
                // SAFETY: the group is within the masks, and is this thread's to write.
                unsafe {
                    memory.selected.add(group.index).write(group.selected ^ group.ends);
                    memory.ended.add(group.index).write(group.ends);
                }
            }
            if program.mode == Mode::Sprites {
                let fields = [export(0), export(1), export(2), export(3), export(4), export(5), export(6), export(7)];
                let (sprites, mut discarded) = (transpose(simd, fields), Sprite::default());
                let mut place = block.sprite as usize;
                // A branch on each lane would often be mispredicted.
                for (lane, &sprite) in sprites.iter().enumerate() {
                    let is_selected = group.selected >> lane & 1 != 0;
                    let to = select_unpredictable(is_selected, memory.sprites.wrapping_add(place), &raw mut discarded);
                    // SAFETY: the block has room for each of its selected particles.
                    unsafe { to.write(sprite) };
                    place += usize::from(is_selected);
                }
                block.sprite = place as u32;
            } else if recorded != 0 && !program.exports.is_empty() {
                output.record(group, recorded, Header::WHOLE, (0..program.exports.len()).map(export));
            }
        }
    }
}

#[inline(always)]
fn holds_for_any<S: Simd>(simd: S, args: &[View; 4], test: Test, wanted: bool, groups: &[Group]) -> bool {
    for (at, group) in groups.iter().enumerate() {
        if lanes_where(simd, args, test, wanted, at) & group.selected != 0 {
            return true;
        }
    }
    false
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

/// Makes a denormal float zero, as machine code does. A velocity that decays would otherwise stay one for a long time,
/// and on some processors each costs a hundred cycles.
#[inline(always)]
fn flush(word: u32) -> u32 {
    word & if word & 0x7f80_0000 == 0 { 1 << 31 } else { u32::MAX }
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

impl Routine for Interpreted {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        let (program, Buffers { scratch, records, exchange, views }) = (&self.program, buffers);
        exchange.resize(Question::GIVEN + program.answers.len(), Lanes::default());
        scratch.resize(scratch.len().max(program.registers * REGISTER), Lanes::default());
        let scratch = scratch.as_mut_ptr();
        views.clear();
        // SAFETY: the constants and the scratch memory outlast this call, and the next call makes its own views.
        unsafe {
            views.extend(program.constants.iter().map(|constant| View::of_one(constant)));
            views.extend((0..program.registers).map(|register| View::of_batch(scratch.add(register * REGISTER))));
        }
        let record_size = program.record_size;
        let output = Output { blocks, records, record_size, recorded: 0, exchange, supervisor, fuel: FUEL };
        let slots_start = scratch.wrapping_sub(program.constants.len() * REGISTER);
        let mut machine = Machine { program, memory, views, slots_start, output };
        let run_batch = |machine: &mut Machine, groups: &mut [Group]| {
            dispatch!(self.level, simd => {
                let has_finished = machine.interpret(simd, groups).is_some();
                if has_finished {
                    machine.finish(simd, groups);
                }
                has_finished
            })
        };
        let mut batch = [Group::default(); BATCH];
        let (mut count, blocks) = (0, machine.output.blocks.len());
        for block in 0..blocks {
            let Block { start, end, segment, .. } = machine.output.blocks[block];
            // A loop's passes may be counted once for all of a segment's particles.
            let ends_batch = program.has_loops || block + 1 == blocks;
            for index in start as usize..end as usize {
                // SAFETY: the group is within the masks.
                let selected = unsafe { memory.selected.add(index).read() };
                batch[count] = Group { index, block, segment, selected, ends: 0, recorded: 0 };
                count += usize::from(selected != 0 || program.mode != Mode::Ended);
                let is_due = count == BATCH || count > 0 && ends_batch && index + 1 == end as usize;
                if is_due && !run_batch(&mut machine, &mut batch[..std::mem::take(&mut count)]) {
                    return 0;
                }
            }
        }
        machine.output.recorded
    }
}
