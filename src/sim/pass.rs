//! Queues one pass of an emitter, and later runs it and acts on what it reports.

use std::convert::identity;

use glam::Vec2;

use super::{
    emitter::{EmitterShared, EmitterState},
    instance::Instance,
    keys::Caller,
    loaded::Loaded,
    programs::{GIVEN, PassState, Traits},
    selection::Passes,
    spawn_buffer::ALL,
    step::{Step, list},
};
use crate::{
    Diagnostic,
    backend::{Launch, Report},
    compile::{Request, Rule},
    effect::{Effect, Meaning, Origin, Pass},
    ir::{Clock, column::*},
    script::Batch,
    store::{SpanId, Store},
};

/// When a pass takes ages, in an instance's step number `steps`.
#[inline(always)]
fn now(pass: Pass, steps: u64) -> u32 {
    steps as u32 - u32::from(matches!(pass, Pass::Keys | Pass::Spawn | Pass::Rebase))
}

/// What decides a pass's draws.
#[inline(always)]
fn key(pass: Pass, state: &EmitterState, steps: u64) -> u64 {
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
    if passes.has(Pass::Rebase) {
        let [across, down, drag, inverse] = state.forces.words();
        queues[Pass::Rebase as usize].enqueue(span, |_| [now(Pass::Rebase, steps), across, down, drag, inverse]);
    }
}

fn store_of<'a>(pass: Pass, store: &'a mut Store, points: &'a mut Store, newborns: &'a mut Store) -> &'a mut Store {
    match pass {
        Pass::Point => points,
        _ if pass.is_for_newborns() => newborns,
        _ => store,
    }
}

/// One pass of one emitter.
#[derive(Clone, Copy)]
struct EmitterPass {
    emitter: usize,
    pass: Pass,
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
        let PassState { queue, traits: Some(traits), .. } = &shared.programs.passes[pass as usize] else { return };
        shared.made_endless |= pass == Pass::Update && traits.may_write_lifetime;
        let most_reported = self.world.limits.emit_calls.saturating_mul(8);
        let store = store_of(pass, &mut shared.store, &mut shared.points, &mut shared.spawn.store);
        let launch = Launch { budget, is_scripted: function.is_some(), most_reported };
        if let Some((Err(_), function)) =
            Some(self.world.cpu.update(queue, store, launch, &mut self.work.launch)).zip(function)
        {
            self.loaded.overrun = Some(script.vm.out_of_time(script.vm.place(function), budget));
        } else if self.work.launch.reports().next().is_some() {
            shared.counts.dropped = shared.counts.dropped.saturating_add(self.work.launch.lost_reports());
            let traits = traits.clone();
            self.take_reports(which, &traits);
        }
    }

    /// An earlier pass has run in the VM, and may have changed what this one reads. False if that is an error.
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

    /// Goes through the reports in order, so that what the VM asks for comes in its place among the rest.
    fn take_reports(&mut self, which: EmitterPass, traits: &Traits) {
        let launch = std::mem::take(&mut self.work.launch);
        let mut waiting_span = 0;
        for report in launch.reports() {
            let shared = &mut self.loaded.emitters[which.emitter];
            let span = shared.programs.passes[which.pass as usize].queue.span(report.segment);
            let meaning = &traits.meanings[report.action];
            if !matches!(meaning, Meaning::Trapped) || span != waiting_span || self.work.trapped.len() == Batch::MOST {
                self.run_trapped(which, waiting_span);
            }
            let shared = &mut self.loaded.emitters[which.emitter];
            match meaning {
                Meaning::Request(request) => self.take_request(which, span, request, report),
                Meaning::Trapped => {
                    waiting_span = span;
                    self.work.trapped.push(report.place);
                }
                Meaning::Broken => remove_broken(shared, which.pass, span, report.place),
                Meaning::Untame => shared.states[span].is_untame = true,
            }
        }
        self.run_trapped(which, waiting_span);
        self.work.launch = launch;
    }

    fn take_request(&mut self, which: EmitterPass, span: SpanId, request: &Request, report: Report) {
        let number = self.loaded.spans.owners[span];
        let instance = &mut self.instances[number];
        if instance.heeds(which.emitter) {
            let first_emit = instance.script.outbox.emits.len();
            instance.script.outbox.take(request, report.operands, &mut self.loaded.quota, &self.world.limits);
            self.note_requests(which.emitter, number, first_emit);
        }
    }

    /// Deals with what an emitter's rule has just put in an instance's outbox.
    #[inline]
    fn note_requests(&mut self, emitter: usize, number: usize, first_emit: usize) {
        let instance = &mut self.instances[number];
        let shared = &mut self.loaded.emitters[emitter];
        place_emits(&self.loaded.effect, emitter, &shared.states[instance.span], instance, first_emit);
        let outbox = &mut instance.script.outbox;
        shared.counts.dropped = shared.counts.dropped.saturating_add(std::mem::take(&mut outbox.lost_births));
        if outbox.stop || !outbox.signals.is_empty() {
            list(instance, number, &mut self.work.listed);
        }
    }

    /// Runs the rule in the VM for the particles of one instance that have been left to it.
    #[inline]
    fn run_trapped(&mut self, which: EmitterPass, span: SpanId) {
        if self.work.trapped.is_empty() {
            return;
        }
        let number = self.loaded.spans.owners[span];
        self.loaded.has_trapped = true;
        if self.instances[number].heeds(which.emitter) && self.loaded.overrun.is_none() {
            let first_emit = self.instances[number].script.outbox.emits.len();
            let result = self.run_in_vm(which, number);
            self.note_requests(which.emitter, number, first_emit);
            result.unwrap_or_else(|error| self.fail(number, which.emitter, error));
        }
        self.work.trapped.clear();
    }

    fn run_in_vm(&mut self, EmitterPass { emitter, pass }: EmitterPass, number: usize) -> Result<(), Diagnostic> {
        let Loaded { effect, emitters, script, quota, budget, .. } = self.loaded;
        let instance = &mut self.instances[number];
        let shared = &mut emitters[emitter];
        let rule = pass.rule().expect("only a rule traps");
        let state = &shared.states[instance.span];
        let span = if pass.is_for_newborns() { ALL } else { instance.span };
        let clock = Clock { now: now(pass, instance.steps), step: self.world.step };
        let store = store_of(pass, &mut shared.store, &mut shared.points, &mut shared.spawn.store);
        let batch = Batch {
            names: &effect.schema.emitters[emitter],
            rule,
            function: effect.emitters[emitter].rule(rule).expect("only a rule traps"),
            columns: &mut store.columns,
            places: &self.work.trapped,
            newborn: pass == Pass::FirstUpdate,
            clock,
            key: key(pass, state, instance.steps),
        };
        let context = &mut instance.context(self.world, quota, budget);
        let runner = script.vm.rule(&mut shared.programs.runners[rule as usize], context, batch)?;

        // The same ends as the compiled pass has.
        for (&place, killed) in self.work.trapped.iter().zip(runner.killed()).filter(|_| rule != Rule::OnDeath) {
            let get = |column| store.columns.get(column, place);
            let is_old = || {
                clock
                    .age(store.columns.word(BORN, place), get(AGE))
                    .partial_cmp(&get(LIFETIME))
                    .is_none_or(|order| order.is_ge())
            };
            if rule == Rule::Update && !(get(X) + get(Y) + get(SCALE_X) + get(SCALE_Y) + get(SIZE)).is_finite() {
                store.set_live(span, place, false);
                shared.counts.broken += 1;
            } else if killed
                || pass == Pass::Update && is_old()
                || pass == Pass::Point && !(get(X) + get(Y)).is_finite()
            {
                store.end(span, place);
            }
        }
        Ok(())
    }
}

/// Its life has ended, but it gets no `on_death`.
fn remove_broken(shared: &mut EmitterShared, pass: Pass, span: SpanId, place: usize) {
    let store = store_of(pass, &mut shared.store, &mut shared.points, &mut shared.spawn.store);
    store.set_live(if pass.is_for_newborns() { ALL } else { span }, place, false);
    shared.counts.broken += 1;
}

/// Puts the places of an emitter's new `emit` calls in the spaces of the emitters that they are for.
#[inline]
fn place_emits(effect: &Effect, emitter: usize, state: &EmitterState, instance: &mut Instance, first: usize) {
    let is_local = effect.emitters[emitter].local;
    let pose = instance.track.to;
    for emit in &mut instance.script.outbox.emits[first..] {
        let Origin::Particle { position, u, strand } = &mut emit.origin else { continue };
        if let Some(beam) = state.beam.as_ref().filter(|beam| !beam.is_strung) {
            *position = beam.strands[*strand as usize].place(*u, Vec2::from(*position)).into();
        }
        if effect.emitters[emit.emitter].local != is_local {
            let place = Vec2::from(*position).as_dvec2();
            *position = (if is_local { pose.to_world(place) } else { pose.to_local(place) }).as_vec2().into();
        }
    }
}
