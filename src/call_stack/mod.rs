//! Gives work that recurses a call stack that is deep enough, whatever stack the host's thread has.
//!
//! A script decides how deeply Lua's library, the compiler and the copying of values recurse. On a system where a thread can
//! change its stack, `native` moves such work to a larger stack. A browser's stack is fixed, so there `web` says when to stop.

#[cfg_attr(target_family = "wasm", path = "web.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod system;

pub use self::system::{DEEPEST_SYNTAX, try_with_room, with_room};

/// The room for a call from the host. Luau can't move to another stack in the middle of a call, and stops its nested C
/// calls at 200, so this is what those take, with a margin.
const ROOM_FOR_LUA: usize = 768 << 10;

/// Runs the body of a public function that may run or compile a script.
#[inline]
pub fn with_room_for_lua<T>(work: impl FnOnce() -> T) -> T {
    with_room(ROOM_FOR_LUA, work)
}
