//! The instructions that write memory or jump.

use std::mem::offset_of;

use iced_x86::{
    Code::*,
    Instruction,
    Register::{EAX, ECX, ESI, K1, RAX, RCX, RDX, RSI},
};

use super::assembler::*;
use crate::{
    Sprite,
    backend::{
        tape::{Mask, Test},
        x86::{
            body::{Kind, Value},
            codes::Set,
            context::Context,
        },
    },
    store::LANES,
};

/// For each number of sprites, the mask of each of the eight registers that hold them in pairs.
static PAIR_MASKS: [[u16; 8]; LANES + 1] = {
    let mut masks = [[0; 8]; LANES + 1];
    let mut cell = 0;
    while cell < 8 * masks.len() {
        let left = (cell / 8usize).saturating_sub(2 * (cell % 8));
        masks[cell / 8][cell % 8] = [0, 0xff, 0xffff][if left < 2 { left } else { 2 }];
        cell += 1;
    }
    masks
};

impl Assembler<'_> {
    pub(super) fn effect(&mut self, value: Value, kind: Kind, args: &[Value]) {
        match kind {
            Kind::Store(slot) => {
                let from = self.whole(args[0]);
                let to = self.column(slot);
                emit!(self, self.code(STORE), to, from);
            }
            Kind::Export(number) | Kind::Argument(number) => {
                let from = self.whole(args[0]);
                let beyond = if self.groups == 2 && self.second { self.record_bytes } else { self.half_offset() };
                emit!(self, self.code(STORE), at(RECORD, (1 + number as usize) * GROUP_BYTES + beyond), from);
            }
            Kind::Mask { mask, test, wanted } => {
                self.lanes_where(test, wanted, args);
                emit!(self, Or_r32_rm32, if mask == Mask::Ends { ENDS } else { RECORDED }, EAX);
            }
            Kind::Skip { test, wanted } => {
                self.lanes_where(test, wanted, args);
                // What is skipped may need the registers, and any saving that it did would be skipped too.
                self.save_all();
                emit!(self, Test_rm32_r32, EAX, SELECTED);
                let jump = self.jump(Je_rel32_64);
                self.skip = Some(OpenSkip { instruction: value, jump, held: self.registers.held.clone() });
            }
            Kind::Resume => {
                let skip = self.skip.take().expect("a skip comes first");
                self.land(skip.jump);
                // What was computed since is wanted only if it was not skipped. What was read in since may not be there.
                for (held, before) in self.registers.held.iter_mut().zip(skip.held) {
                    held.take_if(|&mut held| {
                        Some(held) != before && (held < skip.instruction || self.body.instructions[held].invariant)
                    });
                }
            }
            Kind::Sprites(number) if self.set == Set::Avx512 => self.sprite_pair(number, args[0]),
            Kind::Sprites(number) => self.sprite(number, [args[0], args[1]]),
            Kind::Assign => self.assign(args[0], args[1]),
            Kind::Repeat { of, test, wanted } => {
                self.lanes_where(test, wanted, args);
                self.repeat(of);
            }
            Kind::Keep => {}
            Kind::Operand(number) => {
                let from = self.whole(args[0]);
                let to = self.exchange(number as usize);
                emit!(self, self.code(STORE), to, from);
            }
            Kind::Ask(question) => self.ask(question),
            Kind::Report { action, test, wanted } => {
                self.lanes_where(test, wanted, args);
                self.report(action);
            }
            _ => unreachable!("it has a result, or starts a loop"),
        }
    }

    /// Sets `EAX` to the bits of the turn's lanes where a test is `wanted`. It uses `RCX`.
    pub(super) fn lanes_where(&mut self, test: Test, wanted: bool, args: &[Value]) {
        if self.set == Set::Avx512 {
            for (&operands, bits) in args.as_chunks().0.iter().zip([EAX, ECX]) {
                let mask = self.compare(test, wanted, operands);
                emit!(self, VEX_Kmovw_r32_kr, bits, mask);
            }
            if self.groups == 2 {
                emit!(self, Shl_rm32_imm8, ECX, LANES as u32);
                emit!(self, Or_r32_rm32, EAX, ECX);
            }
            return;
        }
        let [first, second] = [self.whole(args[0]), self.whole(args[1])];
        emit!(self, VEX_Vmovmskps_r32_ymm, EAX, first);
        emit!(self, VEX_Vmovmskps_r32_ymm, ECX, second);
        emit!(self, Shl_rm32_imm8, ECX, LANES as u32 / 2);
        emit!(self, Or_r32_rm32, EAX, ECX);
        if !wanted {
            emit!(self, Xor_rm32_imm32, EAX, u32::from(u16::MAX));
        }
    }

    /// Writes up to two sprites, which have been compressed. A tape of sprites has no masks of its own, so from the first pair to
    /// the last, `RSI` has the number of sprites and `RDX` their row of [`PAIR_MASKS`].
    fn sprite_pair(&mut self, number: usize, pair: Value) {
        let pair = self.whole(pair);
        if number == 0 {
            let selected = self.selected_in_group();
            emit!(self, Popcnt_r32_rm32, ESI, selected);
            emit!(self, Imul_r32_rm32_imm8, EAX, ESI, size_of_val(&PAIR_MASKS[0]) as i32);
            emit!(self, Mov_r64_imm64, RDX, PAIR_MASKS.as_ptr().expose_provenance() as u64);
            emit!(self, Add_r64_rm64, RDX, RAX);
        }
        emit!(self, VEX_Kmovw_kr_km16, K1, at(RDX, number * size_of::<u16>()));
        self.masked(K1, Instruction::with2(EVEX_Vmovups_zmmm512_k1z_zmm, at(SPRITE, number * GROUP_BYTES), pair));
        if number == 7 {
            emit!(self, Shl_rm32_imm8, ESI, size_of::<Sprite>().ilog2());
            emit!(self, Add_r64_rm64, SPRITE, RSI);
        }
    }

    /// Writes one lane's sprite. That of a lane that is not selected is discarded, with no branch.
    fn sprite(&mut self, number: usize, [front, back]: [Value; 2]) {
        let (front, back, sprite) = (self.whole(front), self.place(back, number < 4), self.spare());
        let sprite = self.name(sprite, false);
        match number < 4 {
            true => emit!(self, VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, sprite, front; back, 1),
            false => emit!(self, VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, sprite, front; back, 0x31),
        }
        emit!(self, Lea_r64_m, RAX, field!(discarded));
        emit!(self, Lea_r64_m, RCX, at(SPRITE, size_of::<Sprite>()));
        emit!(self, Test_rm32_imm32, SELECTED, 1u32 << (number + usize::from(self.second) * LANES / 2));
        emit!(self, Cmovne_r64_rm64, RAX, SPRITE);
        emit!(self, Cmovne_r64_rm64, SPRITE, RCX);
        emit!(self, VEX_Vmovups_ymmm256_ymm, at(RAX, 0), sprite);
    }
}
