//! Rules mean the same on both tiers.

#[cfg(not(target_family = "wasm"))]
mod precision;

use moonspark::{Diagnostic, Play, Tier};

use crate::support::{Row, Scene, assert_near, config, rows};

pub fn on_tier(tier: Option<Tier>, files: &[(&str, &[u8])], steps: u32) -> Result<Scene, Diagnostic> {
    let mut config = config();
    config.tier = tier;
    let mut scene = Scene::with(config, files)?;
    scene.try_run(steps)?;
    Ok(scene)
}

#[track_caller]
fn assert_alike(vm: &[Row], compiled: &[Row], what: &str) {
    assert_eq!(vm.len(), compiled.len(), "{what}");
    for (a, b) in vm.iter().zip(compiled) {
        let alike =
            |(name, &value): (&String, &f64)| value == b[name] || (value - b[name]).abs() <= 1e-3 + 1e-5 * value.abs();
        assert!((&a.emitter, a.id) == (&b.emitter, b.id) && a.values.iter().all(alike), "{what}:\n{a:?}\n{b:?}");
    }
}

/// Runs a script on both tiers, and gives the compiled one once they are found to agree.
#[track_caller]
pub fn on_both(script: &str, steps: u32) -> Scene {
    let [mut vm, mut compiled] = [Tier::Lua, Tier::Simd].map(|tier| {
        on_tier(Some(tier), &[("main.lua", script.as_bytes())], steps).unwrap_or_else(|error| panic!("{error:#}"))
    });
    assert_alike(&vm.rows(), &compiled.rows(), script);
    assert_eq!(vm.signals(), compiled.signals());
    compiled
}

/// The path and the text of each file in `tests/rules`.
#[cfg(not(target_family = "wasm"))]
fn lua_files() -> Vec<(String, String)> {
    let paths = crate::support::repository("tests/rules").read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

#[cfg(target_family = "wasm")]
fn lua_files() -> Vec<(String, String)> {
    static FOLDER: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/rules");
    FOLDER.files().map(|file| (file.path().display().to_string(), file.contents_utf8().unwrap().into())).collect()
}

/// Each file in `tests/rules` returns a function of a particle and its id. It asserts what it expects, and its first
/// line may say that it stays in the VM, or fails.
#[test]
fn lua_files_give_their_result_on_both_tiers() {
    const MAIN: &str = "local case = require 'case'
        return fx.emitter { burst = 40, attrs = { out = 0 }, update = function(p) p.out = case(p, p.id) end }";
    let cases = lua_files();
    assert!(cases.len() > 10);
    for (what, case) in cases {
        let files = [("main.lua", MAIN.as_bytes()), ("case.lua", case.as_bytes())];
        let results = [Some(Tier::Lua), None].map(|tier| on_tier(tier, &files, 2));
        let header = case.lines().next().unwrap();
        if let Some((line, words)) = header.strip_prefix("-- error: line ").and_then(|rest| rest.split_once(", ")) {
            for result in results {
                let error = result.err().unwrap_or_else(|| panic!("{what} ran")).to_string();
                assert!(error.starts_with(&format!("case.lua:{line}: ")) && error.contains(words), "{what}: {error}");
            }
            continue;
        }
        let [mut vm, mut compiled] = results.map(|result| result.unwrap_or_else(|error| panic!("{what}: {error:#}")));
        assert_alike(&vm.rows(), &compiled.rows(), &what);
        let rule = compiled.runtime.effect(compiled.effect).unwrap().emitters()[0].rules[0].clone();
        let line = header.strip_prefix("-- tier: lua, line ").map(|line| line.parse().unwrap());
        assert_eq!(rule.fallbacks.first().and_then(Diagnostic::line), line, "{what}: {rule:?}");
        assert_eq!(rule.vm_calls > 0, line.is_some(), "{what}: {rule:?}");
    }
}

#[test]
fn rules_see_what_tick_changed_in_the_same_step() {
    let script = "local gust, shared = 0, { list = {} }
        local function shape(v) return v end
        return fx.effect {
          tick = function(e)
            gust, WIND = gust + 1, gust * 2
            table.insert(shared.list, 1)
            e.state.target = gust > 2 and { x = 1000 } or nil
            if gust == 4 then shape = function(v) return -v end end
          end,
          fx.emitter { burst = 1, attrs = { sum = 0 }, update = function(p, dt, e)
            p.sum += shape(gust) + WIND + (e.state.target and e.state.target.x or 0)
            for _, one in ipairs(shared.list) do p.sum += one * 100 end
          end } }";
    assert_eq!(on_both(script, 4).rows()[0]["sum"], f64::from((1 + 2 + 3 - 4) + 12 + 2000 + 1000));
}

#[test]
fn each_instance_has_its_own_state_and_params_but_shares_file_variables() {
    let mut scene = Scene::new(
        "local played = 0
        return fx.effect { params = { n = 2 }, start = function(e) played += 1 e.state.order = played end,
          fx.emitter { burst = 1, attrs = { out = 0 }, update = function(p, dt, e)
            p.out = e.state.order * 100 + played * 10
            for _ = 1, e.params.n do p.out += 1 end
          end } }",
    );
    let second = scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    scene.runtime.instance(second).unwrap().set("n", 5).unwrap();
    assert_eq!([scene.run(1).rows()[0]["out"], rows(&mut scene.runtime, second)[0]["out"]], [112.0, 225.0]);
}

#[test]
fn a_rule_whose_shape_keeps_changing_moves_to_the_vm_and_stays_right() {
    let mut scene = Scene::new(
        "local n, key, values = 0, nil, {}
        return fx.effect { tick = function() n += 1 key = 'k' .. n values[key] = n end,
          fx.emitter { burst = 1, lifetime = 9, attrs = { out = 0 }, update = function(p) p.out += values[key] end } }",
    );
    assert_eq!(scene.run(100).rows()[0]["out"], 5050.0);
    assert_eq!(scene.runtime.effect(scene.effect).unwrap().emitters()[0].rules[0].tier, Tier::Lua);
}

#[test]
fn what_does_not_depend_on_the_particle_is_computed_in_doubles() {
    let script =
        "return fx.emitter { burst = 1, update = function(p, dt, e) p.x = math.sin((e.time + 2592000) * 10) end }";
    assert_near(on_both(script, 3).rows()[0]["x"], ((0.05f64 + 2_592_000.0) * 10.0).sin(), 1e-6);
}

#[test]
fn a_written_age_runs_on_from_there_and_t_follows_at_once() {
    let script = "return fx.emitter { burst = 2, lifetime = 2, update = function(p, dt, e)
        if p.id == 1 and e.time < 0.02 then p.age = 1.5 end
        p.alpha = p.t
      end }";
    assert_eq!(on_both(script, 1).rows()[1]["alpha"], 0.75);
    assert_eq!([30, 31].map(|steps| on_both(script, steps).rows().len()), [2, 1]);
}

#[test]
fn births_signals_and_stops_from_rules_keep_their_order() {
    let script = "return fx.effect {
        fx.emitter { name = 'parent', burst = 3, lifetime = 9,
          spawn = function(p) p.x = p.index if p.index == 1 then p:kill() end end,
          update = function(p, dt, e)
            p:emit('child', 1, { tag = p.id, speed = fx.range(5, 5), direction = 0 })
            if p.id == 2 then e:emit('child', 1, { tag = 9 }) p:teleport(7, 8) e:signal('at', { p.x, deep = { ok = true } }) e:stop() end
            p:kill()
          end,
          on_death = function(p) p:emit('child', 1, { tag = 20 + p.id }) end },
        fx.emitter { name = 'child', attrs = { tag = -1 } } }";
    let mut scene = on_both(script, 2);
    let children: Vec<_> = scene.rows().iter().map(|p| (p["tag"], p["x"].floor(), p["vx"])).collect();
    assert_eq!(
        children,
        [(0.0, 0.0, 5.0), (2.0, 2.0, 5.0), (20.0, 0.0, 0.0), (21.0, 1.0, 0.0), (22.0, 7.0, 0.0), (9.0, 640.0, 0.0)]
    );
    assert_eq!(scene.signals()[0].1.get("1"), Some(&7.into()));
}

#[test]
fn both_tiers_draw_the_same_between_steps() {
    let script = "return fx.emitter { rate = 90, speed = 100, spin = 3, update = function(p)
        p.x, p.rotation, p.scale_y = p.x + 2, p.rotation + 1, p.scale_y + 1
        if p.id % 2 == 0 then p:teleport(p.x + 50, p.y) end
      end }";
    let [vm, compiled] = [Tier::Lua, Tier::Simd].map(|tier| {
        let mut frame = moonspark::Frame::new();
        on_tier(Some(tier), &[("main.lua", script.as_bytes())], 5).unwrap().runtime.write_frame_at(&mut frame, 0.25);
        frame.sprites().iter().flat_map(|s| [s.position[0], s.position[1], s.size[1], s.rotation]).collect::<Vec<_>>()
    });
    assert_eq!(vm.len(), 32);
    vm.iter().zip(compiled).for_each(|(&a, b)| assert_near(a, b.into(), 1e-3));
}

#[test]
fn forcing_simd_names_the_line_that_does_not_compile() {
    let script = "return fx.emitter { on_death = function(p)\n pcall(error) end }";
    let error = on_tier(Some(Tier::Simd), &[("main.lua", script.as_bytes())], 1).err().unwrap();
    assert_eq!(error.to_string(), "main.lua:2: on_death can't be compiled for the simd tier: it calls pcall");
}

#[test]
fn a_choice_among_tables_reaches_only_the_particles_that_made_it() {
    let script = "local kinds = { { size = 2 }, { size = 3, heavy = true }, { size = 5 }, { heavy = true } }
      return fx.emitter { burst = 40, lifetime = 9, speed = 0, update = function(p, dt, e)
        local kind = kinds[p.id % 5 + 1]
        if not kind then p.size = 7 return end
        if kind.heavy then e:signal('heavy', { id = p.id }) end
        if p.id % 2 == 0 and kind.size then p.size = kind.size else p.size = 11 end
      end }";
    let mut scene = on_both(script, 1);
    assert_eq!(scene.signals().len(), 16);
    let sizes: Vec<f64> = scene.rows().iter().take(10).map(|row| row["size"]).collect();
    assert_eq!(sizes, [2.0, 11.0, 5.0, 11.0, 7.0, 11.0, 3.0, 11.0, 11.0, 7.0]);
}
