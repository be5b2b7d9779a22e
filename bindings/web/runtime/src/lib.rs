//! A WebAssembly module of Moonspark.

use moonspark::{Config, Frame, Play, Runtime};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    moonspark_web_support::start();
}

/// Plays a script for some frames, and counts its sprites.
#[wasm_bindgen]
pub fn count_sprites(script: &str, frames: u32) -> Result<usize, JsError> {
    let (mut runtime, mut frame) = (Runtime::new(Config::default()), Frame::new());
    let effect = runtime.load_str("script.lua", script)?;
    runtime.play(effect, Play::at([0.0, 0.0]))?;
    for _ in 0..frames {
        runtime.update(1.0 / 60.0);
        runtime.write_frame(&mut frame);
    }
    Ok(frame.sprites().len())
}
