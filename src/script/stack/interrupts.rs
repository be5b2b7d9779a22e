//! Thins out Luau's interrupts. They come at every call, return and loop pass, which is too often for the way into a
//! Rust closure.

use std::{cell::Cell, ffi::c_int, sync::OnceLock};

use mlua::{ffi, lua_State};

use super::Stack;
use crate::clock::Budget;

/// The clock is read at one in this many.
const INTERRUPTS_PER_CHECK: u32 = 8;

thread_local! {
    static BUDGET: Cell<Option<Budget>> = const { Cell::new(None) };
    static UNTIL_CHECK: Cell<u32> = const { Cell::new(0) };
}

/// Lets interrupts on this thread pass without reaching the callback, until `budget` is spent. With `None`, none do.
#[inline]
pub fn skip_interrupts_within(budget: Option<Budget>) {
    BUDGET.set(budget);
    UNTIL_CHECK.set(if budget.is_some() { INTERRUPTS_PER_CHECK } else { 0 });
}

/// Makes [`skip_interrupts_within`] work for the callback that has been set with mlua.
pub fn filter_interrupts(stack: &mut Stack) {
    type Interrupt = unsafe extern "C-unwind" fn(*mut lua_State, c_int);
    static OF_MLUA: OnceLock<Option<Interrupt>> = OnceLock::new();
    unsafe extern "C-unwind" fn filter(state: *mut lua_State, gc: c_int) {
        match UNTIL_CHECK.get().checked_sub(1) {
            Some(left) => UNTIL_CHECK.set(left),
            None if BUDGET.get().is_some_and(|budget| !budget.is_spent()) => UNTIL_CHECK.set(INTERRUPTS_PER_CHECK),
            // SAFETY: it is called just as Luau would have called it.
            None => OF_MLUA.get().copied().flatten().into_iter().for_each(|interrupt| unsafe { interrupt(state, gc) }),
        }
    }
    // SAFETY: the callbacks live as long as the state, and no Lua is running. mlua sets the same one in every state.
    unsafe {
        let interrupt = &mut (*ffi::lua_callbacks(stack.state)).interrupt;
        OF_MLUA.get_or_init(|| *interrupt);
        *interrupt = Some(filter);
    }
}
