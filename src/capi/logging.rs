//! Passing the `log` crate's records to the host.

use std::{
    cell::Cell,
    ffi::{c_char, c_void},
    sync::LazyLock,
};

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::ReentrantMutex;

use self::moonspark_log_level::*;
use super::{
    arena::c_string,
    status::{Outcome, guard, invalid, moonspark_status},
    thread_callbacks::ThreadCallbacks,
};

/// What a line of the log is.
#[repr(C)]
pub enum moonspark_log_level {
    /// Something was dropped or ignored.
    MOONSPARK_LOG_WARNING = 1,
    /// What a script printed, after its path and line.
    MOONSPARK_LOG_INFO = 2,
}

/// Takes a line of the log, which is valid until it returns. It must not throw or longjmp.
pub type moonspark_log_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, level: moonspark_log_level, message: *const c_char)>;

/// The callback and the address of its user data. The lock is held while it runs, and it may replace itself.
struct Logger(ReentrantMutex<Cell<(moonspark_log_callback, usize)>>);

static LOGGER: Logger = Logger(ReentrantMutex::new(Cell::new((None, 0))));

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Info && metadata.target().starts_with("moonspark")
    }

    fn log(&self, record: &Record<'_>) {
        let listener = self.0.lock();
        let own = ThreadCallbacks::current();
        let chosen = if own.log.is_some() { (own.log, own.user.expose_provenance()) } else { listener.get() };
        if let (Some(callback), user) = chosen
            && self.enabled(record.metadata())
        {
            let level = if record.level() <= Level::Warn { MOONSPARK_LOG_WARNING } else { MOONSPARK_LOG_INFO };
            let message = c_string(&record.args().to_string());
            // SAFETY: the host keeps its callback and data usable until it replaces them, which the lock holds off.
            unsafe { callback(std::ptr::with_exposed_provenance_mut(user), level, message.as_ptr()) }
        }
    }

    fn flush(&self) {}
}

/// Makes the `log` crate's records come here.
pub(super) fn install() -> Outcome {
    static INSTALLED: LazyLock<bool> =
        LazyLock::new(|| log::set_logger(&LOGGER).map(|()| log::set_max_level(LevelFilter::Info)).is_ok());
    if *INSTALLED { Ok(()) } else { Err(invalid("the library is linked into a Rust program that has its own logger")) }
}

/// Sends the log of every runtime to `callback`, with `user`; or with NULL, as at first, nowhere. Calls to it may
/// come from any thread but never from two at once. When this returns, the one before will not be called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_set_log(callback: moonspark_log_callback, user: *mut c_void) -> moonspark_status {
    guard(|| {
        install()?;
        LOGGER.0.lock().set((callback, user.expose_provenance()));
        Ok(())
    })
}
