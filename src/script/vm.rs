//! One effect's Lua state, and the runtime's own values in it.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use mlua::{Function, Lua, MultiValue, Table, Value};
use parking_lot::Mutex;

use super::{
    emit::EmitNames,
    messages,
    stack::{Slot, Stack},
    state::CallbackState,
    watchdog::Watchdog,
};
use crate::{
    Diagnostic,
    clock::Budget,
    compile::{Place, syntax::Name},
    diagnostic::Cause,
    effect::FunctionId,
};

pub struct Vm {
    pub(super) lua: Lua,
    pub(super) stack: Stack,
    pub(super) state: Arc<Mutex<CallbackState>>,
    pub(super) watchdog: Arc<Watchdog>,
    pub(super) emit_names: Arc<OnceLock<EmitNames>>,
    pub(super) parts: Parts,
    /// The script's functions that the effect uses.
    pub(super) functions: Vec<ScriptFunction>,
    /// The names of the functions that the compiler knows by name, by address.
    pub(super) natives: HashMap<usize, Name>,
    /// Rises whenever Lua runs, so what was read from it at the same count still holds.
    pub(super) epoch: u64,
    /// The serial number of the instance whose `e` is current, and of the last to be given one.
    pub(super) entered: u64,
    pub(super) handles: u64,
    pub warnings: Vec<Diagnostic>,
}

pub(super) struct ScriptFunction {
    pub slot: Slot,
    /// The line of its key.
    pub place: Place,
}

/// The runtime's own Lua values.
pub(super) struct Parts {
    pub on_error: Slot,
    /// See [`Chunk::instrument`](crate::compile::syntax::Chunk::instrument).
    pub probe: Table,
    /// What `host.lua` returns, and its record of the current instance and particle.
    pub host: Table,
    pub now: Slot,
    pub particle_methods: Table,
    pub instance_methods: Table,
    /// The globals as they were before any script ran, for the runtime's own chunks.
    pub environment: Table,
    /// For an argument that is made afresh for each call.
    pub argument: Slot,
}

/// What a script's function says of itself.
pub(super) struct Probed {
    pub file: usize,
    pub number: usize,
    pub upvalues: Vec<Value>,
}

impl Vm {
    /// The line where a function's key was given.
    pub fn place(&self, function: FunctionId) -> Place {
        self.functions[function.0].place
    }

    pub fn diagnostic(&self, place: Place, message: impl AsRef<str>) -> Diagnostic {
        self.state.lock().sources.diagnostic(place, message.as_ref())
    }

    pub fn out_of_time(&self, place: Place, budget: &Budget) -> Diagnostic {
        self.diagnostic(place, budget.message()).because(Cause::TimeLimit)
    }

    /// Whether any of the script runs after it has loaded.
    pub fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.lua.used_memory()
    }

    /// A number that changes whenever Lua runs, and so whenever a captured value may have.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Lets Lua collect what belonged to instances that are gone.
    pub fn release_handles(&self) {
        self.lua.expire_registry_values();
    }

    /// Runs some of the runtime's own Lua, which no time limit may interrupt.
    pub(super) fn own<T>(&self, work: impl FnOnce() -> T) -> T {
        let _running_no_script = self.state.lock();
        work()
    }

    /// Puts a failure of Rust's own work on the VM, which can only be for want of memory, at `place`.
    pub(super) fn failed(&self, error: &mlua::Error, place: Place) -> Diagnostic {
        let message = messages::plain(error, &self.state.lock().limits);
        self.diagnostic(place, message)
    }

    /// Asks a script's function which it is.
    pub(super) fn probe(&self, function: &Function) -> Option<Probed> {
        let state = self.state.lock();
        let file = state.sources.named(&function.info().source?)?;
        if state.sources.loaded[file].syntax.functions.is_empty() {
            return None;
        }
        self.parts.probe.raw_seti(1, true).ok()?;
        let answer = function.call::<(usize, MultiValue)>(());
        self.parts.probe.raw_seti(1, false).ok()?;
        answer.ok().map(|(number, upvalues)| Probed { file, number, upvalues: upvalues.into_vec() })
    }
}
