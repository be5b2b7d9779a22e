//! Makes a death seamless. A particle is put where its life ended, and if it emits there, it is drawn for that step too:
//! it is *departing*. What it emits is born in the next, so otherwise one frame would show neither.

use super::emitter::EmitterShared;
use crate::{
    compile::Rule,
    effect::Emitter,
    ir::{Clock, column::*},
    store::{Columns, LANES, SpanId, Store, set_bits},
};

/// A particle whose `on_death` has asked for births.
#[derive(Clone, Copy)]
pub struct Parent {
    pub span: SpanId,
    pub place: usize,
}

/// Takes those of a span that have died of age back along their last step.
pub fn rewind_the_old(store: &mut Store, span: SpanId, emitter: &Emitter, clock: Clock) {
    if store.span(span).ended() == 0 {
        return;
    }
    for group in store.span(span).groups() {
        for lane in set_bits(store.masks().ended[group]) {
            rewind(&mut store.columns, group * LANES + lane, emitter, clock);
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

/// Brings it back, to be drawn. One that was never drawn stays away.
pub fn linger(shared: &mut EmitterShared, Parent { span, place }: Parent) {
    let store = &mut shared.store;
    let is_newborn = store.columns.word(ID, place).wrapping_sub(shared.states[span].first_newborn) < 1 << 31;
    if !store.is_live(place) && !is_newborn {
        store.set_live(span, place, true);
        store.columns.set(DEPARTING, place, 1.0);
        shared.states[span].departing += 1;
        shared.departing += 1;
    }
}

pub fn is_departing(columns: &Columns, place: usize) -> bool {
    columns.word(DEPARTING, place) != 0
}

/// Removes a span's departing particles.
#[inline(never)]
pub fn dismiss(shared: &mut EmitterShared, span: SpanId) {
    shared.departing -= std::mem::take(&mut shared.states[span].departing) as usize;
    let store = &mut shared.store;
    for group in store.span(span).groups() {
        let Some(flags) = store.columns.stored(DEPARTING) else { return };
        let lanes =
            flags[group].0.iter().enumerate().fold(0, |bits, (lane, &flag)| bits | u16::from(flag != 0) << lane);
        for lane in set_bits(lanes & store.masks().live[group]) {
            store.set_live(span, group * LANES + lane, false);
        }
    }
}
