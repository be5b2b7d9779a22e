//! The last phase of a step: signals and errors go to the host in the order of play, children are started, and
//! instances stop and finish.

use super::{
    departures::is_departing,
    emitter::EmitterShared,
    family::root_of,
    instance::{Instance, Status},
    loaded::Loaded,
    on_gpu::end_the_endless,
    simulation::Simulation,
    step::{News, Notice},
    world::{INSTANT, World},
};
use crate::{ir::column::LIFETIME, store::SpanId};

impl Simulation {
    /// Nothing may be queued.
    pub(super) fn deliver(&mut self) {
        let mut listed = std::mem::take(&mut self.work.listed);
        listed.sort_unstable();
        listed.drain(..).for_each(|number| self.deliver_one(number));
        self.work.listed = listed;
        while let Some(loaded) = self.effects.values_mut().find(|loaded| loaded.overrun.is_some()) {
            let culprit = &self.instances[loaded.last_recorded.expect("an instance has run out of time")];
            self.notices.extend(loaded.overrun.take().map(|error| Notice::of(culprit, News::Error(error))));
            // The time is shared, so halting only the instance that ran out would let each of the others run out too.
            let effect = culprit.effect;
            for number in 0..self.instances.len() {
                let instance = &self.instances[number];
                if instance.effect == effect && instance.status == Status::Playing && instance.family.is_root() {
                    self.retire_family(number, Status::Halted);
                }
            }
        }
        self.admit_newcomers();
    }

    fn deliver_one(&mut self, number: usize) {
        let instance = &mut self.instances[number];
        instance.is_listed = false;
        let Instance { id, effect, .. } = *instance;
        let signals = instance.script.outbox.signals.drain(..);
        self.notices.extend(signals.map(|(name, args)| Notice { id, effect, news: News::Signal { name, args } }));
        if let Some(fault) = instance.fault.take() {
            self.notices.push(Notice::of(instance, News::Error(fault.error)));
            self.retire_family(root_of(&self.instances, number), Status::Halted);
        } else if instance.status == Status::Playing && self.effects[effect].overrun.is_none() {
            self.start_children(number);
            self.finish_if_over(number);
        }
    }

    /// A parent that has only been waiting for this one then finishes too.
    fn finish_if_over(&mut self, number: usize) {
        let instance = &mut self.instances[number];
        let loaded = &mut self.effects[instance.effect];
        if wind_down(instance, loaded, &mut self.world) && instance.family.children == 0 {
            loaded.retire(instance, Status::Finished, &mut self.world);
            self.ended += 1;
            self.disown(number).into_iter().for_each(|parent| self.finish_if_over(parent));
        }
    }
}

/// Stops an instance if its time has come, and ends what a stop ends. True if nothing of its own is left or to come.
fn wind_down(instance: &mut Instance, loaded: &mut Loaded, world: &mut World) -> bool {
    let now = instance.time();
    if std::mem::take(&mut instance.script.outbox.stop) || now >= instance.duration - INSTANT {
        instance.stopped.get_or_insert(now.min(instance.duration));
    }
    match (instance.stopped, instance.definition(&loaded.effect).fade_out) {
        (None, _) if now < instance.lasts_until => return false,
        (Some(stopped), Some(fade)) if now >= stopped + fade - INSTANT => {
            loaded.clear(instance, world);
            instance.script.outbox.retire(instance.script.outbox.emits.len());
            return true;
        }
        (Some(_), None) => {
            let has_looked = std::mem::replace(&mut instance.lost_the_endless, true);
            let own = loaded.emitters[instance.emitters.clone()].iter_mut();
            for shared in own.filter(|shared| !has_looked || shared.made_endless) {
                world.live -= shared.load();
                remove_the_endless(shared, instance.span);
                world.live += shared.load();
            }
        }
        _ => {}
    }
    let is_empty = loaded.emitters[instance.emitters.clone()].iter().all(|shared| shared.is_empty(instance.span));
    is_empty && instance.script.outbox.emits.is_empty()
}

fn remove_the_endless(shared: &mut EmitterShared, span: SpanId) {
    if shared.states[span].beam.is_some() {
        return shared.clear(span, false);
    }
    if let Some(resident) = &mut shared.resident {
        return end_the_endless(resident, span);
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
