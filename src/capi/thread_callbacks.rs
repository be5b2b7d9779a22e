//! Callbacks that belong to one thread, for hosts whose functions can't be called from any other.

use std::{cell::Cell, ffi::c_void, ptr};

use super::{
    files::moonspark_read_callback,
    logging::{self, moonspark_log_callback},
    status::{guard, moonspark_status},
};

#[derive(Clone, Copy)]
pub(super) struct ThreadCallbacks {
    pub log: moonspark_log_callback,
    pub read: moonspark_read_callback,
    pub list: moonspark_read_callback,
    pub user: *mut c_void,
}

thread_local! {
    static CALLBACKS: Cell<ThreadCallbacks> =
        const { Cell::new(ThreadCallbacks { log: None, read: None, list: None, user: ptr::null_mut() }) };
}

impl ThreadCallbacks {
    pub fn current() -> Self {
        CALLBACKS.get()
    }
}

/// Gives the calling thread callbacks of its own, for a language whose functions belong to one thread, such as Lua. They
/// are called only beneath this thread's calls, for any runtime, and each may be NULL.
///
/// `log` and `read` take the place of the callbacks of moonspark_set_log and moonspark_set_read_callback. `list` is like
/// `read`, but is asked for a folder ("" is the top), and appends each name in the folder with a NUL after it. With `list`, a
/// path matches in another letter case as it does on disk, and the error for a misspelt path suggests a name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_thread_callbacks(
    log: moonspark_log_callback,
    read: moonspark_read_callback,
    list: moonspark_read_callback,
    user: *mut c_void,
) -> moonspark_status {
    guard(|| {
        if log.is_some() {
            logging::install()?;
        }
        CALLBACKS.set(ThreadCallbacks { log, read, list, user });
        Ok(())
    })
}
