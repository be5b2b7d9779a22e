//! What a host can do to an instance besides placing it: flip, time scale, quality, priority and its own textures; and
//! how it loads and prewarms many.

use std::{sync::Arc, time::Duration};

use moonspark::{Error, Event, Frame, Memory, Play, Runtime, Texture};

use crate::{
    files::png,
    support::{CENTRE, Scene, assert_near, config, on_both_tiers, rows},
};

/// Where the top left, top right and bottom left of each sprite's image are drawn.
fn corners(frame: &Frame) -> Vec<glam::Vec2> {
    let of = |sprite: &moonspark::Sprite| {
        let place = |side: [f32; 2]| glam::Vec2::from(side) * glam::Vec2::from(sprite.size);
        [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5]]
            .map(|side| glam::Vec2::from(sprite.position) + glam::Vec2::from_angle(sprite.rotation).rotate(place(side)))
    };
    frame.sprites().iter().flat_map(of).collect()
}

#[test]
fn a_flipped_instance_is_drawn_as_the_mirror_image_of_a_plain_one() {
    for keys in [
        "",
        "space = 'local'",
        "align = 'velocity'",
        "align = 'velocity', space = 'local'",
        "direction = 'outward'",
        "update = function() end",
    ] {
        let script = format!(
            "return fx.effect {{ tick = function(e) e:emit('main', 1, {{ direction = 0.3 }}) end,
               fx.emitter {{ rate = 40, shape = fx.line(5, 9, 30, 2), speed = 90, spread = 1, rotation = fx.range(0, 1), spin = 2,
                 gravity = {{ 0, 200 }}, texture = 'line', pivot = {{ 0.1, 0.3 }}, size = 20, {keys} }} }}"
        );
        let [plain, flipped] = [false, true].map(|is_flipped| {
            let mut scene = Scene::new(&script);
            scene.instance().set_flip(is_flipped);
            scene.instance().set_rotation(if is_flipped { -0.4 } else { 0.4 });
            scene.instance().teleport(CENTRE);
            assert!(scene.run(20).rows().iter().all(|p| p["scale_x"] == 1.0 && p["drawn.width"] == 20.0));
            corners(&scene.frame())
        });
        assert!(plain.len() > 90 && plain.len() == flipped.len());
        for (plain, flipped) in plain.iter().zip(flipped) {
            assert!(flipped.distance([1280.0 - plain.x, plain.y].into()) < 0.01, "{keys}: {plain} and {flipped}");
        }
    }
}

#[test]
fn a_flip_leaves_gravity_emitted_attributes_and_earlier_births_alone() {
    let script = "return fx.effect { tick = function(e) e:emit('main', 1, { vx = 60, size = 2 + e.facing }) end, fx.emitter { gravity = { 60, 0 } } }";
    on_both_tiers(script, |scene| {
        scene.run(1).instance().set_flip(true);
        assert_eq!(scene.run(1).rows().iter().map(|p| p["vx"].round()).collect::<Vec<_>>(), [62.0, 61.0]);
        assert_eq!(scene.frame().sprites().iter().map(|sprite| sprite.size[0]).collect::<Vec<_>>(), [3.0, -1.0]);
    });
}

#[test]
fn a_time_scale_is_the_same_as_a_step_that_many_times_as_long() {
    let script = "return fx.effect { duration = 1.5, tick = function(e, dt) e:signal('tick', { e.time, dt }) end,
        fx.emitter { name = 'a', rate = 7, burst = { { time = 0.3, count = 2 } }, direction = 0, speed = 50, drag = 1, lifetime = 0.7 },
        fx.emitter { name = 'b', rate = 9, lifetime = 0.52, gravity = { 0, 90 }, update = function(p, dt) p.x += 10 * dt end } }";
    for scale in [0.25, 4.0] {
        let mut other = config();
        other.step_rate = 60.0 / scale;
        let steps = (72.0 / scale) as u32;
        let mut plain = Scene::with(other, &[("main.lua", script.as_bytes())]).unwrap();
        plain.run(steps);
        let wanted = plain.rows();
        on_both_tiers(script, |scene| {
            scene.instance().set_time_scale(scale as f32).unwrap();
            let got = scene.run(steps).rows();
            assert_eq!((got.len(), scene.signals()), (wanted.len(), plain.signals()));
            for (got, wanted) in got.iter().zip(&wanted) {
                ["x", "y", "age"].into_iter().for_each(|name| assert_near(got[name], wanted[name], 1e-3));
            }
        });
    }
}

#[test]
fn a_time_scale_can_change_in_every_step_and_at_zero_pauses() {
    for rule in ["", "update = function() end"] {
        let mut scene = Scene::new(&format!(
            "return fx.emitter {{ burst = 1, direction = 0, speed = 60, gravity = {{ 0, 8 }}, lifetime = 2, {rule} }}"
        ));
        let mut time = 0.0;
        for scale in [1.0, 0.5, 0.0, 0.0, 3.0, 0.125].into_iter().cycle() {
            scene.instance().set_time_scale(scale).unwrap();
            time += f64::from(scale) / 60.0;
            let all = scene.run(1).rows();
            if time >= 2.0 {
                assert!(all.is_empty(), "{rule}");
                break;
            }
            assert_near(scene.instance().time(), time, 1e-9);
            [("age", time), ("x", 640.0 + 60.0 * time), ("y", 360.0 + 4.0 * time * time)]
                .into_iter()
                .for_each(|(name, wanted)| assert_near(all[0][name], wanted, 5e-3));
            let mut frame = Frame::new();
            scene.runtime.write_frame_at(&mut frame, 0.5);
            assert_near(frame.sprites()[0].position[0], all[0]["x"] - f64::from(scale) / 2.0, 1e-3);
        }
    }
}

#[test]
fn a_slowed_instance_seems_to_itself_to_move_faster() {
    let mut scene = Scene::new("return fx.effect { tick = function(e) e:signal('vx', e.vx) end }");
    scene.run(1).instance().set_time_scale(0.5).unwrap();
    scene.instance().move_to([641.0, 360.0]);
    assert_near(scene.run(1).signals()[1].1.as_number().unwrap(), 120.0, 1e-6);
    for bad in [-1.0, 16.5, f32::NAN] {
        assert!(matches!(scene.instance().set_time_scale(bad), Err(Error::Invalid(_))));
    }
}

#[test]
fn quality_thins_all_but_what_is_essential_or_asked_for() {
    let script = "return fx.effect { start = function(e) e:emit('asked', 10, { size = e.quality }) end,
        fx.emitter { name = 'rate', rate = 100, lifetime = 9 }, fx.emitter { name = 'burst', burst = 10, lifetime = 9 },
        fx.emitter { name = 'one', burst = 1, lifetime = 9 }, fx.emitter { name = 'crowd', population = 25, lifetime = 9 },
        fx.emitter { name = 'kept', burst = 10, essential = true, lifetime = 9 }, fx.emitter { name = 'asked', lifetime = 9 } }";
    for (quality, wanted) in
        [(0.1, [10, 1, 1, 3, 10, 10]), (0.0, [0, 0, 0, 0, 10, 10]), (1.0, [100, 10, 1, 25, 10, 10])]
    {
        let mut scene = Scene::new(script);
        scene.runtime.set_quality(quality).unwrap();
        assert!(scene.runtime.set_quality(1.5).is_err() && scene.runtime.set_quality(f32::NAN).is_err());
        scene.run(60);
        assert_eq!(["rate", "burst", "one", "crowd", "kept", "asked"].map(|name| scene.of(name).len()), wanted);
        assert_eq!(scene.of("asked")[0]["size"], f64::from(quality));
    }
}

#[test]
fn at_the_limit_rain_gives_way_to_a_hit() {
    let mut config = config();
    config.limits.particles = 1000;
    let mut runtime = Runtime::new(config);
    let rain = runtime.load_str("rain.lua", "return fx.emitter { rate = 6000, lifetime = 9 }").unwrap();
    let hit = runtime
        .load_str(
            "hit.lua",
            "return fx.emitter { burst = 100, lifetime = 0.5, speed = 9, trail = { duration = 0.02 } }",
        )
        .unwrap();
    let rain = runtime.play(rain, Play::at([0.0; 2])).unwrap();
    (0..30).for_each(|_| runtime.step());
    let [lowly, equal, urgent] = [-1, 0, 1].map(|priority| {
        let id = runtime.play(hit, Play::at([0.0; 2])).unwrap();
        runtime.instance(id).unwrap().set_priority(priority);
        id
    });
    runtime.step();
    assert_eq!([lowly, equal, urgent, rain].map(|id| rows(&mut runtime, id).len()), [0, 100, 100, 400]);
    assert_eq!((rows(&mut runtime, rain)[0].id, runtime.stats().particles), (600, 1000));
    (0..40).for_each(|_| runtime.step());
    assert_eq!(rows(&mut runtime, rain).len(), 1000);
}

#[test]
fn a_hosts_texture_is_for_one_instance_is_cut_as_the_emitters_is_and_outlasts_reloads() {
    let script = "return fx.effect { fx.emitter { name = 'ghost', burst = 1, lifetime = 9 },
        fx.emitter { name = 'debris', burst = 4, lifetime = 9, size = 10, texture = { 'square', columns = 2, rows = 2 }, spawn = function(p) p.frame = p.index end } }";
    let mut scene = Scene::new(script);
    scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    let pixels: Vec<u8> =
        (0..8 * 16).flat_map(|at| [u8::from(at % 8 >= 4) + 2 * u8::from(at >= 64), 0, 0, 255]).collect();
    let texture = Texture::from_rgba(8, 16, &pixels).unwrap();
    ["ghost", "debris"].into_iter().for_each(|name| scene.instance().set_texture(name, Some(&texture)).unwrap());
    scene.runtime.reload(scene.effect).unwrap();
    let frame = scene.run(1).frame();
    let sizes: Vec<[f32; 2]> = frame.sprites().iter().map(|sprite| sprite.size).collect();
    assert_eq!([sizes[0], sizes[1], sizes[5], sizes[6]], [[8.0, 16.0], [10.0, 20.0], [8.0, 8.0], [10.0, 10.0]]);
    let image = &frame.batches()[1].image;
    for (number, sprite) in (0..).zip(&frame.sprites()[1..5]) {
        let [left, top, ..] = image.regions()[sprite.region as usize];
        let at = (top * image.height() as f32 + 1.0) as usize * image.width() as usize
            + (left * image.width() as f32 + 1.0) as usize;
        assert_eq!(image.pixels()[4 * at], number);
    }

    assert!(scene.instance().set_texture("ghoul", None).unwrap_err().to_string().contains("did you mean 'ghost'"));
    assert!(scene.instance().set_texture("debris", Some(&Texture::from_rgba(1, 1, &[0; 4]).unwrap())).is_err());
    assert!(Texture::from_rgba(2, 2, &[0; 4]).is_err() && Texture::from_rgba(0, 0, &[]).is_err());
    scene.instance().set_texture("ghost", None).unwrap();
    assert_eq!([0, 1].map(|at| scene.frame().sprites()[at].size), [[8.0, 8.0], [10.0, 20.0]]);
}

#[test]
fn effects_share_an_image_until_one_of_their_files_changes() {
    let mut runtime = Runtime::new(config());
    let sources = [(); 2].map(|()| {
        let files = Arc::new(Memory::new());
        files.insert("a.lua", "return fx.emitter { burst = 1, lifetime = 9, texture = 'a.png' }");
        files.insert("a.png", png([4, 4], [255; 4]));
        let effect = runtime.load_from(files.clone(), "", "a.lua").unwrap();
        runtime.play(effect, Play::at([0.0; 2])).unwrap();
        files
    });
    let mut ids = || {
        let mut frame = Frame::new();
        runtime.step();
        runtime.write_frame(&mut frame);
        frame.batches().iter().map(|batch| batch.image.id()).collect::<Vec<_>>()
    };
    let [shared] = ids()[..] else { panic!("there is one batch") };
    sources[1].insert("a.png", png([4, 4], [9; 4]));
    assert!(matches!(ids()[..], [first, second] if first == shared && second != shared));
}

#[test]
fn an_effect_loads_on_another_thread_and_misses_no_save() {
    let mut runtime = Runtime::new(config());
    let files = Arc::new(Memory::new());
    files.insert("a.lua", "return fx.emitter { rate = 60 }");
    files.insert("b.lua", "return fx.emitter { burst = 1, update = function(p, dt, e) p.size = e.shared.size end }");
    runtime.load_from(files.clone(), "", "a.lua").unwrap();
    let prepare = |runtime: &Runtime, path: &'static str| {
        let (loader, files) = (runtime.loader(), files.clone());
        std::thread::spawn(move || loader.load_from(files, "", path)).join().unwrap()
    };
    assert!(matches!(prepare(&runtime, "c.lua"), Err(Error::Script(_))));
    assert!(matches!(Runtime::default().add(prepare(&runtime, "a.lua").unwrap()), Err(Error::Invalid(_))));

    let [fresh, outdated] = ["b.lua", "a.lua"].map(|path| prepare(&runtime, path).unwrap());
    files.insert("a.lua", "return fx.emitter { rate = 30 }");
    runtime.share("size", 3).unwrap();
    runtime.step();
    runtime.take_events();
    let [fresh, outdated] = [fresh, outdated].map(|prepared| runtime.add(prepared).unwrap());
    let id = runtime.play(fresh, Play::at([0.0; 2])).unwrap();
    runtime.step();
    assert_eq!(rows(&mut runtime, id)[0]["size"], 3.0);
    assert!(matches!(runtime.take_events()[..], [Event::Reloaded { effect, .. }] if effect == outdated));
}

#[test]
fn prewarming_within_a_budget_takes_turns_and_gives_the_same_particles() {
    let script = "return fx.effect { prewarm = 0.1, start = function(e) e:signal('unheard') end, fx.emitter { rate = 100, speed = 50 } }";
    let wanted = Scene::new(script).run(1).rows();
    let mut scene = Scene::new(script);
    let second = scene.runtime.play(scene.effect, Play::at(CENTRE).seed(0)).unwrap();
    // With no time at all, each update takes one step of prewarming.
    scene.runtime.set_prewarm_budget(Some(Duration::ZERO));
    assert!(scene.run(5).rows().is_empty() && scene.frame().sprites().is_empty());
    assert_eq!(scene.run(1).rows(), wanted);
    assert!(rows(&mut scene.run(5).runtime, second).is_empty());
    assert_eq!(rows(&mut scene.run(1).runtime, second), wanted);
    assert!(scene.events.is_empty());
}

#[test]
fn among_many_instances_each_finishes_in_its_own_step_and_leaves_the_others_as_they_were() {
    let script = "return fx.effect { params = { life = 1 },
        fx.emitter { burst = 1, speed = 0, lifetime = function(e) return e.params.life end } }";
    let mut runtime = Runtime::new(config());
    let effect = runtime.load_str("shot.lua", script).unwrap();
    // They finish one in each step, in an order that is not the order played.
    let mut by_finish = vec![None; 100];
    for number in 0..100 {
        let (id, turn) = (runtime.play(effect, Play::at([number as f32, 0.0])).unwrap(), number * 37 % 100);
        runtime.instance(id).unwrap().set("life", (turn as f64 + 1.5) / 60.0).unwrap();
        by_finish[turn] = Some((number as f32, id));
    }
    let by_finish: Vec<_> = by_finish.into_iter().flatten().collect();
    runtime.step();
    let (mut frame, mut snapshot) = (Frame::new(), None);
    for turn in (0..100).chain(3..100) {
        match &snapshot {
            None if turn == 3 => snapshot = Some(runtime.snapshot()),
            Some(snapshot) if turn == 3 => runtime.restore(snapshot).unwrap(),
            _ => {}
        }
        runtime.step();
        let [(_, instance), playing @ ..] = &by_finish[turn..] else { unreachable!() };
        let events = runtime.take_events();
        assert!(matches!(events[..], [Event::Finished { instance: it, .. }] if it == *instance), "{events:?}");
        assert!(runtime.instance(*instance).is_none());
        assert_eq!(runtime.stats().instances, playing.len());
        runtime.write_frame(&mut frame);
        let mut places: Vec<f32> = playing.iter().map(|each| each.0).collect();
        places.sort_by(f32::total_cmp);
        assert_eq!(frame.sprites().iter().map(|sprite| sprite.position[0]).collect::<Vec<_>>(), places);
    }
}
