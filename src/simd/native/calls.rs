//! The long operations, as functions for generated code to call.

use fearless_simd::{Avx2, Simd};

use super::Set;
use crate::{
    ir::{Binary, Ternary, Unary},
    simd::{
        math::{Math, long_operations},
        tape::Op,
    },
};

/// Writes its result to the first place, from operands in as many of the others as it takes.
pub type Call = unsafe extern "sysv64" fn(*mut f32, *const f32, *const f32, *const f32);

/// # Panics
/// If `op` is not a long operation.
pub fn function(op: Op, set: Set) -> Call {
    macro_rules! functions {
        ($($kind:ident::$name:ident),*) => {
            match op {
                $(Op::$kind($kind::$name) => {
                    struct This;
                    impl Operation for This {
                        const OP: Op = Op::$kind($kind::$name);
                    }
                    if set == Set::Avx512 { on_avx512::<This> } else { on_avx2::<This> }
                })*
                _ => unreachable!("{op:?} is not a long operation"),
            }
        };
    }
    functions!(
        Unary::Sin,
        Unary::Cos,
        Unary::Tan,
        Unary::Asin,
        Unary::Acos,
        Unary::Sinh,
        Unary::Cosh,
        Unary::Tanh,
        Unary::Exp,
        Unary::Log,
        Unary::Log2,
        Unary::Log10,
        Binary::Mod,
        Binary::Fmod,
        Binary::Pow,
        Ternary::Hash,
        Ternary::Noise
    )
}

trait Operation {
    const OP: Op;
}

#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
unsafe extern "sysv64" fn on_avx512<O: Operation>(out: *mut f32, a: *const f32, b: *const f32, c: *const f32) {
    // SAFETY: only code for this set calls it, with places that each hold one of its registers. The token need only
    // say that multiplying and adding are fused: the width comes from this function's features.
    unsafe { apply::<O, 16>(Avx2::assume_supported(), out, [a, b, c]) }
}

#[target_feature(enable = "avx2,fma")]
unsafe extern "sysv64" fn on_avx2<O: Operation>(out: *mut f32, a: *const f32, b: *const f32, c: *const f32) {
    // SAFETY: as above.
    unsafe { apply::<O, 8>(Avx2::assume_supported(), out, [a, b, c]) }
}

/// # Safety
/// `out`, and each operand that the operation takes, is valid for `N` floats.
#[inline(always)]
unsafe fn apply<O: Operation, const N: usize>(simd: impl Simd, out: *mut f32, operands: [*const f32; 3]) {
    let m = Math::on(simd);
    macro_rules! map {
        (|$($name:ident),*| $body:expr) => {{
            let mut operands = operands.iter();
            // SAFETY: by this function's contract.
            $(let $name = unsafe { operands.next().unwrap().cast::<[f32; N]>().read() };)*
            let mut lanes = [0.0; N];
            for i in 0..N {
                $(let $name = $name[i];)*
                lanes[i] = $body;
            }
            // SAFETY: as above.
            unsafe { out.cast::<[f32; N]>().write(lanes) }
        }};
    }
    long_operations!(O::OP, m, map)
}
