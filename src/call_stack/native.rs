//! Moves work to a larger call stack.
//!
//! A job system's thread may have only 256 KiB. Work that finds too little room moves to a *spare* stack, which each thread maps
//! once and keeps. Work that needs more than the spare stack has gets a further stack, which is mapped for that call alone.

use std::cell::Cell;

/// A syntax tree may be of any depth.
pub const DEEPEST_SYNTAX: usize = usize::MAX;
const NEW_STACK: usize = 4 << 20;

thread_local! {
    /// The lowest and highest addresses of the spare stack, while work is running on that stack.
    static SPARE_IN_USE: Cell<Option<[usize; 2]>> = const { Cell::new(None) };
}

/// Runs `work` on a stack that has at least so many `bytes` free.
#[inline]
pub fn with_room<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if room() >= bytes {
        return work();
    }
    if bytes > NEW_STACK {
        return stacker::grow(bytes, work);
    }
    let (mut work, mut result) = (Some(work), None);
    on_another_stack(&mut || result = work.take().map(|work| work()));
    result.expect("the work was called")
}

/// As [`with_room`], for recursion that nothing else bounds. `None` if there is no room, which happens only in a browser.
#[inline]
pub fn try_with_room<T>(bytes: usize, work: impl FnOnce() -> T) -> Option<T> {
    Some(with_room(bytes, work))
}

/// The bytes that are free on the current stack, or 0 if the system doesn't say.
#[inline]
fn room() -> usize {
    let marker = 0u8;
    let here = (&raw const marker).addr();
    match SPARE_IN_USE.get() {
        Some([lowest, highest]) if (lowest..highest).contains(&here) => here - lowest,
        _ => stacker::remaining_stack().unwrap_or(0),
    }
}

#[cfg(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))]
#[inline(never)]
fn on_another_stack(work: &mut dyn FnMut()) {
    use corosensei::stack::{DefaultStack, Stack};

    thread_local! {
        static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
    }

    /// Puts the spare stack back, even if the work panics.
    struct Loan(Option<DefaultStack>);

    impl Drop for Loan {
        fn drop(&mut self) {
            SPARE_IN_USE.set(None);
            // A host's exit handlers run after the thread's storage has gone.
            _ = SPARE.try_with(|spare| spare.set(self.0.take()));
        }
    }

    let spare = || SPARE.try_with(Cell::take).ok().flatten().or_else(|| DefaultStack::new(NEW_STACK).ok());
    let Some(stack) = SPARE_IN_USE.get().is_none().then(spare).flatten() else {
        return stacker::grow(NEW_STACK, work);
    };
    SPARE_IN_USE.set(Some([stack.limit().get(), stack.base().get()]));
    corosensei::on_stack(Loan(None).0.insert(stack), work);
}

/// Other platforms keep no spare stack.
#[cfg(not(all(unix, any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[inline(never)]
fn on_another_stack(work: &mut dyn FnMut()) {
    stacker::grow(NEW_STACK, work);
}

#[cfg(test)]
mod tests {
    use std::{hint::black_box, thread::Builder};

    use super::*;
    #[cfg(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))]
    use crate::call_stack::with_room_for_lua;

    fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
        Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap();
    }

    #[test]
    fn recursion_goes_on_past_the_end_of_the_spare_stack() {
        fn descend(levels: usize) -> usize {
            let frame = black_box([1; 1024]);
            let below = if levels == 0 { 0 } else { with_room(64 << 10, || descend(levels - 1)) };
            below + black_box(&frame)[levels % 1024]
        }
        on_a_small_stack(|| assert_eq!(descend(2000), 2001));
    }

    #[cfg(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))]
    #[test]
    fn a_thread_keeps_its_spare_stack_even_through_a_panic() {
        on_a_small_stack(|| {
            let first = with_room_for_lua(|| SPARE_IN_USE.get().unwrap());
            assert!(std::panic::catch_unwind(|| with_room_for_lua(|| panic!("on the spare stack"))).is_err());
            // This would be mapped where the spare stack was, if that stack had been freed.
            let _neighbour = corosensei::stack::DefaultStack::new(NEW_STACK).unwrap();
            assert_eq!(with_room_for_lua(|| SPARE_IN_USE.get()), Some(first));
            assert_eq!(SPARE_IN_USE.get(), None);
        });
    }
}
