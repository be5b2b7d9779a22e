//! The runtime as a game drives it.

use moonspark::{Config, Error, Event, Frame, Play, Runtime, Value};

use crate::support::{Scene, assert_near, config, rows};

fn scene_with(change: impl FnOnce(&mut Config), script: &str) -> Scene {
    let mut config = config();
    change(&mut config);
    Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap()
}

#[test]
fn the_public_types_cross_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Runtime, Frame, Event, moonspark::Mask)>();
    #[cfg(not(target_family = "wasm"))]
    shareable::<(moonspark::wgpu30::Renderer, moonspark::wgpu30::View)>();
}

#[test]
fn a_steady_mover_leaves_the_same_trail_at_any_frame_rate() {
    for fps in [30, 60, 144] {
        let mut scene = Scene::new("return fx.emitter { rate = 100, inherit_velocity = 0.5, lifetime = 9 }");
        for frame in 1..=fps {
            scene.instance().move_to([640.0 + 300.0 * frame as f32 / fps as f32, 360.0]);
            scene.runtime.update(1.0 / fps as f32);
        }
        let rows = scene.rows();
        assert_eq!(rows.len(), 100);
        for p in rows {
            let born = p.id as f64 / 100.0;
            assert_near(p["vx"], 150.0, 0.01);
            assert_near(p["x"], 640.0 + 300.0 * born + 150.0 * (1.0 - born), 0.02);
        }
    }
}

#[test]
fn frames_between_steps_move_evenly() {
    for rule in ["", "update = function(p) p.vx = p.vx end"] {
        let mut scene = Scene::new(&format!(
            "return fx.emitter {{ burst = 1, direction = 0, speed = 144, spin = 144, gravity = {{ 0, 99 }}, {rule} }}"
        ));
        for frame in 1..40 {
            scene.runtime.update(1.0 / 144.0);
            let sprite = scene.frame().sprites()[0];
            assert_near(sprite.position[0], 640.0 + f64::from(frame), 1e-2);
            assert_near(sprite.position[1], 360.0 + 49.5 * (f64::from(frame) / 144.0).powi(2), 1e-2);
            assert_near(sprite.rotation, frame.into(), 1e-3);
        }
    }
}

#[test]
fn paused_frames_are_identical() {
    let mut scene =
        Scene::new("return fx.emitter { rate = 99, speed = 80, size = fx.curve(1, 9), trail = { duration = 1 } }");
    scene.runtime.update(0.21);
    let before = scene.frame();
    scene.runtime.update(0.0);
    scene.instance().set_paused(true);
    scene.runtime.update(0.037);
    assert_eq!((before.sprites(), before.vertices()), (scene.frame().sprites(), scene.frame().vertices()));
    scene.instance().set_paused(false);
    scene.runtime.update(0.037);
    assert_ne!(before.sprites(), scene.frame().sprites());
}

#[test]
fn a_long_hitch_does_bounded_work_and_fires_a_burst_once() {
    let mut scene = Scene::new("return fx.emitter { burst = 7, delay = 0.1, lifetime = 9 }");
    scene.runtime.update(60.0);
    assert_eq!((scene.runtime.stats().steps, scene.rows().len()), (15, 7));
}

#[test]
fn instances_played_together_all_appear_in_one_batch_and_differ_unless_seeded() {
    for (seed, distinct) in [(None, 50), (Some(3), 1)] {
        let mut runtime = Runtime::new(config());
        let effect = runtime.load_str("a.lua", "return fx.emitter { burst = 1, speed = fx.range(9, 900) }").unwrap();
        for _ in 0..50 {
            runtime.play(effect, seed.map_or(Play::at([0.0; 2]), |seed| Play::at([0.0; 2]).seed(seed))).unwrap();
        }
        let mut frame = Frame::new();
        runtime.step();
        runtime.write_frame(&mut frame);
        let places: std::collections::HashSet<_> =
            frame.sprites().iter().map(|s| s.position.map(f32::to_bits)).collect();
        assert_eq!((frame.sprites().len(), frame.batches().len(), places.len()), (50, 1, distinct));
    }
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let script = "return fx.effect { fx.emitter { name = 'child', max_particles = 1e5 },
        fx.emitter { burst = 70000, rate = 9e4, max_particles = 1e5, lifetime = fx.range(0.02, 0.4), speed = fx.range(1, 99),
          update = function(p, dt) p.vx += fx.noise(p.x) * fx.random(0, 9) p:emit('child', dt) end } }";
    let [one, three] = [1, 3].map(|threads| scene_with(|config| config.threads = threads, script).run(12).frame());
    assert!(one.sprites().len() > 50_000 && one.sprites() == three.sprites());
}

#[test]
fn a_y_up_world_in_metres_is_converted_both_ways() {
    let script = "return fx.effect { tick = function(e) e:signal('seen', { e.x, e.y, e.rotation, e.bounds.top }) end,
        fx.emitter { burst = 1, direction = 0, speed = 6000, size = 50 } }";
    let mut scene = scene_with(|config| (config.pixels_per_unit, config.y_up) = (100.0, true), script);
    let mut instance = scene.instance();
    instance.teleport([1.0, 2.0]);
    instance.set_rotation(0.5);
    instance.set_bounds([0.0, 0.0], [8.0, 4.0]);
    let sprite = scene.run(1).frame().sprites()[0];
    assert_eq!(*scene.signals()[0].1, Value::List([100.0, -200.0, -0.5, -400.0].map(Value::from).into()));
    assert_near(sprite.position[1], 2.0 + 0.5f64.sin(), 1e-5);
    assert_eq!((sprite.size, sprite.rotation), ([0.5, -0.5], 0.5));
}

#[test]
fn layers_sort_across_instances_with_their_offsets() {
    let mut scene = Scene::new(
        "return fx.effect { fx.emitter { name = 'a', burst = 1, layer = 1 }, fx.emitter { name = 'b', burst = 1, size = 2 } }",
    );
    scene.runtime.play(scene.effect, Play::at([0.0; 2]).layer_offset(-1)).unwrap();
    let frame = scene.run(1).frame();
    assert_eq!(
        frame.sprites().iter().map(|s| (s.position[0], s.size[0])).collect::<Vec<_>>(),
        [(0.0, 2.0), (640.0, 2.0), (0.0, 8.0), (640.0, 8.0)]
    );
    assert_eq!(frame.batches().iter().map(|batch| batch.layer).collect::<Vec<_>>(), [-1, 0, 1]);
}

#[test]
fn params_take_only_their_own_kind() {
    let mut scene = Scene::new("return fx.effect { params = { wind = 1, tint = '#000', mode = { choices = { 'a', 'b' } } },
        fx.emitter { burst = 1, color = function(e) return e.params.tint end, update = function(p, dt, e) p.x = e.params.mode == 'b' and 2 or 1 end } }");
    let mut instance = scene.instance();
    assert_eq!(instance.set("wnid", 1).unwrap_err().to_string(), "unknown param 'wnid'; did you mean 'wind'?");
    assert!(
        instance.set("wind", f64::NAN).is_err()
            && instance.set("mode", "c").is_err()
            && instance.set("tint", 1).is_err()
    );
    instance.set("tint", "#ff0000").and(instance.set("mode", "b")).unwrap();
    assert_eq!(scene.run(1).rows().iter().map(|p| (p["r"], p["x"])).collect::<Vec<_>>(), [(1.0, 2.0)]);
}

#[test]
fn events_sent_before_a_stop_are_handled_and_later_ones_are_not() {
    let mut scene = Scene::new("return fx.effect { events = { hit = function(e, args) e:signal('got', args) end } }");
    let args = Value::map([("list", Value::List(vec![1.into(), "two".into()]))]);
    let mut instance = scene.instance();
    instance.send("unknown", ());
    instance.send("hit", args.clone());
    instance.stop();
    instance.send("hit", 2);
    assert_eq!(scene.run(1).signals(), [("got", &args)]);
    assert!(matches!(scene.events[1..], [Event::Finished { .. }]));
}

#[test]
fn stale_ids_are_harmless() {
    let mut scene = Scene::new("return fx.emitter { rate = 60 }");
    scene.run(3).instance().remove();
    let next = scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    assert!(scene.runtime.instance(scene.id).is_none());
    assert_eq!(rows(&mut scene.run(2).runtime, next).len(), 2);
    scene.runtime.unload(scene.effect);
    scene.runtime.unload(scene.effect);
    assert!(matches!(scene.runtime.play(scene.effect, Play::at([0.0; 2])), Err(Error::NotLoaded)));
    assert_eq!(
        (scene.run(1).events.len(), scene.runtime.stats().particles, scene.runtime.stats().instances),
        (0, 0, 0)
    );
}

#[test]
fn an_effect_holds_at_another_step_rate() {
    let mut scene =
        scene_with(|config| config.step_rate = 50.0, "return fx.emitter { burst = 1, rate = 10, lifetime = 1 }");
    assert_eq!([scene.run(49).rows().len(), scene.run(1).rows().len()], [11, 9]);
}

#[test]
fn ids_name_nothing_in_another_runtime() {
    let [mut ours, theirs] = [(); 2].map(|()| Scene::new("return fx.emitter { rate = 1 }"));
    assert!(matches!(ours.runtime.play(theirs.effect, Play::at([0.0; 2])), Err(moonspark::Error::NotLoaded)));
    assert!(ours.runtime.instance(theirs.id).is_none() && ours.runtime.reload(theirs.effect).is_err());
    ours.runtime.unload(theirs.effect);
    assert!(ours.runtime.effect(moonspark::EffectId::from_bits(ours.effect.to_bits())).is_some());
}

#[test]
fn params_and_events_on_one_line_are_listed_as_written() {
    let scene = Scene::new(
        "return fx.effect { params = { z = 1, a = { default = 2 }, m = 3 }, events = { up = print, down = print } }",
    );
    let effect = scene.runtime.effect(scene.effect).unwrap();
    let names: Vec<&str> = effect.params().iter().map(|param| &*param.name).chain(effect.events()).collect();
    assert_eq!(names, ["z", "a", "m", "up", "down"]);
}
