//! A function is compiled once for each shape that the values it captures have had. This finds the right variant.

use super::script::Script;
use crate::{
    clock::Stopwatch,
    compile::{self, History, Refusal},
    effect::{Effect, FunctionId, KeySources, Keys},
    ir::{Changes, Id, Inputs, Uniforms},
    prefetch::prefetch_all,
    script::{Captures, InstanceContext},
    sim::state::Setup,
};

/// Most variants of one function. Shapes seen after that run in the VM.
const MOST_VARIANTS: usize = 32;
/// Compiling can itself find more in a table than it took to be there, and must then be done again.
const MOST_TRIES: usize = 3;

/// One emitter of one instance, as finding or making a variant needs it.
pub struct Site<'a, 'c> {
    pub setup: &'a Setup,
    pub effect: &'a Effect,
    pub emitter: usize,
    pub script: &'a mut Script,
    pub keys: &'a Keys,
    pub context: &'a mut InstanceContext<'c>,
}

/// One emitter of one instance, as calling any of its functions needs it. With the emitter's keys, it makes a [`Site`].
pub struct Caller<'a, 'c> {
    pub setup: &'a Setup,
    pub effect: &'a Effect,
    pub emitter: usize,
    pub script: &'a mut Script,
    pub context: &'a mut InstanceContext<'c>,
}

impl<'c> Caller<'_, 'c> {
    #[inline(always)]
    pub fn site<'b>(&'b mut self, keys: &'b Keys) -> Site<'b, 'c> {
        let Self { setup, effect, emitter, script, context } = self;
        Site { setup, effect, emitter: *emitter, script, keys, context }
    }
}

/// What a variant holds: something that is worked out from its uniform values.
pub trait Compiled: Sized {
    fn refresh(&mut self, uniforms: &Uniforms, changed: Changes);
}

/// What compiling gave.
pub struct Outcome<T> {
    pub compiled: Result<T, Refusal>,
    /// The conditions under which the outcome holds, whether it is code or a refusal.
    pub guards: Vec<(Id, f64)>,
    /// These compute the guards too.
    pub uniforms: Uniforms,
}

struct Variant<T> {
    outcome: Outcome<T>,
    captures: Option<Captures>,
    guards_hold: bool,
}

pub struct Variants<T> {
    /// The variant last used comes first.
    all: Vec<Variant<T>>,
    history: History,
}

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Self { all: Vec::new(), history: History::default() }
    }
}

impl Site<'_, '_> {
    #[inline(always)]
    fn inputs(&self) -> Inputs<'_> {
        Inputs {
            instance: &self.context.fields,
            params: self.context.params,
            keys: &self.keys.0,
            captured: self.script.captured.numbers(),
            arrays: self.script.captured.arrays(),
            captured_version: self.script.captured.version(),
        }
    }

    /// Calls `compile` with what it needs to read `function`, if there is one. A step isn't charged for that.
    #[cold]
    fn compile<T>(
        &mut self,
        function: Option<FunctionId>,
        history: &mut History,
        compile: impl FnOnce(KeySources, Option<compile::Context>) -> Outcome<T>,
    ) -> Variant<T> {
        let Script { vm, captured, compile_time, instructions_left, reads, .. } = self.script;
        let start = Stopwatch::start();
        compile_time.resume(start);
        vm.read_within(compile_time);
        let schema = &*self.effect.schema;
        let (instance, params, keys) = (&self.context.fields, self.context.params, &self.keys.0);
        let inputs = Inputs { instance, params, keys, captured: &[], arrays: &[], captured_version: 0 };
        let mut recorder = function.map(|function| captured.record(vm, function, &self.context.script.handle));
        let context = recorder.as_mut().map(|heap| compile::Context {
            heap,
            history,
            schema,
            emitter: self.emitter,
            inputs,
            limits: &self.setup.limits,
            budget: *compile_time,
            instructions_left,
        });
        let emitter = &self.effect.emitters[self.emitter];
        let names = &schema.emitters[self.emitter];
        let sources = KeySources { emitter, names, inputs, step: self.setup.step, allowances: Default::default() };
        let outcome = compile(sources, context);
        let captures = recorder.map(|recorder| recorder.finish());
        let reads = &mut reads[self.emitter];
        reads.fields |= outcome.uniforms.fields();
        reads.volatile |= captures.as_ref().is_some_and(Captures::are_volatile);
        compile_time.pause(Stopwatch::start());
        self.context.budget.extend(start.elapsed());
        Variant { outcome, captures, guards_hold: true }
    }
}

impl<T: Compiled> Variant<T> {
    /// Takes the site's inputs. False if the variant was compiled for other inputs.
    #[inline(always)]
    fn fits(&mut self, site: &mut Site) -> bool {
        let Script { vm, captured, .. } = site.script;
        vm.read_within(site.context.budget);
        if self.captures.as_mut().is_some_and(|captures| !captured.refresh(captures, vm, &site.context.script.handle)) {
            return false;
        }
        let changed = self.outcome.uniforms.update(&site.inputs());
        if changed != Changes::NONE {
            self.take_changes(changed);
        }
        self.guards_hold
    }

    fn take_changes(&mut self, changed: Changes) {
        let Outcome { compiled, guards, uniforms } = &mut self.outcome;
        self.guards_hold = guards.iter().all(|&(id, value)| uniforms.get(id).total_cmp(&value).is_eq());
        compiled.iter_mut().for_each(|compiled| compiled.refresh(uniforms, changed));
    }
}

/// There are too many variants, or no time to make another.
pub struct Exhausted;

impl<T: Compiled> Variants<T> {
    /// Makes the variant that suits `site` the [current](Self::current) one, with its inputs set. If `must_compile`,
    /// the oldest variant makes way for a new one.
    #[inline(always)]
    pub fn select(
        &mut self,
        site: &mut Site,
        function: Option<FunctionId>,
        must_compile: bool,
        compile: impl Fn(KeySources, Option<compile::Context>) -> Outcome<T>,
    ) -> Result<(), Exhausted> {
        if self.all.first_mut().is_some_and(|variant| variant.fits(site)) {
            return Ok(());
        }
        if self.find_another(site) { Ok(()) } else { self.add(site, function, must_compile, compile) }
    }

    #[cold]
    fn add(
        &mut self,
        site: &mut Site,
        function: Option<FunctionId>,
        must_compile: bool,
        compile: impl Fn(KeySources, Option<compile::Context>) -> Outcome<T>,
    ) -> Result<(), Exhausted> {
        for _ in 0..MOST_TRIES {
            if !must_compile && (self.all.len() == MOST_VARIANTS || site.script.compile_time.ran_out()) {
                break;
            }
            self.all.truncate(MOST_VARIANTS - 1);
            self.all.insert(0, site.compile(function, &mut self.history, &compile));
            if self.all[0].fits(site) {
                return Ok(());
            }
        }
        Err(Exhausted)
    }

    #[inline(never)]
    fn find_another(&mut self, site: &mut Site) -> bool {
        let found = self.all.iter_mut().skip(1).position(|variant| variant.fits(site));
        found.inspect(|found| self.all[..found + 2].rotate_right(1)).is_some()
    }

    /// # Panics
    /// If no variant has been selected.
    #[inline(always)]
    pub fn current(&mut self) -> Result<&mut T, &mut Refusal> {
        self.all[0].outcome.compiled.as_mut()
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch_all(&self.all[..self.all.len().min(1)]);
    }

    /// The current variant, if there is one and it is compiled.
    pub fn compiled(&self) -> Option<&T> {
        self.all.first()?.outcome.compiled.as_ref().ok()
    }
}
