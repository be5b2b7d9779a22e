//! Stops a script that passes its time or memory limit, in a way that the script can't catch.

use mlua::{Lua, VmState};
use parking_lot::Mutex;

use super::CallbackState;
use crate::{
    clock::Budget,
    diagnostic::Cause,
    meter::Meter,
    script::{sources::Fault, stack::skip_interrupts_within},
};

pub struct Watchdog {
    budget: Mutex<Budget>,
    /// The error for the limit that has been passed, until the VM takes it.
    passed: Mutex<Option<Fault>>,
}

impl Watchdog {
    pub fn new(budget: Budget) -> Self {
        skip_interrupts_within(Some(budget));
        Self { budget: Mutex::new(budget), passed: Mutex::new(None) }
    }

    /// Holds the Lua that this thread is about to run to a budget.
    #[inline]
    pub fn hold_to(&self, budget: Budget) {
        *self.budget.lock() = budget;
        skip_interrupts_within(Some(budget));
    }

    /// Runs a search for a native. If the search runs out of time, the script is stopped at its next interrupt, which
    /// comes as the native's caller in `host.lua` returns.
    pub fn metered<T>(&self, search: impl FnOnce(&Meter) -> T) -> T {
        let meter = Meter::new(Some(&self.budget.lock()));
        let found = search(&meter);
        if meter.has_run_out() {
            skip_interrupts_within(None);
        }
        found
    }

    /// Makes every further interrupt an error, so that no `pcall` can carry on.
    pub fn trip(&self, fault: Fault) -> mlua::Error {
        skip_interrupts_within(None);
        mlua::Error::runtime(&self.passed.lock().get_or_insert(fault).message)
    }

    #[inline]
    pub fn take_fault(&self) -> Option<Fault> {
        self.passed.lock().take()
    }

    /// Checks the time limit. Luau calls this function at loops and calls.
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
        skip_interrupts_within(Some(budget));
        Ok(VmState::Continue)
    }
}
