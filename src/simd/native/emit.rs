//! Encodes a body as a function that loops over a block.

use std::mem::offset_of;

use iced_x86::{
    Code::{self, *},
    Encoder, IcedError, Instruction, MemoryOperand,
    Register::{
        self, AL, AX, DL, DX, EAX, EDX, ESI, K0, K1, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX,
        RIP, RSI, XMM0, YMM0, ZMM0,
    },
};

use super::{
    Context, Entry, Set,
    body::{self, Body, Codes, Kind, Source, Test, Value},
    registers::Registers,
};
use crate::{
    Sprite,
    ir::Column,
    simd::{Lanes, pool::Slot, tape::REGISTER},
};

// These last across calls.
const CONTEXT: Register = RBX;
/// Bytes of a column from the block's start, and that place in the first stored column, and the place to fetch.
const OFFSET: Register = RBP;
const CURSOR: Register = R13;
const AHEAD: Register = R14;
const SLOTS: Register = R12;
const MEMORY: Register = R15;
const KEPT: [Register; 6] = [CONTEXT, OFFSET, CURSOR, AHEAD, SLOTS, MEMORY];
// These are read again after one.
const SPLATS: Register = R10;
const GIVEN: Register = R11;
const SLOTS_AHEAD: Register = R9;

const GROUP: usize = size_of::<Lanes>();
const LOAD: Codes = [VEX_Vmovaps_ymm_ymmm256, EVEX_Vmovaps_zmm_k1z_zmmm512];
const STORE: Codes = [VEX_Vmovaps_ymmm256_ymm, EVEX_Vmovaps_zmmm512_k1z_zmm];
const SPREAD: Codes = [VEX_Vbroadcastss_ymm_m32, EVEX_Vbroadcastss_zmm_k1z_xmmm32];
const SPREAD_DOUBLE: Codes = [VEX_Vbroadcastsd_ymm_m64, EVEX_Vbroadcastsd_zmm_k1z_xmmm64];
const COMPARE: Codes = [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae];
/// By whether the product is negated: the form that overwrites a factor, and the form that overwrites the addend.
const MUL_ADD: [[Codes; 2]; 2] = [
    [
        [VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
    [
        [VEX_Vfnmadd213ps_ymm_ymm_ymmm256, EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
];

/// The form that overwrites the first of the two sources, and the form that overwrites the indices.
const PERMUTE: [Codes; 2] =
    [[INVALID, EVEX_Vpermt2ps_zmm_k1z_zmm_zmmm512b32], [INVALID, EVEX_Vpermi2ps_zmm_k1z_zmm_zmmm512b32]];
/// How far ahead of the sprites being written memory is asked for.
const SPRITES_AHEAD: usize = 2048;

/// Adds a body's literals and code to `bytes`. It may use the groups of memory from `memory` on, which is moved
/// past those that it does.
pub fn function(mut body: Body, set: Set, memory: &mut usize, bytes: &mut Vec<u8>) -> Entry {
    bytes.resize(bytes.len().next_multiple_of(GROUP), 0);
    let literals = bytes.len();
    bytes.extend(body.literals.iter().flatten().flat_map(|bits| bits.to_le_bytes()));
    let (start, [before, single]) = (bytes.len(), body.schedule());
    let doubled = (set == Set::Avx2).then(|| body.doubled(&single)).flatten();
    let (stride, within) = doubled.map_or((set.bytes(), single), |doubled| (GROUP, doubled));
    let count = if set == Set::Avx512 { 32 } else { 16 };
    let (registers, encoder) =
        (Registers::new(&body, before.iter().chain(&within).copied(), count, *memory), Encoder::new(64));
    let mut emitter =
        Emitter { body: &body, set, registers, encoder, bytes, literals, fetched: 0, beyond: 0, skip: None };
    emitter.function(&before, &within);
    *memory = emitter.registers.memory;
    Entry { start, stride }
}

fn at(base: Register, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, offset as i64)
}

fn indexed(base: Register, index: Register, scale: u32, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_index_scale_displ_size(base, index, scale, offset as i64, 1)
}

macro_rules! field {
    ($($name:ident).+) => {
        at(CONTEXT, offset_of!(Context, $($name).+))
    };
}

/// Encodes an instruction. An operand after `;` is a [`Place`].
macro_rules! emit {
    ($self:ident, $code:expr, $($before:expr),*; $place:expr $(, $after:expr)*) => {
        match $place {
            Place::Register(operand) => emit!($self, $code, $($before,)* operand $(, $after)*),
            Place::Memory(operand) => emit!($self, $code, $($before,)* operand $(, $after)*),
        }
    };
    ($self:ident, $code:expr) => { $self.encode(Ok(Instruction::with($code))) };
    ($self:ident, $code:expr, $a:expr) => { $self.encode(Instruction::with1($code, $a)) };
    ($self:ident, $code:expr, $a:expr, $b:expr) => { $self.encode(Instruction::with2($code, $a, $b)) };
    ($self:ident, $code:expr, $a:expr, $b:expr, $c:expr) => { $self.encode(Instruction::with3($code, $a, $b, $c)) };
    ($self:ident, $code:expr, $a:expr, $b:expr, $c:expr, $d:expr) => {
        $self.encode(Instruction::with4($code, $a, $b, $c, $d))
    };
}

#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    Memory(MemoryOperand),
}

struct Emitter<'a> {
    body: &'a Body,
    set: Set,
    registers: Registers<'a>,
    encoder: Encoder,
    bytes: &'a mut Vec<u8>,
    /// Where they start in `bytes`.
    literals: usize,
    /// A bit for each column that the loop fetches ahead.
    fetched: u64,
    /// Bytes of a column from `OFFSET` to the current instruction's particles.
    beyond: usize,
    /// Within a skip: its instruction, where its jump ends, and what the registers held then.
    skip: Option<(Value, usize, Vec<Option<Value>>)>,
}

impl Emitter<'_> {
    fn encode(&mut self, instruction: Result<Instruction, IcedError>) {
        let position = self.bytes.len() as u64;
        self.encoder.set_buffer(std::mem::take(self.bytes));
        let encoded = instruction.and_then(|instruction| self.encoder.encode(&instruction, position));
        encoded.expect("operands suit their instruction");
        *self.bytes = self.encoder.take_buffer();
    }

    fn masked(&mut self, instruction: Result<Instruction, IcedError>) {
        self.encode(instruction.map(|mut instruction| {
            instruction.set_op_mask(K1);
            instruction
        }));
    }

    fn code(&self, codes: Codes) -> Code {
        codes[self.set as usize]
    }

    fn name(&self, register: usize, half: bool) -> Register {
        [XMM0, YMM0, ZMM0][1 + self.set as usize - usize::from(half)] + register as u32
    }

    fn function(&mut self, before: &[Value], within: &[Value]) {
        KEPT.iter().for_each(|&register| emit!(self, Push_r64, register));
        // Calls need the stack aligned to 16 bytes.
        emit!(self, Push_r64, RAX);
        emit!(self, Mov_r64_rm64, CONTEXT, RDI);
        for (register, field) in [(SLOTS, field!(slots)), (MEMORY, field!(memory)), (OFFSET, field!(from))] {
            emit!(self, Mov_r64_rm64, register, field);
        }
        self.restore();
        before.iter().for_each(|&value| self.instruction(value));
        self.save_all();
        self.registers.held.fill(None);

        let top = self.bytes.len();
        for (register, field) in [(CURSOR, field!(first)), (AHEAD, field!(first_ahead))] {
            emit!(self, Mov_r64_rm64, register, field);
            emit!(self, Add_r64_rm64, register, OFFSET);
        }
        within.iter().for_each(|&value| self.instruction(value));
        emit!(self, Add_r64_rm64, OFFSET, field!(stride));
        emit!(self, Cmp_r64_rm64, OFFSET, field!(until));
        self.encode(Instruction::with_branch(Jne_rel32_64, top as u64));

        emit!(self, VEX_Vzeroupper);
        [RAX].iter().chain(KEPT.iter().rev()).for_each(|&register| emit!(self, Pop_r64, register));
        emit!(self, Retnq);
    }

    fn restore(&mut self) {
        emit!(self, Mov_r64_rm64, SPLATS, field!(splats));
        emit!(self, Mov_r64_rm64, GIVEN, field!(given));
        emit!(self, Mov_r64_rm64, SLOTS_AHEAD, field!(slots_ahead));
    }

    /// Where a saved value is, and whether it is only one number there.
    fn address(&self, value: Value) -> (MemoryOperand, bool) {
        match self.body.source_of(value) {
            Some(Source::Splat(index)) => (at(SPLATS, index as usize * GROUP), false),
            Some(Source::Literal(index)) => (at(RIP, self.literals + index * GROUP), false),
            Some(Source::Step) => (field!(step), true),
            Some(Source::Fill(column)) => (at(SLOTS, column * size_of::<Slot>() + offset_of!(Slot, fill)), true),
            Some(Source::Given(index)) => (at(GIVEN, index as usize * size_of::<f32>()), true),
            Some(Source::Field(offset)) => (at(CONTEXT, offset), true),
            _ => (at(MEMORY, self.registers.home(value).expect("a value in no register is saved") * GROUP), false),
        }
    }

    fn save(&mut self, register: usize) {
        if let Some(value) = self.registers.held[register].filter(|&value| !self.registers.is_saved(value)) {
            let home = self.registers.give_home(value);
            emit!(self, self.code(STORE), at(MEMORY, home * GROUP), self.name(register, false));
        }
    }

    fn save_all(&mut self) {
        (0..self.registers.held.len()).for_each(|register| self.save(register));
    }

    fn spare(&mut self) -> usize {
        let register = self.registers.take();
        self.save(register);
        self.registers.held[register] = None;
        register
    }

    fn copy(&mut self, value: Value, to: usize) {
        let to = self.name(to, false);
        match self.registers.find(value).ok_or_else(|| self.address(value)) {
            Ok(from) => emit!(self, self.code(LOAD), to, self.name(from, false)),
            Err((from, _)) if self.body.source_of(value) == Some(Source::Step) => {
                emit!(self, self.code(SPREAD_DOUBLE), to, from)
            }
            Err((from, single)) => emit!(self, self.code(if single { SPREAD } else { LOAD }), to, from),
        }
    }

    fn in_register(&mut self, value: Value) -> usize {
        self.registers.pin(value).unwrap_or_else(|| {
            let register = self.spare();
            self.copy(value, register);
            self.registers.held[register] = Some(value);
            register
        })
    }

    fn whole(&mut self, value: Value) -> Register {
        let register = self.in_register(value);
        self.name(register, false)
    }

    fn place(&mut self, value: Value, half: bool) -> Place {
        if self.registers.find(value).is_none()
            && !self.registers.is_worth_keeping(value)
            && let (address, false) = self.address(value)
        {
            return Place::Memory(address);
        }
        let register = self.in_register(value);
        Place::Register(self.name(register, half))
    }

    /// A register for a result: that of one of `args`, if nothing later reads it.
    fn result(&mut self, args: &[Value]) -> usize {
        let ending = args.iter().filter(|&&arg| self.registers.ends_here(arg, args));
        ending.filter_map(|&arg| self.registers.find(arg)).next().unwrap_or_else(|| self.spare())
    }

    /// The current place in a stored column. It uses `RAX`.
    fn column(&mut self, column: Column) -> MemoryOperand {
        let offset = column * size_of::<Slot>() + offset_of!(Slot, offset);
        if self.fetched >> column & 1 == 0 {
            emit!(self, Mov_r32_rm32, EAX, at(SLOTS_AHEAD, offset));
            emit!(self, Prefetcht0_m8, indexed(AHEAD, RAX, 8, 0));
        }
        self.fetched |= 1 << column;
        emit!(self, Mov_r32_rm32, EAX, at(SLOTS, offset));
        indexed(CURSOR, RAX, 8, self.beyond)
    }

    /// Gives the register that says where `a test b` holds.
    fn compare(&mut self, test: Test, [a, b]: [Value; 2]) -> Register {
        let (a, b) = (self.whole(a), self.place(b, false));
        let mask = (self.set == Set::Avx2).then(|| self.spare()).map_or(K1, |spare| self.name(spare, false));
        emit!(self, self.code(COMPARE), mask, a; b, test as u32);
        mask
    }

    fn bits(&mut self, test: Test, operands: [Value; 2], to: Register) {
        let mask = self.compare(test, operands);
        emit!(self, self.code([VEX_Vmovmskps_r32_ymm, VEX_Kmovw_r32_kr]), to, mask);
    }

    /// Reads the current live bits to `ESI`, leaving their offset in `RCX` and their array in `RDI`.
    fn live(&mut self) {
        emit!(self, Lea_r64_m, RCX, at(OFFSET, self.beyond));
        emit!(self, Shr_rm64_imm8, RCX, 5);
        emit!(self, Mov_r64_rm64, RDI, field!(live));
        emit!(self, self.code([Movzx_r32_rm8, Movzx_r32_rm16]), ESI, MemoryOperand::with_base_index(RDI, RCX));
    }

    fn instruction(&mut self, value: Value) {
        let body::Instruction { kind, ref args, second, .. } = self.body.instructions[value];
        self.beyond = usize::from(second) * self.set.bytes();
        args.iter().for_each(|&arg| _ = self.registers.pin(arg));
        let result = match kind {
            Kind::Plain(codes, immediate) => Some(self.plain(codes, args, immediate)),
            Kind::MulAdd { negated } => Some(self.mul_add(MUL_ADD[usize::from(negated)], args)),
            Kind::Permute => {
                let forms = [(PERMUTE[0], [args[1], args[0], args[2]]), (PERMUTE[1], [args[0], args[1], args[2]])];
                Some(self.overwriting(&forms, args))
            }
            Kind::Living => {
                let (lanes, result) = (self.whole(args[0]), self.spare());
                self.live();
                emit!(self, VEX_Kmovw_kr_r32, K1, ESI);
                self.copy(args[0], result);
                self.masked(Instruction::with2(EVEX_Vcompressps_zmmm512_k1z_zmm, self.name(result, false), lanes));
                Some(result)
            }
            Kind::Select(test) => Some(self.select(test, args)),
            Kind::Gather(start) => Some(self.gather(start, args[0])),
            Kind::Load(column) => {
                let (register, from) = (self.spare(), self.column(column));
                emit!(self, self.code(LOAD), self.name(register, false), from);
                Some(register)
            }
            _ => {
                self.effect(value, kind, args);
                None
            }
        };
        self.registers.finish(args);
        result.into_iter().for_each(|register| self.registers.held[register] = Some(value));
    }

    fn plain(&mut self, codes: Codes, args: &[Value], immediate: Option<u8>) -> usize {
        let (mut first, mut last) = (args[0], args[args.len() - 1]);
        if body::commutes(codes) && self.registers.find(first).is_none() {
            (first, last) = (last, first);
        }
        let (first, (writes_half, reads_half)) = ((args.len() == 2).then(|| self.whole(first)), body::halves(codes));
        let last =
            if body::reads_memory(codes) { self.place(last, reads_half) } else { Place::Register(self.whole(last)) };
        let result = self.result(args);
        let (code, out) = (self.code(codes), self.name(result, writes_half));
        match (first, immediate.map(u32::from)) {
            (Some(first), Some(immediate)) => emit!(self, code, out, first; last, immediate),
            (Some(first), _) => emit!(self, code, out, first; last),
            (_, Some(immediate)) => emit!(self, code, out; last, immediate),
            _ => emit!(self, code, out; last),
        }
        result
    }

    fn mul_add(&mut self, [over_factor, over_addend]: [Codes; 2], args: &[Value]) -> usize {
        let (a, b, c) = (args[0], args[1], args[2]);
        let (a, b) = if self.registers.find(a).is_none() { (b, a) } else { (a, b) };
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
        let (middle, last) = (self.whole(middle), self.place(last, false));
        emit!(self, self.code(codes), self.name(result, false), middle; last);
        result
    }

    fn select(&mut self, test: Test, args: &[Value]) -> usize {
        let mask = self.compare(test, [args[0], args[1]]);
        let (no, yes, result) = (self.whole(args[3]), self.place(args[2], false), self.result(args));
        let (out, blend) = (self.name(result, false), EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32);
        match (self.set, yes) {
            (Set::Avx2, _) => emit!(self, VEX_Vblendvps_ymm_ymm_ymmm256_ymm, out, no; yes, mask),
            (_, Place::Register(yes)) => self.masked(Instruction::with3(blend, out, no, yes)),
            (_, Place::Memory(yes)) => self.masked(Instruction::with3(blend, out, no, yes)),
        }
        result
    }

    fn gather(&mut self, start: u32, indices: Value) -> usize {
        let (indices, result) = (self.whole(indices), self.spare());
        let entries = indexed(RAX, indices, 4, 4 * start as usize);
        let out = self.name(result, false);
        emit!(self, Mov_r64_rm64, RAX, field!(tables));
        // A gather merges, so it would otherwise wait for what the register last held.
        emit!(self, self.code(body::XOR), out, out, out);
        if self.set == Set::Avx512 {
            emit!(self, VEX_Kxnorw_kr_kr_kr, K1, K0, K0);
            self.masked(Instruction::with2(EVEX_Vgatherdps_zmm_k1_vm32z, out, entries));
        } else {
            let all = YMM0 + self.spare() as u32;
            emit!(self, VEX_Vpcmpeqd_ymm_ymm_ymmm256, all, all, all);
            emit!(self, VEX_Vgatherdps_ymm_vm32y_ymm, out, entries, all);
        }
        result
    }

    /// An instruction that leaves no result in a register.
    fn effect(&mut self, value: Value, kind: Kind, args: &[Value]) {
        match kind {
            Kind::Call(function) => self.call(function as usize, value, args),
            Kind::Store(column) => {
                let (from, to) = (self.whole(args[0]), self.column(column));
                emit!(self, self.code(STORE), to, from);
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
                self.encode(Instruction::with_branch(Je_rel32_64, 0));
                self.skip = Some((value, self.bytes.len(), self.registers.held.clone()));
            }
            Kind::Resume => {
                let (skip, jump, before) = self.skip.take().expect("a skip comes first");
                let distance = (self.bytes.len() - jump) as u32;
                self.bytes[jump - 4..jump].copy_from_slice(&distance.to_le_bytes());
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
            emit!(self, Prefetcht0_m8, at(RDI, SPRITES_AHEAD + number * GROUP));
            emit!(self, EVEX_Vmovups_zmmm512_k1z_zmm, at(RDI, number * GROUP), records);
            if number == 7 {
                emit!(self, Popcnt_r32_rm32, EAX, ESI);
                emit!(self, Shl_rm32_imm8, EAX, size_of::<Sprite>().ilog2());
                emit!(self, Add_r64_rm64, RDI, RAX);
            }
        } else {
            if number.is_multiple_of(2) {
                emit!(self, Prefetcht0_m8, at(RDI, SPRITES_AHEAD));
            }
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
