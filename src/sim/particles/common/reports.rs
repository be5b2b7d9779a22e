//! Acts on what a pass has reported, and runs its rule in the VM for the particles that have trapped.

use glam::Vec2;

use super::{columns::age_of, pass::PassTarget, spawn_buffer::ALL, step::EmitterStep};
use crate::{
    Diagnostic,
    backend::Report,
    compile::{Refusal, Request, Rule},
    effect::{ChildPlay, FunctionId, Meaning, Origin, Pass, Path},
    ir::{Clock, column::*},
    script::Batch,
    sim::{
        code::{Programs, Traits, pass_key, pass_time},
        state::Tier,
    },
    store::SpanId,
};

/// A rule that the VM has run this often is worth machine code. A rule that only fails there never gets so far.
const CALLS_BEFORE_MACHINE_CODE: u64 = 2000;
/// Acting on a report can take far longer than making it, so the time is checked after this many.
const REPORTS_PER_CHECK: usize = 128;

/// Goes through the reports of one launch.
struct ReportReader<'a, 's, T> {
    step: &'a mut EmitterStep<'s>,
    target: &'a mut T,
    pass: Pass,
    traits: &'a Traits,
    /// The span of the instance whose reports are being read.
    span: SpanId,
    /// Why that instance's particles have trapped, if that is known.
    reason: Option<&'a Refusal>,
}

/// Takes the last launch's reports in order, so that what the VM asks for comes in its place among the rest.
pub fn take_reports(traits: &Traits, step: &mut EmitterStep, target: &mut impl PassTarget, pass: Pass) {
    let launch = std::mem::take(&mut step.work.launch);
    let mut reader = ReportReader { step, target, pass, traits, span: 0, reason: None };
    for (taken, report) in (1usize..).zip(launch.reports()) {
        if taken.is_multiple_of(REPORTS_PER_CHECK) && reader.is_out_of_time() {
            break;
        }
        reader.take(report);
    }
    reader.run_trapped();
    reader.apply_writes();
    step.work.launch = launch;
}

impl<T: PassTarget> ReportReader<'_, '_, T> {
    #[inline]
    fn take(&mut self, report: Report) {
        let span = self.step.code.programs.queue(self.pass).span(report.segment);
        let meaning = &self.traits.meanings[report.action];
        let is_for_vm = matches!(meaning, Meaning::Trapped | Meaning::Fallback(_));
        if !is_for_vm || span != self.span || self.step.work.trapped.len() == Batch::MOST {
            self.run_trapped();
        }
        self.span = span;
        match meaning {
            Meaning::Request(request) => self.take_request(request, report),
            Meaning::Fallback(reason) => self.reason = Some(reason),
            Meaning::Trapped => self.step.work.trapped.push(report.place),
            // The particle's life has ended, but it gets no `on_death`.
            Meaning::Broken => {
                let span = if self.pass.is_packed() { ALL } else { span };
                self.target.store_for(self.pass).0.set_live(span, report.place, false);
                self.step.counts.broken += 1;
            }
            Meaning::NearOverflow => self.step.states[span].needs_rebase = true,
            Meaning::Far => self.step.code.wanted.far = true,
        }
    }

    /// Whether the pass has a rule, and the effect has passed its time limit, which is then noted.
    fn is_out_of_time(&mut self) -> bool {
        let EmitterStep { emitter, script, effect_state, .. } = &mut *self.step;
        let function = self.pass.rule().and_then(|rule| emitter.rule(rule));
        let Some(function) = function.filter(|_| effect_state.time_budget.is_spent()) else { return false };
        let error = script.vm.out_of_time(script.vm.place(function), &effect_state.time_budget);
        effect_state.overrun.get_or_insert(error);
        true
    }

    /// A pass that writes outside itself runs for one instance at a time.
    fn apply_writes(&mut self) {
        if let Err(error) = self.step.work.writes.apply(&self.traits.meanings, self.step.script) {
            self.step.fail(self.step.instances.number_of(self.span), error);
        }
    }

    fn take_request(&mut self, request: &Request, report: Report) {
        let step = &mut *self.step;
        let number = step.instances.number_of(self.span);
        let instance = step.instances.get_mut(number);
        let (schema, script) = (&step.effect.schema, &mut *step.script);
        let dead_parent = (self.pass == Pass::OnDeath).then_some((self.span, report.place));
        match request {
            _ if !instance.takes_reports_of(step.index) => {}
            Request::Write { .. } | Request::Fold { .. } => {
                step.work.writes.add(report.action, request, report.operands, script);
            }
            Request::Print { line, place } => {
                let printed = script.captured.print(line, report.operands, *place, &mut script.vm);
                printed.unwrap_or_else(|error| step.fail(number, error));
            }
            Request::Play { name, at_particle, values, place } => {
                let origin = Origin::from_operands(*at_particle, report.operands);
                let values = values.fill(&mut report.operands[4..].iter(), &schema.strings);
                match ChildPlay::new(schema, instance.scope, name, values, origin) {
                    Ok(play) => {
                        instance.script.outbox.particle = report.place as u32;
                        instance.script.outbox.play(play);
                        step.work.dead_parents.extend(dead_parent);
                        self.finish_requests(number, usize::MAX);
                    }
                    Err(problem) => step.fail(number, step.script.vm.diagnostic(*place, problem)),
                }
            }
            _ => {
                let outbox = &mut instance.script.outbox;
                let first_emit = outbox.emits.len();
                outbox.particle = report.place as u32;
                let quota = &mut step.effect_state.quota;
                outbox.take(request, report.operands, &schema.strings, quota, &step.world.limits);
                if matches!(request, Request::Emit { .. }) && report.operands[0] >= 1.0 {
                    step.work.dead_parents.extend(dead_parent);
                }
                self.finish_requests(number, first_emit);
            }
        }
    }

    /// Completes what the rule has just put in an instance's outbox, whose new `emit` calls start at `first_emit`.
    #[inline]
    fn finish_requests(&mut self, number: usize, first_emit: usize) {
        if !matches!(self.pass, Pass::Spawn | Pass::Point) {
            self.trace_paths(number, first_emit);
        }
        self.target.correct_requests(self.step, self.pass, number, first_emit);
        self.place_requests(number, first_emit);
        let EmitterStep { instances, counts, work, .. } = self.step;
        let instance = instances.get_mut(number);
        counts.dropped = counts.dropped.saturating_add(std::mem::take(&mut instance.script.outbox.lost_births));
        if instance.script.outbox.has_deliveries() {
            work.list(instance, number);
        }
    }

    /// Fills in the paths of an instance's new `emit` calls.
    #[inline]
    fn trace_paths(&mut self, number: usize, first_emit: usize) {
        let instance = self.step.instances.get_mut(number);
        let clock = Clock { now: pass_time(self.pass, instance.steps), step: instance.step() };
        for emit in instance.script.outbox.emits.iter_mut().skip(first_emit) {
            let (Some(path), Origin::Particle { position, .. }) = (&mut emit.path, emit.origin) else { continue };
            let columns = &self.target.store_for(self.pass).0.columns;
            let place = emit.particle as usize;
            let start = |axis: usize| columns.get(X + axis, place) - columns.get(MOVED_X + axis, place);
            path.travel = [0, 1].map(|axis| position[axis] - start(axis));
            path.seconds = age_of(columns, place, clock).max(0.0).min(clock.step as f32);
        }
    }

    /// Puts the places of the new `emit` calls in the spaces of the emitters that they are for, and the places of the
    /// new `play` calls in world space.
    #[inline]
    fn place_requests(&mut self, number: usize, first_emit: usize) {
        let is_local = self.step.emitter.local;
        let instance = self.step.instances.get_mut(number);
        let pose = instance.track.to;
        let place = |origin: &mut Origin, path: Option<&mut Path>, to_local: bool| {
            let Origin::Particle { position, u, strand } = origin else { return };
            let convert = |point: Vec2| {
                let point = self.target.in_emitter_space(self.span, *u, *strand, point);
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
            place(&mut emit.origin, emit.path.as_mut(), self.step.effect.emitters[emit.emitter].local);
        }
        for play in outbox.plays.iter_mut().rev().take_while(|play| !play.is_placed) {
            place(&mut play.origin, None, false);
            play.is_placed = true;
        }
    }

    /// Runs the rule in the VM for the particles of one instance that have trapped.
    #[inline(always)]
    fn run_trapped(&mut self) {
        if !self.step.work.trapped.is_empty() {
            self.run_batch();
        }
    }

    #[inline(never)]
    fn run_batch(&mut self) {
        let rule = self.pass.rule().expect("only a rule traps");
        let function = self.step.emitter.rule(rule).expect("only a rule traps");
        let number = self.step.instances.number_of(self.span);
        self.step.effect_state.has_trapped = true;
        self.apply_writes();
        if self.step.instances[number].takes_reports_of(self.step.index) && self.step.effect_state.overrun.is_none() {
            let first_emit = self.step.instances[number].script.outbox.emits.len();
            let result = self.run_in_vm(rule, function, number);
            self.step.instances.get_mut(number).script.outbox.find_particles(first_emit, &self.step.work.trapped);
            self.finish_requests(number, first_emit);
            match result {
                Ok(()) => self.note_fallback(rule, function),
                Err(error) => self.step.fail(number, error),
            }
        }
        self.step.work.trapped.clear();
    }

    fn note_fallback(&mut self, rule: Rule, function: FunctionId) {
        let programs = &mut self.step.code.programs;
        let fallbacks = &mut programs.fallbacks[rule as usize];
        let vm = &self.step.script.vm;
        fallbacks.calls += self.step.work.trapped.len() as u64;
        match self.reason.take().or(programs.refusals[rule as usize].as_ref()) {
            _ if self.step.world.tier == Some(Tier::Lua) => {}
            Some(reason) => fallbacks.note(rule, reason, vm),
            None if !fallbacks.reasons.is_empty() => {}
            None => {
                let reason = "some of its particles do something that compiled code can't".into();
                fallbacks.note(rule, &Refusal { place: vm.place(function), reason }, vm);
            }
        }
    }

    fn run_in_vm(&mut self, rule: Rule, function: FunctionId, number: usize) -> Result<(), Diagnostic> {
        let (step, pass) = (&mut *self.step, self.pass);
        let instance = step.instances.get_mut(number);
        let span = if pass.is_packed() { ALL } else { instance.span };
        let clock = Clock { now: pass_time(pass, instance.steps), step: instance.step() };
        let (store, neighborhood) = self.target.store_for(pass);
        let batch = Batch {
            emitter: step.index,
            rule,
            function,
            columns: &mut store.columns,
            places: &step.work.trapped,
            newborn: pass == Pass::FirstUpdate,
            collides: step.emitter.collision.is_some(),
            clock,
            key: pass_key(pass, &step.states[instance.span], instance.steps),
            neighborhood: neighborhood.filter(|kept| rule == Rule::Update && kept.is_some()),
        };
        let Programs { runners, fallbacks, .. } = &mut step.code.programs;
        let runner = &mut runners[rule as usize];
        if step.world.machine_code && fallbacks[rule as usize].calls >= CALLS_BEFORE_MACHINE_CODE {
            let budget = &mut step.effect_state.time_budget;
            runner.iter_mut().for_each(|runner| runner.generate_code(&mut step.script.vm, budget));
        }
        let context = &mut instance.context(step.world, step.effect_state);
        let runner = step.script.vm.rule(runner, context, batch)?;

        // Lives end here for the same reasons as in the compiled pass.
        for (row, &place) in step.work.trapped.iter().enumerate() {
            if rule == Rule::OnDeath {
                step.work.dead_parents.extend(runner.has_emitted(row).then_some((span, place)));
                continue;
            }
            let get = |column| store.columns.get(column, place);
            let is_old =
                || age_of(&store.columns, place, clock).partial_cmp(&get(LIFETIME)).is_none_or(|it| it.is_ge());
            if rule == Rule::Update && !(get(X) + get(Y) + get(SCALE_X) + get(SCALE_Y) + get(SIZE)).is_finite() {
                store.set_live(span, place, false);
                step.counts.broken += 1;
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
