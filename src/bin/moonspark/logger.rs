//! Sends the log to stderr, and keeps what scripts print for the player to show.

use std::{
    collections::VecDeque,
    fmt,
    io::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::Mutex;

const LINES_KEPT: usize = 200;

pub static PRINTED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

/// A command that lists an effect's warnings itself turns this off.
pub static LOGS_TIERS: AtomicBool = AtomicBool::new(true);

struct Logger;

pub fn install() {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}

/// Writes a line to stderr. Unlike `eprintln!`, it doesn't panic if that is closed.
pub fn say(line: fmt::Arguments) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("moonspark")
            && (metadata.target() != "moonspark::tier" || LOGS_TIERS.load(Relaxed))
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            say(*record.args());
        }
        if record.target() == "moonspark::print" {
            let mut printed = PRINTED.lock();
            if printed.len() == LINES_KEPT {
                printed.pop_front();
            }
            printed.push_back(record.args().to_string());
        }
    }

    fn flush(&self) {}
}
