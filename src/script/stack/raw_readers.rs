//! Lets the runtime fill one table just before a function of Luau's library reads that table without its metatable.

use std::ffi::{CStr, c_int};

use mlua::{Function, Lua, Table, ffi, lua_State};

/// A function that does what `original` does. If its first argument is `table`, it first calls `fill`.
///
/// `original` must be one of Luau's own functions, with at most one upvalue.
pub fn filling_first(
    lua: &Lua,
    name: &'static CStr,
    original: Function,
    table: &Table,
    fill: &Function,
) -> mlua::Result<Function> {
    unsafe extern "C-unwind" fn enter(state: *mut lua_State) -> c_int {
        // SAFETY: the upvalues are as pushed below, and a function starts with `LUA_MINSTACK` places free. The original
        // finds its own upvalue as the first.
        unsafe {
            if ffi::lua_rawequal(state, 1, ffi::lua_upvalueindex(3)) != 0 {
                ffi::lua_pushvalue(state, ffi::lua_upvalueindex(4));
                ffi::lua_call(state, 0, 0);
            }
            ffi::lua_tocfunction(state, ffi::lua_upvalueindex(2)).map_or(0, |original| original(state))
        }
    }
    // SAFETY: the closure takes the three arguments, under which one more value is put.
    unsafe {
        lua.exec_raw((original, table, fill), |state| {
            if ffi::lua_getupvalue(state, -3, 1).is_null() {
                ffi::lua_pushnil(state);
            }
            ffi::lua_insert(state, -4);
            ffi::lua_pushcclosurek(state, enter, name.as_ptr(), 4, None);
        })
    }
}
