//! What a game can count on in each frame: an instance shows at once, where the host has it, and gets its share of the
//! particles. The budgets of time are tested on a simulated clock, in `tests/time_limits`.

use std::{io, sync::Arc, thread::sleep, time::Duration};

use moonspark::{Collider, EffectStats, Event, Frame, InstanceId, Play, Runtime, Source};

use crate::support::{assert_near, config, log::logged, rows};

const RATES: [u32; 5] = [30, 50, 60, 144, 240];

struct Game(Runtime);

impl Game {
    fn new() -> Self {
        Self::with(|_| ())
    }

    /// No budget depends on the machine's speed.
    fn with(change: impl FnOnce(&mut moonspark::Config)) -> Self {
        let mut config = config();
        change(&mut config);
        let mut runtime = Runtime::new(config);
        runtime.set_update_budget(None);
        Self(runtime)
    }

    fn play(&mut self, script: &str) -> InstanceId {
        self.play_with(script, Play::at([0.0; 2]))
    }

    fn play_with(&mut self, script: &str, play: Play) -> InstanceId {
        let effect = self.0.load_str("a.lua", script).unwrap();
        self.0.play(effect, play).unwrap()
    }

    fn instance(&mut self, id: InstanceId) -> moonspark::Instance<'_> {
        self.0.instance(id).unwrap()
    }

    fn update(&mut self, dt: f64) -> Frame {
        self.0.update(dt);
        let mut frame = Frame::new();
        self.0.write_frame(&mut frame);
        frame
    }

    fn steps(&mut self, count: u32) {
        (0..count).for_each(|_| self.0.step());
    }

    fn count(&mut self, id: InstanceId) -> usize {
        rows(&mut self.0, id).len()
    }
}

/// The middles of a frame's pairs of vertices.
fn spine(frame: &Frame) -> Vec<[f32; 2]> {
    frame
        .vertices()
        .chunks(2)
        .map(|pair| [0, 1].map(|axis| (pair[0].position[axis] + pair[1].position[axis]) / 2.0))
        .collect()
}

fn furthest(places: impl IntoIterator<Item = [f32; 2]>) -> f32 {
    places.into_iter().map(|place| place[0]).fold(f32::MIN, f32::max)
}

#[test]
fn an_instance_shows_in_its_first_frame_at_any_dt_and_time_scale() {
    let flash = "fx.emitter { burst = 10, lifetime = 0.1, speed = 100 }";
    let of_children = format!(
        "local inner = fx.effect {{ children = {{ flash = {flash} }}, start = function(e) e:play('flash') end }}
         return fx.effect {{ children = {{ inner = inner }}, start = function(e) e:play('inner') end }}"
    );
    for (script, longest) in [(format!("return {flash}"), 0.25), (of_children, 0.04)] {
        for earlier in [0.0, 0.004, 1.0 / 60.0] {
            for (dt, scale) in [0.0, 1e-5, 0.007, 1.0 / 60.0, longest]
                .into_iter()
                .flat_map(|dt| [0.0, 1e-6, 0.5, 1.0].map(|it| (dt, it)))
            {
                let mut game = Game::new();
                game.update(earlier);
                let id = game.play(&script);
                game.instance(id).set_time_scale(scale).unwrap();
                let first = game.update(dt);
                assert_eq!(first.sprites().len(), 10, "{dt} s at {scale} after {earlier} s: {script}");
                assert_eq!(game.update(0.0).sprites(), first.sprites());
            }
        }
    }
}

#[test]
fn an_update_of_no_time_before_a_step_changes_no_particle() {
    let script = "return fx.effect { children = { c = fx.emitter { rate = 70 } }, start = function(e) e:play('c') end,
        fx.emitter { rate = 100, speed = fx.range(1, 99), update = function(p) p.vx += fx.random(0, 9) end } }";
    let [plain, frozen] = [0, 3].map(|updates| {
        let mut game = Game::new();
        let id = game.play(script);
        (0..updates).for_each(|_| _ = game.update(0.0));
        game.steps(9);
        let mut rows = rows(&mut game.0, id);
        rows.retain(|row| !row.emitter.starts_with("c/"));
        (rows, game.instance(id).time())
    });
    assert!(plain.0.len() == 15 && plain == frozen);
}

#[test]
fn a_collider_that_is_added_during_a_freeze_stops_the_first_step() {
    let mut game = Game::new();
    game.update(0.004);
    game.0.add_collider(&Collider::line([[-99.0, 5.0], [99.0, 5.0]])).unwrap();
    let id = game.play("return fx.emitter { burst = 1, direction = math.pi / 2, speed = 6000, collide = true }");
    game.update(0.0);
    assert!(rows(&mut game.0, id)[0]["y"] <= 5.0);
}

#[test]
fn an_instance_that_is_stopped_at_once_gives_its_first_burst_and_no_more() {
    let mut game = Game::new();
    let id = game
        .play("return fx.effect { fx.emitter { burst = 10, lifetime = 0.5 }, fx.emitter { name = 'late', burst = 7, delay = 0.01 } }");
    game.instance(id).stop();
    game.steps(5);
    assert_eq!(game.count(id), 10);
    game.steps(30);
    assert!(matches!(game.0.take_events()[..], [Event::Finished { .. }]));
}

#[test]
fn a_ribbon_starts_at_its_moving_owner_and_no_sprite_is_ahead_of_it() {
    for births in ["rate = 60", "rate = 25", "rate = 500", "rate_over_distance = 0.07"] {
        for fps in RATES {
            let mut game = Game::new();
            let id = game.play(&format!(
                "return fx.effect {{ fx.emitter {{ name = 'a', {births}, draw = 'ribbon' }}, fx.emitter {{ {births} }} }}"
            ));
            for number in 1..fps / 2 {
                let x = 600.0 * number as f32 / fps as f32;
                game.instance(id).move_to([x, 0.0]);
                let frame = game.update(1.0 / f64::from(fps));
                assert_near(furthest(spine(&frame)), x.into(), 0.1);
                assert!(furthest(frame.sprites().iter().map(|sprite| sprite.position)) < x + 0.1, "{births} at {fps}");
            }
        }
    }
}

#[test]
fn a_ribbon_starts_at_the_tip_of_a_swinging_sword() {
    for fps in RATES {
        let mut game = Game::new();
        let id = game.play("return fx.emitter { rate = 200, lifetime = 0.1, shape = fx.line(100, 0, 100, 0), draw = 'ribbon', size = 1 }");
        for number in 1..fps / 2 {
            let angle = 6.0 * number as f32 / fps as f32;
            game.instance(id).set_rotation(angle);
            let spine = spine(&game.update(1.0 / f64::from(fps)));
            assert_near(spine.iter().map(|[x, y]| y.atan2(*x)).fold(f32::MIN, f32::max), angle.into(), 0.002);
        }
    }
}

#[test]
fn a_ribbon_is_not_joined_to_its_owner_across_a_teleport_or_from_where_a_rule_has_put_it() {
    let mut game = Game::new();
    let id = game.play("return fx.emitter { rate = 60, draw = 'ribbon' }");
    let orbit = game.play("return fx.emitter { rate = 60, draw = 'ribbon', update = function(p) p.y = 300 end }");
    for number in 1..9 {
        [id, orbit].into_iter().for_each(|id| game.instance(id).move_to([10.0 * number as f32, 0.0]));
        game.update(1.0 / 60.0);
    }
    game.instance(id).teleport([900.0, 0.0]);
    let spine = spine(&game.update(0.0));
    assert_eq!(
        (furthest(spine.clone()), spine.iter().filter(|place| place[1] > 1.0).count(), spine.len()),
        (70.0, 8, 16)
    );
}

#[test]
fn a_jump_is_not_continued_and_a_stop_is_not_taken_for_a_step_back() {
    let script = "return fx.effect { tick = function(e) e:signal('at', { e.x, e.vx }) end }";
    for phase in 0..7 {
        let mut game = Game::new();
        let id = game.play(script);
        for number in 0..90 {
            // It stands, jumps to 500, stands, runs at 720 px/s to 600, and stands.
            let x = if number < 9 + phase { 0 } else { 500 + 5 * (number - 30 - phase).clamp(0, 20) };
            game.instance(id).move_to([x as f32, 0.0]);
            game.update(1.0 / 144.0);
        }
        let seen = game.0.take_events().into_iter().map(|event| match event {
            Event::Signal { args: moonspark::Value::List(pair), .. } => {
                [0, 1].map(|part| pair[part].as_number().unwrap())
            }
            other => panic!("{other:?}"),
        });
        let seen: Vec<[f64; 2]> = seen.collect();
        assert!(seen[..12].iter().all(|[x, _]| *x <= 500.0), "{seen:?}");
        assert!(
            seen.iter().all(|[x, speed]| *x <= 612.0 && *speed > -1e-6) && seen[seen.len() - 1] == [600.0, 0.0],
            "{seen:?}"
        );
    }
}

#[test]
fn debris_is_drawn_on_a_rising_lift() {
    for fps in RATES {
        let mut game = Game::new();
        let lift = game.0.add_collider(&Collider::rect([-50.0, 0.0], [50.0, 20.0])).unwrap();
        let script = "return fx.emitter { burst = 1, lifetime = 9, gravity = { 0, 900 }, collide = { bounce = 0 } }";
        game.play_with(script, Play::at([0.0, -1.0]));
        game.update(0.2);
        for number in 1..fps {
            let y = -300.0 * number as f32 / fps as f32;
            game.0.move_collider(lift, [0.0, y]).unwrap();
            let frame = game.update(1.0 / f64::from(fps));
            // The lift's start can't be foreseen.
            assert_near(frame.sprites()[0].position[1], y.into(), if number > fps / 15 { 1.0 } else { 5.0 });
        }
    }
}

#[test]
fn what_happens_only_once_is_over_when_the_camera_comes() {
    let blast = "fx.emitter { name = 'blast', burst = 30, lifetime = 0.5, delay = 0.2 }";
    let by_script = "start = function(e) e:emit('blast', 30) end, tick = function() end, fx.emitter { name = 'blast' }";
    for (parts, finishes) in
        [(blast.into(), true), (format!("{blast}, fx.emitter {{ rate = 9 }}"), false), (by_script.into(), false)]
    {
        let mut game = Game::new();
        game.0.set_view([0.0; 2], [100.0; 2]).unwrap();
        let id = game.play_with(&format!("return fx.effect {{ {parts} }}"), Play::at([5000.0, 0.0]));
        game.instance(id).set_paused_out_of_view(Some(50.0));
        game.steps(600);
        assert_eq!(game.0.instance(id).map(|instance| instance.time() < 1.1), (!finishes).then_some(true), "{parts}");
        game.0.set_view([4950.0, -50.0], [5050.0, 50.0]).unwrap();
        game.steps(15);
        assert!(rows(&mut game.0, id).iter().all(|row| row.emitter != "blast"), "{parts}");
    }
}

#[test]
fn at_the_limit_the_effect_that_holds_most_gives_way() {
    let hogs = [
        "return fx.emitter { burst = 9e4, max_particles = 9e4, lifetime = math.huge }",
        "return fx.emitter { rate = 9e5, max_particles = 9e4, lifetime = math.huge }",
        "return fx.emitter { burst = 500, speed = 9, lifetime = math.huge, trail = { duration = 9 } }",
        "return fx.beam { from = { 0, 0 }, to = { 9, 9 }, nodes = 0, density = 99, strands = 99 }",
    ];
    for (hog, head_start) in hogs.into_iter().flat_map(|hog| [(hog, 0), (hog, 30)]) {
        let mut game = Game::with(|config| config.limits.particles = 10_000);
        let small = game.play("return fx.emitter { burst = 1, lifetime = 9 }");
        game.play(hog);
        game.steps(head_start);
        let hit = game.play("return fx.emitter { burst = 200, lifetime = 9 }");
        game.steps(3);
        assert_eq!([game.count(small), game.count(hit)], [1, 200], "{hog}");
        assert!(game.0.stats().particles <= 10_000);
    }
}

#[test]
fn two_greedy_effects_come_to_hold_half_each() {
    let mut game = Game::with(|config| config.limits.particles = 1000);
    let first = game.play("return fx.emitter { rate = 6000, lifetime = 99 }");
    game.steps(30);
    let second = game.play("return fx.emitter { rate = 3000, lifetime = 99 }");
    game.steps(60);
    assert_eq!([game.count(first), game.count(second)], [500, 500]);
}

#[test]
fn a_short_time_limit_bounds_the_births_of_a_step() {
    let mut game = Game::with(|config| config.limits.step_time = Duration::from_millis(4));
    let id = game.play("return fx.emitter { burst = 4e6, max_particles = 4e6 }");
    game.steps(1);
    let effect = game.instance(id).effect();
    let stats = &game.0.effect(effect).unwrap().emitters()[0];
    assert_eq!((stats.live, stats.dropped), (1 << 18, 4_000_000 - (1 << 18)));
}

#[test]
fn time_in_which_the_thread_does_not_run_is_not_charged() {
    struct SlowDisk;
    impl Source for SlowDisk {
        fn read(&self, path: &str) -> io::Result<Vec<u8>> {
            sleep(Duration::from_millis(if path == "late.lua" { 1500 } else { 0 }));
            let tick = "function(e) if e.time > 0.09 then require('late') for _ = 1, 99 do end end end";
            Ok(if path == "late.lua" {
                "return 1".into()
            } else {
                format!("return fx.effect {{ tick = {tick} }}").into()
            })
        }
    }
    let mut game = Game::with(|config| config.limits.step_time = Duration::from_secs(1));
    let effect = game.0.load_from(Arc::new(SlowDisk), "", "a.lua").unwrap();
    game.0.play(effect, Play::at([0.0; 2])).unwrap();
    game.steps(9);
    let stats: EffectStats = game.0.effect(effect).unwrap().stats();
    assert!(stats.step_time <= stats.total_time && stats.total_time < Duration::from_secs(1), "{stats:?}");
    assert!(!stats.is_slowed && stats.skipped_steps == 0);
    assert!(!game.0.take_events().iter().any(|event| matches!(event, Event::Error { .. } | Event::Slowed { .. })));
}

#[test]
fn loading_leaves_no_trace_of_its_rehearsal() {
    let script = "local ticks, seen, bytes = 0, {}, buffer.create(1)
        return fx.effect { fx.emitter { rate = 60, update = function(p) print('rule') seen[#seen + 1] = p.id end },
          tick = function(e)
            ticks += 1  TICKS = (TICKS or 0) + 1  math.ticks = LIBRARY and (math.ticks or 0) + 1 or nil
            buffer.writeu8(bytes, 0, buffer.readu8(bytes, 0) + 1)
            print(ticks, TICKS, #seen, buffer.readu8(bytes, 0), math.ticks or 1, NEXT and NEXT() or 1)
          end }";
    let plain = script.replace("math.ticks = LIBRARY and (math.ticks or 0) + 1 or nil", "");
    let counter = "NEXT = coroutine.wrap(function() for n = 1, 99 do coroutine.yield(n) end end)";
    for script in [plain.clone(), format!("LIBRARY = true {script}"), format!("{counter} {plain}")] {
        let mut game = Game::new();
        let loading = logged(|| game.play(&script));
        assert_eq!((loading.lines, game.0.stats().particles), (vec![], 0));
        let effect = game.instance(loading.result).effect();
        assert_eq!(game.0.effect(effect).unwrap().stats(), EffectStats::default());
        let lines = logged(|| game.steps(1)).lines;
        assert!(lines[0].ends_with("1 1 0 1 1 1"), "{lines:?}");
    }
}

#[test]
fn a_group_has_a_time_scale_of_its_own_and_can_be_removed() {
    let script = "return fx.effect { children = { c = fx.emitter { rate = 60, lifetime = 9 } }, start = function(e) e:play('c') end, tick = function() end }";
    let mut game = Game::new();
    game.0.set_group_time_scale(2, 0.5).unwrap();
    let [world, menu, slow] = [0, 1, 2].map(|group| game.play_with(script, Play::at([0.0; 2]).group(group)));
    game.steps(10);
    game.0.set_group_time_scale(0, 0.0).unwrap();
    game.instance(slow).set_time_scale(4.0).unwrap();
    game.steps(10);
    let steps = |game: &mut Game| [world, menu, slow].map(|id| (game.instance(id).time() * 60.0).round());
    assert_eq!((steps(&mut game), game.count(world)), ([10.0, 20.0, 25.0], 9));
    game.instance(world).set_group(1);
    game.steps(1);
    assert_eq!((steps(&mut game), game.count(world)), ([11.0, 21.0, 27.0], 10));
    assert!(game.0.set_group_time_scale(1, f32::NAN).is_err() && game.0.set_group_time_scale(1, 17.0).is_err());

    game.0.remove_group(1);
    assert_eq!([world, menu, slow].map(|id| game.0.instance(id).is_some()), [false, false, true]);
    game.0.remove_all();
    let stats = game.0.stats();
    assert_eq!((stats.instances, stats.children, stats.particles, game.0.take_events()), (0, 0, 0, vec![]));
}

#[test]
fn an_instance_can_start_from_a_time() {
    let script = "return fx.effect { prewarm = 0.5, children = { c = fx.emitter { burst = 3, speed = 9 } },
        tick = function(e) e:signal('tick') if fx.random(0, 9) < 1 then e:play('c') end end,
        fx.emitter { rate = 30, speed = fx.range(1, 99), update = function(p) p.vx += fx.random(0, 9) end } }";
    let mut game = Game::new();
    let early = game.play_with(script, Play::at([5.0; 2]).seed(7));
    game.steps(100);
    game.0.take_events();
    let time = game.instance(early).time();
    let late = game.play_with(script, Play::at([5.0; 2]).seed(7).time(time));
    game.steps(1);
    assert_eq!(game.0.take_events().len(), 2, "the signals of the past are not sent");
    assert!(game.count(early) > 30 && rows(&mut game.0, early) == rows(&mut game.0, late));

    let old = game.play_with("return fx.emitter { rate = 10, lifetime = 2 }", Play::at([0.0; 2]).time(86_400.0));
    let over = game.play_with("return fx.emitter { burst = 9, delay = 99 }", Play::at([0.0; 2]).time(500.0));
    game.steps(1);
    assert_near(game.instance(old).time(), 86_400.0 + 1.0 / 60.0, 1e-6);
    assert!((19..=21).contains(&game.count(old)) && game.0.instance(over).is_none());
    let effect = game.instance(old).effect();
    assert!([-1.0, f64::NAN, 1e10].iter().all(|&time| game.0.play(effect, Play::at([0.0; 2]).time(time)).is_err()));
}
