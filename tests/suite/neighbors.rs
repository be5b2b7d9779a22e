//! `p:neighbors()`.

use moonspark::{Play, Tier};

use crate::support::{Row, Scene, assert_fails, assert_near, config, rows, tiers::test_every_tier};

fn near<'a>(all: &'a [Row], p: &Row, radius: f64) -> impl Iterator<Item = &'a Row> {
    all.iter().filter(move |q| q.id != p.id && (q["x"] - p["x"]).hypot(q["y"] - p["y"]) <= radius)
}

test_every_tier!(
    each_sees_exactly_those_of_its_own_instance_that_are_in_reach_after_motion,
    none_sees_what_an_update_has_done_and_motion_is_as_without_them,
    past_the_most_the_choice_favours_no_direction_and_needs_no_threads,
    an_attribute_hides_a_method_of_the_same_name,
);

fn each_sees_exactly_those_of_its_own_instance_that_are_in_reach_after_motion(tier: Tier) {
    let script = "return fx.emitter { burst = 150, rate = 300, lifetime = 9, shape = fx.box(300, 200), speed = 90, size = fx.range(1, 9),
        neighbors = { radius = 30, max = 256 }, attrs = { count = 0, sum = 0, mood = 'calm', closest = -1 },
        spawn = function(p) p.mood = p.id % 3 == 0 and 'wild' or 'calm' end,
        update = function(p)
          local best, least = nil, math.huge
          p.count, p.sum = 0, 0
          for q in p:neighbors() do
            p.count += 1
            p.sum += q.size + q.id + q.age + q.t + (q.mood == 'wild' and 100 or 0)
            local distance = fx.length(q.x - p.x, q.y - p.y)
            if distance < least then best, least = q, distance end
          end
          p.closest = best and best.id or -1
        end }";
    let mut scene = Scene::on(tier, script);
    let other = scene.runtime.play(scene.effect, Play::at([650.0, 360.0]).seed(5)).unwrap();
    scene.run(10);
    for all in [scene.rows(), rows(&mut scene.runtime, other)] {
        assert_eq!(all.len(), 200);
        for p in &all {
            let worth = |q: &Row| {
                q["size"] + q.id as f64 + q["age"] * 10.0 / 9.0 + if q.id.is_multiple_of(3) { 100.0 } else { 0.0 }
            };
            assert_eq!(p["count"], near(&all, p, 30.0).count() as f64);
            assert_near(p["sum"], near(&all, p, 30.0).map(worth).sum(), 0.01);
            let distance = |q: &&Row| ((q["x"] - p["x"]).hypot(q["y"] - p["y"]) * 1e4) as u64;
            assert_eq!(p["closest"], near(&all, p, 30.0).min_by_key(distance).map_or(-1.0, |q| q.id as f64));
        }
    }
}

fn none_sees_what_an_update_has_done_and_motion_is_as_without_them(tier: Tier) {
    let emitter = |name: &str, keys: &str, looking: &str| {
        format!(
            "fx.emitter {{ name = '{name}', rate = 150, direction = 0, speed = 60, gravity = {{ 0, 90 }}, spin = 1, {keys}
               update = function(p, dt) p.size = 1 {looking} p.alpha = 0 p.x += dt p.alpha = 1 end }},"
        )
    };
    let looking = "for q in p:neighbors() do assert(q.alpha == 1) end";
    let script = format!(
        "return fx.effect {{ {} {} }}",
        emitter("a", "", ""),
        emitter("b", "neighbors = { radius = 9 },", looking)
    );
    let mut scene = Scene::on(tier, &script);
    scene.run(70);
    assert_eq!(scene.of("a").len(), scene.of("b").len());
    for (a, b) in scene.of("a").iter().zip(scene.of("b")) {
        ["x", "y", "vy", "age", "rotation"].into_iter().for_each(|name| assert_near(b[name], a[name], 1e-3));
    }
    // The sprites of a GPU are compared as pictures, in `on_gpu::pictures`.
    let mut frame = moonspark::Frame::new();
    scene.runtime.write_frame_at(&mut frame, 0.3);
    let (a, b) = frame.sprites().split_at(frame.sprites().len() / 2);
    a.iter().zip(b).for_each(|(a, b)| assert_near(b.position[0], a.position[0].into(), 1e-3));
}

fn past_the_most_the_choice_favours_no_direction_and_needs_no_threads(tier: Tier) {
    for radius in [12, 60] {
        let script = format!(
            "return fx.emitter {{ burst = 4000, shape = fx.circle(150), neighbors = {{ radius = {radius}, max = 6 }},
               attrs = {{ count = 0, dx = 0, dy = 0 }},
               update = function(p) for q in p:neighbors() do p.count += 1 p.dx += q.x - p.x p.dy += q.y - p.y end end }}"
        );
        let [alone, together] = [1, 3].map(|threads| {
            let mut config = config();
            config.threads = threads;
            Scene::on_with(tier, config, &script).run(1).rows()
        });
        assert_eq!(alone, together);
        assert!(alone.iter().all(|p| p["count"] <= 6.0) && alone.iter().filter(|p| p["count"] == 6.0).count() > 3900);
        for axis in ["dx", "dy"] {
            assert_near(alone.iter().map(|p| p[axis]).sum::<f64>() / 24_000.0, 0.0, 0.02 * f64::from(radius));
        }
    }
}

#[test]
fn misuse_is_an_error_at_its_line() {
    let with = |keys: &str| format!("return fx.emitter {{ burst = 2, neighbors = {{ radius = 9 }},\n{keys} }}");
    assert_fails(
        &with("update = function(p) for q in p:neighbors() do q.x = 1 end end"),
        ":2: a neighbour is read-only",
    );
    assert_fails(&with("update = function(p) for q in p:neighbors() do p.x = q.xx end end"), ":2: unknown attribute");
    assert_fails(&with("spawn = function(p) for _ in p:neighbors() do end end"), ":2: p:neighbors() is for the update");
    assert_fails(
        "return fx.emitter { burst = 1, update = function(p) for _ in p:neighbors() do end end }",
        "neighbors = {",
    );
    assert_fails("return fx.emitter { neighbors = { max = 3 } }", "needs a radius");
    assert_fails("return fx.emitter { neighbors = { radius = 1, max = 300 } }", "limit of 256");
}

fn an_attribute_hides_a_method_of_the_same_name(tier: Tier) {
    let script = "return fx.emitter { burst = 1, attrs = { neighbors = 1, play = 2 }, update = function(p) p.neighbors += p.play end }";
    let mut scene = Scene::on(tier, script);
    assert_eq!(scene.run(3).rows()[0]["neighbors"], 7.0);
}
