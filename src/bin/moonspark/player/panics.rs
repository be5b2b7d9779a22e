//! Turns the panics of the window system's libraries into errors.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;

/// A panic in `work` prints nothing. Its message and place are the error.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let message = Arc::new(Mutex::new(String::new()));
    let heard = message.clone();
    let hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| *heard.lock() = panic.to_string()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(hook);
    result.unwrap_or_else(|_| Err(anyhow!("{}", message.lock())))
}
