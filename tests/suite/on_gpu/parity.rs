//! Each thing that a script can do there gives the CPU's particles, in the CPU's order.

use moonspark::{Collider, Placement};

use super::{Twins, placements};

#[track_caller]
fn agrees(script: &str) {
    let mut twins = Twins::forced(script);
    twins.agree_after(1).agree_after(2).agree_after(17).agree_after(25);
    assert!(placements(&twins.gpu).iter().all(|placement| *placement == Placement::Gpu));
    let counts = |scene: &crate::support::Scene| {
        let emitters = scene.runtime.effect(scene.effect).unwrap().emitters();
        emitters.iter().map(|it| [it.live as u64, it.dropped, it.recycled, it.invalid]).collect::<Vec<_>>()
    };
    assert_eq!(counts(&twins.gpu), counts(&twins.cpu));
}

#[test]
fn keys_curves_and_analytic_motion() {
    agrees(
        r##"return fx.emitter {
          rate = 900, burst = { { time = 0, count = 300 }, { time = 0.2, count = 10.5 } }, lifetime = fx.range(0.1, 0.6),
          shape = fx.ring(10, 40), direction = "outward", spread = 1, speed = fx.range(20, 300), drag = 1.5,
          gravity = function(e) return 0, e.time > 0.25 and -200 or 400 end,
          size = fx.curve(2, 20, 4), color = fx.gradient("#ffffff", "#ff400080"), spin = fx.range(-3, 3), alpha = fx.range(0, 1),
          texture = { "dot", "star", "ring" }, frame = fx.curve(0, 3),
        }"##,
    );
}

#[test]
fn a_moving_instance_in_either_space() {
    agrees(
        r#"local function emitter(name, space)
          return fx.emitter { name = name, space = space, rate = 170, rate_over_distance = 0.7, lifetime = 0.41, speed = 60,
            direction = 1, inherit_velocity = 0.5, gravity = { 0, 90 }, drag = fx.curve(0, 4), shape = fx.box(30, 8) }
        end
        return fx.effect {
          emitter("world", "world"), emitter("local", "local"),
          tick = function(e) e:emit("world", 2.5, { on_path = true, speed = fx.range(0, 9), size = 3 }) end,
          preview = { drive = function(host, t)
            host:move_to(300 + 500 * t, 200 + 90 * math.sin(9 * t), 2 * t)
            host:set_flip(t > 0.3)
          end },
        }"#,
    );
}

#[test]
fn population_recycling_and_dropping() {
    agrees(
        r#"return fx.effect {
          fx.emitter { name = "kept", population = 700, burst = 9, lifetime = fx.range(0.05, 0.3),
            spawn = function(p) p.size = p.index end },
          fx.emitter { name = "recycled", rate = 5000, burst = 2000, max_particles = 600, lifetime = fx.range(0.05, 1) },
          fx.emitter { name = "dropped", rate = 5000, max_particles = 600, overflow = "drop", lifetime = fx.range(0.05, 1) },
        }"#,
    );
}

#[test]
fn rules_with_loops_lists_strings_noise_and_draws() {
    agrees(
        r#"local wells, long = {}, {}
        for i = 1, 100 do long[i] = i * i % 17 end
        return fx.effect {
          tick = function(e) table.insert(wells, { x = 500 + 9 * #wells, y = 300 }) end,
          fx.emitter { rate = 700, lifetime = 0.52, speed = 100, attrs = { phase = 0, mode = "rise", passes = 0, is_odd = false },
            spawn = function(p)
              p.phase, p.is_odd = fx.random(6), p.id % 2 == 1
              if p.id % 13 == 0 then p:kill() end
            end,
            update = function(p, dt, e)
              for _, well in ipairs(wells) do p.vx += (well.x - p.x) * 0.02 * dt end
              local n = p.id % 9
              while n > 0 do n -= 1 p.passes += long[(p.id + n) % 100 + 1] end
              local x, y = fx.curl(p.x / 90, p.y / 90, e.time)
              p.vy += (40 * y + 100 * fx.noise(p.phase, e.time) + math.random(10)) * dt
              if p.age > 0.2013 then p.mode = "fall" end
              if p.id % 10 == 0 and p.age > 0.1013 then p:kill() end
              if p.id % 50 == 1 and p.age > 0.3013 then p.x = 0 / 0 end
            end },
        }"#,
    );
}

#[test]
fn particles_that_emit_into_others_and_into_their_own_emitter() {
    agrees(
        r#"return fx.effect {
          fx.emitter { name = "ash", lifetime = 0.21, speed = 20, space = "local", attrs = { parent = 0 } },
          fx.emitter { name = "spark", rate = 200, lifetime = fx.range(0.1, 0.3), speed = 200, attrs = { depth = 0 },
            spawn = function(p, e) if p.id % 7 == 0 then e:emit("ash", 1) end end,
            update = function(p, dt)
              p:emit("smoke", 90 * dt, { on_path = true })
              for i = 1, p.id % 3 do p:emit("ash", 0.1, { parent = p.id, direction = i }) end
            end,
            on_death = function(p) if p.depth < 2 then p:emit("spark", 2, { depth = p.depth + 1, speed = fx.range(10, 50) }) end end },
          fx.emitter { name = "smoke", lifetime = 0.11, rate = 50 },
          tick = function(e) e:emit("smoke", 1, { size = 2 }) end,
        }"#,
    );
}

#[test]
fn polygons_as_shapes() {
    agrees(
        r#"return fx.emitter { rate = 600, shape = fx.polygon { 0, 0, 90, 0, 20, 20, 0, 90 }, direction = "outward", speed = 50 }"#,
    );
}

const LEVEL: &str = r#"{
  { line = { 300, 420, 640, 470, 900, 420 }, tag = 1 }, { circle = { 600, 420, 14 }, tag = 2 },
  { rect = { 690, 380, 720, 430 }, group = "crate", tag = 3 }, { tiles = { "..#", ".##" }, cell = 16, at = { 520, 390 } },
}"#;

#[test]
fn collision_and_its_rule() {
    agrees(&format!(
        r#"return fx.effect {{
          fx.emitter {{ name = "ball", rate = 120, lifetime = 0.61, speed = fx.range(100, 400), gravity = {{ 0, 500 }}, size = 4,
            collide = {{ radius = "size", bounce = 0.5, friction = 0.2 }}, attrs = {{ tag = 0 }},
            on_collide = function(p, hit) p.tag = hit.tag p:emit("dust", 1, {{ x = hit.x, y = hit.y }}) end }},
          fx.emitter {{ name = "drop", rate = 120, speed = 300, collide = {{ kill = true, with = "crate" }},
            on_death = function(p) p:emit("dust", 1) end }},
          fx.emitter {{ name = "dust", lifetime = 0.31 }},
          preview = {{ colliders = {LEVEL} }},
        }}"#
    ));
}

#[test]
fn a_collider_that_moves() {
    let mut twins = Twins::forced(
        "return fx.emitter { burst = 200, lifetime = 9, shape = fx.box(200, 20), collide = { bounce = 0.3 } }",
    );
    let wall = Collider::rect([450.0, 300.0], [500.0, 420.0]);
    let ids = [&mut twins.cpu, &mut twins.gpu].map(|scene| scene.runtime.add_collider(&wall).unwrap());
    for step in 1..30 {
        for (scene, id) in [&mut twins.cpu, &mut twins.gpu].into_iter().zip(ids) {
            scene.runtime.move_collider(id, [5.0 * step as f32, 0.0]).unwrap();
        }
        twins.agree_after(1);
    }
    assert!(twins.gpu.rows().iter().any(|row| row["vx"] > 300.0));
}

#[test]
fn rays_nearest_surfaces_shared_values_and_fields() {
    agrees(&format!(
        r#"return fx.effect {{
          fx.emitter {{ rate = 300, shape = fx.box(300, 100), attrs = {{ floor = 0, tag = 0, near = 0 }},
            update = function(p, dt, e)
              local _, y, _, _, tag = e:raycast(p.x, p.y, p.x + 7, p.y + 200)
              p.floor, p.tag, p.near = y or -1, tag or -1, e:nearest(p.x, p.y, 60, "crate") or -1
              local x, y = e.shared.flow(p.x, p.y)
              p.vx, p.vy = x + e.shared.wind, y
            end }},
          preview = {{ colliders = {LEVEL}, drive = function(host, t) host:share("wind", 30 * t) end,
            shared = {{ flow = fx.field {{ columns = 2, rows = 2, rect = {{ 500, 300, 800, 400 }}, values = {{ 8, -9, 80, 9, 0, 0, -40, 30 }} }} }} }},
        }}"#
    ));
}

#[test]
fn neighbours() {
    agrees(
        r#"return fx.emitter { burst = 60, rate = 100, lifetime = 0.51, shape = fx.circle(120), drag = 3, attrs = { seen = 0 },
          neighbors = { radius = 30, max = 32 },
          update = function(p, dt)
            p.seen = 0
            for q in p:neighbors() do p.seen += q.id p.vx += (p.x - q.x) * dt end
          end }"#,
    );
}

#[test]
fn particles_far_from_the_origin_keep_their_motion() {
    let mut twins = Twins::forced(
        "return fx.emitter { burst = 3, lifetime = 2, direction = 0, speed = 50, update = function() end }",
    );
    twins.each(|scene| scene.instance().teleport([100_000.0, 0.0])).agree_after(60);
    crate::support::assert_near(twins.gpu.rows()[0]["x"], 100_050.0, 0.1);
}
