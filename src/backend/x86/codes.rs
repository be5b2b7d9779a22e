//! The vector instructions that are used, in both instruction sets.

use iced_x86::Code::{self, *};

use crate::backend::tape::Test;

/// The instruction set that code is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Set {
    Avx2,
    Avx512,
}

impl Set {
    /// The size of a register.
    pub fn bytes(self) -> usize {
        if self == Self::Avx512 { 64 } else { 32 }
    }

    pub fn registers(self) -> usize {
        if self == Self::Avx512 { 32 } else { 16 }
    }
}

/// An instruction's code in each [`Set`].
pub type Codes = [Code; 2];

pub const ADD: Codes = [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er];
pub const SUB: Codes = [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er];
pub const MUL: Codes = [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er];
pub const DIV: Codes = [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er];
/// These two, and those for doubles, give their second operand if either is NaN.
pub const MIN: Codes = [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae];
pub const MAX: Codes = [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae];
pub const SQRT: Codes = [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er];
pub const ROUND: Codes = [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae];

/// The form that overwrites a factor, and the form that overwrites the addend.
pub type FusedCodes = [Codes; 2];

pub const MUL_ADD: FusedCodes = [
    [VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
];
pub const MUL_SUB_FROM: FusedCodes = [
    [VEX_Vfnmadd213ps_ymm_ymm_ymmm256, EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
    [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
];
pub const DOUBLE_MUL_ADD: FusedCodes = [
    [VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
    [VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
];

pub const AND: Codes = [VEX_Vandps_ymm_ymm_ymmm256, EVEX_Vandps_zmm_k1z_zmm_zmmm512b32];
/// The second operand, where the first has zeros.
pub const AND_NOT: Codes = [VEX_Vandnps_ymm_ymm_ymmm256, EVEX_Vandnps_zmm_k1z_zmm_zmmm512b32];
pub const OR: Codes = [VEX_Vorps_ymm_ymm_ymmm256, EVEX_Vorps_zmm_k1z_zmm_zmmm512b32];
pub const XOR: Codes = [VEX_Vxorps_ymm_ymm_ymmm256, EVEX_Vxorps_zmm_k1z_zmm_zmmm512b32];
pub const SHIFT_LEFT: Codes = [VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8];
pub const SHIFT_RIGHT: Codes = [VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8];
pub const SHIFT_RIGHT_SIGNED: Codes = [VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8];
pub const SHIFT_LEFT_BY: Codes = [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32];
pub const SHIFT_RIGHT_BY: Codes = [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32];
pub const INT_ADD: Codes = [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32];
pub const INT_SUB: Codes = [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32];
pub const INT_MUL: Codes = [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32];
pub const INT_MIN: Codes = [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32];
pub const INT_TO_FLOAT: Codes = [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er];
pub const FLOAT_TO_INT: Codes = [VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae];

/// In AVX2, its result is a vector. Its immediate is a [`predicate`].
pub const COMPARE: Codes = [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae];

/// What makes a comparison find the lanes where a test gives `wanted`.
pub fn predicate(test: Test, wanted: bool) -> u8 {
    let holds = match test {
        Test::Equal => 0,
        Test::Less => 1,
        Test::LessEqual => 2,
    };
    if wanted { holds } else { holds | 4 }
}

pub const UNPACK_LOW: Codes = [VEX_Vunpcklps_ymm_ymm_ymmm256, INVALID];
pub const UNPACK_HIGH: Codes = [VEX_Vunpckhps_ymm_ymm_ymmm256, INVALID];
pub const SHUFFLE: Codes = [VEX_Vshufps_ymm_ymm_ymmm256_imm8, INVALID];

/// A register holds doubles for half of its floats.
pub const UPPER_HALF: Codes = [VEX_Vextractf128_xmmm128_ymm_imm8, EVEX_Vextractf64x4_ymmm256_k1z_zmm_imm8];
pub const JOIN_HALVES: Codes = [VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8];
pub const FLOAT_TO_DOUBLE: Codes = [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae];
pub const DOUBLE_TO_FLOAT: Codes = [VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er];
pub const DOUBLE_ADD: Codes = [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er];
pub const DOUBLE_SUB: Codes = [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er];
pub const DOUBLE_MUL: Codes = [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er];
pub const DOUBLE_DIV: Codes = [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er];
pub const DOUBLE_MIN: Codes = [VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae];
pub const DOUBLE_MAX: Codes = [VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae];
pub const DOUBLE_ROUND: Codes = [VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae];
pub const DOUBLE_SHIFT_LEFT: Codes = [VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8];

pub fn writes_half(codes: Codes) -> bool {
    matches!(codes, UPPER_HALF | DOUBLE_TO_FLOAT)
}

/// Of its last operand.
pub fn reads_half(codes: Codes) -> bool {
    matches!(codes, JOIN_HALVES | FLOAT_TO_DOUBLE)
}

/// Whether its last operand may be in memory in both sets.
pub fn reads_memory(codes: Codes) -> bool {
    !matches!(codes, UPPER_HALF | SHIFT_LEFT | SHIFT_RIGHT | SHIFT_RIGHT_SIGNED | DOUBLE_SHIFT_LEFT)
}

pub fn commutes(codes: Codes) -> bool {
    matches!(codes, ADD | MUL | AND | OR | XOR | INT_ADD | INT_MUL | DOUBLE_ADD | DOUBLE_MUL)
}
