//! Pixel rules that read the scene.

use super::*;
use crate::support::log::logged;

fn lens(rule: &str) -> String {
    format!(
        "return fx.effect {{ params = {{ far = 100 }},
        fx.emitter {{ name = 'lens', {STILL}, size = 60, pixel = function(s, p, e) {rule} end }} }}"
    )
}

fn square(color: &str) -> String {
    format!("return fx.emitter {{ {STILL}, size = 30, texture = 'square', color = '{color}' }}")
}

#[test]
fn a_rule_sees_its_own_layer_and_the_rules_before_it() {
    let swap = lens("local r, g, b = s:scene() return b, r, g");
    let place = [128.0; 2];
    let mut host = Host::new();
    assert_eq!(host.render(&frame(&[(&square("#ff0000"), place), (&swap, place)]))[(128, 128)].0, [0, 255, 0, 255]);
    let twice = frame(&[(&square("#ff0000"), place), (&swap, place), (&swap, place), (&square("#808080"), [150.0; 2])]);
    let picture = host.render(&twice);
    assert_eq!([picture[(128, 128)].0, picture[(150, 150)].0], [[0, 0, 255, 255], [128, 128, 128, 255]]);
}

/// The renderer's copy of the scene is left from another picture, so a part that is read and not copied would show.
#[test]
fn all_that_a_rule_can_reach_is_copied() {
    let rules = [
        "return s:scene(100, 0)",
        "return s:scene(e.params.far + math.sin(9 * s.u), 0)",
        "return s:scene(p.lifetime + s.v, 0)",
        "return s:scene(if s.u > 0.1 then 100 else 0, 0)",
        "return s:scene(-50 / (s.u - 1), 0)",
        "return s:scene(400 * s.u ^ 2, 9 * fx.noise(s.u, s.v))",
        "local x = 0 for i = 1, e.params.far do x += s.u * 2 end return s:scene(x, 0)",
    ];
    let mut host = Host::new();
    // Each rule is turned, to look right, down, left and up.
    let turns =
        [("x, y", [228.0, 128.0]), ("y, x", [128.0, 228.0]), ("-x, y", [28.0, 128.0]), ("y, -x", [128.0, 28.0])];
    for (rule, (offset, place)) in rules.into_iter().flat_map(|rule| turns.map(|turn| (rule, turn))) {
        let rule =
            format!("local function look(x, y) return s:scene({offset}) end {}", rule.replace("s:scene", "look"));
        host.background = wgpu::Color::BLUE;
        host.render(&frame(&[(&lens("return s:scene(1e9 * s.u, 0)"), [128.0; 2])]));
        host.background = wgpu::Color::BLACK;
        let picture = host.render(&frame(&[(&square("#ff0000"), place), (&lens(&rule), [128.0; 2])]));
        assert_eq!(picture[(128, 128)].0, [255, 0, 0, 255], "{rule}");
        assert!(picture.pixels().all(|pixel| pixel[2] == 0), "{rule}");
    }
}

#[test]
fn each_instance_of_a_rule_has_its_own_reach() {
    let (red, far_sighted) = (square("#ff0000"), lens("return s:scene(e.params.far, 0)"));
    let (mut runtime, ids) =
        playing_with(config(), &[(&red, [228.0, 200.0]), (&far_sighted, [30.0; 2]), (&far_sighted, [128.0, 200.0])]);
    runtime.instance(ids[1]).unwrap().set("far", 0).unwrap();
    runtime.step();
    assert_eq!(Host::new().render(&frame_of(&runtime))[(128, 200)].0, [255, 0, 0, 255]);
}

#[test]
fn rules_that_are_too_far_apart_to_see_each_other_share_a_draw() {
    let mut host = Host::new();
    for (rule, draws) in [("return s:scene(5 * math.sin(s.x), 0)", 1), ("return s:scene(e.params.far * s.u, 0)", 3)] {
        let script = lens(rule);
        host.render(&frame(&[40.0, 120.0, 200.0].map(|x| (&*script, [x, 99.0]))));
        assert_eq!(host.renderer.draw_calls(), draws, "{rule}");
    }
}

#[test]
fn a_host_that_cannot_give_the_scene_is_warned_once_by_the_emitters_name() {
    let script = lens("return 1, 0, (s:scene())");
    let (mut host, in_a_pass, own_renderer) =
        (Host::new(), frame(&[(&script, [99.0; 2])]), frame(&[(&script, [99.0; 2])]));
    let mut draw = || red_light(&host.in_one_pass(&in_a_pass, |host, pass| host.renderer.draw(pass, &host.view, ..)));
    for warned in
        [logged(|| draw() + draw()), logged(|| (own_renderer.batches().len() + own_renderer.batches().len()) as f64)]
    {
        assert_eq!(warned.result, 0.0);
        assert!(matches!(&warned.lines[..], [line] if line.contains("'lens'")), "{:?}", warned.lines);
    }
    let served = logged(|| red_light(&host.render(&frame(&[(&script, [99.0; 2])]))));
    assert!(served.result > 0.0 && served.lines.is_empty());
}

#[test]
fn in_a_split_screen_a_rule_reads_nothing_outside_its_viewport() {
    let mut host = Host::new();
    host.background = wgpu::Color::BLUE;
    host.look_at([0.0; 2], [128.0, 256.0]);
    host.view.set_viewport(&host.gpu.queue, [128, 0], [128, 256]);
    let frame = frame(&[(&square("#ff0000"), [0.0, 99.0]), (&lens("return s:scene(-120, 0)"), [80.0, 99.0])]);
    let picture = host.picture(&frame, |host, encoder| {
        let begin = &mut |encoder: &mut wgpu::CommandEncoder| {
            let mut pass = host.begin(encoder, wgpu::LoadOp::Load);
            pass.set_viewport(128.0, 0.0, 128.0, 256.0, 0.0, 1.0);
            pass
        };
        host.renderer.render(&host.view, .., Passes { encoder, target: host.target.texture(), begin });
    });
    assert_eq!([picture[(208, 99)].0, picture[(88, 99)].0], [[255, 0, 0, 255], [0, 0, 255, 255]]);
}
