//! Effects step on any thread, and a host can't tell which.

use std::{
    io,
    sync::{Arc, Mutex},
    thread::{self, ThreadId},
};

use moonspark::{Config, EffectId, Frame, Memory, Play, Runtime, Source};

use crate::support::{config, log::logged, repository};

/// A `tick` that starts with this takes long enough for the threads to share out the effects.
const BUSY: &str = "local sum = 0 for i = 1, 5e4 do sum += i end";

fn runtime_with(threads: usize, change: impl Fn(&mut Config)) -> Runtime {
    let mut config = config();
    config.threads = threads;
    change(&mut config);
    Runtime::new(config)
}

/// Moves instances of some effects for some frames, and gives all that the host saw.
fn watch(runtime: &mut Runtime, effects: &[EffectId], frames: u32) -> (Vec<Frame>, Vec<String>) {
    let play = |(number, &effect)| runtime.play(effect, Play::at([20.0 * number as f32, 360.0])).unwrap();
    let instances: Vec<_> = effects.iter().chain(effects).enumerate().map(play).collect();
    let (mut seen, mut events) = (Vec::new(), Vec::new());
    for number in 0..frames {
        for (place, &id) in instances.iter().enumerate() {
            if let Some(mut instance) = runtime.instance(id) {
                instance.move_to([20.0 * place as f32, 360.0 + 90.0 * (number as f32 / 9.0).sin()]);
            }
        }
        runtime.step();
        events.push(format!("{} events, {} particles", runtime.take_events().len(), runtime.stats().particles));
        if number % 10 == 9 {
            let mut frame = Frame::new();
            runtime.write_frame_at(&mut frame, 0.5);
            seen.push(frame);
        }
    }
    (seen, events)
}

fn assert_alike(one: &[Frame], several: &[Frame]) {
    for (one, several) in one.iter().zip(several) {
        let ranges = |frame: &Frame| Vec::from_iter(frame.batches().iter().map(|batch| batch.geometry.clone()));
        assert!(one.sprites() == several.sprites() && one.vertices() == several.vertices());
        assert!(one.indices() == several.indices() && ranges(one) == ranges(several));
    }
}

#[test]
fn a_game_has_the_same_frames_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let mut runtime = runtime_with(threads, |_| ());
        let names = ["fireworks", "missile", "laser", "slash", "stair_sparks", "shield", "lightning", "blast", "rain"];
        let effects = names.map(|name| runtime.load(repository(&format!("scripts/{name}.lua"))).unwrap());
        watch(&mut runtime, &effects, 120)
    });
    assert!(one.0.iter().any(|frame| frame.vertices().len() > 40_000 && frame.sprites().len() > 10_000));
    assert_alike(&one.0, &three.0);
    assert_eq!(one.1, three.1);
}

#[test]
fn effects_at_the_particle_limit_get_the_same_room_on_any_number_of_threads() {
    const LIMIT: usize = 6000;
    let [one, three] = [1, 3].map(|threads| {
        let mut runtime = runtime_with(threads, |config| config.limits.particles = LIMIT);
        let load = |number: usize| {
            let script = format!(
                "return fx.effect {{ tick = function(e) {BUSY} if math.random() < 0.05 then e:emit('a', {burst}) end end,
                   fx.emitter {{ name = 'a', rate = {rate}, lifetime = fx.range(0.1, 1), speed = 99, max_particles = 1e4 }},
                   fx.emitter {{ rate = 30, speed = 99, gravity = {{ 0, 900 }}, trail = {{ duration = 0.3 }} }} }}",
                burst = 900 * (number % 3),
                rate = 100 * number,
            );
            runtime.load_str("a.lua", &script).unwrap()
        };
        let effects: Vec<_> = (0..8).map(load).collect();
        watch(&mut runtime, &effects, 60)
    });
    let most = one.0.iter().map(|frame| frame.sprites().len()).max().unwrap();
    assert!((LIMIT / 2..=LIMIT).contains(&most), "{most}");
    assert_alike(&one.0, &three.0);
    assert_eq!(one.1, three.1);
}

#[test]
fn a_small_effect_has_all_its_births_in_the_step_in_which_a_large_one_fills_the_limit() {
    for order in [[5000, 10], [10, 5000]] {
        let mut runtime = runtime_with(1, |config| config.limits.particles = 1000);
        let instances = order.map(|burst| {
            let script = format!("return fx.emitter {{ burst = {burst}, max_particles = 1e4 }}");
            let effect = runtime.load_str("a.lua", &script).unwrap();
            runtime.play(effect, Play::at([0.0; 2])).unwrap()
        });
        runtime.step();
        let counts = instances.map(|id| crate::support::rows(&mut runtime, id).len());
        assert_eq!(counts, order.map(|burst| if burst == 10 { 10 } else { 990 }));
    }
}

/// Files that note which threads have read them.
struct Watched(Memory, Mutex<Vec<ThreadId>>);

impl Source for Watched {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.1.lock().unwrap().push(thread::current().id());
        self.0.read(path)
    }
}

#[test]
fn scripts_print_and_read_files_on_the_hosts_thread_and_in_the_order_loaded() {
    let source = Arc::new(Watched(Memory::new(), Mutex::default()));
    source.0.insert("late.lua", "return 7");
    let mut runtime = runtime_with(3, |_| ());
    let load = |number: usize| {
        let script = format!(
            "return fx.effect {{ fx.emitter {{}}, tick = function(e) {BUSY}
               if e.time > 0.32 then print({number}, require('late')) e:stop() end end }}"
        );
        source.0.insert("main.lua", script);
        runtime.load_from(source.clone(), "", "main.lua").unwrap()
    };
    let effects: Vec<_> = (0..6).map(load).collect();
    let reads_in_loading = source.1.lock().unwrap().len();
    let lines = logged(|| watch(&mut runtime, &effects, 30)).lines;
    let numbers = lines.iter().map(|line| line.split_whitespace().rev().nth(1).unwrap());
    assert_eq!(numbers.collect::<String>(), "001122334455");
    let readers = source.1.lock().unwrap();
    assert!(readers.len() >= reads_in_loading + 6 && readers.iter().all(|&id| id == thread::current().id()));
}
