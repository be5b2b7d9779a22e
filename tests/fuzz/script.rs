//! Loads, compiles, runs, draws and reloads any bytes as a script. `make fuzz` runs it.

#![no_main]

use std::{sync::Arc, time::Duration};

use moonspark::{Config, Event, Frame, Memory, Play, Runtime, Value};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let mut config = Config::default();
    (config.seed, config.threads, config.limits.particles, config.limits.lua_memory) = (Some(0), 1, 500, 8 << 20);
    (config.limits.load_time, config.limits.step_time) = (Duration::from_millis(100), Duration::from_millis(30));
    let (mut runtime, files) = (Runtime::new(config), Arc::new(Memory::new()));
    files.insert("main.lua", script);
    files.insert("lib.lua", "return { n = 1, twice = function(v) return 2 * v end }");
    let id = match runtime
        .load_from(files.clone(), "", "main.lua")
        .and_then(|e| runtime.play(e, Play::at([9.0; 2]).driven()))
    {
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
        runtime.update(0.02);
        runtime.write_frame(&mut frame);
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
});
