//! How behaviors join an emitter's rules, what their params take, and what is refused.

mod motion;

use moonspark::{Event, Tier};

use crate::support::{Scene, assert_near, config, failure, on_both_tiers, tiers::test_every_tier};

const ONE: &str = "burst = 1, lifetime = 2";
/// Each use appends its digit to the attribute `code`.
const MARK: &str = "local mark = fx.behavior { name = 'mark', params = { digit = 1 }, attrs = { code = 0 },
    spawn = function(p, e, b) p.code = p.code * 10 + b.digit end }\n";
/// Copies its params to attributes.
const SHOW: &str = "local show = fx.behavior { name = 'show', attrs = { out = 0, red = 0, second = 0 },
    params = { n = 0, tint = '#000000', at = { default = { 0, 0 }, kind = 'pair' } },
    update = function(p, dt, e, b) p.out, p.red, p.second = b.n, b.tint.r, b.at[2] end }\n";

test_every_tier!(
    rules_run_in_the_order_listed_and_then_the_emitters_own,
    a_param_takes_curves_functions_and_the_effects_params,
    each_particle_keeps_its_own_draw_of_each_range,
    strings_and_flags_choose_what_a_rule_does,
    a_save_changes_behaviors_under_the_living_particles,
);

fn rules_run_in_the_order_listed_and_then_the_emitters_own(tier: Tier) {
    let keys = "spawn = function(p) p.code = p.code * 10 + 9 end, mark {}, false, { mark { digit = 2 }, { mark { digit = 3 } } }";
    assert_eq!(
        Scene::on(tier, &format!("{MARK} return fx.emitter {{ {ONE}, {keys} }}")).run(1).rows()[0]["code"],
        1239.0
    );
}

fn a_param_takes_curves_functions_and_the_effects_params(tier: Tier) {
    let cases = [
        ("n = 3, tint = '#ff0000', at = { 1, 2 }", [3.0, 1.0, 2.0]),
        ("n = fx.curve(0, 100), tint = fx.gradient('#000000', '#ff0000')", [50.0, 0.5, 0.0]),
        (
            "n = function(e) return e.time end, tint = function() return 0.25, 0, 0 end, at = function() return 1, 8 end",
            [1.0, 0.25, 8.0],
        ),
        ("n = fx.param 'k', tint = fx.param 'tint', at = fx.param 'at'", [7.0, 1.0, 6.0]),
        ("n = fx.param 'curve'", [5.0, 0.0, 0.0]),
    ];
    let params = "k = 1, curve = fx.curve(0, 10), tint = '#ff0000', at = { default = { 5, 6 }, kind = 'pair' }";
    for (values, wanted) in cases {
        let script = format!(
            "{SHOW} return fx.effect {{ params = {{ {params} }}, fx.emitter {{ {ONE}, show {{ {values} }} }} }}"
        );
        let mut scene = Scene::on(tier, &script);
        scene.run(5).instance().set("k", 7).unwrap();
        let rows = scene.run(55).rows();
        ["out", "red", "second"]
            .into_iter()
            .zip(wanted)
            .for_each(|(name, wanted)| assert_near(rows[0][name], wanted, 0.01));
    }
}

fn each_particle_keeps_its_own_draw_of_each_range(tier: Tier) {
    let values = "n = fx.range(5, 6), tint = fx.range('#000000', '#ff0000')";
    let mut scene = Scene::on(tier, &format!("{SHOW} return fx.emitter {{ burst = 400, show {{ {values} }} }}"));
    let mut draws = || scene.run(10).rows().iter().map(|p| (p["out"] - 5.0, p["red"])).collect::<Vec<_>>();
    let (early, late) = (draws(), draws());
    assert_eq!(early, late);
    assert!(early.iter().all(|(number, _)| (0.0..=1.0).contains(number)));
    let mean = |of: fn(&(f64, f64)) -> f64| early.iter().map(of).sum::<f64>() / 400.0;
    assert_near(mean(|draws| draws.0), 0.5, 0.06);
    // The draws of two params are independent.
    assert_near(mean(|draws| (draws.0 - draws.1).abs()), 1.0 / 3.0, 0.05);
}

fn strings_and_flags_choose_what_a_rule_does(tier: Tier) {
    let set = "local set = fx.behavior { params = { attribute = { kind = 'string' }, twice = false, sign = { choices = { 'plus', 'minus' } } },
        spawn = function(p, e, b) if b.attribute then p[b.attribute] = (b.twice and 2 or 1) * (b.sign == 'plus' and 1 or -1) end end }";
    let uses = "set {}, set { attribute = 'a' }, set { attribute = 'c', twice = true, sign = 'minus' }";
    let rows = Scene::on(tier, &format!("{set} return fx.emitter {{ {ONE}, attrs = {{ a = 0, c = 0 }}, {uses} }}"))
        .run(1)
        .rows();
    assert_eq!([rows[0]["a"], rows[0]["c"]], [1.0, -2.0]);
}

fn a_save_changes_behaviors_under_the_living_particles(tier: Tier) {
    let script = |uses: &str| format!("{SHOW} return fx.emitter {{ {ONE}, spin = 1, {uses} }}");
    let mut scene = Scene::on(tier, &script("show { n = 1 }"));
    scene.run(3).files.insert("main.lua", script("fx.spin_drag { drag = 60 }, show { n = 2 }"));
    let rows = scene.run(1).rows();
    assert!(matches!(scene.events[..], [Event::Reloaded { .. }]));
    assert_eq!((rows.len(), rows[0]["out"]), (1, 2.0));
    assert_near(rows[0]["age"], 4.0 / 60.0, 1e-5);
    assert_near(rows[0]["spin"], (-1.0_f64).exp(), 1e-3);
}

#[test]
fn collisions_deaths_and_the_points_of_a_beam_have_rules_too() {
    let script = "local tell = fx.behavior { params = { word = 'none' },
          on_collide = function(p, hit, e, b) e:signal(b.word .. ' hits') end, on_death = function(p, e, b) e:signal(b.word .. ' dies') end }
        local lift = fx.behavior { params = { by = 0 }, point = function(p, e, b) p.y -= b.by end }
        return fx.effect { preview = { colliders = { { line = { 0, 370, 1280, 370 } } } },
          fx.emitter { burst = 1, lifetime = 0.2, direction = math.pi / 2, speed = 300, tell { word = 'hail' } },
          fx.beam { name = 'beam', from = { 0, 0 }, to = { 100, 0 }, nodes = 0, density = 2, lift { by = fx.curve(0, 8) } } }";
    on_both_tiers(script, |scene| {
        let heights: Vec<f64> = scene.run(20).of("beam").iter().map(|point| point["y"]).collect();
        assert_eq!(heights, [0.0, -4.0, -8.0]);
        assert_eq!(scene.signals().iter().map(|signal| signal.0).collect::<Vec<_>>(), ["hail hits", "hail dies"]);
    });
}

#[test]
fn a_mistake_is_reported_at_the_line_that_makes_it() {
    let cases = [
        ("fx.attract { strenght = 5 }", "strength"),
        ("fx.attract { strength = 'much' }", "a number"),
        ("fx.attract { at = fx.curve(0, 1) }", "at"),
        ("fx.attract { strength = fx.param 'none' }", "none"),
        ("fx.attract { strength = function() return 'much' end }", "a number"),
        ("fx.attract", "needs its braces"),
        ("fx.toss { emit = 'nothing', speed = 1 }", "nothing"),
        ("fx.lit { normals = 'none.png' }", "none.png"),
        ("fx.palette { colors = {} }", "1 to 256"),
        ("fx.behavior { spawn = function(p, e, b) p.x = b.none end } {}", "no param 'none'"),
        ("fx.behavior { updat = print } {}", "update"),
        ("fx.behavior { attrs = { x = 1 } } {}", "'x'"),
    ];
    for (listed, words) in cases {
        let error = failure(&format!("return fx.emitter {{ {ONE},\n\n{listed} }}"));
        assert!(error.message().contains(words), "{listed}: {error}");
        // A function is not a table, so it has no line of its own.
        assert!(error.line() == Some(3) || listed == "fx.attract", "{listed}: {error}");
    }
    let too_many = failure("return fx.emitter { table.create(25, fx.wave {}) }");
    assert!(too_many.message().contains("24"), "{too_many}");
}

#[test]
fn a_module_brings_its_own_image() {
    let image = crate::pixels::png_of(5, 5, |_, _| [255; 4]);
    let files: [(&str, &[u8]); 3] = [
        ("main.lua", b"return require 'pack.spark'"),
        ("pack/spark.lua", b"return fx.emitter { burst = 1, texture = fx.path 'spark.png' }"),
        ("pack/spark.png", &image),
    ];
    assert_eq!(Scene::with(config(), &files).unwrap().run(1).rows()[0]["drawn.width"], 5.0);
}
