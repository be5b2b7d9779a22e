//! Time limits, on a simulated clock that advances each time it is read. A script so uses the same time on any machine,
//! however busy.
//!
//! `src/clock/mod.rs` includes this file in the library's own tests, since only they can replace its clock.

mod long_work;
mod pacing;
mod searches;
#[cfg(feature = "wgpu30")]
mod submissions;

use std::{cell::Cell, time::Duration};

use crate::{Config, Diagnostic, Error, Event, Frame, Play, Runtime, Tier, Value};

/// What one reading of the simulated clock takes.
const TICK: Duration = Duration::from_millis(1);
const LIMIT: Duration = Duration::from_secs(1);

thread_local! {
    /// None on the threads of other tests, which get the real clock.
    static SIMULATED: Cell<Option<Duration>> = const { Cell::new(None) };
}

pub fn now() -> Duration {
    SIMULATED.set(SIMULATED.get().map(|time| time + TICK));
    SIMULATED.get().unwrap_or_else(super::running::now)
}

/// Starts this thread's simulated clock, and gives a runtime that uses no other thread.
fn simulated_runtime(change: impl FnOnce(&mut Config)) -> Runtime {
    SIMULATED.set(Some(Duration::ZERO));
    let mut config = Config { seed: Some(0), threads: 1, ..Config::default() };
    (config.limits.load_time, config.limits.step_time) = (LIMIT, LIMIT);
    change(&mut config);
    Runtime::new(config)
}

fn play(runtime: &mut Runtime, script: &str, count: usize) -> Vec<crate::InstanceId> {
    let effect = runtime.load_str("main.lua", script).unwrap();
    (0..count).map(|_| runtime.play(effect, Play::at([0.0; 2])).unwrap()).collect()
}

/// What some steps gave.
#[derive(Debug, Default)]
struct Outcome {
    errors: Vec<Diagnostic>,
    /// The arguments of each signal named `beat`.
    beats: Vec<Value>,
    frame: Frame,
}

fn run(runtime: &mut Runtime, steps: u32) -> Outcome {
    let mut outcome = Outcome::default();
    for _ in 0..steps {
        runtime.step();
        for event in runtime.take_events() {
            match event {
                Event::Error { error, .. } => outcome.errors.push(error),
                Event::Signal { name, args, .. } if name == "beat" => outcome.beats.push(args),
                _ => {}
            }
        }
    }
    runtime.write_frame(&mut outcome.frame);
    outcome
}

#[track_caller]
fn assert_overran(errors: &[Diagnostic], limit: &str, line: u32) {
    let is_overrun = |error: &Diagnostic| error.message().contains(limit) && error.line() == Some(line);
    assert!(!errors.is_empty() && errors.iter().all(is_overrun), "{errors:?}");
}

#[test]
fn a_runaway_while_loading_is_named_at_its_line() {
    let loaded = simulated_runtime(|_| ()).load_str("main.lua", "\n\nwhile true do end");
    let Err(Error::Script(error)) = loaded else { panic!("{loaded:?}") };
    assert_overran(&[error], "(load_time)", 3);
}

#[test]
fn a_runaway_loop_in_a_compiled_rule_is_stopped_at_its_line() {
    for machine_code in [false, true] {
        for runaway in ["while p.x do p.y += 1 end", "repeat until p.id < 0", "for _ = 1, p.id + 1e30 do end"] {
            let mut runtime = simulated_runtime(|config| {
                config.tier = Some(Tier::Simd);
                config.machine_code &= machine_code;
                // A compiled loop does a million operations between readings of the clock.
                config.limits.step_time = 12 * TICK;
            });
            let script = format!("return fx.emitter {{ burst = 1, update = function(p)\n p.x = 1\n {runaway}\n end }}");
            play(&mut runtime, &script, 1);
            assert_overran(&run(&mut runtime, 1).errors, "(step_time)", 3);
        }
    }
}

/// Luau's own code generator takes over a rule after 2,000 calls, which is before the runaway starts.
#[test]
fn a_runaway_in_a_much_used_rule_of_the_vm_is_stopped_at_its_line() {
    let script = "return fx.emitter { burst = 500, lifetime = 9, update = function(p)
          p.alpha = p.t
          if p.age > 0.17 then while true do pcall(function() while true do end end) end end
        end }";
    for machine_code in [false, true] {
        let mut runtime = simulated_runtime(|config| {
            config.tier = Some(Tier::Lua);
            config.machine_code &= machine_code;
        });
        play(&mut runtime, script, 1);
        assert_eq!(run(&mut runtime, 10).errors, []);
        assert_overran(&run(&mut runtime, 1).errors, "(step_time)", 3);
    }
}

#[test]
fn a_runaway_effect_halts_and_uses_none_of_the_time_of_others() {
    let good = "return fx.effect { tick = function(e) e:signal('beat', fx.random(0, 1)) end,
        fx.emitter { rate = 99, speed = 9 } }";
    let bad = "return fx.effect { tick = function(e) for _ = 1, 5e3 do e:signal('spam') end while true do end end }";
    let [mut alone, mut runtime] = [(); 2].map(|()| simulated_runtime(|_| ()));
    play(&mut alone, good, 1);
    play(&mut runtime, good, 1);
    let halted = play(&mut runtime, bad, 3);
    let (wanted, first, later) = (run(&mut alone, 6), run(&mut runtime, 1), run(&mut runtime, 5));
    assert_overran(&first.errors, "(step_time)", 1);
    assert_eq!(later.errors, []);
    assert_eq!([first.beats, later.beats].concat(), wanted.beats);
    assert!(wanted.beats.len() == 6 && !wanted.frame.sprites().is_empty());
    assert_eq!(later.frame.sprites(), wanted.frame.sprites());
    assert!(halted.into_iter().all(|id| runtime.instance(id).unwrap().is_halted()));
}

#[test]
fn each_instance_has_the_whole_time_limit_to_prewarm_in() {
    let script = |seconds: f64| format!("return fx.effect {{ prewarm = {seconds}, tick = function() end }}");
    let mut runtime = simulated_runtime(|config| config.limits.step_time = Duration::MAX);
    play(&mut runtime, &script(1.0), 50);
    let start = now();
    assert_eq!(run(&mut runtime, 1).errors, []);
    assert!(now() - start > 2 * LIMIT, "together they must take longer than one may");

    // One instance with the steps of all those does pass the limit.
    play(&mut runtime, &script(50.0), 1);
    assert_overran(&run(&mut runtime, 1).errors, "(load_time)", 1);
}
