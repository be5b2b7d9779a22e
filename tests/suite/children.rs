//! Effects that play other effects.

use moonspark::{Event, Play};

use crate::{
    files::png,
    support::{Scene, assert_fails, assert_near, config, on_both_tiers, rows},
};

/// It leaves a lasting mark of how it was played, and never ends by itself.
const MARK: &str = "fx.effect { params = { size = 1, tint = '#000' }, tick = function() end,
    fx.emitter { name = 'mark', burst = 1, lifetime = math.huge, attrs = { at = 0, turn = 0, zoom = 0, facing = 0, seed = 0 },
      update = function(p, dt, e)
        p.at, p.y, p.turn, p.zoom, p.facing, p.seed = e.x, e.y, e.rotation, e.scale, e.facing, e.seed
        p.size, p.r = e.params.size, e.params.tint.r
      end } }";
const FLASH: &str =
    "fx.effect { start = function(e) e:signal('bang') end, fx.emitter { name = 'flash', burst = 1, lifetime = 0.5 } }";

fn parent(keys: &str) -> String {
    format!(
        "return fx.effect {{ children = {{ mark = {MARK}, flash = {FLASH} }}, params = {{ tint = '#f00' }}, {keys} }}"
    )
}

fn has_finished(scene: &Scene) -> bool {
    scene.events.iter().any(|event| matches!(event, Event::Finished { .. }))
}

#[test]
fn a_particle_plays_one_in_the_next_step_where_it_is_in_the_world() {
    let script = parent(
        "fx.emitter { burst = 2, lifetime = 0.5, space = 'local', spawn = function(p) p.x = 10 + 10 * p.index end,
           on_death = function(p, e) p:play('mark', { y = 5, params = { size = p.x, tint = e.params.tint } }) end }",
    );
    on_both_tiers(&script, |scene| {
        scene.instance().set_flip(true);
        scene.instance().set_scale(2.0);
        assert!(scene.run(30).of("mark/mark").is_empty());
        let marks = scene.run(1).of("mark/mark");
        for (mark, size) in marks.iter().zip([10.0, 20.0]) {
            let got = ["at", "y", "size", "r", "zoom", "facing"].map(|name| mark[name]);
            assert_eq!(got, [640.0 - 2.0 * size, 5.0, size, 1.0, 2.0, -1.0]);
        }
        assert_ne!(marks[0]["seed"], marks[1]["seed"]);
        assert_eq!((scene.runtime.stats().instances, scene.runtime.stats().children), (1, 2));
    });
}

#[test]
fn a_script_that_stops_itself_leaves_its_children_playing_and_finishes_with_the_last() {
    let mut scene = Scene::new(&parent("start = function(e) e:play('flash') e:stop() end"));
    assert_eq!(scene.run(30).of("flash/flash").len(), 1);
    assert!(matches!(scene.events[..], [Event::Signal { instance, step: 2, .. }] if instance == scene.id));
    assert!(has_finished(scene.run(1)));
    assert_eq!((scene.events.len(), scene.runtime.stats().children, scene.runtime.stats().particles), (2, 0, 0));
}

#[test]
fn an_attached_child_follows_its_parent_and_stops_with_it() {
    let mut scene = Scene::new(&parent(
        "start = function(e) e:play('mark', { attach = true, x = 10, rotation = 0.25, scale = 3 }) e:play('mark', { duration = 1 }) end,
         events = { quit = function(e) e:stop() end }",
    ));
    scene.run(2).instance().move_to([100.0, 100.0]);
    scene.instance().set_rotation(std::f32::consts::FRAC_PI_2);
    scene.instance().set_flip(true);
    let marks = scene.run(1).rows();
    for (name, wanted) in
        [("at", 100.0), ("y", 90.0), ("turn", std::f64::consts::FRAC_PI_2 - 0.25), ("zoom", 3.0), ("facing", -1.0)]
    {
        assert_near(marks[0][name], wanted, 1e-4);
    }
    assert_eq!([marks[1]["at"], marks[1]["facing"]], [640.0, 1.0]);
    scene.instance().send("quit", ());
    assert_eq!(scene.run(1).rows().len(), 1);
    assert!(!has_finished(scene.run(56)));
    assert!(has_finished(scene.run(1)));
}

#[test]
fn the_host_pauses_stops_and_removes_them_together() {
    let script = parent("tick = function(e) e:play('mark') e:play('flash') end");
    let mut scene = Scene::new(&script);
    scene.run(5).instance().set_paused(true);
    let before = scene.rows();
    assert_eq!(scene.run(5).rows(), before);
    scene.instance().set_paused(false);
    scene.instance().stop();
    assert!(scene.run(3).of("mark/mark").is_empty() && scene.of("flash/flash").len() == 5);
    assert!(has_finished(scene.run(30)));

    let mut scene = Scene::new(&script);
    scene.run(5).instance().remove();
    assert_eq!((scene.runtime.stats().children, scene.runtime.stats().particles), (0, 0));
    assert!(scene.run(2).frame().sprites().is_empty());
}

#[test]
fn they_are_drawn_after_their_parent_and_before_the_next_instance() {
    let mut scene = Scene::new(
        "local dot = fx.emitter { burst = 1, lifetime = 9 }
         return fx.effect { dot, children = { dot = dot }, tick = function(e) e:play('dot', { y = math.round(e.time * 60) }) end }",
    );
    let second = scene.runtime.play(scene.effect, Play::at([7.0, 0.0])).unwrap();
    let places: Vec<[f32; 2]> = scene.run(3).frame().sprites().iter().map(|sprite| sprite.position).collect();
    assert_eq!(places, [[640.0, 360.0], [640.0, 1.0], [640.0, 2.0], [7.0, 0.0], [7.0, 1.0], [7.0, 2.0]]);
    assert_eq!(rows(&mut scene.runtime, second)[0]["x"], 7.0);
}

#[test]
fn one_named_by_path_finds_its_own_images_modules_and_children() {
    let [small, large] = [4, 16].map(|side| png([side; 2], [255; 4]));
    let files: [(&str, &[u8]); 6] = [
        ("main.lua", b"return fx.effect { children = { a = 'FX\\\\boom.lua' }, start = function(e) e:play('a') end, fx.emitter { burst = 1, texture = 'a.png' } }"),
        ("a.png", &small),
        ("fx/a.png", &large),
        ("fx/boom.lua", b"return fx.effect { children = { b = 'ash' }, start = function(e) e:play('b') end, fx.emitter { burst = require 'count', texture = 'a.png' } }"),
        ("fx/count.lua", b"return 2"),
        ("fx/ash.lua", b"return fx.emitter { burst = 1 }"),
    ];
    let mut scene = Scene::with(config(), &files).unwrap();
    let seen: Vec<_> = scene.run(3).rows().into_iter().map(|row| (row.emitter.clone(), row["size"])).collect();
    assert_eq!(
        seen,
        [("main", 4.0), ("a/main", 16.0), ("a/main", 16.0), ("a/b/main", 8.0)]
            .map(|(name, size)| (name.to_owned(), size))
    );

    scene.files.insert("fx/ash.lua", "return fx.emitter { update = function(p) p.size = 3 end }");
    assert_eq!(scene.run(1).of("a/b/main")[0]["size"], 3.0);
    scene.files.insert("fx/boom.lua", "return fx.emitter {}");
    assert_eq!((scene.run(1).rows().len(), scene.runtime.stats().children), (3, 1));
    assert!(has_finished(scene.run(60)));
}

#[test]
fn depth_and_number_are_bounded() {
    let nesting = |plays: u32| {
        let script = format!(
            "return fx.effect {{ children = {{ again = 'main.lua' }}, tick = function() end,
               start = function(e) for _ = 1, {plays} do e:play('again') end end }}"
        );
        let stats = Scene::new(&script).run(12).runtime.stats();
        (stats.children, stats.dropped_children)
    };
    assert_eq!(nesting(1), (8, 1));
    assert_eq!(nesting(100), (4096, 100 * 4097 - 4096));
}

#[test]
fn a_prewarmed_parent_has_its_children_and_a_child_prewarms_by_itself() {
    let mut scene = Scene::new(
        "return fx.effect { prewarm = 1, start = function(e) e:play('a') end,
           children = { a = fx.effect { prewarm = 0.5, fx.emitter { burst = 1, lifetime = 9 } } } }",
    );
    assert_near(scene.run(1).rows()[0]["age"], 1.5, 1e-5);
}

#[test]
fn a_childs_error_halts_the_instance_until_a_good_save() {
    let script = |body: &str| {
        parent("start = function(e) e:play('mark') end, fx.emitter { rate = 60 }")
            .replace("tick = function() end", body)
    };
    let mut scene = Scene::new(&script("tick = function(e) assert(e.time < 0.1, 'late') end"));
    assert!(scene.try_run(20).err().unwrap().message().contains("late"));
    assert!(scene.instance().is_halted() && scene.runtime.stats().particles == 0);
    scene.files.insert("main.lua", script("tick = function() end"));
    assert_eq!(scene.run(20).of("mark/mark").len(), 1);
}

#[test]
fn mistakes_are_named_at_their_lines() {
    for (call, words) in [
        ("p:play('flesh')", "unknown child 'flesh'; did you mean 'flash'"),
        ("p:play('mark', { sclae = 2 })", "did you mean 'scale'"),
        ("p:play('mark', { x = p.vx / 0 })", "'x' must be a finite number"),
        ("p:play('mark', { attach = true })", "'attach' is for e:play"),
        ("p:play('mark', { params = { size = true } })", "param 'size' takes"),
        ("p:emit('mark', 1)", "unknown emitter 'mark'"),
    ] {
        let script = parent(&format!("\nfx.emitter {{ burst = 1, update = function(p) {call} end }}"));
        assert_fails(&script, &format!("main.lua:{}: ", script.lines().count()));
        assert_fails(&script, words);
    }
    assert_fails(
        "return fx.effect { children = {\nboom = 'gone.lua' } }",
        "main.lua:2: 'boom' is unusable: can't find 'gone.lua'",
    );
    assert_fails("return fx.effect { children = { boom = '../up.lua' } }", "outside of the effect's root");
    assert_fails("return fx.effect { children = { boom = 3 } }", "the path of a script, or an effect");
}
