//! Instances share draws, and what is out of view takes none.

use proptest::{prelude::*, test_runner::TestRunner};

use super::*;
use crate::support::repository;

#[test]
fn two_hundred_campfires_take_ten_draws_and_out_of_view_none() {
    let mut runtime = Runtime::new(config());
    let campfire = runtime.load(repository("scripts/campfire.lua")).unwrap();
    for number in 0..200 {
        runtime.play(campfire, Play::at([number % 20, number / 20].map(|cell| 1500.0 * cell as f32 + 900.0))).unwrap();
    }
    (0..30).for_each(|_| runtime.step());
    let (frame, mut host) = (frame_of(&runtime), Host::new());
    assert!(frame.batches().len() > 200);
    for (corner, opposite, draws) in
        [([0.0; 2], [3e4, 15e3], 1..=10), ([4e3; 2], [9e3; 2], 1..=10), ([4e4; 2], [5e4; 2], 0..=0)]
    {
        host.look_at(corner, opposite);
        let picture = host.in_one_pass(&frame, |host, pass| host.renderer.draw(pass, &host.view, ..));
        assert!(draws.contains(&host.renderer.draw_calls()), "{corner:?}: {}", host.renderer.draw_calls());
        assert_eq!(red_light(&picture) > 0.0, *draws.end() > 0);
    }
}

#[test]
fn instances_that_overlap_share_draws_only_if_their_blend_has_no_order() {
    let script = |blend| {
        format!(
            "local function one(texture) return fx.emitter {{ name = texture, {STILL}, texture = texture,
        blend = '{blend}' }} end return fx.effect {{ one('dot'), one('star') }}"
        )
    };
    let mut host = Host::new();
    for (blend, draws) in [("add", 2), ("screen", 2), ("multiply", 2), ("light", 2), ("alpha", 200)] {
        host.render(&frame(&[(&*script(blend), [9.0; 2]); 100]));
        assert_eq!(host.renderer.draw_calls(), draws, "{blend}");
    }
}

/// An instance that is drawn alone shares no draw, and in one layer its order is the same.
#[test]
fn sharing_never_changes_the_picture() {
    let emitter = |name, keys| {
        format!("fx.emitter {{ name = '{name}', burst = 3, lifetime = 99, shape = fx.box(20, 20), size = 14, {keys} }}")
    };
    let scripts = [
        [
            emitter("a", "texture = 'square', color = '#c03030', rotation = fx.range(0, 3)"),
            emitter("b", "blend = 'add', color = '#003060'"),
        ],
        [
            emitter("a", "texture = 'disc', color = '#30c030'"),
            emitter("b", "texture = 'square', color = '#3030c0', alpha = 0.6"),
        ],
        [
            emitter("a", "draw = 'ribbon', color = '#e0e040'"),
            emitter("b", "pixel = function(s, p) return s.u, p.id / 3, 0 end"),
        ],
        [
            emitter("a", "texture = 'disc', color = '#8080ff'"),
            emitter("b", "pixel = function(s) return s:scene(9 * s.u, -7) end"),
        ],
    ]
    .map(|emitters| format!("return fx.effect {{ {} }}", emitters.join(", ")));
    let host = std::cell::RefCell::new(Host::new());
    let settings = ProptestConfig { cases: 12, failure_persistence: None, max_shrink_iters: 20, ..Default::default() };
    let mut runner =
        TestRunner::new_with_rng(settings, proptest::test_runner::TestRng::deterministic_rng(Default::default()));
    let plays = prop::collection::vec((0..scripts.len(), [-20f32..276.0, -20f32..276.0]), 20..60);
    let saved = std::cell::Cell::new(0);
    let holds = |plays: Vec<(usize, [f32; 2])>| {
        let plays: Vec<_> = plays.into_iter().map(|(script, place)| (&*scripts[script], place)).collect();
        let ((mut runtime, instances), host) = (playing_with(config(), &plays), &mut *host.borrow_mut());
        let (shared, shared_draws) = (host.render(&frame_of(&runtime)), host.renderer.draw_calls());
        instances.iter().for_each(|&id| runtime.instance(id).unwrap().set_drawn_alone(true));
        let one_by_one =
            |host: &Host, encoder: &mut _| instances.iter().for_each(|&id| host.render_part(encoder, Some(id)));
        prop_assert_eq!(differing(&shared, &host.picture(&frame_of(&runtime), one_by_one), 1), 0);
        saved.set(saved.get() + host.renderer.draw_calls() - shared_draws);
        Ok(())
    };
    runner.run(&plays, holds).unwrap();
    assert!(saved.get() > 300, "only {} draws were saved", saved.get());
}

#[test]
fn a_turned_camera_and_a_camera_in_perspective_lose_nothing_that_they_show() {
    let script = format!("return fx.emitter {{ {STILL}, texture = 'square', size = 20 }}");
    let (frame, mut host) = (frame(&[(&script, [1000.0, 1000.0])]), Host::new());
    let turned = [[0.007, 0.007, 0.0, 0.0], [-0.007, 0.007, 0.0, 0.0], [0.0; 4], [0.9, -13.1, 0.0, 1.0]];
    let towards_the_horizon = [[0.1, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.001], [0.0; 4], [-100.0, -0.5, 0.0, 0.0]];
    for camera in [turned, towards_the_horizon] {
        host.view.set_camera(&host.gpu.queue, camera);
        assert!(red_light(&host.render(&frame)) > 0.0, "{camera:?}");
    }
}

#[test]
fn the_layers_in_use_are_listed() {
    let script = |layer| format!("return fx.emitter {{ {STILL}, layer = {layer} }}");
    let mut host = Host::new();
    host.render(&frame(&[(&script(3), [9.0; 2]), (&script(-1), [9.0; 2]), (&script(3), [99.0; 2])]));
    assert_eq!(host.renderer.layers().collect::<Vec<_>>(), [-1, 3]);
}

#[test]
fn the_default_bounds_reach_every_instance_that_has_none_of_its_own() {
    let script = "return fx.effect { tick = function(e) e:signal('left', e.bounds.left) end, fx.emitter {} }";
    let (mut runtime, instances) = playing_with(config(), &[(script, [0.0; 2]); 2]);
    runtime.instance(instances[0]).unwrap().set_bounds([7.0; 2], [9.0; 2]);
    runtime.set_default_bounds([300.0; 2], [100.0; 2]).unwrap();
    assert!(runtime.set_default_bounds([f32::NAN; 2], [0.0; 2]).is_err());
    let effect = runtime.instance(instances[0]).unwrap().effect();
    runtime.play(effect, Play::at([0.0; 2])).unwrap();
    runtime.take_events();
    runtime.step();
    let left = |event| if let moonspark::Event::Signal { args, .. } = event { args.as_number() } else { None };
    assert_eq!(runtime.take_events().into_iter().filter_map(left).collect::<Vec<_>>(), [7.0, 100.0, 100.0]);
}
