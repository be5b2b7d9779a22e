//! Particles among colliders, and what scripts can ask of those.

mod births;
mod resting;
mod searches;

use glam::Vec2;
use moonspark::{Collider, Error, Play, Runtime, Tier, Value};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{
    Scene, assert_fails, assert_near, config, on_both_tiers, rows,
    tiers::{runtime_on, test_every_tier},
};

const FLOOR: &str = "{ line = { 0, 400, 1280, 400 }, tag = 7 }";
const ONE: &str = "burst = 1, lifetime = 99";
/// Keys with which a particle counts its strikes, and keeps the last.
const COUNTS: &str = "attrs = { strikes = 0, hit_x = 0, hit_y = 0, nx = 0, ny = 0, speed = 0, tag = 0 },
    on_collide = function(p, hit)
      p.strikes += 1
      p.hit_x, p.hit_y, p.nx, p.ny, p.speed, p.tag = hit.x, hit.y, hit.nx, hit.ny, hit.speed, hit.tag
    end";

fn among(colliders: &str, keys: &str) -> String {
    format!("return fx.effect {{ fx.emitter {{ {keys} }}, preview = {{ colliders = {{ {colliders} }} }} }}")
}

test_every_tier!(
    a_bounce_keeps_its_share_and_the_rest_of_the_step,
    a_perfect_bounce_gains_no_height_and_a_poor_one_settles,
    a_slide_is_the_same_at_any_step_rate_and_snags_on_no_seam,
    a_wall_that_is_slid_into_is_a_new_strike,
    nothing_gets_out_of_a_room_or_into_a_solid,
    a_rules_own_move_is_swept_unless_it_is_a_teleport,
    one_that_starts_inside_is_put_out_by_the_shortest_way,
    one_that_is_killed_dies_at_the_contact_after_its_rule,
    on_collide_can_send_a_particle_another_way_or_elsewhere,
    each_instance_gives_on_collide_its_own_params,
    groups_radii_and_spaces_are_as_the_keys_say,
    a_flip_is_not_travel,
    a_moving_collider_carries_pushes_and_strikes,
    a_tile_can_be_dug_out_and_put_back_and_a_collider_removed,
    colliders_are_in_the_hosts_units,
    rays_and_distances_are_the_same_in_rules_keys_and_tick,
);

fn a_bounce_keeps_its_share_and_the_rest_of_the_step(tier: Tier) {
    let keys =
        format!("{ONE}, direction = math.pi / 2, speed = 100, collide = {{ bounce = 0.5, radius = 3 }}, {COUNTS}");
    let mut scene = Scene::on(tier, &among(FLOOR, &keys));
    let p = &scene.run(60).rows()[0];
    assert_near(p["y"], 397.0 - 50.0 * 0.63, 0.02);
    assert_near(p["vy"], -50.0, 1e-3);
    let hit = [("hit_x", 640.0), ("hit_y", 400.0), ("nx", 0.0), ("ny", -1.0), ("speed", 100.0), ("tag", 7.0)];
    hit.into_iter().for_each(|(field, wanted)| assert_near(p[field], wanted, 1e-3));
    assert_eq!(p["strikes"], 1.0);
}

fn a_perfect_bounce_gains_no_height_and_a_poor_one_settles(tier: Tier) {
    for fall in ["gravity = { 0, 900 }", "update = function(p, dt) p.vy += 900 * dt end"] {
        let mut scene = Scene::on(tier, &among(FLOOR, &format!("{ONE}, {fall}, collide = {{ bounce = 1 }}")));
        let highest = (0..1200).map(|_| scene.run(1).rows()[0]["y"]).fold(f64::MAX, f64::min);
        assert!(highest > 359.9, "{fall}: {highest}");

        let mut scene =
            Scene::on(tier, &among(FLOOR, &format!("{ONE}, {fall}, collide = {{ bounce = 0.7 }}, {COUNTS}")));
        let strikes = scene.run(240).rows()[0]["strikes"];
        assert!((3.0..12.0).contains(&strikes), "{strikes}");
        assert_near(scene.run(240).rows()[0]["y"], 400.0, 0.02);
        assert_eq!(scene.rows()[0]["strikes"], strikes);
    }
}

fn a_slide_is_the_same_at_any_step_rate_and_snags_on_no_seam(tier: Tier) {
    let tiles = "{ tiles = { ('#'):rep(40) }, cell = 16, at = { 600, 364 } }";
    let keys = format!(
        "{ONE}, direction = 0, speed = 200, gravity = {{ 0, 400 }}, collide = {{ radius = 4, friction = 0.5 }}, {COUNTS}"
    );
    for rate in [30, 60, 240] {
        let mut config = config();
        config.step_rate = rate.into();
        let mut scene = Scene::on_with(tier, config, &among(tiles, &keys));
        let p = &scene.run(2 * rate).rows()[0];
        assert_near(p["x"], 740.0, 1.0);
        assert_near(p["y"], 360.0, 0.02);
        assert_eq!(p["vx"], 0.0);
        assert!(p["strikes"] <= 1.0);
    }
}

fn a_wall_that_is_slid_into_is_a_new_strike(tier: Tier) {
    let keys = format!("{ONE}, direction = 0, speed = 100, gravity = {{ 0, 900 }}, {COUNTS}");
    let mut scene = Scene::on(tier, &among(&format!("{FLOOR}, {{ rect = {{ 800, 0, 900, 400 }} }}"), &keys));
    let strikes = [60, 240].map(|steps| scene.run(steps).rows().remove(0)).map(|p| [p["strikes"], p["nx"]]);
    assert_eq!(strikes, [[1.0, 0.0], [2.0, -1.0]]);
}

fn nothing_gets_out_of_a_room_or_into_a_solid(tier: Tier) {
    let mut rng = SmallRng::seed_from_u64(1);
    let script = "return fx.emitter { burst = 400, lifetime = 9, shape = fx.circle(30), gravity = { 0, 2000 },
        spawn = function(p) p.vx, p.vy = fx.polar(10 ^ fx.random(1, 5), fx.random(7)) end,
        collide = { bounce = fx.range(0, 1), radius = fx.range(0, 6), friction = fx.range(0, 0.3) } }";
    let mut runtime = runtime_on(tier, config());
    let effect = runtime.load_str("shots.lua", script).unwrap();
    for round in 0..12 {
        let centre = Vec2::splat([0.0, 3000.0, -90_000.0, 1e6][round % 4]);
        let count = rng.random_range(5..14);
        let corner = |at: i32| {
            centre + Vec2::from_angle(at as f32 * std::f32::consts::TAU / count as f32) * rng.random_range(90.0..400.0)
        };
        let mut room: Vec<Vec2> = (0..count).map(corner).collect();
        room.push(room[0]);
        let colliders = [Collider::line(room.clone()), Collider::circle(centre + 12.0, 15.0)];
        let colliders = colliders.map(|collider| runtime.add_collider(&collider).unwrap());
        let id = runtime.play(effect, Play::at(centre)).unwrap();
        (0..90).for_each(|_| runtime.step());
        let shots = rows(&mut runtime, id);
        runtime.instance(id).unwrap().remove();
        colliders.into_iter().for_each(|collider| runtime.remove_collider(collider).unwrap());
        assert_eq!(shots.len(), 400);
        for shot in shots {
            let at = glam::DVec2::new(shot["x"], shot["y"]);
            let passes_above = |side: &&[Vec2]| {
                let [a, b] = [side[0].as_dvec2(), side[1].as_dvec2()];
                (a.x <= at.x) != (b.x <= at.x) && (b - a).perp_dot(at - a) * (b.x - a.x) > 0.0
            };
            assert_eq!(room.windows(2).filter(passes_above).count() % 2, 1, "round {round}: {at}");
            assert!(at.distance((centre + 12.0).as_dvec2()) >= 15.0, "round {round}: {at}");
        }
    }
}

fn a_rules_own_move_is_swept_unless_it_is_a_teleport(tier: Tier) {
    for (travel, wanted) in [("p.y = 500", 400.0), ("p:teleport(p.x, 500)", 500.0)] {
        let keys = format!("{ONE}, collide = true, update = function(p) if p.age > 0.1 then {travel} end end");
        let mut scene = Scene::on(tier, &among(FLOOR, &keys));
        assert_near(scene.run(20).rows()[0]["y"], wanted, 0.02);
    }
}

fn one_that_starts_inside_is_put_out_by_the_shortest_way(tier: Tier) {
    let solids = [
        ("{ rect = { 0, 355, 1280, 720 } }", [640.0, 355.0]),
        ("{ circle = { 650, 360, 100 } }", [550.0, 360.0]),
        ("{ polygon = { 500, 100, 500, 600, 660, 600, 660, 100 } }", [660.0, 360.0]),
        ("{ tiles = { '###', '###', '###' }, cell = 100, at = { 500, 300 } }", [640.0, 300.0]),
    ];
    for (solid, [x, y]) in solids {
        let mut scene = Scene::on(tier, &among(solid, &format!("{ONE}, {COUNTS}")));
        let p = &scene.run(3).rows()[0];
        assert_near(p["x"], x, 0.02);
        assert_near(p["y"], y, 0.02);
        assert_eq!([p["strikes"], p["speed"]], [1.0, 0.0]);
    }
}

fn one_that_is_killed_dies_at_the_contact_after_its_rule(tier: Tier) {
    for killing in [
        "collide = { kill = true }, on_collide = function(p) p.size = 3 end",
        "on_collide = function(p) p.size = 3 p:kill() end",
    ] {
        let script = format!(
            "return fx.effect {{ fx.emitter {{ name = 'mark' }},
               fx.emitter {{ {ONE}, direction = math.pi / 2, speed = 9000, {killing},
                 on_death = function(p) p:emit('mark', 1, {{ frame = p.y, size = p.size }}) end }},
               preview = {{ colliders = {{ {FLOOR} }} }} }}"
        );
        let mut scene = Scene::on(tier, &script);
        assert!(scene.run(1).rows().is_empty());
        let [mark] = &scene.run(1).rows()[..] else { panic!("it must die once") };
        assert_near(mark["frame"], 400.0, 0.02);
        assert_eq!(mark["size"], 3.0);
    }
}

fn on_collide_can_send_a_particle_another_way_or_elsewhere(tier: Tier) {
    let down = format!("{ONE}, direction = math.pi / 2, speed = 600");
    let mut scene = Scene::on(tier, &among(FLOOR, &format!("{down}, on_collide = function(p) p.vx = 300 end")));
    assert_near(scene.run(10).rows()[0]["x"], 640.0 + 300.0 * 6.0 / 60.0, 0.05);
    let mut scene =
        Scene::on(tier, &among(FLOOR, &format!("{down}, on_collide = function(p) p:teleport(10, 600) end")));
    assert_near(scene.run(10).rows()[0]["y"], 600.0, 0.01);
}

fn each_instance_gives_on_collide_its_own_params(tier: Tier) {
    let script =
        "return fx.effect { params = { mark = 0 }, fx.emitter { burst = 20, lifetime = 9, gravity = { 0, 900 },
        on_collide = function(p, hit, e) p.size = e.params.mark + hit.x end } }";
    let mut scene = Scene::on(tier, script);
    scene.runtime.add_collider(&Collider::line([[0.0, 400.0], [1280.0, 400.0]])).unwrap();
    let ids = [1.0, 2.0, 3.0].map(|mark| {
        let id = scene.runtime.play(scene.effect, Play::at([100.0 * mark, 360.0])).unwrap();
        scene.runtime.instance(id).unwrap().set("mark", mark).unwrap();
        (id, f64::from(mark))
    });
    scene.run(30);
    for (id, mark) in ids {
        assert!(rows(&mut scene.runtime, id).iter().all(|p| p["size"] == 101.0 * mark));
    }
}

fn groups_radii_and_spaces_are_as_the_keys_say(tier: Tier) {
    let water = "{ line = { 0, 380, 1280, 380 }, group = 'water' }";
    for (keys, scale, wanted) in [
        ("collide = true", 1.0, 380.0),
        ("collide = { with = 'default' }", 1.0, 400.0),
        ("collide = { with = { 'lava', 'water' }, radius = 2 }", 3.0, 374.0),
        ("collide = { radius = 'size' }, size = fx.curve(10, 10), scale = 0.5", 2.0, 375.0),
        ("collide = { radius = function() return 4 end }, space = 'local'", 2.0, (372.0 - 360.0) / 2.0),
    ] {
        let mut scene =
            Scene::on(tier, &among(&format!("{FLOOR}, {water}"), &format!("{ONE}, gravity = {{ 0, 900 }}, {keys}")));
        scene.instance().set_scale(scale);
        assert_near(scene.run(60).rows()[0]["y"], wanted, 0.02);
    }
}

fn a_flip_is_not_travel(tier: Tier) {
    let keys = format!("{ONE}, space = 'local', shape = fx.line(60, 0, 60, 0), collide = {{ bounce = 0.5 }}");
    // In the second level, the flip leaves it inside a solid.
    for (colliders, wanted) in [("{ line = { 610, 0, 610, 720 } }", 60.0), ("{ rect = { 400, 0, 610, 720 } }", 30.0)] {
        let mut scene = Scene::on(tier, &among(colliders, &keys));
        scene.run(5).instance().set_flip(true);
        let p = &scene.run(5).rows()[0];
        assert_near(p["x"], wanted, 0.02);
        assert_eq!(p["vx"], 0.0);
    }
}

#[test]
fn a_flip_takes_an_attached_child_across_with_no_travel() {
    let script = "return fx.effect { start = function(e) e:play('tip', { attach = true, x = 60 }) end,
        children = { tip = fx.emitter { rate = 60, rate_over_distance = 1, inherit_velocity = 1 } } }";
    on_both_tiers(script, |scene| {
        scene.run(5).instance().set_flip(true);
        let places: Vec<[f64; 2]> = scene.run(2).rows().iter().map(|p| [p["x"], p["vx"]]).collect();
        assert_eq!(places, [[[700.0, 0.0]; 4].as_slice(), &[[580.0, 0.0]; 2]].concat());
    });
}

fn a_moving_collider_carries_pushes_and_strikes(tier: Tier) {
    let mut scene =
        Scene::on(tier, &among("", &format!("{ONE}, gravity = {{ 0, 900 }}, collide = {{ friction = 1 }}")));
    let lift = scene.runtime.add_collider(&Collider::rect([0.0, 361.0], [1280.0, 365.0])).unwrap();
    for step in 1..=120 {
        scene.runtime.move_collider(lift, [step as f32, -2.0 * step as f32]).unwrap();
        scene.run(1);
    }
    let p = &scene.rows()[0];
    assert_near(p["y"], 121.0, 0.05);
    assert_near(p["vx"], 60.0, 0.1);

    let mut scene = Scene::on(tier, &among("", &format!("{ONE}, collide = {{ bounce = 1 }}")));
    let bat = scene.runtime.add_collider(&Collider::line([[600.0, 0.0], [600.0, 720.0]])).unwrap();
    scene.run(1).runtime.move_collider(bat, [100.0, 0.0]).unwrap();
    assert_near(scene.run(1).rows()[0]["vx"], 12_000.0, 1.0);
}

fn a_tile_can_be_dug_out_and_put_back_and_a_collider_removed(tier: Tier) {
    let mut scene = Scene::on(tier, &among("", &format!("{ONE}, gravity = {{ 0, 900 }}, collide = true")));
    let map = scene.runtime.add_collider(&Collider::tiles(["###", "###"], 40.0, [580.0, 400.0])).unwrap();
    assert_near(scene.run(40).rows()[0]["y"], 400.0, 0.02);
    scene.runtime.set_tile(map, 1, 0, false).unwrap();
    assert_near(scene.run(40).rows()[0]["y"], 440.0, 0.02);
    scene.runtime.set_tile(map, 1, 0, true).unwrap();
    assert_near(scene.run(2).rows()[0]["y"], 400.0, 0.02);
    scene.runtime.remove_collider(map).unwrap();
    assert!(scene.run(40).rows()[0]["y"] > 500.0);
}

fn colliders_are_in_the_hosts_units(tier: Tier) {
    let mut config = config();
    (config.pixels_per_unit, config.y_up) = (100.0, true);
    let mut runtime = runtime_on(tier, config);
    let map = runtime.add_collider(&Collider::tiles([".", "#"], 1.0, [-0.5, -1.0])).unwrap();
    runtime.teleport_collider(map, [0.0, 0.5]).unwrap();
    let effect = runtime
        .load_str("a.lua", "return fx.emitter { burst = 1, lifetime = 9, gravity = { 0, 900 }, collide = true }");
    let id = runtime.play(effect.unwrap(), Play::at([0.0; 2])).unwrap();
    (0..60).for_each(|_| runtime.step());
    assert_near(rows(&mut runtime, id)[0]["y"], 150.0, 0.02);
    let mut lowest = f32::MAX;
    runtime.outline_colliders(|ends| lowest = lowest.min(ends[0][1]));
    assert_near(lowest, -2.5, 1e-5);
}

fn rays_and_distances_are_the_same_in_rules_keys_and_tick(tier: Tier) {
    let script = "local function ask(e)
          local x, y, nx, ny, tag = e:raycast(640, 360, 900, 360)
          local depth, out = e:nearest(695, 360, 50)
          return x + y + 1000 * nx + ny + tag + depth + 10000 * out + select('#', e:raycast(0, 0, 0, 100))
            + select('#', e:nearest(695, 360, 50, 'other')) + e:raycast(690, 360, 0, 0) + (e:nearest(0, 0, 9) or 0)
        end
        return fx.effect { tick = function(e) e:signal('asked', { sum = ask(e) }) end,
          fx.emitter { burst = 1, rotation = ask, update = function(p, dt, e) p.frame = ask(e) end },
          preview = { colliders = { { circle = { 700, 360, 20 }, tag = 3 } } } }";
    let mut scene = Scene::on(tier, script);
    let p = &scene.run(1).rows()[0];
    for sum in [p["frame"], p["rotation"], scene.signals()[0].1.get("sum").and_then(Value::as_number).unwrap()] {
        assert_near(sum, 680.0 + 360.0 - 1000.0 + 3.0 - 15.0 - 10_000.0 + 690.0, 0.01);
    }
}

#[test]
fn bad_colliders_are_refused_and_change_nothing() {
    let mut config = config();
    config.limits.collider_segments = 100;
    let mut runtime = Runtime::new(config);
    let kept = runtime.add_collider(&Collider::circle([0.0; 2], 1.0)).unwrap();
    let outline = |runtime: &Runtime| {
        let mut all = Vec::new();
        runtime.outline_colliders(|ends| all.push(ends));
        all
    };
    let before = outline(&runtime);
    for (collider, words) in [
        (Collider::polygon([[0.0, 0.0], [5.0, 5.0]]), "at least 3 points"),
        (Collider::line([[0.0, f32::NAN], [5.0, 5.0]]), "finite"),
        (Collider::circle([0.0; 2], -1.0), "radius"),
        (Collider::tiles(["##", "#"], 8.0, [0.0; 2]), "row 2"),
        (Collider::rect([0.0; 2], [1.0; 2]).tag(f32::NAN), "tag"),
        (Collider::line([[0.0, 0.0], [1e6, 0.0]]), "(collider_segments)"),
    ] {
        let error = runtime.add_collider(&collider).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(matches!(runtime.move_collider(kept, [f32::NAN, 0.0]), Err(Error::Invalid(_))));
    assert!(matches!(runtime.set_tile(kept, 0, 0, true), Err(Error::Invalid(_))));
    assert!(matches!(Runtime::default().remove_collider(kept), Err(Error::NoCollider)));
    assert_eq!(outline(&runtime), before);
    runtime.remove_collider(kept).unwrap();
    assert!(matches!(runtime.move_collider(kept, [0.0; 2]), Err(Error::NoCollider)));
}

#[test]
fn a_scripts_mistakes_are_named_at_their_lines() {
    let second = among("{ line = { 0, 0, 1, 1 } },\n{ line = { 0, 0, 1 } }", "");
    assert_fails(&second, "main.lua:2: 'line' must have an x and a y");
    assert_fails(
        &among("{ rect = { 0, 0, 1, 1 } },\n\n{ polygon = { 0, 0, 5, 5 } }", ""),
        "main.lua:3: a polygon needs at least 3",
    );
    assert_fails(&among("{ tiles = { '#' } }", ""), "needs a cell");
    assert_fails(&among("{ 1, 2, 3 }", ""), "one of line, circle");
    assert_fails(&among("", "collide = { bounse = 1 }"), "did you mean 'bounce'");
    assert_fails(&among("", "collide = { radius = -1 }"), "'radius' must be 0 or more");
    assert_fails(&among("", "burst = 1, update = function(p, dt, e)\ne:raycast(1, 2, 3) end"), "main.lua:2: e:raycast");
}

#[test]
fn a_previews_colliders_come_and_go_with_its_driven_instances() {
    let mut scene = Scene::new(&among(FLOOR, "rate = 1"));
    let count = |runtime: &Runtime| {
        let mut count = 0;
        runtime.outline_colliders(|_| count += 1);
        count
    };
    scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    assert_eq!(count(&scene.runtime), 1);
    scene.files.insert("main.lua", among(&format!("{FLOOR}, {FLOOR}"), "rate = 1"));
    assert_eq!(count(&scene.run(1).runtime), 2);
    scene.instance().remove();
    assert_eq!(count(&scene.run(1).runtime), 0);
}
