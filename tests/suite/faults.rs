//! Mistakes get a useful message, and nothing a script does hurts its host.

use std::time::Duration;

use moonspark::{Diagnostic, Event, Limits, Play, Value};

use crate::support::{Scene, config, rows};

fn fault_under(change: impl FnOnce(&mut Limits), script: &str) -> Diagnostic {
    let mut config = config();
    change(&mut config.limits);
    let scene = Scene::with(
        config,
        &[("main.lua", script.as_bytes()), ("lib.lua", b"return function(p)\n\n return p.nothing end")],
    );
    scene.and_then(|mut scene| scene.try_run(3).map(drop)).expect_err(script)
}

fn rule(body: &str) -> String {
    format!("return fx.emitter {{ burst = 3,\n update = function(p, dt, e)\n {body}\n end }}")
}

#[test]
fn mistakes_are_named_at_their_line_with_a_way_out() {
    let key = |text: &str| format!("return fx.emitter {{\n rate = 1,\n {text} }}");
    let cases = [
        (key("lifetme = 2"), "did you mean 'lifetime'?"),
        (key("size = { 1, 2 }"), "fx.range(low, high), fx.curve"),
        (key("blend = 'additive'"), "\"alpha\" or \"add\" or \"multiply\""),
        (key("color = { 255, 187, 30 }"), "#ffbb1e"),
        (key("color = fx.hsv(0, 1, 1)"), "{ fx.hsv(h, s, v) }"),
        (key("lifetime = fx.range(0, 1)"), "'lifetime' must be above 0"),
        (key("drag = 0 / 0"), "'drag' must be a finite number"),
        (key("layer = 0.5"), "'layer' must be a whole number"),
        (key("speed = function() end"), "returned nothing"),
        (key("size = function() return fx.curve(1, 2) end"), "can't return a curve"),
        (key("texture = 'glwo'"), "did you mean 'glow'?"),
        (key("attrs = { age = 1 }"), "built in"),
        (key("trail = { duratoin = 1 }"), "did you mean 'duration'?"),
        (key("tick = print"), "a key of fx.effect"),
        (key("size = fx.rnage(1, 2)"), "did you mean 'range'?"),
        (key("burst = 1, update = function(p, e) p.x = e.time end"), "update is called with (p, dt, e)"),
        ("local keys = {\n rate = 1,\n sped = 2 }\n\nreturn fx.emitter(keys)".into(), "did you mean 'speed'?"),
        (rule("p.aplha = 1"), "did you mean 'alpha'?"),
        (rule("p.x = e.tiem"), "did you mean 'time'?"),
        (rule("p.x = sin(1)"), "did you mean 'math.sin'?"),
        (rule("p.x = os.clock()"), "'os' is not available"),
        (rule("p:emit('mian', 1)"), "did you mean 'main'?"),
        (rule("p.x = loadstring('return 1')()"), "'loadstring' is not available"),
        (rule("p.kill()"), "with a colon"),
        (rule("e.bounds.left = 1"), "read-only"),
        (rule("p.x = p.age < 0.02 and 1 or nil\n p.y = p.x + 1"), "'x' must be a number, not nil"),
        (rule("e.bounds = {}"), "read-only"),
        (rule("e.x = 1"), "no writable field 'x'"),
        (rule("e:signal('a', e)"), "not p or e"),
        (rule("p:emit('main', 1, e)"), "a table of their own"),
        (rule("local t = {} t.t = t e:signal('a', t)"), "cycle"),
        (rule("require 'lbi'"), "did you mean 'lib.lua'?"),
        (rule("goto next"), "continue"),
        (rule("local n = 6 & 3"), "bit32"),
    ];
    for (script, words) in cases {
        let error = fault_under(|_| (), &script);
        assert!(
            error.line() == Some(3) && error.message().contains(words) && error.excerpt().is_some(),
            "{script}\n{error:#}"
        );
    }
    assert!(fault_under(|_| (), &rule("require 'lib'(p)")).to_string().starts_with("lib.lua:3: "));
}

#[test]
fn likely_mistakes_get_a_warning() {
    let scene = Scene::new(
        "local timer, seen = 0, 0
        local function count() timer += 1 end
        return fx.effect { tick = function(e) local own = 1 own = 2 e.state.n = own count() end,
          fx.emitter { size = 2 * math.random(4, 8), speed = function() return math.random() end,
            update = function() seen = seen * 2 + 1 end,
            attrs = { phase = fx.random(0, 6) } } }",
    );
    let mut warnings = scene.runtime.effect(scene.effect).unwrap().warnings();
    warnings.sort_by_key(Diagnostic::line);
    assert_eq!(warnings.iter().map(|w| w.line().unwrap()).collect::<Vec<_>>(), [2, 4, 5, 6]);
    assert!(
        warnings
            .iter()
            .zip(["e.state", "fx.range", "Lua VM", "spawn"])
            .all(|(warning, words)| warning.message().contains(words))
    );
}

/// No machine is fast enough to finish these, so the real clock can stop them. `tests/time_limits` has the tests in
/// which a script must also keep within a limit.
#[test]
fn runaways_meet_the_time_limit() {
    let bodies = [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "xpcall(function() while true do end end, function() while true do end end)",
        "coroutine.wrap(function() while true do coroutine.resume(coroutine.create(function() while true do end end)) end end)()",
        "string.find(string.rep('a', 1e5), '.-.-.-.-b')",
        "string.find(string.rep('a', 2e7), string.rep('a', 1e6) .. 'b', 1, true)",
        "local s = string.rep('a', 1e6) local t = table.create(1e5, s) for i = 1, 1e5, 2 do t[i] = nil t[i] = i == 1 and s .. 'b' or t[1] end table.sort(t)",
        "table.move({}, 1, 2e9, 2)",
        "print(setmetatable({}, { __tostring = function() while true do end end }))",
    ];
    for body in bodies {
        let error = fault_under(|limits| limits.step_time = Duration::from_millis(30), &rule(body));
        assert!(error.message().contains("(step_time)") && error.line().is_some(), "{body}: {error}");
    }
    let heavy = "return fx.emitter { burst = 1e6, max_particles = 1e6, update = function(p) for i = 1, 4000 do p.x = fx.noise(p.x, i) end end }";
    assert!(
        fault_under(|limits| limits.step_time = Duration::from_millis(30), heavy).message().contains("(step_time)")
    );
    for slow in ["while true do end", "return fx.effect { prewarm = 60, tick = function() for _ = 1, 1e6 do end end }"]
    {
        assert!(
            fault_under(|limits| limits.load_time = Duration::from_millis(100), slow).message().contains("(load_time)")
        );
    }
}

#[test]
fn each_limit_is_named_when_it_is_passed() {
    let hog = "local t = {} for i = 1, 1e9 do t[i] = string.rep('x', 1e5) .. i end";
    let cases = [
        ("lua_memory", hog.to_owned()),
        ("lua_memory", format!("pcall(function() {hog} end) return fx.emitter {{}}")),
        ("lua_memory", format!("xpcall(function() {hog} end, print) return fx.emitter {{}}")),
        ("lua_memory", format!("coroutine.resume(coroutine.create(function() {hog} end)) return fx.emitter {{}}")),
        ("lua_memory", rule("pcall(string.rep, 'x', 1e9)")),
        ("source_bytes", "-- padding\n".repeat(100_000)),
        ("nesting", format!("return {}1{}", "{".repeat(101), "}".repeat(101))),
        ("nesting", "local a: A<b> if a then ".repeat(900) + &"end ".repeat(900)),
        ("nesting", format!("return 1{}", " + 1".repeat(5000))),
        ("nesting", rule("local t = {} for _ = 1, 200 do t = { t } end e:signal('deep', t)")),
        ("argument_bytes", rule("local t = {} for _ = 1, 60 do t = { t, t } end e:signal('wide', t)")),
        ("prewarm", "return fx.effect { prewarm = 61 }".into()),
        (
            "emitters",
            "local all = {} for i = 1, 65 do all[i] = fx.emitter { name = 'n' .. i } end return fx.effect(all)".into(),
        ),
        ("attrs", "local all = {} for i = 1, 33 do all['n' .. i] = 0 end return fx.emitter { attrs = all }".into()),
        ("particles", "return fx.beam { from = { 0, 0 }, to = { 1, 1 }, nodes = 1e9 }".into()),
    ];
    for (limit, script) in cases {
        let error = fault_under(|_| (), &script);
        assert!(error.message().contains(&format!("({limit})")), "{limit}: {error}");
    }
}

#[test]
fn running_out_of_memory_at_any_point_halts_instances_and_nothing_more() {
    let script = "return fx.effect { params = { tint = '#fff' }, start = function(e) e.state.t = { e.seed } end,
        tick = function(e) e:signal('a', e.state) end, fx.emitter { burst = 1, update = function(p, dt, e) p.x = e.state.t[1] end,
        on_death = function(p) N = p.x end, lifetime = 0.01 } }";
    for kibibytes in (1000..2500).step_by(53) {
        let mut config = config();
        config.limits.lua_memory = kibibytes << 10;
        let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap();
        (0..2500).for_each(|_| drop(scene.runtime.play(scene.effect, Play::at([0.0; 2]))));
        assert!(scene.try_run(3).err().unwrap().message().contains("(lua_memory)"));
    }
}

#[test]
fn a_rule_that_inlines_without_end_runs_in_the_vm() {
    let chain: String = (1..40)
        .map(|n| format!("local function f{n}(p) if p.x > {n}e9 then f{0}(p) f{0}(p) end end\n", n - 1))
        .collect();
    let mut scene = Scene::new(&format!(
        "local function f0(p) p.x += 1 end\n{chain} return fx.emitter {{ burst = 1, update = f39 }}"
    ));
    assert_eq!(scene.run(1).rows().len(), 1);
    assert!(scene.runtime.effect(scene.effect).unwrap().warnings()[0].message().contains("too large"));
}

#[test]
fn floods_stay_within_the_limits_and_are_counted() {
    let floods = [
        "fx.emitter { rate = 1e30, max_particles = 1e18 }",
        "fx.emitter { burst = 1, max_particles = 1e9, update = function(p) p:emit('main', math.huge) end }",
        "fx.emitter { burst = 300, lifetime = 99, trail = { duration = math.huge }, update = function(p) p.x += fx.random(-9, 9) end }",
        "fx.beam { from = { 0, 0 }, to = { 1, 1 }, density = function(e) return e.time * 1e4 end }",
        "fx.emitter { burst = 900, update = function(p, dt, e) for _ = 1, 99 do e:signal('a') e:emit('main', 1) end end }",
    ];
    for flood in floods {
        let mut config = config();
        (config.limits.particles, config.limits.queued_events, config.limits.emit_calls) = (1000, 50, 100);
        let mut scene = Scene::with(config, &[("main.lua", format!("return {flood}").as_bytes())]).unwrap();
        for _ in 0..20 {
            scene.runtime.step();
            assert!(scene.runtime.stats().particles <= 1000, "{flood}");
        }
        assert!(scene.runtime.take_events().len() <= 50);
        assert!(
            scene.runtime.stats().particles > 900
                || scene.runtime.effect(scene.effect).unwrap().emitters()[0].dropped > 0,
            "{flood}"
        );
    }
}

#[test]
fn a_faulty_effect_halts_and_the_others_go_on_unchanged() {
    let good = "return fx.effect { tick = function(e) e:signal('beat', string.rep('a', 1) .. fx.random(0, 1)) end, fx.emitter { rate = 99, speed = 9 } }";
    let bad = "string.rep, fx.random = nil, nil return fx.effect { tick = function(e) for _ = 1, 5e3 do e:signal('spam') end error('no') end }";
    let [mut alone, mut scene] = [(); 2].map(|()| Scene::new(good));
    let effect = scene.runtime.load_str("bad.lua", bad).unwrap();
    let halted = [(); 3].map(|()| scene.runtime.play(effect, Play::at([0.0; 2])).unwrap());
    assert!(scene.try_run(1).is_err());
    assert_eq!(scene.run(5).rows(), alone.run(6).rows());
    assert_eq!(scene.signals().into_iter().filter(|signal| signal.0 == "beat").collect::<Vec<_>>(), alone.signals());
    for id in halted {
        assert!(scene.runtime.instance(id).unwrap().is_halted() && rows(&mut scene.runtime, id).is_empty());
    }
    scene.runtime.instance(halted[0]).unwrap().stop();
    scene.runtime.step();
    let finished = |event: &Event| matches!(event, Event::Finished { instance, .. } if *instance == halted[0]);
    assert!(scene.runtime.take_events().iter().any(finished));
}

#[test]
fn the_sandbox_has_no_way_out() {
    let mut scene = Scene::new("for _, name in { 'io', 'os', 'debug', 'package', 'load', 'loadstring', 'dofile', 'loadfile', 'getfenv', 'setfenv' } do
          assert(_G[name] == nil, name)
        end
        for _, path in { '../x', '/etc/passwd', 'C:/x', 'a/../../x', '..\\\\x' } do
          local ok, problem = pcall(require, path)
          assert(not ok and tostring(problem):find('outside'), path)
        end
        return fx.effect { tick = function(e) assert(type(getmetatable(e)) == 'string') e:signal('checked') end }");
    assert_eq!(scene.run(1).signals().len(), 1);
}

#[test]
fn oversized_arguments_from_the_host_are_dropped_and_counted() {
    let mut scene = Scene::new("return fx.effect { events = { hit = function(e) e:signal('got') end } }");
    scene.instance().send("hit", (0..200).fold(Value::Nil, |inner, _| Value::List(vec![inner])));
    scene.instance().send("hit", "x".repeat(1 << 20));
    assert_eq!((scene.run(1).signals().len(), scene.runtime.stats().dropped_events), (0, 2));
}

#[test]
fn a_particle_with_no_finite_place_or_size_is_removed_without_on_death() {
    for attribute in ["x", "y", "size", "scale_x"] {
        let script = format!(
            "return fx.emitter {{ burst = 2, on_death = function(p, e) e:signal('died') end,
            update = function(p) if p.age > 0.02 and p.id == 0 then p.{attribute} = 1 / 0 p:kill() end end }}"
        );
        let mut scene = crate::rules::on_both(&script, 3);
        assert_eq!(
            (
                scene.rows().len(),
                scene.signals().len(),
                scene.runtime.effect(scene.effect).unwrap().emitters()[0].invalid
            ),
            (1, 0, 1)
        );
    }
}

#[test]
fn a_param_of_the_wrong_kind_is_told_what_it_can_be() {
    let cases = [("fx.circle(1)", "not fx.circle"), ("{ default = { x = 1, y = 2 } }", "make a param of each part")];
    for (value, words) in cases {
        let error = fault_under(|_| (), &format!("return fx.effect {{ params = {{ g = {value} }} }}"));
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn limits_allow_what_they_say_and_not_one_more() {
    let nested =
        |levels: u32| rule(&format!("local t = {{}} for _ = 2, {levels} do t = {{ t }} end e:signal('deep', t)"));
    let moving = |items: u32| format!("table.move({{}}, 1, {items}, -1e8) return fx.emitter {{}}");
    Scene::new(&nested(100)).run(1);
    assert!(fault_under(|_| (), &nested(101)).message().contains("(nesting)"));
    assert!(fault_under(|limits| limits.nesting = 5, &nested(6)).message().contains("(nesting)"));
    Scene::new(&moving(1 << 23));
    assert!(fault_under(|_| (), &moving((1 << 23) + 1)).message().contains("table.move"));
    let value = |levels: u32| (1..levels).fold(Value::List(Vec::new()), |inner, _| Value::List(vec![inner]));
    let mut scene = Scene::new(&rule(""));
    assert_eq!([100, 101].map(|levels| scene.instance().send("deep", value(levels))), [true, false]);
}

/// A browser has a limit on depth, which the package's own tests try.
#[cfg(not(target_family = "wasm"))]
#[test]
fn the_deepest_expressions_load_and_run() {
    let chains = [("1", "+1"), ("t", ".t"), ("f", "()"), ("t", ":m()"), ("true", " and true")];
    for (first, link) in chains {
        let deep = format!("{}{first}{}", "(".repeat(90), format!("{})", link.repeat(790)).repeat(90));
        let prelude = "local t = { m = function(t) return t end } t.t = t local function f() return f end";
        let mut scene = Scene::new(&format!("{prelude} {}", rule(&format!("if {deep} then p.x = 5 end"))));
        assert_eq!(scene.run(1).rows()[0]["x"], 5.0);
    }
}

/// Windows gives a program's main thread no more.
#[cfg(not(target_family = "wasm"))]
#[test]
fn all_of_these_pass_on_a_stack_of_one_mebibyte() {
    let mut others = crate::support::program(std::env::current_exe().unwrap());
    others.args(["faults::", "--skip", "on_a_stack_of", "--test-threads", "2"]).env("RUST_MIN_STACK", "1048576");
    let done = others.output().unwrap();
    let printed = String::from_utf8_lossy(&done.stdout);
    assert!(done.status.success() && printed.contains("deepest_expressions_load_and_run ... ok"), "{printed}");
}
