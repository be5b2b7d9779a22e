//! Queues one pass of an emitter, and later runs it.

use std::convert::identity;

use super::{
    emitter::{EmitterShared, EmitterState, PassParts},
    keys::Caller,
    loaded::Loaded,
    programs::{GIVEN, PassState},
    queries::Answers,
    selection::Passes,
    step::Step,
};
use crate::{
    backend::{Launch, Oracle, OutOfTime},
    effect::Pass,
    store::SpanId,
};

/// When a pass takes ages, in an instance's step number `steps`.
#[inline(always)]
pub fn now(pass: Pass, steps: u64) -> u32 {
    steps as u32 - u32::from(matches!(pass, Pass::Keys | Pass::Spawn | Pass::Rebase))
}

/// What decides a pass's draws.
#[inline(always)]
pub fn key(pass: Pass, state: &EmitterState, steps: u64) -> u64 {
    // A beam's node has the same draws whenever it is given its keys, and so keeps its place in a range that moves.
    pass.phase().key(if pass == Pass::Keys && state.beam.is_some() { state.key } else { state.step_key(steps) })
}

/// Adds an instance to the queues of some passes, whose programs have been selected for it.
#[inline(always)]
pub fn enqueue(shared: &mut EmitterShared, passes: Passes, span: SpanId, steps: u64) {
    let state = &shared.states[span];
    let queues = &mut shared.programs.passes;
    let mut add = identity(
        #[inline(always)]
        |pass: Pass| {
            if passes.has(pass) {
                queues[pass as usize].enqueue::<GIVEN>(span, |traits| {
                    let key = if traits.draws { key(pass, state, steps) } else { 0 };
                    [now(pass, steps), key as u32, (key >> 32) as u32]
                });
            }
        },
    );
    // A loop would not be unrolled, and each of these is half as long when its pass is known.
    add(Pass::Keys);
    add(Pass::Spawn);
    add(Pass::Update);
    add(Pass::FirstUpdate);
    add(Pass::OnDeath);
    add(Pass::Point);
    if passes.overlaps(Passes::NONE.with(Pass::Motion, true).with(Pass::FirstMotion, true).with(Pass::OnCollide, true))
    {
        add(Pass::Motion);
        add(Pass::FirstMotion);
        add(Pass::OnCollide);
    }
    if passes.has(Pass::Rebase) {
        let [across, down, drag, inverse] = state.forces.words();
        queues[Pass::Rebase as usize].enqueue(span, |_| [now(Pass::Rebase, steps), across, down, drag, inverse]);
    }
}

/// One pass of one emitter.
#[derive(Clone, Copy)]
pub struct EmitterPass {
    pub emitter: usize,
    pub pass: Pass,
}

impl Step<'_> {
    /// Runs what is in a pass's queue, which is left for the caller to clear.
    #[inline]
    pub fn run_pass(&mut self, emitter: usize, pass: Pass) {
        if !self.loaded.emitters[emitter].programs.passes[pass as usize].queue.is_empty()
            && self.loaded.overrun.is_none()
        {
            self.launch(EmitterPass { emitter, pass });
        }
    }

    fn launch(&mut self, which @ EmitterPass { emitter, pass }: EmitterPass) {
        let function = pass.rule().and_then(|rule| self.loaded.effect.emitters[emitter].rule(rule));
        if self.work.is_at_once && function.is_some() && !self.select_again(which) {
            return;
        }
        let Loaded { emitters, budget, script, .. } = self.loaded;
        let shared = &mut emitters[emitter];
        let PassParts { store, programs, neighborhood, .. } = shared.parts_for(pass);
        let PassState { queue, traits: Some(traits), .. } = &programs.passes[pass as usize] else { return };
        let level = traits.has_queries.then(|| self.world.level.read_recursive());
        let answers = level.as_deref().map(|level| Answers {
            level,
            neighborhood: neighborhood.as_deref(),
            cpu: &self.world.cpu,
        });
        let oracle = answers.as_ref().map(|answers| answers as &dyn Oracle);
        let most_reported = self.world.limits.emit_calls.saturating_mul(8);
        let launch = Launch { budget, is_scripted: function.is_some(), most_reported, oracle };
        let outcome = self.world.cpu.update(queue, store, launch, &mut self.work.launch);
        drop(level);

        let Some(traits) = &shared.programs.passes[pass as usize].traits else { return };
        shared.made_endless |= matches!(pass, Pass::Update | Pass::OnCollide) && traits.may_write_lifetime;
        if let (Err(OutOfTime { in_loop }), Some(function)) = (outcome, function) {
            let place =
                in_loop.and_then(|id| traits.loop_places.get(&id).copied()).unwrap_or(script.vm.place(function));
            self.loaded.overrun = Some(script.vm.out_of_time(place, budget));
        } else if self.work.launch.reports().next().is_some() {
            shared.counts.dropped = shared.counts.dropped.saturating_add(self.work.launch.lost_reports());
            let traits = traits.clone();
            self.take_reports(which, &traits);
        }
    }

    /// An earlier pass may have changed what this one reads. False if that is an error.
    fn select_again(&mut self, EmitterPass { emitter, pass }: EmitterPass) -> bool {
        let Loaded { effect, emitters, script, quota, budget, spans, .. } = self.loaded;
        let shared = &mut emitters[emitter];
        let queue = &mut shared.programs.passes[pass as usize].queue;
        let span = queue.span(0);
        let number = spans.owners[span];
        let instance = &mut self.instances[number];
        let context = &mut instance.context(self.world, quota, budget);
        let mut caller = Caller { world: self.world, effect, emitter, script, context };
        if let Err(error) = shared.programs.select(pass, &mut caller.site(&shared.keys.keys)) {
            self.fail(number, emitter, error);
            return false;
        }
        shared.programs.passes[pass as usize].queue.clear();
        shared.selection.forget();
        enqueue(shared, Passes::NONE.with(pass, true), span, instance.steps);
        true
    }
}
