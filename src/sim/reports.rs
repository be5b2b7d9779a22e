//! Acts on what a pass has reported, and runs in the VM the particles that it has left to that.

use glam::Vec2;

use super::{
    birth_side::correct_requests,
    departures::Parent,
    emitter::{EmitterShared, EmitterState, PassParts},
    instance::Instance,
    loaded::Loaded,
    pass::{EmitterPass, key, now},
    programs::Traits,
    spawn_buffer::ALL,
    step::{Step, list},
    world::Tier,
};
use crate::{
    Diagnostic,
    backend::Report,
    compile::{Refusal, Request, Rule},
    effect::{ChildPlay, Effect, Meaning, Origin, Pass, Path},
    ir::{Clock, column::*},
    script::Batch,
    store::SpanId,
};

/// A rule that the VM has run this often is worth machine code. One that only fails there never gets so far.
const CALLS_BEFORE_MACHINE_CODE: u64 = 2000;

/// What waits to be done for one instance, as a pass's reports are gone through.
struct Waiting<'a> {
    which: EmitterPass,
    traits: &'a Traits,
    span: SpanId,
    /// Why its particles have trapped, if that is known.
    reason: Option<&'a Refusal>,
}

impl Step<'_> {
    /// Goes through the reports in order, so that what the VM asks for comes in its place among the rest.
    pub fn take_reports(&mut self, which: EmitterPass, traits: &Traits) {
        let launch = std::mem::take(&mut self.work.launch);
        let mut waiting = Waiting { which, traits, span: 0, reason: None };
        for report in launch.reports() {
            let shared = &mut self.loaded.emitters[which.emitter];
            let span = shared.programs.passes[which.pass as usize].queue.span(report.segment);
            let meaning = &traits.meanings[report.action];
            let is_for_vm = matches!(meaning, Meaning::Trapped | Meaning::Fallback(_));
            if !is_for_vm || span != waiting.span || self.work.trapped.len() == Batch::MOST {
                self.run_trapped(&mut waiting);
            }
            waiting.span = span;
            let shared = &mut self.loaded.emitters[which.emitter];
            match meaning {
                Meaning::Request(request) => self.take_request(which, span, request, report),
                Meaning::Fallback(reason) => waiting.reason = Some(reason),
                Meaning::Trapped => self.work.trapped.push(report.place),
                Meaning::Broken => remove_broken(shared, which.pass, span, report.place),
                Meaning::Untame => shared.states[span].is_untame = true,
                Meaning::Far => shared.wanted.far = true,
            }
        }
        self.run_trapped(&mut waiting);
        self.apply_writes(&waiting);
        self.work.launch = launch;
    }

    /// A pass that writes runs for one instance at a time.
    fn apply_writes(&mut self, waiting: &Waiting) {
        if let Err(error) = self.work.writes.apply(&waiting.traits.meanings, &mut self.loaded.script) {
            self.fail(self.loaded.spans.owners[waiting.span], waiting.which.emitter, error);
        }
    }

    fn take_request(&mut self, which: EmitterPass, span: SpanId, request: &Request, report: Report) {
        let number = self.loaded.spans.owners[span];
        let instance = &mut self.instances[number];
        let Loaded { effect, script, quota, .. } = self.loaded;
        match request {
            _ if !instance.heeds(which.emitter) => {}
            Request::Write { .. } | Request::Fold { .. } => {
                self.work.writes.add(report.action, request, report.operands, script);
            }
            Request::Print { line, place } => {
                let printed = script.captured.print(line, report.operands, *place, &mut script.vm);
                printed.unwrap_or_else(|error| self.fail(number, which.emitter, error));
            }
            Request::Play { name, at_particle, values, place } => {
                let origin = Origin::from_operands(*at_particle, report.operands);
                let values = values.fill(&mut report.operands[4..].iter(), &effect.schema.strings);
                match ChildPlay::new(&effect.schema, instance.scope, name, values, origin) {
                    Ok(play) => {
                        instance.script.outbox.particle = report.place as u32;
                        instance.script.outbox.play(play);
                        if which.pass == Pass::OnDeath {
                            self.work.dead_parents.push(Parent { span, place: report.place });
                        }
                        self.note_requests(which, number, usize::MAX);
                    }
                    Err(problem) => {
                        let error = script.vm.diagnostic(*place, problem);
                        self.fail(number, which.emitter, error);
                    }
                }
            }
            _ => {
                let first_emit = instance.script.outbox.emits.len();
                instance.script.outbox.particle = report.place as u32;
                instance.script.outbox.take(
                    request,
                    report.operands,
                    &effect.schema.strings,
                    quota,
                    &self.world.limits,
                );
                if which.pass == Pass::OnDeath && matches!(request, Request::Emit { .. }) && report.operands[0] >= 1.0 {
                    self.work.dead_parents.push(Parent { span, place: report.place });
                }
                self.note_requests(which, number, first_emit);
            }
        }
    }

    /// Fills in the paths of an instance's new `emit` calls.
    #[inline]
    fn trace_paths(&mut self, which: EmitterPass, number: usize, first_emit: usize) {
        let instance = &mut self.instances[number];
        let clock = Clock { now: now(which.pass, instance.steps), step: instance.step() };
        for emit in instance.script.outbox.emits.iter_mut().skip(first_emit) {
            let (Some(path), Origin::Particle { position, .. }) = (&mut emit.path, emit.origin) else { continue };
            let columns = &self.loaded.emitters[which.emitter].parts_for(which.pass).store.columns;
            let place = emit.particle as usize;
            let start = |axis: usize| columns.get(X + axis, place) - columns.get(MOVED_X + axis, place);
            if !matches!(which.pass, Pass::Spawn | Pass::Point) {
                path.travel = [0, 1].map(|axis| position[axis] - start(axis));
                path.seconds =
                    clock.age(columns.word(BORN, place), columns.get(AGE, place)).max(0.0).min(clock.step as f32);
            }
        }
    }

    /// Deals with what an emitter's rule has just put in an instance's outbox.
    #[inline]
    fn note_requests(&mut self, which @ EmitterPass { emitter, .. }: EmitterPass, number: usize, first_emit: usize) {
        self.trace_paths(which, number, first_emit);
        if self.loaded.effect.emitters[emitter].collision.is_some() {
            correct_requests(self, which, number, first_emit);
        }
        let instance = &mut self.instances[number];
        let shared = &mut self.loaded.emitters[emitter];
        place_requests(&self.loaded.effect, emitter, &shared.states[instance.span], instance, first_emit);
        let outbox = &mut instance.script.outbox;
        shared.counts.dropped = shared.counts.dropped.saturating_add(std::mem::take(&mut outbox.lost_births));
        if outbox.has_deliveries() {
            list(instance, number, &mut self.work.listed);
        }
    }

    /// Runs the rule in the VM for the particles of one instance that have been left to it.
    #[inline]
    fn run_trapped(&mut self, waiting: &mut Waiting) {
        if self.work.trapped.is_empty() {
            return;
        }
        let which = waiting.which;
        let number = self.loaded.spans.owners[waiting.span];
        self.loaded.has_trapped = true;
        self.apply_writes(waiting);
        if self.instances[number].heeds(which.emitter) && self.loaded.overrun.is_none() {
            let first_emit = self.instances[number].script.outbox.emits.len();
            let result = self.run_in_vm(which, number);
            self.instances[number].script.outbox.find_particles(first_emit, &self.work.trapped);
            self.note_requests(which, number, first_emit);
            match result {
                Ok(()) => self.note_fallback(which, waiting.reason.take()),
                Err(error) => self.fail(number, which.emitter, error),
            }
        }
        self.work.trapped.clear();
    }

    fn note_fallback(&mut self, EmitterPass { emitter, pass }: EmitterPass, reason: Option<&Refusal>) {
        let rule = pass.rule().expect("only a rule traps");
        let programs = &mut self.loaded.emitters[emitter].programs;
        let fallbacks = &mut programs.fallbacks[rule as usize];
        let vm = &self.loaded.script.vm;
        fallbacks.calls += self.work.trapped.len() as u64;
        match reason.or(programs.refusals[rule as usize].as_ref()) {
            _ if self.world.tier == Some(Tier::Lua) => {}
            Some(reason) => fallbacks.note(rule, reason, vm),
            None if !fallbacks.reasons.is_empty() => {}
            None => {
                let function = self.loaded.effect.emitters[emitter].rule(rule).expect("only a rule traps");
                let reason = "some of its particles do something that compiled code can't".into();
                fallbacks.note(rule, &Refusal { place: vm.place(function), reason }, vm);
            }
        }
    }

    fn run_in_vm(&mut self, EmitterPass { emitter, pass }: EmitterPass, number: usize) -> Result<(), Diagnostic> {
        let Loaded { effect, emitters, script, quota, budget, .. } = self.loaded;
        let instance = &mut self.instances[number];
        let shared = &mut emitters[emitter];
        let rule = pass.rule().expect("only a rule traps");
        let key = key(pass, &shared.states[instance.span], instance.steps);
        let span = if pass.is_packed() { ALL } else { instance.span };
        let clock = Clock { now: now(pass, instance.steps), step: instance.step() };
        let PassParts { store, programs, neighborhood, counts } = shared.parts_for(pass);
        let batch = Batch {
            emitter,
            rule,
            function: effect.emitters[emitter].rule(rule).expect("only a rule traps"),
            columns: &mut store.columns,
            places: &self.work.trapped,
            newborn: pass == Pass::FirstUpdate,
            collides: effect.emitters[emitter].collision.is_some(),
            clock,
            key,
            neighborhood: (rule == Rule::Update && neighborhood.is_some()).then_some(neighborhood),
        };
        if self.world.machine_code && programs.fallbacks[rule as usize].calls >= CALLS_BEFORE_MACHINE_CODE {
            let runner = programs.runners[rule as usize].as_mut();
            runner.into_iter().for_each(|runner| runner.generate_code(&mut script.vm, budget));
        }
        let context = &mut instance.context(self.world, quota, budget);
        let runner = script.vm.rule(&mut programs.runners[rule as usize], context, batch)?;

        // The same ends as the compiled pass has.
        for (row, &place) in self.work.trapped.iter().enumerate() {
            if rule == Rule::OnDeath {
                self.work.dead_parents.extend(runner.has_emitted(row).then_some(Parent { span, place }));
                continue;
            }
            let get = |column| store.columns.get(column, place);
            let is_old = || {
                clock
                    .age(store.columns.word(BORN, place), get(AGE))
                    .partial_cmp(&get(LIFETIME))
                    .is_none_or(|order| order.is_ge())
            };
            if rule == Rule::Update && !(get(X) + get(Y) + get(SCALE_X) + get(SCALE_Y) + get(SIZE)).is_finite() {
                store.set_live(span, place, false);
                counts.broken += 1;
            } else if runner.has_killed(row)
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
    shared.parts_for(pass).store.set_live(if pass.is_packed() { ALL } else { span }, place, false);
    shared.counts.broken += 1;
}

/// Puts the places of an emitter's new `emit` calls in the spaces of the emitters that they are for, and those of its
/// `play` calls in the world's.
#[inline]
fn place_requests(effect: &Effect, emitter: usize, state: &EmitterState, instance: &mut Instance, first_emit: usize) {
    let is_local = effect.emitters[emitter].local;
    let pose = instance.track.to;
    let place = |origin: &mut Origin, path: Option<&mut Path>, to_local: bool| {
        let Origin::Particle { position, u, strand } = origin else { return };
        let convert = |mut point: Vec2| {
            if let Some(beam) = state.beam.as_ref().filter(|beam| !beam.is_strung) {
                point = beam.strands[*strand as usize].place(*u, point);
            }
            match (is_local, to_local) {
                (true, false) => pose.to_world(point.as_dvec2()).as_vec2(),
                (false, true) => pose.to_local(point.as_dvec2()).as_vec2(),
                _ => point,
            }
        };
        let end = convert((*position).into());
        if let Some(path) = path {
            path.travel = (end - convert(Vec2::from(*position) - Vec2::from(path.travel))).into();
        }
        *position = end.into();
    };
    let outbox = &mut instance.script.outbox;
    for emit in outbox.emits.iter_mut().skip(first_emit) {
        place(&mut emit.origin, emit.path.as_mut(), effect.emitters[emit.emitter].local);
    }
    for play in outbox.plays.iter_mut().rev().take_while(|play| !play.is_placed) {
        place(&mut play.origin, None, false);
        play.is_placed = true;
    }
}
