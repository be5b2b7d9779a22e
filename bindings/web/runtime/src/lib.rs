//! The WebAssembly module of the npm package: a thin layer over [`moonspark::Runtime`] for the TypeScript in `../src`.
//!
//! TypeScript checks the arguments, fetches the files and calls the game's listeners. No function here calls the game's own
//! code, so nothing can re-enter the module or throw through it. Events and log lines wait until TypeScript takes them, and a
//! failure is returned as a value.

#![cfg(target_family = "wasm")]
#![warn(clippy::undocumented_unsafe_blocks)]

mod drawing;
mod effects;
mod events;
mod instances;
mod logging;
mod outcome;
mod reports;
mod runtime;
mod store;
mod values;
mod world;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    moonspark_web_support::start();
    logging::install();
}

/// The red, green, blue and alpha of a colour as a script would write it.
#[wasm_bindgen]
pub fn parse_color(text: &str) -> Option<Vec<f64>> {
    moonspark::parse_color(text).map(Vec::from)
}
