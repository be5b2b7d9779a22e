//! A browser's call stack, which is about 1 MiB and can't be changed. An overflow would leave the module unusable, so recursion is
//! counted and refused in time.

use std::cell::Cell;

/// The depth of a file's syntax tree. Each parser and each walk over the tree recurses that deep.
pub const DEEPEST_SYNTAX: usize = 400;
/// Calls of [`try_with_room`] within each other.
const MOST_LEVELS: usize = 400;

thread_local! {
    static LEVELS: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` on the only stack that there is. Some other limit must bound the recursion.
#[inline]
pub fn with_room<T>(_bytes: usize, work: impl FnOnce() -> T) -> T {
    work()
}

/// Runs `work`, unless too many of these calls are under way.
#[inline]
pub fn try_with_room<T>(_bytes: usize, work: impl FnOnce() -> T) -> Option<T> {
    let before = LEVELS.replace(LEVELS.get() + 1);
    let result = (before < MOST_LEVELS).then(work);
    LEVELS.set(before);
    result
}
