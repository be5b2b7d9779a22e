//! `e.shared`, and fields.

mod on_demand;

use moonspark::{Error, Field, Runtime, Value};

use crate::support::{Scene, assert_fails, assert_near, config, on_both_tiers};

fn reading(expression: &str) -> String {
    format!(
        "local function read(e, p) {expression} end
         return fx.emitter {{ burst = 1, lifetime = 99, attrs = {{ got = 0 }}, update = function(p, dt, e) p.got = read(e, p) end }}"
    )
}

#[test]
fn a_value_is_seen_from_the_next_step_until_it_is_removed() {
    on_both_tiers(&reading("return e.shared.wind and e.shared.wind.x or e.shared.other or -1"), |scene| {
        assert_eq!(scene.run(1).rows()[0]["got"], -1.0);
        for (name, value, wanted) in [
            ("wind", Value::map([("x", 3)]), 3.0),
            ("wind", Value::map([("x", 4)]), 4.0),
            ("wind", Value::Nil, -1.0),
            ("other", 5.into(), 5.0),
            ("other", 6.into(), 6.0),
        ] {
            scene.runtime.share(name, value).unwrap();
            assert_eq!(scene.run(1).rows()[0]["got"], wanted);
        }
    });
}

#[test]
fn a_list_may_have_another_length_in_every_step_and_stays_compiled() {
    let mut scene =
        Scene::new(&reading("local sum = 0 for _, foe in ipairs(e.shared.foes) do sum += foe.x end return sum"));
    for count in (0..100).chain([3, 0]) {
        scene.runtime.share("foes", (1..=count).map(|x| Value::map([("x", x)])).collect::<Vec<_>>()).unwrap();
        assert_eq!(scene.run(1).rows()[0]["got"], f64::from(count * (count + 1) / 2));
    }
    assert_eq!(scene.runtime.effect(scene.effect).unwrap().emitters()[0].rules[0].vm_calls, 0);
}

#[test]
fn keys_and_tick_follow_it_too_and_so_does_a_reloaded_effect() {
    let script = "return fx.effect { tick = function(e) e:signal('saw', e.shared.size) end,
        fx.emitter { rate = 60, size = function(e) return e.shared.size end } }";
    on_both_tiers(script, |scene| {
        for size in [2, 3, 4] {
            scene.runtime.share("size", size).unwrap();
            assert_eq!(scene.run(1).rows().last().unwrap()["size"], f64::from(size));
            assert_eq!(*scene.signals().last().unwrap().1, size.into());
            scene.runtime.reload(scene.effect).unwrap();
        }
    });
}

#[test]
fn a_field_is_blended_between_centres_level_beyond_and_can_be_rewritten() {
    let script =
        reading("local a, b = e.shared.flow(p.x, p.y) return a + 100 * b + 10000 * select('#', e.shared.flow(0, 0))");
    on_both_tiers(&script, |scene| {
        for (left, scale, wanted) in [(540.0, 1.0, 2.0 + 550.0), (590.0, 2.0, 2.0 + 1100.0), (-9e3, 1.0, 3.0 + 550.0)] {
            let values = [0.0, 5.0, 2.0, 5.0, 2.0, 6.0, 4.0, 6.0].map(|value| value * scale);
            let field = Field::new(2, 2, [left, 260.0], [left + 200.0, 460.0], &values).unwrap();
            scene.runtime.share_field("flow", &field).unwrap();
            assert_near(scene.run(1).rows()[0]["got"], 20_000.0 + wanted, 0.01);
        }
    });
}

#[test]
fn a_field_moves_with_the_origin_and_is_placed_in_the_hosts_units() {
    let mut config = config();
    (config.pixels_per_unit, config.y_up) = (10.0, true);
    let mut scene = Scene::with(config, &[("main.lua", reading("return e.shared.heat(p.x, p.y)").as_bytes())]).unwrap();
    // The instance is at the centre of the top cell.
    scene.runtime.share_field("heat", &Field::new(1, 2, [630.0, 330.0], [650.0, 370.0], &[7.0, 0.0]).unwrap()).unwrap();
    assert_near(scene.run(1).rows()[0]["got"], 7.0, 1e-3);
    scene.runtime.shift_origin([100.0, 300.0]).unwrap();
    assert_near(scene.run(1).rows()[0]["got"], 7.0, 1e-3);
}

#[test]
fn a_preview_gives_way_to_the_host() {
    let mut scene = Scene::new(
        "return fx.effect { tick = function(e) e:signal('saw', e.shared.a + e.shared.b) end,
           preview = { shared = { a = 1 }, drive = function(host) host:share('b', 10) end } }",
    );
    scene.run(1).runtime.share("b", 20).unwrap();
    assert_eq!(scene.run(1).signals(), [("saw", &11.into()), ("saw", &21.into())]);
}

#[test]
fn a_script_cannot_change_it() {
    for write in ["e.shared.a = 1", "e.shared.list[1] = 2", "e.shared = {}", "table.insert(e.shared.list, 1)"] {
        let script = format!(
            "return fx.effect {{ preview = {{ shared = {{ list = {{ 1 }} }} }},
               fx.emitter {{ burst = 1, update = function(p, dt, e) {write} end }} }}"
        );
        assert_fails(&script, "main.lua:2: ");
    }
}

#[test]
fn bad_values_are_refused_and_change_nothing() {
    let mut config = config();
    (config.limits.shared_bytes, config.limits.field_bytes) = (1000, 16);
    let mut scene = Scene::with(config, &[("main.lua", reading("return e.shared.a").as_bytes())]).unwrap();
    let runtime: &mut Runtime = &mut scene.runtime;
    runtime.share("a", 1).unwrap();
    assert!(matches!(runtime.share("a", vec![f64::NAN.into()]), Err(Error::Invalid(_))));
    assert!(matches!(runtime.share("a", "x".repeat(1000)), Err(Error::Limit(_))));
    let field = |columns, right, values: &[f32]| Field::new(columns, 1, [0.0; 2], [right, 1.0], values);
    assert!(matches!(runtime.share_field("a", &field(5, 1.0, &[0.0; 5]).unwrap()), Err(Error::Limit(_))));
    for bad in [
        field(2, 1.0, &[0.0; 3]),
        field(1, 1.0, &[0.0; 5]),
        field(1, 0.0, &[0.0]),
        field(1, 1.0, &[f32::NAN]),
        field(0, 1.0, &[]),
    ] {
        assert!(matches!(bad, Err(Error::Invalid(_))));
    }
    assert_eq!(scene.run(1).rows()[0]["got"], 1.0);
    assert_fails(
        "return fx.effect { preview = { shared = { a = fx.field { columns = 1, rows = 1 } } } }",
        "a field's 'rect'",
    );
}
