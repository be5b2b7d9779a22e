//! Births, motion, deaths and beams, against the formulas of the manual.

use std::f64::consts::FRAC_PI_2;

use moonspark::{Event, Geometry, Mask, ParticleKind, Tier};

use crate::{
    rules::on_both,
    support::{Scene, assert_near, tiers::test_every_tier},
};

fn count(tier: Tier, script: &str, steps: u32) -> usize {
    Scene::on(tier, script).run(steps).rows().len()
}

fn ids(scene: &mut Scene) -> Vec<u64> {
    scene.rows().iter().map(|p| p.id).collect()
}

fn finishes_at(tier: Tier, script: &str) -> Option<usize> {
    let mut scene = Scene::on(tier, script);
    let step = (1..400).find(|_| !scene.run(1).events.is_empty());
    assert!(step.is_none() || matches!(scene.run(5).events[..], [Event::Finished { .. }]));
    // A GPU reports on a step once the step is over.
    step.map(|step| step - usize::from(tier == Tier::Gpu))
}

test_every_tier!(
    a_lifetime_ends_on_its_step_and_a_flash_is_seen_once,
    motion_is_exact_for_any_drag_and_any_moment_of_birth,
    births_by_time_and_by_distance_are_merged_in_order_along_the_path,
    schedules_fire_each_burst_once_a_round,
    a_full_pool_recycles_or_drops_and_counts_it,
    shapes_are_even_by_area_and_outward_points_away,
    the_instance_turns_and_scales_a_world_birth,
    a_particle_emits_where_it_is_whatever_the_spaces,
    a_mask_can_change_every_step,
    finishing_is_reported_once_when_nothing_is_left_or_to_come,
    prewarming_counts_in_time_and_drops_its_signals,
    a_preview_places_the_prewarm_and_gives_way_to_the_host,
);

fn a_lifetime_ends_on_its_step_and_a_flash_is_seen_once(tier: Tier) {
    for steps in [2, 7, 60, 191, 1001] {
        let script = format!("return fx.emitter {{ burst = 1, lifetime = {steps} / 60 }}");
        assert_eq!([steps - 1, steps].map(|n| count(tier, &script, n)), [1, 0]);
    }
    assert_eq!([1, 2].map(|n| count(tier, "return fx.emitter { burst = 1, lifetime = 1e-6 }", n)), [1, 0]);
}

fn motion_is_exact_for_any_drag_and_any_moment_of_birth(tier: Tier) {
    for drag in [0.0, 1e-4, 0.5, 14.0, 16.0, 300.0f64] {
        let script = format!(
            "return fx.emitter {{ rate = 140, direction = 0, speed = 900, gravity = {{ 0, 500 }}, drag = {drag} }}"
        );
        for p in Scene::on(tier, &script).run(30).rows() {
            let age = 0.5 - p.id as f64 / 140.0;
            let reach = if drag == 0.0 { age } else { -(-drag * age).exp_m1() / drag };
            assert_near(p["age"], age, 1e-7);
            assert_near(p["x"], 640.0 + 900.0 * reach, 0.01);
            assert_near(p["y"], 360.0 + 500.0 * if drag == 0.0 { age * age / 2.0 } else { (age - reach) / drag }, 0.01);
        }
    }
}

fn births_by_time_and_by_distance_are_merged_in_order_along_the_path(tier: Tier) {
    let mut scene = Scene::on(
        tier,
        "return fx.effect { fx.emitter { rate = 90, rate_over_distance = 0.25 },
        preview = { drive = function(host, t) host:move_to(600 * t, 0) end } }",
    );
    let places: Vec<f64> = scene.run(30).rows().iter().map(|p| p["x"]).collect();
    let mut wanted: Vec<f64> =
        (0..45).map(|k| f64::from(k) * 600.0 / 90.0).chain((0..75).map(|k| f64::from(k) * 4.0)).collect();
    wanted.sort_by(f64::total_cmp);
    assert_eq!(places.len(), wanted.len());
    places.into_iter().zip(wanted).for_each(|(got, wanted)| assert_near(got, wanted, 1e-3));
}

fn schedules_fire_each_burst_once_a_round(tier: Tier) {
    let script = "return fx.emitter { burst = { { time = 0.25, count = 10 }, { count = 1 } }, delay = 1, duration = 0.5, loop = true, lifetime = 99 }";
    assert_eq!([60, 61, 75, 76, 91, 180].map(|n| count(tier, script, n)), [0, 1, 1, 11, 12, 44]);
    assert_eq!(count(tier, "return fx.emitter { burst = 1, duration = 0.001, loop = true, lifetime = 9 }", 60), 1000);
}

fn a_full_pool_recycles_or_drops_and_counts_it(tier: Tier) {
    for (overflow, first, counts) in [("recycle", 22, (22, 0)), ("drop", 0, (0, 22))] {
        let mut scene = Scene::on(
            tier,
            &format!("return fx.emitter {{ burst = 12, rate = 60, max_particles = 10, overflow = '{overflow}' }}"),
        );
        assert_eq!(ids(scene.run(20)), (first..first + 10).collect::<Vec<_>>());
        let stats = &scene.runtime.effect(scene.effect).unwrap().emitters()[0];
        assert_eq!((stats.recycled, stats.dropped), counts);
    }
}

fn shapes_are_even_by_area_and_outward_points_away(tier: Tier) {
    let rows = Scene::on(tier, "return fx.emitter { burst = 8000, space = 'local', shape = fx.ring(30, 50), direction = 'outward', speed = 1 }").run(1).rows();
    let radii: Vec<f64> = rows.iter().map(|p| p["x"].hypot(p["y"])).collect();
    assert!(radii.iter().all(|radius| (29.99..50.02).contains(radius)));
    assert_near(radii.iter().filter(|&&radius| radius < 40.0).count() as f64 / 8000.0, 700.0 / 1600.0, 0.02);
    rows.iter().zip(radii).for_each(|(p, radius)| assert_near(p["vx"] * p["x"] + p["vy"] * p["y"], radius, 1e-3));
}

fn the_instance_turns_and_scales_a_world_birth(tier: Tier) {
    let mut scene = Scene::on(
        tier,
        "return fx.emitter { burst = 1, shape = fx.line(10, 0, 10, 0), direction = 0, speed = 60, gravity = { 120, 0 } }",
    );
    scene.instance().set_rotation(FRAC_PI_2 as f32);
    scene.instance().set_scale(2.0);
    let p = &scene.run(30).rows()[0];
    for (name, wanted) in
        [("x", 640.0 + 30.0), ("y", 360.0 + 20.0 + 60.0), ("rotation", FRAC_PI_2), ("size", 8.0), ("drawn.width", 16.0)]
    {
        assert_near(p[name], wanted, 1e-2);
    }
}

fn a_particle_emits_where_it_is_whatever_the_spaces(tier: Tier) {
    let script = "return fx.effect { preview = { drive = function(host) host:move_to(100, 0, math.pi / 2) end },
        fx.emitter { name = 'near', space = 'local', burst = 1, spawn = function(p) p.x = 10 p:emit('far', 1) end }, fx.emitter { name = 'far' } }";
    let child = &Scene::on(tier, script).run(2).of("far")[0];
    assert_near(child["x"], 100.0, 1e-4);
    assert_near(child["y"], 10.0, 1e-4);
}

fn a_mask_can_change_every_step(tier: Tier) {
    let mut scene = Scene::on(tier, "return fx.emitter { rate = 60, space = 'local' }");
    for opaque in [0, 3, 2] {
        let pixels: Vec<u8> = (0..4).flat_map(|at| [0, 0, 0, u8::from(at == opaque)]).collect();
        scene.instance().set_mask("main", &Mask::from_rgba(2, 2, &pixels).unwrap()).unwrap();
        scene.run(1);
    }
    scene.instance().set_mask("main", &Mask::from_rgba(1, 1, &[0; 4]).unwrap()).unwrap();
    assert_eq!(
        scene.run(1).rows().iter().map(|p| [p["x"], p["y"]]).collect::<Vec<_>>(),
        [[-0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
    );
    scene.instance().clear_mask("main").unwrap();
    assert_eq!(scene.run(1).rows().iter().map(|p| [p["x"], p["y"]]).skip(3).collect::<Vec<_>>(), [[0.0, 0.0]]);
}

fn finishing_is_reported_once_when_nothing_is_left_or_to_come(tier: Tier) {
    let chain = "return fx.effect { fx.emitter { name = 'child', lifetime = 0.5 }, fx.emitter { burst = 1, on_death = function(p) p:emit('child', 1) end } }";
    assert_eq!(finishes_at(tier, chain), Some(90));
    assert_eq!(finishes_at(tier, "return fx.emitter { burst = 1, delay = 1, lifetime = 0.5 }"), Some(90));
    assert_eq!(
        finishes_at(tier, "return fx.effect { duration = 1, fx.emitter { burst = 1, lifetime = math.huge } }"),
        Some(60)
    );
    assert_eq!(finishes_at(tier, "return fx.effect { tick = function() end }"), None);
}

fn prewarming_counts_in_time_and_drops_its_signals(tier: Tier) {
    let mut scene = Scene::on(
        tier,
        "return fx.effect { prewarm = 0.5, tick = function(e) e:signal('time', e.time) end, fx.emitter { rate = 60 } }",
    );
    assert_eq!(scene.run(1).rows().len(), 31);
    assert_eq!(scene.signals(), [("time", &(31.0 * (1.0 / 60.0)).into())]);
}

fn a_preview_places_the_prewarm_and_gives_way_to_the_host(tier: Tier) {
    let mut scene = Scene::on(
        tier,
        "return fx.effect { prewarm = 1, params = { a = 0, b = 0 },
        fx.emitter { rate = 2, lifetime = 9, update = function(p, dt, e) p.r, p.g = e.params.a, e.params.b end },
        preview = { drive = function(host) host:move_to(5, 0) host:set('a', 1) host:set('b', 1) end } }",
    );
    scene.instance().set("b", 2).unwrap();
    assert_eq!(scene.run(1).rows().iter().map(|p| [p["x"], p["r"], p["g"]]).collect::<Vec<_>>(), [[5.0, 1.0, 2.0]; 3]);
}

#[test]
fn an_effect_finishes_after_its_beams_fade_and_its_trails_run_out() {
    let beam = "return fx.effect { duration = 1, fade_out = 0.5, fx.beam { from = { 0, 0 }, to = { 9, 0 } } }";
    assert_eq!(finishes_at(Tier::Simd, beam), Some(90));
    let trail = "return fx.emitter { burst = 1, speed = 9, trail = { duration = 0.5 } }";
    assert!(finishes_at(Tier::Simd, trail).is_some_and(|step| (90..94).contains(&step)));
}

#[test]
fn beam_points_follow_the_spline_and_blend_the_nodes() {
    for (spline, quarter) in [("line", 20.0), ("catmull_rom", 22.5), ("bezier", 15.0)] {
        let script = format!(
            "return fx.beam {{ from = {{ 0, 0 }}, to = function(e, strand) if strand == 0 then return 0, 100 end end,
            strands = 2, nodes = 1, density = 2, spline = '{spline}',
            update = function(n) n.y, n.alpha = -40, 0.5 end, point = function(p) p.size = 4 * p.u end }}"
        );
        let points: Vec<_> = on_both(&script, 2).rows().into_iter().filter(|p| p.kind == ParticleKind::Point).collect();
        assert_eq!(
            points.iter().map(|p| (p["size"], p["alpha"])).collect::<Vec<_>>(),
            [0.0, 1.0, 2.0, 3.0, 4.0].map(|size| (size, 0.5))
        );
        assert_near(points[1]["x"], quarter, 1e-4);
    }
}

#[test]
fn a_beam_follows_its_function_keys() {
    let mut scene = Scene::new("return fx.effect { params = { width = 3 },
        fx.beam { from = { 0, 0 }, to = { 9, 0 }, nodes = 0, density = 1, size = function(e) return e.params.width end } }");
    scene.run(1).instance().set("width", 5).unwrap();
    assert_eq!(scene.run(1).rows().iter().map(|p| p["size"]).collect::<Vec<_>>(), [5.0, 5.0]);
}

/// The longest edge of the strips, along x.
fn longest_edge(scene: &Scene) -> f32 {
    let frame = scene.frame();
    assert!(frame.batches().iter().any(|batch| matches!(batch.geometry, Geometry::Strips(_))));
    let x = |index: u32| frame.vertices()[index as usize].position[0];
    frame.indices().chunks(3).map(|t| (x(t[0]) - x(t[1])).abs().max((x(t[1]) - x(t[2])).abs())).fold(0.0, f32::max)
}

#[test]
fn no_strip_crosses_a_teleport_or_a_pause_in_emission() {
    let gaps = [
        "fx.emitter { rate = 60, draw = 'ribbon' }, preview = { drive = function(host, t)
           if t > 0.1 and t < 0.12 then host:teleport(500 + 60 * t, 0) else host:move_to((t > 0.1 and 500 or 0) + 60 * t, 0) end end }",
        "fx.emitter { rate = function(e) return math.abs(e.time - 0.15) > 0.05 and 60 or 0 end, draw = 'ribbon' },
           preview = { drive = function(host, t) host:move_to(60 * t, 0) end }",
        // It zigzags, so that its trail keeps the point of every step.
        "fx.emitter { burst = 2, direction = 0, speed = 60, trail = { duration = 1, width = 0.001 },
           update = function(p, dt, e) p.y = math.round(e.time * 60) % 2 if p.x > 645 and p.x < 700 then p:teleport(900 + 99 * p.id, p.y) end end }",
    ];
    for gap in gaps {
        assert_near(longest_edge(Scene::new(&format!("return fx.effect {{ {gap} }}")).run(20)), 1.0, 0.01);
    }
}

#[test]
fn strips_of_no_length_or_width_draw_nothing() {
    for keys in [
        "rate = 60, draw = 'ribbon'",
        "rate = 60, speed = 50, size = 0, draw = 'ribbon'",
        "burst = 3, trail = { duration = 1 }",
    ] {
        assert!(Scene::new(&format!("return fx.emitter {{ {keys} }}")).run(20).frame().indices().is_empty(), "{keys}");
    }
}

#[test]
fn of_a_ribbons_particles_in_one_place_the_oldest_is_drawn() {
    let mut scene = Scene::new(
        "return fx.emitter { burst = 4, draw = 'ribbon', spawn = function(p) p.x += p.id // 2 * 50 p.r = p.id / 255 end }",
    );
    let reds: Vec<u8> = scene.run(1).frame().vertices().iter().map(|vertex| vertex.color[0]).collect();
    assert_eq!(reds, [2, 2, 0, 0]);
}
