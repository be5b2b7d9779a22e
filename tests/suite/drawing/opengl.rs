//! The back end for OpenGL draws what the back end for wgpu does, and leaves its host alone.

use moonspark::opengl::{
    View as GlView,
    glow::{self, HasContext},
};

use super::*;
use crate::support::{
    moonspark,
    opengl::{Api, GlScreen},
    repository,
};

const BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
/// It has every kind of draw: sprites, strips, maps, a glow, a product, canvases, and a rule that reads the scene.
const EVERYTHING: &str = "local function still(name, keys)
      keys.name, keys.burst, keys.lifetime, keys.shape = name, 9, 99, fx.box(180, 180)
      return fx.emitter(keys)
    end
    return fx.effect {
      still('plain', { size = 50, texture = 'smoke', color = '#80a0ff', rotation = fx.range(0, 6) }),
      still('specks', { size = 1.3, texture = { 'star', 'ring' }, frame = fx.range(0, 2), blend = 'add', glow = 20 }),
      still('ribbon', { size = 9, draw = 'ribbon', color = '#ff8040', blend = 'screen', glow = 0.5 }),
      still('shade', { size = 40, texture = 'disc', color = '#40ff80', blend = 'multiply' }),
      still('mapped', { size = 30, maps = { a = 'star' }, glow = 1, pixel = function(s) return s:sample('a', 2 * s.u, s.v) end }),
      fx.canvas { name = 'soft', still('drops', { size = 30, color = '#c02040' }), fx.outline {} },
      fx.canvas { name = 'coarse', cell = 4, blend = 'add', glow = 0.5, still('blocks', { size = 20, color = '#2040c0' }) },
      still('lens', { size = 40, pixel = function(s) local r, g, b = s:scene(12 * s.v, -9) return b, r, g end }) }";

fn whole_view() -> GlView {
    GlView::new(orthographic([0.0; 2], SIZE.map(|side| side as f32)))
}

#[test]
fn every_effect_of_the_gallery_looks_as_it_does_in_render() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--no-preview", "--time", "0.5", "--size", "480x270", "--background", "#333333", "--budget", "60"];
    assert!(
        moonspark(folder.path())
            .arg("render")
            .arg(repository("scripts"))
            .args(["-o", "."])
            .args(flags)
            .output()
            .unwrap()
            .status
            .success()
    );
    let (size, grey) = ([480.0, 270.0], RgbaImage::from_pixel(480, 270, [0x33, 0x33, 0x33, 255].into()));
    let pictures: Vec<_> = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(pictures.len() > 20);
    for api in [Api::Core, Api::Embedded] {
        let mut screen = GlScreen::new(api, [480, 270], glow::RGBA8, 0);
        for path in &pictures {
            let script = repository("scripts").join(path.with_extension("lua").file_name().unwrap());
            let mut runtime = Runtime::new(config());
            let effect = runtime.load(&script).unwrap();
            runtime.play(effect, Play::at(size.map(|side| side / 2.0)).bounds([0.0; 2], size).seed(0)).unwrap();
            (0..30).for_each(|_| runtime.step());
            let shown =
                screen.draw(&frame_of(&runtime), GlView::new(orthographic([0.0; 2], size)), [0.2, 0.2, 0.2, 1.0]);
            let wanted = image::open(path).unwrap().into_rgba8();
            let [wrong, drawn] = [differing(&shown, &wanted, 24), differing(&wanted, &grey, 2)];
            assert!(drawn > 100 && 50 * wrong < drawn, "{script:?} on {api:?}: {wrong} of {drawn} pixels differ");
        }
    }
}

#[test]
fn a_frame_that_is_prepared_from_a_runtime_follows_its_steps_and_its_cameras() {
    let (mut screen, mut runtime) = (GlScreen::new(Api::Core, SIZE, glow::RGBA8, 0), Runtime::new(config()));
    let effect = runtime.load_str("drift.lua", "return fx.emitter { burst = 9, size = 30, speed = 600 }").unwrap();
    [128.0, 9128.0].into_iter().for_each(|at| _ = runtime.play(effect, Play::at([at; 2])).unwrap());
    let far = GlView::new(orthographic([9000.0; 2], SIZE.map(|side| 9000.0 + side as f32)));
    assert_eq!(
        whole_view().area().map(|corners| corners.map(|it| it.map(f32::round))),
        Some([[0.0; 2], SIZE.map(|side| side as f32)])
    );
    assert_eq!(GlView::new([[0.0; 4]; 4]).area(), None);
    for _ in 0..2 {
        runtime.step();
        let whole_frame = frame_of(&runtime);
        // SAFETY: the context is current.
        let shown = [whole_view(), far].map(|view| {
            screen.picture(BLACK, |renderer| unsafe {
                renderer.prepare_from(&mut runtime, &view, None);
                renderer.draw(&view, ..);
            })
        });
        assert!(shown == [whole_view(), far].map(|view| screen.draw(&whole_frame, view, BLACK)));
        assert!(shown.iter().all(|picture| picture.pixels().any(|pixel| pixel[0] > 0)));
    }
}

#[test]
fn plain_srgb_transparent_and_multisampled_targets_show_what_wgpu_does() {
    let frame = frame(&[(EVERYTHING, [128.0; 2])]);
    let srgb = wgpu::TextureFormat::Rgba8UnormSrgb;
    for (format, own_format, alpha) in
        [(BYTES, glow::RGBA8, 1.0), (srgb, glow::SRGB8_ALPHA8, 1.0), (BYTES, glow::RGBA8, 0.0)]
    {
        let mut host = Host::with(Gpu::new(), SIZE, format);
        host.background.a = alpha;
        host.view.set_transparent(alpha < 1.0);
        let wanted = host.render(&frame);
        for (api, samples, most) in
            [(Api::Core, 0, 30), (Api::Embedded, 0, 30), (Api::Core, 4, 900), (Api::Embedded, 4, 900)]
        {
            let shown =
                GlScreen::new(api, SIZE, own_format, samples).draw(&frame, whole_view(), [0.0, 0.0, 0.0, alpha as f32]);
            let wrong = differing(&shown, &wanted, if samples == 0 { 8 } else { 24 });
            assert!(wrong < most, "{format:?}, alpha {alpha}, {api:?}, {samples} samples: {wrong} pixels differ");
        }
    }
}

#[test]
fn a_camera_linear_light_a_tint_a_viewport_and_a_scissor_apply() {
    let (mut runtime, instances) = playing_with(config(), &[(EVERYTHING, [128.0; 2])]);
    let mut screen = GlScreen::new(Api::Core, SIZE, glow::RGBA8, 0);
    let wanted = screen.draw(&frame_of(&runtime), whole_view(), BLACK);
    let mut moved = whole_view();
    moved.clip_from_world[3][0] += 9.0;
    assert_eq!(red_light(&screen.draw(&frame_of(&runtime), moved, BLACK)), 0.0);
    let mut linear = whole_view();
    linear.is_linear = true;
    let grey = frame(&[(&format!("return fx.emitter {{ {STILL}, texture = 'square', color = '#808080' }}"), [9.0; 2])]);
    assert_eq!(screen.draw(&grey, linear, BLACK)[(9, 9)].0, [55, 55, 55, 255]);
    let mut tinted = whole_view();
    tinted.tint = [0.0, 1.0, 1.0, 1.0];
    assert_eq!(red_light(&screen.draw(&frame_of(&runtime), tinted, BLACK)), 0.0);

    runtime.instance(instances[0]).unwrap().set_drawn_alone(true);
    let mut screen = GlScreen::new(Api::Core, [512, 300], glow::RGBA8, 0);
    let gl = screen.gl.clone();
    // SAFETY: the context is current.
    let picture = screen.picture(BLACK, |renderer| unsafe {
        renderer.prepare(&frame_of(&runtime));
        renderer.draw(&whole_view(), ..);
        assert_eq!(renderer.draw_calls(), 0);
        gl.viewport(200, 30, 256, 256);
        gl.enable(glow::SCISSOR_TEST);
        gl.scissor(0, 0, 400, 300);
        renderer.draw_instance(&whole_view(), instances[0]);
        gl.disable(glow::SCISSOR_TEST);
    });
    let part = |picture: &RgbaImage, x, y, width| image::imageops::crop_imm(picture, x, y, width, 256).to_image();
    assert!(differing(&part(&picture, 200, 14, 180), &part(&wanted, 0, 0, 180), 2) < 9);
    assert_eq!(red_light(&part(&picture, 400, 0, 112)) + red_light(&part(&picture, 0, 0, 200)), 0.0);
}

/// All of the state that could matter to a host.
unsafe fn state_of(gl: &glow::Context) -> Vec<i64> {
    use glow::*;
    let names = [
        CURRENT_PROGRAM,
        VERTEX_ARRAY_BINDING,
        ARRAY_BUFFER_BINDING,
        ELEMENT_ARRAY_BUFFER_BINDING,
        UNIFORM_BUFFER_BINDING,
        PIXEL_UNPACK_BUFFER_BINDING,
        ACTIVE_TEXTURE,
        DRAW_FRAMEBUFFER_BINDING,
        READ_FRAMEBUFFER_BINDING,
        READ_BUFFER,
        VIEWPORT,
        BLEND,
        BLEND_SRC_RGB,
        BLEND_DST_RGB,
        BLEND_SRC_ALPHA,
        BLEND_DST_ALPHA,
        BLEND_EQUATION_RGB,
        BLEND_EQUATION_ALPHA,
        BLEND_COLOR,
        CULL_FACE,
        SCISSOR_TEST,
        SCISSOR_BOX,
        DITHER,
        DEPTH_TEST,
        DEPTH_WRITEMASK,
        STENCIL_TEST,
        COLOR_WRITEMASK,
        COLOR_CLEAR_VALUE,
        FRAMEBUFFER_SRGB,
        PRIMITIVE_RESTART,
        SAMPLE_ALPHA_TO_COVERAGE,
        UNPACK_ALIGNMENT,
        UNPACK_ROW_LENGTH,
        UNPACK_SKIP_ROWS,
    ];
    let mut state = Vec::new();
    // SAFETY: the caller's context is current.
    unsafe {
        for name in names {
            let mut numbers = [0; 4];
            gl.get_parameter_i64_slice(name, &mut numbers);
            state.extend(numbers);
        }
        let active = gl.get_parameter_i32(ACTIVE_TEXTURE) as u32;
        for index in 0..12 {
            gl.active_texture(TEXTURE0 + index);
            state.extend([TEXTURE_BINDING_2D, SAMPLER_BINDING].map(|name| gl.get_parameter_i64(name)));
            state.extend(
                [UNIFORM_BUFFER_BINDING, UNIFORM_BUFFER_START, UNIFORM_BUFFER_SIZE]
                    .map(|name| gl.get_parameter_indexed_i64(name, index)),
            );
        }
        gl.active_texture(active);
    }
    state
}

#[test]
fn an_unusual_state_changes_nothing_and_is_left_as_it_was() {
    use glow::*;
    let frame = frame(&[(EVERYTHING, [128.0; 2])]);
    let wanted = GlScreen::new(Api::Core, SIZE, RGBA8, 0).draw(&frame, whole_view(), BLACK);
    let mut screen = GlScreen::new(Api::Core, SIZE, RGBA8, 0);
    let gl = screen.gl.clone();
    // SAFETY: the context is current.
    let shown = screen.picture(BLACK, |_| unsafe {
        gl.bind_vertex_array(gl.create_vertex_array().ok());
        for target in [ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, PIXEL_UNPACK_BUFFER, UNIFORM_BUFFER] {
            gl.bind_buffer(target, gl.create_buffer().ok());
            gl.buffer_data_size(target, 1024, STATIC_DRAW);
        }
        gl.bind_buffer_range(UNIFORM_BUFFER, 1, gl.get_parameter_buffer(ARRAY_BUFFER_BINDING), 256, 64);
        gl.bind_buffer_base(UNIFORM_BUFFER, 2, gl.get_parameter_buffer(PIXEL_UNPACK_BUFFER_BINDING));
        for unit in (0..9).rev() {
            gl.active_texture(TEXTURE0 + (unit + 3) % 9);
            gl.bind_texture(TEXTURE_2D, gl.create_texture().ok());
            gl.bind_sampler(unit, gl.create_sampler().ok());
        }
        [CULL_FACE, PRIMITIVE_RESTART, SAMPLE_ALPHA_TO_COVERAGE]
            .into_iter()
            .for_each(|capability| gl.enable(capability));
        gl.cull_face(FRONT_AND_BACK);
        gl.blend_equation(FUNC_SUBTRACT);
        gl.blend_func(DST_ALPHA, SRC_ALPHA);
        gl.blend_color(0.1, 0.2, 0.3, 0.4);
        gl.read_buffer(NONE);
        [(UNPACK_ALIGNMENT, 8), (UNPACK_ROW_LENGTH, 3), (UNPACK_SKIP_ROWS, 2)]
            .into_iter()
            .for_each(|(name, value)| gl.pixel_store_i32(name, value));

        let before = state_of(&gl);
        let mut renderer = moonspark::opengl::Renderer::new(gl.clone()).unwrap();
        renderer.prepare(&frame);
        renderer.draw(&whole_view(), ..);
        renderer.destroy();
        assert_eq!(state_of(&gl), before);
        gl.read_buffer(COLOR_ATTACHMENT0);
    });
    assert_eq!(differing(&shown, &wanted, 0), 0);
}

/// How many programs, textures and buffers the context has.
fn objects(gl: &glow::Context) -> [usize; 3] {
    let names = || (1..999).filter_map(std::num::NonZero::new);
    // SAFETY: the context is current.
    unsafe {
        [
            names().filter(|&name| gl.is_program(glow::NativeProgram(name))).count(),
            names().filter(|&name| gl.is_texture(glow::NativeTexture(name))).count(),
            names().filter(|&name| gl.is_buffer(glow::NativeBuffer(name))).count(),
        ]
    }
}

#[test]
fn programs_and_textures_are_made_when_an_effect_is_loaded_and_freed_when_it_is_unloaded() {
    let (mut runtime, mut screen) = (Runtime::new(config()), GlScreen::new(Api::Core, SIZE, glow::RGBA8, 0));
    let mut after_drawing = |runtime: &Runtime| {
        screen.draw(&frame_of(runtime), whole_view(), BLACK);
        objects(&screen.gl)
    };
    let empty = after_drawing(&runtime);
    let script =
        "return fx.emitter { burst = 1, texture = { 'ring', 'star' }, pixel = function(s) return s.u, 0, 0 end }";
    let effect = runtime.load_str("effect.lua", script).unwrap();
    let loaded = after_drawing(&runtime);
    assert_eq!(loaded[..2], [empty[0] + 1, empty[1] + 1]);
    runtime.play(effect, Play::at([9.0; 2])).unwrap();
    runtime.step();
    assert_eq!(after_drawing(&runtime)[..2], loaded[..2]);
    runtime.remove_all();
    assert_eq!(after_drawing(&runtime)[..2], loaded[..2]);
    runtime.unload(effect);
    assert_eq!(after_drawing(&runtime)[..2], empty[..2]);

    screen.draw(&frame(&[(EVERYTHING, [128.0; 2])]), whole_view(), BLACK);
    // SAFETY: the context is current.
    unsafe { screen.renderer.destroy() };
    assert_eq!(objects(&screen.gl), [0; 3]);
}

#[test]
fn on_wgpus_own_back_end_for_opengl_a_save_is_compiled_at_once() {
    let script = |rule: &str| {
        format!("return fx.emitter {{ {STILL}, size = 50, glow = 0.1, pixel = function(s) return {rule} end }}")
    };
    let mut scene = crate::support::Scene::new(&script("1, 0, 0"));
    let mut host = Host::with(Gpu::on(wgpu::Backends::GL), SIZE, BYTES);
    host.look_at([512.0, 232.0], [768.0, 488.0]);
    assert_eq!(host.render(&scene.run(1).frame())[(128, 128)].0, [255, 0, 0, 255]);
    crate::shading::save(&mut scene, &script("0, 0, 1")).unwrap();
    assert_eq!(host.render(&scene.frame())[(128, 128)].0, [0, 0, 255, 255]);
}
