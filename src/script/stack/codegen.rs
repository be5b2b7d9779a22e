//! Luau's own generator of machine code, for an effect that has a rule in the VM.

use mlua::{Function, Lua};

/// Gives a VM the generator. False if there is none for this processor.
pub fn start_generator(lua: &Lua) -> mlua::Result<bool> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it leaves the stack alone.
    unsafe {
        if mlua_sys::luau_codegen_supported() != 0 {
            return lua.exec_raw((), |state| mlua_sys::luau_codegen_create(state)).map(|()| true);
        }
    }
    _ = lua;
    Ok(false)
}

/// Generates code for a Lua function and all those within it, if the VM has the generator.
pub fn generate(lua: &Lua, function: &Function) -> mlua::Result<()> {
    #[cfg(target_arch = "x86_64")]
    if function.info().what != "C" {
        // SAFETY: the top of the stack is a Lua function. With no generator, the call does nothing.
        return unsafe { lua.exec_raw(function, |state| mlua_sys::luau_codegen_compile(state, -1)) };
    }
    _ = (lua, function);
    Ok(())
}
