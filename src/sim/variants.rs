//! A function is compiled once for each shape that the values it captures have had. This finds the right variant.

use super::world::World;
use crate::{
    clock::{Budget, Stopwatch},
    compile::{self, Refusal},
    effect::{Effect, FunctionId, KeySources, Keys},
    ir::{Changes, Id, Inputs, Uniforms},
    script::{CapturedValues, Captures, InstanceContext, Vm},
};

/// Most variants of one function. Shapes seen after that run in the VM.
const MOST_VARIANTS: usize = 32;

/// An effect's VM, and what compiling its functions keeps.
pub struct Script {
    pub vm: Vm,
    pub captured: CapturedValues,
    /// What is left of its time for compiling. It is paused.
    pub compile_time: Budget,
    /// By emitter, the instance's fields that any of its variants reads.
    pub fields_read: Vec<Vec<usize>>,
}

/// One emitter of one instance, as finding or making a variant needs it.
pub struct Site<'a, 'c> {
    pub world: &'a World,
    pub effect: &'a Effect,
    pub emitter: usize,
    pub script: &'a mut Script,
    pub keys: &'a Keys,
    pub context: &'a mut InstanceContext<'c>,
}

/// What a variant holds: something that is worked out from its uniform values.
pub trait Compiled: Sized {
    fn refresh(&mut self, uniforms: &Uniforms, changed: Changes);
}

/// What compiling gave.
pub struct Outcome<T> {
    pub compiled: Result<T, Refusal>,
    /// If it was refused, these are the guards under which it was.
    pub guards: Vec<(Id, f64)>,
    /// It computes the guards too.
    pub uniforms: Uniforms,
}

struct Variant<T> {
    outcome: Outcome<T>,
    captures: Option<Captures>,
    guards_hold: bool,
}

/// The last used comes first.
pub struct Variants<T>(Vec<Variant<T>>);

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Self(Vec::new())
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
            arrays: &[],
            captured_version: self.script.captured.version(),
        }
    }

    /// Calls `compile` with what it needs to read `function`, if there is one. A step isn't charged for that.
    #[cold]
    fn compile<T>(
        &mut self,
        function: Option<FunctionId>,
        compile: impl FnOnce(KeySources, Option<compile::Context>) -> Outcome<T>,
    ) -> Variant<T> {
        let Script { vm, captured, compile_time, fields_read } = self.script;
        let start = Stopwatch::start();
        compile_time.resume(start);
        let schema = &*self.effect.schema;
        let inputs = Inputs {
            instance: &self.context.fields,
            params: self.context.params,
            keys: &self.keys.0,
            captured: &[],
            arrays: &[],
            captured_version: 0,
        };
        let mut recorder = function.map(|function| captured.record(vm, function, &self.context.script.handle));
        let context = recorder.as_mut().map(|heap| compile::Context {
            heap,
            schema,
            emitter: self.emitter,
            inputs,
            limits: &self.world.limits,
            budget: *compile_time,
        });
        let emitter = &self.effect.emitters[self.emitter];
        let outcome = compile(
            KeySources { emitter, names: &schema.emitters[self.emitter], inputs, step: self.world.step },
            context,
        );
        let captures = recorder.map(|recorder| recorder.finish());
        let read = &mut fields_read[self.emitter];
        read.extend(outcome.uniforms.fields());
        read.sort_unstable();
        read.dedup();
        compile_time.pause(Stopwatch::start());
        self.context.budget.extend(start.elapsed());
        Variant { outcome, captures, guards_hold: true }
    }
}

impl<T: Compiled> Variant<T> {
    /// Takes the site's inputs. False if it was compiled for others.
    #[inline(always)]
    fn fits(&mut self, site: &mut Site) -> bool {
        let Script { vm, captured, .. } = site.script;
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
        self.guards_hold = guards.iter().all(|&(id, value)| uniforms.get(id) == value);
        compiled.iter_mut().for_each(|compiled| compiled.refresh(uniforms, changed));
    }
}

/// There are too many variants, or no time to make another.
pub struct Exhausted;

impl<T: Compiled> Variants<T> {
    /// Makes the variant that suits `site` the [current](Self::current) one, with its inputs set. If `must_compile`,
    /// the oldest makes way for a new one.
    #[inline(always)]
    pub fn select(
        &mut self,
        site: &mut Site,
        function: Option<FunctionId>,
        must_compile: bool,
        compile: impl FnOnce(KeySources, Option<compile::Context>) -> Outcome<T>,
    ) -> Result<(), Exhausted> {
        if self.0.first_mut().is_some_and(|variant| variant.fits(site)) {
            return Ok(());
        }
        if self.find_another(site) {
            return Ok(());
        }
        if !must_compile && (self.0.len() == MOST_VARIANTS || site.script.compile_time.ran_out()) {
            return Err(Exhausted);
        }
        self.0.truncate(MOST_VARIANTS - 1);
        self.0.insert(0, site.compile(function, compile));
        Ok(())
    }

    #[inline(never)]
    fn find_another(&mut self, site: &mut Site) -> bool {
        let found = self.0.iter_mut().skip(1).position(|variant| variant.fits(site));
        found.inspect(|found| self.0[..found + 2].rotate_right(1)).is_some()
    }

    /// # Panics
    /// If none has been selected.
    #[inline(always)]
    pub fn current(&mut self) -> Result<&mut T, &mut Refusal> {
        self.0[0].outcome.compiled.as_mut()
    }
}
