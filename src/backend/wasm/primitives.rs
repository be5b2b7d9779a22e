//! Each primitive, as WebAssembly's instructions.

use super::assembler::*;
use crate::backend::{
    program::Slot,
    tape::{Primitive, Rounding},
};

const HIGH_HALF: [u8; 4] = [2, 3, 2, 3];
const LOW_HALVES: [u8; 4] = [0, 1, 4, 5];

impl Assembler<'_> {
    /// Pushes a primitive's result.
    pub(super) fn primitive(&mut self, primitive: Primitive, args @ [a, b, c]: [Slot; 3]) {
        use Primitive::*;
        match primitive {
            MulAdd | MulSubFrom if !self.can_fuse => self.exact_mul_add(args, primitive == MulSubFrom),
            ShiftLeftBy | ShiftRightBy => self.shift_each_lane(a, b, primitive == ShiftLeftBy),
            ToInt => {
                let limit = splat(((1u32 << 31) as f32).to_bits());
                self.get(a).i32x4_trunc_sat_f32x4_s().v128_const(splat(1 << 31));
                self.get(a).f32x4_abs().v128_const(limit).f32x4_lt().v128_bitselect();
            }
            WidenLow => self.widen(a, false),
            WidenHigh => self.widen(a, true),
            Narrow => {
                self.get(a).f32x4_demote_f64x2_zero();
                self.get(b).f32x4_demote_f64x2_zero().i8x16_shuffle(words(LOW_HALVES));
            }
            WideMulAdd => {
                self.get(a);
                self.get(b).f64x2_mul();
                self.get(c).f64x2_add();
            }
            _ => {
                args[..primitive.arity()].iter().for_each(|&arg| _ = self.get(arg));
                self.single_instruction(primitive);
            }
        }
    }

    fn single_instruction(&mut self, primitive: Primitive) {
        use Primitive::*;
        let mut code = self.code();
        match primitive {
            Add => code.f32x4_add(),
            Sub => code.f32x4_sub(),
            Mul => code.f32x4_mul(),
            Div => code.f32x4_div(),
            Min => code.f32x4_pmin(),
            Max => code.f32x4_pmax(),
            Sqrt => code.f32x4_sqrt(),
            Round(Rounding::Nearest) => code.f32x4_nearest(),
            Round(Rounding::Down) => code.f32x4_floor(),
            Round(Rounding::Up) => code.f32x4_ceil(),
            Round(Rounding::TowardsZero) => code.f32x4_trunc(),
            MulAdd => code.f32x4_relaxed_madd(),
            MulSubFrom => code.f32x4_relaxed_nmadd(),
            And => code.v128_and(),
            Or => code.v128_or(),
            Xor => code.v128_xor(),
            ShiftLeft(by) => code.i32_const(by.into()).i32x4_shl(),
            ShiftRight(by) => code.i32_const(by.into()).i32x4_shr_u(),
            ShiftRightSigned(by) => code.i32_const(by.into()).i32x4_shr_s(),
            IntAdd => code.i32x4_add(),
            IntSub => code.i32x4_sub(),
            IntMul => code.i32x4_mul(),
            ToFloat => code.f32x4_convert_i32x4_s(),
            WideAdd => code.f64x2_add(),
            WideSub => code.f64x2_sub(),
            WideMul => code.f64x2_mul(),
            WideDiv => code.f64x2_div(),
            WideMin => code.f64x2_pmin(),
            WideMax => code.f64x2_pmax(),
            WideRound(Rounding::Nearest) => code.f64x2_nearest(),
            WideRound(Rounding::Down) => code.f64x2_floor(),
            WideRound(Rounding::Up) => code.f64x2_ceil(),
            WideRound(Rounding::TowardsZero) => code.f64x2_trunc(),
            WideShiftLeft(by) => code.i32_const(by.into()).i64x2_shl(),
            ShiftLeftBy | ShiftRightBy | ToInt | WidenLow | WidenHigh | Narrow | WideMulAdd => {
                unreachable!("{primitive:?} takes several instructions")
            }
        };
    }

    /// Pushes half of the lanes of a value, as doubles.
    fn widen(&mut self, value: Slot, is_high: bool) {
        let mut code = self.get(value);
        if is_high {
            code.local_tee(TEMPORARY).local_get(TEMPORARY).i8x16_shuffle(words(HIGH_HALF));
        }
        code.f64x2_promote_low_f32x4();
    }

    /// Works in doubles, and rounds the sum to an odd last bit, as the interpreter does.
    fn exact_mul_add(&mut self, [a, b, c]: [Slot; 3], is_subtracted: bool) {
        let [product, addend, sum, added, lost, is_inexact] = [1, 2, 3, 4, 5, 6].map(|number| TEMPORARY + number);
        for is_high in [false, true] {
            [c, a, b].into_iter().for_each(|arg| self.widen(arg, is_high));
            let mut code = self.code();
            code.f64x2_mul();
            if is_subtracted {
                code.f64x2_neg();
            }
            code.local_set(product).local_tee(addend).local_get(product).f64x2_add().local_tee(sum);
            code.local_get(product).f64x2_sub().local_set(added);
            code.local_get(product).local_get(sum).local_get(added).f64x2_sub().f64x2_sub();
            code.local_get(addend).local_get(added).f64x2_sub().f64x2_add().local_tee(lost);
            code.f64x2_abs().v128_const(0).f64x2_gt().i32_const(63).i64x2_shr_u().local_set(is_inexact);
            code.local_get(sum).local_get(lost).local_get(sum).v128_xor().i32_const(63).i64x2_shr_u();
            code.local_get(is_inexact).v128_and().i64x2_sub().local_get(is_inexact).v128_or().f32x4_demote_f64x2_zero();
        }
        self.code().i8x16_shuffle(words(LOW_HALVES));
    }

    /// A vector's lanes can only be shifted by the same count, so each lane is shifted as a word.
    fn shift_each_lane(&mut self, value: Slot, counts: Slot, is_left: bool) {
        self.code().v128_const(0);
        for lane in 0..VECTOR_LANES as u8 {
            self.get(value).i32x4_extract_lane(lane);
            let mut code = self.get(counts);
            code.i32x4_extract_lane(lane);
            if is_left { code.i32_shl() } else { code.i32_shr_u() }.i32x4_replace_lane(lane);
        }
        self.get(counts).v128_const(splat(u32::BITS)).i32x4_lt_u().v128_and();
    }
}
