//! Each way that the runtime saves work, against the way that doesn't.

use std::{
    f32::consts::{FRAC_PI_2, TAU},
    fs,
};

use moonspark::{Config, Frame, InstanceId, Play, Runtime, Sprite, Tier};

use crate::support::{Row, Scene, config, repository, rows};

/// With one of these rules, which change nothing, particles are stepped; or born one instance at a time.
const STEPPED: &str = "update = function() end";
const BORN_ALONE: &str = "spawn = function() end";

fn near(a: f64, b: f64, tolerance: f64) -> bool {
    a == b || (a - b).abs() <= tolerance * (1.0 + 0.02 * b.abs())
}

#[track_caller]
fn assert_same_particles(got: &[Row], wanted: &[Row], what: &str) {
    let names = |rows: &[Row]| rows.iter().map(|row| (row.emitter.clone(), row.id)).collect::<Vec<_>>();
    assert_eq!(names(got), names(wanted), "{what}");
    for (got, wanted) in got.iter().zip(wanted) {
        assert!(
            wanted.values.iter().all(|(name, &value)| near(got[name], value, 5e-3)),
            "{what}: {got:?}, not {wanted:?}"
        );
    }
}

#[track_caller]
fn assert_same_sprite(got: &Sprite, wanted: &Sprite, what: &str) {
    let numbers =
        |s: &Sprite| [s.position[0], s.position[1], s.size[0], s.size[1], s.rotation, s.intensity, s.region as f32];
    let placed = numbers(got).into_iter().zip(numbers(wanted)).all(|(a, b)| near(a.into(), b.into(), 5e-3));
    let colored = got.color.iter().zip(wanted.color).all(|(a, b)| a.abs_diff(b) <= 1);
    assert!(placed && colored, "{what}: {got:?}, not {wanted:?}");
}

fn frame_at(runtime: &Runtime, blend: f32) -> Frame {
    let mut frame = Frame::new();
    runtime.write_frame_at(&mut frame, blend);
    frame
}

/// Runs an emitter as it is and stepped, calling `meddle` before each step with the text that saves new keys.
#[track_caller]
fn coasts_as_if_stepped(keys: &str, meddle: impl Fn(&mut Scene, u32, &dyn Fn(&str) -> String)) {
    let script = |rule: &str, keys: &str| {
        format!(
            "return fx.effect {{ params = {{ wind = 0 }}, fx.emitter {{ name = 'ash', lifetime = 0.1 }}, fx.emitter {{
              rate = 47, lifetime = fx.range(0.2, 1.5), speed = fx.range(50, 300), spin = fx.range(-9, 9), size = fx.curve(9, 1),
              on_death = function(p) p:emit('ash', 1, {{ vx = p.vx, rotation = p.rotation }}) end, {keys}, {rule} }} }}"
        )
    };
    let mut scenes = ["", STEPPED].map(|rule| (Scene::new(&script(rule, keys)), rule));
    for step in 0..120 {
        for (scene, rule) in &mut scenes {
            meddle(scene, step, &|keys| script(rule, keys));
            scene.run(1);
        }
        let ([(coasting, _), (stepped, _)], what) = (&mut scenes, format!("{keys}, in step {step}"));
        assert_same_particles(&coasting.rows(), &stepped.rows(), &what);
        let [got, wanted] = [coasting, stepped].map(|scene| frame_at(&scene.runtime, 1.0));
        assert_eq!(got.sprites().len(), wanted.sprites().len());
        got.sprites().iter().zip(wanted.sprites()).for_each(|(got, wanted)| assert_same_sprite(got, wanted, &what));
    }
    let [coasting, stepped] =
        scenes.map(|(scene, _)| scene.runtime.effect(scene.effect).unwrap().emitters()[1].clone());
    assert_eq!((coasting.invalid, coasting.recycled), (stepped.invalid, stepped.recycled), "{keys}");
    assert!(stepped.live > 0 || stepped.invalid > 0);
}

#[test]
fn coasting_particles_are_where_stepped_ones_are_and_die_in_the_same_steps() {
    for keys in [
        "gravity = { 0, 0 }",
        "gravity = { 30, 900 }, drag = 1e-5",
        "gravity = { 30, 900 }, drag = 0.4, align = 'velocity'",
        "gravity = { 30, 900 }, drag = 400, max_particles = 20",
        "drag = -1, space = 'local'",
        "burst = 100, spawn = function(p) p.lifetime = p.id % 100 / 60 if p.id % 7 == 0 then p:kill() end end",
        "spawn = function(p) if p.id == 30 then p.age = 0.5 end end",
        "spawn = function(p) if p.id == 30 then p.x = 0 / 0 elseif p.id == 40 then p.size = math.huge end end",
    ] {
        coasts_as_if_stepped(keys, |scene, step, _| scene.instance().move_to([step as f32 * 3.0, 9.0]));
    }
}

#[test]
fn coasting_gives_way_when_the_forces_or_the_script_change() {
    let windy =
        "gravity = function(e) return e.params.wind, 200 end, drag = function(e) return e.params.wind / 100 end";
    coasts_as_if_stepped(windy, |scene, step, _| scene.instance().set("wind", step / 50 * 80).unwrap());
    coasts_as_if_stepped(windy, |scene, step, _| scene.instance().set_scale(1.0 + (step / 50) as f32));
    for saved in
        ["gravity = { 0, 200 }", "drag = 2", "space = 'local'", "trail = { duration = 0.1 }", "attrs = { a = 1 }"]
    {
        coasts_as_if_stepped("gravity = { 0, 200 }", |scene, step, script| {
            if step == 50 {
                scene.files.insert("main.lua", script(saved));
            }
        });
    }
}

#[test]
fn a_coasting_particle_is_drawn_on_its_path_between_steps_and_not_before_its_birth() {
    let mut scene = Scene::new(
        "return fx.emitter { rate = 40, lifetime = 9, direction = 0, speed = 600, gravity = { 0, 7200 }, spin = 60 * (2 * math.pi + 1) }",
    );
    // Born 2 steps ago and half a step ago. Each turns a radian a step, by the shortest arc.
    let frame = frame_at(&scene.run(2).runtime, 0.25);
    let turned = |steps: f32| steps * (TAU + 1.0);
    let wanted = [([652.5, 361.5625], turned(2.0) - 0.75), ([640.0, 360.0], turned(0.5) - 0.5)];
    assert_eq!(frame.sprites().len(), wanted.len());
    for (got, (position, rotation)) in frame.sprites().iter().zip(wanted) {
        assert_same_sprite(got, &Sprite { position, rotation, ..*got }, "between steps");
    }
}

#[test]
fn one_that_falls_from_rest_points_down_even_when_drawn_at_its_birth() {
    for rule in ["", STEPPED] {
        let mut scene = Scene::new(&format!(
            "return fx.emitter {{ rate = 600, gravity = {{ 0, 900 }}, align = 'velocity', {rule} }}"
        ));
        let frame = frame_at(&scene.run(2).runtime, 0.25);
        assert_eq!(frame.sprites().iter().map(|sprite| sprite.rotation).collect::<Vec<_>>(), [FRAC_PI_2; 20], "{rule}");
    }
}

#[test]
fn a_drag_that_runs_away_within_a_step_breaks_the_particle() {
    let mut scene = Scene::new("return fx.emitter { burst = 2, speed = 100, drag = -1e4 }");
    scene.run(1);
    assert_eq!(scene.runtime.effect(scene.effect).unwrap().emitters()[0].invalid, 2);
}

/// Plays a script many times over, each instance a little different, and gives their particles after every step.
fn crowd(config: Config, script: &str) -> Vec<Vec<Row>> {
    let mut runtime = Runtime::new(config);
    let effect = runtime.load_str("crowd.lua", script).unwrap();
    let ids: Vec<InstanceId> = (0..100).map(|_| runtime.play(effect, Play::at([0.0; 2])).unwrap()).collect();
    let mut history = Vec::new();
    for step in 0..30 {
        for (n, &id) in (0..).zip(&ids) {
            let Some(mut instance) = runtime.instance(id) else { continue };
            instance.set("n", n / 3 + step / 20).unwrap();
            instance.set_scale(1.0 + (n % 3) as f32);
            if n % 4 == 0 {
                instance.move_to([(n * step) as f32, if n == 8 { 1e7 } else { 0.0 }]);
                instance.set_rotation(step as f32);
            }
            instance.set_paused(n == 9 && step % 2 == 0);
            match (n, step) {
                (10, 12) => instance.stop(),
                (11, 12) => instance.remove(),
                _ => {}
            }
        }
        runtime.step();
        let all: Vec<Row> = ids.iter().flat_map(|&id| rows(&mut runtime, id)).collect();
        assert_eq!([runtime.stats().particles, frame_at(&runtime, 1.0).sprites().len()], [all.len(); 2]);
        history.push(all);
    }
    assert!(history[29].len() > 100);
    history
}

#[test]
fn births_shared_among_instances_are_exactly_those_that_each_would_have_alone() {
    let script = |rule: &str| {
        format!(
            "return fx.effect {{ params = {{ n = 0 }}, duration = 0.48, fade_out = 0.1,
              fx.emitter {{ rate = function(e) return 20 + 3 * e.params.n end, lifetime = fx.range(0.05, 0.2), max_particles = 9,
                shape = fx.ring(3, 9), speed = function(e) return e.params.n, 90 end, inherit_velocity = 0.5, attrs = {{ a = 2 }},
                color = function(e) return e.params.n / 50, 1, 0 end, gravity = {{ 0, 9 }}, {rule} }},
              fx.emitter {{ name = 'local', space = 'local', burst = 2, population = 1, lifetime = 0.1, speed = 5, {rule} }},
              fx.emitter {{ name = 'faulty', rate = function(e) return e.params.n == 5 and e.time > 0.2 and -1 or 0 end }} }}"
        )
    };
    for particles in [1_000_000, 300] {
        let mut config = config();
        config.limits.particles = particles;
        assert!(crowd(config.clone(), &script("")) == crowd(config, &script(BORN_ALONE)), "with room for {particles}");
    }
}

#[test]
fn a_key_is_read_again_whenever_anything_that_it_reads_has_changed() {
    for (tick, size) in [
        ("", "e.params.n"),
        ("", "e.params.n + e.time"),
        ("", "e.params.n > 9 and e.scale or 1"),
        ("start = function(e) e.state.size = e.scale end,", "e.state.size"),
        ("tick = function(e) if e.scale == 2 then shared += 1 end end,", "shared"),
    ] {
        let script = format!(
            "local shared = 0 return fx.effect {{ params = {{ n = 0 }}, {tick}
              fx.emitter {{ rate = 60, lifetime = 0.05, size = function(e) return {size} end }} }}"
        );
        let mut in_the_vm = config();
        in_the_vm.tier = Some(Tier::Lua);
        assert!(crowd(config(), &script) == crowd(in_the_vm, &script), "{size}");
    }
}

/// Holds a runtime with machine code to one without.
fn interprets_the_same(name: &str, load: impl Fn(&mut Runtime) -> moonspark::EffectId) {
    let mut runs = [true, false].map(|machine_code| {
        let mut config = config();
        (config.machine_code, config.y_up, config.pixels_per_unit) = (machine_code, true, 2.0);
        let mut runtime = Runtime::new(config);
        let effect = load(&mut runtime);
        let id = runtime.play(effect, Play::at([320.0, -180.0]).rotation(0.5).driven()).unwrap();
        (runtime, id)
    });
    let mut seen = 0;
    for blend in [1.0, 0.3, 1.0, 0.7] {
        let [got, wanted] = runs.each_mut().map(|(runtime, id)| {
            (0..20).for_each(|_| runtime.step());
            (rows(runtime, *id), frame_at(runtime, blend))
        });
        assert!(got.0 == wanted.0 && got.1.vertices() == wanted.1.vertices(), "{name}");
        assert_eq!(got.1.sprites().len(), wanted.1.sprites().len(), "{name}");
        got.1.sprites().iter().zip(wanted.1.sprites()).for_each(|(got, wanted)| assert_same_sprite(got, wanted, name));
        seen += got.0.len();
    }
    assert!(seen > 0, "{name}");
}

#[test]
fn machine_code_changes_no_particle_of_the_gallery() {
    for path in fs::read_dir(repository("scripts")).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "lua") {
            interprets_the_same(&path.to_string_lossy(), |runtime| runtime.load(&path).unwrap());
        }
    }
}

#[test]
fn machine_code_draws_every_kind_of_look() {
    for motion in ["drag = 0", "drag = 2", "update = function(p) p.size += 1 end"] {
        for space in ["world", "local"] {
            let script = format!(
                "return fx.emitter {{ rate = 300, speed = 90, gravity = {{ 0, 50 }}, spin = 3, space = '{space}', {motion},
                  texture = {{ 'dot', 'line', 'star' }}, frame = fx.range(-5, 5), pivot = {{ 0, 0.8 }}, align = 'velocity',
                  scale = fx.curve(1, -2, 3), color = fx.gradient('#f00', '#00ff0080', '#00f'), alpha = fx.range(-0.5, 2) }}"
            );
            interprets_the_same(&script, |runtime| runtime.load_str("look.lua", &script).unwrap());
        }
    }
}
