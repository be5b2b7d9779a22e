//! Runs one of an emitter's queues on the CPU.

use glam::Vec2;

use super::{queries::Answers, reports::take_reports, step::EmitterStep};
use crate::{
    backend::{Launch, Oracle, OutOfTime},
    effect::Pass,
    neighbors::Neighborhood,
    sim::code::{Caller, EmitterCode, PassState, Passes},
    store::{SpanId, Store},
};

/// Particles that passes can run on, on the CPU.
pub trait PassTarget {
    /// The store that a pass runs on, and where the emitter keeps its neighbourhood if it can have one.
    fn store_for(&mut self, pass: Pass) -> (&mut Store, Option<&mut Option<Box<Neighborhood>>>);

    /// May move the calls that a rule has just made for instance `number`: its `emit` calls from `first_emit` on, and
    /// its `play` calls that are yet to be placed.
    fn correct_requests(&mut self, _step: &mut EmitterStep, _pass: Pass, _number: usize, _first_emit: usize) {}

    /// Where a point that a rule has given for a particle with this `u` and `strand` is, in the emitter's space.
    fn in_emitter_space(&self, _span: SpanId, _u: f32, _strand: f32, point: Vec2) -> Vec2 {
        point
    }
}

impl EmitterStep<'_> {
    /// Runs what is in a pass's queue, which is left for the caller to clear.
    #[inline]
    pub fn run_pass(&mut self, target: &mut impl PassTarget, pass: Pass) {
        if !self.code.programs.queue(pass).is_empty() && self.effect_state.overrun.is_none() {
            self.launch(target, pass);
        }
    }

    fn launch(&mut self, target: &mut impl PassTarget, pass: Pass) {
        let function = pass.rule().and_then(|rule| self.emitter.rule(rule));
        if self.work.is_at_once && function.is_some() && !self.select_again(pass) {
            return;
        }
        let (store, neighborhood) = target.store_for(pass);
        let neighborhood = neighborhood.and_then(|kept| kept.as_deref());
        let PassState { queue, traits: Some(traits), .. } = &self.code.programs.passes[pass as usize] else { return };
        let level = traits.has_queries.then(|| self.world.level.read_recursive());
        let answers = level.as_deref().map(|level| Answers { level, neighborhood, cpu: &self.world.cpu });
        let oracle = answers.as_ref().map(|answers| answers as &dyn Oracle);
        let most_reported = self.world.limits.emit_calls.saturating_mul(8);
        let budget = &mut self.effect_state.time_budget;
        let launch = Launch { budget, is_scripted: function.is_some(), most_reported, oracle };
        let outcome = self.world.cpu.update(queue, store, launch, &mut self.work.launch);
        drop(level);

        self.code.made_endless |= matches!(pass, Pass::Update | Pass::OnCollide) && traits.may_write_lifetime;
        if let (Err(OutOfTime { in_loop }), Some(function)) = (outcome, function) {
            let vm = &self.script.vm;
            let place = in_loop.and_then(|id| traits.loop_places.get(&id).copied()).unwrap_or(vm.place(function));
            self.effect_state.overrun = Some(vm.out_of_time(place, budget));
        } else if self.work.launch.reports().next().is_some() {
            self.counts.dropped = self.counts.dropped.saturating_add(self.work.launch.lost_reports());
            take_reports(&traits.clone(), self, target, pass);
        }
    }

    /// Selects a pass's program again, as an earlier pass may have changed what it reads. False if that is an error.
    fn select_again(&mut self, pass: Pass) -> bool {
        let number = self.instances.number_of(self.code.programs.queue(pass).span(0));
        let select =
            |code: &mut EmitterCode, caller: &mut Caller| code.programs.select(pass, &mut caller.site(&code.keys.keys));
        if let Err(error) = self.with_caller(number, select) {
            self.fail(number, error);
            return false;
        }
        self.code.programs.passes[pass as usize].queue.clear();
        self.code.selection.forget();
        let instance = &self.instances[number];
        self.code.enqueue(Passes::NONE.with(pass, true), &self.states[instance.span], instance.span, instance.steps);
        true
    }

    /// Runs the [upkeep](crate::sim::code::Upkeep) that is queued. The lives that it ends get no `on_death`.
    #[inline]
    pub fn run_upkeep(&mut self, store: &mut Store) {
        self.code.upkeep.drain(|queue| {
            if queue.spans().any(|span| store.span(span).alive() > 0) {
                let budget = &mut self.effect_state.time_budget;
                let launch = Launch { budget, is_scripted: false, most_reported: 0, oracle: None };
                // Only a scripted launch can run out of time.
                _ = self.world.cpu.update(queue, store, launch, &mut self.work.launch);
                queue.spans().for_each(|span| store.forget_ended(span));
            }
        });
    }
}
