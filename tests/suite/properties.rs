//! Seeded random scripts and hosts.

use std::time::Duration;

use moonspark::{Frame, Geometry, Play};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::support::{Scene, config, is_overrun, repository};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or different run.
pub fn cases(count: u32) -> Config {
    let set = |name| std::env::var_os(name).is_some();
    let default = Config::default();
    Config {
        cases: if set("PROPTEST_CASES") { default.cases } else { count },
        rng_seed: if set("PROPTEST_RNG_SEED") { default.rng_seed } else { RngSeed::Fixed(1) },
        failure_persistence: None,
        ..default
    }
}

fn assert_drawable(frame: &Frame) {
    let sprites = frame
        .sprites()
        .iter()
        .flat_map(|s| [s.position[0], s.position[1], s.size[0], s.size[1], s.rotation, s.intensity]);
    let vertices = frame.vertices().iter().flat_map(|v| [v.position[0], v.position[1], v.uv[0], v.uv[1], v.intensity]);
    assert!(sprites.chain(vertices).all(f32::is_finite));
    assert!(frame.indices().iter().all(|&index| (index as usize) < frame.vertices().len()));
    for batch in frame.batches() {
        if let Geometry::Sprites(range) = &batch.geometry {
            assert!(
                range.clone().all(|at| (frame.sprites()[at as usize].region as usize) < batch.image.regions().len())
            );
        }
    }
}

fn few_particles() -> moonspark::Config {
    let mut config = config();
    config.limits.particles = 3000;
    config
}

/// Stops runaways soon. A busy machine may stop an innocent script too, so nothing may rest on which was stopped.
fn impatient() -> moonspark::Config {
    let mut config = few_particles();
    config.limits.step_time = Duration::from_millis(500);
    config.limits.load_time = Duration::from_millis(500);
    config
}

/// Versions of one effect that differ in every way that a reload must cope with.
const VERSIONS: [&str; 6] = [
    "return fx.effect { params = { k = 1 }, events = { hit = function(e, args) e:emit('a', args.n, { x = args.n }) end }, fade_out = 0.1,
       fx.emitter { name = 'a', rate = 200, rate_over_distance = 1, inherit_velocity = 1, max_particles = 50, trail = { duration = 0.1 }, pivot = { 0, 0 },
         attrs = { v = 1 }, texture = { 'dot', 'star' }, on_death = function(p) p:emit('b', 1, { w = p.v }) end,
         update = function(p, dt, e) local k = e.params.k p.rotation, p.frame, p.alpha, p.spin, p.lifetime = k * k, k * k, k, 1 / k, 0.1 / k end },
       fx.emitter { name = 'b', attrs = { w = 0 }, draw = 'ribbon', space = 'local', size = fx.curve(0, 9) } }",
    "return fx.effect { params = { k = true }, fx.beam { name = 'a', from = { 0, 0 }, to = function(e) return e.vx, e.scale end, strands = 2,
       attrs = { v = true }, draw = 'ribbon', update = function(n) if n.u > math.random() * 9 then n:kill() end n:emit('b', 0.5) end }, fx.emitter { name = 'b' } }",
    "return fx.effect { params = { k = 2 }, fx.beam { name = 'a', from = { 0, 0 }, to = { 0, 0 }, nodes = 2, spline = 'bezier', align = 'velocity',
       point = function(p, e) p.x = p.x / e.params.k p.size = e.params.k end } }",
    "return fx.effect { prewarm = 0.1, duration = 0.4, fx.emitter { name = 'b', population = 40, drag = -500, gravity = { 1e30, 1 }, attrs = { v = 1, w = false } },
       fx.emitter { name = 'a', space = 'local', burst = 9, trail = { duration = 1 }, speed = 1e38, update = function(p) SEEN = p.id end } }",
    "return fx.effect { tick = function(e) assert(e.time < 0.1) e.state[#e.state + 1] = e.state end, fx.emitter { name = 'a', rate = 1e9 } }",
    "return fx.emitter {",
];

const TOKENS: [&str; 24] = [
    "0",
    "-1",
    "0/0",
    "1e308",
    "math.huge",
    "nil",
    "{}",
    "''",
    "true",
    "function() end",
    "p",
    "e",
    "end",
    "(",
    "}",
    ",",
    "...",
    "fx.range(1, 1e30)",
    "fx.curve(0)",
    " while true do end ",
    "\n",
    "é",
    "--[[",
    "`{",
];

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn a_mutated_script_loads_and_runs_or_is_refused(script in any::<Index>(), edits in vec((any::<Index>(), any::<Index>(), 0..3), 1..4)) {
        let read = |folder: &str| {
            let paths = repository(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
            paths.map(|path| (path.file_name().unwrap().to_string_lossy().into_owned(), std::fs::read(path).unwrap())).collect::<std::collections::BTreeMap<_, _>>()
        };
        let originals: Vec<String> = read("scripts").into_values().map(|bytes| String::from_utf8(bytes).unwrap()).chain(VERSIONS.map(str::to_owned)).collect();
        let mut words: Vec<&str> = script.get(&originals).split_inclusive([' ', ',', '(', ')']).collect();
        for (at, with, kind) in edits {
            let at = at.index(words.len());
            let number = (at..words.len()).find(|&at| words[at].starts_with(|c: char| c.is_ascii_digit()) && words[at].ends_with(','));
            match (kind, number) {
                (0, _) => words[at] = words[with.index(words.len())],
                (1, Some(at)) => drop(words.splice(at..=at, [TOKENS[with.index(10)], ","])),
                _ => words[at] = *with.get(&TOKENS),
            }
        }
        let others = ["lib", "images"].into_iter().flat_map(|folder| read(&format!("scripts/{folder}")).into_iter().map(move |(name, bytes)| (format!("{folder}/{name}"), bytes)));
        let files: Vec<_> = others.chain([("main.lua".to_owned(), words.concat().into_bytes())]).collect();
        let files: Vec<_> = files.iter().map(|(path, bytes)| (&**path, &bytes[..])).collect();
        match Scene::with(impatient(), &files).and_then(|mut scene| Ok(scene.try_run(5)?.frame())) {
            Ok(frame) => assert_drawable(&frame),
            // Time can run out before the first line is reached.
            Err(error) => prop_assert!(error.line().is_some() || is_overrun(&error), "{error:#}"),
        }
    }

    #[test]
    fn any_sequence_of_host_calls_and_reloads_is_safe(calls in vec((0..20, any::<Index>(), select(&[0.0, -1.0, 0.016, 0.1, 50.0, 1e-40, 3e38, f32::NAN, f32::INFINITY][..])), 1..60)) {
        let mut scene = Scene::with(few_particles(), &[("main.lua", VERSIONS[0].as_bytes())]).unwrap();
        let (mut ids, mut frame) = (vec![scene.id], Frame::new());
        for (call, which, number) in calls {
            match (call, scene.runtime.instance(*which.get(&ids))) {
                (0, Some(mut instance)) => instance.move_to([number, 1.0]),
                (1, Some(mut instance)) => instance.teleport([2.0, number]),
                (2, Some(mut instance)) => instance.set_scale(number),
                (3, Some(mut instance)) => instance.set_rotation(number),
                (4, Some(mut instance)) => instance.set_bounds([number; 2], [0.0; 2]),
                (5, Some(mut instance)) => drop(instance.set("k", number)),
                (6, Some(mut instance)) => drop(instance.send("hit", moonspark::Value::map([("n", number)]))),
                (7, Some(mut instance)) => instance.set_paused(number > 1.0),
                (8, Some(mut instance)) => instance.stop(),
                (9, Some(instance)) => instance.remove(),
                (10, Some(instance)) => instance.for_each_particle(|p| assert!(p.attrs().count() <= 2)),
                (11 | 12, _) => ids.extend(scene.runtime.play(scene.effect, Play::at([number; 2]).scale(number))),
                (13 | 14, _) => scene.files.insert("main.lua", *which.get(&VERSIONS)),
                (15 | 16, _) => scene.runtime.update(number),
                _ => scene.runtime.step(),
            }
            scene.runtime.write_frame_at(&mut frame, number);
            assert_drawable(&frame);
            prop_assert!(scene.runtime.stats().particles <= 3000);
        }
        scene.runtime.unload(scene.effect);
        prop_assert_eq!(scene.runtime.stats().particles, 0);
    }
}
