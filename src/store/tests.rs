use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::{
    ir::column::{FIRST_ATTR, ID, X, Y},
    threads::ThreadPool,
};

fn empty(spans: usize) -> Store {
    let mut store = Store::new(vec![0; FIRST_ATTR]);
    store.add_span(spans - 1);
    store
}

fn living_ids(store: &Store, span: SpanId) -> Vec<u32> {
    let living = store.span(span).places().filter(|&place| store.is_live(place));
    living.map(|place| store.columns.word(ID, place)).collect()
}

#[test]
fn spans_keep_their_particles_in_order_however_they_grow_move_and_die() {
    const SPANS: usize = 40;
    let mut rng = SmallRng::seed_from_u64(1);
    let mut store = empty(SPANS);
    let mut model = vec![Vec::new(); SPANS];
    let mut ids = 1..;
    for _ in 0..3000 {
        let span = rng.random_range(0..SPANS);
        let count = rng.random_range(0..50);
        match rng.random_range(0..10) {
            0 => {
                store.release(span, false);
                model[span].clear();
            }
            1 | 2 => {
                store.kill_oldest(span, count);
                model[span] = model[span].iter().copied().skip(count).collect();
            }
            3 if let Some(place) = store.span(span).places().nth(count) => {
                model[span].retain(|&id| id != store.columns.word(ID, place));
                store.set_live(span, place, false);
            }
            _ => {
                store.grow(span, count);
                for (place, id) in store.span(span).places().rev().take(count).rev().zip(&mut ids) {
                    store.columns.set_word(ID, place, id);
                    model[span].push(id);
                }
            }
        }
        for (span, wanted) in model.iter().enumerate() {
            assert_eq!(living_ids(&store, span), *wanted);
            assert_eq!(store.span(span).alive(), wanted.len());
        }
        assert_eq!(store.alive(), model.iter().map(Vec::len).sum::<usize>());
    }
}

#[test]
fn an_idle_span_adds_no_slack_to_a_large_span() {
    let mut store = empty(2);
    store.grow(0, 1);
    store.grow(1, 1_000_000);
    assert!(store.columns.groups() * LANES < 1_260_000);
}

#[test]
fn a_column_is_stored_only_once_it_varies() {
    let mut newborns = empty(1);
    newborns.grow(0, 2);
    newborns.columns.make_stored(X);
    newborns.columns.set(Y, 1, 2.0);
    let mut store = empty(1);
    store.grow(0, 30);
    store.columns.copy_runs(&newborns.columns, 0..2, &[Run { from: 0, to: 20, count: 2 }], &ThreadPool::new(1));
    assert_eq!([X, Y].map(|column| store.columns.constant(column)), [Some(0), None]);
    assert_eq!([0, 20, 21, 29].map(|place| store.columns.get(Y, place)), [0.0, 0.0, 2.0, 0.0]);
}

#[test]
fn a_large_store_gives_its_memory_back_when_it_empties() {
    let mut store = empty(2);
    store.grow(0, 1_000_000);
    store.grow(1, 3);
    store.columns.set_word(ID, store.span(1).places().start + 1, 7);
    store.release(0, false);
    assert!(store.columns.groups() < 100);
    assert_eq!(living_ids(&store, 1), [0, 7, 0]);
}
