//! Collects what the library logs, for each test's thread.

use std::cell::RefCell;

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("moonspark")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            LINES.with_borrow_mut(|lines| lines.push(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

pub struct Logged<T> {
    pub result: T,
    pub lines: Vec<String>,
}

pub fn logged<T>(work: impl FnOnce() -> T) -> Logged<T> {
    _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Info);
    LINES.take();
    Logged { result: work(), lines: LINES.take() }
}
