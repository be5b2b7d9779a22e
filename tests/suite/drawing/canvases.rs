//! Emitters that are drawn into a picture of their own.

use super::*;
use crate::{pixels::assert_pixel, support::assert_fails};

/// A red square of 60 at an alpha of 0.4, in a canvas with these keys.
fn canvas(keys: &str) -> String {
    format!(
        "return fx.effect {{ fx.canvas {{ {keys}, fx.emitter {{ {STILL}, size = 60, texture = 'square', color = '#ff0000', alpha = 0.4 }} }} }}"
    )
}

#[test]
fn the_particles_of_all_instances_merge_under_any_camera() {
    let script = canvas("fx.threshold { level = 0.5 }");
    let (frame, mut host) = (frame(&[(&script, [100.0, 60.0]), (&script, [140.0, 60.0])]), Host::new());
    let picture = host.render(&frame);
    assert_pixel(&picture, (120, 60), [255, 0, 0]);
    assert_pixel(&picture, (90, 60), [0; 3]);
    assert_pixel(&picture, (120, 196), [0; 3]);
    host.look_at([100.0, 0.0], [228.0, 128.0]);
    let zoomed = host.render(&frame);
    assert_pixel(&zoomed, (40, 120), [255, 0, 0]);
    assert_pixel(&zoomed, (80, 120), [0; 3]);
}

#[test]
fn a_canvas_with_no_rule_shows_what_its_emitters_would() {
    let emitter = "fx.emitter { burst = 30, lifetime = 9, shape = fx.box(150, 150), size = 50, color = fx.range('#ff2000', '#2080ff') }";
    let mut host = Host::new();
    host.background = wgpu::Color::GREEN;
    let [plain, held] = [emitter, &format!("fx.canvas {{ {emitter} }}")]
        .map(|part| host.render(&frame(&[(&format!("return fx.effect {{ {part} }}"), [128.0; 2])])));
    assert!(red_light(&plain) > 1e5);
    assert_eq!(differing(&plain, &held, 6), 0);
}

#[test]
fn a_canvas_has_a_layer_a_blend_and_a_rule_that_sees_the_world() {
    let cover = format!("return fx.emitter {{ {STILL}, size = 200, texture = 'square', color = '#0000ff' }}");
    let mut host = Host::new();
    let mut under_cover = |keys| host.render(&frame(&[(&canvas(keys), [128.0; 2]), (&cover, [128.0; 2])]));
    assert_pixel(&under_cover("layer = 0"), (128, 128), [0, 0, 255]);
    assert_pixel(&under_cover("layer = 1"), (128, 128), [102, 0, 153]);
    assert_pixel(&under_cover("layer = 1, blend = 'add'"), (128, 128), [102, 0, 255]);
    let rule = "layer = 1, pixel = function(s, p, e) return select(4, s:texture()), s.x / 256, e.y / 512 end";
    assert_pixel(&under_cover(rule), (128, 128), [102, 128, 64]);
}

#[test]
fn cells_lie_on_the_worlds_grid_as_the_camera_moves() {
    let script = format!("return fx.effect {{ fx.canvas {{ cell = 8, fx.emitter {{ {STILL}, size = 120 }} }} }}");
    let (frame, mut host) = (frame(&[(&script, [128.0; 2])]), Host::new());
    let still = host.render(&frame);
    assert!(still[(96, 96)] == still[(103, 103)] && still[(96, 96)] != still[(95, 95)]);
    host.look_at([3.0, 5.0], [259.0, 261.0]);
    let moved = host.render(&frame);
    (60..200).for_each(|at| assert_eq!(moved[(at - 3, at - 5)], still[(at, at)], "at {at}"));
}

#[test]
fn what_a_canvas_cannot_have_is_refused() {
    assert_fails(&canvas("fx.wave {}"), "canvas");
    assert_fails(&canvas("fx.threshold { level = fx.range(0, 1) }"), "canvas");
    assert_fails(&canvas("fx.canvas {}"), "canvas");
    assert_fails(&canvas("cell = -1"), "cell");
}
