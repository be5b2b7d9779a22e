//! Large numbers keep their last digits on every tier: times, seeds, packed colours and counters.

use moonspark::{
    Play, Tier,
    wgpu30::{Simulator, wgpu},
};

use crate::{
    pixel_rules::scene_of,
    support::{Scene, assert_near, config, gpu::Gpu, screen::Screen},
};

const WEEK: f64 = 604_800.0;

const SUMS: &[&str] = &[
    "math.sin(t * 10 + a) + math.cos((t + a) * 10) + math.sin(a - t * e.params.speed)",
    "math.tan(0.1 * math.sin(b - (t * 3 - a)) + math.pi * 604800) + wave((n + t * 50) / 80, (a + t) + (b + 2 * t))",
    "fx.polar(1, t * 3 + a) + fx.rotate(1, 2, -(t + b)) + fx.hsv(t * 0.7 + a, 1, 1)",
    "fx.noise(n * 0.03 + seed, t) + fx.noise(n * 0.3, 0.5, seed) + fx.noise(-seed * 1000 - t + a)",
    "fx.curl((n + t * 50) / 80, b - t, t)",
    "fx.hash(n + seed * 4, math.floor(t * 10 + a)) + fx.hash(n, -seed * 3, t)",
    "(t * 8 + a) % 1 + (a - t * 8) % -3 + (n + seed * 5) % 7 + math.floor(t * 30 + a) % 2",
    "(t * 8 + a) - math.floor(t * 8 + a) + math.fmod(a - t, 0.7) + select(2, math.modf(-t * 9 + a))",
    "math.sin(e.state.clock * 10 + a) + (e.state.clock * 8 + a) % 1",
];

const PRODUCTS: &[&str] = &[
    "math.sin(t * (5 + a * 0.1) + b) + math.cos(t * speeds[n % 3 + 1]) + math.sin(e.state.clock * a)",
    "fx.noise(t * a, seed / (1 + b)) + fx.hash(t * a * 100) + fx.hash((n + seed) / 3)",
    "(t * a) % 1 + t % (1 + a) + ((n + t * 50) / 80) % 1 + fx.hsv(t * a, 1, 1)",
    "math.sin(n % 2 == 0 and t * 10 + a or b) + math.sin(math.max(t + a, t + b) * 3) + math.cos(math.abs(a - t) * 9)",
    "math.round(t * 40 * a + 0.01) % 2 + math.ceil(-t * 40 * a) % 3 + (t * a - t * a // 7 * 7)",
    "math.sin((t - born) * 10) + (t - born)",
    "math.sin((t - hit_times[n + 1]) * 10) + (e.state.clock - hit_times[64 - n])",
    "octaves(a + t, 4) + octaves(b - t, e.params.count) + octaves(seed + a, n % 4)",
];

const WHOLE_NUMBERS: &[&str] = &[
    "bit32.band(colors[n % 3 + 1], 255) + bit32.extract(colors[n % 3 + 1], 8, 8)",
    "colors[n % 3 + 1] % 256 + colors[n % 3 + 1] // 2 ^ 24 + math.floor(colors[n % 3 + 1] / 256) % 256",
    "many_colors[n + 1] % 256 + many_colors[n + 1] // 2 ^ 24 + bit32.band(many_colors[n + 1], 255)",
    "(n < 9 and 0x80FFFFFF or e.params.color) % 256 + bit32.band(n < 9 and 0x80FFFF81 or e.params.color, 255)",
    "(colors[n % 3 + 1] == 0x80FFFFFE and 1 or 0) + (colors[n % 3 + 1] > 0x4080FFC2 and 2 or 0)",
    "fx.hash(bit32.bxor(n, 0x9E3779B9)) + fx.hash(colors[n % 3 + 1])",
    "sum_over(2 ^ 24 - 3, 2 ^ 24 + n, 1) + sum_over(2 ^ 25 + n, 2 ^ 25 - 50, -3) + sum_over(2 ^ 24, 2 ^ 24 + 99, 1)",
];

/// Everything that runs compiled rules.
struct Tiers {
    gpus: [Gpu; 2],
}

impl Tiers {
    fn new() -> Self {
        let features = [Simulator::OPTIONAL_FEATURES, wgpu::Features::empty()];
        Self { gpus: features.map(|features| Gpu::with(wgpu::Limits::default(), features)) }
    }

    /// On the device without doubles, an emitter that needs them stays on the CPU.
    fn scenes(&self, script: &str) -> [(&'static str, Scene); 4] {
        let scene = |tier: Option<Tier>, machine_code: bool, gpu: Option<&Gpu>| {
            let mut config = config();
            config.tier = tier;
            config.machine_code &= machine_code;
            let mut scene =
                Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap_or_else(|it| panic!("{it:#}"));
            scene.runtime.set_simulator(gpu.map(Gpu::simulator));
            scene
        };
        [
            ("the interpreter", scene(Some(Tier::Simd), false, None)),
            ("machine code", scene(Some(Tier::Simd), true, None)),
            ("a GPU", scene(Some(Tier::Gpu), true, Some(&self.gpus[0]))),
            ("a GPU without doubles", scene(None, true, Some(&self.gpus[1]))),
        ]
    }
}

fn script_of(formula: &str) -> String {
    include_str!("precision.lua").replace("FORMULA", formula)
}

fn hold_to_the_vm(formulas: &[&str]) {
    let (tiers, mut screen) = (Tiers::new(), Screen::new());
    for formula in formulas {
        let script = script_of(formula);
        for (tier, mut scene) in tiers.scenes(&script) {
            let rows = scene.run(7).of("particles");
            let wrong = rows.iter().find(|p| p["error"].is_nan() || p["error"].abs() > 0.001);
            assert!(rows.len() == 64 && wrong.is_none(), "{formula} on {tier}: {wrong:?}");
        }
        let picture = screen.draw(&scene_of(&script).run(7).frame());
        let wrong: Vec<u32> = (0..64).filter(|&x| picture[(x, 32)][0] < 128).collect();
        assert!(wrong.is_empty(), "{formula} in columns {wrong:?} of a pixel rule");
    }
}

#[test]
fn a_sum_with_a_time_or_a_seed_keeps_its_small_part() {
    hold_to_the_vm(SUMS);
}

#[test]
fn so_do_products_branches_and_loops() {
    hold_to_the_vm(PRODUCTS);
}

#[test]
fn packed_colours_and_counters_keep_all_their_bits() {
    hold_to_the_vm(WHOLE_NUMBERS);
}

#[test]
fn a_device_without_doubles_keeps_a_rule_that_multiplies_time() {
    let [.., (_, mut scene)] = Tiers::new().scenes(&script_of(PRODUCTS[0]));
    let effect = scene.run(2).effect;
    assert_eq!(scene.runtime.effect(effect).unwrap().emitters()[0].placement, moonspark::Placement::Gpu);
}

#[test]
fn a_flicker_and_ordinary_numbers_need_no_pairs_of_floats() {
    let has_pairs = |formula: &str| {
        let frame = scene_of(&script_of(formula)).frame();
        let shader = &frame.batches().last().unwrap().shading.as_ref().unwrap().shader;
        shader.wgsl().split_once("fn moonspark_pixel").unwrap().1.contains("ms_pair")
    };
    let cheap = [SUMS[0], SUMS[2], SUMS[3], SUMS[4], "math.sin(a * e.params.speed) + speeds[n % 3 + 1] % 1"];
    assert_eq!(cheap.map(has_pairs), [false; 5]);
    assert!(has_pairs(PRODUCTS[0]));
}

#[test]
fn each_instance_is_right_whether_its_own_numbers_are_small_or_large() {
    let mut scene = Scene::new(
        "return fx.effect { params = { clock = 2 }, fx.emitter { burst = 9, lifetime = 9,
          update = function(p, dt, e) p.x = math.sin(e.params.clock * (p.id + 0.5)) end } }",
    );
    scene.run(2);
    let other = scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    scene.runtime.instance(other).unwrap().set("clock", WEEK + 0.01).unwrap();
    scene.run(2);
    for (id, clock) in [(scene.id, 2.0), (other, WEEK + 0.01)] {
        let rows = crate::support::rows(&mut scene.runtime, id);
        assert_eq!(rows.len(), 9);
        rows.iter().for_each(|p| assert_near(p["x"], (clock * (p.id as f64 + 0.5)).sin(), 1e-5));
    }
}

#[test]
fn the_age_of_an_endless_particle_is_smooth_after_a_week() {
    let script = "return fx.emitter { burst = 9, lifetime = math.huge, spawn = function(p) p.age = 604800 end,
        update = function(p) p.x = math.sin(p.age * 10 + p.id) end }";
    let in_vm = super::on_tier(Some(Tier::Lua), &[("main.lua", script.as_bytes())], 0).unwrap();
    for (tier, mut scene) in Tiers::new().scenes(script).into_iter().chain([("the VM", in_vm)]) {
        println!("{tier}");
        for steps in 2..6 {
            let age = WEEK + f64::from(steps) / 60.0;
            let rows = scene.run(if steps == 2 { 2 } else { 1 }).rows();
            assert_near(rows[3]["x"], (age * 10.0 + 3.0).sin(), 0.001);
        }
    }
}

#[test]
fn a_loop_counts_past_2_to_the_24_from_an_attribute() {
    let script = "return fx.emitter { burst = 3, attrs = { first = 2 ^ 24 },
        update = function(p) p.x = 0 for _ = p.first, p.first + 4 + p.id do p.x += 1 end end }";
    for (tier, mut scene) in Tiers::new().scenes(script) {
        assert_eq!(scene.run(2).rows().iter().map(|p| p["x"]).collect::<Vec<_>>(), [5.0, 6.0, 7.0], "{tier}");
    }
}

#[test]
fn a_rotation_of_many_turns_goes_on_smoothly() {
    let turners = [
        "spin = 0.5, update = function(p) p.alpha = 1 end",
        "update = function(p, dt) p.rotation += 0.5 * dt end",
        "spin = 1.5, update = function(p, dt) if p.age > 0 then p.rotation -= dt end end",
        "spin = 0.5, gravity = function(e) return 0, e.time end",
        "spin = 0.5",
    ];
    let tiers = Tiers::new();
    for keys in turners {
        let script = format!("return fx.emitter {{ burst = 1, lifetime = math.huge, rotation = {WEEK}, {keys} }}");
        let in_vm = super::on_tier(Some(Tier::Lua), &[("main.lua", script.as_bytes())], 0).unwrap();
        for (tier, mut scene) in tiers.scenes(&script).into_iter().chain([("the VM", in_vm)]) {
            println!("{keys} on {tier}");
            let before = scene.run(10).rows()[0]["rotation"];
            assert_near(scene.run(120).rows()[0]["rotation"] - before, 1.0, 0.07);
            if !tier.contains("GPU") {
                assert_turns_evenly(&mut scene, 0.5);
            }
        }
    }
    let from_time = "return fx.emitter { burst = 1, lifetime = 9, update = function(p, dt, e) p.rotation = (e.time + 604800) * 3 + p.id end }";
    assert_turns_evenly(Scene::new(from_time).run(5), 3.0);
    let old = "return fx.emitter { burst = 1, lifetime = math.huge, spin = 2, spawn = function(p) p.age = 604800 end }";
    assert_turns_evenly(Scene::new(old).run(5), 2.0);
}

#[track_caller]
fn assert_turns_evenly(scene: &mut Scene, speed: f64) {
    let angles: Vec<f64> = (0..9).map(|_| scene.run(1).frame().sprites()[0].rotation.into()).collect();
    angles.windows(2).for_each(|pair| assert_near((pair[1] - pair[0]).sin(), speed / 60.0, 1e-4));
}
