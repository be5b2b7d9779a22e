//! The time for which a thread has run. It stands still while the thread is suspended, blocked or waiting for a core.

use std::{cell::Cell, time::Duration};

use web_time::Instant;

/// Asking the system for a thread's processor time is a system call, so for this long after an answer the wall clock
/// stands in.
const ASKING_INTERVAL: Duration = Duration::from_micros(100);

/// How much a thread may have run without the system counting it yet. Windows counts only at each tick of its timer.
pub const RESOLUTION: Duration = Duration::from_millis(if cfg!(windows) { 16 } else { 0 });

/// The three clocks, as the system was last asked.
#[derive(Clone, Copy)]
struct Reading {
    wall: Instant,
    processor: Duration,
    running: Duration,
}

thread_local! {
    static LAST: Cell<Option<Reading>> = const { Cell::new(None) };
}

/// This thread's running time. Only differences between readings mean anything, and a reading may be up to
/// [`ASKING_INTERVAL`] less than the reading before it.
#[inline]
pub fn now() -> Duration {
    let wall = Instant::now();
    match LAST.get() {
        Some(last) if wall < last.wall + ASKING_INTERVAL => last.running + (wall - last.wall),
        _ => ask(wall).running,
    }
}

#[cold]
fn ask(wall: Instant) -> Reading {
    let processor = processor_time();
    let advanced = |last: Reading| last.running + (wall - last.wall).min(processor - last.processor + RESOLUTION);
    let reading = Reading { wall, processor, running: LAST.get().map_or(Duration::ZERO, advanced) };
    LAST.set(Some(reading));
    reading
}

#[cfg(not(target_family = "wasm"))]
fn processor_time() -> Duration {
    cpu_time::ThreadTime::now().as_duration()
}

/// A browser has only the wall clock.
#[cfg(target_family = "wasm")]
fn processor_time() -> Duration {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed()
}

/// Makes this thread's running time go on from `running`.
pub fn set(running: Duration) {
    LAST.set(Some(Reading { running, ..ask(Instant::now()) }));
}
