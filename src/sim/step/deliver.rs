//! The last phase of a step: signals and errors go to the host in the order of play, children are started, and
//! instances stop and finish.

use slotmap::DefaultKey;

use super::simulation::Simulation;
use crate::{
    Diagnostic, Value,
    sim::state::{INSTANT, Instance, Status, beat_at, root_of},
};

/// Something for the host, from one of its instances or a descendant of that instance.
pub struct Notice {
    pub id: DefaultKey,
    pub effect: DefaultKey,
    pub news: News,
}

pub enum News {
    Signal {
        name: String,
        args: Value,
    },
    Error(Diagnostic),
    /// The effect has begun to sit out steps. The notice names no instance.
    Slowed,
}

impl Notice {
    fn of(instance: &Instance, news: News) -> Self {
        Self { id: instance.id, effect: instance.effect, news }
    }
}

impl Simulation {
    /// Delivers for each instance that is listed, and halts the effects that have run out of time. Nothing may be
    /// queued.
    pub(super) fn deliver(&mut self) {
        let mut listed = std::mem::take(&mut self.workspaces[0].listed);
        listed.sort_unstable();
        listed.drain(..).for_each(|number| self.deliver_one(number));
        self.workspaces[0].listed = listed;
        while let Some(loaded) = self.effects.values_mut().find(|loaded| loaded.state.overrun.is_some()) {
            let culprit = &self.instances[loaded.state.last_recorded.expect("an instance has run out of time")];
            self.notices.extend(loaded.state.overrun.take().map(|error| Notice::of(culprit, News::Error(error))));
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
        } else if instance.status == Status::Playing && self.effects[effect].state.overrun.is_none() {
            self.start_children(number);
            self.finish_if_over(number);
        }
    }

    /// A parent that has only been waiting for this instance then finishes too.
    fn finish_if_over(&mut self, number: usize) {
        if self.wind_down(number) && self.instances[number].family.children == 0 {
            self.finish(number).into_iter().for_each(|parent| self.finish_if_over(parent));
        }
    }

    /// Stops an instance if its time has come, and ends what a stop ends. True if nothing of its own is left or to
    /// come.
    fn wind_down(&mut self, number: usize) -> bool {
        let instance = &mut self.instances[number];
        let Instance { effect, span, .. } = *instance;
        let loaded = &mut self.effects[effect];
        let now = instance.time();
        if std::mem::take(&mut instance.script.outbox.stop) || now >= instance.duration - INSTANT {
            instance.stopped.get_or_insert(now.min(instance.duration));
        }
        match (instance.stopped, instance.definition(&loaded.effect).fade_out) {
            (None, _) if now < instance.lasts_until => return false,
            (Some(stopped), Some(fade)) if now >= stopped + fade - INSTANT => {
                loaded.clear(instance, &mut self.budget);
                instance.script.outbox.retire(instance.script.outbox.emits.len());
                return true;
            }
            (Some(_), None) => {
                let has_looked = std::mem::replace(&mut instance.lost_the_endless, true);
                let (own, mut step) = (instance.emitters.clone(), self.step_of(effect));
                for index in own {
                    let (step, particles) = &mut step.emitter(index);
                    if !has_looked || step.code.made_endless {
                        particles.end_the_endless(step, span);
                    }
                }
            }
            _ => {}
        }
        let instance = &self.instances[number];
        // A picture that is held lasts until its beat is over.
        let is_within_beat = |rate| beat_at(instance.start_time(), rate) == beat_at(now, rate);
        if instance.steps > 0
            && instance.definition(&self.effects[effect].effect).frame_rate.is_some_and(is_within_beat)
        {
            return false;
        }
        let mut own = self.effects[effect].emitters[instance.emitters.clone()].iter();
        own.all(|run| run.particles.is_empty(span, &run.states[span])) && instance.script.outbox.emits.is_empty()
    }
}
