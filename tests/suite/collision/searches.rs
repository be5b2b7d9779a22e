//! Rays and distances across empty space, and colliders after they have been moved or the origin has been shifted.

use glam::{DVec2, Vec2};
use moonspark::{Collider, Play, Tier};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{Row, Scene, assert_near, tiers::test_every_tier};

test_every_tier!(
    far_surfaces_are_found_as_trying_every_segment_finds_them,
    a_collider_that_has_just_moved_is_met_as_a_fixed_one_is,
    the_upper_or_else_the_left_of_two_equal_ways_out_is_taken,
    collisions_are_as_exact_after_any_shift_of_the_origin,
);

/// Each particle looks for the nearest surface within its own reach, and casts a ray of that length.
fn searching(side: f32) -> String {
    format!(
        "return fx.emitter {{ burst = 300, lifetime = 99, shape = fx.box({side}, {side}),
           attrs = {{ reach = 0, to_x = 0, to_y = 0, gap = 0, ray = 0 }},
           spawn = function(p)
             local angle = fx.random(0, 7)
             p.reach = {side} * 2 ^ fx.random(-6, 1)
             p.to_x, p.to_y = p.x + p.reach * math.cos(angle), p.y + p.reach * math.sin(angle)
           end,
           update = function(p, dt, e)
             local x, y = e:raycast(p.x, p.y, p.to_x, p.to_y, 'walls')
             p.gap, p.ray = e:nearest(p.x, p.y, p.reach, 'walls') or -1, if x then fx.length(x - p.x, y - p.y) else -1
           end }}"
    )
}

/// What [`searching`] must find among some segments.
fn by_trying_all(p: &Row, segments: &[[DVec2; 2]]) -> [f64; 2] {
    let start = DVec2::new(p["x"], p["y"]);
    let path = DVec2::new(p["to_x"], p["to_y"]) - start;
    let gap = |&[a, b]: &[DVec2; 2]| {
        start.distance(a.lerp(b, ((start - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)))
    };
    let hit = |&[a, b]: &[DVec2; 2]| {
        let shares = [b - a, path].map(|along| (a - start).perp_dot(along) / path.perp_dot(b - a));
        shares.iter().all(|share| (0.0..=1.0).contains(share)).then(|| shares[0] * path.length())
    };
    let nearest = segments.iter().map(gap).filter(|&gap| gap <= p["reach"]).reduce(f64::min);
    [nearest, segments.iter().filter_map(hit).reduce(f64::min)].map(|found| found.unwrap_or(-1.0))
}

fn far_surfaces_are_found_as_trying_every_segment_finds_them(tier: Tier) {
    let (mut rng, mut far_hits) = (SmallRng::seed_from_u64(0), 0);
    // The last level is larger than its grid.
    for (count, side) in [(2, 1500.0), (30, 1500.0), (300, 6000.0), (12, 30_000.0)] {
        let mut scene = Scene::on(tier, &searching(side));
        let mut walls = Vec::new();
        for number in 0..2 * count {
            let [start, along] = [side, 600.0].map(|size| (Vec2::new(rng.random(), rng.random()) - 0.5) * size);
            let line = Collider::line([start, start + along]).group(["walls", "water"][number % 2]);
            let id = scene.runtime.add_collider(&line).unwrap();
            walls.extend((number % 2 == 0).then_some((id, [start, start + along].map(DVec2::from))));
        }
        for round in 0..5 {
            let segments: Vec<_> = walls.iter().map(|wall| wall.1).collect();
            // In the last round, the walls that have moved are fixed again.
            let rows = scene.run(if round == 4 { 9 } else { 1 }).rows();
            far_hits += rows.iter().filter(|p| p["gap"] > 100.0 && p["ray"] > 100.0).count();
            for p in rows {
                let [gap, ray] = by_trying_all(&p, &segments);
                assert_near(p["gap"], gap, 0.05);
                assert_near(p["ray"], ray, 0.5);
            }
            if round == 0 {
                walls.drain(..count / 2).for_each(|wall| scene.runtime.remove_collider(wall.0).unwrap());
            } else if round == 2 {
                for (id, ends) in walls.iter_mut().step_by(2) {
                    let offset = (Vec2::new(rng.random(), rng.random()) - 0.5) * 900.0;
                    scene.runtime.move_collider(*id, offset).unwrap();
                    *ends = ends.map(|end| end + offset.as_dvec2());
                }
            } else if round == 1 {
                let origin = Vec2::new(1234.5, -777.25);
                scene.runtime.shift_origin(origin).unwrap();
                walls.iter_mut().for_each(|wall| wall.1 = wall.1.map(|end| end - origin.as_dvec2()));
            }
        }
    }
    assert!(far_hits > 100, "{far_hits}");
}

fn a_collider_that_has_just_moved_is_met_as_a_fixed_one_is(tier: Tier) {
    let script = "return fx.emitter { burst = 3000, lifetime = 99, shape = fx.box(1200, 700), speed = fx.range(50, 2500),
        attrs = { hits = 0 }, collide = { radius = fx.range(0, 9), bounce = 0 }, on_collide = function(p) p.hits += 1 end }";
    let level = |by: Vec2| {
        let at = |x: f32, y: f32| Vec2::new(x, y) + by;
        let zigzag = (0..30).map(|number| at(500.0 + 9.0 * number as f32, 600.0 + 7.0 * (number % 2) as f32));
        [
            Collider::rect(at(100.0, 100.0), at(130.0, 140.0)),
            Collider::rect(at(200.0, 40.0), at(700.0, 70.0)),
            Collider::circle(at(200.0, 300.0), 20.0),
            Collider::circle(at(1000.0, 300.0), 170.0),
            Collider::line([at(60.0, 680.0), at(700.0, 190.0)]),
            Collider::line(zigzag),
            Collider::tiles(["#..##", "##..#", ".#.##"], 24.0, at(600.0, 380.0)),
        ]
    };
    let [fixed, moved] = [Vec2::ZERO, Vec2::new(256.0, -128.0)].map(|by| {
        let mut scene = Scene::on(tier, script);
        scene.instance().remove();
        let ids = level(by).map(|collider| scene.runtime.add_collider(&collider).unwrap());
        scene.runtime.step();
        ids.into_iter().for_each(|id| scene.runtime.teleport_collider(id, -by).unwrap());
        scene.id = scene.runtime.play(scene.effect, Play::at([640.0, 360.0]).seed(1)).unwrap();
        scene.run(12).rows()
    });
    assert!(fixed.iter().filter(|p| p["hits"] > 0.0).count() > 600);
    for (fixed, moved) in fixed.iter().zip(&moved) {
        ["x", "y", "hits"].into_iter().for_each(|name| assert_near(moved[name], fixed[name], 0.05));
    }
}

fn the_upper_or_else_the_left_of_two_equal_ways_out_is_taken(tier: Tier) {
    for (half, wanted) in [([200.0, 200.0], [640.0, 160.0]), ([200.0, 300.0], [440.0, 360.0])] {
        let mut scene = Scene::on(tier, "return fx.emitter { burst = 1, lifetime = 9, collide = true }");
        let [centre, half] = [Vec2::new(640.0, 360.0), half.into()];
        scene.runtime.add_collider(&Collider::rect(centre - half, centre + half)).unwrap();
        let p = &scene.run(1).rows()[0];
        ["x", "y"].into_iter().zip(wanted).for_each(|(axis, wanted)| assert_near(p[axis], wanted, 0.05));
    }
}

fn collisions_are_as_exact_after_any_shift_of_the_origin(tier: Tier) {
    let script = "return fx.emitter { burst = 50, lifetime = 99, shape = fx.box(60, 1), gravity = { 0, 2000 }, collide = { bounce = 0 } }";
    // The level is described far away, and the origin then comes to it. The last two shifts have it listed again.
    let journeys: [&[f32]; 3] = [&[0.3], &[3e6, 17.7], &[9e7, 2.5e8, -2.5e8]];
    for shifts in journeys {
        let mut scene = Scene::on(tier, script);
        scene.instance().remove();
        let (runtime, far) = (&mut scene.runtime, shifts[0]);
        let map = runtime.add_collider(&Collider::tiles(["....", "####", "####"], 64.0, [far; 2])).unwrap();
        runtime.step();
        shifts.iter().for_each(|&shift| runtime.shift_origin([shift; 2]).unwrap());
        let corner = f64::from(far) - shifts.iter().copied().map(f64::from).sum::<f64>();
        let lift = runtime.add_collider(&Collider::rect([400.0, 100.0], [500.0, 120.0])).unwrap();
        runtime.step();
        runtime.set_tile(map, 1, 1, false).unwrap();
        runtime.teleport_collider(lift, [0.0, 30.0]).unwrap();
        // They fall into the tile that was dug out, start inside a solid tile, and fall on the lift.
        let starts = [[96.0, 0.0, 128.0], [190.0, 66.0, 64.0]].map(|place| place.map(|part| part + corner));
        for [x, y, floor] in starts.into_iter().chain([[450.0, 0.0, 130.0]]) {
            scene.id = scene.runtime.play(scene.effect, Play::at([x as f32, y as f32])).unwrap();
            let rows = scene.run(40).rows();
            assert_eq!(rows.len(), 50);
            rows.iter().for_each(|p| assert_near(p["y"], floor - 0.004, 0.003));
        }
    }
}
