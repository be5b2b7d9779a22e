//! What was released goes on working. The frozen files are in `tests/release`.

#[cfg(feature = "capi")]
mod c_api;
mod comparison;
mod playback;
mod recording;
#[allow(clippy::all, deprecated, reason = "it is frozen, so it cannot follow later advice")]
#[path = "../release/rust/mod.rs"]
mod rust_api;
mod scripts;
