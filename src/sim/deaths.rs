//! The fifth phase of a step: `on_death` runs, the dead give up their places, and trails follow the living.

use super::{
    departures::{linger, rewind_the_old},
    emitter::EmitterShared,
    loaded::Loaded,
    moment::plain_moment,
    step::Step,
    trails,
};
use crate::effect::{Part, Pass};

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
    let shades_trails = emitter.is_shaded && emitter.shades(Part::Trails);
    if emitter.trail.is_some() {
        extend_trails(step, index, load);
    }
    if shades_trails {
        keep_trails_inputs(step, index);
    }
}

fn run_on_death(step: &mut Step, index: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let EmitterShared { store, programs, .. } = &mut emitters[index];
    let emitter = &effect.emitters[index];
    // Collision has done this already.
    for span in programs.passes[Pass::OnDeath as usize].queue.spans().take_while(|_| emitter.collision.is_none()) {
        rewind_the_old(store, span, emitter, step.instances[spans.owners[span]].clock());
    }
    step.run_pass(index, Pass::OnDeath);
    step.work.dead_parents.drain(..).for_each(|parent| linger(&mut step.loaded.emitters[index], parent));
}

fn extend_trails(step: &mut Step, index: usize, load: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let emitter = &effect.emitters[index];
    let shared = &mut emitters[index];
    let Some(trail) = &emitter.trail else { return };
    let elsewhere = (step.world.live + step.world.freed + shared.load()).saturating_sub(load);
    let limit = step.world.limits.particles;
    let bends = &mut step.work.collision.bends;
    bends.sort_by_key(|bend| (bend.span, bend.id));
    let growth_of = |span: usize| {
        let instance = &step.instances[spans.owners[span]];
        let room =
            limit.saturating_add(step.world.priorities.below(instance.controls.priority)).saturating_sub(elsewhere);
        trails::Growth::new(trail, instance, step.world, room, bends)
    };

    let queue = &mut step.work.details_queue;
    let details = shared.looks.details(emitter, false);
    let mut grown = 0;
    for span in shared.programs.passes[Pass::Update as usize].queue.spans() {
        let state = &mut shared.states[span];
        let instance = &step.instances[spans.owners[span]];
        details.enqueue(queue, instance, &plain_moment(instance, state));
        state.trails.get_or_insert_default().begin_step(growth_of(span), &mut grown);
    }
    step.world.cpu.read(queue, &shared.store, &mut step.work.launch, |record| {
        let span = queue.span(record.segment);
        if let Some(trails) = &mut shared.states[span].trails {
            trails.follow(record, &shared.store.columns, &mut shared.trail_pool, growth_of(span), &mut grown);
        }
    });
    for span in queue.spans() {
        shared.states[span]
            .trails
            .iter_mut()
            .for_each(|trails| trails.end_step(&mut shared.trail_pool, growth_of(span)));
    }
    queue.clear();
    bends.clear();
}

/// A trail outlasts its particle, and so keeps what its shader reads of that.
fn keep_trails_inputs(step: &mut Step, index: usize) {
    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let EmitterShared { store, programs, states, .. } = &mut emitters[index];
    let queue = &mut step.work.details_queue;
    for span in programs.passes[Pass::Update as usize].queue.spans() {
        let state = &mut states[span];
        let instance = &step.instances[spans.owners[span]];
        let moment = plain_moment(instance, state);
        let bound = state.pixels.as_ref().and_then(|parts| parts[Part::Trails as usize].as_ref());
        let Some((bound, trails)) = bound.zip(state.trails.as_mut()) else { continue };
        bound.captured.program.look.kernel(&effect.emitters[index], false).enqueue(queue, instance, &moment);
        step.world.cpu.read(queue, store, &mut step.work.launch, |record| trails.take_inputs(record, &store.columns));
        queue.clear();
    }
}
