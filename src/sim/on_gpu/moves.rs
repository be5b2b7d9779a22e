//! Takes emitters' particles to the GPU, and back.

use slotmap::DefaultKey;

use super::upkeep::run_upkeep;
use crate::{
    effect::{Order, Part},
    gpu::{Arrival, Download, Gpu, Pool},
    sim::{
        departures::is_departing,
        emitter::EmitterShared,
        instance::Instance,
        loaded::Loaded,
        resident::{Headcount, Resident},
        spawn_buffer::usual_words,
        world::World,
    },
    store::{SpanId, Store},
};

pub const NO_ROOM: &str = "its particles don't fit in the device's buffers, or in the limit on them (gpu_bytes)";

/// Puts some emitters on the GPU: all of them, or if there is no room, none. Nothing may be queued.
pub fn send(loaded: &mut Loaded, emitters: &[usize], world: &World) {
    let mut residents = Vec::new();
    for &index in emitters {
        let feeds = loaded.new_feeds(index);
        loaded.residency.feeds.extend(feeds);
        if loaded.emitters[index].resident.is_none() {
            let Some(resident) = upload(loaded, index, &mut world.gpu()) else {
                return loaded.hinder(index, loaded.shortage(index, NO_ROOM));
            };
            residents.push((index, resident));
        }
    }
    for (index, resident) in residents {
        let store = empty_store(loaded, index);
        let shared = &mut loaded.emitters[index];
        shared.store = store;
        shared.store_is_used = false;
        shared.departing = 0;
        shared.states.iter_mut().for_each(|state| state.departing = 0);
        shared.resident = Some(Box::new(resident));
        shared.selection.forget();
    }
    loaded.residency.is_in_use = true;
    admit_feeds(loaded);
}

/// Makes ready each emitter that those on the GPU emit into. False if any of them is on the CPU.
pub fn admit_feeds(Loaded { emitters, residency, .. }: &mut Loaded) -> bool {
    for feed in &residency.feeds {
        if emitters[feed.source].resident.is_some() {
            let Some(target) = &mut emitters[feed.target].resident else { return false };
            target.is_fed = true;
            feed.values.iter().for_each(|&column| target.pool.layout.vary(column));
        }
    }
    true
}

fn empty_store(loaded: &Loaded, index: usize) -> Store {
    let mut store = Store::new(usual_words(&loaded.effect.emitters[index], &loaded.effect.schema.emitters[index]));
    (0..loaded.emitters[index].store.span_count()).for_each(|span| store.add_span(span));
    store
}

fn upload(loaded: &mut Loaded, index: usize, gpu: &mut Gpu) -> Option<Resident> {
    let emitter = &loaded.effect.emitters[index];
    let shared = &loaded.emitters[index];
    let drawn_words = Pool::drawn_words(emitter.shades(Part::Particles), emitter.look.order == Order::Lowest);
    let mut resident =
        Resident::new(Pool::new(usual_words(emitter, &loaded.effect.schema.emitters[index]), drawn_words));
    resident.pool.layout.suit(emitter);
    let mut arrivals = Vec::new();
    for span in (0..shared.store.span_count()).filter(|&span| shared.store.span(span).alive() > 0) {
        arrivals.push(Arrival {
            span,
            serial: loaded.residency.enrol(span),
            next_id: shared.states[span].next_id as u32,
        });
        let living = shared.living(span);
        resident.set_headcount(span, Headcount { counted: living, estimate: living, ..Headcount::default() });
    }
    resident.pool.upload(gpu, &shared.store, &arrivals)?;
    gpu.submit_if_long();
    Some(resident)
}

/// Waits for all an effect's particles on the GPU, and for the births that they have asked for. Nothing may be queued.
pub fn bring_back(loaded: &mut Loaded, effect: DefaultKey, instances: &mut [Instance], world: &mut World) {
    if !loaded.residency.is_in_use {
        return;
    }
    run_upkeep(loaded, world);
    let load = loaded.load();
    for shared in &mut loaded.emitters {
        download(shared, &mut world.gpu());
    }
    world.live = world.live - load + loaded.load();
    download_requests(loaded, effect, instances, &mut world.gpu());
    abandon(loaded, world);
}

/// If the device has failed, it is left with none.
fn download(shared: &mut EmitterShared, gpu: &mut Gpu) {
    let Some(resident) = shared.resident.take() else { return };
    let spans: Vec<SpanId> = (0..shared.store.span_count()).collect();
    let Some(Download { mut store, next_ids }) = resident.pool.download(gpu, &spans) else { return };
    next_ids.into_iter().for_each(|(span, low)| shared.states[span].catch_up_id(low));
    for span in spans {
        let is_departing = |&place: &usize| store.is_live(place) && is_departing(&store.columns, place);
        let departing = store.span(span).places().filter(is_departing).count();
        shared.states[span].departing = departing as u32;
        shared.departing += departing;
        if departing == 0 {
            store.kill_oldest(span, resident.headcount(span).to_evict);
        }
    }
    shared.store = store;
    shared.store_is_used = true;
}

fn download_requests(loaded: &Loaded, effect: DefaultKey, instances: &mut [Instance], gpu: &mut Gpu) {
    let residency = &loaded.residency;
    let mut calls = vec![Vec::new(); residency.serials.len()];
    residency.requests.download(gpu, |request, emit, values| {
        if request.serial == residency.serial(request.span as SpanId) {
            calls[request.span as SpanId].push((request.step, emit, values.to_vec()));
        }
    });
    for instance in instances.iter_mut().filter(|it| it.effect == effect && residency.serial(it.span) != 0) {
        let outbox = &mut instance.script.outbox;
        let others = outbox.take_emits();
        let (due, later) = others.split_at(outbox.due);
        let own = std::mem::take(&mut calls[instance.span]);
        // Only an instance that is part of the way through a step has both.
        let (earlier, newer): (Vec<_>, Vec<_>) = own.into_iter().partition(|call| call.0 != instance.steps as u32);
        earlier.iter().for_each(|(_, emit, values)| outbox.put_emit(emit, values));
        due.iter().for_each(|(emit, values)| outbox.put_emit(emit, values));
        outbox.due += earlier.len();
        newer.iter().for_each(|(_, emit, values)| outbox.put_emit(emit, values));
        later.iter().for_each(|(emit, values)| outbox.put_emit(emit, values));
    }
}

/// Forgets all that an effect has on the GPU. Its emitters there start again on the CPU, empty.
pub fn abandon(loaded: &mut Loaded, world: &mut World) {
    if !loaded.residency.is_in_use {
        return;
    }
    let residents = loaded.emitters.iter_mut().filter_map(|shared| shared.resident.take());
    world.live -= residents.map(|resident| resident.estimate()).sum::<usize>();
    let old = std::mem::take(&mut loaded.residency);
    loaded.residency.feeds = old.feeds;
    old.mishap.into_iter().for_each(|(index, hindrance)| loaded.hinder(index, hindrance));
}
