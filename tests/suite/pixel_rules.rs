//! What a pixel rule draws, and what it may not do.

mod division;

use image::RgbaImage;
use moonspark::{
    Config, Tier,
    wgpu30::wgpu::{self, TextureFormat::*},
};

use crate::{
    pixels::{assert_pixel, png_of},
    support::{Scene, config, failure, moonspark, screen::Screen},
};

pub const SQUARE: &str = "burst = 1, lifetime = 2, texture = 'square', size = 64";

/// A script at the centre of a [`Screen`], a second after it starts.
pub fn scene_with(config: Config, script: &str, files: &[(&str, &[u8])]) -> Scene {
    let at = [32.0, if config.y_up { -32.0 } else { 32.0 }].map(|part| part / config.pixels_per_unit);
    let files = [&[("main.lua", script.as_bytes())], files].concat();
    let mut scene = Scene::with(config, &files).unwrap_or_else(|error| panic!("{error:#}"));
    scene.runtime.set_scene_available(true);
    scene.instance().teleport(at);
    scene.run(60);
    scene
}

pub fn scene_of(script: &str) -> Scene {
    scene_with(config(), script, &[])
}

pub fn square(keys: &str, body: &str) -> String {
    format!("return fx.emitter {{ {SQUARE}, {keys}\npixel = function(s, p, e)\n{body} end }}")
}

fn picture(script: &str) -> RgbaImage {
    Screen::new().draw(&scene_of(script).frame())
}

#[test]
fn a_rule_sees_its_place_its_colour_and_its_particle() {
    let places = picture(&square("attrs = { k = 0.5 },", "return s.u, s.y / 64, p.t * p.k"));
    assert_pixel(&places, (16, 48), [66, 193, 64]);
    let keys = "color = fx.gradient('#ff0000', '#00ff00'), alpha = 0.25, attrs = { mode = 'on', lit = true },";
    let colors = picture(&square(keys, "return s.r, s.alpha, p.mode == 'on' and p.lit and e.time or 0"));
    assert_pixel(&colors, (9, 9), [128, 64, 255]);
}

#[test]
fn intensity_blend_and_fade_apply_after_it() {
    let emitter =
        format!("{SQUARE}, intensity = 2, blend = 'add', pixel = function(s) return 0.25, -1, s.alpha / 4, 9 end");
    let mut scene =
        scene_of(&format!("return fx.effect {{ duration = 0.5, fade_out = 1, fx.emitter {{ {emitter} }} }}"));
    let mut screen = Screen::new();
    screen.background = wgpu::Color::GREEN;
    assert_pixel(&screen.draw(&scene.run(0).frame()), (9, 9), [64, 255, 64]);
}

#[test]
fn nothing_nan_and_an_error_draw_nothing() {
    let nans = [
        "math.sqrt(0.5 - s.u)",
        "math.log(0.5 - s.u)",
        "(0.5 - s.u) ^ 0.3",
        "math.asin(2 * s.u)",
        "cut / cut",
        "1 % cut",
    ];
    let returns = nans.map(|nan| format!("local cut = math.max(0.5 - s.u, 0) return 1, 1, 1, 1 + math.abs({nan})"));
    let others = [
        "if s.u > 0.5 then return end return 1, 1, 1",
        "return s.u < 0.5 and 1, 1, 1",
        "assert(s.u < 0.5) return 1, 1, 1",
    ];
    let mut screen = Screen::new();
    for body in returns.iter().map(String::as_str).chain(others) {
        let picture = screen.draw(&scene_of(&square("", body)).frame());
        assert_eq!([picture[(8, 8)][0], picture[(56, 8)][0]], [255, 0], "{body}");
    }
    let unused = "local root = math.sqrt(-s.u) return math.max(0.5, root), root < 9 and 0 or 1, s.u > 2 and root or 1";
    assert_pixel(&screen.draw(&scene_of(&square("", unused)).frame()), (8, 8), [128, 255, 255]);
}

#[test]
fn long_loops_run_to_their_end() {
    let cases = [
        "for i = 1, 40 do for j = 1, 40 do n += math.min(1, s.u + i + j) end end",
        "while n < 1600 + s.u - 1 do n += 1 end",
        "for _ = 1, p.count do n += 1 end",
        "for i = 1, 1e9 do n = i if i >= p.count then break end end",
    ];
    let mut screen = Screen::new();
    for the_loop in cases {
        let script = square("attrs = { count = 1600 },", &format!("local n = 0 {the_loop} return n - 1599.5, 0, 0"));
        assert_pixel(&screen.draw(&scene_of(&script).frame()), (8, 8), [128, 0, 0]);
    }
}

#[test]
fn loops_that_pass_their_limit_are_an_error_at_their_line() {
    let cases = [
        "for _ = 1, 300 do for _ = 1, 300 do n += s.u end end",
        "for _ = 1, 1e5 * s.u do n += 1 end",
        "for _ = 1, 5e4 do n += select(4, s:texture()) end",
        "while true do n += 1 end",
        "if s.v > 0.9 then while true do end end",
        "while n < 1 do n += s.u * 1e-5 end",
    ];
    for the_loop in cases {
        let error = failure(&square("", &format!("local n = 0\n{the_loop}\nreturn n, 0, 0")));
        assert!(error.line() == Some(4) && error.message().contains("passes for one pixel"), "{the_loop}: {error}");
    }

    let mut scene = scene_of(&format!(
        "return fx.effect {{ params = {{ count = 9 }}, fx.emitter {{ {SQUARE}, pixel = function(s, p, e) local n = 0
          for _ = 1, e.params.count do n += s.u end return n, 0, 0 end }} }}"
    ));
    scene.instance().set("count", 40_000).unwrap();
    assert_eq!(scene.try_run(1).err().and_then(|error| error.line()), Some(2));
}

#[test]
fn a_pixel_is_magenta_where_only_its_particle_takes_its_loops_past_the_limit() {
    let script =
        square("attrs = { count = 1e5 },", "local n = 0 for _ = 1, p.count * s.u do n += 1 end return 0, n, 0");
    let picture = picture(&script);
    assert_pixel(&picture, (2, 8), [0, 255, 0]);
    assert_pixel(&picture, (60, 8), [255, 0, 255]);
}

#[test]
fn maps_and_the_textures_of_strips_scroll_after_a_week() {
    let ramp = png_of(64, 4, |x, _| [4 * x as u8, 0, 0, 255]);
    let mut screen = Screen::new();
    let sprite = "fx.emitter { burst = 1, lifetime = 9, size = 64";
    let ribbon = "fx.beam { from = { -32, 0 }, to = { 32, 0 }, draw = 'ribbon', size = 64, texture = 'ramp.png'";
    let cases = [
        (sprite, "s:sample('ramp', s.u + 8 * t, s.v)"),
        (sprite, "s:sample('ramp', (s.x - t * 128) / 64, t)"),
        (sprite, "s:sample('ramp', s.u + t * (8 + math.floor(s.v * 2)), s.v)"),
        (ribbon, "s:texture(s.u - 8 * t, s.v)"),
    ];
    for (start, sample) in cases {
        let [fresh, old] = [0.3, 604_800.3].map(|time| {
            let script = format!(
                "return {start}, maps = {{ ramp = 'ramp.png' }},
                  pixel = function(s, p, e) local t = e.time + {time} return {sample} end }}"
            );
            screen.draw(&scene_with(config(), &script, &[("ramp.png", &ramp)]).frame())
        });
        assert_ne!(fresh[(9, 40)], fresh[(10, 40)], "{sample}");
        (0..64).for_each(|x| assert_pixel(&old, (x, 40), [fresh[(x, 40)][0], 0, 0]));
    }
}

#[test]
fn the_age_of_an_endless_particle_is_smooth_after_a_week() {
    let endless = |body: &str| {
        format!(
            "return fx.emitter {{ burst = 1, lifetime = math.huge, size = 64, spawn = function(p) p.age = 604800 end,
              pixel = function(s, p) {body} end }}"
        )
    };
    let mut scene = scene_of(&endless("return (p.age * 4 + s.u / 2) % 1, 0, 0"));
    let mut screen = Screen::new();
    for step in 1..5 {
        let picture = screen.draw(&scene.run(1).frame());
        for x in [8, 11] {
            let wanted = f64::from(step) / 15.0 + (f64::from(x) + 0.5) / 128.0;
            assert_pixel(&picture, (x, 8), [(255.0 * wanted).round() as u8, 0, 0]);
        }
    }
    let reads_eight = endless("return p.age, p.r + p.g + p.b, p.vx + p.vy + p.t + p.id");
    assert_pixel(&picture(&reads_eight), (8, 8), [255, 255, 0]);
}

#[test]
fn a_number_that_is_the_same_along_a_strip_arrives_exactly() {
    let rule =
        "pixel = function(s, p) return p.k == 7 and 1 or 0, p.big == 16777213 and 1 or 0, s.alpha == 1 and 1 or 0 end";
    let attrs = "attrs = { k = 7, big = 16777213 }, size = 13";
    let scripts = [
        format!("return fx.beam {{ from = {{ -31, -17 }}, to = {{ 29, 23 }}, draw = 'ribbon', {attrs}, {rule} }}"),
        format!(
            "return fx.emitter {{ burst = 1, lifetime = 9, speed = 29, direction = 0.7, {attrs}, pixel = function() end,
              trail = {{ duration = 1, {rule} }} }}"
        ),
    ];
    // In perspective, a GPU divides what it has blended, which changes the last digits of any number.
    let mut screen = Screen::new();
    let mut camera = moonspark::wgpu30::orthographic([0.0; 2], [64.0; 2]);
    (camera[0][3], camera[1][3]) = (0.003, 0.007);
    screen.view.set_camera(&screen.gpu.queue, camera);
    for script in scripts {
        let picture = screen.draw(&scene_of(&script).frame());
        let drawn: Vec<_> = picture.pixels().filter(|pixel| pixel.0[..3] != [0; 3]).collect();
        assert!(drawn.len() > 100 && drawn.iter().all(|pixel| pixel.0 == [255; 4]), "{script}: {drawn:?}");
    }
}

#[test]
fn textures_have_frames_and_edges_and_maps_repeat() {
    let halves = png_of(32, 16, |x, _| if x < 16 { [255, 0, 0, 255] } else { [0, 0, 255, 128] });
    let mut screen = Screen::new();
    let mut draw = |keys: &str, body: &str| {
        let script = format!(
            "return fx.emitter {{ burst = 1, lifetime = 9, size = 64, {keys}, pixel = function(s) {body} end }}"
        );
        screen.draw(&scene_with(config(), &script, &[("a.png", &halves)]).frame())
    };
    let sheet = "texture = { 'a.png', columns = 2 }, frame = 1";
    assert_pixel(&draw(sheet, "local r, g, b, a = s:texture() return r, a, b"), (9, 9), [0, 128, 255]);
    let moved = draw(sheet, "return s:texture(s.u + 0.5, nil, 2)");
    assert_pixel(&moved, (9, 9), [255, 0, 0]);
    assert_pixel(&moved, (40, 9), [0; 3]);
    let tiled = draw("maps = { glow = 'glow', bands = 'a.png' }", "return s:sample('bands', s.u * 2 - 3, s.v + 7)");
    for (x, color) in [(8, [255, 0, 0]), (24, [0, 0, 128]), (40, [255, 0, 0])] {
        assert_pixel(&tiled, (x, 32), color);
    }
}

#[test]
fn a_strip_has_its_place_along_and_across_and_blends_its_numbers() {
    let beam = "return fx.beam { from = { -32, 0 }, to = { 32, 0 }, nodes = 0, density = 2, draw = 'ribbon', size = 32,
        pixel = function(s, p) return s.distance / 128, s.v, (p.u + s.u) / 2 end }";
    assert_pixel(&picture(beam), (15, 23), [31, 60, 62]);
    let trail = "return fx.emitter { burst = 1, lifetime = 9, size = 8, alpha = 0.5, direction = 0, speed = 60, attrs = { k = 0.5 },
        shape = fx.line(-32, 0, -32, 0), pixel = function() end,
        trail = { duration = 0.5, alpha = 0.5, pixel = function(s, p) return s.u, p.k, s.alpha end } }";
    assert_pixel(&picture(trail), (45, 32), [123, 128, 64]);
}

const LENS: &str = "return fx.effect {
    fx.emitter { name = 'post', burst = 1, lifetime = 9, texture = 'square', size = 8, color = '#20c040' },
    fx.emitter { name = 'lens', burst = 1, lifetime = 9, size = 64, layer = 1, pixel = function(s) return s:scene(-16, 8) end } }";

#[test]
fn the_scene_is_bent_on_every_kind_of_target() {
    let frame = scene_of(LENS).frame();
    for format in [Rgba8Unorm, Bgra8UnormSrgb, Rgba16Float] {
        for samples in [1, 4] {
            let picture = Screen::with(format, samples).draw(&frame);
            assert_pixel(&picture, (48, 24), [32, 192, 64]);
            assert_pixel(&picture, (32, 32), [0; 3]);
        }
    }
}

#[test]
fn a_rule_works_in_a_scripts_pixels_whatever_the_hosts_units() {
    let mut screen = Screen::new();
    screen.look_at([0.0; 2], [4.0, -4.0]);
    let mut config = config();
    (config.pixels_per_unit, config.y_up) = (16.0, true);
    assert_pixel(&screen.draw(&scene_with(config.clone(), LENS, &[]).frame()), (48, 24), [32, 192, 64]);
    let places = scene_with(config, &square("", "return s.x / 64, s.y / 64, s.v"), &[]);
    assert_pixel(&screen.draw(&places.frame()), (16, 48), [66, 193, 193]);
}

#[test]
fn bending_a_transparent_scene_moves_its_alpha() {
    let mut screen = Screen::new();
    screen.background = wgpu::Color::TRANSPARENT;
    screen.view.set_transparent(true);
    let picture = screen.draw(&scene_of(LENS).frame());
    assert_eq!([(48, 24), (32, 32), (9, 9)].map(|at| picture[at].0), [[32, 192, 64, 255], [0; 4], [0; 4]]);
}

#[test]
fn a_host_that_gives_no_scene_gets_nothing_that_reads_it() {
    let mut scene = scene_of(LENS);
    let mut screen = Screen::new();
    screen.take_away_the_scene();
    assert_pixel(&screen.draw(&scene.frame()), (32, 32), [32, 192, 64]);
    scene.runtime.set_scene_available(false);
    assert_eq!((scene.frame().batches().len(), scene.frame().sprites().len()), (1, 1));
}

#[test]
fn what_a_shader_cannot_do_is_an_error_at_its_line() {
    let cases = [
        ("total = s.u", "writes 'total'"),
        ("p.x = 1", "writes 'x'"),
        ("e.state.n = 1", "writes 'n'"),
        ("return math.random(), 0, 0", "fx.hash"),
        ("if s.u > 2 then p:emit('main', 1) end", "p:emit"),
        ("e:raycast(0, 0, 1, 1)", "e:raycast"),
        ("print(s.u)", "print"),
        ("pcall(math.sin, 1)", "pcall"),
        ("if s.u > 2 then return s.aplha, 0, 0 end", "did you mean 'alpha'"),
        ("return p.sise, 0, 0", "did you mean 'size'"),
        ("return e.params.x, 0, 0", "unknown param"),
        ("return s:sample('noise')", "unknown map 'noise'"),
        ("return s.texture()", "colon"),
        ("return fx.smothstep(0, 1, s.u), 0, 0", "'smothstep' is nil"),
        ("error('not yet')", "not yet"),
        ("return s:scene(1, 2, 3)", "s:scene(dx, dy) takes 2 arguments, not 3"),
        ("return s:texture(s.u, s.v, 0, 1)", "s:texture(u, v, frame) takes 3 arguments, not 4"),
        ("return s:sample('noise', 0, 0, 0)", "takes 3 arguments, not 4"),
        ("return (vector.create(s.u, s.v) - 0.5).x, 0, 0", "'-' can't be used on a vector and a number"),
        ("return -true, 0, 0", "a boolean can't be negated"),
        ("return vector.one < 1 and 1, 0, 0", "a vector can't be compared with a number"),
        ("return math.sin(vector.one), 0, 0", "a number is needed here, not a vector"),
        ("return vector.magnitude(s.u), 0, 0", "a vector is needed here, not a number"),
        ("return vector.one.w, 0, 0", "only x, y and z"),
        ("return s.u.x, 0, 0", "a number can't be indexed"),
        ("return s.u(), 0, 0", "a number can't be called"),
        ("return #s.u, 0, 0", "a number has no length"),
        ("return math.clamp(s.u, 1, 0), 0, 0", "low bound"),
        ("return unknown * 2, 0, 0", "'unknown' is nil"),
        ("return '#ff0000'", "fx.rgb"),
        ("return p.x + p.y + p.vx + p.vy + p.t + p.id + p.r + p.g + p.b, 0, 0", "limit of 8"),
    ];
    for (body, words) in cases {
        let error = failure(&square("", body));
        assert!(error.line() == Some(3) && error.message().contains(words), "{body}: {error}");
    }
    let huge = "local n = s.u for _ = 1, 16 do for _ = 1, 16 do n = fx.noise(n) end end return n, 0, 0";
    let slow = "local n = s.u while n < 9 do for _ = 1, 20 do n = fx.noise(n) end end return n, 0, 0";
    for body in [huge, slow] {
        let error = failure(&square("", body));
        assert!(error.line() == Some(2) && error.message().contains("the limit is"), "{error}");
    }
}

#[test]
fn an_error_that_a_new_value_brings_is_reported_and_one_for_some_pixels_is_a_warning() {
    let mut scene = scene_of(&square("", "assert(e.time < 1.5) return 1, 1, 1"));
    assert_eq!(scene.try_run(40).err().and_then(|error| error.line()), Some(3));

    let scene = scene_of(&square("", "if s.u > 0.5 then return math.sine(s.u), 0, 0 end return 1, 1, 1"));
    let effect = scene.runtime.effect(scene.effect).unwrap();
    assert!(
        matches!(&effect.warnings()[..], [one] if one.line() == Some(3) && one.message().contains("'sine' is nil"))
    );
    assert_eq!(
        effect.emitters()[0].rules.iter().map(|it| (it.name, it.tier)).collect::<Vec<_>>(),
        [("pixel", Tier::Shader)]
    );
}

#[test]
fn a_clamped_index_into_a_palette_gets_no_warning() {
    let palettes = ["'#f00', '#0f0'", "{ 1, 0, 0 }, { 0, 1, 0 }", "{ r = 1, g = 0, b = 0 }, { r = 0, g = 1, b = 0 }"];
    for (colors, repeats) in palettes.into_iter().flat_map(|colors| [(colors, 1), (colors, 20)]) {
        let rule = square("", "return fx.rgb(palette[math.clamp(math.floor(s.u * 2) + 1, 1, #palette)])");
        let scene = scene_of(&format!("local palette = {{ {} }} {rule}", [colors].repeat(repeats).join(", ")));
        assert_eq!(scene.runtime.effect(scene.effect).unwrap().warnings(), [], "{colors}");
    }
}

#[test]
fn the_command_gives_a_pixel_rules_warning_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.lua"), square("", "if s.u > 0.5 then return math.sine(s.u), 0, 0 end"))
        .unwrap();
    for command in ["check", "dump"] {
        let said =
            String::from_utf8(moonspark(folder.path()).args([command, "a.lua"]).output().unwrap().stderr).unwrap();
        assert_eq!(said.matches("'sine' is nil").count(), 1, "{said}");
    }
}
