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
    order::interleave,
    registers::Registers,
};
use crate::{
    ir::Column,
    simd::{Lanes, pool::Slot},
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

/// Adds a body's literals and code to `bytes`. It may use the groups of memory from `memory` on, which is moved
/// past those that it does.
pub fn function(mut body: Body, set: Set, memory: &mut usize, bytes: &mut Vec<u8>) -> Entry {
    bytes.resize(bytes.len().next_multiple_of(GROUP), 0);
    let literals = bytes.len();
    bytes.extend(body.literals.iter().flatten().flat_map(|bits| bits.to_le_bytes()));
    let (start, [before, single]) = (bytes.len(), body.schedule());
    let doubled = (set == Set::Avx2).then(|| body.doubled(&single)).flatten();
    let (stride, mut within) = doubled.map_or((set.bytes(), single), |doubled| (GROUP, doubled));
    // The other half is left for temporaries, and for values that last all through the loop.
    interleave(&body, &mut within, set.registers() / 2);
    let (registers, encoder) =
        (Registers::new(&body, before.iter().chain(&within).copied(), set.registers(), *memory), Encoder::new(64));
    let mut emitter = Emitter { body: &body, set, registers, encoder, bytes, literals, beyond: 0, skip: None };
    emitter.function(&before, &within, stride);
    *memory = emitter.registers.memory;
    Entry { start, stride }
}

fn at(base: Register, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, offset as i64)
}

fn indexed(base: Register, index: Register, scale: u32, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_index_scale_displ_size(base, index, scale, offset as i64, 1)
}

fn column_offset(slots: Register, column: Column) -> MemoryOperand {
    at(slots, column * size_of::<Slot>() + offset_of!(Slot, offset))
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

mod arithmetic;
mod effects;
mod fetching;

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

    fn function(&mut self, before: &[Value], within: &[Value], stride: usize) {
        KEPT.iter().for_each(|&register| emit!(self, Push_r64, register));
        // Calls need the stack aligned to 16 bytes.
        emit!(self, Push_r64, RAX);
        emit!(self, Mov_r64_rm64, CONTEXT, RDI);
        for (register, field) in [(SLOTS, field!(slots)), (MEMORY, field!(memory)), (OFFSET, field!(from))] {
            emit!(self, Mov_r64_rm64, register, field);
        }
        self.restore();
        let residents = self.registers.choose_residents(within);
        before.iter().for_each(|&value| self.instruction(value));
        residents.iter().for_each(|&value| _ = self.registers.pin(value));
        residents.iter().for_each(|&value| _ = self.in_register(value));
        self.registers.settle();
        self.save_all();
        self.registers.clear();

        let top = self.bytes.len();
        for (register, field) in [(CURSOR, field!(first)), (AHEAD, field!(first_ahead))] {
            emit!(self, Mov_r64_rm64, register, field);
            emit!(self, Add_r64_rm64, register, OFFSET);
        }
        let (fetches, mut fetched) = (self.fetches(within, stride), 0);
        for (done, &value) in (1..).zip(within) {
            self.instruction(value);
            while self.skip.is_none() && fetched < fetches.len() * done / within.len() {
                self.fetch(fetches[fetched]);
                fetched += 1;
            }
        }
        if self.body.streams
            && within.iter().any(|&value| matches!(self.body.instructions[value].kind, Kind::Sprites(_)))
        {
            self.stream();
        }
        emit!(self, Add_r64_rm64, OFFSET, field!(stride));
        emit!(self, Cmp_r64_rm64, OFFSET, field!(until));
        self.encode(Instruction::with_branch(Jne_rel32_64, top as u64));

        emit!(self, VEX_Vzeroupper);
        [RAX].iter().chain(KEPT.iter().rev()).for_each(|&register| emit!(self, Pop_r64, register));
        emit!(self, Retnq);
    }

    /// A jump forward to where it is [landed](Self::land). Gives where its instruction ends.
    fn jump(&mut self, code: Code) -> usize {
        self.encode(Instruction::with_branch(code, 0));
        self.bytes.len()
    }

    fn land(&mut self, jump: usize) {
        let distance = (self.bytes.len() - jump) as u32;
        self.bytes[jump - 4..jump].copy_from_slice(&distance.to_le_bytes());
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
        for register in 0..self.registers.held.len() {
            if !self.registers.is_resident(register) {
                self.save(register);
            }
        }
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
            && let (address, is_broadcast) = self.address(value)
            && (!is_broadcast || self.set == Set::Avx512)
        {
            return Place::Memory(MemoryOperand { is_broadcast, ..address });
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
        emit!(self, Mov_r32_rm32, EAX, column_offset(SLOTS, column));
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
        let result = self.compute(kind, args);
        if result.is_none() {
            self.effect(value, kind, args);
        }
        self.registers.finish(args);
        result.into_iter().for_each(|register| self.registers.held[register] = Some(value));
    }
}
