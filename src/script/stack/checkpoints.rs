//! Checks the time limit in the places where Luau makes no interrupt.
//!
//! - One function of the library can call another any number of times, as `table.sort` calls its comparison. So each
//!   function starts with a *checkpoint*, which is an interrupt of our own.
//! - A few functions can take far longer than going through their arguments once. Such a call is refused beforehand.
//! - A long run of operators has no call or loop in it, so a script is given checkpoints
//!   [as it is instrumented](crate::compile::syntax::Chunk::instrument).

use std::ffi::{CString, c_int};

use mlua::{Function, Lua, Table, Value, ffi, lua_State};

use super::interrupts::interrupt;

/// The most that the length of a text may be, multiplied by the length of a set that a pattern repeats.
const MOST_SET_WORK: usize = 1 << 27;
/// The most values for one `string.format`, which can take microseconds over a number.
const MOST_FORMATTED: c_int = 1 << 15;

/// # Safety
/// `state` is running a C function, which has nothing to drop.
#[inline]
pub(super) unsafe fn checkpoint(state: *mut lua_State) {
    // SAFETY: by this function's contract. A VM that is still being built has no interrupts.
    unsafe {
        if (*ffi::lua_callbacks(state)).interrupt.is_some() {
            interrupt(state, -1);
        }
    }
}

/// Puts a checkpoint before each function in `library` whose name `is_wanted`. Those functions must be Luau's own, and
/// must not yield. A function that has upvalues is left as it is.
pub fn add_checkpoints(lua: &Lua, library: &Table, is_wanted: impl Fn(&str) -> bool) -> mlua::Result<()> {
    let entries = library.pairs::<String, Value>().collect::<mlua::Result<Vec<_>>>()?;
    for (name, original) in entries.into_iter().filter(|entry| entry.1.is_function() && is_wanted(&entry.0)) {
        let enter: ffi::lua_CFunction = match &*name {
            "find" => find,
            "match" | "gmatch" | "gsub" => search,
            "format" => format,
            _ => plain,
        };
        let label = CString::new(&*name).unwrap_or_default();
        // SAFETY: the closure takes the argument, and Luau copies the label. An upvalue that is pushed is popped again.
        let checked: Function = unsafe {
            lua.exec_raw(original, |state| match ffi::lua_getupvalue(state, -1, 1).is_null() {
                true => ffi::lua_pushcclosurek(state, enter, label.as_ptr(), 1, None),
                false => ffi::lua_settop(state, -2),
            })?
        };
        library.raw_set(name, checked)?;
    }
    Ok(())
}

/// Makes `table ^ value` a checkpoint that gives `value`. The table must have a metatable.
pub fn add_checkpoint_operator(lua: &Lua, table: &Table) -> mlua::Result<()> {
    unsafe extern "C-unwind" fn operate(state: *mut lua_State) -> c_int {
        // SAFETY: Luau is calling it, with the two operands.
        unsafe { checkpoint(state) };
        1
    }
    // SAFETY: the function returns its last argument, and touches nothing else.
    let operate = unsafe { lua.create_c_function(operate)? };
    table.metatable().map_or(Ok(()), |metatable| metatable.raw_set("__pow", operate))
}

unsafe extern "C-unwind" fn plain(state: *mut lua_State) -> c_int {
    // SAFETY: Luau is calling it, and its upvalue is a function that needs no upvalue.
    unsafe {
        checkpoint(state);
        ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)).map_or(0, |original| original(state))
    }
}

/// `string.find` takes no pattern if its fourth argument is true.
unsafe extern "C-unwind" fn find(state: *mut lua_State) -> c_int {
    // SAFETY: as for `plain`.
    unsafe { if ffi::lua_toboolean(state, 4) != 0 { plain(state) } else { search(state) } }
}

/// Luau's matcher makes interrupts, but none while a set such as `[abc]*` runs along the text.
unsafe extern "C-unwind" fn search(state: *mut lua_State) -> c_int {
    // SAFETY: as for `plain`. The pattern is checked to be a string, and stays on the stack while it is read.
    unsafe {
        if ffi::lua_type(state, 1) == ffi::LUA_TSTRING && ffi::lua_type(state, 2) == ffi::LUA_TSTRING {
            let [text, length] = [1, 2].map(|index| ffi::lua_objlen(state, index));
            let pattern = std::slice::from_raw_parts(ffi::lua_tostring(state, 2).cast(), length);
            let is_too_long = |set: usize| text.saturating_mul(set) > MOST_SET_WORK;
            if is_too_long(length) && is_too_long(longest_repeated_set(pattern)) {
                let message = c"a pattern with so long a set would take longer than the time limit (step_time)";
                ffi::luaL_error(state, message.as_ptr());
            }
        }
        plain(state)
    }
}

unsafe extern "C-unwind" fn format(state: *mut lua_State) -> c_int {
    // SAFETY: as for `plain`. The message takes one integer.
    unsafe {
        if ffi::lua_gettop(state) - 1 > MOST_FORMATTED {
            ffi::luaL_error(
                state,
                c"string.format was given more than the limit of %d values".as_ptr(),
                MOST_FORMATTED,
            );
        }
        plain(state)
    }
}

/// The length of the longest `[set]` in a pattern that is followed by `*` or `+`, without its brackets.
fn longest_repeated_set(mut pattern: &[u8]) -> usize {
    let mut longest = 0;
    loop {
        pattern = match pattern {
            [b'%', b'b', _, _, rest @ ..] | [b'%', _, rest @ ..] => rest,
            [b'[', rest @ ..] => {
                // A set's first member may be `]`.
                let first = usize::from(rest.first() == Some(&b'^'));
                let mut end = first;
                while let Some(&byte) = rest.get(end).filter(|&&byte| byte != b']' || end == first) {
                    end += 1 + usize::from(byte == b'%');
                }
                if matches!(rest.get(end + 1), Some(b'*' | b'+')) {
                    longest = longest.max(end);
                }
                rest.get(end + 1..).unwrap_or_default()
            }
            [_, rest @ ..] => rest,
            [] => return longest,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::longest_repeated_set;

    #[test]
    fn sets_are_found_as_luau_finds_them() {
        let cases = [
            ("[abc]*", 3),
            ("[abc]-[d]+", 1),
            ("%[abc]*", 0),
            ("[]a%]b]+", 5),
            ("[^]a]*", 3),
            ("%b[[[ab]*", 2),
            ("[a%", 0),
        ];
        for (pattern, longest) in cases {
            assert_eq!(longest_repeated_set(pattern.as_bytes()), longest, "{pattern}");
        }
    }
}
