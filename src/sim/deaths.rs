//! The fourth phase of a step: `on_death` runs, the dead give up their places, and trails follow the living.

use super::{
    departures::{linger, rewind_the_old},
    emitter::EmitterShared,
    loaded::Loaded,
    step::Step,
    trails,
};
use crate::effect::{
    Pass,
    look::{Moment, Placement},
};

/// `load` is what the emitter counts for in the runtime's total.
pub fn deaths(step: &mut Step, index: usize, load: usize) {
    run_on_death(step, index);
    let emitter = &step.loaded.effect.emitters[index];
    let EmitterShared { store, programs, .. } = &mut step.loaded.emitters[index];
    let sparse = &mut step.work.sparse;
    sparse.clear();
    for span in programs.passes[Pass::Update as usize].queue.spans() {
        store.forget_ended(span);
        // A beam's nodes keep their places.
        if store.span(span).is_sparse() && emitter.beam.is_none() {
            sparse.push(span);
        }
    }
    if !sparse.is_empty() {
        step.world.cpu.compact(store, sparse, &mut step.work.launch);
    }
    if emitter.trail.is_some() {
        extend_trails(step, index, load);
    }
}

fn run_on_death(step: &mut Step, index: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let EmitterShared { store, programs, .. } = &mut emitters[index];
    for span in programs.passes[Pass::OnDeath as usize].queue.spans() {
        rewind_the_old(store, span, &effect.emitters[index], step.instances[spans.owners[span]].clock(step.world));
    }
    step.run_pass(index, Pass::OnDeath);
    step.work.dead_parents.drain(..).for_each(|parent| linger(&mut step.loaded.emitters[index], parent));
}

fn extend_trails(step: &mut Step, index: usize, load: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let emitter = &effect.emitters[index];
    let shared = &mut emitters[index];
    let Some(trail) = &emitter.trail else { return };
    let room = (step.world.room() + load).saturating_sub(shared.load());
    let mut growth = trails::Growth::new(trail, step.world.step, room);

    let queue = &mut step.work.trail_queue;
    let details = shared.looks.details(emitter, step.world, false);
    for span in shared.programs.passes[Pass::Update as usize].queue.spans() {
        let now = step.instances[spans.owners[span]].steps as u32;
        let state = &mut shared.states[span];
        let moment =
            Moment { now, lag: 0.0, fade: 1.0, intensity: 1.0, forces: state.forces, placement: Placement::IDENTITY };
        queue.push(span, moment.words(), details);
        state.trails.get_or_insert_default().begin_step();
    }
    step.world.cpu.read(queue, &shared.store, &mut step.work.launch, |record| {
        if let Some(trails) = &mut shared.states[queue.span(record.segment)].trails {
            trails.follow(record, &shared.store.columns, &mut shared.trail_pool, &mut growth);
        }
    });
    for span in queue.spans() {
        shared.states[span].trails.iter_mut().for_each(|trails| trails.end_step(&mut shared.trail_pool, &growth));
    }
    queue.clear();
}
