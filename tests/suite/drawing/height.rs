//! Height, the ground, shadows and order.

use moonspark::Tier;

use super::*;
use crate::{
    pixels::assert_pixel,
    support::{Scene, assert_near, tiers::test_every_tier},
};

const RED: [u8; 3] = [255, 0, 0];
const SQUARE: &str = "lifetime = 9, texture = 'square', color = '#ff0000'";

test_every_tier!(tilt_flattens_the_shape_and_the_velocity);

fn picture(emitters: &str) -> RgbaImage {
    let mut host = Host::new();
    host.background = wgpu::Color::WHITE;
    host.render(&frame(&[(&format!("return fx.effect {{ {emitters} }}"), [128.0; 2])]))
}

#[test]
fn height_lifts_a_sprite_above_its_shadow_however_the_instance_is_turned() {
    for space in ["world", "local"] {
        let script = format!(
            "return fx.emitter {{ burst = 1, {SQUARE}, size = 20, z = 50, space = '{space}', shadow = {{ texture = 'square', alpha = 0.6 }} }}"
        );
        let (mut runtime, instances) = playing_with(config(), &[(&script, [128.0; 2])]);
        runtime.instance(instances[0]).unwrap().set_rotation(2.0);
        runtime.step();
        let mut host = Host::new();
        host.background = wgpu::Color::WHITE;
        let shown = host.render(&frame_of(&runtime));
        assert_pixel(&shown, (128, 78), RED);
        assert_pixel(&shown, (128, 128), [102; 3]);
    }
}

#[test]
fn a_trail_rises_with_its_particle() {
    let mut scene =
        Scene::new("return fx.emitter { burst = 1, trail = { duration = 1 }, update = function(p) p.z += 2 end }");
    let frame = scene.run(30).frame();
    let heights = || frame.vertices().iter().map(|vertex| vertex.position[1]);
    assert_near(heights().fold(f32::MAX, f32::min), 300.0, 0.1);
    assert_near(heights().fold(0.0, f32::max), 360.0, 2.1);
}

#[test]
fn an_attribute_named_z_is_only_an_attribute() {
    assert_pixel(&picture(&format!("fx.emitter {{ burst = 1, {SQUARE}, attrs = {{ z = 50 }} }}")), (128, 128), RED);
}

#[test]
fn a_flat_sprite_is_squashed_after_it_turns() {
    let shown = picture(&format!(
        "fx.emitter {{ burst = 1, {SQUARE}, size = 100, rotation = math.pi / 4, tilt = 0.5, align = 'ground' }}"
    ));
    [((192, 128), RED), ((128, 160), RED), ((128, 166), [255; 3])]
        .into_iter()
        .for_each(|(at, color)| assert_pixel(&shown, at, color));
}

#[test]
fn one_emitter_goes_behind_a_character_and_in_front() {
    let shown = picture(&format!(
        "fx.emitter {{ name = 'hero', burst = 1, size = 200, texture = 'square', color = '#0000ff' }},
        fx.emitter {{ burst = 2, {SQUARE}, z = 60, layer = 1, behind = -1, spawn = function(p) p.y += 30 * p.index - 15 end }}"
    ));
    assert_pixel(&shown, (128, 53), [0, 0, 255]);
    assert_pixel(&shown, (128, 83), RED);
}

#[test]
fn the_highest_value_of_an_attribute_is_in_front() {
    let spawn = "function(p) p.rank, p.g = -math.abs(p.index - 20), p.index / 40 end";
    let shown = picture(&format!(
        "fx.emitter {{ burst = 40, {SQUARE}, attrs = {{ rank = 0 }}, order = 'rank', spawn = {spawn} }}"
    ));
    assert_pixel(&shown, (128, 128), [255, 128, 0]);
}

fn tilt_flattens_the_shape_and_the_velocity(tier: Tier) {
    let script = "return fx.emitter { burst = 1, shape = fx.line(0, 40, 0, 40), direction = math.pi / 2, speed = 120, tilt = 0.5, z = 7 }";
    let p = Scene::on(tier, script).run(1).rows().remove(0);
    assert_near(p["vy"], 60.0, 1e-3);
    assert_near(p["y"], 381.0, 1e-3);
    assert_eq!(p["z"], 7.0);
}
