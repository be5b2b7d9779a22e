//! An emitter's compiled programs. Each job has a variant for every shape that the captured values have had.

use std::time::{Duration, Instant};

use rand::{SeedableRng, rngs::SmallRng};

use super::{Loaded, Tier, World};
use crate::{
    Diagnostic,
    compile::{self, Refusal, Request, Rule},
    effect::{Effect, FunctionId, Keys, Lowering, Outbox, Pass},
    ir::{Input, Inputs, Node, Program},
    script::{Budget, Captures, Handle, Spending, Turn, Vm},
    simd::Kernel,
};

/// Most variants of one job. Shapes seen after that run in the VM.
const MOST_VARIANTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    Pass(Pass),
    Key(FunctionId),
}

pub struct Variant {
    pub kernel: Kernel,
    pub requests: Vec<Request>,
    /// Whether its params are all that it reads of an instance.
    pub goes_by_params: bool,
    captures: Option<Captures>,
    /// If there is one, the kernel holds only the guards under which the function was refused.
    refusal: Option<Refusal>,
}

#[derive(Default)]
pub struct Programs {
    /// Each job's variants, the last used first.
    jobs: Vec<(Job, Vec<Variant>)>,
    /// By rule: why it last ran in the VM, if it did.
    pub refusals: [Option<Refusal>; 4],
}

/// What finding or making a variant needs.
pub struct Site<'a, 't> {
    pub world: &'a World,
    pub effect: &'a Effect,
    pub index: usize,
    pub vm: &'a mut Vm,
    pub keys: &'a Keys,
    pub turn: &'a mut Turn<'t>,
    pub compile_time: &'a mut Duration,
}

impl Site<'_, '_> {
    #[inline]
    fn fits(&self, variant: &mut Variant) -> bool {
        if !variant.captures.as_mut().is_none_or(|captures| self.vm.refresh(captures, self.turn.handle)) {
            return false;
        }
        let captured = variant.captures.as_ref().map_or(&[][..], |captures| &captures.values);
        variant.kernel.prepare(&Inputs {
            instance: &self.turn.fields,
            params: self.turn.params,
            keys: &self.keys.0,
            captured,
        })
    }

    #[cold]
    fn compile(&mut self, job: Job, function: Option<FunctionId>) -> Variant {
        let (start, schema) = (Instant::now(), &*self.effect.schema);
        let inputs =
            Inputs { instance: &self.turn.fields, params: self.turn.params, keys: &self.keys.0, captured: &[] };
        let (mut program, mut requests) = (Program::new(), Vec::new());
        let mut recorder = function.map(|function| self.vm.record(function, self.turn.handle));
        let deadline = Budget::new(start, *self.compile_time, Spending::Loading).deadline;
        let context = recorder.as_mut().map(|heap| compile::Context {
            heap,
            schema,
            emitter: self.index,
            inputs,
            limits: &self.world.limits,
            deadline,
        });
        let refused = match job {
            Job::Key(_) => context.map_or(Ok(()), |context| compile::key(context, &mut program)),
            Job::Pass(pass) => {
                let (emitter, names) = (&self.effect.emitters[self.index], &schema.emitters[self.index]);
                Lowering { emitter, names, inputs, step: self.world.step }.lower(
                    pass,
                    &mut program,
                    |program, mut particle, dt| {
                        if let Some((context, rule)) = context.zip(pass.rule()) {
                            (particle, requests) = compile::rule(context, program, rule, particle, dt)?;
                        }
                        Ok(particle)
                    },
                )
            }
        };
        if refused.is_err() {
            program = Program { graph: program.graph, guards: program.guards, ..Program::new() };
        }
        let captures = recorder.map(|recorder| recorder.finish());
        let reads_instance = |id| matches!(program.graph.node(id), Node::Input(Input::Instance(_) | Input::Key(_)));
        let goes_by_params =
            !program.graph.ids().any(reads_instance) && !captures.as_ref().is_some_and(Captures::reads_state);
        let variant =
            Variant { kernel: Kernel::new(&program), requests, goes_by_params, captures, refusal: refused.err() };
        *self.compile_time = self.compile_time.saturating_sub(start.elapsed());
        self.turn.budget.deadline += start.elapsed();
        variant
    }
}

impl Programs {
    /// The variant for a job, with its inputs set. `None` if its function must run in the VM.
    #[inline]
    pub fn find(&mut self, job: Job, site: &mut Site) -> Result<Option<&Variant>, Diagnostic> {
        let (rule, function) = match job {
            Job::Pass(pass) => (pass.rule(), pass.rule().and_then(|rule| site.effect.emitters[site.index].rule(rule))),
            Job::Key(function) => (None, Some(function)),
        };
        if function.is_some() && site.world.tier == Some(Tier::Lua) {
            return Ok(None);
        }
        let slot = self.jobs.iter().position(|known| known.0 == job).unwrap_or_else(|| {
            self.jobs.push((job, Vec::new()));
            self.jobs.len() - 1
        });
        let variants = &mut self.jobs[slot].1;
        let forced = site.world.tier == Some(Tier::Simd) && rule.is_some();
        let mut exhausted = None;
        match variants.iter_mut().position(|variant| site.fits(variant)) {
            Some(0) => {}
            Some(found) => variants[..=found].rotate_right(1),
            None if let Some(function) = function
                && !forced
                && (variants.len() == MOST_VARIANTS || site.compile_time.is_zero()) =>
            {
                let reason = "the types, functions or loop counts that it depends on keep changing";
                exhausted = Some(function).map(|function| (site.vm.place(function), reason));
            }
            None => {
                variants.truncate(MOST_VARIANTS - 1);
                variants.insert(0, site.compile(job, function));
            }
        }
        let Some((rule, function)) = rule.zip(function) else {
            return Ok(variants.first().filter(|variant| exhausted.is_none() && variant.refusal.is_none()));
        };
        let refusal =
            exhausted.or_else(|| variants[0].refusal.as_ref().map(|refusal| (refusal.place, &*refusal.reason)));
        let reported = &mut self.refusals[rule as usize];
        let Some((mut place, reason)) = refusal else {
            *reported = None;
            return Ok(variants.first());
        };
        if place.file == compile::PRELUDE {
            place = site.vm.place(function);
        }
        if reported.as_ref().is_none_or(|known| known.place != place) {
            *reported = Some(Refusal { place, reason: reason.to_owned() });
        }
        match forced {
            true => {
                Err(site.vm.diagnostic(place, format!("{} can't be compiled for the simd tier: {reason}", rule.name())))
            }
            false => Ok(None),
        }
    }
}

impl Loaded {
    /// Compiles the rules for an instance with nothing set, which is usually the variant that real ones need.
    pub(super) fn compile_ahead(&mut self, world: &World) {
        let (mut handle, mut outbox, params) = (Handle::default(), Outbox::default(), self.effect.defaults.clone());
        let budget = Budget::new(Instant::now(), world.limits.load_time, Spending::Loading);
        let rng = &mut SmallRng::seed_from_u64(0);
        let mut turn =
            Turn { handle: &mut handle, fields: [0.0; 12], params: &params, rng, outbox: &mut outbox, budget };
        // A rule that can't be forced to compile may yet do so once `start` has run, so that error waits for a step.
        let _ = self.compile_for(world, &mut turn);
        self.warm = false;
    }

    /// Compiles every rule, so that none is compiled in the middle of play and each one's tier is known.
    pub(super) fn compile_for(&mut self, world: &World, turn: &mut Turn) -> Result<(), Diagnostic> {
        let Self { effect, vm, emitters, compile_time, .. } = self;
        for (index, running) in emitters.iter_mut().enumerate() {
            for rule in Rule::ALL.into_iter().filter(|&rule| effect.emitters[index].rule(rule).is_some()) {
                let pass = if rule == Rule::Update {
                    Pass::Advance { newborn: false, spinning: false }
                } else {
                    Pass::Alone(rule)
                };
                let mut site = Site { world, effect, index, vm, keys: &running.keys, turn, compile_time };
                running.programs.find(Job::Pass(pass), &mut site)?;
            }
        }
        self.warm = true;
        Ok(())
    }
}
