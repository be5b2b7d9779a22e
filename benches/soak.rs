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
    // The heap differs by a twentieth from one round to another, so like is compared with like.
    let (mut least, mut most) = (usize::MAX, 0);
    println!("reloads  finished  least heap (MiB)  most heap (MiB)  resident (MiB)");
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
        // The first rounds have too few instances to count.
        if round > 100 {
            least = least.min(heap::usage().1);
            most = most.max(heap::usage().1);
        }
        if round % (RELOADS / 10) == 0 {
            let mebibytes = |bytes: usize| bytes as f64 / f64::from(1 << 20);
            held.push([least, most]);
            println!(
                "{reloaded:7}  {finished:8}  {:16.2}  {:15.2}  {:14.2}",
                mebibytes(least),
                mebibytes(most),
                resident().map_or(f64::NAN, mebibytes)
            );
            (least, most) = (usize::MAX, 0);
        }
    }
    assert_eq!((reloaded, finished), (RELOADS, RELOADS * PLAYS_PER_RELOAD));
    let is_steady = |end: usize| held.iter().all(|bytes| bytes[end] <= held[0][end] + held[0][end] / 20);
    assert!(is_steady(0) && is_steady(1), "memory grew after warm-up");
    Ok(())
}
