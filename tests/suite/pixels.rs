//! What the renderer puts in a host's targets.

use std::{io::Cursor, ops::RangeBounds};

use image::RgbaImage;
use moonspark::{
    Frame,
    wgpu30::{
        Bloom, Renderer, Target, orthographic,
        wgpu::{self, Color, TextureFormat::*},
    },
};

use crate::support::{Scene, config, gpu::Gpu};

const SIZE: [u32; 2] = [64, 64];

/// A frame of these emitters, each with one lasting particle, with the instance at the centre of [`SIZE`].
pub fn frame_of(emitters: &[&str], files: &[(&str, &[u8])]) -> Frame {
    let emitter = |(index, keys)| format!("fx.emitter {{ name = 'e{index}', burst = 1, lifetime = 9, {keys} }},");
    let script = format!("return fx.effect {{ {} }}", emitters.iter().enumerate().map(emitter).collect::<String>());
    let mut scene = Scene::with(config(), &[&[("main.lua", script.as_bytes())], files].concat()).unwrap();
    scene.instance().teleport([32.0; 2]);
    scene.run(30).frame()
}

pub fn pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    resolve_target: Option<&wgpu::TextureView>,
    depth: Option<&wgpu::TextureView>,
    clear: Color,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(clear), store: wgpu::StoreOp::Store };
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })],
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

pub fn draw_as(
    gpu: &Gpu,
    frame: &Frame,
    (format, samples, depth): (wgpu::TextureFormat, u32, bool),
    clear: Color,
    layers: impl RangeBounds<i32>,
) -> wgpu::TextureView {
    let (mut renderer, mut encoder) =
        (Renderer::new(&gpu.device, &gpu.queue), gpu.device.create_command_encoder(&Default::default()));
    let target = Target::new(format).samples(samples);
    let mut view = renderer
        .view(&gpu.device, if depth { target.depth(Depth32Float, wgpu::CompareFunction::Less) } else { target });
    view.set_camera(&gpu.queue, orthographic([0.0; 2], [64.0; 2]));
    view.set_viewport_size(&gpu.queue, SIZE);
    renderer.prepare(&gpu.device, &gpu.queue, &mut encoder, frame);
    let (output, sampled) = (gpu.texture(SIZE, format, 1), (samples > 1).then(|| gpu.texture(SIZE, format, samples)));
    let depth = depth.then(|| gpu.texture(SIZE, Depth32Float, samples));
    let resolved = sampled.as_ref().map(|_| &output);
    renderer.draw(
        &mut pass(&mut encoder, sampled.as_ref().unwrap_or(&output), resolved, depth.as_ref(), clear),
        &view,
        layers,
    );
    gpu.queue.submit([encoder.finish()]);
    output
}

pub fn draw(gpu: &Gpu, frame: &Frame, clear: Color) -> RgbaImage {
    gpu.read(&draw_as(gpu, frame, (Rgba8Unorm, 1, false), clear, ..))
}

#[track_caller]
pub fn assert_pixel(picture: &RgbaImage, at: (u32, u32), wanted: [u8; 3]) {
    assert!(
        picture[at].0.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(wanted) <= 1),
        "{at:?} is {:?}, not {wanted:?}",
        picture[at].0
    );
}

pub fn png_of(width: u32, height: u32, pixel: fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_fn(width, height, |x, y| pixel(x, y).into()).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn every_kind_of_target_gives_the_same_colours() {
    let image = png_of(2, 2, |_, _| [200, 128, 60, 255]);
    let emitters = [
        "texture = 'square', size = 16, color = '#808080'",
        "texture = 'a.png', size = 16, color = '#ff80ff', shape = fx.line(-20, 0, -20, 0)",
        "size = 8, color = '#2060c0', direction = 0, speed = 60, shape = fx.line(-20, 20, -20, 20), trail = { duration = 1, texture = 'square' }",
    ];
    let (gpu, frame) = (Gpu::new(), frame_of(&emitters, &[("a.png", &image)]));
    for format in [Rgba8Unorm, Rgba8UnormSrgb, Bgra8Unorm, Bgra8UnormSrgb, Rgba16Float] {
        for (samples, depth) in [(1, false), (1, true), (4, false), (4, true)] {
            let picture = gpu.read(&draw_as(&gpu, &frame, (format, samples, depth), Color::BLACK, ..));
            for (at, wanted) in
                [((32, 32), [128; 3]), ((12, 32), [200, 64, 60]), ((24, 52), [32, 96, 192]), ((32, 10), [0; 3])]
            {
                assert_pixel(&picture, at, wanted);
            }
        }
    }
}

#[test]
fn multiplying_and_lighting_never_overflow_a_half_float() {
    let gpu = Gpu::new();
    let shaded = "pixel = function(s) return 50, 50, 50, s.u > 0.3 and 1 or 0 end";
    for keys in ["blend = 'multiply'", "blend = 'light'", &format!("blend = 'light', {shaded}")] {
        let bright = format!("burst = 12, texture = 'disc', size = 50, intensity = 50, shape = fx.circle(9), {keys}");
        // An infinite pixel would stay so under black, as NaN.
        let cover = "texture = 'square', size = 64, layer = 1, color = '#000000'";
        let bar = "texture = 'square', size = 64, layer = 2, color = '#808080', blend = 'add'";
        let frame = frame_of(&[&bright, cover, bar], &[]);
        let draw = |layers| gpu.read(&draw_as(&gpu, &frame, (Rgba16Float, 1, false), Color::WHITE, layers));
        assert_pixel(&draw(0..1), (32, 32), [255; 3]);
        let covered = draw(0..3);
        covered.enumerate_pixels().for_each(|(x, y, _)| assert_pixel(&covered, (x, y), [128; 3]));
    }
}

#[test]
fn blend_modes_and_layer_ranges() {
    let square = |keys: &str| format!("texture = 'square', size = 32, {keys}");
    let emitters = [
        "color = '#ff8000', blend = 'multiply', layer = 2",
        "color = '#004040', blend = 'add', layer = 1",
        "color = '#c8c8c8', alpha = 0.5",
    ]
    .map(square);
    let (gpu, frame) = (Gpu::new(), frame_of(&emitters.each_ref().map(String::as_str), &[]));
    for (layers, wanted) in [(0..1, [100; 3]), (0..2, [100, 164, 164]), (0..3, [100, 82, 0]), (1..2, [0, 64, 64])] {
        assert_pixel(&gpu.read(&draw_as(&gpu, &frame, (Rgba8Unorm, 1, false), Color::BLACK, layers)), (32, 32), wanted);
    }
}

#[test]
fn one_large_batch_looks_the_same_as_its_parts() {
    let (gpu, sheet) = (Gpu::new(), png_of(8, 8, |x, y| [32 * x as u8, 32 * y as u8, 200, 255 - 9 * x as u8]));
    // Two batches whose lengths are odd, or else their six parts, with a strip and a lone sprite after each three.
    let frame = |blend: &str, split: bool| {
        let emitter = |index: u32| match (index % 4, if split { index } else { index / 4 * 4 }) {
            (3, _) => format!(
                "fx.emitter {{ name = 'e{index}', layer = {index}, burst = 1, lifetime = 9, size = 9, speed = 300,
                trail = {{ duration = 1 }} }},"
            ),
            (_, layer) => format!(
                "fx.emitter {{ name = 'e{index}', layer = {layer}, burst = 1501, lifetime = 9, blend = '{blend}',
                shape = fx.box(250, 250), intensity = 1 + {index} / 8,
                texture = {{ 'a.png', columns = 2, rows = 2 }}, frame = {index} % 4,
                spawn = function(p)
                    p.size, p.rotation = 1 + 4 * math.random(), 9 * math.random()
                    p.r, p.g, p.b, p.alpha = math.random(), math.random(), math.random(), math.random()
                end }},"
            ),
        };
        let script = format!("return fx.effect {{ {} }}", (0..8).map(emitter).collect::<String>());
        let mut scene = Scene::with(config(), &[("main.lua", script.as_bytes()), ("a.png", &sheet)]).unwrap();
        scene.instance().teleport([128.0; 2]);
        scene.run(9).frame()
    };
    let flat = orthographic([0.0; 2], [256.0; 2]);
    let tilted = [flat[0], [0.0, flat[1][1], 0.0, -0.003], flat[2], [-1.0, 1.0, 0.0, 1.3]];
    let mut renderer = Renderer::new(&gpu.device, &gpu.queue);
    for (blend, camera, samples) in
        [("alpha", flat, 1), ("alpha", tilted, 4), ("add", tilted, 1), ("multiply", flat, 4)]
    {
        let mut view = renderer.view(&gpu.device, Target::new(Rgba8Unorm).samples(samples));
        view.set_camera(&gpu.queue, camera);
        let [whole, parts] = [(false, 6), (true, 10)].map(|(split, batches)| {
            let (frame, mut encoder) = (frame(blend, split), gpu.device.create_command_encoder(&Default::default()));
            assert_eq!(frame.batches().len(), batches);
            renderer.prepare(&gpu.device, &gpu.queue, &mut encoder, &frame);
            let [output, sampled] = [1, samples].map(|samples| gpu.texture([256; 2], Rgba8Unorm, samples));
            let (target, resolved) = if samples > 1 { (&sampled, Some(&output)) } else { (&output, None) };
            let grey = Color { r: 0.5, g: 0.5, b: 0.5, a: 1.0 };
            renderer.draw(&mut pass(&mut encoder, target, resolved, None, grey), &view, ..);
            gpu.queue.submit([encoder.finish()]);
            gpu.read(&output)
        });
        assert!(whole.pixels().filter(|pixel| pixel[0].abs_diff(128) > 9).count() > 10_000, "{blend}");
        // Back ends differ in the corner from which a strip's second triangle starts, and so in rounding.
        let apart = whole.iter().zip(parts.iter()).map(|(a, b)| a.abs_diff(*b)).max();
        assert!(apart <= Some(2), "{blend} with {samples} samples is out by {apart:?}");
    }
}

#[test]
fn compositing_a_transparent_target_matches_drawing_directly() {
    let emitters = [
        "size = 60, color = '#ff4000c0'",
        "texture = 'ring', size = 50, color = '#002040', blend = 'add'",
        "texture = 'smoke', size = 64, color = '#606060', blend = 'multiply'",
    ];
    let (gpu, frame) = (Gpu::new(), frame_of(&emitters, &[]));
    let (direct, layer) =
        (draw(&gpu, &frame, Color { r: 0.2, g: 0.4, b: 0.6, a: 1.0 }), draw(&gpu, &frame, Color::TRANSPARENT));
    for (direct, layer) in direct.pixels().zip(layer.pixels()) {
        for (channel, under) in [0.2, 0.4, 0.6].into_iter().enumerate() {
            let composited = f32::from(layer[channel]) + under * f32::from(255 - layer[3]);
            assert!((composited - f32::from(direct[channel])).abs() <= 2.0, "{direct:?} {layer:?}");
        }
    }
}

#[test]
fn two_cameras_in_one_submission_each_see_their_own_view() {
    let (gpu, frame) = (Gpu::new(), frame_of(&["texture = 'square'"], &[]));
    let (mut renderer, mut encoder) =
        (Renderer::new(&gpu.device, &gpu.queue), gpu.device.create_command_encoder(&Default::default()));
    renderer.prepare(&gpu.device, &gpu.queue, &mut encoder, &frame);
    let outputs = [0.0, 20.0].map(|left| {
        let (mut view, output) =
            (renderer.view(&gpu.device, Target::new(Rgba8Unorm)), gpu.texture(SIZE, Rgba8Unorm, 1));
        view.set_camera(&gpu.queue, orthographic([left, 0.0], [left + 64.0, 64.0]));
        renderer.draw(&mut pass(&mut encoder, &output, None, None, Color::BLACK), &view, ..);
        output
    });
    gpu.queue.submit([encoder.finish()]);
    assert_eq!(
        outputs.map(|output| gpu.read(&output)).map(|picture| [picture[(32, 32)][0], picture[(12, 32)][0]]),
        [[255, 0], [0, 255]]
    );
}

#[test]
fn a_new_device_carries_on_with_the_same_runtime() {
    let script = b"return fx.emitter { burst = 1, texture = 'a.png', size = 8, direction = 0, speed = 600 }";
    let mut scene =
        Scene::with(config(), &[("main.lua", script), ("a.png", &png_of(1, 1, |_, _| [9, 99, 199, 255]))]).unwrap();
    scene.instance().teleport([0.0, 32.0]);
    for x in [10, 20] {
        let gpu = Gpu::new();
        assert_pixel(&draw(&gpu, &scene.run(1).frame(), Color::BLACK), (x, 32), [9, 99, 199]);
        gpu.device.destroy();
    }
}

#[test]
fn frames_of_a_sheet_never_bleed_at_any_size() {
    let (gpu, sheet) = (
        Gpu::new(),
        png_of(90, 60, |x, y| if (x / 30, y / 30) == (1, 1) { [0, 255, 0, 255] } else { [255, 0, 0, 255] }),
    );
    for size in [1.5, 3.0, 7.3, 61.0] {
        let keys = format!("texture = {{ 'a.png', columns = 3, rows = 2 }}, frame = -2, rotation = 0.3, size = {size}");
        let picture = draw(&gpu, &frame_of(&[&keys], &[("a.png", &sheet)]), Color::BLACK);
        assert!(
            picture.pixels().all(|pixel| pixel[0] == 0) && picture[(32, 32)][1] >= if size < 3.0 { 100 } else { 255 },
            "{size}"
        );
    }
}

#[test]
fn an_image_is_upright_turns_about_its_pivot_and_has_no_dark_fringe() {
    let (gpu, image) = (Gpu::new(), png_of(2, 2, |x, y| if (x, y) == (0, 0) { [255; 4] } else { [0; 4] }));
    let picture = |keys: &str, clear| {
        draw(&gpu, &frame_of(&[&format!("texture = 'a.png', size = 20, {keys}")], &[("a.png", &image)]), clear)
    };
    let cases = [
        ("", (23, 23)),
        ("pivot = { 0, 0 }", (33, 33)),
        ("pivot = { 0, 0 }, rotation = math.pi / 2", (30, 33)),
        ("scale = -1", (40, 40)),
    ];
    for (keys, lit) in cases
        .into_iter()
        .chain([("direction = math.pi, speed = 1e-3, align = 'velocity'", (40, 40)), ("filter = 'nearest'", (31, 31))])
    {
        assert_pixel(&picture(keys, Color::BLACK), lit, [255; 3]);
    }
    assert!(picture("", Color::WHITE).pixels().all(|pixel| pixel[0] >= 254));
}

#[test]
fn a_trail_has_no_hole_at_a_sharp_bend() {
    let keys = "size = 12, alpha = 1, direction = 0, speed = 60, shape = fx.line(-15, 0, -15, 0), trail = { duration = 1, texture = 'square' },
        update = function(p) if p.x >= 31.9 then p.vx, p.vy = -50, -30 end end";
    let picture = draw(&Gpu::new(), &frame_of(&[keys], &[]), Color::BLACK);
    [(22, 34), (33, 35), (35, 32), (34, 29), (26, 26)].into_iter().for_each(|at| assert_pixel(&picture, at, [255; 3]));
}

#[test]
fn bloom_spreads_only_what_is_brighter_than_white() {
    let gpu = Gpu::new();
    let glow = [(1, 1.0), (4, 0.0), (4, 1.0)].map(|(intensity, strength)| {
        let frame = frame_of(&[&format!("texture = 'square', color = '#ff0000', intensity = {intensity}")], &[]);
        let (scene, output) =
            (draw_as(&gpu, &frame, (Rgba16Float, 1, false), Color::BLACK, ..), gpu.texture(SIZE, Rgba8UnormSrgb, 1));
        let (mut bloom, mut encoder) = (
            Bloom::new(&gpu.device, Target::new(Rgba16Float), Target::new(Rgba8UnormSrgb)),
            gpu.device.create_command_encoder(&Default::default()),
        );
        bloom.set_strength(strength);
        bloom.apply(&gpu.device, &gpu.queue, &mut encoder, &scene, &output);
        gpu.queue.submit([encoder.finish()]);
        let picture = gpu.read(&output);
        assert_pixel(&picture, (32, 32), [255, 0, 0]);
        picture[(56, 32)][0]
    });
    assert!(glow[..2] == [0, 0] && glow[2] > 20, "{glow:?}");
}
