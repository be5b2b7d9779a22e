//! The last phase of a step: signals and errors go to the host in the order of play, and instances stop and finish.

use super::{
    departures::is_departing,
    emitter::EmitterShared,
    instance::{Instance, Status},
    loaded::Loaded,
    step::Notice,
    world::{INSTANT, World},
};
use crate::{ir::column::LIFETIME, store::SpanId};

/// Delivers what one instance has for the host. Nothing of its effect may be queued.
pub fn deliver(
    instance: &mut Instance,
    number: usize,
    loaded: &mut Loaded,
    world: &mut World,
    notices: &mut Vec<Notice>,
) {
    let signals = instance.script.outbox.signals.drain(..);
    notices.extend(signals.map(|(name, args)| Notice::Signal { instance: number, name, args }));
    if let Some(fault) = instance.fault.take() {
        notices.push(Notice::Error { instance: number, error: fault.error });
        loaded.retire(instance, Status::Halted, world);
    } else if instance.status == Status::Playing && loaded.overrun.is_none() {
        wind_down(instance, loaded, world);
    }
}

/// Stops an instance if its time has come, ends what a stop ends, and finishes it if nothing is left or to come.
pub fn wind_down(instance: &mut Instance, loaded: &mut Loaded, world: &mut World) {
    let now = instance.time(world);
    let duration = loaded.effect.duration.unwrap_or(f64::INFINITY);
    if std::mem::take(&mut instance.script.outbox.stop) || now >= duration - INSTANT {
        instance.stopped.get_or_insert(now.min(duration));
    }
    match (instance.stopped, loaded.effect.fade_out) {
        (None, _) if now < loaded.lasts_until => return,
        (Some(stopped), Some(fade)) if now >= stopped + fade - INSTANT => {
            return loaded.retire(instance, Status::Finished, world);
        }
        (Some(_), None) => {
            let has_looked = std::mem::replace(&mut instance.lost_the_endless, true);
            for shared in loaded.emitters.iter_mut().filter(|shared| !has_looked || shared.made_endless) {
                world.live -= shared.load();
                remove_the_endless(shared, instance.span);
                world.live += shared.load();
            }
        }
        _ => {}
    }
    let is_empty = loaded.emitters.iter().all(|shared| shared.load_of(instance.span) == 0);
    if is_empty && instance.script.outbox.emits.is_empty() {
        loaded.retire(instance, Status::Finished, world);
    }
}

fn remove_the_endless(shared: &mut EmitterShared, span: SpanId) {
    if shared.states[span].beam.is_some() {
        return shared.clear(span, false);
    }
    let store = &mut shared.store;
    if store.columns.constant(LIFETIME).is_none_or(|word| f32::from_bits(word) == f32::INFINITY) {
        for place in store.span(span).places() {
            if store.columns.get(LIFETIME, place) == f32::INFINITY && !is_departing(&store.columns, place) {
                store.set_live(span, place, false);
            }
        }
    }
}
