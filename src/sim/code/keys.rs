//! Keys that are functions, and a beam's ends. A function that compiles is only arithmetic on uniforms, and needs no
//! call.

use super::variants::{Caller, Compiled, Outcome, Site, Variants};
use crate::{
    Diagnostic,
    compile::{self, Returned, Signature},
    effect::{Emitter, Figure, FunctionId, Key, Keys, Region, Spline},
    ir::{Changes, Field, Id, Program, Uniforms},
    sim::state::Tier,
};

struct KeyProgram {
    key: Key,
    trap: Id,
    returned: Returned,
    /// What the function gives now. `None` if the VM must be asked, which then also says what is wrong.
    value: Option<KeyValue>,
}

#[derive(Clone, Copy)]
enum KeyValue {
    /// The key's slots of [`Keys`], from the first.
    Slots([f64; 8]),
    /// An end that hides its strand.
    Nothing,
}

impl Compiled for KeyProgram {
    fn refresh(&mut self, uniforms: &Uniforms, _: Changes) {
        let mut numbers = [0.0; Returned::MOST];
        numbers.iter_mut().zip(&self.returned.numbers).for_each(|(number, &id)| *number = uniforms.get(id));
        self.value = match (self.key, &numbers[..uniforms.get(self.returned.count) as usize]) {
            _ if uniforms.get(self.trap) != 0.0 => None,
            (Key::From | Key::To, []) => Some(KeyValue::Nothing),
            (Key::From | Key::To, &[x, y, ..]) => Some(KeyValue::Slots([x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])),
            (Key::Spline, &[choice, ..]) => Some(KeyValue::Slots([choice; 8])),
            (key, numbers) => key.slots_from(numbers).ok().map(KeyValue::Slots),
        };
    }
}

fn compile_key(key: Key, context: Option<compile::Context>) -> Outcome<KeyProgram> {
    let splines = Spline::CHOICES.map(|choice| choice.0);
    let signature = Signature {
        takes_strand: matches!(key, Key::From | Key::To),
        choices: if key == Key::Spline { &splines } else { &[] },
        kinds: if key == Key::Shape { &Figure::NAMES } else { &[] },
    };
    let mut program = Program::new();
    let returned = compile::key(context.expect("a key has a function"), &mut program, signature);
    let results =
        returned.iter().flat_map(|returned| returned.numbers.iter().copied().chain([returned.count, program.trap]));
    let uniforms = Uniforms::new(&program.graph, results.chain(program.guards.iter().map(|guard| guard.0)));
    let compiled = returned.map(|returned| {
        let mut compiled = KeyProgram { key, trap: program.trap, returned, value: None };
        compiled.refresh(&uniforms, Changes::ALL);
        compiled
    });
    Outcome { compiled, guards: program.guards, uniforms }
}

/// An emitter's keys, with the results of their functions for the instance being recorded.
#[derive(Default)]
pub struct KeyFunctions {
    pub keys: Keys,
    /// What a `shape` function returned, if that was a mask or a polygon.
    pub region: Option<Region>,
    /// In the order of [`Emitter::functions`], and of a beam's ends.
    functions: Vec<Variants<KeyProgram>>,
    ends: [Variants<KeyProgram>; 2],
    /// Whether any of the functions has ever been called in the VM.
    pub have_run_lua: bool,
}

#[inline(always)]
fn evaluate<'a>(
    variants: &'a mut Variants<KeyProgram>,
    key: Key,
    function: FunctionId,
    site: &mut Site,
) -> Option<&'a KeyValue> {
    if site.setup.tier == Some(Tier::Lua) {
        return None;
    }
    variants.select(site, Some(function), false, |_, context| compile_key(key, context)).ok()?;
    variants.current().ok()?.value.as_ref()
}

impl KeyFunctions {
    pub fn new(emitter: &Emitter) -> Self {
        let functions = emitter.functions.iter().map(|_| Variants::default()).collect();
        Self { keys: emitter.keys.clone(), functions, ..Self::default() }
    }

    /// Brings `keys` up to date for an instance.
    #[inline]
    pub fn call(&mut self, caller: &mut Caller) -> Result<(), Diagnostic> {
        self.region = None;
        for key in &caller.effect.emitters[caller.emitter].param_keys {
            let applied = key.apply(caller.context.params, &mut self.keys);
            applied.map_err(|problem| caller.script.vm.diagnostic(key.place, problem))?;
        }
        for (&(key, function), variants) in
            caller.effect.emitters[caller.emitter].functions.iter().zip(&mut self.functions)
        {
            if let Some(KeyValue::Slots(slots)) = evaluate(variants, key, function, &mut caller.site(&self.keys)) {
                self.keys.put(key, slots);
                continue;
            }
            [self.have_run_lua, caller.script.keys_have_run_lua] = [true; 2];
            if key == Key::Shape {
                let folder = &caller.effect.emitters[caller.emitter].folder;
                self.region = caller.script.vm.shape(caller.context, function, folder, &mut self.keys)?;
            } else {
                caller.script.vm.key(caller.context, function, key, &mut self.keys)?;
            }
        }
        Ok(())
    }

    /// A strand's `from` or `to`, from `function` if the key is one. `None` hides the strand.
    pub fn end(
        &mut self,
        caller: &mut Caller,
        key: Key,
        function: Option<FunctionId>,
        strand: usize,
    ) -> Result<Option<[f64; 2]>, Diagnostic> {
        let which = usize::from(key == Key::To);
        let Some(function) = function else { return Ok(Some([0, 1].map(|axis| self.keys[key][axis]))) };
        caller.context.fields[Field::Strand as usize] = strand as f64;
        match evaluate(&mut self.ends[which], key, function, &mut caller.site(&self.keys)) {
            Some(&KeyValue::Slots([x, y, ..])) => Ok(Some([x, y])),
            Some(KeyValue::Nothing) => Ok(None),
            None => {
                [self.have_run_lua, caller.script.keys_have_run_lua] = [true; 2];
                caller.script.vm.end(caller.context, function, key, strand)
            }
        }
    }
}
