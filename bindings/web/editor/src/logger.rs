//! Gives what scripts print to the editor, and the rest of Moonspark's log to the console.

use log::{LevelFilter, Log, Metadata, Record};
use moonspark::{catalog::is_log_muted, editor::keep_printed};

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("moonspark") && !is_log_muted()
    }

    fn log(&self, record: &Record) {
        match record.target() {
            _ if !self.enabled(record.metadata()) => {}
            "moonspark::print" => keep_printed(record.args().to_string()),
            _ => web_sys::console::info_1(&record.args().to_string().into()),
        }
    }

    fn flush(&self) {}
}

pub fn install() {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}
