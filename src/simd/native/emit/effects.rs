//! The instructions that write memory, jump or call.

use super::*;
use crate::{
    Sprite,
    simd::{
        stream::{BURST, Stream},
        tape::REGISTER,
    },
};

const STREAM: Codes = [VEX_Vmovntps_m256_ymm, EVEX_Vmovntps_m512_zmm];

impl Emitter<'_> {
    pub(super) fn effect(&mut self, value: Value, kind: Kind, args: &[Value]) {
        match kind {
            Kind::Call(function) => self.call(function as usize, value, args),
            Kind::Store(column) => {
                let (from, to) = (self.whole(args[0]), self.column(column));
                emit!(self, self.code(if self.is_streamed(column) { STREAM } else { STORE }), to, from);
            }
            Kind::Export(number) => {
                let (from, to) =
                    (self.whole(args[0]), indexed(MEMORY, OFFSET, 1, number * REGISTER * GROUP + self.beyond));
                emit!(self, self.code(STORE), to, from);
            }
            Kind::Skip(test, wanted) => {
                self.bits(test, [args[0], args[1]], EAX);
                // What is skipped may need the registers, and any saving that it did would be skipped too.
                self.save_all();
                self.live();
                if wanted {
                    emit!(self, And_r32_rm32, EAX, ESI)
                } else {
                    emit!(self, VEX_Andn_r32_r32_rm32, EAX, EAX, ESI)
                }
                self.skip = Some((value, self.jump(Je_rel32_64), self.registers.held.clone()));
            }
            Kind::Resume => {
                let (skip, jump, before) = self.skip.take().expect("a skip comes first");
                self.land(jump);
                // What was computed since is wanted only if it was not skipped. What was read in since may not be there.
                for (held, before) in self.registers.held.iter_mut().zip(before) {
                    held.take_if(|&mut held| {
                        Some(held) != before && (held < skip || self.body.instructions[held].invariant)
                    });
                }
            }
            Kind::Trap(test) => {
                self.bits(test, [args[0], args[1]], EAX);
                self.live();
                emit!(self, And_r32_rm32, EAX, ESI);
                emit!(self, Or_rm32_r32, field!(trapped), EAX);
            }
            Kind::Sprites(number) => self.sprites(number, args[0]),
            Kind::Cull => self.cull(args),
            _ => unreachable!("it has a result"),
        }
    }

    /// Operands and the result pass through memory, and no vector register outlasts it.
    fn call(&mut self, function: usize, value: Value, args: &[Value]) {
        self.save_all();
        for (index, (&arg, register)) in args.iter().zip([RSI, RDX, RCX]).enumerate() {
            let (mut address, single) = self.address(arg);
            if single {
                let spread = self.whole(arg);
                address = at(CONTEXT, offset_of!(Context, operands) + index * GROUP);
                emit!(self, self.code(STORE), address, spread);
            }
            emit!(self, Lea_r64_m, register, address);
        }
        let home = self.registers.give_home(value);
        emit!(self, Lea_r64_m, RDI, at(MEMORY, home * GROUP));
        emit!(self, Mov_r64_imm64, RAX, function as u64);
        emit!(self, Call_rm64, RAX);
        self.registers.held.fill(None);
        self.restore();
    }

    fn sprites(&mut self, number: usize, records: Value) {
        let records = self.whole(records);
        if number == 0 {
            self.live();
            emit!(self, Mov_r64_rm64, RDI, field!(sprites));
        }
        if self.set == Set::Avx512 {
            emit!(self, EVEX_Vmovups_zmmm512_k1z_zmm, at(RDI, number * GROUP), records);
            if number == 7 {
                emit!(self, Popcnt_r32_rm32, EAX, ESI);
                emit!(self, Shl_rm32_imm8, EAX, size_of::<Sprite>().ilog2());
                emit!(self, Add_r64_rm64, RDI, RAX);
            }
        } else {
            // Every record is written, and the place moves on only past a live one.
            emit!(self, VEX_Vmovups_ymmm256_ymm, at(RDI, 0), records);
            emit!(self, VEX_Rorx_r32_rm32_imm8, EAX, ESI, (32 + number as u32 - size_of::<Sprite>().ilog2()) % 32);
            emit!(self, And_rm32_imm8, EAX, size_of::<Sprite>() as u32);
            emit!(self, Add_r64_rm64, RDI, RAX);
        }
        if number == 7 {
            emit!(self, Mov_rm64_r64, field!(sprites), RDI);
        }
    }

    /// Copies out finished lines, at the end of the loop.
    pub(super) fn stream(&mut self) {
        let [from, to, end] =
            [offset_of!(Stream, from), offset_of!(Stream, to), offset_of!(Stream, end)].map(|field| at(RCX, field));
        emit!(self, Mov_r64_rm64, RCX, field!(stream));
        emit!(self, Mov_r64_rm64, RAX, field!(sprites));
        emit!(self, Mov_rm64_r64, end, RAX);
        emit!(self, Mov_r64_rm64, RSI, from);
        emit!(self, Sub_r64_rm64, RAX, RSI);
        emit!(self, Cmp_rm64_imm32, RAX, 2 * BURST as i32);
        let (spare, jump) = (self.spare(), self.jump(Jl_rel32_64));
        let line = self.name(spare, false);
        emit!(self, Mov_r64_rm64, RDI, to);
        for offset in (0..BURST).step_by(self.set.bytes()) {
            emit!(self, self.code([VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512]), line, at(RSI, offset));
            emit!(self, self.code(STREAM), at(RDI, offset), line);
        }
        [from, to].into_iter().for_each(|place| emit!(self, Add_rm64_imm32, place, BURST as i32));
        self.land(jump);
    }

    fn cull(&mut self, args: &[Value]) {
        let (store, bits) = (self.code([Mov_rm8_r8, Mov_rm16_r16]), MemoryOperand::with_base_index(RDI, RCX));
        let (goes_on, dies) = if self.set == Set::Avx512 { (AX, DX) } else { (AL, DL) };
        self.bits(Test::Less, [args[0], args[1]], EAX);
        self.bits(Test::Less, [args[2], args[3]], EDX);
        self.live();
        // The live and sound, then those of them that go on, then the others; and the live but broken.
        emit!(self, And_r32_rm32, EDX, ESI);
        emit!(self, Xor_r32_rm32, ESI, EDX);
        emit!(self, And_r32_rm32, EAX, EDX);
        emit!(self, Xor_r32_rm32, EDX, EAX);
        emit!(self, store, bits, goes_on);
        emit!(self, Mov_r64_rm64, RDI, field!(dying));
        emit!(self, store, bits, dies);
        for (lost, count) in [(EDX, field!(losses.died)), (ESI, field!(losses.broken))] {
            emit!(self, Popcnt_r32_rm32, lost, lost);
            emit!(self, Add_rm32_r32, count, lost);
        }
    }
}
