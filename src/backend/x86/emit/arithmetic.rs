//! The instructions that leave a result in a register.

use std::mem::offset_of;

use iced_x86::{
    Code::*,
    Instruction, MemoryOperand,
    Register::{ECX, K0, K1, RAX, RCX, XMM0, YMM0},
};

use super::assembler::*;
use crate::backend::{
    routine,
    tape::{Question, Test},
    x86::{
        body::{Kind, Table, Value},
        codes::{self, Codes, FusedCodes, Set},
        context::Context,
    },
};

/// The form that overwrites the first of the two sources, and the form that overwrites the indices.
const PERMUTE: [Codes; 2] =
    [[INVALID, EVEX_Vpermt2ps_zmm_k1z_zmm_zmmm512b32], [INVALID, EVEX_Vpermi2ps_zmm_k1z_zmm_zmmm512b32]];

/// The fields of one of the queue's tables, given those in `RAX`.
fn words_of(table: u32) -> MemoryOperand {
    at(RAX, table as usize * size_of::<routine::Table>() + offset_of!(routine::Table, words))
}

fn last_of(table: u32) -> MemoryOperand {
    at(RAX, table as usize * size_of::<routine::Table>() + offset_of!(routine::Table, last))
}

impl Assembler<'_> {
    /// Gives the result's register, or `None` for an instruction of another kind.
    pub(super) fn compute(&mut self, kind: Kind, args: &[Value]) -> Option<usize> {
        match kind {
            Kind::Plain(codes, immediate) => Some(self.plain(codes, args, immediate)),
            Kind::Fused(codes) => Some(self.mul_add(codes, args)),
            Kind::Permute => {
                let forms = [(PERMUTE[0], [args[1], args[0], args[2]]), (PERMUTE[1], [args[0], args[1], args[2]])];
                Some(self.overwriting(&forms, args))
            }
            Kind::Compress => {
                let lanes = self.whole(args[0]);
                let result = self.spare();
                let selected = self.selected_in_group();
                emit!(self, VEX_Kmovw_kr_r32, K1, selected);
                self.copy(args[0], result);
                self.masked(K1, Instruction::with2(EVEX_Vcompressps_zmmm512_k1z_zmm, self.name(result, false), lanes));
                Some(result)
            }
            Kind::Select(test) => Some(self.select(test, args)),
            Kind::Blend => {
                let (mask, no, yes) = (self.whole(args[0]), self.whole(args[2]), self.place(args[1], false));
                let result = self.result(args);
                emit!(self, VEX_Vblendvps_ymm_ymm_ymmm256_ymm, self.name(result, false), no; yes, mask);
                Some(result)
            }
            Kind::Gather(table) => Some(self.gather(table, args[0])),
            Kind::LastOf(table) => {
                let register = self.spare();
                emit!(self, Mov_r64_rm64, RAX, field!(memory.tables));
                emit!(self, self.code(SPREAD), self.name(register, false), last_of(table));
                Some(register)
            }
            Kind::Fetch { table, offset } => Some(self.fetch(table, offset, args)),
            Kind::Variable => {
                let register = self.spare();
                self.copy(args[0], register);
                Some(register)
            }
            Kind::Answer(number) => {
                let register = self.spare();
                let from = self.exchange(Question::GIVEN + number as usize);
                emit!(self, self.code(LOAD), self.name(register, false), from);
                Some(register)
            }
            Kind::Load(slot) => {
                let register = self.spare();
                let from = self.column(slot);
                emit!(self, self.code(LOAD), self.name(register, false), from);
                Some(register)
            }
            _ => None,
        }
    }

    fn plain(&mut self, codes: Codes, args: &[Value], immediate: Option<u8>) -> usize {
        let [mut first, mut last] = [args[0], args[args.len() - 1]];
        if codes::commutes(codes) && self.registers.find(first).is_none() {
            std::mem::swap(&mut first, &mut last);
        }
        let first = (args.len() == 2).then(|| self.whole(first));
        let last = match codes::reads_memory(codes) {
            true => self.place(last, codes::reads_half(codes)),
            false => Place::Register(self.whole(last)),
        };
        let result = self.result(args);
        let code = self.code(codes);
        let out = self.name(result, codes::writes_half(codes));
        match (first, immediate.map(u32::from)) {
            (Some(first), Some(immediate)) => emit!(self, code, out, first; last, immediate),
            (Some(first), _) => emit!(self, code, out, first; last),
            (_, Some(immediate)) => emit!(self, code, out; last, immediate),
            _ => emit!(self, code, out; last),
        }
        result
    }

    fn mul_add(&mut self, [over_factor, over_addend]: FusedCodes, args: &[Value]) -> usize {
        let [a, b, c] = [args[0], args[1], args[2]];
        let [a, b] = if self.registers.find(a).is_none() { [b, a] } else { [a, b] };
        self.overwriting(&[(over_addend, [c, a, b]), (over_factor, [a, b, c]), (over_factor, [b, a, c])], args)
    }

    /// An instruction that overwrites its first operand, in a form whose first is finished with if there is one.
    fn overwriting(&mut self, forms: &[(Codes, [Value; 3])], args: &[Value]) -> usize {
        let in_place = forms.iter().find_map(|&(codes, order)| {
            let register = self.registers.find(order[0]).filter(|_| self.registers.ends_here(order[0], args))?;
            Some((codes, order, register))
        });
        let (codes, [_, middle, last], result) = in_place.unwrap_or_else(|| {
            let register = self.spare();
            self.copy(forms[0].1[0], register);
            (forms[0].0, forms[0].1, register)
        });
        let middle = self.whole(middle);
        let last = self.place(last, false);
        emit!(self, self.code(codes), self.name(result, false), middle; last);
        result
    }

    fn select(&mut self, test: Test, args: &[Value]) -> usize {
        let mask = self.compare(test, true, [args[0], args[1]]);
        let no = self.whole(args[3]);
        let yes = self.place(args[2], false);
        let result = self.result(args);
        let out = self.name(result, false);
        let blend = EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32;
        match yes {
            Place::Register(yes) => self.masked(mask, Instruction::with3(blend, out, no, yes)),
            Place::Memory(yes) => self.masked(mask, Instruction::with3(blend, out, no, yes)),
        }
        result
    }

    fn fetch(&mut self, table: u32, offset: u32, args: &[Value]) -> usize {
        let indices = XMM0 + self.in_register(args[0]) as u32;
        emit!(self, self.code([VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm]), ECX, indices);
        if offset > 0 {
            emit!(self, Add_rm32_imm32, ECX, offset);
        }
        emit!(self, Mov_r64_rm64, RAX, field!(memory.tables));
        emit!(self, Cmp_r32_rm32, ECX, last_of(table));
        emit!(self, Cmova_r32_rm32, ECX, last_of(table));
        emit!(self, Mov_r64_rm64, RAX, words_of(table));
        let result = self.result(args);
        emit!(self, self.code(SPREAD), self.name(result, false), indexed(RAX, RCX, 4, 0));
        result
    }

    fn gather(&mut self, table: Table, indices: Value) -> usize {
        let indices = self.whole(indices);
        let result = self.spare();
        let out = self.name(result, false);
        let start = match table {
            Table::Lookups(table) => {
                emit!(self, Mov_r64_rm64, RAX, field!(memory.tables));
                emit!(self, Mov_r64_rm64, RAX, words_of(table));
                0
            }
            Table::Rows(offset) => {
                emit!(self, Mov_r64_rm64, RAX, field!(memory.rows));
                offset as usize
            }
        };
        let entries = indexed(RAX, indices, 4, 4 * start);
        // A gather merges, so it would otherwise wait for what the register last held.
        emit!(self, self.code(codes::XOR), out, out, out);
        if self.set == Set::Avx512 {
            emit!(self, VEX_Kxnorw_kr_kr_kr, K1, K0, K0);
            self.masked(K1, Instruction::with2(EVEX_Vgatherdps_zmm_k1_vm32z, out, entries));
        } else {
            let all = YMM0 + self.spare() as u32;
            emit!(self, VEX_Vpcmpeqd_ymm_ymm_ymmm256, all, all, all);
            emit!(self, VEX_Vgatherdps_ymm_vm32y_ymm, out, entries, all);
        }
        result
    }
}
