//! `on_death` runs, and the dead give up their places.
//!
//! A death is made seamless. The particle is taken back to where its life ended. If it emits there, it is *departing*:
//! it is drawn for that step too. What it emits is born in the next step, so otherwise one frame would show neither.

use super::particles::CpuParticles;
use crate::{
    compile::Rule,
    effect::{Emitter, Pass},
    ir::{Clock, column::*},
    sim::{particles::common::EmitterStep, state::EmitterState},
    store::{Columns, LANES, SpanId, Store, mask_where, set_bits},
};

pub fn deaths(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    // Collision rewinds the dead before it sweeps their paths.
    if step.emitter.collision.is_none() {
        rewind_deaths(step, &mut cpu.store, Pass::OnDeath);
    }
    step.run_pass(cpu, Pass::OnDeath);
    step.work.dead_parents.drain(..).for_each(|(span, place)| make_departing(cpu, span, place, &mut step.states[span]));
    cpu.sparse.clear();
    for span in step.code.programs.queue(Pass::Update).spans() {
        cpu.store.forget_ended(span);
        if cpu.store.span(span).is_sparse() {
            cpu.sparse.push(span);
        }
        // Its instance may be over.
        if cpu.store.span(span).alive() <= cpu.departing && cpu.living(span, &step.states[span]) == 0 {
            let number = step.instances.number_of(span);
            step.work.list(step.instances.get_mut(number), number);
        }
    }
    if !cpu.sparse.is_empty() {
        step.world.cpu.compact(&mut cpu.store, &cpu.sparse, &mut step.work.launch);
    }
}

/// Takes the particles that have died of age back along their last step, in the spans that are queued for `pass`.
pub fn rewind_deaths(step: &EmitterStep, store: &mut Store, pass: Pass) {
    for span in step.code.programs.queue(pass).spans() {
        let of_span = store.span(span);
        for group in of_span.groups().take_while(|_| of_span.ended() > 0) {
            for lane in set_bits(store.masks().ended[group]) {
                rewind(&mut store.columns, group * LANES + lane, step.emitter, step.instances.of(span).clock());
            }
        }
    }
}

fn rewind(columns: &mut Columns, place: usize, emitter: &Emitter, clock: Clock) {
    let born = columns.word(BORN, place);
    let step = clock.step as f32;
    let back = (clock.age(born, columns.get(AGE, place)) - columns.get(LIFETIME, place)) / step;
    // Nothing dies of age in its first step, so a brief life can be over by more. Otherwise, a rule has cut it short.
    let most = match clock.now.wrapping_sub(born) {
        0 | 1 => 0.0,
        2 => 2.0,
        _ => 1.0,
    };
    if !(back > 0.0 && back < most) {
        return;
    }
    // With no rule, the path is a parabola that leaves at its velocity. A rule's is known only by its ends.
    let bend = if emitter.rule(Rule::Update).is_none() { back * (1.0 - back) } else { 0.0 };
    for (column, change) in [(X, MOVED_X), (Y, MOVED_Y), (ROTATION, TURNED)] {
        let whole = columns.get(change, place);
        let gained = if column == ROTATION { 0.0 } else { columns.get(VX + column, place) * step - whole };
        let undone = whole * back + gained * bend;
        columns.set(column, place, columns.get(column, place) - undone);
        columns.set(change, place, whole - undone);
    }
}

/// Brings a dead particle back, to be drawn once more. A particle that was never drawn stays away.
fn make_departing(cpu: &mut CpuParticles, span: SpanId, place: usize, state: &mut EmitterState) {
    let is_newborn = cpu.store.columns.word(ID, place).wrapping_sub(state.first_newborn) < 1 << 31;
    if !cpu.store.is_live(place) && !is_newborn {
        cpu.store.set_live(span, place, true);
        cpu.store.columns.set(DEPARTING, place, 1.0);
        state.departing += 1;
        cpu.departing += 1;
    }
}

#[inline(never)]
pub fn remove_departing(cpu: &mut CpuParticles, span: SpanId, state: &mut EmitterState) {
    cpu.departing -= std::mem::take(&mut state.departing) as usize;
    let store = &mut cpu.store;
    for group in store.span(span).groups() {
        let Some(flags) = store.columns.stored(DEPARTING) else { return };
        let lanes = mask_where(|lane| flags[group].0[lane] != 0);
        for lane in set_bits(lanes & store.masks().live[group]) {
            store.set_live(span, group * LANES + lane, false);
        }
    }
}
