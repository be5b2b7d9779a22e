//! What each call of a host costs, in a small game and in a large game.

use std::hint::black_box;

use moonspark::{Collider, ColliderId, Config, EffectId, Field, InstanceId, Mask, Play, Runtime, Texture, Value};

use crate::{milliseconds, typical};

const SCRIPT: &str = "return fx.effect { params = { rate = 5, tint = '#ff0000' }, events = { hit = function() end },
  fx.emitter { name = 'dust', rate = function(e) return e.params.rate end, lifetime = 1, speed = 50, collide = true } }";

/// Some instances that have played for a while, and as many colliders.
struct Game {
    runtime: Runtime,
    effect: EffectId,
    instances: Vec<InstanceId>,
    colliders: Vec<ColliderId>,
}

fn place(number: usize) -> [f32; 2] {
    [number % 100, number / 100].map(|cell| 40.0 * cell as f32)
}

fn post(number: usize) -> Collider {
    Collider::circle(place(number).map(|it| it + 20.0), 4.0)
}

impl Game {
    fn new(size: usize) -> Self {
        let mut config = Config::default();
        (config.seed, config.threads) = (Some(0), 1);
        let mut runtime = Runtime::new(config);
        let effect = runtime.load_str("dust.lua", SCRIPT).unwrap();
        let instances = (0..size).map(|number| runtime.play(effect, Play::at(place(number))).unwrap()).collect();
        let colliders = (0..size).map(|number| runtime.add_collider(&post(number)).unwrap()).collect();
        (0..70).for_each(|_| runtime.step());
        Self { runtime, effect, instances, colliders }
    }

    fn instance(&mut self, number: usize) -> moonspark::Instance<'_> {
        self.runtime.instance(self.instances[number]).unwrap()
    }
}

/// Prints the microseconds of a call, which is made for each instance or collider if it `is_for_each`, and otherwise five times.
fn row<T>(name: &str, is_for_each: bool, call: impl Fn(&mut Game, usize) -> T) {
    let [small, large] = [7, 7000].map(|size| {
        let calls = if is_for_each { size } else { 5 };
        typical(&mut || {
            let mut game = Game::new(size);
            milliseconds(|| (0..calls).for_each(|number| drop(black_box(call(&mut game, number))))) * 1e3 / calls as f64
        })
    });
    println!("| {name} | {small:.2} µs | {large:.2} µs |");
}

fn for_each_instance() {
    let pixels = [u8::MAX; 4 * 64 * 64];
    let (mask, texture) = (Mask::from_rgba(64, 64, &pixels).unwrap(), Texture::from_rgba(64, 64, &pixels).unwrap());
    row("`play`", true, |game, number| game.runtime.play(game.effect, Play::at(place(number))).unwrap());
    row("`move_to`", true, |game, number| game.instance(number).move_to([1.0, 2.0]));
    row("`set`, a number", true, |game, number| game.instance(number).set("rate", 6).unwrap());
    row("`set`, a colour as text", true, |game, number| game.instance(number).set("tint", "#00ff00").unwrap());
    row("`send`", true, |game, number| game.instance(number).send("hit", Value::map([("x", 1), ("y", 2)])));
    row("`set_mask`", true, |game, number| game.instance(number).set_mask("dust", &mask).unwrap());
    row("`set_texture`", true, |game, number| game.instance(number).set_texture("dust", Some(&texture)).unwrap());
    row("`extent`", true, |game, number| game.instance(number).extent());
    row("`for_each_particle`", true, |game, number| game.instance(number).for_each_particle(|it| _ = black_box(it)));
    row("`remove`", true, |game, number| game.instance(number).remove());
}

fn for_each_collider() {
    row("`add_collider`", true, |game, number| game.runtime.add_collider(&post(number)).unwrap());
    row("`move_collider`", true, |game, number| game.runtime.move_collider(game.colliders[number], [1.0; 2]).unwrap());
    row("`remove_collider`", true, |game, number| game.runtime.remove_collider(game.colliders[number]).unwrap());
}

fn for_the_game() {
    let field = Field::new(300, 300, [0.0; 2], [4000.0; 2], &vec![1.0; 2 * 300 * 300]).unwrap();
    row("`step`", false, |game, _| game.runtime.step());
    row("`stats`, of the runtime", false, |game, _| game.runtime.stats());
    row("`emitters`, of an effect", false, |game, _| game.runtime.effect(game.effect).unwrap().emitters());
    row("`set_group_time_scale`", false, |game, _| game.runtime.set_group_time_scale(0, 0.5).unwrap());
    row("`share`, a table for each instance", false, |game, number| {
        let foe = |x: usize| Value::map([("x", x as f64), ("y", number as f64)]);
        game.runtime.share("foes", (0..game.instances.len()).map(foe).collect::<Vec<_>>()).unwrap();
    });
    row("`share_field`, 300 × 300", false, |game, _| game.runtime.share_field("wind", &field).unwrap());
    row("`outline_colliders`", false, |game, _| game.runtime.outline_colliders(|it| _ = black_box(it)));
    row("`shift_origin`", false, |game, _| game.runtime.shift_origin([16.0, 0.0]).unwrap());
    row("`snapshot` and `restore`", false, |game, _| {
        let snapshot = game.runtime.snapshot();
        game.runtime.restore(&snapshot).unwrap();
    });
    row("`reload`", false, |game, _| game.runtime.reload(game.effect).unwrap());
}

pub fn calls() {
    println!("\n| call | 7 instances and colliders | 7,000 of each |\n|---|---|---|");
    for_each_instance();
    for_each_collider();
    for_the_game();
}
