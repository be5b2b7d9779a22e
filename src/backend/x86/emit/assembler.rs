//! Encodes instructions, and moves values between registers and memory as they are needed.

use std::mem::offset_of;

use iced_x86::{
    Code::{self, *},
    Encoder, IcedError, Instruction, MemoryOperand,
    Register::{self, *},
};

use super::comparisons::Comparisons;
use crate::{
    backend::x86::{
        body::{Body, Source, Value},
        codes::{Codes, Set},
        context::Context,
        registers::Registers,
    },
    store::{LANES, Lanes},
};

// `RAX` and `RCX` are for temporary use. The other general registers each have one job.
pub const CONTEXT: Register = RDI;
pub const BLOCK: Register = RBX;
/// The number of the group, and its bytes from the start of a column.
pub const GROUP: Register = RBP;
pub const OFFSET: Register = R8;
pub const COLUMNS: Register = R9;
pub const CONSTANTS: Register = R10;
pub const ROW: Register = R11;
pub const SPILLS: Register = R12;
/// Where the next record and the next sprite go.
pub const RECORD: Register = R13;
pub const SPRITE: Register = R14;
/// The group's masks. In a turn for two groups, the second group's are in the high halves.
pub const SELECTED: Register = R15D;
pub const ENDS: Register = EDX;
pub const RECORDED: Register = ESI;

pub const GROUP_BYTES: usize = size_of::<Lanes>();
pub const LOAD: Codes = [VEX_Vmovaps_ymm_ymmm256, EVEX_Vmovaps_zmm_k1z_zmmm512];
pub const STORE: Codes = [VEX_Vmovaps_ymmm256_ymm, EVEX_Vmovaps_zmmm512_k1z_zmm];
pub const SPREAD: Codes = [VEX_Vbroadcastss_ymm_m32, EVEX_Vbroadcastss_zmm_k1z_xmmm32];

pub fn at(base: Register, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, offset as i64)
}

pub fn indexed(base: Register, index: Register, scale: u32, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_index_scale_displ_size(base, index, scale, offset as i64, 1)
}

/// A field of the context.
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
pub enum Place {
    Register(Register),
    Memory(MemoryOperand),
}

/// A jump forward that is yet to be [landed](Assembler::land). It is where its instruction ends.
#[must_use]
pub struct Jump(usize);

/// A skip that is waiting for its `Resume`.
pub struct OpenSkip {
    pub instruction: Value,
    pub jump: Jump,
    /// What the registers held at the jump.
    pub held: Vec<Option<Value>>,
}

/// A loop that is waiting for its `Repeat`.
pub struct OpenLoop {
    /// Taken if no particle enters it.
    pub past: Jump,
    pub top: usize,
    /// Instructions in a pass.
    pub length: usize,
}

pub struct Assembler<'a> {
    pub body: &'a Body,
    pub set: Set,
    pub registers: Registers<'a>,
    pub bytes: Vec<u8>,
    pub encoder: Encoder,
    /// The groups in a turn of the current loop, and whether the current instruction is for the turn's second register.
    pub groups: usize,
    pub second: bool,
    pub comparisons: Comparisons,
    pub skip: Option<OpenSkip>,
    pub loops: Vec<OpenLoop>,
    /// The calls of the code that pauses.
    pub pauses: Vec<Jump>,
    /// Bytes in a record.
    pub record_bytes: usize,
}

impl Assembler<'_> {
    pub fn encode(&mut self, instruction: Result<Instruction, IcedError>) {
        let position = self.bytes.len() as u64;
        self.encoder.set_buffer(std::mem::take(&mut self.bytes));
        let encoded = instruction.and_then(|instruction| self.encoder.encode(&instruction, position));
        encoded.expect("operands suit their instruction");
        self.bytes = self.encoder.take_buffer();
    }

    /// Encodes an instruction under a mask.
    pub fn masked(&mut self, mask: Register, instruction: Result<Instruction, IcedError>) {
        self.encode(instruction.map(|mut instruction| {
            instruction.set_op_mask(mask);
            instruction
        }));
    }

    pub fn code(&self, codes: Codes) -> Code {
        codes[self.set as usize]
    }

    pub fn name(&self, register: usize, half: bool) -> Register {
        [XMM0, YMM0, ZMM0][1 + self.set as usize - usize::from(half)] + register as u32
    }

    pub fn jump(&mut self, code: Code) -> Jump {
        self.encode(Instruction::with_branch(code, 0));
        Jump(self.bytes.len())
    }

    pub fn land(&mut self, Jump(end): Jump) {
        let distance = (self.bytes.len() - end) as u32;
        self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
    }

    /// Bytes of a column between the turn's first particle and the current instruction's.
    pub fn half_offset(&self) -> usize {
        usize::from(self.second) * self.set.bytes()
    }

    /// Where a saved value is. It is marked as a broadcast if it is only one word there.
    fn address(&self, value: Value) -> MemoryOperand {
        let word = |address| MemoryOperand { is_broadcast: true, ..address };
        match self.body.source_of(value) {
            Some(Source::Constant(index)) => at(CONSTANTS, index * self.set.bytes()),
            Some(Source::Row(offset)) => word(at(ROW, offset as usize * size_of::<u32>())),
            Some(Source::RowWidth) => word(field!(memory.row_width)),
            Some(Source::LastRow) => word(field!(memory.last_row)),
            Option::None => {
                at(SPILLS, self.registers.home(value).expect("a value in no register is saved") * GROUP_BYTES)
            }
        }
    }

    fn save(&mut self, register: usize) {
        if let Some(value) = self.registers.held[register].filter(|&value| !self.registers.is_saved(value)) {
            let home = self.registers.give_home(value);
            emit!(self, self.code(STORE), at(SPILLS, home * GROUP_BYTES), self.name(register, false));
        }
    }

    pub fn save_all(&mut self) {
        for register in 0..self.registers.held.len() {
            if !self.registers.is_resident(register) {
                self.save(register);
            }
        }
    }

    pub fn spare(&mut self) -> usize {
        let register = self.registers.take();
        self.save(register);
        self.registers.held[register] = Option::None;
        register
    }

    pub fn copy(&mut self, value: Value, to: usize) {
        let to = self.name(to, false);
        if let Some(from) = self.registers.find(value) {
            return emit!(self, self.code(LOAD), to, self.name(from, false));
        }
        let from = self.address(value);
        emit!(
            self,
            self.code(if from.is_broadcast { SPREAD } else { LOAD }),
            to,
            MemoryOperand { is_broadcast: false, ..from }
        );
    }

    pub fn in_register(&mut self, value: Value) -> usize {
        self.registers.pin(value).unwrap_or_else(|| {
            let register = self.spare();
            self.copy(value, register);
            self.registers.put(value, register);
            register
        })
    }

    pub fn whole(&mut self, value: Value) -> Register {
        let register = self.in_register(value);
        self.name(register, false)
    }

    pub fn place(&mut self, value: Value, half: bool) -> Place {
        if self.registers.find(value).is_none()
            && !self.registers.is_worth_keeping(value)
            && let address = self.address(value)
            && (!address.is_broadcast || self.set == Set::Avx512)
        {
            return Place::Memory(address);
        }
        let register = self.in_register(value);
        Place::Register(self.name(register, half))
    }

    /// A register for a result: that of one of `args`, if nothing later reads it.
    pub fn result(&mut self, args: &[Value]) -> usize {
        let ending = args.iter().filter(|&&arg| self.registers.ends_here(arg, args));
        ending.filter_map(|&arg| self.registers.find(arg)).next().unwrap_or_else(|| self.spare())
    }

    /// The current place in a column. It uses `RAX`.
    pub fn column(&mut self, slot: u32) -> MemoryOperand {
        emit!(self, Mov_r64_rm64, RAX, at(COLUMNS, slot as usize * size_of::<usize>()));
        indexed(RAX, OFFSET, 1, self.half_offset())
    }

    /// In AVX-512: the register that has the selected lanes of the current instruction's group. It may use `RAX`.
    pub fn selected_in_group(&mut self) -> Register {
        match (self.groups, self.second) {
            (1, _) => return SELECTED,
            (_, false) => emit!(self, Movzx_r32_rm16, EAX, R15W),
            (_, true) => {
                emit!(self, Mov_r32_rm32, EAX, SELECTED);
                emit!(self, Shr_rm32_imm8, EAX, LANES as u32);
            }
        }
        EAX
    }
}
