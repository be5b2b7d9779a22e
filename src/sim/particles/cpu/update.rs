//! The particles of all an emitter's instances move, and `update` runs on them. The newborns then join their spans.

use super::{neighbors::gather_neighbors, particles::CpuParticles};
use crate::{
    effect::Pass,
    ir::column::{BORN, DIES, LIFETIME, lasting},
    sim::particles::common::{ALL, EmitterStep, SpawnBuffer},
    store::Run,
};

pub fn update(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    step.run_pass(cpu, Pass::Rebase);
    if step.emitter.moves_first() {
        step.run_pass(cpu, Pass::Motion);
        step.run_pass(cpu, Pass::FirstMotion);
        gather_neighbors(step, cpu);
    }
    step.run_pass(cpu, Pass::Update);
    step.run_pass(cpu, Pass::FirstUpdate);
    if !cpu.spawn.newborns.is_empty() {
        step.uncharged(cpu.spawn.newborns.len(), |step| append_newborns(step, cpu));
    }
    cpu.unborn = 0;
}

/// Adds each instance's newborns to its span. Newborns that have died come too, so that the dead stay in birth order.
fn append_newborns(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    restore_stillborn(&mut cpu.spawn);
    if step.emitter.is_analytic() {
        note_first_deaths(step, cpu);
    }
    let (buffer, runs) = (&cpu.spawn, &mut step.work.runs);
    // Growing one span can move the others, so places are taken only when all have grown.
    buffer.parents.iter().for_each(|parent| cpu.store.grow(parent.span, parent.count));
    runs.clear();
    let mut from = 0;
    for parent in &buffer.parents {
        runs.push(Run { from, to: cpu.store.span(parent.span).places().end - parent.count, count: parent.count });
        from += parent.count;
    }
    if buffer.store.alive() < buffer.newborns.len() {
        for (parent, run) in buffer.parents.iter().zip(runs.iter()) {
            for offset in (0..run.count).filter(|offset| !buffer.store.is_live(run.from + offset)) {
                match buffer.store.has_ended(ALL, run.from + offset) {
                    true => cpu.store.end(parent.span, run.to + offset),
                    false => cpu.store.set_live(parent.span, run.to + offset, false),
                }
            }
        }
    }
    let columns = &buffer.store.columns;
    step.code.made_endless |= (0..from).any(|place| columns.get(LIFETIME, place) == f32::INFINITY);
    buffer.copy_to(&mut cpu.store, &mut cpu.store_is_used, runs, &step.world.cpu.threads);
}

/// Brings each instance's [first death](crate::sim::state::EmitterState::first_death) up to date, before its newborns join it.
fn note_first_deaths(step: &mut EmitterStep, CpuParticles { spawn, store, .. }: &CpuParticles) {
    let mut places = 0..0;
    for parent in &spawn.parents {
        places = places.end..places.end + parent.count;
        let first_death = &mut step.states[parent.span].first_death;
        let of_older = if store.span(parent.span).alive() == 0 { u64::MAX } else { *first_death };
        if of_older > 0 {
            let now = step.instances.of(parent.span).steps;
            let steps_left = |place| spawn.store.columns.word(DIES, place).wrapping_sub(now as u32).cast_signed();
            let soonest = places.clone().map(steps_left).min().unwrap_or(0).max(0);
            *first_death = Some(of_older.min(now + soonest as u64)).filter(|&death| death > now).unwrap_or(0);
        }
    }
}

fn restore_stillborn(buffer: &mut SpawnBuffer) {
    let SpawnBuffer { store, stillborn, stillborn_words, .. } = buffer;
    let mut words = stillborn_words.iter();
    for &place in stillborn.iter() {
        for (column, &word) in lasting(store.columns.count()).zip(&mut words) {
            // A stillborn particle has not aged in this step.
            store.columns.set_word(column, place, if column == BORN { word.wrapping_add(1) } else { word });
        }
        store.end(ALL, place);
    }
}
