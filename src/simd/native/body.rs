//! A loop's body as vector instructions on any number of values, before they are given registers.

use std::collections::HashMap;

use iced_x86::Code::{self, *};

use super::calls::Call;
use crate::{ir::Column, simd::LANES};

/// Twice as many as this still fit the processor's cache of decoded instructions.
const LONGEST_DOUBLED: usize = 400;

/// The position of an instruction in its body, standing for its result.
pub type Value = usize;

/// An instruction's code in AVX2, and in AVX-512.
pub type Codes = [Code; 2];

pub const ADD: Codes = [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er];
pub const SUB: Codes = [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er];
pub const MUL: Codes = [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er];
pub const DIV: Codes = [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er];
/// These two give their second operand if either is NaN.
pub const MIN: Codes = [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae];
pub const MAX: Codes = [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae];
pub const SQRT: Codes = [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er];
pub const ROUND: Codes = [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae];

pub const AND: Codes = [VEX_Vandps_ymm_ymm_ymmm256, EVEX_Vandps_zmm_k1z_zmm_zmmm512b32];
pub const OR: Codes = [VEX_Vorps_ymm_ymm_ymmm256, EVEX_Vorps_zmm_k1z_zmm_zmmm512b32];
pub const XOR: Codes = [VEX_Vxorps_ymm_ymm_ymmm256, EVEX_Vxorps_zmm_k1z_zmm_zmmm512b32];
pub const SHIFT_LEFT: Codes = [VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8];
pub const SHIFT_RIGHT: Codes = [VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8];
/// Shifts the first operand right, and the second's low bits in above it.
pub const SHIFT_IN: Codes = [INVALID, EVEX_Vpshrdd_zmm_k1z_zmm_zmmm512b32_imm8];
pub const INT_ADD: Codes = [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32];
pub const INT_SUB: Codes = [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32];
pub const INT_MUL: Codes = [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32];
pub const INT_MIN: Codes = [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32];
pub const INT_TO_FLOAT: Codes = [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er];

pub const UNPACK_LOW: Codes = [VEX_Vunpcklps_ymm_ymm_ymmm256, INVALID];
pub const UNPACK_HIGH: Codes = [VEX_Vunpckhps_ymm_ymm_ymmm256, INVALID];
pub const SHUFFLE: Codes = [VEX_Vshufps_ymm_ymm_ymmm256_imm8, INVALID];
pub const PICK_HALVES: Codes = [VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, INVALID];

/// A register holds doubles for half of its floats.
pub const UPPER_HALF: Codes = [VEX_Vextractf128_xmmm128_ymm_imm8, EVEX_Vextractf64x4_ymmm256_k1z_zmm_imm8];
pub const JOIN_HALVES: Codes = [VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8];
pub const INT_TO_DOUBLE: Codes = [VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er];
pub const FLOAT_TO_DOUBLE: Codes = [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae];
pub const DOUBLE_TO_FLOAT: Codes = [VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er];
pub const DOUBLE_ADD: Codes = [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er];
pub const DOUBLE_MUL: Codes = [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er];

/// Whether an instruction writes only half a register, and whether it reads only half of its last operand.
pub fn halves(codes: Codes) -> (bool, bool) {
    (matches!(codes, UPPER_HALF | DOUBLE_TO_FLOAT), matches!(codes, JOIN_HALVES | INT_TO_DOUBLE | FLOAT_TO_DOUBLE))
}

/// Whether an instruction's last operand may be in memory in both sets.
pub fn reads_memory(codes: Codes) -> bool {
    !matches!(codes, UPPER_HALF | SHIFT_LEFT | SHIFT_RIGHT)
}

pub fn commutes(codes: Codes) -> bool {
    matches!(codes, ADD | MUL | AND | OR | XOR | INT_ADD | INT_MUL)
}

/// Numbered as the processor does. Only `NotEqual` holds for NaN.
#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Equal = 0,
    Less = 1,
    LessEqual = 2,
    NotEqual = 4,
}

/// A value that is in memory from the start.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Splat(u32),
    Literal(usize),
    /// The rest are one number, which is spread as it is read: the step's length as a double, a column that is not
    /// stored, a given value, and a field of the context, by its offset.
    Step,
    Fill(Column),
    Given(u32),
    Field(usize),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Source(Source),
    /// On one operand or two, and perhaps an immediate.
    Plain(Codes, Option<u8>),
    /// `a × b + c`, or `c − a × b`.
    MulAdd {
        negated: bool,
    },
    /// `if a test b then c else d`
    Select(Test),
    /// The entries of the table that starts there, by their indices.
    Gather(u32),
    /// In AVX-512: the floats of `b` and `c` together that the indices in `a` pick.
    Permute,
    /// In AVX-512: the lanes of the living, with no gaps.
    Living,
    Call(Call),
    Load(Column),

    // The rest have no result.
    Store(Column),
    Export(usize),
    /// Writes one of eight registers of sprites, which come in order with nothing between them.
    Sprites(usize),
    /// Goes on at the next `Resume`, unless `a test b` equals this for some live particle.
    Skip(Test, bool),
    Resume,
    /// Notes whether `a test b` holds for some live particle.
    Trap(Test),
    /// Those live on for which `a < b`. Those are broken for which `c < d` does not hold.
    Cull,
}

impl Kind {
    pub fn has_result(self) -> bool {
        !matches!(
            self,
            Self::Store(_)
                | Self::Export(_)
                | Self::Sprites(_)
                | Self::Skip(..)
                | Self::Resume
                | Self::Trap(_)
                | Self::Cull
        )
    }
}

pub struct Instruction {
    pub kind: Kind,
    pub args: Vec<Value>,
    /// It is the same for every particle, so it is computed before the loop.
    pub invariant: bool,
    /// In a loop that does two registers of particles at a time, it is for the second.
    pub second: bool,
}

#[derive(Default)]
pub struct Body {
    pub instructions: Vec<Instruction>,
    pub literals: Vec<[u32; LANES]>,
    /// See [`Native::streams`](super::Native::streams).
    pub streams: bool,
    sources: HashMap<Source, Value>,
}

impl Body {
    pub fn add(&mut self, kind: Kind, args: &[Value]) -> Value {
        let invariant = kind.has_result()
            && !matches!(kind, Kind::Load(_) | Kind::Living)
            && args.iter().all(|&arg| self.instructions[arg].invariant);
        self.instructions.push(Instruction { kind, args: args.to_vec(), invariant, second: false });
        self.instructions.len() - 1
    }

    pub fn source(&mut self, source: Source) -> Value {
        let value = *self.sources.entry(source).or_insert(self.instructions.len());
        if value == self.instructions.len() { self.add(Kind::Source(source), &[]) } else { value }
    }

    pub fn literal(&mut self, lanes: [u32; LANES]) -> Value {
        let index = self.literals.iter().position(|&known| known == lanes).unwrap_or_else(|| {
            self.literals.push(lanes);
            self.literals.len() - 1
        });
        self.source(Source::Literal(index))
    }

    pub fn float(&mut self, number: f32) -> Value {
        self.literal([number.to_bits(); LANES])
    }

    pub fn plain(&mut self, codes: Codes, args: &[Value]) -> Value {
        self.add(Kind::Plain(codes, None), args)
    }

    pub fn immediate(&mut self, codes: Codes, args: &[Value], immediate: u8) -> Value {
        self.add(Kind::Plain(codes, Some(immediate)), args)
    }

    /// An instruction on `a` and a literal.
    pub fn with(&mut self, codes: Codes, a: Value, bits: u32) -> Value {
        let b = self.literal([bits; LANES]);
        self.plain(codes, &[a, b])
    }

    pub fn source_of(&self, value: Value) -> Option<Source> {
        if let Kind::Source(source) = self.instructions[value].kind { Some(source) } else { None }
    }

    /// A loop that does the work of `single` for two registers of particles, in turns, so that each fills the
    /// other's waits. It pays with AVX2, which can start more instructions at once than AVX-512 can.
    pub fn doubled(&mut self, single: &[Value]) -> Option<Vec<Value>> {
        if single.len() > LONGEST_DOUBLED
            || single.iter().any(|&value| matches!(self.instructions[value].kind, Kind::Skip(..)))
        {
            return None;
        }
        let first = self.instructions.len();
        let mut copies: Vec<[Value; 2]> = (0..first).map(|value| [value; 2]).collect();
        for &value in single {
            for second in [false, true] {
                let Instruction { kind, ref args, .. } = self.instructions[value];
                let args = args.iter().map(|&arg| copies[arg][usize::from(second)]).collect();
                copies[value][usize::from(second)] = self.instructions.len();
                self.instructions.push(Instruction { kind, args, invariant: false, second });
            }
        }
        let mut order: Vec<Value> = (first..self.instructions.len()).collect();
        order.sort_by_key(|&value| {
            Some(&self.instructions[value]).filter(|i| matches!(i.kind, Kind::Sprites(_))).map(|i| i.second)
        });
        Some(order)
    }

    /// The instructions that matter, in order: those before the loop, and those in it.
    pub fn schedule(&self) -> [Vec<Value>; 2] {
        let mut needed = vec![false; self.instructions.len()];
        for (value, instruction) in self.instructions.iter().enumerate().rev() {
            needed[value] |= !instruction.kind.has_result();
            if needed[value] {
                instruction.args.iter().for_each(|&arg| needed[arg] = true);
            }
        }
        let computed = (0..needed.len()).filter(|&value| needed[value] && self.source_of(value).is_none());
        computed.partition(|&value| self.instructions[value].invariant).into()
    }
}
