//! Particles among colliders, and what scripts can ask of those.

use glam::Vec2;
use moonspark::{Collider, Error, Play, Runtime, Value};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{Scene, assert_fails, assert_near, config, on_both_tiers, rows};

const FLOOR: &str = "{ line = { 0, 400, 1280, 400 }, tag = 7 }";
const ONE: &str = "burst = 1, lifetime = 99";
const SIGNALS: &str = "on_collide = function(p, hit, e) e:signal('hit', hit) end";

fn among(colliders: &str, keys: &str) -> String {
    format!("return fx.effect {{ fx.emitter {{ {keys} }}, preview = {{ colliders = {{ {colliders} }} }} }}")
}

fn hits(scene: &Scene, field: &str) -> Vec<f64> {
    scene.signals().iter().map(|signal| signal.1.get(field).and_then(Value::as_number).unwrap()).collect()
}

#[test]
fn a_bounce_keeps_its_share_and_the_rest_of_the_step() {
    let keys =
        format!("{ONE}, direction = math.pi / 2, speed = 100, collide = {{ bounce = 0.5, radius = 3 }}, {SIGNALS}");
    on_both_tiers(&among(FLOOR, &keys), |scene| {
        let p = &scene.run(60).rows()[0];
        assert_near(p["y"], 397.0 - 50.0 * 0.63, 0.02);
        assert_near(p["vy"], -50.0, 1e-3);
        for (field, wanted) in [("x", 640.0), ("y", 400.0), ("nx", 0.0), ("ny", -1.0), ("speed", 100.0), ("tag", 7.0)] {
            assert_eq!(hits(scene, field).len(), 1);
            assert_near(hits(scene, field)[0], wanted, 1e-3);
        }
    });
}

#[test]
fn a_perfect_bounce_gains_no_height_and_a_poor_one_settles() {
    for fall in ["gravity = { 0, 900 }", "update = function(p, dt) p.vy += 900 * dt end"] {
        let mut scene = Scene::new(&among(FLOOR, &format!("{ONE}, {fall}, collide = {{ bounce = 1 }}")));
        let highest = (0..1200).map(|_| scene.run(1).rows()[0]["y"]).fold(f64::MAX, f64::min);
        assert!(highest > 359.9, "{fall}: {highest}");

        on_both_tiers(&among(FLOOR, &format!("{ONE}, {fall}, collide = {{ bounce = 0.7 }}, {SIGNALS}")), |scene| {
            let strikes = scene.run(240).signals().len();
            assert!((3..12).contains(&strikes), "{strikes}");
            assert_near(scene.run(240).rows()[0]["y"], 400.0, 0.02);
            assert_eq!(scene.signals().len(), strikes);
        });
    }
}

#[test]
fn a_slide_is_the_same_at_any_step_rate_and_snags_on_no_seam() {
    let tiles = "{ tiles = { ('#'):rep(40) }, cell = 16, at = { 600, 364 } }";
    let keys = format!(
        "{ONE}, direction = 0, speed = 200, gravity = {{ 0, 400 }}, collide = {{ radius = 4, friction = 0.5 }}, {SIGNALS}"
    );
    for rate in [30, 60, 240] {
        let mut config = config();
        config.step_rate = rate.into();
        let mut scene = Scene::with(config, &[("main.lua", among(tiles, &keys).as_bytes())]).unwrap();
        let p = &scene.run(2 * rate).rows()[0];
        assert_near(p["x"], 740.0, 1.0);
        assert_near(p["y"], 360.0, 0.02);
        assert_eq!(p["vx"], 0.0);
        assert!(scene.signals().len() <= 1);
    }
}

#[test]
fn a_wall_that_is_slid_into_is_a_new_strike() {
    let keys = format!("{ONE}, direction = 0, speed = 100, gravity = {{ 0, 900 }}, {SIGNALS}");
    on_both_tiers(&among(&format!("{FLOOR}, {{ rect = {{ 800, 0, 900, 400 }} }}"), &keys), |scene| {
        assert_eq!(hits(scene.run(300), "nx"), [0.0, -1.0]);
    });
}

#[test]
fn nothing_gets_out_of_a_room_or_into_a_solid() {
    let mut rng = SmallRng::seed_from_u64(1);
    for round in 0..12 {
        let centre = Vec2::splat([0.0, 3000.0, -90_000.0][round % 3]);
        let count = rng.random_range(5..14);
        let corner = |at: i32| {
            centre + Vec2::from_angle(at as f32 * std::f32::consts::TAU / count as f32) * rng.random_range(90.0..400.0)
        };
        let mut room: Vec<Vec2> = (0..count).map(corner).collect();
        room.push(room[0]);
        let mut runtime = Runtime::new(config());
        runtime.add_collider(&Collider::line(room.clone())).unwrap();
        runtime.add_collider(&Collider::circle(centre + 12.0, 15.0)).unwrap();
        let script = "return fx.emitter { burst = 400, lifetime = 9, shape = fx.circle(30), gravity = { 0, 2000 },
            spawn = function(p) p.vx, p.vy = fx.polar(10 ^ fx.random(1, 5), fx.random(7)) end,
            collide = { bounce = fx.range(0, 1), radius = fx.range(0, 6), friction = fx.range(0, 0.3) } }";
        let effect = runtime.load_str("shots.lua", script).unwrap();
        let id = runtime.play(effect, Play::at(centre)).unwrap();
        (0..90).for_each(|_| runtime.step());
        let shots = rows(&mut runtime, id);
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

#[test]
fn a_rules_own_move_is_swept_unless_it_is_a_teleport() {
    for (travel, wanted) in [("p.y = 500", 400.0), ("p:teleport(p.x, 500)", 500.0)] {
        let keys = format!("{ONE}, collide = true, update = function(p) if p.age > 0.1 then {travel} end end");
        on_both_tiers(&among(FLOOR, &keys), |scene| assert_near(scene.run(20).rows()[0]["y"], wanted, 0.02));
    }
}

#[test]
fn one_that_starts_inside_is_put_out_by_the_shortest_way() {
    let solids = [
        ("{ rect = { 0, 355, 1280, 720 } }", [640.0, 355.0]),
        ("{ circle = { 650, 360, 100 } }", [550.0, 360.0]),
        ("{ polygon = { 500, 100, 500, 600, 660, 600, 660, 100 } }", [660.0, 360.0]),
        ("{ tiles = { '###', '###', '###' }, cell = 100, at = { 500, 300 } }", [640.0, 300.0]),
    ];
    for (solid, [x, y]) in solids {
        on_both_tiers(&among(solid, &format!("{ONE}, {SIGNALS}")), |scene| {
            let p = &scene.run(3).rows()[0];
            assert_near(p["x"], x, 0.02);
            assert_near(p["y"], y, 0.02);
            assert_eq!(hits(scene, "speed"), [0.0]);
        });
    }
}

#[test]
fn one_that_is_killed_dies_at_the_contact_after_its_rule() {
    for killing in [
        "collide = { kill = true }, on_collide = function(p) p.size = 3 end",
        "on_collide = function(p) p.size = 3 p:kill() end",
    ] {
        let keys = format!(
            "{ONE}, direction = math.pi / 2, speed = 9000, {killing},
             on_death = function(p, e) e:signal('died', {{ y = p.y, size = p.size }}) end"
        );
        on_both_tiers(&among(FLOOR, &keys), |scene| {
            assert!(scene.run(1).rows().is_empty());
            assert_near(hits(scene, "y")[0], 400.0, 0.02);
            assert_eq!(hits(scene, "size"), [3.0]);
        });
    }
}

#[test]
fn on_collide_can_send_a_particle_another_way_or_elsewhere() {
    let down = format!("{ONE}, direction = math.pi / 2, speed = 600");
    on_both_tiers(&among(FLOOR, &format!("{down}, on_collide = function(p) p.vx = 300 end")), |scene| {
        assert_near(scene.run(10).rows()[0]["x"], 640.0 + 300.0 * 6.0 / 60.0, 0.05);
    });
    on_both_tiers(&among(FLOOR, &format!("{down}, on_collide = function(p) p:teleport(10, 600) end")), |scene| {
        assert_near(scene.run(10).rows()[0]["y"], 600.0, 0.01);
    });
}

#[test]
fn each_instance_gives_on_collide_its_own_params() {
    let script =
        "return fx.effect { params = { mark = 0 }, fx.emitter { burst = 20, lifetime = 9, gravity = { 0, 900 },
        on_collide = function(p, hit, e) p.size = e.params.mark + hit.x end } }";
    on_both_tiers(script, |scene| {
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
    });
}

#[test]
fn groups_radii_and_spaces_are_as_the_keys_say() {
    let water = "{ line = { 0, 380, 1280, 380 }, group = 'water' }";
    for (keys, scale, wanted) in [
        ("collide = true", 1.0, 380.0),
        ("collide = { with = 'default' }", 1.0, 400.0),
        ("collide = { with = { 'lava', 'water' }, radius = 2 }", 3.0, 374.0),
        ("collide = { radius = 'size' }, size = fx.curve(10, 10), scale = 0.5", 2.0, 375.0),
        ("collide = { radius = function() return 4 end }, space = 'local'", 2.0, (372.0 - 360.0) / 2.0),
    ] {
        let mut scene =
            Scene::new(&among(&format!("{FLOOR}, {water}"), &format!("{ONE}, gravity = {{ 0, 900 }}, {keys}")));
        scene.instance().set_scale(scale);
        assert_near(scene.run(60).rows()[0]["y"], wanted, 0.02);
    }
}

#[test]
fn a_moving_collider_carries_pushes_and_strikes() {
    let mut scene = Scene::new(&among("", &format!("{ONE}, gravity = {{ 0, 900 }}, collide = {{ friction = 1 }}")));
    let lift = scene.runtime.add_collider(&Collider::rect([0.0, 361.0], [1280.0, 365.0])).unwrap();
    for step in 1..=120 {
        scene.runtime.move_collider(lift, [step as f32, -2.0 * step as f32]).unwrap();
        scene.run(1);
    }
    let p = &scene.rows()[0];
    assert_near(p["y"], 121.0, 0.05);
    assert_near(p["vx"], 60.0, 0.1);

    let mut scene = Scene::new(&among("", &format!("{ONE}, collide = {{ bounce = 1 }}")));
    let bat = scene.runtime.add_collider(&Collider::line([[600.0, 0.0], [600.0, 720.0]])).unwrap();
    scene.run(1).runtime.move_collider(bat, [100.0, 0.0]).unwrap();
    assert_near(scene.run(1).rows()[0]["vx"], 12_000.0, 1.0);
}

#[test]
fn a_tile_can_be_dug_out_and_put_back_and_a_collider_removed() {
    let mut scene = Scene::new(&among("", &format!("{ONE}, gravity = {{ 0, 900 }}, collide = true")));
    let map = scene.runtime.add_collider(&Collider::tiles(["###", "###"], 40.0, [580.0, 400.0])).unwrap();
    assert_near(scene.run(40).rows()[0]["y"], 400.0, 0.02);
    scene.runtime.set_tile(map, 1, 0, false).unwrap();
    assert_near(scene.run(40).rows()[0]["y"], 440.0, 0.02);
    scene.runtime.set_tile(map, 1, 0, true).unwrap();
    assert_near(scene.run(2).rows()[0]["y"], 400.0, 0.02);
    scene.runtime.remove_collider(map).unwrap();
    assert!(scene.run(40).rows()[0]["y"] > 500.0);
}

#[test]
fn colliders_are_in_the_hosts_units() {
    let mut config = config();
    (config.pixels_per_unit, config.y_up) = (100.0, true);
    let mut runtime = Runtime::new(config);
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

#[test]
fn rays_and_distances_are_the_same_in_rules_keys_and_tick() {
    let script = "local function ask(e)
          local x, y, nx, ny, tag = e:raycast(640, 360, 900, 360)
          local depth, out = e:nearest(695, 360, 50)
          return x + y + 1000 * nx + ny + tag + depth + 10000 * out + select('#', e:raycast(0, 0, 0, 100))
            + select('#', e:nearest(695, 360, 50, 'other')) + e:raycast(690, 360, 0, 0) + (e:nearest(0, 0, 9) or 0)
        end
        return fx.effect { tick = function(e) e:signal('asked', { sum = ask(e) }) end,
          fx.emitter { burst = 1, rotation = ask, update = function(p, dt, e) p.frame = ask(e) end },
          preview = { colliders = { { circle = { 700, 360, 20 }, tag = 3 } } } }";
    on_both_tiers(script, |scene| {
        let p = &scene.run(1).rows()[0];
        for sum in [p["frame"], p["rotation"], hits(scene, "sum")[0]] {
            assert_near(sum, 680.0 + 360.0 - 1000.0 + 3.0 - 15.0 - 10_000.0 + 690.0, 0.01);
        }
    });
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
