//! What was released goes on working. The frozen files are in `tests/release`.

#[cfg(feature = "capi")]
mod c_api;
mod comparison;
mod playback;
mod recording;
mod scripts;
