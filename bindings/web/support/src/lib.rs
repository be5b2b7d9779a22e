//! What Luau's C++ needs in a WebAssembly module that has no WASI: one heap for both languages, a few system calls, and its
//! static constructors run.

#![cfg(target_family = "wasm")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod allocator;
mod system_calls;
#[cfg(feature = "testing")]
mod testing;
mod unused_libraries;

use std::sync::Once;

use wasm_bindgen::prelude::*;
#[cfg(feature = "testing")]
pub use wasm_bindgen_test::wasm_bindgen_test as test;

#[cfg(feature = "testing")]
pub use self::testing::start_test;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn error(message: &str);
}

unsafe extern "C" {
    fn __wasm_call_ctors();
}

/// Readies the module, and must come before any other use of Moonspark. Further calls do nothing.
///
/// A panic then writes its message to the console, before the module traps.
pub fn start() {
    static START: Once = Once::new();
    START.call_once(|| {
        // SAFETY: the linker makes this function, to be called once before any C++.
        unsafe { __wasm_call_ctors() };
        std::panic::set_hook(Box::new(|panic| error(&format!("moonspark: {panic}"))));
    });
}
