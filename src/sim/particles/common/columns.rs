//! Reads and changes what particles have in their columns, one particle at a time.

use glam::DVec2;

use crate::{
    ir::{Clock, Column, column::*},
    store::{Columns, SpanId, Store},
};

#[inline(always)]
pub fn age_of(columns: &Columns, place: usize, clock: Clock) -> f32 {
    clock.age(columns.word(BORN, place), columns.get(AGE, place))
}

/// Whether a particle is dead, but stays for one more frame because its `on_death` emitted.
pub fn is_departing(columns: &Columns, place: usize) -> bool {
    columns.word(DEPARTING, place) != 0
}

/// Two adjacent columns of a particle, as a point.
#[inline(always)]
pub fn pair(columns: &Columns, first: Column, place: usize) -> DVec2 {
    DVec2::new(columns.get(first, place).into(), columns.get(first + 1, place).into())
}

#[inline(always)]
pub fn set_pair(columns: &mut Columns, first: Column, place: usize, pair: DVec2) {
    columns.set(first, place, pair.x as f32);
    columns.set(first + 1, place, pair.y as f32);
}

/// Moves a span's particles as the host moves its origin.
pub fn shift_positions(store: &mut Store, span: SpanId, by: DVec2) {
    for place in store.span(span).places() {
        let exact = pair(&store.columns, X, place) + pair(&store.columns, RESIDUAL_X, place);
        set_pair(&mut store.columns, X, place, exact + by);
        set_pair(&mut store.columns, RESIDUAL_X, place, DVec2::ZERO);
    }
}
