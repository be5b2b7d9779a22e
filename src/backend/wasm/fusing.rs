//! Finds out whether the browser has a multiply-add that rounds only once.
//!
//! Rules must round as they do in every other host, or an effect as chaotic as a flock would soon show another picture. WebAssembly's
//! *relaxed* multiply-add is one fused instruction on most processors. A browser may lack it, or round its product.

use js_sys::Function;
use wasm_bindgen::prelude::*;
use wasm_encoder::{CodeSection, ExportKind, ExportSection, FunctionSection, Module, TypeSection, ValType::F32};

use super::module::instantiate;

pub fn has_fused_multiply_add() -> bool {
    // Rounding the square of this number would lose all of the difference.
    let near_one = 1.0 + f32::EPSILON;
    let difference =
        multiply_add().and_then(|it| it.call2(&JsValue::NULL, &near_one.into(), &(-near_one * near_one).into()));
    difference.is_ok_and(|difference| difference.as_f64() == Some(f64::from(f32::EPSILON * f32::EPSILON)))
}

/// A function that gives `a * a + b`.
fn multiply_add() -> Result<Function, JsValue> {
    let mut types = TypeSection::new();
    types.ty().function([F32, F32], [F32]);
    let mut function = wasm_encoder::Function::new([]);
    [0, 0, 1].into_iter().for_each(|argument| _ = function.instructions().local_get(argument).f32x4_splat());
    function.instructions().f32x4_relaxed_madd().f32x4_extract_lane(0).end();
    let mut module = Module::new();
    module
        .section(&types)
        .section(FunctionSection::new().function(0))
        .section(ExportSection::new().export("run", ExportKind::Func, 0))
        .section(CodeSection::new().function(&function));
    instantiate(&module.finish())
}
