//! An emitter as it runs, and what the step of one effect or of one emitter borrows.

use super::writes::Writes;
use crate::{
    Diagnostic,
    backend::{LaunchMemory, Queue},
    clock::Stopwatch,
    effect::{Effect, Emitter},
    gpu::Residency,
    meter::Meter,
    sim::{
        code::{Caller, EmitterCode, Passes, Script},
        state::{Counts, EffectState, EmitterState, Instance, OwnInstances, ParticleBudget, World},
    },
    store::{Run, SpanId},
};

/// With more particles than this, the runtime's own work is timed, so that a script isn't charged for it.
const WORTH_TIMING: usize = 1 << 16;

/// One emitter of one effect, for all the effect's instances.
pub struct EmitterRun<P> {
    pub code: EmitterCode,
    /// By span.
    pub states: Vec<EmitterState>,
    pub particles: P,
    pub counts: Counts,
    /// How many spans are in use.
    pub instances: usize,
    /// Set by a tool. The emitter is then simulated and not drawn.
    pub is_hidden: bool,
}

/// One effect's part in a step. It only reads the world, and shares nothing else but the budget and scratch memory.
pub struct EffectStep<'a, P> {
    pub world: &'a World,
    pub budget: &'a mut ParticleBudget,
    pub work: &'a mut Workspace,
    pub instances: OwnInstances<'a>,
    pub effect: &'a Effect,
    pub script: &'a mut Script,
    pub effect_state: &'a mut EffectState,
    pub emitters: &'a mut [EmitterRun<P>],
    pub residency: &'a mut Residency,
}

/// All that one emitter's step needs besides its particles, borrowed once.
pub struct EmitterStep<'a> {
    pub world: &'a World,
    pub budget: &'a mut ParticleBudget,
    pub work: &'a mut Workspace,
    pub instances: OwnInstances<'a>,
    pub effect: &'a Effect,
    pub script: &'a mut Script,
    pub effect_state: &'a mut EffectState,
    /// The emitter's number in its effect, and its description.
    pub index: usize,
    pub emitter: &'a Emitter,
    pub code: &'a mut EmitterCode,
    pub states: &'a mut [EmitterState],
    pub counts: &'a mut Counts,
}

/// One emitter of one instance, as it is recorded. A step has thousands of these, so each part is found only once.
pub struct Recording<'a> {
    pub world: &'a World,
    pub budget: &'a mut ParticleBudget,
    pub script: &'a Script,
    pub effect_state: &'a mut EffectState,
    pub instance: &'a Instance,
    /// The emitter's number in its effect, and its description.
    pub index: usize,
    pub emitter: &'a Emitter,
    pub code: &'a mut EmitterCode,
    pub state: &'a mut EmitterState,
    pub counts: &'a mut Counts,
}

/// Scratch memory for the effects that one thread steps.
#[derive(Default)]
pub struct Workspace {
    pub launch: LaunchMemory,
    /// The numbers of the instances that have something to deliver, or may be over.
    pub listed: Vec<usize>,
    /// Whether the queues hold only the instance being recorded, which needs the VM between passes.
    pub is_at_once: bool,
    pub runs: Vec<Run>,
    /// The places of the particles that wait for the VM.
    pub trapped: Vec<usize>,
    /// The span and place of each particle whose `on_death` has asked for births or for a child.
    pub dead_parents: Vec<(SpanId, usize)>,
    pub writes: Writes,
    /// The instances whose particles' drawn sizes and colours are about to be read.
    pub details_queue: Queue,
}

impl Workspace {
    /// Lists an instance for this step's delivery.
    #[inline]
    pub fn list(&mut self, instance: &mut Instance, number: usize) {
        if !std::mem::replace(&mut instance.is_listed, true) {
            self.listed.push(number);
        }
    }
}

impl<P> EffectStep<'_, P> {
    #[inline(always)]
    pub fn emitter(&mut self, index: usize) -> (EmitterStep<'_>, &mut P) {
        let Self { world, budget, work, instances, effect, script, effect_state, emitters, .. } = self;
        let EmitterRun { code, states, particles, counts, .. } = &mut emitters[index];
        let (instances, emitter) = (instances.reborrow(), &effect.emitters[index]);
        let step = EmitterStep {
            world,
            budget,
            work,
            instances,
            effect,
            script,
            effect_state,
            index,
            emitter,
            code,
            states,
            counts,
        };
        (step, particles)
    }

    /// Emitter `index` of instance `number`, and that emitter's particles.
    #[inline(always)]
    pub fn recording(&mut self, number: usize, index: usize) -> (Recording<'_>, &mut P) {
        let Self { world, budget, instances, effect, script, effect_state, emitters, .. } = self;
        let EmitterRun { code, states, particles, counts, .. } = &mut emitters[index];
        let (instance, emitter) = (&instances[number], &effect.emitters[index]);
        let state = &mut states[instance.span];
        (Recording { world, budget, script, effect_state, instance, index, emitter, code, state, counts }, particles)
    }

    /// Notes an error in an instance's `emitter`; or with 0, before all its emitters.
    #[cold]
    pub fn fail(&mut self, number: usize, emitter: usize, error: Diagnostic) {
        self.effect_state.note_error(self.instances.get_mut(number), number, emitter, error);
        self.work.list(self.instances.get_mut(number), number);
    }

    /// Does work that the script's time limit is not charged for.
    pub fn uncharged<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let stopwatch = Stopwatch::start();
        let result = work(self);
        self.effect_state.time_budget.extend(stopwatch.elapsed());
        result
    }
}

impl Recording<'_> {
    /// A copy for a call that is not inlined. The original can then stay in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Recording<'_> {
        let Self { world, budget, script, effect_state, instance, index, emitter, code, state, counts } = self;
        Recording { world, budget, script, effect_state, instance, index: *index, emitter, code, state, counts }
    }
}

impl EmitterStep<'_> {
    /// Notes an error in this emitter of an instance.
    #[cold]
    pub fn fail(&mut self, number: usize, error: Diagnostic) {
        self.effect_state.note_error(self.instances.get_mut(number), number, self.index, error);
        self.work.list(self.instances.get_mut(number), number);
    }

    /// Does work of the runtime's own on `count` particles. The limit on particles bounds that work, so a script is not
    /// charged for it: fresh memory alone can take longer than a step may.
    #[inline]
    pub fn uncharged(&mut self, count: usize, work: impl FnOnce(&mut Self)) {
        let stopwatch = (count > WORTH_TIMING).then(Stopwatch::start);
        work(self);
        stopwatch.into_iter().for_each(|stopwatch| self.effect_state.time_budget.extend(stopwatch.elapsed()));
    }

    /// A meter that runs out when the effect's time does.
    #[inline]
    pub fn meter(&self) -> Meter {
        Meter::new(Some(&self.effect_state.time_budget))
    }

    /// Notes that the effect has passed its time limit, if a meter has run out.
    #[inline]
    pub fn note_overrun(&mut self, meter: Meter) {
        let EffectState { overrun, time_budget, .. } = self.effect_state;
        if meter.has_run_out() && overrun.is_none() {
            *overrun = Some(self.script.vm.out_of_time(self.effect.place, time_budget));
        }
    }

    /// Calls `work` with the emitter's code, and what calling its functions for an instance needs.
    #[inline(always)]
    pub fn with_caller<T>(&mut self, number: usize, work: impl FnOnce(&mut EmitterCode, &mut Caller) -> T) -> T {
        let Self { world, instances, effect, script, effect_state, index, code, .. } = self;
        let context = &mut instances.get_mut(number).context(world, effect_state);
        work(code, &mut Caller { setup: world, effect, emitter: *index, script, context })
    }

    /// Selects the programs of some passes for an instance, unless they are current. False if any can't join its queue.
    #[inline(always)]
    pub fn select(&mut self, number: usize, passes: Passes) -> Result<bool, Diagnostic> {
        let outdated = passes.without(self.code.selection.current);
        Ok(outdated == Passes::NONE || self.with_caller(number, |code, caller| code.select(caller, outdated))?)
    }
}
