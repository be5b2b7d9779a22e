//! Compiles plain Rust for each instruction set, and chooses among the copies as the program runs.

/// The instruction set that every processor of the target has. A WebAssembly module with SIMD loads only where there is SIMD.
#[cfg(all(target_family = "wasm", target_feature = "simd128"))]
pub const BASELINE: fearless_simd::WasmSimd128 = fearless_simd::WasmSimd128::assume_supported();
#[cfg(not(all(target_family = "wasm", target_feature = "simd128")))]
pub const BASELINE: fearless_simd::Fallback = fearless_simd::Fallback::new();

/// Runs `$body` with `$simd` bound to the token of an instruction set, compiled for that set. All that it calls must
/// be `inline(always)` to gain. Unlike `fearless_simd::dispatch!`, it leaves out the sets between the baseline and
/// AVX2, because each copy costs a good part of the build.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {{
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        use fearless_simd::{Level, Simd};
        match $level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(token @ $simd) => token.vectorize(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(token @ $simd) => token.vectorize(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(token @ $simd) => token.vectorize(
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = $crate::backend::BASELINE;
                $body
            }
        }
    }};
}
pub(crate) use dispatch;
