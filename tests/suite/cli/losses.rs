//! What `check` says of particles, children and signals that are lost.

use serde_json::Value;

use super::{folder, lines};

fn warnings(script: &str) -> Vec<Value> {
    lines(&folder(&[("a.lua", script)]), "check a.lua --json")[0]["warnings"].as_array().unwrap().clone()
}

#[test]
fn each_kind_of_loss_is_one_warning_at_its_line() {
    let emitters = [
        ("burst = 20000", 1, "recycled 10000 particles"),
        ("burst = 30,\nmax_particles = 10", 2, "recycled 20 particles"),
        ("burst = 30, fx.flicker {},\nmax_particles = 10", 2, "recycled 20 particles"),
        (
            "burst = 30, overflow = 'drop',\nmax_particles = 10",
            2,
            "dropped 20 births in the first 2 s, at its max_particles",
        ),
        ("rate = 30, lifetime = 9,\nmax_particles = 100", 2, "in the first 4 s, at its max_particles of 100"),
        ("max_particles = 10,\npopulation = 30", 2, "population of 30, which is cut"),
        ("burst = 10,\nupdate = function(p) if p.id % 2 == 0 then p.x = 0 / 0 end end", 2, "lost 5 particles"),
        ("burst = 10,\nspawn = function(p) p.size = 1 / 0 end", 2, "lost 10 particles"),
        ("burst = 10,\nupdate = function(p) if p.id == 3 then p.alpha = 0 / 0 end end", 2, "NaN in alpha"),
    ];
    let effects = [
        ("\nreturn fx.effect { start = function(e) for i = 1, 5000 do e:signal('s') end end }", 2, "lost 904 signals"),
        (
            "return fx.effect { children = { a = fx.effect { duration = 9 } },
               start = function(e) for i = 1, 5000 do e:play('a') end end }",
            1,
            "lost 904 child effects",
        ),
        (
            "return fx.effect { fx.emitter { name = 'a', burst = 1 },
               fx.emitter { name = 'b', burst = 4e6, lifetime = 0.01, max_particles = 1e7 } }",
            2,
            "dropped 1 birth in the first 2 s, at the runtime's limit",
        ),
    ];
    let emitters = emitters.map(|(keys, line, words)| (format!("return fx.emitter {{ {keys} }}"), line, words));
    for (script, line, words) in
        emitters.into_iter().chain(effects.map(|(text, line, words)| (text.into(), line, words)))
    {
        let found = warnings(&script);
        let is_wanted =
            |warning: &Value| warning["line"] == line && warning["message"].as_str().unwrap().contains(words);
        assert!(matches!(&found[..], [only] if is_wanted(only)), "{script}: {found:?}");
    }
}

#[test]
fn a_limit_that_is_meant_or_never_passed_is_no_warning() {
    for keys in [
        "rate = 100, max_particles = 10, overflow = 'recycle'",
        "population = math.huge, max_particles = 10",
        "burst = 10, max_particles = 10",
        "rate = 30, lifetime = 3, max_particles = 100",
    ] {
        assert_eq!(warnings(&format!("return fx.emitter {{ {keys} }}")), [] as [Value; 0], "{keys}");
    }
}
