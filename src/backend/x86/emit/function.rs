//! The two loops round a body, and what they do before and after each group.

use std::mem::offset_of;

use iced_x86::{
    Code::*,
    Encoder, Instruction,
    Register::{self, AX, DX, EAX, EBP, R12, R13, R14, R15, RAX, RBP, RBX},
};

use super::{assembler::*, comparisons::Comparisons};
use crate::{
    Sprite,
    backend::{
        routine::{Block, Header},
        tape::{Mask, Mode, Tape},
        x86::{
            body::{Body, Kind, Value},
            codes::Set,
            context::Context,
            order::interleave,
            registers::Registers,
        },
    },
    store::LANES,
};

/// The registers that the caller expects back.
const PRESERVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];
/// How far ahead memory is asked for, in bytes of a column and of sprites. Spans lie in order, so this runs on from
/// one into the next.
const COLUMNS_AHEAD: usize = 12 * GROUP_BYTES;
const SPRITES_AHEAD: usize = 2048;
/// The values that reordering may keep alive. A value that spills to memory costs less than a processor that waits. A long loop,
/// such as one of noise, has more chains than that to advance together.
const MOST_ALIVE: usize = 16;
const LONG_LOOP: usize = 600;

pub struct Function {
    pub bytes: Vec<u8>,
    /// Groups of memory that it needs for values that don't fit in registers.
    pub spills: usize,
}

/// A cache line that each turn of the loop asks for.
#[derive(Clone, Copy)]
enum Prefetch {
    Column { slot: u32, group: usize },
    Sprites(usize),
}

/// If it `is_unrolled`, which needs AVX-512, the function takes two groups at a time for as long as a block has two left.
pub fn function(tape: &Tape, body: &mut Body, set: Set, is_unrolled: bool) -> Function {
    let [before, mut within] = body.schedule();
    let mut for_two = Vec::new();
    if set == Set::Avx2 {
        within = body.doubled(&within);
    } else if is_unrolled {
        for_two = body.doubled(&within);
        for_two = interleave(body, &for_two, MOST_ALIVE);
    }
    let within = interleave(body, &within, if within.len() > LONG_LOOP { 2 * MOST_ALIVE } else { MOST_ALIVE });
    let registers = Registers::new(body, before.iter().chain(&for_two).chain(&within).copied(), set.registers());
    let mut assembler = Assembler {
        body,
        set,
        registers,
        bytes: Vec::new(),
        encoder: Encoder::new(64),
        groups: 1,
        second: false,
        comparisons: Comparisons::default(),
        skip: None,
        loops: Vec::new(),
        pauses: Vec::new(),
        record_bytes: tape.record_size() * GROUP_BYTES,
    };
    assembler.enter();
    let next_block = assembler.bytes.len();
    assembler.start_block(tape, &before, if is_unrolled { &for_two } else { &within });
    let none_left = is_unrolled.then(|| assembler.each_two_groups(tape, &for_two));
    assembler.each_group(tape, &within);
    none_left.into_iter().for_each(|jump| assembler.land(jump));
    assembler.leave(next_block);
    Function { spills: assembler.registers.memory, bytes: assembler.bytes }
}

fn of_block(offset: usize) -> iced_x86::MemoryOperand {
    at(BLOCK, offset)
}

impl Assembler<'_> {
    fn enter(&mut self) {
        PRESERVED.iter().for_each(|&register| emit!(self, Push_r64, register));
        emit!(self, VEX_Vstmxcsr_m32, field!(own.saved_mode));
        emit!(self, VEX_Vldmxcsr_m32, field!(own.mode));
        emit!(self, Mov_r64_rm64, BLOCK, field!(blocks));
        emit!(self, Mov_r64_rm64, COLUMNS, field!(memory.columns));
        emit!(self, Mov_r64_rm64, CONSTANTS, field!(constants));
        emit!(self, Mov_r64_rm64, SPILLS, field!(scratch));
        emit!(self, Mov_r64_rm64, RECORD, field!(records));
    }

    fn leave(&mut self, next_block: usize) {
        emit!(self, Add_rm64_imm32, BLOCK, size_of::<Block>() as i32);
        emit!(self, Cmp_r64_rm64, BLOCK, field!(blocks_end));
        self.encode(Instruction::with_branch(Jb_rel32_64, next_block as u64));
        let exit = self.bytes.len();
        emit!(self, Mov_rm64_r64, field!(records), RECORD);
        emit!(self, VEX_Vldmxcsr_m32, field!(own.saved_mode));
        emit!(self, VEX_Vzeroupper);
        PRESERVED.iter().rev().for_each(|&register| emit!(self, Pop_r64, register));
        emit!(self, Retnq);
        self.pausing_code(exit);
    }

    /// Finds the block's row and sprites, and computes what is the same for all its groups.
    fn start_block(&mut self, tape: &Tape, before: &[Value], within: &[Value]) {
        emit!(self, Mov_r32_rm32, EAX, of_block(offset_of!(Block, segment)));
        emit!(self, Imul_r32_rm32, EAX, field!(memory.row_width));
        emit!(self, Mov_r64_rm64, ROW, field!(memory.rows));
        emit!(self, Lea_r64_m, ROW, indexed(ROW, RAX, size_of::<u32>() as u32, 0));
        emit!(self, Mov_r32_rm32, EBP, of_block(offset_of!(Block, start)));
        if tape.mode == Mode::Sprites {
            emit!(self, Mov_r32_rm32, EAX, of_block(offset_of!(Block, sprite)));
            emit!(self, Shl_rm64_imm8, RAX, size_of::<Sprite>().ilog2());
            emit!(self, Mov_r64_rm64, SPRITE, field!(memory.sprites));
            emit!(self, Add_r64_rm64, SPRITE, RAX);
        }
        // A script's own loops have more use for the registers.
        let residents = if tape.has_loops() { Vec::new() } else { self.registers.choose_residents(within) };
        before.iter().for_each(|&value| self.instruction(value));
        residents.iter().for_each(|&value| _ = self.registers.pin(value));
        residents.iter().for_each(|&value| _ = self.in_register(value));
        self.registers.settle();
        self.save_all();
        self.registers.clear();
    }

    /// Goes on to the code after it if the block has one group left. Gives the jump that it takes if there is none.
    fn each_two_groups(&mut self, tape: &Tape, within: &[Value]) -> Jump {
        let top = self.bytes.len();
        emit!(self, Lea_r32_m, EAX, at(GROUP, 1));
        emit!(self, Cmp_r32_rm32, EAX, of_block(offset_of!(Block, end)));
        let is_last = self.jump(Jae_rel32_64);
        self.turn(tape, within, 2);
        self.encode(Instruction::with_branch(Jb_rel32_64, top as u64));
        let none_left = self.jump(Jmp_rel32_64);
        self.land(is_last);
        none_left
    }

    fn each_group(&mut self, tape: &Tape, within: &[Value]) {
        let top = self.bytes.len();
        self.turn(tape, within, 1);
        self.encode(Instruction::with_branch(Jb_rel32_64, top as u64));
    }

    /// Does the work of one or two `groups`, and compares the next group's number with the block's end.
    fn turn(&mut self, tape: &Tape, within: &[Value], groups: usize) {
        (self.groups, self.comparisons) = (groups, Comparisons::default());
        self.registers.clear();
        emit!(self, Mov_r64_rm64, RAX, field!(memory.selected));
        emit!(self, if groups == 2 { Mov_r32_rm32 } else { Movzx_r32_rm16 }, SELECTED, indexed(RAX, GROUP, 2, 0));
        // Few groups have a death.
        let none_selected = (tape.mode == Mode::Ended).then(|| {
            emit!(self, Test_rm32_r32, SELECTED, SELECTED);
            self.jump(Je_rel32_64)
        });
        emit!(self, Imul_r64_rm64_imm32, OFFSET, GROUP, GROUP_BYTES as i32);
        [ENDS, RECORDED].into_iter().for_each(|mask| emit!(self, Xor_r32_rm32, mask, mask));

        // A core stalls if it asks for more than about ten lines at once, so the requests are spread evenly.
        let prefetches = self.prefetches(tape, within);
        let mut fetched = 0;
        for (done, &value) in (1..).zip(within) {
            match self.body.instructions[value].kind {
                Kind::Enter { .. } => self.enter_loop(&within[done - 1..]),
                _ => self.instruction(value),
            }
            // Paths join after most fixed instructions, and some call code that changes the mask registers.
            let kind = self.body.instructions[value].kind;
            if kind.is_fixed() && !matches!(kind, Kind::Skip { .. }) {
                self.comparisons = Comparisons::default();
            }
            while self.skip.is_none() && self.loops.is_empty() && fetched < prefetches.len() * done / within.len() {
                self.prefetch(prefetches[fetched]);
                fetched += 1;
            }
        }
        if tape.has_mask(Mask::Ends) {
            self.end_lives();
        }
        if tape.record_size() > 0 && tape.exports > 0 {
            self.keep_record(tape);
        }
        none_selected.into_iter().for_each(|jump| self.land(jump));
        emit!(self, Add_rm32_imm8, EBP, groups as i32);
        emit!(self, Cmp_r32_rm32, EBP, of_block(offset_of!(Block, end)));
    }

    fn instruction(&mut self, value: Value) {
        let instruction = &self.body.instructions[value];
        self.second = instruction.second;
        instruction.args.iter().for_each(|&arg| _ = self.registers.pin(arg));
        let result = self.compute(instruction.kind, &instruction.args);
        if result.is_none() {
            self.effect(value, instruction.kind, &instruction.args);
        }
        self.registers.finish(&instruction.args);
        result.into_iter().for_each(|register| self.registers.put(value, register));
    }

    fn end_lives(&mut self) {
        emit!(self, And_r32_rm32, ENDS, SELECTED);
        emit!(self, Mov_r64_rm64, RAX, field!(memory.ended));
        let (store, ends, left) = if self.groups == 2 { (Mov_rm32_r32, ENDS, EAX) } else { (Mov_rm16_r16, DX, AX) };
        emit!(self, store, indexed(RAX, GROUP, 2, 0), ends);
        emit!(self, Mov_r64_rm64, Register::RCX, field!(memory.selected));
        emit!(self, Mov_r32_rm32, EAX, SELECTED);
        emit!(self, Xor_r32_rm32, EAX, ENDS);
        emit!(self, store, indexed(Register::RCX, GROUP, 2, 0), left);
        emit!(self, Popcnt_r32_rm32, ENDS, ENDS);
        emit!(self, Add_rm32_r32, of_block(offset_of!(Block, ended)), ENDS);
    }

    /// The exports are already written. This adds their header and moves past them, if they are for any particle.
    fn keep_record(&mut self, tape: &Tape) {
        emit!(self, if tape.has_mask(Mask::Recorded) { And_r32_rm32 } else { Or_r32_rm32 }, RECORDED, SELECTED);
        let nothing = self.jump(Je_rel32_64);
        self.end_record(RECORDED, Header::WHOLE);
        if self.groups == 2 {
            emit!(self, Shr_rm32_imm8, RECORDED, LANES as u32);
            emit!(self, Add_rm32_imm8, EBP, 1);
            self.end_record(RECORDED, Header::WHOLE);
            emit!(self, Sub_rm32_imm8, EBP, 1);
        }
        self.land(nothing);
    }

    /// Writes the header of the record that is being made, and moves past it. It uses `RAX`.
    pub(super) fn end_record(&mut self, mask: Register, action: u32) {
        let header = |word: usize| at(RECORD, word * size_of::<u32>());
        emit!(self, Mov_rm32_r32, header(Header::MASK), mask);
        emit!(self, Mov_r32_rm32, EAX, of_block(offset_of!(Block, segment)));
        emit!(self, Mov_rm32_r32, header(Header::SEGMENT), EAX);
        emit!(self, Mov_rm32_r32, header(Header::GROUP), EBP);
        emit!(self, Mov_rm32_imm32, header(Header::ACTION), action);
        emit!(self, Add_rm64_imm32, RECORD, self.record_bytes as i32);
    }

    fn prefetches(&self, tape: &Tape, within: &[Value]) -> Vec<Prefetch> {
        let is_used = |&slot: &u32| {
            let uses = |&value: &Value| matches!(self.body.instructions[value].kind, Kind::Load(at) | Kind::Store(at) if at == slot);
            within.iter().any(uses)
        };
        let lines = |slot| (0..self.groups).map(move |group| Prefetch::Column { slot, group });
        let columns = (0..tape.columns.len() as u32).filter(is_used).flat_map(lines);
        let sprite_bytes = if tape.mode == Mode::Sprites { self.groups * LANES * size_of::<Sprite>() } else { 0 };
        columns.chain((0..sprite_bytes).step_by(GROUP_BYTES).map(Prefetch::Sprites)).collect()
    }

    fn prefetch(&mut self, prefetch: Prefetch) {
        let line = match prefetch {
            Prefetch::Column { slot, group } => iced_x86::MemoryOperand {
                displacement: (COLUMNS_AHEAD + group * GROUP_BYTES) as i64,
                ..self.column(slot)
            },
            Prefetch::Sprites(beyond) => at(SPRITE, SPRITES_AHEAD + beyond),
        };
        emit!(self, Prefetcht0_m8, line);
    }
}
