//! Runs a script, and reads the effect that it returns.

use std::sync::Arc;

use rand::{SeedableRng, rngs::SmallRng};

use super::{
    emit::EmitNames, library::Library, messages, read, sandbox, sources::Sources, stack::Slot, state::CallbackState,
    vm::Vm,
};
use crate::{
    Diagnostic, Limits,
    clock::{Activity, Budget, Stopwatch},
    compile::Place,
    effect::Effect,
    source::Files,
};

impl Vm {
    /// Loads the script at `path`. Unchanged images are taken from `previous`.
    pub fn load(
        files: &Files,
        path: &str,
        limits: &Limits,
        seed: u64,
        previous: Option<&Vm>,
    ) -> Result<(Vm, Effect), Diagnostic> {
        let budget = Budget::new(limits.load_time, Activity::Loading);
        let whole_file = |message: String| Diagnostic::new(&files.describe(path), None, message);
        let failed = |error: mlua::Error| whole_file(messages::plain(&error, limits));
        let library = Library::new(
            files.clone(),
            path,
            limits,
            previous.map(|vm| vm.state.lock()).as_ref().map(|state| &state.library),
        );
        let state = CallbackState {
            limits: limits.clone(),
            sources: Sources::new(files.clone()),
            library,
            schema: Arc::default(),
            outbox: Default::default(),
            rng: SmallRng::seed_from_u64(seed),
            quota: Default::default(),
            rule_key: 0,
            commands: Vec::new(),
            printing: Stopwatch::start(),
            printed: 0,
            fault: None,
        };
        let mut vm = sandbox::open(state, budget).map_err(failed)?;
        let opened = vm.state.lock().sources.open(&vm.lua, &vm.parts.hooks, &[path.to_owned()], limits);
        let (file, main) = opened.map_err(|fault| match fault.place {
            Some(_) => vm.explain(fault, Place::default()),
            None => whole_file(fault.message),
        })?;
        let main = Slot::new(&vm.lua, main).map_err(failed)?;
        let returned = vm.stack.call(&main, &vm.parts.on_error, &[]);
        let [first, ..] = vm.check(returned, Place { file, line: 1 })?;
        let returned = vm.stack.result(first);
        let effect = read::effect(&mut vm, returned, file, &budget)?;

        let names = EmitNames::new(&vm.lua, &effect.schema).map_err(|error| vm.failed(&error, effect.place))?;
        vm.emit_names.get_or_init(|| names);
        vm.schema = effect.schema.clone();
        let mut state = vm.state.lock();
        state.schema = effect.schema.clone();
        state.library.forget_previous();
        drop(state);
        Ok((vm, effect))
    }
}
