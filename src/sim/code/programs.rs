//! An emitter's passes: for each, its compiled variants and the queue that waits for one variant.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    selection::Passes,
    variants::{Compiled, Outcome, Site, Variants},
};
use crate::{
    Diagnostic,
    backend::{Bindings, Kernel, Mode, Queue},
    compile::{self, CompiledRule, Place, Refusal, Request, Rule},
    effect::{Allowances, KeySources, Meaning, Pass, lower},
    ir::{Changes, Id, LoopId, Node, Program, Uniforms, column, given},
    script::{Runner, Vm},
    sim::state::Tier,
    threads::on_host_thread,
};

/// Words that a pass is given: the clock and a random key, or for a rebase, the clock and the old forces.
pub const GIVEN: usize = 3;
const GIVEN_TO_REBASE: usize = 5;
/// The most reasons that are kept for one rule's running in the VM.
const MOST_REASONS: usize = 8;

/// What the simulation needs to know of a kernel.
pub struct Traits {
    /// What each of its actions means.
    pub meanings: Vec<Meaning>,
    pub loop_places: BTreeMap<LoopId, Place>,
    pub has_requests: bool,
    pub has_queries: bool,
    pub draws: bool,
    /// Whether the kernel may leave some particles to the VM.
    pub may_trap: bool,
    /// Whether the kernel must run in its turn among all that Lua does.
    pub is_ordered: bool,
    pub may_write_lifetime: bool,
    /// How many times the pass's rule had been compiled before.
    pub earlier_compilations: usize,
}

pub struct PassProgram {
    pub bindings: Bindings,
    pub traits: Arc<Traits>,
}

impl Compiled for PassProgram {
    fn refresh(&mut self, uniforms: &Uniforms, changed: Changes) {
        self.bindings.refresh(uniforms, changed);
    }
}

#[derive(Default)]
pub struct PassState {
    variants: Variants<PassProgram>,
    /// The pass with its whole rule left to the VM, and whether that form is selected.
    for_vm: Variants<PassProgram>,
    uses_vm: bool,
    pub queue: Queue,
    /// The traits of the queue's kernel.
    pub traits: Option<Arc<Traits>>,
}

#[derive(Default)]
pub struct Programs {
    pub passes: [PassState; Pass::ALL.len()],
    /// By rule: why the rule is in the VM now, if it is; the times that it has run there; and the Lua loop that runs
    /// it.
    pub refusals: [Option<Refusal>; Rule::ALL.len()],
    pub fallbacks: [Fallbacks; Rule::ALL.len()],
    pub runners: [Option<Runner>; Rule::ALL.len()],
    pub allowances: Allowances,
    /// The passes that have ever been selected. The memory of the others need not be fetched.
    used: Passes,
}

impl PassState {
    /// The selected program, and the queue.
    #[inline(always)]
    pub fn selected(&mut self) -> (&PassProgram, &mut Queue) {
        let variants = if self.uses_vm { &mut self.for_vm } else { &mut self.variants };
        (variants.current().expect("a refused variant is never selected"), &mut self.queue)
    }

    /// The selected program, if any has been selected and it is compiled.
    pub fn current(&self) -> Option<&PassProgram> {
        self.variants.compiled().filter(|_| !self.uses_vm)
    }

    /// Adds a segment for the selected program.
    #[inline(always)]
    pub fn enqueue<const WORDS: usize>(&mut self, span: usize, given: impl FnOnce(&Traits) -> [u32; WORDS]) {
        let variants = if self.uses_vm { &mut self.for_vm } else { &mut self.variants };
        let program = variants.current().expect("a refused variant is never selected");
        if self.queue.is_empty() && self.traits.as_ref().is_none_or(|last| !Arc::ptr_eq(last, &program.traits)) {
            self.traits = Some(program.traits.clone());
        }
        self.queue.push(span, given(&program.traits), &program.bindings);
    }
}

impl Programs {
    #[inline(always)]
    pub fn queue(&self, pass: Pass) -> &Queue {
        &self.passes[pass as usize].queue
    }

    pub fn clear_queues(&mut self) {
        self.used.numbers().for_each(|pass| self.passes[pass].queue.clear_segments());
    }

    /// Starts to fetch what recording an instance and launching its passes will read.
    #[inline]
    pub fn prefetch(&self) {
        for PassState { variants, queue, .. } in self.used.numbers().map(|pass| &self.passes[pass]) {
            variants.prefetch();
            queue.prefetch();
        }
    }

    /// Selects the program for a pass at `site`, and sets its inputs.
    ///
    /// # Errors
    /// If the rule can't be compiled, and the host has asked that every rule be.
    #[inline(always)]
    pub fn select(&mut self, pass: Pass, site: &mut Site) -> Result<(), Diagnostic> {
        self.used = self.used.with(pass, true);
        let state = &mut self.passes[pass as usize];
        let function = pass.rule().and_then(|rule| site.effect.emitters[site.emitter].rule(rule));
        let tier = if function.is_some() { site.setup.tier } else { Some(Tier::Simd) };
        let allowances = self.allowances;
        let compile = |sources: KeySources, context: Option<compile::Context>| {
            compile_pass(pass, KeySources { allowances, ..sources }, context, false)
        };
        let found = tier != Some(Tier::Lua) && state.variants.select(site, function, tier.is_some(), compile).is_ok();
        if !(found && state.variants.current().is_ok()) {
            return self.select_vm(pass, found, site);
        }
        if std::mem::take(&mut state.uses_vm) {
            pass.rule().into_iter().for_each(|rule| self.refusals[rule as usize] = None);
        }
        Ok(())
    }

    /// `is_refused` says that there is a variant for the site, which says why it isn't compiled.
    #[inline(never)]
    fn select_vm(&mut self, pass: Pass, is_refused: bool, site: &mut Site) -> Result<(), Diagnostic> {
        let state = &mut self.passes[pass as usize];
        state.uses_vm = true;
        _ = state.for_vm.select(site, None, true, |sources, _| {
            compile_pass(pass, KeySources { allowances: self.allowances, ..sources }, None, true)
        });
        let rule = pass.rule().expect("only a rule is refused");
        let function = site.effect.emitters[site.emitter].rule(rule).expect("only a rule is refused");
        if site.setup.tier == Some(Tier::Lua) {
            return Ok(());
        }

        let vm = &site.script.vm;
        let refusal = is_refused.then(|| state.variants.current().err()).flatten();
        let place = refusal.as_ref().map(|refusal| refusal.place).filter(|place| place.file != compile::PRELUDE);
        let place = place.unwrap_or(vm.place(function));
        let reason = refusal
            .map_or("the types, strings or functions that it depends on keep changing", |refusal| &refusal.reason);
        let reported = &mut self.refusals[rule as usize];
        if reported.as_ref().is_none_or(|known| known.place != place) {
            *reported = Some(Refusal { place, reason: reason.to_owned() });
        }
        match site.setup.tier {
            Some(tier) => {
                let tier = if tier == Tier::Gpu { "gpu" } else { "simd" };
                Err(vm.diagnostic(place, format!("{} can't be compiled for the {tier} tier: {reason}", rule.name())))
            }
            None => Ok(()),
        }
    }

    /// From now on, compiles the passes with these allowances. They must be selected again.
    pub fn allow(&mut self, new: Allowances) {
        let old = std::mem::replace(&mut self.allowances, new);
        for (pass, state) in Pass::ALL.into_iter().zip(&mut self.passes) {
            let moves = (Pass::Rebase as usize..=Pass::FirstUpdate as usize).contains(&(pass as usize));
            let gives_births = matches!(pass, Pass::Keys | Pass::FirstMotion | Pass::FirstUpdate);
            if new.time_scale != old.time_scale || moves && new.far != old.far || gives_births && new.flip != old.flip {
                state.variants = Variants::default();
                state.for_vm = Variants::default();
            }
        }
    }

    /// Compiles every rule, so that none is compiled in the middle of play and each rule's tier is known.
    pub fn compile_rules(&mut self, site: &mut Site) -> Result<(), Diagnostic> {
        for (rule, pass) in
            Rule::ALL.into_iter().zip([Pass::Spawn, Pass::Update, Pass::OnDeath, Pass::Point, Pass::OnCollide])
        {
            if site.effect.emitters[site.emitter].rule(rule).is_some() {
                self.select(pass, site)?;
            }
        }
        Ok(())
    }
}

fn compile_pass(
    pass: Pass,
    sources: KeySources,
    mut context: Option<compile::Context>,
    in_vm: bool,
) -> Outcome<PassProgram> {
    let mut program = Program::new();
    let mut loop_places = BTreeMap::new();
    let earlier_compilations = context.as_ref().map_or(0, |context| context.history.compilations());
    let lowered =
        lower(pass, sources, &mut program, &mut |program, particle, dt| match context.take().zip(pass.rule()) {
            Some((context, rule)) => compile::rule(context, program, rule, particle, dt)
                .inspect(|compiled| loop_places.clone_from(&compiled.loop_places)),
            None => {
                program.trap = if in_vm { Id::TRUE } else { Id::FALSE };
                Ok(CompiledRule::new(particle))
            }
        });
    let guards = std::mem::take(&mut program.guards);
    let guarded = guards.iter().map(|guard| guard.0);
    let meanings = match lowered {
        Ok(meanings) => meanings,
        Err(refusal) => {
            return Outcome { uniforms: Uniforms::new(&program.graph, guarded), guards, compiled: Err(refusal) };
        }
    };
    let mode = match pass {
        _ if pass.is_packed() => Mode::Packed,
        Pass::OnDeath => Mode::Ended,
        _ => Mode::Living,
    };
    let may_trap = program.trap != Id::FALSE;
    let in_vm = program.trap == Id::TRUE;
    let may_write_lifetime = may_trap || program.stores.iter().any(|store| store.0 == column::LIFETIME);
    let has_queries = program.graph.ids().any(|id| matches!(program.graph.node(id), Node::Query(..)));
    let kernel = Kernel::new(program, mode, if pass == Pass::Rebase { GIVEN_TO_REBASE } else { GIVEN });
    let requests =
        || meanings.iter().filter_map(|it| if let Meaning::Request(request) = it { Some(request) } else { None });
    let traits = Traits {
        has_requests: requests().next().is_some(),
        is_ordered: in_vm || requests().any(Request::is_ordered),
        draws: kernel.reads_given(given::KEY_LOW),
        has_queries,
        meanings,
        loop_places,
        may_trap,
        may_write_lifetime,
        earlier_compilations,
    };
    let (bindings, uniforms) = Bindings::new(kernel, guarded);
    Outcome { compiled: Ok(PassProgram { bindings, traits: Arc::new(traits) }), guards, uniforms }
}

/// The times that one rule has run in the VM.
#[derive(Default)]
pub struct Fallbacks {
    /// One reason for each line of the script.
    pub reasons: Vec<Refusal>,
    /// The calls that the VM has made of the rule.
    pub calls: u64,
}

impl Fallbacks {
    /// Keeps and logs a reason for which the rule has run in the VM, unless its line is known.
    pub fn note(&mut self, rule: Rule, reason: &Refusal, vm: &Vm) {
        if self.reasons.len() < MOST_REASONS
            && self.reasons.iter().all(|known| known.place != reason.place)
            && !vm.is_muted()
        {
            let warning = tier_warning(rule, reason, vm);
            on_host_thread(|| log::warn!(target: "moonspark::tier", "warning: {warning}"));
            self.reasons.push(reason.clone());
        }
    }
}

pub fn tier_warning(rule: Rule, Refusal { place, reason }: &Refusal, vm: &Vm) -> Diagnostic {
    vm.diagnostic(*place, format!("{} runs in the Lua VM, which is much slower: {reason}", rule.name()))
}
