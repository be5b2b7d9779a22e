//! Long work that has no loop of the script's in it must still read the clock. Each script here would come to its end
//! without passing a limit if the clock were read only before and after the work.

use std::{io::Cursor, sync::Arc};

use super::{TICK, assert_overran, play, run, simulated_runtime};
use crate::{Diagnostic, Error, Memory, Tier, script::VALUES_READ};

/// The errors of a first step whose `tick` is `body`, in which the clock may be read 30 times.
fn errors_of_tick(setup: &str, body: &str) -> Vec<Diagnostic> {
    let mut runtime = simulated_runtime(|config| config.limits.step_time = 30 * TICK);
    play(&mut runtime, &format!("{setup} return fx.effect {{ tick = function(e)\n{body} end }}"), 1);
    run(&mut runtime, 1).errors
}

/// The error of a load in which the clock may be read 50 times.
fn error_of_load(script: &str, image: &[u8]) -> Option<String> {
    let files = Arc::new(Memory::new());
    files.insert("main.lua", script);
    files.insert("image.png", image);
    match simulated_runtime(|config| config.limits.load_time = 50 * TICK).load_from(files, "", "main.lua") {
        Err(Error::Script(error)) => Some(error.message().to_owned()),
        other => other.map(|_| None).unwrap(),
    }
}

#[test]
fn a_straight_run_of_operators_is_stopped() {
    let huge = "local a, b, ballast = '1', '2', ('a'):rep(2 ^ 25) BALLAST = ballast a, b = b, a";
    let skipping = "if a == b then x = a < b end x = a < b ";
    for each in ["x = a < b ", "x = a .. b ", "x = -a ", "x += a ", "x = a ^ 2 ", "x = tonumber(a) ", skipping] {
        assert_eq!(errors_of_tick(huge, &format!("local x = 0 {}", each.repeat(4))), [], "{each}");
        assert_overran(&errors_of_tick(huge, &format!("local x = 0 {}", each.repeat(4000))), "(step_time)", 2);
    }
}

#[test]
fn the_clock_is_read_more_often_the_more_memory_lua_has() {
    let passes = "for _ = 1, 100 do end";
    assert_eq!(errors_of_tick("", passes), []);
    assert_overran(&errors_of_tick("BALLAST = ('a'):rep(2 ^ 25)", passes), "(step_time)", 2);
}

#[test]
fn a_library_function_that_calls_another_is_stopped() {
    let setup = "local texts, tables = table.create(2000, '5'), table.create(2000, setmetatable({}, {
        __tostring = table.concat, __eq = table.clear }))"
        .replace('\n', "");
    let bodies = [
        "table.sort(texts, string.byte)",
        "string.format(('%*'):rep(2000), unpack(tables))",
        "table.find(tables, setmetatable({}, getmetatable(tables[1])))",
    ];
    for body in bodies {
        assert_overran(&errors_of_tick(&setup, body), "(step_time)", 2);
    }
}

#[test]
fn copying_arguments_is_stopped() {
    let signal = |tables: u32| errors_of_tick("", &format!("e:signal('a', table.create({tables}, {{}}))"));
    assert_eq!(signal(10), []);
    assert_overran(&signal(4000), "(step_time)", 2);
}

#[test]
fn acting_on_what_a_compiled_rule_asks_for_is_stopped() {
    let mut runtime = simulated_runtime(|config| config.limits.step_time = 30 * TICK);
    play(&mut runtime, "return fx.emitter { burst = 9000,\n update = function(p, dt, e) e:signal('a') end }", 1);
    assert_overran(&run(&mut runtime, 1).errors, "(step_time)", 2);
}

#[test]
fn reading_a_description_is_stopped() {
    let script = |events: u32| {
        format!(
            "local events, children = {{}}, {{}} for k = 1, {events} do events['e' .. k] = print end
            return fx.effect {{ events = events }}"
        )
    };
    assert_eq!(error_of_load(&script(2), &[]), None);
    assert!(error_of_load(&script(200), &[]).unwrap().contains("(load_time)"));
}

#[test]
fn decoding_an_image_is_stopped() {
    let noise = |side: u32| {
        let pixel = |x: u32, y: u32| image::Rgba((crate::random::combine(x.into(), y.into()) as u32).to_le_bytes());
        let mut file = Cursor::new(Vec::new());
        image::RgbaImage::from_fn(side, side, pixel).write_to(&mut file, image::ImageFormat::Png).unwrap();
        file.into_inner()
    };
    let script = "return fx.emitter { texture = 'image.png' }";
    assert_eq!(error_of_load(script, &noise(8)), None);
    assert!(error_of_load(script, &noise(512)).unwrap().contains("(load_time)"));
}

#[test]
fn reading_a_table_of_shared_rows_is_stopped() {
    let script = |rows: &str| {
        format!(
            "local grid = table.create(40, {{}})
            return fx.effect {{ tick = function(e) if e.time > 0.04 then grid = {rows} end end,
              fx.emitter {{ burst = 1, update = function(p) p.x = grid[p.id + 1][p.id + 1] or 0 end }} }}"
        )
    };
    let mut runtime = simulated_runtime(|_| ());
    play(&mut runtime, &script("table.create(1e6, table.create(1e3))"), 1);
    assert_eq!(run(&mut runtime, 2).errors, []);
    let before = VALUES_READ.get();
    let errors = run(&mut runtime, 2).errors;
    assert!(errors.len() == 1 && errors[0].message().contains("(step_time)"), "{errors:?}");
    assert!(VALUES_READ.get() - before < 100_000, "{}", VALUES_READ.get() - before);
}

#[test]
fn a_compiled_loop_takes_fuel_for_all_of_its_body() {
    let noises = "v = fx.noise(v, k) ".repeat(20);
    let script = format!(
        "return fx.emitter {{ burst = 1, update = function(p) local v = p.x
          for k = 1, 2e4 + p.id do for _ = 1, 1 + p.id do v *= 0.5 end {noises} end p.size = v end }}"
    );
    for machine_code in [false, true] {
        let mut runtime = simulated_runtime(|config| {
            config.tier = Some(Tier::Simd);
            config.machine_code &= machine_code;
            config.limits.step_time = 20 * TICK;
        });
        play(&mut runtime, &script, 1);
        assert_overran(&run(&mut runtime, 1).errors, "(step_time)", 2);
    }
}

#[test]
fn rules_run_in_the_vm_once_they_are_too_long_together_to_make_ready_in_time() {
    let mut runtime = simulated_runtime(|_| ());
    let script = format!(
        "local function long(p) local v = p.x for k = 1, 20 do {} end p.size = v end
        local all = {{}} for k = 1, 4 do all[k] = fx.emitter {{ name = 'e' .. k, update = long }} end
        return fx.effect(all)",
        "v = fx.noise(v, k) ".repeat(50)
    );
    let effect = runtime.load_str("main.lua", &script).unwrap();
    let effect = runtime.effect(effect).unwrap();
    let tiers: Vec<Tier> = effect.emitters().iter().map(|emitter| emitter.rules[0].tier).collect();
    assert_eq!(tiers, [Tier::Simd, Tier::Simd, Tier::Lua, Tier::Lua]);
    assert!(effect.warnings()[0].message().contains("(load_time)"));
}
