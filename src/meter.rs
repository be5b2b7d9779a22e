//! Holds searches to a time limit, by counting their work and looking at the clock only now and then.
//!
//! One particle's search of the colliders or of its neighbours can take any time, if enough of them overlap. So a search
//! counts what it looks at on a [`Meter`], and gives up once the meter says that time has run out. The search's result
//! is then meaningless, and whoever made the meter must report the overrun.

use std::cell::Cell;

use crate::clock::Budget;

/// The work between two looks at the clock. A unit is about the test of a path against one surface, or 10 ns.
const WORK_PER_CHECK: isize = 1 << 14;

thread_local! {
    /// What this thread's last meter had left before its next look at the clock. Many short searches so add up.
    static CARRIED: Cell<isize> = const { Cell::new(WORK_PER_CHECK) };
}

pub struct Meter {
    budget: Option<Budget>,
    until_check: Cell<isize>,
    has_run_out: Cell<bool>,
}

impl Meter {
    /// The budget must be running. With `None`, the meter never runs out.
    #[inline]
    pub fn new(budget: Option<&Budget>) -> Self {
        Self { budget: budget.copied(), until_check: Cell::new(CARRIED.get()), has_run_out: Cell::new(false) }
    }

    /// Counts work that is about to be done. False if time has run out, and the work is to be left undone.
    #[inline(always)]
    pub fn spend(&self, work: usize) -> bool {
        self.until_check.set(self.until_check.get() - work as isize);
        self.until_check.get() >= 0 || self.check()
    }

    #[cold]
    fn check(&self) -> bool {
        self.has_run_out.set(self.has_run_out.get() || self.budget.as_ref().is_some_and(Budget::is_spent));
        self.until_check.set(if self.has_run_out.get() { -1 } else { WORK_PER_CHECK });
        !self.has_run_out.get()
    }

    /// Whether [`Meter::spend`] has refused any work.
    #[inline]
    pub fn has_run_out(&self) -> bool {
        self.has_run_out.get()
    }
}

impl Drop for Meter {
    #[inline]
    fn drop(&mut self) {
        CARRIED.set(self.until_check.get());
    }
}
