//! Marks what a script logs while it is run only to find something out about it.

use std::cell::Cell;

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a logger should drop what this thread logs now.
pub fn is_log_muted() -> bool {
    IS_MUTED.get()
}

/// Does some work with the log [muted](is_log_muted).
pub fn muted<T>(work: impl FnOnce() -> T) -> T {
    let was_muted = IS_MUTED.replace(true);
    let result = work();
    IS_MUTED.set(was_muted);
    result
}
