//! What compiled rules do outside their particle: writes, prints, strings, changing tables, and falls to the VM.

use moonspark::{Play, RuleStats, Tier, Value};

use crate::{
    rules::{on_both, on_tier},
    support::{Scene, assert_fails, config, log::logged, moonspark, rows},
};

fn first_rule(scene: &Scene) -> RuleStats {
    scene.runtime.effect(scene.effect).unwrap().emitters()[0].rules[0].clone()
}

fn numbers_signalled(scene: &Scene) -> Vec<f64> {
    scene.signals().iter().map(|signal| signal.1.as_number().unwrap()).collect()
}

/// An effect of 40 particles whose `tick` signals what `report` is, before each step's `update`.
fn reporting(outside: &str, update: &str, report: &str) -> String {
    format!(
        "{outside}
        return fx.effect {{ tick = function(e) e:signal('report', {report} or -1) end,
          start = function(e) e.state.total = 0 end,
          fx.emitter {{ burst = 40, lifetime = 9, update = function(p, dt, e) {update} end }} }}"
    )
}

#[test]
fn the_outside_is_left_as_lua_would_leave_it() {
    let cases = [
        ("", "last = p.id * 2 p.x = last", "last", [-1, 78, 78]),
        ("local last", "if p.id % 7 == 3 then last = p.id end", "last", [-1, 38, 38]),
        ("local s = {}", "s.x, s[1] = p.id, 1 p.x = s.x + s[1]", "s.x", [-1, 39, 39]),
        ("local s = {} local t = s", "s.x = p.id p.x = t.x", "t.x", [-1, 39, 39]),
        ("", "at = { x = p.id } p.x = at.x", "at and at.x", [-1, 39, 39]),
        ("", "e.state.total += 1", "e.state.total", [0, 40, 80]),
        ("", "if p.id < 5 then e.state.total -= p.id end", "e.state.total", [0, -10, -20]),
        ("", "for i = 1, p.id do e.state.total += 1 end", "e.state.total", [0, 780, 1560]),
        ("", "e.state.n = (e.state.n or 100) + 1", "e.state.n", [-1, 140, 180]),
        ("local low = 7", "low = math.min(low, 20 - p.id)", "low", [7, -19, -19]),
        ("local high", "if not high or p.id % 9 > high then high = p.id % 9 end", "high", [-1, 8, 8]),
    ];
    for (outside, update, report, wanted) in cases {
        let scene = on_both(&reporting(outside, update, report), 3);
        assert_eq!(numbers_signalled(&scene), wanted.map(f64::from), "{update}");
        assert_eq!(first_rule(&scene).vm_calls, 0, "{update}");
    }
}

/// A C++ compiler that fused them in Luau would leave the product's rounding error, which is negative here.
#[test]
fn a_remainder_rounds_its_product_before_it_subtracts() {
    let update = "p.x = (1 % tenth) * 1e20";
    let mut scene = on_both(&reporting("tenth = tonumber('0.1')", update, "1 % tenth"), 1);
    assert_eq!(numbers_signalled(&scene), [0.0]);
    assert_eq!(scene.rows()[0]["x"], 0.0);
}

#[test]
fn a_local_bound_for_a_field_has_the_value_that_a_later_call_leaves_it() {
    let update = "local b, t = 1, {} local function set() b = 5 return 0 end t.x, t.y = b, set() p.x = t.x";
    let mut scene = Scene::new(&reporting("", update, "0"));
    assert_eq!(scene.run(1).rows()[0]["x"], 5.0);
}

#[test]
fn each_instance_sees_what_the_rules_of_the_one_before_wrote() {
    let script = reporting("local count = 0", "count += 1 e.state.total += 1", "count * 1000 + e.state.total");
    let mut scene = Scene::new(&script);
    scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    assert_eq!(numbers_signalled(scene.run(2)), [0.0, 40_000.0, 80_040.0, 120_040.0]);
    assert_eq!(first_rule(&scene).vm_calls, 0);
}

#[test]
fn a_rule_sees_every_way_of_changing_a_table() {
    let changes = [
        "list[2] = 9",
        "list[2] += 7",
        "local alias = list alias[1], alias[2] = 1, 9",
        "holder.list[2] = 9",
        "rawset(list, 2, 9)",
        "table.insert(list, 2, 9)",
        "list[3] = 9 table.remove(list, 2)",
        "table.move({ 9 }, 1, 1, 2, list)",
        "table.clear(list) list[2] = 9",
        "list[1] = 9 list[100] = 99 table.sort(list, function(a, b) return a % 9 == 0 and a > b end) list[2] = 9",
        "list[2] = nil setmetatable(list, { __index = function() return 9 end })",
        "coroutine.wrap(function() list[2] = 9 end)()",
        "pcall(rawset, list, 2, 9)",
        "setmetatable({}, { __newindex = list })[2] = 9",
        "list = { 1, 9 }",
    ];
    for length in [3, 100] {
        for change in changes.iter().filter(|change| length == 100 || !change.contains("sort")) {
            let script = format!(
                "local list = {{}} for i = 1, {length} do list[i] = i end local holder = {{ list = list }}
                return fx.effect {{ tick = function(e) if e.time > 0.04 and e.time < 0.06 then {change} end end,
                  fx.emitter {{ burst = 1, update = function(p) p.x = list[p.id + 2] end }} }}"
            );
            let mut scene = Scene::new(&script);
            assert_eq!([scene.run(2).rows()[0]["x"], scene.run(1).rows()[0]["x"]], [2.0, 9.0], "{change}, {length}");
        }
    }
}

#[test]
fn a_replaced_built_in_is_the_one_that_runs() {
    for change in ["math.abs = seven", "math = { abs = seven }", "_G['ma' .. 'th'].abs = seven"] {
        let script = format!(
            "local function seven() return 7 end
            return fx.effect {{ tick = function(e) if e.time > 0.02 then {change} end end,
              fx.emitter {{ burst = 1, update = function(p) p.x = math.abs(p.id - 2) end }} }}"
        );
        assert_eq!([1, 2].map(|steps| on_both(&script, steps).rows()[0]["x"]), [2.0, 7.0], "{change}");
    }
}

#[test]
fn a_list_may_have_another_length_in_every_step() {
    for walk in ["_, well in ipairs(wells)", "_, well in pairs(wells)", "i = 1, #wells"] {
        let script = format!(
            "local wells = {{}}
            return fx.effect {{ tick = function() table.insert(wells, {{ mass = #wells + 1 }}) end,
              fx.emitter {{ burst = 1, lifetime = 9, update = function(p)
                p.x = 0 for {walk} do p.x += (well or wells[i]).mass end
              end }} }}"
        );
        let mut scene = on_both(&script, 100);
        assert_eq!(scene.rows()[0]["x"], 5050.0);
        assert_eq!(first_rule(&scene).vm_calls, 0, "{walk}");
    }
}

#[test]
fn a_curve_or_gradient_refuses_what_it_would_ignore() {
    let cases = [
        ("fx.curve { { 0, 1 }, { 1, 0, easing = 'out' } }", "unknown key 'easing' in a key"),
        ("fx.gradient { { 0, '#fff', alpha = 0.5 }, { 1, '#f00' } }", "unknown key 'alpha' in a key"),
        ("fx.curve { { 0, 1 }, { 1, 0 }, easing = 'out' }", "unknown key 'easing' in a curve"),
        ("fx.curve { 0, 1, ease = 'in', loop = true }", "unknown key 'loop' in a curve"),
        ("fx.curve({ { 0, 1 }, { 1, 0 } }, 'out')", "the only argument"),
    ];
    for (curve, words) in cases {
        assert_fails(&format!("local curve = {curve} return fx.emitter {{}}"), words);
        assert_fails(
            &format!("return fx.emitter {{ burst = 1, spawn = function(p) p.x = ({curve})(0.5) end }}"),
            words,
        );
    }
    let made_in_a_rule = "p.x = fx.curve { { 0, 0 }, { 1, 8 }, ease = 'in' }(0.5)";
    assert_eq!(on_both(&reporting("", made_in_a_rule, "0"), 1).rows()[0]["x"], 2.0);
}

#[test]
fn prints_come_in_order_from_compiled_rules() {
    let script =
        "return fx.effect { tick = function() print('tick') end, fx.emitter { burst = 20, attrs = { mode = 'a' },
        update = function(p)
          if p.id % 9 ~= 0 then return end
          for i = 1, p.id // 9 do print(i) end
          print('id ' .. p.id, p.id > 0, nil, string.format('%.1f', p.id / 2), `{p.mode}{p.id}`)
        end } }";
    let [vm, compiled] =
        [Tier::Lua, Tier::Simd].map(|tier| logged(|| on_tier(Some(tier), &[("main.lua", script.as_bytes())], 1)).lines);
    let said: Vec<&str> = compiled.iter().map(|line| line.split_once(": ").unwrap().1).collect();
    assert_eq!(
        said,
        ["tick", "id 0 false nil 0.0 a0", "1", "id 9 true nil 4.5 a9", "1", "2", "id 18 true nil 9.0 a18"]
    );
    assert_eq!(vm, compiled);
}

fn modes(scene: &mut Scene) -> Vec<Value> {
    let mut modes = Vec::new();
    scene.instance().for_each_particle(|p| modes.extend(p.attrs().map(|attr| attr.1)));
    modes
}

#[test]
fn string_attributes_hold_states_through_a_reload() {
    let script = "local after = { rise = 'hang', hang = 'fall' }
        return fx.effect { start = function(e) e:emit('main', 1, { mode = 'hang' }) end,
          fx.emitter { burst = 2, attrs = { mode = 'rise' }, update = function(p)
            if p.id > 0 then p.mode = after[p.mode] or p.mode end
            p.x = p.mode == 'fall' and 1 or 0
          end } }";
    let mut scene = on_both(script, 1);
    let wanted = ["rise", "hang", "fall"].map(Value::from);
    assert_eq!(modes(&mut scene), wanted);
    assert_eq!(first_rule(&scene).vm_calls, 0);
    scene.files.insert("main.lua", "return fx.emitter { attrs = { mode = 'other' } }");
    scene.runtime.reload(scene.effect).unwrap();
    assert_eq!(modes(scene.run(1)), wanted);
}

#[test]
fn an_emitter_holds_256_strings_and_no_more() {
    let script = |count: u32| {
        format!(
            "local names = {{}} for i = 0, 999 do names[i] = 'n' .. i end
            return fx.emitter {{ burst = {count}, attrs = {{ name = 'n0' }},\n spawn = function(p) p.name = names[p.id] end }}"
        )
    };
    for tier in [Some(Tier::Lua), None] {
        let mut scene = on_tier(tier, &[("main.lua", script(256).as_bytes())], 1).unwrap();
        assert_eq!(modes(&mut scene)[255], "n255".into());
        let error = on_tier(tier, &[("main.lua", script(257).as_bytes())], 1).err().unwrap();
        assert!(error.line() == Some(3) && error.message().contains("256"), "{error}");
    }
}

#[test]
fn an_effect_s_own_bit_module_wins() {
    let main =
        "local bit = require 'bit' return fx.emitter { burst = 1, spawn = function(p) p.x = bit.band(6, 3) end }";
    let own = "return { band = function() return 9 end }";
    let files = [("main.lua", main.as_bytes()), ("bit.lua", own.as_bytes())];
    let x = |files| on_tier(Some(Tier::Simd), files, 1).unwrap().rows()[0]["x"];
    assert_eq!([x(&files[..1]), x(&files)], [2.0, 9.0]);
}

#[test]
fn an_effect_says_which_rule_is_in_the_vm_and_why() {
    let mut scene = Scene::new(
        "return fx.emitter { burst = 1,
          spawn = function(p) print(p.x) end,
          on_death = function(p) pcall(print, p.x) end }",
    );
    scene.run(1);
    let effect = scene.runtime.effect(scene.effect).unwrap();
    let [spawn, on_death] = &effect.emitters()[0].rules[..] else { panic!("not two rules") };
    assert_eq!((spawn.name, spawn.tier, spawn.line, &spawn.reason), ("spawn", Tier::Simd, 2, &None));
    assert_eq!((on_death.name, on_death.tier), ("on_death", Tier::Lua));
    assert_eq!(on_death.reason.as_ref().unwrap().line(), Some(3));
    assert_eq!(effect.warnings().iter().map(|warning| warning.line()).collect::<Vec<_>>(), [Some(3)]);
}

/// The VM generates machine code for a rule that keeps running there.
#[test]
fn a_long_stay_in_the_vm_keeps_its_results_its_errors_and_its_limits() {
    let faults = [
        ("p.x = nil + 1", "arithmetic"),
        ("p.x = 'far'", "must be a number"),
        ("local t = {} for i = 1, 1e9 do t[i] = string.rep('x', 1e7) .. i end", "(lua_memory)"),
    ];
    for (fault, words) in faults {
        let script = format!(
            "return fx.emitter {{ burst = 500, lifetime = 9, speed = 50, update = function(p)
              p.vx, p.alpha = p.vx + fx.noise(p.y / 9) + fx.random(-1, 1), p.t
              if p.age > 0.17 then {fault} end
            end }}"
        );
        let [interpreted, generated] = [false, true].map(|machine_code| {
            let mut config = config();
            config.tier = Some(Tier::Lua);
            config.machine_code &= machine_code;
            let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap();
            let rows = scene.run(10).rows();
            let error = scene.try_run(1).err().unwrap();
            assert!(error.line() == Some(3) && error.message().contains(words), "{error}");
            rows
        });
        assert_eq!(interpreted, generated);
    }
}

const FALLS_LATER: &str = "local helper = function(x) return x end
    return fx.effect { tick = function(e) if e.time > 0.5 then helper = string.len end if e.time > 1 then helper = math.abs end end,
      fx.emitter { burst = 3, lifetime = 9, update = function(p)
        p.x = helper(p.id)
      end } }";

#[test]
fn a_fall_to_the_vm_stays_in_the_statistics_and_the_warnings() {
    let mut scene = Scene::new(FALLS_LATER);
    assert_eq!(first_rule(scene.run(30)).fallbacks, []);
    let rule = first_rule(scene.run(40));
    assert_eq!((rule.tier, rule.vm_calls), (Tier::Simd, 90));
    assert_eq!(rule.fallbacks.iter().map(|reason| reason.line()).collect::<Vec<_>>(), [Some(4)]);
    let warnings = scene.runtime.effect(scene.effect).unwrap().warnings();
    assert!(warnings.iter().any(|warning| warning.to_string().starts_with("main.lua:4: update runs in the Lua VM")));
    assert_eq!(rows(&mut scene.runtime, scene.id)[2]["x"], 2.0);
}

#[test]
fn a_fall_to_the_vm_is_logged_once_and_check_reports_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.lua"), FALLS_LATER).unwrap();
    for args in [&["dump", "a.lua", "--steps", "90"][..], &["check", "a.lua"]] {
        let said = String::from_utf8(moonspark(folder.path()).args(args).output().unwrap().stderr).unwrap();
        assert_eq!(said.matches("a.lua:4: update runs in the Lua VM").count(), 1, "{said}");
    }
}
