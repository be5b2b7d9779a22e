//! Eases, curves over life, shapes, orders, blends, and the values of `emit`.

use moonspark::{Frame, Mask, wgpu30::wgpu};

use crate::{
    pixel_rules::{SQUARE, scene_of, scene_with},
    pixels::{assert_pixel, png_of},
    support::{CENTRE, Row, Scene, assert_fails, assert_near, config, on_both_tiers, screen::Screen},
};

fn emitter(keys: &str) -> Scene {
    Scene::new(&format!("return fx.emitter {{ {keys} }}"))
}

fn offset(row: &Row) -> [f64; 2] {
    [row["x"] - f64::from(CENTRE[0]), row["y"] - f64::from(CENTRE[1])]
}

#[test]
fn an_ease_is_the_same_for_a_key_and_for_a_call() {
    for (ease, share) in [("linear", 0.25), ("smooth", 0.15625), ("in", 0.0625), ("out", 0.4375), ("step", 0.0)] {
        let script = format!(
            "local size, color = fx.curve {{ {{ 0, 9 }}, {{ 0.2, 10 }}, {{ 1, 90 }}, ease = '{ease}' }},
              fx.gradient {{ '#000', '#f00', ease = '{ease}' }}
            return fx.emitter {{ burst = 1, lifetime = 2.5, size = size, color = color, attrs = {{ called = 0, red = 0 }},
              update = function(p) p.called, p.red = size(p.t), color(p.t * 0.625) end }}"
        );
        on_both_tiers(&script, |scene| {
            let row = scene.run(60).rows().remove(0);
            ["drawn.width", "called"].into_iter().for_each(|name| assert_near(row[name], 10.0 + 80.0 * share, 1e-3));
            assert_near(row["red"], share, 1e-5);
        });
    }
    assert_fails("return fx.curve { 0, 1, ease = 'bounce' }", "\"smooth\"");
}

#[test]
fn each_axis_has_a_scale_of_its_own() {
    let row =
        emitter("burst = 1, lifetime = 2, size = 10, scale = 2, scale_x = fx.curve(1, 5), scale_y = 4").run(60).rows();
    assert_eq!(["scale_x", "scale_y", "drawn.width", "drawn.height"].map(|name| row[0][name]), [2.0, 8.0, 60.0, 80.0]);
}

#[test]
fn rate_drag_and_intensity_take_curves() {
    let mut rising = emitter("rate = fx.curve(0, 200), delay = 0.5, duration = 1, loop = true, lifetime = 9");
    for total in [0.0, 25.0, 100.0, 125.0] {
        assert_near(rising.run(30).rows().len() as f64, total, 1.0);
    }
    assert_fails("return fx.emitter { rate = fx.curve(0, 9) }", "needs a duration");

    let mut slowing = emitter("burst = 1, lifetime = 2, direction = 0, speed = 100, drag = fx.curve(0, 4)");
    assert_near(slowing.run(60).rows()[0]["vx"], 100.0 / std::f64::consts::E, 1e-3);

    let keys = "rate = 30, lifetime = 2, speed = 50, direction = 0, intensity = fx.curve(0, 4)";
    let with_trails = emitter(&format!("{keys}, trail = {{ duration = 0.1 }}")).run(60).frame();
    assert_near(with_trails.sprites()[0].intensity, 2.0, 1e-5);
    assert_near(with_trails.vertices()[0].intensity, 2.0, 1e-5);
    let ribbon = emitter(&format!("{keys}, draw = 'ribbon'")).run(60).frame();
    assert_near(ribbon.vertices()[0].intensity, 0.067, 0.01);
    assert_near(ribbon.vertices().last().unwrap().intensity, 2.0, 1e-5);
}

#[test]
fn a_trails_colour_multiplies_its_particles() {
    let keys = "burst = 1, lifetime = 9, speed = 60, color = '#ff80ff', trail = { duration = 0.5, color = fx.gradient('#ffffff', '#0000ff80') }";
    let frame = emitter(keys).run(60).frame();
    assert_eq!(
        [frame.vertices()[0].color, frame.vertices().last().unwrap().color],
        [[255, 128, 255, 255], [0, 0, 255, 128]]
    );
}

#[test]
fn ellipses_and_polygons_are_filled_evenly() {
    let share = |shape: &str, holds: &dyn Fn([f64; 2]) -> bool| {
        let rows = emitter(&format!("burst = 4000, shape = {shape}")).run(1).rows();
        rows.iter().filter(|row| holds(offset(row))).count() as f64 / 4000.0
    };
    let radius = |[x, y]: [f64; 2]| (x / 40.0).hypot(y / 10.0);
    assert_eq!(share("fx.ellipse(80, 20)", &|at| radius(at) < 1.001), 1.0);
    assert_near(share("fx.ellipse(80, 20)", &|at| radius(at) < 0.5), 0.25, 0.03);
    for corner in [
        "fx.polygon { 0, 0, 30, 0, 30, 10, 10, 10, 10, 20, 0, 20 }",
        "fx.polygon { 0, 20, 10, 20, 10, 10, 30, 10, 30, 0, 0, 0 }",
    ] {
        assert_eq!(share(corner, &|[x, y]| x > 10.001 && y > 10.001), 0.0);
        assert_near(share(corner, &|[_, y]| y > 10.0), 0.25, 0.03);
    }
    let outward =
        emitter("burst = 99, shape = fx.polygon { 10, -5, 20, -5, 20, 5, 10, 5 }, direction = 'outward', speed = 1")
            .run(1)
            .rows();
    assert!(outward.iter().all(|row| (offset(row)[0] - 15.0) * row["vx"] >= 0.0));
    assert_fails("return fx.emitter { shape = fx.polygon { 0, 0, 1, 1 } }", "3 to 1024 corners");
    assert_fails("return fx.emitter { shape = fx.polygon { 0, 0, 1, 1, 2, 2 } }", "no area");
}

#[test]
fn a_shape_may_be_a_function() {
    let script = "return fx.emitter { rate = 60, lifetime = 9, shape = function(e)
        if e.time > 0.06 then return fx.polygon { 0, 50, 0.01, 50, 0, 50.01 } elseif e.time > 0.04 then return end
        return e.time > 0.02 and fx.ring(30, 30) or fx.line(600 * e.time, 0, 600 * e.time, 0) end }";
    on_both_tiers(script, |scene| {
        for (row, wanted) in scene.run(4).rows().iter().zip([10.0, 30.0, 0.0, 50.0]) {
            assert_near(offset(row)[0].hypot(offset(row)[1]), wanted, 0.02);
        }
        assert_eq!(scene.rows().len(), 4);
    });
    assert_fails("return fx.emitter { shape = function() return fx.box(1) end }", "fx.box(width, height)");
    assert_fails("return fx.emitter { shape = function() return fx.circle(-1) end }", "0 or more");
    assert_fails("return fx.emitter { shape = function() return 3 end }", "fx.circle");
}

#[test]
fn a_mask_can_give_its_colours() {
    let flag = png_of(2, 1, |x, _| if x == 0 { [255, 0, 0, 255] } else { [0, 0, 255, 51] });
    let colors = |shape: &str, mask: Option<Mask>| {
        let script =
            format!("return fx.emitter {{ burst = 40, lifetime = 9, color = {{ 0.5, 1, 1 }}, shape = {shape} }}");
        let mut scene = Scene::with(config(), &[("main.lua", script.as_bytes()), ("a.png", &flag)]).unwrap();
        mask.iter().for_each(|mask| scene.instance().set_mask("main", mask).unwrap());
        let rows = scene.run(1).rows();
        let side = |sign: f64| rows.iter().find(|row| offset(row)[0] * sign >= 0.0).unwrap();
        [-1.0, 1.0].map(|sign| ["r", "g", "b", "alpha"].map(|name| side(sign)[name] as f32))
    };
    assert_eq!(colors("fx.mask('a.png', { color = true })", None), [[0.5, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.2]]);
    assert_eq!(colors("fx.mask('a.png')", None), [[0.5, 1.0, 1.0, 1.0]; 2]);
    let green = Mask::from_rgba(1, 1, &[0, 255, 0, 255]).unwrap();
    assert_eq!(colors("fx.mask('a.png', { color = true })", Some(green.clone())), [[0.0, 1.0, 0.0, 1.0]; 2]);
    assert_eq!(colors("nil", Some(green.clone().with_colors())), [[0.0, 1.0, 0.0, 1.0]; 2]);
    assert_eq!(colors("nil", Some(green)), [[0.5, 1.0, 1.0, 1.0]; 2]);
}

fn emitting(keys: &str, values: &str) -> String {
    format!(
        "return fx.effect {{ params = {{ tint = '#00ff0080' }}, fx.emitter {{ name = 'out', lifetime = 9, {keys} }},
        fx.emitter {{ burst = 1, spawn = function(p, e) p:emit('out', 50, {{ {values} }}) end }} }}"
    )
}

#[test]
fn colour_scale_and_spread_stand_in_for_their_keys() {
    for color in ["'#00ff0080'", "{ 0, 1, 0, 128 / 255 }", "e.params.tint"] {
        let script = emitting(
            "color = '#f00', alpha = 0.5, scale = 9, scale_y = 3, speed = 1",
            &format!("color = {color}, scale = 2, direction = 0, spread = 1"),
        );
        on_both_tiers(&script, |scene| {
            let rows = scene.run(2).of("out");
            assert_eq!(["r", "g", "scale_x", "scale_y"].map(|name| rows[0][name]), [0.0, 1.0, 2.0, 6.0]);
            assert_near(rows[0]["alpha"], 0.251, 1e-3);
            assert_near(rows.iter().map(|row| row["vy"].abs().asin()).fold(0.0, f64::max), 0.47, 0.03);
        });
    }
    on_both_tiers(&emitting("", "color = fx.range('#ff0000', { 0, 0, 1 }), g = 0.5"), |scene| {
        let rows = scene.run(2).of("out");
        assert!(
            rows.iter().all(|row| (row["r"] + row["b"] - 1.0).abs() < 1e-6 && row["g"] == 0.5)
                && rows[0]["r"] != rows[1]["r"]
        );
    });
    on_both_tiers(&emitting("attrs = { color = 0, on_path = 0 }", "color = 3, on_path = 4"), |scene| {
        assert_eq!(["color", "on_path", "r"].map(|name| scene.run(2).of("out")[0][name]), [3.0, 4.0, 1.0]);
    });
    for wrong in ["3", "'red'", "{ 255, 0, 0 }", "fx.gradient('#fff')"] {
        assert_fails(&emitting("", &format!("color = {wrong}")), "'color' must be");
    }
}

#[test]
fn births_on_a_path_are_even_in_place_and_age() {
    for space in ["world", "local"] {
        let script = format!(
            "return fx.effect {{ {{ {{ fx.emitter {{ name = 'smoke', lifetime = 9 }} }}, false, {{}} }},
            fx.emitter {{ burst = 1, lifetime = 9, direction = 0, speed = 1800, space = '{space}',
              update = function(p) p:emit('smoke', 10, {{ on_path = true }}) end }} }}"
        );
        on_both_tiers(&script, |scene| {
            let smoke = scene.run(5).of("smoke");
            assert_eq!(smoke.len(), 40);
            for (number, row) in (1..).zip(&smoke) {
                assert_near(offset(row)[0], 3.0 * f64::from(number), 1e-3);
                assert_near(row["age"], f64::from(50 - number) / 600.0, 1e-5);
            }
        });
    }
}

#[test]
fn lists_in_an_effect_hold_only_emitters() {
    assert_fails("local list = {} list[1] = list return fx.effect { list }", "limit of 256 lists");
    assert_fails("return fx.effect { { fx.emitter {}, duration = 2 } }", "'duration'");
    assert_fails("return fx.effect { { 3 } }", "not 3");
}

#[test]
fn sprites_are_ordered_and_snapped() {
    let places = |keys: &str, y_up: bool| {
        let mut config = config();
        config.y_up = y_up;
        let script = format!("return fx.emitter {{ burst = 3, lifetime = 9, size = 6, {keys},
            spawn = function(p) p.x, p.y, p.size = 9 * p.index, ({{ 10, 30, 21 }})[p.index + 1], p.index == 2 and 40 or 6 end }}");
        let frame: Frame = scene_with(config, &script, &[]).frame();
        frame.sprites().iter().map(|sprite| sprite.position.map(f32::abs)).collect::<Vec<_>>()
    };
    for y_up in [false, true] {
        assert_eq!(places("order = 'oldest_in_front'", y_up), [[18.0, 21.0], [9.0, 30.0], [0.0, 10.0]]);
        assert_eq!(
            places("order = 'lowest_in_front', pivot = { 0.5, 0 }", y_up),
            [[0.0, 13.0], [18.0, 41.0], [9.0, 33.0]]
        );
        assert_eq!(places("snap = 8", y_up), [[3.0, 11.0], [11.0, 27.0], [20.0, 20.0]]);
    }
}

#[test]
fn screen_light_and_additive_blend_by_their_formulas() {
    let mut screen = Screen::new();
    screen.background = wgpu::Color { r: 0.25, g: 0.5, b: 0.0, a: 1.0 };
    let cases = [
        ("blend = 'screen'", [160, 192, 128]),
        ("blend = 'light'", [96, 192, 0]),
        ("blend = 'light', alpha = 0.5", [80, 160, 0]),
        ("additive = fx.curve(0, 1)", [160, 192, 128]),
        ("additive = 1, blend = 'multiply'", [32, 64, 0]),
    ];
    for (keys, wanted) in cases {
        let scene = scene_of(&format!("return fx.emitter {{ {SQUARE}, color = '#808080', {keys} }}"));
        assert_pixel(&screen.draw(&scene.frame()), (32, 32), wanted);
    }
}

#[test]
fn frames_fade_into_the_next() {
    let sheet = png_of(32, 16, |x, _| if x < 16 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    let mut screen = Screen::new();
    for (frame, wanted) in [(0.25, [191, 0, 64]), (1.25, [64, 0, 191])] {
        let script = format!(
            "return fx.emitter {{ burst = 1, lifetime = 9, texture = {{ 'a.png', columns = 2 }}, frame = {frame}, frame_blend = true }}"
        );
        assert_pixel(&screen.draw(&scene_with(config(), &script, &[("a.png", &sheet)]).frame()), (32, 32), wanted);
    }
}
