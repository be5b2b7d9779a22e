//! Stands in for the parts of Luau that mlua names and the sandbox never uses, so that the linker leaves them out.
//!
//! `../cargo` has the linker *wrap* each of these functions, which sends its callers to the function here.

use std::ffi::{c_char, c_int, c_void};

type State = *mut c_void;
type LuaFunction = extern "C" fn(State) -> c_int;

unsafe extern "C" {
    fn lua_newuserdatatagged(state: State, bytes: usize, tag: c_int) -> *mut c_void;
    fn lua_pushcclosurek(state: State, function: LuaFunction, name: *const c_char, upvalues: c_int, resume: *const ());
}

#[unsafe(export_name = "__wrap_luaopen_os")]
extern "C" fn open_os(_: State) -> c_int {
    unreachable!("the sandbox opens no `os`")
}

#[unsafe(export_name = "__wrap_luaopen_debug")]
extern "C" fn open_debug(_: State) -> c_int {
    unreachable!("the sandbox opens no `debug`")
}

/// Pushes the function behind mlua's own `require`, which the sandbox replaces before any script runs.
///
/// # Safety
/// The state must have room for a value.
#[unsafe(export_name = "__wrap_luarequire_pushproxyrequire")]
unsafe extern "C" fn push_require(state: State, _configure: *const (), _context: *mut c_void) -> c_int {
    extern "C" fn require(_: State) -> c_int {
        0
    }
    // SAFETY: by this function's contract. mlua gives a metatable to the first upvalue, which must be a userdata.
    unsafe {
        lua_newuserdatatagged(state, 0, 0);
        lua_pushcclosurek(state, require, c"require".as_ptr(), 1, std::ptr::null());
    }
    1
}
