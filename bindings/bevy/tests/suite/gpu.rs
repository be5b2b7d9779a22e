//! Emitters that are simulated on Bevy's device.

use bevy::prelude::*;
use bevy_moonspark::{EffectFinished, GpuSimulation, ParticleEffect, moonspark::Placement};

use crate::game::*;

fn placement(game: &mut Game, entity: Entity) -> Placement {
    let effect = game.instance(entity).effect();
    game.effects().runtime().effect(effect).unwrap().emitters().remove(0).placement
}

#[test]
fn a_large_emitter_runs_on_the_gpu_and_is_sorted_among_sprites() {
    let mut game = Game::new();
    game.app.insert_resource(GpuSimulation::LeastParticles(100));
    let script = "return fx.emitter { rate = 2000, lifetime = 0.2, texture = 'square', size = 6, color = '#ff0000',
        direction = 0, spread = 0, speed = 100 }";
    let entity = game.play(script, ());
    game.spawn((sprite(BLUE, [4.0, 20.0]), at(10.0, 0.0, 1.0)));
    game.run(20);
    assert_eq!(placement(&mut game, entity), Placement::Gpu);
    game.shows(&[([5, 0], RED), ([10, 0], BLUE), ([17, 0], RED), ([-10, 0], BLACK)]);
    let time = game.instance(entity).time();
    game.run(50);
    assert!((game.instance(entity).time() - time - 1.0).abs() < 0.05);

    game.app.insert_resource(GpuSimulation::Off);
    game.run(2);
    assert_eq!(placement(&mut game, entity), Placement::NoGpu);
    game.shows(&[([17, 0], RED)]);

    game.app.insert_resource(GpuSimulation::LeastParticles(100));
    game.run(5);
    assert_eq!(placement(&mut game, entity), Placement::Gpu);
    game.entity(entity).get_mut::<ParticleEffect>().unwrap().stop();
    assert_eq!(game.message::<EffectFinished>().entity, entity);
}
