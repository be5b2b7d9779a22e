//! What was released goes on working. The frozen files are in `tests/release`.

mod comparison;
mod playback;
mod recording;
mod scripts;
