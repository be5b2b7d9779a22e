//! A script's own loops, and pausing in them or for a question.
//!
//! Wherever paths join, every value that is still needed is in memory. The exception is an innermost loop, which has
//! some in registers from its start to its end.

use std::mem::offset_of;

use iced_x86::{
    Code::*,
    Instruction,
    Register::{self, AL, EAX, ECX, ESI, R8, R9, R10, R11, RAX, RCX, RDI, RDX, RSI},
};

use super::assembler::*;
use crate::{
    backend::context::{NO_LOOP, QUESTION},
    backend::x86::{
        body::{Kind, Value},
        context::Context,
    },
    ir::LoopId,
};

/// The general registers that a call may change and that have a job. With one more, the stack stays aligned.
const CLOBBERED: [Register; 8] = [RDI, RSI, RDX, R8, R9, R10, R11, RCX];

impl Assembler<'_> {
    /// `rest` is all the instructions from an `Enter` on.
    pub(super) fn enter_loop(&mut self, rest: &[Value]) {
        let instructions = &self.body.instructions;
        let Kind::Enter { test, wanted } = instructions[rest[0]].kind else { unreachable!("it starts a loop") };
        let args = &instructions[rest[0]].args;
        args.iter().for_each(|&arg| _ = self.registers.pin(arg));
        self.lanes_where(test, wanted, args);
        self.registers.finish(args);
        self.save_all();
        self.registers.clear();
        emit!(self, Test_rm32_r32, EAX, SELECTED);
        let past = self.jump(Je_rel32_64);

        let is_edge = |&value: &Value| matches!(instructions[value].kind, Kind::Enter { .. } | Kind::Repeat { .. });
        let length = 1 + rest[1..].iter().position(is_edge).expect("a loop ends");
        if matches!(instructions[rest[length]].kind, Kind::Repeat { .. }) {
            let is_keep = |&&value: &&Value| matches!(instructions[value].kind, Kind::Keep);
            let keeps = rest[length + 1..].iter().take_while(is_keep);
            let kept: Vec<Value> = keeps.map(|&keep| instructions[keep].args[0]).collect();
            let is_outside = |value: Value| instructions[value].invariant || kept.contains(&value);
            let residents = self.registers.most_read(&rest[1..=length], is_outside);
            residents.into_iter().filter(|value| kept.contains(value)).for_each(|value| _ = self.in_register(value));
            self.registers.settle();
        }
        // A pass takes fuel for all of its body, since a loop within it that makes only one pass takes none.
        let mut depth = 0;
        let ends_it = |&value: &Value| {
            depth += i32::from(matches!(instructions[value].kind, Kind::Enter { .. }));
            depth -= i32::from(matches!(instructions[value].kind, Kind::Repeat { .. }));
            depth == 0
        };
        let length = rest.iter().position(ends_it).expect("a loop ends");
        self.loops.push(OpenLoop { past, top: self.bytes.len(), length });
    }

    pub(super) fn assign(&mut self, variable: Value, value: Value) {
        match self.registers.find(variable) {
            Some(register) if self.registers.is_resident(register) => self.copy(value, register),
            stale => {
                let from = self.in_register(value);
                self.store_variable(variable, from);
                stale.into_iter().for_each(|register| self.registers.held[register] = None);
            }
        }
    }

    fn store_variable(&mut self, variable: Value, from: usize) {
        let home = self.registers.home(variable).expect("it was saved before the loop");
        emit!(self, self.code(STORE), at(SPILLS, home * GROUP_BYTES), self.name(from, false));
    }

    /// `EAX` has the lanes that would go on.
    pub(super) fn repeat(&mut self, of: LoopId) {
        let OpenLoop { past, top, length } = self.loops.pop().expect("a loop is open");
        emit!(self, Test_rm32_r32, EAX, SELECTED);
        let done = self.jump(Je_rel32_64);
        emit!(self, Sub_rm32_imm32, field!(fuel), length as i32);
        self.encode(Instruction::with_branch(Jns_rel32_64, top as u64));
        self.pause(of.0);
        self.encode(Instruction::with_branch(Jmp_rel32_64, top as u64));
        self.land(done);

        for register in 0..self.registers.held.len() {
            if let Some(value) = self.registers.held[register].filter(|_| self.registers.is_resident(register))
                && matches!(self.body.instructions[value].kind, Kind::Variable)
            {
                self.store_variable(value, register);
            }
        }
        self.registers.unpin();
        self.registers.settle();
        self.registers.clear();
        self.land(past);
    }

    /// `EAX` has the lanes that it is for.
    pub(super) fn report(&mut self, action: u32) {
        emit!(self, And_r32_rm32, EAX, SELECTED);
        let nothing = self.jump(Je_rel32_64);
        self.end_record(EAX, action);
        emit!(self, Cmp_r64_rm64, RECORD, field!(records_due));
        let has_room = self.jump(Jb_rel32_64);
        self.pause(NO_LOOP);
        self.land(has_room);
        self.land(nothing);
    }

    /// A group of the exchange. It uses `RAX`.
    pub(super) fn exchange(&mut self, number: usize) -> iced_x86::MemoryOperand {
        emit!(self, Mov_r64_rm64, RAX, field!(exchange));
        at(RAX, number * GROUP_BYTES + self.half_offset())
    }

    pub(super) fn ask(&mut self, question: u32) {
        emit!(self, Mov_rm32_r32, field!(asking), SELECTED);
        self.pause(QUESTION | question);
    }

    fn pause(&mut self, reason: u32) {
        emit!(self, Mov_r32_imm32, ECX, reason);
        let call = self.jump(Call_rel32_64);
        self.pauses.push(call);
    }

    /// What those calls go to. It calls Rust in the caller's float mode, and either returns with every register as it
    /// was, or goes to `exit`.
    pub(super) fn pausing_code(&mut self, exit: usize) {
        if self.pauses.is_empty() {
            return;
        }
        std::mem::take(&mut self.pauses).into_iter().for_each(|call| self.land(call));
        let saved = |register: usize| at(RAX, register * GROUP_BYTES);
        emit!(self, Mov_r64_rm64, RAX, field!(own.saved));
        (0..self.set.registers()).for_each(|each| emit!(self, self.code(STORE), saved(each), self.name(each, false)));
        emit!(self, Mov_rm64_r64, field!(records), RECORD);
        CLOBBERED.iter().for_each(|&register| emit!(self, Push_r64, register));
        emit!(self, VEX_Vldmxcsr_m32, field!(own.saved_mode));
        emit!(self, VEX_Vzeroupper);
        emit!(self, Mov_r32_rm32, ESI, ECX);
        emit!(self, Call_rm64, field!(own.pause));
        CLOBBERED.iter().rev().for_each(|&register| emit!(self, Pop_r64, register));
        emit!(self, VEX_Vldmxcsr_m32, field!(own.mode));
        emit!(self, Mov_r64_rm64, RECORD, field!(records));
        emit!(self, Test_rm8_r8, AL, AL);
        let give_up = self.jump(Je_rel32_64);
        emit!(self, Mov_r64_rm64, RAX, field!(own.saved));
        (0..self.set.registers()).for_each(|each| emit!(self, self.code(LOAD), self.name(each, false), saved(each)));
        emit!(self, Retnq);
        self.land(give_up);
        emit!(self, Pop_r64, RAX);
        self.encode(Instruction::with_branch(Jmp_rel32_64, exit as u64));
    }
}
