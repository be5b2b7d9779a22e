//! Keeps the library's log until TypeScript takes it.

use std::cell::RefCell;

use log::{Level, LevelFilter, Log, Metadata, Record};
use wasm_bindgen::prelude::*;

use crate::values::{list, record};

thread_local! {
    static LINES: RefCell<Vec<(Level, String)>> = RefCell::default();
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("moonspark")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let line = (record.level(), record.args().to_string());
            LINES.with_borrow_mut(|lines| lines.push(line));
        }
    }

    fn flush(&self) {}
}

pub fn install() {
    _ = log::set_logger(&Logger);
    log::set_max_level(LevelFilter::Info);
}

/// The lines that have been logged since the last call, or `undefined` if there are none.
#[wasm_bindgen(unchecked_return_type = "{ level: 'info' | 'warn'; message: string }[] | undefined")]
pub fn take_log() -> JsValue {
    let lines = LINES.take();
    if lines.is_empty() {
        return JsValue::UNDEFINED;
    }
    list(&lines, |(level, message)| {
        record(&[("level", if *level <= Level::Warn { "warn" } else { "info" }.into()), ("message", message.into())])
    })
}
