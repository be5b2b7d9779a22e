//! Params that are pairs, ranges, curves and gradients, and keys that take them.

use moonspark::{Play, Tier, Value};

use crate::support::{
    Scene, assert_fails, assert_near, config, gpu::Gpu, likeness::assert_same_particles, on_both_tiers, rows,
};

fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::List(items.into_iter().map(Into::into).collect())
}

/// Each key, a value for it, and how that is written as a param if that differs.
const KEYS: [(&str, &str, Option<&str>); 12] = [
    ("size", "fx.curve { { 0, 2 }, { 0.3, 40 }, { 0.3, 9 }, { 0.9, 1 }, ease = 'smooth' }", None),
    ("alpha", "fx.curve { 1, 0.5, 0, ease = 'step' }", None),
    ("scale_x", "fx.curve { 1, 3, ease = 'in' }", None),
    ("intensity", "fx.curve { 1, 3, 2, ease = 'out' }", None),
    ("color", "fx.gradient('#ffffff', { 1, 0.5, 0 }, '#20004080')", None),
    ("rate", "fx.curve(400, 20)", None),
    ("drag", "fx.curve(0, 5)", None),
    ("lifetime", "fx.range(0.2, 0.5)", None),
    ("speed", "120", Some("{ default = 120, min = 0, max = 200 }")),
    ("gravity", "{ 30, 400 }", Some("{ default = { 30, 400 }, kind = 'pair' }")),
    ("burst", "7", Some("{ choices = { 7, 70 } }")),
    ("spin", "fx.range(-1, 1)", None),
];

#[test]
fn a_key_does_with_a_param_what_it_does_with_the_value_on_every_tier() {
    let each = |entry: fn(&str, &str, Option<&str>) -> String| {
        KEYS.map(|(key, value, param)| entry(key, value, param)).concat()
    };
    let plain = format!("return fx.emitter {{ duration = 1, {} }}", each(|key, value, _| format!("{key} = {value},")));
    let script = format!(
        "return fx.effect {{ params = {{ {} }}, fx.emitter {{ duration = 1, {} }} }}",
        each(|key, value, param| format!("{key} = {},", param.unwrap_or(value))),
        each(|key, _, _| format!("{key} = fx.param '{key}',"))
    );
    let mut plain = Scene::new(&plain);
    let wanted = plain.run(25).rows();
    for tier in [Tier::Lua, Tier::Simd, Tier::Gpu] {
        let mut config = config();
        config.tier = Some(tier);
        let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap();
        scene.runtime.set_simulator((tier == Tier::Gpu).then(|| Gpu::computing().simulator()));
        assert_same_particles(&scene.run(25).rows(), &wanted, &format!("{tier:?}"));
    }
    assert_near(
        Scene::new(&script).run(25).frame().sprites()[0].intensity,
        plain.frame().sprites()[0].intensity.into(),
        1e-4,
    );
}

#[test]
fn a_trail_a_beam_and_collision_take_them_too() {
    let script = |[width, tint, alpha, to, spline, bounce]: [&str; 6]| {
        format!(
            "return fx.effect {{
               params = {{ width = fx.curve(2, 0), tint = fx.gradient('#f00', '#00f'), alpha = 0.5, bounce = fx.range(0.2, 0.9),
                 to = {{ default = {{ 90, 20 }}, kind = 'pair' }}, spline = {{ choices = {{ 'bezier', 'line' }} }} }},
               fx.emitter {{ burst = 5, speed = 300, collide = {{ bounce = {bounce} }},
                 trail = {{ duration = 0.2, width = {width}, color = {tint}, alpha = {alpha} }} }},
               fx.beam {{ name = 'b', from = {{ 0, 0 }}, to = {to}, spline = {spline}, draw = 'ribbon', spawn = function(n) n.y = 9 end }},
               preview = {{ colliders = {{ {{ line = {{ 600, 320, 680, 320, 680, 400, 600, 400, 600, 320 }} }} }} }} }}"
        )
    };
    let plain = script([
        "fx.curve(2, 0)",
        "fx.gradient('#f00', '#00f')",
        "0.5",
        "{ 90, 20 }",
        "'bezier'",
        "fx.range(0.2, 0.9)",
    ]);
    let names = ["width", "tint", "alpha", "to", "spline", "bounce"].map(|name| format!("fx.param '{name}'"));
    let [wanted, got] =
        [plain, script(names.each_ref().map(String::as_str))].map(|script| Scene::new(&script).run(20).frame());
    assert!(wanted.vertices().len() > 100 && got.vertices() == wanted.vertices());
}

const SETTABLE: &str = "return fx.effect {
  params = { size = fx.curve(0, 40), tint = fx.gradient('#000', '#f00'), life = 2, hue = fx.range('#000', '#000'),
    speed = fx.range(0, 0), pull = { default = { 0, 0 }, kind = 'pair' } },
  fx.emitter { burst = 1, size = fx.param 'size', color = fx.param 'tint', lifetime = fx.param 'life',
    speed = fx.param 'speed', direction = 0, gravity = fx.param 'pull' },
  fx.emitter { name = 'other', burst = 1, lifetime = 2, color = fx.param 'hue' } }";

#[test]
fn each_instance_has_its_own_and_they_still_share_a_draw() {
    let mut scene = Scene::new(SETTABLE);
    let id = scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    let mut other = scene.runtime.instance(id).unwrap();
    other.set("speed", 10).unwrap();
    other.set("pull", list([0, 100])).unwrap();
    other.set("hue", list(["#00ff00", "#00ff00"])).unwrap();
    scene.run(60);
    let mut other = scene.runtime.instance(id).unwrap();
    other.set("size", list([0, 8, 0])).unwrap();
    let keys = Value::map([("times", list([0.0, 0.25])), ("values", list(["#000", "#00f"])), ("ease", "step".into())]);
    other.set("tint", keys).unwrap();
    assert_eq!(other.get("size").unwrap().get("times"), Some(&list([0.0, 0.5, 1.0])));

    let [own, theirs] = [scene.id, id].map(|id| rows(&mut scene.runtime, id));
    let wanted = [
        ("drawn.width", 20.0, 8.0),
        ("drawn.r", 0.5, 0.0),
        ("drawn.b", 0.0, 1.0),
        ("vx", 0.0, 10.0),
        ("vy", 0.0, 100.0),
    ];
    for (name, of_own, of_theirs) in wanted {
        assert_near(own[0][name], of_own, 1e-3);
        assert_near(theirs[0][name], of_theirs, 1e-3);
    }
    assert_eq!([own[1]["g"], theirs[1]["g"]], [0.0, 1.0]);
    assert_eq!(scene.frame().batches().len(), 1);

    scene.runtime.reload(scene.effect).unwrap();
    assert_near(rows(&mut scene.runtime, id)[0]["drawn.width"], 8.0, 1e-3);
    scene.runtime.instance(id).unwrap().reset("size").unwrap();
    assert_near(rows(&mut scene.runtime, id)[0]["drawn.width"], 20.0, 1e-3);
}

#[test]
fn a_wrong_value_is_refused_and_changes_nothing() {
    let mut scene = Scene::new(SETTABLE);
    let cases = [
        ("size", list([1; 9]), "a curve of 1 to 8 finite numbers, in order of time, not a list of 9"),
        ("size", list([1.0, f64::NAN]), "a curve"),
        ("size", Value::List(Vec::new()), "a curve"),
        ("size", Value::map([("times", list([1, 0])), ("values", list([1, 2]))]), "in order of time"),
        ("size", Value::map([("values", list([1, 2])), ("ease", "bouncy".into())]), "a curve"),
        ("tint", list([7, 8]), "a gradient of 1 to 8 colours"),
        ("pull", 3.into(), "two finite numbers, x and y, not 3"),
        ("speed", list([1, 2, 3]), "a finite number or a range of two"),
    ];
    for (param, value, words) in cases {
        let before = scene.instance().get(param);
        let error = scene.instance().set(param, value).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(scene.instance().get(param), before);
    }
    scene.instance().set("life", 0).unwrap();
    let error = scene.try_run(1).err().unwrap();
    assert_eq!(error.to_string(), "main.lua:4: 'lifetime' must be above 0, not 0, which param 'life' is");
}

#[test]
fn rules_and_children_see_what_the_script_would_have_written() {
    let script = "local child = fx.effect { params = { size = fx.curve(1), tint = fx.gradient('#000'), life = fx.range(1, 1) },
          fx.emitter { burst = 1, size = fx.param 'size', color = fx.param 'tint', lifetime = fx.param 'life' } }
        return fx.effect { children = { child = child },
          params = { size = fx.curve { 0, 40, ease = 'in' }, tint = fx.gradient('#000', '#f00'), life = fx.range(3, 3),
            pull = { default = { 5, 6 }, kind = 'pair' } },
          start = function(e) e:play('child', { params = { size = e.params.size, tint = e.params.tint, life = e.params.life } }) end,
          fx.emitter { burst = 1, lifetime = function(e) return e.params.life end, update = function(p, dt, e)
            p.size, p.r = e.params.size(0.5) + #e.params.size.times, e.params.tint(0.25)
            p.x, p.y = e.params.pull[2], e.params.life.kind == 'range' and e.params.life[1] or 0
          end } }";
    on_both_tiers(script, |scene| {
        let [own, child] = scene.run(91).rows().try_into().unwrap();
        assert_eq!(["size", "r", "x", "y", "lifetime"].map(|name| own[name]), [12.0, 0.25, 6.0, 3.0, 3.0]);
        assert_near(child["drawn.width"], 10.0, 1e-3);
        assert_near(child["drawn.r"], 0.5, 1e-3);
        scene.instance().set("size", list([0, 100, 0])).unwrap();
        assert_eq!(scene.run(1).rows()[0]["size"], 103.0);
    });
}

#[test]
fn mistakes_are_errors_at_their_line() {
    let cases = [
        ("size = fx.curve(1)", "size = fx.param 'sise'", "main.lua:2: unknown param 'sise'; did you mean 'size'?"),
        (
            "size = fx.curve(1)",
            "speed = fx.param 'size'",
            "main.lua:2: 'speed' can't take param 'size', which is a curve",
        ),
        (
            "on = true",
            "trail = { duration = 1, width = fx.param 'on' }",
            "'width' can't take param 'on', which is a boolean",
        ),
        ("life = -1", "lifetime = fx.param 'life'", "main.lua:2: 'lifetime' must be above 0, not -1"),
        ("n = 1", "size = fx.param()", "'size' needs the name of a param"),
        ("pull = { 0, 400 }", "", "main.lua:1: 'pull' needs a kind to be a pair"),
        ("pull = { default = 3, kind = 'pair' }", "", "'default' must be a pair of numbers"),
        ("size = fx.curve(1)", "burst = 1, spawn = function(p, e) e.params.size.values[1] = 2 end", "main.lua:2:"),
    ];
    for (params, keys, words) in cases {
        assert_fails(&format!("return fx.effect {{ params = {{ {params} }},\nfx.emitter {{ {keys} }} }}"), words);
    }
}
