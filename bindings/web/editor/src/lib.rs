//! The playground's WebAssembly module: the desktop's editor on a canvas, and what the page round it needs.
//!
//! The page owns the user's files, so they outlive a crash of this module. It gives a [`Playground`] a copy of them, and
//! takes the changed files back after each frame.

#![cfg(target_family = "wasm")]
#![warn(missing_docs)]

mod app;
mod drawing;
mod exporting;
mod files;
mod logger;
mod opening;
mod page;
mod playground;

use wasm_bindgen::prelude::*;

pub use self::{
    opening::{find_effects, is_importable},
    playground::Playground,
};

#[wasm_bindgen(start)]
fn start() {
    moonspark_web_support::start();
    logger::install();
}

/// A script's bytes as text with line feeds, in whatever encoding the script was saved.
#[wasm_bindgen(js_name = decodeScript)]
pub fn decode_script(bytes: &[u8]) -> String {
    moonspark::decode_script(bytes)
}

/// The script API's classes and aliases, as JSON.
///
/// # Errors
/// If they can't be written as JSON.
#[wasm_bindgen(js_name = scriptApi)]
pub fn script_api() -> Result<String, JsError> {
    Ok(serde_json::to_string(&*moonspark::editor::API)?)
}

/// An error with its causes, for JavaScript.
fn js_error(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}
