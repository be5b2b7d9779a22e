//! The third phase of a step: the particles of all an emitter's instances move, and `update` runs on them.

use super::{
    emitter::EmitterShared,
    neighborhood::gather_neighbors,
    points::make_points,
    spawn_buffer::{ALL, SpawnBuffer},
    step::Step,
};
use crate::{
    effect::Pass,
    ir::column::{self, BORN, LIFETIME},
    store::Run,
    threads::ThreadPool,
};

pub fn update(step: &mut Step, index: usize) {
    step.run_pass(index, Pass::Rebase);
    if step.loaded.effect.emitters[index].moves_first() {
        step.run_pass(index, Pass::Motion);
        step.run_pass(index, Pass::FirstMotion);
        gather_neighbors(step, index);
    }
    step.run_pass(index, Pass::Update);
    step.run_pass(index, Pass::FirstUpdate);
    let count = step.loaded.emitters[index].spawn.newborns.len();
    if step.loaded.effect.emitters[index].beam.is_some() {
        make_points(step, index);
        step.run_pass(index, Pass::Point);
    } else if count > 0 {
        step.uncharged(count, |step| {
            append_newborns(&mut step.loaded.emitters[index], &mut step.work.runs, &step.world.cpu.threads)
        });
    }
    step.loaded.emitters[index].unborn = 0;
}

/// Adds each instance's newborns to its span. Those that have died come too, so that the dead stay in birth order.
fn append_newborns(shared: &mut EmitterShared, runs: &mut Vec<Run>, threads: &ThreadPool) {
    restore_stillborn(&mut shared.spawn);
    let buffer = &shared.spawn;
    // Growing one span can move the others, so places are taken only when all have grown.
    buffer.parents.iter().for_each(|parent| shared.store.grow(parent.span, parent.count));
    runs.clear();
    let mut from = 0;
    for parent in &buffer.parents {
        runs.push(Run { from, to: shared.store.span(parent.span).places().end - parent.count, count: parent.count });
        from += parent.count;
    }
    if buffer.store.alive() < buffer.newborns.len() {
        for (parent, run) in buffer.parents.iter().zip(runs.iter()) {
            for offset in (0..run.count).filter(|offset| !buffer.store.is_live(run.from + offset)) {
                match buffer.store.has_ended(ALL, run.from + offset) {
                    true => shared.store.end(parent.span, run.to + offset),
                    false => shared.store.set_live(parent.span, run.to + offset, false),
                }
            }
        }
    }
    let columns = &buffer.store.columns;
    shared.made_endless |= (0..from).any(|place| columns.get(LIFETIME, place) == f32::INFINITY);
    shared.copy_newborns(runs, threads);
}

fn restore_stillborn(buffer: &mut SpawnBuffer) {
    let SpawnBuffer { store, stillborn, stillborn_words, .. } = buffer;
    let mut words = stillborn_words.iter();
    for &place in stillborn.iter() {
        for (column, &word) in column::lasting(store.columns.count()).zip(&mut words) {
            // They have not aged in this step.
            store.columns.set_word(column, place, if column == BORN { word.wrapping_add(1) } else { word });
        }
        store.end(ALL, place);
    }
}
