//! Stops a script at its limits, in a way that it can't catch.

use mlua::{Lua, VmState};
use parking_lot::Mutex;

use super::{messages::Fault, stack::skip_interrupts, state::CallbackState};
use crate::{clock::Budget, diagnostic::Cause};

/// Luau interrupts at every call, return and loop pass. The clock is read at one in this many.
const INTERRUPTS_PER_CHECK: u32 = 8;

pub struct Watchdog {
    pub budget: Mutex<Budget>,
    passed: Mutex<Option<Fault>>,
}

impl Watchdog {
    pub fn new(budget: Budget) -> Self {
        Self { budget: Mutex::new(budget), passed: Mutex::new(None) }
    }

    /// Makes every further interrupt an error, so that no `pcall` can carry on.
    pub fn trip(&self, fault: Fault) -> mlua::Error {
        skip_interrupts(0);
        mlua::Error::runtime(&self.passed.lock().get_or_insert(fault).message)
    }

    #[inline]
    pub fn take_fault(&self) -> Option<Fault> {
        self.passed.lock().take()
    }

    pub fn interrupt(&self, lua: &Lua, state: &Mutex<CallbackState>) -> mlua::Result<VmState> {
        if let Some(fault) = &*self.passed.lock() {
            return Err(mlua::Error::runtime(&fault.message));
        }
        let budget = *self.budget.lock();
        // While the runtime itself holds the lock, it is running no script.
        if budget.is_spent()
            && let Some(state) = state.try_lock()
        {
            let place = state.sources.caller(lua);
            return Err(self.trip(Fault { place, message: budget.message(), cause: Cause::TimeLimit }));
        }
        skip_interrupts(INTERRUPTS_PER_CHECK);
        Ok(VmState::Continue)
    }
}
