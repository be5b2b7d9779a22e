//! Runs a script, and reads the effect that it returns.

use std::sync::Arc;

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{
    callbacks::{CallbackState, EmitNames, WorldView},
    images::ImageCache,
    read,
    sources::{Sources, messages},
    vm::{Vm, sandbox},
};
use crate::{
    Diagnostic, Limits,
    clock::{Activity, Budget},
    compile::Place,
    effect::Effect,
    image::ImagePool,
    level::SharedLevel,
    source::Files,
};

/// What a runtime gives to all its VMs.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub limits: &'a Limits,
    pub level: &'a SharedLevel,
    pub images: &'a Arc<ImagePool>,
    /// Decides the draws that a script makes while it loads.
    pub seed: u64,
}

impl Vm {
    /// Loads the script at `path`. Unchanged images are taken from `previous`.
    pub fn load(
        files: &Files,
        path: &str,
        environment: Environment,
        previous: Option<&Vm>,
    ) -> Result<(Vm, Effect), Diagnostic> {
        let budget = Budget::new(environment.limits.load_time, Activity::Loading);
        let (mut vm, file) = Self::open(files, path, environment, previous, budget)?;
        let effect = read::effect(&mut vm, file)?;

        let names = EmitNames::new(&vm.lua, &effect.schema).map_err(|error| vm.failed(&error, effect.place))?;
        vm.schema = effect.schema.clone();
        let mut state = vm.state.lock();
        state.schema = effect.schema.clone();
        state.emit_names = Some(names);
        state.images.forget_previous();
        drop(state);
        Ok((vm, effect))
    }

    /// Runs the script at `path` only to see whether it is a module, which returns no effect.
    #[cfg(feature = "editor")]
    pub fn is_module(files: &Files, path: &str, environment: Environment) -> Result<bool, Diagnostic> {
        let budget = Budget::new(environment.limits.load_time, Activity::Loading);
        let (mut vm, file) = Self::open(files, path, environment, None, budget)?;
        read::is_module(&mut vm, file)
    }

    /// A new VM with the script at `path` compiled in it, and the number of that script's file.
    fn open(
        files: &Files,
        path: &str,
        Environment { limits, level, images, seed }: Environment,
        previous: Option<&Vm>,
        budget: Budget,
    ) -> Result<(Vm, usize), Diagnostic> {
        let whole_file = |message: String| Diagnostic::new(&files.describe(path), None, message);
        let failed = |error: mlua::Error| whole_file(messages::plain(&error, limits));
        let previous = previous.map(|vm| vm.state.lock());
        let images =
            ImageCache::new(files.clone(), path, limits, images.clone(), previous.as_ref().map(|old| &old.images));
        drop(previous);
        let state = CallbackState {
            limits: limits.clone(),
            sources: Sources::new(files.clone()),
            images,
            child_folder: None,
            has_declared: false,
            world: WorldView::new(level.clone()),
            schema: Arc::default(),
            emit_names: None,
            scope: 0,
            outbox: Default::default(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            quota: Default::default(),
            rule_key: 0,
            commands: Vec::new(),
            command_bytes: 0,
            printing: web_time::Instant::now(),
            printed: 0,
            is_muted: false,
            fault: None,
        };
        let vm = sandbox::open(state, budget).map_err(failed)?;
        let opened = vm.state.lock().sources.open(&vm.lua, &vm.internals.hooks, &[path.to_owned()], limits);
        let (file, _) = opened.map_err(|fault| match fault.place {
            Some(_) => vm.explain(fault, Place::default()),
            None => whole_file(fault.message),
        })?;
        Ok((vm, file))
    }
}
