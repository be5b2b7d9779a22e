//! Bursts and delays that are ranges or params, and curves whose keys have their own ease.

use std::collections::BTreeSet;

use moonspark::{Play, Tier};

use crate::support::{CENTRE, Scene, assert_near, rows, tiers::test_every_tier};

test_every_tier!(each_burst_draws_its_own_count, a_count_and_a_delay_follow_params, a_keys_ease_runs_to_the_next_key);

fn each_burst_draws_its_own_count(tier: Tier) {
    for burst in ["fx.range(10, 20)", "{ { count = fx.range(10, 20) } }"] {
        let script = format!("return fx.emitter {{ burst = {burst}, duration = 0.1, loop = true, lifetime = 0.09 }}");
        let mut scene = Scene::on(tier, &script);
        scene.run(3);
        let counts: BTreeSet<usize> = (0..20).map(|_| scene.run(6).rows().len()).collect();
        assert!(counts.len() > 4 && counts.iter().all(|count| (10..=20).contains(count)), "{counts:?}");
    }
}

fn a_count_and_a_delay_follow_params(tier: Tier) {
    let script = "return fx.effect { params = { n = 1, wait = 0 },
        fx.emitter { delay = fx.param 'wait', burst = { { time = 0.1, count = fx.param 'n' } } } }";
    let mut scene = Scene::on(tier, script);
    scene.instance().set("n", 7).unwrap();
    scene.instance().set("wait", 0.21).unwrap();
    assert_eq!([scene.run(18).rows().len(), scene.run(1).rows().len()], [0, 7]);
}

#[test]
fn each_instance_draws_its_own_delay() {
    let mut scene = Scene::new("return fx.emitter { delay = fx.range(0.2, 0.6), burst = 1, lifetime = 9 }");
    let instances: Vec<_> = (0..40).map(|_| scene.runtime.play(scene.effect, Play::at(CENTRE)).unwrap()).collect();
    scene.run(60);
    let delays: Vec<f64> = instances.iter().map(|&id| 1.0 - rows(&mut scene.runtime, id)[0]["age"]).collect();
    assert!(delays.iter().all(|delay| (0.18..0.62).contains(delay)), "{delays:?}");
    assert!(delays.iter().any(|&delay| delay < 0.3) && delays.iter().any(|&delay| delay > 0.5), "{delays:?}");
}

fn a_keys_ease_runs_to_the_next_key(tier: Tier) {
    let script = "local curve = fx.curve { { 0, 0, ease = 'out' }, { 0.5, 100 }, { 1, 200 }, ease = 'in' }
        return fx.effect { params = { curve = curve }, fx.emitter { burst = 1, size = curve, scale_y = fx.param 'curve', attrs = { called = 0 },
          color = fx.gradient { { 0, '#000000', ease = 'step' }, { 0.5, '#ff0000' }, { 1, '#000000' } },
          update = function(p) p.called = curve(p.t) end } }";
    let mut scene = Scene::on(tier, script);
    for (steps, value, red) in [(15, 75.0, 0.0), (30, 125.0, 0.5)] {
        let p = scene.run(steps).rows().remove(0);
        assert_near(p["called"], value, 0.01);
        assert_near(p["drawn.width"], value, 0.01);
        assert_near(p["drawn.height"], value * value, 2.0);
        assert_near(p["drawn.r"], red, 0.01);
    }
}
