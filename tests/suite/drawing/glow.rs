//! The `glow` key.

use super::*;
use crate::support::assert_near;

const MIDDLE: [f32; 2] = [128.0; 2];

fn square(keys: &str) -> String {
    format!("return fx.emitter {{ {STILL}, texture = 'square', size = 20, color = '#400000', {keys} }}")
}

#[test]
fn a_glow_adds_the_emitters_light_so_many_times_over_some_tens_of_pixels() {
    let mut host = Host::new();
    let plain = host.render(&frame(&[(&square(""), MIDDLE)]));
    assert_eq!(host.renderer.draw_calls(), 1);
    for keys in
        ["glow = 3", "glow = function(e) return 3 end", "glow = 3, pixel = function(s) return s.r, s.g, s.b end"]
    {
        let picture =
            host.in_one_pass(&frame(&[(&square(keys), MIDDLE)]), |host, pass| host.renderer.draw(pass, &host.view, ..));
        assert_eq!(frame(&[(&square(keys), MIDDLE)]).batches()[0].glow, 3.0);
        // Bytes lose the faintest light.
        assert_near(red_light(&picture) / red_light(&plain), 3.9, 0.2);
        let [near, far, beyond] = [16, 30, 90].map(|away| picture[(128 + away, 128)][0]);
        assert!(near > far && far > 2 && beyond == 0, "{keys}: {near}, {far}, {beyond}");
        assert_eq!(differing(&picture, &image::imageops::rotate180(&picture), 1), 0, "{keys}");
    }
}

#[test]
fn instances_keep_their_own_strengths() {
    let (weak, strong) = (square("glow = 1"), square("glow = 3"));
    let mut host = Host::new();
    let mixed = host.render(&frame(&[(&weak, [40.0; 2]), (&square(""), [40.0, 216.0]), (&strong, [216.0; 2])]));
    assert_eq!(mixed[(40, 232)][0], 0);
    for (script, at) in [(weak, 40), (strong, 216)] {
        let alone = host.render(&frame(&[(&script, [at as f32; 2])]));
        assert!(alone[(at, at + 14)][0] > 3 && alone[(at, at + 14)][0].abs_diff(mixed[(at, at + 14)][0]) <= 1);
    }
}

#[test]
fn a_glow_covers_the_same_part_of_the_world_at_any_zoom_and_in_any_units() {
    let script = square("glow = 4");
    let mut host = Host::new();
    let wanted = host.render(&frame(&[(&script, MIDDLE)]));
    host.look_at([112.0; 2], [176.0; 2]);
    let zoomed = host.render(&frame(&[(&script, MIDDLE)]));
    for x in [142, 150, 170] {
        assert_near(zoomed[(4 * (x - 112) + 2, 66)][0], wanted[(x, 128)][0].into(), 2.0);
    }
    let mut metres = config();
    (metres.pixels_per_unit, metres.y_up) = (64.0, true);
    host.look_at([0.0, 4.0], [4.0, 0.0]);
    assert_eq!(differing(&host.render(&frame_of(&playing_with(metres, &[(&script, [2.0; 2])]).0)), &wanted, 1), 0);
}

#[test]
fn thin_things_glow_steadily_wherever_they_lie() {
    let beam = "return fx.beam { from = { -50, 0 }, to = { 50, 0 }, draw = 'ribbon', texture = 'square', size = 1.5, glow = 9 }";
    let speck = format!("return fx.emitter {{ {STILL}, texture = 'square', filter = 'nearest', size = 2, glow = 99 }}");
    let mut host = Host::with(Gpu::new(), SIZE, BYTES);
    for script in [beam, &speck] {
        let halos =
            [0.0, 0.7, 1.5, 2.2, 3.1].map(|shift| host.render(&frame(&[(script, [128.0 + shift; 2])]))[(130, 155)][0]);
        let [least, most] = [halos.iter().min(), halos.iter().max()].map(|halo| f64::from(*halo.unwrap()));
        assert!(least > 5.0 && most < 1.4 * least, "{script}: {halos:?}");
    }
}

#[test]
fn all_glows_are_added_once_above_the_highest_layer_that_glows() {
    let cover = |layer| {
        format!("return fx.emitter {{ {STILL}, texture = 'square', size = 99, color = '#000000', layer = {layer} }}")
    };
    let (low, high) = (square("glow = 4, layer = -1"), square("glow = 4, layer = 2"));
    let scene = frame(&[(&low, [60.0; 2]), (&cover(1), [60.0; 2]), (&high, [200.0; 2]), (&cover(3), [200.0; 2])]);
    let mut host = Host::new();
    let whole = host.render(&scene);
    assert!(whole[(60, 60)][0] > 30 && whole[(200, 200)][0] == 0);
    let in_parts = host.in_one_pass(&scene, |host, pass| {
        host.renderer.draw(pass, &host.view, ..0);
        host.renderer.draw(pass, &host.view, 0..);
    });
    assert_eq!(differing(&whole, &in_parts, 0), 0);
    host.view.set_hidden_layers([-1..0, 3..4]);
    let hidden = host.render(&scene);
    assert!(hidden[(60, 60)][0] == 0 && hidden[(200, 214)][0] > 9);
}

#[test]
fn instances_that_are_drawn_alone_each_have_a_glow() {
    let script = square("glow = 4");
    let (mut runtime, instances) =
        playing_with(config(), &[(&script, [50.0; 2]), (&script, [200.0; 2]), (&script, [50.0, 200.0])]);
    let mut host = Host::new();
    let shared = host.render(&frame_of(&runtime));
    instances[1..].iter().for_each(|&id| runtime.instance(id).unwrap().set_drawn_alone(true));
    let alone = host.in_one_pass(&frame_of(&runtime), |host, pass| {
        host.renderer.draw(pass, &host.view, ..);
        instances.iter().for_each(|&id| host.renderer.draw_instance(pass, &host.view, id));
    });
    assert_eq!(differing(&shared, &alone, 1), 0);
}

#[test]
fn light_spreads_in_from_just_out_of_view() {
    let ribbon = "return fx.beam { from = { 0, -50 }, to = { 0, 50 }, draw = 'ribbon', size = 10, glow = 4 }";
    for script in [&*square("glow = 9"), ribbon] {
        let (mut runtime, _) = playing_with(config(), &[(script, [-20.0, 128.0])]);
        runtime.set_view([0.0; 2], [256.0; 2]).unwrap();
        assert!(Host::new().render(&frame_of(&runtime))[(1, 128)][0] > 9, "{script}");
    }
}

#[test]
fn a_glow_is_light_that_leaves_a_transparent_target_clear() {
    let mut host = Host::new();
    host.background = wgpu::Color::TRANSPARENT;
    let [red, _, _, alpha] = host.render(&frame(&[(&square("glow = 4"), MIDDLE)]))[(144, 128)].0;
    assert!(red > 9 && alpha == 0);
}

#[test]
fn glows_far_apart_or_far_away_draw_without_fault() {
    let (script, mut host) = (square("glow = 1e30"), Host::new());
    for far in [1e4, 1e9, 1e30] {
        let scene = frame(&[(&script, [0.0; 2]), (&script, [far; 2])]);
        host.look_at([-far; 2], [2.0 * far; 2]);
        host.render(&scene);
        host.look_at([0.0; 2], [256.0; 2]);
        let picture = host.render(&scene);
        assert_eq!([picture[(30, 30)][0], picture[(200, 200)][0]], [255, 0]);
    }
}
