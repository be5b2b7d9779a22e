//! Reloads an effect 10,000 times while 1,000,000 instances play and finish, and fails if memory keeps growing.

#[path = "../tests/heap/mod.rs"]
mod heap;

use std::sync::Arc;

use moonspark::{Event, Frame, Memory, Play, Runtime};

const RELOADS: usize = 10_000;
const PLAYS_PER_RELOAD: usize = 100;

fn script(version: usize) -> String {
    format!(
        "return fx.effect {{ start = function(e) e.state.seen = {{ e.seed }} e:signal('began', e.state) end,
           fx.emitter {{ burst = 4, lifetime = 0.04, speed = 50, attrs = {{ n{} = 0 }},
             update = function(p, dt) p.vx += {version} * dt end, on_death = function(p) p:emit('ash', 1) end }},
           fx.emitter {{ name = 'ash', lifetime = 0.02, trail = {{ duration = 0.02 }} }} }}",
        version % 3
    )
}

/// The process's resident memory in bytes, where the system says.
fn resident() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<usize>().ok()? * 1024)
}

fn main() -> Result<(), moonspark::Error> {
    let (mut runtime, files, mut frame) = (Runtime::default(), Arc::new(Memory::new()), Frame::new());
    files.insert("main.lua", script(0));
    let effect = runtime.load_from(files.clone(), "", "main.lua")?;
    let (mut reloaded, mut finished, mut held) = (0, 0, Vec::with_capacity(10));
    println!("reloads  finished  heap (MiB)  resident (MiB)");
    for round in 1..RELOADS + 20 {
        if round <= RELOADS {
            files.insert("main.lua", script(round));
            (0..PLAYS_PER_RELOAD).try_for_each(|_| runtime.play(effect, Play::at([0.0; 2])).map(drop))?;
        }
        runtime.step();
        runtime.write_frame(&mut frame);
        for event in runtime.take_events() {
            match event {
                Event::Reloaded { .. } => reloaded += 1,
                Event::Finished { .. } => finished += 1,
                Event::Error { error, .. } => return Err(error.into()),
                _ => {}
            }
        }
        if round % (RELOADS / 10) == 0 {
            let mebibytes = |bytes: usize| bytes as f64 / f64::from(1 << 20);
            held.push(heap::usage().1);
            println!(
                "{reloaded:7}  {finished:8}  {:10.2}  {:14.2}",
                mebibytes(heap::usage().1),
                resident().map_or(f64::NAN, mebibytes)
            );
        }
    }
    assert_eq!((reloaded, finished), (RELOADS, RELOADS * PLAYS_PER_RELOAD));
    assert!(held.iter().all(|&bytes| bytes <= held[0] + held[0] / 20), "memory grew after warm-up");
    Ok(())
}
