//! Textures, edges and light where pixels and floats run out.

use image::RgbaImage;
use moonspark::wgpu30::{
    Bloom, Renderer, Target, orthographic,
    wgpu::{self, Color, TextureFormat::*},
};

use crate::{
    pixels::{assert_pixel, draw, draw_as, frame_of, pass, png_of},
    support::{Scene, assert_near, config, gpu::Gpu},
};

fn light(picture: &RgbaImage) -> f64 {
    picture.pixels().map(|pixel| f64::from(pixel[0])).sum()
}

#[test]
fn a_texture_runs_straight_along_a_tapering_strip() {
    let gpu = Gpu::new();
    let stripe = png_of(8, 64, |_, y| if (14..18).contains(&y) { [255; 4] } else { [0, 0, 0, 255] });
    let script = b"return fx.emitter { burst = 2, lifetime = 9, draw = 'ribbon', texture = 'a.png',
        spawn = function(p) p.x, p.y, p.size = 64 - 64 * p.index, 32, 60 * p.index end }";
    let frame = Scene::with(config(), &[("main.lua", script), ("a.png", &stripe)]).unwrap().run(1).frame();
    for samples in [1, 4] {
        let picture = gpu.read(&draw_as(&gpu, &frame, (Rgba8Unorm, samples, false), Color::BLACK, ..));
        for x in 2..40 {
            let column = || (0..64).map(|y| (f64::from(y) + 0.5, f64::from(picture[(x, y)][0])));
            let middle = column().map(|(y, light)| y * light).sum::<f64>() / column().map(|it| it.1).sum::<f64>();
            // The head is on the left, and the image is upright.
            assert_near(middle, 32.0 - 15.0 * (1.0 - (f64::from(x) + 0.5) / 64.0), 0.4);
        }
    }
}

#[test]
fn a_tiny_sprite_keeps_its_light_as_it_moves() {
    let gpu = Gpu::new();
    let rings = png_of(256, 128, |x, y| {
        let from_centre = (f64::from(x % 128) - 63.5).hypot(f64::from(y) - 63.5);
        [255, 255, 255, if (44.0..60.0).contains(&from_centre) { 255 } else { 0 }]
    });
    let looks = [
        "texture = 'dot'",
        "texture = 'dot', rotation = 0.8",
        "texture = 'square', rotation = 0.4, alpha = 0.4",
        "texture = { 'a.png', columns = 2 }",
        "texture = 'square', alpha = 0.1, spawn = function(p) p.scale_x = 20 / p.size end",
    ];
    for (look, size) in looks.into_iter().flat_map(|look| [0.5f64, 1.5, 2.5, 2.9].map(|size| (look, size))) {
        let lights = [0.0, 0.2, 0.35, 0.5, 0.8].map(|shift| {
            let intensity = 2.0 / size.min(1.0).powi(2);
            let keys = format!(
                "size = {size}, intensity = {intensity}, shape = fx.line({shift}, {shift}, {shift}, {shift}), {look}"
            );
            light(&draw(&gpu, &frame_of(&[&keys], &[("a.png", &rings)]), Color::BLACK))
        });
        let [least, most] = [f64::min, f64::max].map(|pick| lights.into_iter().reduce(pick).unwrap());
        assert!(least > 0.0 && most <= 1.2 * least, "{look} at {size}: {lights:?}");
    }
}

#[test]
fn a_tiny_sprite_has_the_light_of_its_area_at_any_zoom_unless_its_filter_is_nearest() {
    let gpu = Gpu::new();
    let mut renderer = Renderer::new(&gpu.device, &gpu.queue);
    let cases = [
        ("size = 12", 512.0, 2.25),
        ("size = 0.25", 16.0, 1.0),
        ("size = 0", 64.0, 0.0),
        ("size = 1.5, filter = 'nearest'", 64.0, 4.0),
    ];
    for (keys, side, pixels) in cases {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.prepare(
            &gpu.device,
            &gpu.queue,
            &mut encoder,
            &frame_of(&[&format!("texture = 'square', {keys}")], &[]),
        );
        let mut view = renderer.view(&gpu.device, Target::new(Rgba8Unorm));
        view.set_camera(&gpu.queue, orthographic([32.0 - side / 2.0; 2], [32.0 + side / 2.0; 2]));
        view.set_viewport_size(&gpu.queue, [64; 2]);
        let output = gpu.texture([64; 2], Rgba8Unorm, 1);
        renderer.draw(&mut pass(&mut encoder, &output, None, None, Color::BLACK), &view, ..);
        gpu.queue.submit([encoder.finish()]);
        assert_near(light(&gpu.read(&output)) / 255.0, pixels, 0.03);
    }
}

#[test]
fn multisampling_takes_nothing_from_the_next_frame() {
    let gpu = Gpu::new();
    let sheet = png_of(192, 192, |x, y| if (x / 64, y / 64) == (1, 1) { [0, 255, 0, 255] } else { [255, 0, 0, 255] });
    let texture = "texture = { 'a.png', columns = 3, rows = 3 }, frame = 4";
    let looks = [
        "size = 3.3, rotation = 0.3",
        "size = 4.4, filter = 'nearest', rotation = 0.3",
        "size = 3.3, draw = 'ribbon', rate = 9, direction = 0.3, speed = 9",
    ];
    for look in looks {
        let frame = frame_of(&[&format!("{texture}, {look}")], &[("a.png", &sheet)]);
        let picture = gpu.read(&draw_as(&gpu, &frame, (Rgba8Unorm, 4, false), Color::BLACK, ..));
        assert!(light(&picture) == 0.0 && picture.pixels().any(|pixel| pixel[1] == 255), "{look}");
    }
}

#[test]
fn light_that_would_overflow_a_half_float_can_still_be_covered() {
    let gpu = Gpu::new();
    let emitters = [
        "texture = 'square', size = 32, blend = 'add', intensity = 1e9, rate = 1000",
        "texture = 'square', size = 8, color = '#0000ff'",
    ];
    let picture = gpu.read(&draw_as(&gpu, &frame_of(&emitters, &[]), (Rgba16Float, 1, false), Color::BLACK, ..));
    assert_pixel(&picture, (32, 32), [0, 0, 255]);
    assert_pixel(&picture, (20, 32), [255; 3]);
}

#[test]
fn bloom_is_as_wide_and_as_bright_at_any_display_scale() {
    let gpu = Gpu::new();
    let frame = frame_of(&["texture = 'square', size = 16, intensity = 3"], &[]);
    let scene_target = Target::new(Rgba16Float).linear(false);
    let mut renderer = Renderer::new(&gpu.device, &gpu.queue);
    let mut view = renderer.view(&gpu.device, scene_target);
    view.set_camera(&gpu.queue, orthographic([-96.0; 2], [160.0; 2]));
    let glows = [1.0, 0.75, 1.25, 1.5, 2.0, 3.0].map(|ratio: f32| {
        let side = (256.0 * ratio) as u32;
        let [scene, output] = [Rgba16Float, Rgba8Unorm].map(|format| gpu.texture([side; 2], format, 1));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.prepare(&gpu.device, &gpu.queue, &mut encoder, &frame);
        renderer.draw(&mut pass(&mut encoder, &scene, None, None, Color::BLACK), &view, ..);
        let mut bloom = Bloom::new(&gpu.device, scene_target, Target::new(Rgba8Unorm));
        bloom.set_pixel_ratio(ratio);
        bloom.apply(&gpu.device, &gpu.queue, &mut encoder, &scene, &output);
        gpu.queue.submit([encoder.finish()]);
        // The light outside of each radius, for each logical pixel.
        [16.0, 32.0].map(|radius| {
            let is_beyond = |x: u32, y: u32| (x as f32 / ratio - 128.0).hypot(y as f32 / ratio - 128.0) > radius;
            let picture = gpu.read(&output);
            let beyond = picture.enumerate_pixels().filter(|&(x, y, _)| is_beyond(x, y));
            beyond.map(|(.., pixel)| f64::from(pixel[0])).sum::<f64>() / f64::from(ratio * ratio)
        })
    });
    for glow in glows {
        assert!((0..2).all(|ring| (glow[ring] / glows[0][ring] - 1.0).abs() < 0.12), "{glows:?}");
    }
}

#[test]
fn a_lost_device_draws_nothing_and_nothing_panics() {
    let gpu = Gpu::new();
    let frame = frame_of(&["texture = 'ring', trail = { duration = 1 }, speed = 9"], &[]);
    let (lost, was_lost) = std::sync::mpsc::channel();
    gpu.device.set_device_lost_callback(move |reason, _| lost.send(reason).unwrap());
    // By default wgpu itself panics at any use of what a lost device has made.
    gpu.device.on_uncaptured_error(std::sync::Arc::new(drop));
    gpu.device.destroy();
    _ = gpu.device.poll(wgpu::PollType::wait_indefinitely());
    assert_eq!(was_lost.try_recv(), Ok(wgpu::DeviceLostReason::Destroyed));
    draw_as(&gpu, &frame, (Rgba16Float, 1, false), Color::BLACK, ..);
}
