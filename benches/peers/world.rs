//! Collision, flocks, and instances that are out of view.

use glam::Vec2;
use moonspark::{Collider, Config, Frame, InstanceId, Play, Runtime};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::{HERE, Medians, milliseconds, peer};

const TILES: usize = 256;
const TILE: f32 = 16.0;
/// The side of the level, in pixels.
const SIDE: f32 = TILES as f32 * TILE;

fn runtime() -> Runtime {
    let mut config = Config::default();
    (config.seed, config.threads) = (Some(0), 1);
    config.limits.step_time *= 100;
    Runtime::new(config)
}

fn play(runtime: &mut Runtime, script: &str, play: Play) -> InstanceId {
    let effect = runtime.load(format!("{HERE}/effects/{script}.lua")).unwrap();
    runtime.play(effect, play).unwrap()
}

/// The mean milliseconds of a step and its frame, after some more.
fn time(runtime: &mut Runtime, warmup: u32, steps: u32) -> f64 {
    let mut frame = Frame::new();
    let mut run = |count: u32| {
        for _ in 0..count {
            runtime.step();
            runtime.write_frame(&mut frame);
        }
    };
    run(warmup);
    let mean = milliseconds(|| run(steps)) / f64::from(steps);
    assert!(runtime.take_events().is_empty());
    mean
}

/// From 20 to 100 pixels long, at any angle.
fn segments(count: usize, side: f32) -> Vec<Collider> {
    let mut rng = SmallRng::seed_from_u64(0);
    let segment = |_| {
        let start = Vec2::new(rng.random(), rng.random()) * side;
        let along = Vec2::from_angle(rng.random_range(0.0..std::f32::consts::TAU)) * rng.random_range(20.0..100.0);
        Collider::line([start, start + along])
    };
    (0..count).map(segment).collect()
}

/// A platformer's: a border, and 400 ledges of 4 to 16 tiles.
fn tiles() -> Collider {
    let mut rng = SmallRng::seed_from_u64(0);
    let mut rows = vec![vec![b'.'; TILES]; TILES];
    for _ in 0..400 {
        let row = rng.random_range(0..TILES);
        let first = rng.random_range(0..TILES - 16);
        rows[row][first..][..rng.random_range(4..=16)].fill(b'#');
    }
    [0, TILES - 1].into_iter().for_each(|edge| {
        rows[edge].fill(b'#');
        rows.iter_mut().for_each(|row| row[edge] = b'#');
    });
    Collider::tiles(rows.iter().map(|row| String::from_utf8_lossy(row)), TILE, [0.0; 2])
}

/// With no colliders, they are of an emitter that doesn't collide.
fn pellets(colliders: &[Collider], side: f32) -> f64 {
    let mut runtime = runtime();
    colliders.iter().for_each(|collider| _ = runtime.add_collider(collider).unwrap());
    let id = play(&mut runtime, "pellets", Play::at([0.0; 2]).bounds([0.0; 2], [side; 2]));
    runtime.instance(id).unwrap().set("collides", !colliders.is_empty()).unwrap();
    time(&mut runtime, 200, 120)
}

/// 100,000 pellets among 500 crates, which swing from side to side unless they are still.
fn crates(are_moving: bool) -> f64 {
    let (mut runtime, mut frame) = (runtime(), Frame::new());
    let corners = (0..500u16).map(|number| Vec2::new(f32::from(number % 25) * 160.0, f32::from(number / 25) * 200.0));
    let ids: Vec<_> = corners.map(|at| runtime.add_collider(&Collider::rect(at, at + 32.0)).unwrap()).collect();
    let id = play(&mut runtime, "pellets", Play::at([0.0; 2]).bounds([0.0; 2], [SIDE; 2]));
    runtime.instance(id).unwrap().set("collides", true).unwrap();
    let mut run = |steps: std::ops::Range<u16>| {
        for step in steps {
            for (phase, &id) in (0u16..).zip(&ids).filter(|_| are_moving) {
                runtime.move_collider(id, [60.0 * (f32::from(step) / 20.0 + f32::from(phase)).sin(), 0.0]).unwrap();
            }
            runtime.step();
            runtime.write_frame(&mut frame);
        }
    };
    run(0..200);
    milliseconds(|| run(200..320)) / 120.0
}

fn flock(birds: u32) -> f64 {
    let mut runtime = runtime();
    let id = play(&mut runtime, "flock", Play::at([0.0; 2]));
    runtime.instance(id).unwrap().set("birds", birds).unwrap();
    let mean = time(&mut runtime, 30, 60);
    let mut seen = 0.0;
    runtime
        .instance(id)
        .unwrap()
        .for_each_particle(|p| seen += p.attrs().filter_map(|attr| attr.1.as_number()).sum::<f64>());
    assert!((11.0..13.0).contains(&(seen / f64::from(birds))), "each has {} neighbours", seen / f64::from(birds));
    mean
}

/// They are set to pause out of view.
fn campfires(are_in_view: bool) -> f64 {
    let mut runtime = runtime();
    let effect = runtime.load(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/campfire.lua")).unwrap();
    for number in 0..200 {
        let x = 6.0 * number as f32 + if are_in_view { 0.0 } else { 5000.0 };
        let id = runtime.play(effect, Play::at([x, 600.0])).unwrap();
        runtime.instance(id).unwrap().set_paused_out_of_view(Some(0.0));
    }
    runtime.set_view([0.0; 2], [1280.0, 720.0]).unwrap();
    time(&mut runtime, 10, 120)
}

/// How many of a million shots get out of a concave room in a second, at up to 100,000 pixels a second.
fn escapes() -> usize {
    let corner = |number: i32| {
        Vec2::from_angle(number as f32 * std::f32::consts::TAU / 14.0) * [400.0, 150.0][number as usize % 2]
    };
    let room: Vec<Vec2> = (0..=14).map(|number| corner(number % 14)).collect();
    let mut runtime = runtime();
    runtime.add_collider(&Collider::line(room.clone())).unwrap();
    let script = "return fx.emitter { burst = 1e5, max_particles = 1e5, lifetime = 9, shape = fx.circle(100),
        speed = fx.range(0, 1e5), gravity = { 0, 900 }, collide = { bounce = fx.range(0, 1), friction = fx.range(0, 0.2) } }";
    let effect = runtime.load_str("shots.lua", script).unwrap();
    let is_inside = |point: Vec2| {
        let passes_above = |side: &&[Vec2]| {
            (side[0].x <= point.x) != (side[1].x <= point.x)
                && (side[1] - side[0]).perp_dot(point - side[0]) * (side[1].x - side[0].x) > 0.0
        };
        room.windows(2).filter(passes_above).count() % 2 == 1
    };
    let mut kept = 0;
    for _ in 0..10 {
        let id = runtime.play(effect, Play::at([0.0; 2])).unwrap();
        (0..60).for_each(|_| runtime.step());
        let instance = runtime.instance(id).unwrap();
        instance.for_each_particle(|p| {
            let mut numbers = p.attributes().map(|attribute| attribute.1);
            kept += usize::from(is_inside(Vec2::from_array([(); 2].map(|()| numbers.next().unwrap()))));
        });
        instance.remove();
    }
    1_000_000 - kept
}

pub fn world() {
    println!("\n| work | against | its time | this | times the cost |\n|---|---|---|---|---|");
    let row = |work: &str, against: &str, this: &mut dyn FnMut() -> f64, other: &mut dyn FnMut() -> f64| {
        let Medians { theirs, ours, ratio } = Medians::of(this, other);
        println!("| {work} | {against} | {ours:.3} ms | {theirs:.3} ms | {ratio:.4} |");
    };
    let wide = SIDE * 10f32.sqrt();
    let [few, many, map] = [segments(1000, SIDE), segments(10_000, wide), vec![tiles()]];
    let mut free = || pellets(&[], SIDE);
    row("100,000 among 1,000 segments", "no collision", &mut || pellets(&few, SIDE), &mut free);
    row("100,000 on 256 × 256 tiles", "no collision", &mut || pellets(&map, SIDE), &mut free);
    row("10,000 segments over ten times the area", "1,000", &mut || pellets(&many, wide), &mut || pellets(&few, SIDE));
    row("100,000 among 500 moving crates", "still crates", &mut || crates(true), &mut || crates(false));
    row("a flock of 10,000", "LuaJIT on a grid", &mut || flock(10_000), &mut || peer("luajit", &["flock.lua"], 1e4));
    row("a flock of 100,000", "10,000", &mut || flock(100_000), &mut || flock(10_000));
    row("200 campfires paused out of view", "200 in view", &mut || campfires(false), &mut || campfires(true));
    println!("\n{} of a million shots escaped a closed room.", escapes());
}
