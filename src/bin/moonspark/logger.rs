//! Sends the log to stderr, and keeps what scripts print for the player to show.

use std::{cell::Cell, collections::VecDeque, fmt, io::Write};

use log::LevelFilter;
use moonspark::{Diagnostic, tools::printable};
use parking_lot::Mutex;

const LINES_KEPT: usize = 200;

pub static PRINTED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// A command that lists an effect's warnings itself has no need to log those about tiers.
pub fn install(logs_tiers: bool) {
    env_logger::Builder::new()
        .filter_module("moonspark", LevelFilter::Info)
        .filter_module("moonspark::tier", if logs_tiers { LevelFilter::Info } else { LevelFilter::Off })
        .format(|out, record| {
            if IS_MUTED.get() {
                return Ok(());
            }
            let text = record.args().to_string();
            if record.target() == "moonspark::print" {
                keep(text.clone());
            }
            text.lines().try_for_each(|line| writeln!(out, "{}", printable(line, usize::MAX)))
        })
        .init();
}

/// Drops what is logged during `work`, for a script that is run only to find something out about it.
pub fn muted<T>(work: impl FnOnce() -> T) -> T {
    let was_muted = IS_MUTED.replace(true);
    let result = work();
    IS_MUTED.set(was_muted);
    result
}

fn keep(line: String) {
    let mut printed = PRINTED.lock();
    if printed.len() == LINES_KEPT {
        printed.pop_front();
    }
    printed.push_back(line);
}

/// Writes one line to stderr, with no control codes. Unlike `eprintln!`, it doesn't panic if stderr is closed.
pub fn say(line: fmt::Arguments) {
    let _ = std::io::stderr().write_all((printable(&line.to_string(), usize::MAX) + "\n").as_bytes());
}

/// Writes a script's error or warning to stderr after `label`, followed by its line of source.
pub fn say_diagnostic(label: &str, diagnostic: &Diagnostic) {
    let _ = std::io::stderr().write_all(format!("{label}{diagnostic:#}\n").as_bytes());
}
