//! Starting, controlling and inspecting instances.

use std::collections::BTreeMap;

use moonspark::{Mask, Particle, ParticleKind, Play, Value};

use super::host::{Host, MARKER, assert_near, config};

/// A host's own vector type.
struct Point(f32, f32);

impl From<Point> for [f32; 2] {
    fn from(point: Point) -> Self {
        [point.0, point.1]
    }
}

#[test]
fn an_instance_is_placed_as_it_starts_and_later() {
    let mut host = Host::with(config(), MARKER, Play::at(Point(1.0, 2.0)).rotation(0.5).scale(2.0).layer_offset(3));
    let frame = host.step();
    assert_near(frame.sprites()[0].position[1], 2.0);
    assert_near(frame.sprites()[0].rotation, 0.5);
    assert_near(frame.sprites()[0].size[0], 20.0);
    assert_eq!(frame.batches()[0].layer, 3);

    let mut instance = host.instance();
    instance.move_to(Point(30.0, 40.0));
    instance.set_rotation(1.0);
    instance.set_scale(3.0);
    instance.set_layer_offset(-7);
    let frame = host.step();
    assert_near(frame.sprites()[0].position[1], 40.0);
    assert_near(frame.sprites()[0].rotation, 1.0);
    assert_near(frame.sprites()[0].size[0], 30.0);
    assert_eq!(frame.batches()[0].layer, -7);
}

#[test]
fn a_script_sees_its_seed_bounds_and_travel() {
    let script = "return fx.effect { tick = function(e)
        e:signal('at', { seed = e.seed, right = e.bounds.right, x = e.x, vx = e.vx }) end }";
    let number = |args: &Value, key| args.get(key).and_then(Value::as_number).unwrap();
    let mut host = Host::with(config(), script, Play::at([0.0, 0.0]).seed(7).bounds([0.0, 0.0], Point(64.0, 48.0)));
    let seen = host.signal();
    assert_near(number(&seen, "seed"), 7.0);
    assert_near(number(&seen, "right"), 64.0);

    host.instance().set_bounds(Point(0.0, 0.0), [99.0, 48.0]);
    host.instance().teleport(Point(500.0, 0.0));
    let seen = host.signal();
    assert_near(number(&seen, "right"), 99.0);
    assert_near(number(&seen, "x"), 500.0);
    assert_near(number(&seen, "vx"), 0.0);
}

#[test]
fn params_are_set_by_the_preview_until_the_host_sets_them() {
    let script = "return fx.effect { params = { n = 1 }, tick = function() end,
        preview = { drive = function(host) host:set('n', 2) end } }";
    let mut host = Host::with(config(), script, Play::at([0.0, 0.0]).driven());
    host.step();
    assert_eq!(host.instance().get("n"), Some(Value::Number(2.0)));
    host.instance().set("n", 3).unwrap();
    host.step();
    assert_eq!(host.instance().get("n"), Some(Value::Number(3.0)));
    assert_eq!(host.instance().get("absent"), None);
}

#[test]
fn an_instance_pauses_stops_and_is_removed() {
    let mut host = Host::new("return fx.emitter { rate = 60, lifetime = 9 }");
    assert_eq!(host.instance().effect(), host.effect);
    host.runtime.update(0.1);
    host.instance().set_paused(true);
    host.runtime.update(0.1);
    assert_near(host.instance().time(), 0.1);

    host.instance().set_paused(false);
    host.instance().stop();
    host.runtime.update(0.1);
    assert_near(host.instance().time(), 0.2);
    assert_eq!(host.step().sprites().len(), 6);

    host.instance().remove();
    assert!(host.runtime.instance(host.id).is_none());
    assert!(host.step().sprites().is_empty());
}

#[test]
fn births_fall_on_a_mask() {
    let mut host = Host::new("return fx.emitter { name = 'glow', burst = 1 }");
    let mask = Mask::from_rgba(2, 1, &[0, 0, 0, 0, 0, 0, 0, 255]).unwrap();
    host.instance().set_mask("glow", &mask).unwrap();
    assert_near(host.step().sprites()[0].position[0], 100.5);
    assert!(host.instance().set_mask("absent", &mask).is_err());
    assert!(Mask::from_rgba(2, 1, &[]).is_err());
}

#[test]
fn a_particle_is_inspected() {
    let mut host = Host::new(
        "return fx.emitter { name = 'one', burst = 1, size = 10, color = '#ff0000', alpha = 0.5,
          texture = { 'disc', 'square' }, frame = 1, attrs = { lit = true } }",
    );
    host.step();
    let mut visits = 0;
    host.instance().for_each_particle(|particle: &Particle<'_>| {
        visits += 1;
        assert_eq!(particle.emitter(), "one");
        assert_eq!(particle.id(), 0);
        assert_eq!(particle.kind(), ParticleKind::Particle);
        assert_near(particle.attributes().collect::<BTreeMap<&'static str, f32>>()["y"], 200.0);
        assert_eq!(particle.attrs().collect::<Vec<(&str, Value)>>(), [("lit", Value::Bool(true))]);
        assert_near(particle.drawn_size()[0], 10.0);
        assert_near(particle.drawn_color()[3], 0.5);
        assert_eq!(particle.drawn_frame(), 1);
    });
    assert_eq!(visits, 1);
}

#[test]
fn a_beam_has_nodes_and_points() {
    let mut host = Host::new("return fx.beam { from = { 0, 0 }, to = { 9, 0 }, nodes = 1, density = 1 }");
    host.step();
    let mut kinds = Vec::new();
    host.instance().for_each_particle(|particle| kinds.push(particle.kind()));
    assert_eq!(kinds, [ParticleKind::Node, ParticleKind::Point, ParticleKind::Point, ParticleKind::Point]);
}
