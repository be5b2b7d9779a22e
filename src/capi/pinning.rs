//! Keeps the library loaded on Windows, as `build.rs` has the linker do on Linux.

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// A thread that has said it is done still has a few instructions to run, which `FreeLibrary` would take from under it.
pub(super) fn pin_library() {
    static WITHIN_LIBRARY: u16 = 0;
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let mut module = std::ptr::null_mut();
    // SAFETY: with these flags it takes the address only to find a module, and writes only `module`.
    unsafe { GetModuleHandleExW(flags, &WITHIN_LIBRARY, &mut module) };
}
