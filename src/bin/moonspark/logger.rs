//! Sends the log to stderr, and keeps what scripts print for the player to show.

use std::{fmt, io::Write};

use log::LevelFilter;
use moonspark::{Diagnostic, catalog::is_log_muted, editor::keep_printed, tools::printable};

/// A command that lists an effect's warnings itself has no need to log those about tiers.
pub fn install(logs_tiers: bool) {
    env_logger::Builder::new()
        .filter_module("moonspark", LevelFilter::Info)
        .filter_module("moonspark::tier", if logs_tiers { LevelFilter::Info } else { LevelFilter::Off })
        .format(|out, record| {
            if is_log_muted() {
                return Ok(());
            }
            let text = record.args().to_string();
            if record.target() == "moonspark::print" {
                keep_printed(text.clone());
            }
            text.lines().try_for_each(|line| writeln!(out, "{}", printable(line, usize::MAX)))
        })
        .init();
}

/// Writes one line to stderr, with no control codes. Unlike `eprintln!`, it doesn't panic if stderr is closed.
pub fn say(line: fmt::Arguments) {
    let _ = std::io::stderr().write_all((printable(&line.to_string(), usize::MAX) + "\n").as_bytes());
}

/// Writes a script's error or warning to stderr after `label`, followed by its line of source.
pub fn say_diagnostic(label: &str, diagnostic: &Diagnostic) {
    let _ = std::io::stderr().write_all(format!("{label}{diagnostic:#}\n").as_bytes());
}
