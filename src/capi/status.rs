//! Turning errors and panics into a code and a message.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};

use self::moonspark_status::*;
use super::arena::c_string;
use crate::{Error, backend::float_mode, call_stack::with_room};

/// How a call ended. After anything but MOONSPARK_OK, moonspark_last_error says more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum moonspark_status {
    /// It worked.
    MOONSPARK_OK = 0,
    /// An argument is unusable: NULL, not UTF-8, not finite, an unknown name, or the wrong kind of value.
    MOONSPARK_INVALID = 1,
    /// The runtime is destroyed, the effect unloaded, the instance finished or removed, or the collider removed.
    MOONSPARK_STALE = 2,
    /// A script, module or image can't be read or is at fault.
    MOONSPARK_SCRIPT = 3,
    /// A limit would be passed.
    MOONSPARK_LIMIT = 4,
    /// The runtime is inside another call, on another thread or beneath the log callback.
    MOONSPARK_BUSY = 5,
    /// A bug in Moonspark. The runtime gives this from then on, and can only be destroyed.
    MOONSPARK_INTERNAL = 6,
}

pub(super) struct Failure(pub moonspark_status, pub String);

pub(super) type Outcome<T = ()> = Result<T, Failure>;

pub(super) fn invalid(message: impl Into<String>) -> Failure {
    Failure(MOONSPARK_INVALID, message.into())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Script(_) => MOONSPARK_SCRIPT,
            Error::NotLoaded | Error::NoCollider => MOONSPARK_STALE,
            Error::Invalid(_) => MOONSPARK_INVALID,
            Error::Limit(_) => MOONSPARK_LIMIT,
        };
        Self(status, format!("{error:#}"))
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The stack that copying the deepest value takes.
const ROOM: usize = 128 << 10;

/// Runs the body of an exported function.
pub(super) fn guard(body: impl FnOnce() -> Outcome) -> moonspark_status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(|| {
        with_room(ROOM, || float_mode::with_default(body))
    })) {
        Ok(Ok(())) => return MOONSPARK_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Failure(MOONSPARK_INTERNAL, format!("a bug in Moonspark: {}", cause.unwrap_or("unknown cause")))
        }
    };
    // A host's exit handlers run after the thread's storage has gone, and get only the code.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

/// Why this thread's last failed call failed, or "" if none has. Valid until its next failed call.
/// A script's fault reads "path:line: message", and may go on to show the source line.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
