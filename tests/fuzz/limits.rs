//! Fails an input that takes far more time or memory than its limits allow.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use cpu_time::ThreadTime;

/// What the fuzzer's limits let an effect take, and what libFuzzer holds, come to well under this.
const MOST_BYTES: usize = 256 << 20;
/// For work that no limit covers, which is several times slower in the fuzzer's build.
const SLACK: Duration = Duration::from_millis(750);

/// Runs `work`, and panics if it takes this thread more than twice `limit`.
#[track_caller]
pub fn within<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    let start = ThreadTime::now();
    let result = work();
    let taken = start.elapsed();
    assert!(taken < 2 * limit + SLACK, "it took {taken:?}, under a limit of {limit:?}");
    result
}

/// The system's allocator, which fails past [`MOST_BYTES`]. Rust then aborts, and libFuzzer saves the input.
struct Capped(AtomicUsize);

#[global_allocator]
static HEAP: Capped = Capped(AtomicUsize::new(0));

// SAFETY: every call is passed on unchanged to the system's allocator, or fails.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.0.try_update(Relaxed, Relaxed, |used| Some(used + layout.size()).filter(|&used| used <= MOST_BYTES))
        {
            Ok(_) => unsafe { System.alloc(layout) },
            Err(_) => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, place: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(place, layout) }
    }
}
