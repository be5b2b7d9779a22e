//! After a restore, the same calls give the same particles, bit for bit.

use std::sync::Arc;

use moonspark::{
    Collider, ColliderId, EffectId, Event, Field, Frame, InstanceId, Memory, Play, Runtime, Snapshot, Tier, Value,
};
use proptest::{collection::vec, prelude::*, sample::Index};

use crate::{
    properties::cases,
    support::{Scene, config, log::logged, repository, rows},
};

/// It keeps something in every place that a script can.
const KEEPER: &str = "local Counter = {} Counter.__index = Counter
    function Counter:next() self.count += 1 return self.count end
    local ticks, heights, bytes, total = 0, table.create(64, 1), buffer.create(8), 0
    return fx.effect {
      params = { k = 1 },
      children = { puff = fx.emitter { burst = 3, speed = 40, lifetime = 0.1, collide = true } },
      start = function(e)
        local calls = 0
        e.state = { counter = setmetatable({ count = 0 }, Counter), list = {}, call = function() calls += 1 return calls end }
      end,
      events = { hit = function(e, args) e:emit('debris', args.n) table.insert(e.state.list, args.n) end },
      tick = function(e)
        ticks += 1  GLOBAL = (GLOBAL or 0) + #e.state.list
        heights[ticks % 64 + 1] = e.state.counter:next() + e.state.call()
        buffer.writef64(bytes, 0, buffer.readf64(bytes, 0) + e.x)
        e:signal('state', { ticks, GLOBAL, total, buffer.readf64(bytes, 0), fx.random(0, 1), e.params.k, e.shared.wind or 0 })
      end,
      fx.emitter { name = 'debris', rate = 300, lifetime = fx.range(0.05, 0.4), speed = 500, gravity = { 0, 900 }, collide = true,
        trail = { duration = 0.1 }, on_death = function(p) if p.id % 9 == 0 then p:play('puff') else p:emit('ribbon', 1) end end,
        update = function(p, dt, e)
          p.size = heights[p.id % 64 + 1] * e.params.k  p.vx += (e.shared.wind or 0) * dt  total += 1
          if e.shared.flow then p.vy += e.shared.flow(p.x, p.y) end
        end },
      fx.emitter { name = 'ribbon', rate = 50, draw = 'ribbon', pixel = function(s, p, e) return s.u * e.params.k, 0, 0, 1 end },
      fx.beam { from = { 0, 0 }, to = function(e) return e.vx, 99 end, nodes = 5, update = function(n) n.y += fx.random(-1, 1) end },
    }";
const OF_THE_GALLERY: [&str; 6] = ["blast", "fireworks", "lightning", "missile", "stair_sparks", "shield"];

struct Game {
    runtime: Runtime,
    effects: Vec<EffectId>,
    held: Held,
}

/// What a game would roll back by itself.
#[derive(Clone, Debug, PartialEq)]
struct Held {
    instances: Vec<InstanceId>,
    colliders: Vec<ColliderId>,
}

type Call = (u8, Index, f32);

impl Game {
    fn new() -> Self {
        let mut runtime = Runtime::new(config());
        runtime.set_update_budget(None);
        runtime.set_prewarm_budget(None);
        let mut effects = vec![runtime.load_str("keeper.lua", KEEPER).unwrap(); 4];
        effects.extend(OF_THE_GALLERY.map(|name| runtime.load(repository(&format!("scripts/{name}.lua"))).unwrap()));
        let colliders =
            [Collider::tiles(["#..#", "####"], 32.0, [-64.0, 20.0]), Collider::rect([-20.0, -60.0], [20.0, -50.0])];
        let colliders = colliders.iter().map(|collider| runtime.add_collider(collider).unwrap()).collect();
        let instances = vec![runtime.play(effects[0], Play::at([0.0; 2])).unwrap()];
        Self { runtime, effects, held: Held { instances, colliders } }
    }

    fn call(&mut self, &(call, which, number): &Call) {
        let Self { runtime, effects, held: Held { instances, colliders } } = self;
        let collider = *which.get(colliders);
        match (call, runtime.instance(*which.get(instances))) {
            (0 | 1, Some(mut instance)) => instance.move_to([number, -number / 2.0]),
            (2, Some(mut instance)) => instance.teleport([number * 300.0, 0.0]),
            (3, Some(mut instance)) => instance.set_flip(number > 0.0),
            (4, Some(mut instance)) => drop(instance.set_time_scale(number.abs() / 20.0)),
            (5, Some(mut instance)) => drop(instance.set("k", number)),
            (6, Some(mut instance)) => drop(instance.send("hit", Value::map([("n", number.abs())]))),
            (7, Some(mut instance)) => instance.set_paused(number > 20.0),
            (8, Some(mut instance)) if number > 0.0 => instance.stop(),
            (8, Some(instance)) => instance.remove(),
            (9..=11, _) => instances.extend(runtime.play(*which.get(effects), Play::at([number, 0.0]))),
            (12 | 13, _) => drop(runtime.move_collider(collider, [number / 9.0, 0.0])),
            (14, _) => drop(runtime.set_tile(colliders[0], which.index(4) as u32, 0, number > 0.0)),
            (15, _) if number > 0.0 => colliders.extend(runtime.add_collider(&Collider::circle([number, -30.0], 9.0))),
            (15, _) => drop(runtime.remove_collider(collider)),
            (16, _) => runtime.share("wind", if number > -20.0 { number.into() } else { Value::Nil }).unwrap(),
            (17, _) => {
                runtime.share_field("flow", &Field::new(2, 1, [-99.0; 2], [99.0; 2], &[number, 1.0]).unwrap()).unwrap()
            }
            (18, _) => runtime.shift_origin([number, 3.0]).unwrap(),
            (19, _) => runtime.set_group_time_scale(0, if number > 0.0 { 1.0 } else { 0.5 }).unwrap(),
            (20..=27, _) => runtime.update(f64::from(number).max(0.0) / 1000.0),
            _ => runtime.step(),
        }
    }

    /// All that can be seen after each of the calls, in full precision.
    fn record(&mut self, calls: &[Call]) -> Vec<String> {
        let mut frame = Frame::new();
        let seen = |call| {
            self.call(call);
            self.runtime.write_frame(&mut frame);
            let drawn = (frame.sprites(), frame.vertices(), frame.uniforms());
            format!("{:?}", (self.runtime.take_events(), self.runtime.stats().particles, &self.held, drawn))
                .replace("}, ", "}\n")
        };
        calls.iter().map(seen).collect()
    }
}

fn calls(most: usize) -> impl Strategy<Value = Vec<Call>> {
    vec((0..40u8, any::<Index>(), -40.0..40.0f32), 0..most)
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn after_a_restore_the_same_calls_give_the_same_frames(before in calls(50), after in calls(60), detour in calls(60)) {
        let (mut game, mut undisturbed) = (Game::new(), Game::new());
        before.iter().for_each(|call| [&mut game, &mut undisturbed].into_iter().for_each(|it| it.call(call)));
        [&mut game, &mut undisturbed].into_iter().for_each(|it| drop(it.runtime.take_events()));
        let (snapshot, held): (Snapshot, _) = (game.runtime.snapshot(), game.held.clone());
        let first = game.record(&after);
        for (calls, is_replay) in [(&detour, false), (&after, true)] {
            game.runtime.restore(&snapshot).unwrap();
            game.held = held.clone();
            let again = game.record(calls);
            for (call, (first, again)) in first.iter().zip(&again).enumerate().filter(|_| is_replay) {
                let difference = first.lines().zip(again.lines()).find(|(first, again)| first != again);
                prop_assert!(first == again, "after call {call}, {:?}: {difference:?}", calls[call]);
            }
        }
        // Taking a snapshot changes nothing.
        undisturbed.record(&after);
        let [own, other] = [game, undisturbed].map(|mut it| format!("{:?}", it.held.instances.iter().map(|&id| rows(&mut it.runtime, id)).collect::<Vec<_>>()));
        prop_assert!(own == other);
    }
}

#[test]
fn particles_on_the_gpu_are_restored_too() {
    let mut scene = Scene::on(
        Tier::Gpu,
        "return fx.emitter { rate = 600, speed = fx.range(1, 99), update = function(p) p.vx += fx.random(0, 9) end }",
    );
    let snapshot = scene.run(5).runtime.snapshot();
    let first = scene.run(5).rows();
    scene.run(3).runtime.restore(&snapshot).unwrap();
    assert_eq!(scene.rows().len(), 50);
    assert!(first.len() == 100 && scene.run(5).rows() == first);
}

#[test]
fn a_snapshot_that_cannot_be_restored_is_refused_and_changes_nothing() {
    let mut scene = Scene::new("return fx.emitter { rate = 60 }");
    let idle = scene.runtime.load_str("idle.lua", "return fx.emitter { rate = 60 }").unwrap();
    let snapshot = scene.run(5).runtime.snapshot();
    assert!(Runtime::default().restore(&snapshot).unwrap_err().to_string().contains("another runtime"));

    // An effect that wasn't playing may have changed, and its later instances go.
    scene.runtime.reload(idle).unwrap();
    let later = scene.runtime.play(idle, Play::at([0.0; 2])).unwrap();
    scene.run(2).runtime.restore(&snapshot).unwrap();
    assert!(scene.runtime.instance(later).is_none() && scene.runtime.stats().particles == 5);

    scene.runtime.reload(scene.effect).unwrap();
    let error = scene.run(2).runtime.restore(&snapshot).unwrap_err().to_string();
    assert!(error.contains("main.lua has been reloaded") && scene.rows().len() == 7, "{error}");
    scene.runtime.unload(scene.effect);
    assert!(scene.runtime.restore(&snapshot).unwrap_err().to_string().contains("unloaded"));
}

#[test]
fn snapshots_never_take_an_effects_own_memory() {
    let mut config = config();
    config.limits.lua_memory = 2 << 20;
    let script = "local constant, changing = table.create(9000, 1), table.create(2000, 1)
        return fx.effect { tick = function(e) changing[1] += constant[1] e:signal('n', changing[1]) e.state.junk = table.create(999) end }";
    let (mut runtime, files) = (Runtime::new(config), Arc::new(Memory::new()));
    files.insert("a.lua", script);
    let effect = runtime.load_from(files, "", "a.lua").unwrap();
    runtime.play(effect, Play::at([0.0; 2])).unwrap();
    let taking = logged(|| (0..300).map(|_| (runtime.step(), runtime.snapshot()).1).collect::<Vec<_>>());
    assert!(matches!(&taking.lines[..], [line] if line.contains("(lua_memory)")), "{:?}", taking.lines);
    assert!(runtime.take_events().iter().all(|event| matches!(event, Event::Signal { .. })));

    // The copies of the constant table are one, so the first ten snapshots have had room.
    runtime.restore(&taking.result[9]).unwrap();
    runtime.step();
    assert!(matches!(&runtime.take_events()[..], [Event::Signal { args, .. }] if *args == 12.0.into()));
}
