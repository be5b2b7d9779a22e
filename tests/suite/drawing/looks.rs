//! What each built-in behavior of look draws, and how pixel rules chain.

use moonspark::Value;

use super::*;
use crate::{
    pixel_rules::scene_with,
    pixels::{assert_pixel, png_of},
    support::{Scene, screen::Screen},
};

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const CLEAR: [u8; 3] = [0; 3];
/// A texture that is red on its left, and blue on its right.
const HALVES: &str = "texture = 'halves.png', filter = 'nearest'";

/// One sprite that fills a [`Screen`], half way through its life.
fn scene(keys: &str) -> Scene {
    let halves = png_of(2, 2, |x, _| if x == 0 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    let facing_right = png_of(1, 1, |_, _| [255, 128, 128, 255]);
    let script = format!("return fx.emitter {{ burst = 1, lifetime = 2, size = 64, {keys} }}");
    scene_with(config(), &script, &[("halves.png", &halves), ("right.png", &facing_right)])
}

fn picture(keys: &str) -> RgbaImage {
    Screen::new().draw(&scene(keys).frame())
}

#[test]
fn each_rule_works_on_what_the_rules_before_it_draw() {
    let swap = "fx.behavior { pixel = function(s) local r, g, b, a = s:below(1 - s.u, s.v) return g, r, b, a end } {}";
    let shown = picture(&format!(
        "{HALVES}, {swap}, pixel = function(s) local r, g, b, a = s:below() return r, g / 2, b, a end"
    ));
    assert_pixel(&shown, (16, 32), BLUE);
    assert_pixel(&shown, (48, 32), [0, 128, 0]);
}

#[test]
fn a_behavior_may_be_listed_twice() {
    let twice = "fx.behavior { pixel = function(s) if s.u < 0.6 then return 1, 0, 0 end end } {},
        fx.outline { width = 4, color = '#0000ff' }, fx.outline { width = 4, color = '#00ff00' }";
    let shown = picture(twice);
    let first = |color: [u8; 3]| (32..64).position(|x| shown[(x, 32)].0[..3] == color);
    assert!(first(RED) == Some(0) && first(BLUE) > Some(0) && first([0, 255, 0]) > first(BLUE));
    let endless = crate::support::failure("return fx.emitter { burst = 1, table.create(24, fx.outline {}) }");
    assert!(endless.message().contains("can't be compiled"), "{endless}");
}

#[test]
fn a_rule_knows_the_sprites_size_and_the_width_of_a_pixel() {
    let mut screen = Screen::new();
    screen.look_at([16.0; 2], [48.0; 2]);
    let shown = screen
        .draw(&scene("scale_y = 0.5, pixel = function(s) return s.height / s.width, 32 * s.du, 32 * s.dv end").frame());
    assert_pixel(&shown, (32, 32), [128, 64, 128]);
}

#[test]
fn dissolve_erodes_over_a_life() {
    let covered = |values: &str| {
        picture(&format!("texture = 'square', fx.dissolve {{ {values} }}")).pixels().filter(|it| it[0] > 0).count()
    };
    assert_eq!([covered("amount = 0"), covered("amount = 1")], [64 * 64, 0]);
    assert!((1000..3500).contains(&covered("")));
}

#[test]
fn scroll_slides_and_arc_bends() {
    let slid = picture(&format!("{HALVES}, fx.scroll {{ speed = {{ 0.25, 0 }} }}"));
    [(8, BLUE), (24, RED), (40, RED), (56, BLUE)]
        .into_iter()
        .for_each(|(x, color)| assert_pixel(&slid, (x, 32), color));
    let bent = picture(&format!("{HALVES}, fx.arc {{ angle = math.pi, thickness = 0.5 }}"));
    [((49, 49), RED), ((49, 15), BLUE), ((40, 32), CLEAR), ((8, 32), CLEAR)]
        .into_iter()
        .for_each(|(at, color)| assert_pixel(&bent, at, color));
}

#[test]
fn threshold_outline_and_palette_make_flat_art() {
    let shown = picture(
        "color = '#e01010', fx.threshold {}, fx.outline { width = 4, color = '#1010c0' }, fx.palette { colors = { '#ff0000', '#0000ff' } }",
    );
    let mut colors: Vec<[u8; 3]> = (32..64).map(|x| shown[(x, 32)].0).map(|[r, g, b, _]| [r, g, b]).collect();
    let border = colors.iter().filter(|color| **color == BLUE).count();
    colors.retain(|color| [RED, BLUE, CLEAR].contains(color));
    colors.dedup();
    assert!(colors == [RED, BLUE, CLEAR] && (3..=5).contains(&border), "{colors:?}, with a border of {border}");
}

#[test]
fn lit_follows_the_normal_map_the_rotation_and_a_shared_light() {
    let lit = "texture = 'square', fx.lit { normals = 'right.png', at = { 9000, 0 }, shared = 'sun', reach = 1e7, color = '#ffffff', intensity = 1, ambient = '#000000' }";
    assert_pixel(&picture(lit), (32, 32), [255; 3]);
    assert_pixel(&picture(&format!("rotation = math.pi, {lit}")), (32, 32), CLEAR);
    let mut scene = scene(lit);
    scene.runtime.share("sun", Value::map([("x", -9000.0), ("y", 32.0)])).unwrap();
    assert_pixel(&Screen::new().draw(&scene.run(1).frame()), (32, 32), CLEAR);
    let ball = picture("texture = 'disc', fx.lit {}");
    assert!(ball[(18, 18)][0] > ball[(46, 46)][0] + 100);
}

#[test]
fn refract_moves_the_scene() {
    let stripe =
        format!("return fx.emitter {{ {STILL}, size = 16, scale_y = 9, texture = 'square', color = '#ff0000' }}");
    let lens = format!(
        "return fx.emitter {{ {STILL}, size = 200, texture = 'square', fx.refract {{ strength = 0, lens = 50 }} }}"
    );
    let (mut runtime, _) = playing_with(config(), &[(&stripe, [128.0; 2]), (&lens, [128.0; 2])]);
    runtime.set_scene_available(true);
    let shown = Host::new().render(&frame_of(&runtime));
    assert_pixel(&shown, (141, 128), RED);
    assert_pixel(&shown, (147, 128), CLEAR);
}
