//! The budgets of an update, on the simulated clock.

use super::{TICK, now, play, simulated_runtime};
use crate::{EffectId, Event, Frame, InstanceId, Play, Runtime};

/// Its `tick` reads the clock some hundreds of times.
const SLOW: &str = "return fx.effect { tick = function() for _ = 1, 22400 do end end, fx.emitter { rate = 60 } }";
const QUICK: &str = "return fx.effect { tick = function() end }";

fn steps_of(runtime: &mut Runtime, id: InstanceId) -> u32 {
    (runtime.instance(id).unwrap().time() * 60.0).round() as u32
}

fn effect_of(runtime: &mut Runtime, id: InstanceId) -> EffectId {
    runtime.instance(id).unwrap().effect()
}

#[test]
fn a_slow_effect_stops_catching_up_and_the_others_keep_exact_time() {
    let mut runtime = simulated_runtime(|_| ());
    runtime.set_update_budget(Some(200 * TICK));
    let [before, slow, after] = [QUICK, SLOW, QUICK].map(|script| play(&mut runtime, script, 1)[0]);
    (0..5).for_each(|_| runtime.update(0.2));
    assert_eq!([before, slow, after].map(|id| steps_of(&mut runtime, id)), [60, 5, 60]);

    let [slow_effect, quick_effect] = [slow, after].map(|id| effect_of(&mut runtime, id));
    assert_eq!(runtime.take_events(), [Event::Slowed { effect: slow_effect }]);
    let [of_slow, of_quick] = [slow_effect, quick_effect].map(|id| runtime.effect(id).unwrap().stats());
    assert_eq!(
        (of_slow.is_slowed, of_slow.skipped_steps, of_quick.is_slowed, of_quick.skipped_steps),
        (true, 55, false, 0)
    );
    assert!(of_slow.step_time > 300 * TICK && of_slow.total_time > 4 * of_slow.step_time, "{of_slow:?}");
    assert_eq!(runtime.effect(slow_effect).unwrap().emitters()[0].time, of_slow.step_time);

    // Single steps stay exact, and an effect that has kept up for a second is reported afresh.
    (0..70).for_each(|_| runtime.step());
    assert!(steps_of(&mut runtime, slow) == 75 && !runtime.effect(slow_effect).unwrap().stats().is_slowed);
    runtime.update(0.2);
    assert_eq!(runtime.take_events(), [Event::Slowed { effect: slow_effect }]);
}

#[test]
fn a_slow_effect_takes_as_many_steps_as_the_budget_has_room_for() {
    let mut runtime = simulated_runtime(|_| ());
    let slow = play(&mut runtime, SLOW, 1)[0];
    (0..2).for_each(|_| runtime.step());
    let effect = effect_of(&mut runtime, slow);
    runtime.set_update_budget(Some(runtime.effect(effect).unwrap().stats().step_time.mul_f64(3.5)));
    runtime.update(0.2);
    assert_eq!(steps_of(&mut runtime, slow), 2 + 4);
    runtime.set_update_budget(None);
    runtime.update(0.2);
    assert_eq!(steps_of(&mut runtime, slow), 2 + 4 + 12);
}

#[test]
fn prewarming_is_spread_over_updates_even_of_no_time_but_not_over_single_steps() {
    let script = "return fx.effect { prewarm = 1, fx.emitter { rate = 60, lifetime = 9 } }";
    let (mut runtime, mut frame) = (simulated_runtime(|_| ()), Frame::new());
    let id = play(&mut runtime, script, 1)[0];
    let is_shown = |_: &u32| {
        runtime.update(0.0);
        runtime.write_frame(&mut frame);
        !frame.sprites().is_empty()
    };
    assert!((10..=60).contains(&(1..100).find(is_shown).unwrap()));
    assert_eq!((frame.sprites().len(), steps_of(&mut runtime, id)), (60, 60));

    let id = play(&mut runtime, script, 1)[0];
    runtime.step();
    assert_eq!(steps_of(&mut runtime, id), 61);
}

#[test]
fn a_late_start_that_takes_too_long_skips_the_rest_and_is_no_error() {
    let mut runtime = simulated_runtime(|_| ());
    let effect =
        runtime.load_str("main.lua", "return fx.effect { tick = function() for _ = 1, 200 do end end }").unwrap();
    let id = runtime.play(effect, Play::at([0.0; 2]).time(50.0)).unwrap();
    let start = now();
    runtime.step();
    assert!(now() - start < super::LIMIT);
    assert_eq!((steps_of(&mut runtime, id), runtime.take_events()), (3001, vec![]));
}
