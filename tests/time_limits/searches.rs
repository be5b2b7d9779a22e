//! Searches of the colliders and of neighbours stop in time, and cost what they should. The simulated clock advances only
//! as it is read, so the time that a search takes here is a count of its work.

use std::time::Duration;

use super::{Outcome, TICK, now, play, run, simulated_runtime};
use crate::{Collider, Play, Runtime, Tier, script::VALUES_READ};

/// It is enough for a step that makes no long search.
const LIMIT: Duration = TICK.saturating_mul(40);

/// Runs the first step of a script among overlapping circles, which must be stopped within twice the limit.
#[track_caller]
fn assert_stopped_among_circles(tier: Option<Tier>, script: &str) {
    let mut runtime = simulated_runtime(|config| (config.tier, config.limits.step_time) = (tier, LIMIT));
    for number in 0..2000 {
        runtime.add_collider(&Collider::circle([(number % 7) as f32, (number % 11) as f32], 100.0)).unwrap();
    }
    assert_stopped(&mut runtime, script);
}

#[track_caller]
fn assert_stopped(runtime: &mut Runtime, script: &str) {
    play(runtime, script, 1);
    let start = now();
    let Outcome { errors, .. } = run(runtime, 1);
    assert!(errors.len() == 1 && errors[0].message().contains("(step_time)"), "{script}: {errors:?}");
    assert!(now() - start < 2 * LIMIT, "{script}: {:?}", now() - start);
}

#[test]
fn one_group_of_flights_is_stopped_even_in_an_effect_with_no_functions() {
    assert_stopped_among_circles(None, "return fx.emitter { burst = 16, collide = true }");
}

#[test]
fn flights_that_go_on_after_on_collide_are_stopped() {
    let script =
        "return fx.emitter { burst = 16, shape = fx.line(3, -101, 3, -101), direction = math.pi / 2, speed = 200, collide = true,
        on_collide = function(p) p:teleport(3, 5) end }";
    assert_stopped_among_circles(None, script);
}

#[test]
fn keeping_births_on_their_side_is_stopped() {
    // The rule that asks ends its particle, and the births die in `spawn`, so the step has few flights.
    let newborns = "return fx.effect { start = function(e) e:emit('main', 1000, { x = 0, y = -100 }) end,
        fx.emitter { collide = true, shape = fx.circle(5), spawn = function(p) p:kill() end } }";
    let requests = "return fx.effect { fx.emitter { name = 'ash' },
        fx.emitter { burst = 1, shape = fx.line(0, -101, 0, -101), collide = true, update = function(p) for _ = 1, 2000 do p:emit('ash', 1) end end } }";
    [newborns, requests].into_iter().for_each(|script| assert_stopped_among_circles(Some(Tier::Lua), script));
}

#[test]
fn queries_are_stopped_in_rules_and_in_tick() {
    let rule =
        "return fx.emitter { burst = 16, update = function(p, dt, e) p.size = e:nearest(p.x, p.y, 500) or 0 end }";
    assert_stopped_among_circles(Some(Tier::Simd), rule);
    assert_stopped_among_circles(
        None,
        "return fx.effect { tick = function(e) for _ = 1, 8 do e:nearest(0, 0, 500) end end }",
    );
}

#[test]
fn looking_for_neighbours_beside_a_crowd_is_stopped() {
    // Each of the first 16 has only the other 15 in reach, and so goes through the whole crowd in the next cell.
    let script = "return fx.emitter { burst = 1e5, max_particles = 1e5, neighbors = { radius = 10, max = 32 },
        spawn = function(p) p.x = if p.id < 16 then 1 else 19 end,
        update = function(p) if p.id < 16 then for _ in p:neighbors() do p.size += 1 end end end }";
    assert_stopped(&mut simulated_runtime(|config| config.limits.step_time = LIMIT), script);
}

#[test]
fn a_previews_colliders_are_left_out_if_listing_them_passes_the_time_limit() {
    for (radius, wanted) in [(1e3, 1 + 48), (1e6, 1)] {
        let mut runtime = simulated_runtime(|config| config.limits.load_time = 5 * LIMIT);
        runtime.add_collider(&Collider::line([[-9.0, 5.0], [9.0, 5.0]])).unwrap();
        let script = format!(
            "return fx.effect {{ preview = {{ colliders = {{ {{ circle = {{ 2 * {radius}, 0, {radius} }} }} }} }},
               tick = function(e) e:signal('beat', e:nearest(0, 0, 9) > 4.9) end }}"
        );
        let effect = runtime.load_str("main.lua", &script).unwrap();
        let start = now();
        runtime.play(effect, Play::at([0.0; 2]).driven()).unwrap();
        assert_eq!(run(&mut runtime, 1).beats, [true.into()]);
        assert!(now() - start < 10 * LIMIT);
        let mut segments = 0;
        runtime.outline_colliders(|_| segments += 1);
        assert_eq!(segments, wanted);
    }
}

/// The time of a step in which many particles each make a query, in the middle of an empty room of some width.
fn time_in_a_room(width: f32, query: &str) -> Duration {
    let mut runtime = simulated_runtime(|config| config.limits.step_time = Duration::MAX);
    let posts = (0..400).map(|number| glam::Vec2::from_angle(number as f32 / 63.7) * width / 2.0);
    posts.for_each(|post| _ = runtime.add_collider(&Collider::circle(post, 4.0)).unwrap());
    let rule = format!("function(p, dt, e) local far = {width} * 0.3 p.size = {query} or 0 end");
    play(&mut runtime, &format!("return fx.emitter {{ burst = 4096, shape = fx.circle(9), update = {rule} }}"), 1);
    run(&mut runtime, 1);
    let start = now();
    assert_eq!(run(&mut runtime, 1).errors, []);
    now() - start
}

#[test]
fn empty_space_adds_little_to_a_query() {
    for query in ["e:nearest(p.x, p.y, far)", "e:raycast(p.x - far, p.y, p.x + far, p.y)"] {
        let [small, large] = [400.0, 4000.0].map(|width| time_in_a_room(width, query));
        assert!(large < small.mul_f64(1.05), "{query}: {small:?} and {large:?}");
    }
}

#[test]
fn a_changed_cell_has_little_of_its_table_read_again() {
    let rows = "local grid = {} for y = 1, 128 do grid[y] = table.create(128, 0) end";
    let records = "local grid = {} for k = 1, 16384 do grid[k] = { x = 0 } end";
    for (setup, cell, most) in [
        (rows, "grid[k % 128 + 1][k % 100 + 1]", 1),
        ("local grid = table.create(16384, 0)", "grid[k % 16384 + 1]", 1),
        (records, "grid[k % 16384 + 1].x", 2),
    ] {
        let mut runtime =
            simulated_runtime(|config| (config.tier, config.limits.load_time) = (Some(Tier::Simd), Duration::MAX));
        let script = format!(
            "{setup} return fx.effect {{ tick = function() local k = math.random(1e6) {cell} += 1 end,
               fx.emitter {{ burst = 1, lifetime = 99, update = function(p) local k = p.id p.size = {cell} end }} }}"
        );
        play(&mut runtime, &script, 1);
        run(&mut runtime, 3);
        let before = VALUES_READ.get();
        assert_eq!(run(&mut runtime, 1000).errors, []);
        assert_eq!(VALUES_READ.get() - before, 1000 * most, "{cell}");
    }
}
