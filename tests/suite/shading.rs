//! Shaders as a host meets them: their batches, their uniforms, and saves.

use std::collections::BTreeSet;

use moonspark::{Frame, Play, Value};

use crate::{
    pixel_rules::{SQUARE, scene_of, square},
    pixels::assert_pixel,
    support::{Scene, screen::Screen},
};

fn shader_ids(frame: &Frame) -> Vec<u64> {
    frame.batches().iter().map(|batch| batch.shading.as_ref().map_or(0, |shading| shading.shader.id())).collect()
}

pub fn save(scene: &mut Scene, script: &str) -> Result<(), moonspark::Error> {
    scene.files.insert("main.lua", script.as_bytes());
    scene.runtime.reload(scene.effect)
}

#[test]
fn instances_that_differ_in_params_and_outside_values_share_a_draw_and_a_shader() {
    let mut scene = scene_of(
        "local ramp = {} for i = 1, 100 do ramp[i] = i / 100 end
        return fx.effect {
          params = { passes = 1, tint = '#000000', mode = { choices = { 'dim', 'lit' } } },
          tick = function(e) e.state.marks = table.create(e.params.passes + 40, 1 / 255) end,
          fx.emitter { burst = 1, lifetime = 9, size = 16, pixel = function(s, p, e)
            local red, green = 0, 0
            for _ = 1, e.params.passes do red += 0.25 end
            for _, mark in ipairs(e.state.marks) do green += mark end
            return red, green, e.params.mode == 'lit' and ramp[math.floor(s.u) + 50] or e.params.tint.b
          end } }",
    );
    let first = shader_ids(&scene.frame());
    let other = scene.runtime.play(scene.effect, Play::at([8.0; 2])).unwrap();
    scene.runtime.instance(other).unwrap().set("passes", 3).unwrap();
    scene.runtime.instance(other).unwrap().set("mode", "lit").unwrap();
    scene.instance().set("tint", Value::Color([0.0, 0.0, 1.0, 1.0])).unwrap();
    let frame = scene.run(1).frame();
    assert_eq!(shader_ids(&frame), first);
    let picture = Screen::new().draw(&frame);
    assert_pixel(&picture, (32, 32), [64, 41, 255]);
    assert_pixel(&picture, (8, 8), [191, 43, 128]);
}

#[test]
fn time_is_the_moment_drawn_and_a_param_shows_while_paused() {
    let emitter =
        format!("{SQUARE}, pixel = function(s, p, e) return (1 - e.time) * 60, (1 - p.age) * 60, e.params.blue end");
    let mut scene = scene_of(&format!("return fx.effect {{ params = {{ blue = 0 }}, fx.emitter {{ {emitter} }} }}"));
    scene.instance().set("blue", 1).unwrap();
    let mut frame = Frame::new();
    scene.runtime.write_frame_at(&mut frame, 0.75);
    assert_pixel(&Screen::new().draw(&frame), (9, 9), [64, 64, 255]);
}

#[test]
fn none_of_a_scripts_text_is_in_a_shader() {
    let keys = "name = '*/ zebra', maps = { ['zebra }'] = 'dot' }, attrs = { zebra = 'zebra\\n' },";
    let frame =
        scene_of(&square(keys, "local zebra = p.zebra == 'zebra' and 1 or 0 return zebra, s:sample('zebra }')"))
            .frame();
    let shader = &frame.batches()[0].shading.as_ref().unwrap().shader;
    for source in [shader.wgsl(), shader.glsl()] {
        assert!(source.contains("moonspark_map(") && !source.contains("zebra"), "{source}");
    }
}

#[test]
fn inputs_stay_with_their_sprites_through_sorting_and_culling() {
    let mut scene = scene_of(
        "return fx.effect { fx.emitter { name = 'plain', burst = 9, lifetime = 9, shape = fx.box(400, 400) },
          fx.emitter { burst = 300, lifetime = 9, shape = fx.box(200, 200), order = 'lowest_in_front',
            pixel = function(s, p) return p.x, p.y, 0 end } }",
    );
    scene.runtime.set_view([0.0; 2], [64.0; 2]).unwrap();
    let frame = scene.frame();
    let moonspark::Geometry::Sprites(range) = frame.batches().last().unwrap().geometry.clone() else { panic!() };
    assert!((20..100).contains(&range.len()) && frame.sprite_inputs().len() == range.end as usize);
    for place in range.map(|place| place as usize) {
        assert_eq!(frame.sprites()[place].position, frame.sprite_inputs()[place].numbers[..2]);
    }
}

#[test]
fn a_save_shows_the_old_shader_until_the_new_one_is_ready() {
    let mut scene = scene_of(&square("", "return 1, 0, 0"));
    let mut screen = Screen::new();
    assert_pixel(&screen.draw(&scene.frame()), (9, 9), [255, 0, 0]);
    let old = shader_ids(&scene.frame());
    save(&mut scene, &square("layer = 3,", "return 1, 0, 0")).unwrap();
    assert_eq!(shader_ids(&scene.frame()), old);

    save(&mut scene, &square("", "return 0, p.t, 0")).unwrap();
    let seen: BTreeSet<_> = (0..3).map(|_| screen.draw(&scene.frame())[(9, 9)].0).collect();
    assert!(seen.is_subset(&[[255, 0, 0, 255], [0, 127, 0, 255], [0, 128, 0, 255]].into()), "{seen:?}");
    screen.renderer.wait_for_shaders();
    assert_pixel(&screen.draw(&scene.frame()), (9, 9), [0, 128, 0]);

    save(&mut scene, &format!("return fx.emitter {{ {SQUARE} }}")).unwrap();
    assert_pixel(&screen.draw(&scene.frame()), (9, 9), [255; 3]);
}

#[test]
fn a_bad_save_leaves_the_old_shader_playing() {
    let with_tick = |tick: &str, body: &str| {
        format!(
            "local glow return fx.effect {{ tick = function(e) {tick} end,
            fx.emitter {{ {SQUARE}, pixel = function(s) {body} end }} }}"
        )
    };
    let mut scene = scene_of(&with_tick("", "return 1, 0, 0"));
    let old = shader_ids(&scene.frame());
    for body in ["return math.random(), 0, 0", "return glow * 2, 0, 0", "return s.w, 0, 0"] {
        assert!(save(&mut scene, &with_tick("", body)).is_err(), "{body}");
        assert!(scene.try_run(1).is_err(), "the runtime sees the save too");
        assert_eq!(shader_ids(&scene.run(1).frame()), old);
    }
    // This is only bad until its first `tick`.
    save(&mut scene, &with_tick("glow = 0.25", "return glow * 2, 0, 0")).unwrap();
    assert_pixel(&Screen::new().draw(&scene.run(1).frame()), (9, 9), [128, 0, 0]);
}
