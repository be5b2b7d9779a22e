//! Loads, compiles, runs, draws and reloads any bytes as a script. `make fuzz` runs it.
//!
//! The script runs on a small stack, and must keep near its limits on time and memory.

#![no_main]

mod limits;

use std::{sync::Arc, thread, time::Duration};

use moonspark::{Config, Event, Frame, Memory, Play, Runtime, Value};

use self::limits::within;

const LOAD_TIME: Duration = Duration::from_millis(100);
const STEP_TIME: Duration = Duration::from_millis(30);

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    thread::scope(|scope| {
        _ = thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, || play(script)).unwrap()
    });
});

fn play(script: &[u8]) {
    let mut config = Config::default();
    (config.seed, config.threads, config.limits.particles, config.limits.lua_memory) = (Some(0), 1, 500, 8 << 20);
    (config.limits.load_time, config.limits.step_time) = (LOAD_TIME, STEP_TIME);
    (config.limits.field_bytes, config.limits.image_bytes) = (16 << 20, 16 << 20);
    let (mut runtime, files) = (Runtime::new(config), Arc::new(Memory::new()));
    files.insert("main.lua", script);
    files.insert("lib.lua", "return { n = 1, twice = function(v) return 2 * v end }");
    // Loading and compiling each have the whole of `load_time`, and an effect may be loaded twice.
    let loaded = within(4 * LOAD_TIME, || runtime.load_from(files.clone(), "", "main.lua"));
    let id = match loaded.and_then(|effect| runtime.play(effect, Play::at([9.0; 2]).driven())) {
        Ok(id) => id,
        Err(error) => return drop(format!("{error:#}")),
    };
    let mut frame = Frame::new();
    for step in 0..4 {
        if let Some(mut instance) = runtime.instance(id) {
            instance.send("click", Value::map([("x", 1), ("y", 2)]));
        }
        if step == 3 {
            files.insert("main.lua", script);
        }
        // A step may also compile and prewarm, and the last step reloads, which may load twice.
        within(STEP_TIME + LOAD_TIME * if step == 3 { 6 } else { 2 }, || runtime.update(0.02));
        within(STEP_TIME, || runtime.write_frame(&mut frame));
        assert!(
            frame
                .sprites()
                .iter()
                .all(|s| (s.position[0] + s.position[1] + s.size[0] + s.size[1] + s.rotation).is_finite())
        );
        assert!(frame.vertices().iter().all(|v| (v.position[0] + v.position[1] + v.uv[0]).is_finite()));
        for event in runtime.take_events() {
            if let Event::Error { error, .. } = event {
                assert!(!format!("{error:#}").contains('\x1b'));
            }
        }
    }
}
