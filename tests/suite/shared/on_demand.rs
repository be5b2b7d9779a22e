//! An effect is given only the shared values that it reads, and can't tell.

use moonspark::{Tier, Value};

use super::reading;
use crate::support::{Scene, config, on_both_tiers};

fn foes(count: i32) -> Value {
    (0..count).map(|x| Value::map([("x", x), ("y", x)])).collect::<Vec<_>>().into()
}

/// A scene whose VM has no room for `foes`, which is shared.
fn beside_a_huge_list(tier: Tier, script: &str) -> Scene {
    let mut config = config();
    config.limits.lua_memory = 2 << 20;
    let mut scene = Scene::on_with(tier, config, script);
    scene.runtime.share("foes", foes(40_000)).unwrap();
    scene
}

#[test]
fn a_value_that_is_not_read_takes_no_lua_memory() {
    let reads = ["return e.shared.wind", "local all = e.shared return all['wi' .. 'nd'] + (all.missing or 0)"];
    for (tier, read) in [Tier::Lua, Tier::Simd].into_iter().flat_map(|tier| reads.map(|read| (tier, read))) {
        let mut scene = beside_a_huge_list(tier, &reading(read));
        for wind in 1..4 {
            scene.runtime.share("wind", wind).unwrap();
            assert_eq!(scene.run(1).rows()[0]["got"], f64::from(wind));
        }
    }
}

#[test]
fn a_value_that_is_no_longer_read_is_no_longer_copied() {
    let mut scene = beside_a_huge_list(
        Tier::Lua,
        "return fx.effect { start = function(e) e:signal('saw', #e.shared.foes) end, tick = function() end }",
    );
    scene.runtime.share("foes", foes(3)).unwrap();
    scene.run(1).runtime.share("foes", foes(40_000)).unwrap();
    assert_eq!(scene.run(2).signals(), [("saw", &3.into())]);
}

#[test]
fn a_value_that_does_not_fit_is_an_error_that_cannot_be_caught() {
    for read in ["return e.shared.foes", "for _ in e.shared do end", "return next(e.shared)"] {
        let script = format!("return fx.effect {{ tick = function(e) pcall(function() {read} end) end }}");
        let error = beside_a_huge_list(Tier::Lua, &script).try_run(1).err().unwrap();
        assert!(error.message().contains("(lua_memory)"), "{error}");
    }
}

#[test]
fn every_way_of_going_through_the_table_sees_every_name() {
    let sum_over = |each: &str| format!("local sum = 0 for _, value in {each} do sum += value end return sum");
    let compiled = ["e.shared", "pairs(e.shared)", "next, e.shared"].map(sum_over);
    let others = [
        sum_over("table.clone(e.shared)"),
        "local key, sum = next(e.shared), 0 while key do sum += e.shared[key] key = next(e.shared, key) end return sum"
            .into(),
        "return (rawget(e.shared, 'a') or 0) + (rawget(e.shared, 'b') or 0) + (rawget(e.shared, 'c') or 0)".into(),
    ];
    let in_the_vm = compiled.iter().chain(&others).map(|read| (Tier::Lua, read));
    for (tier, read) in in_the_vm.chain(compiled.iter().map(|read| (Tier::Simd, read))) {
        let mut scene = Scene::on(tier, &reading(read));
        scene.runtime.share("a", 1).unwrap();
        for (name, value, wanted) in
            [("b", 2.into(), 3.0), ("c", 4.into(), 7.0), ("a", Value::Nil, 6.0), ("b", 8.into(), 12.0)]
        {
            scene.runtime.share(name, value).unwrap();
            assert_eq!(scene.run(1).rows()[0]["got"], wanted);
        }
    }
}

#[test]
fn the_table_can_be_an_item_of_a_long_list() {
    let script = "local sources = table.create(100, { wind = -1 })
        return fx.effect { start = function(e) sources[1] = e.shared end,
          fx.emitter { burst = 1, lifetime = 99, attrs = { got = 0 }, update = function(p) p.got = sources[p.id + 1].wind end } }";
    on_both_tiers(script, |scene| {
        for wind in 1..4 {
            scene.runtime.share("wind", wind).unwrap();
            assert_eq!(scene.run(1).rows()[0]["got"], f64::from(wind));
        }
    });
}

#[test]
fn the_whole_table_can_be_signalled_and_kept_through_a_reload() {
    let all = Value::map([("a", 1), ("b", 2)]);
    for (keep, sent) in [("", "e.shared"), ("e.state.kept = e.shared", "e.state.kept")] {
        let mut scene = Scene::new(&format!(
            "return fx.effect {{ start = function(e) {keep} end, tick = function(e) if e.state.is_due then e:signal('all', {sent}) end e.state.is_due = true end,
               preview = {{ shared = {{ a = 1, b = 2 }} }} }}"
        ));
        let effect = scene.effect;
        scene.run(1).runtime.reload(effect).unwrap();
        assert_eq!(scene.run(1).signals(), [("all", &all)]);
    }
}

#[test]
fn a_name_that_was_missing_is_seen_once_it_is_set_and_a_list_is_one_table_in_a_step() {
    let script = reading("return if e.shared.list and e.shared.list == e.shared.list then e.shared.list[1] else -1");
    on_both_tiers(&script, |scene| {
        for first in [None, Some(1), Some(2), None, None, Some(3)] {
            scene.runtime.share("list", first.map_or(Value::Nil, |first: i32| vec![first.into()].into())).unwrap();
            // Another name takes the place that `list` has left.
            scene.runtime.share("other", if first.is_none() { 9.into() } else { Value::Nil }).unwrap();
            assert_eq!(scene.run(1).rows()[0]["got"], f64::from(first.unwrap_or(-1)));
        }
    });
}
