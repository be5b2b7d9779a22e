//! Sets up wasm-bindgen's harness for the library's own tests.

use wasm_bindgen::prelude::*;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

// A panic ends a module that uses exceptions, and the harness with it. The runner would wait for a result until its time is up.
#[wasm_bindgen(inline_js = "export function fail_at_a_trap() {
    const fail = () => document.getElementById('output').append('\\ntest result: FAILED. The module trapped.\\n');
    for (const event of ['error', 'unhandledrejection']) addEventListener(event, fail);
}")]
extern "C" {
    fn fail_at_a_trap();
}

/// Readies the module for a test. The runner calls no start function, so the tests' own set-up must call this.
pub fn start_test() {
    static START: std::sync::Once = std::sync::Once::new();
    crate::start();
    START.call_once(fail_at_a_trap);
}
