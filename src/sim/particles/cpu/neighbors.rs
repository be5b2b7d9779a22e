//! Copies an emitter's particles to its neighbourhood, once all have moved and before `update` runs on any.

use super::particles::CpuParticles;
use crate::{
    effect::Pass,
    ir::{Clock, Column, column::*},
    meter::Meter,
    neighbors::{Arrival, Neighborhood},
    sim::particles::common::{ALL, EmitterStep, age_of},
    store::{Columns, Store},
};

pub fn gather_neighbors(step: &mut EmitterStep, cpu: &mut CpuParticles) {
    let CpuParticles { store, spawn, neighborhood, arrivals, .. } = cpu;
    let Some((neighborhood, neighbors)) = neighborhood.as_mut().zip(step.emitter.neighbors) else { return };
    let all_newborns = 0..spawn.newborns.len();
    let constant = |column: Column| match column {
        AGE | ID => None,
        _ if (ATTRIBUTES.len()..FIRST_ATTR).contains(&column) => Some(0.0),
        _ => {
            let is_shared =
                |&word: &u32| all_newborns.clone().all(|place| spawn.store.columns.word(column, place) == word);
            store.columns.constant(column).filter(is_shared).map(f32::from_bits)
        }
    };
    neighborhood.reset(neighbors, (0..store.columns.count()).map(constant));

    // Instances with births come in the same order in the spawn buffer and in the queue.
    let mut parents = spawn.parents.iter().peekable();
    let mut first_newborn = 0;
    let meter = step.meter();
    for span in step.code.programs.queue(Pass::Update).spans() {
        let births = parents.next_if(|parent| parent.span == span).map_or(0, |parent| parent.count);
        let newborns = if births > 0 { spawn.store.span(ALL).places().start + first_newborn } else { 0 };
        first_newborn += births;
        arrivals.clear();
        arrivals.extend(arriving(store, store.span(span).places()));
        let old = arrivals.len();
        arrivals.extend(arriving(&spawn.store, newborns..newborns + births));
        if !meter.spend(arrivals.len()) {
            break;
        }
        neighborhood.add_instance(arrivals);
        let clock = step.instances.of(span).clock();
        copy(&mut store.columns, &arrivals[..old], clock, neighborhood, &meter);
        copy(&mut spawn.store.columns, &arrivals[old..], clock, neighborhood, &meter);
    }
    step.note_overrun(meter);
}

fn arriving(store: &Store, places: std::ops::Range<usize>) -> impl Iterator<Item = Arrival> {
    let columns = &store.columns;
    places.filter(|&place| store.is_live(place)).map(|place| Arrival {
        x: columns.get(X, place),
        y: columns.get(Y, place),
        id: columns.word(ID, place),
        place: place as u32,
        row: 0,
    })
}

/// Gives particles their rows, and the rows their values.
fn copy(columns: &mut Columns, arrivals: &[Arrival], clock: Clock, neighborhood: &mut Neighborhood, meter: &Meter) {
    if arrivals.is_empty() || !meter.spend(arrivals.len()) {
        return;
    }
    let rows = columns.floats_mut(NEIGHBOR_ROW);
    arrivals.iter().for_each(|arrival| rows[arrival.place as usize] = arrival.row as f32);
    neighborhood.set(AGE, arrivals, |place| age_of(columns, place, clock));
    neighborhood.set(ID, arrivals, |place| (columns.word(ID, place) & 0xff_ffff) as f32);
    for column in (0..ATTRIBUTES.len()).chain(FIRST_ATTR..columns.count()).filter(|&column| column != AGE) {
        if !meter.spend(arrivals.len() / 4) {
            return;
        }
        neighborhood.set(column, arrivals, |place| columns.get(column, place));
    }
}
