//! A short script can ask for vast work or memory, or for deep recursion. Each such script is refused, or is cheap.
//! `tests/time_limits` has the scripts that only a clock can stop.

#[cfg(not(target_family = "wasm"))]
mod on_gpu;

use moonspark::{Config, Tier, Value};

use crate::support::{Scene, assert_fails, config};

fn preview(setup: &str, keys: &str) -> String {
    format!("{setup} return fx.effect {{ preview = {{ {keys} }} }}")
}

fn update(setup: &str, body: &str) -> String {
    format!("{setup} return fx.emitter {{ burst = 1, lifetime = 9, update = function(p, dt, e) {body} end }}")
}

fn pixel(body: &str) -> String {
    format!(
        "local function escape(x) local n = 0 while x < 9 do x, n = x * 2 + 0.1, n + 1 end return n end
        local shades = table.create(50, 0.5)
        return fx.emitter {{ burst = 1, lifetime = 9, size = 64, texture = 'square',
          pixel = function(s) local v = s.u {body} return v, v, v, 1 end }}"
    )
}

fn error_under(change: impl FnOnce(&mut Config), script: &str) -> String {
    let mut config = config();
    change(&mut config);
    let scene = Scene::with(config, &[("main.lua", script.as_bytes())]);
    scene.and_then(|mut scene| scene.try_run(1).map(drop)).expect_err(script).to_string()
}

#[test]
fn a_previews_colliders_are_limited_however_little_lua_describes_them() {
    let cases = [
        ("{ { tiles = table.create(1000, ('#'):rep(1e7)), cell = 16 } }", "16777216 tiles"),
        ("{ { tiles = table.create(2e6, ''), cell = 16 } }", "16777216 tiles"),
        ("table.create(4000, { tiles = table.create(1000, ('.'):rep(1000)), cell = 16 })", "16777216 tiles"),
        ("table.create(4000, { line = table.create(1e4, 1) })", "(collider_segments)"),
        ("{ { line = table.create(2e6, {}) } }", "must be a number"),
        ("{ { line = { 0, 0, 1, 1, [9] = 1 } } }", "must be a list of numbers"),
        ("{ { line = { 0, 0, nil, 1 } } }", "must be a list of numbers"),
    ];
    for (colliders, words) in cases {
        assert_fails(&preview("", &format!("colliders = {colliders}")), words);
    }
    Scene::new(&preview("", "colliders = { { tiles = table.create(4096, ('.'):rep(4096)), cell = 16 } }")).run(1);
}

#[test]
fn what_many_keys_share_is_counted_for_each_of_them() {
    let field =
        "local field = fx.field { columns = 100, rows = 100, rect = { 0, 0, 1, 1 }, values = table.create(1e4, 1) }";
    let copies = |of: &str| format!("local copies = {{}} for k = 1, 200 do copies['n' .. k] = {of} end");
    let choices = copies("{ choices = table.create(4, ('a'):rep(1000)) }");
    let cases = [
        (preview(&format!("{field} {}", copies("field")), "shared = copies"), "(field_bytes)"),
        (preview(&copies("('a'):rep(1e5)"), "shared = copies"), "(shared_bytes)"),
        (preview(field, "drive = function(host) for _ = 1, 4000 do host:share('a', field) end end"), "(lua_memory)"),
        (
            preview("", "drive = function(host) for _ = 1, 4000 do host:send('a', ('a'):rep(1e5)) end end"),
            "(lua_memory)",
        ),
        (
            format!(
                "{choices} local params = copies {} return fx.effect {{ children = copies }}",
                copies("fx.effect { params = params }")
            ),
            "(lua_memory)",
        ),
        (
            "local keys = table.create(1e5, 1) keys.__index = keys return fx.emitter(setmetatable(keys, keys))".into(),
            "4096 entries",
        ),
    ];
    for (script, words) in cases {
        let error =
            error_under(|config| (config.limits.field_bytes, config.limits.lua_memory) = (1 << 20, 8 << 20), &script);
        assert!(error.contains(words), "{script}\n{error}");
    }
}

#[test]
fn a_rule_that_reads_a_vast_table_of_shared_rows_runs_all_the_same() {
    let mut config = config();
    config.limits.lua_memory = 4 << 20;
    let script = update("local grid = table.create(20000, table.create(20000, 7))", "p.x = grid[p.id + 1][p.id + 1]");
    let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap();
    assert_eq!(scene.run(1).rows()[0]["x"], 7.0);
}

#[test]
fn a_reload_keeps_a_state_that_has_one_long_string_in_many_places() {
    let mut scene = Scene::new(
        "return fx.effect { start = function(e) e.state.all = table.create(1e5, ('a'):rep(2e7)) end,
          tick = function(e) e:signal('length', #e.state.all[1e5]) end }",
    );
    scene.run(1);
    scene.runtime.reload(scene.effect).unwrap();
    assert_eq!(scene.run(1).signals()[1], ("length", &Value::Number(2e7)));
}

#[test]
fn a_library_call_that_could_not_be_stopped_is_refused() {
    let setup = "local text, set = ('a'):rep(1e6), '[' .. ('b'):rep(1000) .. 'a]'";
    for call in ["find(set .. '*c')", "match(set .. '+')", "gmatch(set .. '*')", "gsub(set .. '*', '')"] {
        assert_fails(&update(setup, &format!("text:{call}")), "so long a set");
    }
    assert_fails(&update("", "string.format('', unpack(table.create(32769, 1)))"), "32768 values");
    let allowed =
        "assert(text:match('^' .. set) and text:match('[%a_]+') == text and not text:find(set .. '*', 1, true))";
    Scene::new(&update(setup, allowed)).run(1);
}

#[test]
fn checks_of_the_time_between_operators_change_no_result() {
    let formulas = "x = (x * 1.5 + -y) % 7 - y ^ 2 / 2 ^ y  x += y // 0.3  y = if x < y then y + 0.25 else -x % 1
        s = #s > 9 and 'a' or s .. #s .. (x <= y and 'b' or 'c')  t[#t % 3 + 1] = x * 2  x = x + y * swap()  v = -v * 0.5 + v ";
    let script = |body: String| {
        format!(
            "local x, y, s, t, v = 1, 0.7, '', {{}}, vector.create(1, 2, 3)
            return fx.effect {{ start = function(e)
              local x, y = x, y local function swap() x, y = y, x % 1 return 1 end
              {body} e:signal('done', {{ x, y, s, t, v.z }}) end }}"
        )
    };
    // The loop's body is too short to be given a check.
    let [looped, straight] = [format!("for _ = 1, 300 do {formulas} end"), formulas.repeat(300)]
        .map(|body| Scene::new(&script(body)).run(1).signals()[0].1.clone());
    assert_eq!(straight, looped);
}

/// The parser's own way to find where such a chain starts takes twice as long for each link.
#[test]
fn a_long_chain_of_if_expressions_loads_wherever_it_stands() {
    let chain = format!("{}7", "if p.y > 1 then 2 else ".repeat(50));
    let operators = "p.y += 0 * p.vx ".repeat(31);
    for body in [
        format!("p.x = {chain}"),
        format!("local x = {chain} p.x = x"),
        format!("p.x = (({chain}) and p).y + 7"),
        format!("{operators} p.x = 1 * ({chain}) ^ 1 + 0 * if p.y > 1 then 2 else {chain}"),
        format!("local function pick() return {chain} end p.x = pick()"),
    ] {
        let mut scene = Scene::new(&update("", &format!("p.y = 0 {body}")));
        assert_eq!(scene.run(1).rows()[0]["x"], 7.0, "{body}");
    }
}

#[test]
fn a_long_function_in_a_store_loads() {
    let stores = "t.n = t.n + 1 ".repeat(20_000);
    let script = format!("local t = {{ n = 0 }} t.f = function() {stores} end t.f() {}", update("", "p.x = t.n"));
    assert_eq!(Scene::new(&script).run(1).rows()[0]["x"], 20_000.0);
}

/// A browser decodes images itself.
#[cfg(not(target_family = "wasm"))]
#[test]
fn a_jpeg_with_too_many_scans_is_refused() {
    let mut file = Vec::new();
    image::GrayImage::new(8, 8).write_to(&mut std::io::Cursor::new(&mut file), image::ImageFormat::Jpeg).unwrap();
    let marker = |code: u8| file.windows(2).position(|pair| pair == [0xff, code]).unwrap();
    let [frame, scan] = [marker(0xc0), marker(0xda)];
    file[frame + 5..frame + 9].copy_from_slice(&[0x20, 0, 0x20, 0]);
    let end = file.split_off(file.len() - 2);
    let file = [&file[..scan], &file[scan..].repeat(17), &end].concat();
    let files = [("main.lua", &b"return fx.emitter { texture = 'a.jpg' }"[..]), ("a.jpg", &file)];
    let error = Scene::with(config(), &files).err().unwrap();
    assert!(error.message().contains("17 scans, over the limit of 16"), "{error}");
}

#[test]
fn a_pixel_rule_that_a_driver_would_be_slow_to_compile_is_refused() {
    let read = "v = shades[math.floor(v * 50) % 50 + 1] ";
    for (each, most, what) in [("v = escape(v) / 9 ", 40, "loops"), (read, 256, "reads of tables")] {
        Scene::new(&pixel(&each.repeat(most * 9 / 10))).run(1);
        let error = error_under(|_| (), &pixel(&each.repeat(most + 1)));
        assert!(error.contains(&format!("{what}, with its calls inlined, and the limit is {most}")), "{error}");
    }
}

/// Runs `work` on a stack that is too small for Lua, and on a stack that is only just left to Lua. A browser has only its
/// own stack.
fn on_small_stacks(work: impl Fn() + Sync) {
    if cfg!(target_family = "wasm") {
        return work();
    }
    for kibibytes in [256, 800] {
        std::thread::scope(|scope| {
            _ = std::thread::Builder::new().stack_size(kibibytes << 10).spawn_scoped(scope, &work).unwrap()
        });
    }
}

#[test]
fn recursion_through_the_library_is_an_error_on_a_small_stack() {
    let recursions = [
        "string.gsub('a', 'a', again)",
        "string.gsub(('a'):rep(199), ('a?'):rep(199), again)",
        "table.sort({ 1, 2, 3 }, again)",
        "table.foreach({ 1 }, again)",
        "string.format('%*', setmetatable({}, { __tostring = again }))",
        "print(setmetatable({}, { __tostring = again }))",
        "return setmetatable({}, { __index = again }).x",
        "return setmetatable({}, { __concat = again }) .. 'a'",
        "for _ in again do end",
        "error(select(2, pcall(again)), 0)",
        "error(select(2, xpcall(again, function(problem) return string.gsub(problem, '^', tostring) end)), 0)",
        "coroutine.wrap(again)()",
    ];
    on_small_stacks(|| {
        for recursion in recursions {
            let again = format!("local function again() {recursion} end");
            for script in [format!("{again} again()"), update(&again, "again()")] {
                let error = error_under(|config| config.limits.prints_per_second = u32::MAX, &script);
                assert!(
                    ["stack overflow", "error handling"].iter().any(|words| error.contains(words)),
                    "{script}\n{error}"
                );
            }
        }
    });
}

#[test]
fn the_deepest_scripts_and_values_play_reload_and_drop_on_a_small_stack() {
    let calls: String = (1..60).map(|n| format!("local function f{n}(p) if p.x then f{}(p) end end ", n - 1)).collect();
    let blocks =
        format!("{}p.y = 6 {}", "for _ = 0, p.id do ".repeat(6) + &"if p.x then ".repeat(80), "end ".repeat(86));
    let links = if cfg!(target_family = "wasm") { 3 } else { 100 };
    let sum = format!("{}1{}", "(".repeat(90), format!("{})", "+0".repeat(links)).repeat(90));
    let script = format!(
        "local function f0(p) p.x = 5 end {calls}
        return fx.effect {{ events = {{ deep = function(e, args) e:signal('deep', args) end }},
          fx.emitter {{ burst = 1, update = function(p) f59(p) p.size = {sum} {blocks} end }} }}"
    );
    on_small_stacks(|| {
        for tier in [Tier::Lua, Tier::Simd] {
            let deep = (0..100).fold(Value::Bool(true), |inner, _| Value::map([("inner", inner)]));
            let mut scene = Scene::on(tier, &script);
            assert!(scene.instance().send("deep", deep.clone()));
            scene.runtime.reload(scene.effect).unwrap();
            let row = scene.run(1).rows().remove(0);
            assert_eq!([row["x"], row["y"], row["size"]], [5.0, 6.0, 1.0]);
            assert_eq!((scene.signals(), scene.frame().sprites().len()), (vec![("deep", &deep)], 1));
        }
    });
}
