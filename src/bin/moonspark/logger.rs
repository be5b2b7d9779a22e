//! Sends the log to stderr, and keeps what scripts print for the player to show.

use std::{collections::VecDeque, fmt, io::Write};

use log::LevelFilter;
use parking_lot::Mutex;

const LINES_KEPT: usize = 200;

pub static PRINTED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

/// A command that lists an effect's warnings itself has no need to log those about tiers.
pub fn install(logs_tiers: bool) {
    env_logger::Builder::new()
        .filter_module("moonspark", LevelFilter::Info)
        .filter_module("moonspark::tier", if logs_tiers { LevelFilter::Info } else { LevelFilter::Off })
        .format(|out, record| {
            if record.target() == "moonspark::print" {
                keep(record.args().to_string());
            }
            writeln!(out, "{}", record.args())
        })
        .init();
}

fn keep(line: String) {
    let mut printed = PRINTED.lock();
    if printed.len() == LINES_KEPT {
        printed.pop_front();
    }
    printed.push_back(line);
}

/// Writes a line to stderr. Unlike `eprintln!`, it doesn't panic if that is closed.
pub fn say(line: fmt::Arguments) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
