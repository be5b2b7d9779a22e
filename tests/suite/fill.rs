//! The limit on the area that an effect covers in a frame.

use std::fs;

use moonspark::{Frame, Play, Runtime, Tier};

use crate::support::{
    CENTRE, Scene, config, gpu::Gpu, log::logged, repository, screen::Screen, tiers::test_every_tier,
};

test_every_tier!(
    what_passes_the_limit_is_left_out_and_counted_over_all_emitters,
    only_what_is_in_view_counts_and_small_sprites_are_free,
    a_pixel_rule_counts_for_more,
);

/// A scene whose effects may fill 8 screens.
fn limited(tier: Tier, script: &str) -> Scene {
    let mut config = config();
    config.limits.fill = 8;
    Scene::on_with(tier, config, script)
}

/// How much more is counted as left out once one more frame has been written. A GPU tells that after the next step.
fn left_out_of_a_frame(scene: &mut Scene) -> u64 {
    let undrawn =
        |scene: &Scene| scene.runtime.effect(scene.effect).unwrap().emitters().iter().map(|it| it.undrawn).sum();
    let before: u64 = undrawn(scene.run(1));
    scene.frame();
    undrawn(scene.run(1)) - before
}

fn what_passes_the_limit_is_left_out_and_counted_over_all_emitters(tier: Tier) {
    let huge = "burst = 5, size = 1e5, lifetime = 9";
    let script =
        format!("return fx.effect {{ fx.emitter {{ name = 'a', {huge} }},\n fx.emitter {{ name = 'b', {huge} }} }}");
    let mut scene = limited(tier, &script);
    let log = logged(|| [(); 3].map(|()| left_out_of_a_frame(&mut scene)));
    assert_eq!(log.result, [2; 3]);
    let warnings = scene.runtime.effect(scene.effect).unwrap().warnings();
    assert!(matches!(&warnings[..], [only] if only.line() == Some(2) && only.message().contains("8 screens (fill)")));
    assert_eq!(log.lines.iter().filter(|line| line.contains("(fill)")).count(), 1);
    assert_eq!(scene.instance().extent().map(|corners| corners[0]), Some([640.0 - 5e4, 360.0 - 5e4]));
}

fn only_what_is_in_view_counts_and_small_sprites_are_free(tier: Tier) {
    let mut scene = limited(tier, "return fx.emitter { burst = 20, size = 100, texture = 'square', lifetime = 9 }");
    let views = [
        ([0.0, 0.0, 1280.0, 720.0], 0),
        ([630.0, 350.0, 650.0, 370.0], 12),
        ([590.0, 310.0, 790.0, 410.0], 4),
        ([900.0, 350.0, 901.0, 351.0], 0),
    ];
    for ([left, top, right, bottom], wanted) in views {
        scene.runtime.set_view([left, top], [right, bottom]).unwrap();
        assert_eq!(left_out_of_a_frame(&mut scene), wanted, "from {left}");
    }
    for (size, is_cut) in [(14, false), (20, true)] {
        let script = format!("return fx.emitter {{ burst = 6e4, max_particles = 6e4, size = {size}, lifetime = 9 }}");
        assert_eq!(left_out_of_a_frame(&mut limited(tier, &script)) > 0, is_cut);
    }
}

fn a_pixel_rule_counts_for_more(tier: Tier) {
    let with = |noises: u32| {
        let pixel =
            format!("function(s) local n = 0 for k = 1, {noises} do n += fx.noise(s.u, k) end return n, n, n end");
        left_out_of_a_frame(&mut limited(
            tier,
            &format!("return fx.emitter {{ burst = 5, size = 1e5, lifetime = 9, pixel = {pixel} }}"),
        ))
    };
    assert_eq!([with(1), with(12)], [0, 4]);
}

#[test]
fn huge_sprites_are_found_among_many_small_and_the_small_are_kept() {
    let mut scene = Scene::new(
        "return fx.emitter { burst = 1e5, max_particles = 1e5, lifetime = 9, order = 'oldest_in_front',
           spawn = function(p) p.size = if p.id % 16 == 7 then 1e5 else 2 end }",
    );
    let frame = scene.run(1).frame();
    let huge = frame.sprites().iter().filter(|sprite| sprite.size[0] > 2.0).count();
    assert_eq!((huge, frame.sprites().len() - huge), (256, 93_750));
}

#[test]
fn many_instances_are_held_to_their_allowance_exactly_once_they_grow_past_it() {
    let mut scene = Scene::new(
        "return fx.emitter { burst = 400, lifetime = 9,
           update = function(p) p.size = if p.id < (p.age < 0.1 and 16 or 48) then 1e5 else 2 end }",
    );
    (0..96).for_each(|_| _ = scene.runtime.play(scene.effect, Play::at(CENTRE)).unwrap());
    let huge = |scene: &mut Scene| scene.frame().sprites().iter().filter(|sprite| sprite.size[0] > 2.0).count();
    assert_eq!(huge(scene.run(2)), 97 * 16);
    assert_eq!(huge(scene.run(10)), 13 * 256);
}

/// The pieces of strips that cover anything.
fn pieces(frame: &Frame) -> usize {
    frame.indices().chunks(6).filter(|piece| piece[0] != piece[1]).count()
}

#[test]
fn ribbons_trails_and_beams_are_held_to_it() {
    let zigzag = "p.x = if p.id % 2 == 0 then -1e4 else 1e4";
    let scripts = [
        format!("fx.emitter {{ burst = 40, size = 1e4, draw = 'ribbon', spawn = function(p) {zigzag} end }}"),
        "fx.emitter { burst = 40, size = 1, speed = 1e6, lifetime = 9, trail = { duration = 1, width = 1e4 } }".into(),
        "fx.beam { from = { 0, 0 }, to = { 1e5, 0 }, nodes = 40, density = 1, size = 1e4, draw = 'ribbon' }".into(),
    ];
    for script in scripts.map(|script| format!("return {script}")) {
        let whole = pieces(&Scene::new(&script).run(3).frame());
        let mut scene = limited(Tier::Simd, &script);
        let kept = pieces(&scene.run(3).frame());
        let undrawn = scene.runtime.effect(scene.effect).unwrap().emitters()[0].undrawn;
        assert!(kept >= 8 && kept < whole / 2 && kept + undrawn as usize >= whole, "{kept} and {undrawn} of {whole}");
    }
}

#[test]
fn each_effect_has_an_allowance_of_its_own_which_grows_with_its_instances() {
    let script = "return fx.emitter { burst = 20, size = 1e5, lifetime = 9 }";
    let mut scene = limited(Tier::Simd, script);
    let other = scene.runtime.load_str("other.lua", script).unwrap();
    scene.runtime.play(other, Play::at(CENTRE)).unwrap();
    assert_eq!(scene.run(1).frame().sprites().len(), 16);
    (0..8).for_each(|_| _ = scene.runtime.play(other, Play::at(CENTRE)).unwrap());
    assert_eq!(scene.run(1).frame().sprites().len(), 24);
}

#[test]
fn a_shaders_loops_are_stopped_where_the_allowance_ends() {
    let script = "return fx.emitter { burst = 1, size = 1e4, lifetime = 9, attrs = { count = 5000 },
        pixel = function(s, p) local n = 0 for _ = 1, p.count do n += 1 end return 0, n, 0 end }";
    let mut screen = Screen::new();
    let colors =
        [Scene::new(script), limited(Tier::Simd, script)].map(|mut scene| screen.draw(&scene.run(1).frame())[(9, 9)].0);
    assert_eq!(colors, [[0, 255, 0, 255], [255, 0, 255, 255]]);
}

#[test]
fn sprites_that_the_gpu_leaves_out_are_not_drawn() {
    let mut screen = Screen::on(Gpu::computing(), moonspark::wgpu30::wgpu::TextureFormat::Rgba8Unorm, 1);
    let mut scene = limited(
        Tier::Gpu,
        "return fx.emitter { burst = 100, size = 1e5, lifetime = 9, texture = 'square', blend = 'add', color = '#020202' }",
    );
    scene.runtime.set_simulator(Some(screen.gpu.simulator()));
    assert_eq!(screen.draw(&scene.run(1).frame())[(9, 9)].0[0], 8 * 2);
}

#[test]
fn the_gallery_needs_no_more_than_a_quarter_of_the_limit_when_seen_four_times_as_large() {
    let paths = fs::read_dir(repository("scripts")).unwrap().map(|entry| entry.unwrap().path());
    // The galaxy's sprites are too small to count, and too many to be quick.
    for path in paths.filter(|path| path.is_file() && !path.ends_with("galaxy.lua")) {
        let mut config = config();
        config.limits.fill /= 4;
        let (mut runtime, mut frame) = (Runtime::new(config), Frame::new());
        let effect = runtime.load(&path).unwrap();
        runtime.set_scene_available(true);
        runtime.play(effect, Play::at(CENTRE).driven()).unwrap();
        runtime.set_view([480.0, 270.0], [800.0, 450.0]).unwrap();
        for _ in 0..90 {
            runtime.step();
            runtime.write_frame(&mut frame);
        }
        assert_eq!(runtime.effect(effect).unwrap().warnings(), [], "{}", path.display());
    }
}
