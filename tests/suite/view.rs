//! What is put in a frame and in which batches: views, extents, drawing alone, order by emitter, and the origin.

use moonspark::{
    Collider, DrawOrder, Frame, Play, Runtime,
    wgpu30::{Renderer, Target, orthographic, wgpu},
};

use crate::{
    files::png,
    pixels::pass,
    support::{Scene, assert_near, config, gpu::Gpu, repository},
};

const SQUARE: &str = "return fx.emitter { burst = 1, lifetime = 99, texture = 'square', size = 20, space = 'local' }";

fn campfires(count: u16, left: f32) -> (Runtime, Vec<moonspark::InstanceId>) {
    let mut runtime = Runtime::new(config());
    let effect = runtime.load(repository("scripts/campfire.lua")).unwrap();
    let ids =
        (0..count).map(|at| runtime.play(effect, Play::at([left + 50.0 * f32::from(at), 500.0])).unwrap()).collect();
    runtime.step();
    (runtime, ids)
}

fn frame_of(runtime: &Runtime) -> Frame {
    let mut frame = Frame::new();
    runtime.write_frame(&mut frame);
    frame
}

#[test]
fn an_extent_is_the_rectangle_round_sprites_and_strips() {
    let mut scene = Scene::new(SQUARE);
    assert_eq!(scene.instance().extent(), None);
    scene.run(1).instance().set_visible(false);
    assert!(scene.frame().batches().is_empty());
    assert_eq!(scene.instance().extent(), Some([[630.0, 350.0], [650.0, 370.0]]));
    scene.instance().set_rotation(std::f32::consts::FRAC_PI_4);
    assert_near(scene.run(1).instance().extent().unwrap()[1][0], 640.0 + 200f64.sqrt(), 1e-3);

    let mut scene = Scene::new("return fx.beam { from = { 0, 0 }, to = { 100, 0 }, draw = 'ribbon', size = 4 }");
    assert_eq!(scene.run(1).instance().extent(), Some([[640.0, 358.0], [740.0, 362.0]]));
}

#[test]
fn a_view_leaves_out_exactly_the_sprites_that_are_wholly_outside_it() {
    let mut scene = Scene::new(
        "return fx.effect { fx.emitter { burst = 500, shape = fx.box(600, 600), size = fx.range(2, 60), texture = 'line', rotation = fx.range(0, 7) },
           fx.beam { name = 'across', from = { -900, 0 }, to = { 900, 0 }, nodes = 0, density = 1, draw = 'ribbon' },
           fx.beam { name = 'beyond', from = { -900, 200 }, to = { 900, 200 }, draw = 'ribbon' } }",
    );
    let whole = scene.run(1).frame();
    scene.runtime.set_view([740.0, 260.0], [540.0, 460.0]).unwrap();
    assert!(scene.runtime.set_view([f32::NAN; 2], [0.0; 2]).is_err());
    let is_in_view = |sprite: &&moonspark::Sprite| {
        let (sin, cos) = sprite.rotation.sin_cos();
        let [width, height] = sprite.size.map(|side| side / 2.0);
        (sprite.position[0] - 640.0).abs() <= 100.0 + width * cos.abs() + height * sin.abs()
            && (sprite.position[1] - 360.0).abs() <= 100.0 + width * sin.abs() + height * cos.abs()
    };
    let wanted: Vec<_> = whole.sprites().iter().filter(is_in_view).copied().collect();
    let culled = scene.frame();
    assert!((50..100).contains(&wanted.len()));
    assert_eq!((culled.sprites(), culled.vertices().len(), culled.batches().len()), (&wanted[..], 4, 2));
    scene.runtime.clear_view();
    assert_eq!(scene.frame().sprites(), whole.sprites());
}

#[test]
fn paused_instances_out_of_view_make_no_batches_until_they_are_in_it() {
    let (mut runtime, ids) = campfires(5, 5000.0);
    ids.iter().for_each(|&id| runtime.instance(id).unwrap().set_paused(true));
    let whole = frame_of(&runtime);
    runtime.set_view([0.0; 2], [1280.0, 720.0]).unwrap();
    runtime.step();
    assert!(frame_of(&runtime).batches().is_empty());
    runtime.set_view([4000.0, -1000.0], [6000.0, 1000.0]).unwrap();
    assert_eq!(frame_of(&runtime).sprites(), whole.sprites());
}

#[test]
fn an_instance_can_wait_while_it_is_out_of_view() {
    let mut scene = Scene::new(
        "return fx.effect { events = { poke = function() end }, fx.emitter { rate = 60, size = 20, lifetime = 0.2 } }",
    );
    let steps_in = |scene: &mut Scene, right: f32| {
        let before = scene.instance().time();
        scene.runtime.set_view([0.0; 2], [right, 720.0]).unwrap();
        ((scene.run(5).instance().time() - before) * 60.0).round()
    };
    scene.instance().set_paused_out_of_view(Some(30.0));
    assert_eq!([100.0, 599.0, 601.0, 100.0].map(|right| steps_in(&mut scene, right)), [1.0, 0.0, 5.0, 0.0]);
    scene.instance().send("poke", ());
    assert_eq!(steps_in(&mut scene, 100.0), 1.0);
    scene.instance().move_to([50.0, 50.0]);
    assert_eq!(steps_in(&mut scene, 100.0), 5.0);
    scene.instance().teleport([900.0, 50.0]);
    scene.run(30).instance().stop();
    assert_eq!(scene.run(15).runtime.stats().instances, 0);
}

#[test]
fn in_order_by_emitter_twenty_campfires_take_the_draws_of_one() {
    let one = frame_of(&campfires(1, 0.0).0).batches().len();
    let (mut runtime, _) = campfires(20, 0.0);
    let played = frame_of(&runtime);
    runtime.set_draw_order(DrawOrder::Emitter);
    let grouped = frame_of(&runtime);
    assert!(one <= 5 && played.batches().len() >= 40, "{one}, {}", played.batches().len());
    assert_eq!((grouped.batches().len(), grouped.sprites().len()), (one, played.sprites().len()));
    assert!(grouped.batches().is_sorted_by_key(|batch| batch.layer));
}

#[test]
fn an_instance_that_is_drawn_alone_has_its_own_batches_and_its_own_turn() {
    let mut runtime = Runtime::new(config());
    let [red, green, blue] = ["#f00", "#0f0", "#00f"].map(|color| {
        let effect = runtime.load_str("a.lua", &SQUARE.replace("size", &format!("color = '{color}', size"))).unwrap();
        runtime.play(effect, Play::at([32.0; 2])).unwrap()
    });
    [red, blue].into_iter().for_each(|id| runtime.instance(id).unwrap().set_drawn_alone(true));
    runtime.step();
    let frame = frame_of(&runtime);
    assert_eq!(frame.batches().iter().map(|batch| batch.instance).collect::<Vec<_>>(), [Some(red), None, Some(blue)]);
    assert_eq!([red, green, blue].map(|id| frame.batches_of(id).count()), [1, 0, 1]);

    let gpu = Gpu::new();
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let mut renderer = Renderer::new(&gpu.device, &gpu.queue);
    let mut view = renderer.view(&gpu.device, Target::new(format));
    view.set_camera(&gpu.queue, orthographic([0.0; 2], [64.0; 2]));
    for (last, wanted) in [(None, [0, 255, 0, 255]), (Some(red), [255, 0, 0, 255])] {
        let output = gpu.texture([64; 2], format, 1);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.prepare(&gpu.device, &gpu.queue, &mut encoder, &frame);
        let mut pass = pass(&mut encoder, &output, None, None, wgpu::Color::BLACK);
        renderer.draw(&mut pass, &view, ..);
        last.into_iter().for_each(|id| renderer.draw_instance(&mut pass, &view, id));
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        assert_eq!(gpu.read(&output)[(32, 32)].0, wanted);
    }
}

#[test]
fn shifting_the_origin_changes_nothing_but_where_it_all_is() {
    let script = "return fx.effect { children = { dot = fx.emitter { rate = 20 } }, start = function(e) e:play('dot', { attach = true, x = 9 }) end,
        fx.emitter { name = 'a', rate = 30, rate_over_distance = 0.1, speed = 40, inherit_velocity = 1 },
        fx.emitter { name = 'b', rate = 30, gravity = { 0, 900 }, collide = true, trail = { duration = 0.2 }, update = function(p) p:emit('a', 0.1) end },
        fx.emitter { name = 'c', rate = 30, space = 'local', speed = 9 },
        fx.beam { space = 'world', from = function(e) return e.x, e.y end, to = function(e) return e.bounds.left, e.y end, draw = 'ribbon' } }";
    let [plain, shifted] = [0.0, 512.0].map(|shift: f32| {
        let mut scene = Scene::new(script);
        let floor = scene.runtime.add_collider(&Collider::line([[0.0, 400.0], [1280.0, 400.0]])).unwrap();
        scene.runtime.set_view([0.0; 2], [1280.0, 720.0]).unwrap();
        let mut frames = Vec::new();
        for step in 0..40 {
            let origin = if step > 30 { shift } else { 0.0 };
            scene.instance().move_to([640.0 + step as f32 - origin, 360.0 - origin]);
            scene.runtime.move_collider(floor, [0.0, 0.1 * step as f32]).unwrap();
            scene.run(1);
            if step == 30 {
                scene.runtime.shift_origin([shift; 2]).unwrap();
            }
            let mut frame = Frame::new();
            scene.runtime.write_frame_at(&mut frame, 0.5);
            let places = frame
                .sprites()
                .iter()
                .map(|sprite| sprite.position)
                .chain(frame.vertices().iter().map(|vertex| vertex.position));
            frames.push(places.flatten().map(|at| at + if step >= 30 { shift } else { 0.0 }).collect::<Vec<f32>>());
        }
        frames
    });
    for (plain, shifted) in plain.iter().zip(&shifted) {
        assert_eq!(plain.len(), shifted.len());
        plain.iter().zip(shifted).for_each(|(&plain, &shifted)| assert_near(shifted, plain.into(), 0.1));
    }
}

#[test]
fn a_previews_backdrop_is_under_everything_and_only_for_a_driven_instance() {
    let script = "return fx.effect { fx.emitter { rate = 60, layer = -9 }, preview = { backdrop = 'sky.png' } }";
    let mut scene =
        Scene::with(config(), &[("main.lua", script.as_bytes()), ("sky.png", &png([30, 20], [255; 4]))]).unwrap();
    scene.runtime.play(scene.effect, Play::at([0.0; 2])).unwrap();
    let frame = scene.run(1).frame();
    assert_eq!(
        (frame.sprites().len(), frame.sprites()[0].position, frame.sprites()[0].size),
        (3, [640.0, 360.0], [30.0, 20.0])
    );
    assert_eq!(frame.batches()[0].image.width(), 30);
    scene.instance().remove();
    assert_eq!(scene.run(1).frame().sprites().len(), 2);
}
