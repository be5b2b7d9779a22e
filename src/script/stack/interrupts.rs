//! Thins out Luau's interrupts. They come at every call, return and loop pass, which is too often for the way into a
//! Rust closure.
//!
//! What Lua does between two interrupts can take as long as going through all of its memory. So the more memory a VM
//! has in use, the more often the clock is read.

use std::{cell::Cell, ffi::c_int, sync::OnceLock};

use mlua::{ffi, lua_State};

use super::Stack;
use crate::clock::Budget;

/// Each interrupt counts for the VM's memory, or for the least charge. The clock is read once they add up to this.
const BYTES_PER_CHECK: usize = 32 << 20;
const LEAST_CHARGE: usize = BYTES_PER_CHECK / 64;

thread_local! {
    static BUDGET: Cell<Option<Budget>> = const { Cell::new(None) };
    static UNTIL_CHECK: Cell<usize> = const { Cell::new(0) };
}

/// Lets interrupts on this thread pass without reaching the callback, until `budget` is spent. With `None`, none do.
#[inline]
pub fn skip_interrupts_within(budget: Option<Budget>) {
    BUDGET.set(budget);
    if budget.is_none() {
        UNTIL_CHECK.set(0);
    }
}

/// The budget that this thread's script is held to, if that budget is spent. Lua's interrupts can't stop Rust code, so
/// long work on a script's behalf asks this now and then.
pub fn spent_budget() -> Option<Budget> {
    BUDGET.get().filter(Budget::is_spent)
}

type Interrupt = unsafe extern "C-unwind" fn(*mut lua_State, c_int);
static OF_MLUA: OnceLock<Option<Interrupt>> = OnceLock::new();

/// An interrupt. `gc` is negative, unless the garbage collector is calling, in which case no error can be raised.
///
/// # Safety
/// `state` is running, and the caller may be unwound by a Lua error.
#[inline]
pub(super) unsafe extern "C-unwind" fn interrupt(state: *mut lua_State, gc: c_int) {
    // SAFETY: it only reads a counter.
    let charge = unsafe { ffi::lua_totalbytes(state, -1) }.max(LEAST_CHARGE);
    match UNTIL_CHECK.get().checked_sub(charge) {
        _ if gc >= 0 => {}
        Some(left) => UNTIL_CHECK.set(left),
        None if BUDGET.get().is_some_and(|budget| !budget.is_spent()) => UNTIL_CHECK.set(BYTES_PER_CHECK),
        // SAFETY: it is called just as Luau would have called it.
        None => OF_MLUA.get().copied().flatten().into_iter().for_each(|of_mlua| unsafe { of_mlua(state, gc) }),
    }
}

/// Makes [`skip_interrupts_within`] work for the callback that has been set with mlua.
pub fn filter_interrupts(stack: &mut Stack) {
    // SAFETY: the callbacks live as long as the state, and no Lua is running. mlua sets the same one in every state.
    unsafe {
        let callback = &mut (*ffi::lua_callbacks(stack.state)).interrupt;
        OF_MLUA.get_or_init(|| *callback);
        *callback = Some(interrupt);
    }
}
