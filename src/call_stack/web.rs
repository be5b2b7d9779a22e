//! A browser's call stack, which can't be changed.

/// Runs `work` on the only stack that there is.
#[inline]
pub fn with_room<T>(_bytes: usize, work: impl FnOnce() -> T) -> T {
    work()
}
