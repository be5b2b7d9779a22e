//! Machine code, against the interpreter.

use std::fs;

use moonspark::{Play, Runtime};

use crate::support::{Scene, config, likeness::*, repository, rows};

/// Holds a runtime with machine code to one without.
fn interprets_the_same(name: &str, load: impl Fn(&mut Runtime) -> moonspark::EffectId) {
    let mut runs = [true, false].map(|machine_code| {
        let mut config = config();
        (config.machine_code, config.y_up, config.pixels_per_unit) = (machine_code, true, 2.0);
        let mut runtime = Runtime::new(config);
        let effect = load(&mut runtime);
        let id = runtime.play(effect, Play::at([320.0, -180.0]).rotation(0.5).driven()).unwrap();
        (runtime, id)
    });
    let mut seen = 0;
    for blend in [1.0, 0.3, 1.0, 0.7] {
        let [got, wanted] = runs.each_mut().map(|(runtime, id)| {
            (0..20).for_each(|_| runtime.step());
            (rows(runtime, *id), frame_at(runtime, blend))
        });
        assert!(got.0 == wanted.0 && got.1.vertices() == wanted.1.vertices(), "{name}");
        assert_eq!(got.1.sprites().len(), wanted.1.sprites().len(), "{name}");
        got.1.sprites().iter().zip(wanted.1.sprites()).for_each(|(got, wanted)| assert_same_sprite(got, wanted, name));
        seen += got.0.len();
    }
    assert!(seen > 0, "{name}");
}

#[test]
fn machine_code_changes_no_particle_of_the_gallery() {
    for path in fs::read_dir(repository("scripts")).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "lua") {
            interprets_the_same(&path.to_string_lossy(), |runtime| runtime.load(&path).unwrap());
        }
    }
}

#[test]
fn machine_code_draws_every_kind_of_look() {
    for motion in ["drag = 0", "drag = 2", "update = function(p) p.size += 1 end"] {
        for space in ["world", "local"] {
            let script = format!(
                "return fx.emitter {{ rate = 300, speed = 90, gravity = {{ 0, 50 }}, spin = 3, space = '{space}', {motion},
                  texture = {{ 'dot', 'line', 'star' }}, frame = fx.range(-5, 5), pivot = {{ 0, 0.8 }}, align = 'velocity',
                  scale = fx.curve(1, -2, 3), color = fx.gradient('#f00', '#00ff0080', '#00f'), alpha = fx.range(-0.5, 2) }}"
            );
            interprets_the_same(&script, |runtime| runtime.load_str("look.lua", &script).unwrap());
        }
    }
}

#[test]
fn a_value_that_decays_is_zero_where_it_would_be_denormal() {
    let script = "return fx.emitter { burst = 1, lifetime = 9, attrs = { n = 1 }, update = function(p) p.n /= 2 end }";
    for machine_code in [true, false] {
        let mut config = config();
        config.machine_code = machine_code;
        let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())]).unwrap();
        assert_eq!(scene.run(126).rows()[0]["n"], f64::from(f32::MIN_POSITIVE));
        assert_eq!(scene.run(1).rows()[0]["n"], 0.0);
    }
}
